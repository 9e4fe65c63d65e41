/* An AWS event stream. How it is cut into pieces must not change the events. */
#include <assert.h>

#include "roles/network/cloud.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool convert(struct strbuf *events, const uint8_t *data, size_t size, size_t piece)
{
	AUTO(strbuf) frames = {};

	for (size_t at = 0; at < size; at += piece) {
		strbuf_add(&frames, data + at, MIN(piece, size - at));
		if (!bedrock_read_frames(events, &frames))
			return false;
	}
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(strbuf) whole = {}, pieces = {};
	bool valid = convert(&whole, data, size, size);

	assert(convert(&pieces, data, size, 7) == valid);
	assert(!strcmp(strbuf_str(&whole), strbuf_str(&pieces)));
	return 0;
}
