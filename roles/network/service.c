#include "roles/network/service.h"

#include <malloc.h>
#include <netinet/in.h>
#include <sys/eventfd.h>
#include <sys/resource.h>

#include "lib/clock.h"
#include "lib/parallel.h"
#include "roles/network/gateway.h"
#include "roles/network/proxy.h"

#define WARM_HEAP (2 * MIB)
#define IDLE_SECONDS 300
#define LINGER_SECONDS 1
#define BACK_OFF_MICROSECONDS 50000

/* The last bytes of a reply, with its count, often trail the role's exit. */
#define STOP_GRACE_SECONDS 0.5

struct connection {
	struct service *service;
	void (*serve)(struct service *, struct wire *);
	const struct forward *forward; /* in place of `serve` */
	int fd, ended;		       /* `ended` is an eventfd that counts finished connections */
};

static int load_curl(struct service *service, struct error *err)
{
	if (!service->curl_loaded && curl_load(&service->curl, err) < 0)
		return -1;
	service->curl_loaded = true;
	return 0;
}

int service_take_handle(CURL **out, struct service *service, struct error *err)
{
	HOLD(&service->lock);

	if (load_curl(service, err) < 0)
		return -1;
	*out = service->idle_nr ? service->idle[--service->idle_nr] : service->curl.easy_init();
	return *out ? 0 : error_set(err, "libcurl failed to start");
}

void service_return_handle(struct service *service, CURL *easy)
{
	HOLD(&service->lock);

	service->curl.easy_reset(easy);
	*ARRAY_APPEND(service->idle, service->idle_nr) = easy;
}

/* Closing with unread input resets the connection, and the client would lose our answer. */
static void linger(int fd)
{
	double deadline = clock_now() + LINGER_SECONDS;
	struct pollfd readable = { .fd = fd, .events = POLLIN };
	char dropped[16 * KIB];

	shutdown(fd, SHUT_WR);
	while (clock_now() < deadline && poll(&readable, 1, clock_poll_timeout(deadline)) > 0 &&
	       read(fd, dropped, sizeof(dropped)) > 0)
		continue;
}

static void *serve_connection(void *data)
{
	AUTO_FREE struct connection *connection = data;
	AUTO(wire) client = { .fd = connection->fd };
	AUTO(error) err = {};

	wire_tune(client.fd, IDLE_SECONDS);
	if (connection->forward)
		port_serve(connection->service, &client, connection->forward);
	else if (!wire_read_head(&client, WIRE_REQUEST, &err))
		connection->serve(connection->service, &client);
	else if (err.errnum != ENODATA)
		wire_respond(client.fd, NULL, HTTP_BAD_REQUEST, NULL, "text/plain", err.message);
	linger(client.fd);
	close(client.fd);
	eventfd_write(connection->ended, 1);
	return NULL;
}

static bool accept_one(int listener, const struct connection *model)
{
	struct connection *connection;
	int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	pthread_t thread;

	if (fd < 0) {
		if (errno != EAGAIN && errno != ECONNABORTED)
			usleep(BACK_OFF_MICROSECONDS);
		return false;
	}
	connection = xcalloc(1, sizeof(*connection));
	*connection = *model;
	connection->fd = fd;
	if (pthread_create(&thread, NULL, serve_connection, connection)) {
		free(connection);
		close(fd);
		return false;
	}
	pthread_detach(thread);
	return true;
}

enum {
	AT_CHANNEL,
	AT_ENDED,
	AT_GATEWAY,
	AT_PROXY,
	AT_FORWARDS
};

