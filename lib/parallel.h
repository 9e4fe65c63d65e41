/* Sharing one job among threads. */
#pragma once

#include "lib/error.h"

/* How many shares to make of a job that is worth `most`: one a processor, and at least one. */
size_t parallel_shares(size_t most);

/* Calls `body` with each number below `shares`, side by side, and gives the first failure. */
MUST_USE int parallel_run(size_t shares, int (*body)(size_t share, void *data, struct error *err),
			  void *data, struct error *err);
