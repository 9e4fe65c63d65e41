/*
 * Having a node work on one job, and trying another if that node is lost. If the coordinator
 * dies, this process stops the node's executor and leaves its work for recovery.
 */
#include "git-agent/engine/cluster/cluster.h"
#include "git-agent/ledger/files.h"
#include "git-agent/ledger/salvage.h"
#include "git-agent/worker/keep.h"
#include "lib/clock.h"
#include "lib/file.h"
#include "lib/text.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/cache.h"

#define ATTEMPTS 3

/* How long a worker may take to end a role and send its work, before its node counts as lost. */
#define GRACE_SECONDS 60

struct submission {
	const struct workplace *place;
	struct job *job;
	struct link *home;
	bool answered; /* the coordinator has its result, or is gone */
	bool greeted;  /* a worker has started on some node */
	int spool;     /* of salvage.h, until a proposal's result is in it; else -1 */
	json_object *stop;
	struct strbuf complaint; /* srun's last */
};

/* One allocation. */
struct attempt {
	struct submission *submission;
	struct process srun;
	struct link node;
	int errors;
	struct strvec included;
	json_object *work; /* for the spool */
	bool placed;
	double deadline; /* or 0 */
};

static void answer(struct submission *submission, json_object *result)
{
	link_send(submission->home, "result", result);
	submission->answered = true;
}

static void answer_error(struct submission *submission, const struct error *err, bool fatal)
{
	AUTO(result) result = { .fatal = fatal };

	result_set_error(&result, err->message);
	answer(submission, result_to_json(&result));
}

static int on_hello(struct attempt *attempt, json_object *hello, struct error *err)
{
	struct submission *submission = attempt->submission;
	AUTO_PTR(json) envelope = NULL;
	struct cache_key key;

	submission->greeted = true;
	if (strcmp(json_get_text(hello, "version"), PACKAGE_VERSION) != 0) {
		error_store(err, 0, false,
			    "node '%s' has git agent %s and this machine " PACKAGE_VERSION
			    "; install the same version on both",
			    json_get_text(hello, "node"), json_get_text(hello, "version"));
	} else if (!worktree_list_included(&attempt->included, &key, submission->place->repo,
					   err)) {
		envelope = envelope_seal(submission->place, submission->job);
		json_set_string(envelope, "included", attempt->included.nr ? key.hex : NULL);
		link_send(submission->home, "phase", json_new_string("preparing"));
		return channel_send(attempt->node.out, envelope, err);
	}
	answer_error(submission, err, true);
	return 0;
}

static int on_included(struct attempt *attempt, struct error *err)
{
	AUTO(process) tar = { .dir = attempt->submission->place->repo->top };
	AUTO(strbuf) paths = {};
	AUTO_CLOSE int list = -1;

	paths_join(&paths, &attempt->included);
	strvec_push(&tar.env, "TAR_OPTIONS");
	strvec_pushl(&tar.argv, "tar", "-cf", "-", "--format=posix", "--null", "-T", "-", NULL);
	if (fd_from_memory(&list, paths.buf, paths.len, err) < 0 ||
	    stream_send(attempt->node.out, list, err) < 0)
		return -1;
	if (!stream_send_output(attempt->node.out, &tar, &paths, err) || err->errnum == EPIPE)
		return 0;
	error_prepend(err, ".worktreeinclude");
	answer_error(attempt->submission, err, true);
	return 0;
}

/* Adds the line if `hex` is a commit that we have too. */
static void add_revision(struct strbuf *revisions, struct repo *repo, const char *format,
			 const char *hex)
{
	AUTO(error) err = {};
	struct oid commit, tree;

	if (oid_parse(&commit, hex) && !repo_tree_of(&tree, repo, &commit, &err))
		strbuf_addf(revisions, format, hex);
}

/* The node gets no history below the base, so an older base only lets us leave out its files. */
static int on_want(struct attempt *attempt, json_object *message, struct error *err)
{
	struct repo *repo = attempt->submission->place->repo;
	AUTO(strbuf) revisions = {};

	add_revision(&revisions, repo, "--shallow %s\n", OID_HEX(&attempt->submission->job->base));
	json_for_each(commit, json_get(message, "want"))
		add_revision(&revisions, repo, "%s\n", json_get_string(commit, ""));
	json_for_each(commit, json_get(message, "have"))
		add_revision(&revisions, repo, "^%s\n", json_get_string(commit, ""));
	add_revision(&revisions, repo, "^%s^{tree}\n", json_get_string(message, "like"));
	return pack_send(attempt->node.out, repo, &revisions, err);
}

