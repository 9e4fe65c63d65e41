#include "roles/supervise.h"

#include "lib/clock.h"
#include "lib/text.h"
#include "lib/units.h"
#include "roles/disk.h"
#include "roles/network/network.h"
#include "roles/output.h"
#include "roles/troubles.h"
#include "worktree/sandbox/pty.h"

/* Bounds on what an agent may report of its own tool calls. */
#define REPORT_LINE_MAX MIB
#define REPORT_TOTAL_MAX (16 * MIB)
/* State that poll() cannot watch is checked often just after the start, and then less often. */
#define TICK_LEAST 0.002
#define TICK_MOST 0.05
#define TICKS_AN_AGE 8

struct watch {
	const struct role_call *call;
	const struct llm *llm;
	struct role_result *result;
	struct output output;
	struct sandbox *sandbox;
	struct policy *policy;
	struct services *services;
	struct network *network;
	struct troubles troubles;
	struct channel reports;
	size_t reported;
	struct terminal_relay terminal;
	struct disk_watch disk;
	double began, deadline, ticked;
	double paused; /* since when it has been, or 0 */
	double throttled,
		forgiven; /* until when it waits for a rate limit; how long it has in all */
	bool packing;	  /* its git waits for objects */
	bool stopping;
	int signal; /* that ended a role on a terminal */
};

static void watch_release(struct watch *watch)
{
	terminal_relay_release(&watch->terminal);
	sandbox_cleanup(&watch->sandbox);
	network_cleanup(&watch->network);
	policy_cleanup(&watch->policy);
	troubles_release(&watch->troubles);
	channel_release(&watch->reports);
	output_release(&watch->output);
}

void role_result_fail(struct role_result *result, enum role_end end, const char *format, ...)
{
	if (result->end != ROLE_PASSED)
		return;
	result->end = end;
	result->reason = FORMATTED(format);
}

void role_result_spend(struct role_result *result, const struct role_call *call,
		       const struct usage *more)
{
	if (!more->input_tokens && !more->output_tokens && more->usd == 0)
		return;
	usage_add(&result->usage, more);
	if (call->monitor.spent)
		call->monitor.spent(call->monitor.data, more);
}

double role_time_allowed(const struct role_call *call)
{
	if (call->terminal)
		return 0;
	return call->def->timeout > 0 ? call->def->timeout : call->config->timeout;
}

/* Waits do not count against its timeout. But a limit that never lifts must not keep it for ever.
 */
static void take_throttling(struct watch *watch, double seconds, bool waits)
{
	const struct role_monitor *monitor = &watch->call->monitor;
	double now = clock_now(), more = now + seconds - MAX(now, watch->throttled);

	monitor->throttled(monitor->data, seconds);
	more = MIN(more, role_time_allowed(watch->call) - watch->forgiven);
	if (!waits || more <= 0)
		return;
	watch->throttled = now + seconds;
	watch->forgiven += more;
	watch->deadline += more;
}

static void take_network_message(struct watch *watch, json_object *message)
{
	const char *name = role_name(watch->call->kind);
	const char *limit = json_get_string(message, "limit");
	const char *fatal = json_get_string(message, "fatal");
	const char *model_error = json_get_string(message, "model_error");
	struct usage more = usage_from_json(json_get(message, "usage"));

	if (json_get_object(message, "action"))
		json_append(watch->result->actions, json_object_get(json_get(message, "action")));
	troubles_take(&watch->troubles, watch->call, message);
	if (json_get_object(message, "usage"))
		role_result_spend(watch->result, watch->call, &more);
	if (json_get(message, "throttled"))
		take_throttling(watch, json_get_number(message, "throttled.seconds", 0),
				json_get_bool(message, "throttled.waits", false));
	if (model_error)
		text_replace(&watch->result->model_error, *model_error ? model_error : NULL);
	if (limit)
		role_result_fail(watch->result, ROLE_LIMIT, "the %s reached limits.%s", name,
				 limit);
	if (fatal)
		role_result_fail(watch->result, ROLE_BROKEN, "the %s cannot use its model: %s",
				 name, fatal);
}

static int read_network(struct watch *watch, struct error *err)
{
	struct channel *channel = network_channel(watch->network);

	channel_fill(channel);
	for (;;) {
		AUTO_PTR(json) message = NULL;

		if (channel_next(&message, channel, err) < 0)
			return error_prefix(err, "the proxy failed");
		if (!message)
			return 0;
		take_network_message(watch, message);
	}
}

