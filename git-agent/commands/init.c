#include "git-agent/commands/command.h"
#include "git-agent/config/manifest.h"
#include "git-agent/config/project.h"
#include "git-agent/config/table.h"
#include "lib/file.h"
#include "lib/path.h"

static const struct option_spec init_options[] = {
	{ "schema", 0, NULL, "print the manifest's JSON Schema instead" },
	{},
};

static void add_commands(struct strbuf *text, const struct recipe *recipe)
{
	if (recipe->test)
		strbuf_addf(text, "instructions: The tests run with `%s`.\n\n", recipe->test);
	if (recipe->setup)
		strbuf_addf(text,
			    "# Runs before the roles, and alone has the network.\n"
			    "setup:\n  run: %s\n  network: [\"*\"]\n\n",
			    recipe->setup);
	strbuf_addstr(text, "roles:\n"
			    "  # Without an executor here or as a flag, the built-in agent works.\n"
			    "  # executor: {agent: claude}\n");
	if (recipe->report)
		strbuf_addf(text,
			    "  evaluator:\n    run: %s%s\n"
			    "    # Tests that fail on the base too do not block a change.\n"
			    "    tests: %s\n",
			    recipe->test, recipe->report_options, recipe->report);
	else if (recipe->test)
		strbuf_addf(text, "  evaluator: %s\n", recipe->test);
	else
		strbuf_addstr(text, "  # evaluator: ./run-the-tests\n");
}

static int create(const char *top, const struct strbuf *text, struct error *err)
{
	AUTO_FREE char *path = path_join(top, MANIFEST_FILE);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);

	if (fd < 0 && errno == EEXIST)
		return error_usage(err, MANIFEST_FILE " exists already, and was left as it is");
	if (fd < 0)
		return error_errno(err, "cannot create '%s'", path);
	if (fd_write_all(fd, text->buf, text->len, err) == 0)
		return 0;
	unlink(path);
	return error_prefix(err, "cannot write '%s'", path);
}

static int write_manifest(struct recipe *recipe, struct repo *repo, struct error *err)
{
	AUTO(strvec) files = {};
	AUTO(strbuf) text = {};

	if (project_list_files(&files, repo, err) < 0)
		return -1;
	project_find_recipe(recipe, repo->top, &files);
	strbuf_addstr(&text, "# Settings for `git agent run`; `git agent verify` checks them.\n\n");
	add_commands(&text, recipe);
	strbuf_addstr(
		&text,
		"\n# A change that touches tests or build files must pass the base's tests too.\n"
		"# To require a test that fails without the change as well:\n"
		"# prove: true\n"
		"\npaths:\n  # write: [src/]\n");
	return create(repo->top, &text, err);
}

static int init(const struct options *options, struct error *err)
{
	AUTO(recipe) recipe = {};
	AUTO_PTR(repo) repo = NULL;
	const char *earlier;

	if (options_get(options, "schema")) {
		AUTO_PTR(json) schema = keys_schema(&manifest_key);

		json_print(stdout, schema);
		return EXIT_OK;
	}
	if (repo_open(&repo, NULL, err) < 0)
		return -1;
	if (!repo->top)
		return error_set(err, "a bare repository has no checkout to hold a manifest");
	earlier = manifest_find(repo->top);
	if (write_manifest(&recipe, repo, err) < 0)
		return -1;
	if (recipe.test)
		printf("Wrote " MANIFEST_FILE ". Candidates must pass: %s\n", recipe.test);
	else
		puts("Wrote " MANIFEST_FILE
		     ". No test command was found; add one as the evaluator.");
	if (earlier)
		printf("It is read in place of %s from now on.\n", earlier);
	if (recipe.setup)
		puts("Its set-up downloads dependencies, and asks to reach any public host. Install\n"
		     "scripts, the project's and theirs, could then send out the whole checkout.\n"
		     "To allow that, answer the first run's question, or run 'git agent trust'.");
	puts("Next: git agent run \"<task>\" --agent claude");
	return EXIT_OK;
}

const struct command command_init = {
	.name = "init",
	.synopsis = "[--schema]",
	.summary = "write a starter manifest for this repository",
	.options = init_options,
	.run = init,
};
