#include "roles/agents/memory.h"

#include "lib/clock.h"
#include "lib/path.h"
#include "worktree/repo/paths.h"

#define MEMORY_FOLDER "/run/conversation"

struct newest {
	const char *glob;
	char *name;
	struct timespec time;
};

static void note_session(const char *path, const struct stat *st, void *data)
{
	struct newest *newest = data;
	const char *name = path_name(path);

	if (!S_ISREG(st->st_mode) || fnmatch(newest->glob, path, FNM_PATHNAME) != 0 ||
	    (newest->name && clock_compare(&st->st_mtim, &newest->time) < 0))
		return;
	free(newest->name);
	newest->name = xstrndup(name, strcspn(name, "."));
	newest->time = st->st_mtim;
}

void memory_add_conversation(struct sandbox_spec *spec, const struct agent_call *call,
			     json_object *definition, json_object *values)
{
	const char *inside =
		spec->backend->provides.relocation ? MEMORY_FOLDER : call->conversation;
	AUTO_FREE char *glob = xasprintf("./%s", json_get_text(definition, "session"));
	AUTO_CLOSE int folder = call->conversation ? folder_open(AT_FDCWD, call->conversation) : -1;
	struct newest newest = { glob };

	if (folder >= 0) {
		path_walk(folder, ".", note_session, &newest);
		sandbox_spec_mount(spec, MOUNT_WRITE, call->conversation, inside);
		strvec_pushl(&spec->home_links, json_get_text(definition, "memory"), inside, NULL);
	}
	json_set_string(values, "memory", folder >= 0 ? inside : NULL);
	json_set_string(values, "session", newest.name);
	json_set_string(values, "again", newest.name ? "" : NULL);
	free(newest.name);
}

int memory_add_personal(struct sandbox_spec *spec, json_object *definition, struct error *err)
{
	json_for_each(path, json_get(definition, "personal")) {
		AUTO_FREE char *own = path_join("~", json_get_text(path, ""));

		if (sandbox_spec_grant(spec, MOUNT_READ, own, err) < 0)
			return -1;
	}
	return 0;
}