/* The user's clone of the submodule that has this commit, or NULL. */
static const char *find_clone(const struct attempt *attempt, const char *commit)
{
	const struct modules *modules = &attempt->submission->place->modules;

	for (size_t i = 0; i < modules->commits.nr; i++)
		if (!strcmp(modules->commits.v[i], commit))
			return modules->clones.v[i];
	return NULL;
}

static int on_module(struct attempt *attempt, const char *commit, struct error *err)
{
	const char *path = find_clone(attempt, commit);
	AUTO(strbuf) revisions = {};
	AUTO_PTR(repo) clone = NULL;

	if (!path)
		return error_set(err, "the node asks for a submodule that the base lacks");
	if (repo_open(&clone, path, err) < 0)
		return -1;
	strbuf_addf(&revisions, "--shallow %s\n%s\n", commit, commit);
	return pack_send(attempt->node.out, clone, &revisions, err);
}

static void pass_stop(struct attempt *attempt)
{
	attempt->deadline = clock_now() + GRACE_SECONDS;
	link_send(&attempt->node, "stop", json_object_get(attempt->submission->stop));
}

static int on_filter(struct attempt *attempt, json_object *request, struct error *err)
{
	const char *path = find_clone(attempt, json_get_text(request, "module"));
	AUTO_PTR(repo) clone = NULL;

	if ((path && repo_open(&clone, path, err) < 0) ||
	    filter_answer(&attempt->node, clone ?: attempt->submission->place->repo, request, err) <
		    0)
		return -1;
	/* The filter may have read it in the worker's place. */
	if (attempt->submission->stop)
		pass_stop(attempt);
	return 0;
}

/* Commits work that went on from an attempt in that one's place, as a local worker does. */
static int fold_attempt(struct result *result, const struct submission *submission,
			struct error *err)
{
	const struct job *job = submission->job;
	AUTO_PTR(policy) policy = NULL;
	AUTO(capture) capture = {};
	struct keeping keeping = { .repo = submission->place->repo,
				   .run = job->run,
				   .task = json_get_text(job->input, "goal.objective"),
				   .parent = &job->parent,
				   .secrets = &(struct secrets){} };

	*ARRAY_APPEND(capture.parents, capture.parents_nr) = job->commit;
	if (policy_compile(&policy, &submission->place->settings->config.policy, NULL, err) < 0 ||
	    repo_tree_of(&capture.tree, keeping.repo,
			 oid_is_zero(&result->commit) ? &job->commit : &result->commit, err) < 0)
		return -1;
	keeping.policy = policy;
	return keep_capture(result, &capture, &keeping, err);
}

static bool has_executed(const struct attempt *attempt)
{
	return text_equal(json_get_string(attempt->work, "started.role"), role_name(ROLE_EXECUTOR));
}

/* A node's commit must have the job's commit as its only parent. This may replace the result. */
static int take_result(struct attempt *attempt, json_object *message, struct error *err)
{
	const struct submission *submission = attempt->submission;
	const struct job *job = submission->job;
	AUTO(commit_info) commit = {};
	AUTO(result) result = {};

	result_from_json(&result, json_get(message, "result"));
	if (!oid_is_zero(&result.commit)) {
		if (repo_read_commit(&commit, submission->place->repo, &result.commit, err) < 0)
			return -1;
		if (commit.parents_nr != 1 || !oid_equal(&commit.first_parent, &job->commit))
			return error_set(err, "the node's commit does not follow the job's");
	} else if (!has_executed(attempt) || result.error) {
		return 0;
	}
	if (oid_equal(&job->commit, &job->parent))
		return 0;
	if (fold_attempt(&result, submission, err) < 0)
		return -1;
	json_set(message, "result", result_to_json(&result));
	return 0;
}

