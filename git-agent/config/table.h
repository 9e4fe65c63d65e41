/* The manifest's keys, and those of their rows that other tools' formats share. */
#pragma once

#include "git-agent/config/keys.h"

#define BRANCHES_MAX 1024
#define ROUNDS_MAX 1000000
#define HISTORY_MAX 1000
#define DURATION_MAX (365 * 86400.0)

/* The whole document. */
extern const struct key manifest_key;

extern const struct key header_value_key[];
extern const char *const provider_names[], *const method_names[];

/* Checks of single values. */
MUST_USE int check_backend(const char *name, struct error *err);
MUST_USE int check_header_name(const char *name, struct error *err);
MUST_USE int check_repository_path(const char *path, struct error *err);
MUST_USE int check_url(const char *url, struct error *err);
MUST_USE int check_variable(const char *name, struct error *err);
