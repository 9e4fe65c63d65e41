#include "roles/network/gateway.h"

#include <json_visit.h>

/* Only the rule "*" admits this. */
#define ANY_HOST "https://any-host.invalid/"

struct inspection {
	struct reporter *reporter;
	struct error *err;
	bool any_host;
};

/* Attachments and MCP servers. An object is known by its type, or by the key that it is under. */
static const struct place {
	const char *object, *member;
} places[] = {
	{ "url", "url" },
	{ "image_url", "url" },
	{ "image_url", "image_url" },
	{ "audio_url", "url" },
	{ "video_url", "url" },
	{ "input_image", "image_url" },
	{ "input_video", "video_url" },
	{ "computer_screenshot", "image_url" },
	{ "input_file", "file_url" },
	{ "file", "file_data" },
	{ "mcp", "server_url" },
	{ "fileData", "fileUri" },
	{ "fileData", "file_uri" },
	{ "file_data", "fileUri" },
	{ "file_data", "file_uri" },
	{ "s3Location", "uri" },
	{ "streamableHttpTransport", "url" },
	{ "streamable_http_transport", "url" },
};

/* Hosted tools that reach the web, by how a member's text starts; NULL is any value. */
static const struct sign {
	const char *path, *start;
} signs[] = {
	{ "type", "web_search" },
	{ "type", "web_fetch" },
	{ "type", "openrouter:" },
	{ "id", "web" }, /* among OpenRouter's plugins */
	{ "container.network_policy.type", "allowlist" },
	{ "environment.network_policy.type", "allowlist" },
	{ "connector_id", NULL },
	{ "tunnel_id", NULL },
	{ "googleSearch", NULL },
	{ "google_search", NULL },
	{ "googleSearchRetrieval", NULL },
	{ "google_search_retrieval", NULL },
	{ "urlContext", NULL },
	{ "url_context", NULL },
	{ "enterpriseWebSearch", NULL }, /* Vertex AI */
	{ "enterprise_web_search", NULL },
	{ "retrieval", NULL },
};

static int judge_url(json_object *value, const struct inspection *inspection)
{
	const char *url = json_get_string(value, "");
	AUTO(decision) decision = {};

	if (!url || starts_with(url, "data:"))
		return 0;
	/* What follows it could name another host. */
	if (strlen(url) != (size_t)json_object_get_string_len(value))
		return error_set(inspection->err, "a URL in the request holds a NUL character");
	reporter_judge(&decision, inspection->reporter, url);
	reporter_action(inspection->reporter, url, &decision);
	if (decision.effect != EFFECT_DENY)
		return 0;
	return error_set(inspection->err, "the request has the provider fetch a URL: %s",
			 decision.reason);
}

static bool is_web_tool(json_object *tool)
{
	for (const struct sign *sign = signs; sign < signs + ARRAY_SIZE(signs); sign++) {
		json_object *value = json_get(tool, sign->path);

		if (value && (!sign->start || starts_with(json_get_text(value, ""), sign->start)))
			return true;
	}
	return false;
}

/* Agents offer these with every request, so a refusal would stop them altogether. */
static void drop_web_tools(json_object *holder, const char *key)
{
	json_object *tools = json_get(holder, key), *kept;

	/* Gemini takes a lone tool for a list of one. */
	if (!json_length(tools)) {
		if (is_web_tool(tools))
			json_object_object_del(holder, key);
		return;
	}
	kept = json_object_new_array();
	json_for_each(tool, tools)
		if (!is_web_tool(tool))
			json_append(kept, json_object_get(tool));
	json_set(holder, key, kept);
}

static int inspect(json_object *part, int flags, UNUSED json_object *parent, const char *key,
		   UNUSED size_t *index, void *data)
{
	const struct inspection *inspection = data;
	const char *type;

	if (flags & JSON_C_VISIT_SECOND || !json_is_object(part))
		return JSON_C_VISIT_RETURN_CONTINUE;
	type = json_get_text(part, "type");
	/* The Responses API also takes tools in the conversation. */
	if (!inspection->any_host &&
	    (!strcmp(type, "additional_tools") || !strcmp(type, "tool_search_output")))
		drop_web_tools(part, "tools");
	for (const struct place *at = places; at < places + ARRAY_SIZE(places); at++)
		if ((!strcmp(type, at->object) || (key && !strcmp(key, at->object))) &&
		    judge_url(json_get(part, at->member), inspection) < 0)
			return JSON_C_VISIT_RETURN_ERROR;
	return JSON_C_VISIT_RETURN_CONTINUE;
}

int fetches_hold(json_object *request, struct reporter *reporter, struct error *err)
{
	AUTO(decision) decision = {};
	struct inspection inspection = { reporter, err, false };

	reporter_judge(&decision, reporter, ANY_HOST);
	inspection.any_host = decision.effect != EFFECT_DENY;
	if (!inspection.any_host) {
		drop_web_tools(request, "tools");
		drop_web_tools(request, "plugins");
		json_object_object_del(request, "web_search_options");
		json_object_object_del(request, "data_sources"); /* Azure */
	}
	return json_c_visit(request, 0, inspect, &inspection) < 0 ? -1 : 0;
}
