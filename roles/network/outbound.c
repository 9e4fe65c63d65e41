#include "roles/network/proxy.h"

#include "lib/text.h"
#include "roles/network/wire.h"

/* libcurl speaks to the proxy, be it HTTP or SOCKS, and leaves us the socket. */
static int open_tunnel(struct outbound *out, const struct curl *curl, CURL *easy,
		       const struct url *url, const char *proxy, struct error *err)
{
	AUTO_FREE char *target = xasprintf(
		strchr(url->host, ':') ? "http://[%s]:%d" : "http://%s:%d", url->host, url->port);
	char failure[CURL_ERROR_SIZE];
	curl_socket_t fd = CURL_SOCKET_BAD;
	CURLcode code;

	curl_prepare(curl, easy, target, proxy, failure);
	curl->easy_setopt(easy, CURLOPT_HTTPPROXYTUNNEL, 1L);
	curl->easy_setopt(easy, CURLOPT_CONNECT_ONLY, 1L);
	code = curl->easy_perform(easy);
	curl->easy_setopt(easy, CURLOPT_ERRORBUFFER, NULL);
	if (code)
		return error_set(err, "%s", curl_failure(curl, code, failure));
	curl->easy_getinfo(easy, CURLINFO_ACTIVESOCKET, &fd);
	out->fd = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	if (out->fd < 0 || fcntl(out->fd, F_SETFL, 0) < 0)
		return error_errno(err, "cannot take over the connection");
	wire_tune(out->fd, DIAL_SILENCE_SECONDS);
	return 0;
}

static char *basic_authorization(const char *userinfo)
{
	AUTO_FREE char *pair = xasprintf("%s%s", userinfo, strchr(userinfo, ':') ? "" : ":");
	AUTO_FREE char *plain = url_decode(pair);
	AUTO(strbuf) encoded = {};

	base64_encode(&encoded, plain, strlen(plain));
	return xasprintf("Proxy-Authorization: Basic %s", strbuf_str(&encoded));
}

/* Many proxies refuse CONNECT to port 80, so plain requests go to them as they are. */
static int open_chain(struct outbound *out, const struct curl *curl, CURL *easy,
		      const struct url *url, const char *setting, bool tunnel, struct error *err)
{
	AUTO_FREE char *text = xasprintf("%s%s", strstr(setting, "://") ? "" : "http://", setting);
	AUTO(destination) destination = {};
	AUTO(url) proxy = {};

	if (!strncasecmp(text, "https:", strlen("https:")))
		return error_set(err,
				 "an https:// proxy is not supported; use its http:// address");
	if (tunnel || !strncasecmp(text, "socks", strlen("socks")))
		return open_tunnel(out, curl, easy, url, text, err);
	if (!url_parse(&proxy, text))
		return error_set(err, "its setting is not a URL");
	out->to_proxy = true;
	if (proxy.userinfo)
		out->authorization = basic_authorization(proxy.userinfo);
	destination_resolve(&destination, &proxy);
	return destination_dial(&out->fd, &destination, &proxy, err);
}

int outbound_open(struct outbound *out, struct service *service, const struct url *url,
		  const struct destination *destination, bool tunnel, struct error *err)
{
	const char *proxy = url_user_proxy(url);
	CURL *easy;
	int result;

	if (!proxy)
		return destination_dial(&out->fd, destination, url, err);
	if (service_take_handle(&easy, service, err) < 0)
		return -1;
	result = open_chain(out, &service->curl, easy, url, proxy, tunnel, err);
	service->curl.easy_cleanup(easy);
	/* The role reads this message, and libcurl quotes a setting that it cannot parse. */
	if (result < 0 && strchr(err->message, '@'))
		return error_set(err, "the host's own proxy: its setting is not a URL");
	return result < 0 ? error_prefix(err, "the host's own proxy") : 0;
}

void outbound_release(struct outbound *outbound)
{
	close_fd(&outbound->fd);
	free(outbound->authorization);
}
