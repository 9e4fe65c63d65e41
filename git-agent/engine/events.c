#include <math.h>
#include <signal.h>

#include "git-agent/engine/input.h"
#include "git-agent/engine/run.h"
#include "git-agent/hints/hints.h"
#include "lib/clock.h"
#include "lib/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"
#define HINTED_TAIL (64 * KIB)

json_object *run_submit(struct run *run, struct track *track, const char *kind, const char *commit)
{
	const struct search *search = &run->settings->search;
	const char *parent = json_get_text(run->tracks->entry, "parent");
	json_object *request = job_new(kind, run->record, run->round, track->number, commit);
	bool evaluates = !strcmp(kind, "evaluate");
	bool alone = evaluates && search->goal != GOAL_NONE && !search->parallel_scoring;
	pool_add(&run->pool, request, track, alone && !run->remote);

	json_set_string(request, "parent", parent);
	json_share(request, "observation", run->observation);
	json_share(request, "scorer", json_get(run->record, "scorer"));
	input_add(request, run->settings, run->record, parent);
	progress_set_activity(&run->progress, &track->row,
			      evaluates ? "awaits evaluator" : "queued", false);
	if (run_is_halted(run))
		run_halt(run, run->stop);
	return request;
}

/* The set-up is the round's, whichever candidate's worker came to run it. */
static struct track *track_of_role(struct run *run, const struct job *job)
{
	return text_equal(json_get_string(job->role, "role"), "setup") ? run->tracks : job->owner;
}

static char *file_of_role(struct run *run, const struct job *job, const char *suffix)
{
	return xasprintf("%d.%d/%s%s", run->round, track_of_role(run, job)->number,
			 json_get_text(job->role, "name"), suffix);
}

static int on_placed(struct run *run, struct job *job, json_object *value, UNUSED struct error *err)
{
	json_object *sandbox = json_get(run->record, "sandbox");
	struct track *track = job->owner;

	if (!record_is(sandbox, "backend", "none"))
		json_set_string(sandbox, "backend", json_get_string(value, "backend"));
	json_set_string(sandbox, "worktree", json_get_string(value, "worktree"));
	json_share(job->request, "placed", value);
	if (!json_get(track->entry, "commit")) {
		json_set_string(track->entry, "node", json_get_string(value, "node"));
		json_set_string(track->entry, "job", json_get_string(value, "job"));
	}
	return 0;
}

static int on_printed(struct run *run, struct job *job, json_object *value, struct error *err)
{
	AUTO_FREE char *file = file_of_role(run, job, ".log");
	struct track *track = job->owner;

	progress_printed(&run->progress, &track->row, json_get_text(value, ""));
	/* This is for onlookers, and a role may have filled the disk for a moment. */
	if (job->role)
		error_ignore(live_note_output(run->live, file, json_get_text(value, ""), err), err);
	return 0;
}

static int on_spent(struct run *run, struct job *job, json_object *value, struct error *err)
{
	struct usage more = usage_from_json(value);
	struct track *track = job->owner;

	usage_add(&run->usage, &more);
	usage_add(&job->usage, &more);
	track->row.tokens += more.input_tokens + more.output_tokens;
	json_set(run->record, "usage", usage_to_json(&run->usage));
	return live_note_key(run->live, "usage", err);
}

static int store_file(struct run *run, const struct job *job, const char *suffix, const char *text,
		      struct error *err)
{
	AUTO_FREE char *file = file_of_role(run, job, suffix);

	return live_add_file(run->live, file, text, strlen(text), err);
}

static int store_files(struct run *run, const struct job *job, json_object *ended,
		       struct error *err)
{
	json_object *output = json_get(ended, "output");

	if (store_file(run, job, ".log", json_get_text(ended, "log"), err) < 0 ||
	    store_file(run, job, ".input.json", json_readable(json_get(ended, "input")), err) < 0)
		return -1;
	return output ? store_file(run, job, ".output.json", json_readable(output), err) : 0;
}

static void add_role_entry(struct run *run, const struct job *job, json_object *ended)
{
	json_object *roles = json_get(track_of_role(run, job)->entry, "roles");
	json_object *role = json_append(roles, json_object_new_object());
	struct usage usage = usage_from_json(json_get(ended, "usage"));
	AUTO_FREE char *file = file_of_role(run, job, "");

	json_set_string(role, "role", json_get_text(job->role, "role"));
	json_set_int(role, "exit", json_get_int(ended, "exit", 0));
	json_set_number(role, "seconds", round(json_get_number(ended, "seconds", 0) * 1e3) / 1e3);
	json_set(role, "usage", usage_to_json(&usage));
	json_set_string(role, "file", file);
	if (json_get_string(ended, "agent"))
		json_set_string(role, "agent", json_get_string(ended, "agent"));
	if (json_get(job->request, "placed"))
		json_set_string(role, "node", json_get_string(job->request, "placed.node"));
}

static void add_actions(json_object *entry, const struct job *job, json_object *ended)
{
	json_for_each(action, json_get(ended, "actions")) {
		if (!json_get_object(action, ""))
			continue;
		json_object_object_del(action, "id");
		json_share(action, "role", json_get(job->role, "role"));
		json_append(json_get(entry, "actions"), json_object_get(action));
	}
	record_number_actions(entry);
}

