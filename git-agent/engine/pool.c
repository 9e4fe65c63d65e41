#include "git-agent/engine/pool.h"

#include <poll.h>
#include <signal.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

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

struct job *pool_add(struct pool *pool, json_object *request, void *owner, bool exclusive)
{
	struct job *job = xcalloc(1, sizeof(*job));

	*job = (struct job){
		.request = request,
		.owner = owner,
		.exclusive = exclusive,
		.channel = CHANNEL_INIT,
	};
	/* NOLINTNEXTLINE(bugprone-sizeof-expression): the elements are pointers */
	*ARRAY_APPEND(pool->jobs, pool->nr) = job;
	return job;
}

static void drop_job(struct pool *pool, size_t index)
{
	struct job *job = pool->jobs[index];

	channel_release(&job->channel);
	process_release(&job->process);
	tally_clear(&job->tally);
	json_object_put(job->request);
	json_object_put(job->role);
	json_object_put(job->stop);
	free(job);
	for (pool->nr--; index < pool->nr; index++)
		pool->jobs[index] = pool->jobs[index + 1];
}

static size_t count(const struct pool *pool, unsigned state)
{
	size_t found = 0;

	for (size_t i = 0; i < pool->nr; i++)
		found += pool->jobs[i]->state == state;
	return found;
}

bool pool_is_busy(const struct pool *pool)
{
	return count(pool, JOB_QUEUED) || count(pool, JOB_RUNNING);
}

static void tell(struct job *job, const char *key, json_object *value)
{
	link_send(job->channel.fd < 0 ? NULL : &(struct link){ .out = job->channel.fd }, key,
		  value);
}

void pool_stop(struct job *job, const char *verdict, const char *reason)
{
	if (job->stop || job->state > JOB_RUNNING)
		return;
	job->stop = json_object_new_object();
	give_verdict(job->stop, verdict, "%s", reason);
	tell(job, "stop", json_object_get(job->stop));
}

struct birth {
	struct pool *pool;
	struct job *job;
	int fd;
};

static int become_worker(void *data)
{
	struct birth *birth = data;
	AUTO(link) link = { .in = { .fd = birth->fd }, .out = birth->fd };

	struct workplace place = *birth->pool->place;

	/* A sandbox, or a job on a cluster, is ended in good order when `link` closes. */
	process_linger(true);
	repo_after_fork(place.repo);
	place.limits.tally = birth->job->tally;
	return birth->pool->launcher(&place, birth->job->request, &link);
}

static int give_slot(struct pool *pool, struct job *job, struct error *err)
{
	AUTO_FREE bool *taken = xcalloc(pool->nr, sizeof(*taken));

	if (!pool->tally && fd_from_memory(&pool->tally, "", 0, err) < 0)
		return -1;
	for (size_t i = 0; i < pool->nr; i++)
		if (pool->jobs[i]->tally.fd && pool->jobs[i]->tally.slot < pool->nr)
			taken[pool->jobs[i]->tally.slot] = true;
	job->process.fd[1] = job->tally.fd = pool->tally;
	while (taken[job->tally.slot])
		job->tally.slot++;
	tally_clear(&job->tally);
	return 0;
}

static int start(struct pool *pool, struct job *job, struct error *err)
{
	AUTO_CLOSE int theirs = -1;
	int ends[2];

	if (pool->most > 1 && give_slot(pool, job, err) < 0)
		return -1;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot start a worker");
	job->channel.fd = ends[0];
	job->process.fd[0] = theirs = ends[1];
	job->process.new_session = job->process.bound = true;
	job->usage = *pool->usage;
	json_set(job->request, "usage", usage_to_json(pool->usage));
	job->state = JOB_RUNNING;
	return process_fork(&job->process, become_worker, &(struct birth){ pool, job, theirs },
			    err);
}

/* An exclusive job waits for all others, their cleaning up included. */
static struct job *next_to_start(const struct pool *pool)
{
	struct job *exclusive = NULL;

	if (count(pool, JOB_RUNNING) >= pool->most)
		return NULL;
	for (size_t i = 0; i < pool->nr; i++)
		if (pool->jobs[i]->exclusive && pool->jobs[i]->state != JOB_QUEUED)
			return NULL;
	for (size_t i = 0; i < pool->nr; i++) {
		struct job *job = pool->jobs[i];

		if (job->state != JOB_QUEUED || job->stop)
			continue;
		if (!job->exclusive)
			return job;
		if (!exclusive)
			exclusive = job;
	}
	return count(pool, JOB_QUEUED) == pool->nr ? exclusive : NULL;
}

