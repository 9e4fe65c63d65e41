#include "git-agent/forge/remote.h"

#include "git-agent/forge/kinds.h"
#include "git-agent/ledger/branch.h"
#include "lib/address.h"
#include "lib/file.h"
#include "lib/path.h"

/* The value of SECTION.NAME.KEY, or NULL. */
static const char *config_of(struct repo *repo, const char *section, const char *name,
			     const char *key)
{
	AUTO_FREE char *full = xasprintf("%s.%s.%s", section, name ?: "", key);

	return repo_config(repo, full);
}

char *remote_default(struct repo *repo)
{
	AUTO_FREE char *current = branch_named_by(repo, "HEAD");
	const char *remote = config_of(repo, "branch", current, "remote");

	return xstrdup(remote && strcmp(remote, ".") != 0 ? remote : "origin");
}

const char *remote_followed(struct repo *repo, const char *remote, const char *branch)
{
	if (!text_equal(config_of(repo, "branch", branch, "remote"), remote))
		return NULL;
	return after_prefix(config_of(repo, "branch", branch, "merge") ?: "", BRANCH_REFS);
}

/* People with several accounts give a forge other names in ~/.ssh/config. */
static void resolve_ssh_alias(struct strbuf *url)
{
	AUTO(process) ssh = {};
	AUTO(strbuf) settings = {};
	AUTO(error) no_ssh = {};
	AUTO(url) parts = {};
	AUTO_FREE char *host = NULL;
	struct address address;
	const char *line;

	if (!remote_parse_url(&parts, strbuf_str(url)) || strcmp(parts.scheme, "ssh") != 0)
		return;
	strvec_pushl(&ssh.argv, "ssh", "-G", "--", parts.host, NULL);
	if (process_run(&ssh, NULL, &settings, &no_ssh) < 0 ||
	    !(line = strstr(strbuf_str(&settings), "\nhostname ")))
		return;
	line += strlen("\nhostname ");
	host = xstrndup(line, strcspn(line, "\n"));
	/* An address says less about the forge than the name did. */
	if (address_parse(&address, host))
		return;
	strbuf_setlen(url, 0);
	strbuf_addf(url, "ssh://%s%s", host, parts.target);
}

static int remote_open(struct remote *out, struct repo *repo, const char *name, const char *flag,
		       const char *kind, struct error *err)
{
	AUTO(strvec) env = {};

	out->name = xstrdup_or_null(name) ?: remote_default(repo);
	if (repo_git(&out->url, repo, err, "remote", "get-url", "--push", "--", out->name, NULL) <
	    0)
		return error_usage(err,
				   "there is no remote '%s'; add it with 'git remote add', "
				   "or name another with --%s",
				   out->name, flag);
	strbuf_rtrim(&out->url);
	resolve_ssh_alias(&out->url);
	strvec_pushv(&env, (const char *const *)environ);
	return forge_locate(&out->forge, out->url.buf, kind ?: repo_config(repo, "agent.forge"),
			    &env, err);
}

void remote_release(struct remote *remote)
{
	free(remote->name);
	strbuf_release(&remote->url);
	forge_release(&remote->forge);
	refs_release(&remote->refs);
	json_object_put(remote->topics);
}

void remote_git_command(struct process *git, struct repo *repo, const struct remote *remote)
{
	repo_git_command(git, repo);
	forge_lend_token(git, &remote->forge, remote->url.buf);
}

/* What is to be pushed over must be read where it is pushed to. */
static const char *source_of(struct repo *repo, const struct remote *remote)
{
	return (remote->url.len ? config_of(repo, "remote", remote->name, "pushurl") : NULL)
		       ?: remote->name;
}

static void index_topics(struct remote *remote)
{
	remote->topics = json_object_new_object();
	json_for_each_member(ref, hex, remote->refs.by_name) {
		const char *name = after_prefix(ref, TOPIC_REFS);
		const char *slash = name ? strrchr(name, '/') : NULL;

		if (hex && slash && !remote_topic_of_run(remote, slash + 1))
			json_set_stringf(remote->topics, slash + 1, TOPIC_BRANCHES "%.*s",
					 (int)(slash - name), name);
	}
}

int remote_list(struct remote *remote, struct repo *repo, struct error *err)
{
	AUTO(process) git = {};
	AUTO(strbuf) listing = {};

	remote_git_command(&git, repo, remote);
	strvec_pushl(&git.argv, "ls-remote", "--refs", "--", source_of(repo, remote),
		     BRANCH_REFS "*", "refs/agent/*", NULL);
	if (process_run(&git, NULL, &listing, err) < 0)
		return remote->url.len
			       ? error_prefix(err, "cannot read '%s'; check its URL and your token",
					      remote->name)
			       : -1;
	refs_parse(&remote->refs, strbuf_str(&listing));
	index_topics(remote);
	return 0;
}

