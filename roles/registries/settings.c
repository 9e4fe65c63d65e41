/* Reading the files in which package managers keep a user's settings. */
#include <ctype.h>

#include "lib/path.h"
#include "lib/text.h"
#include "lib/toml.h"
#include "roles/registries/reader.h"
#include "worktree/repo/host.h"

void settings_read_text(struct strbuf *out, const char *path)
{
	AUTO_FREE char *expanded = path ? path_expand_home(path) : NULL;

	if (expanded)
		host_read_file(out, "", expanded);
}

int settings_read_toml(json_object **out, const char *path, struct error *err)
{
	AUTO(strbuf) text = {};

	settings_read_text(&text, path);
	return toml_read(out, strbuf_str(&text), err) < 0 ? error_prefix(err, "%s", path) : 0;
}

#define SPACE_AND_QUOTES " \t\"'"

void settings_read_pairs(struct strvec *pairs, const char *path, bool indent_continues)
{
	AUTO_FREE char *key = NULL;
	AUTO(strbuf) text = {};
	AUTO(strvec) lines = {};

	settings_read_text(&text, path);
	strvec_split(&lines, strbuf_str(&text), "\r\n");
	strvec_for_each(line, &lines) {
		const char *start = line + strspn(line, " \t"), *rest;
		AUTO_FREE char *value = NULL;

		if (strchr("#;[", *start))
			continue;
		if (indent_continues && start > line && key) {
			value = xasprintf("%s %s", strvec_getenv(pairs, key), start);
		} else {
			/* Yarn 1 has only a space between the two. */
			rest = start + strcspn(start, "= \t");
			free(key);
			key = text_trim(start, rest - start, SPACE_AND_QUOTES);
			rest += strspn(rest, " \t");
			rest += *rest == '=';
			value = text_trim(rest, strlen(rest), SPACE_AND_QUOTES);
		}
		strvec_setenv(pairs, key, value);
	}
}

char *settings_config_path(const char *path)
{
	const char *folder = getenv("XDG_CONFIG_HOME");

	return path_join(folder && *folder == '/' ? folder : "~/.config", path);
}

const char *settings_variable(const char *format, const char *part)
{
	AUTO_FREE char *name = xasprintf(format, part);
	const char *value;

	for (char *at = name; *at; at++)
		*at = isalnum((unsigned char)*at) ? (char)toupper((unsigned char)*at) : '_';
	value = getenv(name);
	return value && *value ? value : NULL;
}

char *settings_expand(const char *text)
{
	struct strbuf out = {};

	for (const char *start, *end; (start = strstr(text, "${")) && (end = strchr(start, '}'));
	     text = end + 1) {
		const char *inner = after_prefix(start + 2, "env.") ?: start + 2;
		AUTO_FREE char *name = xstrndup(inner, strcspn(inner, "}?:-"));

		strbuf_add(&out, text, start - text);
		if (getenv(name))
			strbuf_addstr(&out, getenv(name));
		else if (strchr(name, '.'))
			strbuf_add(&out, start,
				   end + 1 - start); /* one of Maven's own properties */
	}
	strbuf_addstr(&out, text);
	return strbuf_detach(&out);
}
