/* Object ids. An id of zero stands for none. */
#pragma once

#include "lib/common.h"

#define OID_BYTES ((size_t)20)
#define OID_DIGITS (2 * OID_BYTES)

struct oid {
	unsigned char bytes[OID_BYTES];
};

static inline int oid_cmp(const struct oid *a, const struct oid *b)
{
	return memcmp(a, b, sizeof(*a));
}

static inline bool oid_equal(const struct oid *a, const struct oid *b)
{
	return !oid_cmp(a, b);
}

static inline bool oid_is_zero(const struct oid *id)
{
	return oid_equal(id, &(struct oid){});
}

/* An id as text that lives to the end of the enclosing block. */
#define OID_HEX(id) oid_format((char[OID_DIGITS + 1]){}, (id))
char *oid_format(char hex[OID_DIGITS + 1], const struct oid *id);

/* Whether `hex`, which may be NULL, is a whole id. */
MUST_USE bool oid_parse(struct oid *out, const char *hex);

/* The id that a blob with this content has. */
struct oid oid_of_blob(const void *data, size_t len);
