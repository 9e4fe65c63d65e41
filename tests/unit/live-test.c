/* What a run of the real program would take too long to reach. */
#include <poll.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <sys/stat.h>

#include <cmocka.h>

#include "git-agent/ledger/files.h"
#include "git-agent/ledger/ledger.h"
#include "git-agent/ledger/live.h"
#include "git-agent/worker/fingerprint.h"
#include "lib/file.h"
#include "lib/text.h"

struct fixture {
	char folder[32];
	struct repo *repo;
	struct run *run;
	struct live *live;
	struct error err;
};

#define OK(call)                                              \
	do {                                                  \
		if ((call) < 0)                               \
			fail_msg("%s", fixture->err.message); \
	} while (0)

static void open_repository(struct fixture *fixture, struct oid *base)
{
	AUTO(process) git = {};
	AUTO(changes) none = {};
	struct oid tree;

	assert_non_null(mkdtemp(fixture->folder));
	setenv("HOME", fixture->folder, 1);
	strvec_pushl(&git.argv, "git", "init", "-q", fixture->folder, NULL);
	OK(process_run(&git, NULL, NULL, &fixture->err));
	OK(repo_open(&fixture->repo, fixture->folder, &fixture->err));
	OK(tree_apply(&tree, fixture->repo, NULL, &none, &fixture->err));
	OK(repo_commit(base, fixture->repo, &tree, NULL, 0, "base", &fixture->err));
}

static int begin(void **state)
{
	struct fixture *fixture = *state = xcalloc(1, sizeof(*fixture));
	struct oid base;

	*fixture = (struct fixture){ "/tmp/live-test.XXXXXX" };
	open_repository(fixture, &base);
	fixture->run = run_new(&base);
	return live_begin(&fixture->live, fixture->repo, fixture->run, &fixture->err);
}

static int end(void **state)
{
	AUTO_FREE struct fixture *fixture = *state;

	live_free(fixture->live);
	run_free(fixture->run);
	repo_free(fixture->repo);
	return !error_ignore(tree_remove(AT_FDCWD, fixture->folder, &fixture->err), &fixture->err);
}

static struct candidate *add_candidate(struct fixture *fixture, int round, enum verdict verdict)
{
	struct candidate *candidate = run_add_candidate(fixture->run, round, 1);

	outcome_set(&candidate->outcome, verdict, "%08000d", round);
	return candidate;
}

static bool have_equal(const char *key, const struct run *a, const struct run *b)
{
	AUTO_PTR(json) first = record_to_json(a);
	AUTO_PTR(json) second = record_to_json(b);

	return !strcmp(json_compact(json_get(first, key)), json_compact(json_get(second, key)));
}

static void die_and_recover(struct stored_run *run, struct fixture *fixture)
{
	live_free(steal(fixture->live));
	OK(ledger_recover(fixture->repo, &fixture->err));
	assert_true(journal_is_empty(fixture->repo, fixture->run->id));
	OK(ledger_find(run, fixture->repo, NULL, &fixture->err));
}

static void a_long_record_is_written_less_often_and_loses_nothing(void **state)
{
	struct fixture *fixture = *state;
	AUTO(stored_run) live = {};
	AUTO(stored_run) recovered = {};
	AUTO_PTR(run) written = NULL;

	for (int round = 1; round <= 20; round++) {
		add_candidate(fixture, round, VERDICT_NO_CHANGE);
		OK(live_commit(fixture->live, &fixture->err));
	}
	OK(ledger_find(&live, fixture->repo, NULL, &fixture->err));
	OK(record_read(&written, fixture->repo, &live.commit, live.run->id, &fixture->err));
	assert_in_range(written->candidates.nr, 16, 19);
	assert_true(have_equal("", live.run, fixture->run));
	die_and_recover(&recovered, fixture);
	assert_true(have_equal("candidates", recovered.run, fixture->run));
}

static void a_win_that_was_never_stored_does_not_count(void **state)
{
	struct fixture *fixture = *state;
	AUTO(stored_run) run = {};

	OK(live_note_candidate(fixture->live, add_candidate(fixture, 1, VERDICT_ACCEPTED),
			       &fixture->err));
	die_and_recover(&run, fixture);
	assert_int_equal(run.run->candidates.v[0]->outcome.verdict, VERDICT_INTERRUPTED);
}

static void endless_output_takes_bounded_room_and_keeps_its_end(void **state)
{
	struct fixture *fixture = *state;
	AUTO_FREE char *stem = journal_stem(fixture->repo, fixture->run->id);
	AUTO_FREE char *spool = xasprintf("%s" JOURNAL_OUTPUT, stem);
	AUTO(stored_run) run = {};
	AUTO(strbuf) log = {};
	struct stat st;

	for (int i = 0; i < 300; i++) {
		AUTO_FREE char *line = xasprintf("%65535d\n", i);

		OK(live_note_output(fixture->live, "1.1/executor.log", line, &fixture->err));
	}
	assert_int_equal(stat(spool, &st), 0);
	assert_in_range(st.st_size, 1, 9 * MIB);
	die_and_recover(&run, fixture);
	OK(repo_read_file(&log, fixture->repo, &run.commit, "1.1/executor.log", MIB,
			  &fixture->err));
	assert_in_range(log.len, 256 * KIB, 512 * KIB);
	assert_true(ends_with(log.buf, " 299\n"));
}

