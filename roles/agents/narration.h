/*
 * From an agent's stream of JSON events to lines for people, such as "edits  src/a.c". Events
 * that tell a person nothing are dropped, and a line that is no event is passed on.
 */
#pragma once

#include "lib/strbuf.h"
#include "lib/strvec.h"

/* One stream. `{}` is its start. */
struct narration {
	struct strbuf line;   /* the part of one that has come */
	struct strbuf speech; /* the pieces of a message that is not yet whole */
	bool too_long;	      /* the rest of this line is dropped */
};

/* Appends the inert lines, without newlines, that `len` more bytes complete. */
void narration_read(struct strvec *lines, struct narration *narration, const char *data, size_t len,
		    bool at_end);

/* Appends a line in the same form. */
void narration_add(struct strvec *lines, const char *verb, const char *subject);

void narration_release(struct narration *narration);
