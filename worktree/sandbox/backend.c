/* The list of back ends, and choosing one. */
#include "worktree/sandbox/backend.h"

static int always_works(UNUSED const struct sandbox_backend *backend, UNUSED bool retry,
			UNUSED struct error *err)
{
	return 0;
}

static void kill_shim(pid_t shim, UNUSED bool stuck)
{
	kill(shim, SIGKILL);
}

/* The shim is started directly, and only keeps the limits. */
static const struct sandbox_backend unconfined = {
	.name = SANDBOX_UNCONFINED,
	.methods = &(const struct sandbox_methods){ .probe = always_works, .end = kill_shim },
};

const struct sandbox_backend *const sandbox_backends[] = { &sandbox_bubblewrap, &sandbox_firejail,
							   &unconfined, NULL };
const char *const sandbox_names[] = { "bubblewrap", "firejail", NULL };
static_assert(ARRAY_SIZE(sandbox_names) + 1 == ARRAY_SIZE(sandbox_backends), "a name is missing");

const struct sandbox_backend *sandbox_find(const char *name)
{
	const struct sandbox_backend *const *at = sandbox_backends;

	while (*at && !text_equal((*at)->name, name))
		at++;
	return *at;
}

bool sandbox_name_is_unconfined(const char *name)
{
	return sandbox_find(name) == &unconfined;
}

/* Before giving up, a remembered failure is tried again: its cause may have been mended. */
static int choose_any(const struct sandbox_backend **out, struct error *err)
{
	AUTO(strbuf) refusals = {};

	for (int retry = 0; retry <= 1; retry++) {
		strbuf_setlen(&refusals, 0);
		for (const struct sandbox_backend *const *at = sandbox_backends;
		     *at && *at != &unconfined; at++) {
			AUTO(error) refusal = {};

			*out = *at;
			if (!(*at)->methods->probe(*at, retry, &refusal))
				return 0;
			strbuf_addf(&refusals, "\n%s", refusal.message);
		}
	}
	return error_set(err, "no sandbox works here, so nothing was run%s", refusals.buf);
}

int sandbox_choose(const struct sandbox_backend **out, const char *name, struct error *err)
{
	AUTO(strvec) names = {};
	AUTO_FREE char *known = NULL;

	if (!name)
		return choose_any(out, err);
	if ((*out = sandbox_find(name)))
		return (*out)->methods->probe(*out, true, err);
	strvec_pushv(&names, sandbox_names);
	known = strvec_join(&names, ", ");
	return error_usage(err, "unknown sandbox '%s'; use %s or " SANDBOX_UNCONFINED, name, known);
}
