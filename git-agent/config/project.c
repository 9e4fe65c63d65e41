#include "git-agent/config/project.h"

#include <regex.h>

#include "git-agent/config/user-files.h"
#include "lib/path.h"
#include "worktree/policy/policy.h"

#define BUILD_FILE_MAX (16 * MIB)
#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define CARGO_CACHE "CARGO_HOME=$PWD/.cache/cargo "
#define GO_CACHE "GOMODCACHE=$PWD/.cache/go "

static const struct test_runner runners[] = {
	{ WORDS("make", "gmake"), WORDS("GNUmakefile", "makefile", "Makefile") },
	{ WORDS("autoreconf"), WORDS("GNUmakefile", "makefile", "Makefile.am", "configure.ac") },
	{ WORDS("npm", "npx", "pnpm", "yarn"), WORDS("package.json", ".npmrc") },
	{ WORDS("cargo"), WORDS("Cargo.toml", "build.rs", ".cargo/config", ".cargo/config.toml") },
	{ WORDS("go"), WORDS("go.mod", "go.work") },
	{ WORDS("pytest", "pytest-3", "py.test", "tox"),
	  WORDS("conftest.py", "pyproject.toml", "pytest.ini", ".pytest.ini", "pytest.toml",
		".pytest.toml", "setup.cfg", "tox.ini") },
};

static const char *const test_globs[] = {
	"test/",	"tests/",	"spec/",	"**/__tests__/", "**/testdata/",
	"**/*_test.go", "**/test_*.py", "**/*_test.py", "**/*.test.*",	 "**/*.spec.*",
};

struct project {
	const char *top;
	const struct strvec *files;
};

static bool is_listed(const char *const *list, const char *name)
{
	while (*list && strcmp(*list, name) != 0)
		list++;
	return *list;
}

const struct test_runner *test_runner_find(const char *program)
{
	const char *slash = strrchr(program, '/');

	for (size_t i = 0; i < ARRAY_SIZE(runners); i++)
		if (is_listed(runners[i].programs, slash ? slash + 1 : program))
			return &runners[i];
	return NULL;
}

bool test_runner_reads(const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(runners); i++)
		if (is_listed(runners[i].files, path))
			return true;
	return false;
}

int project_list_files(struct strvec *files, struct repo *repo, struct error *err)
{
	AUTO(strbuf) list = { 0 };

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

int project_find_tests(struct strvec *globs, const struct strvec *files, struct error *err)
{
	AUTO(strvec) usual = { 0 };
	AUTO_PTR(globs) set = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(test_globs); i++)
		strvec_push(&usual, test_globs[i]);
	if (globs_compile(&set, &usual, err) < 0)
		return -1;
	strvec_for_each(file, files) {
		const char *glob = globs_match(set, file);

		if (glob && !strvec_has(globs, glob))
			strvec_push(globs, glob);
	}
	return 0;
}

static bool has(const struct project *project, const char *path)
{
	return strvec_has(project->files, path);
}

static bool read_file(struct strbuf *text, const struct project *project, const char *path)
{
	AUTO(error) err = { 0 };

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
	AUTO(strbuf) text = { 0 };

	return read_file(&text, project, path) && matches(strbuf_str(&text), pattern);
}

static bool found(struct recipe *out, const char *runner, const char *setup, const char *test)
{
	*out = (struct recipe){ test_runner_find(runner), xstrdup(test), xstrdup_or_null(setup) };
	return true;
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
	AUTO(strbuf) text = { 0 };
	AUTO(error) err = { 0 };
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
	return found(out, "npm", install, "npm test");
}

static bool find_cargo(struct recipe *out, const struct project *project)
{
	if (!has(project, "Cargo.toml"))
		return false;
	if (mentions(project, "Cargo.lock", "^source = ") ||
	    (!has(project, "Cargo.lock") &&
	     mentions(project, "Cargo.toml",
		      "dependencies(\\.|][[:space:]]+[^[:space:][])|^\\[workspace")))
		return found(out, "cargo", CARGO_CACHE "cargo fetch",
			     CARGO_CACHE "cargo test --offline");
	return found(out, "cargo", NULL, "cargo test --offline");
}

static bool find_go(struct recipe *out, const struct project *project)
{
	if (!has(project, "go.mod"))
		return false;
	if (has(project, "go.sum") && !has(project, "vendor/modules.txt"))
		return found(out, "go", GO_CACHE "go mod download -modcacherw",
			     GO_CACHE "go test ./...");
	return found(out, "go", NULL, "go test ./...");
}

static bool find_pytest(struct recipe *out, const struct project *project)
{
	AUTO_FREE char *installed = path_find_program("pytest", NULL);
	AUTO(strbuf) wanted = { 0 };
	AUTO_FREE char *setup = NULL;
	bool any = false;

	strvec_for_each(file, project->files)
		any = any ||
		      (ends_with(file, ".py") && matches(file, "(^|/)test_[^/]*$|_test\\.py$"));
	if (!any)
		return false;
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
		return found(out, "pytest", NULL, "PYTHONPATH=src:. pytest");
	setup = xasprintf("python3 -m venv .venv && .venv/bin/python -m pip install pytest%s",
			  strbuf_str(&wanted));
	return found(out, "pytest", setup, "PYTHONPATH=src .venv/bin/python -m pytest");
}

static bool find_python_package(struct recipe *out, const struct project *project)
{
	return (has(project, "pyproject.toml") || has(project, "setup.py") ||
		has(project, "requirements.txt")) &&
	       !has(project, "configure.ac") && find_pytest(out, project);
}

static bool find_make(struct recipe *out, const struct project *project)
{
	if (has(project, "configure.ac") && has(project, "Makefile.am"))
		return found(out, "autoreconf", NULL, "autoreconf -i && ./configure && make check");
	for (const char *const *file = test_runner_find("make")->files; *file; file++) {
		if (mentions(project, *file,
			     "^([[:alnum:]_-]+ +)*check( +[[:alnum:]_-]*)*:([^=]|$)"))
			return found(out, "make", NULL, "make check");
		if (mentions(project, *file,
			     "^([[:alnum:]_-]+ +)*test( +[[:alnum:]_-]*)*:([^=]|$)"))
			return found(out, "make", NULL, "make test");
	}
	return false;
}

void project_find_recipe(struct recipe *out, const char *top, const struct strvec *files)
{
	/* A Makefile beside a package's own files would need that package's dependencies. */
	static bool (*const finders[])(struct recipe *, const struct project *) = {
		find_cargo, find_go, find_npm, find_python_package, find_make, find_pytest,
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
	*recipe = (struct recipe){ 0 };
}
