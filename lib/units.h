/* Numbers, durations and sizes as people write them. Each gives false for other text. */
#pragma once

#include "lib/common.h"

/* A finite decimal number: "5", "-0.5", "2e6", "2_000_000". */
MUST_USE bool units_parse_number(double *out, const char *text);

/* "90" (seconds), "500ms", "1.5h", "1h30m", "30 minutes". */
MUST_USE bool units_parse_duration(double *seconds, const char *text);

/* "1048576" (bytes), "512M", "1.5 GiB". Every unit is a power of 1024. */
MUST_USE bool units_parse_size(double *bytes, const char *text);

/* A size for people: "512 MiB", "1.5 GiB". The caller frees it. */
ALLOCATES char *units_format_size(uint64_t bytes);
