#include "git-agent/config/guard.h"

#include "git-agent/config/keys.h"
#include "git-agent/config/user-files.h"
#include "worktree/policy/files.h"

/* Stands in for the root of a checkout that is not there: it has no links to follow. */
#define NO_CHECKOUT "/dev/null"

static void add_role(struct starts *starts, json_object *values, json_object *role)
{
	const char *agent = json_get_string(role, "agent");

	if (agent)
		role = json_object_object_get(json_get(values, "agents"), agent);
	starts_find(starts, json_get(role, "run"));
}

static void guard_role_starts(struct starts *starts, json_object *values, const char *role)
{
	json_object *one_or_list = json_get(json_get(values, "roles"), role);

	add_role(starts, values, one_or_list);
	json_for_each(item, one_or_list)
		add_role(starts, values, item);
}

void guard_setup_scripts(struct strvec *scripts, json_object *values)
{
	AUTO(starts) starts = {};

	starts_find(&starts, json_get(values, "setup.run"));
	strvec_for_each(script, &starts.scripts)
		strvec_push_owned(scripts, normalize_path(script));
}

static json_object *sorted_set(struct strvec *paths)
{
	json_object *set = json_object_new_array();

	strvec_sort(paths);
	for (size_t i = 0; i < paths->nr; i++)
		if (!i || strcmp(paths->v[i - 1], paths->v[i]) != 0)
			json_append(set, json_new_string(paths->v[i]));
	return set;
}

void guard_add_paths(json_object *values, const char *top)
{
	static const char *const roles[] = { "planner",	       "evaluator", "strategist",
					     "goal_evaluator", "judge",	    "validator" };
	AUTO(starts) starts = {};
	AUTO(strvec) paths = {};

	for (size_t i = 0; i < ARRAY_SIZE(roles); i++)
		guard_role_starts(&starts, values, roles[i]);
	json_for_each(source, json_get(values, "observe"))
		starts_find(&starts, json_get(source, "shell"));
	strvec_pushl(&starts.scripts, json_get_text(values, "source"),
		     json_get_text(values, "policy"), NULL);
	json_get_strings(&paths, values, "paths.guarded");
	strvec_for_each(script, &starts.scripts)
		user_files_follow(&paths, top ? top : NO_CHECKOUT, script);
	keys_put(values, "paths.guarded", sorted_set(&paths));
}
