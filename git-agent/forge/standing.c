/* What the remote has where a run is to go, and whether that may be replaced. */
#include "git-agent/forge/kinds.h"
#include "git-agent/forge/publish.h"
#include "git-agent/ledger/branch.h"
#include "git-agent/ledger/review.h"
#include "worktree/repo/merge.h"

static bool have_same_files(struct repo *repo, const struct oid *one, const struct oid *other)
{
	AUTO(error) missing = {};
	struct oid ones, others;

	return !repo_tree_of(&ones, repo, one, &missing) &&
	       !repo_tree_of(&others, repo, other, &missing) && oid_equal(&ones, &others);
}

static bool was_merged(const struct requests *ended, const struct oid *tip)
{
	for (size_t i = 0; i < ended->nr; i++)
		if (ended->v[i].merged && oid_equal(&ended->v[i].commit, tip))
			return true;
	return false;
}

/* Fetches what the remote's branch has. `left` becomes the value of the topic's ref, or zero. */
static int download(struct oid *left, const struct publication *it, const struct oid *theirs,
		    struct error *err)
{
	const struct remote *remote = &it->outlet.remote;
	const char *topic_ref = it->topic ? remote_topic_ref(remote, it->branch) : NULL;
	AUTO(strbuf) names = {};

	*left = topic_ref ? refs_get(&remote->refs, topic_ref, "") : (struct oid){};
	if (!repo_has_object(it->repo, theirs))
		strbuf_addf(&names, BRANCH_REFS "%s\n", it->branch);
	if (topic_ref && !repo_has_object(it->repo, left))
		strbuf_addf(&names, "%s\n", topic_ref);
	/* Only the files of another run's commit matter, and its history may be long. */
	return remote_download(remote, it->repo, &names,
			       oid_equal(left, theirs) && !ends_with(topic_ref, it->stored.run->id),
			       err);
}

/* Keeps the signatures that someone has given the commits there. */
static int build_on_copy(struct oid *tip, struct repo *repo, const struct candidate *original,
			 const struct oid *copy, struct error *err)
{
	struct replayed replayed = { .commit = *copy };

	if (oid_equal(copy, &original->commit) || !repo_is_ancestor(repo, &original->commit, tip))
		return 0;
	if (!oid_equal(tip, &original->commit) &&
	    replay_commits(&replayed, repo, &original->commit, tip, copy, false, err) < 0)
		return -1;
	if (seal_is_copy(repo, &replayed.commit, tip))
		*tip = replayed.commit;
	return 0;
}

static int refuse(const struct publication *it, struct error *err)
{
	const char *remote = it->outlet.remote.name, *parent = it->outlet.parent.name;
	AUTO_FREE char *fork =
		parent ? xasprintf(" --remote %s --upstream %s", remote, parent) : NULL;

	if (!it->request.json)
		return error_set(
			err,
			"'%s' on '%s' has work that this would overwrite, so nothing was "
			"pushed\nDelete that branch if it is done with, or choose another %s.",
			it->branch, remote, it->topic ? "--topic" : "--branch");
	return error_set(err,
			 "someone has added to '%s' on '%s', so nothing was pushed\n"
			 "Go on from their commits with 'git agent resume --from-review --request "
			 "%" PRId64 "%s', and publish that; or merge %s first.",
			 it->branch, remote, it->request.number, fork ?: "", it->request.url);
}

int publication_find_standing(enum standing *out, struct oid *tip, const struct publication *it,
			      const struct requests *ended, struct error *err)
{
	const struct run *run = it->stored.run;
	struct oid theirs = refs_get(&it->outlet.remote.refs, BRANCH_REFS, it->branch), left;
	const struct candidate *original;
	bool is_spent;

	*tip = run->commit;
	*out = STANDING_OWN;
	if (oid_is_zero(&theirs))
		return 0;
	if (download(&left, it, &theirs, err) < 0)
		return -1;
	if (repo_is_ancestor(it->repo, &theirs, tip))
		return 0;
	if ((original = review_find_original(it->repo, run, &theirs)))
		return build_on_copy(tip, it->repo, original, &theirs, err);
	is_spent = was_merged(ended, &theirs) || seal_is_copy(it->repo, &theirs, &left);
	/* A branch whose request has ended may no longer merge, though its files are the same. */
	if (it->topic && !(is_spent && ended->nr) && have_same_files(it->repo, &theirs, tip))
		*out = STANDING_SAME;
	else if (is_spent)
		*out = STANDING_SPENT;
	else
		return refuse(it, err);
	return 0;
}

/* `began` is NULL for a run that began on no branch, as in most CI jobs. */
static const char *usual_target(struct repo *repo, const char *remote, const char *began)
{
	AUTO_FREE char *current = began ? NULL : branch_named_by(repo, "HEAD");
	const char *followed = remote_followed(repo, remote, began ?: current);

	if (began)
		return followed ?: began;

	if (followed && !branch_has_agent_name(followed))
		return followed;
	return after_prefix(getenv("GITHUB_REF") ?: "", BRANCH_REFS) ?: getenv("CI_COMMIT_BRANCH");
}

/* Whether a branch of the upstream is known to have all that the run began with. */
static bool has_start(const struct publication *it, const char *branch)
{
	const struct run *run = it->stored.run;
	const struct oid *start = run_is_dirty(run) ? &run->head : &run->base;
	const struct remote *upstream = it->outlet.upstream;
	struct oid tip = refs_get(&upstream->refs, BRANCH_REFS, branch);
	AUTO_FREE char *tracking = xasprintf("refs/remotes/%s/%s", upstream->name, branch);
	AUTO(error) unknown = {};

	return (repo_has_object(it->repo, &tip) ||
		!repo_resolve(&tip, it->repo, tracking, &unknown)) &&
	       repo_is_ancestor(it->repo, start, &tip);
}

int publication_find_target(char **out, struct publication *it, struct error *err)
{
	struct remote *upstream = it->outlet.upstream;
	const char *began = it->stored.run->base_branch;
	const char *wanted = it->target ?: usual_target(it->repo, upstream->name, began);
	AUTO_PTR(json) project = NULL;
	struct oid tip;

	if (!upstream->refs.by_name && remote_list(upstream, it->repo, err) < 0)
		return -1;
	tip = refs_get(&upstream->refs, BRANCH_REFS, wanted ?: "");
	if (!oid_is_zero(&tip) && (upstream->forge.fork || strcmp(wanted, it->branch) != 0)) {
		*out = xstrdup(wanted);
		return 0;
	}
	if (it->target)
		return error_usage(err, "'%s' has no branch '%s' to merge into; check --target",
				   upstream->name, it->target);
	if (forge_call(&project, &upstream->forge, "GET", NULL, err, "%s", upstream->forge.url) < 0)
		return -1;
	*out = xstrdup(json_get_text(project, "default_branch"));
	if (began && oid_is_zero(&tip) && !has_start(it, *out))
		return error_usage(
			err,
			"the run began on '%s', which '%s' lacks, so a request would bring "
			"that branch's commits too\nPush it first, or name a --target.",
			wanted, upstream->name);
	return 0;
}
