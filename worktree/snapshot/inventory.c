#include "worktree/snapshot/inventory.h"

#include <linux/magic.h>
#include <sys/vfs.h>

#include "lib/path.h"

#define INVENTORY_MAX (1024 * MIB)

/* The coarsest clock of any file system ticks every two seconds. */
#define TICK_MAX_MS 2500

struct stamp {
	uint64_t inode;
	int64_t changed;
	uint64_t mode;
};

struct item {
	struct stamp stamp;
	char *path;
};

static struct stamp stamp_of(const struct stat *st)
{
	return (struct stamp){ st->st_ino, st->st_ctim.tv_sec * 1000000000LL + st->st_ctim.tv_nsec,
			       st->st_mode };
}

/* The slash sorts first, so that what lies in a folder follows it directly. */
static int compare_paths(const char *a, const char *b)
{
	while (*a && *a == *b)
		a++, b++;
	return (*a == '/' ? 1 : 2 * (unsigned char)*a) - (*b == '/' ? 1 : 2 * (unsigned char)*b);
}

static int compare_with_item(const void *path, const void *item)
{
	return compare_paths(path, ((const struct item *)item)->path);
}

static int compare_strings(const void *a, const void *b)
{
	return compare_paths(*(char *const *)a, *(char *const *)b);
}

static const struct item *find(const struct inventory *inventory, const char *path)
{
	if (!inventory->nr)
		return NULL;
	return bsearch(path, inventory->v, inventory->nr, sizeof(struct item), compare_with_item);
}

static bool is_within(const char *path, const char *folder)
{
	return !*folder || path_is_within(path, folder);
}

static int take_stock(struct inventory *inventory, int dir, const char *name, struct strbuf *path,
		      struct error *err)
{
	AUTO(strvec) names = {};
	AUTO_CLOSE int fd = -1;
	struct stat st;

	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0 || !strcmp(path->buf, ".git"))
		return 0;
	*ARRAY_APPEND(inventory->v, inventory->nr) =
		(struct item){ stamp_of(&st), xstrdup(path->buf) };
	inventory->newest = MAX(inventory->newest, stamp_of(&st).changed);
	if (!S_ISDIR(st.st_mode))
		return 0;
	fd = folder_open(dir, name);
	if (dir_list(&names, fd, ".", err) < 0)
		return error_prefix(err, "'%s'", path->buf);
	strvec_sort(&names);
	strvec_for_each(child, &names) {
		size_t len = path_push(path, child);

		if (take_stock(inventory, fd, child, path, err) < 0)
			return -1;
		strbuf_setlen(path, len);
	}
	return 0;
}

static void cut_to_known(char *path, const struct inventory *inventory)
{
	for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
		const struct item *above;

		*slash = '\0';
		above = find(inventory, path);
		if (!above || !S_ISDIR(above->stamp.mode))
			return;
	}
}

/* Moves the old items before `path` over, drops those at and below it, and looks there. */
static int renew(struct inventory *fresh, struct inventory *old, size_t *next, int root,
		 const char *path, struct error *err)
{
	AUTO_CLOSE int parent = folder_open_parent(root, path, false);
	AUTO(strbuf) at = {};

	for (; *next < old->nr && compare_paths(old->v[*next].path, path) < 0; ++*next)
		*ARRAY_APPEND(fresh->v, fresh->nr) =
			(struct item){ old->v[*next].stamp, steal(old->v[*next].path) };
	while (*next < old->nr && is_within(old->v[*next].path, path))
		++*next;
	strbuf_addstr(&at, path);
	return parent < 0 ? 0 : take_stock(fresh, parent, *path ? path_name(path) : ".", &at, err);
}

int inventory_update(struct inventory *inventory, int root, struct strvec *paths, struct error *err)
{
	AUTO(inventory) old = {};
	const char *last = NULL;
	size_t next = 0;

	if (!paths->nr)
		return 0;
	old = *inventory;
	*inventory = (struct inventory){ .newest = old.newest };
	for (size_t i = 0; i < paths->nr; i++)
		cut_to_known(paths->v[i], &old);
	qsort(paths->v, paths->nr, sizeof(*paths->v), compare_strings);
	strvec_for_each(path, paths) {
		if (last && is_within(path, last))
			continue;
		if (renew(inventory, &old, &next, root, last = path, err) < 0)
			return -1;
	}
	for (; next < old.nr; next++)
		*ARRAY_APPEND(inventory->v, inventory->nr) =
			(struct item){ old.v[next].stamp, steal(old.v[next].path) };
	return 0;
}

