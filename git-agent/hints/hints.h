/* Recognising the catalog's failures in what a program printed. */
#pragma once

#include "lib/json.h"

#define HINT_PREFIX "[sandbox-hint] "

/*
 * Appends {"id", "text"} to the array `hints` for each symptom in `text` that
 * it does not hold yet. The text is one line that names the fix and the entry.
 */
void hints_find(json_object *hints, const char *text);
