/* What a verdict rests on, in the same words for the terminal and for reports. */
#pragma once

#include "git-agent/model/run.h"

/* Appends pairs of a short label and a line of text. `candidate` may be NULL. */
void evidence_list(struct strvec *facts, const struct run *run, const struct candidate *candidate);
