#include "git-agent/forge/transfer.h"

#include "git-agent/ledger/branch.h"
#include "git-agent/ledger/journal.h"
#include "git-agent/ledger/refs.h"

/* A run that the source has. */
struct offer {
	char *id;
	struct oid commit;
	char *branch; /* if the source has that too */
	struct oid tip;
};

struct fetch {
	struct repo *repo;
	const char *source;
	struct fetched *out;
	struct refs ours, theirs;
	struct offer *v;
	size_t nr;
	struct transaction moves;
};

static void fetch_release(struct fetch *fetch)
{
	for (size_t i = 0; i < fetch->nr; i++) {
		free(fetch->v[i].id);
		free(fetch->v[i].branch);
	}
	free(fetch->v);
	refs_release(&fetch->ours);
	refs_release(&fetch->theirs);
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

static int list_offers(struct fetch *fetch, const struct strvec *wanted, struct error *err)
{
	AUTO(strbuf) listing = {};

	if (repo_git(&listing, fetch->repo, err, "ls-remote", "--refs", "--", fetch->source,
		     LEDGER_REFS "*", BRANCH_REFS "agent*", NULL) < 0)
		return -1;
	refs_parse(&fetch->theirs, strbuf_str(&listing));
	json_object_object_foreach(fetch->theirs.by_name, name, hex) {
		const char *id = after_prefix(name, LEDGER_REFS);
		struct oid commit;

		if (id && run_id_is_valid(id) && is_wanted(wanted, id) &&
		    oid_parse(&commit, json_get_string(hex, "")))
			*ARRAY_APPEND(fetch->v, fetch->nr) =
				(struct offer){ .id = xstrdup(id), .commit = commit };
	}
	return 0;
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

/* Objects only: no ref is made to what has not been checked. */
static int download(struct fetch *fetch, const struct strbuf *refs, struct error *err)
{
	AUTO(process) git = {};

	if (!refs->len)
		return 0;
	repo_git_command(&git, fetch->repo);
	strvec_pushl(&git.argv, "-c", "fetch.fsckObjects=true", "fetch", "--quiet", "--no-tags",
		     "--no-prune", "--no-write-fetch-head", "--no-auto-gc",
		     "--no-recurse-submodules", "--refmap=", "--stdin", "--", fetch->source, NULL);
	return process_run(&git, refs, NULL, err);
}

/* Appends the ref's name if the source's value is not ours. */
static void want(struct strbuf *refs, const struct fetch *fetch, const char *prefix,
		 const char *name, const struct oid *theirs)
{
	struct oid ours = refs_get(&fetch->ours, prefix, name);

	if (!oid_equal(&ours, theirs))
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
	AUTO_FREE char *ref = xasprintf(BRANCH_REFS "%s", branch);

	offer->tip = refs_get(&fetch->theirs, BRANCH_REFS, branch);
	if (!branch_has_agent_name(branch) || oid_is_zero(&offer->tip))
		return;
	offer->branch = xstrdup(branch);
	/* A transaction can move it only once, however many records claim it. */
	json_object_object_del(fetch->theirs.by_name, ref);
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
		want(&refs, fetch, LEDGER_REFS, offer->id, &offer->commit);
	if (download(fetch, &refs, err) < 0)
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
			want(&refs, fetch, BRANCH_REFS, offer->branch, &offer->tip);
	if (download(fetch, &refs, err) < 0)
		return -1;
	for (struct offer *offer = fetch->v; offer < fetch->v + fetch->nr; offer++)
		if (offer->branch && take_branch(fetch, offer, err) < 0)
			return -1;
	return 0;
}

int transfer_fetch(struct fetched *out, struct repo *repo, const char *source,
		   const struct strvec *wanted, struct error *err)
{
	AUTO(fetch) fetch = { repo, source, out };

	if (list_offers(&fetch, wanted, err) < 0 || check_all_found(&fetch, wanted, err) < 0)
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
