/* Libraries that are loaded on first use, so that a run which needs none does not pay for them. */
#pragma once

#include "lib/error.h"

struct dynamic_slot {
	const char *name;
	void *pointer; /* the address of a function pointer */
};

/* Fills `nr` slots from the first of `files`, which ends in NULL, that is installed. */
MUST_USE int dynamic_bind(const char *const *files, const struct dynamic_slot *slots, size_t nr,
			  struct error *err);
