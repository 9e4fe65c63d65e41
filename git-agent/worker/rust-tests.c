/* Rust keeps unit tests in the files that they test. */
#include "git-agent/worker/checks.h"

static const char *skip_past(const char *at, const char *end)
{
	const char *found = strstr(at, end);

	return found ? found + strlen(end) : at + strlen(at);
}

/* Passes over a comment, a string or a character, in which braces mean nothing; or one byte. */
static const char *next_token(const char *at)
{
	size_t hashes = *at == 'r' ? strspn(at + 1, "#") : 0;

	if (starts_with(at, "//"))
		return strchrnul(at, '\n');
	if (starts_with(at, "/*"))
		return skip_past(at + 2, "*/");
	if (*at == 'r' && at[1 + hashes] == '"') {
		AUTO_FREE char *end = xasprintf("\"%.*s", (int)hashes, at + 1);

		return skip_past(at + hashes + 2, end);
	}
	if (*at == '"') {
		for (at++; *at && *at != '"'; at++)
			at += at[0] == '\\' && at[1];
		return at + !!*at;
	}
	if (starts_with(at, "'\\") && at[2])
		return skip_past(at + 3, "'");
	return at + (*at == '\'' && at[1] && at[2] == '\'' ? 3 : 1);
}

static bool marks_test(const char *at)
{
	return starts_with(at, "#[cfg(test)]") || starts_with(at, "#[cfg(all(test,") ||
	       starts_with(at, "#[test]") || starts_with(at, "#[tokio::test");
}

void rust_split(struct rust_parts *out, const char *text)
{
	/* An item starts where the last one ended, so it has its attributes. */
	const char *item = text, *start = NULL;
	bool is_test = false;
	int depth = 0;

	for (const char *at = text, *next; *at; at = next) {
		next = next_token(at);
		if (!start && !strchr("/ \t\r\n", *at))
			start = at;
		is_test |= !depth && marks_test(at);
		depth += !!strchr("{[(", *at) - (depth && strchr("}])", *at));
		/* An inner comment or attribute is about the whole file, so it ends an item too. */
		if (depth || !(*at == '}' || *at == ';' || starts_with(at, "//!") ||
			       (*at == ']' && starts_with(start, "#!"))))
			continue;
		if (start && starts_with(start, "#![cfg("))
			strbuf_add(&out->conditions, item, next - item);
		else
			strbuf_add(is_test ? &out->tests : &out->code, item, next - item);
		item = next;
		start = NULL;
		is_test = false;
	}
	strbuf_addstr(&out->code, item);
}

void rust_parts_release(struct rust_parts *parts)
{
	strbuf_release(&parts->conditions);
	strbuf_release(&parts->code);
	strbuf_release(&parts->tests);
}
