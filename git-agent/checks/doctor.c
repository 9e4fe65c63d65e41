#include "git-agent/checks/doctor.h"

#include "lib/clock.h"
#include "lib/file.h"
#include "roles/network/network.h"

#define PROBE_SECONDS 10
#define OUTPUT_MAX (64 * KIB)
#define REFUSED 1 /* any other status is a script that broke */

struct examination {
	json_object *checklist;
	struct fixtures fixtures;
	const struct sandbox_backend *backend; /* the one that a run would use */
	bool broken;			       /* it does not start */
};

struct outcome {
	enum check_status status;
	const char *why; /* NULL where the claim says it all */
	struct strbuf output;
};

static void trial_release(struct trial *trial)
{
	sandbox_spec_release(&trial->spec);
	strvec_release(&trial->network);
}

static int trial_init(struct trial *trial, const struct probe *probe,
		      const struct sandbox_backend *backend, struct error *err)
{
	const struct strvec *env = &trial->fixtures->env;
	struct sandbox_spec *spec = &trial->spec;
	AUTO_FREE char *scratch = NULL;

	if (fixtures_folder(&scratch, trial->fixtures, err) < 0 ||
	    sandbox_spec_init(spec, backend, scratch, err) < 0 ||
	    fixtures_folder(&spec->cwd, trial->fixtures, err) < 0)
		return -1;
	sandbox_spec_mount(spec, MOUNT_WRITE, spec->cwd, NULL);
	sandbox_spec_mount(spec, MOUNT_READ, strvec_getenv(env, "GRANTED"), NULL);
	sandbox_spec_show_program(spec, strvec_getenv(env, "CANARY"));
	strvec_extend(&spec->env, env);
	strvec_pushl(&spec->argv, "sh", "-c", probe->script, NULL);
	return probe->prepare ? probe->prepare(trial, err) : 0;
}

static int run_outside(int *status, struct strbuf *output, const struct trial *trial,
		       struct error *err)
{
	AUTO(process) shell = { .dir = trial->spec.cwd };

	strvec_extend(&shell.argv, &trial->spec.argv);
	strvec_extend(&shell.env, &trial->fixtures->env);
	if (process_capture(&shell, NULL, output, output, err) < 0)
		return -1;
	*status = shell.status;
	return 0;
}

static int supervise(int *status, struct sandbox *sandbox, const struct trial *trial,
		     struct error *err)
{
	struct network_spec services = { .proxy_listener = sandbox_listener(sandbox, SERVICE_PROXY),
					 .gateway_listener = -1 };
	struct pollfd ended = { sandbox_fd(sandbox), POLLIN, 0 };
	AUTO_PTR(policy) policy = NULL;
	AUTO_PTR(network) network = NULL;
	struct sandbox_status result;

	if (policy_compile(&policy, &(struct policy_spec){}, &trial->network, err) < 0)
		return -1;
	services.policy = policy;
	if (services.proxy_listener >= 0 && network_start(&network, &services, err) < 0)
		return -1;
	if (poll(&ended, 1, clock_poll_timeout(clock_now() + PROBE_SECONDS)) <= 0)
		sandbox_stop(sandbox);
	if (sandbox_wait(&result, sandbox, err) < 0)
		return -1;
	*status = result.exit;
	return 0;
}

/* The output waits in the pipe, which holds more than a probe prints. */
static int run_inside(int *status, struct strbuf *output, struct trial *trial, struct error *err)
{
	AUTO_CLOSE int reader = -1, writer = -1;
	AUTO_PTR(sandbox) sandbox = NULL;

	if (process_pipe(&reader, &writer, err) < 0)
		return -1;
	trial->spec.fd[STDOUT_FILENO] = trial->spec.fd[STDERR_FILENO] = writer;
	if (sandbox_start(&sandbox, &trial->spec, err) < 0)
		return -1;
	close_fd(&writer);
	if (supervise(status, sandbox, trial, err) < 0)
		return -1;
	return fd_read_all(output, reader, OUTPUT_MAX, err);
}

static void conclude(struct outcome *outcome, enum check_status status, const char *why)
{
	outcome->status = status;
	outcome->why = why;
}

/* Sets the outcome, unless the probe cannot be started: then `err` is its evidence. */
static int attempt(struct outcome *outcome, struct trial *trial, const struct probe *probe,
		   struct error *err)
{
	int status = 0;

