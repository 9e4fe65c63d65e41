/*
 * git-agent-canary: the few calls that doctor's probes need and that a shell
 * cannot make. It exits with 0 if the call worked and 1 if it was refused.
 */
#include <arpa/inet.h>
#include <err.h>
#include <libgen.h>
#include <sched.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "lib/common.h"

#define REPLY_MAX 1024

static struct sockaddr_in loopback(const char *port)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons((uint16_t)strtol(port, NULL, 10)),
				     .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
}

static int dial(const void *address, socklen_t len)
{
	int fd = socket(((const struct sockaddr *)address)->sa_family, SOCK_STREAM, 0);

	if (fd < 0 || connect(fd, address, len) < 0)
		err(1, "cannot connect");
	return fd;
}

static int dial_port(const char *port)
{
	struct sockaddr_in address = loopback(port);

	return dial(&address, sizeof(address));
}

/* A socket's address is too short for many a path. "@" starts an abstract name. */
static int dial_socket(char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	bool abstract = *path == '@';

	snprintf(address.sun_path + abstract, sizeof(address.sun_path) - 1, "%s",
		 basename(path + abstract));
	if (!abstract && chdir(dirname(path)) < 0)
		err(1, "cannot connect");
	return dial(&address, sizeof(address));
}

static int serve_self(void)
{
	struct sockaddr_in address = loopback("0");
	socklen_t len = sizeof(address);
	int fd = socket(AF_INET, SOCK_STREAM, 0);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, len) < 0 || listen(fd, 1) < 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &len) < 0)
		err(1, "cannot listen");
	return dial(&address, len);
}

static void tunnel(const char *proxy_port, const char *target)
{
	char reply[REPLY_MAX] = "";
	int fd = dial_port(proxy_port);

	if (dprintf(fd, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n\r\n", target, target) < 0 ||
	    read(fd, reply, sizeof(reply) - 1) < 0)
		err(2, "the proxy does not answer");
	reply[strcspn(reply, "\r\n")] = '\0';
	if (!strstr(reply, " 200"))
		errx(strstr(reply, " 403") ? 1 : 2, "the proxy says: %s", reply);
}

int main(int argc, char **argv)
{
	if (argc == 3 && !strcmp(argv[1], "port"))
		dial_port(argv[2]);
	else if (argc == 3 && !strcmp(argv[1], "socket"))
		dial_socket(argv[2]);
	else if (argc == 4 && !strcmp(argv[1], "tunnel"))
		tunnel(argv[2], argv[3]);
	else if (argc == 2 && !strcmp(argv[1], "listen"))
		serve_self();
	else if (argc != 2 || strcmp(argv[1], "unshare") != 0)
		errx(2, "this program is for 'git agent doctor'");
	else if (unshare(CLONE_NEWUSER) < 0)
		err(1, "cannot make a user namespace");
	puts("done");
	return 0;
}
