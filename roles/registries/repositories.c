/* The git repositories that a commit's manifests and lockfiles depend on. */
#include "lib/text.h"
#include "roles/registries/reader.h"
#include "worktree/repo/change.h"

#define FILE_MAX (64 * MIB)
#define REPOSITORIES_MAX 200
#define FILES                                                                              \
	"^(package(-lock)?\\.json|pnpm-lock\\.yaml|(yarn|bun|uv|poetry|pdm|Cargo)\\.lock|" \
	"(Cargo|pyproject)\\.toml|requirements.*\\.txt|\\.pre-commit-config\\.yaml|CMakeLists\\.txt)$"

/* A repository in any of git's spellings. */
struct location {
	char *origin; /* up to the path, such as "git@host:" or "ssh://git@host:2222/" */
	char *host;   /* without a user or port */
	char *path;   /* with no "/" at either end, and no ".git" */
};

static void location_release(struct location *location)
{
	free(location->origin);
	free(location->host);
	free(location->path);
}

static bool locate(struct location *out, const char *url)
{
	const char *authority = strstr(url, "://") ? strstr(url, "://") + strlen("://") : url;
	const char *end = authority + strcspn(authority, authority == url ? ":" : "/");
	const char *at = memrchr(authority, '@', end - authority), *host = at ? at + 1 : authority;

	if (!*end)
		return false;
	out->origin = xstrndup(url, end + 1 - url);
	out->host = xstrndup(host, strcspn(host, ":/"));
	out->path = xstrdup(end + 1 + strspn(end + 1, "/"));
	while (ends_with(out->path, "/"))
		*strrchr(out->path, '/') = '\0';
	if (ends_with(out->path, ".git"))
		*strrchr(out->path, '.') = '\0';
	return *out->host && *out->path;
}

static bool is_at(const char *url, const struct location *location)
{
	AUTO(location) other = {};

	return locate(&other, url) && !strcasecmp(other.host, location->host) &&
	       !strcasecmp(other.path, location->path);
}

/* It would show a role the files that are hidden from it, and other runs' branches. */
static bool is_own(struct repo *repo, const struct location *location)
{
	size_t nr;
	const struct repo_setting *settings = repo_config_all(&nr, repo);

	for (size_t i = 0; i < nr; i++)
		if (starts_with(settings[i].key, "remote.") && ends_with(settings[i].key, "url") &&
		    is_at(settings[i].value, location))
			return true;
	return false;
}

void repository_add(struct registries *out, struct repo *repo, const char *url)
{
	AUTO(location) at = {};
	size_t number = 0;

	if (strpbrk(url, "\"\\;") || !locate(&at, url) || is_own(repo, &at))
		return;
	while (number < out->repositories.nr && !is_at(out->repositories.v[number], &at))
		number++;
	if (number < out->repositories.nr || number == REPOSITORIES_MAX)
		return;
	strvec_push(&out->repositories, url);
	/* Package managers turn one spelling into another. */
	registries_write(out, ".config/git/config",
			 "[url \"http://" REPOSITORY_HOST "/%1$zu\"]\n\tinsteadOf = %2$s%4$s\n"
			 "\tinsteadOf = %2$s/%4$s\n\tinsteadOf = git@%3$s:%4$s\n"
			 "\tinsteadOf = ssh://git@%3$s/%4$s\n\tinsteadOf = https://%3$s/%4$s\n",
			 number, at.origin, at.host, at.path);
	/* npm and Yarn take an archive from there in place of a clone. */
	if (!strcmp(at.host, "github.com"))
		free(registry_add(out, "https://codeload.github.com", false));
}

/* What stands before a URL that is a dependency's though nothing in it says "git". */
static bool introduces_repository(const char *word)
{
	return !strcmp(word, "git") || !strcmp(word, "repo:") || !strcmp(word, "GIT_REPOSITORY");
}

/* The URL that git would take for a word such as "name@git+ssh://git@host/path.git#main", or NULL.
 */
static char *read_url(const char *word, const char *before)
{
	const char *marked = strstr(word, "git+"), *github = strstr(word, "github:");
	AUTO_FREE char *url = NULL;
	char *path, *colon;

	if (!strcmp(before, "repository") || !strcmp(before, "url"))
		return NULL;
	if (github)
		url = xasprintf("https://github.com/%s", github + strlen("github:"));
	else if (marked || introduces_repository(before) || starts_with(word, "git@") ||
		 starts_with(word, "ssh://"))
		url = xstrdup(marked ? marked + strlen("git+") : word);
	else
		return NULL;
	url[strcspn(url, "#?")] = '\0';
	if (!text_count_matches(url, "^(https?://|ssh://|git@)[[:alnum:]]"))
		return NULL;

	path = strchrnul(starts_with(url, "git@") ? url : strstr(url, "://") + strlen("://"), '/');
	path[strcspn(path, "@")] = '\0';
	/* npm writes "ssh://git@host:path". */
	colon = memrchr(url, ':', path - url);
	if (starts_with(url, "ssh://") && colon > url + strlen("ssh") &&
	    colon + 1 + strspn(colon + 1, "0123456789") < path)
		memmove(url, url + strlen("ssh://"), strlen(url) - strlen("ssh://") + 1);
	return steal(url);
}

static void read_file(struct registries *out, struct repo *repo, const struct oid *commit,
		      const char *name)
{
	AUTO(strbuf) text = {};
	AUTO(error) err = {};
	const char *before = "";

	if (repo_read_file(&text, repo, commit, name, FILE_MAX, &err) < 0)
		return;
	for (char *rest = text.buf, *word; (word = strsep(&rest, " \t\r\n\"',(){}[]="));) {
		AUTO_FREE char *url = NULL;

		if (!*word || !strcmp(word, ":"))
			continue;
		if ((url = read_url(word, before)))
			repository_add(out, repo, url);
		before = word;
	}
}

void registries_read_repositories(struct registries *out, struct repo *repo,
				  const struct oid *commit)
{
	AUTO(changes) entries = {};
	AUTO(error) err = {};

	error_ignore(tree_list(&entries, repo, commit, &err), &err);
	for (size_t i = 0; i < entries.nr; i++)
		if (text_count_matches(entries.v[i].path, FILES))
			read_file(out, repo, commit, entries.v[i].path);
}
