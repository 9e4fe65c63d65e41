/*
 * Checks are tests and the files that say how they run. This is about those that a candidate
 * has changed since the run's base, and the commits that mix its files with the base's.
 */
#pragma once

#include "git-agent/worker/pass.h"
#include "worktree/policy/conventions.h"
#include "worktree/repo/change.h"

struct check {
	const struct change *change;
	enum file_part part;
	bool is_inline; /* the tests are part of a source file, as in Rust */
	bool allowed;	/* the user has said that it may change */
	bool stands;	/* the base's version is not put back */
};

struct checks {
	struct worker *worker;
	struct oid commit;
	struct changes changes; /* all of them, from the base to `commit` */
	struct globs *extra;	/* paths.checks */
	struct check *v;
	size_t nr;
};

/* NOLINTBEGIN(bugprone-macro-parentheses): a declarator */
#define checks_for_each(check, checks)                                                       \
	for (struct check *check = (checks)->v; check && check < (checks)->v + (checks)->nr; \
	     check++)
/* NOLINTEND(bugprone-macro-parentheses) */

MUST_USE int checks_find(struct checks *out, struct worker *worker, const struct oid *commit,
			 struct error *err);
void checks_release(struct checks *checks);

/* Appends the quoted paths of those that are not allowed; with `standing`, only if they stand. */
void checks_list(struct strvec *paths, const struct checks *checks, bool standing);
void checks_let_stand(struct checks *checks, const struct strvec *quoted_paths);

/* Whether all that are not allowed are new files of tests. That is so if there are none. */
bool checks_only_add_tests(const struct checks *checks);

/* The candidate's commit with the base's checks, but for those that are allowed or stand. */
MUST_USE int checks_restore(struct oid *out, const struct checks *checks, struct error *err);

/*
 * The base with the candidate's tests and settings. `with_build` adds its build files and all its
 * new files.
 */
MUST_USE int checks_graft(struct oid *out, const struct checks *checks, bool with_build,
			  struct error *err);

/* A commit on the job's parent, with `changes` made to the tree of `from`. */
MUST_USE int checks_commit(struct oid *out, struct worker *worker, const struct oid *from,
			   struct changes *changes, struct error *err);

/* Appends one side of a change, unless it is absent or no file. A huge one is an error. */
MUST_USE int checks_read(struct strbuf *out, struct worker *worker, unsigned mode,
			 const struct oid *id, struct error *err);

/* rust-tests.c: a Rust file in three parts, each a run of its top-level items. */
struct rust_parts {
	struct strbuf conditions; /* #![cfg(...)], which can switch off all its tests */
	struct strbuf code, tests;
};

void rust_split(struct rust_parts *out, const char *text);
void rust_parts_release(struct rust_parts *parts);

/* breakers.c: appends a failing version of a test, which still compiles in a known language. */
void breaker_apply(struct strbuf *out, const char *path, const struct strbuf *test, size_t serial);
bool breaker_knows(const char *path);

/* Whether it would be broken by C's assert(), which a build file can compile away. */
bool breaker_uses_assertion(const char *path, const struct strbuf *test);

/* runner.c: what evaluators did with the base's build files and with the candidate's. */
struct runner_sides {
	const struct footprint *then, *now;
	int old_tree, new_tree; /* as each set-up left it */
};

/* Lends an installed file of the test runner that has changed or is no longer read; or NULL. */
const char *runner_find_replaced(const struct runner_sides *sides);

/* Lends a program of the project, or `with_system` any, that no longer runs; or NULL. */
const char *runner_find_dropped(const struct runner_sides *sides, bool with_system);

/* Gives the caller a NAME=VALUE that makes pytest ignore its new plug-ins; NULL if it has none. */
MUST_USE char *runner_switch_off_new_plugins(const struct runner_sides *sides);

/*
 * build-edit.c: gives the caller how an edit to a build file could change the way that tests run,
 * or NULL. `names` are the stems of the files that came or went. With `strict`, as where there
 * are no tests to watch, a file that holds commands may only gain words.
 */
MUST_USE char *build_edit_objection(const char *path, const char *old, const char *new,
				    const struct strvec *names, bool strict);

/* Appends the lines that only one of two texts has. */
void build_edit_list_lines(struct strbuf *lines, const char *old, const char *new);

/*
 * own-build.c: for a candidate that fails with the base's checks, tries its own build files with
 * the base's tests. `out` is that pass. If it does not show that the tests still run and pass,
 * the caller gets a `doubt`, which may be empty. `failed` is the footprint of the failed pass.
 */
MUST_USE int own_build_try(struct pass *out, char **doubt, struct checks *checks,
			   struct patch *patch, const struct footprint *failed, struct error *err);
