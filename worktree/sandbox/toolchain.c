/* The programs that PATH names outside the system folders, and what they need to run. */
#include <dirent.h>

#include "lib/file.h"
#include "lib/path.h"
#include "worktree/sandbox/backend.h"

#define INTERPRETERS_MAX 4
#define NESTS_MAX 2

static const char *const program_folders[] = { "bin", "sbin", "shims", "condabin", NULL };

/*
 * A folder that has such a pair beside its programs holds a toolchain and
 * nothing else. One name alone is also found in ordinary projects.
 */
static const char *const install_marks[][2] = {
	{ "shims", "versions" },		/* pyenv, rbenv */
	{ "shims", "installs" },		/* asdf, mise */
	{ "conda-meta", "bin" },		/* conda */
	{ "include/node", "lib/node_modules" }, /* nvm, fnm */
	{ "tools/image", "tools/inventory" },	/* volta */
	{ "lib/modules", "bin/java" },		/* a JDK */
	{ "bin/m2.conf", "boot" },		/* Maven */
	{ "pkg/tool", "bin/go" },		/* Go */
	{ "specifications", "gems" },		/* Ruby's gems */
	{ "Cellar", "bin/brew" },		/* Homebrew */
};

/* Of any other prefix only these are shown. ~/.local/share is private, so it comes first. */
static const char *const install_parts[] = { "share",	"bin",	   "lib",	 "lib64",
					     "libexec", "include", "pyvenv.cfg", NULL };

/* Where an install keeps tokens, its user's variables, or the data and sockets of its services. */
static const char *const install_secrets[] = { "credentials",
					       "credentials.toml",
					       ".condarc",
					       "condarc",
					       "condarc.d",
					       "conda-meta/state",
					       "etc/conda/activate.d/env_vars.sh",
					       ".npmrc",
					       "etc/npmrc",
					       "pip.conf",
					       "bin/postactivate",
					       ".netrc",
					       ".env",
					       "vars",
					       "var",
					       NULL };

/* A folder in PATH may be a project's root or the user's scripts, with these beside them. */
static const char *const project_secrets[] = { ".git", ".env", ".envrc", ".netrc", ".npmrc", NULL };

/* Where an install keeps others. */
static const char *const install_nests[] = { "versions", "envs", NULL };

/* What a program keeps apart from itself, in `variable` or else at `folder` under HOME. */
static const struct companion {
	const char *program, *variable, *folder, *part;
	bool is_cache;
	/* Where the cache is read-only, the options `if_read_only` are added to this variable. */
	const char *options_variable, *if_read_only;
} companions[] = {
	{ "rustup", "RUSTUP_HOME", ".rustup", "", false },
	{ "asdf", NULL, ".tool-versions", "", false },
	{ "uv", "UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", "", false },
	{ "corepack", "COREPACK_HOME", ".cache/node/corepack", "", true },
	{ "cargo", "CARGO_HOME", ".cargo", "/registry", true },
	{ "cargo", "CARGO_HOME", ".cargo", "/git", true },
	{ "go", "GOPATH", "go", "/pkg/mod", true },
	/* Maven 3.10 keeps lock files in its repository, even to read it. */
	{ "mvn", NULL, ".m2", "/repository", true, "MAVEN_OPTS",
	  "-Daether.syncContext.named.basedir.locksDir=/tmp/maven-locks" },
};

/* Passed on where what they name is visible. */
static const char *const path_variables[] = {
	"SSL_CERT_FILE",      "SSL_CERT_DIR",	"CURL_CA_BUNDLE",
	"REQUESTS_CA_BUNDLE", "GIT_SSL_CAINFO", "NODE_EXTRA_CA_CERTS",
	"PYENV_ROOT",	      "RBENV_ROOT",	"NVM_DIR",
	"VOLTA_HOME",	      "ASDF_DIR",	"ASDF_DATA_DIR",
	"RUSTUP_HOME",	      "CONDA_PREFIX",	"VIRTUAL_ENV",
	"JAVA_HOME",	      "GOROOT",		"GEM_HOME",
	"CUDA_HOME",	      "LOCALE_ARCHIVE", NULL,
};

