#include "git-agent/config/settings.h"

#include "git-agent/config/guard.h"
#include "git-agent/config/manifest.h"
#include "git-agent/config/steps.h"
#include "git-agent/config/table.h"
#include "lib/path.h"
#include "roles/agents/preset.h"
#include "worktree/policy/files.h"

static int read_stored(json_object **out, json_object *values, const char *name, struct error *err)
{
	return keys_read(out, &manifest_key, values, "", &(struct key_source){ name, true }, err);
}

static int default_from_git(json_object *values, const char *path, const struct key *key,
			    struct repo *repo, const char *variable, struct error *err)
{
	AUTO_PTR(json) written = NULL;
	json_object *value;

	if (json_get(values, path))
		return 0;
	written = json_new_string(repo_config(repo, variable));
	if (keys_read(&value, key, written, variable, &(struct key_source){ .name = "git config" },
		      err) < 0)
		return -1;
	keys_put(values, path, value);
	return 0;
}

static int defaults_from_git(json_object *values, struct repo *repo, bool unconfined,
			     struct error *err)
{
	const struct key *sandbox = keys_find(manifest_key.members, "sandbox");
	const struct key *worktree = keys_find(manifest_key.members, "worktree");
	const struct sandbox_backend *backend;

	if (!unconfined && default_from_git(values, "sandbox.backend", sandbox->members, repo,
					    "agent.sandbox", err) < 0)
		return -1;
	/* A default driver must not fail a back end that has no choice of drivers. */
	backend = sandbox_find(unconfined ? SANDBOX_UNCONFINED
					  : json_get_string(values, "sandbox.backend"));
	if (backend && !backend->provides.overlays)
		return 0;
	return default_from_git(values, "worktree", worktree, repo, "agent.worktree", err);
}

static void offer_gateway(json_object *role)
{
	if (json_get_bool(role, "file_arguments", false))
		json_set_bool(role, "gateway", true);
}

/* With a model, the built-in agent is the default, and file-argument scripts get the gateway. */
static void defaults_from_model(json_object *values)
{
	if (!fields_have_model(values))
		return;
	if (!json_length(json_get(values, "roles.executor"))) {
		json_object *executors = json_object_new_array();

		json_set_string(json_append(executors, json_object_new_object()), "agent",
				PRESET_BUILTIN);
		keys_put(values, "roles.executor", executors);
	}
	json_object_object_foreach(json_get(values, "roles"), name, one_or_list) {
		(void)name;
		offer_gateway(one_or_list);
		json_for_each(role, one_or_list)
			offer_gateway(role);
	}
}

static void unset(json_object *values, const char *section, const char *key)
{
	if (json_get_object(values, section))
		json_object_object_del(json_get(values, section), key);
}

/* A flag means what the manual says, whatever the file makes of the key that it replaces. */
static void yield_to_flags(json_object *values, json_object *given)
{
	if (json_get(given, "search.goal") || json_get(given, "search.min_gain") ||
	    json_get(given, "search.repeat"))
		unset(values, "search", "score_per_round");
	if (json_get(given, "paths.write") || json_get(given, "paths.read"))
		unset(values, "paths", "exact");
}

/* Records of release 0.1 have another name for this key. */
static void rename_old_keys(json_object *values)
{
	if (json_get_bool(values, "search.evolution", false))
		keys_put(values, "search.score_per_round", json_object_new_boolean(true));
	unset(values, "search", "evolution");
}

static const char *const guard_keys[] = { "paths.hide", "paths.protect" };

/* `values` is the manifest with the flags applied. */
static int finish(struct settings *out, json_object *values, const struct manifest *manifest,
		  const struct options *flags, struct error *err)
{
	if (flags_disable_sandbox(flags))
		unset(values, "sandbox", "backend");
	yield_to_flags(values, manifest->given);
	if (!json_get(values, "paths.write"))
		keys_put(values, "paths.write", json_copy(json_get(values, "paths.read")));
	for (size_t i = 0; i < ARRAY_SIZE(guard_keys); i++)
		if (json_length(json_get(values, guard_keys[i])))
			keys_put(values, "paths.any_depth", json_object_new_boolean(true));
	if (read_stored(&out->json, values, NULL, err) < 0)
		return -1;
	grants_find(&out->grants, manifest->defaults, manifest->values, manifest->given, out->json);
	fields_fill(out);
	headers_find_secrets(&out->secrets, out->observe);
	headers_strike(out->json);
	if (flags_disable_sandbox(flags))
		out->sandbox = xstrdup(SANDBOX_UNCONFINED);
	strvec_extend(&out->notes, &manifest->notes);
	return 0;
}

static json_object *lay_over(const struct manifest *manifest, const char *top)
{
	json_object *values =
		defaults_lay_under(manifest->defaults, manifest->values, manifest->given);
	guard_add_paths(values, top);
	return values;
}

