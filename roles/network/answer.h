/* What the gateway sends a role. The real key is struck out of all of it. */
#ifndef ROLES_NETWORK_ANSWER_H
#define ROLES_NETWORK_ANSWER_H

#include "lib/secrets.h"
#include "roles/network/wire.h"

/* A provider's reply on its way through. */
struct answer {
	int fd;
	bool chunked; /* else the end of the connection ends it */
	const struct secrets *key;
	struct strbuf head; /* not yet sent */
	struct strbuf held; /* could be the start of the key */
	bool gone;	    /* the role has hung up */
};

/* Nothing is sent until the first answer_send(), which may have no data. */
void answer_begin(struct answer *answer, int status, const struct strvec *headers);
void answer_send(struct answer *answer, const char *data, size_t len);
void answer_end(struct answer *answer);
void answer_release(struct answer *answer);

/* An error of our own, in a shape that each vendor's SDK reads. It ends the connection. */
void answer_error(int fd, int status, const char *message);

#endif
