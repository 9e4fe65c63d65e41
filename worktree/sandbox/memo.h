/*
 * Findings that are too slow to repeat in every run, kept
 * in the cache folder. One is given back only while its key and every file
 * that it was drawn from are as they were. Failing to keep one is no error.
 *
 *	if (!memo_recall(&memo)) {
 *		memo_watch(&memo, path);	before looking at it
 *		strvec_push(&memo.findings, ...);
 *		memo_keep(&memo);
 *	}
 */
#pragma once

#include "lib/strbuf.h"
#include "lib/strvec.h"

struct memo {
	const char *topic;
	const char *key;
	unsigned lifetime;   /* in seconds */
	bool lasts_if_empty; /* one without findings has no such end */
	struct strvec findings;
	struct strbuf watched;
};

bool memo_recall(struct memo *memo);
void memo_watch(struct memo *memo, const char *path);
void memo_keep(struct memo *memo);
void memo_release(struct memo *memo);

/* Drops all findings, as after one proved wrong. */
void memo_forget_all(void);
