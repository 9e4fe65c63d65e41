#include "git-agent/commands/conduct.h"

#include <sys/stat.h>

#include "git-agent/commands/command.h"
#include "git-agent/config/trust.h"
#include "git-agent/hints/hints.h"
#include "git-agent/ledger/record.h"
#include "git-agent/output/report.h"
#include "git-agent/output/summary.h"
#include "git-agent/output/terminal.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "worktree/repo/patch.h"

int conduct_find_base(struct engine_request *request, struct oid *head,
		      const struct options *options, struct error *err)
{
	const char *revision = options_get(options, "base");

	if (revision && options_get(options, "dirty"))
		return error_usage(err,
				   "--dirty starts from the checkout, so it cannot go with --base");
	if (repo_resolve(head, request->repo, revision ? revision : "HEAD", err) < 0)
		return -1;
	request->base = *head;
	if (!options_get(options, "dirty"))
		return 0;
	if (repo_commit_uncommitted(&request->base, request->repo, head, err) < 0)
		return -1;
	request->head = oid_equal(head, &request->base) ? NULL : head;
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
static int write_patch(const char *path, struct repo *repo, json_object *record, struct error *err)
{
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	struct oid base, commit;

	if (fd >= 0 && record_oid(&base, record, "base") && record_oid(&commit, record, "commit") &&
	    patch_write(fd, repo, &base, &commit, err) < 0)
		return error_prefix(err, "cannot write '%s'", path);
	if (fd < 0 || close(steal_fd(&fd)) < 0)
		return error_errno(err, "cannot write '%s'", path);
	return 0;
}

static int write_results(const struct engine_request *request, json_object *record,
			 const struct options *options, struct error *err)
{
	struct repo *repo = request->repo;
	const char *patch = options_get(options, "patch"), *report = options_get(options, "report");

	if (options_get(options, "json"))
		json_print(stdout, record);
	else if (request->verbosity != VERBOSITY_QUIET &&
		 (json_get(record, "commit") || !json_get(record, "error")))
		summary_print(stdout, repo, record, color_wanted(repo, STDOUT_FILENO));
	if (patch && write_patch(patch, repo, record, err) < 0)
		return -1;
	return report ? report_write_file(report, repo, record, err) : 0;
}

static void add_hints(struct error *err)
{
	AUTO_PTR(json) hints = json_object_new_array();

	hints_find(hints, err->message);
	json_for_each(hint, hints)
		error_store(err, 0, err->usage, "%s\n" HINT_PREFIX "%s", err->message,
			    json_get_text(hint, "text"));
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
	if (check_destination(options, "patch", err) < 0 ||
	    check_destination(options, "report", err) < 0 ||
	    trust_require(settings, request->repo, options_get(options, "trust") != NULL, err) < 0)
		return -1;
	trust_remember(settings, request->repo);
	strvec_for_each(note, &settings->notes)
		text_print(stderr, "note: %s\n", note);
	return 0;
}

int conduct(struct engine_request *request, const struct options *options, struct error *err)
{
	AUTO_PTR(json) record = NULL;
	int signal = 0, result;

	if (get_ready(request, options, err) < 0)
		return -1;
	result = engine_run(&record, &signal, request, err);
	if (result < 0)
		add_hints(err);
	if (record && write_results(request, record, options, err) < 0)
		return -1;
	if (signal && result < 0)
		text_print(stderr, "error: %s\n", err->message);
	if (signal)
		return 128 + signal;
	return result < 0 ? -1 : json_get(record, "commit") ? EXIT_OK : EXIT_NO;
}
