/*
 * One turn with each agent that is installed, started as a run would start it. We answer in the
 * gateway's place and there is no proxy, so no key is read and no request leaves the sandbox.
 */
#include "git-agent/checks/doctor.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "lib/clock.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "roles/agents/agent.h"
#include "roles/agents/preset.h"
#include "roles/network/wire.h"

#define TURN_SECONDS 180
#define REQUEST_SECONDS 10
#define TICK_MILLISECONDS 100
#define TEXT_MAX (4 * MIB)
#define EVIDENCE_MAX KIB
#define QUOTED_MAX 400

#define ANSWER "The doctor is in."
#define EVENT(type, rest) "event: " type "\ndata: {\"type\": \"" type "\"" rest "}\n\n"
#define GEMINI_REPLY                                                                             \
	"{\"candidates\": [{\"content\": {\"role\": \"model\", \"parts\": [{\"text\": \"" ANSWER \
	"\"}]}, \"finishReason\": \"STOP\"}], \"usageMetadata\": {\"promptTokenCount\": 1}}"

// clang-format off
static const struct reply {
	const char *route, *type, *body;
} replies[] = {
	{ "/messages", "text/event-stream",
	  EVENT("message_start", ", \"message\": {\"id\": \"m\", \"role\": \"assistant\", "
		"\"content\": [], \"usage\": {\"input_tokens\": 1, \"output_tokens\": 1}}")
	  EVENT("content_block_start",
		", \"index\": 0, \"content_block\": {\"type\": \"text\", \"text\": \"\"}")
	  EVENT("content_block_delta",
		", \"index\": 0, \"delta\": {\"type\": \"text_delta\", \"text\": \"" ANSWER "\"}")
	  EVENT("content_block_stop", ", \"index\": 0")
	  EVENT("message_delta",
		", \"delta\": {\"stop_reason\": \"end_turn\"}, \"usage\": {\"output_tokens\": 1}")
	  EVENT("message_stop", "") },
	{ "/responses", "text/event-stream",
	  EVENT("response.output_item.done", ", \"item\": {\"type\": \"message\", \"role\": "
		"\"assistant\", \"content\": [{\"type\": \"output_text\", \"text\": \"" ANSWER "\"}]}")
	  EVENT("response.completed", ", \"response\": {\"id\": \"r\"}") },
	{ ":streamGenerateContent", "text/event-stream", "data: " GEMINI_REPLY "\n\n" },
	{ ":generateContent", "application/json", GEMINI_REPLY },
};
// clang-format on

enum {
	PROMPT,
	PRINTED,
	ERRORS,
	ITS_VERSION,
	STREAMS,
};

struct turn {
	json_object *definition;
	struct role_def def;
	struct llm llm;
	struct agent_call call;
	struct sandbox_spec spec; /* we own its descriptors */
	struct sandbox *sandbox;  /* NULL once it has ended */
	struct sandbox_status status;
	struct error failure;
};

static void turn_end(struct turn *turn)
{
	sandbox_cleanup(&turn->sandbox);
	turn->sandbox = NULL;
}

static void turn_release(struct turn *turn)
{
	turn_end(turn);
	for (int i = 0; i < STREAMS; i++)
		if (turn->spec.fd[i] > 0)
			close(turn->spec.fd[i]);
	sandbox_spec_release(&turn->spec);
	json_object_put(turn->definition);
	error_release(&turn->failure);
}

/* An agent that takes any provider gets Gemini, whose whole reply is also its stream. */
static void choose_model(struct turn *turn)
{
	const char *provider = json_get_string(turn->definition, "provider");

	while (turn->llm.provider < LLM_GEMINI &&
	       !text_equal(provider, llm_provider_name(turn->llm.provider)))
		turn->llm.provider++;
	/* Without a name, Gemini CLI would first ask which model to use. */
	if (turn->llm.provider == LLM_GEMINI)
		turn->llm.model = (char *)"doctor";
}

