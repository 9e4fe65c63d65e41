#include "git-agent/engine/pool.h"

#include <sys/signalfd.h>

#include "git-agent/engine/cluster/cluster.h"
#include "lib/clock.h"
#include "lib/file.h"

int pool_catch_signals(struct pool *pool, struct error *err)
{
	struct sigaction hangup;
	sigset_t signals;

	sigemptyset(&signals);
	sigaddset(&signals, SIGINT);
	sigaddset(&signals, SIGTERM);
	/* Under nohup it is ignored, and stays so. */
	if (!sigaction(SIGHUP, NULL, &hangup) && hangup.sa_handler != SIG_IGN)
		sigaddset(&signals, SIGHUP);
	sigprocmask(SIG_BLOCK, &signals, NULL);
	pool->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC);
	return pool->signal_fd < 0 ? error_errno(err, "cannot catch signals") : 0;
}

struct ticket *pool_add(struct pool *pool)
{
	struct ticket *ticket = list_append(&pool->tickets, xcalloc(1, sizeof(*ticket)));

	ticket->channel = (struct channel)CHANNEL_INIT;
	return ticket;
}

static void drop_ticket(struct pool *pool, size_t index)
{
	struct ticket *ticket = pool->tickets.v[index];

	channel_release(&ticket->channel);
	process_release(&ticket->process);
	tally_clear(&ticket->tally);
	job_release(&ticket->job);
	json_object_put(ticket->role);
	outcome_release(&ticket->stop);
	free(ticket->node);
	free(ticket);
	for (pool->tickets.nr--; index < pool->tickets.nr; index++)
		pool->tickets.v[index] = pool->tickets.v[index + 1];
}

static size_t count(const struct pool *pool, enum ticket_state state)
{
	size_t found = 0;

	list_for_each(ticket, &pool->tickets)
		found += ticket->state == state;
	return found;
}

static bool is_stopped(const struct ticket *ticket)
{
	return ticket->stop.verdict != VERDICT_PENDING;
}

static void tell(struct ticket *ticket, const char *key, json_object *value)
{
	link_send(ticket->channel.fd < 0 ? NULL : &(struct link){ .out = ticket->channel.fd }, key,
		  value);
}

void pool_stop(struct ticket *ticket, const struct outcome *outcome)
{
	if (is_stopped(ticket) || ticket->state > TICKET_RUNNING)
		return;
	outcome_copy(&ticket->stop, outcome);
	tell(ticket, "stop", result_to_json(&(struct result){ ticket->stop }));
}

void pool_continue(struct ticket *ticket)
{
	tell(ticket, "continue", json_object_new_boolean(true));
}

void pool_pause(struct ticket *ticket, int64_t pause)
{
	if (ticket->pause != pause && ticket->state == TICKET_RUNNING)
		tell(ticket, "pause", json_object_new_int64(pause));
	ticket->pause = pause;
}

struct birth {
	struct pool *pool;
	struct ticket *ticket;
	int fd;
};

static int become_worker(void *data)
{
	struct birth *birth = data;
	AUTO(link) link = { .in = { .fd = birth->fd }, .out = birth->fd };
	struct workplace place = *birth->pool->place;

	/* A sandbox, or a job on a cluster, is ended in good order when `link` closes. */
	process_linger(true);
	repo_close_objects(place.repo);
	place.limits.tally = birth->ticket->tally;
	return birth->pool->launcher->serve(&place, &birth->ticket->job, &link);
}

static int give_slot(struct pool *pool, struct ticket *ticket, struct error *err)
{
	AUTO_FREE bool *taken = xcalloc(pool->tickets.nr, sizeof(*taken));

	if (!pool->tally && fd_from_memory(&pool->tally, "", 0, err) < 0)
		return -1;
	list_for_each(other, &pool->tickets)
		if (other->tally.fd && other->tally.slot < pool->tickets.nr)
			taken[other->tally.slot] = true;
	ticket->process.fd[1] = ticket->tally.fd = pool->tally;
	while (taken[ticket->tally.slot])
		ticket->tally.slot++;
	tally_clear(&ticket->tally);
	return 0;
}

static int start(struct pool *pool, struct ticket *ticket, struct error *err)
{
	AUTO_CLOSE int theirs = -1;
	int ends[2];

	if ((pool->most > 1 || pool->has_extra) && give_slot(pool, ticket, err) < 0)
		return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot start a worker");
	ticket->channel.fd = ends[0];
	ticket->process.fd[0] = theirs = ends[1];
	ticket->process.new_session = ticket->process.bound = true;
	ticket->job.usage = ticket->usage = *pool->usage;
	ticket->state = TICKET_RUNNING;
	return process_fork(&ticket->process, become_worker,
			    &(struct birth){ pool, ticket, theirs }, err);
}

/* A job that runs alone waits for all others, their cleaning up included. */
static struct ticket *next_to_start(const struct pool *pool)
{
	struct ticket *alone = NULL;
	size_t running = 0;

	list_for_each(ticket, &pool->tickets) {
		if (ticket->extra && ticket->state == TICKET_QUEUED && !is_stopped(ticket))
			return ticket;
		running += !ticket->extra && ticket->state == TICKET_RUNNING;
	}
	if (running >= pool->most)
		return NULL;
	list_for_each(ticket, &pool->tickets)
		if (ticket->alone && ticket->state != TICKET_QUEUED)
			return NULL;
	list_for_each(ticket, &pool->tickets) {
		if (ticket->state != TICKET_QUEUED || is_stopped(ticket) ||
		    (ticket->job.kind == JOB_PROPOSE && clock_now() < pool->held))
			continue;
		if (!ticket->alone)
			return ticket;
		if (!alone)
			alone = ticket;
	}
	return count(pool, TICKET_QUEUED) == pool->tickets.nr ? alone : NULL;
}