/* Many clients print only the status of a refused request, so its reason is read as well. */
static void add_hints(json_object *hints, json_object *ended)
{
	AUTO(strbuf) text = { 0 };

	strbuf_addstr(&text, text_tail(json_get_text(ended, "log"), HINTED_TAIL));
	json_for_each(action, json_get(ended, "actions"))
		if (json_get(action, "url") &&
		    text_equal(json_get_string(action, "effect"), "deny"))
			strbuf_addf(&text, "\n%s", json_get_text(action, "reason"));
	hints_find(hints, strbuf_str(&text));
}

static int on_ended(struct run *run, struct job *job, json_object *value, struct error *err)
{
	struct track *track = track_of_role(run, job), *owner = job->owner;

	if (!job->role)
		return 0;
	add_role_entry(run, job, value);
	add_actions(track->entry, job, value);
	if (json_get_bool(value, "failed", false))
		add_hints(json_get(track->entry, "hints"), value);
	progress_role_ended(&run->progress, &owner->row, (int)json_get_int(value, "exit", 0));
	progress_set_activity(&run->progress, &owner->row, "preparing", false);
	if (store_files(run, job, value, err) < 0)
		return -1;
	json_object_put(steal(job->role));
	return track->number ? live_note_candidate(run->live, track->entry, err) : 0;
}

/* Of a role whose worker died, what it printed last is all that there is. */
static int end_lost_role(struct run *run, struct job *job, struct error *err)
{
	AUTO_PTR(json) ended = json_object_new_object();
	const struct track *track = job->owner;

	json_set_int(ended, "exit", 128 + SIGKILL);
	json_set_number(ended, "seconds", clock_now() - track->row.since);
	json_set_string(ended, "log", strbuf_str(&track->row.recent));
	return on_ended(run, job, ended, err);
}

static int on_phase(struct run *run, struct job *job, json_object *value, struct error *err)
{
	struct track *track = job->owner;

	/* Another attempt begins. */
	if (end_lost_role(run, job, err) < 0)
		return -1;
	progress_set_activity(&run->progress, &track->row, json_get_text(value, ""), false);
	return 0;
}

static int on_started(struct run *run, struct job *job, json_object *value, struct error *err)
{
	const char *name = json_get_text(value, "name");
	struct track *track = job->owner;

	if (!*name || name[strspn(name, NAME_CHARACTERS)])
		return error_set(err, "a worker named a role '%s'", name);
	json_object_put(job->role);
	job->role = json_object_get(value);
	progress_set_activity(&run->progress, &track->row, name, true);
	return 0;
}

static int on_result(struct run *run, struct job *job, json_object *value, struct error *err)
{
	const char *error = json_get_string(value, "error");
	struct track *track = job->owner;

	if (!error && end_lost_role(run, job, err) < 0)
		return -1;
	progress_set_activity(&run->progress, &track->row, NULL, false);
	if (!error)
		return 0;
	track->troubled = true;
	if (!run->trouble)
		run->trouble = xstrdup(error);
	give_verdict(value, "role-error", "%s", error);
	hints_find(json_get(track->entry, "hints"), error);
	if (json_get_bool(value, "fatal", false))
		run_halt(run, "error");
	return 0;
}

static int on_message(struct run *run, struct job *job, json_object *message, struct error *err)
{
	static const struct {
		const char *key;
		int (*handle)(struct run *run, struct job *job, json_object *value,
			      struct error *err);
	} handlers[] = {
		{ "printed", on_printed }, { "phase", on_phase }, { "placed", on_placed },
		{ "started", on_started }, { "spent", on_spent }, { "ended", on_ended },
		{ "result", on_result },
	};

	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		if (json_get(message, handlers[i].key))
			return handlers[i].handle(run, job, json_get(message, handlers[i].key),
						  err);
	return 0;
}

static double earliest(double a, double b)
{
	return a == 0 ? b : b == 0 ? a : fmin(a, b);
}

int run_save(struct run *run, struct error *err)
{
	run->unsaved = false;
	run->checkpoint = clock_now() + CHECKPOINT_SECONDS;
	json_set_number(run->record, "seconds", round(run_seconds(run) * 1e3) / 1e3);
	return live_commit(run->live, err);
}

/* In a long round, gives finished candidates a ref and tells the journal how long it has been. */
static int checkpoint(struct run *run, struct error *err)
{
	if (clock_now() < run->checkpoint)
		return 0;
	run->checkpoint = clock_now() + CHECKPOINT_SECONDS;
	if (run->unsaved)
		return run_save(run, err);
	json_set_number(run->record, "seconds", round(run_seconds(run)));
	return run->settings->total_time > 0 ? live_note_key(run->live, "seconds", err) : 0;
}

int run_await(json_object **result, struct job **job, struct run *run, struct error *err)
{
	*result = NULL;
	while (!*result && pool_is_busy(&run->pool)) {
		double deadline = earliest(progress_refresh(&run->progress), run_deadline(run));
		AUTO(pool_event) event = { 0 };

		if (checkpoint(run, err) < 0 ||
		    pool_next(&event, &run->pool, earliest(deadline, run->checkpoint), err) < 0 ||
		    (event.signal && run_take_signal(run, event.signal, err) < 0) ||
		    (event.job && on_message(run, event.job, event.message, err) < 0))
			return -1;
		run_check_limits(run);
		*job = event.job;
		*result = json_object_get(json_get(event.message, "result"));
	}
	return 0;
}
