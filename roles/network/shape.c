#include "roles/network/cloud.h"

/* Dense text has about this many bytes a token. */
#define FEWEST_BYTES_PER_TOKEN 2
#define OUTPUT_TOKENS_MAX 128000
#define CHOICES_MAX 128

/* Parsed, "{}," takes several hundred bytes of our memory, which no limit on the role covers. */
static size_t count_values(const struct strbuf *body)
{
	const char *at = strbuf_str(body);
	size_t values = 0;

	for (; *(at += strcspn(at, "\",[{")); at += *at != '\0') {
		values += *at != '"';
		if (*at != '"')
			continue;
		for (at++; *(at += strcspn(at, "\"\\")) == '\\';)
			at += at[1] ? 2 : 1;
	}
	return values;
}

static void ask_for_stream_usage(json_object *request)
{
	json_object *options = json_get_object(request, "stream_options");

	if (!json_object_get_boolean(json_get(request, "stream")))
		return;
	if (!options)
		options = json_set(request, "stream_options", json_object_new_object());
	json_set_bool(options, "include_usage", true);
}

static int64_t most_output(json_object *request)
{
	static const char *const caps[] = { "max_tokens", "max_completion_tokens",
					    "max_output_tokens", "generationConfig.maxOutputTokens",
					    "inferenceConfig.maxTokens" };
	double cap = 0,
	       choices = fmax(json_get_number(request, "n", 1),
			      json_get_number(request, "generationConfig.candidateCount", 1));

	for (size_t i = 0; i < ARRAY_SIZE(caps); i++)
		cap = fmax(cap, json_get_number(request, caps[i], 0));
	if (cap < 1 || cap > OUTPUT_TOKENS_MAX)
		cap = OUTPUT_TOKENS_MAX;
	return (int64_t)(cap * fmin(fmax(choices, 1), CHOICES_MAX));
}

static int read_request(json_object **out, const struct strbuf *body, struct error *err)
{
	/* A short one needs no count: no JSON is denser than two values in "{},". */
	if (body->len / 3 * 2 > CALL_VALUES_MAX && count_values(body) > CALL_VALUES_MAX)
		return error_set(err, "the request has more than %d JSON values", CALL_VALUES_MAX);
	if (json_parse(out, body->buf, body->len, err) < 0)
		return error_prefix(err, "the request must be plain JSON");
	if (!json_get_object(*out, ""))
		return error_set(err, "the request must be a JSON object");
	if (json_object_get_boolean(json_get(*out, "background")))
		return error_set(err, "a background response cannot be counted; leave it out");
	return 0;
}

int call_shape(struct call *call, const struct llm *llm, struct reporter *reporter,
	       struct error *err)
{
	AUTO_PTR(json) request = NULL;

	/* First, so that what is judged is what the provider gets. */
	llm_undisguise(&call->body);
	if (read_request(&request, &call->body, err) < 0 ||
	    fetches_hold(request, reporter, err) < 0)
		return -1;
	call->model = xstrdup(json_get_text(request, "model"));
	if (llm->cloud && llm->cloud->address(call, request, llm, err) < 0)
		return -1;
	/* Gemini's own API names the model in the path. */
	price_complete(&call->price, *call->model ? call->model : call->path);
	if (call->route->api == API_CHAT)
		ask_for_stream_usage(request);
	call->offers_tools =
		json_length(json_get(request, "tools")) || json_get(request, "toolConfig");
	call->most.input = (int64_t)(call->body.len / FEWEST_BYTES_PER_TOKEN);
	call->most.output = most_output(request);
	strbuf_setlen(&call->body, 0);
	strbuf_addstr(&call->body, json_compact(request));
	return 0;
}
