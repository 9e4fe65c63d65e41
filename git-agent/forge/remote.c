#include "git-agent/forge/forge.h"

#include "git-agent/ledger/refs.h"
#include "lib/address.h"

/* The current branch's value of branch.NAME.`key`, or NULL. */
static const char *branch_config(struct repo *repo, const char *key)
{
	AUTO(strbuf) name = {};
	AUTO(error) detached = {};
	AUTO_FREE char *full = NULL;

	if (repo_git(&name, repo, &detached, "symbolic-ref", "-q", "HEAD", NULL) < 0)
		return NULL;
	strbuf_rtrim(&name);
	full = xasprintf("branch.%s.%s", after_prefix(strbuf_str(&name), BRANCH_REFS) ?: "", key);
	return repo_config(repo, full);
}

char *remote_default(struct repo *repo)
{
	const char *remote = branch_config(repo, "remote");

	return xstrdup(remote && strcmp(remote, ".") != 0 ? remote : "origin");
}

char *remote_upstream(struct repo *repo, const char *remote)
{
	if (!text_equal(branch_config(repo, "remote"), remote))
		return NULL;
	return xstrdup_or_null(after_prefix(branch_config(repo, "merge") ?: "", BRANCH_REFS));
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

int remote_push_url(struct strbuf *out, struct repo *repo, const char *remote, struct error *err)
{
	if (repo_git(out, repo, err, "remote", "get-url", "--push", "--", remote, NULL) < 0)
		return error_usage(err,
				   "there is no remote '%s'; add it with 'git remote add', "
				   "or name another with --remote",
				   remote);
	strbuf_rtrim(out);
	resolve_ssh_alias(out);
	return 0;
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
