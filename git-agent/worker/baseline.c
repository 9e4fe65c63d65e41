/* How the base fares. That is found out once, by whichever job first needs to know. */
#include "git-agent/worker/pass.h"
#include "lib/file.h"
#include "lib/text.h"
#include "worktree/snapshot/cache.h"

/* A test can fail for a reason outside the commit, and must not be excused for ever. */
#define LIFETIME_SECONDS 3600

/* All that could make the evaluators judge the base differently, beside its snapshot. */
static char *describe_conditions(const struct worker *worker)
{
	static const char *const keys[] = { "roles.evaluator", "roles.judge",	"tests",  "host",
					    "network",	       "paths.protect", "limits", "sandbox",
					    "registries" };
	const struct settings *settings = worker->settings;
	struct strbuf text = {};

	strbuf_addstr(&text, worker->place->backend->name);
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		strbuf_addstr(&text, json_compact(json_get(settings->json, keys[i])));
	strvec_for_each(name, &settings->config.host_env)
		strbuf_addf(&text, "\n%s", secrets_is_secret_name(name) ? "" : getenv(name) ?: "");
	return strbuf_detach(&text);
}

/* A note is one line of JSON, and then the footprint. */
static bool recall(struct pass *pass, const char *note, const char *run)
{
	AUTO(strbuf) text = {};
	AUTO_PTR(json) json = NULL;
	AUTO(error) err = {};
	size_t len;

	if (file_read(&text, AT_FDCWD, note, 2 * FOOTPRINT_SIZE_MAX, &err) < 0 ||
	    json_parse(&json, strbuf_str(&text), len = strcspn(strbuf_str(&text), "\n"), &err) < 0)
		return false;
	if (!text_equal(json_get_string(json, "run"), run) &&
	    (json_get_int(json, "until", 0) < time(NULL) ||
	     !toolchain_is_unchanged(json_get(json, "toolchain"))))
		return false;
	if (json_get(json, "failure"))
		result_from_json(&pass->result, json_get(json, "failure"));
	pass->tests = json_object_get(json_get_object(json, "tests"));
	strbuf_drop_front(&text, MIN(len + 1, text.len));
	footprint_parse(&pass->footprint, &text);
	return true;
}

static int remember(const struct pass *pass, const char *note, const struct worker *worker,
		    struct error *err)
{
	AUTO_PTR(json) json = json_object_new_object();
	AUTO(strbuf) text = {};
	enum verdict verdict = pass->result.outcome.verdict;

	json_set_string(json, "run", worker->job->run);
	/* A timeout or a limit is not tried again in this run, and not believed in another. */
	if (verdict != VERDICT_TIMEOUT && verdict != VERDICT_LIMIT)
		json_set_int(json, "until",
			     baseline_passed(pass) == SAID_YES ? INT64_MAX
							       : time(NULL) + LIFETIME_SECONDS);
	json_set(json, "toolchain", toolchain_describe(&pass->footprint, &(struct strvec){}, NULL));
	if (pass_has_failed(pass))
		json_set(json, "failure",
			 result_to_json(&(struct result){ .outcome.verdict = verdict }));
	json_share(json, "tests", pass->tests);
	strbuf_addf(&text, "%s\n", json_compact(json));
	footprint_format(&text, &pass->footprint);
	return file_replace(AT_FDCWD, note, text.buf, text.len, 0600, err);
}

static int wait_for_turn(int *turn, const char *note, struct error *err)
{
	AUTO_FREE char *cache = NULL;
	struct cache_key key;
	int result;

	cache_key_init(&key);
	cache_key_add(&key, note);
	process_linger(false);
	result = cache_folder(&cache, err) < 0
			 ? -1
			 : cache_take_turn(turn, cache, cache_key_end(&key), err);
	process_linger(true);
	return result;
}

static int find_out(struct pass *pass, struct worker *worker, struct error *err)
{
	AUTO_FREE char *conditions = describe_conditions(worker), *note = NULL;
	AUTO(patch) patch = PATCH_INIT;
	struct pass_spec spec = {
		.commit = worker->job->base,
		.patch = &patch,
		.label = "base-",
		.aside = true,
		.watched = true,
		.is_baseline = true,
	};
	AUTO_CLOSE int turn = -1;

	if (worker_open_snapshot(worker, err) < 0 ||
	    snapshot_note_path(&note, worker->snapshot, conditions, err) < 0)
		return -1;
	if (recall(pass, note, worker->job->run))
		return 0;
	if (wait_for_turn(&turn, note, err) < 0)
		return -1;
	if (recall(pass, note, worker->job->run))
		return 0;
	if (pass_begin_patch(&patch, worker, &spec.commit, err) < 0 ||
	    pass_run(pass, worker, &spec, err) < 0)
		return -1;
	return pass->lack || pass->result.killed || worker_was_stopped(worker)
		       ? 0
		       : remember(pass, note, worker, err);
}

int baseline_get(const struct pass **out, struct worker *worker, struct error *err)
{
	if (!worker->baseline &&
	    find_out(worker->baseline = xcalloc(1, sizeof(struct pass)), worker, err) < 0)
		return -1;
	*out = worker->baseline;
	return 0;
}

enum yes_no baseline_passed(const struct pass *baseline)
{
	enum verdict verdict = baseline->result.outcome.verdict;
	AUTO(strvec) failing = {};

	if (baseline->result.killed || verdict == VERDICT_INTERRUPTED || verdict == VERDICT_LIMIT)
		return NOT_ASKED;
	tests_list(&failing, baseline->tests, TEST_FAILED);
	return pass_has_failed(baseline) || failing.nr ? SAID_NO : SAID_YES;
}

int baseline_check_lack(struct worker *worker, struct error *err)
{
	const struct pass *baseline;

	if (baseline_get(&baseline, worker, err) < 0)
		return -1;
	if (!baseline->lack || worker_was_stopped(worker))
		return 0;
	worker->result.fatal = true;
	return error_set(err, "the evaluator cannot work in the sandbox: %s", baseline->lack);
}

int work_baseline(struct worker *worker, struct error *err)
{
	if (baseline_check_lack(worker, err) < 0)
		return -1;
	worker->result.base_passed = baseline_passed(worker->baseline);
	return 0;
}
