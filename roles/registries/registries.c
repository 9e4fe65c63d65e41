#include "lib/path.h"
#include "lib/text.h"
#include "roles/registries/reader.h"

/* A server may resolve these in a way that leaves the registry's path. */
#define LEAVES_PATH "(^|/|%2f)(\\.|%2e){1,2}($|/|%2f|;|%3b)|\\\\|%5c|%25|%00"
/* These answer a user with that user's tokens or account: npm's own, and Artifactory's. */
#define TELLS_SECRETS \
	"/-/(npm/v1/(tokens|user)|user/)|/api/npm/([^/]+/)?auth(/[^/]*)?$|/api/security/"

void registries_add_site(struct registries *out, const char *text)
{
	AUTO(url) url = {};

	if (!url_parse(&url, text) ||
	    (strcmp(url.scheme, "https") != 0 && strcmp(url.scheme, "http") != 0) ||
	    registries_site(out, &url))
		return;
	*ARRAY_APPEND(out->sites, out->sites_nr) = url;
	url = (struct url){};
}

/* An index's files lie beside it, as /packages/ does beside /simple/. */
static void cut_to_registry(char *path)
{
	static const char *const indexes[] = { "simple", "+simple", "index" };
	char *last;

	path[strcspn(path, "?")] = '\0';
	while (ends_with(path, "/"))
		path[strlen(path) - 1] = '\0';
	last = strrchr(path, '/');
	for (size_t i = 0; last && i < ARRAY_SIZE(indexes); i++)
		if (!strcmp(last + 1, indexes[i]))
			*last = '\0';
}

void registry_authorize(struct registries *out, const char *url, const char *scheme,
			const char *token)
{
	AUTO(url) below = {};

	if (!token || !*token || strpbrk(token, "\r\n") || !url_parse(&below, url))
		return;
	cut_to_registry(below.target);
	secrets_add(&out->secrets, strchr(token, ' ') ? strrchr(token, ' ') + 1 : token);
	*ARRAY_APPEND(out->credentials, out->credentials_nr) =
		(struct credential){ below, xasprintf("%s%s", scheme, token) };
	below = (struct url){};
}

void registry_log_in(struct registries *out, const char *url, const char *user,
		     const char *password)
{
	AUTO_FREE char *pair = xasprintf("%s:%s", user ?: "", password ?: "");
	AUTO(strbuf) encoded = {};

	if (!strcmp(pair, ":"))
		return;
	secrets_add(&out->secrets, password && *password ? password : user);
	base64_encode(&encoded, pair, strlen(pair));
	registry_authorize(out, url, "Basic ", encoded.buf);
}

static void log_in_by_netrc(struct registries *out, const char *url, const char *host)
{
	const char *user = NULL, *password = NULL;
	AUTO(strbuf) text = {};
	AUTO(strvec) words = {};
	bool ours = false;

	settings_read_text(&text, getenv("NETRC") ?: "~/.netrc");
	strvec_split(&words, strbuf_str(&text), " \t\r\n");
	for (size_t i = 0; i + 1 < words.nr; i++) {
		const char *word = words.v[i], *next = words.v[i + 1];

		if (!strcmp(word, "machine") || !strcmp(word, "default"))
			ours = *word == 'm' && !password && !strcasecmp(next, host);
		else if (ours && !strcmp(word, "login"))
			user = words.v[++i];
		else if (ours && !strcmp(word, "password"))
			password = words.v[++i];
	}
	registry_log_in(out, url, user, password);
}

char *registry_add(struct registries *out, const char *url, bool netrc)
{
	char *plain = url_without_secrets(url);
	AUTO_FREE char *user = NULL;
	AUTO(url) parts = {};

	registries_add_site(out, plain);
	if (!url_parse(&parts, url))
		return plain;
	if (parts.userinfo) {
		char *password = user = url_decode(parts.userinfo);

		strsep(&password, ":");
		registry_log_in(out, plain, user, password);
	}
	if (netrc && !(parts.userinfo && strchr(parts.userinfo, ':')))
		log_in_by_netrc(out, plain, parts.host);
	return plain;
}

void registries_add_listing(struct registries *out, const char *index, const char *page)
{
	strvec_pushf(&out->listings, "%s%s%s", index, ends_with(index, "/") ? "" : "/", page);
}

void registries_trust(struct registries *out, const char *path)
{
	if (path && *path)
		strvec_push_owned(&out->authorities, path_expand_home(path));
}

void registries_write(struct registries *out, const char *path, const char *format, ...)
{
	AUTO_FREE char *more = FORMATTED(format), *before = NULL;
	size_t at = 0;

	while (at < out->files.nr && strcmp(out->files.v[at], path) != 0)
		at += 2;
	if (at == out->files.nr)
		strvec_pushl(&out->files, path, "", NULL);
	before = out->files.v[at + 1];
	out->files.v[at + 1] = xasprintf("%s%s", before, more);
}

int registries_find(struct registries *out, struct repo *repo, const struct oid *commit,
		    struct error *err)
{
	if (registries_read_npm(out, err) < 0 || registries_read_python(out, err) < 0 ||
	    registries_read_cargo(out, err) < 0 || registries_read_maven(out, err) < 0)
		return error_prefix(err, "cannot tell which registries you use");
	registries_read_go(out, repo, commit);
	registries_read_repositories(out, repo, commit);
	registries_trust(out, repo_config(repo, "http.sslcainfo"));
	return 0;
}

const struct url *registries_site(const struct registries *registries, const struct url *url)
{
	for (size_t i = 0; i < registries->sites_nr; i++)
		if (registries->sites[i].port == url->port &&
		    !strcmp(registries->sites[i].host, url->host))
			return &registries->sites[i];
	return NULL;
}

const char *registries_authorization(const struct registries *registries, const struct url *url)
{
	AUTO_FREE char *path = xstrndup(url->target, strcspn(url->target, "?"));
	const struct credential *found = NULL;

	for (size_t i = 0; i < registries->credentials_nr; i++) {
		const struct credential *credential = &registries->credentials[i];
		const struct url *below = &credential->below;
		const char *rest = after_prefix(path, below->target);

		if (rest && (!*rest || *rest == '/') && below->port == url->port &&
		    !strcmp(below->host, url->host) && !strcmp(below->scheme, url->scheme) &&
		    (!found || strlen(below->target) >= strlen(found->below.target)))
			found = credential;
	}
	return found && !text_count_matches(path, LEAVES_PATH "|" TELLS_SECRETS)
		       ? found->authorization
		       : NULL;
}

void registries_release(struct registries *registries)
{
	for (size_t i = 0; i < registries->sites_nr; i++)
		url_release(&registries->sites[i]);
	for (size_t i = 0; i < registries->credentials_nr; i++) {
		url_release(&registries->credentials[i].below);
		free(registries->credentials[i].authorization);
	}
	free(registries->sites);
	free(registries->credentials);
	secrets_release(&registries->secrets);
	strvec_release(&registries->authorities);
	strvec_release(&registries->listings);
	strvec_release(&registries->repositories);
	strvec_release(&registries->env);
	strvec_release(&registries->files);
	*registries = (struct registries){};
}
