#include "roles/network/gateway.h"

#include <stdatomic.h>

#include "lib/clock.h"
#include "roles/network/backoff.h"
#include "roles/network/cloud.h"
#include "roles/network/response.h"

#define ERROR_BODY_MAX (64 * KIB)

/* How long a server that cannot be reached is tried; longer if it has answered before. */
#define FIRST_CONTACT_SECONDS 1
#define RECONNECT_SECONDS 8
#define RETRY_MICROSECONDS 250000
#define WAIT_DOUBLINGS_MAX 5

/* How long a call is held for a rate limit. Node.js gives a reply 300 seconds to begin. */
#define HOLD_SECONDS 240
#define HOLD_LEAST 0.1
#define HTTP_OVERLOADED 529 /* Anthropic's */

/* The token count ends a reply, so reading goes on this long after the role hangs up. */
#define ABANDON_SECONDS 60

/* The output that is assumed when we end a call before its token count has arrived. */
#define TOKENS_PER_SECOND 100

struct exchange {
	struct service *service;
	const struct call *call;
	struct claim *claim;
	struct llm_key credential;
	struct secrets secrets; /* all that the request carries */
	CURL *easy;
	struct curl_slist *request_headers;
	char failure[CURL_ERROR_SIZE];

	int status; /* 0 until the reply's head is in */
	struct strvec headers;
	struct strbuf error_body; /* an error is judged whole before the role gets any of it */
	bool framed;		  /* the reply is an AWS event stream */
	struct strbuf frames;	  /* the start of its next frame */
	size_t received;
	struct meter meter;
	struct response response;
	double started, abandoned;
};

static void exchange_release(struct exchange *exchange)
{
	if (exchange->easy) {
		service_return_handle(exchange->service, exchange->easy);
		exchange->service->curl.slist_free_all(exchange->request_headers);
	}
	llm_key_release(&exchange->credential);
	secrets_release(&exchange->secrets);
	strbuf_release(&exchange->frames);
	strvec_release(&exchange->headers);
	strbuf_release(&exchange->error_body);
	meter_release(&exchange->meter);
	response_release(&exchange->response);
}

static bool is_good(const struct exchange *exchange)
{
	return exchange->status / 100 == 2;
}

/* `cut` says that we ended the call, so the provider may have produced more than we saw. */
static struct usage cost(const struct exchange *exchange, bool cut)
{
	const struct meter *meter = &exchange->meter;
	int64_t unseen = (int64_t)((clock_now() - exchange->started) * TOKENS_PER_SECOND);
	struct tokens least = {
		.input = (int64_t)howmany(exchange->call->body.len, METER_BYTES_PER_TOKEN),
		.output = cut ? MIN(unseen, exchange->call->most.output) : 0,
	};
	bool refused = meter->error && !meter->final && !meter->text_bytes && !meter->tokens.input;

	if (exchange->status ? !is_good(exchange) || refused : !cut)
		return (struct usage){};
	return meter_usage(meter, &least, &exchange->call->price);
}

/* Codex gives up at a rate limit that does not say when to come back. */
static void suggest_wait(struct exchange *exchange)
{
	const struct service *service = exchange->service;

	if (service->spec->llm->provider == LLM_OPENAI &&
	    !http_header(&exchange->headers, "retry-after"))
		strvec_pushf(&exchange->headers, "retry-after: %d",
			     1 << MIN(service->failed_calls, WAIT_DOUBLINGS_MAX));
}

static void begin_answer(struct exchange *exchange)
{
	const char *type = http_header(&exchange->headers, "content-type");
	exchange->meter.failed = !is_good(exchange);
	exchange->framed = is_good(exchange) && type && strcasestr(type, "amazon.eventstream");
	exchange->meter.stream =
		exchange->framed || (is_good(exchange) && type && strcasestr(type, "event-stream"));
	if (exchange->framed && exchange->call->wants_events) {
		strvec_release(&exchange->headers);
		strvec_push(&exchange->headers, "content-type: text/event-stream");
	}
	if (exchange->status == HTTP_TOO_MANY_REQUESTS)
		suggest_wait(exchange);
	response_begin(&exchange->response, exchange->status, &exchange->headers);
	/* A client may time out waiting for the head while the model thinks. */
	if (exchange->meter.stream)
		response_send(&exchange->response, "", 0);
}

static size_t on_header(char *line, UNUSED size_t size, size_t len, void *data)
{
	struct exchange *exchange = data;

	if (exchange->status)
		return len;
	len = curl_take_header(&exchange->status, &exchange->headers, &exchange->service->curl,
			       exchange->easy, line, len);
	if (exchange->status)
		begin_answer(exchange);
	return len;
}

