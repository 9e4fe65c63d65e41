#include "lib/strvec.h"

#include "lib/strbuf.h"

void strvec_push_owned(struct strvec *vec, char *text)
{
	if (!vec->v || vec->nr + 2 > vec->alloc) {
		vec->alloc = 2 * vec->alloc + 8;
		vec->v = xreallocarray(vec->v, vec->alloc, sizeof(*vec->v));
	}
	vec->v[vec->nr++] = text;
	vec->v[vec->nr] = NULL;
}

void strvec_push(struct strvec *vec, const char *text)
{
	strvec_push_owned(vec, xstrdup(text));
}

void strvec_pushf(struct strvec *vec, const char *format, ...)
{
	strvec_push_owned(vec, FORMATTED(format));
}

void strvec_pushl(struct strvec *vec, ...)
{
	const char *text;
	va_list args;

	va_start(args);
	while ((text = va_arg(args, const char *)))
		strvec_push(vec, text);
	va_end(args);
}

void strvec_pushv(struct strvec *vec, const char *const *list)
{
	for (; list && *list; list++)
		strvec_push(vec, *list);
}

void strvec_extend(struct strvec *vec, const struct strvec *more)
{
	strvec_pushv(vec, (const char *const *)more->v);
}

void strvec_split(struct strvec *vec, const char *text, const char *separators)
{
	while (*(text += strspn(text, separators))) {
		size_t len = strcspn(text, separators);

		strvec_push_owned(vec, xstrndup(text, len));
		text += len;
	}
}

char *strvec_join(const struct strvec *vec, const char *separator)
{
	struct strbuf joined = {};

	for (size_t i = 0; i < vec->nr; i++) {
		strbuf_addstr(&joined, i ? separator : "");
		strbuf_addstr(&joined, vec->v[i]);
	}
	return strbuf_detach(&joined);
}

bool strvec_has(const struct strvec *vec, const char *text)
{
	strvec_for_each(item, vec)
		if (!strcmp(item, text))
			return true;
	return false;
}

static int compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void strvec_sort(struct strvec *vec)
{
	if (vec->nr)
		qsort(vec->v, vec->nr, sizeof(*vec->v), compare);
}

static char **find_variable(const struct strvec *env, const char *name)
{
	size_t len = strlen(name);

	for (size_t i = 0; i < env->nr; i++)
		if (!strncmp(env->v[i], name, len) && env->v[i][len] == '=')
			return &env->v[i];
	return NULL;
}

void strvec_setenv(struct strvec *env, const char *name, const char *value)
{
	char *entry = xasprintf("%s=%s", name, value);
	char **slot = find_variable(env, name);

	if (!slot) {
		strvec_push_owned(env, entry);
		return;
	}
	free(*slot);
	*slot = entry;
}

const char *strvec_getenv(const struct strvec *env, const char *name)
{
	char **slot = find_variable(env, name);

	return slot ? *slot + strlen(name) + 1 : NULL;
}

void strvec_release(struct strvec *vec)
{
	for (size_t i = 0; i < vec->nr; i++)
		free(vec->v[i]);
	free(vec->v);
	*vec = (struct strvec){};
}