/* No worktree has an untracked file. Reading it from the checkout is a grant of its own. */
static int mark_untracked(json_object *sources, struct repo *repo, struct error *err)
{
	json_for_each(source, sources) {
		AUTO_FREE char *path = normalize_path(json_get_text(source, "file"));
		AUTO(strbuf) listed = {};

		if (!json_get(source, "file"))
			continue;
		if (repo_git(&listed, repo, err, "--literal-pathspecs", "ls-files", "-z",
			     "--others", "--", path, NULL) < 0)
			return -1;
		if (strcmp(strbuf_str(&listed), path) != 0)
			continue;
		json_share(source, "untracked", json_get(source, "file"));
		json_object_object_del(source, "file");
	}
	return 0;
}

int settings_load(struct settings *out, struct repo *repo, const struct options *flags,
		  const char *task, struct error *err)
{
	AUTO(manifest) manifest = { .values = json_object_new_object() };
	const char *top = repo ? repo->top : NULL;
	const char *base = flags ? options_get(flags, "base") : NULL;
	AUTO_PTR(json) values = NULL;

	*out = (struct settings){};
	if (flags_read(&manifest.given, flags, err) < 0 ||
	    defaults_read(&manifest.defaults, err) < 0 ||
	    manifest_load(&manifest, top, flags ? options_get(flags, "config") : NULL, err) < 0 ||
	    (top && mark_untracked(json_get(manifest.values, "observe"), repo, err) < 0))
		return -1;
	if (task && *task)
		json_set_string(manifest.given, "task", task);
	values = lay_over(&manifest, top);
	if (repo && (defaults_from_git(values, repo, flags_disable_sandbox(flags), err) < 0 ||
		     typos_check_globs(values, repo, base ? base : "HEAD", err) < 0))
		return -1;
	defaults_from_model(values);
	return finish(out, values, &manifest, flags, err);
}

int settings_from_json(struct settings *out, json_object *json, const struct options *flags,
		       struct error *err)
{
	AUTO(manifest) record = {};
	AUTO_PTR(json) stored = json_copy(json), values = NULL;

	*out = (struct settings){};
	if (!json)
		return error_usage(err, "the record has no settings");
	rename_old_keys(stored);
	if (read_stored(&record.values, stored, "the record's settings", err) < 0 ||
	    flags_read(&record.given, flags, err) < 0)
		return -1;
	values = lay_over(&record, NULL);
	/* Release 0.1 wrote no paths.any_depth, and all its globs start at the root. */
	for (size_t i = 0; i < ARRAY_SIZE(guard_keys) && !json_get(values, "paths.any_depth");
	     i++) {
		json_for_each(glob, json_get(values, guard_keys[i])) {
			AUTO_FREE char *anchored = path_join("/", json_get_text(glob, ""));

			if (*json_get_text(glob, "") != '/')
				json_object_set_string(glob, anchored);
		}
	}
	if (finish(out, values, &record, flags, err) < 0)
		return -1;
	out->grants.record = xstrdup(json_compact(record.values));
	return 0;
}

/* The user's own headers are for the server that their config names, and no other. */
static int restore_model_headers(struct llm_config *llm, json_object *file, struct error *err)
{
	AUTO_PTR(json) defaults = NULL;
	const char *missing;

	if (!headers_restore_for_model(llm->headers, json_get(file, "llm.headers")))
		return 0;
	if (defaults_read(&defaults, err) < 0)
		return -1;
	missing = headers_restore_for_model(
		llm->headers, text_equal(llm->url, json_get_string(defaults, "llm.url"))
				      ? json_get(defaults, "llm.headers")
				      : NULL);
	if (missing)
		return error_usage(err,
				   "the record does not keep the value of llm.headers.%s, and your "
				   "files no longer have it; put it back, or start a new run",
				   missing);
	return 0;
}

int settings_restore_headers(struct settings *settings, struct repo *repo, struct error *err)
{
	const char *source = settings->source ? settings->source : MANIFEST_FILE;
	AUTO_FREE char *path = path_join(*source != '/' && repo->top ? repo->top : "", source);
	AUTO(manifest) manifest = { json_object_new_object(), .given = json_object_new_object() };
	struct stat st;

	if (!headers_are_struck(settings->observe) && !settings->config.llm.headers)
		return 0;
	/* A fetched record could name any file, so never wait for a FIFO or quote what is read. */
	if (!stat(path, &st) && S_ISREG(st.st_mode) &&
	    error_ignore(manifest_load(&manifest, repo->top, path, err), err))
		headers_restore(settings->observe, json_get(manifest.values, "observe"));
	headers_find_secrets(&settings->secrets, settings->observe);
	if (headers_are_struck(settings->observe))
		return error_usage(err,
				   "the record does not keep the headers of 'observe', and %s "
				   "no longer has them; start a new run",
				   source);
	return restore_model_headers(&settings->config.llm, manifest.values, err);
}

void settings_release(struct settings *settings)
{
	fields_release(settings);
	grants_release(&settings->grants);
	strvec_release(&settings->secrets);
	strvec_release(&settings->notes);
	json_object_put(settings->json);
	*settings = (struct settings){};
}
