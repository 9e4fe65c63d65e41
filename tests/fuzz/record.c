/* A fetched record: whatever is let in must be safe to show, and be written back as it came. */
#include "git-agent/model/record.h"
#include "git-agent/output/display.h"
#include "lib/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Without commits the summaries read no objects, and need no repository. */
static void print_summaries(FILE *out, struct run *run)
{
	list_for_each(candidate, &run->candidates) {
		candidate->commit = (struct oid){};
		summary_print_candidate(out, NULL, run, candidate, false);
	}
	summary_print(out, NULL, run, false);
	run_interrupt(run);
	summary_print_all(out, NULL, run, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_PTR(json) record = NULL;
	AUTO_PTR(run) run = NULL;
	AUTO(error) err = {};
	AUTO_FREE char *text = NULL;
	size_t len;
	FILE *out;

	if (record_parse(&run, (const char *)data, size, &err) < 0)
		return 0;
	record = record_to_json(run);
	if (!json_object_equal(record, run->stored))
		abort();
	out = open_memstream(&text, &len);
	print_summaries(out, run);
	fclose(out);
	if (strpbrk(text, "\033\r") || strstr(text, "##[") || strstr(text, "\n::") ||
	    !text_is_utf8(text, len))
		abort();
	return 0;
}
