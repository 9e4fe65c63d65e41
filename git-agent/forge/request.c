#include "git-agent/forge/kinds.h"

#include "lib/http.h"
#include "lib/text.h"

/* Gitea lists the requests of all branches. */
#define ENDED_PAGES_MAX 10
#define NO_DRAFTS_PREFIX "Draft: "

void request_release(struct request *request)
{
	json_object_put(request->json);
	free(request->url);
	*request = (struct request){};
}

void requests_release(struct requests *requests)
{
	for (size_t i = 0; i < requests->nr; i++)
		request_release(&requests->v[i]);
	free(requests->v);
}

void wishes_release(struct wishes *wishes)
{
	strvec_release(&wishes->labels);
	strvec_release(&wishes->reviewers);
	strvec_release(&wishes->assignees);
	json_object_put(wishes->found_labels);
}

static void read_request(struct request *out, const struct forge_kind *kind, json_object *json)
{
	const char *state = json_get_text(json, "state");

	request_release(out);
	*out = (struct request){
		.json = json_object_get(json),
		.number = json_get_int(json, kind->reply.number, 0),
		.url = text_one_line(json_get_text(json, kind->reply.url), 2000),
		.branch = json_get_text(json, kind->reply.branch),
		.body = json_get_text(json, kind->sent.body),
		.open = starts_with(state, "open"),
		.merged = !strcmp(state, "merged") || json_get_string(json, "merged_at"),
	};
	if (!oid_parse(&out->commit, json_get_string(json, kind->reply.commit)))
		out->commit = (struct oid){};
}

static bool comes_from_us(const struct forge *forge, json_object *json)
{
	return json_get_int(json, forge->kind->reply.source_project, -1) ==
	       (forge->fork ? forge->fork_id
			    : json_get_int(json, forge->kind->reply.target_project, 0));
}

static int list(struct requests *out, const struct forge *forge, const char *branch, bool open,
		struct error *err)
{
	const struct forge_kind *kind = forge->kind;
	AUTO_FREE char *query = kind->search(forge, branch, open);
	AUTO_FREE char *url = xasprintf("%s%s?%s", forge->url, kind->requests_path, query);
	AUTO(pages) pages = { forge, url };

	do {
		if (pages_next(&pages, err) < 0)
			return -1;
		json_for_each(item, pages.items) {
			AUTO(request) found = {};

			read_request(&found, kind, item);
			if (strcmp(found.branch, branch) != 0 || found.open != open ||
			    !comes_from_us(forge, item))
				continue;
			*ARRAY_APPEND(out->v, out->nr) = found;
			found = (struct request){};
		}
	} while (pages.items && (open ? !out->nr : pages.read < ENDED_PAGES_MAX));
	return 0;
}

int request_find_open(struct request *out, const struct forge *forge, const char *branch,
		      struct error *err)
{
	AUTO(requests) found = {};

	if (list(&found, forge, branch, true, err) < 0)
		return -1;
	if (found.nr)
		read_request(out, forge->kind, found.v[0].json);
	return 0;
}

int request_list_ended(struct requests *out, const struct forge *forge, const char *branch,
		       struct error *err)
{
	return list(out, forge, branch, false, err);
}

static int call_request(struct request *request, const struct forge *forge, const char *method,
			json_object *body, struct error *err)
{
	AUTO_PTR(json) reply = NULL;

	if (forge_call(&reply, forge, method, body, err, "%s%s/%" PRId64, forge->url,
		       forge->kind->requests_path, request->number) < 0)
		return -1;
	read_request(request, forge->kind, reply);
	return 0;
}

int request_get(struct request *out, const struct forge *forge, int64_t number, struct error *err)
{
	out->number = number;
	if (call_request(out, forge, "GET", NULL, err) < 0)
		return error_prefix(err, "cannot read pull request %" PRId64, number);
	if (!comes_from_us(forge, out->json))
		return error_usage(err, "%s comes from another repository than %s", out->url,
				   forge->fork ?: forge->project);
	return 0;
}

