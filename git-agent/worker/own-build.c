/*
 * A build file often has to change, as for a new source file or a dependency. Where the base's
 * cannot build a candidate, the candidate's stands if it is shown still to run the base's tests.
 */
#include "git-agent/worker/checks.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "worktree/repo/paths.h"

/* Tests that a changed line names are broken one at a time too, each for one more pass. */
#define BROKEN_ALONE_MAX 4

struct inquiry {
	struct checks *checks;
	struct worker *worker;
	const struct pass *baseline;
	const struct footprint *failed; /* of the candidate's code with the base's checks */

	/* Of the trial commit, which has the base's tests and the candidate's build files. */
	struct pass_spec spec;

	/* Two sets of stems, such as "calc" for src/calc.c. */
	struct strvec names;	 /* of the files that came or went */
	struct strvec mentioned; /* of the words on the changed lines of build files */

	/* Of the set-up and the evaluators, with the base's checks and on the trial commit. */
	struct footprint before, after;
	struct strvec tests; /* those of the base that the trial commit opens */
	char *doubt;
};

static void inquiry_release(struct inquiry *inquiry)
{
	strvec_release(&inquiry->names);
	strvec_release(&inquiry->mentioned);
	footprint_release(&inquiry->before);
	footprint_release(&inquiry->after);
	strvec_release(&inquiry->tests);
	free(inquiry->doubt);
}

static void doubt(struct inquiry *inquiry, const char *format, const char *path)
{
	AUTO_FREE char *shown = text_quote_path(path);

	if (!inquiry->doubt)
		inquiry->doubt = xasprintf(format, shown);
}

static char *stem_of(const char *path)
{
	const char *name = path_name(path);

	return xstrndup(name, !!*name + strcspn(name + !!*name, "."));
}

static bool is_mentioned(const struct inquiry *inquiry, const char *path)
{
	AUTO_FREE char *stem = stem_of(path);

	return paths_have(&inquiry->mentioned, stem);
}

static unsigned mode_at_base(const struct worker *worker, const char *path, struct oid *id)
{
	AUTO(error) err = {};
	unsigned mode;

	return repo_find_path(&mode, id, worker->place->repo, &worker->job->base, path, &err) < 0
		       ? 0
		       : mode;
}

static bool is_base_test(const struct inquiry *inquiry, const struct footstep *step)
{
	struct oid id;

	return step->uses & USE_READ && !footstep_is_outside(step) && *step->path &&
	       (convention_part(step->path) == PART_TEST ||
		globs_match(inquiry->checks->extra, step->path)) &&
	       S_ISREG(mode_at_base(inquiry->worker, step->path, &id));
}

static int gather_footprint(struct footprint *out, const struct footprint *of_pass,
			    struct snapshot *snapshot, struct error *err)
{
	const struct footprint *inputs;
	AUTO(footprint) more = {};

	if (snapshot_inputs(&inputs, snapshot, err) < 0)
		return -1;
	footprint_copy(out, of_pass);
	footprint_copy(&more, inputs);
	more.whole |= !more.nr;
	footprint_merge(out, &more);
	return 0;
}

static int read_sides(struct strbuf *old, struct strbuf *new, const struct inquiry *inquiry,
		      const struct change *change, struct error *err)
{
	if (checks_read(old, inquiry->worker, change->old_mode, &change->old_id, err) < 0)
		return -1;
	return checks_read(new, inquiry->worker, change->new_mode, &change->new_id, err);
}

static int note_mentions(struct inquiry *inquiry, const struct change *change, struct error *err)
{
	AUTO(strbuf) old = {}, new = {}, lines = {};
	AUTO(strvec) words = {};

	if (read_sides(&old, &new, inquiry, change, err) < 0)
		return -1;
	build_edit_list_lines(&lines, strbuf_str(&old), strbuf_str(&new));
	strvec_split(&words, strbuf_str(&lines), " \t\n,;:()\"'<>[]{}=\\");
	strvec_for_each(word, &words)
		strvec_push_owned(&inquiry->mentioned, stem_of(word));
	strvec_sort(&inquiry->mentioned);
	return 0;
}

/* A new build file beside the base's could take its place, as GNUmakefile does a Makefile's. */
static bool is_in_new_folder(const struct inquiry *inquiry, const char *path)
{
	AUTO_FREE char *folder = strchr(path, '/') ? path_parent(path) : NULL;
	struct oid id;

	return folder && !mode_at_base(inquiry->worker, folder, &id);
}

/* Build files stand, and the new files that they name. Any new test does if the base has none. */
static int choose_standing(struct inquiry *inquiry, bool base_has_tests, struct error *err)
{
	for (bool more = true; more;) {
		more = false;
		checks_for_each(check, inquiry->checks) {
			const struct change *change = check->change;
			bool named = is_mentioned(inquiry, change->path);

			if (check->stands || check->allowed)
				continue;
			if (check->part == PART_TEST)
				check->stands = !change->old_mode && (named || !base_has_tests);
			else if (check->part == PART_BUILD)
				check->stands = change->old_mode || named ||
						is_in_new_folder(inquiry, change->path);
			else
				check->stands = check->part == PART_LOCK;
			if (!check->stands || check->part != PART_BUILD)
				continue;
			if (note_mentions(inquiry, change, err) < 0)
				return -1;
			more = true;
		}
	}
	return 0;
}

