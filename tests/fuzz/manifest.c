/* Any manifest that is read must give settings that read back the same. */
#include "git-agent/config/manifest.h"
#include "git-agent/config/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(manifest) manifest = { json_object_new_object(), .given = json_object_new_object() };
	AUTO(settings) first = {};
	AUTO(settings) second = {};
	AUTO(error) err = {};

	if (manifest_parse(&manifest, "fuzz.yml", (const char *)data, size, &err) < 0 ||
	    settings_from_json(&first, manifest.values, NULL, &err) < 0)
		return 0;
	if (settings_from_json(&second, first.json, NULL, &err) < 0 ||
	    strcmp(json_compact(first.json), json_compact(second.json)) != 0)
		abort();
	return 0;
}
