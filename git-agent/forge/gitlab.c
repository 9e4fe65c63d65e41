#include "git-agent/forge/kinds.h"

#include "lib/http.h"

#define DEVELOPER 30 /* the lowest access level that can push */

static char *api_url(UNUSED const char *origin, const char *site)
{
	return xasprintf("%s/api/v4", site);
}

static char *project_url(const char *api, const char *project)
{
	AUTO_FREE char *encoded = url_encode(project, "");

	return xasprintf("%s/projects/%s", api, encoded);
}

/* To GitLab, a merged request is not a closed one. */
static char *search(UNUSED const struct forge *forge, const char *branch, bool open)
{
	AUTO_FREE char *encoded = url_encode(branch, "");

	return xasprintf("state=%s&source_branch=%s", open ? "opened" : "all", encoded);
}

static void set_source(json_object *body, const struct forge *forge, const char *branch)
{
	json_set_string(body, "source_branch", branch);
	if (forge->fork)
		json_set_int(body, "target_project_id", forge->id);
}

/* The list that is sent replaces the one in `present`. */
static int set_people(json_object *body, const char *key, json_object *present,
		      const struct strvec *names, const struct forge *forge, struct error *err)
{
	json_object *ids = names->nr ? json_set(body, key, json_object_new_array()) : NULL;

	strvec_for_each(name, names) {
		AUTO_FREE char *encoded = url_encode(name, "");
		AUTO_PTR(json) users = NULL;
		json_object *user;

		if (forge_call(&users, forge, "GET", NULL, err, "%s/users?username=%s", forge->api,
			       encoded) < 0)
			return -1;
		if (!(user = forge_pick(users, "username", name)))
			return error_set(err, "%s has no user '%s'; check the name", forge->origin,
					 name);
		if (!forge_pick(present, "username", name))
			json_append(ids, json_object_get(json_get(user, "id")));
	}
	json_for_each(user, ids ? present : NULL)
		json_append(ids, json_object_get(json_get(user, "id")));
	return 0;
}

static int dress(const struct forge *forge, const struct request *request,
		 const struct wishes *wishes, struct error *err)
{
	AUTO_PTR(json) body = json_object_new_object(), reply = NULL;
	AUTO(strbuf) labels = {};

	json_for_each(label, wishes->found_labels)
		strbuf_addf(&labels, "%s%s", labels.len ? "," : "", json_get_text(label, "name"));
	if (labels.len)
		json_set_string(body, "add_labels", labels.buf);
	if (set_people(body, "reviewer_ids", json_get(request->json, "reviewers"),
		       &wishes->reviewers, forge, err) < 0 ||
	    set_people(body, "assignee_ids", json_get(request->json, "assignees"),
		       &wishes->assignees, forge, err) < 0 ||
	    forge_call(&reply, forge, "PUT", body, err, "%s/merge_requests/%" PRId64, forge->url,
		       request->number) < 0 ||
	    forge_check_taken(json_get(reply, "reviewers"), "username", &wishes->reviewers, err) <
		    0)
		return -1;
	return forge_check_taken(json_get(reply, "assignees"), "username", &wishes->assignees, err);
}

static int list_comments(struct comments *out, const struct forge *forge,
			 const struct request *request, struct error *err)
{
	AUTO_PTR(json) discussions = NULL;

	if (forge_list(&discussions, forge, err, "%s/merge_requests/%" PRId64 "/discussions",
		       forge->url, request->number) < 0)
		return -1;
	json_for_each(discussion, discussions)
		json_for_each(note, json_get(discussion, "notes")) {
			struct comment *comment;

			/* An internal note would be published with the record. */
			if (json_get_bool(note, "system", false) ||
			    json_get_bool(note, "resolved", false) ||
			    json_get_bool(note, "internal", false))
				continue;
			comment = comments_add(out, note, "author.username", "author.id");
			comment->thread = xstrdup(json_get_text(discussion, "id"));
			comment->path = xstrdup_or_null(json_get_string(note, "position.new_path"));
			comment->line = json_get_int(note, "position.new_line", 0);
		}
	return 0;
}

static int may_write(bool *may, const struct forge *forge, const char *account, struct error *err)
{
	AUTO_FREE char *encoded = url_encode(account, "");
	AUTO_PTR(json) member = NULL;

	if (forge_call(&member, forge, "GET", NULL, err, "%s/members/all/%s", forge->url, encoded) <
		    0 &&
	    !forge_answered(HTTP_NOT_FOUND, err))
		return -1;
	*may = json_get_int(member, "access_level", 0) >= DEVELOPER;
	return 0;
}

const struct forge_kind forge_gitlab = {
	.names = { "gitlab" },
	.token_advice = "GITLAB_TOKEN (for a server of your own, GITLAB_HOST too)",
	.authorization = "Authorization: Bearer",
	.api_url = api_url,
	.project_url = project_url,
	.page_size = "per_page=100",
	.requests_path = "/merge_requests",
	.update_method = "PUT",
	.draft_prefix = "Draft: ",
	.template = "^\\.gitlab/merge_request_templates/default\\.md$",
	.opens_at_fork = true,
	.sent = { "target_branch", "description", "state_event", "close" },
	.reply = { "iid", "web_url", "source_branch", "sha", "source_project_id",
		   "target_project_id" },
	.search = search,
	.set_source = set_source,
	.dress = dress,
	.list_comments = list_comments,
	.may_write = may_write,
};
