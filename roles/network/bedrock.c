/* Amazon Bedrock: its paths, its signatures, and the binary frames in which it streams. */
#include <endian.h>

#include "lib/text.h"
#include "lib/url.h"
#include "roles/network/cloud.h"

#define CLAUDE_VERSION "bedrock-2023-05-31"
#define MODEL_PREFIX "/model/"

/* From here on, libcurl encodes the path a second time for the signature, as AWS does. */
#define CURL_ENCODES_TWICE 0x080e00

/* A frame: its length, its headers' length, a checksum, headers, a payload and a checksum. */
#define FRAME_PRELUDE 12
#define FRAME_CHECKSUM 4

static const struct route routes[] = {
	{ MODEL_PREFIX "*/invoke", API_MESSAGES },
	{ MODEL_PREFIX "*/invoke-with-response-stream", API_MESSAGES },
	{ MODEL_PREFIX "*/count-tokens", API_MESSAGES, .free = true },
	{ MODEL_PREFIX "*/converse", API_CONVERSE },
	{ MODEL_PREFIX "*/converse-stream", API_CONVERSE },
	{ "/v1/messages", API_MESSAGES },
	{},
};

static bool is_asked_for(struct llm *llm)
{
	return variable_is_on(llm, "CLAUDE_CODE_USE_BEDROCK");
}

