#include "git-agent/config/steps.h"

#include "lib/secrets.h"

static bool is_plain(const char *name)
{
	return !strcasecmp(name, "Accept") || !strcasecmp(name, "Accept-Language") ||
	       !strcasecmp(name, "Cache-Control") || !strcasecmp(name, "Content-Type") ||
	       !strcasecmp(name, "User-Agent");
}

static void strike_source(json_object *source)
{
	json_object *headers = json_get_object(source, "headers");

	if (!headers)
		return;
	json_object_object_foreach(headers, name, value)
		if (value && !is_plain(name))
			json_set_string(headers, name, SECRET_MARK);
}

void headers_strike(json_object *values)
{
	json_object *foreign = json_get(values, "foreign.evidence_sources");

	json_for_each(source, json_get(values, "observe"))
		strike_source(source);
	json_for_each(source, foreign)
		strike_source(source);
	strike_source(foreign); /* a lone source may stand for the list */
}

void headers_find_secrets(struct strvec *secrets, json_object *sources)
{
	json_for_each(source, sources) {
		if (!json_get_object(source, "headers"))
			continue;
		json_object_object_foreach(json_get(source, "headers"), name, value) {
			const char *text = json_get_text(value, ""), *space = strrchr(text, ' ');

			/* What stands before a space is a scheme, such as Bearer. */
			if (strcmp(text, SECRET_MARK) != 0 &&
			    (secrets_is_secret_name(name) || strcasestr(name, "auth") ||
			     !strcasecmp(name, "Cookie")))
				strvec_push(secrets, space ? space + 1 : text);
		}
	}
}

bool headers_are_struck(json_object *sources)
{
	json_for_each(source, sources)
		if (strstr(json_compact(json_get(source, "headers")), "\"" SECRET_MARK "\""))
			return true;
	return false;
}

void headers_restore(json_object *sources, json_object *originals)
{
	size_t next = 0;

	/* Matched in order, since two sources may differ only in a struck header. */
	for (size_t i = 0; i < json_length(sources); i++) {
		for (size_t j = next; j < json_length(originals); j++) {
			json_object *original = json_object_array_get_idx(originals, j);
			AUTO_PTR(json) struck = json_copy(original);

			strike_source(struck);
			if (json_object_equal(struck, json_object_array_get_idx(sources, i))) {
				json_object_array_put_idx(sources, i, json_copy(original));
				next = j + 1;
				break;
			}
		}
	}
}
