#include "roles/network/meter.h"

#include <json_visit.h>

/* Far above any real count, and low enough that sums cannot overflow. */
#define COUNT_MAX ((int64_t)1 << 40)

/* Times the input price, as Anthropic bills writes to a cache for five minutes and for an hour. */
#define CACHE_WRITE_RATE 1.25
#define HOUR_WRITE_RATE 2

static int64_t count(json_object *usage, const char *path, int64_t fallback)
{
	double value = json_get_number(usage, path, (double)fallback);

	return (int64_t)fmin(fmax(value, 0), (double)COUNT_MAX);
}

/* Counts in a stream are running totals, and an event may leave some out. */
static void read_anthropic_tokens(struct tokens *tokens, json_object *usage)
{
	tokens->input = count(usage, "input_tokens", tokens->input);
	tokens->cache_read = count(usage, "cache_read_input_tokens", tokens->cache_read);
	tokens->cache_write = count(usage, "cache_creation_input_tokens", tokens->cache_write);
	tokens->for_an_hour =
		count(usage, "cache_creation.ephemeral_1h_input_tokens", tokens->for_an_hour);
	tokens->output = count(usage, "output_tokens", tokens->output);
}

/* The totals leave out what compacting the conversation on the server cost. */
static void read_iterations(struct tokens *tokens, json_object *iterations)
{
	if (json_length(iterations))
		*tokens = (struct tokens){};
	json_for_each(iteration, iterations) {
		struct tokens more = {};

		read_anthropic_tokens(&more, iteration);
		tokens->input += more.input;
		tokens->cache_read += more.cache_read;
		tokens->cache_write += more.cache_write;
		tokens->for_an_hour += more.for_an_hour;
		tokens->output += more.output;
	}
}

static json_object *read_anthropic(struct meter *meter, json_object *event)
{
	json_object *usage = json_get_object(event, "usage");

	read_anthropic_tokens(&meter->tokens, usage ? usage : json_get(event, "message.usage"));
	read_iterations(&meter->tokens, json_get(usage, "iterations"));
	meter->final |= json_get(usage, "output_tokens") != NULL;
	return usage;
}

static json_object *read_openai(struct meter *meter, json_object *event)
{
	bool chat = meter->api == API_CHAT;
	json_object *reply = json_get_object(event, "response");
	json_object *usage = json_get_object(reply ? reply : event, "usage");
	json_object *details =
		json_get(usage, chat ? "prompt_tokens_details" : "input_tokens_details");
	int64_t input = count(usage, chat ? "prompt_tokens" : "input_tokens", 0);
	int64_t output = count(usage, chat ? "completion_tokens" : "output_tokens", 0);
	struct tokens *tokens = &meter->tokens;

	if (!input && !output)
		return NULL;
	tokens->cache_read = MIN(count(details, "cached_tokens", 0), input);
	tokens->cache_write =
		MIN(count(details, "cache_write_tokens", 0), input - tokens->cache_read);
	tokens->input = input - tokens->cache_read - tokens->cache_write;
	/* Some compatible servers have reasoning in the total alone. */
	tokens->output = MAX(output, count(usage, "total_tokens", 0) - input);
	meter->final = true;
	return usage;
}

static json_object *read_gemini(struct meter *meter, json_object *event)
{
	json_object *usage = json_get_object(event, "usageMetadata");
	int64_t prompt = count(usage, "promptTokenCount", 0);
	struct tokens *tokens = &meter->tokens;

	if (!prompt)
		return NULL;
	tokens->cache_read = MIN(count(usage, "cachedContentTokenCount", 0), prompt);
	tokens->input = prompt - tokens->cache_read + count(usage, "toolUsePromptTokenCount", 0);
	tokens->output =
		count(usage, "candidatesTokenCount", 0) + count(usage, "thoughtsTokenCount", 0);
	meter->final |= json_get(event, "promptFeedback.blockReason") != NULL;
	json_for_each(candidate, json_get(event, "candidates"))
		meter->final |= json_get(candidate, "finishReason") != NULL;
	return usage;
}

static json_object *read_converse(struct meter *meter, json_object *event)
{
	json_object *usage = json_get_object(event, "usage");

	if (!usage)
		return NULL;
	meter->tokens = (struct tokens){
		.input = count(usage, "inputTokens", 0),
		.cache_read = count(usage, "cacheReadInputTokens", 0),
		.cache_write = count(usage, "cacheWriteInputTokens", 0),
		.output = count(usage, "outputTokens", 0),
	};
	meter->final = true;
	return usage;
}

static json_object *(*const readers[])(struct meter *, json_object *) = {
	[API_MESSAGES] = read_anthropic, [API_CHAT] = read_openai,   [API_RESPONSES] = read_openai,
	[API_CONVERSE] = read_converse,	 [API_GEMINI] = read_gemini,
};

/* With the user's own key at OpenRouter, `cost` is only the fee. */
static void read_cost(struct meter *meter, json_object *usage)
{
	double usd = json_get_number(usage, "cost", -1);

	if (usd < 0)
		return;
	if (json_get_bool(usage, "is_byok", false))
		usd += fmax(json_get_number(usage, "cost_details.upstream_inference_cost", 0), 0);
	meter->usd = usd;
	meter->has_usd = true;
}

static int add_text_bytes(json_object *value, UNUSED int flags, UNUSED json_object *parent,
			  const char *key, UNUSED size_t *index, void *total)
{
	static const char *const written[] = { "text",	    "content",		"delta",
					       "arguments", "partial_json",	"thinking",
					       "reasoning", "reasoning_content" };

	for (size_t i = 0; key && i < ARRAY_SIZE(written); i++)
		if (!strcmp(key, written[i]))
			*(size_t *)total += json_object_get_string_len(value);
	return JSON_C_VISIT_RETURN_CONTINUE;
}