/* These lines come from inside the sandbox, so a malformed one only makes us stop reading. */
static void read_reports(struct watch *watch)
{
	struct channel *channel = &watch->reports;
	AUTO(error) err = {};

	channel_fill(channel);
	while (channel->pending.len <= REPORT_LINE_MAX && watch->reported <= REPORT_TOTAL_MAX) {
		AUTO_PTR(json) message = NULL;
		size_t start = channel->start;

		if (channel_next(&message, channel, &err) < 0)
			break;
		if (!message)
			return;
		watch->reported += channel->start - start;
		if (json_get_string(message, "action.tool"))
			json_append(watch->result->actions,
				    json_object_get(json_get(message, "action")));
	}
	channel_release(channel);
}

static int start_network(struct watch *watch, struct error *err)
{
	const struct role_call *call = watch->call;
	struct network_spec spec = {
		.proxy_listener = sandbox_listener(watch->sandbox, SERVICE_PROXY),
		.gateway_listener = sandbox_listener(watch->sandbox, SERVICE_GATEWAY),
		.llm = watch->llm,
		.limit = call->limit,
		.patient = call->monitor.throttled,
		.rules = &call->config->policy,
	};

	if (policy_compile(&watch->policy, &call->config->policy, &call->def->network, err) < 0)
		return -1;
	spec.policy = watch->policy;
	services_describe(&spec, watch->services, watch->sandbox);
	return network_start(&watch->network, &spec, err);
}

enum {
	AT_END = STREAM_COUNT,
	AT_ORDERS,
	AT_REPORTS,
	AT_NETWORK,
	AT_PROXY,
	AT_GATEWAY,
	AT_TERMINAL,
	AT_COUNT = AT_TERMINAL + TERMINAL_SOURCES,
};

static void list_descriptors(struct pollfd *fds, struct watch *watch)
{
	int orders_fd = watch->call->monitor.orders_fd;

	for (int i = 0; i < AT_COUNT; i++)
		fds[i] = (struct pollfd){ i < STREAM_COUNT ? watch->output.streams[i].fd : -1,
					  POLLIN, 0 };
	fds[AT_END].fd = sandbox_fd(watch->sandbox);
	fds[AT_REPORTS].fd = watch->reports.fd;
	if (watch->terminal.master)
		memcpy(fds + AT_TERMINAL, watch->terminal.sources, sizeof(watch->terminal.sources));
	if (orders_fd > 0)
		fds[AT_ORDERS].fd = orders_fd;
	if (watch->network) {
		fds[AT_NETWORK].fd = network_channel(watch->network)->fd;
	} else {
		fds[AT_PROXY].fd = sandbox_listener(watch->sandbox, SERVICE_PROXY);
		fds[AT_GATEWAY].fd = sandbox_listener(watch->sandbox, SERVICE_GATEWAY);
	}
}

static void serve_terminal(struct watch *watch, const struct pollfd *fds)
{
	const struct role_monitor *monitor = &watch->call->monitor;

	watch->signal = terminal_relay_serve(&watch->terminal, fds);
	if (watch->signal != SIGTSTP)
		return;
	terminal_relay_release(&watch->terminal);
	watch->signal = !monitor->suspended || monitor->suspended(monitor->data) ? 0 : SIGTERM;
	if (!watch->signal)
		terminal_relay_continue(&watch->terminal, sandbox_terminal(watch->sandbox));
}

static int serve(struct watch *watch, const struct pollfd *fds, struct error *err)
{
	for (int i = 0; i < STREAM_COUNT; i++)
		if (fds[i].revents)
			output_read(&watch->output, &watch->output.streams[i]);
	if (watch->terminal.master)
		serve_terminal(watch, fds + AT_TERMINAL);
	if (fds[AT_REPORTS].revents)
		read_reports(watch);
	if (fds[AT_PROXY].revents || fds[AT_GATEWAY].revents)
		return start_network(watch, err);
	if (!fds[AT_NETWORK].revents)
		return 0;
	if (read_network(watch, err) < 0)
		return -1;
	if (network_channel(watch->network)->fd < 0)
		role_result_fail(watch->result, ROLE_BROKEN, "the proxy ended unexpectedly");
	return 0;
}

