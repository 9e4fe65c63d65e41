#include "git-agent/worker/fingerprint.h"

#include "worktree/repo/change.h"

#define MULTIPLIER 0x9e3779b1u

/* Sixteen bits of a rolling hash. Only where they match is the full hash computed. */
static int64_t sieve_of(uint32_t hash)
{
	return hash >> 16;
}

static uint32_t roll_in(uint32_t hash, char byte)
{
	return (hash + (unsigned char)byte) * MULTIPLIER;
}

static char *digest(const char *salt, const char *data, size_t len)
{
	AUTO(strbuf) salted = {};
	struct oid id;

	strbuf_addstr(&salted, salt);
	strbuf_add(&salted, data, len);
	id = oid_of_blob(salted.buf, salted.len);
	return xstrdup(OID_HEX(&id));
}

json_object *fingerprints_take(const struct secrets *secrets, const char *salt)
{
	json_object *all = json_object_new_array();

	strvec_for_each(value, &secrets->values) {
		json_object *one = json_append(all, json_object_new_object());
		AUTO_FREE char *hex = digest(salt, value, strlen(value));
		uint32_t hash = 0;

		for (const char *at = value; *at; at++)
			hash = roll_in(hash, *at);
		json_set_int(one, "length", (int64_t)strlen(value));
		json_set_int(one, "sieve", sieve_of(hash));
		json_set_string(one, "salt", salt);
		json_set_string(one, "digest", hex);
	}
	return all;
}

static bool matches(json_object *fingerprint, const char *data, size_t len)
{
	AUTO_FREE char *hex = digest(json_get_text(fingerprint, "salt"), data, len);

	return !strcmp(hex, json_get_text(fingerprint, "digest"));
}

static char *find_one(json_object *fingerprint, const char *data, size_t len)
{
	size_t width = json_get_int(fingerprint, "length", 0);
	int64_t sieve = json_get_int(fingerprint, "sieve", 0);
	uint32_t hash = 0, oldest_weight = 1;

	for (size_t at = 0; at < len; at++) {
		if (at < width)
			oldest_weight *= MULTIPLIER;
		else
			hash -= (unsigned char)data[at - width] * oldest_weight;
		hash = roll_in(hash, data[at]);
		if (at + 1 >= width && sieve_of(hash) == sieve &&
		    matches(fingerprint, data + at + 1 - width, width))
			return xstrndup(data + at + 1 - width, width);
	}
	return NULL;
}

void fingerprints_find(struct secrets *found, json_object *fingerprints, const char *data,
		       size_t len)
{
	json_for_each(fingerprint, fingerprints) {
		AUTO_FREE char *value = find_one(fingerprint, data, len);

		if (value && !strvec_has(&found->values, value))
			secrets_add(found, value);
	}
}

struct search_for {
	struct secrets *found;
	json_object *fingerprints;
};

static int find_in_piece(const struct blob_piece *piece, void *data, UNUSED struct error *err)
{
	struct search_for *search = data;

	fingerprints_find(search->found, search->fingerprints, piece->data, piece->len);
	return 0;
}

int fingerprints_search(struct secrets *found, json_object *fingerprints, struct repo *repo,
			const struct oid *parent, const struct oid *tree, struct error *err)
{
	AUTO(changes) changes = {};
	struct search_for search = { found, fingerprints };
	int64_t longest = 0;

	if (!json_length(fingerprints))
		return 0;
	json_for_each(fingerprint, fingerprints)
		longest = MAX(longest, json_get_int(fingerprint, "length", 0));
	if (changes_list(&changes, repo, parent, tree, err) < 0)
		return -1;
	for (size_t i = 0; i < changes.nr; i++) {
		const struct change *change = &changes.v[i];

		fingerprints_find(found, fingerprints, change->path, strlen(change->path));
		if (!change->new_mode || change->new_mode == MODE_SUBMODULE)
			continue;
		if (blob_read(repo, &change->new_id, longest, find_in_piece, &search, err) < 0)
			return -1;
	}
	return 0;
}
