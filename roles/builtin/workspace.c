#include "lib/file.h"
#include "lib/path.h"
#include "roles/builtin/brief.h"
#include "roles/builtin/tool.h"

int workspace_init(struct workspace *out, json_object *job, struct error *err)
{
	*out = (struct workspace){
		.root = realpath(".", NULL),
		.writes = json_get_bool(job, "writes", false),
		.actions_fd = BRIEF_ACTIONS_FD,
	};
	if (!out->root)
		return error_errno(err, "cannot find the current folder");
	json_get_strings(&out->documents, job, "documents");
	policy_spec_from_json(&out->spec, json_get(job, "policy"));
	return policy_compile(&out->policy, &out->spec, NULL, err);
}

void workspace_release(struct workspace *workspace)
{
	free(workspace->root);
	policy_free(workspace->policy);
	policy_spec_release(&workspace->spec);
	strvec_release(&workspace->documents);
}

/* The real path of the part that exists, and then the rest, which must be plain names. */
static int resolve(char **out, const char *path, bool follow, struct error *err)
{
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	bool plain = *name && strcmp(name, ".") != 0 && strcmp(name, "..") != 0;
	AUTO_FREE char *parent = path_parent(path);
	AUTO_FREE char *real = NULL;

	if (follow || !plain) {
		if ((*out = realpath(path, NULL)))
			return 0;
		if (errno != ENOENT || !plain)
			return error_errno(err, "cannot find '%s'", path);
		if (file_exists(AT_FDCWD, path))
			return error_set(err, "'%s' is a symlink that leads nowhere", path);
	}
	if (resolve(&real, parent, true, err) < 0)
		return -1;
	*out = path_join(real, name);
	return 0;
}

int workspace_resolve(char **out, const struct workspace *workspace, const char *path, bool follow,
		      struct error *err)
{
	AUTO_FREE char *real = NULL;
	const char *below;

	if (strlen(path) >= PATH_MAX)
		return error_set(err, "the path is too long");
	if (resolve(&real, *path ? path : ".", follow, err) < 0)
		return -1;
	if (!path_is_within(real, workspace->root)) {
		*out = steal(real);
		return 0;
	}
	below = real + strlen(workspace->root);
	*out = xstrdup(*below ? below + (*below == '/') : ".");
	return 0;
}
