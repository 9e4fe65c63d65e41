/*
 * The file system as a command will see it: a spec's mounts joined with the
 * system folders, the toolchains and the masks over what must stay hidden.
 */
#pragma once

#include "worktree/sandbox/sandbox.h"

/* Of two places with one target, the later origin wins. */
enum origin {
	ORIGIN_IMPLIED, /* system folders, toolchains and links */
	ORIGIN_SECRET,
	ORIGIN_GRANTED,
	ORIGIN_CONCEALED,
	ORIGIN_SPEC,
};

struct place {
	struct sandbox_mount mount;
	enum origin origin;
	size_t sequence;
};

struct layout {
	const struct sandbox_spec *spec;
	char *user_home; /* the real one, without links */

	/* Once built: each after those that it lies within, and none that changes nothing. */
	struct place *places;
	size_t nr;

	struct strvec env;	  /* the spec's, and what the toolchains need */
	struct strvec home_links; /* pairs: a path from the private HOME, and where it points */

	/* These spare work while it is built. */
	struct strvec masked_installs;
	char *last_resolved; /* no step on the way to it is a link */
};

MUST_USE int layout_build(struct layout *layout, const struct sandbox_spec *spec,
			  struct error *err);
void layout_release(struct layout *layout);

/* The innermost place that `path` is, or lies within; or NULL. */
const struct place *layout_find(const struct layout *layout, const char *path);

/* The innermost other place that `place` lies within, or NULL. */
const struct place *layout_around(const struct layout *layout, const struct place *place);

/* Whether a place shows the host's files under their own names. */
bool place_shows_host(const struct place *place);

/* Whether any host file at or below `folder` is shown. */
bool layout_shows_below(const struct layout *layout, const char *folder);

/* Appends the paths of a folder's entries, if it can be read. */
void list_paths(struct strvec *paths, const char *folder);

/* The rest is for the parts of layout_build(). A place is lent until the next is added. */
struct place *layout_add(struct layout *layout, enum origin origin, enum mount_kind kind,
			 const char *source, const char *target);

/* As realpath(), but adds each link on the way, so that `path` leads there inside too. */
MUST_USE char *layout_resolve(struct layout *layout, const char *path);

/* Shows what `path` leads to, read-only, if there is anything. */
void layout_show(struct layout *layout, enum origin origin, const char *path);

/* Hides what `path` leads to, if it holds anything that the command could read. */
void layout_mask(struct layout *layout, const char *path);

bool layout_conceals(const struct layout *layout, const char *path);

/* system.c */
void layout_add_system(struct layout *layout);
/* maven.c: shows that file, if there is one, without its passwords. */
void layout_censor_maven(struct layout *layout, const char *settings);

/* mise.c */
void layout_add_mise(struct layout *layout);

/* python.c: the interpreter that a virtual environment was made from, or NULL. The caller frees it.
 */
MUST_USE char *venv_find_python(const char *venv);

/* sockets.c: once the places are in order. True if it added any. */
bool layout_mask_sockets(struct layout *layout);

/* toolchain.c; the variables follow once the places are final. */
void layout_add_toolchains(struct layout *layout);
void layout_add_variables(struct layout *layout);
bool is_toolchain_variable(const char *name);
