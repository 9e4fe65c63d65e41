/* Reading what a model's reply cost, as it streams past. */
#pragma once

#include "roles/network/llm.h"
#include "roles/network/usage.h"

/* The most of one event, or of a reply that is no stream, that is read. */
#define METER_EVENT_MAX (16 * MIB)

/* For guessing a count where the provider gave none. */
#define METER_BYTES_PER_TOKEN 4

enum model_api {
	API_MESSAGES,
	API_CHAT,
	API_RESPONSES,
	API_CONVERSE, /* Bedrock's */
	API_GEMINI,
};

struct tokens {
	int64_t input; /* those read from or written to a cache are not among them */
	int64_t cache_read, cache_write, output;
	int64_t for_an_hour; /* the part of `cache_write` that is kept so long */
};

struct meter {
	enum model_api api;
	bool stream; /* the reply is server-sent events; else one JSON value */
	bool failed; /* its status says so */

	struct tokens tokens;
	bool final; /* the provider has given its last word on `tokens` */
	bool has_usd;
	double usd;
	size_t text_bytes;  /* of what the model wrote */
	json_object *error; /* the first error object in the reply, or NULL */

	struct strbuf line, event;
	bool overflow, after_cr;
};

void meter_feed(struct meter *meter, const char *data, size_t len);

/* Reads what is left once the reply has ended. */
void meter_finish(struct meter *meter);

/* Without a final count this is an estimate, and no lower than `least`. */
struct usage meter_usage(const struct meter *meter, const struct tokens *least,
			 const struct llm_price *price);
void meter_release(struct meter *meter);

/* Where the price of reading a cache is not given, sets it if the model's rate is known. */
void price_complete(struct llm_price *price, const char *model);

/* A cache price that is not given is the most that providers usually ask. */
struct usage tokens_usage(const struct tokens *tokens, const struct llm_price *price);
