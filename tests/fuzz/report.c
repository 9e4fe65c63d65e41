/* A record from a stranger, as both reports. It names no commit, so no repository is needed. */
#include "git-agent/output/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_PTR(json) record = NULL;
	AUTO(strbuf) markdown = { 0 };
	AUTO(strbuf) html = { 0 };
	AUTO(error) err = { 0 };

	if (json_parse(&record, (const char *)data, size, &err) < 0 || !json_get_object(record, ""))
		return 0;
	json_object_object_del(record, "base");
	json_for_each(candidate, json_get_array(record, "candidates"))
		if (json_get_object(candidate, ""))
			json_object_object_del(candidate, "parent");
	if (report_render(&markdown, "md", NULL, record, &err) < 0 ||
	    report_render(&html, "html", NULL, record, &err) < 0)
		abort();
	if (markdown.len > 60000 || strstr(markdown.buf, "@a") ||
	    strstr(markdown.buf, "\n/close") || strstr(html.buf, "<script") ||
	    strchr(html.buf, '\033'))
		abort();
	return 0;
}
