#include "git-agent/forge/forge.h"

#include "git-agent/forge/kinds.h"
#include "lib/text.h"

/* The remote's URL without its credentials; for ssh, the project's page. The caller frees it. */
static char *public_url(const struct forge *forge, const char *url)
{
	AUTO(url) parts = {};

	if (url_parse(&parts, url) && url_is_http(&parts))
		return xasprintf("%s://%s%s", parts.scheme, parts.authority, parts.target);
	return xasprintf("%s/%s", forge->origin, forge->project);
}

/* actions/checkout leaves its token as "AUTHORIZATION: basic ..." in http.URL.extraHeader. */
static char *token_from_header(struct repo *repo, const char *url)
{
	AUTO(strbuf) header = {};
	AUTO(strbuf) pair = {};
	AUTO(strvec) words = {};
	AUTO(error) unset = {};
	const char *colon;

	if (repo_git(&header, repo, &unset, "config", "--get-urlmatch", "http.extraheader", url,
		     NULL) < 0)
		return NULL;
	strvec_split(&words, strbuf_str(&header), ": \t\r\n");
	if (words.nr != 3 || strcasecmp(words.v[0], "authorization") != 0)
		return NULL;
	if (strcasecmp(words.v[1], "basic") != 0)
		return xstrdup(words.v[2]);
	if (!base64_decode(&pair, words.v[2]) || !(colon = strchr(strbuf_str(&pair), ':')))
		return NULL;
	return xstrdup(colon + 1);
}

/* A password in the URL, or one that a credential helper keeps. */
static char *token_from_credential(struct repo *repo, const char *url)
{
	AUTO(process) git = {};
	AUTO(strbuf) question = {};
	AUTO(strbuf) answer = {};
	AUTO(strvec) fields = {};
	AUTO(error) none = {};

	repo_git_command(&git, repo);
	strvec_pushl(&git.argv, "credential", "fill", NULL);
	strvec_pushl(&git.env, "GIT_TERMINAL_PROMPT=0", "GIT_ASKPASS=", "GCM_INTERACTIVE=never",
		     NULL);
	strbuf_addf(&question, "url=%s\n", url);
	if (process_run(&git, &question, &answer, &none) < 0)
		return NULL;
	strvec_split(&fields, strbuf_str(&answer), "\n");
	/* GitLab's job token can clone, but cannot open a merge request. */
	if (text_equal(strvec_getenv(&fields, "username"), "gitlab-ci-token"))
		return NULL;
	return xstrdup_or_null(strvec_getenv(&fields, "password"));
}

int forge_find_token(struct forge *forge, struct repo *repo, const char *url, struct error *err)
{
	AUTO_FREE char *public_form = public_url(forge, url);

	if (!forge->token)
		forge->token = token_from_header(repo, public_form);
	if (!forge->token)
		forge->token = token_from_credential(
			repo, starts_with(url, "http") && strstr(url, "://") ? url : public_form);
	if (!forge->token || !*forge->token)
		return error_usage(err, "there is no token for %s; set %s", forge->origin,
				   forge->kind->token_advice);
	/* A token that was pasted or read from a file often ends in a line break. */
	forge->token[strcspn(forge->token, "\r\n")] = '\0';
	return 0;
}

void forge_lend_token(struct process *git, const struct forge *forge, const char *url)
{
	AUTO_FREE char *public_form = NULL, *pair = NULL;
	AUTO(strbuf) header = {};
	long at = strtol(getenv("GIT_CONFIG_COUNT") ?: "0", NULL, 10);

	if (!forge->token_is_ours)
		return;
	public_form = public_url(forge, url);
	pair = xasprintf("x-access-token:%.*s", (int)strcspn(forge->token, "\r\n"), forge->token);
	strbuf_addstr(&header, "Authorization: Basic ");
	base64_encode(&header, pair, strlen(pair));

	/* An empty value clears the list. git would repeat the header at a redirect's target. */
	const char *const settings[][2] = { { "extraHeader", "" },
					    { "extraHeader", header.buf },
					    { "followRedirects", "false" } };
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++, at++) {
		strvec_pushf(&git->env, "GIT_CONFIG_KEY_%ld=http.%s.%s", at, public_form,
			     settings[i][0]);
		strvec_pushf(&git->env, "GIT_CONFIG_VALUE_%ld=%s", at, settings[i][1]);
	}
	strvec_pushf(&git->env, "GIT_CONFIG_COUNT=%ld", at);
}
