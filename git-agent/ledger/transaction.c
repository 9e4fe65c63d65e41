#include "git-agent/ledger/refs.h"

#include "lib/clock.h"

#define STALE_AFTER_SECONDS 1.0
#define LONGEST_SECONDS 30 /* that a transaction can wait for its locks */

void transaction_move(struct transaction *transaction, const char *prefix, const char *name,
		      const struct oid *from, const struct oid *to)
{
	strbuf_addf(&transaction->commands, "update %s%s %s %s\n", prefix, name, OID_HEX(to),
		    OID_HEX(from));
}

int transaction_commit(struct transaction *transaction, struct repo *repo, const char *reason,
		       struct error *err)
{
	static const char *const settings[] = {
		"core.hooksPath=/dev/null",	 "hook.reference-transaction.enabled=false",
		"core.filesRefLockTimeout=2000", "core.packedRefsTimeout=10000",
		"reftable.lockTimeout=10000",
	};
	/* In a session of its own, so that what ends us lets it finish. */
	AUTO(process) git = { .new_session = true, .fd[3] = transaction->lock_fd };
	int result;

	repo_git_command(&git, repo);
	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		strvec_pushl(&git.argv, "-c", settings[i], NULL);
	strvec_pushl(&git.argv, "update-ref", "--no-deref", "-m", reason, "--stdin", NULL);
	result = process_run(&git, &transaction->commands, NULL, err);
	transaction->killed = git.status > 128;
	return result;
}

void transaction_release(struct transaction *transaction)
{
	strbuf_release(&transaction->commands);
}

static bool is_unchanged(const char *path, const struct stat *before)
{
	struct stat now;

	return !lstat(path, &now) && now.st_ino == before->st_ino &&
	       !memcmp(&now.st_ctim, &before->st_ctim, sizeof(now.st_ctim));
}

static void clear_lock(struct repo *repo, const char *prefix, const char *name, time_t began)
{
	AUTO_FREE char *path = xasprintf("%s/%s%s.lock", repo->common_dir, prefix, name);
	double deadline = clock_now() + STALE_AFTER_SECONDS;
	struct stat first;

	if (lstat(path, &first) < 0 || fabs(difftime(first.st_mtime, began)) > LONGEST_SECONDS)
		return;
	while (is_unchanged(path, &first)) {
		if (clock_now() > deadline) {
			unlink(path);
			return;
		}
		poll(NULL, 0, 20);
	}
}

void transaction_clear_locks(struct repo *repo, const char *id, const char *branch, time_t began)
{
	if (!refs_are_files(repo)) {
		clear_lock(repo, "reftable/", "tables.list", began);
		return;
	}
	clear_lock(repo, LEDGER_REFS, id, began);
	if (*branch)
		clear_lock(repo, BRANCH_REFS, branch, began);
}
