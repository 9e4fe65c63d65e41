/* The steps by which settings.c and trust.c work out the settings and their grants. */
#pragma once

#include "git-agent/config/settings.h"
#include "lib/json.h"
#include "lib/options.h"
#include "worktree/repo/repo.h"

/* Gives those of `flags`, which may be NULL, that have a key, in the manifest's shape. */
MUST_USE int flags_read(json_object **out, const struct options *flags, struct error *err);

/* Whether they say `--sandbox none`, which no key can hold. */
bool flags_disable_sandbox(const struct options *flags);

/* Fills what `settings->json`, which has been checked and has its defaults, decides. */
void fields_fill(struct settings *settings);
void fields_release(struct settings *settings);

/* Whether `values`, in the manifest's shape, and the environment lead to a model. */
bool fields_have_model(json_object *values);

/*
 * In `values`, which has the manifest's shape, spells each absolute path into the checkout
 * from its root. Then fails, with a usage error, for a glob of `hide` or `protect` that
 * is evidently mistyped and matches no file of the checkout or of the revision `base`.
 */
MUST_USE int typos_check_globs(json_object *values, struct repo *repo, const char *base,
			       struct error *err);

/* In the manifest's shape: strikes all values but those of a few plain headers, in place. */
void headers_strike(json_object *values);

/* Adds the values in `sources` that are credentials by their header's name. */
void headers_find_secrets(struct strvec *secrets, json_object *sources);

bool headers_are_struck(json_object *sources);

/* Replaces the struck values of `llm.headers`. It lends the name of one that is left, or NULL. */
const char *headers_restore_for_model(json_object *headers, json_object *originals);

/* Replaces each of `sources` with the one in `originals` that it is the struck form of. */
void headers_restore(json_object *sources, json_object *originals);

#define DEFAULTS_FILE "config.yml"

/* Gives the user's config file in the manifest's shape; empty if there is none. */
MUST_USE int defaults_read(json_object **out, struct error *err);

/* Gives `given` over `file` over `defaults`, which may be NULL. */
json_object *defaults_lay_under(json_object *defaults, json_object *file, json_object *given);

/* `effective` is what came of that. `given` and `defaults` are the user's own word. */
void grants_find(struct grants *out, json_object *defaults, json_object *file, json_object *given,
		 json_object *effective);
void grants_release(struct grants *grants);

/* As grants_find(). It is needed only where some role of `effective` has a model. */
void spending_find(struct grant_set *out, json_object *file, json_object *given,
		   json_object *effective);

/* A sentence on how much a run with these settings can spend. The caller frees it. */
ALLOCATES char *spending_describe_bound(const struct settings *settings);