/* They choose among the visible toolchains, or help one to find its libraries. */
static const char *const plain_variables[] = { "PYENV_VERSION",	   "RBENV_VERSION",
					       "RUSTUP_TOOLCHAIN", "CONDA_DEFAULT_ENV",
					       "LD_LIBRARY_PATH",  NULL };

bool is_toolchain_variable(const char *name)
{
	AUTO(strvec) names = {};

	strvec_pushv(&names, path_variables);
	strvec_pushv(&names, plain_variables);
	return strvec_has(&names, name);
}

void sandbox_list_toolchain_choices(struct strvec *choices)
{
	static const char *const homes[] = { "RUSTUP_HOME", "CONDA_PREFIX",
					     "VIRTUAL_ENV", "JAVA_HOME",
					     "GOROOT",	    "GEM_HOME",
					     "CUDA_HOME",   NULL };
	AUTO(strvec) names = {};

	strvec_pushv(&names, homes);
	strvec_pushv(&names, plain_variables);
	strvec_for_each(name, &names)
		if (getenv(name))
			strvec_pushf(choices, "%s=%s", name, getenv(name));
}

static bool is_in_home(const struct layout *layout, const char *path, const char *name)
{
	const char *rest = after_prefix(path, layout->user_home);

	return rest && *rest == '/' && !strcmp(rest + 1, name);
}

/* Whether many things share this folder, so that being in PATH must not make it visible. */
static bool is_shared(const struct layout *layout, const char *folder)
{
	static const char *const anywhere[] = { "/root", "/run", "/tmp", "/var", "/var/tmp",
						"/home", "/mnt", "/srv", "/dev", "/proc" };
	static const char *const in_home[] = { ".local", ".local/share", ".config", ".cache" };
	AUTO_FREE char *above = path_parent(folder);

	for (size_t i = 0; i < ARRAY_SIZE(anywhere); i++)
		if (!strcmp(folder, anywhere[i]))
			return true;
	for (size_t i = 0; i < ARRAY_SIZE(in_home); i++)
		if (is_in_home(layout, folder, in_home[i]))
			return true;
	return path_is_within(layout->user_home, folder) || !strcmp(above, "/home");
}

static bool is_shown(const struct layout *layout, const char *path)
{
	if (path_is_system(path) && !path_is_within(path, layout->user_home))
		return true;
	for (size_t i = 0; i < layout->nr; i++)
		if (layout->places[i].mount.kind == MOUNT_READ &&
		    path_is_within(path, layout->places[i].mount.target) &&
		    !path_is_within(layout->user_home, layout->places[i].mount.target))
			return true;
	return false;
}

static void show(struct layout *layout, const char *folder, const char *name)
{
	AUTO_FREE char *path = path_join(folder, name);
	AUTO_FREE char *real = file_exists(AT_FDCWD, path) ? layout_resolve(layout, path) : NULL;

	if (real && !is_shared(layout, real))
		layout_add(layout, ORIGIN_IMPLIED, MOUNT_READ, real, real);
}

static void mask_each(struct layout *layout, const char *folder, const char *const *names)
{
	for (; *names; names++) {
		AUTO_FREE char *path = path_join(folder, *names);

		layout_mask(layout, path);
	}
}

static void mask_install(struct layout *layout, const char *prefix, int depth)
{
	AUTO_FREE char *maven = path_join(prefix, "conf/settings.xml");

	if (depth > NESTS_MAX || strvec_has(&layout->masked_installs, prefix))
		return;
	strvec_push(&layout->masked_installs, prefix);
	mask_each(layout, prefix, install_secrets);
	if (folder_has(prefix, "bin/m2.conf"))
		layout_censor_maven(layout, maven);
	for (const char *const *name = install_nests; *name; name++) {
		AUTO_FREE char *nest = path_join(prefix, *name);
		AUTO(strvec) inner = {};

		list_paths(&inner, nest);
		strvec_for_each(install, &inner)
			mask_install(layout, install, depth + 1);
	}
}

