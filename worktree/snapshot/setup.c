/* Running the set-up in a snapshot that we hold alone, and learning from that. */
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/paths.h"
#include "worktree/snapshot/copy.h"
#include "worktree/snapshot/driver.h"
#include "worktree/snapshot/snapshot.h"

static void setup_call_release(struct setup_call *call)
{
	worktree_cleanup(&call->worktree);
	footprint_release(&call->footprint);
	strvec_release(&call->reached);
}

static int give_git_dir(const struct worktree *worktree, int tree, struct error *err)
{
	const struct snapshot *snapshot = worktree->snapshot;
	AUTO_CLOSE int data = -1, git_dir = -1;

	if (gitdir_write(snapshot->tree, &snapshot->gitdir, &snapshot->commit, NULL,
			 &snapshot->outputs, err) < 0 ||
	    folder_open_root(&data, snapshot->entry.data, err) < 0)
		return -1;
	git_dir = folder_open(tree, ".git");
	return copy_entry(data, git_dir, "index", err);
}

/* Tracked files are put back after the set-up, as if it had removed them itself. */
static int take_hidden_away(struct worktree *worktree, int tree, struct error *err)
{
	AUTO(strvec) masked = {};
	AUTO_CLOSE int layer = -1;

	if (view_open(&worktree->view, worktree->snapshot, true, err) < 0 ||
	    paths_load(&masked, worktree->view.folder, "masked", err) < 0 ||
	    folder_open_root(&layer, worktree->view.layer, err) < 0)
		return -1;
	worktree->lender.head = worktree->view.head;
	strvec_for_each(path, &masked)
		if (path_remove(tree, path, err) < 0)
			return -1;
	return copy_path(layer, tree, ".git", err);
}

static int start(struct setup_call *call, struct snapshot *snapshot, struct error *err)
{
	const struct setup_spec *setup = snapshot->spec.setup;
	AUTO_FREE char *views = path_join(snapshot->entry.data, "views");
	AUTO_CLOSE int tree = -1;

	if (folder_open_root(&tree, snapshot->tree, err) < 0 ||
	    worktree_open_in_place(&call->worktree, snapshot, err) < 0 ||
	    (snapshot->without_hidden ? take_hidden_away(call->worktree, tree, err)
				      : give_git_dir(call->worktree, tree, err)) < 0 ||
	    (!snapshot->gitdir.relocated &&
	     gitdir_write_alternates(tree, call->worktree->lender.store, err) < 0) ||
	    setup->run(call, setup->data, err) < 0)
		return -1;
	process_release(&call->worktree->lender.packer);
	fchmod(tree, ACCESSPERMS & ~(S_IWGRP | S_IWOTH));
	return tree_remove(tree, ".git", err) < 0 ? -1 : tree_remove(AT_FDCWD, views, err);
}

/* What is learnt from a run on top of earlier output adds to what was known. */
static void learn(struct snapshot *snapshot, struct setup_call *call)
{
	AUTO_PTR(json) earlier = steal(snapshot->lessons);
	json_object *lessons = snapshot->lessons = json_object_new_object();
	AUTO(strvec) hosts = {};

	json_get_strings(&hosts, earlier, "hosts");
	strvec_for_each(host, &call->reached)
		if (!strvec_has(&hosts, host))
			strvec_push(&hosts, host);
	json_set(lessons, "hosts", json_new_strings(&hosts));
	json_set(lessons, "toolchain",
		 toolchain_describe(&call->footprint, snapshot->spec.setup->granted,
				    json_get(earlier, "toolchain")));
	json_set_bool(lessons, "used_history",
		      json_get_bool(earlier, "used_history", false) ||
			      worktree_used_history(call->worktree));
	json_set_string(lessons, "tags", snapshot->gitdir.tags.hex);
	json_set_bool(lessons, "private",
		      json_get_bool(earlier, "private", false) || call->private);
	if (!earlier)
		snapshot->inputs.whole = true;
	footprint_merge(&snapshot->inputs, &call->footprint);
}

int setup_run(bool *trusted, struct snapshot *snapshot, const struct changes *on_top,
	      struct error *err)
{
	AUTO(setup_call) call = { .on_top = on_top,
				  .of_candidate = snapshot->spec.run,
				  .without_hidden = snapshot->without_hidden };

	if (start(&call, snapshot, err) < 0)
		return -1;
	*trusted = !on_top || (!call.failed &&
			       inputs_were_tracked(&snapshot->inputs, &call.footprint, on_top));
	if (!on_top) {
		json_replace(&snapshot->lessons, NULL);
		footprint_release(&snapshot->inputs);
	}
	learn(snapshot, &call);
	return 0;
}

void snapshot_list_hosts(struct strvec *hosts, const struct snapshot *snapshot)
{
	json_get_strings(hosts, snapshot->lessons, "hosts");
}

bool snapshot_is_private(const struct snapshot *snapshot)
{
	return json_get_bool(snapshot->lessons, "private", false);
}

const struct strvec *snapshot_outputs(const struct snapshot *snapshot)
{
	return &snapshot->outputs;
}

const char *snapshot_tree(const struct snapshot *snapshot)
{
	return snapshot->tree;
}

int snapshot_inputs(const struct footprint **out, struct snapshot *snapshot, struct error *err)
{
	*out = &snapshot->inputs;
	return snapshot->spec.setup ? inputs_load(snapshot, err) : 0;
}
