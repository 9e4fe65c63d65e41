/* Whether the programs that ran the base's tests still do, going by two footprints. */
#include "git-agent/worker/checks.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "worktree/repo/paths.h"

/* Cargo names a program by a hash of its dependencies, and configure checks name theirs freely. */
#define PASSING_NAME "[0-9a-f]{16}|cmTC_|conftest|tmp|meson-private"
#define ENTRY_POINTS_MAX MIB

/* Appends the npm packages that hold a program which was run. */
static void list_packages_run(struct strvec *packages, const struct footprint *footprint)
{
	footprint_for_each(step, footprint) {
		const char *name = strstr(step->path, "node_modules/");

		if (!name || !(step->uses & USE_RUN))
			continue;
		name += strlen("node_modules/");
		name = *name == '@' ? strchrnul(name, '/') : name;
		if (*name && *name != '.')
			strvec_push_owned(packages, xstrndup(step->path, strchrnul(name + 1, '/') -
										 step->path));
	}
	strvec_sort(packages);
}

static bool is_part_of_runner(const char *path, const struct strvec *packages)
{
	if (strstr(path, "__pycache__/") ||
	    (!strstr(path, "node_modules/") && !strstr(path, "site-packages/")))
		return false;
	return convention_is_runner(path) || paths_cover(packages, path);
}

static bool is_file_in(int tree, const struct footstep *step)
{
	struct stat st;

	return !footstep_is_outside(step) && path_stat(&st, tree, step->path) &&
	       S_ISREG(st.st_mode);
}

const char *runner_find_replaced(const struct runner_sides *sides)
{
	AUTO(strvec) packages = {};

	list_packages_run(&packages, sides->then);
	footprint_for_each(step, sides->then)
		if (step->uses & USE_READ && is_part_of_runner(step->path, &packages) &&
		    is_file_in(sides->old_tree, step) &&
		    !(footprint_has(sides->now, step->path, USE_READ) &&
		      path_same_content(sides->old_tree, sides->new_tree, step->path)))
			return step->path;
	return NULL;
}

const char *runner_find_dropped(const struct runner_sides *sides, bool with_system)
{
	footprint_for_each(step, sides->then) {
		if (!(step->uses & USE_RUN) || footprint_has(sides->now, step->path, USE_RUN))
			continue;
		if (footstep_is_outside(step)
			    ? with_system && starts_with(step->path, "/usr/")
			    : is_file_in(sides->old_tree, step) ||
				      !text_count_matches(step->path, PASSING_NAME))
			return step->path;
	}
	return NULL;
}

/* Appends the names in the [pytest11] section of every installed package that pytest looked at. */
static void list_plugins(struct strvec *names, const struct footprint *footprint, int tree)
{
	footprint_for_each(step, footprint) {
		AUTO(strbuf) text = {};
		AUTO(strvec) lines = {};
		AUTO(error) err = {};
		bool inside = false;

		if (!ends_with(step->path, "-info/entry_points.txt") || !is_file_in(tree, step) ||
		    file_read(&text, tree, step->path, ENTRY_POINTS_MAX, &err) < 0)
			continue;
		strvec_split(&lines, strbuf_str(&text), "\r\n");
		strvec_for_each(line, &lines) {
			line += strspn(line, " \t");
			if (*line == '[')
				inside = starts_with(line, "[pytest11]");
			else if (inside && strchr(line, '='))
				strvec_push_owned(names, xstrndup(line, strcspn(line, " \t=")));
		}
	}
	strvec_sort(names);
}

char *runner_switch_off_new_plugins(const struct runner_sides *sides)
{
	AUTO(strvec) before = {}, after = {};
	AUTO(strbuf) options = {};

	list_plugins(&before, sides->then, sides->old_tree);
	list_plugins(&after, sides->now, sides->new_tree);
	strvec_for_each(name, &after)
		if (!paths_have(&before, name))
			strbuf_addf(&options, " -p no:%s", name);
	return options.len ? xasprintf("PYTEST_ADDOPTS=%s", options.buf) : NULL;
}
