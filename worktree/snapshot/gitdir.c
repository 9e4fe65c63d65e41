#include "worktree/snapshot/gitdir.h"

#include "worktree/repo/host.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/lender.h"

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

static void add_setting(struct strbuf *config, const char *section, const char *name,
			const char *value)
{
	if (!value)
		return;
	strbuf_addf(config, "[%s]\n\t%s = \"", section, name);
	for (; *value; value++) {
		if (strchr("\\\"\n", *value))
			strbuf_addch(config, '\\');
		strbuf_add(config, *value == '\n' ? "n" : value, 1);
	}
	strbuf_addstr(config, "\"\n");
}

void gitdir_describe(struct gitdir *gitdir, struct repo *repo, bool relocated)
{
	AUTO_FREE char *name = NULL, *email = NULL;

	repo_identity(&name, &email, repo, "author");
	strbuf_addstr(&gitdir->config, base_config);
	add_setting(&gitdir->config, "core", "autocrlf", repo_config(repo, "core.autocrlf"));
	add_setting(&gitdir->config, "core", "eol", repo_config(repo, "core.eol"));
	add_setting(&gitdir->config, "user", "name", name);
	add_setting(&gitdir->config, "user", "email", email);
	host_read_rules(&gitdir->exclude, repo, RULES_IGNORE);
	host_read_rules(&gitdir->attributes, repo, RULES_ATTRIBUTES);
	host_read_file(&gitdir->shallow, repo->common_dir, "shallow");
	gitdir->relocated = relocated;
}

void gitdir_add_to_key(struct cache_key *key, const struct gitdir *gitdir)
{
	cache_key_add(key, gitdir->config.buf);
	cache_key_add(key, gitdir->exclude.buf);
	cache_key_add(key, gitdir->attributes.buf);
	cache_key_add(key, gitdir->shallow.buf);
}

void gitdir_release(struct gitdir *gitdir)
{
	strbuf_release(&gitdir->config);
	strbuf_release(&gitdir->exclude);
	strbuf_release(&gitdir->attributes);
	strbuf_release(&gitdir->shallow);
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

int gitdir_write_head(int root, const struct oid *head, struct error *err)
{
	AUTO(strbuf) line = {};

	strbuf_addf(&line, "%s\n", OID_HEX(head));
	return path_write(root, ".git/HEAD", &line, err);
}

int gitdir_write_alternates(int root, const char *store, struct error *err)
{
	AUTO(strbuf) lines = {};

	lender_list_alternates(&lines, store);
	return path_write(root, ".git/objects/info/alternates", &lines, err);
}

int gitdir_write(const char *folder, const struct gitdir *gitdir, const struct oid *head,
		 bool restricted, const struct strvec *outputs, struct error *err)
{
	AUTO(strbuf) exclude = {};
	AUTO_CLOSE int root = -1;

	strbuf_addstr(&exclude, strbuf_str(&gitdir->exclude));
	strvec_for_each(output, outputs)
		add_exact_pattern(&exclude, output);
	if (folder_open_root(&root, folder, err) < 0 || gitdir_write_head(root, head, err) < 0 ||
	    dir_make(root, ".git/refs", 0777, err) < 0 ||
	    path_write(root, ".git/config", &gitdir->config, err) < 0 ||
	    gitdir_write_alternates(root, GITDIR_STORE, err) < 0 ||
	    write_unless_empty(root, ".git/info/exclude", &exclude, err) < 0 ||
	    write_unless_empty(root, ".git/info/attributes", &gitdir->attributes, err) < 0)
		return -1;
	return restricted ? 0 : write_unless_empty(root, ".git/shallow", &gitdir->shallow, err);
}
