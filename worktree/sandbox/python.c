/* A virtual environment is of no use without the Python that it was made from, wherever that is. */
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/sandbox/layout.h"

char *venv_find_python(const char *venv)
{
	AUTO_FREE char *path = path_join(venv, "pyvenv.cfg");
	AUTO(strbuf) text = {};
	AUTO(strvec) lines = {};
	AUTO(error) err = {};

	if (!file_read_untrusted(&text, AT_FDCWD, path, 64 * KIB, &err))
		strvec_split(&lines, strbuf_str(&text), "\r\n");
	strvec_for_each(line, &lines)
		if (starts_with(line, "home = /"))
			return path_join(strchr(line, '/'), "python3");
	return NULL;
}

/* The checkout's own programs are out of sight, so those of that Python stand in for them. */
static void add_to_path(struct sandbox_spec *spec, const char *venv, const char *python)
{
	AUTO_FREE char *own = path_join(venv, "bin"), *folder = path_parent(python), *joined = NULL;
	AUTO(strvec) entries = {}, kept = {};

	strvec_split(&entries, strvec_getenv(&spec->env, "PATH"), ":");
	strvec_for_each(entry, &entries) {
		strvec_push(&kept, entry);
		if (!strcmp(entry, own) && !path_is_system(folder))
			strvec_push(&kept, folder);
	}
	joined = strvec_join(&kept, ":");
	strvec_setenv(&spec->env, "PATH", joined);
}

void sandbox_spec_show_python(struct sandbox_spec *spec, const char *venv)
{
	AUTO_FREE char *python = venv_find_python(venv);

	if (!python)
		return;
	sandbox_spec_show_program(spec, python);
	add_to_path(spec, venv, python);
}
