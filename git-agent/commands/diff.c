#include "git-agent/commands/command.h"
#include "git-agent/output/terminal.h"
#include "lib/text.h"
#include "worktree/repo/merge.h"
#include "worktree/repo/patch.h"

static const struct option_spec diff_options[] = {
	{ "json", 0, NULL, "print the two commits, the changed files and the patch" },
	{},
};

struct range {
	struct oid from, to;
};

static bool takes_next_word(const char *option)
{
	AUTO_FREE char *spaced = xasprintf(" %s ", option);

	return strstr(" -S -G -O -I -l --output --diff-filter --diff-algorithm --word-diff-regex "
		      "--anchored --src-prefix --dst-prefix --line-prefix ",
		      spaced);
}

struct words {
	struct strvec runs, for_git, paths;
};

static void words_release(struct words *words)
{
	strvec_release(&words->runs);
	strvec_release(&words->for_git);
	strvec_release(&words->paths);
}

static int sort_words(struct words *words, const struct strvec *args, struct error *err)
{
	bool is_value = false;

	strvec_for_each(word, args) {
		if (words->paths.nr || (!is_value && !strcmp(word, "--")))
			strvec_push(&words->paths, word);
		else
			strvec_push(is_value || *word == '-' ? &words->for_git : &words->runs,
				    word);
		is_value = !is_value && takes_next_word(word);
	}
	if (words->runs.nr > 2)
		return error_usage(err, "unexpected argument '%s'; paths go after '--'",
				   words->runs.v[2]);
	return 0;
}

/* With nothing accepted, the last attempt is what there is to look at. */
static int find_range(struct range *range, struct repo *repo, const char *name, struct error *err)
{
	AUTO(stored_run) stored = {};
	const struct candidate *candidate;

	if (ledger_find(&stored, repo, name, err) < 0)
		return -1;
	candidate = stored.candidate;
	if (!candidate)
		warn_if_unjudged("note", stored.run);
	if (!candidate && !run_has_result(stored.run) && (candidate = run_last_attempt(stored.run)))
		text_print(stderr, "note: nothing was accepted; this is candidate %s\n",
			   candidate->id);
	*range = candidate ? (struct range){ candidate->parent, candidate->commit }
			   : (struct range){ stored.run->base, stored.run->commit };
	if (oid_is_zero(&range->to))
		range->to = range->from;
	return 0;
}

static int leave_out_merged(struct range *range, struct repo *repo, struct error *err)
{
	AUTO(strvec) merged = {};

	if (merge_find_ground(&range->from, &merged, repo, &range->from, &range->to, err) < 0)
		return -1;
	strvec_for_each(id, &merged)
		text_print(stderr,
			   "note: it merges %.12s; this is what differs from git's own merge\n",
			   id);
	return 0;
}

static int add_file(json_object *files, struct repo *repo, const struct change *change,
		    struct error *err)
{
	json_object *file = json_append(files, json_object_new_object());
	size_t added, removed;
	int by_size = change_count_lines(&added, &removed, repo, change, err);

	if (by_size < 0)
		return -1;
	json_set(file, "path", json_new_path(change->path));
	json_set_string(file, "status",
			!change->old_mode  ? "added"
			: change->new_mode ? "modified"
					   : "deleted");
	json_set(file, "insertions", by_size ? NULL : json_object_new_uint64(added));
	json_set(file, "deletions", by_size ? NULL : json_object_new_uint64(removed));
	return 0;
}

static int print_json(struct repo *repo, const struct range *range, struct error *err)
{
	AUTO_PTR(json) diff = json_object_new_object();
	AUTO(changes) changes = {};
	AUTO(strbuf) patch = {};
	json_object *files;

	if (changes_list(&changes, repo, &range->from, &range->to, err) < 0 ||
	    patch_read(&patch, repo, &range->from, &range->to, err) < 0)
		return -1;
	json_set_string(diff, "from", OID_HEX(&range->from));
	json_set_string(diff, "to", OID_HEX(&range->to));
	files = json_set(diff, "files", json_object_new_array());
	for (size_t i = 0; i < changes.nr; i++)
		if (add_file(files, repo, &changes.v[i], err) < 0)
			return -1;
	json_set(diff, "patch", json_new_bytes(patch.buf, patch.len));
	json_print(stdout, diff);
	return EXIT_OK;
}

