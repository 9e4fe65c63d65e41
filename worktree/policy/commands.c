#include "worktree/policy/decision.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Honest patterns need a few steps for each byte of the line. */
#define STEPS_MAX 1000000
#define HEAP_MAX_KIB (32 * 1024)

DEFINE_AUTO_PTR(match_data, pcre2_match_data, pcre2_match_data_free)
DEFINE_AUTO_PTR(match_context, pcre2_match_context, pcre2_match_context_free)

struct command_rule {
	char *source;
	pcre2_code *code;
};

static int add_rule(struct command_rules *rules, const char *regex, struct error *err)
{
	struct command_rule *rule = ARRAY_APPEND(rules->v, rules->nr);
	PCRE2_UCHAR cause[256];
	PCRE2_SIZE offset;
	int code;

	rule->source = xstrdup(regex);
	rule->code = pcre2_compile((PCRE2_SPTR)regex, PCRE2_ZERO_TERMINATED,
				   PCRE2_ANCHORED | PCRE2_ENDANCHORED, &code, &offset, NULL);
	if (rule->code)
		return 0;
	pcre2_get_error_message(code, cause, sizeof(cause));
	return error_usage(err, "bad regular expression '%.200s': %s at offset %zu", regex,
			   (const char *)cause, offset);
}

int policy_check_command(const char *regex, struct error *err)
{
	AUTO(command_rules) rules = {};

	return add_rule(&rules, regex, err);
}

int command_rules_compile(struct command_rules *out, const struct policy_spec *spec,
			  struct error *err)
{
	out->any = spec->any_command;
	strvec_for_each(regex, &spec->commands)
		if (add_rule(out, regex, err) < 0)
			return -1;
	return 0;
}

void command_rules_release(struct command_rules *rules)
{
	for (size_t i = 0; i < rules->nr; i++) {
		free(rules->v[i].source);
		pcre2_code_free(rules->v[i].code);
	}
	free(rules->v);
}

static int match(const struct command_rule *rule, const char *line)
{
	AUTO_PTR(match_data) data = pcre2_match_data_create(1, NULL);
	AUTO_PTR(match_context) context = pcre2_match_context_create(NULL);

	if (!data || !context)
		abort();
	pcre2_set_match_limit(context, STEPS_MAX);
	pcre2_set_heap_limit(context, HEAP_MAX_KIB);
	return pcre2_match(rule->code, (PCRE2_SPTR)line, strlen(line), 0, 0, data, context);
}

void command_rules_judge(struct decision *out, const struct command_rules *rules, const char *line)
{
	if (rules->any) {
		decide(out, EFFECT_ALLOW, "commands", NULL, "there is no list of commands");
		return;
	}
	decide(out, EFFECT_DENY, "commands", NULL,
	       "no pattern matches the whole command line; add one to commands "
	       "(--allow-command) to allow it");
	for (size_t i = 0; i < rules->nr && out->effect == EFFECT_DENY; i++) {
		const char *source = rules->v[i].source;
		int result = match(&rules->v[i], line);

		if (result >= 0)
			decide(out, EFFECT_ALLOW, "commands", source, "the command is listed");
		else if (result != PCRE2_ERROR_NOMATCH)
			decide(out, EFFECT_DENY, "commands", source,
			       "matching '%s' took too many steps; simplify that pattern", source);
	}
}
