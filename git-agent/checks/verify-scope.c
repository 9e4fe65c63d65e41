/* Whether the manifest's rules say what their author means. */
#include "git-agent/checks/verify.h"
#include "git-agent/engine/engine.h"
#include "worktree/policy/conventions.h"
#include "worktree/policy/globs.h"

static void check_manifest(const struct verifier *verifier)
{
	const struct settings *settings = verifier->settings;
	AUTO(error) err = {};

	if (settings->source)
		verifier_report(verifier, CHECK_PASS, "%s is valid", settings->source);
	strvec_for_each(note, &settings->notes)
		verifier_report(verifier, CHECK_WARN, "%s", note);
	/* The flags of a run may yet mend it. */
	if (preflight_search(settings, &err) < 0)
		verifier_report(verifier, CHECK_WARN, "%s", err.message);
}

static void check_executor(const struct verifier *verifier)
{
	if (!verifier->settings->roles[ROLE_EXECUTOR].nr)
		verifier_report(
			verifier, CHECK_WARN,
			"there is no executor and no model key; 'run' will need --agent or --executor");
}

static bool matches_any(const char *key, const char *glob, const struct strvec *files)
{
	bool guards =
		ends_with(key, ".protect") || ends_with(key, ".hide") || ends_with(key, ".checks");
	AUTO(strvec) alone = {};
	AUTO_PTR(globs) set = NULL;
	AUTO(error) err = {};

	strvec_push(&alone, glob);
	if ((guards ? globs_compile_guards : globs_compile)(&set, &alone, &err) < 0)
		return false;
	strvec_for_each(file, files)
		if (globs_match(set, file))
			return true;
	return false;
}

static void check_globs(const struct verifier *verifier)
{
	static const char *const keys[] = { "paths.write", "paths.protect", "paths.read",
					    "paths.hide",  "paths.checks",  "setup.inputs" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		json_for_each(item, json_get(verifier->settings->json, keys[i])) {
			const char *glob = json_get_text(item, "");

			/* Such a file is protected so that it cannot be added. */
			if (ends_with(keys[i], "protect") && convention_part(glob) > PART_TEST)
				continue;
			if (strcmp(glob, "**") != 0 && !matches_any(keys[i], glob, verifier->files))
				verifier_report(
					verifier, CHECK_WARN,
					"%s: '%s' matches no file; globs start at the root, and '**/' is any folder",
					keys[i], glob);
		}
	}
}

static bool allows(const struct policy *policy, const struct action *action)
{
	AUTO(decision) decision = {};

	policy_judge(&decision, policy, action);
	return decision.effect != EFFECT_DENY;
}

/* Checks are judged twice, but not those that `write` names or `allow_checks` matches. */
static void check_evaluator(const struct verifier *verifier)
{
	const struct settings *settings = verifier->settings;
	AUTO(strvec) open = {};
	AUTO_FREE char *list = NULL;

	if (!settings->roles[ROLE_EVALUATOR].nr) {
		verifier_report(verifier, CHECK_WARN,
				"there is no evaluator, so any change in scope is accepted");
		return;
	}
	strvec_for_each(path, &settings->config.policy.write)
		if (policy_names_for_writing(verifier->policy, path) &&
		    strvec_has(verifier->files, path) &&
		    (convention_part(path) != PART_OTHER ||
		     strvec_has(&settings->config.policy.guarded, path)))
			strvec_push(&open, path);
	strvec_extend(&open, &settings->allowed_checks);
	list = strvec_join(&open, ", ");
	if (open.nr)
		verifier_report(
			verifier, CHECK_WARN,
			"the executor can defeat the evaluator by writing %s; the base's version is not tried",
			list);
}

static void check_commands(const struct verifier *verifier)
{
	static const char *const anything[] = {
		"any-program --any argument", "sh -c anything",
		"bash -c anything",	      "env anything",
		"python -c anything",	      "python3 -c anything"
	};

	for (size_t i = 0;
	     !verifier->settings->config.policy.any_command && i < ARRAY_SIZE(anything); i++) {
		if (allows(verifier->policy,
			   &(struct action){ "exec", "command.run", .command = anything[i] })) {
			verifier_report(verifier, CHECK_WARN,
					"commands admits '%s', and so restricts nothing",
					anything[i]);
			return;
		}
	}
}

const struct static_check scope_checks[] = {
	{ "manifest", NULL, check_manifest, "there is no manifest; 'git agent init' writes one" },
	{ "executor", NULL, check_executor, "there is an executor" },
	{ "evaluator", NULL, check_evaluator, "the executor cannot pass by changing a check" },
	{ "globs", NULL, check_globs, "every glob matches a file" },
	{ "commands", NULL, check_commands, "no pattern in commands admits everything" },
	{},
};
