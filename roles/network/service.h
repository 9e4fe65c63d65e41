/* The network process: a thread for each connection, and what those threads share. */
#pragma once

#include <semaphore.h>

#include "lib/curl.h"
#include "lib/secrets.h"
#include "roles/network/budget.h"
#include "roles/network/keyring.h"
#include "roles/network/network.h"

/* More than these wait their turn. */
#define SERVICE_CONNECTIONS_MAX 512
#define SERVICE_MODEL_CALLS_MAX 32

struct service {
	const struct network_spec *spec;
	struct reporter reporter;
	struct budget budget;
	struct keyring keyring;
	int gateway_port; /* 0 without a gateway */
	sem_t model_calls;
	_Atomic bool model_answered; /* some call has succeeded */
	_Atomic bool tools_offered;  /* by some call */
	_Atomic int failed_calls;    /* in a row */
	_Atomic int hello_delay;     /* see accept_tls() */

	pthread_mutex_t mirror_lock;  /* held while a git dependency is cloned */
	pthread_mutex_t listing_lock; /* of the next two */
	struct registries download_hosts;
	bool listings_read;

	pthread_mutex_t lock; /* of what follows */
	struct curl curl;
	bool curl_loaded;
	CURL **idle; /* each keeps its connection to the provider open */
	size_t idle_nr;
};

/* Serves until the other end of `channel` is shut down, then reports and exits the process. */
[[noreturn]] void service_run(const struct network_spec *spec, int channel);

/* Gives a libcurl handle, after which `curl` may be used. */
MUST_USE int service_take_handle(CURL **out, struct service *service, struct error *err);
void service_return_handle(struct service *service, CURL *easy);
