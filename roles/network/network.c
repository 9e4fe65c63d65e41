#include "roles/network/network.h"

#include "lib/process.h"
#include "roles/network/service.h"

static const char *const loopback[] = { "localhost", "127.0.0.1", "::1", "0.0.0.0" };

static_assert(SANDBOX_PORTS_MAX + 4 <= PROCESS_FDS, "the network process gets every listener");

struct network {
	struct process process;
	struct channel channel;
};

struct launch {
	const struct network_spec *spec;
	int channel;
};

static int run_service(void *data)
{
	const struct launch *launch = data;

	service_run(launch->spec, launch->channel);
}

int network_start(struct network **out, const struct network_spec *spec, struct error *err)
{
	AUTO_PTR(network) network = NULL;
	AUTO_CLOSE int theirs = -1;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return error_errno(err, "cannot make a socket pair");
	theirs = ends[1];
	network = xcalloc(1, sizeof(*network));
	network->channel.fd = ends[0];
	/* Ctrl-C must not end it before it has reported. */
	network->process = (struct process){
		.new_session = true,
		.fd = { theirs, spec->proxy_listener, spec->gateway_listener, spec->sockets },
	};
	for (size_t i = 0; i < spec->forwards_nr; i++)
		network->process.fd[PROCESS_FDS - 1 - i] = spec->forwards[i].listener;
	if (process_fork(&network->process, run_service, &(struct launch){ spec, theirs }, err) < 0)
		return -1;
	*out = steal(network);
	return 0;
}

struct channel *network_channel(struct network *network)
{
	return &network->channel;
}

void network_stop(struct network *network)
{
	shutdown(network->channel.fd, SHUT_WR);
}

void network_free(struct network *network)
{
	if (!network)
		return;
	process_release(&network->process);
	channel_release(&network->channel);
	free(network);
}

static bool is_named(const char *host, const struct strvec *rules)
{
	AUTO_FREE char *bracketed = xasprintf("[%s]", host);

	strvec_for_each(rule, rules) {
		const char *rest = after_prefix(rule, *rule == '[' ? bracketed : host);

		if (rest && (!*rest || *rest == ':'))
			return true;
	}
	return false;
}

/* The names of the sandbox's own loopback, except those that a rule grants on the host. */
static void add_own_hosts(struct strvec *hosts, const struct strvec *rules)
{
	for (size_t i = 0; i < ARRAY_SIZE(loopback); i++)
		if (!is_named(loopback[i], rules))
			strvec_push(hosts, loopback[i]);
}

void network_add_java_options(struct strvec *env, const char *options)
{
	const char *earlier = strvec_getenv(env, "JAVA_TOOL_OPTIONS");
	AUTO_FREE char *all = xasprintf("%s%s%s", earlier ?: "", earlier ? " " : "", options);

	strvec_setenv(env, "JAVA_TOOL_OPTIONS", all);
}

static void set_java_options(struct strvec *env, int port, bool grants_loopback)
{
	AUTO(strbuf) options = {};

	/* Maven goes by the JVM's settings only when told to, in the words of 3.9 and of 3.10. */
	strbuf_addstr(&options, "-Daether.connector.http.useSystemProperties=true "
				"-Daether.transport.apache.useSystemProperties=true ");
	strbuf_addf(&options, "-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d ", port);
	strbuf_addf(&options, "-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%d", port);
	/* The JVM keeps all of loopback away from a proxy unless this list is empty. */
	if (grants_loopback)
		strbuf_addstr(&options, " -Dhttp.nonProxyHosts=");
	network_add_java_options(env, options.buf);
}

void network_environment(struct strvec *env, int proxy_port, const struct strvec *rules)
{
	AUTO_FREE char *proxy = xasprintf("http://127.0.0.1:%d", proxy_port), *exceptions = NULL;
	AUTO(strvec) own_hosts = {};

	add_own_hosts(&own_hosts, rules);
	exceptions = strvec_join(&own_hosts, ",");
	strvec_setenv(env, "http_proxy", proxy);
	strvec_setenv(env, "HTTP_PROXY", proxy);
	strvec_setenv(env, "https_proxy", proxy);
	strvec_setenv(env, "HTTPS_PROXY", proxy);
	strvec_setenv(env, "no_proxy", exceptions);
	strvec_setenv(env, "NO_PROXY", exceptions);
	/* These make a runtime print a notice, so they are set only if a host is allowed. */
	if (!rules->nr)
		return;
	strvec_setenv(env, "NODE_USE_ENV_PROXY", "1");
	strvec_setenv(env, "YARN_HTTP_PROXY", proxy);
	strvec_setenv(env, "YARN_HTTPS_PROXY", proxy);
	set_java_options(env, proxy_port, own_hosts.nr < ARRAY_SIZE(loopback));
}
