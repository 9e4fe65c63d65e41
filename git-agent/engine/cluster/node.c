/*
 * A node keeps a bare repository for each coordinator's, which holds bases
 * without their history. In it, have/BASE-COMMIT says that all from BASE to
 * COMMIT is there, and have/latest is the newest such name. have/COMMIT says
 * that a submodule's files are. included/KEY holds the files of .worktreeinclude,
 * and filtered/RUN what filters have made of files; neither is ever an object.
 */
#include <sys/file.h>

#include "git-agent/engine/cluster/cluster.h"
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/paths.h"

struct node {
	struct link link; /* first, for hand_over() */
	json_object *place, *envelope;
	struct job job;
	struct settings settings;
	struct workplace workplace;
	struct repo *repo;
	int folder, included, filtered; /* each holds a lock */
};

static void node_release(struct node *node)
{
	link_release(&node->link);
	json_object_put(node->place);
	json_object_put(node->envelope);
	settings_release(&node->settings);
	job_release(&node->job);
	workplace_release(&node->workplace);
	repo_cleanup(&node->repo);
	close_fd(&node->folder);
	close_fd(&node->included);
	close_fd(&node->filtered);
}

/* Home folders on a cluster are shared and cannot hold overlays, so the cache is the node's. */
static int choose_cache(char **out, const struct node *node, struct error *err)
{
	const char *below = json_get_string(node->envelope, "cache");
	AUTO_FREE char *ours =
		xasprintf("%s/" PACKAGE "-%ld", below ? below : "/var/tmp", (long)getuid());
	struct stat st;

	if (dir_make(AT_FDCWD, ours, 0700, err) < 0)
		return -1;
	if (lstat(ours, &st) < 0 || !S_ISDIR(st.st_mode) || st.st_uid != getuid() ||
	    st.st_mode & 077)
		return error_set(err,
				 "'%s' is not a private folder of this user's; "
				 "set agent.nodeCache to another place",
				 ours);
	*out = path_join(ours, json_get_text(node->place, "node"));
	setenv("XDG_CACHE_HOME", *out, 1);
	return 0;
}

static int write_rules(const struct node *node, const char *name, struct error *err)
{
	const char *rules = json_get_text(node->envelope, name);
	AUTO_FREE char *path = path_join("info", name);

	if (dir_make(node->folder, "info", 0700, err) < 0)
		return -1;
	return file_replace(node->folder, path, rules, strlen(rules), 0600, err);
}

/* Leaves the repository locked, so that what one worker fetches serves those who wait. */
static int open_repository(struct node *node, struct error *err)
{
	AUTO_FREE char *cache = NULL, *path = NULL;
	AUTO(process) init = {};

	if (choose_cache(&cache, node, err) < 0)
		return -1;
	path = xasprintf("%s/repositories/%s", cache, json_get_text(node->envelope, "repository"));
	if (dir_make(AT_FDCWD, path, 0700, err) < 0)
		return -1;
	node->folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (node->folder < 0 || flock(node->folder, LOCK_EX) < 0)
		return error_errno(err, "cannot lock '%s'", path);
	/* Git 3 has other defaults. An older git ignores these, where it would refuse an option. */
	strvec_pushl(&init.env, "GIT_DEFAULT_HASH=sha1", "GIT_DEFAULT_REF_FORMAT=files", NULL);
	strvec_pushl(&init.argv, "git", "init", "--quiet", "--bare", "--template=", path, NULL);
	if (!file_exists(node->folder, "have") && (process_run(&init, NULL, NULL, err) < 0 ||
						   dir_make(node->folder, "have", 0700, err) < 0))
		return -1;
	if (write_rules(node, "exclude", err) < 0 || write_rules(node, "attributes", err) < 0)
		return -1;
	return repo_open(&node->repo, path, err);
}

/* A NULL commit gives the prefix that all markers on this base share. */
static char *marker(const struct node *node, const struct oid *commit)
{
	return xasprintf("have/%s-%s", OID_HEX(&node->job.base), commit ? OID_HEX(commit) : "");
}

