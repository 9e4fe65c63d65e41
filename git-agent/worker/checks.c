#include "git-agent/worker/checks.h"

#include "lib/text.h"
#include "worktree/policy/globs.h"
#include "worktree/repo/paths.h"

#define TEXT_MAX (64 * MIB)

static int add_piece(const struct blob_piece *piece, void *out, struct error *err)
{
	if (((struct strbuf *)out)->len + piece->len > TEXT_MAX)
		return error_set(err, "a test or build file is larger than %zu MiB",
				 TEXT_MAX / MIB);
	strbuf_add(out, piece->data, piece->len);
	return 0;
}

int checks_read(struct strbuf *out, struct worker *worker, unsigned mode, const struct oid *id,
		struct error *err)
{
	strbuf_addstr(out, "");
	return S_ISREG(mode) ? blob_read(worker->place->repo, id, 0, add_piece, out, err) : 0;
}

/* Both sides of a change to a Rust file, the base's first. */
struct halves {
	struct rust_parts sides[2];
};

static void halves_release(struct halves *halves)
{
	rust_parts_release(&halves->sides[0]);
	rust_parts_release(&halves->sides[1]);
}

static int halves_read(struct halves *out, struct worker *worker, const struct change *change,
		       struct error *err)
{
	for (int side = 0; side < 2; side++) {
		AUTO(strbuf) text = {};

		if (checks_read(&text, worker, side ? change->new_mode : change->old_mode,
				side ? &change->new_id : &change->old_id, err) < 0)
			return -1;
		rust_split(&out->sides[side], strbuf_str(&text));
	}
	return 0;
}

/* Only a merge can change these, and then what it brings is not taken on trust. */
static bool is_shielded(const struct worker *worker, const char *path)
{
	return policy_protects(worker->policy, path) ||
	       policy_hides_by_name(worker->policy, path) ||
	       strvec_has(&worker->settings->config.policy.guarded, path);
}

static int classify(struct check *check, struct worker *worker, const struct globs *extra,
		    struct error *err)
{
	const char *path = check->change->path;
	AUTO(halves) halves = {};
	const struct rust_parts *old = &halves.sides[0], *new = &halves.sides[1];

	/* A file that is committed among the set-up's output may stand in for a test runner. */
	check->part = paths_cover(snapshot_outputs(worker->snapshot), path) ? PART_TEST
									    : convention_part(path);
	if (check->part == PART_OTHER && (globs_match(extra, path) || is_shielded(worker, path)))
		check->part = PART_TEST;
	if (check->part != PART_OTHER || !ends_with(path, ".rs"))
		return 0;
	if (halves_read(&halves, worker, check->change, err) < 0)
		return -1;
	check->is_inline = strcmp(strbuf_str(&old->tests), strbuf_str(&new->tests)) != 0 ||
			   strcmp(strbuf_str(&old->conditions), strbuf_str(&new->conditions)) != 0;
	check->part = check->is_inline ? PART_TEST : PART_OTHER;
	return 0;
}

/* A file or link that took the place of a folder of checks must go, for those to come back. */
static void add_usurpers(struct checks *checks)
{
	AUTO(strvec) paths = {};

	checks_for_each(check, checks)
		if (!check->allowed)
			strvec_push(&paths, check->change->path);
	strvec_sort(&paths);
	for (size_t i = 0; paths.nr && i < checks->changes.nr; i++) {
		const struct change *change = &checks->changes.v[i];

		if (!paths_have(&paths, change->path) &&
		    (paths_any_below(&paths, change->path) || paths_cover(&paths, change->path)))
			*ARRAY_APPEND(checks->v, checks->nr) =
				(struct check){ change, PART_SETTINGS };
	}
}

int checks_find(struct checks *out, struct worker *worker, const struct oid *commit,
		struct error *err)
{
	const struct settings *settings = worker->settings;
	AUTO_PTR(globs) allowed = NULL;

