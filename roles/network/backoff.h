/* How long a provider that has refused a call wants us to wait. */
#pragma once

#include "lib/json.h"

/* In seconds; NAN where it names no wait. `body` is NULL unless the reply is JSON. */
double backoff_asked(const struct strvec *headers, json_object *body);