int request_open(struct request *out, const struct forge *forge, const struct request_text *text,
		 struct error *err)
{
	const struct forge_kind *kind = forge->kind;
	AUTO_FREE char *project = kind->project_url(
		forge->api, kind->opens_at_fork && forge->fork ? forge->fork : forge->project);
	AUTO_FREE char *url = xasprintf("%s%s", project, kind->requests_path);
	AUTO_PTR(json) body = json_object_new_object(), reply = NULL;

	json_set_stringf(body, "title", "%s%s", text->ready ? "" : kind->draft_prefix, text->title);
	kind->set_source(body, forge, text->branch);
	json_set_string(body, kind->sent.target, text->target);
	json_set_string(body, kind->sent.body, text->body);
	if (!*kind->draft_prefix)
		json_set_bool(body, "draft", !text->ready);
	if (forge_call(&reply, forge, "POST", body, err, "%s", url) < 0) {
		if (!strstr(err->message, "Draft pull requests are not supported"))
			return -1;
		error_release(err);
		json_set_bool(body, "draft", false);
		json_set_stringf(body, "title", NO_DRAFTS_PREFIX "%s", text->title);
		if (forge_call(&reply, forge, "POST", body, err, "%s", url) < 0)
			return -1;
	}
	read_request(out, kind, reply);
	return *out->url ? 0 : error_set(err, "%s did not say where the request is", forge->origin);
}

/* How much of a title only says that the request is a draft. */
static int draft_prefix_length(const char *title)
{
	static const char *const prefixes[] = { "Draft:", "[Draft]", "(Draft)", "WIP:", "[WIP]" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		size_t len = strlen(prefixes[i]);

		if (!strncasecmp(title, prefixes[i], len))
			return (int)(len + strspn(title + len, " "));
	}
	return 0;
}

int request_update(struct request *request, const struct forge *forge,
		   const struct request_text *text, struct error *err)
{
	const struct forge_kind *kind = forge->kind;
	const char *old = json_get_text(request->json, "title");
	int prefix = draft_prefix_length(old);
	AUTO_PTR(json) body = json_object_new_object();

	json_set_string(body, kind->sent.body, text->body);
	if (text->target)
		json_set_string(body, kind->sent.target, text->target);
	if (text->title || (text->ready && prefix))
		json_set_stringf(body, "title", "%.*s%s", text->ready ? 0 : prefix, old,
				 text->title ?: old + prefix);
	if (call_request(request, forge, kind->update_method, body, err) < 0)
		return -1;
	if (text->ready && kind->make_ready && json_get_bool(request->json, "draft", false))
		return kind->make_ready(forge, request, err);
	return 0;
}

int request_close(struct request *request, const struct forge *forge, const char *body,
		  struct error *err)
{
	const struct forge_kind *kind = forge->kind;
	AUTO_PTR(json) edit = json_object_new_object();

	json_set_string(edit, kind->sent.body, body);
	json_set_string(edit, kind->sent.state, kind->sent.closed);
	return call_request(request, forge, kind->update_method, edit, err);
}

int wishes_find_labels(struct wishes *wishes, const struct forge *forge, struct error *err)
{
	AUTO_PTR(json) own = NULL, owners = NULL;
	AUTO(error) no_organisation = {};

	wishes->found_labels = json_object_new_array();
	if (wishes->labels.nr && forge_list(&own, forge, err, "%s/labels", forge->url) < 0)
		return -1;
	strvec_for_each(name, &wishes->labels) {
		json_object *label = forge_pick(own, "name", name);

		if (!label && !owners && forge->kind->owners_have_labels)
			error_ignore(forge_list(&owners, forge, &no_organisation,
						"%s/orgs/%.*s/labels", forge->api,
						(int)strcspn(forge->project, "/"), forge->project),
				     &no_organisation);
		if (!label && !(label = forge_pick(owners, "name", name)))
			return error_usage(err,
					   "%s has no label '%s', so nothing was pushed; "
					   "create the label there, or leave it out",
					   forge->project, name);
		json_append(wishes->found_labels, json_object_get(label));
	}
	return 0;
}

int request_dress(const struct request *request, const struct forge *forge,
		  const struct wishes *wishes, struct error *err)
{
	if (!wishes->labels.nr && !wishes->reviewers.nr && !wishes->assignees.nr)
		return 0;
	return forge->kind->dress(forge, request, wishes, err);
}
