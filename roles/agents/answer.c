#include "roles/agents/answer.h"

#include "lib/text.h"

#define WHERE " where "
#define QUOTED_MAX 400
#define REASON_MAX 2000

/* What Markdown and habit put around a word. */
#define DECORATION " \t\r*_`"

struct selector {
	const char *path, *condition, *value;
};

static char *without_space(const char *text, size_t len)
{
	return text_trim(text, len, " \t\r\n");
}

/* `text` is cut up, and lent to the selector. */
static struct selector parse_selector(char *text)
{
	char *where = strstr(text, WHERE), *value, *condition;

	if (!where)
		return (struct selector){ .path = text };
	*where = '\0';
	value = where + strlen(WHERE);
	condition = strsep(&value, "=");
	return (struct selector){ text, condition, value };
}

static char *select_in(const char *text, size_t len, const struct selector *selector)
{
	AUTO_PTR(json) object = NULL;
	struct error err = {};

	if (!error_ignore(json_parse(&object, text, len, &err), &err))
		return NULL;
	if (selector->condition &&
	    !text_equal(json_object_get_string(json_get(object, selector->condition)),
			selector->value))
		return NULL;
	return xstrdup_or_null(json_get_string(object, selector->path));
}

static char *select_last(const char *printed, const char *text)
{
	AUTO_FREE char *pieces = xstrdup(text);
	struct selector selector = parse_selector(pieces);
	const char *indented = NULL;
	char *last = NULL, *found;

	for (const char *line = printed, *end; *line; line = end + !!*end) {
		end = strchrnul(line, '\n');
		if (*line != '{')
			continue;
		if (line[1 + (line[1] == '\r')] == '\n') {
			indented = line;
		} else if ((found = select_in(line, end - line, &selector))) {
			free(last);
			last = found;
		}
	}
	if (indented && (found = select_in(indented, strlen(indented), &selector))) {
		free(last);
		last = found;
	}
	return last;
}

static char *select_pieces(const char *printed, const char *text)
{
	AUTO_FREE char *pieces = xstrdup(text);
	const struct selector selector = parse_selector(pieces);
	struct strbuf joined = {};

	for (const char *line = printed, *end; *line; line = end + !!*end) {
		AUTO_FREE char *piece = NULL;

		end = strchrnul(line, '\n');
		piece = select_in(line, end - line, &selector);
		strbuf_addstr(&joined, piece ?: "");
	}
	return strbuf_detach(&joined);
}

/* What follows the last line in which the selector, which may be NULL, finds something. */
static const char *skip_past(const char *printed, const char *text)
{
	AUTO_FREE char *pieces = xstrdup(text ?: "");
	const struct selector selector = parse_selector(pieces);

	for (const char *line = printed, *end; text && *line; line = end + !!*end) {
		AUTO_FREE char *found = NULL;

		end = strchrnul(line, '\n');
		found = select_in(line, end - line, &selector);
		if (found)
			printed = end;
	}
	return printed;
}

/* The start of the last line that starts with `prefix`, or NULL. */
static const char *find_last_line(const char *text, const char *prefix)
{
	const char *last = NULL;

	for (const char *at = text; (at = strstr(at, prefix)); at++)
		if (at == text || at[-1] == '\n')
			last = at;
	return last;
}

static char *find_answer(json_object *definition, const char *printed)
{
	const char *selector = json_get_string(definition, "answer");
	const char *rest = skip_past(printed, json_get_string(definition, "goes_on"));
	AUTO_FREE char *selected = !selector ? NULL
				   : json_get_bool(definition, "in_pieces", false)
					   ? select_pieces(rest, selector)
					   : select_last(rest, selector);
	const char *text = selector ? (selected ? selected : "") : printed;

	return without_space(text, strlen(text));
}

/* If the last line of `text` is "LABEL: value", cuts it off and gives the caller the value. */
static char *take_labelled(struct strbuf *text, const char *label)
{
	const char *newline = strrchr(strbuf_str(text), '\n');
	const char *line = newline ? newline + 1 : strbuf_str(text);
	const char *at = line + strspn(line, DECORATION "#");
	char *value;

	if (strncasecmp(at, label, strlen(label)) != 0)
		return NULL;
	at += strlen(label);
	at += strspn(at, DECORATION);
	if (*at++ != ':')
		return NULL;
	at += strspn(at, DECORATION);
	value = text_trim(at, strlen(at), DECORATION);
	strbuf_setlen(text, line - text->buf);
	strbuf_rtrim(text);
	return value;
}

static bool is_word(const char *value, const char *word)
{
	AUTO_FREE char *bare = text_trim(value, strlen(value), DECORATION ".");

	return !strcasecmp(bare, word);
}

