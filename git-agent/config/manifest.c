#include "git-agent/config/manifest.h"

#include "git-agent/config/table.h"
#include "git-agent/config/user-files.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/yaml.h"
#include "worktree/policy/policy.h"

#define MISNAMED_FILE ".git-agent.yaml"

static const struct format own_format = { MANIFEST_FILE, &manifest_key, NULL };
static const struct format *const formats[] = { &own_format, &agent_sandbox_format,
						&evolution_format };

static size_t count_known(const struct format *format, json_object *document)
{
	size_t known = 0;

	for (const struct key *key = format->key->members; key->name; key++)
		known += json_get(document, key->name) != NULL;
	return known;
}

/* Picks the format that knows most of the keys, so that a typo is reported in its terms. */
static const struct format *choose_format(json_object *document)
{
	const struct format *best = formats[0];

	for (size_t i = 1; i < ARRAY_SIZE(formats); i++)
		if (count_known(formats[i], document) > count_known(best, document))
			best = formats[i];
	return best;
}

static int read_document(struct manifest *out, const char *name, json_object *document,
			 struct error *err)
{
	const struct format *format = choose_format(document);
	AUTO_PTR(json) file = NULL;

	if (keys_read(&file, format->key, document, "", &(struct key_source){ .name = name }, err) <
	    0)
		return -1;
	if (format->translate)
		format->translate(out, file, document);
	else
		keys_merge(out->values, file, manifest_key.members);
	json_set_string(out->values, "source", name);
	return 0;
}

int manifest_parse(struct manifest *out, const char *name, const char *data, size_t len,
		   struct error *err)
{
	AUTO_PTR(json) document = NULL;

	if (yaml_read(&document, name, data, len, err) < 0)
		return -1;
	return read_document(out, name, document, err);
}

const char *manifest_find(const char *top)
{
	if (folder_has(top, MANIFEST_FILE))
		return MANIFEST_FILE;
	if (folder_has(top, MISNAMED_FILE))
		return MISNAMED_FILE;
	for (size_t i = 1; i < ARRAY_SIZE(formats); i++)
		if (folder_has(top, formats[i]->file))
			return formats[i]->file;
	return NULL;
}

static int load_found(struct manifest *out, const char *top, struct error *err)
{
	const char *name = top ? manifest_find(top) : NULL;
	AUTO_PTR(json) document = NULL;
	AUTO(strbuf) text = {};

	if (!name)
		return 0;
	/* Running without it would drop what it protects. */
	if (!strcmp(name, MISNAMED_FILE))
		return error_set(err, "rename " MISNAMED_FILE " to " MANIFEST_FILE);
	if (user_files_read(&text, top, name, YAML_SIZE_MAX, err) < 0 ||
	    yaml_read(&document, name, strbuf_str(&text), text.len, err) < 0)
		return -1;
	if (!strcmp(name, MANIFEST_FILE) || count_known(choose_format(document), document))
		return read_document(out, name, document, err);
	strvec_pushf(&out->notes, "%s is not read: it has none of a manifest's keys", name);
	return 0;
}

/* Gives the caller the file's path from `top` if it is inside, else from the root. */
static char *locate(const char *top, const char *path)
{
	AUTO_FREE char *here = getcwd(NULL, 0);
	AUTO_FREE char *parent = path_parent(path);
	AUTO_FREE char *folder = realpath(parent, NULL);
	const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
	char *inside = top && here ? user_files_relative(top, here, path) : NULL;

	if (!inside && top && folder)
		inside = user_files_relative(top, folder, name);
	if (inside)
		return inside;
	if (folder)
		return path_join(folder, name);
	return *path == '/' ? xstrdup(path) : path_join(here ? here : "/", path);
}

static int load_named(struct manifest *out, const char *top, const char *path, struct error *err)
{
	AUTO_FREE char *name = locate(top, path);
	AUTO(strbuf) text = {};
	int result = *name == '/' ? file_read(&text, AT_FDCWD, name, YAML_SIZE_MAX, err)
				  : user_files_read(&text, top, name, YAML_SIZE_MAX, err);

	return result < 0 ? -1 : manifest_parse(out, name, strbuf_str(&text), text.len, err);
}

/* A manifest outside the checkout reads its policy from beside itself, not from the checkout. */
static int load_policy(struct manifest *out, const char *top, struct error *err)
{
	const char *name = json_get_string(out->values, "policy");
	const char *source = json_get_text(out->values, "source");
	AUTO_FREE char *beside = path_parent(source);
	AUTO(strbuf) text = {};
	json_object *rules = NULL;

	if (!name)
		return 0;
	if (!top || (*source == '/' && folder_has(beside, name)))
		top = beside;
	if (user_files_read(&text, top, name, POLICY_FILE_MAX, err) < 0)
		return error_prefix(err, "%s: policy", source);
	if (policy_parse_rules(&rules, strbuf_str(&text), text.len, err) < 0)
		return error_prefix(err, "%s", name);
	json_set(out->values, "policy_rules", rules);
	return 0;
}

int manifest_load(struct manifest *out, const char *top, const char *path, struct error *err)
{
	if (path && !*path)
		return error_usage(err, "--config: the value is empty");
	if ((path ? load_named(out, top, path, err) : load_found(out, top, err)) == 0 &&
	    load_policy(out, top, err) == 0)
		return 0;
	err->usage = true;
	return -1;
}

void manifest_release(struct manifest *manifest)
{
	json_object_put(manifest->values);
	json_object_put(manifest->given);
	json_object_put(manifest->defaults);
	strvec_release(&manifest->notes);
	*manifest = (struct manifest){};
}

void manifest_carry(struct manifest *manifest, const char *to, json_object *file, const char *from)
{
	keys_put(manifest->values, to, json_copy(json_get(file, from)));
}
