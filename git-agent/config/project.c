#include "git-agent/config/project.h"

#include <regex.h>

#include "git-agent/config/user-files.h"
#include "lib/path.h"

#define BUILD_FILE_MAX (16 * MIB)
#define REPORT "test-results.xml"
#define CARGO_CACHE "CARGO_HOME=$PWD/.cache/cargo "
#define GO_CACHE "GOMODCACHE=$PWD/.cache/go "

struct project {
	const char *top;
	const struct strvec *files;
};

int project_list_files(struct strvec *files, struct repo *repo, struct error *err)
{
	AUTO(strbuf) list = {};

	if (!repo->top)
		return 0;
	if (repo_git(&list, repo, err, "-C", repo->top, "ls-files", "-z", "--cached", "--others",
		     "--exclude-standard", NULL) < 0)
		return -1;
	for (size_t at = 0; at < list.len; at += strlen(list.buf + at) + 1)
		strvec_push(files, list.buf + at);
	strvec_sort(files);
	return 0;
}

static bool has(const struct project *project, const char *path)
{
	return strvec_has(project->files, path);
}

static bool read_file(struct strbuf *text, const struct project *project, const char *path)
{
	AUTO(error) err = {};

	return has(project, path) &&
	       user_files_read(text, project->top, path, BUILD_FILE_MAX, &err) == 0;
}

static bool matches(const char *text, const char *pattern)
{
	regex_t regex;
	bool found;

	if (regcomp(&regex, pattern, REG_EXTENDED | REG_NEWLINE | REG_NOSUB))
		abort();
	found = !regexec(&regex, text, 0, NULL, 0);
	regfree(&regex);
	return found;
}

static bool mentions(const struct project *project, const char *path, const char *pattern)
{
	AUTO(strbuf) text = {};

	return read_file(&text, project, path) && matches(strbuf_str(&text), pattern);
}

static bool found(struct recipe *out, const char *setup, const char *test)
{
	out->test = xstrdup(test);
	out->setup = xstrdup_or_null(setup);
	return true;
}

static void report_with(struct recipe *out, const char *options, const char *report)
{
	out->report_options = options;
	out->report = report;
}

/* Only for a script that is one runner and names no reporter, so that options can follow it. */
static void find_npm_reporter(struct recipe *out, const char *script)
{
	if (matches(script, "[;&|>]|reporter| -R"))
		return;
	if (matches(script, "^vitest( |$)"))
		report_with(out,
			    " -- --reporter=default --reporter=junit --outputFile.junit=" REPORT,
			    REPORT);
	else if (matches(script, "^mocha( |$)"))
		report_with(out, " -- --reporter xunit --reporter-option output=" REPORT, REPORT);
	else if (!strcmp(script, "node --test"))
		report_with(
			out,
			" -- --test-reporter=spec --test-reporter-destination=stdout --test-reporter=junit --test-reporter-destination=" REPORT,
			REPORT);
}

static bool has_members(json_object *object, const char *path)
{
	return json_get_object(object, path) && json_object_object_length(json_get(object, path));
}

static bool find_npm(struct recipe *out, const struct project *project)
{
	const char *install =
		has(project, "package-lock.json") ? "npm ci" : "npm install --no-package-lock";
	AUTO_PTR(json) package = NULL;
	AUTO(strbuf) text = {};
	AUTO(error) err = {};
	const char *script;

	if (!read_file(&text, project, "package.json") ||
	    json_parse(&package, strbuf_str(&text), text.len, &err) < 0)
		return false;
	script = json_get_string(package, "scripts.test");
	if (!script || strstr(script, "no test specified"))
		return false;
	if (!has_members(package, "dependencies") && !has_members(package, "devDependencies") &&
	    !json_get(package, "workspaces"))
		install = NULL;
	find_npm_reporter(out, script);
	return found(out, install, "npm test");
}

static bool find_cargo(struct recipe *out, const struct project *project)
{
	if (!has(project, "Cargo.toml"))
		return false;
	if (mentions(project, "Cargo.lock", "^source = ") ||
	    (!has(project, "Cargo.lock") &&
	     mentions(project, "Cargo.toml",
		      "dependencies(\\.|][[:space:]]+[^[:space:][])|^\\[workspace")))
		return found(out, CARGO_CACHE "cargo fetch", CARGO_CACHE "cargo test --offline");
	return found(out, NULL, "cargo test --offline");
}

