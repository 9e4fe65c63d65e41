/* What a provider's failure says, and whether and when to try again. */
#pragma once

#include "lib/http.h"
#include "lib/json.h"

#define RETRY_NEVER (-1.0)
#define RETRY_WAIT_MAX 120.0

/* Whether the response is a failure; some come as status 200. `body` is NULL unless it is JSON. */
bool retry_is_failure(const struct http_response *response, json_object *body);

/* The provider's own words. The caller frees them. */
ALLOCATES char *retry_describe(const struct http_response *response, json_object *body);

/* Seconds to wait after a failure: what the provider asks for, or `usual`, or RETRY_NEVER. */
double retry_delay(const struct http_response *response, json_object *body, double usual);