/* It runs in the user's current folder, so that relative paths mean what they do to git. */
static void diff_command(struct process *git, const struct range *range, const struct words *words,
			 bool plain)
{
	strvec_pushl(&git->argv, "git", "diff", NULL);
	strvec_extend(&git->argv, &words->for_git);
	if (plain)
		strvec_pushl(&git->argv, "--no-color", "--no-ext-diff", NULL);
	strvec_pushl(&git->argv, OID_HEX(&range->from), OID_HEX(&range->to), NULL);
	strvec_extend(&git->argv, &words->paths);
}

/* The length of the character at `at` if a terminal would obey it, else 0. */
static size_t control_length(const char *text)
{
	const unsigned char *at = (const unsigned char *)text;

	if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0)
		return 2;
	if (at[0] == '\r')
		return at[1] != '\n';
	return at[0] && at[0] < ' ' && !strchr("\t\n\f", at[0]);
}

/* Spells them out: a reviewer must see that they are there. */
static bool spell_controls(struct strbuf *out, const struct strbuf *text)
{
	for (size_t at = 0; at < text->len; at++) {
		size_t len = control_length(text->buf + at);

		if (len)
			strbuf_addf(out, "\\x%02x", (unsigned char)text->buf[at += len - 1]);
		else
			strbuf_addch(out, text->buf[at]);
	}
	return out->len != text->len;
}

/* git would hand a file's escape sequences to the terminal, where they can hide other lines. */
static int show_if_unsafe(bool *shown, struct repo *repo, const struct range *range,
			  const struct words *words, struct error *err)
{
	AUTO(process) git = { .fd[2] = PROCESS_NULL };
	AUTO(strbuf) plain = {};
	AUTO(strbuf) spelt = {};
	AUTO(pager) pager = {};

	diff_command(&git, range, words, true);
	if (process_capture(&git, NULL, &plain, NULL, err) < 0)
		return -1;
	*shown = spell_controls(&spelt, &plain);
	if (*shown) {
		pager_start(&pager, repo);
		fwrite(spelt.buf, 1, spelt.len, stdout);
	}
	return 0;
}

static int print_diff(struct repo *repo, const struct range *range, const struct words *words,
		      struct error *err)
{
	AUTO(process) git = { .fd = { PROCESS_STDIN } };
	bool shown = false;
	int status;

	if ((isatty(STDOUT_FILENO) || getenv("GIT_PAGER_IN_USE")) &&
	    show_if_unsafe(&shown, repo, range, words, err) < 0)
		return -1;
	if (shown)
		return EXIT_OK;
	diff_command(&git, range, words, false);
	if (process_start(&git, err) < 0)
		return -1;
	signal(SIGINT, SIG_IGN);
	status = process_wait(&git);
	return status == 129 ? EXIT_USAGE : status == 128 ? EXIT_CANNOT_RUN : status;
}

static int diff(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(words) words = {};
	struct range range, second;
	bool json = options_get(options, "json");

	if (sort_words(&words, &options->args, err) < 0)
		return -1;
	if (json && (words.for_git.nr || words.paths.nr))
		return error_usage(err, "--json takes none of git's options, and no paths");
	if (open_ledger(&repo, err) < 0 ||
	    find_range(&range, repo, words.runs.nr ? words.runs.v[0] : NULL, err) < 0)
		return -1;
	if (words.runs.nr == 2) {
		if (find_range(&second, repo, words.runs.v[1], err) < 0)
			return -1;
		range = (struct range){ range.to, second.to };
	} else if (leave_out_merged(&range, repo, err) < 0) {
		return -1;
	}
	return json ? print_json(repo, &range, err) : print_diff(repo, &range, &words, err);
}

const struct command command_diff = {
	.name = "diff",
	.synopsis = "[--json | <git diff options>] [<run>[/<candidate>] [<other>]] [-- <path>...]",
	.summary = "show a run's change, or compare two candidates",
	.options = diff_options,
	.max_args = ANY_ARGS,
	.keep_unknown = true,
	.run = diff,
};