void inventory_outwait(const struct inventory *inventory, int probe)
{
	struct stat st;

	for (int tries = 0; tries < TICK_MAX_MS && !futimens(probe, NULL) && !fstat(probe, &st) &&
			    stamp_of(&st).changed <= inventory->newest;
	     tries++)
		poll(NULL, 0, !!tries);
}

struct comparison {
	const struct inventory *inventory;
	const struct item *next, *end;
	struct strvec *touched, *stirred;
	int root, original;
	struct error *err;
};

static int find_new(struct comparison *c, int fd, const char *folder)
{
	AUTO(strvec) names = {};

	strvec_push(c->stirred, folder);
	if (dir_list(&names, fd, ".", c->err) < 0)
		return error_prefix(c->err, "'%s'", folder);
	strvec_for_each(name, &names) {
		AUTO_FREE char *path = path_join(folder, name);

		if (!find(c->inventory, path) && strcmp(path, ".git") != 0)
			strvec_push_owned(c->touched, steal(path));
	}
	return 0;
}

static int compare_next(struct comparison *c, int dir)
{
	const struct item *item = c->next++;
	const char *name = *item->path ? path_name(item->path) : ".";
	AUTO_CLOSE int fd = -1;
	struct stat st = {};
	bool same = !fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) &&
		    !memcmp(&item->stamp, (struct stamp[]){ stamp_of(&st) }, sizeof(item->stamp));

	if (S_ISDIR(st.st_mode) && S_ISDIR(item->stamp.mode)) {
		if ((fd = folder_open_forcibly(dir, name, &st)) < 0)
			return error_errno(c->err, "cannot open '%s'", item->path);
		if (!same && find_new(c, fd, item->path) < 0)
			return -1;
	} else if (!same ||
		   (c->original >= 0 && !path_same_content(c->root, c->original, item->path))) {
		strvec_push(c->touched, item->path);
	}
	while (S_ISDIR(item->stamp.mode) && c->next < c->end &&
	       is_within(c->next->path, item->path))
		if (fd < 0)
			c->next++;
		else if (compare_next(c, fd) < 0)
			return -1;
	return 0;
}

/* In memory file systems, a write through mmap() can leave a file's times as they were. */
static bool misses_writes(int root)
{
	struct statfs fs;

	return !fstatfs(root, &fs) && (fs.f_type == TMPFS_MAGIC || fs.f_type == RAMFS_MAGIC);
}

int inventory_compare(struct strvec *touched, struct strvec *stirred,
		      const struct inventory *inventory, int root, int original, struct error *err)
{
	struct comparison comparison = {
		inventory, inventory->v, inventory->v + inventory->nr,	      touched,
		stirred,   root,	 misses_writes(root) ? original : -1, err,
	};

	return compare_next(&comparison, root);
}

int inventory_save(const struct inventory *inventory, const char *path, struct error *err)
{
	AUTO(strbuf) text = {};

	for (size_t i = 0; i < inventory->nr; i++) {
		strbuf_add(&text, &inventory->v[i].stamp, sizeof(struct stamp));
		strbuf_add(&text, inventory->v[i].path, strlen(inventory->v[i].path) + 1);
	}
	/* ext4 would flush a file that is truncated and written again. */
	unlink(path);
	return file_write(AT_FDCWD, path, text.buf, text.len, 0600, err);
}

int inventory_load(struct inventory *inventory, const char *path, struct error *err)
{
	AUTO(strbuf) text = {};

	if (file_read(&text, AT_FDCWD, path, INVENTORY_MAX, err) < 0)
		return -1;
	for (size_t at = 0; at + sizeof(struct stamp) < text.len;) {
		struct item *item = ARRAY_APPEND(inventory->v, inventory->nr);

		memcpy(&item->stamp, text.buf + at, sizeof(item->stamp));
		item->path = xstrdup(text.buf + at + sizeof(item->stamp));
		inventory->newest = MAX(inventory->newest, item->stamp.changed);
		at += sizeof(item->stamp) + strlen(item->path) + 1;
	}
	return inventory->nr ? 0 : error_set(err, "'%s' is empty", path);
}

void inventory_release(struct inventory *inventory)
{
	for (size_t i = 0; i < inventory->nr; i++)
		free(inventory->v[i].path);
	free(inventory->v);
	*inventory = (struct inventory){};
}
