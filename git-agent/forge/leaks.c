#include "git-agent/forge/leaks.h"

#include "git-agent/ledger/refs.h"
#include "lib/credentials.h"
#include "lib/text.h"
#include "worktree/repo/change.h"
#include "worktree/repo/shown.h"

#define FINDS_SHOWN 5
#define FINGERPRINT_DIGITS 12

/* What is being read. The order is that of the scan, so a value is found in the result first. */
enum stage {
	STAGE_RESULT,
	STAGE_RECORD,
	STAGE_BASE
};

struct scan {
	const struct leak_search *search;
	enum stage stage;
	struct strvec bases;
	json_object *read;  /* the set of blobs' ids */
	json_object *finds; /* by the value's hash: its first `place`, and `in_result` */
};

static struct scan scan_new(const struct leak_search *search)
{
	return (struct scan){ search, .read = json_object_new_object(),
			      .finds = json_object_new_object() };
}

static void scan_release(struct scan *scan)
{
	strvec_release(&scan->bases);
	json_object_put(scan->read);
	json_object_put(scan->finds);
}

/* A file or a message, of which `window` holds the part that is not finished with. */
struct passage {
	struct scan *scan;
	const char *place;
	struct strbuf window;
	size_t next;	       /* where in the window the search goes on */
	size_t counted, lines; /* so many lines end before `counted` */
};

static void passage_release(struct passage *passage)
{
	strbuf_release(&passage->window);
}

static void count_lines(struct passage *passage, size_t end)
{
	const char *text = strbuf_str(&passage->window);

	for (; passage->counted < end; passage->counted++)
		passage->lines += text[passage->counted] == '\n';
}

static void note(struct passage *passage, const struct credential *credential)
{
	struct scan *scan = passage->scan;
	struct oid id = oid_of_blob(credential->value, strlen(credential->value));
	const char *hash = OID_HEX(&id);
	AUTO_FREE char *fingerprint = xstrndup(hash, FINGERPRINT_DIGITS);
	json_object *find;

	if (scan->stage == STAGE_BASE) {
		json_object_object_del(scan->finds, hash);
		return;
	}
	if (json_get(scan->finds, hash) ||
	    (scan->search->allowed && strvec_has(scan->search->allowed, fingerprint)))
		return;
	count_lines(passage, credential->start);
	find = json_set(scan->finds, hash, json_object_new_object());
	json_set_bool(find, "in_result", scan->stage == STAGE_RESULT);
	json_set_stringf(find, "place", "%s in %s, line %zu (fingerprint %s)", credential->kind,
			 passage->place, passage->lines + 1, fingerprint);
}

/* Notes what starts before `end`. */
static void search_window(struct passage *passage, size_t end)
{
	struct credential found;

	while (credential_find(&found, strbuf_str(&passage->window), passage->window.len,
			       passage->next) &&
	       found.start < end) {
		note(passage, &found);
		passage->next = found.end;
	}
	passage->next = MAX(passage->next, end);
}

/* What starts near the end of a piece may go on in the next, so it waits. */
static int take_piece(const struct blob_piece *piece, void *data, UNUSED struct error *err)
{
	struct passage *passage = data;
	size_t done;

	strbuf_add(&passage->window, piece->data, piece->len);
	if (passage->window.len < MIB)
		return 0;
	search_window(passage, passage->window.len - CREDENTIAL_MAX);
	done = passage->window.len - 2 * CREDENTIAL_MAX;
	count_lines(passage, done);
	strbuf_drop_front(&passage->window, done);
	passage->next -= done;
	passage->counted -= done;
	return 0;
}

static void scan_text(struct scan *scan, const char *place, const char *text)
{
	AUTO(passage) passage = { scan, place };

	strbuf_addstr(&passage.window, text);
	search_window(&passage, passage.window.len);
}

