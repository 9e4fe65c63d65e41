#include "git-agent/ledger/ledger.h"

#include "git-agent/ledger/branch.h"
#include "git-agent/ledger/journal.h"
#include "git-agent/ledger/review.h"

#define MATCHES_SHOWN 5
#define SUFFIX_MIN 4

int record_read(struct run **out, struct repo *repo, const struct oid *commit, const char *id,
		struct error *err)
{
	AUTO_PTR(run) run = NULL;
	AUTO(strbuf) text = {};

	if (repo_read_file(&text, repo, commit, RECORD_FILE, RECORD_MAX, err) < 0 ||
	    record_parse(&run, text.buf, text.len, err) < 0)
		return error_prefix(err, "run %s", id);
	if (strcmp(run->id, id) != 0)
		return error_set(err, "run %s: its ref holds the record of run %s", id, run->id);
	*out = steal(run);
	return 0;
}

static void offer(struct run_refs *runs, const char *part, const char *id, struct oid commit)
{
	struct run_ref *run;

	if (!run_id_is_valid(id) || (part && !starts_with(id, part) &&
				     !(ends_with(id, part) && strlen(part) >= SUFFIX_MIN)))
		return;
	run = ARRAY_APPEND(runs->v, runs->nr);
	*run = (struct run_ref){ .commit = commit };
	memcpy(run->id, id, strlen(id));
}

static int newest_first(const void *a, const void *b)
{
	return strcmp(((const struct run_ref *)b)->id, ((const struct run_ref *)a)->id);
}

/* Journals first: a run that ends meanwhile has its ref before it loses its journal. */
int ledger_list(struct run_refs *out, struct repo *repo, const char *part, struct error *err)
{
	AUTO(strvec) journals = {}, live = {};
	AUTO(refs) refs = {};

	journal_list(&journals, repo);
	strvec_for_each(id, &journals)
		if (!journal_is_empty(repo, id))
			strvec_push(&live, id);
	if (refs_load(&refs, repo, LEDGER_REFS, err) < 0)
		return -1;
	strvec_for_each(id, &live)
		offer(out, part, id, (struct oid){});
	json_object_object_foreach(refs.by_name, name, hex) {
		const char *id = name + strlen(LEDGER_REFS);
		struct oid commit;

		if (!strvec_has(&live, id) && oid_parse(&commit, json_get_string(hex, "")))
			offer(out, part, id, commit);
	}
	if (out->nr)
		qsort(out->v, out->nr, sizeof(*out->v), newest_first);
	return 0;
}

void run_refs_release(struct run_refs *runs)
{
	free(runs->v);
}

int ledger_load(struct stored_run *out, struct repo *repo, const struct run_ref *ref,
		struct error *err)
{
	bool alive = journal_is_alive(repo, ref->id);
	AUTO(journal_state) journal = {};

	journal_read(&journal, repo, ref->id);
	out->commit = ref->commit;
	if (oid_is_zero(&out->commit) &&
	    refs_read(&out->commit, repo, LEDGER_REFS, ref->id, err) < 0)
		return -1;
	if (journal.run) {
		out->live = alive || journal_is_alive(repo, ref->id);
		if (!out->live)
			journal_state_close_run(&journal);
		out->run = steal(journal.run);
		return 0;
	}
	if (oid_is_zero(&out->commit))
		return 0;
	return record_read(&out->run, repo, &out->commit, ref->id, err);
}

static int ambiguous(const struct run_refs *runs, const char *part, struct error *err)
{
	AUTO(strbuf) list = {};

	for (size_t i = 0; i < runs->nr && i <= MATCHES_SHOWN; i++)
		strbuf_addf(&list, "\n    %s", i < MATCHES_SHOWN ? runs->v[i].id : "...");
	return error_usage(err, "'%s' could be any of these runs:%s", part, list.buf);
}

/* Each of these leaves `out` empty if it finds nothing. */
static int locate_by_id(struct run_ref *out, struct repo *repo, const char *name, struct error *err)
{
	AUTO(run_refs) runs = {};

	if (ledger_list(&runs, repo, name, err) < 0)
		return -1;
	for (size_t i = 0; i < runs.nr; i++)
		if (!name || runs.nr == 1 || !strcmp(runs.v[i].id, name)) {
			*out = runs.v[i];
			return 0;
		}
	if (runs.nr)
		return ambiguous(&runs, name, err);
	return 0;
}

static int search_records(struct run_ref *out, struct repo *repo, const char *branch,
			  struct error *err)
{
	AUTO(run_refs) runs = {};

