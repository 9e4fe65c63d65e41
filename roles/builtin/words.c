#include "roles/builtin/tool.h"

#include "lib/text.h"

#define OPERATORS ";&|<>()$`\n\t"

/* Takes the text after the opening quote at *at, and leaves *at on the closing one. */
static int take_quoted(struct strbuf *word, const char **at, struct error *err)
{
	char quote = **at;

	for (++*at; **at != quote; ++*at) {
		if (!**at)
			return error_set(err, "a quote is not closed");
		if (quote == '"' && **at == '\\' && (*at)[1] && strchr("\"\\$`", (*at)[1]))
			++*at;
		strbuf_addch(word, **at);
	}
	return 0;
}

static int take_word(struct strbuf *word, const char **at, struct error *err)
{
	for (; **at && **at != ' '; ++*at) {
		if (strchr(OPERATORS, **at))
			return error_set(err,
					 "there is no shell, so ; & | < > ( ) $ ` tabs and line "
					 "breaks have no meaning; run one listed command");
		if (**at == '\'' || **at == '"') {
			if (take_quoted(word, at, err) < 0)
				return -1;
			continue;
		}
		*at += **at == '\\' && (*at)[1];
		strbuf_addch(word, **at);
	}
	return 0;
}

int words_split(struct strvec *words, const char *line, struct error *err)
{
	while (*(line += strspn(line, " "))) {
		AUTO(strbuf) word = {};

		if (take_word(&word, &line, err) < 0)
			return -1;
		strvec_push(words, strbuf_str(&word));
	}
	if (!words->nr)
		return error_set(err, "the command is empty");
	/* Otherwise the pattern "pytest.*" would admit "pytest/../../usr/bin/curl". */
	if (strstr(words->v[0], "/../"))
		return error_set(err, "a program's path may not go through '..'");
	return 0;
}

char *words_join(const struct strvec *words)
{
	struct strbuf line = {};

	strvec_for_each(word, words) {
		if (line.len)
			strbuf_addch(&line, ' ');
		text_add_shell_word(&line, word);
	}
	return strbuf_detach(&line);
}
