#include "git-agent/forge/publish.h"

#include "git-agent/forge/leaks.h"
#include "git-agent/ledger/review.h"
#include "git-agent/output/report.h"
#include "lib/text.h"

void publication_release(struct publication *it)
{
	stored_run_release(&it->stored);
	outlet_release(&it->outlet);
	wishes_release(&it->wishes);
	strvec_release(&it->allowed_secrets);
	request_release(&it->request);
	free(it->branch);
	if (it->repo)
		repo_free(it->repo);
}

static void add_if_here(struct strvec *ids, struct repo *repo, struct oid id)
{
	if (!oid_is_zero(&id) && repo_has_object(repo, &id))
		strvec_push(ids, OID_HEX(&id));
}

/* Looks at what the remote does not have yet. `body` may be NULL. */
static int check_for_leaks(const struct publication *it, const char *body, struct error *err)
{
	const struct leak_search search = { it->repo, &it->allowed_secrets };
	const struct refs *theirs = &it->outlet.remote.refs;
	const struct run *run = it->stored.run;
	AUTO(strvec) tips = {}, known = {};

	add_if_here(&tips, it->repo, run->commit);
	if (!it->no_ledger)
		add_if_here(&tips, it->repo, it->stored.commit);
	add_if_here(&known, it->repo, run_began_dirty(run) ? run->head : *run_first_base(run));
	if (!run_is_dirty(run))
		add_if_here(&known, it->repo, run->base);
	add_if_here(&known, it->repo, refs_get(theirs, BRANCH_REFS, it->branch ?: ""));
	add_if_here(&known, it->repo, refs_get(theirs, LEDGER_REFS, run->id));
	if (tips.nr && leaks_check_commits(&search, &tips, &known, err) < 0)
		return -1;
	/* All that it quotes is in the record. */
	return body && it->no_ledger ? leaks_check_text(&search, "the pull request", body, err) : 0;
}

int publication_bundle(struct publication *it, const char *path, struct error *err)
{
	return check_for_leaks(it, NULL, err) < 0
		       ? -1
		       : transfer_bundle(it->repo, &it->stored, path, err);
}

/* A run that was published under a topic stays there. */
static int choose_branch(struct publication *it, struct error *err)
{
	const struct run *run = it->stored.run;
	AUTO_FREE char *topic = NULL;
	const char *branch;

	if (it->topic && topic_branch(&topic, it->topic, err) < 0)
		return -1;
	if (!it->topic && !it->branch_wanted)
		topic = xstrdup_or_null(remote_topic_of_run(&it->outlet.remote, run->id));
	if (transfer_branch(&branch, it->repo, run, topic ?: it->branch_wanted, err) < 0)
		return -1;
	it->branch = xstrdup_or_null(branch ?: it->topic ? topic : NULL);
	if (it->branch && text_equal(it->branch, it->target) && !it->outlet.parent.name)
		return error_usage(err,
				   "'%s' is the branch to merge into; name another with --branch",
				   it->branch);
	return 0;
}

static int push(struct publication *it, const struct oid *tip, struct error *err)
{
	const char *topic = remote_topic_of_run(&it->outlet.remote, it->stored.run->id);
	struct push push = { &it->outlet.remote, tip ? it->branch : NULL,
			     tip ? *tip : (struct oid){},
			     .topic = it->topic || (topic && text_equal(topic, it->branch)),
			     .ledger = !it->no_ledger };

	if (transfer_push(it->repo, &it->stored, &push, err) < 0)
		return -1;
	it->pushed_branch = tip;
	it->pushed_record = push.ledger;
	return 0;
}

/* With no change in its mark, the request is not mistaken for one that a person declined. */
static int close_request(struct publication *it, struct error *err)
{
	AUTO_FREE char *note = xasprintf("Run `%s` found that no change is needed any more.\n",
					 it->stored.run->id);
	AUTO_FREE char *body = body_compose(
		body_has_marks(it->request.body) ? it->request.body : "", note, &(struct mark){});

	it->outcome = PUBLISHED_CLOSED;
	return request_close(&it->request, &it->outlet.upstream->forge, body, err);
}

/* A change that was merged may be needed again on a later base. One that was declined never is. */
static bool settles(const struct request *ended, const struct publication *it,
		    const struct mark *ours)
{
	struct mark theirs = mark_of_body(ended->body);

	if (!body_has_marks(ended->body))
		return oid_equal(&ended->commit, &it->stored.run->commit);
	return oid_equal(&theirs.change, &ours->change) &&
	       (!ended->merged || oid_equal(&theirs.base, &ours->base));
}

static bool is_settled(struct publication *it, struct requests *ended, const struct mark *ours)
{
	for (struct request *at = ended->v; at && at < ended->v + ended->nr; at++) {
		if (!settles(at, it, ours))
			continue;
		it->outcome = at->merged ? PUBLISHED_MERGED : PUBLISHED_DECLINED;
		it->request = *at;
		*at = (struct request){};
		return true;
	}
	return false;
}

/* A request's text, and the change that it is about. */
struct draft {
	struct mark mark;
	char *target, *body;
	struct strbuf title;
};

static void draft_release(struct draft *draft)
{
	free(draft->target);
	free(draft->body);
	strbuf_release(&draft->title);
}

/* The report would quote them. */
static void withhold_other_candidates(struct run *run)
{
	list_for_each(candidate, &run->candidates) {
		free(steal(candidate->output_tail));
		if (!candidate_has_won(run, candidate))
			candidate->commit = (struct oid){};
	}
}

