/* Filling in a decision, and the judges of commands and of hosts. files.h has that of files. */
#pragma once

#include "worktree/policy/policy.h"

/* Replaces what `out` held. The rule is "KEY: PATTERN", or the key alone if `pattern` is NULL. */
void decide(struct decision *out, enum effect effect, const char *key, const char *pattern,
	    const char *reason, ...) PRINTF(5, 6);

/* The decisions about command lines. */
struct command_rules {
	struct command_rule *v;
	size_t nr;
	bool any;
};

MUST_USE int command_rules_compile(struct command_rules *out, const struct policy_spec *spec,
				   struct error *err);
void command_rules_release(struct command_rules *rules);
void command_rules_judge(struct decision *out, const struct command_rules *rules, const char *line);

/* The decisions about network requests, by the host's spelling alone. */
struct domain_rules {
	struct domain_rule *v;
	size_t nr;
};

MUST_USE int domain_rules_add(struct domain_rules *rules, const struct strvec *sources,
			      struct error *err);
void domain_rules_release(struct domain_rules *rules);
void domain_rules_judge(struct decision *out, const struct domain_rules *rules, const char *url);

/*
 * One spelling for a URL: scheme and host in lower case, no user, final dot or
 * default port, and a path. NULL if it names no host.
 */
MUST_USE char *canonical_url(const char *url);
