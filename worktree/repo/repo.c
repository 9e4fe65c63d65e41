#include "worktree/repo/repo.h"

#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/private.h"

#define CONFIG_MAX (64 * MIB)

void repo_unset_variables(struct strvec *env)
{
	strvec_pushl(env, "GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_COMMON_DIR",
		     "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_OBJECT_DIRECTORY", "GIT_CONFIG",
		     "GIT_LITERAL_PATHSPECS", "GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS",
		     "GIT_ICASE_PATHSPECS", NULL);
}

static void git_in_folder(struct process *git, const char *folder)
{
	strvec_push(&git->argv, "git");
	strvec_push(&git->env, "GIT_CONFIG");
	git->dir = folder;
	if (folder)
		repo_unset_variables(&git->env);
}

static char *next_line(char **rest)
{
	return *rest && **rest ? strsep(rest, "\n") : NULL;
}

static char *next_folder(char **rest)
{
	const char *line = next_line(rest);

	return line && *line == '/' ? xstrdup(line) : NULL;
}

/* `up` leads from `folder` to the top, and is absolute where `folder` lies outside the checkout. */
static int find_top(struct repo *repo, const char *folder, const char *up, struct error *err)
{
	AUTO_FREE char *path = *up == '/' ? xstrdup(up) : path_join(folder ? folder : ".", up);

	repo->top = realpath(path, NULL);
	return repo->top ? 0 : error_errno(err, "cannot find the checkout at '%s'", path);
}

static int parse_places(struct repo *repo, const char *folder, char *rest, struct error *err)
{
	const char *format = next_line(&rest), *line;

	if (!text_equal(format, "sha1"))
		return error_set(err,
				 "this repository uses %s object names; only SHA-1 is supported",
				 text_equal(format, "sha256") ? "SHA-256" : "unknown");
	repo->git_dir = next_folder(&rest);
	repo->common_dir = next_folder(&rest);
	repo->objects_dir = next_folder(&rest);
	if (!repo->git_dir || !repo->common_dir || !repo->objects_dir)
		return error_set(err, "the repository's path has a newline in it, or git is older "
				      "than 2.34");
	while (rest && *rest) {
		line = strsep(&rest, "\n");
		if (!oid_parse(&repo->private->head, line) && find_top(repo, folder, line, err) < 0)
			return -1;
	}
	return 0;
}

static int find_places(struct repo *repo, const char *folder, struct error *err)
{
	AUTO(process) git = {};
	AUTO(strbuf) out = {};
	AUTO(strbuf) errors = {};
	const char *message;

	git_in_folder(&git, folder);
	strvec_pushl(&git.argv, "rev-parse", "--show-object-format", "--path-format=absolute",
		     "--git-dir", "--git-common-dir", "--git-path", "objects", "--show-cdup", "-q",
		     "--verify", "HEAD", NULL);
	if (process_capture(&git, NULL, &out, &errors, err) < 0)
		return -1;
	/* Status 1 says only that HEAD is unborn. */
	if (git.status <= 1 && out.len)
		return parse_places(repo, folder, out.buf, err);
	strbuf_rtrim(&errors);
	message = after_prefix(strbuf_str(&errors), "fatal: ");
	return error_set(err, "%s", message ? message : strbuf_str(&errors));
}

static void parse_config(struct repo_private *private)
{
	struct strbuf *text = &private->config;

	for (size_t at = 0, len; at < text->len; at += len + 1) {
		struct repo_setting *setting =
			ARRAY_APPEND(private->settings, private->settings_nr);
		char *rest = text->buf + at;

		len = strlen(rest);
		setting->key = strsep(&rest, "\n");
		setting->value = rest ? rest : "true";
	}
}

/* libgit2 does not know core.sharedRepository, and would lock the others out of new folders. */
static void honour_sharing(struct repo *repo)
{
	const char *value = repo_config(repo, "core.sharedrepository");
	mode_t granted = 0660;

	if (!value || !strcmp(value, "umask"))
		return;
	if (*value == '0')
		granted = strtol(value, NULL, 8) & 0666;
	else if (!repo_config_bool(repo, "core.sharedrepository", true))
		return;
	else if (strchr("awe2", *value))
		granted = 0664;
	umask(umask(0) & ~(granted | (granted & 0444) >> 2));
}

int repo_open(struct repo **out, const char *folder, struct error *err)
{
	AUTO_PTR(repo) repo = xcalloc(1, sizeof(*repo));
	AUTO(process) config = { .fd = { [2] = PROCESS_NULL } };
	AUTO_CLOSE int listing = -1, listing_end = -1;

	repo->private = xcalloc(1, sizeof(*repo->private));
	git_in_folder(&config, folder);
	strvec_pushl(&config.argv, "config", "-z", "--list", NULL);
	if (process_pipe(&listing, &listing_end, err) < 0)
		return -1;
	config.fd[1] = listing_end;
	if (process_start(&config, err) < 0)
		return -1;
	close_fd(&listing_end);
	if (find_places(repo, folder, err) < 0)
		return -1;
	if (fd_read_all(&repo->private->config, listing, CONFIG_MAX, err) < 0 ||
	    process_wait(&config))
		return error_prefix(err, "'git config --list' failed");
	parse_config(repo->private);
	honour_sharing(repo);
	*out = steal(repo);
	return 0;
}

