/* A model's reply, under each API. How it is cut into pieces must not change what it costs. */
#include <assert.h>
#include <sys/param.h>

#include "roles/network/gateway.h"
#include "roles/network/meter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct usage measure(enum model_api api, bool stream, const char *data, size_t size,
			    size_t piece)
{
	AUTO(meter) meter = { .api = api, .stream = stream };
	struct upstream_reply reply = { .status = 200 };
	struct llm llm = { .price = { 1, 2, 3, 4 } };

	for (size_t at = 0; at < size; at += piece)
		meter_feed(&meter, data + at, MIN(piece, size - at));
	meter_finish(&meter);
	reply.error = meter.error;
	free(fault_message(fault_of(&reply), &reply, "", &llm));
	return meter_usage(&meter, &(struct tokens){}, &llm.price);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	bool stream = size && *data != '{' && *data != '[';

	for (int api = API_MESSAGES; api <= API_GEMINI; api++) {
		struct usage whole = measure(api, stream, (const char *)data, size, size);
		struct usage pieces = measure(api, stream, (const char *)data, size, 3);

		assert(whole.input_tokens >= 0 && whole.output_tokens >= 0 && whole.usd >= 0);
		assert(whole.input_tokens == pieces.input_tokens);
		assert(whole.output_tokens == pieces.output_tokens);
	}
	return 0;
}