static bool find_go(struct recipe *out, const struct project *project)
{
	if (!has(project, "go.mod"))
		return false;
	if (has(project, "go.sum") && !has(project, "vendor/modules.txt"))
		return found(out, GO_CACHE "go mod download -modcacherw", GO_CACHE "go test ./...");
	return found(out, NULL, "go test ./...");
}

static bool find_pytest(struct recipe *out, const struct project *project)
{
	AUTO_FREE char *installed = path_find_program("pytest", NULL);
	AUTO(strbuf) wanted = {};
	AUTO_FREE char *setup = NULL;
	bool any = false;

	strvec_for_each(file, project->files)
		any = any ||
		      (ends_with(file, ".py") && matches(file, "(^|/)test_[^/]*$|_test\\.py$"));
	if (!any)
		return false;
	report_with(out, " --junitxml=" REPORT, REPORT);
	if (has(project, "requirements.txt"))
		strbuf_addstr(&wanted, " -r requirements.txt");
	if (has(project, "requirements-dev.txt"))
		strbuf_addstr(&wanted, " -r requirements-dev.txt");
	if (mentions(project, "pyproject.toml", "^dependencies *= *\\[[[:space:]]*[^][:space:]]") ||
	    mentions(project, "setup.py", "install_requires") ||
	    mentions(project, "setup.cfg", "install_requires"))
		strbuf_addstr(&wanted, " .");
	/* The candidate's modules must come before any copy that the set-up installed. */
	if (installed && !wanted.len)
		return found(out, NULL, "PYTHONPATH=src:. pytest");
	setup = xasprintf("python3 -m venv .venv && .venv/bin/python -m pip install pytest%s",
			  strbuf_str(&wanted));
	return found(out, setup, "PYTHONPATH=src .venv/bin/python -m pytest");
}

static bool find_python_package(struct recipe *out, const struct project *project)
{
	return (has(project, "pyproject.toml") || has(project, "setup.py") ||
		has(project, "requirements.txt")) &&
	       !has(project, "configure.ac") && find_pytest(out, project);
}

static bool find_make(struct recipe *out, const struct project *project)
{
	static const char *const makefiles[] = { "GNUmakefile", "makefile", "Makefile", NULL };

	if (has(project, "configure.ac") && has(project, "Makefile.am"))
		return found(out, NULL, "autoreconf -i && ./configure && make check");
	for (const char *const *file = makefiles; *file; file++) {
		if (mentions(project, *file,
			     "^([[:alnum:]_-]+ +)*check( +[[:alnum:]_-]*)*:([^=]|$)"))
			return found(out, NULL, "make check");
		if (mentions(project, *file,
			     "^([[:alnum:]_-]+ +)*test( +[[:alnum:]_-]*)*:([^=]|$)"))
			return found(out, NULL, "make test");
	}
	return false;
}

static bool find_cmake(struct recipe *out, const struct project *project)
{
	if (!mentions(project, "CMakeLists.txt",
		      "enable_testing|ENABLE_TESTING|include *\\( *CTest"))
		return false;
	report_with(out, " --output-junit " REPORT, "_build/" REPORT);
	return found(
		out, NULL,
		"cmake -B _build && cmake --build _build && ctest --test-dir _build --output-on-failure");
}

static bool find_meson(struct recipe *out, const struct project *project)
{
	if (!has(project, "meson.build"))
		return false;
	report_with(out, "", "_build/meson-logs/testlog.junit.xml");
	return found(out, NULL, "meson setup _build && meson test -C _build --print-errorlogs");
}

void project_find_recipe(struct recipe *out, const char *top, const struct strvec *files)
{
	/* A Makefile beside a package's own files would need that package's dependencies. */
	static bool (*const finders[])(struct recipe *, const struct project *) = {
		find_cargo, find_go,	find_npm,   find_python_package,
		find_make,  find_cmake, find_meson, find_pytest,
	};
	const struct project project = { top, files };

	for (size_t i = 0; i < ARRAY_SIZE(finders); i++)
		if (finders[i](out, &project))
			return;
}

void recipe_release(struct recipe *recipe)
{
	free(recipe->test);
	free(recipe->setup);
	*recipe = (struct recipe){};
}
