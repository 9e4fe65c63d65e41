/*
 * The user's clean and smudge filters, for a node. git there starts `git agent worker WAY NAME
 * PATH` as the filter. The worker is waiting for git then, so that process can use its line:
 *
 *	node	{"filter": {"way", "name", "module"}}, and two streams: the path and the input
 *	here	{"filtered": {"error"}}, and unless there is an error, the output as a stream
 *	node	{"received": true}
 *
 * The node keeps each output, and its other jobs take it from there.
 */
#include <sys/file.h>

#include "git-agent/engine/cluster/cluster.h"
#include "lib/path.h"
#include "worktree/repo/host.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/cache.h"

static int read_input(int *copy, struct cache_key *key, struct error *err)
{
	AUTO(strbuf) piece = {};

	if (cache_open_unnamed(copy, err) < 0)
		return -1;
	for (; fd_read_some(&piece, STDIN_FILENO) > 0; strbuf_setlen(&piece, 0)) {
		SHA1Update(&key->sum, (const uint8_t *)piece.buf, piece.len);
		if (fd_write_all(*copy, piece.buf, piece.len, err) < 0)
			return -1;
	}
	return 0;
}

static int exchange(int output, json_object *request, const char *path, int input,
		    struct error *err)
{
	AUTO(link) home = { .in.fd = RELAY_IN, .out = RELAY_OUT };
	AUTO_PTR(json) answer = NULL;
	AUTO_CLOSE int name = -1;
	int result;

	if (fd_from_memory(&name, path, strlen(path), err) < 0)
		return -1;
	link_send(&home, "filter", json_object_get(request));
	if (stream_send(home.out, name, err) < 0 || stream_send(home.out, input, err) < 0)
		return -1;
	/* An order to stop is for the worker, and is sent again afterwards. */
	do {
		json_replace(&answer, NULL);
		if (channel_receive(&answer, &home.in, err) < 0)
			return -1;
	} while (json_get(answer, "stop"));
	if (!answer)
		return error_set(err, "the coordinator is gone");
	result = json_get(answer, "filtered.error")
			 ? error_set(err, "%s", json_get_text(answer, "filtered.error"))
			 : stream_receive(&home.in, output, err);
	link_send(&home, "received", json_object_new_boolean(true));
	return result;
}

