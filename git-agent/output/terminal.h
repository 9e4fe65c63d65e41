/* Colour and the pager, by git's rules. `repo` may be NULL, which leaves git's config out. */
#pragma once

#include "git-agent/model/verdict.h"
#include "worktree/repo/repo.h"

#define COLOR_BOLD "\033[1m"
#define COLOR_DIM "\033[2m"
#define COLOR_RED "\033[31m"
#define COLOR_GREEN "\033[32m"
#define COLOR_YELLOW "\033[33m"
#define COLOR_CYAN "\033[36m"
#define COLOR_RESET "\033[m"

/*
 * Whether what goes to `fd` is to be coloured: color.agent, color.ui, NO_COLOR,
 * TERM. It starts no process. Ask before pager_start().
 */
bool color_wanted(struct repo *repo, int fd);

const char *color_of_tone(enum tone tone);

/* Prints inert text, in the colour `code` unless that is NULL. */
void color_print(FILE *out, const char *code, const char *format, ...) PRINTF(3, 4);

struct pager {
	struct process process;
	int terminal;
};

/*
 *	AUTO(pager) pager = {};
 *	pager_start(&pager, repo);
 *
 * If stdout is a terminal, it goes through the user's pager until the release,
 * which waits for the user to leave it.
 */
void pager_start(struct pager *pager, struct repo *repo);
void pager_release(struct pager *pager);
