#include "git-agent/forge/kinds.h"

#include "lib/http.h"

#define THREAD_PAGES_MAX 100

static char *api_url(const char *origin, const char *site)
{
	const char *host = strstr(origin, "://") + strlen("://");

	if (!strcmp(host, "github.com") || ends_with(host, ".ghe.com"))
		return xasprintf("https://api.%s", host);
	return xasprintf("%s/api/v3", site);
}

char *github_project_url(const char *api, const char *project)
{
	return xasprintf("%s/repos/%s", api, project);
}

static char *search(const struct forge *forge, const char *branch, bool open)
{
	AUTO_FREE char *encoded = url_encode(branch, "");
	const char *source = forge->fork ?: forge->project;

	return xasprintf("state=%s&head=%.*s:%s", open ? "open" : "closed",
			 (int)strcspn(source, "/"), source, encoded);
}

void github_set_head(json_object *body, const struct forge *forge, const char *branch)
{
	if (forge->fork)
		json_set_stringf(body, "head", "%.*s:%s", (int)strcspn(forge->fork, "/"),
				 forge->fork, branch);
	else
		json_set_string(body, "head", branch);
}

/* An organisation can own both a project and its fork. */
static void set_source(json_object *body, const struct forge *forge, const char *branch)
{
	github_set_head(body, forge, branch);
	if (forge->fork)
		json_set_string(body, "head_repo", forge->fork);
}

int github_label_and_ask(const struct forge *forge, const struct request *request,
			 json_object *labels, const struct strvec *reviewers, struct error *err)
{
	AUTO_PTR(json) labelling = json_object_new_object(), asking = json_object_new_object();
	json_object *people = json_set(asking, "reviewers", json_object_new_array());
	json_object *teams = json_set(asking, "team_reviewers", json_object_new_array());

	json_share(labelling, "labels", labels);
	strvec_for_each(name, reviewers)
		json_append(strchr(name, '/') ? teams : people,
			    json_new_string(strchr(name, '/') ? strchr(name, '/') + 1 : name));
	if (json_length(labels) &&
	    forge_call(NULL, forge, "POST", labelling, err, "%s/issues/%" PRId64 "/labels",
		       forge->url, request->number) < 0)
		return -1;
	if (reviewers->nr &&
	    forge_call(NULL, forge, "POST", asking, err, "%s/pulls/%" PRId64 "/requested_reviewers",
		       forge->url, request->number) < 0)
		return error_prefix(err, "check the names given to --reviewer");
	return 0;
}

static int dress(const struct forge *forge, const struct request *request,
		 const struct wishes *wishes, struct error *err)
{
	AUTO_PTR(json) labels = json_object_new_array(), body = json_object_new_object();
	AUTO_PTR(json) issue = NULL;

	json_for_each(label, wishes->found_labels)
		json_append(labels, json_object_get(json_get(label, "name")));
	json_set(body, "assignees", json_new_strings(&wishes->assignees));
	if (github_label_and_ask(forge, request, labels, &wishes->reviewers, err) < 0 ||
	    (wishes->assignees.nr &&
	     forge_call(&issue, forge, "POST", body, err, "%s/issues/%" PRId64 "/assignees",
			forge->url, request->number) < 0))
		return -1;
	return forge_check_taken(json_get(issue, "assignees"), "login", &wishes->assignees, err);
}

/* REST can neither end a draft nor tell what is resolved. `query` takes $id and $after. */
static int ask_graphql(json_object **reply, const struct forge *forge,
		       const struct request *request, const char *query, const char *after,
		       struct error *err)
{
	AUTO_PTR(json) body = json_object_new_object();
	json_object *variables = json_set(body, "variables", json_object_new_object());
	size_t root = strlen(forge->api) - (ends_with(forge->api, "/v3") ? strlen("/v3") : 0);

	json_set_string(body, "query", query);
	json_set_string(variables, "id", json_get_text(request->json, "node_id"));
	if (after)
		json_set_string(variables, "after", after);
	return forge_call(reply, forge, "POST", body, err, "%.*s/graphql", (int)root, forge->api);
}

static int make_ready(const struct forge *forge, const struct request *request, struct error *err)
{
	return ask_graphql(NULL, forge, request,
			   "mutation($id: ID!) { markPullRequestReadyForReview("
			   "input: {pullRequestId: $id}) { clientMutationId } }",
			   NULL, err);
}

