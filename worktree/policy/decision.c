#include "worktree/policy/decision.h"

const char *effect_name(enum effect effect)
{
	static const char *const names[] = {
		[EFFECT_ALLOW] = "allow",
		[EFFECT_WARN] = "warn",
		[EFFECT_DENY] = "deny",
	};

	return names[effect];
}

void decide(struct decision *out, enum effect effect, const char *key, const char *pattern,
	    const char *reason, ...)
{
	decision_release(out);
	out->effect = effect;
	out->rule = pattern ? xasprintf("%s: %s", key, pattern) : xstrdup(key);
	out->reason = FORMATTED(reason);
}

void decision_release(struct decision *decision)
{
	free(decision->rule);
	free(decision->reason);
	*decision = (struct decision){};
}

const char *action_kind(const struct action *action)
{
	static const struct {
		const char *tool, *kind;
	} kinds[] = {
		{ "read", "file.read" },
		{ "file_fetch", "file.read" },
		{ "write", "file.write" },
		{ "edit", "file.write" },
		{ "apply_patch", "file.write" },
		{ "file_write", "file.write" },
		{ "exec", "command.run" },
		{ "web_fetch", "network.request" },
		{ "web_search", "network.request" },
		{ "browser", "network.request" },
		{ "message", "message.send" },
	};

	for (size_t i = 0; !action->kind && i < ARRAY_SIZE(kinds); i++)
		if (!strcmp(action->tool, kinds[i].tool))
			return kinds[i].kind;
	return action->kind ? action->kind : "unknown";
}

json_object *policy_action_to_json(const struct action *action, const struct decision *decision)
{
	json_object *json = json_object_new_object();

	json_set_string(json, "tool", action->tool);
	json_set_string(json, "kind", action_kind(action));
	if (action->path)
		json_set(json, "path", json_new_path(action->path));
	if (action->command)
		json_set_string(json, "command", action->command);
	if (action->url)
		json_set_string(json, "url", action->url);
	if (action->target)
		json_set_string(json, "target", action->target);
	json_set_string(json, "effect", effect_name(decision->effect));
	json_set_string(json, "rule", decision->rule);
	json_set_string(json, "reason", decision->reason);
	return json;
}
