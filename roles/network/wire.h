/*
 * HTTP/1 on a blocking socket. Call wire_read_head(), then wire_read_body()
 * until `complete`, then start again.
 */
#pragma once

#include "lib/http.h"
#include "roles/network/tls.h"

enum wire_message {
	WIRE_REQUEST,
	WIRE_RESPONSE,
};

struct wire {
	int fd;		       /* lent */
	struct tls *tls;       /* lent: the session on `fd`, or NULL */
	struct strbuf pending; /* read from `fd` and not yet parsed */

	/* The message at hand. */
	const char *method;    /* of a request */
	int status;	       /* of a response */
	int minor_version;     /* the 1 or 0 after "HTTP/1." */
	struct strbuf start;   /* a request's target, or a response's reason phrase */
	struct strvec headers; /* "Name: value" */
	int64_t length;	       /* the body's, or -1 if none was given */
	bool chunked, keep_alive, complete;

	/* The reader's own. */
	void *parser;
	struct strbuf header, *body;
	size_t head_len;
	bool in_value, has_head, paused;
};

/*
 * The head must be within 80 KiB. A response is `complete` with its head: its
 * body is left as it came, in `pending` and `fd`. When the peer closes or falls
 * silent between messages, errnum is ENODATA.
 */
MUST_USE int wire_read_head(struct wire *wire, enum wire_message kind, struct error *err);

/* Appends the next piece of the body, if any, without its framing. */
MUST_USE int wire_read_body(struct wire *wire, struct strbuf *out, struct error *err);

/* Appends all the rest of a request's body, which may have `max` bytes. */
MUST_USE int wire_read_whole(struct wire *wire, struct strbuf *out, size_t max, struct error *err);

void wire_release(struct wire *wire);

/* Whether a header line has one of `names`, which ends in NULL. A final "-" makes a prefix. */
bool wire_header_is(const char *line, const char *const *names);

/* Adds one chunk of a chunked body; an empty one ends the body. */
void wire_add_chunk(struct strbuf *out, const char *data, size_t len);

/* Sends `data` and empties it; false if the peer is gone. `tls` may be NULL. */
bool wire_send(int fd, struct tls *tls, struct strbuf *data);

/*
 * Sends a whole response, the last on its connection; `phrase` may be NULL for
 * the usual one. The client is told not to retry a 4xx.
 */
void wire_respond(int fd, struct tls *tls, int status, const char *phrase, const char *type,
		  const char *body);

/* Sends small writes at once, and gives up on a peer that is silent or stuck for `seconds`. */
void wire_tune(int fd, int seconds);
