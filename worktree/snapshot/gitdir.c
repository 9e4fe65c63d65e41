#include "worktree/snapshot/gitdir.h"

#include <dirent.h>

#include "lib/path.h"
#include "lib/url.h"
#include "worktree/repo/shown.h"
#include "worktree/sandbox/memo.h"

#include "worktree/repo/host.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/lender.h"

#define REFS_MEMO_SECONDS 3600

/*
 * Inside a sandbox, files have other owners and inode numbers than the index
 * has seen, so git must go by their size and time of modification alone.
 */
static const char base_config[] = "[core]\n"
				  "\trepositoryformatversion = 0\n"
				  "\tbare = false\n"
				  "\tcheckStat = minimal\n"
				  "\ttrustctime = false\n"
				  "\tsplitIndex = false\n"
				  "[gc]\n"
				  "\tauto = 0\n"
				  "[maintenance]\n"
				  "\tauto = false\n";

static void add_quoted(struct strbuf *config, const char *text, size_t len)
{
	strbuf_addch(config, '"');
	for (const char *end = text + len; text < end; text++) {
		if (strchr("\\\"\n", *text))
			strbuf_addch(config, '\\');
		strbuf_add(config, *text == '\n' ? "n" : text, 1);
	}
	strbuf_addch(config, '"');
}

/* `key` is SECTION.NAME or SECTION.SUBSECTION.NAME. */
static void add_setting(struct strbuf *config, const char *key, const char *value)
{
	const char *first = strchr(key, '.'), *last = strrchr(key, '.');

	if (!value)
		return;
	strbuf_addf(config, "[%.*s%s", (int)(first - key), key, first < last ? " " : "");
	if (first < last)
		add_quoted(config, first + 1, last - first - 1);
	strbuf_addf(config, "]\n\t%s = ", last + 1);
	add_quoted(config, value, strlen(value));
	strbuf_addch(config, '\n');
}

/* What `@{upstream}` and `git remote get-url` need. A URL loses its user and password. */
static void add_remotes(struct gitdir *gitdir, struct repo *repo)
{
	AUTO_FREE char *own =
		xasprintf("branch.%s.", after_prefix(gitdir->branch ?: "", "refs/heads/") ?: "");
	size_t nr;
	const struct repo_setting *settings = repo_config_all(&nr, repo);

	for (const struct repo_setting *at = settings; nr && at < settings + nr; at++) {
		const char *of_branch = after_prefix(at->key, own) ?: "";
		AUTO_FREE char *plain = NULL;

		if (!strcmp(of_branch, "remote") || !strcmp(of_branch, "merge") ||
		    (starts_with(at->key, "remote.") &&
		     (ends_with(at->key, ".fetch") || ends_with(at->key, ".url"))))
			plain = url_without_secrets(at->value);
		add_setting(&gitdir->config, at->key, plain);
	}
}

/* git changes a ref by renaming a file, so its folder's time tells. */
static void watch_folder(struct memo *memo, const char *folder)
{
	DIR *dir;

	memo_watch(memo, folder);
	if (!(dir = opendir(folder)))
		return;
	for (const struct dirent *entry; (entry = readdir(dir));) {
		AUTO_FREE char *path = path_join(folder, entry->d_name);

		if (entry->d_type != DT_REG && *entry->d_name != '.')
			watch_folder(memo, path);
	}
	closedir(dir);
}

/* git is asked only when they have changed, as it would add a tenth to a small run. */
static int list_refs(struct strvec *refs, struct repo *repo, struct error *err)
{
	static const char *const places[] = { "packed-refs", "refs/tags", "refs/remotes",
					      "reftable" };
	AUTO_FREE char *head = path_join(repo->git_dir, "HEAD"), *topic = NULL;
	AUTO_FREE char *own_tables = path_join(repo->git_dir, "reftable");
	AUTO(memo) memo = { .key = repo->git_dir, .lifetime = REFS_MEMO_SECONDS };
	struct cache_key key;

	cache_key_init(&key);
	cache_key_add(&key, repo->git_dir);
	/* Repositories take turns at 256 files, so these cannot pile up. */
	topic = xasprintf("refs-%.2s", cache_key_end(&key));
	memo.topic = topic;
	if (!memo_recall(&memo)) {
		memo_watch(&memo, head);
		memo_watch(&memo, own_tables);
		for (size_t i = 0; i < ARRAY_SIZE(places); i++) {
			AUTO_FREE char *path = path_join(repo->common_dir, places[i]);

			watch_folder(&memo, path);
		}
		if (shown_list(&memo.findings, repo, err) < 0)
			return -1;
		memo_keep(&memo);
	}
	strvec_extend(refs, &memo.findings);
	return 0;
}

static void sum_up_refs(struct gitdir *gitdir)
{
	cache_key_init(&gitdir->all_refs);
	cache_key_init(&gitdir->tags);
	strvec_for_each(ref, &gitdir->refs) {
		const char *name = shown_name(ref), *target = after_prefix(ref, SYMBOLIC_REF);

		cache_key_add(starts_with(name, "refs/tags/") ? &gitdir->tags : &gitdir->all_refs,
			      ref);
		if (!strcmp(name, "HEAD"))
			gitdir->branch = xstrndup(target, name - 1 - target);
	}
	cache_key_add(&gitdir->all_refs, cache_key_end(&gitdir->tags));
	cache_key_end(&gitdir->all_refs);
}

