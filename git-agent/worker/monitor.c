/* What passes between a running role and the coordinator. */
#include "git-agent/worker/work.h"
#include "lib/text.h"
#include "worktree/sandbox/pty.h"

/* Past this, live output is dropped until the coordinator reads again. The log keeps it. */
#define BACKLOG_MAX (32 * MIB)

/* Waits for one message, and gives whether that says to continue. */
static bool listen_once(struct worker *worker)
{
	AUTO_PTR(json) message = NULL;
	AUTO(result) asked = {};
	AUTO(error) err = {};

	error_ignore(channel_receive(&message, &worker->link->in, &err), &err);
	if (!message) {
		outcome_set(&worker->stop, VERDICT_INTERRUPTED, "the coordinator is gone");
	} else if (json_get(message, "stop")) {
		result_from_json(&asked, json_get(message, "stop"));
		outcome_copy(&worker->stop, &asked.outcome);
	}
	worker->pause = json_get_int(message, "pause", worker->pause);
	return json_get(message, "continue");
}

bool monitor_told_to_stop(struct worker *worker)
{
	const struct channel *in = worker->link ? &worker->link->in : NULL;

	while (in && !worker_was_stopped(worker) &&
	       (in->fd < 0 || in->start < in->pending.len ||
		poll(&(struct pollfd){ in->fd, POLLIN, 0 }, 1, 0) > 0))
		listen_once(worker);
	return worker_was_stopped(worker);
}

static void await_continue(struct worker *worker)
{
	while (!worker_was_stopped(worker) && !listen_once(worker))
		continue;
}

static enum role_order on_heard(void *data)
{
	struct worker *worker = data;

	if (monitor_told_to_stop(worker))
		return ORDER_STOP;
	return worker->pause && worker->need == NEED_NOTHING ? ORDER_PAUSE : ORDER_RUN;
}

static void on_paused(void *data)
{
	struct worker *worker = data;

	link_send(worker->link, "paused", json_object_new_int64(worker->pause));
}

static bool on_ready(void *data)
{
	struct worker *worker = data;

	if (worker->job->quiet)
		await_continue(worker);
	while (on_heard(worker) == ORDER_PAUSE) {
		on_paused(worker);
		listen_once(worker);
	}
	return !worker_was_stopped(worker);
}

/* A worker is in no job of the user's shell, so its coordinator is suspended in its place. */
static bool on_suspended(void *data)
{
	struct worker *worker = data;

	if (!worker->link) {
		terminal_suspend_job();
		return true;
	}
	link_send(worker->link, "suspended", json_object_new_boolean(true));
	await_continue(worker);
	return !monitor_told_to_stop(worker);
}

static void on_throttled(void *data, double seconds)
{
	struct worker *worker = data;

	link_post(worker->link, "throttled", json_new_number(seconds));
}

static void on_narrated(void *data, const char *lines)
{
	struct worker *worker = data;

	if (worker->link && worker->link->backlog.len < BACKLOG_MAX)
		link_post(worker->link, "narrated", json_new_string(lines));
}

static void on_printed(void *data, const char *text, size_t len)
{
	struct worker *worker = data;

	if (worker->job->kind == JOB_DIAGNOSE)
		text_print(stdout, "%.*s", (int)len, text);
	if (worker->link && worker->link->backlog.len < BACKLOG_MAX)
		link_post(worker->link, "printed", json_new_bytes(text, len));
}

static void on_troubled(void *data, const char *text)
{
	struct worker *worker = data;

	link_post(worker->link, "troubled", json_new_string(text));
	if (!worker->link)
		text_print(stderr, "note: %s\n", text);
}

struct usage monitor_spent_by_others(const struct worker *worker)
{
	const struct tally *tally = &worker->place->limits.tally;

	return (struct usage){
		.input_tokens = (int64_t)tally_read_others(tally, TALLY_TOKENS).sum,
		.usd = (double)tally_read_others(tally, TALLY_MICRODOLLARS).sum / 1e6,
	};
}

/*
 * Checks the budget over all jobs, because the coordinator may be suspended. A job that has spent
 * it alone is stopped by its own gateway instead.
 */
static const char *on_tick(void *data)
{
	struct worker *worker = data;
	const struct usage_limit *budget = &worker->settings->budget;
	struct usage all;

	link_flush(worker->link);
	if (!worker->may_spend || usage_reached(&worker->usage, budget))
		return NULL;
	all = monitor_spent_by_others(worker);
	all.input_tokens -= worker->others_before.input_tokens;
	all.usd -= worker->others_before.usd;
	usage_add(&all, &worker->usage);
	return usage_reached(&all, budget);
}

static void on_spent(void *data, const struct usage *more)
{
	struct worker *worker = data;
	const struct tally *tally = &worker->place->limits.tally;

	usage_add(&worker->usage, more);
	usage_add(&worker->spent, more);
	tally_post(tally, TALLY_TOKENS, worker->spent.input_tokens + worker->spent.output_tokens);
	tally_post(tally, TALLY_MICRODOLLARS, (uint64_t)(worker->spent.usd * 1e6));
	link_post(worker->link, "spent", usage_to_json(more));
}

struct role_monitor monitor_of(struct worker *worker)
{
	return (struct role_monitor){
		.printed = on_printed,
		.narrated = on_narrated,
		.spent = on_spent,
		.troubled = on_troubled,
		.throttled = worker->job->patient ? on_throttled : NULL,
		.suspended = on_suspended,
		.tick = on_tick,
		.heard = on_heard,
		.ready = worker->job->pausable ? on_ready : NULL,
		.paused = worker->job->pausable ? on_paused : NULL,
		.data = worker,
		.orders_fd = worker->link ? worker->link->in.fd : -1,
	};
}
