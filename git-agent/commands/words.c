/* A task or feedback from a file. */
#include "git-agent/commands/command.h"
#include "lib/file.h"
#include "lib/text.h"

#define WORDS_MAX MIB

int read_words(char **out, const struct options *options, const char *given, struct error *err)
{
	const char *path = options_get(options, "file");
	AUTO(strbuf) file = {}, text = {};

	*out = xstrdup_or_null(given);
	if (!path)
		return 0;
	if (given)
		return error_usage(err, "give the text either on the command line or with -F");
	if ((strcmp(path, "-") ? file_read(&file, AT_FDCWD, path, WORDS_MAX, err)
			       : fd_read_all(&file, STDIN_FILENO, WORDS_MAX, err)) < 0)
		return error_usage(err, "-F: %s", err->message);
	if (memchr(strbuf_str(&file), 0, file.len) || !text_is_utf8(strbuf_str(&file), file.len))
		return error_usage(err, "-F: '%s' is not UTF-8 text", path);
	for (const char *at = after_prefix(strbuf_str(&file), "\ufeff") ?: strbuf_str(&file); *at;
	     at++)
		if (!starts_with(at, "\r\n") && (text.len || !strchr("\r\n", *at)))
			strbuf_addch(&text, *at);
	strbuf_rtrim(&text);
	if (!text.len)
		return error_usage(err, "-F: '%s' is empty", path);
	*out = strbuf_detach(&text);
	return 0;
}
