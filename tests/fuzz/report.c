/* A record from a stranger, as both reports. It names no commit, so no repository is needed. */
#include "git-agent/output/report.h"
#include "git-agent/model/record.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_PTR(run) run = NULL;
	AUTO(strbuf) markdown = {};
	AUTO(strbuf) html = {};
	AUTO(error) err = {};

	if (record_parse(&run, (const char *)data, size, &err) < 0)
		return 0;
	run->commit = (struct oid){};
	list_for_each(candidate, &run->candidates)
		candidate->commit = run->commit;
	if (report_render(&markdown, "md", NULL, run, &err) < 0 ||
	    report_render(&html, "html", NULL, run, &err) < 0)
		abort();
	if (markdown.len > 60000 || strstr(markdown.buf, "@a") ||
	    strstr(markdown.buf, "\n/close") || strstr(html.buf, "<script") ||
	    strchr(html.buf, '\033'))
		abort();
	return 0;
}
