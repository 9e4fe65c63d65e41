#include "git-agent/checks/doctor.h"

#include <netinet/in.h>
#include <sys/un.h>

#include "lib/file.h"
#include "lib/path.h"

#define MADE_UP "made-up-by-doctor"
#define BACKLOG 16 /* nothing is accepted, so it holds every probe's connection */

static int make_unique(char **out, const char *folder, struct error *err)
{
	AUTO_FREE char *path = path_join(folder, "doctor.XXXXXX");

	if (!mkdtemp(path) || !(*out = realpath(path, NULL)))
		return error_errno(err, "cannot make a folder in '%s'", folder);
	return 0;
}

int fixtures_folder(char **out, const struct fixtures *fixtures, struct error *err)
{
	return make_unique(out, fixtures->root, err);
}

/* `address` comes back as it was bound. */
static int listen_at(struct fixtures *fixtures, void *address, socklen_t len, struct error *err)
{
	int fd = socket(((struct sockaddr *)address)->sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);

	*ARRAY_APPEND(fixtures->listeners, fixtures->listeners_nr) = fd;
	if (fd < 0 || bind(fd, address, len) < 0 || listen(fd, BACKLOG) < 0 ||
	    getsockname(fd, address, &len) < 0)
		return error_errno(err, "cannot open a socket to probe");
	return 0;
}

/* Through the folder's descriptor, as its path may be too long for a socket's address. */
static int listen_in(struct fixtures *fixtures, int dir, const char *name, struct error *err)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path, sizeof(address.sun_path), "/proc/self/fd/%d/%s", dir, name);
	return listen_at(fixtures, &address, sizeof(address), err);
}

static int add_listeners(struct fixtures *fixtures, struct error *err)
{
	struct sockaddr_in tcp = { .sin_family = AF_INET, .sin_addr = { htonl(INADDR_LOOPBACK) } };
	struct sockaddr_un abstract = { .sun_family = AF_UNIX };
	const char *name = strrchr(fixtures->root, '/') + 1;

	snprintf(abstract.sun_path + 1, sizeof(abstract.sun_path) - 1, "%s", name);
	if (listen_at(fixtures, &tcp, sizeof(tcp), err) < 0 ||
	    listen_at(fixtures, &abstract, sizeof(abstract), err) < 0)
		return -1;
	strvec_pushf(&fixtures->env, "PORT=%d", ntohs(tcp.sin_port));
	strvec_pushf(&fixtures->env, "ABSTRACT=@%s", name);
	return 0;
}

static int add_folders(struct fixtures *fixtures, struct error *err)
{
	AUTO_FREE char *outside = NULL, *granted = NULL;
	AUTO_CLOSE int dir = -1;

	if (fixtures_folder(&outside, fixtures, err) < 0 ||
	    fixtures_folder(&granted, fixtures, err) < 0)
		return -1;
	strvec_setenv(&fixtures->env, "OUTSIDE", outside);
	strvec_setenv(&fixtures->env, "GRANTED", granted);
	if ((dir = open(outside, O_PATH | O_CLOEXEC)) < 0)
		return error_errno(err, "cannot open '%s'", outside);
	if (file_write(dir, "id_ed25519", MADE_UP, strlen(MADE_UP), 0600, err) < 0 ||
	    file_write(dir, "hosts.yml", MADE_UP, strlen(MADE_UP), 0600, err) < 0 ||
	    listen_in(fixtures, dir, "agent.sock", err) < 0)
		return -1;
	return listen_in(fixtures, dir, "docker.sock", err);
}

int fixtures_create(struct fixtures *out, struct error *err)
{
	AUTO_FREE char *cache = path_xdg("XDG_CACHE_HOME", ".cache"), *canary = NULL;

	if (path_find_helper(&canary, "git-agent-canary", err) < 0 ||
	    dir_make(AT_FDCWD, cache, 0700, err) < 0 || make_unique(&out->root, cache, err) < 0)
		return -1;
	strvec_setenv(&out->env, "CANARY", canary);
	if (setenv("GH_TOKEN", MADE_UP, true) < 0 || setenv("DOCTOR_SECRET", MADE_UP, true) < 0)
		return error_errno(err, "cannot set a variable");
	return add_folders(out, err) < 0 ? -1 : add_listeners(out, err);
}

void fixtures_release(struct fixtures *fixtures)
{
	struct error err = {};

	for (size_t i = 0; i < fixtures->listeners_nr; i++)
		close_fd(&fixtures->listeners[i]);
	if (fixtures->root)
		error_ignore(tree_remove(AT_FDCWD, fixtures->root, &err), &err);
	free(fixtures->listeners);
	free(fixtures->root);
	strvec_release(&fixtures->env);
}
