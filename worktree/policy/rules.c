#include "worktree/policy/rules.h"

#include "worktree/policy/decision.h"
#include "worktree/policy/files.h"
#include "worktree/policy/pattern.h"

enum field {
	FIELD_TOOL,
	FIELD_KIND,
	FIELD_PATH,
	FIELD_COMMAND,
	FIELD_URL,
	FIELD_TARGET,
	FIELDS
};

struct pattern_list {
	struct pattern *v;
	size_t nr;
};

struct entry {
	struct rule rule;
	size_t position;
	struct pattern_list lists[FIELDS];
};

struct rules {
	json_object *json; /* which owns the ids and reasons */
	struct entry *v;   /* the strongest first, so that the first match decides */
	size_t nr;
	struct rule fallback;
	char *fallback_reason;
};

/* An action's fields, as patterns meet them; empty where it lacks one. */
struct subject {
	struct strbuf texts[FIELDS];
};

static const char *const list_keys[FIELDS] = {
	"tools", "kinds", "paths", "commands", "urls", "targets",
};

bool effect_parse(enum effect *out, const char *name)
{
	for (*out = EFFECT_ALLOW; *out < EFFECT_DENY; (*out)++)
		if (!strcmp(name, effect_name(*out)))
			break;
	return !strcmp(name, effect_name(*out));
}

static int dictionary_weight(char c)
{
	static const char signs[] = "\t\n\v\f\r _-,;:!?.'\"()[]{}@*/\\&#%`^+<=>|~$";
	const char *sign = isalnum((unsigned char)c) ? NULL : strchr(signs, c);

	if (!c)
		return 0;
	return sign ? 1 + (int)(sign - signs) : (int)sizeof(signs) + tolower((unsigned char)c);
}

int dictionary_compare(const char *a, const char *b)
{
	int by_case = 0;

	for (; *a || *b; a++, b++) {
		int order = *a == *b ? 0 : dictionary_weight(*a) - dictionary_weight(*b);

		if (order)
			return order;
		if (!by_case)
			by_case = *b - *a;
	}
	return by_case;
}

static int by_strength(const void *left, const void *right)
{
	const struct entry *a = left, *b = right;
	int order = (int)b->rule.effect - (int)a->rule.effect;

	if (!order)
		order = dictionary_compare(a->rule.id, b->rule.id);
	return order ? order : (a->position > b->position) - (a->position < b->position);
}

static char *with_slashes(char *text)
{
	for (char *at = text; (at = strchr(at, '\\'));)
		*at = '/';
	return text;
}

static void parse_pattern(struct pattern *pattern, const char *written)
{
	AUTO_FREE char *source = with_slashes(xstrdup(written));

	for (const char *at = source; *at;) {
		size_t len = strcspn(at, "*");

		if (len)
			pattern_add(pattern, PIECE_TEXT, at, len);
		at = len ? at + len : pattern_add_stars(pattern, source, at);
	}
}

static void add_entry(struct rules *rules, json_object *json)
{
	struct entry *entry = ARRAY_APPEND(rules->v, rules->nr);

	entry->position = rules->nr;
	entry->rule.id = json_get_text(json, "id");
	entry->rule.reason = json_get_text(json, "reason");
	effect_parse(&entry->rule.effect, json_get_text(json, "effect"));
	for (enum field field = 0; field < FIELDS; field++) {
		struct pattern_list *list = &entry->lists[field];

		json_for_each(pattern, json_get(json, list_keys[field]))
			parse_pattern(ARRAY_APPEND(list->v, list->nr), json_get_text(pattern, ""));
	}
}

int rules_compile(struct rules **out, json_object *policy, struct error *err)
{
	const char *fallback = json_get_text(policy, "defaultEffect");
	struct rules *rules;

	if (schema_check_policy(policy, err) < 0)
		return -1;
	*out = rules = xcalloc(1, sizeof(*rules));
	rules->json = json_object_get(policy);
	rules->fallback_reason =
		xasprintf("No explicit rule matched; default policy effect is %s.", fallback);
	rules->fallback = (struct rule){ .id = "default", .reason = rules->fallback_reason };
	effect_parse(&rules->fallback.effect, fallback);
	json_for_each(rule, json_get(policy, "rules"))
		add_entry(rules, rule);
	if (rules->nr)
		qsort(rules->v, rules->nr, sizeof(*rules->v), by_strength);
	return 0;
}

