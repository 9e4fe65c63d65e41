/* A fetched record: whatever is let in must be safe to show. */
#include "git-agent/ledger/record.h"
#include "git-agent/output/summary.h"
#include "lib/text.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Without commits the summaries read no objects, and need no repository. */
static void print_summaries(FILE *out, json_object *record)
{
	json_for_each(candidate, json_get(record, "candidates")) {
		json_set(candidate, "commit", NULL);
		summary_print_candidate(out, NULL, record, candidate, false);
	}
	summary_print(out, NULL, record, false);
	record_interrupt(record);
	summary_print_all(out, NULL, record, false);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_PTR(json) record = NULL;
	AUTO(error) err = { 0 };
	AUTO_FREE char *text = NULL;
	size_t len;
	FILE *out;

	if (record_parse(&record, (const char *)data, size, &err) < 0)
		return 0;
	json_object_put(record_ranking(record));
	out = open_memstream(&text, &len);
	print_summaries(out, record);
	fclose(out);
	if (strpbrk(text, "\033\r") || strstr(text, "##[") || strstr(text, "\n::") ||
	    !text_is_utf8(text, len))
		abort();
	return 0;
}
