/* The tools for many files: list and search. The policy is asked about each file. */
#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include "lib/file.h"
#include "lib/path.h"
#include "lib/process.h"
#include "roles/builtin/tool.h"

#define FLAT_LIST_MAX 400
#define SEARCHED_FILE_MAX (4 * MIB)
#define MATCH_SHOWN_MAX 240
#define MORE "[There is more: ask for less.]\n"

DEFINE_AUTO_PTR(regex, pcre2_code, pcre2_code_free)
DEFINE_AUTO_PTR(match, pcre2_match_data, pcre2_match_data_free)

static void ask_git(struct strvec *files, const char *path)
{
	AUTO(process) git = {};
	AUTO(strbuf) out = {};
	struct error err = {};

	strvec_pushl(&git.argv, "git", "-c", "core.fsmonitor=false", "--literal-pathspecs",
		     "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", path,
		     NULL);
	if (!error_ignore(process_run(&git, NULL, &out, &err), &err))
		return;
	for (size_t at = 0; at < out.len; at += strlen(out.buf + at) + 1)
		if (strcmp(out.buf + at, path) != 0 && file_exists(AT_FDCWD, out.buf + at))
			strvec_push(files, out.buf + at);
}

static void walk(struct strvec *files, const char *path)
{
	AUTO(strvec) names = {};
	struct error err = {};
	struct stat st;

	if (lstat(path, &st) < 0)
		return;
	if (!S_ISDIR(st.st_mode))
		strvec_push(files, path);
	else
		error_ignore(dir_list(&names, AT_FDCWD, path, &err), &err);
	strvec_for_each(name, &names) {
		AUTO_FREE char *below = path_join(strcmp(path, ".") ? path : "", name);

		if (strcmp(name, ".git") != 0)
			walk(files, below);
	}
}

/* The call is recorded with the strictest decision that still allowed a file. */
static int keep_readable(struct strvec *out, struct tool_use *use, const char *path,
			 const struct strvec *files, struct error *err)
{
	AUTO(decision) shown = { EFFECT_ALLOW, xstrdup("paths"), xstrdup("it is empty"), false };

	strvec_for_each(file, files) {
		struct action action = tool_action(use, file);
		struct decision decision;
		bool telling;

		policy_judge(&decision, use->workspace->policy, &action);
		telling = !out->nr || decision.effect == EFFECT_WARN;
		if (decision.effect != EFFECT_DENY)
			strvec_push(out, file);
		decision_release(telling ? &shown : &decision);
		if (telling)
			shown = decision;
	}
	return tool_record(use, path, &shown, err);
}

/* Ignored files are left out, unless there is nothing else: then they are what was asked for. */
static int find_files(struct strvec *out, char **path, struct tool_use *use, struct error *err)
{
	const char *given = json_get_text(use->arguments, "path");
	AUTO(strvec) files = {};

	if (workspace_resolve(path, use->workspace, given, true, err) < 0)
		return -1;
	if (**path == '/')
		return tool_permit(use, *path, err);
	if (!file_exists(AT_FDCWD, *path))
		return error_errno(err, "cannot find '%s'", *path);
	ask_git(&files, *path);
	if (!files.nr)
		walk(&files, *path);
	strvec_sort(&files);
	return keep_readable(out, use, *path, &files, err);
}

static bool is_full(struct strbuf *result)
{
	if (result->len > TOOL_RESULT_MAX && !ends_with(result->buf, MORE))
		strbuf_addstr(result, MORE);
	return result->len > TOOL_RESULT_MAX;
}

/* Lists the file at `at`, or the folder that it is in below `skip`; gives how many that covers. */
static size_t add_entry(struct strbuf *out, const struct strvec *files, size_t at, size_t skip)
{
	const char *file = files->v[at], *slash = strchr(file + skip, '/');
	size_t count = 1;

	if (!slash || files->nr <= FLAT_LIST_MAX) {
		strbuf_addf(out, "%s\n", file);
		return 1;
	}
	while (at + count < files->nr && !strncmp(files->v[at + count], file, slash + 1 - file))
		count++;
	strbuf_addf(out, "%.*s/ (%zu files)\n", (int)(slash - file), file, count);
	return count;
}

static int list_files(struct tool_use *use, struct error *err)
{
	AUTO(strvec) files = {};
	AUTO_FREE char *path = NULL;

	if (find_files(&files, &path, use, err) < 0)
		return -1;
	for (size_t at = 0; at < files.nr && !is_full(use->result);) {
		size_t skip = strcmp(path, ".") ? strnlen(files.v[at], strlen(path) + 1) : 0;

		at += add_entry(use->result, &files, at, skip);
	}
	return 0;
}

const struct tool tool_list = {
	.name = "list",
	.traced_as = "read",
	.kind = "file.read",
	.description =
		"List the files below a folder. Where there are many, subfolders are counted.",
	.parameters = { { "path", json_type_string, false, "By default the repository's root" } },
	.run = list_files,
};

static int search_file(struct strbuf *out, const char *path, const pcre2_code *regex,
		       struct error *err)
{
	AUTO_PTR(match) match = pcre2_match_data_create(1, NULL);
	AUTO(strbuf) text = {};
	size_t number = 1;

	if (!error_ignore(file_read_untrusted(&text, AT_FDCWD, path, SEARCHED_FILE_MAX, err),
			  err) ||
	    strlen(strbuf_str(&text)) != text.len)
		return 0;
	for (const char *line = strbuf_str(&text), *end; *line && !is_full(out);
	     line = end + !!*end, number++) {
		size_t len = (end = strchrnul(line, '\n')) - line;
		int result;

		len -= len && line[len - 1] == '\r';
		result = pcre2_match(regex, (PCRE2_SPTR)line, len, 0, 0, match, NULL);
		if (result >= 0)
			strbuf_addf(out, "%s:%zu:%.*s\n", path, number,
				    (int)MIN(len, MATCH_SHOWN_MAX), line);
		else if (result != PCRE2_ERROR_NOMATCH)
			return error_set(err, "the pattern takes too long; use a simpler one");
	}
	return 0;
}

static int compile(pcre2_code **out, const char *pattern, struct error *err)
{
	PCRE2_UCHAR cause[256];
	PCRE2_SIZE offset;
	int code;

	*out = pcre2_compile((PCRE2_SPTR)pattern, PCRE2_ZERO_TERMINATED, 0, &code, &offset, NULL);
	if (*out)
		return 0;
	pcre2_get_error_message(code, cause, sizeof(cause));
	return error_set(err, "bad pattern: %s at offset %zu", (const char *)cause, offset);
}

static int search_files(struct tool_use *use, struct error *err)
{
	AUTO_PTR(regex) regex = NULL;
	AUTO(strvec) files = {};
	AUTO_FREE char *path = NULL;

	if (compile(&regex, json_get_text(use->arguments, "pattern"), err) < 0 ||
	    find_files(&files, &path, use, err) < 0)
		return -1;
	for (size_t i = 0; i < files.nr && !is_full(use->result); i++)
		if (search_file(use->result, files.v[i], regex, err) < 0)
			return -1;
	return 0;
}

const struct tool tool_search = {
	.name = "search",
	.traced_as = "read",
	.kind = "file.read",
	.description = "Find the lines that match a pattern, as PATH:LINE:TEXT.",
	.parameters = { { "path", json_type_string, false, "A file or folder; by default all" },
			{ "pattern", json_type_string, true,
			  "A Perl-style regular expression; start it with (?i) to ignore case" } },
	.run = search_files,
};