void repo_free(struct repo *repo)
{
	repo_close_objects(repo);
	strbuf_release(&repo->private->config);
	free(repo->private->settings);
	free(repo->private);
	free(repo->top);
	free(repo->git_dir);
	free(repo->common_dir);
	free(repo->objects_dir);
	free(repo);
}

const char *repo_config(struct repo *repo, const char *key)
{
	for (size_t i = repo->private->settings_nr; i--;)
		if (!strcmp(repo->private->settings[i].key, key))
			return repo->private->settings[i].value;
	return NULL;
}

bool repo_config_bool(struct repo *repo, const char *key, bool fallback)
{
	static const char *const denials[] = { "", "0", "false", "no", "off" };
	const char *value = repo_config(repo, key);

	for (size_t i = 0; value && i < ARRAY_SIZE(denials); i++)
		if (!strcasecmp(value, denials[i]))
			return false;
	return value || fallback;
}

bool repo_parse_size(uint64_t *size, const char *text)
{
	AUTO(error) err = {};
	int64_t value;

	if (library_start(&err) < 0 || git_config_parse_int64(&value, text) < 0 || value < 0)
		return false;
	*size = value;
	return true;
}

const struct repo_setting *repo_config_all(size_t *nr, struct repo *repo)
{
	*nr = repo->private->settings_nr;
	return repo->private->settings;
}

bool repo_is_partial_clone(struct repo *repo)
{
	for (size_t i = 0; i < repo->private->settings_nr; i++)
		if (ends_with(repo->private->settings[i].key, ".promisor"))
			return true;
	return repo_config(repo, "extensions.partialclone");
}

void repo_git_command(struct process *git, const struct repo *repo)
{
	strvec_push(&git->argv, "git");
	repo_unset_variables(&git->env);
	/* Otherwise glibc frees zlib's buffers after each object, and faults them in again. */
	strvec_push(&git->env, "MALLOC_TOP_PAD_=4194304");
	strvec_pushf(&git->env, "GIT_DIR=%s", repo->git_dir);
	if (repo->top)
		strvec_pushf(&git->env, "GIT_WORK_TREE=%s", repo->top);
	else
		strvec_push(&git->env, "GIT_IMPLICIT_WORK_TREE=0");
	if (getenv("GIT_OBJECT_DIRECTORY"))
		strvec_pushf(&git->env, "GIT_OBJECT_DIRECTORY=%s", repo->objects_dir);
	git->dir = repo->top ? repo->top : repo->git_dir;
}

void repo_git_plain(struct process *git, const struct repo *repo)
{
	repo_git_command(git, repo);
	strvec_pushl(&git->env, "GIT_NO_REPLACE_OBJECTS=1", "GIT_GRAFT_FILE=/dev/null/none", NULL);
}

int repo_git(struct strbuf *out, const struct repo *repo, struct error *err, ...)
{
	AUTO(process) git = { .fd = { [1] = PROCESS_NULL } };
	va_list args;

	repo_git_command(&git, repo);
	va_start(args);
	for (const char *arg; (arg = va_arg(args, const char *));)
		strvec_push(&git.argv, arg);
	va_end(args);
	return process_run(&git, NULL, out, err);
}

/* git's answer, since libgit2 1.5 cannot walk a shallow history. */
bool repo_is_ancestor(struct repo *repo, const struct oid *older, const struct oid *newer)
{
	AUTO(error) no = {};

	return oid_equal(older, newer) || !repo_git(NULL, repo, &no, "merge-base", "--is-ancestor",
						    OID_HEX(older), OID_HEX(newer), NULL);
}

static int ask_for_id(struct oid *out, struct repo *repo, const char *name, struct error *err)
{
	AUTO(strbuf) hex = {};

	if (repo_git(&hex, repo, err, "rev-parse", "-q", "--verify", "--end-of-options", name,
		     NULL) < 0)
		return -1;
	strbuf_rtrim(&hex);
	return oid_parse(out, hex.buf) ? 0 : -1;
}

int repo_resolve(struct oid *out, struct repo *repo, const char *revision, struct error *err)
{
	AUTO_FREE char *peeled = NULL;

	if (!strcmp(revision, "HEAD")) {
		*out = repo->private->head;
		if (oid_is_zero(out))
			return error_set(err, "this repository has no commit yet; make one first");
		return 0;
	}
	/* In two steps, because a suffix would become part of ":/text". */
	if (!ask_for_id(out, repo, revision, err)) {
		peeled = xasprintf("%s^{commit}", OID_HEX(out));
		if (!ask_for_id(out, repo, peeled, err))
			return 0;
	}
	return error_usage(err, "unknown revision '%s': it names no commit here", revision);
}