static int mark(struct node *node, const struct oid *commit, struct error *err)
{
	AUTO_FREE char *name = marker(node, commit);

	return file_write(node->folder, name, "", 0, 0600, err);
}

static void list_needs(json_object *request, const struct node *node)
{
	const struct oid needed[] = { node->job.base, node->job.parent, node->job.commit,
				      node->job.rival.commit };
	json_object *want = json_set(request, "want", json_object_new_array());
	json_object *have = json_set(request, "have", json_object_new_array());
	AUTO_FREE char *same_base = marker(node, NULL);
	AUTO(strbuf) latest = {};
	AUTO(error) err = {};

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
		AUTO_FREE char *name = marker(node, &needed[i]);

		if (!oid_is_zero(&needed[i]))
			json_append(file_exists(node->folder, name) ? have : want,
				    json_new_string(OID_HEX(&needed[i])));
	}
	if (file_read(&latest, node->folder, "have/latest", KIB, &err) < 0 || !latest.len)
		return;
	json_set_string(request, "like",
			strrchr(latest.buf, '-') ? strrchr(latest.buf, '-') + 1 : NULL);
	if (starts_with(latest.buf, same_base))
		json_append(have, json_new_string(latest.buf + strlen(same_base)));
}

static int declare_shallow(struct node *node, const char *commit, struct error *err)
{
	AUTO(strbuf) shallow = {};

	if (file_read(&shallow, node->folder, "shallow", 64 * MIB, err) < 0 &&
	    err->errnum != ENOENT)
		return -1;
	if (strstr(strbuf_str(&shallow), commit))
		return 0;
	strbuf_addf(&shallow, "%s\n", commit);
	return file_replace(node->folder, "shallow", shallow.buf, shallow.len, 0600, err);
}

static int fetch(struct node *node, struct error *err)
{
	AUTO_PTR(json) request = json_object_new_object();
	AUTO_FREE char *latest = marker(node, &node->job.parent);
	struct oid commit;
	bool has_base;

	list_needs(request, node);
	if (!json_length(json_get(request, "want")))
		return 0;
	has_base = json_length(json_get(request, "have")) > 0;
	if (channel_send(node->link.out, request, err) < 0 ||
	    pack_receive(&node->link.in, node->repo, has_base ? PACK_SMALL : PACK_LARGE, err) < 0 ||
	    declare_shallow(node, OID_HEX(&node->job.base), err) < 0)
		return -1;
	json_for_each(wanted, json_get(request, "want"))
		if (oid_parse(&commit, json_get_string(wanted, "")) && mark(node, &commit, err) < 0)
			return -1;
	return file_replace(node->folder, "have/latest", latest, strlen(latest), 0600, err);
}

static int fetch_modules(struct node *node, struct error *err)
{
	json_get_strings(&node->workplace.modules.commits, node->envelope, "modules");
	strvec_for_each(commit, &node->workplace.modules.commits) {
		AUTO_FREE char *name = path_join("have", commit);

		if (file_exists(node->folder, name))
			continue;
		link_send(&node->link, "module", json_new_string(commit));
		if (pack_receive(&node->link.in, node->repo, PACK_LARGE, err) < 0 ||
		    declare_shallow(node, commit, err) < 0 ||
		    file_write(node->folder, name, "", 0, 0600, err) < 0)
			return -1;
	}
	return 0;
}

/* Opens and locks the folder KIND/NAME unless `name` is NULL, and removes unused others. */
static int keep_only(int *fd, struct node *node, const char *kind, const char *name,
		     struct error *err)
{
	AUTO_CLOSE int above = folder_open_path(node->folder, kind, true);
	AUTO(strvec) names = {};

	if (name && ((*fd = folder_open_path(above, name, true)) < 0 || flock(*fd, LOCK_SH) < 0))
		return error_errno(err, "cannot make '%s/%s' in the cache", kind, name);
	if (dir_list(&names, above, ".", err) < 0)
		return -1;
	strvec_for_each(other, &names) {
		AUTO_CLOSE int unused = folder_open(above, other);

		if (!flock(unused, LOCK_EX | LOCK_NB) && tree_remove(above, other, err) < 0)
			return -1;
	}
	return 0;
}

