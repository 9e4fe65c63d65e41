/* What a set-up depends on, and so whether a change calls for running it again. */
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/policy/conventions.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/snapshot.h"

#define INPUTS_NAME "inputs"
/* A version manager keeps its choice near the top of the home folder, as in ~/.pyenv/version. */
#define CHOICE_DEPTH 3

static bool is_near_top_of_home(const char *path)
{
	const char *rest = path_is_within(path, path_home()) ? path + strlen(path_home()) : NULL;
	int depth = 0;

	for (; rest && *rest; rest++)
		depth += *rest == '/';
	return rest && depth <= CHOICE_DEPTH;
}

static void add_identity(struct cache_key *key, const char *path)
{
	AUTO_FREE char *identity = NULL;
	struct stat st;

	if (path && !stat(path, &st) && S_ISREG(st.st_mode))
		identity = xasprintf("%ju %jd %jd.%ld", (uintmax_t)st.st_ino, (intmax_t)st.st_size,
				     (intmax_t)st.st_mtim.tv_sec, st.st_mtim.tv_nsec);
	cache_key_add(key, identity);
}

/* Of each file, and of the program that PATH now gives for its name. */
static const char *toolchain_digest(struct cache_key *key, json_object *files)
{
	AUTO(strvec) choices = {};

	cache_key_init(key);
	sandbox_list_toolchain_choices(&choices);
	strvec_for_each(choice, &choices)
		cache_key_add(key, choice);
	json_for_each(file, files) {
		AUTO_FREE char *found = path_find_program(path_name(json_get_text(file, "")), NULL);

		add_identity(key, json_get_text(file, ""));
		add_identity(key, found);
	}
	return cache_key_end(key);
}

json_object *toolchain_describe(const struct footprint *footprint, const struct strvec *granted,
				json_object *earlier)
{
	json_object *toolchain = json_object_new_object();
	AUTO(strvec) files = {}, folders = {};
	struct cache_key key;

	strvec_for_each(path, granted) {
		AUTO_FREE char *expanded = path_expand_home(path);

		strvec_push_owned(&folders, realpath(expanded, NULL) ?: steal(expanded));
	}
	strvec_sort(&folders);
	json_get_strings(&files, earlier, "files");
	footprint_for_each(step, footprint)
		if (*step->path == '/' &&
		    (step->uses & USE_RUN ||
		     (step->uses & USE_READ &&
		      (is_near_top_of_home(step->path) || paths_cover(&folders, step->path)))) &&
		    file_exists(AT_FDCWD, step->path) && !strvec_has(&files, step->path))
			strvec_push(&files, step->path);
	json_set_string(
		toolchain, "digest",
		toolchain_digest(&key, json_set(toolchain, "files", json_new_strings(&files))));
	return toolchain;
}

bool toolchain_is_unchanged(json_object *toolchain)
{
	struct cache_key key;

	return text_equal(json_get_string(toolchain, "digest"),
			  toolchain_digest(&key, json_get(toolchain, "files")));
}

int inputs_load(struct snapshot *snapshot, struct error *err)
{
	AUTO_FREE char *path = path_join(snapshot->entry.data, INPUTS_NAME);
	AUTO(strbuf) text = {};

	if (snapshot->inputs_loaded)
		return 0;
	if (file_read(&text, AT_FDCWD, path, FOOTPRINT_SIZE_MAX, err) < 0)
		return -1;
	footprint_parse(&snapshot->inputs, &text);
	snapshot->inputs_loaded = true;
	return 0;
}

static bool could_be_tracked(const struct footstep *step, const void *outputs)
{
	return !footstep_is_outside(step) && !paths_cover(outputs, step->path);
}

int inputs_save(struct snapshot *snapshot, struct error *err)
{
	AUTO_FREE char *path = path_join(snapshot->entry.data, INPUTS_NAME);
	AUTO(strbuf) text = {};

	footprint_filter(&snapshot->inputs, could_be_tracked, &snapshot->outputs);
	footprint_format(&text, &snapshot->inputs);
	snapshot->inputs_loaded = true;
	return file_write(AT_FDCWD, path, text.buf, text.len, 0600, err);
}

/* Whether the folder of `path` was listed, by itself or through git. */
static bool is_in_listed_folder(const struct footprint *inputs, const char *path)
{
	AUTO_FREE char *folder = xstrndup(path, MAX(path_name(path) - path, 1) - 1);

	return footprint_has(inputs, folder, USE_LISTED) ||
	       footprint_has(inputs, ".git/index", USE_READ);
}

