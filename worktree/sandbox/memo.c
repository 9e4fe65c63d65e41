/* A memo's file holds strings that end in NUL: the key, pairs of path and stamp, "", findings. */
#include "worktree/sandbox/memo.h"

#include <sys/utsname.h>

#include "lib/file.h"
#include "lib/path.h"

#define MEMO_MAX (16 * MIB)
#define STAMP_SIZE 64
#define END_MARK "end"

/* Machines may share a home folder. */
static char *memo_folder(void)
{
	AUTO_FREE char *cache = path_xdg("XDG_CACHE_HOME", ".cache");
	struct utsname machine = {};

	uname(&machine);
	return xasprintf("%s/probes/%s", cache, machine.nodename);
}

static void stamp_file(char *stamp, const char *path)
{
	struct stat st = {};

	stat(path, &st);
	snprintf(stamp, STAMP_SIZE, "%jx %jx %lx", (uintmax_t)st.st_ino,
		 (uintmax_t)st.st_ctim.tv_sec, (unsigned long)st.st_ctim.tv_nsec);
}

static void add_string(struct strbuf *out, const char *text)
{
	strbuf_add(out, text, strlen(text) + 1);
}

static const char *next_string(const struct strbuf *text, size_t *at)
{
	const char *string = *at < text->len ? text->buf + *at : "";

	*at += strlen(string) + 1;
	return string;
}

static bool read_memo(struct strbuf *text, bool *old, const struct memo *memo)
{
	AUTO_FREE char *folder = memo_folder(), *path = path_join(folder, memo->topic);
	AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct error err = {};
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0)
		return false;
	*old = imaxabs(time(NULL) - st.st_mtime) > memo->lifetime;
	return error_ignore(fd_read_all(text, fd, MEMO_MAX, &err), &err);
}

bool memo_recall(struct memo *memo)
{
	AUTO(strbuf) text = {};
	char stamp[STAMP_SIZE];
	const char *item;
	size_t at = 0;
	bool old;

	if (!read_memo(&text, &old, memo) || strcmp(next_string(&text, &at), memo->key) != 0)
		return false;
	while (*(item = next_string(&text, &at))) {
		stamp_file(stamp, item);
		if (strcmp(next_string(&text, &at), stamp) != 0)
			return false;
	}
	while (*(item = next_string(&text, &at)))
		strvec_push(&memo->findings, item);
	if (!strcmp(next_string(&text, &at), END_MARK) &&
	    (!old || (memo->lasts_if_empty && !memo->findings.nr)))
		return true;
	strvec_release(&memo->findings);
	return false;
}

void memo_watch(struct memo *memo, const char *path)
{
	char stamp[STAMP_SIZE];

	stamp_file(stamp, path);
	add_string(&memo->watched, path);
	add_string(&memo->watched, stamp);
}

void memo_keep(struct memo *memo)
{
	AUTO_FREE char *folder = memo_folder(), *path = path_join(folder, memo->topic);
	AUTO(strbuf) text = {};
	AUTO(error) err = {};

	add_string(&text, memo->key);
	strbuf_add(&text, strbuf_str(&memo->watched), memo->watched.len);
	add_string(&text, "");
	strvec_for_each(finding, &memo->findings)
		add_string(&text, finding);
	add_string(&text, "");
	add_string(&text, END_MARK);
	if (!dir_make(AT_FDCWD, folder, 0700, &err))
		error_ignore(file_replace(AT_FDCWD, path, text.buf, text.len, 0600, &err), &err);
}

void memo_release(struct memo *memo)
{
	strvec_release(&memo->findings);
	strbuf_release(&memo->watched);
}

void memo_forget_all(void)
{
	AUTO_FREE char *folder = memo_folder();
	struct error err = {};

	error_ignore(tree_remove(AT_FDCWD, folder, &err), &err);
}
