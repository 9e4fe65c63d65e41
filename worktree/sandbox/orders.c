#include "worktree/sandbox/orders.h"

#include <netinet/in.h>
#include <netinet/tcp.h>

#include "lib/file.h"

#define LISTS_MAX (256 * MIB)
/* The descriptors that go with the orders: the streams, then these. */
#define PACKET_LISTS ORDERS_STREAMS
#define PACKET_TALLY (ORDERS_STREAMS + 1)
#define PACKET_FOOTPRINT (ORDERS_STREAMS + 2)
#define PACKET_FDS (ORDERS_STREAMS + 3)

union packet_control {
	struct cmsghdr header;
	char space[CMSG_SPACE(MAX(PACKET_FDS, REPORT_FDS) * sizeof(int))];
};

/* A packet starts with a bit for each slot of `fds` that is filled. */
static bool packet_send(int channel, const void *data, size_t len, const int *fds, int slots)
{
	unsigned filled = 0;
	struct iovec parts[] = { { &filled, sizeof(filled) }, { (void *)data, len } };
	union packet_control control = { .space = {} };
	struct msghdr packet = { .msg_iov = parts, .msg_iovlen = ARRAY_SIZE(parts) };
	size_t size = 0;

	for (int i = 0; i < slots; i++) {
		if (fds[i] < 0)
			continue;
		filled |= 1U << i;
		memcpy(control.space + CMSG_LEN(size), &fds[i], sizeof(int));
		size += sizeof(int);
	}
	if (filled) {
		control.header.cmsg_len = CMSG_LEN(size);
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		packet.msg_control = &control;
		packet.msg_controllen = CMSG_SPACE(size);
	}
	return TEMP_FAILURE_RETRY(sendmsg(channel, &packet, MSG_NOSIGNAL)) >= 0;
}

static bool packet_receive(int channel, void *data, size_t len, int *fds, int slots)
{
	unsigned filled = 0;
	struct iovec parts[] = { { &filled, sizeof(filled) }, { data, len } };
	union packet_control control = { .space = {} };
	struct msghdr packet = { .msg_iov = parts,
				 .msg_iovlen = ARRAY_SIZE(parts),
				 .msg_control = &control,
				 .msg_controllen = sizeof(control) };
	ssize_t got = TEMP_FAILURE_RETRY(recvmsg(channel, &packet, MSG_CMSG_CLOEXEC));
	size_t at = CMSG_LEN(0);

	for (int i = 0; i < slots; i++) {
		fds[i] = -1;
		if (!(filled & (1U << i)) || at >= control.header.cmsg_len)
			continue;
		memcpy(&fds[i], control.space + at, sizeof(int));
		at += sizeof(int);
	}
	return got == (ssize_t)(sizeof(filled) + len) &&
	       !(packet.msg_flags & (MSG_TRUNC | MSG_CTRUNC));
}

/* The lists travel in a file, each string after the number of its list. */
int orders_send(int channel, const struct orders *orders, struct error *err)
{
	AUTO(strbuf) lists = {};
	AUTO_CLOSE int file = -1;
	int fds[PACKET_FDS];

	for (int i = 0; i < ORDERS_LISTS; i++) {
		strvec_for_each(item, &orders->list[i]) {
			strbuf_addch(&lists, (char)i);
			strbuf_add(&lists, item, strlen(item) + 1);
		}
	}
	if (fd_from_memory(&file, lists.buf, lists.len, err) < 0)
		return -1;
	memcpy(fds, orders->stream, sizeof(orders->stream));
	fds[PACKET_LISTS] = file;
	fds[PACKET_FOOTPRINT] = orders->footprint;
	fds[PACKET_TALLY] =
		orders->settings.limits.tally.fd ? orders->settings.limits.tally.fd : -1;
	if (!packet_send(channel, &orders->settings, sizeof(orders->settings), fds, PACKET_FDS))
		return error_errno(err, "cannot hand the sandbox its command");
	return 0;
}

