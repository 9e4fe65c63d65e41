#include "git-agent/ledger/record.h"

#include <bsd/stdlib.h>
#include <inttypes.h>
#include <math.h>
#include <time.h>

#include "lib/text.h"

#define DIGITS "0123456789"
#define ID_ALPHABET DIGITS "abcdefghjkmnpqrstvwxyz"
#define ID_RANDOM 6
#define BRANCH_MAX 1024
#define CLOCK_SKEW_SECONDS 300

static void add_second(struct strbuf *id, time_t when)
{
	struct tm utc;
	char second[32];

	strftime(second, sizeof(second), "%Y%m%d-%H%M%S", gmtime_r(&when, &utc));
	strbuf_addstr(id, second);
}

char *run_id_new(void)
{
	struct strbuf id = { 0 };
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	add_second(&id, now.tv_sec);
	strbuf_addf(&id, "%03ld-", now.tv_nsec / 1000000);
	for (int i = 0; i < ID_RANDOM; i++)
		strbuf_addch(&id, ID_ALPHABET[arc4random_uniform(sizeof(ID_ALPHABET) - 1)]);
	return strbuf_detach(&id);
}

bool run_id_is_valid(const char *id)
{
	size_t len = strspn(id, DIGITS "abcdefghijklmnopqrstuvwxyz-");

	return len && len <= RUN_ID_MAX && !id[len] && id[0] != '-' && id[len - 1] != '-';
}

bool run_id_is_in_future(const char *id)
{
	AUTO(strbuf) latest = { 0 };

	add_second(&latest, time(NULL) + CLOCK_SKEW_SECONDS);
	return strcmp(id, latest.buf) > 0;
}

const char *run_id_short(const char *id)
{
	const char *dash = strrchr(id, '-');

	return dash && strlen(dash + 1) >= ID_RANDOM ? dash + 1 : id;
}

bool candidate_id_is_valid(const char *text)
{
	size_t round = strspn(text, DIGITS);
	size_t number = text[round] == '.' ? strspn(text + round + 1, DIGITS) : 0;

	return round && number && round + number < 20 && !text[round + 1 + number];
}

bool branch_name_is_valid(const char *name)
{
	static const char *const banned[] = { "..", "//", "/.", "./\n", ".lock/", "@{" };
	AUTO_FREE char *framed = xasprintf("/%s/\n", name);

	for (const unsigned char *at = (const unsigned char *)name; *at; at++)
		if (*at <= ' ' || strchr("~^:?*[\\\177", *at))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(banned); i++)
		if (strstr(framed, banned[i]))
			return false;
	return strlen(name) <= BRANCH_MAX && *name != '-' && strcmp(name, "HEAD") != 0 &&
	       strcmp(name, "@") != 0;
}

static bool oid_is_valid(const char *hex)
{
	return strspn(hex, DIGITS "abcdef") == OID_DIGITS && !hex[OID_DIGITS];
}

static bool is_word(const char *text)
{
	size_t len = strspn(text, "abcdefghijklmnopqrstuvwxyz-");

	return len && len < 32 && !text[len];
}

/* A table ends with a row that has no key. */
struct field {
	const char *key;
	bool (*is_valid)(const char *text);
	bool optional;
};

static const struct field record_fields[] = {
	{ "id", run_id_is_valid, false },
	{ "status", is_word, false },
	{ "base", oid_is_valid, false },
	{ "head", oid_is_valid, true },
	{ "commit", oid_is_valid, true },
	{ "branch", branch_name_is_valid, true },
	{ 0 },
};

static const struct field candidate_fields[] = {
	{ "id", candidate_id_is_valid, false },
	{ "parent", oid_is_valid, false },
	{ "commit", oid_is_valid, true },
	{ "verdict", is_word, true },
	{ 0 },
};

static int check_fields(json_object *object, const struct field *field, struct error *err)
{
	for (; field->key; field++) {
		json_object *value = json_get(object, field->key);
		const char *text = json_get_string(value, "");

		if (!value && field->optional)
			continue;
		if (!text || strlen(text) != (size_t)json_object_get_string_len(value) ||
		    !field->is_valid(text))
			return error_set(err, "'%s' is %s", field->key,
					 value ? "not valid" : "missing");
	}
	return 0;
}

static int check_shape(json_object *record, struct error *err)
{
	if (json_get_int(record, "format", 0) != LEDGER_FORMAT)
		return error_set(err, "it names no known 'format'");
	if (check_fields(record, record_fields, err) < 0)
		return -1;
	if (!json_get_array(record, "candidates"))
		return error_set(err, "'candidates' is not a list");
	if (json_get(record, "rounds") && !json_get_array(record, "rounds"))
		return error_set(err, "'rounds' is not a list");
	json_for_each(round, json_get(record, "rounds"))
		if (!json_get_object(round, ""))
			return error_set(err, "a round is not an object");
	json_for_each(candidate, json_get(record, "candidates"))
		if (check_fields(candidate, candidate_fields, err) < 0)
			return error_prefix(err, "in a candidate");
	return 0;
}

