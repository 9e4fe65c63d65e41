/* The tool that reads a URL. The proxy outside the sandbox judges the request once more. */
#include "lib/http.h"
#include "roles/builtin/tool.h"

#define FETCH_TIMEOUT 60
#define PAGE_MAX (4 * MIB)

static void add_page(struct strbuf *out, const struct strbuf *body, int64_t offset)
{
	size_t start = MIN((size_t)MAX(offset, 0), body->len);
	size_t len = MIN(body->len - start, TOOL_RESULT_MAX);

	if (strlen(strbuf_str(body)) != body->len) {
		strbuf_addf(out, "[%zu bytes that are not text.]", body->len);
		return;
	}
	strbuf_add(out, strbuf_str(body) + start, len);
	if (start + len < body->len)
		strbuf_addf(out, "\n[There is more: go on at offset %zu.]", start + len);
}

/* A redirect is left to the model, so that each URL is judged and recorded as a call. */
static int fetch_url(struct tool_use *use, struct error *err)
{
	AUTO(http_response) response = {};
	struct http_request request = {
		.url = json_get_text(use->arguments, "url"),
		.timeout = FETCH_TIMEOUT,
		.max_body = PAGE_MAX,
		.proxy = getenv("http_proxy"),
	};
	const char *location;

	if (tool_permit(use, request.url, err) < 0 || http_fetch(&response, &request, err) < 0)
		return -1;
	strbuf_addf(use->result, "Status %d.\n", response.status);
	if ((location = http_header(&response.headers, "location")))
		strbuf_addf(use->result, "Location: %.2000s\n", location);
	add_page(use->result, &response.body, json_get_int(use->arguments, "offset", 0));
	return 0;
}

const struct tool tool_fetch = {
	.name = "fetch",
	.traced_as = "web_fetch",
	.kind = "network.request",
	.description = "Get an http or https URL on an allowed host. Redirects are not followed.",
	.parameters = { { "url", json_type_string, true, "The URL" },
			{ "offset", json_type_int, false, "The first byte to show" } },
	.run = fetch_url,
};
