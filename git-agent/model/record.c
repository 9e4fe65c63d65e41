#include "git-agent/model/record.h"

#define ACTIVITY_FIELDS(type)                                   \
	ARRAY_FIELD(type, "hints", activity.hints),             \
		ARRAY_FIELD(type, "actions", activity.actions), \
		LIST_FIELD(type, "roles", activity.turns, turn_shape)

/* clang-format off */
static const struct shape turn_shape = STORED_SHAPE(struct turn,
	FIELD(struct turn, "role", role),
	FIELD(struct turn, "exit", exit),
	FIELD(struct turn, "seconds", seconds),
	FIELD(struct turn, "usage", usage),
	FIELD(struct turn, "file", file),
	FIELD(struct turn, "agent", agent, .optional = true),
	FIELD(struct turn, "node", node, .optional = true));

static const struct shape candidate_shape = STORED_SHAPE(struct candidate,
	FIELD(struct candidate, "id", id),
	FIELD(struct candidate, "round", round),
	FIELD(struct candidate, "parent", parent),
	FIELD(struct candidate, "commit", commit),
	WORD_FIELD(struct candidate, "verdict", outcome.verdict, verdicts),
	FIELD(struct candidate, "reason", outcome.reason),
	FIELD(struct candidate, "summary", summary),
	FIELD(struct candidate, "nothing_to_do", nothing_to_do, .optional = true),
	FIELD(struct candidate, "score", score),
	FIELD(struct candidate, "evaluated", evaluated),
	FIELD(struct candidate, "metrics", metrics),
	FIELD(struct candidate, "files", files),
	ACTIVITY_FIELDS(struct candidate),
	FIELD(struct candidate, "began", began),
	FIELD(struct candidate, "ended", ended),
	FIELD(struct candidate, "node", node, .optional = true),
	FIELD(struct candidate, "job", job, .optional = true),
	FIELD(struct candidate, "left_out", left_out),
	FIELD(struct candidate, "output_tail", output_tail, .optional = true),
	FIELD(struct candidate, "insertions", insertions, .optional = true),
	FIELD(struct candidate, "deletions", deletions, .optional = true),
	FIELD(struct candidate, "samples", samples, .optional = true),
	FIELD(struct candidate, "confirmed", confirmed, .optional = true),
	WORD_FIELD(struct candidate, "source", source, sources, .optional = true),
	FIELD(struct candidate, "from", from, .optional = true),
	FIELD(struct candidate, "base", base, .optional = true),
	FINDINGS_FIELDS(struct candidate));

static const struct shape round_shape = STORED_SHAPE(struct round,
	FIELD(struct round, "round", number),
	FIELD(struct round, "parent", parent),
	FIELD(struct round, "winner", winner),
	FIELD(struct round, "finished", finished),
	ACTIVITY_FIELDS(struct round),
	FIELD(struct round, "reason", reason),
	FIELD(struct round, "samples", samples),
	FIELD(struct round, "goal_reached", goal_reached, .optional = true));

static const struct shape sandbox_shape = SHAPE(struct run_sandbox,
	FIELD(struct run_sandbox, "backend", backend),
	FIELD(struct run_sandbox, "worktree", worktree));

static const struct shape run_shape = STORED_SHAPE(struct run,
	FIELD(struct run, "format", format),
	FIELD(struct run, "id", id),
	FIELD(struct run, "task", task),
	FIELD(struct run, "base", base),
	FIELD(struct run, "head", head),
	FIELD(struct run, "first_base", first_base, .optional = true),
	FIELD(struct run, "base_branch", base_branch, .optional = true),
	FIELD(struct run, "branch", branch),
	FIELD(struct run, "commit", commit),
	WORD_FIELD(struct run, "status", status, statuses),
	WORD_FIELD(struct run, "stop", stop, stops),
	FIELD(struct run, "error", error),
	FIELD(struct run, "started", started),
	FIELD(struct run, "finished", finished),
	FIELD(struct run, "seconds", seconds),
	FIELD(struct run, "worker_seconds", worker_seconds),
	FIELD(struct run, "version", version),
	FIELD(struct run, "config", config),
	OBJECT_FIELD(struct run, "sandbox", sandbox, sandbox_shape),
	FIELD(struct run, "launcher", launcher),
	FIELD(struct run, "base_score", base_score),
	FIELD(struct run, "score", score),
	FIELD(struct run, "base_passed", base_passed),
	FIELD(struct run, "noisy", noisy, .optional = true),
	FIELD(struct run, "validated", validation.passed, .optional = true),
	FIELD(struct run, "validation_reason", validation.reason, .optional = true),
	FIELD(struct run, "validation_samples", validation.samples, .optional = true),
	FIELD(struct run, "usage", usage),
	FIELD(struct run, "scorer", scorer),
	FIELD(struct run, "strategy", strategy),
	FIELD(struct run, "branch_wanted", branch_wanted),
	FIELD(struct run, "rounds_planned", rounds_planned),
	FIELD(struct run, "resumed_at", resumed_at, .optional = true),
	FIELD(struct run, "part_round", part_round),
	FIELD(struct run, "feedback", feedback),
	FIELD(struct run, "comments", comments, .optional = true),
	LIST_FIELD(struct run, "rounds", rounds, round_shape),
	LIST_FIELD(struct run, "candidates", candidates, candidate_shape),
	FIELD(struct run, "branch_note", branch_note, .optional = true));