int gitdir_describe(struct gitdir *gitdir, struct repo *repo, bool relocated, struct error *err)
{
	AUTO_FREE char *name = NULL, *email = NULL;

	if (list_refs(&gitdir->refs, repo, err) < 0)
		return -1;
	sum_up_refs(gitdir);
	repo_identity(&name, &email, repo, "author");
	strbuf_addstr(&gitdir->config, base_config);
	add_setting(&gitdir->config, "core.autocrlf", repo_config(repo, "core.autocrlf"));
	add_setting(&gitdir->config, "core.eol", repo_config(repo, "core.eol"));
	add_setting(&gitdir->config, "user.name", name);
	add_setting(&gitdir->config, "user.email", email);
	add_remotes(gitdir, repo);
	host_read_rules(&gitdir->exclude, repo, RULES_IGNORE);
	host_read_rules(&gitdir->attributes, repo, RULES_ATTRIBUTES);
	host_read_file(&gitdir->shallow, repo->common_dir, "shallow");
	gitdir->relocated = relocated;
	return 0;
}

void gitdir_add_to_key(struct cache_key *key, const struct gitdir *gitdir)
{
	cache_key_add(key, gitdir->config.buf);
	cache_key_add(key, gitdir->exclude.buf);
	cache_key_add(key, gitdir->attributes.buf);
	cache_key_add(key, gitdir->shallow.buf);
	cache_key_add(key, gitdir->all_refs.hex);
}

void gitdir_release(struct gitdir *gitdir)
{
	strbuf_release(&gitdir->config);
	strbuf_release(&gitdir->exclude);
	strbuf_release(&gitdir->attributes);
	strbuf_release(&gitdir->shallow);
	strvec_release(&gitdir->refs);
	free(gitdir->branch);
}

static void add_exact_pattern(struct strbuf *out, const char *path)
{
	strbuf_addch(out, '/');
	for (; *path; path++) {
		if (strchr("\\*?[ ", *path))
			strbuf_addch(out, '\\');
		strbuf_add(out, strchr("\r\n", *path) ? "?" : path, 1);
	}
	strbuf_addch(out, '\n');
}

static int write_unless_empty(int root, const char *path, const struct strbuf *content,
			      struct error *err)
{
	return content->len ? path_write(root, path, content, err) : 0;
}

/* `value` is `len` bytes long. */
static int write_ref(int root, const char *name, const char *value, size_t len, struct error *err)
{
	AUTO_FREE char *path = path_join(".git", name);
	AUTO(strbuf) line = {};

	strbuf_addf(&line, "%.*s\n", (int)len, value);
	return path_write(root, path, &line, err);
}

int gitdir_write_head(int root, const struct gitdir *gitdir, const struct oid *head,
		      struct error *err)
{
	return write_ref(root, gitdir->branch ?: "HEAD", OID_HEX(head), OID_DIGITS, err);
}

static int write_refs(int root, const struct strvec *refs, struct error *err)
{
	AUTO(strbuf) packed = {};

	strvec_for_each(ref, refs) {
		const char *name = shown_name(ref);

		if (!starts_with(ref, SYMBOLIC_REF))
			strbuf_addf(&packed, "%s\n", ref);
		else if (write_ref(root, name, ref, name - 1 - ref, err) < 0)
			return -1;
	}
	return write_unless_empty(root, ".git/packed-refs", &packed, err);
}

int gitdir_write_alternates(int root, const char *store, struct error *err)
{
	AUTO(strbuf) lines = {};

	lender_list_alternates(&lines, store);
	return path_write(root, ".git/objects/info/alternates", &lines, err);
}

int gitdir_write(const char *folder, const struct gitdir *gitdir, const struct oid *head,
		 const struct strvec *twins, const struct strvec *outputs, struct error *err)
{
	AUTO(strbuf) exclude = {};
	AUTO_CLOSE int root = -1;

	strbuf_addstr(&exclude, strbuf_str(&gitdir->exclude));
	strvec_for_each(output, outputs)
		add_exact_pattern(&exclude, output);
	if (folder_open_root(&root, folder, err) < 0 ||
	    gitdir_write_head(root, gitdir, head, err) < 0 ||
	    write_refs(root, twins ?: &gitdir->refs, err) < 0 ||
	    dir_make(root, ".git/refs", 0777, err) < 0 ||
	    path_write(root, ".git/config", &gitdir->config, err) < 0 ||
	    gitdir_write_alternates(root, GITDIR_STORE, err) < 0 ||
	    write_unless_empty(root, ".git/info/exclude", &exclude, err) < 0 ||
	    write_unless_empty(root, ".git/info/attributes", &gitdir->attributes, err) < 0)
		return -1;
	return twins ? 0 : write_unless_empty(root, ".git/shallow", &gitdir->shallow, err);
}