static void check_disk(struct watch *watch, bool ended)
{
	AUTO_FREE char *why = disk_watch_check(&watch->disk, ended);

	if (why)
		role_result_fail(watch->result, ROLE_LIMIT, "the %s reached limits.disk: %s",
				 role_name(watch->call->kind), why);
}

static double next_tick(const struct watch *watch)
{
	double rest = watch->packing ? 0 : (watch->ticked - watch->began) / TICKS_AN_AGE;

	return watch->ticked + MIN(MAX(rest, TICK_LEAST), TICK_MOST);
}

static int tick(struct watch *watch, struct error *err)
{
	const struct role_monitor *monitor = &watch->call->monitor;
	double now = clock_now();
	const char *reached;

	if (now < next_tick(watch))
		return 0;
	/* The time that its git waits for us is not the role's. */
	if (watch->packing && !watch->paused && watch->deadline > 0)
		watch->deadline += now - watch->ticked;
	watch->ticked = now;
	if (monitor->tick && (reached = monitor->tick(monitor->data)))
		role_result_fail(watch->result, ROLE_LIMIT, "the run reached limits.%s", reached);
	check_disk(watch, false);
	return worktree_tend(&watch->packing, watch->call->worktree, err);
}

static void set_paused(struct watch *watch, bool paused)
{
	double lasted = clock_now() - watch->paused;

	if (paused == (watch->paused > 0))
		return;
	if (!watch->stopping)
		sandbox_pause(watch->sandbox, paused);
	watch->paused = paused ? clock_now() : 0;
	if (paused)
		return;
	watch->began += lasted;
	if (watch->deadline > 0)
		watch->deadline += lasted;
}

/* Gives whether the role is to be stopped. */
static bool take_orders(struct watch *watch)
{
	const struct role_monitor *monitor = &watch->call->monitor;
	enum role_order order = monitor->heard(monitor->data);

	if (order != ORDER_STOP)
		set_paused(watch, order == ORDER_PAUSE);
	if (order == ORDER_PAUSE)
		monitor->paused(monitor->data);
	return order == ORDER_STOP;
}

static void stop_if_due(struct watch *watch, bool asked)
{
	const char *name = role_name(watch->call->kind);

	if (asked || watch->signal)
		role_result_fail(watch->result, ROLE_STOPPED, "the %s was stopped", name);
	if ((!watch->paused && !clock_poll_timeout(watch->deadline)) ||
	    troubles_are_hopeless(&watch->troubles, watch->call)) {
		AUTO_FREE char *allowed = clock_format_duration(role_time_allowed(watch->call));

		role_result_fail(watch->result, ROLE_TIMEOUT,
				 "the %s was still running after %s; --timeout allows more", name,
				 allowed);
	}
	if (watch->result->end == ROLE_PASSED)
		return;
	watch->stopping = true;
	sandbox_stop(watch->sandbox);
}

static void await_turn(struct watch *watch)
{
	const struct role_monitor *monitor = &watch->call->monitor;

	if (monitor->ready(monitor->data))
		sandbox_pause(watch->sandbox, false);
	else
		stop_if_due(watch, true);
	watch->began = clock_now();
}

static int watch_until_end(struct watch *watch, struct error *err)
{
	struct pollfd fds[AT_COUNT];

	while (!watch->stopping) {
		list_descriptors(fds, watch);
		if (poll(fds, AT_COUNT, clock_poll_timeout(next_tick(watch))) < 0 && errno != EINTR)
			return error_errno(err, "poll failed");
		if (serve(watch, fds, err) < 0)
			return -1;
		if (fds[AT_END].revents)
			break;
		if (tick(watch, err) < 0)
			return -1;
		stop_if_due(watch, fds[AT_ORDERS].revents && take_orders(watch));
	}
	set_paused(watch, false);
	return 0;
}

static int drain(struct watch *watch, struct error *err)
{
	while (watch->reports.fd >= 0 &&
	       poll(&(struct pollfd){ watch->reports.fd, POLLIN, 0 }, 1, 0) > 0)
		read_reports(watch);
	output_finish(watch->result, &watch->output);
	if (!watch->network)
		return 0;
	network_stop(watch->network);
	while (network_channel(watch->network)->fd >= 0)
		if (read_network(watch, err) < 0)
			return -1;
	return 0;
}

