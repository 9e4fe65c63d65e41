/* From a pull request back to its run. */
#include "git-agent/ledger/review.h"
#include "git-agent/forge/publish.h"
#include "git-agent/ledger/branch.h"

#define NO_RUN "no run made %s; start one with --base on its branch"

static int branch_of_run(char **branch, struct repo *repo, const struct remote *remote,
			 const char *name, struct error *err)
{
	struct oid tip = refs_get(&remote->refs, BRANCH_REFS, name ?: "");
	AUTO(stored_run) stored = {};

	if (!oid_is_zero(&tip)) {
		*branch = xstrdup_or_null(name);
		return 0;
	}
	if (ledger_find_as_stored(&stored, repo, name, err) < 0)
		return -1;
	*branch =
		xstrdup_or_null(remote_topic_of_run(remote, stored.run->id) ?: stored.run->branch);
	return *branch ? 0
		       : error_usage(err, "run %s has no result, and so no pull request",
				     stored.run->id);
}

/* A run that is not here is brought, so that a fresh clone can name it. */
static int fetch_run(struct repo *repo, const struct remote *remote, const char *id,
		     struct error *err)
{
	AUTO(fetched) fetched = {};
	AUTO(strvec) wanted = {};

	strvec_push(&wanted, id);
	if (transfer_fetch(&fetched, repo, remote, &wanted, err) < 0)
		return error_prefix(err, "cannot fetch from '%s'", remote->name);
	return fetched.runs.nr ? 0 : error_set(err, "%s", fetched.problems.v[0]);
}

static int find_request(struct request *out, struct repo *repo, const struct outlet *outlet,
			const struct review_source *source, struct error *err)
{
	const struct forge *forge = &outlet->upstream->forge;
	AUTO_FREE char *branch = NULL;
	AUTO(error) absent = {};
	struct run_ref here;

	if (source->number) {
		if (request_get(out, forge, source->number, err) < 0)
			return -1;
		return out->open ? 0
				 : error_usage(err, "%s is %s; start a new run", out->url,
					       out->merged ? "merged" : "closed");
	}
	if (source->run && run_id_is_valid(source->run) &&
	    ledger_locate(&here, repo, source->run, &absent) < 0 &&
	    fetch_run(repo, &outlet->remote, source->run, err) < 0)
		return -1;
	if ((source->topic ? topic_branch(&branch, source->topic, err)
			   : branch_of_run(&branch, repo, &outlet->remote, source->run, err)) < 0 ||
	    request_find_open(out, forge, branch, err) < 0)
		return -1;
	return out->json ? 0
			 : error_usage(err,
				       "'%s' has no open pull request; publish it first, or name "
				       "the request with --request",
				       branch);
}

/* People may have committed on top, or rewritten the messages of a topic. */
static int find_run(char **id, struct repo *repo, const struct remote *remote,
		    const struct request *request, const struct oid *tip, struct error *err)
{
	const char *topic_ref = remote_topic_ref(remote, request->branch);
	AUTO(strbuf) hex = {};
	struct oid newest;

	if (topic_ref) {
		*id = xstrdup(strrchr(topic_ref, '/') + 1);
		return 0;
	}
	if (repo_git(&hex, repo, err, "rev-list", "--first-parent", "--max-count=1",
		     "--grep=^" RUN_TRAILER, OID_HEX(tip), NULL) < 0)
		return -1;
	strbuf_rtrim(&hex);
	if (oid_parse(&newest, hex.buf) && (*id = commit_run_id(repo, &newest)) &&
	    run_id_is_valid(*id))
		return 0;
	return error_usage(err, NO_RUN, request->url);
}

static int take_branch(struct repo *repo, const struct remote *remote, const char *id,
		       const struct request *request, const struct oid *tip, struct error *err)
{
	struct oid record = refs_get(&remote->refs, LEDGER_REFS, id);
	const char *topic = remote_topic_of_run(remote, id);
	AUTO(stored_run) stored = {};
	const struct run *run;

	if (!oid_is_zero(&record) && fetch_run(repo, remote, id, err) < 0)
		return -1;
	if (ledger_find_as_stored(&stored, repo, id, err) < 0)
		return oid_is_zero(&record)
			       ? error_usage(err,
					     "run %s was published with --no-ledger, so it can be "
					     "resumed only where it was made",
					     id)
			       : -1;
	run = stored.run;
	if (stored.live)
		return error_usage(err, "run %s is still going on", id);
	/* The trailer may be that of a run which was merged before a person began this branch. */
	if (!run->branch ||
	    (!text_equal(request->branch, topic ?: run->branch) && !body_has_marks(request->body)))
		return error_usage(err, NO_RUN, request->url);
	if (!repo_is_ancestor(repo, &run->base, tip))
		return error_usage(err,
				   "'%s' no longer builds on the run's base; start a new run with "
				   "--base on it",
				   request->branch);
	return review_take(repo, run, tip, oid_equal(&record, &stored.commit), err);
}

int review_fetch(char **id, struct request *request, struct repo *repo, struct outlet *outlet,
		 const struct review_source *source, struct error *err)
{
	const struct remote *remote = &outlet->remote;
	AUTO(strbuf) names = {};
	struct oid tip;

	if (outlet_connect(outlet, repo, err) < 0 || remote_list(&outlet->remote, repo, err) < 0 ||
	    find_request(request, repo, outlet, source, err) < 0)
		return -1;
	tip = refs_get(&remote->refs, BRANCH_REFS, request->branch);
	if (oid_is_zero(&tip))
		return error_set(err, "'%s' no longer has the branch of %s; publish the run again",
				 remote->name, request->url);
	strbuf_addf(&names, BRANCH_REFS "%s\n", request->branch);
	if (remote_download(remote, repo, &names, false, err) < 0 ||
	    find_run(id, repo, remote, request, &tip, err) < 0)
		return -1;
	return take_branch(repo, remote, *id, request, &tip, err);
}