static int linger(void *pipe)
{
	close(*(int *)pipe);
	return pause();
}

static void a_forked_worker_does_not_keep_a_run_alive(void **state)
{
	struct fixture *fixture = *state;
	const char *id = fixture->run->id;
	AUTO_CLOSE int started = -1, starting = -1;
	AUTO(process) worker = {};
	char byte;

	OK(process_pipe(&started, &starting, &fixture->err));
	worker.fd[3] = starting;
	OK(process_fork(&worker, linger, &starting, &fixture->err));
	close_fd(&starting);
	assert_int_equal(read(started, &byte, 1), 0);
	assert_true(journal_is_alive(fixture->repo, id));
	live_free(steal(fixture->live));
	assert_false(journal_is_alive(fixture->repo, id));
}

static void a_run_has_one_coordinator_and_can_end_without_a_trace(void **state)
{
	struct fixture *fixture = *state;
	AUTO_PTR(live) second = NULL;
	AUTO(run_refs) runs = {};

	assert_int_equal(live_begin(&second, fixture->repo, fixture->run, &fixture->err), -1);
	assert_non_null(strstr(fixture->err.message, "still running"));
	OK(live_end(fixture->live, &fixture->err));
	OK(ledger_list(&runs, fixture->repo, NULL, &fixture->err));
	assert_int_equal(runs.nr, 0);
}

static void a_spool_cut_anywhere_gives_its_whole_pieces(UNUSED void **state)
{
	static const char spool[] = "3 a\n1\n2\n0 b\n\n";
	AUTO(error) err = {};

	for (size_t len = 0; len < sizeof(spool); len++) {
		AUTO(spool_reader) reader = { .fd = -1 };
		int pieces = 0;

		assert_int_equal(fd_from_memory(&reader.fd, spool, len, &err), 0);
		while (spool_next(&reader))
			pieces++;
		assert_int_equal(pieces, (len >= 8) + (len >= 13));
	}
}

static void a_fingerprint_finds_its_secret_at_either_end(UNUSED void **state)
{
	static const char *const texts[] = { "s3cr\xc3\xa9t!", "s3cr\xc3\xa9t!..",
					     "..s3cr\xc3\xa9t!" };
	AUTO(secrets) secrets = {};
	AUTO_PTR(json) prints = NULL;

	secrets_add(&secrets, texts[0]);
	prints = fingerprints_take(&secrets, "salt");
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		AUTO(secrets) found = {};

		fingerprints_find(&found, prints, texts[i], strlen(texts[0]) - 1);
		assert_int_equal(found.values.nr, 0);
		fingerprints_find(&found, prints, texts[i], strlen(texts[i]));
		assert_true(strvec_has(&found.values, texts[0]));
	}
}

static void ids_sort_by_time(UNUSED void **state)
{
	for (int i = 0; i < 20; i++) {
		AUTO_FREE char *first = run_id_new();
		AUTO_FREE char *second = (poll(NULL, 0, 1), run_id_new());

		assert_true(run_id_is_valid(first) && strcmp(first, second) < 0);
	}
}

static void branch_names_are_judged_as_git_does(UNUSED void **state)
{
	static const char *const names[] = {
		"a",	"a/b", "a.b",	 "a./b",     "a.",	    "/a",   "a/",  "a//b",
		"a..b", ".a",  "a/.b",	 "a.lock",   "a.lock/b",    "a@{b", "a@b", "a b",
		"a~",	"a\\", "a\177b", "a.locket", "caf\xc3\xa9", "",	    "a*",  "a\nb",
	};
	AUTO(error) err = {};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		AUTO(process) git = {};

		strvec_pushl(&git.argv, "git", "check-ref-format", NULL);
		strvec_pushf(&git.argv, BRANCH_REFS "%s", names[i]);
		assert_int_equal(process_capture(&git, NULL, NULL, NULL, &err), 0);
		assert_int_equal(branch_name_is_valid(names[i]), !git.status);
	}
}

#define WITH_RUN(test) cmocka_unit_test_setup_teardown(test, begin, end)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_RUN(a_long_record_is_written_less_often_and_loses_nothing),
		WITH_RUN(a_win_that_was_never_stored_does_not_count),
		WITH_RUN(endless_output_takes_bounded_room_and_keeps_its_end),
		WITH_RUN(a_forked_worker_does_not_keep_a_run_alive),
		WITH_RUN(a_run_has_one_coordinator_and_can_end_without_a_trace),
		cmocka_unit_test(a_fingerprint_finds_its_secret_at_either_end),
		cmocka_unit_test(a_spool_cut_anywhere_gives_its_whole_pieces),
		cmocka_unit_test(ids_sort_by_time),
		cmocka_unit_test(branch_names_are_judged_as_git_does),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
