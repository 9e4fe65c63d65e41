#include "roles/network/tls.h"

#include <bsd/stdlib.h>
#include <gnutls/x509.h>

#include "lib/address.h"
#include "lib/dynamic.h"

#define DAY ((time_t)24 * 3600)
#define LIFETIME (365 * DAY)
#define RECORD_MAX (16 * KIB)
#define PEM_MAX (2 * KIB)

/* clang-format off */
#define GNUTLS_FUNCTIONS(X) \
	X(init) X(deinit) X(set_default_priority) X(credentials_set) X(transport_set_int2) \
	X(handshake) X(record_recv) X(record_send) X(bye) X(strerror) \
	X(certificate_allocate_credentials) X(certificate_free_credentials) \
	X(certificate_set_x509_key) X(x509_privkey_init) X(x509_privkey_generate) \
	X(x509_privkey_deinit) X(x509_crt_init) X(x509_crt_deinit) X(x509_crt_set_version) \
	X(x509_crt_set_serial) X(x509_crt_set_activation_time) X(x509_crt_set_expiration_time) \
	X(x509_crt_set_dn) X(x509_crt_set_key) X(x509_crt_set_basic_constraints) \
	X(x509_crt_set_key_usage) X(x509_crt_set_key_purpose_oid) X(x509_crt_set_subject_alt_name) \
	X(x509_crt_set_subject_key_id) X(x509_crt_set_authority_key_id) X(x509_crt_sign2) \
	X(x509_crt_export)
/* clang-format on */

/* NOLINTNEXTLINE(bugprone-macro-parentheses): a declarator */
#define GNUTLS_POINTER(name) typeof(gnutls_##name) *name;

static struct {
	GNUTLS_FUNCTIONS(GNUTLS_POINTER)
} gnutls;

struct authority {
	gnutls_x509_privkey_t key, servers_key;
	gnutls_x509_crt_t certificate;
	unsigned char id[16];
	char pem[PEM_MAX];
};

struct tls {
	gnutls_session_t session;
	gnutls_certificate_credentials_t credentials;
	gnutls_x509_crt_t certificate;
};

/* The functions below give 0 or one of GnuTLS's errors, so `?:` chains them. */
static int make_key(gnutls_x509_privkey_t *key)
{
	return gnutls.x509_privkey_init(key)
		       ?: gnutls.x509_privkey_generate(
				  *key, GNUTLS_PK_ECDSA,
				  GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1), 0);
}

static int begin_certificate(gnutls_x509_crt_t *out, const char *name, gnutls_x509_privkey_t key,
			     bool is_authority)
{
	unsigned char serial[16] = { 1 };

	arc4random_buf(serial + 1, sizeof(serial) - 1);
	return gnutls.x509_crt_init(out) ?: gnutls.x509_crt_set_version(*out, 3)
		?: gnutls.x509_crt_set_serial(*out, serial, sizeof(serial))
		?: gnutls.x509_crt_set_activation_time(*out, time(NULL) - DAY)
		?: gnutls.x509_crt_set_expiration_time(*out, time(NULL) + LIFETIME)
		?: gnutls.x509_crt_set_dn(*out, name, NULL) ?: gnutls.x509_crt_set_key(*out, key)
		?: gnutls.x509_crt_set_basic_constraints(*out, is_authority, -1)
		?: gnutls.x509_crt_set_key_usage(*out, is_authority ? GNUTLS_KEY_KEY_CERT_SIGN : GNUTLS_KEY_DIGITAL_SIGNATURE);
}

/* Python, which checks strictly, needs the authority's id in both certificates. */
static int sign(gnutls_x509_crt_t certificate, const struct authority *by)
{
	return gnutls.x509_crt_set_authority_key_id(certificate, by->id, sizeof(by->id))
		       ?: gnutls.x509_crt_sign2(certificate, by->certificate, by->key,
						GNUTLS_DIG_SHA256, 0);
}

