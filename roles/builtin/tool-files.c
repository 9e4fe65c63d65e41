/* The tools for one file: read, edit, write and delete. */
#include "lib/file.h"
#include "lib/path.h"
#include "roles/builtin/tool.h"

#define PATH_PARAMETER { "path", json_type_string, true, "From the repository's root" }

/* The policy is asked about the real path, after links and "..", not the model's spelling. */
static int locate(char **path, struct tool_use *use, struct error *err)
{
	const char *given = json_get_text(use->arguments, "path");

	if (use->tool == &tool_read && strvec_has(&use->workspace->documents, given)) {
		AUTO(decision)
		decision = { EFFECT_ALLOW, xstrdup("role"),
			     xstrdup("it is part of the role's input"), false };

		*path = xstrdup(given);
		return tool_record(use, given, &decision, err);
	}
	if (workspace_resolve(path, use->workspace, given, use->tool != &tool_delete, err) < 0)
		return -1;
	return tool_permit(use, *path, err);
}

static int load(struct strbuf *content, char **path, struct tool_use *use, struct error *err)
{
	if (locate(path, use, err) < 0)
		return -1;
	return file_read_untrusted(content, AT_FDCWD, *path, TOOL_FILE_MAX, err);
}

static void get_bytes(struct strbuf *out, json_object *arguments, const char *name)
{
	strbuf_add(out, json_get_text(arguments, name),
		   json_object_get_string_len(json_get(arguments, name)));
}

static void add_lines(struct strbuf *out, const char *text, int64_t first, int64_t count)
{
	int64_t number = 1;

	for (const char *end; *text; text = end, number++) {
		end = strchrnul(text, '\n');
		end += !!*end;
		if (number < first)
			continue;
		if (number - first >= count ||
		    (out->len && out->len + (end - text) > TOOL_RESULT_MAX)) {
			strbuf_addf(out, "\n[There is more: go on at line %" PRId64 ".]", number);
			return;
		}
		strbuf_add(out, text, MIN((size_t)(end - text), TOOL_RESULT_MAX));
		if ((size_t)(end - text) > TOOL_RESULT_MAX)
			strbuf_addstr(out, "\n[This line is longer than can be shown.]");
	}
	if (!out->len)
		strbuf_addf(out, "[The file has %" PRId64 " lines.]", number - 1);
}

static int read_file(struct tool_use *use, struct error *err)
{
	AUTO(strbuf) content = {};
	AUTO_FREE char *path = NULL;
	int64_t count = json_get_int(use->arguments, "lines", 0);

	if (load(&content, &path, use, err) < 0)
		return -1;
	if (strlen(strbuf_str(&content)) != content.len)
		return error_set(err, "'%s' is a binary file of %zu bytes", path, content.len);
	add_lines(use->result, strbuf_str(&content),
		  MAX(json_get_int(use->arguments, "line", 1), 1), count > 0 ? count : INT64_MAX);
	return 0;
}

const struct tool tool_read = {
	.name = "read",
	.traced_as = "read",
	.kind = "file.read",
	.description = "Read a text file, or part of one.",
	.parameters = { PATH_PARAMETER,
			{ "line", json_type_int, false, "The first line to show, from 1" },
			{ "lines", json_type_int, false, "How many lines to show" } },
	.run = read_file,
};

static size_t replace(struct strbuf *out, const struct strbuf *text, const struct strbuf *old,
		      const struct strbuf *new)
{
	const char *at = strbuf_str(text), *end = at + text->len, *found;
	size_t count = 0;

	for (; out->len <= TOOL_FILE_MAX && (found = memmem(at, end - at, old->buf, old->len));
	     count++) {
		strbuf_add(out, at, found - at);
		strbuf_add(out, new->buf, new->len);
		at = found + old->len;
	}
	strbuf_add(out, at, end - at);
	return count;
}

