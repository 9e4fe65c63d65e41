/* Calls to a forge's API. */
#include "git-agent/forge/kinds.h"
#include "lib/http.h"
#include "lib/secrets.h"
#include "lib/text.h"

#define TIMEOUT 60
#define PAGES_MAX 200

/* Forges give their reasons as text, as a list or as objects, under several names. */
static void add_reasons(struct strbuf *out, json_object *value)
{
	static const char *const keys[] = { "message", "errors", "error", "error_description" };
	const char *text = json_get_string(value, "");

	if (text)
		strbuf_addf(out, ": %s", text);
	json_for_each(item, json_get_array(value, ""))
		add_reasons(out, item);
	for (size_t i = 0; json_get_object(value, "") && i < ARRAY_SIZE(keys); i++)
		add_reasons(out, json_get(value, keys[i]));
	if (json_get_string(value, "field") && !json_get(value, "message"))
		strbuf_addf(out, ": %s is %s", json_get_text(value, "field"),
			    json_get_text(value, "code"));
}

static const char *advice(int status, const char *reasons)
{
	if (strstr(reasons, "GitHub Actions is not permitted"))
		return "; allow it under Settings > Actions > General > Workflow permissions";
	if (status >= 300 && status < 400)
		return "; if the project has moved, set the remote's URL anew";
	if (status == 429 || status >= 500 || strstr(reasons, "rate limit"))
		return "; try again later";
	if (status == 401 || status == 403 || status == 404)
		return "; check that the token is valid and may write pull requests there";
	return "";
}

static int refusal(const struct forge *forge, int status, json_object *reply, struct error *err)
{
	AUTO(secrets) secrets = {};
	AUTO(strbuf) reasons = {};
	AUTO_FREE char *line = NULL;

	add_reasons(&reasons, reply);
	secrets_add(&secrets, forge->token);
	secrets_strike(&secrets, &reasons);
	line = text_one_line(strbuf_str(&reasons), 500);
	error_store(err, 0, false, "%s answered %d%s%s", forge->origin, status, line,
		    advice(status, line));
	err->errnum = -status;
	return -1;
}

bool forge_answered(int status, struct error *err)
{
	if (err->errnum != -status)
		return false;
	error_release(err);
	return true;
}

/* No redirect is followed, so the token reaches no other server. */
int forge_call(json_object **reply, const struct forge *forge, const char *method,
	       json_object *body, struct error *err, const char *format, ...)
{
	AUTO_FREE char *url = FORMATTED(format);
	AUTO_PTR(json) parsed = NULL;
	AUTO(strvec) headers = {};
	AUTO(http_response) response = {};
	struct http_request request = { .method = method,
					.url = url,
					.headers = &headers,
					.body = body ? json_compact(body) : NULL,
					.timeout = TIMEOUT };
	bool is_json;

	strvec_pushf(&headers, "%s %s", forge->kind->authorization, forge->token);
	strvec_pushl(&headers, "Accept: application/json", "Content-Type: application/json",
		     "User-Agent: " PACKAGE "/" PACKAGE_VERSION, NULL);
	if (http_fetch(&response, &request, err) < 0)
		return -1;
	is_json = error_ignore(
		json_parse(&parsed, strbuf_str(&response.body), response.body.len, err), err);
	/* GraphQL refuses with status 200. */
	if (response.status / 100 != 2 || json_length(json_get(parsed, "errors")))
		return refusal(forge, response.status, parsed, err);
	if (!is_json)
		return error_set(err, "%s did not answer in JSON; is --forge right?", url);
	if (reply)
		json_replace(reply, parsed);
	return 0;
}

static json_object *first_of(json_object *list)
{
	return json_length(list) ? json_object_array_get_idx(list, 0) : NULL;
}

int pages_next(struct pages *pages, struct error *err)
{
	AUTO_PTR(json) before = json_object_get(first_of(pages->items));

	if (++pages->read > PAGES_MAX)
		return error_set(err, "%s has more than %d pages", pages->url, PAGES_MAX);
	if (forge_call(&pages->items, pages->forge, "GET", NULL, err, "%s%c%s&page=%d", pages->url,
		       strchr(pages->url, '?') ? '&' : '?', pages->forge->kind->page_size,
		       pages->read) < 0)
		return -1;
	/* Some of Gitea's lists come whole, whichever page is asked for. */
	if (!first_of(pages->items) || json_object_equal(first_of(pages->items), before))
		json_object_put(steal(pages->items));
	return 0;
}

void pages_release(struct pages *pages)
{
	json_object_put(pages->items);
}

int forge_list(json_object **out, const struct forge *forge, struct error *err, const char *format,
	       ...)
{
	AUTO_FREE char *url = FORMATTED(format);
	AUTO(pages) pages = { forge, url };

	*out = json_object_new_array();
	do {
		if (pages_next(&pages, err) < 0)
			return -1;
		json_for_each(item, pages.items)
			json_append(*out, json_object_get(item));
	} while (pages.items);
	return 0;
}

json_object *forge_pick(json_object *list, const char *key, const char *name)
{
	json_for_each(item, list)
		if (!strcasecmp(json_get_text(item, key), name))
			return item;
	return NULL;
}

int forge_check_taken(json_object *people, const char *key, const struct strvec *names,
		      struct error *err)
{
	strvec_for_each(name, names)
		if (!forge_pick(people, key, name))
			return error_set(err,
					 "the forge did not take '%s'; check the name, and that "
					 "this user has access to the project",
					 name);
	return 0;
}