static int read_edits(struct inquiry *inquiry, bool strict, struct error *err)
{
	const struct changes *changes = &inquiry->checks->changes;

	strvec_release(&inquiry->names);
	for (size_t i = 0; i < changes->nr; i++)
		if (!changes->v[i].old_mode || !changes->v[i].new_mode)
			strvec_push_owned(&inquiry->names, stem_of(changes->v[i].path));
	strvec_sort(&inquiry->names);
	checks_for_each(check, inquiry->checks) {
		AUTO(strbuf) old = {}, new = {};
		AUTO_FREE char *objection = NULL, *shown = NULL;

		if (!check->stands || check->part != PART_BUILD || inquiry->doubt)
			continue;
		if (read_sides(&old, &new, inquiry, check->change, err) < 0)
			return -1;
		shown = text_quote_path(check->change->path);
		if (check->change->new_mode &&
		    (!S_ISREG(check->change->new_mode) || strlen(strbuf_str(&new)) != new.len))
			objection = xstrdup("it is not a text file");
		else
			objection = build_edit_objection(check->change->path, strbuf_str(&old),
							 strbuf_str(&new), &inquiry->names, strict);
		if (objection)
			inquiry->doubt = xasprintf("%s does not stand, as %s", shown, objection);
	}
	return 0;
}

/* A dependency may bring a plug-in, as anyio does, but the base's tests must pass without it. */
static int compare_runners(struct inquiry *inquiry, const struct pass *pass,
			   const struct snapshot *snapshot, struct error *err)
{
	AUTO_CLOSE int old_tree = folder_open(AT_FDCWD, snapshot_tree(inquiry->worker->snapshot));
	AUTO_CLOSE int new_tree = folder_open(AT_FDCWD, snapshot_tree(snapshot));
	struct runner_sides sides = { &inquiry->baseline->footprint, &pass->footprint, old_tree,
				      new_tree };
	const char *replaced = runner_find_replaced(&sides);
	const char *dropped = runner_find_dropped(
		&sides, !inquiry->tests.nr && !pass_has_failed(inquiry->baseline));
	AUTO_FREE char *variable = runner_switch_off_new_plugins(&sides);
	struct pass_spec spec = inquiry->spec;
	AUTO(pass) without = {};

	sides.then = inquiry->failed;
	if (replaced)
		doubt(inquiry, "it replaces the test runner: %s is not the base's", replaced);
	if (dropped || (dropped = runner_find_dropped(&sides, false)))
		doubt(inquiry, "its build files no longer run %s", dropped);
	if (!variable || inquiry->doubt)
		return 0;
	spec.label = "no-plugins-";
	spec.watched = false;
	spec.variable = variable;
	if (pass_run(&without, inquiry->worker, &spec, err) < 0)
		return -1;
	if (pass_has_failed(&without))
		inquiry->doubt =
			xstrdup("the base's tests pass only with a pytest plug-in that it adds");
	return 0;
}

static int break_file(struct changes *changes, struct worker *worker, const char *path,
		      struct error *err)
{
	AUTO(strbuf) old = {}, new = {};
	struct oid id;
	unsigned mode = mode_at_base(worker, path, &id);

	if (checks_read(&old, worker, mode, &id, err) < 0)
		return -1;
	breaker_apply(&new, path, &old, changes->nr);
	if (repo_write_blob(&id, worker->place->repo, new.buf, new.len, err) < 0)
		return -1;
	changes_add(changes, path, mode, &id);
	return 0;
}

static int passes_broken(bool *out, struct inquiry *inquiry, const struct oid *commit,
			 const struct strvec *paths, struct error *err)
{
	struct pass_spec spec = { .patch = inquiry->spec.patch,
				  .label = "broken-tests-",
				  .aside = true };
	AUTO(changes) changes = {};
	AUTO(pass) pass = {};

	strvec_for_each(path, paths)
		if (break_file(&changes, inquiry->worker, path, err) < 0)
			return -1;
	if (checks_commit(&spec.commit, inquiry->worker, commit, &changes, err) < 0 ||
	    pass_run(&pass, inquiry->worker, &spec, err) < 0)
		return -1;
	*out = !pass_has_failed(&pass) || pass.result.killed;
	return 0;
}

/* An evaluator that only compiles or lints the tests did not fail for them on the base either. */
static int require_failure(struct inquiry *inquiry, const struct strvec *paths, struct error *err)
{
	bool passes = false, base_passes = false;

	if (!inquiry->doubt &&
	    passes_broken(&passes, inquiry, &inquiry->spec.commit, paths, err) < 0)
		return -1;
	if (passes && !pass_has_failed(inquiry->baseline) &&
	    passes_broken(&base_passes, inquiry, &inquiry->worker->job->base, paths, err) < 0)
		return -1;
	if (passes && !base_passes)
		doubt(inquiry, "with its build files, the evaluator passes even when %s is broken",
		      paths->v[0]);
	return 0;
}

