/*
 * A project's git dependencies. The user's own git clones one outside the sandbox, with whatever
 * key or credential helper it has, and a role can only fetch from that clone.
 */
#include "lib/file.h"
#include "lib/http.h"
#include "lib/parallel.h"
#include "lib/process.h"
#include "lib/text.h"
#include "roles/network/proxy.h"

#define REQUEST_MAX (16 * MIB)
#define QUOTED_MAX 400

static void begin_git(struct process *git)
{
	strvec_push(&git->argv, "git");
	repo_unset_variables(&git->env);
	git->dir = "/";
}

static int clone_once(struct service *service, const char *folder, const char *url,
		      struct error *err)
{
	AUTO(process) git = { .fd = { [1] = PROCESS_NULL } };
	HOLD(&service->mirror_lock);

	if (file_exists(AT_FDCWD, folder))
		return 0;
	begin_git(&git);
	strvec_pushl(&git.env, "GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=ssh:https:http", NULL);
	strvec_pushl(&git.argv, "clone", "--quiet", "--bare", "--template=", "--", url, folder,
		     NULL);
	return process_run(&git, NULL, NULL, err);
}

/* git's own server for HTTP, which writes its headers and body straight to the role. */
static int run_backend(struct wire *client, const char *folder, bool lists, struct error *err)
{
	AUTO(process) git = { .fd = { [1] = client->fd, [2] = PROCESS_NULL } };
	AUTO(strbuf) body = {}, head = {};

	if (wire_read_whole(client, &body, REQUEST_MAX, err) < 0)
		return -1;
	begin_git(&git);
	strvec_pushl(&git.argv, "-c", "uploadpack.allowAnySHA1InWant", "-c",
		     "uploadpack.allowFilter", "http-backend", NULL);
	strvec_pushl(&git.env, "GIT_HTTP_EXPORT_ALL=1", "GIT_PROJECT_ROOT", "CONTENT_LENGTH",
		     "QUERY_STRING=service=git-upload-pack",
		     "CONTENT_TYPE=application/x-git-upload-pack-request", NULL);
	strvec_pushf(&git.env, "REQUEST_METHOD=%s", lists ? "GET" : "POST");
	strvec_pushf(&git.env, "PATH_TRANSLATED=%s/%s", folder,
		     lists ? "info/refs" : "git-upload-pack");
	strvec_pushf(&git.env, "HTTP_CONTENT_ENCODING=%s",
		     http_header(&client->headers, "content-encoding") ?: "");
	strvec_pushf(&git.env, "HTTP_GIT_PROTOCOL=%s",
		     http_header(&client->headers, "git-protocol") ?: "");
	strbuf_addstr(&head, "HTTP/1.1 200 OK\r\nConnection: close\r\n");
	wire_send(client->fd, NULL, &head);
	return process_capture(&git, &body, NULL, NULL, err);
}

void mirror_serve(struct service *service, struct wire *client, const struct url *url)
{
	const struct guard *guard = service->spec->guard;
	const struct strvec *repositories = &guard->registries->repositories;
	size_t number = strtoul(url->target + 1, NULL, 10);
	AUTO_FREE char *folder = xasprintf("%s/mirror-%zu.git", guard->scratch, number),
		       *shown = NULL;
	AUTO(decision) decision = { .rule = xstrdup("registries"),
				    .reason = xstrdup("the project depends on it") };
	AUTO(error) err = {};

	if (number >= repositories->nr ||
	    !text_count_matches(url->target,
				"^/[0-9]+(\\.git)?/*(info/refs\\?service=)?git-upload-pack$")) {
		proxy_refuse(
			client, HTTP_FORBIDDEN,
			"only the git repositories that the project names can be fetched, and none pushed to");
		return;
	}
	shown = url_without_secrets(repositories->v[number]);
	reporter_action(&service->reporter, shown, &decision);
	if (clone_once(service, folder, repositories->v[number], &err) < 0 ||
	    run_backend(client, folder, strchr(url->target, '?'), &err) < 0) {
		AUTO_FREE char *said = text_one_line(err.message, QUOTED_MAX);
		AUTO_FREE char *trouble = xasprintf("cannot fetch %s: %s", shown, said);

		proxy_fail(service, client, trouble);
	}
}