/* The uses of `path` and of its folders, up to the one that is `len` bytes long. */
static bool uses_way_to(const struct footprint *inputs, const char *path, size_t len, unsigned uses)
{
	AUTO_FREE char *part = xstrdup(path);

	for (char *slash; strlen(part) >= len; *slash = '\0') {
		if (uses ? footprint_has(inputs, part, uses) : !!footprint_find(inputs, part))
			return true;
		if (!(slash = strrchr(part, '/')))
			break;
	}
	return false;
}

static enum redo after_edit(const struct snapshot *snapshot, const char *path)
{
	return convention_is_source(path) && !strvec_has(snapshot->spec.setup->scripts, path) &&
			       !footprint_has(&snapshot->inputs, path, USE_RUN)
		       ? REDO_ON_TOP
		       : REDO_ALL;
}

/* For a path that is taken to be an input, without knowing how it was used. */
static enum redo after_any_change(const struct snapshot *snapshot, const struct change *change)
{
	if (!change->new_mode)
		return REDO_ALL;
	if (!change->old_mode)
		return convention_part(change->path) > PART_TEST ? REDO_ALL : REDO_ON_TOP;
	return change->old_mode == change->new_mode ? after_edit(snapshot, change->path) : REDO_ALL;
}

/* Whether stat() tells the two sides apart, by anything that a build would go by. */
static bool looks_different(const struct change *change)
{
	struct oid empty = oid_of_blob("", 0);

	return change->old_mode != change->new_mode || oid_equal(&change->old_id, &empty) ||
	       oid_equal(&change->new_id, &empty);
}

static int judge_by_footprint(enum redo *out, const struct snapshot *snapshot,
			      const struct change *change, const struct oid *to, struct error *err)
{
	const struct footprint *inputs = &snapshot->inputs;
	const char *path = change->path;
	AUTO_FREE char *topmost = xstrdup(path);
	unsigned mode;

	/* A footprint has where a link led, and not the link. */
	if (change->old_mode == MODE_LINK || change->new_mode == MODE_LINK ||
	    footprint_has_below(inputs, path)) {
		*out = REDO_ALL;
	} else if (uses_way_to(inputs, path, 0, USE_MOVED)) {
		*out = after_any_change(snapshot, change);
	} else if (change->old_mode && change->new_mode) {
		if (footprint_has(inputs, path, USE_READ) ||
		    (footprint_find(inputs, path) && looks_different(change)))
			*out = after_any_change(snapshot, change);
	} else {
		/* The folders that come or go with the file count too. */
		if (repo_find_topmost(&mode, topmost, snapshot->repo,
				      change->old_mode ? to : &snapshot->commit, err) < 0)
			return -1;
		/* No build tool notices a new file that shadows one later in its search path. */
		if (uses_way_to(inputs, path, strlen(topmost), 0))
			*out = REDO_ALL;
		else if (is_in_listed_folder(inputs, topmost))
			*out = after_any_change(snapshot, change);
	}
	return 0;
}

int inputs_judge(enum redo *out, struct snapshot *snapshot, const struct changes *changes,
		 const struct oid *to, struct error *err)
{
	const struct strvec *given = snapshot->spec.setup->inputs;
	AUTO_PTR(globs) globs = NULL;

	*out = REDO_NOTHING;
	if (!changes->nr)
		return 0;
	if (inputs_load(snapshot, err) < 0 || (given->nr && globs_compile(&globs, given, err) < 0))
		return -1;
	/* Through git's objects it may have read any file. */
	if (!globs && json_get_bool(snapshot->lessons, "used_history", false))
		*out = REDO_ON_TOP;
	for (size_t i = 0; i < changes->nr && *out != REDO_ALL; i++) {
		const struct change *change = &changes->v[i];
		enum redo redo = REDO_NOTHING;

		if (paths_cover(&snapshot->outputs, change->path) ||
		    paths_any_below(&snapshot->outputs, change->path))
			redo = REDO_ALL;
		else if (globs ? !!globs_match(globs, change->path) : !snapshot->inputs.whole)
			redo = after_any_change(snapshot, change);
		else if (!globs && judge_by_footprint(&redo, snapshot, change, to, err) < 0)
			return -1;
		*out = MAX(*out, redo);
	}
	return 0;
}

bool inputs_were_tracked(const struct footprint *before, const struct footprint *now,
			 const struct changes *changes)
{
	for (size_t i = 0; before->whole && now->whole && i < changes->nr; i++) {
		const struct footstep *then = footprint_find(before, changes->v[i].path);
		const struct footstep *again = footprint_find(now, changes->v[i].path);

		if (then && then->reads > (again ? again->reads : 0))
			return false;
	}
	return true;
}