static void read_error(struct meter *meter, json_object *event)
{
	json_object *error = json_get(event, "error");

	if (!error)
		error = json_get(event, "response.error");
	/* AWS's errors are a message and nothing else. */
	if (!error && (text_equal(json_get_string(event, "type"), "error") ||
		       (meter->failed && json_get_string(event, "message"))))
		error = event;
	if (!meter->error)
		meter->error = json_object_get(error);
}

static void read_event(struct meter *meter, json_object *event)
{
	const char *type = json_get_text(event, "type");

	read_cost(meter, readers[meter->api](meter, event));
	read_error(meter, event);
	/* The other events of the Responses API repeat what the deltas said. */
	if (!starts_with(type, "response.") || ends_with(type, ".delta"))
		json_c_visit(event, 0, add_text_bytes, &meter->text_bytes);
}

static void end_event(struct meter *meter)
{
	struct strbuf *text = &meter->event;
	AUTO_PTR(json) event = NULL;
	AUTO(error) err = {};

	if (meter->overflow || !error_ignore(json_parse(&event, text->buf, text->len, &err), &err))
		meter->text_bytes += text->len;
	else if (json_get_object(event, ""))
		read_event(meter, event);
	/* Without alt=sse, Gemini streams an array. */
	json_for_each(element, event)
		read_event(meter, element);
	strbuf_drop_front(text, text->len);
	meter->overflow = false;
}

static void keep(struct meter *meter, struct strbuf *into, const char *data, size_t len)
{
	size_t kept = MIN(len, METER_EVENT_MAX - into->len);

	strbuf_add(into, data, kept);
	meter->overflow |= kept < len;
	meter->text_bytes += len - kept;
}

static void end_line(struct meter *meter)
{
	struct strbuf *line = &meter->line;
	const char *data = after_prefix(strbuf_str(line), "data:");

	if (data)
		keep(meter, &meter->event, data, line->len - strlen("data:"));
	else if (!line->len)
		end_event(meter);
	strbuf_drop_front(line, line->len);
}

/* A line ends in LF, CR or both, and the two of those may come apart. */
static void feed_stream(struct meter *meter, const char *data, const char *end)
{
	for (const char *at = data; at < end; at++) {
		if (*at == '\r' || *at == '\n') {
			keep(meter, &meter->line, data, at - data);
			if (*at == '\r' || !meter->after_cr)
				end_line(meter);
			data = at + 1;
		}
		meter->after_cr = *at == '\r';
	}
	keep(meter, &meter->line, data, end - data);
}

void meter_feed(struct meter *meter, const char *data, size_t len)
{
	if (meter->stream)
		feed_stream(meter, data, data + len);
	else
		keep(meter, &meter->event, data, len);
}

void meter_finish(struct meter *meter)
{
	end_line(meter);
	end_event(meter);
}

static double or_else(double price, double fallback)
{
	return isnan(price) ? fallback : price;
}

void price_complete(struct llm_price *price, const char *model)
{
	/* Times the input price, from the vendors' lists. The first that fits counts. */
	static const struct {
		const char *model;
		double rate;
	} reads[] = {
		{ "*claude-fable-5-1*", 0.025 },
		{ "*claude-mythos-5-1*", 0.025 },
		{ "*claude-opus-5-5*", 0.05 },
		{ "*claude-*", 0.1 },
		{ "*gemini-2.5*", 0.1 },
		{ "*gemini-3*", 0.1 },
		{ "*gpt-5*", 0.1 },
		{ "*gpt-4.1*", 0.25 },
		{ "*gpt-4o*", 0.5 },
	};

	for (size_t i = 0; isnan(price->cache_read) && i < ARRAY_SIZE(reads); i++)
		if (!fnmatch(reads[i].model, model, 0))
			price->cache_read = reads[i].rate * price->input;
}

struct usage tokens_usage(const struct tokens *tokens, const struct llm_price *price)
{
	double write = or_else(price->cache_write, CACHE_WRITE_RATE * price->input);
	double hour_extra = fmax(HOUR_WRITE_RATE * price->input - write, 0);
	double usd =
		((double)tokens->input * price->input + (double)tokens->output * price->output +
		 (double)tokens->cache_read * or_else(price->cache_read, price->input) +
		 (double)tokens->cache_write * write + (double)tokens->for_an_hour * hour_extra) /
		1e6;

	return (struct usage){
		.input_tokens = tokens->input + tokens->cache_read + tokens->cache_write,
		.output_tokens = tokens->output,
		.usd = or_else(usd, 0),
		.usd_unknown = isnan(usd),
	};
}

struct usage meter_usage(const struct meter *meter, const struct tokens *least,
			 const struct llm_price *price)
{
	int64_t written = (int64_t)howmany(meter->text_bytes, METER_BYTES_PER_TOKEN);
	struct tokens tokens = meter->tokens;
	struct usage usage;

	if (!meter->final) {
		if (!tokens.input && !tokens.cache_read && !tokens.cache_write)
			tokens.input = least->input;
		tokens.output = MAX(tokens.output, MAX(written, least->output));
	}
	usage = tokens_usage(&tokens, price);
	usage.estimated = !meter->final;
	if (meter->has_usd) {
		usage.usd = meter->usd;
		usage.usd_unknown = false;
	}
	return usage;
}

void meter_release(struct meter *meter)
{
	json_object_put(meter->error);
	strbuf_release(&meter->line);
	strbuf_release(&meter->event);
}