void rules_free(struct rules *rules)
{
	if (!rules)
		return;
	for (size_t i = 0; i < rules->nr; i++)
		for (enum field field = 0; field < FIELDS; field++) {
			struct pattern_list *list = &rules->v[i].lists[field];

			for (size_t j = 0; j < list->nr; j++)
				pattern_release(&list->v[j]);
			free(list->v);
		}
	free(rules->v);
	free(rules->fallback_reason);
	json_object_put(rules->json);
	free(rules);
}

char *rules_path(const char *path)
{
	AUTO_FREE char *normal = with_slashes(*path ? normalize_path(path) : xstrdup(""));

	return starts_with(normal, "./") ? xstrdup(normal + 2) : steal(normal);
}

static void subject_release(struct subject *subject)
{
	for (enum field field = 0; field < FIELDS; field++)
		strbuf_release(&subject->texts[field]);
}

static bool list_matches(const struct pattern_list *list, const struct strbuf *text, unsigned flags)
{
	for (size_t i = 0; i < list->nr && text->len; i++)
		if (pattern_match(&list->v[i], text->buf, text->len, flags))
			return true;
	return !list->nr;
}

/* The later fields tell rules apart sooner than tool and kind do. */
static bool entry_matches(const struct entry *entry, const struct subject *subject, unsigned flags)
{
	for (size_t field = FIELDS; field-- > 0;)
		if (!list_matches(&entry->lists[field], &subject->texts[field], flags))
			return false;
	return true;
}

static const struct rule *first_match(const struct rules *rules, const struct action *action,
				      unsigned flags)
{
	AUTO(subject) subject = {};
	AUTO_FREE char *path = action->path ? rules_path(action->path) : NULL;
	const char *values[FIELDS] = {
		action->tool,	 action_kind(action), path,
		action->command, action->url,	      action->target,
	};

	for (enum field field = 0; field < FIELDS; field++) {
		if (values[field] && *values[field]) {
			strbuf_addstr(&subject.texts[field], values[field]);
			with_slashes(subject.texts[field].buf);
		}
	}
	for (size_t i = 0; i < rules->nr; i++)
		if (entry_matches(&rules->v[i], &subject, flags))
			return &rules->v[i].rule;
	return &rules->fallback;
}

const struct rule *rules_decide(const struct rules *rules, const struct action *action)
{
	return first_match(rules, action, 0);
}

const struct rule *rules_enforce(const struct rules *rules, const struct action *action)
{
	AUTO_FREE char *url = action->url ? canonical_url(action->url) : NULL;
	struct action canonical = *action;
	const struct rule *rule, *other;

	canonical.url = url ? url : action->url;
	rule = first_match(rules, &canonical, 0);
	other = first_match(rules, &canonical, MATCH_LINE_BREAKS);
	rule = other->effect > rule->effect ? other : rule;
	other = url ? first_match(rules, action, MATCH_LINE_BREAKS) : rule;
	return other->effect > rule->effect && other != &rules->fallback ? other : rule;
}

const struct rule *rules_near_miss(const char **cause, const struct rules *rules,
				   const struct action *action)
{
	static const struct {
		unsigned flags;
		const char *cause;
	} quirks[] = {
		{ MATCH_NO_FOLDERS, "'**/' needs at least one folder" },
		{ MATCH_DEEP_STAR, "'*' does not match '/'" },
		{ MATCH_LINE_BREAKS, "'**' does not match a line break" },
	};
	const struct rule *rule =
		first_match(rules, action, MATCH_NO_FOLDERS | MATCH_DEEP_STAR | MATCH_LINE_BREAKS);

	if (rule->effect != EFFECT_DENY || rule == &rules->fallback)
		return NULL;
	*cause = "'*' does not match '/', and '**' is stricter than it looks";
	for (size_t i = ARRAY_SIZE(quirks); i-- > 0;)
		if (first_match(rules, action, quirks[i].flags) == rule)
			*cause = quirks[i].cause;
	return rule;
}
