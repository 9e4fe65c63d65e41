#include "roles/network/certificates.h"

#include <endian.h>
#include <sha1.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "roles/network/network.h"

#define BEGIN "-----BEGIN CERTIFICATE-----"
#define END "-----END CERTIFICATE-----"
#define FILE_MAX (16 * MIB)
#define FOLDER_INSIDE "/run/certificates"

/* Each names a file of authorities to some clients. */
static const char *const variables[] = {
	"SSL_CERT_FILE", "CURL_CA_BUNDLE",    "REQUESTS_CA_BUNDLE",  "GIT_SSL_CAINFO",
	"PIP_CERT",	 "CARGO_HTTP_CAINFO", "NODE_EXTRA_CA_CERTS", "npm_config_cafile",
};

static const char *const system_files[] = { "/etc/ssl/certs/ca-certificates.crt",
					    "/etc/pki/tls/certs/ca-bundle.crt",
					    "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem" };

bool certificates_are_unusual(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++) {
		const char *path = getenv(variables[i]);

		if (path && *path && !path_is_within(path, "/etc/ssl") &&
		    !path_is_within(path, "/etc/pki"))
			return true;
	}
	return false;
}

/* The next certificate from `*at` on, between its marks; `*at` is left after it. */
static char *next_certificate(const char **at)
{
	const char *start = strstr(*at, BEGIN), *end = start ? strstr(start, END) : NULL;

	if (!end)
		return NULL;
	*at = end + strlen(END);
	return xstrndup(start + strlen(BEGIN), end - start - strlen(BEGIN));
}

static void add_file(struct strbuf *pem, struct strvec *seen, const char *path)
{
	AUTO_FREE char *real = path ? realpath(path, NULL) : NULL;
	AUTO(strbuf) text = {};
	AUTO(error) err = {};
	char *body;

	if (!real || strvec_has(seen, real) || file_read(&text, AT_FDCWD, real, FILE_MAX, &err) < 0)
		return;
	strvec_push(seen, real);
	for (const char *at = strbuf_str(&text); (body = next_certificate(&at)); free(body))
		strbuf_addf(pem, BEGIN "%s" END "\n", body);
}

void certificates_gather(struct strbuf *pem, const struct strvec *files)
{
	AUTO(strvec) seen = {};

	for (size_t i = 0; i < ARRAY_SIZE(system_files); i++)
		add_file(pem, &seen, system_files[i]);
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		add_file(pem, &seen, getenv(variables[i]));
	strvec_for_each(file, files)
		add_file(pem, &seen, file);
}

static void add_word(struct strbuf *out, uint32_t word)
{
	strbuf_add(out, &(uint32_t){ htobe32(word) }, sizeof(word));
}

static void add_name(struct strbuf *out, const char *name)
{
	strbuf_add(out, &(uint16_t){ htobe16(strlen(name)) }, sizeof(uint16_t));
	strbuf_addstr(out, name);
}

/* The JVM reads no PEM. In its own format, JKS, the digest at the end counts only with a password.
 */
static void make_java_store(struct strbuf *out, const struct strbuf *pem)
{
	enum : uint32_t {
		MAGIC = 0xfeedfeed,
		FORMAT_VERSION = 2,
		TRUSTED_CERTIFICATE = 2
	};
	AUTO(strbuf) entries = {};
	uint32_t count = 0;
	char *body;

	for (const char *at = strbuf_str(pem); (body = next_certificate(&at)); free(body)) {
		AUTO_FREE char *alias = xasprintf("%u", count), *joined = NULL;
		AUTO(strvec) lines = {};
		AUTO(strbuf) der = {};

		strvec_split(&lines, body, " \t\r\n");
		joined = strvec_join(&lines, "");
		if (!base64_decode(&der, joined) || !der.len)
			continue;
		add_word(&entries, TRUSTED_CERTIFICATE);
		add_name(&entries, alias);
		strbuf_add(&entries, &(uint64_t){}, sizeof(uint64_t)); /* its date */
		add_name(&entries, "X.509");
		add_word(&entries, der.len);
		strbuf_add(&entries, der.buf, der.len);
		count++;
	}
	add_word(out, MAGIC);
	add_word(out, FORMAT_VERSION);
	add_word(out, count);
	strbuf_add(out, strbuf_str(&entries), entries.len);
	strbuf_add(out, (char[SHA1_DIGEST_LENGTH]){}, SHA1_DIGEST_LENGTH);
}

int certificates_install(struct sandbox_spec *spec, const struct strbuf *pem, struct error *err)
{
	AUTO_FREE char *folder = path_join(spec->scratch, "certificates"), *bundle = NULL,
		       *option = NULL;
	const char *inside = spec->backend->provides.relocation ? FOLDER_INSIDE : folder;
	AUTO_CLOSE int dir = -1;
	AUTO(strbuf) store = {};

	make_java_store(&store, pem);
	if (dir_make(AT_FDCWD, folder, 0700, err) < 0)
		return -1;
	dir = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (file_write(dir, "all.pem", pem->buf, pem->len, 0600, err) < 0 ||
	    file_write(dir, "all.jks", store.buf, store.len, 0600, err) < 0)
		return -1;
	sandbox_spec_mount(spec, MOUNT_READ, folder, inside);
	bundle = path_join(inside, "all.pem");
	for (size_t i = 0; i < ARRAY_SIZE(variables); i++)
		strvec_setenv(&spec->env, variables[i], bundle);
	option = xasprintf("-Djavax.net.ssl.trustStore=\"%s/all.jks\"", inside);
	network_add_java_options(&spec->env, option);
	return 0;
}
