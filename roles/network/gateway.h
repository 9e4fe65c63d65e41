/* The model gateway: it stands in for the provider's API and holds the real key. */
#ifndef ROLES_NETWORK_GATEWAY_H
#define ROLES_NETWORK_GATEWAY_H

#include "roles/network/service.h"
#include "roles/network/wire.h"

/* `client` has the head of a request. It and those that follow it are answered. */
void gateway_serve(struct service *service, struct wire *client);

#endif
