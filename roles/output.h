/* What a running role prints: struck of secrets, capped, and passed on as it comes. */
#pragma once

#include "lib/excerpt.h"
#include "roles/agents/narration.h"
#include "roles/role.h"

enum {
	STREAM_OUT,
	STREAM_ERRORS,
	STREAM_COUNT,
};

struct output {
	const struct role_call *call;
	struct stream {
		int fd; /* owned; -1 after its end */
		struct strbuf pending;
		struct excerpt kept;
		struct narration narration;
	} streams[STREAM_COUNT];
	struct excerpt log, view;
	const struct usage *usage; /* lent: what the role has spent so far */
	double began, next_glimpse;
};

void output_init(struct output *output, const struct role_call *call, const struct usage *usage);

/* Reads once from a stream that poll() found ready. */
void output_read(struct output *output, struct stream *stream);

/* Takes what is left in the pipes, without waiting, and fills the result's texts. */
void output_finish(struct role_result *out, struct output *output);

void output_release(struct output *output);
