#include "git-agent/hints/hints.h"

#include "git-agent/hints/catalog.h"
#include "lib/text.h"
#include "worktree/policy/pattern.h"

/* Longer lines are data rather than messages; only their start is read. */
#define LINE_READ_MAX 1024

struct symptom {
	const struct catalog_entry *entry;
	struct pattern pattern;
	bool seen;
};

struct symptoms {
	struct symptom *v;
	size_t nr;
};

static void compile(struct pattern *pattern, const char *text)
{
	for (const char *at = text; *at && *at != '$'; at++) {
		if (*at == '#')
			pattern_add(pattern, PIECE_SET, "[0-9]", strlen("[0-9]"));
		pattern_add(pattern, strchr("*#", *at) ? PIECE_ANY : PIECE_TEXT, at,
			    !strchr("*#", *at));
	}
	if (!ends_with(text, "$"))
		pattern_add(pattern, PIECE_ANY, "", 0);
}

static void symptoms_init(struct symptoms *symptoms)
{
	catalog_for_each(entry) {
		for (const char *const *text = entry->symptoms; *text; text++) {
			struct symptom *symptom = ARRAY_APPEND(symptoms->v, symptoms->nr);

			symptom->entry = entry;
			compile(&symptom->pattern, *text);
		}
	}
}

static void symptoms_release(struct symptoms *symptoms)
{
	for (size_t i = 0; i < symptoms->nr; i++)
		pattern_release(&symptoms->v[i].pattern);
	free(symptoms->v);
}

/* A test that passed may be named after the very failure that it handles. */
static bool reports_a_pass(const char *line)
{
	static const char *const starts[] = {
		"ok ", "PASS", "--- PASS", "=== RUN", "# Subtest", "[ RUN", "[       OK", "✓", "✔",
	};

	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (starts_with(line, starts[i]))
			return true;
	return ends_with(line, "... ok") || strstr(line, " PASSED");
}

/* A line of a diff, or "FILE:LINE:TEXT" from grep; a message has one space before its text. */
static bool quotes_a_file(const char *line)
{
	const char *colon = line + strcspn(line, ": ");
	size_t digits = *colon == ':' ? strspn(colon + 1, "0123456789") : 0;
	const char *text = digits && colon[1 + digits] == ':' ? colon + digits + 2 : NULL;

	if (*line == '+' || starts_with(line, "-\t") || starts_with(line, "-  "))
		return true;
	return text && !isdigit((unsigned char)*text) && (*text != ' ' || text[1] == ' ');
}

/* A message starts a line, or follows what programs put before one: "name: ", "[Errno 30] ". */
static bool starts_message(const char *line, const char *at)
{
	return at == line || (at - line >= 2 && at[-1] == ' ' && strchr(":])", at[-2])) ||
	       starts_with(at, "[Errno ");
}

static void scan_line(struct symptoms *symptoms, const char *line)
{
	size_t len = strlen(line);

	if (reports_a_pass(line) || quotes_a_file(line))
		return;
	for (size_t at = 0; at < len; at++) {
		if (!starts_message(line, line + at))
			continue;
		for (struct symptom *one = symptoms->v; one < symptoms->v + symptoms->nr; one++)
			if (!one->seen && (!at || one->pattern.v[0].kind == PIECE_TEXT))
				one->seen = pattern_match(&one->pattern, line + at, len - at, 0);
	}
}

static void scan(struct symptoms *symptoms, const char *text)
{
	AUTO(strbuf) line = {};

	for (size_t len; *text; text += len + !!text[len]) {
		len = strcspn(text, "\r\n");
		strbuf_setlen(&line, 0);
		text_add_inert(&line, text, len < LINE_READ_MAX ? len : LINE_READ_MAX);
		strbuf_rtrim(&line);
		scan_line(symptoms, strbuf_str(&line) + strspn(strbuf_str(&line), " \t"));
	}
}

static bool was_seen(const struct symptoms *symptoms, const char *id)
{
	for (size_t i = 0; i < symptoms->nr; i++)
		if (symptoms->v[i].seen && text_equal(symptoms->v[i].entry->id, id))
			return true;
	return false;
}

static void hints_add(json_object *hints, const char *id)
{
	const struct catalog_entry *entry = catalog_find(id);
	json_object *hint;

	json_for_each(held, hints)
		if (!strcmp(json_get_text(held, "id"), id))
			return;
	hint = json_append(hints, json_object_new_object());
	json_set_string(hint, "id", id);
	json_set_stringf(hint, "text", "%s. %s See `git agent hint %s`.", entry->title, entry->fix,
			 id);
}

void hints_find(json_object *hints, const char *text)
{
	AUTO(symptoms) symptoms = {};

	symptoms_init(&symptoms);
	scan(&symptoms, text);
	catalog_for_each(entry)
		if (was_seen(&symptoms, entry->id) && !was_seen(&symptoms, entry->yields_to))
			hints_add(hints, entry->id);
}
