/* A run on a terminal. summary.c builds it from parts, which may print nothing. */
#pragma once

#include "git-agent/model/run.h"
#include "git-agent/output/terminal.h"
#include "worktree/policy/policy.h"
#include "worktree/repo/repo.h"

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

/* Each line of `text`, after `margin`. */
void display_lines(const struct display *display, const char *code, const char *margin,
		   const char *text);

/* A line "Label  value". */
void display_field(const struct display *display, const char *label, const char *format, ...)
	PRINTF(3, 4);

/* These start with an empty line. A NULL `only` means the whole run; `candidate` may be NULL. */
void display_ranking(const struct display *display);
void display_diffstat(const struct display *display, const struct oid *from,
		      const struct candidate *candidate);
void display_output_tail(const struct display *display, const struct candidate *candidate);
void display_actions(const struct display *display, const struct candidate *only);
void display_hints(const struct display *display, const struct candidate *only);
void display_left_out(const struct display *display, const struct candidate *candidate);

/*
 * What `run` ends with: the verdict and its reason, hints, the ranking where
 * there were several candidates, a diffstat, the branch and the command to
 * type next. It starts no process.
 */
void summary_print(FILE *out, struct repo *repo, const struct run *run, bool color);

/* The same for `show`, with the task and every candidate. */
void summary_print_all(FILE *out, struct repo *repo, const struct run *run, bool color);

/* One candidate in full. */
void summary_print_candidate(FILE *out, struct repo *repo, const struct run *run,
			     const struct candidate *candidate, bool color);

/* A change as "+3 -1", or "900 files" if lines were not counted. The caller frees it. */
ALLOCATES char *describe_size(const struct candidate *candidate);

/* The path, command or address that a recorded action was about. */
const char *describe_subject(json_object *action);

bool action_has_effect(json_object *action, enum effect effect);
