/* What a role is sent of a reply to a request that had a credential, which is struck out of it. */
#pragma once

#include "lib/secrets.h"
#include "roles/network/wire.h"

/* A provider's reply on its way through. */
struct response {
	int fd;
	struct tls *tls; /* lent; may be NULL */
	bool chunked;	 /* else the end of the connection ends it */
	const struct secrets *key;
	struct strbuf head; /* not yet sent */
	struct strbuf held; /* could be the start of the key */
	bool gone;	    /* the role has hung up */
};

/* Nothing is sent until the first response_send(), which may have no data. */
void response_begin(struct response *response, int status, const struct strvec *headers);
/* The same with all of these header lines, and not just those that a model's client needs. */
void response_begin_with(struct response *response, int status, struct strbuf *lines);
void response_send(struct response *response, const char *data, size_t len);
void response_end(struct response *response);
void response_release(struct response *response);

/* An error of our own, in a shape that each vendor's SDK reads. It ends the connection. */
void response_error(int fd, int status, const char *message);