int record_parse(json_object **out, const char *data, size_t len, struct error *err)
{
	AUTO_PTR(json) record = NULL;
	int64_t format;

	if (json_parse(&record, data, len, err) < 0)
		return error_prefix(err, "the record is damaged");
	format = json_get_int(record, "format", 0);
	if (format > LEDGER_FORMAT)
		return error_set(err,
				 "the record has format %" PRId64
				 ", and this version reads format %d; upgrade git agent",
				 format, LEDGER_FORMAT);
	if (check_shape(record, err) < 0)
		return error_prefix(err, "the record is damaged");
	*out = steal(record);
	return 0;
}

int record_read(json_object **out, struct repo *repo, const struct oid *commit, const char *id,
		struct error *err)
{
	AUTO_PTR(json) record = NULL;
	AUTO(strbuf) text = { 0 };

	if (repo_read_file(&text, repo, commit, RECORD_FILE, RECORD_MAX, err) < 0 ||
	    record_parse(&record, text.buf, text.len, err) < 0)
		return error_prefix(err, "run %s", id);
	if (!record_is(record, "id", id))
		return error_set(err, "run %s: its ref holds the record of run %s", id,
				 json_get_text(record, "id"));
	*out = steal(record);
	return 0;
}

bool record_is(json_object *object, const char *path, const char *text)
{
	return text && text_equal(json_get_string(object, path), text);
}

bool record_oid(struct oid *out, json_object *object, const char *path)
{
	return oid_parse(out, json_get_string(object, path));
}

json_object *record_candidate(json_object *record, const char *id)
{
	json_for_each(candidate, json_get(record, "candidates"))
		if (record_is(candidate, "id", id))
			return candidate;
	return NULL;
}

json_object *record_accepted(json_object *record, const char *commit)
{
	json_for_each(candidate, json_get(record, "candidates"))
		if (record_is(candidate, "commit", commit) &&
		    record_is(candidate, "verdict", "accepted"))
			return candidate;
	return NULL;
}

json_object *record_last_attempt(json_object *record)
{
	json_object *last = NULL;

	json_for_each(candidate, json_get(record, "candidates"))
		if (json_get(candidate, "commit"))
			last = candidate;
	return last;
}

size_t record_first_at_work(json_object *record, size_t from)
{
	json_object *candidates = json_get(record, "candidates");

	while (from < json_length(candidates) &&
	       json_get(json_object_array_get_idx(candidates, from), "verdict"))
		from++;
	return from;
}

char *record_describe_size(json_object *candidate)
{
	size_t files = json_length(json_get(candidate, "files"));

	if (!files)
		return xstrdup("");
	if (!json_get(candidate, "insertions"))
		return xasprintf("%zu file%s", files, files == 1 ? "" : "s");
	return xasprintf("+%" PRId64 " -%" PRId64, json_get_int(candidate, "insertions", 0),
			 json_get_int(candidate, "deletions", 0));
}

const char *record_action_subject(json_object *action)
{
	static const char *const keys[] = { "path", "command", "url", "target" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (json_get_string(action, keys[i]))
			return json_get_string(action, keys[i]);
	return json_get_text(action, "tool");
}

struct rank {
	json_object *candidate;
	int tier;    /* the result, then others that passed their gates, then the rest */
	double cost; /* the score, turned so that less is better */
	size_t order;
};

static int by_rank(const void *left, const void *right)
{
	const struct rank *a = left, *b = right;

	if (a->tier != b->tier)
		return a->tier - b->tier;
	if (a->cost != b->cost)
		return a->cost < b->cost ? -1 : 1;
	return a->order < b->order ? -1 : 1;
}

static struct rank rank_of(json_object *record, json_object *candidate, size_t order)
{
	double score = json_get_number(candidate, "score", NAN);
	bool accepted = record_is(candidate, "verdict", "accepted");
	bool passed = accepted || record_is(candidate, "verdict", "outranked") ||
		      record_is(candidate, "verdict", "no-gain");
	bool result = accepted && record_is(candidate, "commit", json_get_string(record, "commit"));

	if (!record_is(record, "config.search.goal", "minimize"))
		score = -score;
	return (struct rank){ candidate, 2 - passed - result, isnan(score) ? INFINITY : score,
			      order };
}

json_object *record_ranking(json_object *record)
{
	json_object *candidates = json_get(record, "candidates"),
		    *ranking = json_object_new_array();
	AUTO_FREE struct rank *ranks = xcalloc(json_length(candidates) + 1, sizeof(*ranks));
	size_t nr = 0;

	json_for_each(candidate, candidates) {
		ranks[nr] = rank_of(record, candidate, nr);
		nr++;
	}
	qsort(ranks, nr, sizeof(*ranks), by_rank);
	for (size_t i = 0; i < nr; i++)
		json_append(ranking, json_object_get(ranks[i].candidate));
	return ranking;
}

void record_interrupt(json_object *record)
{
	json_object *best = record_accepted(record, json_get_string(record, "commit"));
	int64_t last_won = json_get_int(best, "round", 0);

	json_for_each(candidate, json_get(record, "candidates")) {
		bool unstored = record_is(candidate, "verdict", "accepted") &&
				json_get_int(candidate, "round", 0) > last_won;

		if (json_get(candidate, "verdict") && !unstored)
			continue;
		json_set_string(candidate, "verdict", "interrupted");
		json_set_string(candidate, "reason", "the run was killed before its verdict");
	}
	json_set_string(record, "status", "interrupted");
	json_set_string(record, "stop", "signal");
	if (!json_get(record, "commit"))
		json_set(record, "branch", NULL);
}
