#include "git-agent/forge/transfer.h"

#include "git-agent/ledger/branch.h"
#include "git-agent/ledger/journal.h"
#include "worktree/repo/seal.h"

/* A run that the source has. */
struct offer {
	char *id;
	struct oid commit;
	char *branch;	     /* if the source has that too */
	char *source_branch; /* its name there, which is another for a topic */
	struct oid tip;
};

struct fetch {
	struct repo *repo;
	const struct remote *source;
	struct fetched *out;
	struct refs ours;
	json_object *claimed; /* the set of branches that offers have */
	struct offer *v;
	size_t nr;
	struct transaction moves;
};

static void fetch_release(struct fetch *fetch)
{
	for (size_t i = 0; i < fetch->nr; i++) {
		free(fetch->v[i].id);
		free(fetch->v[i].branch);
		free(fetch->v[i].source_branch);
	}
	free(fetch->v);
	refs_release(&fetch->ours);
	json_object_put(fetch->claimed);
	transaction_release(&fetch->moves);
}

static bool names(const char *part, const char *id)
{
	return *part && (starts_with(id, part) || ends_with(id, part));
}

static bool is_wanted(const struct strvec *wanted, const char *id)
{
	strvec_for_each(part, wanted)
		if (names(part, id))
			return true;
	return !wanted->nr;
}

static void list_offers(struct fetch *fetch, const struct strvec *wanted)
{
	json_for_each_member(name, hex, fetch->source->refs.by_name) {
		const char *id = after_prefix(name, LEDGER_REFS);
		struct oid commit;

		if (id && run_id_is_valid(id) && is_wanted(wanted, id) &&
		    oid_parse(&commit, json_get_string(hex, "")))
			*ARRAY_APPEND(fetch->v, fetch->nr) =
				(struct offer){ .id = xstrdup(id), .commit = commit };
	}
}

static int check_all_found(struct fetch *fetch, const struct strvec *wanted, struct error *err)
{
	strvec_for_each(part, wanted) {
		size_t i = 0;

		while (i < fetch->nr && !names(part, fetch->v[i].id))
			i++;
		if (i == fetch->nr)
			return error_usage(err, "it has no run '%s'", part);
	}
	return 0;
}

/* Appends the ref's name if the source's value is not ours. */
static void want(struct strbuf *refs, const struct fetch *fetch, const char *prefix,
		 const char *name, const char *our_name)
{
	struct oid ours = refs_get(&fetch->ours, prefix, our_name);
	struct oid theirs = refs_get(&fetch->source->refs, prefix, name);

	if (!oid_equal(&ours, &theirs))
		strbuf_addf(refs, "%s%s\n", prefix, name);
}

enum relation {
	UP_TO_DATE,
	BEHIND,
	DIVERGED,
};

static enum relation relate(struct repo *repo, const struct oid *ours, const struct oid *theirs)
{
	if (oid_equal(ours, theirs))
		return UP_TO_DATE;
	if (oid_is_zero(ours) || repo_is_ancestor(repo, ours, theirs))
		return BEHIND;
	return repo_is_ancestor(repo, theirs, ours) ? UP_TO_DATE : DIVERGED;
}

static void note_branch(struct fetch *fetch, struct offer *offer, const struct run *run)
{
	const char *branch = run->branch ?: "";

	offer->source_branch = xstrdup(remote_topic_of_run(fetch->source, run->id) ?: branch);
	offer->tip = refs_get(&fetch->source->refs, BRANCH_REFS, offer->source_branch);
	if (!branch_has_agent_name(branch) || oid_is_zero(&offer->tip))
		return;
	/* A transaction can move it only once, however many records claim it. */
	if (json_object_object_get(fetch->claimed, branch))
		return;
	json_set_bool(fetch->claimed, branch, true);
	offer->branch = xstrdup(branch);
}

