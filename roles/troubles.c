#include "roles/troubles.h"

#include "lib/clock.h"

#define TOLD_MAX 10

/* Tools that only try to reach their makers give up well before this. */
#define HOPELESS_REPEATS 10
#define HOPELESS_SECONDS 5

void troubles_take(struct troubles *troubles, const struct role_call *call, json_object *message)
{
	bool refused =
		text_equal(json_get_string(message, "action.effect"), effect_name(EFFECT_DENY));
	const char *text = json_get_string(message, refused ? "action.reason" : "trouble");

	if (json_get(message, "action") && !(refused && text_equal(text, troubles->last)))
		troubles->repeats = 0;
	if (!text)
		return;
	if (refused && !troubles->repeats++)
		troubles->since = clock_now();
	troubles->seconds = clock_now() - troubles->since;
	text_replace(&troubles->last, text);
	troubles->last_is_refusal = refused;
	if (troubles->told.nr == TOLD_MAX || strvec_has(&troubles->told, text))
		return;
	strvec_push(&troubles->told, text);
	if (call->monitor.troubled && !call->terminal)
		call->monitor.troubled(call->monitor.data, text);
}

bool troubles_are_hopeless(const struct troubles *troubles, const struct role_call *call)
{
	return call->kind == ROLE_SETUP && troubles->repeats >= HOPELESS_REPEATS &&
	       troubles->seconds >= HOPELESS_SECONDS;
}

void troubles_explain(struct role_result *result, const struct troubles *troubles,
		      const struct role_call *call)
{
	bool is_setup = call->kind == ROLE_SETUP;
	AUTO_FREE char *reason = NULL;

	/* Tests fail for their own reasons, whatever was refused along the way. */
	if (!troubles->last ||
	    (result->end != ROLE_TIMEOUT &&
	     (result->end != ROLE_EXITED || (troubles->last_is_refusal && !is_setup))))
		return;
	reason = steal(result->reason);
	if (result->end == ROLE_TIMEOUT && is_setup && troubles->repeats > 1) {
		result->end = ROLE_BROKEN;
		result->reason = xasprintf("the setup cannot go on: %s", troubles->last);
	} else {
		result->reason = xasprintf("%s; %s", reason, troubles->last);
	}
}

void troubles_release(struct troubles *troubles)
{
	strvec_release(&troubles->told);
	free(troubles->last);
}
