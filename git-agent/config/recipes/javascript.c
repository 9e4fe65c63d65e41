/* A project with a package.json, under whichever package manager it uses. */
#include "git-agent/config/recipes/recipes.h"

/* Scripts that need a browser or a service, or that are no plain run of the tests. */
#define SPECIAL_TESTS "e2e|browser|integration|perf|bench|cov|watch|dts|types|lint"

struct manager {
	char *name;
	char *command; /* that starts it on this machine */
	bool is_berry; /* Yarn 2 or later */
	bool is_locked;
};

static void manager_release(struct manager *manager)
{
	free(manager->name);
	free(manager->command);
}

static void find_manager(struct manager *out, const struct project *project, json_object *package)
{
	static const struct {
		const char *file, *name;
	} lockfiles[] = {
		{ "pnpm-lock.yaml", "pnpm" },	{ "yarn.lock", "yarn" },
		{ "bun.lock", "bun" },		{ "bun.lockb", "bun" },
		{ "package-lock.json", "npm" }, { "npm-shrinkwrap.json", "npm" },
	};
	const char *declared = json_get_text(package, "packageManager");
	AUTO_FREE char *exact = xstrndup(declared, strcspn(declared, "+"));

	if (text_count_matches(exact, "^[a-z]+@[0-9][-.[:alnum:]]*$") && !strchr(exact, '\n'))
		out->name = xstrndup(exact, strcspn(exact, "@"));
	else
		*exact = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(lockfiles); i++) {
		if (!project_has(project, lockfiles[i].file))
			continue;
		out->name = out->name ?: xstrdup(lockfiles[i].name);
		out->is_locked = true;
	}
	out->name =
		out->name ?: xstrdup(project_has(project, "pnpm-workspace.yaml") ? "pnpm" : "npm");
	out->is_berry =
		!strcmp(out->name, "yarn") &&
		(*exact ? !starts_with(exact, "yarn@1.") : project_has(project, ".yarnrc.yml"));

	/* Yarn 1 starts a later Yarn only if the project has a copy of that. */
	if (out->is_berry && !(program_is_installed("yarn") &&
			       project_mentions(project, ".yarnrc.yml", "^yarnPath:")))
		out->command =
			xstrdup(program_is_installed("corepack") ? "corepack yarn"
								 : "npx --yes corepack yarn");
	else if (program_is_installed(out->name) ||
		 !text_count_matches(out->name, "^(pnpm|yarn|bun)$"))
		out->command = xstrdup(out->name);
	else
		out->command = xasprintf("npx --yes %s", *exact ? exact : out->name);
}

static const char *install_arguments(const struct manager *manager)
{
	if (!strcmp(manager->name, "npm"))
		return manager->is_locked ? "ci" : "install";
	if (!manager->is_locked)
		return "install";
	return manager->is_berry ? "install --immutable" : "install --frozen-lockfile";
}

/* The script of the package that a command of CI runs, or NULL. The caller frees it. */
static char *script_run_by(const char *command, const struct manager *manager, json_object *scripts)
{
	const char *rest = after_prefix(command, manager->name);
	AUTO_FREE char *name = NULL;

	if (!rest || *rest != ' ')
		return NULL;
	rest = after_prefix(rest, " run ") ?: rest + 1;
	name = xstrndup(rest, strcspn(rest, " "));
	return json_object_object_get(scripts, name) ? steal(name) : NULL;
}

/* "test" if CI runs that, or runs no other plain test script. `builds` is whether it builds first.
 */
static char *choose_script(bool *builds, const struct project *project,
			   const struct manager *manager, json_object *scripts)
{
	const char *own = json_get_string(scripts, "test");
	char *chosen = NULL;
	bool built = false;

	strvec_for_each(command, &project->ci) {
		AUTO_FREE char *name = script_run_by(command, manager, scripts);

		built = *command && (built || text_equal(name, "build"));
		if (!name || !starts_with(name, "test") || text_equal(chosen, "test") ||
		    (chosen && strcmp(name, "test") != 0) ||
		    text_count_matches(name, SPECIAL_TESTS) ||
		    (own && text_count_matches(name, "^test.ci$")))
			continue;
		text_replace(&chosen, name);
		*builds = built;
	}
	return chosen ?: own && !strstr(own, "no test specified") ? xstrdup("test") : NULL;
}

/* Only for a script that is one runner and names no reporter, so that options can follow it. */
static const char *reporter_options(const char *script)
{
	if (text_count_matches(script, "[;&|>]|reporter") || strstr(script, " -R"))
		return NULL;
	if (text_count_matches(script, "^vitest( |$)"))
		return " --reporter=default --reporter=junit --outputFile.junit=" REPORT;
	if (text_count_matches(script, "^mocha( |$)"))
		return " --reporter xunit --reporter-option output=" REPORT;
	if (!strcmp(script, "node --test"))
		return " --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=" REPORT;
	return NULL;
}

/* For a workspace whose packages have their own tests. */
static const char *each_package(const struct manager *manager)
{
	if (!strcmp(manager->name, "npm"))
		return "test --workspaces --if-present";
	if (!strcmp(manager->name, "yarn"))
		return manager->is_berry ? "workspaces foreach --all run test"
					 : "workspaces run test";
	return !strcmp(manager->name, "bun") ? "run --filter '*' test" : "--recursive test";
}

bool recipe_for_javascript(struct recipe *out, const struct project *project)
{
	AUTO_FREE char *script = NULL, *options = NULL;
	AUTO_PTR(json) package = NULL;
	AUTO(manager) manager = {};
	AUTO(strbuf) text = {};
	AUTO(error) err = {};
	struct strbuf test = {};
	bool builds = false, is_workspace;
	json_object *scripts;
	const char *reporter;

	if (!project_read(&text, project, "package.json") ||
	    json_parse(&package, text.buf, text.len, &err) < 0)
		return false;
	find_manager(&manager, project, package);
	is_workspace = json_get(package, "workspaces") ||
		       project_mentions(project, "pnpm-workspace.yaml", "^packages:");
	scripts = json_get_object(package, "scripts");
	script = choose_script(&builds, project, &manager, scripts);
	if (!script && !is_workspace)
		return false;

	if (builds)
		strbuf_addf(&test, "%s run build && ", manager.command);
	strbuf_addf(&test, "%s %s%s", manager.command,
		    !script || (!strcmp(script, "test") &&
				text_count_matches(manager.name, "^(p?npm|yarn)$"))
			    ? ""
			    : "run ",
		    script ?: each_package(&manager));
	reporter = script ? reporter_options(
				    json_get_text(json_object_object_get(scripts, script), ""))
			  : NULL;
	options = xasprintf("%s%s", strcmp(manager.name, "npm") ? "" : " --", reporter ?: "");
	if (reporter)
		recipe_report(out, options, REPORT);

	out->downloads = is_workspace || strcmp(manager.command, "npm") != 0 ||
			 json_first_member(json_get(package, "dependencies")) ||
			 json_first_member(json_get(package, "devDependencies"));
	return recipe_set(out,
			  out->downloads
				  ? xasprintf("%s %s", manager.command, install_arguments(&manager))
				  : NULL,
			  strbuf_detach(&test));
}