static bool take_frames(struct exchange *exchange, const char *data, size_t len)
{
	AUTO(strbuf) events = {};

	strbuf_add(&exchange->frames, data, len);
	if (!bedrock_read_frames(&events, &exchange->frames))
		return false;
	meter_feed(&exchange->meter, strbuf_str(&events), events.len);
	if (exchange->call->wants_events)
		response_send(&exchange->response, strbuf_str(&events), events.len);
	else
		response_send(&exchange->response, data, len);
	return true;
}

static size_t on_body(char *data, UNUSED size_t size, size_t len, void *context)
{
	struct exchange *exchange = context;

	exchange->received += len;
	if (exchange->received > (is_good(exchange) ? EXCHANGE_REPLY_MAX : ERROR_BODY_MAX))
		return 0;
	if (exchange->framed)
		return take_frames(exchange, data, len) ? len : 0;
	if (is_good(exchange))
		response_send(&exchange->response, data, len);
	else
		strbuf_add(&exchange->error_body, data, len);
	meter_feed(&exchange->meter, data, len);
	return len;
}

/* libcurl calls this after each read, and once a second in between. */
static int on_progress(void *data, UNUSED curl_off_t to_receive, UNUSED curl_off_t received,
		       UNUSED curl_off_t to_send, curl_off_t sent)
{
	struct exchange *exchange = data;

	if (exchange->claim && sent) {
		struct usage so_far = cost(exchange, true);

		budget_progress(&exchange->service->budget, exchange->claim, &so_far);
	}
	if (!exchange->abandoned &&
	    poll(&(struct pollfd){ .fd = exchange->response.fd, .events = POLLRDHUP }, 1, 0) > 0)
		exchange->abandoned = clock_now();
	return exchange->abandoned && clock_now() > exchange->abandoned + ABANDON_SECONDS;
}

static void prepare(struct exchange *exchange)
{
	const struct curl *curl = &exchange->service->curl;
	const struct call *call = exchange->call;
	const struct llm *llm = exchange->service->spec->llm;
	CURL *easy = exchange->easy;
	AUTO(strvec) headers = {};

	curl_prepare(curl, easy, call->url, NULL, exchange->failure);
	if (exchange->credential.id)
		bedrock_sign(curl, easy, call, &exchange->credential, llm);
	call_list_headers(&headers, call, llm, &exchange->credential);
	strvec_for_each(line, &headers)
		exchange->request_headers = curl->slist_append(exchange->request_headers, line);
	curl->easy_setopt(easy, CURLOPT_HTTPHEADER, exchange->request_headers);
	if (call->body.len) {
		curl->easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->body.len);
		curl->easy_setopt(easy, CURLOPT_POSTFIELDS, call->body.buf);
	}
	/* With this set, libcurl also unpacks what a server compresses unasked. */
	curl->easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "identity");
	curl->easy_setopt(easy, CURLOPT_HEADERFUNCTION, on_header);
	curl->easy_setopt(easy, CURLOPT_HEADERDATA, exchange);
	curl->easy_setopt(easy, CURLOPT_WRITEFUNCTION, on_body);
	curl->easy_setopt(easy, CURLOPT_WRITEDATA, exchange);
	curl->easy_setopt(easy, CURLOPT_XFERINFOFUNCTION, on_progress);
	curl->easy_setopt(easy, CURLOPT_XFERINFODATA, exchange);
	curl->easy_setopt(easy, CURLOPT_NOPROGRESS, 0L);
}

/* No request got as far as the server, so another try cannot be billed twice. */
static bool is_unreachable(const struct exchange *exchange, CURLcode code)
{
	const struct curl *curl = &exchange->service->curl;
	long sent = 0, tunnel = 0;

	if (!code || exchange->status)
		return false;
	curl->easy_getinfo(exchange->easy, CURLINFO_REQUEST_SIZE, &sent);
	curl->easy_getinfo(exchange->easy, CURLINFO_HTTP_CONNECTCODE, &tunnel);
	return !sent || tunnel > HTTP_OK || code == CURLE_COULDNT_CONNECT ||
	       code == CURLE_SSL_CONNECT_ERROR || code == CURLE_PEER_FAILED_VERIFICATION;
}

