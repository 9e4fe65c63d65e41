#include "worktree/sandbox/layout.h"

#include "lib/file.h"
#include "lib/path.h"
#include "worktree/sandbox/landlock.h"

#define LINKS_MAX 40

struct place *layout_add(struct layout *layout, enum origin origin, enum mount_kind kind,
			 const char *source, const char *target)
{
	struct place *place = ARRAY_APPEND(layout->places, layout->nr);

	place->origin = origin;
	place->sequence = layout->nr;
	place->mount.kind = kind;
	place->mount.source = xstrdup_or_null(source);
	place->mount.target = xstrdup(target);
	return place;
}

void list_paths(struct strvec *paths, const char *folder)
{
	AUTO(strvec) names = {};
	struct error err = {};

	error_ignore(dir_list(&names, AT_FDCWD, folder, &err), &err);
	strvec_for_each(name, &names)
		strvec_push_owned(paths, path_join(folder, name));
}

static char *resolve_from(struct layout *layout, const char *folder, const char *path, int *links)
{
	AUTO_FREE char *real = xstrdup(*path == '/' ? "/" : folder);
	AUTO(strvec) names = {};
	char text[PATH_MAX];

	strvec_split(&names, path, "/");
	strvec_for_each(name, &names) {
		AUTO_FREE char *above = NULL, *step = NULL;
		ssize_t len;

		if (!strcmp(name, "."))
			continue;
		above = steal(real);
		step = strcmp(name, "..") ? path_join(above, name) : path_parent(above);
		if ((layout->last_resolved && path_is_within(layout->last_resolved, step)) ||
		    ((len = readlink(step, text, sizeof(text) - 1)) < 0 && errno == EINVAL)) {
			real = steal(step);
			continue;
		}
		if (len < 0 || ++*links > LINKS_MAX)
			return NULL;
		text[len] = '\0';
		layout_add(layout, ORIGIN_IMPLIED, MOUNT_LINK, text, step);
		if (!(real = resolve_from(layout, above, text, links)))
			return NULL;
	}
	return steal(real);
}

char *layout_resolve(struct layout *layout, const char *path)
{
	int links = 0;
	char *real = resolve_from(layout, "/", path, &links);

	if (real) {
		text_replace(&layout->last_resolved, real);
	}
	return real;
}

static void show_as(struct layout *layout, enum origin origin, enum mount_kind kind,
		    const char *path)
{
	AUTO_FREE char *real = layout_resolve(layout, path);

	if (real)
		layout_add(layout, origin, kind, real, real);
}

void layout_show(struct layout *layout, enum origin origin, const char *path)
{
	show_as(layout, origin, MOUNT_READ, path);
}

void layout_mask(struct layout *layout, const char *path)
{
	AUTO_FREE char *real = NULL;
	struct stat st;

	if (stat(path, &st) < 0 || (S_ISREG(st.st_mode) && !st.st_size) ||
	    access(path, S_ISDIR(st.st_mode) ? X_OK : R_OK) < 0)
		return;
	if ((real = realpath(path, NULL)))
		layout_add(layout, ORIGIN_SECRET, MOUNT_MASK, NULL, real);
}

bool layout_conceals(const struct layout *layout, const char *path)
{
	strvec_for_each(folder, &layout->spec->concealed)
		if (path_is_within(path, folder))
			return true;
	return false;
}

bool place_shows_host(const struct place *place)
{
	return place && place->mount.kind < MOUNT_PRIVATE &&
	       text_equal(place->mount.source, place->mount.target) &&
	       (place->mount.kind != MOUNT_OVERLAY || place->origin == ORIGIN_IMPLIED);
}

static const struct place *find_among(const struct place *places, size_t nr, const char *path)
{
	while (nr--)
		if (places[nr].mount.kind != MOUNT_LINK &&
		    path_is_within(path, places[nr].mount.target))
			return &places[nr];
	return NULL;
}

const struct place *layout_find(const struct layout *layout, const char *path)
{
	return find_among(layout->places, layout->nr, path);
}

const struct place *layout_around(const struct layout *layout, const struct place *place)
{
	return find_among(layout->places, place - layout->places, place->mount.target);
}

