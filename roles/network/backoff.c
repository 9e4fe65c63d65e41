#include "roles/network/backoff.h"

#include <math.h>

#include "lib/http.h"

static double parse_seconds(const char *text)
{
	char *end;
	double seconds = text ? strtod(text, &end) : NAN;

	return text && end != text && !*end && seconds >= 0 ? seconds : NAN;
}

static double delay_in_headers(const struct strvec *headers)
{
	const char *after = http_header(headers, "retry-after");
	double milliseconds = parse_seconds(http_header(headers, "retry-after-ms"));
	struct tm date = {};

	if (!isnan(milliseconds))
		return milliseconds / 1000;
	if (after && strptime(after, "%a, %d %b %Y %H:%M:%S GMT", &date))
		return fmax(difftime(timegm(&date), time(NULL)), 0);
	return parse_seconds(after);
}

/* Google names it in the error, as "3.5s", and puts that in a list on its OpenAI-style route. */
static double delay_in_body(json_object *body)
{
	json_object *first = json_length(body) ? json_object_array_get_idx(body, 0) : body;

	json_for_each(detail, json_get(first, "error.details")) {
		const char *text = json_get_text(detail, "retryDelay");
		AUTO_FREE char *number = xstrndup(text, strcspn(text, "s"));

		if (*number)
			return parse_seconds(number);
	}
	return NAN;
}

double backoff_asked(const struct strvec *headers, json_object *body)
{
	double asked = delay_in_headers(headers);

	return isnan(asked) ? delay_in_body(body) : asked;
}
