/* A Python project with tests for pytest, installed with uv, Poetry, PDM or pip. */
#include "git-agent/config/recipes/recipes.h"

#define FOR_TESTS "^(tests?|testing)$"
#define REQUIREMENTS "^((dev|test)[-_])?requirements([-_/](dev|tests?))?\\.txt$"

/* The name in a table of extras or groups that is for tests; or else "dev", if there is that. */
static const char *choose_for_tests(json_object *table)
{
	json_for_each_member(name, list, table)
		if (list && !strchr(name, '\n') && text_count_matches(name, FOR_TESTS))
			return name;
	return json_get(table, "dev") ? "dev" : NULL;
}

static bool with_uv(struct recipe *out, const struct project *project, json_object *file)
{
	const char *group = choose_for_tests(json_get(file, "dependency-groups"));
	const char *extra = choose_for_tests(json_get(file, "project.optional-dependencies"));
	struct strbuf setup = {};

	strbuf_addf(&setup, "uv sync --compile-bytecode%s",
		    project_has(project, "uv.lock") ? " --frozen" : "");
	if (group && strcmp(group, "dev") != 0)
		strbuf_addf(&setup, " --group %s", group);
	if (project_ci_command(project, "^uv (sync|run).* --all-extras"))
		strbuf_addstr(&setup, " --all-extras");
	else if (extra)
		strbuf_addf(&setup, " --extra %s", extra);
	return recipe_set(out, strbuf_detach(&setup), xstrdup("uv run --no-sync pytest"));
}

static bool has_dependencies(const struct project *project, json_object *file)
{
	return json_length(json_get(file, "project.dependencies")) ||
	       json_get(file, "project.dynamic") || json_get(file, "tool.poetry") ||
	       project_mentions(project, "setup.py", "install_requires") ||
	       project_mentions(project, "setup.cfg", "install_requires");
}

static bool with_pip(struct recipe *out, const struct project *project, json_object *file)
{
	const char *group = choose_for_tests(json_get(file, "dependency-groups"));
	const char *extra = choose_for_tests(json_get(file, "project.optional-dependencies"));
	bool is_package = json_get(file, "project") || json_get(file, "build-system") ||
			  project_has(project, "setup.py");
	AUTO(strbuf) wanted = {};

	strvec_for_each(path, project->files) {
		const char *name = after_prefix(path, project->folder);

		if (name && ends_with(name, ".txt") && !strchr(name, '\n') &&
		    text_count_matches(name, REQUIREMENTS))
			strbuf_addf(&wanted, " -r %s", name);
	}
	if (group)
		strbuf_addf(&wanted, " --group %s", group);
	out->downloads = wanted.len || extra || has_dependencies(project, file) ||
			 !program_is_installed("pytest");
	if (is_package && extra)
		strbuf_addf(&wanted, " -e '.[%s]'", extra);
	else if (is_package)
		strbuf_addstr(&wanted, " -e .");

	if (!out->downloads)
		return recipe_set(out, NULL, xstrdup("PYTHONPATH=src:. pytest"));
	return recipe_set(
		out,
		xasprintf("python3 -m venv .venv && .venv/bin/python -m pip install pytest%s",
			  strbuf_str(&wanted)),
		xasprintf("%s.venv/bin/python -m pytest", is_package ? "" : "PYTHONPATH=src "));
}

static bool has_tests(const struct project *project)
{
	strvec_for_each(file, project->files)
		if (starts_with(file, project->folder) && ends_with(file, ".py") &&
		    strstr(file, "test") &&
		    text_count_matches(file, "(^|/)test_[^/]*$|_test\\.py$"))
			return true;
	return false;
}

bool recipe_for_pytest(struct recipe *out, const struct project *project)
{
	AUTO_PTR(json) file = project_read_toml(project, "pyproject.toml");

	if (!has_tests(project))
		return false;
	recipe_report(out, " --junitxml=" REPORT, REPORT);
	out->downloads = true;
	if (program_is_installed("uv") &&
	    (project_has(project, "uv.lock") || json_get(file, "tool.uv")))
		return with_uv(out, project, file);
	if (program_is_installed("poetry") &&
	    (project_has(project, "poetry.lock") || json_get(file, "tool.poetry")))
		return recipe_set(out, xstrdup("poetry install --compile"),
				  xstrdup("poetry run pytest"));
	if (program_is_installed("pdm") && project_has(project, "pdm.lock"))
		return recipe_set(out, xstrdup("pdm sync"), xstrdup("pdm run pytest"));
	return with_pip(out, project, file);
}

bool recipe_for_python_package(struct recipe *out, const struct project *project)
{
	return (project_has(project, "pyproject.toml") || project_has(project, "setup.py") ||
		project_has(project, "requirements.txt")) &&
	       !project_has(project, "configure.ac") && recipe_for_pytest(out, project);
}