static CURLcode perform(struct exchange *exchange)
{
	struct service *service = exchange->service;
	double deadline =
		clock_now() + (service->model_answered ? RECONNECT_SECONDS : FIRST_CONTACT_SECONDS);

	prepare(exchange);
	for (;;) {
		CURLcode code;

		exchange->started = clock_now();
		code = service->curl.easy_perform(exchange->easy);
		if (!is_unreachable(exchange, code) || clock_now() > deadline)
			return code;
		usleep(RETRY_MICROSECONDS);
	}
}

static void report(const struct exchange *exchange, const char *kind, const char *message)
{
	AUTO(strbuf) text = {};

	strbuf_addstr(&text, message);
	secrets_strike(&exchange->secrets, &text);
	reporter_send(&exchange->service->reporter, kind, json_new_string(strbuf_str(&text)));
}

/* An agent that has tools also makes calls without them, as for a title, which may fail. */
static void report_outcome(const struct exchange *exchange, const char *error)
{
	struct service *service = exchange->service;

	if (exchange->call->offers_tools)
		service->tools_offered = true;
	if (exchange->call->route->free || exchange->call->offers_tools != service->tools_offered)
		return;
	if (error)
		service->failed_calls++;
	if (error || atomic_exchange(&service->failed_calls, 0))
		report(exchange, "model_error", error ?: "");
}

static void response_failure(struct exchange *exchange, CURLcode code)
{
	struct service *service = exchange->service;
	bool dead = is_unreachable(exchange, code);
	AUTO_FREE char *message =
		xasprintf("%s the model server: %s", dead ? "cannot reach" : "no answer from",
			  curl_failure(&service->curl, code, exchange->failure));

	if (dead)
		report(exchange, "fatal", message);
	else
		report_outcome(exchange, message);
	response_error(exchange->response.fd, HTTP_BAD_GATEWAY, message);
}

static struct upstream_reply reply_of(const struct exchange *exchange)
{
	return (struct upstream_reply){
		.status = exchange->status,
		.retry_after = http_header(&exchange->headers, "retry-after"),
		.answered = exchange->service->model_answered,
		.error = exchange->meter.error,
	};
}

static enum fault report_fault(struct exchange *exchange, CURLcode code)
{
	struct service *service = exchange->service;
	struct upstream_reply reply = reply_of(exchange);
	enum fault fault = fault_of(&reply);
	AUTO_FREE char *message = NULL;

	if (is_good(exchange) && !reply.error) {
		report_outcome(exchange,
			       code && !exchange->abandoned ? "the model's reply broke off" : NULL);
		return FAULT_NONE;
	}
	/* Strike the key before the message is shortened, which could leave half of it. */
	secrets_strike(&exchange->secrets, &exchange->error_body);
	secrets_strike_json(&exchange->secrets, reply.error);
	message =
		fault_message(fault, &reply, strbuf_str(&exchange->error_body), service->spec->llm);
	if (fault && !exchange->call->route->free)
		report(exchange, "fatal", message);
	else
		report_outcome(exchange, message);
	return fault;
}

static bool finish_answer(struct exchange *exchange, CURLcode code)
{
	struct response *response = &exchange->response;

	if (!exchange->status) {
		response_failure(exchange, code);
		return false;
	}
	/* Providers quote the two ends of a key that they refuse. */
	if (report_fault(exchange, code) == FAULT_KEY && !is_good(exchange)) {
		response_error(response->fd, exchange->status, "the model server refused the key");
		return false;
	}
	response_send(response, exchange->error_body.buf, exchange->error_body.len);
	/* A reply that broke off must not look whole. */
	if (code && is_good(exchange))
		return false;
	response_end(response);
	return response->chunked && !response->gone;
}

/* If the budget relies on the provider's cost, a call that reports none would count as free. */
static void settle(const struct exchange *exchange, const struct usage *spent)
{
	struct service *service = exchange->service;
	bool unpriced = spent->usd_unknown && !spent->estimated && service->spec->llm->reports_cost;

	if (unpriced && service->spec->limit.usd)
		report(exchange, "fatal",
		       "the model server gave no cost, so the dollar limit cannot be "
		       "held; set llm.price in the manifest, or use --max-tokens");
	budget_settle(&service->budget, exchange->claim, spent);
}

static int take_credential(struct exchange *exchange, const struct llm_key *refused,
			   struct error *err)
{
	struct service *service = exchange->service;
	const struct llm *llm = service->spec->llm;

