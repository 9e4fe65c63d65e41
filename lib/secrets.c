#include "lib/secrets.h"

bool secrets_is_secret_name(const char *name)
{
	static const char *const patterns[] = {
		"*KEY*",    "*TOKEN*", "*SECRET*", "*PASSW*", "*PASSPHRASE*", "*CREDENTIAL*",
		"*COOKIE*", "*_PASS",  "*_PWD",	   "*_PAT",   "*_AUTH",	      "*_DSN",
	};

	for (size_t i = 0; i < ARRAY_SIZE(patterns); i++)
		if (!fnmatch(patterns[i], name, FNM_CASEFOLD))
			return true;
	return false;
}

const char *secrets_in_header(const char *name, const char *value)
{
	const char *space = strrchr(value, ' ');

	if (!secrets_is_secret_name(name) && !strcasestr(name, "auth"))
		return NULL;
	return space ? space + 1 : value;
}

static int longest_first(const void *a, const void *b)
{
	size_t first = strlen(*(char *const *)a), second = strlen(*(char *const *)b);

	return (first < second) - (first > second);
}

void secrets_add(struct secrets *secrets, const char *value)
{
	struct strvec *values = &secrets->values;

	if (!value || strlen(value) < SECRET_MIN || strvec_has(values, value))
		return;
	strvec_push(values, value);
	/* Where one secret holds another, striking the shorter first would leave the rest. */
	qsort(values->v, values->nr, sizeof(*values->v), longest_first);
	secrets->longest = strlen(values->v[0]);
}

/* As in postgres://user:password@host; with the user, as such a password is often a common word. */
static void add_url_password(struct secrets *secrets, const char *value)
{
	const char *user = value ? strstr(value, "://") : NULL;
	AUTO_FREE char *authority = user ? xstrndup(user + 3, strcspn(user + 3, "/")) : NULL;
	char *at = authority ? strrchr(authority, '@') : NULL;

	if (!at)
		return;
	*at = '\0';
	if (strchr(authority, ':'))
		secrets_add(secrets, authority);
}

void secrets_add_variables(struct secrets *secrets, const struct strvec *names)
{
	strvec_for_each(name, names) {
		if (secrets_is_secret_name(name))
			secrets_add(secrets, getenv(name));
		else
			add_url_password(secrets, getenv(name));
	}
}

static bool strike_one(struct strbuf *text, const char *secret)
{
	const char *at = strbuf_str(text), *end = at + text->len, *found;
	size_t len = strlen(secret);
	struct strbuf struck = {};

	for (; (found = memmem(at, end - at, secret, len)); at = found + len) {
		strbuf_add(&struck, at, found - at);
		strbuf_addstr(&struck, SECRET_MARK);
	}
	if (!struck.buf)
		return false;
	strbuf_add(&struck, at, end - at);
	strbuf_release(text);
	*text = struck;
	return true;
}

bool secrets_strike(const struct secrets *secrets, struct strbuf *text)
{
	bool found = false;

	strvec_for_each(secret, &secrets->values)
		found |= strike_one(text, secret);
	return found;
}

size_t secrets_undecided(const struct secrets *secrets, const struct strbuf *text)
{
	for (size_t len = MIN(text->len, secrets->longest); len; len--)
		strvec_for_each(secret, &secrets->values)
			if (strlen(secret) > len &&
			    !memcmp(text->buf + text->len - len, secret, len))
				return len;
	return 0;
}

static void strike_keys(const struct secrets *secrets, json_object *object)
{
	AUTO(strvec) keys = {};

	json_object_object_foreach(object, name, member) {
		secrets_strike_json(secrets, member);
		strvec_push(&keys, name);
	}
	strvec_for_each(key, &keys) {
		AUTO(strbuf) struck = {};

		strbuf_addstr(&struck, key);
		if (!secrets_strike(secrets, &struck))
			continue;
		json_share(object, struck.buf, json_object_object_get(object, key));
		json_object_object_del(object, key);
	}
}

void secrets_strike_json(const struct secrets *secrets, json_object *value)
{
	AUTO(strbuf) text = {};

	if (!secrets->values.nr)
		return;
	json_for_each(item, value)
		secrets_strike_json(secrets, item);
	if (json_is_object(value))
		strike_keys(secrets, value);
	if (!json_object_is_type(value, json_type_string))
		return;
	strbuf_add(&text, json_object_get_string(value), json_object_get_string_len(value));
	if (secrets_strike(secrets, &text))
		json_object_set_string_len(value, text.buf, (int)text.len);
}

void secrets_release(struct secrets *secrets)
{
	strvec_release(&secrets->values);
	secrets->longest = 0;
}
