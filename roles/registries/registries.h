/*
 * The package registries that the user's own tools are set to use, and the git repositories
 * that a commit depends on. Credentials stay here, for the proxy; a role gets settings that
 * name the same registries and hold no secret.
 */
#pragma once

#include "lib/secrets.h"
#include "lib/url.h"
#include "worktree/repo/repo.h"

/* Where a role's git is sent for the repositories. The proxy answers. */
#define REPOSITORY_HOST "git.invalid"

/* It is sent only to its host, and only below its path. */
struct credential {
	struct url below;
	char *authorization; /* the header's value */
};

struct registries {
	struct url *sites; /* only scheme, host and port count */
	size_t sites_nr;
	struct credential *credentials;
	size_t credentials_nr;
	struct secrets secrets;	    /* in each spelling that is sent */
	struct strvec authorities;  /* files of certificates that the settings name */
	struct strvec listings;	    /* pages of registries that link to where their files are */
	struct strvec repositories; /* a role finds number N at http://REPOSITORY_HOST/N */

	struct strvec env;
	struct strvec files; /* pairs: a path from HOME, and its content */
};

/* A settings file that cannot be understood is an error that names it. */
MUST_USE int registries_find(struct registries *out, struct repo *repo, const struct oid *commit,
			     struct error *err);
void registries_release(struct registries *registries);

/* Text that is no http or https URL adds nothing. */
void registries_add_site(struct registries *out, const char *text);

/* `page` is one of the two below, which any index of its kind has. */
void registries_add_listing(struct registries *out, const char *index, const char *page);
#define PYTHON_LISTING "pip/"
#define CARGO_LISTING "config.json"

/* The first site at that host and port, or NULL. */
const struct url *registries_site(const struct registries *registries, const struct url *url);

/* The value of the Authorization header for a URL of a site, or NULL. */
const char *registries_authorization(const struct registries *registries, const struct url *url);
