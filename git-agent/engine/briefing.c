#include "git-agent/engine/briefing.h"

#include "git-agent/search/rank.h"
#include "worktree/repo/patch.h"

/* An input is stored and sent in one message, and this leaves room for the rest of that. */
#define METRICS_BYTES_MAX (16 * MIB)
#define BEST_MAX 3
#define PATCH_MAX (2 * KIB)
#define PATCHES_MAX (16 * KIB)
/* Files are compared whole, and the coordinator does nothing else meanwhile. */
#define PATCH_FILE_MAX (256 * KIB)

void briefing_release(struct briefing *briefing)
{
	candidates_release(&briefing->waiting);
	candidates_release(&briefing->recent);
	candidates_release(&briefing->best);
	json_object_put(briefing->origins);
}

size_t briefing_mark_wanted(struct briefing *briefing, size_t end)
{
	const struct candidates *lists[] = { &briefing->waiting, &briefing->recent,
					     &briefing->best };

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++)
		list_for_each(candidate, lists[i])
			candidate->wanted = true;
	if (briefing->latest)
		briefing->latest->wanted = true;
	return MIN(end, briefing->seen);
}

/* The id of the candidate whose executor made this one's change. */
static const char *author_of(const struct candidate *candidate)
{
	return candidate->source == SOURCE_MERGE && candidate->from ? candidate->from
								    : candidate->id;
}

static bool same_change(const struct candidate *a, const struct candidate *b)
{
	return text_equal(author_of(a), author_of(b));
}

/* One entry tells what became of a change: its winner, or else its last merge. */
static void add_recent(struct candidates *recent, struct candidate *candidate, size_t most)
{
	AUTO(candidates) before = *recent;

	list_for_each(other, &before)
		if (same_change(other, candidate) && !candidate_is_accepted(candidate) &&
		    (candidate_is_accepted(other) || candidate->source != SOURCE_MERGE))
			candidate = other;
	*recent = (struct candidates){};
	list_for_each(other, &before)
		if (!same_change(other, candidate))
			list_append(recent, other);
	list_append(recent, candidate);
	if (recent->nr > most)
		memmove(recent->v, recent->v + 1, --recent->nr * sizeof(*recent->v));
}

/* Keeps one candidate for each change and for each score, where a winner goes first. */
static void add_best(struct candidates *best, const struct run *run, struct candidate *candidate)
{
	AUTO(candidates) ranking = {};
	struct run few = *run;

	list_append(best, candidate);
	few.candidates = *best;
	rank_candidates(&ranking, &few, 0);
	candidates_release(best);
	list_for_each(next, &ranking) {
		bool wanted = best->nr < BEST_MAX;

		list_for_each(other, &ranking)
			wanted &= other->score.value != next->score.value ||
				  candidate_is_accepted(next) || !candidate_is_accepted(other);
		list_for_each(kept, best)
			wanted &=
				kept->score.value != next->score.value && !same_change(kept, next);
		if (wanted)
			list_append(best, next);
	}
}

static void take_finished(struct briefing *briefing, const struct run *run,
			  struct candidate *candidate, const struct search_settings *settings)
{
	briefing->latest = candidate;
	briefing->since_win = candidate_is_accepted(candidate) ? 0 : briefing->since_win + 1;
	add_recent(&briefing->recent, candidate, settings->history);
	/* Scores from before the branch was changed or moved cannot be compared with later ones. */
	if (candidate_is_branch(candidate))
		candidates_release(&briefing->best);
	if (settings->history && settings->goal != GOAL_NONE && candidate->score.known &&
	    verdict_passed_gates(candidate->outcome.verdict))
		add_best(&briefing->best, run, candidate);
}

/* Takes in the candidates that have finished, of the rounds before `round`. */
static void catch_up(struct briefing *briefing, const struct run *run, int round,
		     const struct search_settings *settings)
{
	AUTO(candidates) unsettled = briefing->waiting;

	briefing->waiting = (struct candidates){};
	while (briefing->seen < run->candidates.nr)
		list_append(&unsettled, run->candidates.v[briefing->seen++]);
	list_for_each(candidate, &unsettled)
		if (candidate->outcome.verdict != VERDICT_PENDING && candidate->round < round)
			take_finished(briefing, run, candidate, settings);
		else
			list_append(&briefing->waiting, candidate);
}

