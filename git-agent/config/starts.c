#include "git-agent/config/guard.h"

#include "lib/path.h"

#define NESTING_MAX 8
#define FOLDER_MAX \
	256 /* it is copied into each path, so a chain of `cd` must not grow it for ever */

/* Lists of words, each between spaces. */
static const char keywords[] = " ! { } if then elif else fi while until do done esac time ";
static const char wrappers[] = " env exec command nice nohup timeout stdbuf taskset ionice setsid "
			       "valgrind xvfb-run npx bundle uv poetry pipenv pdm hatch ";
static const char subcommands[] = " run exec ";
static const char options_with_value[] = " -u -s --unset --signal --with --python --require "
					 "--import --loader --rcfile ";

static const struct interpreter {
	const char *names;	/* less any version at their end */
	const char *with_code;	/* the letters of options that give the program as text */
	const char *with_value; /* and of others that take a value */
	bool shell;
} interpreters[] = {
	{ " sh bash dash zsh ksh . source ", "c", "oO", true },
	{ " python pypy ", "cm", "WX", false },
	{ " node nodejs tsx ts-node deno bun ", "ep", "r", false },
	{ " perl ruby lua luajit Rscript julia ", "eE", "IMr", false },
	{ " php ", "r", "dc", false },
	{ " bats tclsh expect pwsh ", "", "", false },
};

/* A shell, while it reads one list of commands. */
struct shell {
	struct starts *starts;
	int nesting;
	char *folder;
	struct strvec words;
	struct strbuf word;
	bool in_word, quoted, redirected, here_document;
};

static void scan(const struct shell *parent, const char *text, size_t len);

static bool is_among(const char *word, const char *list)
{
	AUTO_FREE char *spaced = xasprintf(" %s ", word);

	return !strchr(word, ' ') && strstr(list, spaced);
}

/* NULL for a path that only a running shell would know. */
static char *resolve(const struct shell *shell, const char *path)
{
	const char *rest = after_prefix(path, "$PWD/");

	if (rest || (rest = after_prefix(path, "${PWD}/")))
		path = rest;
	if (strchr(path, '$') || *path == '~')
		return NULL;
	return *path == '/' ? xstrdup(path) : path_join(shell->folder, path);
}

static void add_path(struct strvec *list, const struct shell *shell, const char *path)
{
	char *resolved = resolve(shell, path);

	if (resolved)
		strvec_push_owned(list, resolved);
}

static void add_module(const struct shell *shell, const char *module)
{
	AUTO(strvec) parts = {};
	AUTO_FREE char *stem = NULL;
	AUTO_FREE char *file = NULL;
	AUTO_FREE char *package = NULL;

	strvec_split(&parts, module, ".");
	stem = strvec_join(&parts, "/");
	file = xasprintf("%s.py", stem);
	package = xasprintf("%s/__main__.py", stem);
	strvec_push(&shell->starts->modules, module);
	add_path(&shell->starts->scripts, shell, file);
	add_path(&shell->starts->scripts, shell, package);
}

static const struct interpreter *find_interpreter(const char *program)
{
	AUTO_FREE char *name = xstrndup(program, 1 + strcspn(program + !!*program, "0123456789"));

	for (size_t i = 0; i < ARRAY_SIZE(interpreters); i++)
		if (is_among(name, interpreters[i].names))
			return &interpreters[i];
	return NULL;
}

static void interpret(const struct shell *shell, const struct interpreter *interpreter,
		      char **words)
{
	AUTO_FREE char *letters =
		xasprintf("%s%s", interpreter->with_code, interpreter->with_value);

	for (; *words && (**words == '-' || **words == '+' || !strcmp(*words, "run")); words++) {
		const char *option = *words + strcspn(*words, letters);

		if (!strcmp(*words, "-") || is_among(*words, " --eval --print "))
			return;
		if (**words == 'r' || starts_with(*words, "--")) {
			words += words[1] && is_among(*words, options_with_value);
		} else if (*option && strchr(interpreter->with_code, *option)) {
			if (interpreter->shell && words[1])
				scan(shell, words[1], strlen(words[1]));
			else if (*option == 'm' && (option[1] || words[1]))
				add_module(shell, option[1] ? option + 1 : words[1]);
			return;
		} else if (*option && !option[1] && words[1]) {
			words++;
		}
	}
	if (*words)
		add_path(&shell->starts->scripts, shell, *words);
}

static bool is_assignment(const char *word)
{
	return word[strcspn(word, "=/")] == '=';
}

/* Passes over a wrapper's own arguments. */
static char **unwrap(char **words)
{
	for (; *words; words++) {
		if (words[1] && is_among(*words, options_with_value))
			words++;
		else if (**words != '-' && !isdigit((unsigned char)**words) &&
			 !is_among(*words, subcommands))
			break;
	}
	return words;
}

