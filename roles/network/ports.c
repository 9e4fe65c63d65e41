/* Carrying connections between the sandbox's loopback and this machine's, in either direction. */
#include "lib/parallel.h"
#include "roles/network/proxy.h"
#include "worktree/sandbox/sandbox.h"

/* A server that was told "localhost" may listen on either address. Gives a descriptor, or -1. */
static int connect_loopback(struct service *service, int port, bool inside)
{
	const struct sockaddr_in four = { AF_INET, htons(port), { htonl(INADDR_LOOPBACK) } };
	const struct sockaddr_in6 six = { AF_INET6, htons(port),
					  .sin6_addr = IN6ADDR_LOOPBACK_INIT };
	const struct sockaddr *const addresses[] = { (const void *)&four, (const void *)&six };

	for (size_t i = 0; i < ARRAY_SIZE(addresses); i++) {
		int family = addresses[i]->sa_family;
		AUTO_CLOSE int fd = -1;

		if (inside) {
			HOLD(&service->lock);
			fd = sandbox_take_socket(service->spec->sockets, family);
		} else {
			fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
		}
		if (fd >= 0 && !connect(fd, addresses[i], i ? sizeof(six) : sizeof(four)))
			return steal_fd(&fd);
	}
	return -1;
}

static const struct url *find_registry(const struct guard *guard, int port)
{
	for (size_t i = 0; guard && guard->registries && i < guard->registries->sites_nr; i++) {
		const struct url *site = &guard->registries->sites[i];

		if (site->port == port && url_is_loopback(site))
			return site;
	}
	return NULL;
}

void port_serve(struct service *service, struct wire *client, const struct forward *forward)
{
	AUTO_CLOSE int server = -1;
	AUTO_FREE char *trouble = NULL;

	if (forward->kind == FORWARD_REGISTRY) {
		guarded_serve_connection(service, client,
					 find_registry(service->spec->guard, forward->port));
	} else if ((server = connect_loopback(service, forward->port,
					      forward->kind == FORWARD_IN)) >= 0) {
		wire_tune(server, 0);
		relay_tunnel(client->fd, server);
	} else {
		trouble = xasprintf("nothing listens on port %d %s", forward->port,
				    forward->kind == FORWARD_IN ? "in the sandbox"
								: "of this machine");
		reporter_send(&service->reporter, "trouble", json_new_string(trouble));
	}
}