static bool is_toolchain(const char *prefix)
{
	for (size_t i = 0; i < ARRAY_SIZE(install_marks); i++)
		if (folder_has(prefix, install_marks[i][0]) &&
		    folder_has(prefix, install_marks[i][1]))
			return true;
	return false;
}

static void show_prefix(struct layout *layout, const char *prefix)
{
	bool is_local = is_in_home(layout, prefix, ".local");

	if (!is_local && is_shared(layout, prefix))
		return;
	if (!is_local && is_toolchain(prefix))
		show(layout, prefix, "");
	else
		for (const char *const *part = install_parts + is_local; *part; part++)
			show(layout, prefix, *part);
}

static bool is_program_folder(const char *folder)
{
	for (const char *const *name = program_folders; *name; name++)
		if (!strcmp(strrchr(folder, '/') + 1, *name))
			return true;
	return false;
}

/* Shows the install that a folder of programs belongs to. */
static void show_install(struct layout *layout, const char *folder)
{
	const char *modules = strstr(folder, "/node_modules/");
	AUTO_FREE char *prefix = modules ? xstrndup(folder, modules - folder) : path_parent(folder);

	if (modules) {
		show(layout, prefix, "node_modules");
	} else if (is_program_folder(folder)) {
		if (!is_shown(layout, folder))
			show_prefix(layout, prefix);
		if (!is_shared(layout, prefix) && strcmp(prefix, "/usr") != 0)
			mask_install(layout, prefix, 0);
	}
}

