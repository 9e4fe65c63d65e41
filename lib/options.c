#include "lib/options.h"

#include <getopt.h>

#include "lib/text.h"

#define HELP_COLUMN 30

/* What getopt_long() gives for a word that is no option, and for our long options. */
#define ARGUMENT 1
#define LONG_HELP 256
#define LONG_NAME(row) (LONG_HELP + 1 + 2 * (int)(row))
#define LONG_NEGATED(row) (LONG_NAME(row) + 1)

static const struct option_spec *find(const struct option_spec *table, const char *name,
				      char letter)
{
	for (; table && table->help; table++)
		if (name ? text_equal(table->name, name) : table->letter == letter)
			return table;
	return NULL;
}

/* `word` is a long option that getopt_long() refused, without saying why. */
static int explain_long(const struct option_spec *table, const char *word, struct error *err)
{
	AUTO_FREE char *given = xstrndup(word, strcspn(word, "="));
	AUTO(strvec) names = {}, matches = {};
	const char *nearest;

	for (; table->help; table++)
		if (table->name)
			strvec_pushf(&names, "--%s", table->name);
	strvec_for_each(name, &names)
		if (starts_with(name, given))
			strvec_push(&matches, name);
	if (matches.nr > 1)
		return error_usage(err, "ambiguous option '%s': it could be '%s' or '%s'", given,
				   matches.v[0], matches.v[1]);
	nearest = names.nr ? text_nearest(given, (const char *const *)names.v) : NULL;
	if (nearest)
		return error_usage(err, "unknown option '%s'; did you mean '%s'?", given, nearest);
	return error_usage(err, "unknown option '%s'; -h lists the options", given);
}

/* A table in getopt_long()'s terms. */
struct grammar {
	struct strbuf letters;
	struct option *names;
	struct strvec negated;
};

static void grammar_init(struct grammar *grammar, const struct option_spec *table)
{
	size_t nr = 0;

	/* Arguments come in their place, and a missing value is told from an unknown option. */
	strbuf_addstr(&grammar->letters, "-:h");
	*ARRAY_APPEND(grammar->names, nr) = (struct option){ "help", .val = LONG_HELP };
	for (const struct option_spec *spec = table; spec->help; spec++) {
		if (spec->letter)
			strbuf_addf(&grammar->letters, spec->value ? "%c:" : "%c", spec->letter);
		if (spec->name)
			*ARRAY_APPEND(grammar->names, nr) =
				(struct option){ spec->name, spec->value != NULL,
						 .val = LONG_NAME(spec - table) };
		if (!spec->name || spec->value || starts_with(spec->name, "no-"))
			continue;
		strvec_pushf(&grammar->negated, "no-%s", spec->name);
		*ARRAY_APPEND(grammar->names, nr) =
			(struct option){ list_last(&grammar->negated),
					 .val = LONG_NEGATED(spec - table) };
	}
	*ARRAY_APPEND(grammar->names, nr) = (struct option){};
}

static void grammar_release(struct grammar *grammar)
{
	strbuf_release(&grammar->letters);
	free(grammar->names);
	strvec_release(&grammar->negated);
}

static const struct option_spec *spec_of(const struct option_spec *table, int code)
{
	return code > LONG_HELP ? &table[(code - LONG_NAME(0)) / 2] : find(table, NULL, (char)code);
}

static void take(struct options *out, const struct option_spec *table, int code)
{
	const struct option_spec *spec = spec_of(table, code);
	size_t kept = 0;

	if (code != LONG_NEGATED(spec - table)) {
		*ARRAY_APPEND(out->v, out->nr) =
			(struct option_use){ spec, spec->value ? optarg : "" };
		return;
	}
	for (size_t i = 0; i < out->nr; i++)
		if (out->v[i].spec != spec)
			out->v[kept++] = out->v[i];
	out->nr = kept;
}

int options_parse(struct options *out, const struct option_spec *table, char **argv,
		  struct error *err)
{
	AUTO(grammar) grammar = {};
	int argc = 0;

	while (argv[argc])
		argc++;
	grammar_init(&grammar, table);
	optind = 0;
	while (!out->help) {
		const char *word = argv[optind ?: 1];
		int code = getopt_long(argc, argv, grammar.letters.buf, grammar.names, NULL);

		if (code < 0 || !word)
			break;
		if (code == ARGUMENT)
			strvec_push(&out->args, optarg);
		else if (code == 'h' || code == LONG_HELP)
			out->help = code == 'h' ? HELP_USAGE : HELP_MANUAL;
		else if (code == ':')
			return error_usage(err, "'%s' needs a value: %s", word,
					   spec_of(table, optopt)->value);
		else if (code != '?')
			take(out, table, code);
		else if (optopt >= LONG_HELP)
			return error_usage(err, "'%s': this option takes no value", word);
		else if (optopt)
			return error_usage(err, "unknown option '%s'; -h lists the options", word);
		else
			return explain_long(table, word, err);
	}
	out->before_dashes = out->args.nr;
	strvec_pushv(&out->args, (const char *const *)argv + optind);
	return 0;
}

void options_pick(struct options *out, const struct option_spec *table, char **argv)
{
	for (argv++; *argv && strcmp(*argv, "--") != 0; argv++) {
		const struct option_spec *spec =
			starts_with(*argv, "--") ? find(table, *argv + 2, 0) : NULL;

		if (spec)
			*ARRAY_APPEND(out->v, out->nr) = (struct option_use){ spec, "" };
		else if (!strcmp(*argv, "-h") || !strcmp(*argv, "--help"))
			out->help = strcmp(*argv, "-h") ? HELP_MANUAL : HELP_USAGE;
		else
			strvec_push(&out->args, *argv);
	}
	strvec_pushv(&out->args, (const char *const *)argv);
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

const char *options_find(const struct options *options, const char *names)
{
	AUTO(strvec) list = {};

	strvec_split(&list, names, " ");
	for (size_t i = 0; i < options->nr; i++)
		if (options->v[i].spec->name && strvec_has(&list, options->v[i].spec->name))
			return options->v[i].spec->name;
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
	AUTO(strvec) wanted = {};
	struct option_spec *table = NULL;
	size_t nr = 0;

	for (; own && own->help; own++)
		*ARRAY_APPEND(table, nr) = *own;
	strvec_split(&wanted, names ? names : "", " ");
	strvec_for_each(name, &wanted)
		*ARRAY_APPEND(table, nr) = *find(other, name, 0);
	*ARRAY_APPEND(table, nr) = (struct option_spec){};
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
	*options = (struct options){};
}
