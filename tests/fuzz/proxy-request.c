/* What a role can send to the proxy or the gateway. Nothing is dialled. */
#include <assert.h>

#include "lib/http.h"
#include "roles/network/cloud.h"
#include "roles/network/proxy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The server must read the head that we write as one request, to the host that was judged. */
static void try_proxy(const struct wire *client)
{
	AUTO(wire) server = { .fd = -1 };
	AUTO_FREE char *text = NULL;
	AUTO(error) err = {};
	AUTO(url) url = {};

	if (proxy_read_target(&url, &text, client, &err) < 0 || strcmp(url.scheme, "http") != 0)
		return;
	proxy_add_request(&server.pending, client, &url, false);
	strbuf_addstr(&server.pending, "\r\n");
	if (wire_read_head(&server, WIRE_REQUEST, &err) < 0)
		return;
	assert(server.pending.len <= 1);
	assert(!strcmp(http_header(&server.headers, "host"), url.authority));
	assert(server.chunked == client->chunked);
	assert(client->chunked || server.length == client->length);
}

static void try_gateway(const struct wire *client, const struct strbuf *body,
			enum llm_provider provider, const struct cloud *cloud)
{
	struct reporter reporter = { .fd = -1, .lock = PTHREAD_MUTEX_INITIALIZER };
	struct llm llm = { .provider = provider,
			   .url = "http://model.invalid",
			   .cloud = cloud,
			   .region = "r",
			   .project = "p",
			   .api_version = "2026" };
	AUTO_PTR(policy) policy = NULL;
	AUTO(error) err = {};
	AUTO(call) call = {};

	if (call_route(&call, client, &llm, &err) < 0 ||
	    policy_compile(&policy, &(struct policy_spec){}, NULL, &err) < 0)
		return;
	reporter.policy = policy;
	strbuf_add(&call.body, body->buf, body->len);
	error_ignore(call_shape(&call, &llm, &reporter, &err), &err);
	assert(!call.url || (!strstr(call.url, "/../") && !strchr(call.url, '#')));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct cloud *const clouds[] = { &cloud_azure, &cloud_bedrock,
						      &cloud_vertex_claude, &cloud_vertex_gemini };
	AUTO(wire) client = { .fd = -1 };
	AUTO(error) err = {};

	strbuf_add(&client.pending, data, size);
	while (!wire_read_head(&client, WIRE_REQUEST, &err)) {
		AUTO(strbuf) body = {};

		try_proxy(&client);
		while (!client.complete)
			if (wire_read_body(&client, &body, &err) < 0)
				return 0;
		for (int provider = LLM_ANTHROPIC; provider <= LLM_GEMINI; provider++)
			try_gateway(&client, &body, provider, NULL);
		for (size_t i = 0; i < ARRAY_SIZE(clouds); i++)
			try_gateway(&client, &body, clouds[i]->api, clouds[i]);
	}
	return 0;
}