bool layout_shows_below(const struct layout *layout, const char *folder)
{
	for (size_t i = 0; i < layout->nr; i++)
		if (place_shows_host(&layout->places[i]) &&
		    path_is_within(layout->places[i].mount.target, folder))
			return true;
	return false;
}

static void add_spec_mount(struct layout *layout, const struct sandbox_mount *from)
{
	AUTO_FREE char *real = NULL;
	struct sandbox_mount *mount;

	if (text_equal(from->source, from->target) && from->kind < MOUNT_OVERLAY)
		real = layout_resolve(layout, from->source);
	mount = &layout_add(layout, ORIGIN_SPEC, from->kind, real ? real : from->source,
			    real ? real : from->target)
			 ->mount;
	strvec_extend(&mount->lowers, &from->lowers);
	mount->upper = xstrdup_or_null(from->upper);
	mount->work = xstrdup_or_null(from->work);
}

static void add_spec(struct layout *layout, const struct sandbox_spec *spec)
{
	strvec_for_each(path, &spec->grants)
		layout_show(layout, ORIGIN_GRANTED, path);
	strvec_for_each(path, &spec->devices)
		show_as(layout, ORIGIN_GRANTED, MOUNT_DEVICE, path);
	strvec_for_each(path, &spec->concealed)
		layout_add(layout, ORIGIN_CONCEALED, MOUNT_MASK, NULL, path);
	for (size_t i = 0; i < spec->mounts_nr; i++)
		add_spec_mount(layout, &spec->mounts[i]);
}

static int compare_places(const void *left, const void *right)
{
	const struct place *a = left, *b = right;
	int order = strcmp(a->mount.target, b->mount.target);

	if (order)
		return order;
	if (a->origin != b->origin)
		return a->origin < b->origin ? -1 : 1;
	return a->sequence < b->sequence ? -1 : 1;
}

static bool is_needed(const struct layout *layout, const struct place *place,
		      const struct place *around)
{
	if (place->origin == ORIGIN_IMPLIED && layout_conceals(layout, place->mount.target))
		return false;
	switch (place->mount.kind) {
	case MOUNT_MASK:
		return place_shows_host(around);
	case MOUNT_LINK:
		return !around || around->mount.kind >= MOUNT_PRIVATE;
	case MOUNT_READ:
		return !place_shows_host(place) || !place_shows_host(around) ||
		       around->mount.kind != MOUNT_READ;
	default:
		return true;
	}
}

static void put_in_order(struct layout *layout)
{
	struct place *places = layout->places;
	size_t kept = 0;

	qsort(places, layout->nr, sizeof(*places), compare_places);
	for (size_t i = 0; i < layout->nr; i++) {
		const char *target = places[i].mount.target;
		bool covered = i + 1 < layout->nr && !strcmp(target, places[i + 1].mount.target);

		if (!covered && is_needed(layout, &places[i], find_among(places, kept, target)))
			places[kept++] = places[i];
		else
			sandbox_mount_release(&places[i].mount);
	}
	layout->nr = kept;
}

static bool crosses_link(const char *folder, const char *below)
{
	AUTO_FREE char *path = xasprintf("%s%s", folder, below);
	struct stat st;

	for (size_t len = strlen(folder); strlen(path) > len; *strrchr(path, '/') = '\0')
		if (!lstat(path, &st) && S_ISLNK(st.st_mode))
			return true;
	return false;
}

/* A wrapper follows links on the way to a mount point, and an earlier role may have left one. */
static bool is_redirected(const struct place *place, const struct place *around)
{
	const struct sandbox_mount *outer = &around->mount;
	const char *below = place->mount.target + strlen(outer->target);

	if (around->origin != ORIGIN_SPEC || outer->kind >= MOUNT_PRIVATE)
		return false;
	if (outer->kind != MOUNT_OVERLAY)
		return crosses_link(outer->source, below);
	strvec_for_each(lower, &outer->lowers)
		if (crosses_link(lower, below))
			return true;
	return outer->upper && crosses_link(outer->upper, below);
}

