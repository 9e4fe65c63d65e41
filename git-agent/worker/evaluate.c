/* The job that judges a commit. */
#include "git-agent/worker/work.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "roles/protocol.h"
#include "worktree/snapshot/cache.h"

#define REASON_MAX 1000
#define METRICS_MAX (64 * KIB)

/* A commit under evaluation. */
struct subject {
	struct oid commit;
	json_object *input;
	struct patch patch;
	struct series scores;
};

static void subject_release(struct subject *subject)
{
	json_object_put(subject->input);
	patch_release(&subject->patch);
	free(subject->scores.v);
}

static int subject_open(struct subject *subject, struct worker *worker, const struct oid *commit,
			struct error *err)
{
	int fd;

	subject->commit = *commit;
	subject->input = json_copy(worker->job->input);
	json_set_string(subject->input, "candidate_commit", OID_HEX(commit));
	if (cache_open_unnamed(&fd, err) < 0)
		return -1;
	return patch_begin(&subject->patch, fd, worker->place->repo, &worker->job->parent, commit,
			   err);
}

static void note_metrics(struct result *result, json_object *metrics)
{
	if (!metrics || strlen(json_compact(metrics)) > METRICS_MAX)
		return;
	if (!result->metrics)
		result->metrics = json_object_new_object();
	json_object_object_foreach(metrics, name, value)
		json_share(result->metrics, name, value);
}

/* Adds one evaluator's output to the result. False if the evaluator did not pass the change. */
static bool weigh(struct worker *worker, const struct role_def *def, const struct role_result *role)
{
	AUTO_FREE char *said = text_one_line(json_get_text(role->output, "reason"), REASON_MAX);
	const char *objection = role->end == ROLE_EXITED
					? role->reason
					: protocol_objection(role->output, def->file_arguments);

	if (role->end != ROLE_EXITED && worker_role_failed(worker, role))
		return false;
	worker_keep_tail(worker, role);
	worker->result.killed = role_was_killed(role);
	note_metrics(&worker->result, json_get_object(role->output, "metrics"));
	if (objection)
		outcome_set(&worker->result.outcome, VERDICT_FAILED_GATE, "%s%s%s", objection,
			    *said ? ": " : "", said);
	else if (*said)
		text_replace(&worker->result.outcome.reason, said);
	return !objection;
}

/* A reviewing model can read `git log`, so it gets a commit without the executor's message. */
static int commit_for(struct oid *out, struct worker *worker, const struct subject *subject,
		      const struct role_def *def, struct error *err)
{
	struct repo *repo = worker->place->repo;
	struct oid tree;

	*out = subject->commit;
	if (!def->agent || oid_equal(&worker->job->parent, &subject->commit))
		return 0;
	if (repo_tree_of(&tree, repo, &subject->commit, err) < 0)
		return -1;
	return repo_commit(out, repo, &tree, &worker->job->parent, 1, "The change under review\n",
			   err);
}

/*
 * The last score given counts, but once the best has a score, every other comes
 * from the same evaluator in the same way. Otherwise a linter's count could stand
 * in for a benchmark that printed none, or code under test write a `fitness`.
 */
