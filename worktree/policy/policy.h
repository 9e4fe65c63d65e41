/*
 * What a role may do, as pure decisions. The proxy, the scope check, the
 * built-in agent and the simulator all ask here, so they cannot disagree.
 */
#pragma once

#include "lib/json.h"

/* The rules as text. An empty list allows nothing. */
struct policy_spec {
	struct strvec write, protect, read, hide; /* globs from the repository's root */
	bool exact; /* in `write` and `read`, a name is a file; a folder needs its slash */
	struct strvec guarded;	/* exact paths protected without asking: manifest, role scripts */
	struct strvec commands; /* PCRE2 patterns that must match a whole command line */
	bool any_command;	/* there is no list of commands, so a shell may be used */
	struct strvec network;	/* HOST[:PORT], *.DOMAIN[:PORT], or * for any public host */
	json_object *rules;	/* the content of a policy file, which can only narrow; or NULL */
};

json_object *policy_spec_to_json(const struct policy_spec *spec);
void policy_spec_from_json(struct policy_spec *out, json_object *json);
void policy_spec_release(struct policy_spec *spec);

/* Each checks one pattern, so that the manifest's reader can name its line. */
MUST_USE int policy_check_glob(const char *glob, struct error *err);
MUST_USE int policy_check_command(const char *regex, struct error *err);
MUST_USE int policy_check_domain(const char *rule, struct error *err);

/* The glob that matches a path by its literal name. The caller frees it. */
ALLOCATES char *glob_quote(const char *path);

#define POLICY_FILE_MAX (4 * MIB)

/* Reads and checks a policy file's text, for `rules`. */
MUST_USE int policy_parse_rules(json_object **out, const char *data, size_t len, struct error *err);

struct policy;

/* `more_network`, which may be NULL, is a single role's grant beside the spec's. */
MUST_USE int policy_compile(struct policy **out, const struct policy_spec *spec,
			    const struct strvec *more_network, struct error *err);
void policy_free(struct policy *policy);
DEFINE_AUTO_PTR(policy, struct policy, policy_free)

/*
 * One entry of a trace; the strings are lent, and any but `tool` may be NULL.
 * The kinds that the manifest speaks of are "file.read" and "file.write" (with
 * `path`), "command.run" (`command`) and "network.request" (`url`).
 */
struct action {
	const char *tool, *kind, *path, *command, *url, *target;
};

/* Its `kind`, or else the one that its tool implies. */
const char *action_kind(const struct action *action);

enum effect {
	EFFECT_ALLOW,
	EFFECT_WARN,
	EFFECT_DENY,
};

const char *effect_name(enum effect effect);

struct decision {
	enum effect effect;
	char *rule;	      /* such as "paths.protect: test/", or a rule's id */
	char *reason;	      /* for a person; a denial says what would allow the action */
	bool literal_address; /* the rule that allows a request names this very IP address */
};

/* `out` is overwritten, not released. A `url` may also be the HOST:PORT of a CONNECT. */
void policy_judge(struct decision *out, const struct policy *policy, const struct action *action);
void decision_release(struct decision *decision);

/* An action as the record keeps it, with its effect, rule and reason; the ledger adds the id. */
json_object *policy_action_to_json(const struct action *action, const struct decision *decision);

/* Whether planner and executor see a path; whether there can be any that they do not. */
bool policy_is_visible(const struct policy *policy, const char *path);
bool policy_hides_anything(const struct policy *policy);

/* The same for the set-up's output, which a glob without a slash hides only at the root. */
bool policy_is_visible_output(const struct policy *policy, const char *path);

/* Whether `hide` names a path, as against `read` leaving it out. */
bool policy_hides_by_name(const struct policy *policy, const char *path);

/* Text that differs whenever two policies might hide different paths. The policy owns it. */
const char *policy_visibility_key(const struct policy *policy);

/* Whether `protect` matches a path; and its globs as a cache key, which is "" for none. */
bool policy_protects(const struct policy *policy, const char *path);
const char *policy_protection_key(const struct policy *policy);

/* Whether `write` has exactly this path, with no wildcard. */
bool policy_names_for_writing(const struct policy *policy, const char *path);

/* A set of the manifest's kind of globs, for other uses than the above. */
struct globs;
MUST_USE int globs_compile(struct globs **out, const struct strvec *patterns, struct error *err);
const char *globs_match(const struct globs *globs, const char *path); /* the pattern, or NULL */
void globs_free(struct globs *globs);
DEFINE_AUTO_PTR(globs, struct globs, globs_free)
