/*
 * JSON objects between processes, one a line.
 *
 * When poll() finds the descriptor readable, call channel_fill() once and then
 * channel_next() until it gives NULL.
 */
#pragma once

#include "lib/json.h"

#define CHANNEL_MESSAGE_MAX (64 * MIB)

struct channel {
	int fd; /* owned; -1 once the other side has closed */
	struct strbuf pending;
	size_t start, scanned;
};

#define CHANNEL_INIT { .fd = -1 }

void channel_fill(struct channel *channel);

/* Gives the caller the next whole message, or NULL. A line that is no JSON object is an error. */
MUST_USE int channel_next(json_object **message, struct channel *channel, struct error *err);

/* Waits for the next message; NULL means that the other side has closed. */
MUST_USE int channel_receive(json_object **message, struct channel *channel, struct error *err);

/* Waits for `len` raw bytes that follow a message, and appends them; false if they never come. */
MUST_USE bool channel_take(struct strbuf *out, struct channel *channel, size_t len);

MUST_USE int channel_send(int fd, json_object *message, struct error *err);

void channel_release(struct channel *channel);