int authority_new(struct authority **out, struct error *err)
{
	static const char *const files[] = { "libgnutls.so.30", NULL };
#define SLOT(name) { "gnutls_" #name, &gnutls.name },
	const struct dynamic_slot slots[] = { GNUTLS_FUNCTIONS(SLOT) };
#undef SLOT
	AUTO_PTR(authority) it = NULL;
	int code;

	if (dynamic_bind(files, slots, ARRAY_SIZE(slots), err) < 0)
		return -1;
	it = xcalloc(1, sizeof(*it));
	arc4random_buf(it->id, sizeof(it->id));
	code = make_key(&it->key) ?: make_key(&it->servers_key)
		?: begin_certificate(&it->certificate, "CN=git agent sandbox", it->key, true)
		?: gnutls.x509_crt_set_subject_key_id(it->certificate, it->id, sizeof(it->id))
		?: sign(it->certificate, it)
		?: gnutls.x509_crt_export(it->certificate, GNUTLS_X509_FMT_PEM, it->pem, &(size_t){ PEM_MAX - 1 });
	if (code)
		return error_set(err, "cannot make a certificate: %s", gnutls.strerror(code));
	*out = steal(it);
	return 0;
}

void authority_free(struct authority *authority)
{
	gnutls.x509_crt_deinit(authority->certificate);
	gnutls.x509_privkey_deinit(authority->key);
	gnutls.x509_privkey_deinit(authority->servers_key);
	free(authority);
}

const char *authority_certificate(const struct authority *authority)
{
	return authority->pem;
}

static int name_host(gnutls_x509_crt_t certificate, const char *host)
{
	struct address address;
	size_t skipped;

	if (!address_parse(&address, host))
		return gnutls.x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_DNSNAME, host,
							    strlen(host), GNUTLS_FSAN_SET);
	skipped =
		IN6_IS_ADDR_V4MAPPED(&address.ip) ? sizeof(address.ip) - sizeof(struct in_addr) : 0;
	/* For a registry at a bare address, npm checks the certificate against the proxy's. */
	return gnutls.x509_crt_set_subject_alt_name(certificate, GNUTLS_SAN_IPADDRESS,
						    address.ip.s6_addr + skipped,
						    sizeof(address.ip) - skipped, GNUTLS_FSAN_SET)
		       ?: gnutls.x509_crt_set_subject_alt_name(
				  certificate, GNUTLS_SAN_IPADDRESS,
				  &(in_addr_t){ htonl(INADDR_LOOPBACK) }, sizeof(in_addr_t),
				  GNUTLS_FSAN_APPEND);
}

int tls_accept(struct tls **out, int fd, const struct authority *authority, const char *host,
	       struct error *err)
{
	AUTO_PTR(tls) tls = xcalloc(1, sizeof(*tls));
	int code = begin_certificate(&tls->certificate, "CN=git agent proxy", authority->servers_key, false)
		?: name_host(tls->certificate, host)
		?: gnutls.x509_crt_set_key_purpose_oid(tls->certificate, GNUTLS_KP_TLS_WWW_SERVER, false)
		?: sign(tls->certificate, authority)
		?: gnutls.certificate_allocate_credentials(&tls->credentials)
		?: gnutls.certificate_set_x509_key(tls->credentials, &tls->certificate, 1, authority->servers_key)
		?: gnutls.init(&tls->session, GNUTLS_SERVER | GNUTLS_NO_SIGNAL)
		?: gnutls.set_default_priority(tls->session)
		?: gnutls.credentials_set(tls->session, GNUTLS_CRD_CERTIFICATE, tls->credentials);

	if (!code) {
		gnutls.transport_set_int2(tls->session, fd, fd);
		code = gnutls.handshake(tls->session);
	}
	if (code) {
		bool hung_up = code == GNUTLS_E_PREMATURE_TERMINATION ||
			       code == GNUTLS_E_PULL_ERROR || code == GNUTLS_E_PUSH_ERROR;

		error_store(err, hung_up ? ECONNRESET : 0, false, "%s", gnutls.strerror(code));
		return -1;
	}
	*out = steal(tls);
	return 0;
}

ssize_t tls_read_some(struct strbuf *out, struct tls *tls)
{
	ssize_t got = gnutls.record_recv(tls->session, strbuf_grow(out, RECORD_MAX), RECORD_MAX);

	strbuf_setlen(out, out->len + MAX(got, 0));
	return got;
}

ssize_t tls_send(struct tls *tls, const char *data, size_t len)
{
	return gnutls.record_send(tls->session, data, len);
}

void tls_free(struct tls *tls)
{
	if (tls->session) {
		gnutls.bye(tls->session, GNUTLS_SHUT_WR);
		gnutls.deinit(tls->session);
	}
	if (tls->credentials)
		gnutls.certificate_free_credentials(tls->credentials);
	gnutls.x509_crt_deinit(tls->certificate);
	free(tls);
}
