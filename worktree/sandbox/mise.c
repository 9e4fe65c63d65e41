/* mise's shims need the user's choice of versions, from a file that may hold secrets too. */
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/sandbox/layout.h"

#define SETTINGS ".config/mise/config.toml"

static void keep_tools(struct strbuf *out, const char *text)
{
	AUTO(strvec) lines = {};
	bool wanted = false;

	strvec_split(&lines, text, "\r\n");
	strvec_for_each(line, &lines) {
		line += strspn(line, " \t");
		if (*line == '[')
			wanted = starts_with(line, "[tools]") || starts_with(line, "[tools.");
		if (wanted)
			strbuf_addf(out, "%s\n", line);
	}
}

void layout_add_mise(struct layout *layout)
{
	AUTO_FREE char *settings = path_join(layout->user_home, SETTINGS), *copy = NULL;
	AUTO(strbuf) text = {}, tools = {};
	AUTO(error) err = {};

	if (!folder_has(layout->user_home, ".local/share/mise/shims"))
		return;
	/* The sandbox is what guards against a project's own file. */
	strvec_setenv(&layout->env, "MISE_TRUSTED_CONFIG_PATHS", "/");
	if (file_read(&text, AT_FDCWD, settings, MIB, &err) < 0)
		return;
	keep_tools(&tools, strbuf_str(&text));
	copy = path_join(layout->spec->scratch, "mise.toml");
	if (file_write(AT_FDCWD, copy, tools.buf, tools.len, 0600, &err) < 0)
		return;
	layout_add(layout, ORIGIN_SPEC, MOUNT_READ, copy, copy);
	strvec_pushl(&layout->home_links, SETTINGS, copy, NULL);
}
