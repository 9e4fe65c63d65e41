#include "git-agent/config/recipes/recipes.h"
#include "git-agent/config/user-files.h"
#include "lib/path.h"
#include "lib/toml.h"
#include "worktree/policy/policy.h"
#include "worktree/repo/paths.h"

#define BUILD_FILE_MAX (16 * MIB)
#define NO_PROJECT \
	"^(\\..*|docs?|examples?|samples?|tests?|testdata|third.?party|vendor|contrib|tools|website)/$"

int project_list_files(struct strvec *files, struct repo *repo, struct error *err)
{
	AUTO(strbuf) list = {};

	if (!repo->top)
		return 0;
	if (repo_git(&list, repo, err, "-C", repo->top, "ls-files", "-z", "--cached", "--others",
		     "--exclude-standard", NULL) < 0)
		return -1;
	paths_split(files, &list);
	strvec_sort(files);
	return 0;
}

bool project_has(const struct project *project, const char *path)
{
	AUTO_FREE char *whole = xasprintf("%s%s", project->folder, path);

	return paths_have(project->files, whole);
}

bool project_read(struct strbuf *text, const struct project *project, const char *path)
{
	AUTO_FREE char *whole = xasprintf("%s%s", project->folder, path);
	AUTO(error) err = {};

	strbuf_addstr(text, "");
	return project_has(project, path) &&
	       !user_files_read(text, project->top, whole, BUILD_FILE_MAX, &err);
}

json_object *project_read_toml(const struct project *project, const char *path)
{
	AUTO(strbuf) text = {};
	AUTO(error) err = {};
	json_object *file = NULL;

	return project_read(&text, project, path) && !toml_read(&file, text.buf, &err) ? file
										       : NULL;
}

bool project_mentions(const struct project *project, const char *path, const char *pattern)
{
	AUTO(strbuf) text = {};

	return project_read(&text, project, path) && text_count_matches(text.buf, pattern);
}

const char *project_ci_command(const struct project *project, const char *pattern)
{
	strvec_for_each(command, &project->ci)
		if (text_count_matches(command, pattern))
			return command;
	return NULL;
}

bool program_is_installed(const char *name)
{
	AUTO_FREE char *found = path_find_program(name, NULL);

	return found;
}

bool recipe_set(struct recipe *out, char *setup, char *test)
{
	out->setup = setup;
	out->test = test;
	return true;
}

void recipe_report(struct recipe *out, const char *options, const char *report)
{
	out->report_options = xstrdup(options);
	out->report = xstrdup(report);
}

static void add_outside(struct recipe *out, const struct project *project, const char *relative)
{
	AUTO_FREE char *path = xasprintf("%s/%s%s", project->top, project->folder, relative);
	AUTO_FREE char *real = realpath(path, NULL), *shown = NULL;

	if (!real || path_is_within(real, project->top) || path_is_within(project->top, real))
		return;
	shown = path_is_within(real, path_home()) ? xasprintf("~%s", real + strlen(path_home()))
						  : steal(real);
	if (!strvec_has(&out->outside, shown))
		strvec_push(&out->outside, shown);
}

/* Every package manager spells a path dependency so that it is a word that starts with "../". */
static void find_path_dependencies(struct recipe *out, const struct project *project)
{
	static const char *const manifests[] = {
		"Cargo.toml",	       "go.mod",	 "go.work",	     "package.json",
		"pnpm-workspace.yaml", "pyproject.toml", "requirements.txt", "requirements-dev.txt"
	};

	for (size_t i = 0; i < ARRAY_SIZE(manifests); i++) {
		AUTO(strbuf) text = {};
		AUTO(strvec) words = {};

		if (project_read(&text, project, manifests[i]))
			strvec_split(&words, text.buf, " \t\r\n\"',:={}[]");
		strvec_for_each(word, &words)
			if (starts_with(word, "../"))
				add_outside(out, project, word);
	}
}

static bool find_in_folder(struct recipe *out, const struct project *project)
{
	/* A Makefile beside a package's own files would need that package's dependencies. */
	static bool (*const finders[])(struct recipe *, const struct project *) = {
		recipe_for_cargo,	   recipe_for_go,   recipe_for_javascript,
		recipe_for_python_package, recipe_for_java, recipe_for_make,
		recipe_for_build_system,
	};

	for (size_t i = 0; i < ARRAY_SIZE(finders); i++) {
		if (finders[i](out, project)) {
			find_path_dependencies(out, project);
			return true;
		}
	}
	return false;
}

static void prefix(char **text, const char *start)
{
	AUTO_FREE char *old = *text;

	*text = old ? xasprintf("%s%s", start, old) : NULL;
}

static void move_to_folder(struct recipe *recipe, const char *folder)
{
	AUTO_FREE char *quoted = glob_quote(folder);
	AUTO(strbuf) enter = {};

	strbuf_addstr(&enter, "cd ");
	text_add_shell_word(&enter, folder);
	strbuf_addstr(&enter, " && ");
	prefix(&recipe->setup, enter.buf);
	prefix(&recipe->test, enter.buf);
	prefix(&recipe->report, quoted);
	for (size_t i = 0; i < recipe->inputs.nr; i++)
		prefix(&recipe->inputs.v[i], quoted);
}

/* Some repositories keep the project itself one folder down. */
static bool find_below(struct recipe *out, struct project project)
{
	AUTO_FREE char *folder = NULL;

	strvec_for_each(file, project.files) {
		if (!strchr(file, '/') || (folder && starts_with(file, folder)))
			continue;
		free(folder);
		project.folder = folder = xstrndup(file, strcspn(file, "/") + 1);
		if (!text_count_matches(folder, NO_PROJECT) && find_in_folder(out, &project)) {
			move_to_folder(out, folder);
			return true;
		}
	}
	return false;
}

void project_find_recipe(struct recipe *out, const char *top, const struct strvec *files)
{
	struct project project = { top, "", files };

	project_read_ci(&project);
	if (!find_in_folder(out, &project) && !find_below(out, project))
		recipe_for_pytest(out, &project);
	strvec_release(&project.ci);
}

void recipe_release(struct recipe *recipe)
{
	free(recipe->test);
	free(recipe->setup);
	free(recipe->report_options);
	free(recipe->report);
	strvec_release(&recipe->inputs);
	strvec_release(&recipe->outside);
	*recipe = (struct recipe){};
}
