#include "lib/units.h"

struct unit {
	const char *names[6];
	double factor;
};

static const struct unit times[] = {
	{ { "ms" }, 0.001 },
	{ { "s", "sec", "secs", "second", "seconds" }, 1 },
	{ { "m", "min", "mins", "minute", "minutes" }, 60 },
	{ { "h", "hr", "hrs", "hour", "hours" }, 3600 },
	{ { "d", "day", "days" }, 86400 },
	{ { NULL }, 0 },
};

static const struct unit sizes[] = {
	{ { "b" }, 1 },
	{ { "k", "kb", "ki", "kib" }, 0x1p10 },
	{ { "m", "mb", "mi", "mib" }, 0x1p20 },
	{ { "g", "gb", "gi", "gib" }, 0x1p30 },
	{ { "t", "tb", "ti", "tib" }, 0x1p40 },
	{ { NULL }, 0 },
};

/* Takes the run of `alphabet` at *text, which must be one number. */
static bool take_number(double *out, const char **text, const char *alphabet)
{
	char digits[64], *end;
	size_t len = 0;

	for (; **text && strchr(alphabet, **text) && len + 1 < sizeof(digits); ++*text)
		if (**text != '_' || !len)
			digits[len++] = **text;
	digits[len] = '\0';
	*out = strtod(digits, &end);
	return len && !*end && isfinite(*out);
}

static bool take_quantity(double *out, const char **text, const struct unit *units)
{
	const char *word;
	size_t len = 0;

	if (!take_number(out, text, "0123456789._"))
		return false;
	word = *text + strspn(*text, " ");
	while (isalpha((unsigned char)word[len]))
		len++;
	*text = word + len + strspn(word + len, " ");
	for (; units->factor > 0; units++) {
		for (const char *const *name = units->names; *name; name++) {
			if (strlen(*name) == len && !strncasecmp(*name, word, len)) {
				*out *= units->factor;
				return true;
			}
		}
	}
	return false;
}

bool units_parse_number(double *out, const char *text)
{
	return take_number(out, &text, "0123456789._+-eE") && !*text;
}

bool units_parse_duration(double *seconds, const char *text)
{
	double part;

	if (units_parse_number(seconds, text))
		return true;
	for (*seconds = 0; take_quantity(&part, &text, times);) {
		*seconds += part;
		if (!*text)
			return true;
	}
	return false;
}

char *units_format_size(uint64_t bytes)
{
	static const char *const names[] = { "B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	double amount = (double)bytes;
	size_t unit = 0;

	for (; amount >= 1024; unit++)
		amount /= 1024;
	return xasprintf("%g %s", round(amount * 10) / 10, names[unit]);
}

bool units_parse_size(double *bytes, const char *text)
{
	return units_parse_number(bytes, text) || (take_quantity(bytes, &text, sizes) && !*text);
}