	if (keyring_get(&exchange->credential, &service->keyring, llm, refused, err) < 0)
		return -1;
	secrets_add(&exchange->secrets, exchange->credential.key);
	secrets_add(&exchange->secrets, exchange->credential.session);
	strvec_for_each(secret, &llm->secrets.values)
		secrets_add(&exchange->secrets, secret);
	exchange->response.key = &exchange->secrets;
	return 0;
}

static int send_call(CURLcode *code, struct exchange *exchange, struct error *err)
{
	if (service_take_handle(&exchange->easy, exchange->service, err) < 0)
		return -1;
	*code = perform(exchange);
	meter_finish(&exchange->meter);
	return 0;
}

/* Gateways of companies say that a key has expired with a 403 as often as with a 401. */
static bool may_have_expired(const struct exchange *exchange)
{
	struct upstream_reply reply = reply_of(exchange);

	return exchange->service->spec->llm->key_command && !is_good(exchange) &&
	       (fault_of(&reply) == FAULT_KEY || exchange->status == HTTP_FORBIDDEN);
}

/* `*last` is `first`, or `second` where the key command had a new key after a refusal. */
static int send_with_key(struct exchange **last, CURLcode *code, struct exchange *first,
			 struct exchange *second, struct error *err)
{
	*last = first;
	if (take_credential(first, NULL, err) < 0 || send_call(code, first, err) < 0)
		return -1;
	if (!may_have_expired(first))
		return 0;
	if (take_credential(second, &first->credential, err) < 0)
		return -1;
	if (llm_key_equal(&first->credential, &second->credential))
		return 0;
	*last = second;
	return send_call(code, second, err);
}

/* OpenAI also says 429 to a request that is larger than a whole minute's allowance. */
static bool is_rate_limited(const struct exchange *exchange)
{
	struct upstream_reply reply = reply_of(exchange);

	return (reply.status == HTTP_TOO_MANY_REQUESTS || reply.status == HTTP_OVERLOADED) &&
	       fault_of(&reply) == FAULT_NONE &&
	       !starts_with(json_get_text(reply.error, "message"), "Request too large");
}

/* Gives whether the call is to be sent again. Waits vary, so that the lanes do not come back at
 * once. */
static bool wait_out_limit(const struct exchange *exchange, int tries, double deadline)
{
	AUTO_PTR(json) body = NULL;
	AUTO(error) plain = {};
	json_object *news;
	double seconds;
	bool waits;

	if (!exchange->service->spec->patient || !is_rate_limited(exchange))
		return false;
	error_ignore(json_parse(&body, strbuf_str(&exchange->error_body), exchange->error_body.len,
				&plain),
		     &plain);
	seconds = backoff_asked(&exchange->headers, body);
	if (isnan(seconds))
		seconds = 1 << MIN(tries, WAIT_DOUBLINGS_MAX);
	seconds = MAX(seconds, HOLD_LEAST * (tries + 1)) * (1 + arc4random_uniform(250) / 1e3);
	waits = clock_now() + seconds < deadline;
	news = json_object_new_object();
	json_set_number(news, "seconds", seconds);
	json_set_bool(news, "waits", waits);
	reporter_send(&exchange->service->reporter, "throttled", news);
	return waits && !poll(&(struct pollfd){ exchange->response.fd, POLLRDHUP, 0 }, 1,
			      (int)(seconds * 1e3));
}

bool exchange_run(struct service *service, const struct call *call, struct claim *claim,
		  const struct wire *client)
{
	const struct exchange blank = {
		.service = service,
		.call = call,
		.claim = claim,
		.meter.api = call->route->api,
		.response = { .fd = client->fd, .chunked = client->minor_version },
	};
	AUTO(exchange) first = blank, second = blank;
	struct exchange *exchange;
	AUTO(error) err = {};
	CURLcode code = CURLE_OK;
	double deadline = clock_now() + HOLD_SECONDS;
	struct usage spent;
	bool sent;

	for (int tries = 0; (sent = !send_with_key(&exchange, &code, &first, &second, &err)) &&
			    wait_out_limit(exchange, tries, deadline);
	     tries++) {
		exchange_release(&first);
		exchange_release(&second);
		first = second = blank;
	}
	spent = cost(exchange, code == CURLE_ABORTED_BY_CALLBACK);

	if (!sent) {
		report(exchange, "fatal", err.message);
		response_error(client->fd, HTTP_UNAUTHORIZED, "the call cannot be made");
	}
	if (!call->route->free && is_good(exchange) && !exchange->meter.error)
		service->model_answered = true;
	if (claim)
		settle(exchange, &spent);
	return sent && finish_answer(exchange, code);
}