static void use_crlf(struct strbuf *text)
{
	struct strbuf converted = {};

	for (size_t i = 0; i < text->len; i++) {
		if (text->buf[i] == '\n' && (!i || text->buf[i - 1] != '\r'))
			strbuf_addch(&converted, '\r');
		strbuf_addch(&converted, text->buf[i]);
	}
	strbuf_release(text);
	*text = converted;
}

/* Models write bare newlines whatever they were shown. */
static bool has_only_crlf(const struct strbuf *text)
{
	const char *start = strbuf_str(text), *at = strchr(start, '\n');

	if (!at)
		return false;
	while (at && at > start && at[-1] == '\r')
		at = strchr(at + 1, '\n');
	return !at;
}

static int edit_file(struct tool_use *use, struct error *err)
{
	AUTO(strbuf) content = {};
	AUTO(strbuf) old = {};
	AUTO(strbuf) new = {};
	AUTO(strbuf) edited = {};
	AUTO_FREE char *path = NULL;
	size_t count;

	if (load(&content, &path, use, err) < 0)
		return -1;
	get_bytes(&old, use->arguments, "old");
	get_bytes(&new, use->arguments, "new");
	if (has_only_crlf(&content)) {
		use_crlf(&old);
		use_crlf(&new);
	}
	count = old.len ? replace(&edited, &content, &old, &new) : 0;
	if (!count)
		return error_set(err, "'old' is not in '%s'; read it, and copy the text exactly",
				 path);
	if (count > 1 && !json_get_bool(use->arguments, "all", false))
		return error_set(err, "'old' is in '%s' %zu times; give more of it, or set 'all'",
				 path, count);
	if (edited.len > TOOL_FILE_MAX)
		return error_set(err, "'%s' would be over %zu MiB", path, TOOL_FILE_MAX / MIB);
	if (file_write(AT_FDCWD, path, edited.buf, edited.len, 0666, err) < 0)
		return -1;
	strbuf_addf(use->result, "Replaced %zu in %s.", count, path);
	return 0;
}

const struct tool tool_edit = {
	.name = "edit",
	.traced_as = "edit",
	.kind = "file.write",
	.description = "Replace exact text in a file.",
	.parameters = { PATH_PARAMETER,
			{ "old", json_type_string, true, "Text that is in the file just once" },
			{ "new", json_type_string, true, "What takes its place" },
			{ "all", json_type_boolean, false, "Replace it wherever it is" } },
	.run = edit_file,
};

static int write_file(struct tool_use *use, struct error *err)
{
	AUTO(strbuf) content = {};
	AUTO_FREE char *path = NULL;
	AUTO_FREE char *folder = NULL;

	if (locate(&path, use, err) < 0)
		return -1;
	folder = path_parent(path);
	get_bytes(&content, use->arguments, "content");
	if (dir_make(AT_FDCWD, folder, 0777, err) < 0 ||
	    file_write(AT_FDCWD, path, content.buf, content.len, 0666, err) < 0)
		return -1;
	strbuf_addf(use->result, "Wrote %zu bytes to %s.", content.len, path);
	return 0;
}

const struct tool tool_write = {
	.name = "write",
	.traced_as = "write",
	.kind = "file.write",
	.description = "Create a file, with its folders, or replace all of one.",
	.parameters = { PATH_PARAMETER, { "content", json_type_string, true, "The whole text" } },
	.run = write_file,
};

static int delete_file(struct tool_use *use, struct error *err)
{
	AUTO_FREE char *path = NULL;

	if (locate(&path, use, err) < 0)
		return -1;
	if (unlink(path) < 0)
		return error_errno(err, "cannot delete '%s'", path);
	strbuf_addf(use->result, "Deleted %s.", path);
	return 0;
}

const struct tool tool_delete = {
	.name = "delete",
	.traced_as = "write",
	.kind = "file.write",
	.description = "Delete one file.",
	.parameters = { PATH_PARAMETER },
	.run = delete_file,
};
