/* What a run's roles printed, from the ledger and, while it is live, as they print it. */
#pragma once

#include "git-agent/ledger/ledger.h"

struct log_sink {
	/*
	 * Gets whole lines, but for a log's last. `log` is a file's name less its
	 * ".log", as in "2.3/executor". Gives false to hear no more.
	 */
	bool (*take)(void *data, const char *log, const char *text, size_t len);
	void *data;
};

/*
 * Hands over the logs so far in the order of the roles, of the run's `candidate`
 * alone if it has one. With `follow`, goes on until the run ends.
 */
MUST_USE int logs_read(const struct log_sink *sink, struct repo *repo,
		       const struct stored_run *stored, bool follow, struct error *err);
