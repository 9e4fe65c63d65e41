#include "git-agent/forge/kinds.h"

#include "lib/url.h"

static char *repository_url(const struct forge *forge)
{
	return xasprintf("%s/repos/%s", forge->api, forge->project);
}

static char *github_api(const char *origin, const char *site)
{
	const char *host = strstr(origin, "://") + strlen("://");

	if (!strcmp(host, "github.com") || ends_with(host, ".ghe.com"))
		return xasprintf("https://api.%s", host);
	return xasprintf("%s/api/v3", site);
}

static char *github_search(const struct forge *forge, const char *branch, int page)
{
	AUTO_FREE char *encoded = url_encode(branch, "");

	return xasprintf("/pulls?state=open&head=%.*s:%s&page=%d",
			 (int)strcspn(forge->project, "/"), forge->project, encoded, page);
}

const struct forge_kind forge_github = {
	.names = { "github" },
	.token_advice = "GH_TOKEN (for a server of your own, GH_HOST and GH_ENTERPRISE_TOKEN)",
	.authorization = "Authorization: Bearer",
	.api_url = github_api,
	.project_url = repository_url,
	.search_path = github_search,
	.requests_path = "/pulls",
	.update_method = "PATCH",
	.draft_prefix = "",
	.sent = { "head", "base", "body" },
	.reply = { "number", "html_url", "head.ref", "head.repo.id", "base.repo.id" },
};

static char *gitlab_api(UNUSED const char *origin, const char *site)
{
	return xasprintf("%s/api/v4", site);
}

static char *gitlab_project(const struct forge *forge)
{
	AUTO_FREE char *encoded = url_encode(forge->project, "");

	return xasprintf("%s/projects/%s", forge->api, encoded);
}

static char *gitlab_search(UNUSED const struct forge *forge, const char *branch, int page)
{
	AUTO_FREE char *encoded = url_encode(branch, "");

	return xasprintf("/merge_requests?state=opened&source_branch=%s&page=%d", encoded, page);
}

const struct forge_kind forge_gitlab = {
	.names = { "gitlab" },
	.token_advice = "GITLAB_TOKEN (for a server of your own, GITLAB_HOST too)",
	.authorization = "Authorization: Bearer",
	.api_url = gitlab_api,
	.project_url = gitlab_project,
	.search_path = gitlab_search,
	.requests_path = "/merge_requests",
	.update_method = "PUT",
	.draft_prefix = "Draft: ",
	.sent = { "source_branch", "target_branch", "description" },
	.reply = { "iid", "web_url", "source_branch", "source_project_id", "target_project_id" },
};

static char *gitea_api(UNUSED const char *origin, const char *site)
{
	return xasprintf("%s/api/v1", site);
}

/* Gitea cannot filter by branch. */
static char *gitea_search(UNUSED const struct forge *forge, UNUSED const char *branch, int page)
{
	return xasprintf("/pulls?state=open&limit=50&page=%d", page);
}

const struct forge_kind forge_gitea = {
	.names = { "gitea", "forgejo" },
	.token_advice = "GITEA_SERVER_URL and GITEA_TOKEN",
	.authorization = "Authorization: token",
	.api_url = gitea_api,
	.project_url = repository_url,
	.search_path = gitea_search,
	.requests_path = "/pulls",
	.update_method = "PATCH",
	.draft_prefix = "WIP: ",
	.sent = { "head", "base", "body" },
	.reply = { "number", "html_url", "head.ref", "head.repo_id", "base.repo_id" },
};

const struct forge_kind *forge_kind_named(const char *name)
{
	static const struct forge_kind *const kinds[] = { &forge_github, &forge_gitlab,
							  &forge_gitea };

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++)
		for (size_t j = 0; j < ARRAY_SIZE(kinds[i]->names); j++)
			if (kinds[i]->names[j] && !strcasecmp(kinds[i]->names[j], name))
				return kinds[i];
	return NULL;
}