static void take_run(struct fetch *fetch, struct offer *offer)
{
	struct oid ours = refs_get(&fetch->ours, LEDGER_REFS, offer->id);
	enum relation relation = relate(fetch->repo, &ours, &offer->commit);
	AUTO_PTR(run) run = NULL;
	AUTO(error) invalid = {};
	const char *problem = NULL;

	if (relation == DIVERGED)
		problem = "the one here differs; 'git agent drop' it to take the other";
	else if (relation == BEHIND && journal_is_alive(fetch->repo, offer->id))
		problem = "it is running here";
	else if (oid_is_zero(&ours) && run_id_is_in_future(offer->id))
		problem = "its id lies in the future; check the clocks";
	else if (record_read(&run, fetch->repo, &offer->commit, offer->id, &invalid) < 0)
		problem = invalid.message;
	if (problem) {
		strvec_pushf(&fetch->out->problems, "run %s was not taken: %s", offer->id, problem);
		return;
	}
	strvec_push(&fetch->out->runs, offer->id);
	note_branch(fetch, offer, run);
	if (relation == BEHIND) {
		transaction_move(&fetch->moves, LEDGER_REFS, offer->id, &ours, &offer->commit);
		strvec_push(&fetch->out->changed, offer->id);
	}
}

/* The branch goes to the source's commit, not the record's, so that `audit` can compare them. */
static int take_branch(struct fetch *fetch, const struct offer *offer, struct error *err)
{
	AUTO_FREE char *obstacle = NULL;
	struct oid ours = refs_get(&fetch->ours, BRANCH_REFS, offer->branch);
	enum relation relation = relate(fetch->repo, &ours, &offer->tip);
	bool in_use;

	if (relation == DIVERGED && seal_is_in_line(fetch->repo, &offer->tip, &ours))
		relation = BEHIND;
	if (relation == UP_TO_DATE)
		return 0;
	if (branch_is_in_use(&in_use, fetch->repo, offer->branch, err) < 0 ||
	    (oid_is_zero(&ours) &&
	     branch_find_obstacle(&obstacle, fetch->repo, offer->branch, err) < 0))
		return -1;
	if (relation == BEHIND && !in_use && !obstacle)
		transaction_move(&fetch->moves, BRANCH_REFS, offer->branch, &ours, &offer->tip);
	else
		strvec_pushf(&fetch->out->problems, "the branch '%s' was left alone: %s",
			     offer->branch,
			     obstacle ? "another is in its way"
			     : in_use ? "it is checked out"
				      : "the one here differs");
	return 0;
}

static int take_runs(struct fetch *fetch, struct error *err)
{
	AUTO(strbuf) refs = {};

	for (struct offer *offer = fetch->v; offer < fetch->v + fetch->nr; offer++)
		want(&refs, fetch, LEDGER_REFS, offer->id, offer->id);
	if (remote_download(fetch->source, fetch->repo, &refs, false, err) < 0)
		return -1;
	for (struct offer *offer = fetch->v; offer < fetch->v + fetch->nr; offer++)
		take_run(fetch, offer);
	return 0;
}

static int take_branches(struct fetch *fetch, struct error *err)
{
	AUTO(strbuf) refs = {};

	for (struct offer *offer = fetch->v; offer < fetch->v + fetch->nr; offer++)
		if (offer->branch)
			want(&refs, fetch, BRANCH_REFS, offer->source_branch, offer->branch);
	if (remote_download(fetch->source, fetch->repo, &refs, false, err) < 0)
		return -1;
	for (struct offer *offer = fetch->v; offer < fetch->v + fetch->nr; offer++)
		if (offer->branch && take_branch(fetch, offer, err) < 0)
			return -1;
	return 0;
}

int transfer_fetch(struct fetched *out, struct repo *repo, const struct remote *source,
		   const struct strvec *wanted, struct error *err)
{
	AUTO(fetch) fetch = { repo, source, out, .claimed = json_object_new_object() };

	list_offers(&fetch, wanted);
	if (check_all_found(&fetch, wanted, err) < 0)
		return -1;
	if (!fetch.nr)
		return 0;
	if (refs_load(&fetch.ours, repo, LEDGER_REFS, err) < 0 ||
	    refs_load(&fetch.ours, repo, BRANCH_REFS, err) < 0 || take_runs(&fetch, err) < 0 ||
	    take_branches(&fetch, err) < 0)
		return -1;
	if (!fetch.moves.commands.len)
		return 0;
	return transaction_commit(&fetch.moves, repo, "agent: fetch", err);
}

void fetched_release(struct fetched *fetched)
{
	strvec_release(&fetched->runs);
	strvec_release(&fetched->changed);
	strvec_release(&fetched->problems);
}
