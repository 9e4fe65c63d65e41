#include "roles/network/proxy.h"

#include "lib/common.h"

#define HALF_CLOSED_MS (5 * 60 * 1000)

/* A large pipe is faster, but a user's pipes share a quota, so only a busy flow gets one. */
#define LARGE_PIPE MIB
#define LARGE_AFTER (8 * MIB)

struct flow {
	int from, to, pipe[2];
	size_t queued, moved;
	bool drop, ended;
};

static void flow_release(struct flow *flow)
{
	close_fd(&flow->pipe[0]);
	close_fd(&flow->pipe[1]);
}

static ssize_t move(int from, int to, size_t len)
{
	return splice(from, NULL, to, NULL, len, SPLICE_F_MOVE | SPLICE_F_NONBLOCK);
}

static bool must_wait(void)
{
	return errno == EAGAIN || errno == EINTR;
}

static bool fill(struct flow *flow)
{
	char dropped[4 * KIB];
	ssize_t got = flow->drop ? read(flow->from, dropped, sizeof(dropped))
				 : move(flow->from, flow->pipe[1], LARGE_PIPE);

	if (got < 0)
		return must_wait();
	if (!got) {
		flow->ended = true;
		shutdown(flow->to, SHUT_WR);
	}
	if (flow->moved < LARGE_AFTER && (flow->moved += got) >= LARGE_AFTER)
		fcntl(flow->pipe[1], F_SETPIPE_SZ, (int)LARGE_PIPE);
	flow->queued = flow->drop ? 0 : got;
	return true;
}

static bool step(struct flow *flow)
{
	ssize_t sent;

	if (!flow->queued && !fill(flow))
		return false;
	if (!flow->queued)
		return true;
	sent = move(flow->pipe[0], flow->to, flow->queued);
	if (sent < 0)
		return must_wait();
	flow->queued -= sent;
	return true;
}

static struct pollfd awaited(const struct flow *flow)
{
	if (flow->queued)
		return (struct pollfd){ .fd = flow->to, .events = POLLOUT };
	return (struct pollfd){ .fd = flow->ended ? -1 : flow->from, .events = POLLIN };
}

static bool prepare(struct flow *flow)
{
	return !fcntl(flow->from, F_SETFL, O_NONBLOCK) &&
	       (flow->drop || !pipe2(flow->pipe, O_CLOEXEC));
}

static void relay(int client, int server, bool drop)
{
	AUTO(flow) up = { .from = client, .to = server, .pipe = { -1, -1 }, .drop = drop };
	AUTO(flow) down = { .from = server, .to = client, .pipe = { -1, -1 } };

	if (!prepare(&up) || !prepare(&down))
		return;
	while (!down.ended || !(up.ended || drop)) {
		struct pollfd ready[] = { awaited(&up), awaited(&down) };
		int timeout = up.ended || down.ended ? HALF_CLOSED_MS : -1;

		if (TEMP_FAILURE_RETRY(poll(ready, ARRAY_SIZE(ready), timeout)) <= 0)
			return;
		/* A server that stopped reading may still have an answer on its way. */
		if (ready[0].revents && !step(&up)) {
			up.ended = true;
			up.queued = 0;
			shutdown(server, SHUT_WR);
		}
		if (ready[1].revents && !step(&down))
			return;
	}
}

void relay_tunnel(int client, int server)
{
	relay(client, server, false);
}

void relay_response(int client, int server)
{
	relay(client, server, true);
}
