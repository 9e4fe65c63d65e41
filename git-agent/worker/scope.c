#include "git-agent/worker/scope.h"

#include "lib/text.h"

static int judge_change(struct decision *decision, const struct action *action, struct repo *repo,
			const struct policy *policy, const struct change *change,
			const struct oid *commit, struct error *err)
{
	bool escapes = false;

	policy_judge(decision, policy, action);
	if (decision->effect == EFFECT_DENY || change->new_mode != MODE_LINK)
		return 0;
	if (tree_link_escapes(&escapes, repo, commit, change->path, err) < 0)
		return -1;
	if (escapes) {
		decision_release(decision);
		*decision = (struct decision){
			.effect = EFFECT_DENY,
			.rule = xstrdup("symlink"),
			.reason = xstrdup("it is a symlink that leads out of the repository"),
		};
	}
	return 0;
}

static void describe_denial(struct strbuf *out, const char *path, const char *reason)
{
	if (!starts_with(reason, path)) {
		text_add_path(out, path);
		strbuf_addstr(out, ": ");
	}
	strbuf_addstr(out, reason);
}

int scope_check(char **violation, json_object *actions, struct repo *repo,
		const struct policy *policy, const struct changes *changes,
		const struct oid *commit, struct error *err)
{
	AUTO(strbuf) first = { 0 };
	size_t denied = 0;

	for (size_t i = 0; i < changes->nr; i++) {
		const struct change *change = &changes->v[i];
		struct action action = {
			.tool = change->new_mode ? "write" : "delete",
			.kind = "file.write",
			.path = change->path,
		};
		AUTO(decision) decision = { 0 };

		if (judge_change(&decision, &action, repo, policy, change, commit, err) < 0)
			return -1;
		if (actions)
			json_append(actions, policy_action_to_json(&action, &decision));
		if (decision.effect == EFFECT_DENY && !denied++) {
			describe_denial(&first, change->path, decision.reason);
		}
	}
	if (denied > 1)
		strbuf_addf(&first, " (and %zu more)", denied - 1);
	*violation = denied ? strbuf_detach(&first) : NULL;
	return 0;
}