static int fetch_included(struct node *node, struct error *err)
{
	const char *key = json_get_string(node->envelope, "included");
	AUTO_CLOSE int list = -1;
	AUTO(process) tar = {};

	if (keep_only(&node->included, node, "included", key, err) < 0)
		return -1;
	if (!key)
		return 0;
	tar.dir = node->workplace.included = xasprintf("%s/included/%s", node->repo->git_dir, key);
	if (file_exists(node->included, "whole"))
		return 0;
	link_send(&node->link, "included", json_object_new_boolean(true));
	strvec_pushl(&tar.argv, "tar", "-xf", "-", "-C", "tree", "--no-same-owner",
		     "--no-same-permissions", NULL);
	list = openat(node->included, "included", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
	if (dir_make(node->included, "tree", 0700, err) < 0 ||
	    stream_receive(&node->link.in, list, err) < 0 ||
	    stream_receive_input(&node->link.in, &tar, err) < 0)
		return error_prefix(err, ".worktreeinclude");
	return file_write(node->included, "whole", "", 0, 0600, err);
}

/* A filter's output may depend on more than its input, so it is kept for one run only. */
static int prepare_filters(struct node *node, struct error *err)
{
	AUTO_FREE char *folder = xasprintf("%s/filtered/%s", node->repo->git_dir, node->job.run);
	AUTO_FREE char *self = xasprintf("/proc/%d/exe", getpid());

	setenv("GIT_AGENT_FILTERED", folder, 1);
	setenv("GIT_AGENT_PROGRAM", self, 1);
	return keep_only(&node->filtered, node, "filtered", node->job.run, err);
}

static int hand_over(struct link *link, const struct oid *commit, struct error *err)
{
	struct node *node = (struct node *)link;
	AUTO(strbuf) revisions = {};

	strbuf_addf(&revisions, "%s\n^%s\n", OID_HEX(commit), OID_HEX(&node->job.commit));
	link_send(link, "objects", json_object_new_boolean(true));
	return pack_send(link->out, node->repo, &revisions, err) < 0 ? -1 : mark(node, commit, err);
}

static int settle(struct node *node, struct error *err)
{
	struct workplace *place = &node->workplace;

	if (envelope_open(&node->job, &node->settings, node->envelope, err) < 0 ||
	    open_repository(node, err) < 0 || fetch(node, err) < 0 ||
	    fetch_modules(node, err) < 0 || fetch_included(node, err) < 0 ||
	    prepare_filters(node, err) < 0)
		return -1;
	flock(node->folder, LOCK_UN);
	place->repo = node->repo;
	place->settings = &node->settings;
	place->on_cluster = true;
	if (workplace_equip(place, err) < 0)
		return -1;
	json_set_string(node->place, "backend", place->backend->name);
	json_set_string(node->place, "worktree", place->driver->name);
	link_send(&node->link, "placed", json_object_get(node->place));
	return 0;
}

int cluster_node(void)
{
	AUTO(node)
	node = {
		.link = { .out = STDOUT_FILENO, .hand_over = hand_over },
		.place = json_object_new_object(),
		.folder = -1,
		.included = -1,
		.filtered = -1,
	};
	AUTO(error) err = {};
	AUTO(result) result = {};

	/* Descriptor 0 means "none" to a role's monitor. */
	node.link.in.fd = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 3);
	json_set_string(node.place, "version", PACKAGE_VERSION);
	slurm_describe_place(node.place);
	link_send(&node.link, "hello", json_object_get(node.place));
	if (channel_receive(&node.envelope, &node.link.in, &err) == 0 && !node.envelope)
		return 0;
	if (node.envelope && !settle(&node, &err))
		return worker_serve(&node.workplace, &node.job, &node.link);
	error_prepend(&err, "on node '%s'", json_get_text(node.place, "node"));
	result_set_error(&result, err.message);
	link_send(&node.link, "result", result_to_json(&result));
	return 0;
}
