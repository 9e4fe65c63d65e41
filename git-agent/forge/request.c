#include "git-agent/forge/forge.h"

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
	return error_set(err, "%s answered %d%s%s", forge->origin, status, line,
			 advice(status, line));
}

/* No redirect is followed, so the token reaches no other server. */
static int call(json_object **reply, const struct forge *forge, const char *method,
		const char *path, json_object *body, struct error *err)
{
	AUTO_FREE char *project = forge->kind->project_url(forge);
	AUTO_FREE char *url = xasprintf("%s%s", project, path);
	AUTO(strvec) headers = {};
	AUTO(http_response) response = {};
	struct http_request request = { .method = method,
					.url = url,
					.headers = &headers,
					.body = body ? json_compact(body) : NULL,
					.timeout = TIMEOUT };
	bool parsed;

	strvec_pushf(&headers, "%s %s", forge->kind->authorization, forge->token);
	strvec_pushl(&headers, "Accept: application/json", "Content-Type: application/json",
		     "User-Agent: " PACKAGE "/" PACKAGE_VERSION, NULL);
	if (http_fetch(&response, &request, err) < 0)
		return -1;
	parsed = error_ignore(json_parse(reply, strbuf_str(&response.body), response.body.len, err),
			      err);
	if (response.status / 100 != 2)
		return refusal(forge, response.status, *reply, err);
	if (!parsed)
		return error_set(err, "%s did not answer in JSON; is --forge right?", url);
	return 0;
}

/* Leaves `number` 0 if there is none. A fork's branch of the same name is someone else's. */
static int find(int64_t *number, const struct forge *forge, const char *branch, struct error *err)
{
	const struct forge_kind *kind = forge->kind;

	for (int page = 1; page <= PAGES_MAX && !*number; page++) {
		AUTO_FREE char *path = kind->search_path(forge, branch, page);
		AUTO_PTR(json) list = NULL;

		if (call(&list, forge, "GET", path, NULL, err) < 0)
			return -1;
		if (!json_length(list))
			break;
		json_for_each(item, list)
			if (text_equal(json_get_string(item, kind->reply.branch), branch) &&
			    json_get_int(item, kind->reply.source_project, 0) ==
				    json_get_int(item, kind->reply.target_project, 0))
				*number = json_get_int(item, kind->reply.number, 0);
	}
	return 0;
}

static int set_target(json_object *body, const struct forge *forge, const char *target,
		      struct error *err)
{
	AUTO_PTR(json) project = NULL;

	if (!target && call(&project, forge, "GET", "", NULL, err) < 0)
		return -1;
	json_set_string(body, forge->kind->sent.target,
			target ?: json_get_text(project, "default_branch"));
	return 0;
}

static int create(json_object **reply, const struct forge *forge, const struct request *request,
		  struct error *err)
{
	const struct forge_kind *kind = forge->kind;
	AUTO_PTR(json) body = json_object_new_object();

	json_set_stringf(body, "title", "%s%s", kind->draft_prefix, request->title);
	json_set_string(body, kind->sent.branch, request->branch);
	json_set_string(body, kind->sent.body, request->body);
	if (!*kind->draft_prefix)
		json_set_bool(body, "draft", true);
	if (set_target(body, forge, request->target, err) < 0)
		return -1;
	if (!call(reply, forge, "POST", kind->requests_path, body, err))
		return 0;
	if (!strstr(err->message, "Draft pull requests are not supported"))
		return -1;
	error_release(err);
	json_object_put(steal(*reply));
	json_set_bool(body, "draft", false);
	json_set_stringf(body, "title", "Draft: %s", request->title);
	return call(reply, forge, "POST", kind->requests_path, body, err);
}

static int update(json_object **reply, const struct forge *forge, int64_t number, const char *text,
		  struct error *err)
{
	const struct forge_kind *kind = forge->kind;
	AUTO_FREE char *path = xasprintf("%s/%" PRId64, kind->requests_path, number);
	AUTO_PTR(json) body = json_object_new_object();

	json_set_string(body, kind->sent.body, text);
	json_object_put(steal(*reply));
	return call(reply, forge, kind->update_method, path, body, err);
}

int forge_open_request(char **url, bool *created, const struct forge *forge,
		       const struct request *request, struct error *err)
{
	AUTO_PTR(json) reply = NULL;
	AUTO(error) unfound = {};
	int64_t number = 0;

	if (find(&number, forge, request->branch, err) < 0)
		return -1;
	if (!number && create(&reply, forge, request, err) < 0) {
		/* Another job may have opened it meanwhile, or only the answer was lost. */
		if (find(&number, forge, request->branch, &unfound) < 0 || !number)
			return -1;
		error_release(err);
	}
	if (number && update(&reply, forge, number, request->body, err) < 0)
		return -1;
	*created = !number;
	*url = text_one_line(json_get_text(reply, forge->kind->reply.url), 2000);
	return **url ? 0 : error_set(err, "%s did not say where the request is", forge->origin);
}