int orders_receive(struct orders *orders, int channel, struct error *err)
{
	AUTO(strbuf) lists = {};
	AUTO_CLOSE int file = -1;
	int fds[PACKET_FDS];

	if (!packet_receive(channel, &orders->settings, sizeof(orders->settings), fds, PACKET_FDS))
		return error_set(err, "git-agent-shim got no command from a git-agent of its own "
				      "version; install git-agent again");
	memcpy(orders->stream, fds, sizeof(orders->stream));
	file = fds[PACKET_LISTS];
	orders->footprint = fds[PACKET_FOOTPRINT];
	orders->settings.limits.tally.fd = fds[PACKET_TALLY] < 0 ? 0 : fds[PACKET_TALLY];
	if (fd_read_all(&lists, file, LISTS_MAX, err) < 0)
		return error_prefix(err, "cannot read the command");
	for (size_t at = 0; at < lists.len; at += strlen(lists.buf + at + 1) + 2)
		strvec_push(&orders->list[(unsigned char)lists.buf[at] % ORDERS_LISTS],
			    lists.buf + at + 1);
	return 0;
}

void orders_release(struct orders *orders)
{
	for (int i = 0; i < ORDERS_LISTS; i++)
		strvec_release(&orders->list[i]);
}

bool orders_needs_mounts(const struct orders *orders)
{
	return orders->settings.root || orders->list[ORDERS_OVERLAYS].nr ||
	       orders->list[ORDERS_SEALED].nr;
}

const struct namespace_kind namespace_kinds[] = {
	{ "pid", CLONE_NEWPID },
	{ "mnt", CLONE_NEWNS },
	{ "net", CLONE_NEWNET },
	{ "ipc", CLONE_NEWIPC },
};

ino_t orders_namespace(int i)
{
	AUTO_FREE char *path = xasprintf("/proc/self/ns/%s", namespace_kinds[i].name);
	struct stat st;

	return stat(path, &st) ? 0 : st.st_ino;
}

char *orders_file_identity(const char *path)
{
	struct stat st;

	if (stat(path, &st))
		return NULL;
	return xasprintf("%ju:%ju", (uintmax_t)st.st_dev, (uintmax_t)st.st_ino);
}

int sandbox_listen_here(int *fd, int *port, struct error *err)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_port = htons(*port),
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	socklen_t len = sizeof(address);
	AUTO_CLOSE int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);

	/* Pacing, as BBR does it, only slows a loopback down. Every user may choose Reno. */
	setsockopt(listener, IPPROTO_TCP, TCP_CONGESTION, "reno", strlen("reno"));
	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (listener < 0 || bind(listener, (struct sockaddr *)&address, len) < 0 ||
	    listen(listener, SOMAXCONN) < 0 ||
	    getsockname(listener, (struct sockaddr *)&address, &len) < 0)
		return error_errno(err, "cannot listen on port %d", *port);
	*port = ntohs(address.sin_port);
	*fd = steal_fd(&listener);
	return 0;
}

int sandbox_take_socket(int channel, int family)
{
	int fd = -1;

	if (packet_send(channel, &family, sizeof(family), NULL, 0))
		packet_receive(channel, &family, sizeof(family), &fd, 1);
	return fd;
}

bool orders_lend_socket(int channel)
{
	AUTO_CLOSE int fd = -1;
	int family;

	if (!packet_receive(channel, &family, sizeof(family), NULL, 0))
		return false;
	fd = socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0);
	return packet_send(channel, &family, sizeof(family), &fd, 1);
}

void report_send(int channel, const struct shim_report *report, const int *fds)
{
	packet_send(channel, report, sizeof(*report), fds, fds ? REPORT_FDS : 0);
}

void report_receive(struct shim_report *report, int *fds, int channel)
{
	if (!packet_receive(channel, report, sizeof(*report), fds, fds ? REPORT_FDS : 0))
		*report = (struct shim_report){ .kind = REPORT_NONE };
	report->refusal[sizeof(report->refusal) - 1] = '\0';
}