static int scan_file(struct scan *scan, const char *owner, const struct change *file,
		     struct error *err)
{
	struct repo *repo = scan->search->repo;
	const char *id = OID_HEX(&file->new_id);
	struct credential in_name;
	bool telling = credential_find(&in_name, file->path, strlen(file->path), 0);
	AUTO_FREE char *name = text_quote_path(telling ? "a file named after a key" : file->path);
	AUTO_FREE char *place = xasprintf("%s, %s", owner, name);
	AUTO(passage) passage = { scan, place };

	if (telling)
		note(&passage, &in_name);
	/* What a partial clone lacks of a base, no role has read. */
	if (file->new_mode == MODE_SUBMODULE || json_get(scan->read, id) ||
	    (scan->stage == STAGE_BASE && !object_is_stored(repo, &file->new_id)))
		return 0;
	json_set_bool(scan->read, id, true);
	if (blob_read(repo, &file->new_id, 0, take_piece, &passage, err) < 0)
		return -1;
	search_window(&passage, passage.window.len);
	return 0;
}

static bool is_settled(const struct scan *scan)
{
	return scan->stage == STAGE_BASE && !json_object_object_length(scan->finds);
}

/* A file is read whole. What it had before is an earlier commit's find, or is in a base. */
static int scan_change(struct scan *scan, const char *owner, const struct oid *from,
		       const struct oid *to, struct error *err)
{
	AUTO(changes) changes = {};

	if (changes_list(&changes, scan->search->repo, from, to, err) < 0)
		return -1;
	for (size_t i = 0; i < changes.nr && !is_settled(scan); i++)
		if (changes.v[i].new_mode && scan_file(scan, owner, &changes.v[i], err) < 0)
			return -1;
	return 0;
}

static int read_commit(struct commit_info *commit, struct oid *id, struct repo *repo,
		       const char *hex, struct error *err)
{
	if (!oid_parse(id, hex))
		return error_set(err, "'%s' is not the id of a commit", hex);
	return repo_read_commit(commit, repo, id, err);
}

static bool is_record(const struct commit_info *commit)
{
	return starts_with(commit->message, RECORD_SUBJECT) &&
	       !strstr(commit->message, RUN_TRAILER);
}

/*
 * NULL where the whole tree is new. The oldest commit of a shallow clone has lost its parent, and
 * a run's first record has the base for one, with which it shares no file.
 */
static const struct oid *predecessor(struct repo *repo, const struct commit_info *commit)
{
	AUTO(commit_info) parent = {};
	AUTO(error) unreadable = {};

	if (!object_is_stored(repo, &commit->first_parent) ||
	    repo_read_commit(&parent, repo, &commit->first_parent, &unreadable) < 0)
		return NULL;
	return is_record(commit) == is_record(&parent) ? &commit->first_parent : NULL;
}

static int scan_commit(struct scan *scan, const char *hex, struct error *err)
{
	AUTO(commit_info) commit = {};
	AUTO_FREE char *owner = NULL, *message = NULL;
	struct oid id;

	if (read_commit(&commit, &id, scan->search->repo, hex, err) < 0)
		return -1;
	owner = is_record(&commit) ? xstrdup("the record") : xasprintf("commit %.12s", hex);
	message = xasprintf("the message of %s", owner);
	scan_text(scan, message, commit.message);
	return scan_change(scan, owner, predecessor(scan->search->repo, &commit), &id, err);
}

/* What `tip` has and the bases lack. `option` is for git rev-list. */
static int list_commits(struct strvec *commits, const struct scan *scan, const char *tip,
			const char *option, struct error *err)
{
	AUTO(process) git = {};
	AUTO(strbuf) input = {}, output = {};

	strbuf_addf(&input, "%s\n", tip);
	strvec_for_each(base, &scan->bases)
		strbuf_addf(&input, "^%s\n", base);
	repo_git_plain(&git, scan->search->repo);
	strvec_pushl(&git.argv, "rev-list", "--topo-order", option, "--stdin", NULL);
	if (process_run(&git, &input, &output, err) < 0)
		return -1;
	strvec_split(commits, strbuf_str(&output), "\n");
	return 0;
}