static int start(struct watch *watch, struct sandbox_spec *spec, struct error *err)
{
	struct stream *streams = watch->output.streams;
	AUTO_CLOSE int out = -1, errors = -1, reports = -1;

	if (watch->call->terminal)
		return sandbox_start(&watch->sandbox, spec, err);
	if (process_pipe(&streams[STREAM_OUT].fd, &out, err) < 0 ||
	    process_pipe(&streams[STREAM_ERRORS].fd, &errors, err) < 0)
		return -1;
	spec->fd[STDOUT_FILENO] = out;
	spec->fd[STDERR_FILENO] = errors;
	if (text_equal(watch->call->def->agent, "builtin")) {
		if (process_pipe(&watch->reports.fd, &reports, err) < 0)
			return -1;
		spec->fd[3] = reports;
	}
	return sandbox_start(&watch->sandbox, spec, err);
}

static void explain_excess(struct role_result *result, const struct role_call *call,
			   const struct sandbox_excess *excess)
{
	enum resource resource = excess->resource;
	bool shared = excess->kind == EXCESS_SHARED;
	uint64_t limit = (shared ? call->limits->shared : call->limits->own)[resource];
	AUTO_FREE char *amount = resource == RESOURCE_MEMORY ? units_format_size(limit)
							     : xasprintf("%ju", (uintmax_t)limit);

	role_result_fail(result, ROLE_LIMIT, "the %s reached limits.%s: %s%s; --max-%s allows more",
			 role_name(call->kind), resource_name(resource), amount,
			 shared ? " for all roles together" : "", resource_name(resource));
}

static void judge_exit(struct role_result *result, const struct role_call *call,
		       const struct sandbox_status *status)
{
	const char *name = role_name(call->kind);
	AUTO_FREE char *last = text_last_line(strbuf_str(&result->errors));
	AUTO_FREE char *said = text_one_line(last, 200);

	result->exit = status->exit;
	if (status->excess.kind)
		explain_excess(result, call, &status->excess);
	else if (status->exit == EXIT_NOT_FOUND)
		role_result_fail(result, ROLE_BROKEN,
				 "the %s needs a program that was not found%s%s", name,
				 *said ? ": " : "", said);
	else if (status->exit)
		role_result_fail(result, ROLE_EXITED, "the %s exited with status %d", name,
				 status->exit);
}

int supervise(struct role_result *out, struct sandbox_spec *spec, struct sandbox *warm,
	      struct services *services, const struct role_call *call, const struct llm *llm,
	      struct error *err)
{
	AUTO(watch) watch = { .call = call,
			      .llm = llm,
			      .result = out,
			      .services = services,
			      .reports = CHANNEL_INIT };
	struct sandbox_status status;

	watch.sandbox = warm;
	output_init(&watch.output, call, &out->usage);
	watch.began = clock_now();
	disk_watch_begin(&watch.disk, call);
	/* A model is sure to be called, and only that process watches forwarded ports. */
	if (start(&watch, spec, err) < 0 ||
	    ((llm || services->forwards_nr) && start_network(&watch, err) < 0))
		return -1;
	if (spec->terminal)
		terminal_relay_begin(&watch.terminal, sandbox_terminal(watch.sandbox));
	if (call->monitor.ready)
		await_turn(&watch);
	if (role_time_allowed(call) > 0)
		watch.deadline = watch.began + role_time_allowed(call);
	watch.ticked = clock_now();
	if (watch_until_end(&watch, err) < 0 || sandbox_wait(&status, watch.sandbox, err) < 0)
		return -1;
	out->seconds = clock_now() - watch.began;
	terminal_relay_release(&watch.terminal);
	if (call->terminal == TERMINAL_SESSION && watch.stopping)
		terminal_reset();
	check_disk(&watch, true);
	disk_watch_end(&watch.disk);
	if (drain(&watch, err) < 0)
		return -1;
	if (watch.signal)
		status.exit = 128 + watch.signal;
	else if (call->terminal == TERMINAL_SESSION && out->end == ROLE_PASSED)
		status.exit = 0;
	judge_exit(out, call, &status);
	troubles_explain(out, &watch.troubles, call);
	return 0;
}
