/*
 * The server's side of TLS, for hosts whose requests the proxy must read. Its certificates come
 * from an authority that is made for one role, and that nothing else trusts. GnuTLS is loaded on
 * first use.
 */
#pragma once

#include "lib/error.h"
#include "lib/strbuf.h"

struct authority;

MUST_USE int authority_new(struct authority **out, struct error *err);
void authority_free(struct authority *authority);
DEFINE_AUTO_PTR(authority, struct authority, authority_free)

/* Its certificate, as PEM. */
const char *authority_certificate(const struct authority *authority);

struct tls;

/*
 * Shakes hands as `host`, on a blocking socket that stays the caller's. Any thread may. If the
 * client hangs up, the error's errnum is ECONNRESET.
 */
MUST_USE int tls_accept(struct tls **out, int fd, const struct authority *authority,
			const char *host, struct error *err);

/* These return as fd_read_some() and send() do. */
ssize_t tls_read_some(struct strbuf *out, struct tls *tls);
ssize_t tls_send(struct tls *tls, const char *data, size_t len);

void tls_free(struct tls *tls);
DEFINE_AUTO_PTR(tls, struct tls, tls_free)
