#include "worktree/policy/policy.h"

#include "worktree/policy/decision.h"
#include "worktree/policy/files.h"
#include "worktree/policy/globs.h"
#include "worktree/policy/rules.h"

struct policy {
	struct path_rules paths;
	struct command_rules commands;
	struct domain_rules domains;
	struct rules *rules; /* NULL without a policy file */
};

int policy_compile(struct policy **out, const struct policy_spec *spec,
		   const struct strvec *more_network, struct error *err)
{
	AUTO_PTR(policy) policy = xcalloc(1, sizeof(*policy));

	if (path_rules_compile(&policy->paths, spec, err) < 0 ||
	    command_rules_compile(&policy->commands, spec, err) < 0 ||
	    domain_rules_add(&policy->domains, &spec->network, err) < 0 ||
	    (more_network && domain_rules_add(&policy->domains, more_network, err) < 0) ||
	    (spec->rules && rules_compile(&policy->rules, spec->rules, err) < 0))
		return -1;
	*out = steal(policy);
	return 0;
}

void policy_free(struct policy *policy)
{
	if (!policy)
		return;
	path_rules_release(&policy->paths);
	command_rules_release(&policy->commands);
	domain_rules_release(&policy->domains);
	rules_free(policy->rules);
	free(policy);
}

static void judge_by_manifest(struct decision *out, const struct policy *policy,
			      const struct action *action)
{
	const char *kind = action_kind(action);
	bool writing = !strcmp(kind, "file.write"), file = writing || !strcmp(kind, "file.read");
	bool command = !strcmp(kind, "command.run"), request = !strcmp(kind, "network.request");

	if (file && action->path)
		path_rules_judge(out, &policy->paths, action->path, writing);
	else if (command && action->command)
		command_rules_judge(out, &policy->commands, action->command);
	else if (request && action->url)
		domain_rules_judge(out, &policy->domains, action->url);
	else if (file || command || request)
		decide(out, EFFECT_DENY, "default", NULL, "the action does not say what it is on");
	else
		decide(out, EFFECT_ALLOW, "default", NULL,
		       "the manifest has no rule for this kind");
}

void policy_judge(struct decision *out, const struct policy *policy, const struct action *action)
{
	const struct rule *rule;
	bool literal_address;

	*out = (struct decision){};
	judge_by_manifest(out, policy, action);
	if (!policy->rules || out->effect == EFFECT_DENY)
		return;
	rule = rules_enforce(policy->rules, action);
	if (rule->effect == EFFECT_ALLOW)
		return;
	literal_address = out->literal_address && rule->effect != EFFECT_DENY;
	decide(out, rule->effect, rule->id, NULL, "%s (rule '%s' of the policy file)", rule->reason,
	       rule->id);
	out->literal_address = literal_address;
}

bool policy_is_visible(const struct policy *policy, const char *path)
{
	return path_rules_show(&policy->paths, path, false);
}

bool policy_is_visible_output(const struct policy *policy, const char *path)
{
	return path_rules_show(&policy->paths, path, true);
}

bool policy_hides_by_name(const struct policy *policy, const char *path)
{
	return globs_match(policy->paths.hide, path);
}

bool policy_hides_anything(const struct policy *policy)
{
	return *policy->paths.visibility_key;
}

const char *policy_visibility_key(const struct policy *policy)
{
	return policy->paths.visibility_key;
}

bool policy_protects(const struct policy *policy, const char *path)
{
	return globs_match(policy->paths.protect, path);
}

const char *policy_protection_key(const struct policy *policy)
{
	return policy->paths.protection_key;
}

bool policy_names_for_writing(const struct policy *policy, const char *path)
{
	return globs_name(policy->paths.write, path);
}

static const struct {
	const char *key;
	size_t offset;
} lists[] = {
	{ "write", offsetof(struct policy_spec, write) },
	{ "protect", offsetof(struct policy_spec, protect) },
	{ "read", offsetof(struct policy_spec, read) },
	{ "hide", offsetof(struct policy_spec, hide) },
	{ "guarded", offsetof(struct policy_spec, guarded) },
	{ "commands", offsetof(struct policy_spec, commands) },
	{ "network", offsetof(struct policy_spec, network) },
};

static struct strvec *list_of(const struct policy_spec *spec, size_t index)
{
	return (struct strvec *)((const char *)spec + lists[index].offset);
}

json_object *policy_spec_to_json(const struct policy_spec *spec)
{
	json_object *json = json_object_new_object();

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		json_set(json, lists[i].key, json_new_strings(list_of(spec, i)));
	json_set_bool(json, "exact", spec->exact);
	json_set_bool(json, "any_command", spec->any_command);
	json_share(json, "rules", spec->rules);
	return json;
}

void policy_spec_from_json(struct policy_spec *out, json_object *json)
{
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		json_get_strings(list_of(out, i), json, lists[i].key);
	out->exact = json_get_bool(json, "exact", false);
	out->any_command = json_get_bool(json, "any_command", false);
	out->rules = json_object_get(json_get(json, "rules"));
}

void policy_spec_release(struct policy_spec *spec)
{
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		strvec_release(list_of(spec, i));
	json_object_put(steal(spec->rules));
}
