/* A run's record: its JSON form, as docs/ledger.md describes it. Unknown keys are kept. */
#pragma once

#include "git-agent/model/run.h"

#define RECORD_FORMAT 1

/* Both take untrusted input. The run's ids and names are safe to hand to git. */
MUST_USE int record_parse(struct run **out, const char *data, size_t len, struct error *err);
MUST_USE int record_from_json(struct run **out, json_object *json, struct error *err);

/* The caller owns what these give, and may set keys of that object but not change their values. */
json_object *record_to_json(const struct run *run);
json_object *record_candidate_to_json(const struct candidate *candidate);

json_object *record_round_to_json(const struct round *round);

/* Frees a candidate, and puts the run's `stand_in` in its place. The run then has no JSON form. */
void record_forget_candidate(struct run *run, size_t index);

/* The record with no rounds and no candidates. */
json_object *record_head_to_json(const struct run *run);
