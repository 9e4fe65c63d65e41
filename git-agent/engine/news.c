#include "git-agent/engine/events.h"

#include "git-agent/hints/hints.h"
#include "git-agent/worker/keep.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "worktree/sandbox/pty.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789_-"
#define HINTED_TAIL (64 * KIB)
/* Whatever a provider says, a new candidate tries again after this long. */
#define HELD_SECONDS_MAX 3600

struct candidate *served_by_role(const struct ticket *ticket)
{
	return json_get_bool(ticket->role, "shared", false) ? NULL : ticket->candidate;
}

static struct activity *activity_of(const struct ticket *ticket, struct candidate *candidate)
{
	return candidate ? &candidate->activity : &ticket->round->activity;
}

/* Such as "2.3", or "2.0" for the round. */
static char *owner_of_role(const struct ticket *ticket)
{
	return xasprintf("%d.%d", ticket->job.round,
			 served_by_role(ticket) ? ticket->job.candidate : 0);
}

static char *file_of_role(const struct ticket *ticket, const char *suffix)
{
	AUTO_FREE char *owner = owner_of_role(ticket);

	return xasprintf("%s/%s%s", owner, json_get_text(ticket->role, "name"), suffix);
}

static int on_placed(const struct audience *to, struct ticket *ticket, json_object *value,
		     UNUSED struct error *err)
{
	struct candidate *candidate = ticket->candidate;

	run_note_sandbox(to->run, json_get_string(value, "backend"),
			 json_get_string(value, "worktree"));
	text_replace(&ticket->node, json_get_string(value, "node"));
	if (candidate && !candidate_has_commit(candidate)) {
		text_replace(&candidate->node, ticket->node);
		text_replace(&candidate->job, json_get_string(value, "job"));
	}
	return 0;
}

static int on_started(const struct audience *to, struct ticket *ticket, json_object *value,
		      struct error *err)
{
	const char *name = json_get_text(value, "name");

	if (!*name || name[strspn(name, NAME_CHARACTERS)])
		return error_set(err, "a worker named a role '%s'", name);
	json_replace(&ticket->role, value);
	ticket->waits = ticket->job.quiet;
	to->progress->muted |= json_get_bool(value, "terminal", false);
	progress_set_phase(to->progress, ticket->row, name, true);
	return 0;
}

static int show(const struct audience *to, struct ticket *ticket, const char *suffix,
		const char *text, struct error *err)
{
	AUTO_FREE char *file = file_of_role(ticket, suffix);

	/* This is for onlookers, and a role may have filled the disk for a moment. */
	if (ticket->role)
		error_ignore(live_note_output(to->live, file, text, err), err);
	return 0;
}

static int on_printed(const struct audience *to, struct ticket *ticket, json_object *value,
		      struct error *err)
{
	if (!json_get(ticket->role, "agent"))
		progress_printed(to->progress, ticket->row, json_get_text(value, ""));
	return show(to, ticket, LOG_SUFFIX, json_get_text(value, ""), err);
}

static int on_narrated(const struct audience *to, struct ticket *ticket, json_object *value,
		       struct error *err)
{
	progress_narrated(to->progress, ticket->row, json_get_text(value, ""));
	return show(to, ticket, VIEW_SUFFIX, json_get_text(value, ""), err);
}

static int on_suspended(UNUSED const struct audience *to, struct ticket *ticket,
			UNUSED json_object *value, UNUSED struct error *err)
{
	terminal_suspend_job();
	pool_continue(ticket);
	return 0;
}

static int on_paused(UNUSED const struct audience *to, struct ticket *ticket, json_object *value,
		     UNUSED struct error *err)
{
	ticket->paused = json_get_int(value, "", 0);
	return 0;
}

static int on_throttled(const struct audience *to, struct ticket *ticket, json_object *value,
			UNUSED struct error *err)
{
	double seconds = MIN(json_get_number(value, "", 0), HELD_SECONDS_MAX);
	AUTO_FREE char *wait = clock_format_duration(seconds);

	if (clock_now() > to->pool->held)
		progress_say(to->progress, "[%s] the model's provider limits the rate; waiting %s",
			     ticket->row->label, wait);
	to->pool->held = MAX(to->pool->held, clock_now() + seconds);
	search_throttled(to->search, ticket->candidate);
	return 0;
}

static int on_troubled(const struct audience *to, struct ticket *ticket, json_object *value,
		       UNUSED struct error *err)
{
	progress_say(to->progress, "[%s] %s: %s", ticket->row->label,
		     json_get_string(ticket->role, "name") ?: "note", json_get_text(value, ""));
	return 0;
}

