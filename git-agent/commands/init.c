#include "git-agent/commands/command.h"
#include "git-agent/config/manifest.h"
#include "git-agent/config/project.h"
#include "git-agent/config/table.h"
#include "git-agent/config/trust.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

static const struct option_spec init_options[] = {
	{ "schema", 0, NULL, "print the manifest's JSON Schema instead" },
	{},
};

/* As a scalar of YAML: plain where that is safe, and else as JSON has it. */
static void add_value(struct strbuf *text, const char *key, const char *value, bool in_list)
{
	AUTO_PTR(json) quoted = json_new_string(value);
	bool plain = !strchr(value, '\n') &&
		     !text_count_matches(value, in_list ? "[^[:alnum:]~/._-]"
							: "^[^[:alnum:].(]|: |:$| #|[[:cntrl:]]");

	strbuf_addf(text, "%s%s%s", key, plain ? value : json_compact(quoted), in_list ? "" : "\n");
}

static void add_list(struct strbuf *text, const char *key, const struct strvec *items)
{
	strbuf_addf(text, "%s[", key);
	for (size_t i = 0; i < items->nr; i++)
		add_value(text, i ? ", " : "", items->v[i], true);
	strbuf_addstr(text, "]\n");
}

static void add_preparations(struct strbuf *text, const struct recipe *recipe)
{
	if (recipe->downloads)
		strbuf_addstr(
			text,
			"# Roles may install from your package registries, and can reach nothing else.\n"
			"registries: true\n\n");
	if (recipe->outside.nr) {
		add_list(text,
			 "# The project depends on these.\nhost:\n  read: ", &recipe->outside);
		strbuf_addch(text, '\n');
	}
	if (!recipe->setup)
		return;
	add_value(text,
		  "# Runs before the roles, and again when what it uses changes.\nsetup:\n  run: ",
		  recipe->setup, false);
	if (recipe->inputs.nr)
		add_list(text, "  inputs: ", &recipe->inputs);
	strbuf_addch(text, '\n');
}

static void add_roles(struct strbuf *text, const struct recipe *recipe)
{
	AUTO_FREE char *reporting =
		recipe->report ? xasprintf("%s%s", recipe->test, recipe->report_options) : NULL;

	strbuf_addstr(text, "roles:\n"
			    "  # Without an executor here or as a flag, the built-in agent works.\n"
			    "  # executor: {agent: claude}\n");
	if (reporting) {
		add_value(text, "  evaluator:\n    run: ", reporting, false);
		add_value(
			text,
			"    # Tests that fail on the base too do not block a change.\n    tests: ",
			recipe->report, false);
	} else if (recipe->test) {
		add_value(text, "  evaluator: ", recipe->test, false);
	} else {
		strbuf_addstr(text, "  # evaluator: ./run-the-tests\n");
	}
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
	if (recipe->test) {
		AUTO_FREE char *instructions = xasprintf("The tests run with `%s`.", recipe->test);

		add_value(&text, "instructions: ", instructions, false);
		strbuf_addch(&text, '\n');
	}
	add_preparations(&text, recipe);
	add_roles(&text, recipe);
	strbuf_addstr(
		&text,
		"\n# A change that touches tests or build files must pass the base's tests too.\n"
		"# To require a test that fails without the change as well:\n"
		"# prove: true\n"
		"\npaths:\n  # write: [src/]\n");
	return create(repo->top, &text, err);
}

/* Gives the exit status of a command. */
static int offer_trial(struct repo *repo, const struct recipe *recipe, struct error *err)
{
	AUTO(strvec) argv = {};
	AUTO(strbuf) word = {};

	fflush(stdout);
	if (user_can_be_asked() && user_agrees("Try that in the sandbox now?")) {
		strvec_pushl(&argv, "sh", "-c", recipe->test, NULL);
		return doctor_try(repo, &(struct options){}, &argv, err);
	}
	if (recipe->downloads || recipe->outside.nr)
		puts("The manifest asks for access beyond the repository. To approve: git agent trust");
	text_add_shell_word(&word, recipe->test);
	text_print(stdout, "To try it in the sandbox: git agent doctor -- sh -c %s\n", word.buf);
	return EXIT_OK;
}

static int init(const struct options *options, struct error *err)
{
	AUTO(recipe) recipe = {};
	AUTO_PTR(repo) repo = NULL;
	const char *earlier;
	int status = EXIT_OK;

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
		text_print(stdout, "Wrote " MANIFEST_FILE ". Candidates must pass: %s\n",
			   recipe.test);
	else
		puts("Wrote " MANIFEST_FILE
		     ". No test command was found; add one as the evaluator.");
	if (earlier)
		printf("It is read in place of %s from now on.\n", earlier);
	if (recipe.test)
		status = offer_trial(repo, &recipe, err);
	if (status == EXIT_OK)
		puts("Next: git agent run \"<task>\" --agent claude");
	return status;
}

const struct command command_init = {
	.name = "init",
	.synopsis = "[--schema]",
	.summary = "write a starter manifest for this repository",
	.options = init_options,
	.run = init,
};
