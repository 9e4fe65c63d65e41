/* Leaving a run to go on in the background. */
#include "git-agent/commands/command.h"
#include "lib/file.h"

struct background {
	struct engine_request *request;
	const struct options *options;
	int news; /* gets the run's id; closed without one if the run could not begin */
};

static void leave_terminal(const struct run *run, void *data)
{
	struct background *it = data;
	AUTO_CLOSE int null = open("/dev/null", O_RDWR | O_CLOEXEC);

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	dprintf(it->news, "%s\n", run->id);
	close_fd(&it->news);
}

static int go_on_alone(void *data)
{
	struct background *it = data;
	AUTO(error) err = {};
	int status;

	repo_close_objects(it->request->repo);
	it->request->verbosity = VERBOSITY_QUIET;
	it->request->begun = leave_terminal;
	it->request->data = it;
	status = conduct_here(it->request, it->options, &err);
	return status < 0 ? report_error(&err) : status;
}

int conduct_detached(struct engine_request *request, const struct options *options,
		     struct error *err)
{
	struct process child = { .new_session = true };
	AUTO_CLOSE int ours = -1, theirs = -1;
	AUTO(strbuf) id = {};

	if (process_pipe(&ours, &theirs, err) < 0)
		return -1;
	child.fd[0] = theirs;
	if (process_fork(&child, go_on_alone, &(struct background){ request, options, theirs },
			 err) < 0)
		return -1;
	close_fd(&theirs);
	if (fd_read_all(&id, ours, KIB, err) < 0)
		return -1;
	fputs(strbuf_str(&id), stdout);
	return id.len ? EXIT_OK : process_wait(&child);
}