static void accept_until_stopped(struct service *service, int channel, int ended)
{
	const struct network_spec *spec = service->spec;
	size_t nr = AT_FORWARDS + spec->forwards_nr;
	AUTO_FREE struct pollfd *ready = xcalloc(nr, sizeof(*ready));
	eventfd_t open = 0, finished;

	ready[AT_CHANNEL].fd = channel;
	ready[AT_ENDED].fd = ended;
	ready[AT_GATEWAY].fd = spec->gateway_listener;
	ready[AT_PROXY].fd = spec->proxy_listener;
	for (size_t i = 0; i < nr; i++) {
		if (i >= AT_FORWARDS)
			ready[i].fd = spec->forwards[i - AT_FORWARDS].listener;
		if (i >= AT_GATEWAY)
			fcntl(ready[i].fd, F_SETFL, O_NONBLOCK);
		ready[i].events = POLLIN;
	}
	for (;;) {
		size_t watched = open < SERVICE_CONNECTIONS_MAX ? nr : AT_GATEWAY;

		if (TEMP_FAILURE_RETRY(poll(ready, watched, -1)) < 0 || ready[AT_CHANNEL].revents)
			return;
		if (ready[AT_ENDED].revents && !eventfd_read(ended, &finished))
			open -= finished;
		for (size_t i = AT_GATEWAY; i < watched && open < SERVICE_CONNECTIONS_MAX; i++) {
			const struct connection model = {
				service,
				i == AT_GATEWAY ? gateway_serve : proxy_serve,
				i >= AT_FORWARDS ? &spec->forwards[i - AT_FORWARDS] : NULL,
				-1,
				ended,
			};

			open += ready[i].revents && accept_one(ready[i].fd, &model);
		}
	}
}

static int port_of(int listener)
{
	struct sockaddr_in address = {};
	socklen_t len = sizeof(address);

	return getsockname(listener, (struct sockaddr *)&address, &len) < 0
		       ? 0
		       : ntohs(address.sin_port);
}

/* Touches the heap ahead of time, since page faults would double the time of a first call. */
static void warm_heap(void)
{
	AUTO_FREE char *room = NULL;

	mallopt(M_ARENA_MAX, 1);
	mallopt(M_MMAP_THRESHOLD, 2 * WARM_HEAP);
	mallopt(M_TRIM_THRESHOLD, 4 * WARM_HEAP);
	room = xcalloc(1, WARM_HEAP);
	explicit_bzero(room, WARM_HEAP);
}

/* This overlaps with the role's start. A failure is reported later, at the first call. */
static void prepare_gateway(struct service *service)
{
	AUTO(error) err = {};

	error_ignore(load_curl(service, &err), &err);
	warm_heap();
}

void service_run(const struct network_spec *spec, int channel)
{
	struct service service = {
		.spec = spec,
		.reporter = { .fd = channel,
			      .policy = spec->policy,
			      .lock = PTHREAD_MUTEX_INITIALIZER },
		.gateway_port = port_of(spec->gateway_listener),
		.keyring.lock = PTHREAD_MUTEX_INITIALIZER,
		.mirror_lock = PTHREAD_MUTEX_INITIALIZER,
		.listing_lock = PTHREAD_MUTEX_INITIALIZER,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	int ended = eventfd(0, EFD_CLOEXEC);
	struct rlimit files;

	signal(SIGPIPE, SIG_IGN);
	/* A tunnel takes six descriptors. */
	if (!getrlimit(RLIMIT_NOFILE, &files))
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
	sem_init(&service.model_calls, 0, SERVICE_MODEL_CALLS_MAX);
	budget_init(&service.budget, &spec->limit, &service.reporter);
	if (spec->llm)
		prepare_gateway(&service);
	if (ended >= 0)
		accept_until_stopped(&service, channel, ended);
	budget_close(&service.budget, STOP_GRACE_SECONDS);
	reporter_close(&service.reporter);
	/* A clone or a key command is in our process group, which network_start() made. */
	if ((pthread_mutex_trylock(&service.mirror_lock) || keyring_is_stuck(&service.keyring)) &&
	    signal(SIGTERM, SIG_IGN) != SIG_ERR)
		kill(-getpid(), SIGTERM);
	/* Other threads may still be using this frame. */
	_exit(ended < 0);
}
