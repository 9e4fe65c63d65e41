/* The decisions about files. */
#pragma once

#include "worktree/policy/policy.h"

struct path_rules {
	struct globs *write, *protect, *read, *hide;
	struct strvec guarded;
	char *visibility_key, *protection_key;
};

MUST_USE int path_rules_compile(struct path_rules *out, const struct policy_spec *spec,
				struct error *err);
void path_rules_release(struct path_rules *rules);

void path_rules_judge(struct decision *out, const struct path_rules *rules, const char *path,
		      bool writing);
bool path_rules_show(const struct path_rules *rules, const char *path, bool is_output);

/* Resolves "." and ".." by spelling alone. A final slash stays, and nothing left is ".". */
ALLOCATES char *normalize_path(const char *path);
