/* XML as a series of events, with expat, which is loaded on first use. */
#pragma once

#include "lib/error.h"
#include "lib/strbuf.h"

#define XML_DEPTH_MAX 100

/* Each handler gives NULL to go on, or else what is wrong. `text` may be left out. */
struct xml_handlers {
	/* `attributes` are names and values in turn, ending in NULL. */
	const char *(*begin)(void *data, const char *name, const char **attributes);
	const char *(*end)(void *data, const char *name);
	void (*text)(void *data, const char *text, int len);
};

/* Errors start with the line. A document that declares an entity is refused. */
MUST_USE int xml_read(const struct strbuf *text, const struct xml_handlers *handlers, void *data,
		      struct error *err);
