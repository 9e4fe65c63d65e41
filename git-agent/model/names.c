#include "git-agent/model/names.h"

#include <bsd/stdlib.h>

#include "lib/strbuf.h"

#define DIGITS "0123456789"
#define ID_ALPHABET DIGITS "abcdefghjkmnpqrstvwxyz"
#define ID_RANDOM 6
#define BRANCH_MAX 1024
#define CLOCK_SKEW_SECONDS 300

static void add_second(struct strbuf *id, time_t when)
{
	struct tm utc;
	char second[32];

	strftime(second, sizeof(second), "%Y%m%d-%H%M%S", gmtime_r(&when, &utc));
	strbuf_addstr(id, second);
}

char *run_id_new(void)
{
	struct strbuf id = {};
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	add_second(&id, now.tv_sec);
	strbuf_addf(&id, "%03ld-", now.tv_nsec / 1000000);
	for (int i = 0; i < ID_RANDOM; i++)
		strbuf_addch(&id, ID_ALPHABET[arc4random_uniform(sizeof(ID_ALPHABET) - 1)]);
	return strbuf_detach(&id);
}

bool run_id_is_valid(const char *id)
{
	size_t len = strspn(id, DIGITS "abcdefghijklmnopqrstuvwxyz-");

	return len && len <= RUN_ID_MAX && !id[len] && id[0] != '-' && id[len - 1] != '-';
}

bool run_id_is_in_future(const char *id)
{
	AUTO(strbuf) latest = {};

	add_second(&latest, time(NULL) + CLOCK_SKEW_SECONDS);
	return strcmp(id, latest.buf) > 0;
}

const char *run_id_short(const char *id)
{
	const char *dash = strrchr(id, '-');

	return dash && strlen(dash + 1) >= ID_RANDOM ? dash + 1 : id;
}

bool candidate_id_is_valid(const char *text)
{
	size_t round = strspn(text, DIGITS);
	size_t number = text[round] == '.' ? strspn(text + round + 1, DIGITS) : 0;

	return round && number && round + number < 20 && !text[round + 1 + number];
}

bool branch_name_is_valid(const char *name)
{
	static const char *const banned[] = { "..", "//", "/.", "./\n", ".lock/", "@{" };
	AUTO_FREE char *framed = xasprintf("/%s/\n", name);

	for (const unsigned char *at = (const unsigned char *)name; *at; at++)
		if (*at <= ' ' || strchr("~^:?*[\\\177", *at))
			return false;
	for (size_t i = 0; i < ARRAY_SIZE(banned); i++)
		if (strstr(framed, banned[i]))
			return false;
	return strlen(name) <= BRANCH_MAX && *name != '-' && strcmp(name, "HEAD") != 0 &&
	       strcmp(name, "@") != 0;
}
