#include "git-agent/checks/simulation.h"
#include "lib/file.h"

static const char rules[] =
	"{\"version\": 1, \"name\": \"n\", \"defaultEffect\": \"warn\", \"rules\": ["
	"{\"id\": \"a\", \"effect\": \"deny\", \"reason\": \"r\", \"paths\": [\"**/.env\"]},"
	"{\"id\": \"b\", \"effect\": \"deny\", \"reason\": \"r\", \"commands\": [\"rm *\"]}]}";

static int give(int (*take)(struct simulation *, const char *, struct error *),
		struct simulation *simulation, const void *data, size_t size)
{
	AUTO(error) err = {};
	AUTO_CLOSE int fd = -1;
	AUTO_FREE char *path = NULL;

	if (fd_from_memory(&fd, data, size, &err) < 0)
		abort();
	path = xasprintf("/proc/self/fd/%d", fd);
	return take(simulation, path, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO(simulation) simulation = {};

	if (give(simulation_use_file, &simulation, rules, strlen(rules)) < 0)
		abort();
	give(simulation_add_trace, &simulation, data, size);
	return 0;
}
