/*
 * Until the next ledger commit no ref leads to a candidate's objects, and
 * `git gc --prune=now` deletes them. No ref may be made to lead to what is gone.
 */
#ifndef LEDGER_INTACT_H
#define LEDGER_INTACT_H

#include "git-agent/ledger/stored.h"

/*
 * Takes away the commit of each candidate, from the index `from` on, that has
 * lost an object. If one had been accepted the run has failed: the record says
 * so and goes back to the result before, and this gives false.
 */
bool intact_check(struct repo *repo, struct run *run, size_t from);

#endif
