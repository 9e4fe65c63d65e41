/* Telling the user at once of a host that was refused or a server that is down, and again at the
 * end. */
#pragma once

#include "roles/role.h"

struct troubles {
	struct strvec told;
	char *last;
	bool last_is_refusal;
	int repeats;	       /* of that refusal, with nothing allowed in between */
	double since, seconds; /* the time of the first of those, and from there to the last */
};

/* Takes any message of the network process. */
void troubles_take(struct troubles *troubles, const struct role_call *call, json_object *message);

/* Whether it is a set-up that keeps asking for one refused host, and gets nowhere. */
bool troubles_are_hopeless(const struct troubles *troubles, const struct role_call *call);

/* Adds the likely cause to the reason of a role that has failed. */
void troubles_explain(struct role_result *result, const struct troubles *troubles,
		      const struct role_call *call);

void troubles_release(struct troubles *troubles);
