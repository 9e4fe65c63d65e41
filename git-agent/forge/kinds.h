/* All that differs between GitHub, GitLab and Gitea, and the calls that their files share. */
#pragma once

#include "git-agent/forge/request.h"

/* A remark on a request that nobody has marked as resolved. It owns its strings. */
struct comment {
	int64_t id;
	char *thread;  /* the same for a comment and the replies to it; or NULL */
	char *author;  /* for a person to read */
	char *account; /* for may_write() */
	char *path;    /* of the file that it is about, or NULL */
	int64_t line;  /* or 0 */
	char *text;
};

struct comments {
	struct comment *v;
	size_t nr;
};

/* Callers free what the functions give. */
struct forge_kind {
	const char *names[2];	   /* for --forge, and as the first label of a host */
	const char *token_advice;  /* the variables to set */
	const char *authorization; /* the header, up to the token */

	/* `site` is the origin and the folder that the forge is installed in. */
	char *(*api_url)(const char *origin, const char *site);
	char *(*project_url)(const char *api, const char *project);

	const char *page_size; /* as a query */
	const char *requests_path, *update_method;
	const char *draft_prefix; /* of a draft's title; "" where there is a key `draft` */
	const char *template;	  /* a pattern for the path of a project's default template */
	bool opens_at_fork;	  /* a fork's request is sent to the fork, not to its parent */
	bool owners_have_labels;  /* that the project's own list leaves out */

	/* Keys in what is sent, and paths in a reply. */
	struct {
		const char *target, *body, *state, *closed;
	} sent;
	struct {
		const char *number, *url, *branch, *commit, *source_project, *target_project;
	} reply;

	/* A query for the open or the other requests, among which are those of `branch`. */
	char *(*search)(const struct forge *forge, const char *branch, bool open);
	/* Adds the keys that say where a new request comes from. */
	void (*set_source)(json_object *body, const struct forge *forge, const char *branch);
	/* Adds labels, reviewers and assignees, and takes none away. */
	int (*dress)(const struct forge *forge, const struct request *request,
		     const struct wishes *wishes, struct error *err);
	/* NULL where the title is all that makes a draft. */
	int (*make_ready)(const struct forge *forge, const struct request *request,
			  struct error *err);
	int (*list_comments)(struct comments *out, const struct forge *forge,
			     const struct request *request, struct error *err);
	int (*may_write)(bool *may, const struct forge *forge, const char *account,
			 struct error *err);
};

extern const struct forge_kind forge_github, forge_gitlab, forge_gitea;

/*
 * Calls the API at the URL that `format` spells. `reply` and `body` may be NULL. If the server
 * refuses, the error's errnum is the HTTP status, negated.
 */
MUST_USE int forge_call(json_object **reply, const struct forge *forge, const char *method,
			json_object *body, struct error *err, const char *format, ...) PRINTF(6, 7);

/* Whether the error is such a refusal; if so, it is cleared. */
bool forge_answered(int status, struct error *err);

/* Reading a list that comes in pages. */
struct pages {
	const struct forge *forge;
	const char *url;
	int read;
	json_object *items; /* the last page's; NULL at the end */
};

MUST_USE int pages_next(struct pages *pages, struct error *err);
void pages_release(struct pages *pages);

/* Gives the caller a whole list. */
MUST_USE int forge_list(json_object **out, const struct forge *forge, struct error *err,
			const char *format, ...) PRINTF(4, 5);

/* Lends the item of a list that has `name`, in any case, under `key`; or gives NULL. */
json_object *forge_pick(json_object *list, const char *key, const char *name);

/* Fails unless all `names` are among `people`. Forges pass over some in silence. */
MUST_USE int forge_check_taken(json_object *people, const char *key, const struct strvec *names,
			       struct error *err);

/* Appends a comment with the "id", "body" and author of `item`, and lends it. */
struct comment *comments_add(struct comments *comments, json_object *item, const char *author,
			     const char *account);

/* What Gitea does as GitHub does. */
ALLOCATES char *github_project_url(const char *api, const char *project);
void github_set_head(json_object *body, const struct forge *forge, const char *branch);
MUST_USE int github_label_and_ask(const struct forge *forge, const struct request *request,
				  json_object *labels, const struct strvec *reviewers,
				  struct error *err);
/* Also gives the caller the reviews that stand. */
MUST_USE int github_list_remarks(struct comments *out, json_object **reviews,
				 const struct forge *forge, const struct request *request,
				 struct error *err);
MUST_USE int github_may_write(bool *may, const struct forge *forge, const char *account,
			      struct error *err);
