/* Whatever an agent prints, as each preset in each role. */
#include "roles/agents/answer.h"
#include "roles/agents/narration.h"
#include "roles/agents/preset.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_as(json_object *definition, enum role_kind kind, const char *printed)
{
	static char prompt[] = "Give a SCORE.";
	AUTO_PTR(json) output = NULL;
	AUTO(error) err = {};

	if (answer_read(&output, kind, &(struct role_def){ .prompt = prompt }, definition, printed,
			&err) < 0)
		return;
	/* JSON can spell a word with escapes. */
	if (json_get_bool(output, "hard_gates_passed", false) && !strcasestr(printed, "accept") &&
	    !strchr(printed, '\\'))
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(strbuf) printed = {};
	AUTO(strvec) names = {}, lines = {};
	AUTO(narration) narration = {};

	strbuf_add(&printed, data, size);
	narration_read(&lines, &narration, strbuf_str(&printed), size / 2, false);
	narration_read(&lines, &narration, strbuf_str(&printed) + size / 2, size - size / 2, true);
	strvec_for_each(line, &lines)
		if (strpbrk(line, "\033\n"))
			abort();
	preset_names(&names, NULL);
	strvec_for_each(name, &names) {
		AUTO_PTR(json) definition = preset_find(name, NULL);

		for (enum role_kind kind = ROLE_PLANNER; kind < ROLE_KINDS; kind++)
			read_as(definition, kind, strbuf_str(&printed));
	}
	return 0;
}