static int start(struct turn *turn, const struct fixtures *fixtures,
		 const struct sandbox_backend *backend, struct error *err)
{
	static const struct role_config config = { .task = (char *)"Say that you are there." };
	struct sandbox_spec *spec = &turn->spec;
	AUTO_FREE char *scratch = NULL;
	/* Codex works only in a repository. */
	AUTO_FREE char *script = xasprintf(
		"%s --version </dev/null >&3; git init -q --template= && exec \"$0\" \"$@\" 3>&-",
		turn->def.agent);
	AUTO(strbuf) prompt = {};

	choose_model(turn);
	turn->call = (struct agent_call){ ROLE_PLANNER, &turn->def, &config, &turn->llm };
	if (fixtures_folder(&scratch, fixtures, err) < 0 ||
	    sandbox_spec_init(spec, backend, scratch, err) < 0 ||
	    fixtures_folder(&spec->cwd, fixtures, err) < 0 ||
	    sandbox_spec_listen(spec, SERVICE_GATEWAY, err) < 0)
		return -1;
	sandbox_spec_mount(spec, MOUNT_WRITE, spec->cwd, NULL);
	llm_environment(&spec->env, &turn->llm, spec->port[SERVICE_GATEWAY]);
	if (agent_prepare(spec, &prompt, &turn->call, err) < 0)
		return -1;
	agent_wrap(spec, script);
	for (int i = 0; i < STREAMS; i++)
		if (fd_from_memory(&spec->fd[i], prompt.buf, i == PROMPT ? prompt.len : 0, err) < 0)
			return -1;
	if (sandbox_start(&turn->sandbox, spec, err) < 0)
		return -1;
	/* So that a connection that is opened ahead of its request holds nothing up. */
	setsockopt(sandbox_listener(turn->sandbox, SERVICE_GATEWAY), IPPROTO_TCP, TCP_DEFER_ACCEPT,
		   &(int){ TURN_SECONDS }, sizeof(int));
	return 0;
}

static void answer(int listener)
{
	AUTO_CLOSE int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	AUTO(wire) wire = { .fd = fd };
	AUTO(strbuf) body = {};
	AUTO(error) err = {};

	wire_tune(fd, REQUEST_SECONDS);
	if (wire_read_head(&wire, WIRE_REQUEST, &err) < 0 ||
	    wire_read_whole(&wire, &body, TEXT_MAX, &err) < 0)
		return;
	for (const struct reply *reply = replies; reply < replies + ARRAY_SIZE(replies); reply++)
		if (strstr(strbuf_str(&wire.start), reply->route)) {
			wire_respond(fd, NULL, HTTP_OK, NULL, reply->type, reply->body);
			return;
		}
	wire_respond(fd, NULL, HTTP_NOT_FOUND, NULL, "application/json", "{}");
}

/* Serves the turns until all have ended, or their time is up. */
static void attend(struct turn *turns, size_t nr)
{
	AUTO_FREE struct pollfd *fds = xcalloc(2 * nr + 1, sizeof(*fds));
	double deadline = clock_now() + TURN_SECONDS;

	while (clock_poll_timeout(deadline) && !doctor_is_interrupted()) {
		size_t running = 0;

		for (size_t i = 0; i < nr; i++) {
			const struct sandbox *sandbox = turns[i].sandbox;

			running += !!sandbox;
			fds[i] = (struct pollfd){ sandbox ? sandbox_fd(sandbox) : -1, POLLIN };
			fds[nr + i] = (struct pollfd){
				sandbox ? sandbox_listener(sandbox, SERVICE_GATEWAY) : -1, POLLIN
			};
		}
		if (!running)
			return;
		poll(fds, 2 * nr, TICK_MILLISECONDS);
		for (size_t i = 0; i < nr; i++) {
			if (fds[nr + i].revents)
				answer(fds[nr + i].fd);
			if (!fds[i].revents)
				continue;
			if (sandbox_wait(&turns[i].status, turns[i].sandbox, &turns[i].failure) < 0)
				error_prepend(&turns[i].failure, "its sandbox failed");
			turn_end(&turns[i]);
		}
	}
}