static void note_work(struct attempt *attempt, json_object *message)
{
	static const char *const keys[] = { "placed", "started", "ended", "result" };
	static const char *const bulky[] = { "log", "view", "input", "output" };
	struct submission *submission = attempt->submission;
	AUTO_FREE char *label = NULL;
	AUTO(error) err = {};

	if (json_get(message, "started"))
		json_object_object_del(attempt->work, "ended");
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (json_get(message, keys[i]))
			json_share(attempt->work, keys[i], json_get(message, keys[i]));
	if (!json_get(message, "result"))
		return;
	label = job_label(submission->job);
	for (size_t i = 0; json_get_object(attempt->work, "ended") && i < ARRAY_SIZE(bulky); i++)
		json_object_object_del(json_get(attempt->work, "ended"), bulky[i]);
	if (has_executed(attempt)) {
		const char *text = json_compact(attempt->work);

		/* A coordinator that lives does not need it. */
		error_ignore(spool_append(submission->spool, label, text, strlen(text), &err),
			     &err);
	}
	close_fd(&submission->spool);
}

static int on_node_message(struct attempt *attempt, json_object *message, struct error *err)
{
	struct submission *submission = attempt->submission;
	bool ends = json_get(message, "result");
	struct usage spent = usage_from_json(json_get(message, "spent"));

	if (json_get(message, "hello"))
		return on_hello(attempt, json_get(message, "hello"), err);
	if (json_get(message, "want"))
		return on_want(attempt, message, err);
	if (json_get(message, "module"))
		return on_module(attempt, json_get_text(message, "module"), err);
	if (json_get(message, "included"))
		return on_included(attempt, err);
	if (json_get(message, "filter"))
		return on_filter(attempt, json_get(message, "filter"), err);
	if (json_get(message, "objects"))
		return pack_receive(&attempt->node.in, submission->place->repo, PACK_UNTRUSTED,
				    err);
	/* So that another attempt knows what is left of the budget. */
	usage_add(&submission->job->usage, &spent);
	if (ends && take_result(attempt, message, err) < 0)
		return -1;
	if (json_get_number(message, "started.timeout", 0) > 0 && !submission->stop)
		attempt->deadline = clock_now() + json_get_number(message, "started.timeout", 0) +
				    GRACE_SECONDS;
	if (json_get(message, "printed") && attempt->deadline > 0 && !submission->stop)
		attempt->deadline = fmax(attempt->deadline, clock_now() + GRACE_SECONDS);
	if (json_get(message, "ended") && !submission->stop)
		attempt->deadline = 0;
	attempt->placed |= json_get(message, "placed") != NULL;
	if (submission->spool >= 0)
		note_work(attempt, message);
	if (ends)
		answer(submission, json_object_get(json_get(message, "result")));
	else
		error_ignore(channel_send(submission->home->out, message, err), err);
	return 0;
}

static int read_node(struct attempt *attempt, struct error *err)
{
	channel_fill(&attempt->node.in);
	while (!attempt->submission->answered) {
		AUTO_PTR(json) message = NULL;

		if (channel_next(&message, &attempt->node.in, err) < 0)
			return -1;
		if (!message)
			break;
		if (on_node_message(attempt, message, err) < 0)
			return -1;
	}
	return 0;
}

/* On a stop, a running worker is told to end and send its work. A queued job is cancelled. */
static void read_home(struct attempt *attempt)
{
	const struct result gone = { { VERDICT_INTERRUPTED, "the coordinator is gone" } };
	struct submission *submission = attempt->submission;
	AUTO_PTR(json) message = NULL;
	AUTO(error) err = {};

	error_ignore(channel_receive(&message, &submission->home->in, &err), &err);
	if (!message && submission->spool < 0) {
		submission->answered = true;
		return;
	}
	if (submission->stop || (message && !json_get(message, "stop")))
		return;
	submission->stop =
		message ? json_object_get(json_get(message, "stop")) : result_to_json(&gone);
	if (attempt->placed)
		pass_stop(attempt);
	else
		answer(submission, json_object_get(submission->stop));
}

static void read_errors(struct attempt *attempt)
{
	struct strbuf *complaint = &attempt->submission->complaint;

	if (fd_read_some(complaint, attempt->errors) <= 0)
		close_fd(&attempt->errors);
	if (complaint->len > KIB)
		strbuf_drop_front(complaint, complaint->len - KIB);
}

