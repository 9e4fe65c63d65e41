/*
 * Where each installed package manager goes when the user has told it nothing. That is up to its
 * version, its packager and its global settings, so we ask it: it is started in a sandbox with an
 * empty HOME and no network, and the first host that it asks the proxy for is the answer.
 */
#include <poll.h>
#include <sys/socket.h>

#include "lib/clock.h"
#include "lib/path.h"
#include "roles/network/network.h"
#include "roles/network/proxy.h"
#include "worktree/sandbox/memo.h"

#define ANSWER_SECONDS 30
#define MEMO_SECONDS (7 * 24 * 3600)

static const struct question {
	const char *program, *command, *listing;
} questions[] = {
	{ "npm", "npm view --no-update-notifier x" },
	{ "pnpm", "pnpm view x" },
	{ "yarn", "YARN_DISABLE_SELF_UPDATE_CHECK=true yarn info x" },
	{ "corepack", "corepack yarn@1.22.22 --version" },
	{ "corepack", "corepack yarn@4.0.0 --version" },
	{ "python3", "python3 -m pip download x || { python3 -m venv v && v/bin/pip download x; }",
	  "simple/" PYTHON_LISTING },
	{ "uv", "echo x | uv pip compile -", "simple/" PYTHON_LISTING },
	{ "cargo", "cargo info x", CARGO_LISTING },
	{ "go", "go mod download example.com/x@v1.0.0" },
	{ "go", "GOPROXY=$(go env GOSUMDB) go mod download example.com/x@v1.0.0" },
	{ "mvn", "mvn --batch-mode com.example:x:1:x" },
};

/* The origin of the first request, if one comes before the command ends. */
static void await_request(struct strvec *origins, struct sandbox *sandbox)
{
	struct pollfd ready[] = { { sandbox_listener(sandbox, SERVICE_PROXY), POLLIN },
				  { sandbox_fd(sandbox), POLLIN } };
	AUTO_CLOSE int fd = -1;
	AUTO(wire) client = {};
	AUTO(error) err = {};
	AUTO(url) url = {};
	AUTO_FREE char *text = NULL;

	if (poll(ready, ARRAY_SIZE(ready), ANSWER_SECONDS * 1000) <= 0 || !ready[0].revents ||
	    (client.fd = fd = accept4(ready[0].fd, NULL, NULL, SOCK_CLOEXEC)) < 0)
		return;
	wire_tune(fd, ANSWER_SECONDS);
	if (!wire_read_head(&client, WIRE_REQUEST, &err) &&
	    !proxy_read_target(&url, &text, &client, &err))
		strvec_pushf(origins, "%s://%s", url.scheme, url.authority);
}

static int ask(struct strvec *origins, const struct question *question,
	       const struct sandbox_backend *backend, const char *scratch, struct error *err)
{
	AUTO(sandbox_spec) spec = {};
	AUTO_PTR(sandbox) sandbox = NULL;
	AUTO(strvec) any = {};

	if (sandbox_spec_init(&spec, backend, scratch, err) < 0 ||
	    sandbox_spec_listen(&spec, SERVICE_PROXY, err) < 0)
		return -1;
	spec.downloads = DOWNLOADS_KEPT;
	strvec_push(&any, "*");
	network_environment(&spec.env, spec.port[SERVICE_PROXY], &any);
	strvec_pushl(&spec.argv, "/bin/sh", "-c", question->command, NULL);
	if (sandbox_start(&sandbox, &spec, err) < 0)
		return error_prefix(err, "cannot ask %s for its registry", question->program);
	await_request(origins, sandbox);
	return 0;
}

int network_add_default_registries(struct registries *registries,
				   const struct sandbox_backend *backend, const char *scratch,
				   struct error *err)
{
	for (const struct question *at = questions; at < questions + ARRAY_SIZE(questions); at++) {
		AUTO_FREE char *program = path_find_program(at->program, NULL);
		AUTO_FREE char *topic = xasprintf("registry-%td", at - questions);
		AUTO_FREE char *key = xasprintf("%s %s", program ?: "", at->command);
		AUTO(memo) memo = { topic, key, MEMO_SECONDS };

		if (program && !memo_recall(&memo)) {
			memo_watch(&memo, program);
			if (ask(&memo.findings, at, backend, scratch, err) < 0)
				return -1;
			memo_keep(&memo);
		}
		strvec_for_each(origin, &memo.findings) {
			registries_add_site(registries, origin);
			if (at->listing)
				registries_add_listing(registries, origin, at->listing);
		}
	}
	return 0;
}
