#include "git-agent/output/describe.h"

char *describe_size(const struct candidate *candidate)
{
	size_t files = candidate->files.nr;

	if (!files)
		return xstrdup("");
	if (!candidate->insertions.known)
		return xasprintf("%zu file%s", files, plural(files));
	return xasprintf("+%" PRId64 " -%" PRId64, candidate->insertions.value,
			 candidate->deletions.value);
}

const char *describe_subject(json_object *action)
{
	static const char *const keys[] = { "path", "command", "url", "target" };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (json_get_string(action, keys[i]))
			return json_get_string(action, keys[i]);
	return json_get_text(action, "tool");
}

bool action_has_effect(json_object *action, enum effect effect)
{
	return text_equal(json_get_string(action, "effect"), effect_name(effect));
}