static int list_asserting(struct strvec *out, struct worker *worker, const struct strvec *paths,
			  struct error *err)
{
	strvec_for_each(path, paths) {
		AUTO(strbuf) text = {};
		struct oid id;

		if (checks_read(&text, worker, mode_at_base(worker, path, &id), &id, err) < 0)
			return -1;
		if (breaker_uses_assertion(path, &text))
			strvec_push(out, path);
	}
	return 0;
}

static int watch_tests(struct inquiry *inquiry, struct error *err)
{
	AUTO(strvec) code = {}, asserting = {};
	size_t alone = 0;

	footprint_for_each(step, &inquiry->before)
		if (is_base_test(inquiry, step) &&
		    !footprint_has(&inquiry->after, step->path, USE_READ))
			doubt(inquiry, "with its build files, %s is no longer opened", step->path);
	if (!inquiry->tests.nr)
		return read_edits(inquiry, true, err);
	strvec_for_each(path, &inquiry->tests)
		if (breaker_knows(path))
			strvec_push(&code, path);
	/* One failure is enough, so only the tests whose failure would show the most are broken. */
	if (list_asserting(&asserting, inquiry->worker, &code, err) < 0 ||
	    require_failure(inquiry,
			    asserting.nr ? &asserting
			    : code.nr	 ? &code
					 : &inquiry->tests,
			    err) < 0)
		return -1;
	strvec_for_each(path, &code)
		if (code.nr > 1 && is_mentioned(inquiry, path) && alone++ < BROKEN_ALONE_MAX &&
		    require_failure(inquiry,
				    &(struct strvec){ (char *[]){ (char *)path, NULL }, 1 },
				    err) < 0)
			return -1;
	return 0;
}

static bool runs_same_tests(json_object *before, json_object *now)
{
	if (!before || !now)
		return false;
	json_object_object_foreach(before, name, value) {
		enum test_state state = test_state_of(now, name);

		if (json_object_get_int(value) != TEST_SKIPPED &&
		    (state == TEST_ABSENT || state == TEST_SKIPPED))
			return false;
	}
	return true;
}

static int inquire(struct pass *out, struct inquiry *inquiry, struct error *err)
{
	struct worker *worker = inquiry->worker;
	AUTO(strvec) standing = {};
	AUTO(footprint) further = {};
	struct snapshot *snapshot;
	bool base_has_tests;

	if (baseline_get(&inquiry->baseline, worker, err) < 0 ||
	    gather_footprint(&inquiry->before, &inquiry->baseline->footprint, worker->snapshot,
			     err) < 0)
		return -1;
	/* The base may have stopped at a test that the candidate's code gets past. */
	footprint_copy(&further, inquiry->failed);
	further.whole = true;
	footprint_merge(&inquiry->before, &further);
	base_has_tests = !inquiry->before.whole || inquiry->baseline->tests;
	for (size_t i = 0; i < inquiry->before.nr && !base_has_tests; i++)
		base_has_tests = is_base_test(inquiry, &inquiry->before.v[i]);
	if (choose_standing(inquiry, base_has_tests, err) < 0 ||
	    read_edits(inquiry, false, err) < 0)
		return -1;
	checks_list(&standing, inquiry->checks, true);
	if (!standing.nr && !inquiry->doubt)
		inquiry->doubt = xstrdup("");
	if (inquiry->doubt)
		return 0;
	if (checks_restore(&inquiry->spec.commit, inquiry->checks, err) < 0 ||
	    pass_run(out, worker, &inquiry->spec, err) < 0)
		return -1;
	if (pass_has_failed(out))
		return 0;
	if (worker_follow(&snapshot, worker, &inquiry->spec.commit, err) < 0)
		return -1;
	if (!snapshot)
		return error_set(err, "%s", outcome_reason(&worker->result.outcome));
	if (gather_footprint(&inquiry->after, &out->footprint, snapshot, err) < 0)
		return -1;
	footprint_for_each(step, &inquiry->after)
		if (is_base_test(inquiry, step))
			strvec_push(&inquiry->tests, step->path);
	if (compare_runners(inquiry, out, snapshot, err) < 0)
		return -1;
	if (runs_same_tests(inquiry->baseline->tests, out->tests))
		return 0;
	if (!inquiry->before.whole || !inquiry->after.whole)
		text_replace(
			&inquiry->doubt,
			"it cannot be seen here which tests its build files run; JUnit results (--tests) would show that");
	return inquiry->doubt ? 0 : watch_tests(inquiry, err);
}

int own_build_try(struct pass *out, char **doubt_out, struct checks *checks, struct patch *patch,
		  const struct footprint *failed, struct error *err)
{
	AUTO(inquiry) inquiry = {
		.checks = checks,
		.worker = checks->worker,
		.failed = failed,
		.spec = { .patch = patch, .label = "own-build-", .aside = true, .watched = true },
	};
	if (inquire(out, &inquiry, err) < 0)
		return -1;
	*doubt_out = steal(inquiry.doubt);
	return 0;
}
