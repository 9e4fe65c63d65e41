#include "lib/options.h"

#include "lib/text.h"

#define HELP_COLUMN 30

static const struct option_spec *find(const struct option_spec *table, const char *name,
				      char letter)
{
	for (; table && table->help; table++)
		if (name ? text_equal(table->name, name) : table->letter == letter)
			return table;
	return NULL;
}

static int unknown_option(const struct option_spec *table, const char *word, struct error *err)
{
	AUTO_FREE char *given = xstrndup(word, strcspn(word, "="));
	AUTO(strvec) names = { 0 };
	const char *nearest;

	for (; table && table->help; table++)
		if (table->name)
			strvec_pushf(&names, "--%s", table->name);
	nearest = names.nr ? text_nearest(given, (const char *const *)names.v) : NULL;
	if (nearest && strlen(given) > 2)
		return error_usage(err, "unknown option '%s'; did you mean '%s'?", given, nearest);
	return error_usage(err, "unknown option '%s'; -h lists the options", given);
}

/* Takes the option at **argv, with its value, and leaves *argv on the last word used. */
static int take(struct options *out, const struct option_spec *spec, const char *value,
		char ***argv, struct error *err)
{
	const char *word = **argv;

	if (value && !spec->value)
		return error_usage(err, "'%s': this option takes no value", word);
	if (!value && spec->value && !(value = *++*argv))
		return error_usage(err, "'%s' needs a value: %s", word, spec->value);
	*ARRAY_APPEND(out->v, out->nr) = (struct option_use){ spec, value ? value : "" };
	return 0;
}

static int find_abbreviated(const struct option_spec **out, const struct option_spec *table,
			    const char *start, struct error *err)
{
	for (; *start && table && table->help; table++) {
		if (!table->name || !starts_with(table->name, start))
			continue;
		if (*out)
			return error_usage(err,
					   "ambiguous option '--%s': it could be '--%s' or '--%s'",
					   start, (*out)->name, table->name);
		*out = table;
	}
	return 0;
}

static void take_back(struct options *out, const struct option_spec *spec)
{
	size_t kept = 0;

	for (size_t i = 0; i < out->nr; i++)
		if (out->v[i].spec != spec)
			out->v[kept++] = out->v[i];
	out->nr = kept;
}

/* This and the next give 1 if they know the word, 0 if not, or -1. */
static int take_name(struct options *out, const struct option_spec *table, char ***argv,
		     bool abbreviated, struct error *err)
{
	const char *word = **argv + 2, *equals = strchr(word, '=');
	AUTO_FREE char *name = xstrndup(word, strcspn(word, "="));
	const char *negated = after_prefix(word, "no-");
	const struct option_spec *spec = find(table, name, 0);

	if (!strcmp(word, "help")) {
		out->help = HELP_MANUAL;
		return 1;
	}
	if (!spec && abbreviated && find_abbreviated(&spec, table, name, err) < 0)
		return -1;
	if (spec)
		return take(out, spec, equals ? equals + 1 : NULL, argv, err) < 0 ? -1 : 1;
	if (!negated || !(spec = find(table, negated, 0)) || spec->value)
		return 0;
	take_back(out, spec);
	return 1;
}

static int take_letters(struct options *out, const struct option_spec *table, char ***argv,
			struct error *err)
{
	const char *word = **argv;

	for (const char *at = word + 1; *at; at++) {
		const struct option_spec *spec = find(table, NULL, *at);

		if (*at == 'h' && !at[1]) {
			out->help = HELP_USAGE;
			break;
		}
		if (!spec)
			return at == word + 1 ? 0 : unknown_option(table, word, err);
		if (take(out, spec, spec->value && at[1] ? at + 1 : NULL, argv, err) < 0)
			return -1;
		if (spec->value)
			break;
	}
	return 1;
}

int options_parse(struct options *out, const struct option_spec *table, char **argv,
		  bool keep_unknown, struct error *err)
{
	for (; *argv && strcmp(*argv, "--") != 0; argv++) {
		bool is_option = (*argv)[0] == '-' && (*argv)[1];
		int known = 0;

		if (is_option && (*argv)[1] == '-')
			known = take_name(out, table, &argv, !keep_unknown, err);
		else if (is_option)
			known = take_letters(out, table, &argv, err);
		if (known < 0 || out->help)
			return known < 0 ? -1 : 0;
		if (!known && is_option && !keep_unknown)
			return unknown_option(table, *argv, err);
		if (!known)
			strvec_push(&out->args, *argv);
	}
	if (*argv)
		strvec_pushv(&out->args, (const char *const *)argv + !keep_unknown);
	return 0;
}

const char *options_get(const struct options *options, const char *name)
{
	for (size_t i = options->nr; i--;) {
		const struct option_spec *spec = options->v[i].spec;

		if (name[1] ? text_equal(spec->name, name) : spec->letter == *name)
			return options->v[i].value;
	}
	return NULL;
}

int options_get_int(long *out, const struct options *options, const char *name, long min, long max,
		    struct error *err)
{
	const char *text = options_get(options, name);
	char *end;
	long number;

	if (!text)
		return 0;
	errno = 0;
	number = strtol(text, &end, 10);
	if (errno || end == text || *end || number < min || number > max)
		return error_usage(err, "%s%s: '%s' is not a whole number from %ld to %ld",
				   name[1] ? "--" : "-", name, text, min, max);
	*out = number;
	return 0;
}

struct option_spec *options_combine(const struct option_spec *own, const struct option_spec *other,
				    const char *names)
{
	AUTO(strvec) wanted = { 0 };
	struct option_spec *table = NULL;
	size_t nr = 0;

	for (; own && own->help; own++)
		*ARRAY_APPEND(table, nr) = *own;
	strvec_split(&wanted, names ? names : "", " ");
	strvec_for_each(name, &wanted)
		*ARRAY_APPEND(table, nr) = *find(other, name, 0);
	*ARRAY_APPEND(table, nr) = (struct option_spec){ 0 };
	return table;
}

void options_print_help(FILE *out, const struct option_spec *table)
{
	for (; table && table->help; table++) {
		int width = fprintf(out, "    ");

		if (table->letter)
			width += fprintf(out, "-%c%s", table->letter, table->name ? ", " : "");
		if (table->name)
			width += fprintf(out, "--%s", table->name);
		if (table->value)
			width += fprintf(out, " %s", table->value);
		if (width >= HELP_COLUMN - 1) {
			putc('\n', out);
			width = 0;
		}
		fprintf(out, "%*s%s\n", HELP_COLUMN - width, "", table->help);
	}
}

void options_print_completion(FILE *out, const struct option_spec *table)
{
	for (; table && table->help; table++)
		if (table->name)
			fprintf(out, " --%s%s", table->name, table->value ? "=" : "");
	putc('\n', out);
}

void options_release(struct options *options)
{
	free(options->v);
	strvec_release(&options->args);
	*options = (struct options){ 0 };
}