static char *read_stream(const struct turn *turn, int stream)
{
	struct strbuf text = {};
	AUTO(error) err = {};
	int fd = turn->spec.fd[stream];

	if (fd > 0 && !lseek(fd, 0, SEEK_SET))
		error_ignore(fd_read_all(&text, fd, TEXT_MAX, &err), &err);
	return strbuf_detach(&text);
}

static int check_answer(const struct turn *turn, const char *errors, struct error *err)
{
	AUTO_FREE char *printed = read_stream(turn, PRINTED);
	AUTO_FREE char *words =
		agent_read_errors(&turn->call, errors) ?: agent_read_errors(&turn->call, printed);
	AUTO_FREE char *last = text_last_line(errors);
	AUTO_PTR(json) output = NULL;

	if (turn->sandbox)
		return error_set(err, "it was still running after %d seconds", TURN_SECONDS);
	if (turn->status.exit)
		return error_set(err, "it exited with status %d: %s", turn->status.exit,
				 words ?: last);
	if (agent_read_output(&output, &turn->call, printed, err) < 0)
		return -1;
	if (!text_equal(json_get_string(output, "summary"), ANSWER))
		return error_set(err, "its answer is not the model's: %s",
				 json_get_text(output, "summary"));
	return 0;
}

static void report(json_object *checklist, struct turn *turn)
{
	const char *name = turn->def.agent, *tested = json_get_text(turn->definition, "tested");
	AUTO_FREE char *id = xasprintf("agent-%s", name);
	AUTO_FREE char *said = read_stream(turn, ITS_VERSION), *errors = read_stream(turn, ERRORS);
	const char *number = strpbrk(said, "0123456789") ?: "unknown";
	AUTO_FREE char *version = xstrndup(number, strcspn(number, " \r\n"));
	bool failed = turn->failure.message || check_answer(turn, errors, &turn->failure) < 0;
	bool same = !strcmp(version, tested);
	AUTO_FREE char *why = failed ? text_one_line(turn->failure.message, QUOTED_MAX) : NULL;
	AUTO_FREE char *note = xasprintf("; the tested one is %s", tested);
	json_object *item =
		checklist_add(checklist, id,
			      failed ? CHECK_FAIL
			      : same ? CHECK_PASS
				     : CHECK_WARN,
			      NULL, "%s (version %s%s) %s%s", name, version, same ? "" : note,
			      failed ? "fails a turn: " : "takes a turn", why ?: "");
	const char *tail = failed ? text_tail(errors, EVIDENCE_MAX) : "";

	json_set_string(item, "command", "");
	json_set(item, "output", json_new_bytes(tail, strlen(tail)));
}

void doctor_examine_agents(json_object *checklist, const struct fixtures *fixtures,
			   const struct sandbox_backend *backend)
{
	AUTO(strvec) names = {};
	AUTO_FREE struct turn *turns = NULL;
	size_t nr = 0;

	preset_names(&names, NULL);
	turns = xcalloc(names.nr, sizeof(*turns));
	for (size_t i = 0; i < names.nr; i++) {
		AUTO_FREE char *program = path_find_program(names.v[i], NULL);
		struct turn *turn = &turns[nr];

		if (!program || !strcmp(names.v[i], PRESET_BUILTIN))
			continue;
		nr++;
		turn->def.agent = names.v[i];
		turn->definition = preset_find(names.v[i], NULL);
		if (start(turn, fixtures, backend, &turn->failure) < 0)
			turn_end(turn);
	}
	attend(turns, nr);
	for (size_t i = 0; i < nr; i++) {
		report(checklist, &turns[i]);
		turn_release(&turns[i]);
	}
}
