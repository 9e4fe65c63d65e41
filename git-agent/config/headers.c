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
	json_object *for_model = json_get(values, "llm.headers");

	/* A value that names a variable has its secret there, and must be seen to be approved. */
	json_for_each_member(name, value, for_model)
		if (!is_plain(name) && !strstr(json_get_text(value, ""), "${"))
			json_set_string(for_model, name, SECRET_MARK);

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
			const char *secret = secrets_in_header(name, json_get_text(value, ""));

			if (secret && strcmp(secret, SECRET_MARK) != 0)
				strvec_push(secrets, secret);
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

const char *headers_restore_for_model(json_object *headers, json_object *originals)
{
	const char *missing = NULL;

	json_for_each_member(name, value, headers) {
		json_object *original = json_object_object_get(originals, name);

		if (!text_equal(json_get_string(value, ""), SECRET_MARK))
			continue;
		if (original)
			json_share(headers, name, original);
		else
			missing = name;
	}
	return missing;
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