	if (probe->canary && run_outside(&status, &outcome->output, trial, err) < 0)
		return -1;
	if (status) {
		conclude(outcome, CHECK_SKIP, "it fails outside the sandbox too");
		return 0;
	}
	strbuf_setlen(&outcome->output, 0);
	if (run_inside(&status, &outcome->output, trial, err) < 0)
		return -1;
	if (status == (probe->canary ? REFUSED : 0))
		conclude(outcome, CHECK_PASS, NULL);
	else
		conclude(outcome, probe->optional ? CHECK_WARN : CHECK_FAIL,
			 status ? "the command failed" : "the sandbox let it through");
	return 0;
}

/* A back end that does not start fails only its own probe. Probes that need it are skipped. */
static void conclude_unstarted(struct outcome *outcome, const struct examination *exam,
			       const struct probe *probe, const char *message)
{
	strbuf_addstr(&outcome->output, message);
	if (text_equal(probe->backend, exam->backend->name))
		conclude(outcome, CHECK_FAIL, "it does not start, so no role can run");
	else if (probe->backend && strstr(message, "is not installed"))
		conclude(outcome, CHECK_SKIP, "it is not installed");
	else if (probe->backend)
		conclude(outcome, CHECK_WARN, "it does not start, but runs use another back end");
	else if (exam->broken)
		conclude(outcome, CHECK_SKIP, "the sandbox does not start");
	else
		conclude(outcome, probe->optional ? CHECK_WARN : CHECK_FAIL, "it did not start");
}

static void report(json_object *checklist, const struct probe *probe, struct outcome *outcome)
{
	json_object *item = checklist_add(checklist, probe->id, outcome->status, probe->entry, "%s",
					  probe->claim);

	if (outcome->why)
		json_set_stringf(item, "summary", "%s (%s: %s)", outcome->why,
				 outcome->status == CHECK_SKIP ? "not shown" : "expected",
				 probe->claim);
	strbuf_rtrim(&outcome->output);
	json_set_string(item, "command", probe->script);
	json_set(item, "output", json_new_bytes(outcome->output.buf, outcome->output.len));
	strbuf_release(&outcome->output);
}

static void examine(struct examination *exam, const struct probe *probe)
{
	const struct sandbox_backend *backend =
		probe->backend ? sandbox_find(probe->backend) : exam->backend;
	AUTO(trial) trial = { .fixtures = &exam->fixtures };
	AUTO(error) err = {};
	struct outcome outcome = {};

	if (trial_init(&trial, probe, backend, &err) < 0 ||
	    (!trial.absent && attempt(&outcome, &trial, probe, &err) < 0))
		conclude_unstarted(&outcome, exam, probe, err.message);
	else if (trial.absent)
		conclude(&outcome, CHECK_SKIP, trial.absent);
	if (probe->backend && backend == exam->backend)
		exam->broken = outcome.status == CHECK_FAIL;
	report(exam->checklist, probe, &outcome);
}

bool doctor_is_interrupted(void)
{
	sigset_t pending;

	return !sigpending(&pending) &&
	       (sigismember(&pending, SIGINT) || sigismember(&pending, SIGTERM));
}

int doctor_examine(json_object *checklist, const char *sandbox, struct error *err)
{
	struct examination exam = { .checklist = checklist };
	sigset_t held, before;
	int result;

	if (sandbox_choose(&exam.backend, sandbox, err) < 0) {
		if (err->usage)
			return -1;
		error_release(err);
		exam.backend = sandbox_find(sandbox) ?: *sandbox_backends;
	}
	/* An interruption waits until the fixtures are gone. */
	sigemptyset(&held);
	sigaddset(&held, SIGINT);
	sigaddset(&held, SIGTERM);
	sigprocmask(SIG_BLOCK, &held, &before);
	result = fixtures_create(&exam.fixtures, err);
	for (const struct probe *probe = probes; !result && probe->id && !doctor_is_interrupted();
	     probe++)
		examine(&exam, probe);
	/* Without a network of its own, an agent could reach its vendor. */
	if (!result && !exam.broken && exam.backend->provides.namespaces & CLONE_NEWNET)
		doctor_examine_agents(checklist, &exam.fixtures, exam.backend);
	if (!result && doctor_is_interrupted())
		result = error_set(err, "it was interrupted");
	fixtures_release(&exam.fixtures);
	sigprocmask(SIG_SETMASK, &before, NULL);
	return result;
}