static int start(struct attempt *attempt, struct error *err)
{
	const struct workplace *place = attempt->submission->place;
	const struct job *job = attempt->submission->job;
	AUTO_FREE char *label = job_label(job);
	AUTO_FREE char *name = xasprintf("%s-%s", job->run, label);
	AUTO_CLOSE int in = -1, out = -1, errors = -1;

	if (slurm_command(&attempt->srun, place->repo, place->settings->launcher, name, err) < 0 ||
	    process_pipe(&in, &attempt->node.out, err) < 0 ||
	    process_pipe(&attempt->node.in.fd, &out, err) < 0 ||
	    process_pipe(&attempt->errors, &errors, err) < 0)
		return -1;
	strvec_push(&attempt->srun.argv, "worker");
	attempt->srun.fd[STDIN_FILENO] = in;
	attempt->srun.fd[STDOUT_FILENO] = out;
	attempt->srun.fd[STDERR_FILENO] = errors;
	link_send(attempt->submission->home, "phase", json_new_string("queued"));
	return process_start(&attempt->srun, err);
}

/* Closing its input ends a worker. A job that is queued or silent is cancelled by a signal. */
static void attempt_release(struct attempt *attempt)
{
	close_fd(&attempt->node.out);
	if (attempt->srun.pid > 0 && (!attempt->placed || !clock_poll_timeout(attempt->deadline)))
		kill(attempt->srun.pid, SIGTERM);
	link_release(&attempt->node);
	while (attempt->errors >= 0)
		read_errors(attempt);
	process_wait(&attempt->srun);
	process_release(&attempt->srun);
	strvec_release(&attempt->included);
	json_object_put(attempt->work);
}

static int try_once(struct submission *submission, struct error *err)
{
	AUTO(attempt)
	attempt = { .submission = submission,
		    .node = { .in = CHANNEL_INIT, .out = -1 },
		    .errors = -1,
		    .work = json_object_new_object() };

	strbuf_setlen(&submission->complaint, 0);
	if (start(&attempt, err) < 0)
		return -1;
	while (!submission->answered && attempt.node.in.fd >= 0) {
		struct pollfd fds[] = {
			{ attempt.node.in.fd, POLLIN, 0 },
			{ submission->home->in.fd, POLLIN, 0 },
			{ attempt.errors, POLLIN, 0 },
		};

		if (TEMP_FAILURE_RETRY(
			    poll(fds, ARRAY_SIZE(fds), clock_poll_timeout(attempt.deadline))) < 0)
			return error_errno(err, "poll failed");
		/* Input may have come before the deadline, while we were blocked. */
		if (!fds[0].revents && !clock_poll_timeout(attempt.deadline))
			return error_set(err, "its node does not answer");
		if (fds[2].revents)
			read_errors(&attempt);
		if (fds[0].revents && read_node(&attempt, err) < 0)
			return -1;
		if (fds[1].revents && !submission->answered)
			read_home(&attempt);
	}
	return 0;
}

static void give_up(struct submission *submission, struct error *err)
{
	AUTO_FREE char *said = text_one_line(
		err->message ? err->message : strbuf_str(&submission->complaint), 500);
	AUTO(result) result = { .lost = true };

	if (!submission->greeted) {
		error_store(err, 0, false, "Slurm started no worker: %s", said);
		answer_error(submission, err, false);
		return;
	}
	outcome_set(&result.outcome, VERDICT_ROLE_ERROR, "its job was lost %d times: %s", ATTEMPTS,
		    said);
	answer(submission, result_to_json(&result));
}

int cluster_submit(const struct workplace *place, struct job *job, struct link *link)
{
	struct submission submission = { .place = place, .job = job, .home = link, .spool = -1 };
	AUTO(error) err = {};

	if (job->kind == JOB_PROPOSE &&
	    salvage_open_spool(&submission.spool, place->repo, job->run, &err) < 0)
		answer_error(&submission, &err, true);
	for (int i = 0; i < ATTEMPTS && !submission.answered && !submission.stop; i++)
		if (!try_once(&submission, &err))
			error_release(&err);
	if (!submission.answered && submission.stop)
		answer(&submission, json_object_get(submission.stop));
	if (!submission.answered)
		give_up(&submission, &err);
	close_fd(&submission.spool);
	json_object_put(submission.stop);
	strbuf_release(&submission.complaint);
	return 0;
}
