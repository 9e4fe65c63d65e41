#include "lib/clock.h"

double clock_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

int clock_poll_timeout(double deadline)
{
	double left = (deadline - clock_now()) * 1000;

	if (deadline == 0)
		return -1;
	return left <= 0 ? 0 : left >= INT_MAX ? INT_MAX : (int)left + 1;
}

int clock_compare(const struct timespec *a, const struct timespec *b)
{
	if (a->tv_sec != b->tv_sec)
		return a->tv_sec < b->tv_sec ? -1 : 1;
	return (int)(a->tv_nsec - b->tv_nsec);
}

char *clock_timestamp(void)
{
	return clock_format_time(time(NULL));
}

char *clock_format_time(time_t when)
{
	struct tm utc;
	char text[32];

	strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&when, &utc));
	return xstrdup(text);
}

char *clock_format_duration(double seconds)
{
	long whole = seconds > 0 && seconds < INT_MAX ? (long)seconds : 0;

	if (whole < 10)
		return xasprintf("%.1fs", seconds);
	if (whole < 60)
		return xasprintf("%lds", whole);
	if (whole < 3600)
		return xasprintf("%ldm%02lds", whole / 60, whole % 60);
	return xasprintf("%ldh%02ldm", whole / 3600, whole / 60 % 60);
}
