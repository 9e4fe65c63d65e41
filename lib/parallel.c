#include "lib/parallel.h"

#include <pthread.h>

struct task {
	int (*body)(size_t, void *, struct error *);
	void *data;
	size_t share;
	pthread_t thread;
	bool started;
	int result;
	struct error err;
};

size_t parallel_shares(size_t most)
{
	cpu_set_t allowed;
	size_t processors =
		sched_getaffinity(0, sizeof(allowed), &allowed) ? 1 : CPU_COUNT(&allowed);

	return MAX(1, MIN(processors, most));
}

static void *do_task(void *data)
{
	struct task *task = data;

	task->result = task->body(task->share, task->data, &task->err);
	return NULL;
}

int parallel_run(size_t shares, int (*body)(size_t share, void *data, struct error *err),
		 void *data, struct error *err)
{
	AUTO_FREE struct task *tasks = xcalloc(shares, sizeof(*tasks));
	int result = 0;

	for (size_t i = 0; i < shares; i++) {
		tasks[i] = (struct task){ .body = body, .data = data, .share = i };
		tasks[i].started = i && !pthread_create(&tasks[i].thread, NULL, do_task, &tasks[i]);
	}
	for (struct task *task = tasks; task < tasks + shares; task++) {
		if (task->started)
			pthread_join(task->thread, NULL);
		else
			do_task(task);
		if (task->result < 0 && !result) {
			result = -1;
			error_release(err);
			*err = task->err;
		} else {
			error_release(&task->err);
		}
	}
	return result;
}
