#include "lib/text.h"

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void base64_encode(struct strbuf *out, const char *data, size_t len)
{
	for (size_t at = 0; at < len; at += 3) {
		uint32_t group = 0;

		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (at + i < len ? (unsigned char)data[at + i] : 0);
		for (size_t i = 0; i < 4; i++)
			strbuf_add(out, at + i <= len ? &alphabet[group >> (18 - 6 * i) & 63] : "=",
				   1);
	}
}

bool base64_decode(struct strbuf *out, const char *text)
{
	uint32_t pending = 0;
	int bits = 0;

	for (const char *digit; *text && (digit = strchr(alphabet, *text)); text++) {
		pending = (pending & 0xff) << 6 | (uint32_t)(digit - alphabet);
		bits += 6;
		if (bits >= 8) {
			bits -= 8;
			strbuf_addch(out, (char)(pending >> bits));
		}
	}
	return !text[strspn(text, "=")];
}