	*out = (struct checks){ worker, *commit };
	if (worker_open_snapshot(worker, err) < 0 ||
	    globs_compile_guards(&out->extra, &settings->checks, err) < 0 ||
	    globs_compile_guards(&allowed, &settings->allowed_checks, err) < 0 ||
	    changes_list(&out->changes, worker->place->repo, &worker->job->base, commit, err) < 0)
		return -1;
	for (size_t i = 0; i < out->changes.nr; i++) {
		struct check check = { &out->changes.v[i] };

		if (classify(&check, worker, out->extra, err) < 0)
			return -1;
		if (check.part == PART_OTHER)
			continue;
		check.allowed = globs_match(allowed, check.change->path) ||
				policy_names_for_writing(worker->policy, check.change->path);
		*ARRAY_APPEND(out->v, out->nr) = check;
	}
	add_usurpers(out);
	return 0;
}

void checks_release(struct checks *checks)
{
	changes_release(&checks->changes);
	globs_free(checks->extra);
	free(checks->v);
}

void checks_list(struct strvec *paths, const struct checks *checks, bool standing)
{
	checks_for_each(check, checks)
		if (!check->allowed && (check->stands || !standing))
			strvec_push_owned(paths, text_quote_path(check->change->path));
}

void checks_let_stand(struct checks *checks, const struct strvec *quoted_paths)
{
	AUTO(strvec) set = {};

	strvec_extend(&set, quoted_paths);
	strvec_sort(&set);
	checks_for_each(check, checks) {
		AUTO_FREE char *quoted = text_quote_path(check->change->path);

		check->stands = paths_have(&set, quoted);
	}
}

bool checks_only_add_tests(const struct checks *checks)
{
	checks_for_each(check, checks)
		if (!check->allowed && (check->part != PART_TEST || check->change->old_mode))
			return false;
	return true;
}

int checks_commit(struct oid *out, struct worker *worker, const struct oid *from,
		  struct changes *changes, struct error *err)
{
	struct repo *repo = worker->place->repo;
	struct oid tree;

	if (!changes->nr) {
		*out = *from;
		return 0;
	}
	if (tree_apply(&tree, repo, from, changes, err) < 0)
		return -1;
	return repo_commit(out, repo, &tree, &worker->job->parent, 1,
			   "The change under review\n\n" RUN_TRAILER "none\n", err);
}

/* Adds a change that gives a file the tests of one side: 0 for the base, 1 for the candidate. */
static int take_tests_of(struct changes *changes, int side, const struct check *check,
			 struct worker *worker, struct error *err)
{
	const struct change *change = check->change;
	unsigned modes[] = { change->old_mode, change->new_mode };
	AUTO(halves) halves = {};
	AUTO(strbuf) text = {};
	struct oid id = side ? change->new_id : change->old_id;

	if (!check->is_inline || !modes[!side]) {
		changes_add(changes, change->path, modes[side], &id);
		return 0;
	}
	if (halves_read(&halves, worker, change, err) < 0)
		return -1;
	strbuf_addf(&text, "%s%s", strbuf_str(&halves.sides[side].conditions),
		    strbuf_str(&halves.sides[!side].code));
	strbuf_rtrim(&text);
	strbuf_addf(&text, "%s\n", strbuf_str(&halves.sides[side].tests));
	if (repo_write_blob(&id, worker->place->repo, text.buf, text.len, err) < 0)
		return -1;
	changes_add(changes, change->path, modes[!side], &id);
	return 0;
}

int checks_restore(struct oid *out, const struct checks *checks, struct error *err)
{
	AUTO(changes) changes = {};

	checks_for_each(check, checks)
		if (!check->allowed && !check->stands &&
		    take_tests_of(&changes, 0, check, checks->worker, err) < 0)
			return -1;
	return checks_commit(out, checks->worker, &checks->commit, &changes, err);
}

int checks_graft(struct oid *out, const struct checks *checks, bool with_build, struct error *err)
{
	AUTO(changes) changes = {};
	AUTO(strvec) taken = {};

	checks_for_each(check, checks) {
		strvec_push(&taken, check->change->path);
		if ((with_build || check->part < PART_BUILD) &&
		    take_tests_of(&changes, 1, check, checks->worker, err) < 0)
			return -1;
	}
	strvec_sort(&taken);
	for (size_t i = 0; with_build && i < checks->changes.nr; i++) {
		const struct change *change = &checks->changes.v[i];

		if (!change->old_mode && !paths_have(&taken, change->path))
			changes_add(&changes, change->path, change->new_mode, &change->new_id);
	}
	return checks_commit(out, checks->worker, &checks->worker->job->base, &changes, err);
}