static json_object *result_message(json_object *result)
{
	json_object *message = json_object_new_object();

	json_set(message, "result", result);
	return message;
}

static json_object *lost_message(struct job *job, const char *cause)
{
	json_object *result = json_object_new_object();

	channel_release(&job->channel);
	if (cause)
		give_verdict(result, "role-error", "its worker failed: %s", cause);
	else
		give_verdict(result, "role-error", "its worker died with status %d",
			     process_wait(&job->process));
	json_set_bool(result, "lost", true);
	return result_message(result);
}

static json_object *next_message(struct job *job)
{
	AUTO(error) err = { 0 };
	json_object *message;

	if (job->state == JOB_QUEUED && job->stop)
		return result_message(json_object_get(job->stop));
	if (job->state != JOB_RUNNING)
		return NULL;
	if (channel_next(&message, &job->channel, &err) < 0)
		return lost_message(job, err.message);
	return message || job->channel.fd >= 0 ? message : lost_message(job, NULL);
}

static bool take_message(struct pool_event *event, struct pool *pool)
{
	for (size_t i = 0; i < pool->nr; i++) {
		event->message = next_message(pool->jobs[i]);
		if (!event->message)
			continue;
		event->job = pool->jobs[i];
		if (json_get(event->message, "result"))
			event->job->state = JOB_ANSWERED;
		return true;
	}
	return false;
}

static void dismiss_answered(struct pool *pool)
{
	for (size_t i = pool->nr; i--;) {
		struct job *job = pool->jobs[i];

		if (job->state == JOB_ANSWERED) {
			tell(job, "done", json_object_new_boolean(true));
			job->state = JOB_LEAVING;
		}
		if (job->state == JOB_LEAVING && job->channel.fd < 0)
			drop_job(pool, i);
	}
}

/* Gives how many descriptors were ready, or -1. */
static int wait_for_news(struct pool_event *event, struct pool *pool, double deadline)
{
	AUTO_FREE struct pollfd *fds = xcalloc(pool->nr + 1, sizeof(*fds));
	struct signalfd_siginfo info;
	size_t nr = 1;
	int ready;

	/* poll() refuses more entries than the limit on open files, so queued jobs stay out. */
	fds[0] = (struct pollfd){ pool->signal_fd, POLLIN, 0 };
	for (size_t i = 0; i < pool->nr; i++)
		if (pool->jobs[i]->channel.fd >= 0)
			fds[nr++] = (struct pollfd){ pool->jobs[i]->channel.fd, POLLIN, 0 };
	ready = TEMP_FAILURE_RETRY(poll(fds, nr, clock_poll_timeout(deadline)));
	if (fds[0].revents && read(pool->signal_fd, &info, sizeof(info)) == sizeof(info))
		event->signal = (int)info.ssi_signo;
	for (size_t i = 0, at = 1; i < pool->nr; i++)
		if (pool->jobs[i]->channel.fd >= 0 && fds[at++].revents)
			channel_fill(&pool->jobs[i]->channel);
	return ready;
}

int pool_next(struct pool_event *event, struct pool *pool, double deadline, struct error *err)
{
	for (;;) {
		struct job *job;
		int ready;

		dismiss_answered(pool);
		if (take_message(event, pool))
			return 0;
		while ((job = next_to_start(pool)))
			if (start(pool, job, err) < 0)
				return -1;
		ready = wait_for_news(event, pool, deadline);
		if (ready < 0)
			return error_errno(err, "poll failed");
		if (!ready || event->signal)
			return 0;
	}
}

void pool_event_release(struct pool_event *event)
{
	json_object_put(event->message);
}

void pool_finish(struct pool *pool)
{
	dismiss_answered(pool);
	for (size_t i = 0; i < pool->nr; i++)
		if (pool->jobs[i]->state == JOB_LEAVING)
			process_wait(&pool->jobs[i]->process);
}

void pool_release(struct pool *pool)
{
	while (pool->nr)
		drop_job(pool, pool->nr - 1);
	free(pool->jobs);
	close_fd(&pool->signal_fd);
	if (pool->tally)
		close(pool->tally);
}