static void start(struct shell *shell, char **words)
{
	while (*words) {
		const char *program = *words++, *slash = strrchr(program, '/');
		const char *name = slash ? slash + 1 : program;
		const struct interpreter *interpreter = find_interpreter(name);

		if (is_assignment(program) || is_among(program, keywords))
			continue;
		if (slash)
			add_path(&shell->starts->programs, shell, program);
		else if (!strchr(program, '$') && !ends_with(program, ".py"))
			strvec_push(&shell->starts->programs, program);
		if (slash || ends_with(program, ".py"))
			add_path(&shell->starts->scripts, shell, program);
		if (!strcmp(program, "cd")) {
			AUTO_FREE char *folder =
				*words && **words != '-' ? resolve(shell, *words) : NULL;

			free(shell->folder);
			shell->folder =
				xstrdup(folder && strlen(folder) <= FOLDER_MAX ? folder : "");
		}
		if (interpreter)
			interpret(shell, interpreter, words);
		if (!is_among(name, wrappers))
			return;
		words = unwrap(words);
	}
}

static void add_text(struct shell *shell, const char *text, size_t len)
{
	strbuf_add(&shell->word, text, len);
	shell->in_word = true;
}

static void end_word(struct shell *shell)
{
	if (!shell->in_word)
		return;
	if (!shell->redirected)
		strvec_push(&shell->words, strbuf_str(&shell->word));
	strbuf_release(&shell->word);
	shell->in_word = shell->redirected = false;
}

static void end_command(struct shell *shell)
{
	end_word(shell);
	if (shell->words.nr)
		start(shell, shell->words.v);
	strvec_release(&shell->words);
}

/* Each of these gives the length of what it took. */

static size_t take_subshell(struct shell *shell, const char *text)
{
	size_t len = 0;

	if (*text == '`')
		len = 1 + strcspn(text + 1, "`");
	for (size_t open = 1; *text == '(' && open && text[++len];)
		open += (text[len] == '(') - (text[len] == ')');
	if (text[1] != '(' || !shell->in_word) /* else it is arithmetic */
		scan(shell, text + 1, len - 1);
	if (*text == '`')
		add_text(shell, "$", 1);
	return len + !!text[len];
}

static size_t take_redirection(struct shell *shell, const char *text)
{
	const char *word = strbuf_str(&shell->word);
	size_t len = strspn(text, "<>&|");

	/* Digits before it name a descriptor. */
	shell->redirected |= shell->in_word && !word[strspn(word, "0123456789")];
	end_word(shell);
	shell->redirected = text[len] != '(';
	shell->here_document |= len == 2 && starts_with(text, "<<");
	return len;
}

static size_t take_unquoted(struct shell *shell, const char *text)
{
	size_t len = 1;

	if (*text == '\'') {
		len = strcspn(text + 1, "'");
		add_text(shell, text + 1, len);
		return 1 + len + !!text[1 + len];
	}
	if (*text == '#' && !shell->in_word)
		return strcspn(text, "\n");
	if (*text == '<' || *text == '>')
		return take_redirection(shell, text);
	if (*text == '\n' && shell->here_document)
		len = strlen(text);
	if (strchr(";&|)\n", *text))
		end_command(shell);
	else if (isspace((unsigned char)*text))
		end_word(shell);
	else
		add_text(shell, text, 1);
	return len;
}

static size_t take(struct shell *shell, const char *text)
{
	if (*text == '\\' && text[1]) {
		if (text[1] != '\n')
			add_text(shell, text + 1, 1);
		return 2;
	}
	if (starts_with(text, "$(")) {
		add_text(shell, "$", 1);
		return 1 + take_subshell(shell, text + 1);
	}
	if (*text == '`' || (*text == '(' && !shell->quoted))
		return take_subshell(shell, text);
	if (*text != '"' && !shell->quoted)
		return take_unquoted(shell, text);
	shell->quoted ^= *text == '"';
	add_text(shell, text, *text != '"');
	return 1;
}

static void scan(const struct shell *parent, const char *text, size_t len)
{
	struct shell shell = { parent->starts, parent->nesting + 1,
			       .folder = xstrdup(parent->folder) };
	AUTO_FREE char *copy = xstrndup(text, len);

	for (const char *at = copy; *at && shell.nesting <= NESTING_MAX;)
		at += take(&shell, at);
	end_command(&shell);
	free(shell.folder);
}

void starts_find(struct starts *starts, json_object *run)
{
	struct shell shell = { starts, .folder = xstrdup("") };
	const char *line = json_get_text(run, "");

	scan(&shell, line, strlen(line));
	json_get_strings(&shell.words, run, "");
	end_command(&shell);
	free(shell.folder);
}

void starts_release(struct starts *starts)
{
	strvec_release(&starts->programs);
	strvec_release(&starts->scripts);
	strvec_release(&starts->modules);
}