/* What an executor merged from a shown ref counts as a base. */
static int add_merged_bases(struct scan *scan, const char *tip, struct error *err)
{
	struct repo *repo = scan->search->repo;
	AUTO(strvec) merges = {}, refs = {};

	if (list_commits(&merges, scan, tip, "--merges", err) < 0 ||
	    (merges.nr && shown_list(&refs, repo, err) < 0))
		return -1;
	strvec_for_each(hex, &merges) {
		AUTO(commit_info) merge = {};
		struct oid id;

		if (read_commit(&merge, &id, repo, hex, err) < 0)
			return -1;
		for (size_t i = 1; i < merge.parents_nr && strstr(merge.message, RUN_TRAILER);
		     i++) {
			const struct oid *parent = &merge.parents[i];

			if (!strvec_has(&scan->bases, OID_HEX(parent)) &&
			    shown_reach(repo, &refs, parent))
				strvec_push(&scan->bases, OID_HEX(parent));
		}
	}
	return 0;
}

/* Scans a tip's history if it belongs to the stage. */
static int scan_tip(struct scan *scan, const char *tip, struct error *err)
{
	AUTO(commit_info) commit = {};
	AUTO(strvec) commits = {};
	struct oid id;

	if (read_commit(&commit, &id, scan->search->repo, tip, err) < 0)
		return -1;
	if (is_record(&commit) != (scan->stage == STAGE_RECORD))
		return 0;
	if (add_merged_bases(scan, tip, err) < 0 ||
	    list_commits(&commits, scan, tip, "--reverse", err) < 0)
		return -1;
	strvec_for_each(hex, &commits)
		if (scan_commit(scan, hex, err) < 0)
			return -1;
	return 0;
}

static int refuse(const struct scan *scan, struct error *err)
{
	AUTO(strbuf) list = {};
	bool in_result = false;
	size_t count = 0;

	json_for_each_member(hash, find, scan->finds) {
		in_result |= json_get_bool(find, "in_result", true);
		if (++count <= FINDS_SHOWN)
			strbuf_addf(&list, "    %s\n", json_get_text(find, "place"));
	}
	if (count > FINDS_SHOWN)
		strbuf_addf(&list, "    and %zu more\n", count - FINDS_SHOWN);
	return error_usage(
		err,
		"this would publish what looks like a secret:\n%s"
		"If it is real, revoke it. %s\n"
		"If it is harmless, give --allow-secret FINGERPRINT.",
		list.buf,
		in_result ? "Then take it out of the work, or start a new run."
			  : "The result itself has none, and --no-ledger publishes only that.");
}

/* Takes back the finds that a base has too, and fails if any is left. */
static int conclude(struct scan *scan, struct error *err)
{
	scan->stage = STAGE_BASE;
	json_object_put(scan->read);
	scan->read = json_object_new_object();
	strvec_for_each(hex, &scan->bases) {
		struct oid base;

		if (!is_settled(scan) && oid_parse(&base, hex) &&
		    scan_change(scan, hex, NULL, &base, err) < 0)
			return -1;
	}
	return is_settled(scan) ? 0 : refuse(scan, err);
}

int leaks_check_commits(const struct leak_search *search, const struct strvec *tips,
			const struct strvec *known, struct error *err)
{
	AUTO(scan) scan = scan_new(search);

	strvec_extend(&scan.bases, known);
	for (; scan.stage < STAGE_BASE; scan.stage++)
		strvec_for_each(tip, tips)
			if (scan_tip(&scan, tip, err) < 0)
				return error_prefix(err, "cannot scan for secrets");
	return conclude(&scan, err);
}

int leaks_check_text(const struct leak_search *search, const char *place, const char *text,
		     struct error *err)
{
	AUTO(scan) scan = scan_new(search);
	AUTO(error) unborn = {};
	struct oid head;

	scan_text(&scan, place, text);
	if (!repo_resolve(&head, search->repo, "HEAD", &unborn))
		strvec_push(&scan.bases, OID_HEX(&head));
	return conclude(&scan, err);
}
