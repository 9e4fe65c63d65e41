/* Base64 in its standard alphabet, as HTTP's Basic authentication uses it. */
#pragma once

#include "lib/strbuf.h"

void base64_encode(struct strbuf *out, const char *data, size_t len);

/* False if `text` holds anything but the alphabet and then padding. */
MUST_USE bool base64_decode(struct strbuf *out, const char *text);
