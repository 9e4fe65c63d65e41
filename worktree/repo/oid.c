#include "worktree/repo/oid.h"

#include <sha1.h>

#include "worktree/repo/private.h"

char *oid_format(char hex[OID_DIGITS + 1], const struct oid *id)
{
	return git_oid_tostr(hex, OID_DIGITS + 1, oid_in(id));
}

bool oid_parse(struct oid *out, const char *hex)
{
	return hex && strlen(hex) == OID_DIGITS && !git_oid_fromstr(oid_out(out), hex);
}

/* With libmd, because libgit2 hashes only once it has been started. */
struct oid oid_of_blob(const void *data, size_t len)
{
	AUTO_FREE char *header = xasprintf("blob %zu", len);
	struct oid id;
	SHA1_CTX sum;

	SHA1Init(&sum);
	SHA1Update(&sum, (const uint8_t *)header, strlen(header) + 1);
	SHA1Update(&sum, data, len);
	SHA1Final(id.bytes, &sum);
	return id;
}
