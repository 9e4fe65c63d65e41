#include "worktree/repo/host.h"

#include <sys/statvfs.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "worktree/repo/private.h"

#define SMALL_FILE_MAX (64 * MIB)
#define QUOTED_MAX (2 * KIB)

/* The cache's folders are plain ones, whatever the user's own checkout is like. */
static const char *const overrides[] = {
	"core.hooksPath=/dev/null", "core.fsmonitor=false",	 "core.untrackedCache=false",
	"core.splitIndex=false",    "core.sparseCheckout=false", "core.ignoreStat=false",
	"core.ignoreCase=false",    "core.symlinks=true",	 "core.fileMode=true",
	"core.safecrlf=false",	    "core.checkStat=default",	 "core.trustctime=true",
	"index.sparse=false",	    "index.skipHash=false",	 "index.recordOffsetTable=false",
	"submodule.recurse=false",  "checkout.workers=0",
};

static char *user_rules_path(struct repo *repo, enum rule_kind kind)
{
	bool ignore = kind == RULES_IGNORE;
	const char *set = repo_config(repo, ignore ? "core.excludesfile" : "core.attributesfile");
	const char *xdg = getenv("XDG_CONFIG_HOME"), *name = ignore ? "ignore" : "attributes";

	if (!set && xdg && *xdg)
		return xasprintf("%s/git/%s", xdg, name);
	if (!set)
		return xasprintf("%s/.config/git/%s", path_home(), name);
	if (!*set || *set == '/' || *set == '~' || !repo->top)
		return path_expand_home(set);
	return path_join(repo->top, set);
}

void host_read_file(struct strbuf *out, const char *folder, const char *name)
{
	AUTO_FREE char *path = path_join(folder, name);
	AUTO(strbuf) text = {};
	AUTO(error) err = {};
	const char *unmarked;

	if (file_read(&text, AT_FDCWD, path, SMALL_FILE_MAX, &err) < 0 || !text.len)
		return;
	unmarked = after_prefix(text.buf, "\xef\xbb\xbf");
	strbuf_addf(out, "%s%s", unmarked ? unmarked : text.buf,
		    ends_with(text.buf, "\n") ? "" : "\n");
}

void host_read_rules(struct strbuf *out, struct repo *repo, enum rule_kind kind)
{
	AUTO_FREE char *users = user_rules_path(repo, kind);

	if (kind == RULES_ATTRIBUTES)
		host_read_file(out, "/etc", "gitattributes");
	host_read_file(out, "", users);
	host_read_file(out, repo->common_dir,
		       kind == RULES_IGNORE ? "info/exclude" : "info/attributes");
}

static bool is_filter_command(const struct repo_setting *setting)
{
	return starts_with(setting->key, "filter.") && *setting->value &&
	       (ends_with(setting->key, ".clean") || ends_with(setting->key, ".smudge") ||
		ends_with(setting->key, ".process"));
}

/*
 * A filter such as "./tools/clean" or "python3 -m clean" runs what it finds where
 * it starts, so it starts in the user's checkout. Git LFS must not: it would cut
 * its input to the size of the file of that name there.
 */
static void relocate_filter(struct process *git, struct repo *repo, size_t number)
{
	const char *key = repo->private->settings[number].key;
	const char *folder = repo->top ? repo->top : repo->git_dir;

	if (!text_equal(repo_config(repo, key), repo->private->settings[number].value))
		return;
	strvec_pushf(&git->argv, "--config-env=%s=GIT_AGENT_FILTER_%zu", key, number);
	strvec_pushf(&git->env, "GIT_AGENT_FOLDER_%zu=%s", number,
		     starts_with(key, "filter.lfs.") ? repo->objects_dir : folder);
	strvec_pushf(
		&git->env,
		"GIT_AGENT_FILTER_%zu=cd \"$GIT_AGENT_FOLDER_%zu\" || exit; "
		"unset GIT_INDEX_FILE; GIT_DIR=$GIT_AGENT_DIR; GIT_WORK_TREE=$GIT_AGENT_TOP; %s",
		number, number, repo->private->settings[number].value);
}

/* An empty or relative entry would find programs and libraries among a role's files. */
static void keep_absolute_entries(struct strvec *env, const char *variable)
{
	const char *value = getenv(variable);
	AUTO(strvec) entries = {};
	AUTO(strbuf) kept = {};

	strvec_split(&entries, value ? value : "", ":;");
	strvec_for_each(entry, &entries)
		if (*entry == '/')
			strbuf_addf(&kept, "%s%s", kept.len ? ":" : "", entry);
	if (kept.len)
		strvec_pushf(env, "%s=%s", variable, kept.buf);
	else
		strvec_push(env, variable);
}