/* Appends the id of the first comment of each thread that is resolved. */
static int list_resolved(struct strvec *ids, const struct forge *forge,
			 const struct request *request, struct error *err)
{
	static const char query[] =
		"query($id: ID!, $after: String) { node(id: $id) { ... on PullRequest { "
		"reviewThreads(first: 100, after: $after) { pageInfo { hasNextPage endCursor } "
		"nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } } } } } }";
	AUTO_PTR(json) reply = NULL;
	json_object *threads = NULL;

	for (int page = 0; page < THREAD_PAGES_MAX; page++) {
		if (ask_graphql(&reply, forge, request, query,
				json_get_string(threads, "pageInfo.endCursor"), err) < 0)
			return -1;
		threads = json_get(reply, "data.node.reviewThreads");
		json_for_each(thread, json_get(threads, "nodes"))
			if (json_get_bool(thread, "isResolved", false))
				json_for_each(first, json_get(thread, "comments.nodes"))
					strvec_push(ids, json_get_text(first, "fullDatabaseId"));
		if (!json_get_bool(threads, "pageInfo.hasNextPage", false))
			break;
	}
	return 0;
}

int github_list_remarks(struct comments *out, json_object **reviews, const struct forge *forge,
			const struct request *request, struct error *err)
{
	AUTO_PTR(json) remarks = NULL, all = NULL;

	if (forge_list(&remarks, forge, err, "%s/issues/%" PRId64 "/comments", forge->url,
		       request->number) < 0 ||
	    forge_list(&all, forge, err, "%s/pulls/%" PRId64 "/reviews", forge->url,
		       request->number) < 0)
		return -1;
	*reviews = json_object_new_array();
	json_for_each(review, all) {
		const char *state = json_get_text(review, "state");

		if (!strcmp(state, "PENDING") || !strcmp(state, "DISMISSED") ||
		    json_get_bool(review, "dismissed", false))
			continue;
		json_append(*reviews, json_object_get(review));
		json_append(remarks, json_object_get(review));
	}
	json_for_each(remark, remarks)
		comments_add(out, remark, "user.login", "user.login");
	return 0;
}

static int list_comments(struct comments *out, const struct forge *forge,
			 const struct request *request, struct error *err)
{
	AUTO_PTR(json) reviews = NULL, notes = NULL;
	AUTO(strvec) resolved = {};

	if (github_list_remarks(out, &reviews, forge, request, err) < 0 ||
	    forge_list(&notes, forge, err, "%s/pulls/%" PRId64 "/comments", forge->url,
		       request->number) < 0 ||
	    (json_length(notes) && list_resolved(&resolved, forge, request, err) < 0))
		return -1;
	json_for_each(note, notes) {
		AUTO_FREE char *thread =
			xasprintf("%" PRId64, json_get_int(note, "in_reply_to_id",
							   json_get_int(note, "id", 0)));
		struct comment *comment;

		if (strvec_has(&resolved, thread))
			continue;
		comment = comments_add(out, note, "user.login", "user.login");
		comment->thread = steal(thread);
		comment->path = xstrdup_or_null(json_get_string(note, "path"));
		comment->line = json_get_int(note, "line", 0);
	}
	return 0;
}

int github_may_write(bool *may, const struct forge *forge, const char *account, struct error *err)
{
	AUTO_FREE char *encoded = url_encode(account, "");
	AUTO_PTR(json) reply = NULL;
	const char *permission;

	if (forge_call(&reply, forge, "GET", NULL, err, "%s/collaborators/%s/permission",
		       forge->url, encoded) < 0 &&
	    !forge_answered(HTTP_NOT_FOUND, err))
		return -1;
	permission = json_get_text(reply, "permission");
	*may = !strcmp(permission, "write") || !strcmp(permission, "admin") ||
	       !strcmp(permission, "owner");
	return 0;
}

const struct forge_kind forge_github = {
	.names = { "github" },
	.token_advice = "GH_TOKEN (for a server of your own, GH_HOST and GH_ENTERPRISE_TOKEN)",
	.authorization = "Authorization: Bearer",
	.api_url = api_url,
	.project_url = github_project_url,
	.page_size = "per_page=100",
	.requests_path = "/pulls",
	.update_method = "PATCH",
	.draft_prefix = "",
	.template = "^(\\.github/|docs/)?pull_request_template(\\.md|\\.txt)?$",
	.sent = { "base", "body", "state", "closed" },
	.reply = { "number", "html_url", "head.ref", "head.sha", "head.repo.id", "base.repo.id" },
	.search = search,
	.set_source = set_source,
	.dress = dress,
	.make_ready = make_ready,
	.list_comments = list_comments,
	.may_write = github_may_write,
};
