#include "roles/services.h"

#include <sched.h>

#include "lib/file.h"
#include "lib/path.h"
#include "roles/network/certificates.h"

static int add_forward(struct services *services, struct sandbox_spec *spec, struct forward forward,
		       struct error *err)
{
	/* Without a network of its own, a role has this machine's loopback anyway. */
	if (!(spec->backend->provides.namespaces & CLONE_NEWNET))
		return 0;
	for (size_t i = 0; i < services->forwards_nr; i++)
		if (services->forwards[i].port == forward.port)
			return 0;
	if (services->forwards_nr == SANDBOX_PORTS_MAX)
		return error_usage(err, "at most %d ports can be allowed or exposed",
				   SANDBOX_PORTS_MAX);
	if (forward.kind != FORWARD_IN)
		spec->port[SERVICE_PORTS + services->forwards_nr] = forward.port;
	else if (sandbox_listen_here(&forward.listener, &forward.port, err) < 0)
		return error_prefix(err, "--expose");
	spec->lends_sockets |= forward.kind == FORWARD_IN;
	services->forwards[services->forwards_nr++] = forward;
	return 0;
}

/* Clients keep their own loopback away from a proxy, so a registry there gets its port inside. */
static int add_forwards(struct services *services, struct sandbox_spec *spec,
			const struct role_call *call, struct error *err)
{
	const struct registries *registries = call->registries;
	const struct role_config *config = call->config;

	for (size_t i = 0; i < config->host_ports.nr; i++)
		if (add_forward(services, spec,
				(struct forward){ FORWARD_OUT, config->host_ports.v[i] }, err) < 0)
			return -1;
	for (size_t i = 0; call->kind == ROLE_EXECUTOR && i < config->exposed_ports.nr; i++)
		if (add_forward(services, spec,
				(struct forward){ FORWARD_IN, config->exposed_ports.v[i] },
				err) < 0)
			return -1;
	for (size_t i = 0; registries && i < registries->sites_nr; i++) {
		const struct url *site = &registries->sites[i];

		if ((!strcmp(site->host, "localhost") || !strcmp(site->host, "127.0.0.1")) &&
		    site->port >= PORT_LOWEST &&
		    add_forward(services, spec, (struct forward){ FORWARD_REGISTRY, site->port },
				err) < 0)
			return -1;
	}
	return 0;
}

static void add_registries(struct guard *guard, struct sandbox_spec *spec,
			   const struct registries *registries)
{
	guard->registries = registries;
	strvec_for_each(secret, &registries->secrets.values)
		secrets_add(&guard->secrets, secret);
	strvec_for_each(entry, &registries->env) {
		AUTO_FREE char *name = xstrndup(entry, strcspn(entry, "="));

		if (!strvec_getenv(&spec->env, name))
			strvec_push(&spec->env, entry);
	}
	for (size_t i = 0; i < registries->files.nr; i += 2)
		sandbox_spec_home_file(spec, registries->files.v[i], registries->files.v[i + 1]);
}

/* Servers are checked against the user's authorities. The role trusts the guard's as well. */
static int add_certificates(struct guard *guard, struct sandbox_spec *spec, struct error *err)
{
	AUTO(strbuf) pem = {};

	certificates_gather(&pem, guard->registries ? &guard->registries->authorities
						    : &(struct strvec){});
	if (guard->registries || guard->nr) {
		guard->scratch = spec->scratch;
		guard->trusted = path_join(spec->scratch, "trusted.pem");
		if (file_write(AT_FDCWD, guard->trusted, pem.buf, pem.len, 0600, err) < 0 ||
		    authority_new(&guard->authority, err) < 0)
			return -1;
		strbuf_addstr(&pem, authority_certificate(guard->authority));
	}
	return certificates_install(spec, &pem, err);
}

int services_prepare(struct services *out, struct sandbox_spec *spec, const struct role_call *call,
		     struct error *err)
{
	struct guard *guard = &out->guard;
	struct strvec *hosts = &guard->all_hosts;

	if (guard_add_rules(guard, &call->config->host_rules, err) < 0 ||
	    guard_add_rules(guard, &call->def->host_rules, err) < 0 ||
	    sandbox_spec_listen(spec, SERVICE_PROXY, err) < 0 ||
	    add_forwards(out, spec, call, err) < 0)
		return -1;
	role_list_hosts(hosts, call->def, call->config);
	if (call->registries) {
		strvec_push(hosts, REPOSITORY_HOST);
		add_registries(guard, spec, call->registries);
	}
	network_environment(&spec->env, spec->port[SERVICE_PROXY], hosts);
	if (!hosts->nr)
		return 0;
	if (call->kind == ROLE_SETUP)
		spec->downloads = DOWNLOADS_KEPT;
	else if (call->registries)
		spec->downloads = DOWNLOADS_PASSING;
	return call->registries || guard->nr || certificates_are_unusual()
		       ? add_certificates(guard, spec, err)
		       : 0;
}

void services_describe(struct network_spec *network, struct services *services,
		       const struct sandbox *sandbox)
{
	for (size_t i = 0; i < services->forwards_nr; i++)
		if (services->forwards[i].kind != FORWARD_IN)
			services->forwards[i].listener =
				sandbox_listener(sandbox, SERVICE_PORTS + i);
	network->guard = services->guard.authority ? &services->guard : NULL;
	network->forwards = services->forwards;
	network->forwards_nr = services->forwards_nr;
	network->sockets = sandbox_sockets(sandbox);
}

void services_release(struct services *services)
{
	for (size_t i = 0; i < services->forwards_nr; i++)
		if (services->forwards[i].kind == FORWARD_IN)
			close(services->forwards[i].listener);
	guard_release(&services->guard);
}