void host_git_command(struct process *git, struct repo *repo, const char *folder, const char *index)
{
	AUTO_FREE char *ignore = user_rules_path(repo, RULES_IGNORE);
	AUTO_FREE char *attributes = user_rules_path(repo, RULES_ATTRIBUTES);

	repo_git_command(git, repo);
	strvec_pushf(&git->env, "GIT_AGENT_TOP=%s", git->dir);
	strvec_pushf(&git->env, "GIT_AGENT_DIR=%s", repo->git_dir);
	git->dir = folder;
	keep_absolute_entries(&git->env, "PATH");
	keep_absolute_entries(&git->env, "LD_LIBRARY_PATH");
	strvec_pushf(&git->env, "GIT_WORK_TREE=%s", folder);
	strvec_pushf(&git->env, "GIT_INDEX_FILE=%s", index);
	strvec_pushl(&git->env, "GIT_INDEX_VERSION=2", "GIT_NO_REPLACE_OBJECTS=1",
		     "GIT_ATTR_SOURCE", "GIT_LFS_SKIP_SMUDGE", "GIT_FLUSH=1", "LANGUAGE=en", NULL);
	for (size_t i = 0; i < ARRAY_SIZE(overrides); i++)
		strvec_pushl(&git->argv, "-c", overrides[i], NULL);
	strvec_push(&git->argv, "-c");
	strvec_pushf(&git->argv, "core.excludesFile=%s", ignore);
	strvec_push(&git->argv, "-c");
	strvec_pushf(&git->argv, "core.attributesFile=%s", attributes);
	if (repo_config(repo, RELAYED_FILTERS)) {
		strvec_pushl(&git->env, "GIT_CONFIG_NOSYSTEM=1", "GIT_CONFIG_GLOBAL=/dev/null",
			     NULL);
		strvec_setenv(&git->env, "GIT_AGENT_MODULE", OID_HEX(&repo->module));
		git->fd[RELAY_IN] = PROCESS_STDIN;
		git->fd[RELAY_OUT] = STDOUT_FILENO;
		return;
	}
	for (size_t i = 0; i < repo->private->settings_nr; i++)
		if (is_filter_command(&repo->private->settings[i]))
			relocate_filter(git, repo, i);
}

void host_git_stream(struct process *git)
{
	strvec_push(&git->argv, "-c");
	strvec_pushf(&git->argv, "core.bigFileThreshold=%zu", LARGE_FILE);
	strvec_pushl(&git->argv, "-c", "core.packedGitWindowSize=8m", "-c",
		     "core.packedGitLimit=32m", NULL);
}

/* Shows a filter's command as the user wrote it. */
static void drop_relocations(struct strbuf *text)
{
	static const char last[] = "$GIT_AGENT_TOP; ";

	for (char *start, *end; (start = strstr(text->buf, "cd \"$GIT_AGENT_FOLDER_")) &&
				(end = strstr(start, last));) {
		end += strlen(last);
		memmove(start, end, strlen(end) + 1);
	}
}

bool host_disk_is_full(int fd)
{
	struct statvfs fs;

	if (fstatvfs(fd, &fs) < 0 || !fs.f_blocks || (uint64_t)fs.f_bavail * fs.f_frsize >= MIB)
		return false;
	errno = ENOSPC;
	return true;
}

int host_git_run(struct process *git, const struct strbuf *input, struct strbuf *out,
		 struct error *err)
{
	AUTO(strbuf) errors = {};
	AUTO_CLOSE int folder = -1;

	git->fd[1] = git->fd[1] ?: PROCESS_NULL;
	if (process_capture(git, input, out, &errors, err) < 0)
		return -1;
	if (!git->status && !strstr(strbuf_str(&errors), "error: external filter"))
		return 0;
	if (!errors.len)
		return error_set(err, "git exited with status %d", git->status);
	strbuf_rtrim(&errors);
	drop_relocations(&errors);
	folder = open(git->dir, O_PATH | O_CLOEXEC);
	if (text_count_matches(errors.buf, "unable to|out of diskspace") &&
	    host_disk_is_full(folder))
		return error_errno(err, "cannot write to the cache at '%s'", git->dir);
	return error_set(err, "%s", text_tail(errors.buf, QUOTED_MAX));
}
