/* The rules of a policy file, decided as AgentPermit decides them. */
#pragma once

#include "lib/json.h"
#include "worktree/policy/policy.h"

struct rule {
	const char *id, *reason;
	enum effect effect;
};

struct rules;

MUST_USE int rules_compile(struct rules **out, json_object *policy, struct error *err);
void rules_free(struct rules *rules);
DEFINE_AUTO_PTR(rules, struct rules, rules_free)

/* The rule that decides, which `rules` owns; with no match, one for the default effect. */
const struct rule *rules_decide(const struct rules *rules, const struct action *action);

/*
 * The same for a live run. A role chooses how an action is spelt, so neither a
 * line break nor a URL's spelling takes it past a rule: the strongest reading counts.
 */
const struct rule *rules_enforce(const struct rules *rules, const struct action *action);

/* For an action that was not denied: a deny rule that a quirk of the dialect kept off, or NULL. */
const struct rule *rules_near_miss(const char **cause, const struct rules *rules,
				   const struct action *action);

/* An action's path as the rules see it. */
ALLOCATES char *rules_path(const char *path);

/* The order of ids: that of JavaScript's localeCompare() for ASCII, other bytes coming last. */
int dictionary_compare(const char *a, const char *b);

bool effect_parse(enum effect *out, const char *name);

/* The shape of policy and trace files. Errors name the place, as in "rules[2].effect". */
#define TRACE_FILE_MAX (64 * MIB)

MUST_USE int schema_check_policy(json_object *policy, struct error *err);

/* Reads and checks a trace file's text. */
MUST_USE int schema_parse_trace(json_object **out, const char *data, size_t len, struct error *err);
