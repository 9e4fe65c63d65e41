#include <sys/param.h>

#include "git-agent/engine/run.h"
#include "git-agent/ledger/record.h"
#include "git-agent/worker/naming.h"
#include "lib/clock.h"

static void set_nulls(json_object *object, const char *keys)
{
	AUTO(strvec) names = { 0 };

	strvec_split(&names, keys, " ");
	strvec_for_each(name, &names)
		json_set(object, name, NULL);
}

static void set_lists(json_object *object, const char *keys)
{
	AUTO(strvec) names = { 0 };

	strvec_split(&names, keys, " ");
	strvec_for_each(name, &names)
		if (!json_get_array(object, name))
			json_set(object, name, json_object_new_array());
}

json_object *record_new(const struct engine_request *request)
{
	AUTO_FREE char *id = run_id_new(), *now = clock_timestamp();
	AUTO_FREE char *task = naming_task(request->settings);
	json_object *record = json_object_new_object();

	json_set_int(record, "format", LEDGER_FORMAT);
	json_set_string(record, "id", id);
	json_set_string(record, "task", task);
	json_set_string(record, "base", OID_HEX(&request->base));
	json_set_string(record, "head", request->head ? OID_HEX(request->head) : NULL);
	set_nulls(record, "branch commit status stop error");
	json_set_string(record, "started", now);
	set_nulls(record, "finished seconds version config sandbox launcher base_score score usage "
			  "scorer strategy");
	json_set_string(record, "branch_wanted", request->branch);
	record_reopen(record, request);
	return record;
}

void record_reopen(json_object *record, const struct engine_request *request)
{
	int finished = record_finished_rounds(record);
	bool played_out = json_get_int(record, "rounds_planned", 0) <= finished &&
			  !record_is(record, "status", "interrupted");

	json_set_string(record, "status", "running");
	json_set_string(record, "version", PACKAGE_VERSION);
	json_share(record, "config", request->settings->json);
	set_nulls(record, "stop error finished");
	if (request->more_rounds || played_out)
		json_set_int(record, "rounds_planned", finished + request->settings->search.rounds);
	set_lists(record, "feedback rounds candidates");
	if (request->feedback)
		json_append(json_get(record, "feedback"), json_new_string(request->feedback));
}

json_object *record_add_round(json_object *record, int round, const char *parent)
{
	json_object *entry = json_append(json_get(record, "rounds"), json_object_new_object());

	json_set_int(entry, "round", round);
	json_set_string(entry, "parent", parent);
	json_set(entry, "winner", NULL);
	json_set_bool(entry, "finished", false);
	set_lists(entry, "hints actions roles");
	return entry;
}

json_object *record_add_candidate(json_object *record, int round, int number, const char *parent)
{
	json_object *entry = json_append(json_get(record, "candidates"), json_object_new_object());

	json_set_stringf(entry, "id", "%d.%d", round, number);
	json_set_int(entry, "round", round);
	json_set_string(entry, "parent", parent);
	set_nulls(entry, "commit verdict");
	json_set_string(entry, "reason", "");
	set_nulls(entry, "summary score");
	json_set_bool(entry, "evaluated", false);
	json_set(entry, "metrics", json_object_new_object());
	set_lists(entry, "files hints actions roles");
	return entry;
}

void record_number_actions(json_object *entry)
{
	json_object *actions = json_get(entry, "actions");
	AUTO_FREE char *round = xasprintf("%d.0", (int)json_get_int(entry, "round", 0));
	const char *owner = json_get(entry, "id") ? json_get_text(entry, "id") : round;

	for (size_t number = json_length(actions); number > 0; number--) {
		json_object *action = json_object_array_get_idx(actions, number - 1);

		if (json_object_object_get(action, "id"))
			break;
		json_set_stringf(action, "id", "%s-%04zu", owner, number);
	}
}

const char *record_tip(json_object *record)
{
	return json_get_text(record, json_get(record, "commit") ? "commit" : "base");
}

static json_object *last_of(json_object *list)
{
	return json_length(list) ? json_object_array_get_idx(list, json_length(list) - 1) : NULL;
}

json_object *record_last_round(json_object *record)
{
	return last_of(json_get(record, "rounds"));
}

/* After a crash there can be candidates of a round that has no entry. */
int record_next_round(json_object *record)
{
	return 1 + (int)MAX(json_get_int(record_last_round(record), "round", 0),
			    json_get_int(last_of(json_get(record, "candidates")), "round", 0));
}

static bool counts(json_object *round)
{
	return json_get_int(round, "round", 0) > 0 && json_get_bool(round, "finished", false);
}

int record_finished_rounds(json_object *record)
{
	int finished = 0;

	json_for_each(round, json_get(record, "rounds"))
		finished += counts(round);
	return finished;
}

int record_rounds_without_winner(json_object *record)
{
	int in_a_row = 0;

	json_for_each(round, json_get(record, "rounds"))
		if (counts(round))
			in_a_row = json_get(round, "winner") ? 0 : in_a_row + 1;
	return in_a_row;
}

bool record_has_base_score(json_object *record)
{
	json_for_each(round, json_get(record, "rounds"))
		if (json_get_bool(round, "finished", false))
			return true;
	return false;
}
