#include "git-agent/commands/command.h"
#include "git-agent/config/trust.h"
#include "git-agent/hints/hints.h"
#include "git-agent/ledger/branch.h"
#include "git-agent/model/record.h"
#include "git-agent/output/display.h"
#include "git-agent/output/report.h"
#include "git-agent/output/terminal.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "worktree/repo/patch.h"

/* Git's own names come first, so that a tag such as "2.3" keeps its meaning. */
static int find_start(struct oid *out, struct repo *repo, const char *name, struct error *err)
{
	AUTO(stored_run) stored = {};

	if (!repo_resolve(out, repo, name, err))
		return 0;
	if (!text_count_matches(name, "(^|/)[0-9]+\\.[0-9]+$"))
		return -1;
	error_release(err);
	if (ledger_find(&stored, repo, name, err) < 0 || find_work(out, &stored, err) < 0)
		return error_prefix(err, "--base: '%s' is no commit", name);
	return 0;
}

int conduct_new_run(struct run **out, struct repo *repo, const struct options *options,
		    struct error *err)
{
	const char *revision = options_get(options, "base");
	struct oid head, base;

	if (revision && options_get(options, "dirty"))
		return error_usage(err,
				   "--dirty starts from the checkout, so it cannot go with --base");
	if (find_start(&head, repo, revision ?: "HEAD", err) < 0)
		return -1;
	base = head;
	if (options_get(options, "dirty") && repo_commit_uncommitted(&base, repo, &head, err) < 0)
		return -1;
	*out = run_new(&base);
	(*out)->base_branch = branch_named_by(repo, revision ?: "HEAD");
	if (!oid_equal(&head, &base))
		(*out)->head = head;
	return 0;
}

/* Better now than after an hour's run. */
static int check_destination(const struct options *options, const char *name, struct error *err)
{
	const char *path = options_get(options, name);
	AUTO_FREE char *folder = path ? path_parent(path) : NULL;
	struct stat st;

	if (path && !stat(path, &st) && S_ISDIR(st.st_mode))
		return error_usage(err, "--%s: '%s' is a folder; name a file", name, path);
	if (path && access(file_exists(AT_FDCWD, path) ? path : folder, W_OK) < 0)
		return error_usage(err, "--%s: cannot write '%s': %s", name, path, strerror(errno));
	return 0;
}

/* With no accepted change the patch is empty. */
static int write_patch(const char *path, struct repo *repo, const struct run *run,
		       struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);

	if (fd >= 0 && run_is_proven(run) &&
	    patch_write(fd, repo, &run->base, &run->commit, err) < 0)
		return error_prefix(err, "cannot write '%s'", path);
	if (fd < 0 || close(steal_fd(&fd)) < 0)
		return error_errno(err, "cannot write '%s'", path);
	return 0;
}

static int write_results(const struct engine_request *request, const struct options *options,
			 struct error *err)
{
	const char *patch = options_get(options, "patch"), *report = options_get(options, "report");
	bool shown =
		report || options_get(options, "json") || request->verbosity != VERBOSITY_QUIET;
	const struct run *run = request->run;
	struct repo *repo = request->repo;
	AUTO(stored_run) whole = {};

	if (shown && run->stand_in) {
		if (ledger_find(&whole, repo, run->id, err) < 0)
			return -1;
		run = whole.run;
	}
	if (options_get(options, "json")) {
		AUTO_PTR(json) record = record_to_json(run);

		json_print(stdout, record);
	} else if (request->verbosity != VERBOSITY_QUIET && (run_has_result(run) || !run->error)) {
		summary_print(stdout, repo, run, color_wanted(repo, STDOUT_FILENO));
	}
	if (patch && write_patch(patch, repo, run, err) < 0)
		return -1;
	return report ? report_write_file(report, repo, run, err) : 0;
}

static int get_ready(struct engine_request *request, const struct options *options,
		     struct error *err)
{
	const struct settings *settings = request->settings;

	request->color = color_wanted(request->repo, STDERR_FILENO);
	for (size_t i = 0; i < options->nr; i++)
		if (options->v[i].spec->letter == 'q' || options->v[i].spec->letter == 'v')
			request->verbosity = options->v[i].spec->letter == 'q' ? VERBOSITY_QUIET
									       : VERBOSITY_VERBOSE;
	request->interactive = options_get(options, "interactive");
	if (request->interactive && options_get(options, "detach"))
		return error_usage(err, "-i needs you at the terminal, so it cannot go with -d");
	if (request->interactive && !user_can_be_asked())
		return error_usage(err, "-i needs a terminal on standard input and standard error; "
					"leave it out to have the agent work alone");
	if (check_destination(options, "patch", err) < 0 ||
	    check_destination(options, "report", err) < 0 ||
	    trust_require(settings, request->repo, options_get(options, "trust") != NULL, err) < 0)
		return -1;
	trust_remember(settings, request->repo);
	strvec_for_each(note, &settings->notes)
		text_print(stderr, "note: %s\n", note);
	return 0;
}

int report_error(const struct error *err)
{
	text_print(stderr, "error: %s\n", err->message);
	return err->usage ? EXIT_USAGE : EXIT_CANNOT_RUN;
}

int exit_status_of(const struct run *run)
{
	const struct candidate *last = list_last(&run->candidates);

	if (run->status == STATUS_INTERRUPTED)
		return 128 + SIGINT;
	if (run->status == STATUS_FAILED)
		return EXIT_CANNOT_RUN;
	/* The result stands, but not on the base that was asked for. */
	if (last && !oid_equal(run_base_of(run, last), &run->base))
		return EXIT_NO;
	return run_is_proven(run) ? EXIT_OK : EXIT_NO;
}

int conduct_here(struct engine_request *request, const struct options *options, struct error *err)
{
	struct engine_end end;
	int result = engine_run(&end, request, err);
	if (result < 0) {
		AUTO_PTR(json) hints = json_object_new_array();

		hints_find(hints, err->message);
		json_for_each(hint, hints)
			error_store(err, 0, err->usage, "%s\n" HINT_PREFIX "%s", err->message,
				    json_get_text(hint, "text"));
	}
	if (end.stored && write_results(request, options, err) < 0)
		return -1;
	if (end.signal && result < 0)
		report_error(err);
	if (end.signal)
		return 128 + end.signal;
	return result < 0 ? -1 : exit_status_of(request->run);
}

int conduct(struct engine_request *request, const struct options *options, struct error *err)
{
	if (get_ready(request, options, err) < 0)
		return -1;
	return (options_get(options, "detach") ? conduct_detached : conduct_here)(request, options,
										  err);
}
