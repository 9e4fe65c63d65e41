/* The names of runs, candidates and branches. Those that pass here are safe to hand to git. */
#pragma once

#include "lib/common.h"

#define RUN_ID_MAX 64

/* The time to the millisecond, then 30 random bits. The caller frees it. */
ALLOCATES char *run_id_new(void);
bool run_id_is_valid(const char *id);

/* Whether it sorts after the ids of the next few minutes, and so would stay the newest. */
bool run_id_is_in_future(const char *id);

/* The end of an id, which is enough to type. */
const char *run_id_short(const char *id);

/* Whether `text` has the form "2.3". */
bool candidate_id_is_valid(const char *text);

/* By the rules of git-check-ref-format(1), and not to be mistaken for an option. */
bool branch_name_is_valid(const char *name);
