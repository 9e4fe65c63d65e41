#include "git-agent/forge/forge.h"

#include "git-agent/forge/kinds.h"

/* In any case; NULL if there is none. */
static const struct forge_kind *forge_kind_named(const char *name)
{
	static const struct forge_kind *const kinds[] = { &forge_github, &forge_gitlab,
							  &forge_gitea };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		for (size_t j = 0; j < ARRAY_SIZE(kinds[i]->names); j++)
			if (kinds[i]->names[j] && !strcasecmp(kinds[i]->names[j], name))
				return kinds[i];
	return NULL;
}

/* A server that is named by a variable, or is always there. */
struct server {
	const char *variable, *url;
	const struct forge_kind *kind;
	const char *api_variable;
	const char *tokens[3];
};

/* A token variable belongs to the first of these that is present and lists it. */
static const struct server servers[] = {
	{ "FORGEJO_SERVER_URL", NULL, &forge_gitea, NULL, { "FORGEJO_TOKEN" } },
	{ "GITEA_SERVER_URL", NULL, &forge_gitea, NULL, { "GITEA_TOKEN" } },
	{ "GITHUB_SERVER_URL",
	  NULL,
	  &forge_github,
	  "GITHUB_API_URL",
	  { "GH_TOKEN", "GITHUB_TOKEN" } },
	{ "GH_HOST", NULL, &forge_github, NULL, { "GH_ENTERPRISE_TOKEN" } },
	{ "GITLAB_HOST", NULL, &forge_gitlab, NULL, { "GITLAB_TOKEN" } },
	{ "CI_SERVER_URL", NULL, &forge_gitlab, "CI_API_V4_URL", { "GITLAB_TOKEN" } },
	{ NULL, "github.com", &forge_github, NULL, { "GH_TOKEN", "GITHUB_TOKEN" } },
	{ NULL, "gitlab.com", &forge_gitlab, NULL, { "GITLAB_TOKEN" } },
	{ NULL, "codeberg.org", &forge_gitea, NULL, {} },
};

static const char *variable(const struct strvec *env, const char *name)
{
	const char *value = name ? strvec_getenv(env, name) : NULL;

	return value && *value ? value : NULL;
}

/* The runners of Gitea and Forgejo describe their server in GitHub's variables. */
static const struct forge_kind *kind_of(const struct server *server, const struct strvec *env)
{
	if (text_equal(server->variable, "GITHUB_SERVER_URL") &&
	    (variable(env, "GITEA_ACTIONS") || variable(env, "FORGEJO_ACTIONS")))
		return &forge_gitea;
	return server->kind;
}

/* A remote over ssh can be known only by its host. */
static bool serves(const struct url *server, const struct url *remote)
{
	if (!url_is_http(remote))
		return !strcmp(server->host, after_prefix(remote->host, "ssh.") ?: remote->host) ||
		       !strcmp(server->host, remote->host);
	return !strcmp(server->host, remote->host) && !strcmp(server->scheme, remote->scheme) &&
	       server->port == remote->port;
}

/* `folder` is where the forge is installed below its origin: "", or as "/gitlab". */
static void place(struct forge *forge, const struct url *server, const char *folder,
		  const struct url *remote)
{
	const char *below = after_prefix(remote->target, folder);

	forge->origin = xasprintf("%s://%s", url_is_http(server) ? server->scheme : "https",
				  url_is_http(server) ? server->authority : server->host);
	forge->api = xasprintf("%s%s", forge->origin, folder);
	forge->project = xstrdup((below && *below == '/' ? below : remote->target) + 1);
}

/* Whether this server hosts the remote. Either way, no later server may use its token variables. */
static bool consider(struct forge *forge, struct strvec *spoken_for, const struct server *server,
		     const struct url *remote, const struct strvec *env)
{
	const char *given = server->url ?: variable(env, server->variable);
	AUTO_FREE char *spelt = NULL;
	AUTO(url) url = {};
	bool ours;

	if (!given)
		return false;
	spelt = xasprintf("%s%s", strstr(given, "://") ? "" : "https://", given);
	ours = remote_parse_url(&url, spelt) && url_is_http(&url) && serves(&url, remote);
	for (const char *const *name = server->tokens; *name; name++) {
		if (ours && !forge->token && !strvec_has(spoken_for, *name))
			forge->token = xstrdup_or_null(variable(env, *name));
		strvec_push(spoken_for, *name);
	}
	if (!ours || forge->origin)
		return false;
	place(forge, &url, url.target[1] ? url.target : "", remote);
	return true;
}

int forge_locate(struct forge *out, const char *url, const char *kind, const struct strvec *env,
		 struct error *err)
{
	AUTO(strvec) spoken_for = {};
	AUTO(url) remote = {};
	AUTO_FREE char *label = NULL;
	const char *given_api = NULL;
	char *api;

	if (kind && !forge_kind_named(kind))
		return error_usage(err, "'%s' is not a forge; use github, gitlab, gitea or forgejo",
				   kind);
	if (!remote_parse_url(&remote, url))
		return 0;
	for (size_t i = 0; i < ARRAY_SIZE(servers); i++)
		if (consider(out, &spoken_for, &servers[i], &remote, env)) {
			out->kind = kind_of(&servers[i], env);
			given_api = variable(env, servers[i].api_variable);
		}
	if (!out->origin) {
		place(out, &remote, "", &remote);
		label = xstrndup(remote.host, strcspn(remote.host, "."));
		out->kind = forge_kind_named(label);
	}
	if (kind)
		out->kind = forge_kind_named(kind);
	out->token_is_ours = out->token != NULL;
	if (!out->kind)
		return 0;
	api = given_api ? xstrdup(given_api) : out->kind->api_url(out->origin, out->api);
	free(out->api);
	out->api = api;
	out->url = out->kind->project_url(api, out->project);
	return 0;
}

void forge_release(struct forge *forge)
{
	free(forge->origin);
	free(forge->api);
	free(forge->project);
	free(forge->url);
	free(forge->token);
	*forge = (struct forge){};
}