static int on_spent(const struct audience *to, struct ticket *ticket, json_object *value,
		    struct error *err)
{
	struct usage more = usage_from_json(value);

	usage_add(&to->run->usage, &more);
	usage_add(&ticket->usage, &more);
	ticket->row->tokens += more.input_tokens + more.output_tokens;
	return live_note_usage(to->live, err);
}

static int store_file(struct live *live, const struct ticket *ticket, const char *suffix,
		      const char *text, struct error *err)
{
	AUTO_FREE char *file = file_of_role(ticket, suffix);

	return live_add_file(live, file, text, strlen(text), err);
}

/* Many clients print only the status of a refused request, so its reason is read as well. */
static void add_hints(json_object *hints, json_object *ended)
{
	AUTO(strbuf) text = {};

	strbuf_addstr(&text, text_tail(json_get_text(ended, "log"), HINTED_TAIL));
	json_for_each(action, json_get(ended, "actions"))
		if (json_get(action, "url") &&
		    text_equal(json_get_string(action, "effect"), effect_name(EFFECT_DENY)))
			strbuf_addf(&text, "\n%s", json_get_text(action, "reason"));
	hints_find(hints, strbuf_str(&text));
}

static int on_ended(const struct audience *to, struct ticket *ticket, json_object *value,
		    struct error *err)
{
	struct candidate *candidate = served_by_role(ticket);
	json_object *output = json_get(value, "output");
	AUTO_FREE char *owner = owner_of_role(ticket);

	if (!ticket->role)
		return 0;
	keep_turn(activity_of(ticket, candidate), owner, ticket->node, ticket->role, value);
	if (json_get_bool(value, "failed", false))
		add_hints(activity_of(ticket, candidate)->hints, value);
	progress_role_ended(to->progress, ticket->row, (int)json_get_int(value, "exit", 0));
	progress_set_phase(to->progress, ticket->row, "preparing", false);
	if (json_get_bool(ticket->role, "terminal", false))
		progress_unmute(to->progress);
	if ((*json_get_text(value, "view") &&
	     store_file(to->live, ticket, VIEW_SUFFIX, json_get_text(value, "view"), err) < 0) ||
	    store_file(to->live, ticket, LOG_SUFFIX, json_get_text(value, "log"), err) < 0 ||
	    store_file(to->live, ticket, ".input.json", json_readable(json_get(value, "input")),
		       err) < 0 ||
	    (output &&
	     store_file(to->live, ticket, ".output.json", json_readable(output), err) < 0))
		return -1;
	json_replace(&ticket->role, NULL);
	return candidate ? live_note_candidate(to->live, candidate, err) : 0;
}

/* Of a role whose worker died, what it printed last is all that there is. */
static int end_lost_role(const struct audience *to, struct ticket *ticket, struct error *err)
{
	AUTO_PTR(json) ended = json_object_new_object();

	json_set_int(ended, "exit", 128 + SIGKILL);
	json_set_number(ended, "seconds", clock_now() - ticket->row->since);
	json_set_string(ended, "log", strbuf_str(&ticket->row->recent));
	return on_ended(to, ticket, ended, err);
}

/* A phase while a role runs means that its node was lost, and that another attempt begins. */
static int on_phase(const struct audience *to, struct ticket *ticket, json_object *value,
		    struct error *err)
{
	if (end_lost_role(to, ticket, err) < 0)
		return -1;
	progress_set_phase(to->progress, ticket->row, json_get_text(value, ""), false);
	return 0;
}

int news_take_message(const struct audience *to, struct ticket *ticket, json_object *message,
		      struct error *err)
{
	static const struct {
		const char *key;
		int (*handle)(const struct audience *to, struct ticket *ticket, json_object *value,
			      struct error *err);
	} handlers[] = {
		{ "printed", on_printed },     { "phase", on_phase },
		{ "placed", on_placed },       { "started", on_started },
		{ "spent", on_spent },	       { "ended", on_ended },
		{ "troubled", on_troubled },   { "narrated", on_narrated },
		{ "suspended", on_suspended }, { "paused", on_paused },
		{ "throttled", on_throttled },
	};

	for (size_t i = 0; i < ARRAY_SIZE(handlers); i++)
		if (json_get(message, handlers[i].key))
			return handlers[i].handle(to, ticket, json_get(message, handlers[i].key),
						  err);
	return 0;
}

int news_take_result(const struct audience *to, struct ticket *ticket, const struct result *result,
		     struct error *err)
{
	if (result->error)
		hints_find(activity_of(ticket, ticket->candidate)->hints, result->error);
	else if (end_lost_role(to, ticket, err) < 0)
		return -1;
	progress_set_phase(to->progress, ticket->row, NULL, false);
	return 0;
}