/* Title and target are the reviewers' once the request exists, until other work takes its place. */
static int write_draft(struct draft *draft, struct publication *it, enum standing standing,
		       struct error *err)
{
	struct run *run = it->stored.run;
	bool is_new = !it->request.json || standing == STANDING_SPENT;
	AUTO_FREE char *line = report_title(run), *template = NULL;
	AUTO(strbuf) report = {};

	if ((is_new || it->target || !oid_equal(&run->base, run_first_base(run))) &&
	    publication_find_target(&draft->target, it, err) < 0)
		return -1;
	if (is_new && run_doubt(run))
		strbuf_addf(&draft->title, "%s: ", statuses[STATUS_UNPROVEN].title);
	if (is_new)
		mention_add_defused(&draft->title, line, strlen(line));
	if (it->no_ledger)
		withhold_other_candidates(run);
	if (report_render(&report, "md", it->repo, run, err) < 0)
		return -1;
	if (!it->request.json || !body_has_marks(it->request.body))
		template = body_template(&it->outlet.upstream->forge, it->repo, &run->base);
	draft->body = body_compose(template ?: it->request.body, report.buf, &draft->mark);
	return 0;
}

static int send_draft(struct publication *it, const struct draft *draft, struct error *err)
{
	const struct forge *forge = &it->outlet.upstream->forge;
	const struct request_text text = { it->branch, draft->target, draft->title.buf, draft->body,
					   it->wishes.ready };
	AUTO(error) unfound = {};

	it->outcome = PUBLISHED_UPDATED;
	if (!it->request.json && !request_open(&it->request, forge, &text, err))
		it->outcome = PUBLISHED_OPENED;
	/* Another job may have opened it meanwhile, or only the answer was lost. */
	if (err->message &&
	    (request_find_open(&it->request, forge, it->branch, &unfound) < 0 || !it->request.json))
		return -1;
	error_release(err);
	if (it->outcome == PUBLISHED_UPDATED && request_update(&it->request, forge, &text, err) < 0)
		return -1;
	return request_dress(&it->request, forge, &it->wishes, err);
}

/* What the remote has of a person's is never made anew. */
static int seal(struct oid *tip, const struct publication *it, struct error *err)
{
	const struct run *run = it->stored.run;
	struct oid floor = refs_get(&it->outlet.remote.refs, BRANCH_REFS, it->branch);

	if (oid_is_zero(&floor) || !run_has_persons_work(run) ||
	    !repo_is_ancestor(it->repo, &floor, tip) ||
	    repo_is_ancestor(it->repo, &floor, &run->base))
		floor = run->base;
	return seal_commits(tip, it->repo, &floor, it->seal, err) < 0
		       ? -1
		       : review_note_sealed(it->repo, run, tip, err);
}

/* The request goes on showing the earlier run, whose record is published. */
static int keep_request(struct publication *it, struct error *err)
{
	const struct forge *forge = &it->outlet.upstream->forge;
	const struct request_text text = { .body = it->request.body, .ready = true };

	if (it->wishes.ready && request_update(&it->request, forge, &text, err) < 0)
		return -1;
	return request_dress(&it->request, forge, &it->wishes, err);
}

static int send_result(struct publication *it, bool with_request, struct error *err)
{
	const struct forge *forge = &it->outlet.upstream->forge;
	struct mark shown = mark_of_body(it->request.body ?: "");
	AUTO(requests) ended = {};
	AUTO(draft) draft = {};
	enum standing standing;
	struct oid tip;

	if (with_request &&
	    (mark_of_run(&draft.mark, it->repo, it->stored.run, err) < 0 ||
	     wishes_find_labels(&it->wishes, forge, err) < 0 ||
	     (!it->request.json && request_list_ended(&ended, forge, it->branch, err) < 0)))
		return -1;
	if (is_settled(it, &ended, &draft.mark))
		return 0;
	if (publication_find_standing(&standing, &tip, it, &ended, err) < 0)
		return -1;
	it->outcome = standing == STANDING_SAME ? PUBLISHED_UNCHANGED : PUBLISHED_PUSHED;
	if (standing == STANDING_SAME && !with_request)
		return 0;
	if (standing == STANDING_SAME && it->request.json &&
	    oid_equal(&shown.change, &draft.mark.change))
		return keep_request(it, err);
	if ((with_request && write_draft(&draft, it, standing, err) < 0) ||
	    check_for_leaks(it, draft.body, err) < 0 ||
	    (standing != STANDING_SAME && (seal(&tip, it, err) < 0 || push(it, &tip, err) < 0)))
		return -1;
	if (with_request && send_draft(it, &draft, err) < 0)
		return error_prefix(err,
				    "the branch is pushed, but its pull request is not up to date");
	return 0;
}

int publication_send(struct publication *it, struct error *err)
{
	const struct run *run = it->stored.run;
	struct outlet *outlet = &it->outlet;
	bool with_request = outlet->upstream->forge.origin && !it->no_request &&
			    (run_has_result(run) || (it->topic && run_needs_no_change(run)));

	if (with_request && outlet_connect(outlet, it->repo, err) < 0)
		return err->usage ? error_usage(err, "%s, or only push with --no-pr", err->message)
				  : -1;
	if (remote_list(&outlet->remote, it->repo, err) < 0 || choose_branch(it, err) < 0 ||
	    (with_request &&
	     request_find_open(&it->request, &outlet->upstream->forge, it->branch, err) < 0))
		return -1;
	if (run_has_result(run))
		return send_result(it, with_request, err);
	if (check_for_leaks(it, NULL, err) < 0 || push(it, NULL, err) < 0)
		return -1;
	return it->request.json ? close_request(it, err) : 0;
}
