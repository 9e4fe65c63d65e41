#include "roles/network/usage.h"

/* Roles report counts too, so a sum must neither wrap nor shrink. */
static int64_t add_tokens(int64_t a, int64_t b)
{
	int64_t sum;

	return ckd_add(&sum, a, MAX(b, 0)) ? INT64_MAX : sum;
}

void usage_add(struct usage *total, const struct usage *more)
{
	total->input_tokens = add_tokens(total->input_tokens, more->input_tokens);
	total->output_tokens = add_tokens(total->output_tokens, more->output_tokens);
	total->usd += fmax(more->usd, 0);
	total->usd_unknown |= more->usd_unknown;
	total->estimated |= more->estimated;
}

const char *usage_reached(const struct usage *usage, const struct usage_limit *limit)
{
	if (limit->tokens && add_tokens(usage->input_tokens, usage->output_tokens) >= limit->tokens)
		return "tokens";
	return limit->usd && usage->usd >= limit->usd ? "usd" : NULL;
}

json_object *usage_to_json(const struct usage *usage)
{
	json_object *json = json_object_new_object();

	json_set_int(json, "input_tokens", usage->input_tokens);
	json_set_int(json, "output_tokens", usage->output_tokens);
	json_set_number(json, "usd", usage->usd_unknown ? NAN : usage->usd);
	if (usage->usd_unknown && usage->usd)
		json_set_number(json, "usd_at_least", usage->usd);
	if (usage->estimated)
		json_set_bool(json, "estimated", true);
	return json;
}

struct usage usage_from_json(json_object *json)
{
	return (struct usage){
		.input_tokens = MAX(json_get_int(json, "input_tokens", 0), 0),
		.output_tokens = MAX(json_get_int(json, "output_tokens", 0), 0),
		.usd = json_get_number(json, "usd", json_get_number(json, "usd_at_least", 0)),
		.estimated = json_get_bool(json, "estimated", false),
		.usd_unknown = json_get_object(json, "") &&
			       json_object_object_get_ex(json, "usd", NULL) &&
			       !json_get(json, "usd"),
	};
}