/* Roles know a candidate by its id after the run's. A NULL `id` gives null. */
static void set_id(json_object *object, const char *key, const struct run *run, const char *id)
{
	AUTO_FREE char *whole = id ? xasprintf("%s-%s", run->id, id) : NULL;

	json_set_string(object, key, whole);
}

static json_object *public_metrics(const struct candidate *candidate)
{
	const struct strvec *private = &candidate->findings.private_metrics;
	json_object *metrics =
		private->nr ? json_copy(candidate->metrics) : json_object_get(candidate->metrics);

	strvec_for_each(name, private)
		if (json_is_object(metrics))
			json_object_object_del(metrics, name);
	return metrics;
}

json_object *briefing_describe(const struct run *run, const struct candidate *candidate,
			       bool summary)
{
	/* A record of release 0.1 does not say whether an evaluator read a hidden file. */
	bool unknown = candidate->evaluated && candidate->findings.private == NOT_ASKED &&
		       json_length(json_get(run->config, "paths.hide"));
	json_object *entry = json_object_new_object();

	set_id(entry, "run_id", run, candidate->id);
	json_set_bool(entry, verdicts[VERDICT_ACCEPTED].name, candidate_is_accepted(candidate));
	json_set_string(entry, "summary", summary && candidate->summary ? candidate->summary : "");
	json_set_string(entry, "verdict", verdicts[candidate->outcome.verdict].name);
	json_set(entry, "score", score_to_json(candidate->score));
	json_set(entry, "metrics", unknown ? json_object_new_object() : public_metrics(candidate));
	if (unknown || candidate->findings.private == SAID_YES) {
		json_set_string(entry, "reason", "the evaluator's output is private");
		json_set_string(entry, "output_tail", "");
	} else if (summary || candidate->evaluated) {
		/* Where no evaluator spoke, these quote the executor. */
		json_set_string(entry, "reason", candidate->outcome.reason);
		json_set_string(entry, "output_tail", candidate->output_tail);
	}
	return entry;
}

/*
 * The id of the candidate that made `commit`, or NULL for the base. A lane may start from one
 * that is still being measured, and that may yet lose.
 */
static const char *maker_of(const struct briefing *briefing, const struct run *run,
			    const struct oid *commit)
{
	const struct candidate *found = briefing->best.nr ? briefing->best.v[0] : NULL;

	/* In a long stall, a search of the run would have far to go. */
	if (oid_equal(commit, &run->base))
		return NULL;
	if (found && oid_equal(&found->commit, commit))
		return found->id;
	found = NULL;
	for (size_t i = run->candidates.nr; i--;) {
		if (!oid_equal(&run->candidates.v[i]->commit, commit))
			continue;
		found = run->candidates.v[i];
		if (found->state == CANDIDATE_CONFIRMING || candidate_has_won(run, found))
			break;
	}
	return found ? found->id : NULL;
}

/*
 * A change that touches a hidden path gets no patch at all: the file that it deletes may be
 * the one that it hides. Nor does one that cannot be read, which is no reason to end a search.
 */
static void add_patch(json_object *origin, const struct briefing *briefing, const struct oid *from,
		      const struct oid *to)
{
	AUTO(changes) changes = {};
	AUTO(strbuf) patch = {};
	AUTO(error) unread = {};
	const char *end;

	if (!briefing->policy || changes_list(&changes, briefing->repo, from, to, &unread) < 0)
		return;
	for (size_t i = 0; i < changes.nr; i++)
		if (!policy_is_visible(briefing->policy, changes.v[i].path))
			return;
	if (patch_add_readable(&patch, briefing->repo, &changes, PATCH_MAX, PATCH_FILE_MAX,
			       &unread) < 0)
		return;
	end = memrchr(strbuf_str(&patch), '\n', MIN(patch.len, PATCH_MAX));
	if (!end)
		return;
	json_set(origin, "patch", json_new_bytes(patch.buf, end + 1 - patch.buf));
	json_set_bool(origin, "patch_cut", patch.len > PATCH_MAX);
}

/* What one job is told, as it is put together. */
struct telling {
	struct briefing *briefing;
	const struct run *run;
	json_object *origins; /* those that this job used; the others are forgotten */
	size_t room;	      /* for patches */
};

