/* The test results that an evaluator left. */
#include <sys/mman.h>

#include "git-agent/worker/junit.h"
#include "lib/file.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int fd = memfd_create("report", 0);
	AUTO_PTR(json) tests = json_object_new_object();
	AUTO(error) err = {};

	if (pwrite(fd, data, size, 0) < 0)
		abort();
	error_ignore(junit_read(tests, fd, "", &err), &err);
	return 0;
}