/* clang-format on */

static bool is_oid(const char *hex)
{
	return strspn(hex, "0123456789abcdef") == OID_DIGITS && !hex[OID_DIGITS];
}

static bool is_word(const char *text)
{
	size_t len = strspn(text, "abcdefghijklmnopqrstuvwxyz-");

	return len && len < 32 && !text[len];
}

/* A key whose value may reach git's arguments. A table ends with a row that has no key. */
struct name_check {
	const char *key;
	bool (*is_valid)(const char *text);
	bool optional;
};

static const struct name_check run_names[] = {
	{ "id", run_id_is_valid, false },
	{ "status", is_word, false },
	{ "base", is_oid, false },
	{ "head", is_oid, true },
	{ "first_base", is_oid, true },
	{ "commit", is_oid, true },
	{ "branch", branch_name_is_valid, true },
	{ "branch_wanted", branch_name_is_valid, true },
	{ "base_branch", branch_name_is_valid, true },
	{},
};

static const struct name_check candidate_names[] = {
	{ "id", candidate_id_is_valid, false },
	{ "parent", is_oid, false },
	{ "commit", is_oid, true },
	{ "base", is_oid, true },
	{ "from", candidate_id_is_valid, true },
	{ "verdict", is_word, true },
	{},
};

static int check_names(json_object *object, const struct name_check *check, struct error *err)
{
	for (; check->key; check++) {
		json_object *value = json_get(object, check->key);
		const char *text = json_get_string(value, "");

		if (!value && check->optional)
			continue;
		if (!text || strlen(text) != (size_t)json_object_get_string_len(value) ||
		    !check->is_valid(text))
			return error_set(err, "'%s' is %s", check->key,
					 value ? "not valid" : "missing");
	}
	return 0;
}

/* It may be missing. */
static int check_list(json_object *object, const char *key, struct error *err)
{
	if (json_get(object, key) && !json_get_array(object, key))
		return error_set(err, "'%s' is not a list", key);
	json_for_each(item, json_get(object, key))
		if (!json_get_object(item, ""))
			return error_set(err, "an item of '%s' is not an object", key);
	return 0;
}

static int check_record(json_object *record, struct error *err)
{
	if (json_get_int(record, "format", 0) != RECORD_FORMAT)
		return error_set(err, "it names no known 'format'");
	if (check_names(record, run_names, err) < 0)
		return -1;
	if (!json_get_array(record, "candidates"))
		return error_set(err, "'candidates' is not a list");
	if (check_list(record, "rounds", err) < 0)
		return -1;
	json_for_each(round, json_get(record, "rounds"))
		if (check_list(round, "roles", err) < 0)
			return error_prefix(err, "in a round");
	json_for_each(candidate, json_get(record, "candidates"))
		if (check_names(candidate, candidate_names, err) < 0 ||
		    check_list(candidate, "roles", err) < 0)
			return error_prefix(err, "in a candidate");
	return 0;
}

int record_from_json(struct run **out, json_object *json, struct error *err)
{
	int64_t format = json_get_int(json, "format", 0);

	if (format > RECORD_FORMAT)
		return error_set(err,
				 "the record has format %" PRId64
				 ", and this version reads format %d; upgrade git agent",
				 format, RECORD_FORMAT);
	if (check_record(json, err) < 0)
		return error_prefix(err, "the record is damaged");
	*out = xcalloc(1, sizeof(**out));
	codec_read(*out, json, &run_shape);
	return 0;
}

int record_parse(struct run **out, const char *data, size_t len, struct error *err)
{
	AUTO_PTR(json) json = NULL;

	if (json_parse(&json, data, len, err) < 0)
		return error_prefix(err, "the record is damaged");
	return record_from_json(out, json, err);
}

json_object *record_to_json(const struct run *run)
{
	assert(!run->stand_in || !run->candidates.nr);
	return codec_write(run, &run_shape);
}

json_object *record_candidate_to_json(const struct candidate *candidate)
{
	return codec_write(candidate, &candidate_shape);
}

json_object *record_round_to_json(const struct round *round)
{
	return codec_write(round, &round_shape);
}

json_object *record_head_to_json(const struct run *run)
{
	struct run head = *run;

	head.rounds.nr = head.candidates.nr = 0;
	return record_to_json(&head);
}

void record_forget_candidate(struct run *run, size_t index)
{
	static const struct candidate nobody = { "0.0", .source = SOURCE_ATTEMPT,
						 .outcome.verdict = VERDICT_NO_CHANGE,
						 .settled = true };

	if (!run->stand_in) {
		run->stand_in = xcalloc(1, sizeof(nobody));
		*run->stand_in = nobody;
		/* What was read holds every candidate once more. */
		if (run->stored)
			json_set(run->stored, "candidates", json_object_new_array());
	}
	codec_release(run->candidates.v[index], &candidate_shape);
	free(run->candidates.v[index]);
	run->candidates.v[index] = run->stand_in;
}

void run_free(struct run *run)
{
	size_t kept = 0;

	if (!run)
		return;
	list_for_each(candidate, &run->candidates)
		if (candidate != run->stand_in)
			run->candidates.v[kept++] = candidate;
	run->candidates.nr = kept;
	free(run->stand_in);
	codec_release(run, &run_shape);
	free(run);
}
