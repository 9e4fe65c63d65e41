/* Finding and reading the manifest, in our format or in one that is translated into it. */
#pragma once

#include "git-agent/config/keys.h"

#define MANIFEST_FILE ".git-agent.yml"

struct manifest {
	/* Both are objects in the form of keys_read(), and owned. */
	json_object *values; /* what the file says, with its "source" */
	json_object *given;  /* what the user says: flags, and the variables of a format */
	struct strvec notes;
	json_object *defaults; /* the user's config file, or NULL */
};

/* Another tool's file. */
struct format {
	const char *file;
	const struct key *key;
	/* `file` was read against `key`; `document` is from yaml_read(). */
	void (*translate)(struct manifest *out, json_object *file, json_object *document);
};

extern const struct format agent_sandbox_format, evolution_format;

/* Adds to `values` from a file's text, whose top-level keys tell its format. */
MUST_USE int manifest_parse(struct manifest *out, const char *name, const char *data, size_t len,
			    struct error *err);

/*
 * Reads `path`, or for NULL the manifest of the checkout at `top` if it has one,
 * and the policy file that it names. `top` may be NULL.
 */
MUST_USE int manifest_load(struct manifest *out, const char *top, const char *path,
			   struct error *err);

/* The name of the first file in `top` that could be its manifest, or NULL. */
const char *manifest_find(const char *top);

void manifest_release(struct manifest *manifest);

/* For translators: copies the value at `from`, if there is one, to `to` in `values`. */
void manifest_carry(struct manifest *manifest, const char *to, json_object *file, const char *from);
