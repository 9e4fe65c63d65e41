/* Gitea and Forgejo, whose API is modelled on GitHub's. */
#include "git-agent/forge/kinds.h"

#include "lib/http.h"

#define HTTP_METHOD_NOT_ALLOWED 405

static char *api_url(UNUSED const char *origin, const char *site)
{
	return xasprintf("%s/api/v1", site);
}

/* Gitea cannot filter by branch. */
static char *search(UNUSED const struct forge *forge, UNUSED const char *branch, bool open)
{
	return xstrdup(open ? "state=open" : "state=closed&sort=recentclose");
}

static int dress(const struct forge *forge, const struct request *request,
		 const struct wishes *wishes, struct error *err)
{
	AUTO_PTR(json) labels = json_object_new_array(), body = json_object_new_object();
	json_object *assignees = json_set(body, "assignees", json_new_strings(&wishes->assignees));

	json_for_each(label, wishes->found_labels)
		json_append(labels, json_object_get(json_get(label, "id")));
	json_for_each(user, json_get(request->json, "assignees"))
		json_append(assignees, json_object_get(json_get(user, "login")));
	if (github_label_and_ask(forge, request, labels, &wishes->reviewers, err) < 0)
		return -1;
	if (wishes->assignees.nr && forge_call(NULL, forge, "PATCH", body, err, "%s/pulls/%" PRId64,
					       forge->url, request->number) < 0)
		return error_prefix(err, "check the names given to --assignee");
	return 0;
}

/* A thread is all that was said of one line, and only its first comment is marked as resolved. */
static char *thread_of(json_object *note)
{
	return xasprintf("%s %" PRId64 " %" PRId64, json_get_text(note, "path"),
			 json_get_int(note, "position", 0),
			 json_get_int(note, "original_position", 0));
}

static int list_comments(struct comments *out, const struct forge *forge,
			 const struct request *request, struct error *err)
{
	AUTO_PTR(json) reviews = NULL;
	AUTO(strvec) resolved = {};

	if (github_list_remarks(out, &reviews, forge, request, err) < 0)
		return -1;
	json_for_each(review, reviews) {
		AUTO_PTR(json) notes = NULL;

		if (json_get_int(review, "comments_count", 0) &&
		    forge_call(&notes, forge, "GET", NULL, err,
			       "%s/pulls/%" PRId64 "/reviews/%" PRId64 "/comments", forge->url,
			       request->number, json_get_int(review, "id", 0)) < 0)
			return -1;
		json_for_each(note, notes) {
			AUTO_FREE char *thread = thread_of(note);
			AUTO_FREE char *version =
				xasprintf("%s %s", thread, json_get_text(note, "commit_id"));
			struct comment *comment;

			if (json_get(note, "resolver"))
				strvec_push(&resolved, version);
			if (strvec_has(&resolved, version))
				continue;
			comment = comments_add(out, note, "user.login", "user.login");
			comment->thread = steal(thread);
			comment->path = xstrdup_or_null(json_get_string(note, "path"));
			comment->line = json_get_int(note, "position", 0);
		}
	}
	return 0;
}

/*
 * Only an administrator may ask about others. For the rest, the possible assignees are exactly
 * those who can write, unless the project has teams, whose readers are listed too.
 */
static int may_write(bool *may, const struct forge *forge, const char *account, struct error *err)
{
	AUTO_PTR(json) assignees = NULL;

	if (!github_may_write(may, forge, account, err))
		return 0;
	if (!forge_answered(HTTP_FORBIDDEN, err))
		return -1;
	if (!forge_call(NULL, forge, "GET", NULL, err, "%s/teams", forge->url) ||
	    !forge_answered(HTTP_METHOD_NOT_ALLOWED, err))
		return error_set(err,
				 "%s tells only a project's administrators who can write to it; "
				 "use the token of one",
				 forge->origin);
	if (forge_call(&assignees, forge, "GET", NULL, err, "%s/assignees", forge->url) < 0)
		return -1;
	*may = forge_pick(assignees, "login", account);
	return 0;
}

const struct forge_kind forge_gitea = {
	.names = { "gitea", "forgejo" },
	.token_advice = "GITEA_SERVER_URL and GITEA_TOKEN",
	.authorization = "Authorization: token",
	.api_url = api_url,
	.project_url = github_project_url,
	.page_size = "limit=50",
	.requests_path = "/pulls",
	.update_method = "PATCH",
	.draft_prefix = "WIP: ",
	.template = "^(\\.(forgejo|gitea|github)/)?pull_request_template\\.md$",
	.owners_have_labels = true,
	.sent = { "base", "body", "state", "closed" },
	/* Once the branch is deleted, only the label has its name. */
	.reply = { "number", "html_url", "head.label", "head.sha", "head.repo_id", "base.repo_id" },
	.search = search,
	.set_source = github_set_head,
	.dress = dress,
	.list_comments = list_comments,
	.may_write = may_write,
};
