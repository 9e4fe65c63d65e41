/*
 * Guarded hosts: the registries, and those of a rule that names methods or a token. The proxy
 * reads each request to them, judges it, and makes it anew with any credential added.
 */
#pragma once

#include "roles/network/tls.h"
#include "roles/registries/registries.h"
#include "worktree/policy/policy.h"

/* The long form of a network rule. */
struct host_rule {
	char *host;	       /* as in the short form */
	struct strvec methods; /* none is all */
	char *token_env;       /* or NULL */
};

struct host_rules {
	struct host_rule *v;
	size_t nr;
};

void host_rules_release(struct host_rules *rules);

struct guard {
	const struct registries *registries; /* lent; may be NULL */
	struct guarded_host {
		const struct host_rule *rule; /* lent */
		struct policy *matcher;
		char *authorization;
	} *hosts;
	size_t nr;
	struct secrets secrets;
	struct strvec all_hosts; /* of the role's rules in either form, as some grant an address */

	struct authority *authority; /* NULL if no host is guarded */
	char *trusted;		     /* the file of authorities that servers are checked against */
	const char *scratch;	     /* lent: a folder that no role sees */
};

/* It fails if a rule's token is not set. */
MUST_USE int guard_add_rules(struct guard *guard, const struct host_rules *rules,
			     struct error *err);
void guard_release(struct guard *guard);

struct guarded_request {
	const char *method;
	const struct url *url;
	const char *content_type; /* may be NULL */
	bool is_download_host;	  /* a registry says that its files are there */
};

struct ruling {
	enum {
		RULING_NONE,	   /* the host is not guarded */
		RULING_NOT_READ,   /* to a registry, so the other rules decide */
		RULING_BAD_METHOD, /* for its rule */
		RULING_BY_RULE,
		RULING_REGISTRY, /* at whatever address it has */
	} kind;
	const char *authorization; /* lent: the header's value, or NULL */
};

/* With no I/O. */
struct ruling guard_judge(const struct guard *guard, const struct guarded_request *request);
