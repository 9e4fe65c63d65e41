/* All that differs between GitHub, GitLab and Gitea. */
#pragma once

#include "git-agent/forge/forge.h"

/* Callers free what the functions give. */
struct forge_kind {
	const char *names[2];	   /* for --forge, and as the first label of a host */
	const char *token_advice;  /* the variables to set */
	const char *authorization; /* the header, up to the token */

	/* `site` is the origin and the folder that the forge is installed in. */
	char *(*api_url)(const char *origin, const char *site);
	char *(*project_url)(const struct forge *forge);
	/* Below that: one page of open requests, among which are those of `branch`. */
	char *(*search_path)(const struct forge *forge, const char *branch, int page);

	const char *requests_path, *update_method;
	const char *draft_prefix; /* of a draft's title; "" where there is a key `draft` */

	/* Keys in what is sent, and paths in a reply. */
	struct {
		const char *branch, *target, *body;
	} sent;
	struct {
		const char *number, *url, *branch, *source_project, *target_project;
	} reply;
};

extern const struct forge_kind forge_github, forge_gitlab, forge_gitea;

/* In any case; NULL if there is none. */
const struct forge_kind *forge_kind_named(const char *name);
