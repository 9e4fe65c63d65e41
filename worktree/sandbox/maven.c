/* Maven's global settings may hold passwords, and Maven does not start if they are masked. */
#include "lib/file.h"
#include "worktree/sandbox/layout.h"

/* Where the element that starts at `at` has its text, if that is a secret; else NULL. */
static const char *secret_at(const char *at)
{
	static const char *const tags[] = { "<password>", "<passphrase>" };
	const char *text = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(tags) && !text; i++)
		text = after_prefix(at, tags[i]);
	return text;
}

/*
 * Copies the settings less their comments, which as shipped have sample passwords, and
 * less secrets and headers, where tokens go. False if there was none.
 */
static bool censor(struct strbuf *out, const char *at)
{
	bool found = false;

	while (*at) {
		const char *text = secret_at(at), *end;

		if (starts_with(at, "<!--") && (end = strstr(at, "-->"))) {
			at = end + strlen("-->");
		} else if ((text && (end = strstr(text, "</pass"))) ||
			   ((text = after_prefix(at, "<httpHeaders>")) &&
			    (end = strstr(text, "</httpHeaders>")))) {
			strbuf_add(out, at, text - at);
			at = end;
			found = true;
		} else {
			strbuf_addch(out, *at++);
		}
	}
	return found;
}

void layout_censor_maven(struct layout *layout, const char *settings)
{
	AUTO_FREE char *real = realpath(settings, NULL);
	AUTO_FREE char *copy = xasprintf("%s/settings-%zu.xml", layout->spec->scratch, layout->nr);
	AUTO(strbuf) text = {};
	AUTO(strbuf) censored = {};
	AUTO(error) err = {};

	if (!real || file_read_untrusted(&text, AT_FDCWD, real, MIB, &err) < 0 ||
	    !censor(&censored, strbuf_str(&text)))
		return;
	if (layout->spec->backend->provides.relocation &&
	    !file_write(AT_FDCWD, copy, censored.buf, censored.len, 0600, &err))
		layout_add(layout, ORIGIN_IMPLIED, MOUNT_READ, copy, real);
	else
		layout_mask(layout, real);
}
