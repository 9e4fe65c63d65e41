/* Whether this machine has what the settings need. */
#include <sys/utsname.h>

#include "git-agent/checks/verify.h"
#include "git-agent/config/guard.h"
#include "lib/path.h"
#include "roles/agents/agent.h"
#include "roles/role.h"
#include "worktree/snapshot/worktree.h"

static const char shell_builtins[] = ". : [ [[ alias break case cd command continue eval exec exit "
				     "export for getopts hash local read readonly return set shift "
				     "source test trap type ulimit umask unset wait";

/* What an installed program prints for one option, or NULL. The caller frees it. */
static char *ask(const char *program, const char *option)
{
	AUTO_FREE char *path = path_find_program(program, NULL);
	AUTO(process) process = {};
	AUTO(strbuf) printed = {};
	AUTO(error) err = {};

	if (!path)
		return NULL;
	strvec_pushl(&process.argv, path, option, NULL);
	if (process_capture(&process, NULL, &printed, &printed, &err) < 0 || process.status)
		return NULL;
	return strbuf_detach(&printed);
}

static char *version_of(const char *program)
{
	char *printed = ask(program, "--version");

	if (printed)
		printed[strcspn(printed, "\n")] = '\0';
	return printed;
}

static void check_git(const struct verifier *verifier)
{
	AUTO_FREE char *git = version_of("git");
	AUTO_FREE char *libgit2 = repo_libgit2_version();

	verifier_report(verifier, CHECK_PASS, "git agent " PACKAGE_VERSION ", %s, libgit2 %s",
			git ? git : "git of unknown version", libgit2);
}

static void check_sandbox(const struct verifier *verifier)
{
	const struct sandbox_backend *wanted = sandbox_find(verifier->settings->sandbox);
	AUTO_FREE char *version = NULL, *shim = NULL;
	AUTO(error) err = {};

	for (const struct sandbox_backend *const *at = sandbox_backends; *at && !version; at++)
		if ((*at)->wrapper && (!wanted || wanted == *at))
			version = version_of((*at)->wrapper);
	if (!version)
		verifier_report(verifier, CHECK_FAIL, "%s is not installed",
				wanted ? wanted->name : *sandbox_names);
	else if (path_find_helper(&shim, "git-agent-shim", &err) < 0)
		verifier_report(verifier, CHECK_FAIL, "%s", err.message);
	else
		verifier_report(verifier, CHECK_PASS, "%s; 'git agent doctor' tries it", version);
}

static void check_overlay(const struct verifier *verifier)
{
	const struct settings *settings = verifier->settings;
	const struct worktree_driver *driver = worktree_find_driver(settings->worktree);
	const struct sandbox_backend *backend = sandbox_find(settings->sandbox);
	struct utsname system;

	if ((driver && !driver->layered) || (backend && !backend->provides.overlays))
		verifier_report(verifier, CHECK_SKIP, "the checkout driver is chosen");
	else if (uname(&system) == 0 && strverscmp(system.release, "5.11") < 0)
		verifier_report(verifier, settings->worktree ? CHECK_FAIL : CHECK_WARN,
				"overlay worktrees need Linux 5.11; the checkout driver is slower");
}

static void check_launcher(const struct verifier *verifier)
{
	AUTO_FREE char *version = NULL;

	if (!text_equal(json_get_string(verifier->settings->launcher, "kind"), "slurm"))
		return;
	version = version_of("srun");
	verifier_report(verifier, version ? CHECK_PASS : CHECK_FAIL, "%s",
			version ? version : "the launcher is slurm, but srun cannot be run");
}

static bool can_start(const struct verifier *verifier, const char *program)
{
	const char *top = verifier->repo->top ? verifier->repo->top : "";
	AUTO_FREE char *path = *program != '/' && strchr(program, '/') ? path_join(top, program)
								       : xstrdup(program);
	AUTO_FREE char *found = path_find_program(path, NULL);
	AUTO(strvec) builtins = {};

	strvec_split(&builtins, shell_builtins, " ");
	return found || strvec_has(&builtins, program);
}

static void check_role_programs(const struct verifier *verifier, enum role_kind kind,
				const struct role_def *def)
{
	AUTO_PTR(json)
	run = def->shell ? json_new_string(def->shell) : json_new_strings(&def->argv);
	/* A set-up or an earlier command might provide it, so this is only a warning. */
	bool certain = kind == ROLE_SETUP || !verifier->settings->roles[ROLE_SETUP].nr;
	AUTO(starts) starts = {};
	AUTO(error) err = {};

	if (def->agent && agent_check(def, &verifier->settings->config, &err) < 0)
		verifier_report(verifier, CHECK_FAIL, "%s: %s", role_name(kind), err.message);
	starts_find(&starts, run);
	strvec_for_each(program, &starts.programs) {
		if (!can_start(verifier, program) && (certain || !strchr(program, '/')))
			verifier_report(verifier, certain ? CHECK_FAIL : CHECK_WARN,
					"%s: '%s' is %s", role_name(kind), program,
					strchr(program, '/') ? "missing or not executable"
							     : "not on PATH");
		certain = false;
	}
}

static void check_programs(const struct verifier *verifier)
{
	verifier_each_role(verifier, check_role_programs);
}

static void check_role_key(const struct verifier *verifier, enum role_kind kind,
			   const struct role_def *def)
{
	const struct settings *settings = verifier->settings;
	AUTO(error) err = {};

	/* A missing agent has been reported. */
	if (def->agent && agent_check(def, &settings->config, &err) < 0)
		verifier_report(verifier, CHECK_SKIP, "%s: its agent cannot be used",
				role_name(kind));
	else if (role_check(def, &settings->config, &settings->budget, &err) < 0)
		verifier_report(verifier, CHECK_FAIL, "%s: %s", role_name(kind), err.message);
}

static void check_key(const struct verifier *verifier)
{
	verifier_each_role(verifier, check_role_key);
}

static void check_variables(const struct verifier *verifier)
{
	strvec_for_each(name, &verifier->settings->config.host_env)
		if (!getenv(name))
			verifier_report(verifier, CHECK_WARN, "host.env: %s is not set", name);
}

static void check_present(const struct verifier *verifier, const char *key)
{
	json_for_each(item, json_get(verifier->settings->json, key)) {
		AUTO_FREE char *path = path_expand_home(json_get_text(item, ""));

		if (access(path, F_OK) < 0)
			verifier_report(verifier, CHECK_WARN, "%s: '%s': %s", key, path,
					strerror(errno));
	}
}

static void check_host_paths(const struct verifier *verifier)
{
	check_present(verifier, "host.read");
}

static void check_devices(const struct verifier *verifier)
{
	check_present(verifier, "host.devices");
}

const struct static_check install_checks[] = {
	{ "versions", NULL, check_git, NULL },
	{ "sandbox", NULL, check_sandbox, NULL },
	{ "overlay", "no-overlay", check_overlay,
	  "the kernel is new enough for overlay worktrees" },
	{ "launcher", NULL, check_launcher, "candidates run on this machine" },
	{ "programs", "tool-missing", check_programs, "every role's program is found" },
	{ "key", "variable-missing", check_key, "no role lacks a model key" },
	{ "variables", "variable-missing", check_variables, "nothing in host.env is unset" },
	{ "host-paths", NULL, check_host_paths, "nothing in host.read is missing" },
	{ "devices", "no-gpu", check_devices, "nothing in host.devices is missing" },
	{},
};