int remote_download(const struct remote *remote, struct repo *repo, const struct strbuf *names,
		    bool tips_only, struct error *err)
{
	AUTO_FREE char *shallow = path_join(repo->common_dir, "shallow");
	AUTO(process) git = {};

	if (!names->len)
		return 0;
	remote_git_command(&git, repo, remote);
	strvec_pushl(&git.argv, "-c", "fetch.fsckObjects=true", "fetch", "--quiet", "--no-tags",
		     "--no-prune", "--no-write-fetch-head", "--no-auto-gc",
		     "--no-recurse-submodules", "--refmap=", "--stdin", NULL);
	if (tips_only && file_exists(AT_FDCWD, shallow))
		strvec_push(&git.argv, "--depth=1");
	strvec_pushl(&git.argv, "--", source_of(repo, remote), NULL);
	return process_run(&git, names, NULL, err);
}

const char *remote_topic_of_run(const struct remote *remote, const char *id)
{
	return json_object_get_string(json_object_object_get(remote->topics, id));
}

const char *remote_topic_ref(const struct remote *remote, const char *branch)
{
	AUTO_FREE char *prefix =
		xasprintf(TOPIC_REFS "%s/", after_prefix(branch, TOPIC_BRANCHES) ?: "");

	json_for_each_member(ref, hex, remote->refs.by_name)
		if (hex && run_id_is_valid(after_prefix(ref, prefix) ?: ""))
			return ref;
	return NULL;
}

int topic_branch(char **branch, const char *topic, struct error *err)
{
	*branch = xasprintf(TOPIC_BRANCHES "%s", topic);
	if (branch_name_is_valid(*branch))
		return 0;
	return error_usage(err, "'%s' cannot be a topic, since '%s' is not a valid branch name",
			   topic, *branch);
}

int outlet_open(struct outlet *out, struct repo *repo, const char *remote, const char *upstream,
		const char *forge, struct error *err)
{
	out->upstream = &out->remote;
	if (remote_open(&out->remote, repo, remote, "remote", forge, err) < 0)
		return -1;
	if (!upstream)
		return 0;
	if (!strcmp(upstream, out->remote.name))
		return error_usage(err,
				   "'%s' would be pushed to as well; name the fork with --remote",
				   upstream);
	out->upstream = &out->parent;
	if (remote_open(&out->parent, repo, upstream, "upstream", forge, err) < 0)
		return -1;
	if (!text_equal(out->parent.forge.origin, out->remote.forge.origin))
		return error_usage(
			err,
			"'%s' and '%s' are not on one forge; name the fork's parent with --upstream",
			out->remote.name, upstream);
	return 0;
}

static int read_id(int64_t *id, const struct forge *forge, const char *url, struct error *err)
{
	AUTO_PTR(json) project = NULL;

	if (forge_call(&project, forge, "GET", NULL, err, "%s", url) < 0)
		return -1;
	*id = json_get_int(project, "id", 0);
	return 0;
}

int outlet_connect(struct outlet *outlet, struct repo *repo, struct error *err)
{
	struct forge *forge = &outlet->upstream->forge;

	if (!forge->origin)
		return error_usage(err, "'%s' is a local path, which has no pull requests",
				   outlet->upstream->name);
	if (!forge->kind)
		return error_usage(err, "cannot tell what kind of forge %s is; say with --forge",
				   forge->origin);
	if (forge_find_token(forge, repo, outlet->upstream->url.buf, err) < 0)
		return -1;
	if (outlet->upstream == &outlet->remote)
		return 0;
	forge->fork = outlet->remote.forge.project;
	return read_id(&forge->id, forge, forge->url, err) < 0
		       ? -1
		       : read_id(&forge->fork_id, forge, outlet->remote.forge.url, err);
}

void outlet_release(struct outlet *outlet)
{
	remote_release(&outlet->remote);
	remote_release(&outlet->parent);
}

bool remote_parse_url(struct url *out, const char *text)
{
	size_t host_len = strcspn(text, ":/"), len;
	bool scp_like = text[host_len] == ':' && !starts_with(text + host_len, "://");
	const char *path = text + host_len + scp_like;
	AUTO_FREE char *spelt =
		scp_like ? xasprintf("ssh://%.*s/%s", (int)host_len, text, path + strspn(path, "/"))
			 : xstrdup(text);

	if (!url_parse(out, spelt) || !strcmp(out->scheme, "file"))
		return false;
	for (len = strlen(out->target); len > 1 && out->target[len - 1] == '/'; len--)
		out->target[len - 1] = '\0';
	if (ends_with(out->target, ".git"))
		out->target[len - strlen(".git")] = '\0';
	return true;
}

bool url_is_http(const struct url *url)
{
	return !strcmp(url->scheme, "https") || !strcmp(url->scheme, "http");
}
