/* What was spent on models, and what may be. */
#pragma once

#include "lib/json.h"

struct usage {
	int64_t input_tokens; /* cached ones included */
	int64_t output_tokens;
	double usd;	  /* the part of the cost that is known */
	bool usd_unknown; /* some tokens had no price, so the total is null in JSON */
	bool estimated;	  /* a reply ended without its count, so some tokens are a guess */
};

/* 0 is no limit. */
struct usage_limit {
	int64_t tokens;
	double usd;
};

void usage_add(struct usage *total, const struct usage *more);

/* "tokens" or "usd" if that limit is reached, else NULL. */
const char *usage_reached(const struct usage *usage, const struct usage_limit *limit);

/* The two are inverses. */
json_object *usage_to_json(const struct usage *usage);
struct usage usage_from_json(json_object *json);