/* The lock keeps two jobs from asking for the same, and two filters of one job off its line. */
static int fetch_output(int folder, const char *key, json_object *request, const char *path,
			int input, struct error *err)
{
	AUTO_CLOSE int lock = openat(folder, "lock", O_WRONLY | O_CREAT | O_CLOEXEC, 0600),
		       output = -1;

	if (flock(lock, LOCK_EX) < 0)
		return error_errno(err, "cannot lock the node's cache");
	if (file_exists(folder, key))
		return 0;
	output = openat(folder, "new", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (output >= 0 && exchange(output, request, path, input, err) < 0)
		return -1;
	if (output < 0 || renameat(folder, "new", folder, key) < 0)
		return error_errno(err, "cannot write to the node's cache");
	return 0;
}

int filter_ask(const char *way, const char *name, const char *path, struct error *err)
{
	AUTO_PTR(json) request = json_object_new_object();
	AUTO_CLOSE int folder = -1, input = -1, output = -1;
	const char *cache = getenv("GIT_AGENT_FILTERED");
	struct cache_key key;

	if (!cache)
		return error_usage(err, "only git on a cluster's node runs this");
	json_set_string(request, "way", way);
	json_set_string(request, "name", name);
	json_set_string(request, "module", getenv("GIT_AGENT_MODULE"));
	cache_key_init(&key);
	cache_key_add(&key, json_compact(request));
	cache_key_add(&key, path);
	if (folder_open_root(&folder, cache, err) < 0 || read_input(&input, &key, err) < 0 ||
	    (!file_exists(folder, cache_key_end(&key)) &&
	     fetch_output(folder, key.hex, request, path, input, err) < 0))
		return -1;
	output = openat(folder, key.hex, O_RDONLY | O_CLOEXEC);
	return fd_write_file(STDOUT_FILENO, output, err);
}

/*
 * git runs a filter only between a file and a blob. So each request gets a repository of its
 * own, in which every path has that filter and no other conversion.
 */
struct scratch {
	struct repo *repo; /* the user's */
	const char *name;
	char *folder;
};

static void scratch_release(struct scratch *scratch)
{
	AUTO(error) err = {};

	if (scratch->folder)
		error_ignore(tree_remove(AT_FDCWD, scratch->folder, &err), &err);
	free(scratch->folder);
}

static int scratch_make(struct scratch *scratch, struct error *err)
{
	AUTO(strbuf) attributes = {}, head = {};
	AUTO_FREE char *cache = NULL;
	AUTO_CLOSE int root = -1;

	if (cache_folder(&cache, err) < 0)
		return -1;
	scratch->folder = path_join(cache, "filter-XXXXXX");
	if (!mkdtemp(scratch->folder))
		return error_errno(err, "cannot make a folder in '%s'", cache);
	strbuf_addstr(&head, "ref: refs/heads/main\n");
	strbuf_addf(&attributes, "* filter=%s -text -ident !eol !working-tree-encoding\n",
		    scratch->name);
	if (folder_open_root(&root, scratch->folder, err) < 0 ||
	    path_write(root, "HEAD", &head, err) < 0 || dir_make(root, "objects", 0700, err) < 0 ||
	    dir_make(root, "refs", 0700, err) < 0)
		return -1;
	return path_write(root, "info/attributes", &attributes, err);
}

static void scratch_command(struct process *git, const struct scratch *scratch)
{
	AUTO_FREE char *required = xasprintf("filter.%s.required", scratch->name);

	host_git_command(git, scratch->repo, scratch->folder, "index");
	strvec_setenv(&git->env, "GIT_DIR", scratch->folder);
	strvec_push(&git->env, "GIT_OBJECT_DIRECTORY");
	strvec_push(&git->argv, "-c");
	strvec_pushf(&git->argv, "%s=%d", required,
		     repo_config_bool(scratch->repo, required, false));
}

static int run_filter(int output, struct repo *repo, json_object *request, const char *path,
		      int input, struct error *err)
{
	bool clean = !strcmp(json_get_text(request, "way"), "clean");
	AUTO(scratch) scratch = { repo, json_get_text(request, "name") };
	AUTO(process) store = { .fd = { input } }, show = { .fd[1] = output };
	AUTO_FREE char *as_path = xasprintf("--path=%s", path);
	AUTO(strbuf) id = {};

	if (!path_is_allowed(path, MODE_FILE))
		return error_set(err, "git refuses the path '%s'", path);
	if (scratch_make(&scratch, err) < 0)
		return -1;
	lseek(input, 0, SEEK_SET);
	scratch_command(&store, &scratch);
	strvec_pushl(&store.argv, "-c", "core.looseCompression=0", "hash-object", "-w", "--stdin",
		     clean ? as_path : "--no-filters", NULL);
	if (host_git_run(&store, NULL, &id, err) < 0)
		return -1;
	strbuf_rtrim(&id);
	scratch_command(&show, &scratch);
	strvec_pushl(&show.argv, "cat-file", clean ? "blob" : "--filters", id.buf,
		     clean ? NULL : as_path, NULL);
	return host_git_run(&show, NULL, NULL, err);
}

int filter_answer(struct link *node, struct repo *repo, json_object *request, struct error *err)
{
	AUTO_CLOSE int name = -1, input = -1, output = -1;
	AUTO_PTR(json) answer = json_object_new_object(), receipt = NULL;
	AUTO(strbuf) path = {};
	AUTO(error) failure = {};

	if (cache_open_unnamed(&name, err) < 0 || cache_open_unnamed(&input, err) < 0 ||
	    cache_open_unnamed(&output, err) < 0 || stream_receive(&node->in, name, err) < 0 ||
	    stream_receive(&node->in, input, err) < 0)
		return -1;
	lseek(name, 0, SEEK_SET);
	if (fd_read_all(&path, name, PATH_MAX, &failure) < 0 ||
	    run_filter(output, repo, request, strbuf_str(&path), input, &failure) < 0)
		json_set_string(answer, "error", failure.message);
	link_send(node, "filtered", json_object_get(answer));
	if (!failure.message && stream_send(node->out, output, err) < 0)
		return -1;
	/* Anything that we sent before this could end up in the filter's buffer. */
	return channel_receive(&receipt, &node->in, err);
}
