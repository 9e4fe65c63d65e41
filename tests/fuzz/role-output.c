#include "roles/protocol.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	AUTO_PTR(json) output = NULL;
	AUTO_PTR(json) again = NULL;
	AUTO(error) err = {};

	protocol_printed_score(text);
	if (protocol_parse_output(&output, (const char *)data, size, &err) < 0)
		return 0;
	for (int kind = 0; kind < ROLE_KINDS; kind++)
		error_ignore(protocol_check_output(output, kind, &err), &err);
	protocol_reported_usage(output, &(struct usage){});
	protocol_objection(output, true);
	/* What a worker accepts, its coordinator must be able to read. */
	if (json_parse(&again, json_compact(output), strlen(json_compact(output)), &err) < 0)
		abort();
	return 0;
}
