/* Pull requests, which GitLab calls merge requests. The forge must have its token. */
#pragma once

#include "git-agent/forge/forge.h"
#include "git-agent/model/run.h"

struct request {
	json_object *json; /* as the forge gave it; NULL if there is no request */
	int64_t number;
	char *url;		   /* inert */
	const char *branch, *body; /* within `json` */
	struct oid commit;	   /* its tip; once it is closed, the last that it had */
	bool open, merged;
};

struct requests {
	struct request *v;
	size_t nr;
};

void request_release(struct request *request);
void requests_release(struct requests *requests);

/* Leaves `out` empty if the branch has none. A stranger's branch of that name does not count. */
MUST_USE int request_find_open(struct request *out, const struct forge *forge, const char *branch,
			       struct error *err);

/* Those of the branch that were merged or closed. */
MUST_USE int request_list_ended(struct requests *out, const struct forge *forge, const char *branch,
				struct error *err);

/* One that comes from another project than the one with our branches is a usage error. */
MUST_USE int request_get(struct request *out, const struct forge *forge, int64_t number,
			 struct error *err);

/* What the user asks for beside the change itself. */
struct wishes {
	struct strvec labels, reviewers, assignees;
	bool ready;
	json_object *found_labels; /* from wishes_find_labels() */
};

void wishes_release(struct wishes *wishes);

/* A label that the project lacks is a usage error; some forges would make it. */
MUST_USE int wishes_find_labels(struct wishes *wishes, const struct forge *forge,
				struct error *err);

/* In an update, NULL leaves something as it is. */
struct request_text {
	const char *branch, *target, *title, *body;
	bool ready; /* otherwise a new request is a draft, and an old one stays what it is */
};

MUST_USE int request_open(struct request *out, const struct forge *forge,
			  const struct request_text *text, struct error *err);
MUST_USE int request_update(struct request *request, const struct forge *forge,
			    const struct request_text *text, struct error *err);
MUST_USE int request_close(struct request *request, const struct forge *forge, const char *body,
			   struct error *err);
MUST_USE int request_dress(const struct request *request, const struct forge *forge,
			   const struct wishes *wishes, struct error *err);

/*
 * Gives the caller feedback made of the unresolved comments that `run` has yet to act on, or NULL
 * if there are none, and notes them in the run. Only people who can write to the project are
 * heard; the names of the others are appended to `unheard`.
 */
MUST_USE int request_take_comments(char **feedback, struct strvec *unheard, struct run *run,
				   const struct forge *forge, const struct request *request,
				   struct error *err);

/*
 * A request's body is the project's template, which people fill in, and then our part between two
 * hidden marks. The second says which change the request held, so that it is known again later.
 */
struct mark {
	struct oid base;
	struct oid change; /* its patch id, which is the same on any base */
};

MUST_USE int mark_of_run(struct mark *out, struct repo *repo, const struct run *run,
			 struct error *err);

/* All zero if the body has none. */
struct mark mark_of_body(const char *body);

/* The default template that `commit` has, or "". The caller frees it. */
ALLOCATES char *body_template(const struct forge *forge, struct repo *repo,
			      const struct oid *commit);

/* `old`, a body or a template, with `ours` as our part of it. The caller frees it. */
ALLOCATES char *body_compose(const char *old, const char *ours, const struct mark *mark);

/* Whether a body has a part that is marked as ours. */
bool body_has_marks(const char *body);
