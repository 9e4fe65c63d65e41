#include "worktree/policy/globs.h"

#include "lib/text.h"
#include "worktree/policy/pattern.h"

#define ALTERNATIVES_MAX 256
#define BRACES_MAX 64
#define SPECIAL "*?[]{}\\"

struct glob {
	char *source; /* as the user wrote it */
	struct pattern pattern;
	unsigned flags;
	bool deep; /* the twin, for every folder below the root, of a guard without a slash */
};

struct globs {
	struct glob *v;
	size_t nr;
	const char *all; /* a pattern that matches every path */
	bool guards;
};

static const char *next_character(const char *at)
{
	return at + 1 + (at[0] == '\\' && at[1]);
}

/* The first of `stops` from `at` on that is outside any braces opened on the way. */
static const char *find_unnested(const char *at, const char *stops)
{
	for (int depth = 0; *at; at = next_character(at)) {
		if (!depth && strchr(stops, *at))
			return at;
		depth += (*at == '{') - (*at == '}' && depth);
	}
	return NULL;
}

/* Braces without a comma, as in "{{name}}", are part of a name. */
static const char *find_alternatives(const char *glob)
{
	for (const char *at = glob; *at; at = next_character(at)) {
		const char *stop = *at == '{' ? find_unnested(at + 1, ",}") : NULL;

		if (stop && *stop == ',')
			return at;
	}
	return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by BRACES_MAX */
static int expand_braces(struct strvec *out, const char *glob, struct error *err)
{
	const char *open = find_alternatives(glob);
	const char *close = open ? find_unnested(open + 1, "}") : NULL;

	if (out->nr == ALTERNATIVES_MAX)
		return error_usage(err, "it has more than %d alternatives", ALTERNATIVES_MAX);
	if (open && !close)
		return error_usage(err, "a '{' is not closed; write '\\{' for the character");
	if (!open)
		strvec_push(out, glob);
	for (const char *at = open, *end; at != close; at = end) {
		AUTO_FREE char *one = NULL;

		at += *at == ',' ? strspn(at + 1, " ") : 0;

		end = find_unnested(at + 1, ",}");
		one = xasprintf("%.*s%.*s%s", (int)(open - glob), glob, (int)(end - at - 1), at + 1,
				close + 1);
		if (expand_braces(out, one, err) < 0)
			return -1;
	}
	return 0;
}

/* Drops empty and "." segments, and spells a final slash as everything below. */
static int tidy(char **out, const char *glob, struct error *err)
{
	AUTO(strvec) segments = {};
	AUTO(strvec) kept = {};

	strvec_split(&segments, glob, "/");
	if (strvec_has(&segments, ".."))
		return error_usage(err, "it has '..'; globs start at the repository's root");
	strvec_for_each(segment, &segments)
		if (strcmp(segment, ".") != 0)
			strvec_push(&kept, segment);
	if (!kept.nr || ends_with(glob, "/"))
		strvec_push(&kept, "**");
	*out = strvec_join(&kept, "/");
	return 0;
}

static int add_set(struct pattern *pattern, const char **at, struct error *err)
{
	const char *start = *at, *end = start + 1 + (start[1] == '!' || start[1] == '^');

	for (end += *end == ']'; *end != ']'; end = next_character(end)) {
		const char *class_end = starts_with(end, "[:") ? strstr(end, ":]") : NULL;

		if (!*end || *end == '/')
			return error_usage(err,
					   "a '[' is not closed; write '\\[' for the character");
		if (*end & 0x80)
			return error_usage(err,
					   "'[...]' takes only ASCII; write '{a,b}' for others");
		if (class_end)
			end = class_end + 1;
	}
	*at = end + 1;
	pattern_add(pattern, PIECE_SET, start, *at - start);
	return 0;
}

static int parse(struct pattern *pattern, const char *glob, struct error *err)
{
	for (const char *at = glob; *at;) {
		if (*at == '*') {
			at = pattern_add_stars(pattern, glob, at);
		} else if (*at == '[') {
			if (add_set(pattern, &at, err) < 0)
				return -1;
		} else if (*at == '?') {
			pattern_add(pattern, PIECE_ONE, at++, 0);
		} else if (*at == '\\' && (!at[1] || !strchr(SPECIAL "!, #", at[1]))) {
			return error_usage(err, "'\\' only escapes a special character; "
						"folders are separated by '/'");
		} else {
			at = next_character(at);
			pattern_add(pattern, PIECE_TEXT, at - 1, 1);
		}
	}
	return 0;
}

/* Whether the last segment has no star, so that it may be a folder's name. */
static bool ends_in_name(const struct pattern *pattern)
{
	for (size_t i = pattern->nr; i-- > 0;) {
		const struct piece *piece = &pattern->v[i];

		if (piece->kind == PIECE_FOLDERS ||
		    (piece->kind == PIECE_TEXT && strchr(piece->text.buf, '/')))
			break;
		if (piece->kind != PIECE_TEXT && piece->kind != PIECE_SET)
			return false;
	}
	return true;
}

static int add_alternative(struct globs *globs, const char *source, const char *text,
			   struct error *err)
{
	struct glob *glob = ARRAY_APPEND(globs->v, globs->nr);
	AUTO_FREE char *tidied = NULL;

	glob->source = xstrdup(source);
	if (!*text)
		return error_usage(err, "it is empty");
	if (tidy(&tidied, text, err) < 0 || parse(&glob->pattern, tidied, err) < 0)
		return -1;
	glob->flags = MATCH_NO_FOLDERS | MATCH_LINE_BREAKS;
	if (globs->guards || ends_in_name(&glob->pattern))
		glob->flags |= MATCH_BELOW;
	if (!strcmp(tidied, "**") || !strcmp(tidied, "**/*"))
		globs->all = glob->source;
	return 0;
}

static int add_deep_twin(struct globs *globs, const char *source, const char *text,
			 struct error *err)
{
	const char *slash = strchr(text, '/');
	AUTO_FREE char *deep = xasprintf("**/%s", text);

	if (slash && (slash == text || slash[strspn(slash, "/")]))
		return 0;
	if (add_alternative(globs, source, deep, err) < 0)
		return -1;
	globs->v[globs->nr - 1].deep = true;
	return 0;
}

static size_t count_braces(const char *glob)
{
	size_t count = 0;

	for (const char *at = glob; *at; at++)
		count += *at == '{';
	return count;
}

static int add_glob(struct globs *globs, const char *source, struct error *err)
{
	AUTO(strvec) alternatives = {};

	if (strlen(source) > PATTERN_MAX)
		return error_usage(err, "it is longer than %d bytes", PATTERN_MAX);
	if (count_braces(source) > BRACES_MAX)
		return error_usage(err, "it has more than %d pairs of braces", BRACES_MAX);
	if (*source == '!')
		return error_usage(err, "'!' does not negate; use paths.protect or paths.hide");
	if (expand_braces(&alternatives, source, err) < 0)
		return -1;
	strvec_for_each(text, &alternatives)
		if (add_alternative(globs, source, text, err) < 0 ||
		    (globs->guards && add_deep_twin(globs, source, text, err) < 0))
			return -1;
	return 0;
}

static int compile(struct globs **out, const struct strvec *patterns, bool guards,
		   struct error *err)
{
	AUTO_PTR(globs) globs = xcalloc(1, sizeof(*globs));

	globs->guards = guards;

	strvec_for_each(source, patterns)
		if (add_glob(globs, source, err) < 0)
			return error_prefix(err, "bad glob '%.200s'", source);
	*out = steal(globs);
	return 0;
}

int globs_compile(struct globs **out, const struct strvec *patterns, struct error *err)
{
	return compile(out, patterns, false, err);
}

int globs_compile_guards(struct globs **out, const struct strvec *patterns, struct error *err)
{
	return compile(out, patterns, true, err);
}

void globs_make_exact(struct globs *globs)
{
	for (size_t i = 0; i < globs->nr; i++)
		globs->v[i].flags &= ~MATCH_BELOW;
}

int policy_check_glob(const char *glob, struct error *err)
{
	AUTO(strvec) one = {};
	AUTO_PTR(globs) globs = NULL;

	/* The settings travel as JSON, which would turn it into a glob that matches nothing. */
	if (!text_is_utf8(glob, strlen(glob)))
		return error_usage(
			err, "bad glob '%.200s': it is not UTF-8; write '?' for such a byte", glob);
	strvec_push(&one, glob);
	return globs_compile(&globs, &one, err);
}

char *glob_quote(const char *path)
{
	AUTO(strbuf) glob = {};

	for (const char *at = path; *at; at++) {
		if (strchr(SPECIAL, *at) || (at == path && *at == '!'))
			strbuf_addch(&glob, '\\');
		strbuf_addch(&glob, *at);
	}
	return strbuf_detach(&glob);
}

void globs_free(struct globs *globs)
{
	if (!globs)
		return;
	for (size_t i = 0; i < globs->nr; i++) {
		free(globs->v[i].source);
		pattern_release(&globs->v[i].pattern);
	}
	free(globs->v);
	free(globs);
}

static const char *match(const struct globs *globs, const char *path, bool deep)
{
	size_t len = strlen(path);

	for (size_t i = 0; i < globs->nr && !globs->all; i++)
		if ((deep || !globs->v[i].deep) &&
		    pattern_match(&globs->v[i].pattern, path, len, globs->v[i].flags))
			return globs->v[i].source;
	return globs->all;
}

const char *globs_match(const struct globs *globs, const char *path)
{
	return match(globs, path, true);
}

const char *globs_match_from_root(const struct globs *globs, const char *path)
{
	return match(globs, path, false);
}

bool globs_match_all(const struct globs *globs)
{
	return globs->all;
}

/* What follows `path` in the text that the pattern starts with, or NULL. */
static const char *literal_after(const struct pattern *pattern, const char *path)
{
	return pattern->v[0].kind == PIECE_TEXT ? after_prefix(pattern->v[0].text.buf, path) : NULL;
}

bool globs_name(const struct globs *globs, const char *path)
{
	for (size_t i = 0; i < globs->nr; i++)
		if (globs->v[i].pattern.nr == 1 &&
		    text_equal(literal_after(&globs->v[i].pattern, path), ""))
			return true;
	return false;
}

const char *globs_cover(const struct globs *globs, const char *folder)
{
	for (size_t i = 0; i < globs->nr; i++) {
		const struct pattern *pattern = &globs->v[i].pattern;

		if (pattern->nr == 2 && pattern->v[1].kind == PIECE_ANY &&
		    text_equal(literal_after(pattern, folder), "/"))
			return globs->v[i].source;
	}
	return NULL;
}

const char *globs_lead_through(const struct globs *globs, const char *folder)
{
	for (size_t i = 0; i < globs->nr; i++) {
		const char *rest = literal_after(&globs->v[i].pattern, folder);

		if (rest && *rest == '/')
			return globs->v[i].source;
	}
	return NULL;
}
