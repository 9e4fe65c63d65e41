/* The job that gathers what the manifest's `observe` names. A source that fails says so. */
#include "git-agent/worker/work.h"
#include "lib/file.h"
#include "lib/http.h"
#include "lib/text.h"
#include "worktree/policy/files.h"
#include "worktree/repo/paths.h"

#define SOURCE_MAX (64 * KIB)
#define HTTP_SECONDS 30

static void add_text(json_object *entry, const char *key, const struct strbuf *text)
{
	json_set(entry, key, json_new_bytes(text->buf, MIN(text->len, SOURCE_MAX)));
	if (text->len > SOURCE_MAX)
		json_set_bool(entry, "truncated", true);
}

/* Observations go to planners, so an observer sees what a planner sees: no hidden paths. */
static int look(struct role_result *out, struct worker *worker, const char *command, size_t number,
		struct error *err)
{
	AUTO_FREE char *name = xasprintf("observer-%zu", number);
	AUTO_FREE char *shell = xstrdup(command);
	struct role_def def = { .shell = shell };
	struct role_call call = { .kind = ROLE_OBSERVER, .def = &def };

	return worker_visit(out, worker, &call, &worker->job->commit, name, err);
}

static int observe_shell(json_object *entry, struct worker *worker, const char *command,
			 size_t number, struct error *err)
{
	AUTO(role_result) role = {};

	json_set_string(entry, "type", "shell");
	json_set_string(entry, "command", command);
	if (look(&role, worker, command, number, err) < 0)
		return -1;
	json_set_int(entry, "exit", role.exit);
	add_text(entry, "stdout", &role.out);
	add_text(entry, "stderr", &role.errors);
	if (role.end != ROLE_PASSED && role.end != ROLE_EXITED)
		json_set_string(entry, "error", role.reason);
	return 0;
}

static void add_content(json_object *entry, const struct strbuf *text)
{
	add_text(entry, "content", text);
	json_set_int(entry, "bytes", (int64_t)MIN(text->len, SOURCE_MAX));
}

/* No link is followed, so what is read is the very file that the user approved. */
static int read_untracked(struct strbuf *out, struct worker *worker, const char *path,
			  struct error *err)
{
	const char *top = worker->place->on_cluster ? NULL : worker->place->repo->top;
	AUTO_PTR(policy) policy = NULL;
	AUTO_CLOSE int root = -1, folder = -1, fd = -1;
	struct stat st;

	if (policy_compile(&policy, &worker->settings->config.policy, NULL, err) < 0)
		return -1;
	if (!policy_is_visible(policy, path))
		return error_set(err, "'%s' is hidden", path);
	if (!top)
		return error_set(err, "'%s' is untracked, and the checkout is not here", path);
	if ((root = folder_open(AT_FDCWD, top)) < 0 ||
	    (folder = folder_open_parent(root, path, false)) < 0 ||
	    (fd = openat(folder, path_name(path), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)) <
		    0)
		return error_errno(err, "cannot read '%s'", path);
	if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return error_set(err, "'%s' is not a regular file", path);
	while (out->len <= SOURCE_MAX && fd_read_some(out, fd) > 0)
		continue;
	secrets_strike(&worker->secrets, out);
	return 0;
}

static void observe_untracked(json_object *entry, struct worker *worker, const char *path)
{
	AUTO_FREE char *normal = normalize_path(path);
	AUTO(strbuf) text = {};
	AUTO(error) err = {};

	json_set_string(entry, "type", "file");
	json_set_string(entry, "path", path);
	if (read_untracked(&text, worker, normal, &err) < 0)
		json_set_string(entry, "error", err.message);
	else
		add_content(entry, &text);
}

/* The file is read in a sandbox, where a symlink can lead to nothing of the host's. */
static int observe_file(json_object *entry, struct worker *worker, const char *path, size_t number,
			struct error *err)
{
	AUTO(role_result) role = {};
	AUTO(strbuf) command = {};

	json_set_string(entry, "type", "file");
	json_set_string(entry, "path", path);
	strbuf_addf(&command, "exec head -c %zu -- ", SOURCE_MAX + 1);
	text_add_shell_word(&command, path);
	if (look(&role, worker, command.buf, number, err) < 0)
		return -1;
	strbuf_rtrim(&role.errors);
	if (role.end != ROLE_PASSED) {
		json_set_string(entry, "error", role.errors.len ? role.errors.buf : role.reason);
		return 0;
	}
	add_content(entry, &role.out);
	return 0;
}

static void add_response(json_object *entry, const struct http_response *response)
{
	json_object *headers;

	json_set_int(entry, "status", response->status);
	headers = json_set(entry, "headers", json_object_new_object());
	strvec_for_each(line, &response->headers) {
		AUTO_FREE char *name = xstrndup(line, strcspn(line, ":"));

		/* The observation is stored and published, and a cookie is a credential. */
		if (text_is_utf8(name, strlen(name)) && strcmp(name, "set-cookie") != 0)
			json_set_string(headers, name, http_header(&response->headers, name));
	}
	add_text(entry, "body", &response->body);
	json_set_int(entry, "bytes", (int64_t)response->body.len);
	if (response->truncated)
		json_set_bool(entry, "truncated", true);
}

static void observe_http(json_object *entry, json_object *source)
{
	json_object *given = json_get_object(source, "headers");
	AUTO(strvec) headers = {};
	AUTO(http_response) response = {};
	AUTO(error) err = {};
	struct http_request request = {
		.url = json_get_text(source, "http"),
		.method = json_get_string(source, "method"),
		.headers = &headers,
		.timeout = json_get_number(source, "timeout", HTTP_SECONDS),
		.max_body = SOURCE_MAX,
	};

	json_set_string(entry, "type", "http");
	json_set_string(entry, "url", request.url);
	json_set_string(entry, "method", request.method ? request.method : "GET");
	if (given) {
		json_object_object_foreach(given, name, value)
			strvec_pushf(&headers, "%s: %s", name, json_get_text(value, ""));
	}
	if (http_fetch(&response, &request, &err) < 0)
		json_set_string(entry, "error", err.message);
	else
		add_response(entry, &response);
}

int work_observe(struct worker *worker, struct error *err)
{
	json_object *output = worker->result.output = json_object_new_object();
	json_object *entries = json_set(output, "sources", json_object_new_array());

	json_for_each(source, worker->settings->observe) {
		json_object *entry = json_append(entries, json_object_new_object());
		const char *shell = json_get_string(source, "shell");
		const char *file = json_get_string(source, "file");

		if ((shell && observe_shell(entry, worker, shell, json_length(entries), err) < 0) ||
		    (file && observe_file(entry, worker, file, json_length(entries), err) < 0))
			return -1;
		if (json_get(source, "untracked"))
			observe_untracked(entry, worker, json_get_text(source, "untracked"));
		if (json_get(source, "http") && !worker_was_stopped(worker))
			observe_http(entry, source);
	}
	return 0;
}