	if (ledger_list(&runs, repo, NULL, err) < 0)
		return -1;
	for (size_t i = 0; i < runs.nr && !*out->id; i++) {
		AUTO(stored_run) stored = {};

		if (error_ignore(ledger_load(&stored, repo, &runs.v[i], err), err) && stored.run &&
		    text_equal(stored.run->branch, branch))
			*out = runs.v[i];
	}
	return 0;
}

/* Any commit can carry a run's trailer, so the run must also list the commit as accepted. */
static bool is_disowned(struct repo *repo, const struct run_ref *ref, const struct oid *tip)
{
	AUTO(stored_run) stored = {};
	AUTO(error) unreadable = {};

	return !ledger_load(&stored, repo, ref, &unreadable) &&
	       !(stored.run && review_find_original(repo, stored.run, tip));
}

/* The tip says which run made it, unless the branch is gone or has the user's commits on top. */
static int locate_by_branch(struct run_ref *out, struct repo *repo, const char *name,
			    struct error *err)
{
	const char *branch = starts_with(name, BRANCH_REFS) ? name + strlen(BRANCH_REFS) : name;
	AUTO_FREE char *id = NULL;
	struct oid tip;

	if (!branch_name_is_valid(branch))
		return 0;
	if (refs_read(&tip, repo, BRANCH_REFS, branch, err) < 0)
		return -1;
	/* A mistyped id is not worth reading every record for. */
	if (oid_is_zero(&tip) && run_id_is_valid(branch))
		return 0;
	id = commit_run_id(repo, &tip);
	if (id && run_id_is_valid(id) && locate_by_id(out, repo, id, err) < 0)
		return -1;
	if (*out->id && is_disowned(repo, out, &tip))
		*out = (struct run_ref){};
	return *out->id ? 0 : search_records(out, repo, branch, err);
}

static int not_found(const char *name, struct error *err)
{
	if (!name)
		return error_usage(err,
				   "this repository has no runs yet; 'git agent run' makes one");
	return error_usage(err, "there is no run '%s'; 'git agent list' shows those there are",
			   name);
}

int ledger_locate(struct run_ref *out, struct repo *repo, const char *name, struct error *err)
{
	*out = (struct run_ref){};
	if (name && !*name)
		return not_found(name, err);
	if ((!name || !strchr(name, '/')) && locate_by_id(out, repo, name, err) < 0)
		return -1;
	if (name && !*out->id && locate_by_branch(out, repo, name, err) < 0)
		return -1;
	return *out->id ? 0 : not_found(name, err);
}

static int find_run(struct stored_run *out, struct repo *repo, const char *name, bool as_stored,
		    struct error *err)
{
	struct run_ref ref;

	if (ledger_locate(&ref, repo, name, err) < 0 || ledger_load(out, repo, &ref, err) < 0)
		return -1;
	if (!out->run)
		return not_found(name, err);
	return as_stored || out->live ? 0 : review_see(out->run, repo, NULL, err);
}

static int find(struct stored_run *out, struct repo *repo, const char *name, bool as_stored,
		struct error *err)
{
	const char *slash = name ? strrchr(name, '/') : NULL;
	const char *candidate = slash ? slash + 1 : name;
	AUTO_FREE char *run = slash ? xstrndup(name, slash - name) : NULL;
	struct oid branch = {};

	if (!candidate || !candidate_id_is_valid(candidate))
		return find_run(out, repo, name, as_stored, err);
	/* A review branch may itself be called "fix/2.3". */
	if (slash && branch_name_is_valid(name) &&
	    refs_read(&branch, repo, BRANCH_REFS, name, err) < 0)
		return -1;
	if (!oid_is_zero(&branch))
		return find_run(out, repo, name, as_stored, err);
	if (find_run(out, repo, run, as_stored, err) < 0)
		return -1;
	out->candidate = run_find_candidate(out->run, candidate);
	if (!out->candidate)
		return error_usage(err, "run %s has no candidate %s; 'git agent show' lists them",
				   out->run->id, candidate);
	return 0;
}

int ledger_find(struct stored_run *out, struct repo *repo, const char *name, struct error *err)
{
	return find(out, repo, name, false, err);
}

int ledger_find_as_stored(struct stored_run *out, struct repo *repo, const char *name,
			  struct error *err)
{
	return find(out, repo, name, true, err);
}

void stored_run_release(struct stored_run *stored)
{
	run_free(stored->run);
	*stored = (struct stored_run){};
}
