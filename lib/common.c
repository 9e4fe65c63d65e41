#include "lib/common.h"

static void *checked(void *memory)
{
	if (!memory) {
		fputs("fatal: out of memory\n", stderr);
		abort();
	}
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return checked(calloc(count ? count : 1, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return checked(reallocarray(old, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return checked(strdup(text));
}

void text_replace(char **slot, const char *text)
{
	char *old = *slot;

	*slot = xstrdup_or_null(text);
	free(old);
}

char *xstrdup_or_null(const char *text)
{
	return text ? xstrdup(text) : NULL;
}

char *xstrndup(const char *text, size_t len)
{
	return checked(strndup(text, len));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return checked(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}

void *array_grow(void *array, size_t nr, size_t size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if (!array || !(nr & (nr - 1)))
		array = xreallocarray(array, nr ? 2 * nr : 1, size);
	memset((char *)array + nr * size, 0, size);
	return array;
}

bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool ends_with(const char *text, const char *suffix)
{
	size_t len = strlen(text), suffix_len = strlen(suffix);

	return len >= suffix_len && !strcmp(text + len - suffix_len, suffix);
}

const char *after_prefix(const char *text, const char *prefix)
{
	return starts_with(text, prefix) ? text + strlen(prefix) : NULL;
}

bool text_equal(const char *a, const char *b)
{
	return a && b ? !strcmp(a, b) : a == b;
}
