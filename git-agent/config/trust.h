/* A manifest comes with a clone, so what it asks for beyond the repository needs approval. */
#pragma once

#include "git-agent/config/settings.h"

/*
 * Succeeds if every grant that did not come from a flag is approved, by
 * `git agent trust`, by an answer on the terminal, or for this once by
 * `assume`. Otherwise a usage error shows exactly what is asked for.
 * All that settings_from_json() read counts as coming from a file.
 */
MUST_USE int trust_require(const struct settings *settings, struct repo *repo, bool assume,
			   struct error *err);

/* Whether there is a terminal; a question on it, to which the default is no. */
bool user_can_be_asked(void);
bool user_agrees(const char *question);

/* For a command that runs only the set-up and roles of this kind: others cannot spend. */
void trust_narrow(struct settings *settings, enum role_kind kind);

/* Whether trust_require() would succeed without asking. */
bool trust_is_given(const struct settings *settings, struct repo *repo);

/*
 * Notes that a run is made here with these trusted settings, so that going on
 * from its record needs no approval. A record that differs in any way gains
 * nothing by it. If this cannot be stored, the question is asked then.
 */
void trust_remember(const struct settings *settings, struct repo *repo);

/* Approves what trust_describe() shows, until it changes. */
MUST_USE int trust_approve(const struct settings *settings, struct repo *repo, struct error *err);

/* Forgets all that was approved or remembered for this repository. */
MUST_USE int trust_revoke(struct repo *repo, struct error *err);

/* What is asked for, as lines. Print it as inert text. The caller frees it. */
ALLOCATES char *trust_describe(const struct settings *settings);
