#include "worktree/snapshot/lender.h"

#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/paths.h"

#define CLOSED "alternates"
#define PASSED "passed"

static const char *const stops[] = { "bell", "gate", "back-bell" };

static char *stop_path(const struct lender *lender, const char *stop, const char *name)
{
	return xasprintf("%s/%s/info/%s", lender->store, stop, name);
}

int lender_open(struct lender *lender, const char *parent, struct error *err)
{
	AUTO_CLOSE int store = -1;

	lender->store = path_join(parent, LENDER_FOLDER);
	if (tree_remove(AT_FDCWD, lender->store, err) < 0)
		return -1;
	if (mkdir(lender->store, 0700) < 0 || (store = folder_open(AT_FDCWD, lender->store)) < 0)
		return error_errno(err, "cannot make '%s'", lender->store);
	/* Python's gitdb notes which stores have this folder before it reads their alternates. */
	if (dir_make(store, "pack", 0777, err) < 0)
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(stops); i++) {
		AUTO_FREE char *info = path_join(stops[i], "info"), *fifo = path_join(info, CLOSED);

		if (mkdirat(store, stops[i], 0700) < 0 || mkdirat(store, info, 0700) < 0 ||
		    mkfifoat(store, fifo, 0600) < 0)
			return error_errno(err, "cannot make '%s' in '%s'", fifo, lender->store);
	}
	return 0;
}

void lender_list_alternates(struct strbuf *out, const char *path)
{
	for (size_t i = 0; i < ARRAY_SIZE(stops); i++)
		strbuf_addf(out, "%s/%s\n", path, stops[i]);
	strbuf_addf(out, "%s\n", path);
}

/* Lets those who wait at a FIFO read it as an empty file; false if nobody does. */
static bool let_through(const struct lender *lender, const char *stop, const char *name)
{
	AUTO_FREE char *fifo = stop_path(lender, stop, name);
	AUTO_CLOSE int fd = open(fifo, O_WRONLY | O_NONBLOCK | O_NOFOLLOW | O_CLOEXEC);

	return fd >= 0;
}

static bool answer_bells(const struct lender *lender)
{
	return let_through(lender, stops[0], CLOSED) || let_through(lender, stops[2], CLOSED);
}

static int pack(void *data)
{
	const struct lender *lender = data;
	AUTO(error) err = {};

	repo_close_objects(lender->snapshot->repo);
	if (!packs_provide(lender->store, lender->snapshot, lender->view, &lender->head, &err))
		return 0;
	dprintf(lender->packer.fd[0], "%s", err.message);
	return 1;
}

static int start_packing(struct lender *lender, struct error *err)
{
	AUTO_CLOSE int theirs = -1;

	if (process_pipe(&lender->complaint, &theirs, err) < 0)
		return -1;
	lender->state = LENDER_PACKING;
	lender->packer = (struct process){ .new_session = true, .bound = true, .fd = { theirs } };
	return process_fork(&lender->packer, pack, lender, err);
}

static int finish_packing(struct lender *lender, struct error *err)
{
	AUTO(strbuf) complaint = {};

	if (fd_read_all(&complaint, lender->complaint, MIB, err) < 0)
		return -1;
	if (process_wait(&lender->packer))
		return error_set(err, "cannot give its git the repository's objects: %s",
				 complaint.len ? complaint.buf : "the packing was killed");
	for (size_t i = 0; i < ARRAY_SIZE(stops); i++) {
		AUTO_FREE char *closed = stop_path(lender, stops[i], CLOSED);
		AUTO_FREE char *passed = stop_path(lender, stops[i], PASSED);

		if (rename(closed, passed) < 0)
			return error_errno(err, "cannot rename '%s'", closed);
	}
	lender->state = LENDER_OPEN;
	return 0;
}

int lender_tend(bool *packing, struct lender *lender, struct error *err)
{
	if (lender->state == LENDER_WAITING && answer_bells(lender) &&
	    start_packing(lender, err) < 0)
		return -1;
	if (lender->state == LENDER_PACKING &&
	    poll(&(struct pollfd){ lender->complaint, POLLIN, 0 }, 1, 0) > 0 &&
	    finish_packing(lender, err) < 0)
		return -1;
	/* Repeated, because a reader may have looked the FIFO up and not yet opened it. */
	for (size_t i = 0; lender->state == LENDER_OPEN && i < ARRAY_SIZE(stops); i++)
		let_through(lender, stops[i], PASSED);
	*packing = lender->state == LENDER_PACKING;
	return 0;
}

void lender_release(struct lender *lender)
{
	process_release(&lender->packer);
	if (lender->state != LENDER_WAITING)
		close_fd(&lender->complaint);
	free(steal(lender->store));
}