/* Only the last line counts: the rest may quote the change under review, or think aloud. */
static int take_choice(bool *choice, struct strbuf *answer, const char *label, const char *yes,
		       const char *no, struct error *err)
{
	AUTO_FREE char *last = text_last_line(strbuf_str(answer));
	AUTO_FREE char *quoted = text_one_line(last, QUOTED_MAX);
	AUTO_FREE char *value = take_labelled(answer, label);

	*choice = value && is_word(value, yes);
	if (*choice || (value && is_word(value, no)))
		return 0;
	return error_set(err,
			 "no clear verdict: the last line must be '%s: %s' or '%s: %s', not '%s'",
			 label, yes, label, no, quoted);
}

bool answer_has_score(const struct role_def *def)
{
	return def->prompt && strstr(def->prompt, ANSWER_SCORE);
}

static bool take_score(json_object *output, struct strbuf *answer)
{
	AUTO_FREE char *value = take_labelled(answer, ANSWER_SCORE);
	char *end;
	double score;

	if (!value)
		return false;
	score = strtod(value, &end);
	if (!isfinite(score) || end == value || *end)
		return false;
	json_set_number(output, "fitness", score);
	return true;
}

static void set_reason(json_object *output, const struct strbuf *answer)
{
	if (answer->len)
		json_set_string(output, "reason", text_tail(answer->buf, REASON_MAX));
}

static int read_review(json_object *output, struct strbuf *answer, const struct role_def *def,
		       struct error *err)
{
	bool accepted;

	if (take_choice(&accepted, answer, ANSWER_VERDICT, "accept", "reject", err) < 0)
		return -1;
	/* Without this check, an earlier evaluator's score would be taken for this one's. */
	if (answer_has_score(def) && !take_score(output, answer) && accepted)
		return error_set(
			err, "no clear score: the line before the verdict must be '" ANSWER_SCORE
			     ": ' and a number");
	json_set_bool(output, "hard_gates_passed", accepted);
	json_set_string(output, "recommendation", accepted ? "accept" : "reject");
	set_reason(output, answer);
	return 0;
}

static int read_goal(json_object *output, struct strbuf *answer, struct error *err)
{
	bool reached;

	if (take_choice(&reached, answer, ANSWER_GOAL, "reached", "not reached", err) < 0)
		return -1;
	json_set_bool(output, "goal_reached", reached);
	set_reason(output, answer);
	return 0;
}

/* Plain output has banners and progress in it, so only a marked message is taken from that. */
static char *commit_message(const char *answer, bool plain)
{
	const char *open = find_last_line(answer, ANSWER_COMMIT_OPEN);
	const char *close;

	if (!open)
		return xstrdup(plain ? "" : answer);
	open += strlen(ANSWER_COMMIT_OPEN);
	close = strstr(open, ANSWER_COMMIT_CLOSE);
	return without_space(open, close ? (size_t)(close - open) : strlen(open));
}

static void read_work(json_object *output, struct strbuf *answer, bool plain)
{
	AUTO_FREE char *finding = take_labelled(answer, ANSWER_NO_CHANGE);
	AUTO_FREE char *summary = commit_message(strbuf_str(answer), plain);

	if (finding && *finding)
		json_set_string(output, "no_change_needed", finding);
	if (*summary)
		json_set_string(output, "summary", summary);
	else
		set_reason(output, answer);
}

static int read_for_role(json_object *output, enum role_kind kind, const struct role_def *def,
			 bool plain, struct strbuf *answer, struct error *err)
{
	if (kind != ROLE_EXECUTOR && !answer->len)
		return error_set(err, "it gave no answer");
	if (kind == ROLE_EVALUATOR)
		return read_review(output, answer, def, err);
	if (kind == ROLE_GOAL_EVALUATOR)
		return read_goal(output, answer, err);
	if (kind == ROLE_EXECUTOR)
		read_work(output, answer, plain);
	else
		json_set_string(output, "summary", answer->buf);
	return 0;
}

char *answer_failure(json_object *definition, const char *printed)
{
	const char *selector = json_get_string(definition, "failure");
	AUTO_FREE char *failure = selector ? select_last(printed, selector) : NULL;

	return failure && *failure ? text_one_line(failure, QUOTED_MAX) : NULL;
}

int answer_read(json_object **out, enum role_kind kind, const struct role_def *def,
		json_object *definition, const char *printed, struct error *err)
{
	AUTO_FREE char *failure = answer_failure(definition, printed);
	AUTO_FREE char *text = find_answer(definition, printed);
	AUTO_PTR(json) output = json_object_new_object();
	AUTO(strbuf) answer = {};

	if (failure)
		return error_set(err, "%s", failure);
	strbuf_addstr(&answer, text);
	if (read_for_role(output, kind, def, !json_get(definition, "answer"), &answer, err) < 0)
		return -1;
	*out = steal(output);
	return 0;
}