static void take_score(double *score, struct worker *worker, size_t index,
		       const struct role_def *def, const struct role_result *role)
{
	const char *pinned = worker->job->scorer;
	bool prints =
		worker->settings->search.goal != GOAL_NONE && !def->agent && !def->file_arguments;
	const struct {
		const char *channel;
		double score;
	} given[] = {
		{ "stdout", prints ? protocol_printed_score(strbuf_str(&role->out)) : NAN },
		{ "fitness", json_get_number(role->output, "fitness", NAN) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(given); i++) {
		AUTO_FREE char *scorer =
			xasprintf("%s of evaluator %zu", given[i].channel, index + 1);

		if (isnan(given[i].score) || (pinned && strcmp(pinned, scorer) != 0))
			continue;
		*score = given[i].score;
		text_replace(&worker->result.scorer, scorer);
	}
}

/* Runs the chain of evaluators once. Each has a fresh worktree, so none can rig the next. */
static int run_chain(double *score, struct worker *worker, struct subject *subject,
		     const char *label, struct error *err)
{
	const struct role_list *chain = &worker->settings->roles[ROLE_EVALUATOR];

	for (size_t i = 0; i < chain->nr; i++) {
		struct role_call call = {
			.kind = ROLE_EVALUATOR,
			.def = &chain->v[i],
			.input = subject->input,
			.patch = &subject->patch,
		};
		AUTO_FREE char *name = i ? xasprintf("%sevaluator-%zu", label, i + 1)
					 : xasprintf("%sevaluator", label);
		AUTO(role_result) role = { 0 };
		struct oid commit;

		if (commit_for(&commit, worker, subject, call.def, err) < 0 ||
		    worker_visit(&role, worker, &call, &commit, name, err) < 0)
			return -1;
		if (!weigh(worker, call.def, &role))
			return 0;
		take_score(score, worker, i, call.def, &role);
	}
	return 0;
}

static void fail_unscored(struct worker *worker)
{
	const char *pinned = worker->job->scorer;
	AUTO_FREE char *last = text_last_line(worker->result.output_tail ?: "");
	AUTO_FREE char *shown = text_one_line(last, 60);

	worker->result.unscored = true;
	outcome_set(&worker->result.outcome, VERDICT_ROLE_ERROR,
		    "there is no score: the %s must give a finite number; the last line was '%s'",
		    pinned ? pinned : "evaluator's 'fitness' or last line of stdout", shown);
}

static int measure(struct worker *worker, struct subject *subject, const char *label,
		   struct error *err)
{
	const struct search_settings *search = &worker->settings->search;
	AUTO_FREE char *prefix =
		label ? xasprintf("%s-%zu-", label, subject->scores.nr + 1) : xstrdup("");
	double score = NAN;

	if (run_chain(&score, worker, subject, prefix, err) < 0)
		return -1;
	if (!worker_has_failed(worker) && isnan(score) && search->goal != GOAL_NONE &&
	    !search->evolution)
		fail_unscored(worker);
	if (!worker_has_failed(worker))
		*ARRAY_APPEND(subject->scores.v, subject->scores.nr) = score;
	return 0;
}

static int measure_rival(struct worker *worker, struct subject *rival, struct error *err)
{
	if (measure(worker, rival, "best", err) < 0)
		return -1;
	if (worker_has_failed(worker) && !worker_was_stopped(worker))
		outcome_set(&worker->result.outcome, VERDICT_NO_GAIN,
			    "the current best could not be measured again: %s",
			    outcome_reason(&worker->result.outcome));
	return 0;
}

int work_evaluate(struct worker *worker, struct error *err)
{
	const struct job *job = worker->job;
	bool rivalled = !oid_is_zero(&job->rival);
	const char *label = rivalled || job->repeat > 1 ? "sample" : NULL;
	AUTO(subject) subject = { .patch = PATCH_INIT };
	AUTO(subject) rival = { .patch = PATCH_INIT };
	double began = clock_now();
	int turn = 0;

	assert(job->repeat > 0);
	if (subject_open(&subject, worker, &job->commit, err) < 0 ||
	    (rivalled && subject_open(&rival, worker, &job->rival, err) < 0))
		return -1;
	/* In the order ABBA ABBA, so that a drifting machine favours neither. */
	for (; turn < job->repeat * (1 + rivalled) && !worker_has_failed(worker); turn++)
		if ((rivalled && (turn + 1) & 2 ? measure_rival(worker, &rival, err)
						: measure(worker, &subject, label, err)) < 0)
			return -1;
	worker->result.seconds = (clock_now() - began - worker->preparing) / turn;
	if (!worker_has_failed(worker))
		worker->result.score = series_mean(&subject.scores);
	if (label) {
		worker->result.samples = (struct samples){ subject.scores, rival.scores };
		subject.scores = rival.scores = (struct series){ 0 };
	}
	return 0;
}