static void lose(struct result *result, struct ticket *ticket, const char *cause)
{
	channel_release(&ticket->channel);
	result->lost = true;
	if (cause)
		outcome_set(&result->outcome, VERDICT_ROLE_ERROR, "its worker failed: %s", cause);
	else
		outcome_set(&result->outcome, VERDICT_ROLE_ERROR, "its worker died with status %d",
			    process_wait(&ticket->process));
}

/* Whether a job that runs, or was stopped in the queue, has something to say now. */
static bool take_event(struct event *event, struct ticket *ticket)
{
	AUTO(error) err = {};

	if (ticket->state == TICKET_QUEUED)
		outcome_copy(&event->result.outcome, &ticket->stop);
	else if (channel_next(&event->message, &ticket->channel, &err) < 0 ||
		 (!event->message && ticket->channel.fd < 0))
		lose(&event->result, ticket, err.message);
	else if (json_get(event->message, "result"))
		result_from_json(&event->result, json_get(event->message, "result"));
	else if (!event->message)
		return false;
	event->ticket = ticket;
	event->kind =
		event->result.outcome.verdict == VERDICT_PENDING ? EVENT_MESSAGE : EVENT_RESULT;
	if (event->kind == EVENT_RESULT)
		ticket->state = TICKET_ANSWERED;
	return true;
}

static void dismiss_answered(struct pool *pool)
{
	for (size_t i = pool->tickets.nr; i--;) {
		struct ticket *ticket = pool->tickets.v[i];

		if (ticket->state == TICKET_ANSWERED) {
			tell(ticket, "done", json_object_new_boolean(true));
			ticket->state = TICKET_LEAVING;
		}
		if (ticket->state == TICKET_LEAVING && ticket->channel.fd < 0)
			drop_ticket(pool, i);
	}
}

/* Gives how many descriptors were ready, or -1. */
static int wait_for_news(struct event *event, struct pool *pool, double deadline)
{
	AUTO_FREE struct pollfd *fds = xcalloc(pool->tickets.nr + 1, sizeof(*fds));
	struct signalfd_siginfo info;
	size_t nr = 1, at = 1;
	int ready;

	/* poll() refuses more entries than the limit on open files, so queued jobs stay out. */
	fds[0] = (struct pollfd){ pool->signal_fd, POLLIN, 0 };
	list_for_each(ticket, &pool->tickets)
		if (ticket->channel.fd >= 0)
			fds[nr++] = (struct pollfd){ ticket->channel.fd, POLLIN, 0 };
	ready = TEMP_FAILURE_RETRY(poll(fds, nr, clock_poll_timeout(deadline)));
	if (fds[0].revents && read(pool->signal_fd, &info, sizeof(info)) == sizeof(info))
		*event = (struct event){ EVENT_SIGNAL, .signal = (int)info.ssi_signo };
	list_for_each(ticket, &pool->tickets)
		if (ticket->channel.fd >= 0 && fds[at++].revents)
			channel_fill(&ticket->channel);
	return ready;
}

int pool_wait(struct event *event, struct pool *pool, double deadline, struct error *err)
{
	assert(count(pool, TICKET_QUEUED) || count(pool, TICKET_RUNNING));
	for (;;) {
		struct ticket *next;
		int ready;

		dismiss_answered(pool);
		list_for_each(ticket, &pool->tickets)
			if ((ticket->state == TICKET_RUNNING ||
			     (ticket->state == TICKET_QUEUED && is_stopped(ticket))) &&
			    take_event(event, ticket))
				return 0;
		while ((next = next_to_start(pool)))
			if (start(pool, next, err) < 0)
				return -1;
		ready = wait_for_news(event, pool, deadline);
		if (ready < 0)
			return error_errno(err, "poll failed");
		if (!ready || event->kind == EVENT_SIGNAL)
			return 0;
	}
}

void event_release(struct event *event)
{
	json_object_put(event->message);
	result_release(&event->result);
}

void pool_finish(struct pool *pool)
{
	dismiss_answered(pool);
	list_for_each(ticket, &pool->tickets)
		if (ticket->state == TICKET_LEAVING)
			process_wait(&ticket->process);
}

void pool_release(struct pool *pool)
{
	while (pool->tickets.nr)
		drop_ticket(pool, pool->tickets.nr - 1);
	free(pool->tickets.v);
	close_fd(&pool->signal_fd);
	if (pool->tally)
		close(pool->tally);
}

static int prepare_here(struct workplace *place, UNUSED const struct oid *base, struct error *err)
{
	return workplace_equip(place, err);
}

static const struct launcher launchers[] = {
	{ "local", .local = true, .prepare = prepare_here, .serve = worker_serve },
	{ "slurm", .prepare = cluster_prepare, .serve = cluster_submit },
};

const struct launcher *launcher_of(const struct settings *settings)
{
	for (size_t i = 0; i < ARRAY_SIZE(launchers); i++)
		if (text_equal(launchers[i].name, json_get_string(settings->launcher, "kind")))
			return &launchers[i];
	return launchers;
}
