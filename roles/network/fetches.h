/* A provider can reach the web for its caller, which must be no way round the network rules. */
#ifndef ROLES_NETWORK_FETCHES_H
#define ROLES_NETWORK_FETCHES_H

#include "roles/network/reporter.h"

/*
 * Judges and records each URL that `request` has the provider fetch, and fails
 * at one that is refused. Unless the role may reach any host, the hosted tools
 * that choose their own are taken out of `request`.
 */
MUST_USE int fetches_hold(json_object *request, struct reporter *reporter, struct error *err);

#endif
