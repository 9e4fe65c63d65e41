#include "roles/network/gateway.h"

#include "lib/parallel.h"
#include "roles/network/response.h"

static int shape(struct service *service, struct call *call, const struct wire *client,
		 struct error *err)
{
	/* One at a time, since a parsed request can take far more memory than its text. */
	HOLD(&service->lock);

	if (!strcmp(client->method, "POST"))
		return call_shape(call, service->spec->llm, &service->reporter, err);
	strbuf_release(&call->body);
	return 0;
}

static bool refuse(const struct wire *client, int status, const char *message)
{
	response_error(client->fd, status, message);
	return false;
}

static bool serve_call(struct service *service, struct wire *client)
{
	const struct llm *llm = service->spec->llm;
	AUTO(error) err = {};
	AUTO(call) call = {};
	struct claim claim = {};

	if (call_route(&call, client, llm, &err) < 0)
		return refuse(client, HTTP_NOT_FOUND, err.message);
	if (wire_read_whole(client, &call.body, CALL_BODY_MAX, &err) < 0 ||
	    shape(service, &call, client, &err) < 0)
		return refuse(client, HTTP_BAD_REQUEST, err.message);
	if (call.route->free)
		return exchange_run(service, &call, NULL, client);
	claim.most = tokens_usage(&call.most, &call.price);
	if (budget_claim(&service->budget, &claim))
		return refuse(client, HTTP_PAYMENT_REQUIRED, "this run's budget is spent");
	return exchange_run(service, &call, &claim, client);
}

void gateway_serve(struct service *service, struct wire *client)
{
	AUTO(error) err = {};
	bool reusable;

	do {
		while (sem_wait(&service->model_calls) < 0)
			continue;
		reusable = serve_call(service, client) && client->keep_alive;
		sem_post(&service->model_calls);
	} while (reusable && error_ignore(wire_read_head(client, WIRE_REQUEST, &err), &err));
}
