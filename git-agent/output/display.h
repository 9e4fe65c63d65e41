/* The parts that a summary is made of. Each prints nothing if it has nothing to say. */
#pragma once

#include "git-agent/output/describe.h"
#include "git-agent/output/terminal.h"

struct display {
	FILE *out;
	struct repo *repo;
	const struct run *run;
	bool color;
	bool all; /* long lists are not cut short */
};

/* Inert text, in the colour `code` if the display has colours. */
#define display_print(display, code, ...) \
	color_print((display)->out, (display)->color ? (code) : NULL, __VA_ARGS__)

/* Whether a list goes on after `shown` items. */
static inline bool display_has_room(const struct display *display, size_t shown)
{
	return display->all || shown < 10;
}

/* Each line of `text`, after `margin`. */
void display_lines(const struct display *display, const char *code, const char *margin,
		   const char *text);

/* A line "Label  value". */
void display_field(const struct display *display, const char *label, const char *format, ...)
	PRINTF(3, 4);

/* These start with an empty line. An `only` of NULL means the whole run; a `candidate` may be NULL.
 */
void display_ranking(const struct display *display);
void display_diffstat(const struct display *display, const struct oid *from,
		      const struct candidate *to_candidate);
void display_output_tail(const struct display *display, const struct candidate *candidate);
void display_actions(const struct display *display, const struct candidate *only);
void display_hints(const struct display *display, const struct candidate *only);
void display_left_out(const struct display *display, const struct candidate *candidate);