/* Adds what a candidate was built on and, while there is room, what it changed in that. */
static void add_origin(json_object *entry, struct telling *telling,
		       const struct candidate *candidate)
{
	const struct run *run = telling->run;
	json_object *origin =
		json_object_object_get(telling->origins, candidate->id)
			?: json_object_object_get(telling->briefing->origins, candidate->id);
	bool executed = candidate->source == SOURCE_EXECUTOR, fits = telling->room >= PATCH_MAX;

	if (origin) {
		json_share(telling->origins, candidate->id, origin);
	} else {
		origin = json_set(telling->origins, candidate->id, json_object_new_object());
		set_id(origin, "built_on", run,
		       candidate->from && executed
			       ? candidate->from
			       : maker_of(telling->briefing, run, &candidate->parent));
		if (candidate->source == SOURCE_MERGE)
			set_id(origin, "merge_of", run, candidate->from);
		if (fits && candidate_has_commit(candidate))
			add_patch(origin, telling->briefing,
				  executed ? candidate_start(run, candidate) : &candidate->parent,
				  &candidate->commit);
	}
	json_for_each_member(key, value, origin)
		if (fits || !starts_with(key, "patch"))
			json_share(entry, key, value);
	telling->room -= MIN(telling->room, strlen(json_get_text(entry, "patch")));
}

/* The best get their patches first, and then the newest. */
static void add_origins(struct briefing *briefing, struct job *job, const struct run *run,
			const struct candidate *own)
{
	struct telling telling = { briefing, run, json_object_new_object(), PATCHES_MAX };
	json_object *best = json_set(job->input, "best", json_object_new_array());
	json_object *recent = json_get(job->input, "history");
	size_t from = briefing->recent.nr;

	set_id(job->input, "built_on", run,
	       own && own->from ? own->from : maker_of(briefing, run, &job->commit));
	list_for_each(candidate, &briefing->best)
		add_origin(json_append(best, briefing_describe(run, candidate, true)), &telling,
			   candidate);
	for (size_t i = json_length(recent); i--;)
		add_origin(json_object_array_get_idx(recent, i), &telling,
			   briefing->recent.v[--from]);
	json_object_put(briefing->origins);
	briefing->origins = telling.origins;
}

static json_object *describe_recent(const struct candidates *recent, const struct run *run,
				    bool summaries)
{
	json_object *entries = json_object_new_array();
	size_t start = recent->nr, bytes = 0;

	while (start && bytes < METRICS_BYTES_MAX)
		bytes += strlen(json_compact(recent->v[--start]->metrics));
	for (size_t i = start; i < recent->nr; i++)
		json_append(entries, briefing_describe(run, recent->v[i], summaries));
	return entries;
}

/* Of the last round's winner, or else of the last candidate that finished. */
static json_object *latest_evaluation(const struct briefing *briefing, const struct run *run,
				      const struct search_settings *settings)
{
	const struct candidate *latest = briefing->latest, *winner = run_winner(run);
	json_object *evaluation;
	bool passed;

	if (!latest)
		return json_object_new_object();
	if (winner && (briefing->steady ? briefing->since_win < (size_t)settings->branches
					: winner->round == latest->round))
		latest = winner;
	evaluation = briefing_describe(run, latest, true);
	json_set(evaluation, "fitness", score_to_json(latest->score));
	passed = verdict_passed_gates(latest->outcome.verdict);
	json_set_bool(evaluation, "hard_gates_passed", passed);
	json_set_string(evaluation, "recommendation", passed ? "accept" : "reject");
	return evaluation;
}

void briefing_tell(struct briefing *briefing, struct job *job, const struct run *run,
		   const struct candidate *own, const struct search_settings *settings)
{
	bool after_round = job->kind == JOB_GOAL_EVALUATOR;

	catch_up(briefing, run, briefing->steady ? INT_MAX : job->round + after_round, settings);
	json_set(job->input, "history", describe_recent(&briefing->recent, run, !job_judges(job)));
	if (job->kind == JOB_PROPOSE || job->kind == JOB_STRATEGIST)
		add_origins(briefing, job, run, own);
	if (after_round || job->kind == JOB_STRATEGIST)
		json_set(job->input, "latest_evaluation",
			 latest_evaluation(briefing, run, settings));
}