static int locate(struct llm *llm, const char *url, struct error *err)
{
	if (variable_read_name(&llm->region, llm, "AWS_REGION", "AWS_DEFAULT_REGION", "", err) < 0)
		return -1;
	if (!llm->region)
		return error_usage(err, "Bedrock needs a region; set AWS_REGION");
	url = url ?: variable_read(llm, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME");
	url = url ?: variable_read(llm, "AWS_ENDPOINT_URL");
	llm->url = url ? xstrdup(url)
		       : xasprintf("https://bedrock-runtime.%s.amazonaws.com", llm->region);
	return 0;
}

/* AWS's own program knows profiles, single sign-on and the roles of machines. */
static int log_in(struct llm *llm, struct error *err)
{
	struct llm_key *credential = &llm->credential;

	if (variable_read(NULL, "AWS_BEARER_TOKEN_BEDROCK"))
		return variable_take_key(llm, "AWS_BEARER_TOKEN_BEDROCK", err);
	if (!variable_read(NULL, "AWS_ACCESS_KEY_ID")) {
		variable_read(llm, "AWS_PROFILE");
		llm->key_command = xstrdup("aws configure export-credentials --format process");
		return 0;
	}
	if (variable_read_key(&credential->id, llm, "AWS_ACCESS_KEY_ID", err) < 0 ||
	    (variable_read(NULL, "AWS_SESSION_TOKEN") &&
	     variable_read_key(&credential->session, llm, "AWS_SESSION_TOKEN", err) < 0))
		return -1;
	return variable_take_key(llm, "AWS_SECRET_ACCESS_KEY", err);
}

static void environment(struct strvec *env, const struct llm *llm, const char *gateway)
{
	strvec_setenv(env, "CLAUDE_CODE_USE_BEDROCK", "1");
	strvec_setenv(env, cloud_bedrock.skip_variable, "1");
	strvec_setenv(env, cloud_bedrock.url_variable, gateway);
	strvec_setenv(env, "AWS_ENDPOINT_URL_BEDROCK_RUNTIME", gateway);
	strvec_setenv(env, "AWS_ACCESS_KEY_ID", LLM_DUMMY_KEY);
	strvec_setenv(env, "AWS_SECRET_ACCESS_KEY", LLM_DUMMY_KEY);
	strvec_setenv(env, "AWS_REGION", llm->region);
	strvec_setenv(env, "AWS_DEFAULT_REGION", llm->region);
}

/* Makes a request for Anthropic's own API one for Bedrock's, and lends the action. */
static const char *translate(struct call *call, json_object *request)
{
	bool stream = json_get_bool(request, "stream", false);
	AUTO(strvec) betas = {};

	strvec_split(&betas, http_header(&call->headers, "anthropic-beta") ?: "", ", ");
	if (betas.nr)
		json_set(request, "anthropic_beta", json_new_strings(&betas));
	json_set_string(request, "anthropic_version", CLAUDE_VERSION);
	json_object_object_del(request, "model");
	json_object_object_del(request, "stream");
	call->wants_events = true;
	return stream ? "invoke-with-response-stream" : "invoke";
}

static int address(struct call *call, json_object *request, const struct llm *llm,
		   struct error *err)
{
	const char *named = after_prefix(call->path, MODEL_PREFIX);
	const char *action = named ? strrchr(named, '/') + 1 : translate(call, request);
	AUTO_FREE char *encoded = NULL;

	if (named) {
		free(call->model);
		call->model = xstrndup(named, action - 1 - named);
	}
	/* The name may be an ARN. */
	if (route_check_model(call->model, ":/", err) < 0)
		return -1;
	encoded = url_encode(call->model, ":");
	call->url = xasprintf("%s" MODEL_PREFIX "%s/%s", llm->url, encoded, action);
	call->key_header = BEARER_HEADER;
	/* Bedrock reads none of a role's headers, and libcurl would sign them all. */
	strvec_release(&call->headers);
	return 0;
}

void bedrock_sign(const struct curl *curl, CURL *easy, const struct call *call,
		  const struct llm_key *credential, const struct llm *llm)
{
	AUTO_FREE char *scope = xasprintf("aws:amz:%s:bedrock", llm->region);
	AUTO_FREE char *path = NULL, *signed_url = NULL;
	AUTO(url) url = {};

	curl->easy_setopt(easy, CURLOPT_AWS_SIGV4, scope);
	curl->easy_setopt(easy, CURLOPT_USERNAME, credential->id);
	curl->easy_setopt(easy, CURLOPT_PASSWORD, credential->key);
	if (curl->version_info(CURLVERSION_NOW)->version_num >= CURL_ENCODES_TWICE ||
	    !url_parse(&url, call->url))
		return;
	/* An older libcurl signs the URL's path as it stands, and can send another in its place. */
	path = url_encode(url.target, "/");
	signed_url = xasprintf("%s://%s%s", url.scheme, url.authority, path);
	curl->easy_setopt(easy, CURLOPT_URL, signed_url);
	curl->easy_setopt(easy, CURLOPT_REQUEST_TARGET, url.target);
}

static size_t length_at(const char *at)
{
	uint32_t length;

	memcpy(&length, at, sizeof(length));
	return be32toh(length);
}

/* Gives the caller a frame's header that is a string, or NULL. */
static char *find_header(const char *headers, size_t len, const char *name)
{
	AUTO_FREE char *mark = xasprintf("%c%s\7", (int)strlen(name), name);
	const char *at = memmem(headers, len, mark, strlen(mark));
	size_t left, wanted;

	if (!at || (left = headers + len - at - strlen(mark)) < 2)
		return NULL;
	at += strlen(mark);
	wanted = (unsigned char)at[0] << 8 | (unsigned char)at[1];
	return xstrndup(at + 2, MIN(wanted, left - 2));
}

/* Gives the caller what a frame holds, an error in Anthropic's form; or NULL. */
static json_object *read_frame(const char *headers, size_t headers_len, size_t payload_len)
{
	AUTO_FREE char *kind = find_header(headers, headers_len, ":exception-type")
				       ?: find_header(headers, headers_len, ":error-code");
	AUTO_FREE char *said = find_header(headers, headers_len, ":error-message");
	AUTO_PTR(json) payload = NULL;
	json_object *event = NULL, *error;
	AUTO(strbuf) inner = {};
	AUTO(error) err = {};

	error_ignore(json_parse(&payload, headers + headers_len, payload_len, &err), &err);
	if (kind) {
		event = json_object_new_object();
		json_set_string(event, "type", "error");
		error = json_set(event, "error", json_object_new_object());
		json_set_string(error, "type", kind);
		json_set_string(error, "message", json_get_string(payload, "message") ?: said ?: kind);
	} else if (!json_get_string(payload, "bytes")) {
		event = steal(payload);
	} else if (base64_decode(&inner, json_get_string(payload, "bytes"))) {
		error_ignore(json_parse(&event, inner.buf, inner.len, &err), &err);
	}
	return event;
}

bool bedrock_read_frames(struct strbuf *events, struct strbuf *frames)
{
	size_t done = 0;

	while (frames->len - done >= FRAME_PRELUDE) {
		const char *frame = frames->buf + done, *type;
		size_t len = length_at(frame), headers_len = length_at(frame + 4);
		size_t around = FRAME_PRELUDE + headers_len + FRAME_CHECKSUM;
		AUTO_PTR(json) event = NULL;

		if (len > METER_EVENT_MAX || len < around)
			return false;
		if (len > frames->len - done)
			break;
		done += len;
		if (!(event = read_frame(frame + FRAME_PRELUDE, headers_len, len - around)))
			continue;
		type = json_get_text(event, "type");
		strbuf_addf(events, "event: %.*s\ndata: %s\n\n", (int)strcspn(type, "\r\n"), type,
			    json_compact(event));
	}
	strbuf_drop_front(frames, done);
	return true;
}

const struct cloud cloud_bedrock = {
	.name = "bedrock",
	.api = LLM_ANTHROPIC,
	.is_asked_for = is_asked_for,
	.url_variable = "ANTHROPIC_BEDROCK_BASE_URL",
	.own_urls = "^https://([a-z0-9-]+\\.)?bedrock-runtime(-fips)?\\.[a-z-]+-[0-9]\\.(vpce\\.)?"
		    "amazonaws\\.com$",
	.locate = locate,
	.log_in = log_in,
	.skip_variable = "CLAUDE_CODE_SKIP_BEDROCK_AUTH",
	.environment = environment,
	.routes = routes,
	.address = address,
};