static char *read_interpreter(const char *script)
{
	AUTO_CLOSE int fd = open(script, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	char line[256] = "";
	const char *name;

	if (fd < 0 || read(fd, line, sizeof(line) - 1) < 0 || !(name = after_prefix(line, "#!")))
		return NULL;
	name += strspn(name, " \t");
	return *name == '/' ? xstrndup(name, strcspn(name, " \t\r\n")) : NULL;
}

static void show_program(struct layout *layout, const char *path, int depth);

/* A virtual environment's python is a link, and finds its packages from where the link is. */
static void show_interpreter(struct layout *layout, const char *script, int depth)
{
	AUTO_FREE char *interpreter = depth < INTERPRETERS_MAX ? read_interpreter(script) : NULL;
	AUTO_FREE char *folder = interpreter ? path_parent(interpreter) : NULL;
	AUTO_FREE char *real = NULL;

	if (!folder || is_shown(layout, folder) || !(real = layout_resolve(layout, folder)) ||
	    layout_conceals(layout, real))
		return;
	show_install(layout, real);
	show_program(layout, interpreter, depth + 1);
}

static void show_program(struct layout *layout, const char *path, int depth)
{
	AUTO_FREE char *real = layout_resolve(layout, path), *folder = NULL;
	struct stat st;

	if (!real || layout_conceals(layout, real) || is_shown(layout, real) ||
	    stat(real, &st) < 0 || !S_ISREG(st.st_mode) || !(st.st_mode & 0111))
		return;
	folder = path_parent(real);
	show_interpreter(layout, real, depth);
	show_install(layout, folder);
	layout_add(layout, ORIGIN_IMPLIED, MOUNT_READ, real, real);
	if (folder_has(folder, "python")) {
		AUTO_FREE char *python = path_join(folder, "python");

		show_program(layout, python, depth + 1);
	}
}

/* Spares resolving the hundreds of links that lead no further than the folder's own install. */
static bool stays_near(int dir, const char *link, bool install_is_shown)
{
	char text[256] = "";

	if (readlinkat(dir, link, text, sizeof(text) - 1) < 0)
		return true;
	return !strchr(text, '/') || (install_is_shown && *text != '/' && !strstr(text, "../.."));
}

/* Links may lead anywhere. So may the scripts in a folder that collects from many installs. */
static void show_folder_programs(struct layout *layout, const char *folder)
{
	AUTO_FREE char *prefix = path_parent(folder);
	bool collects = is_shared(layout, prefix), whole = is_shown(layout, prefix);
	DIR *dir = opendir(folder);
	const struct dirent *entry;

	while (dir && (entry = readdir(dir))) {
		AUTO_FREE char *path = path_join(folder, entry->d_name);

		if (entry->d_type != DT_REG && !stays_near(dirfd(dir), entry->d_name, whole))
			show_program(layout, path, 0);
		else if (collects && (entry->d_type == DT_REG || entry->d_type == DT_UNKNOWN))
			show_interpreter(layout, path, 0);
	}
	if (dir)
		closedir(dir);
}

static void show_path_folder(struct layout *layout, const char *entry)
{
	AUTO_FREE char *folder = *entry == '/' ? layout_resolve(layout, entry) : NULL;
	AUTO_FREE char *prefix = NULL, *python = NULL;

	/* A checkout's links were made by its author, not the user, so they are not followed. */
	if (!folder || layout_conceals(layout, entry) || layout_conceals(layout, folder) ||
	    is_shared(layout, folder))
		return;
	if (path_is_system(folder) && !path_is_within(folder, "/usr/local") &&
	    !path_is_within(folder, "/opt") && !path_is_within(folder, layout->user_home))
		return;
	show_install(layout, folder);
	layout_add(layout, ORIGIN_IMPLIED, MOUNT_READ, folder, folder);
	mask_each(layout, folder, project_secrets);
	show_folder_programs(layout, folder);
	prefix = path_parent(folder);
	if ((python = venv_find_python(prefix)))
		show_program(layout, python, 0);
}

static void show_companion(struct layout *layout, const struct companion *companion)
{
	const char *moved = companion->variable ? getenv(companion->variable) : NULL;
	AUTO_FREE char *usual = xasprintf("%s%s", companion->folder, companion->part);
	/* GOPATH is a list, and Go downloads into its first folder. */
	AUTO_FREE char *path =
		moved && *moved == '/'
			? xasprintf("%.*s%s", (int)strcspn(moved, ":"), moved, companion->part)
			: path_join(layout->user_home, usual);
	AUTO_FREE char *program = NULL, *real = NULL;
	struct sandbox_mount *mount;
	bool layered;

	if (companion->is_cache && layout->spec->downloads == DOWNLOADS_KEPT)
		return;
	if (file_exists(AT_FDCWD, path))
		program =
			path_find_program(companion->program, strvec_getenv(&layout->env, "PATH"));
	if (!program || !(real = layout_resolve(layout, path)) || is_shared(layout, real))
		return;
	layered = companion->is_cache && probe_scratch_overlay(layout->spec->backend, real);
	if (companion->is_cache && !layered && layout->spec->downloads)
		return;
	strvec_pushl(&layout->home_links, usual, real, NULL);
	mount = &layout_add(layout, ORIGIN_IMPLIED, MOUNT_READ, real, real)->mount;
	if (layered) {
		mount->kind = MOUNT_OVERLAY;
		strvec_push(&mount->lowers, real);
	} else if (companion->if_read_only) {
		const char *others = strvec_getenv(&layout->env, companion->options_variable);
		AUTO_FREE char *options = xasprintf("%s %s", companion->if_read_only, others ?: "");

		strvec_setenv(&layout->env, companion->options_variable, options);
	}
}

void layout_add_toolchains(struct layout *layout)
{
	const char *search = strvec_getenv(&layout->env, "PATH");
	AUTO(strvec) entries = {};

	strvec_split(&entries, search ? search : "", ":");
	strvec_for_each(entry, &entries)
		show_path_folder(layout, entry);
	strvec_for_each(program, &layout->spec->programs)
		show_program(layout, program, 0);
	for (size_t i = 0; i < ARRAY_SIZE(companions); i++)
		show_companion(layout, &companions[i]);
	layout_add_mise(layout);
}

void layout_add_variables(struct layout *layout)
{
	for (const char *const *name = plain_variables; *name; name++) {
		if (getenv(*name) && !strvec_getenv(&layout->env, *name))
			strvec_setenv(&layout->env, *name, getenv(*name));
	}
	for (const char *const *name = path_variables; *name; name++) {
		AUTO_FREE char *real = getenv(*name) ? realpath(getenv(*name), NULL) : NULL;

		if (real && place_shows_host(layout_find(layout, real)) &&
		    !strvec_getenv(&layout->env, *name))
			strvec_setenv(&layout->env, *name, real);
	}
}
