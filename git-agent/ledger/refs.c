#include "git-agent/ledger/refs.h"

bool refs_are_files(struct repo *repo)
{
	const char *storage = repo_config(repo, "extensions.refstorage");

	return !storage || !strcmp(storage, "files");
}

int refs_read(struct oid *out, struct repo *repo, const char *prefix, const char *name,
	      struct error *err)
{
	AUTO_FREE char *ref = xasprintf("%s%s", prefix, name);
	AUTO(refs) refs = {};

	if (refs_load(&refs, repo, ref, err) < 0)
		return -1;
	*out = refs_get(&refs, prefix, name);
	return 0;
}

int refs_load(struct refs *refs, struct repo *repo, const char *prefix, struct error *err)
{
	AUTO(strbuf) lines = {};

	if (repo_git(&lines, repo, err, "for-each-ref", "--format=%(objectname) %(refname)", prefix,
		     NULL) < 0)
		return -1;
	refs_parse(refs, strbuf_str(&lines));
	return 0;
}

void refs_parse(struct refs *refs, const char *lines)
{
	AUTO(strvec) words = {};

	if (!refs->by_name)
		refs->by_name = json_object_new_object();
	strvec_split(&words, lines, " \t\n");
	for (size_t i = 0; i + 1 < words.nr; i += 2)
		json_set_string(refs->by_name, words.v[i + 1], words.v[i]);
}

struct oid refs_get(const struct refs *refs, const char *prefix, const char *name)
{
	AUTO_FREE char *ref = xasprintf("%s%s", prefix, name);
	struct oid id;

	return oid_parse(&id, json_get_string(json_object_object_get(refs->by_name, ref), ""))
		       ? id
		       : (struct oid){};
}

void refs_release(struct refs *refs)
{
	json_object_put(steal(refs->by_name));
}