static int check_places(const struct layout *layout, struct error *err)
{
	for (size_t i = 0; i < layout->nr; i++) {
		const struct place *place = &layout->places[i];
		const struct place *around = layout_around(layout, place);

		if (around && is_redirected(place, around))
			return error_set(err, "cannot mount '%s': a symlink in '%s' is in the way",
					 place->mount.target, around->mount.target);
		if (place->origin == ORIGIN_SPEC && place->mount.kind < MOUNT_PRIVATE &&
		    !place_shows_host(place) && !layout->spec->backend->provides.relocation)
			return error_set(err, "only bubblewrap can mount a folder at '%s'",
					 place->mount.target);
	}
	return 0;
}

/* Dot files are left out, as programs expect to write their own. */
static void link_whole_home(struct layout *layout)
{
	AUTO(strvec) paths = {};

	list_paths(&paths, layout->user_home);
	strvec_for_each(path, &paths) {
		const char *name = strrchr(path, '/') + 1;

		if (*name != '.')
			strvec_pushl(&layout->home_links, name, path, NULL);
	}
}

/* What is shown of the user's home folder is found under "~" inside too. */
static void link_home(struct layout *layout)
{
	for (size_t i = 0; i < layout->nr; i++) {
		const struct place *place = &layout->places[i];
		const char *target = place->mount.target;
		const char *rest = after_prefix(target, layout->user_home);

		if (!rest || (place->origin != ORIGIN_IMPLIED && place->origin != ORIGIN_GRANTED))
			continue;
		if (*rest == '/')
			strvec_pushl(&layout->home_links, rest + 1, target, NULL);
		else if (!*rest)
			link_whole_home(layout);
	}
}

/* firejail cannot keep a link to a folder of which only a part is shown. */
static void straighten_path(struct layout *layout)
{
	const char *search = strvec_getenv(&layout->env, "PATH");
	AUTO(strvec) entries = {};
	AUTO_FREE char *joined = NULL;

	strvec_split(&entries, search ? search : "", ":");
	for (size_t i = 0; i < entries.nr; i++) {
		char *entry = entries.v[i];
		char *real = *entry == '/' && !path_is_system(entry) ? realpath(entry, NULL) : NULL;

		if (real) {
			free(entry);
			entries.v[i] = real;
		}
	}
	joined = strvec_join(&entries, ":");
	strvec_setenv(&layout->env, "PATH", joined);
}

/* Java asks the account for its home folder, and only bubblewrap can change that. */
static void tell_java(struct layout *layout)
{
	const char *others = strvec_getenv(&layout->env, "JAVA_TOOL_OPTIONS");
	AUTO_FREE char *options =
		xasprintf("%s -Duser.home=\"%s\"", others ? others : "", layout->spec->home);

	if (!strchr(layout->spec->home, '"'))
		strvec_setenv(&layout->env, "JAVA_TOOL_OPTIONS", options + !others);
}

int layout_build(struct layout *layout, const struct sandbox_spec *spec, struct error *err)
{
	layout->spec = spec;
	layout->user_home = layout_resolve(layout, path_home());
	if (!layout->user_home)
		layout->user_home = xstrdup(path_home());
	strvec_extend(&layout->env, &spec->env);
	strvec_extend(&layout->home_links, &spec->home_links);
	layout_add_system(layout);
	layout_add_toolchains(layout);
	add_spec(layout, spec);
	put_in_order(layout);
	if (spec->backend->provides.confinement &&
	    (landlock_version() < LANDLOCK_FOR_SOCKETS || spec->extra_args.nr) &&
	    layout_mask_sockets(layout))
		put_in_order(layout);
	layout_add_variables(layout);
	if (spec->backend->provides.confinement && !spec->backend->provides.relocation) {
		straighten_path(layout);
		tell_java(layout);
	}
	link_home(layout);
	return check_places(layout, err);
}

void layout_release(struct layout *layout)
{
	for (size_t i = 0; i < layout->nr; i++)
		sandbox_mount_release(&layout->places[i].mount);
	free(layout->places);
	free(layout->user_home);
	free(layout->last_resolved);
	strvec_release(&layout->env);
	strvec_release(&layout->home_links);
	strvec_release(&layout->masked_installs);
}
