#include "git-agent/worker/message.h"

#include "lib/text.h"

#define TEXT_MAX (16 * KIB)
#define WIDTH 72
#define WIDTH_MAX 100 /* what commitlint allows */
#define INDENT_MAX 32

/* Persian and the scripts of India spell with joiners, and Arabic's number signs can be seen. */
#define JOINING "[\\x{620}-\\x{dff}]"
#define INVISIBLE                                                                             \
	"(?:(?<=" JOINING ")[\\x{200c}\\x{200d}](?=" JOINING ")|[\\x{600}-\\x{605}\\x{6dd}])" \
	"(*SKIP)(*F)|[\\p{Cf}\\x{34f}\\x{115f}\\x{1160}\\x{17b4}\\x{17b5}\\x{2065}\\x{3164}"  \
	"\\x{fe00}-\\x{fe0f}\\x{ffa0}\\x{e0000}-\\x{e0fff}]"

static void make_inert(struct strbuf *text)
{
	AUTO(strbuf) given = *text;

	*text = (struct strbuf){};
	text_add_inert(text, strbuf_str(&given), given.len);
}

/* Fenced code becomes indented code, as is usual in a commit. */
static void unfence(struct strbuf *text)
{
	AUTO_FREE char *given = strbuf_detach(text);
	bool fenced = false;

	for (char *rest = given, *line; (line = strsep(&rest, "\n"));) {
		const char *start = line + strspn(line, " ");

		if (starts_with(start, "```") && !strchr(start + strspn(start, "`"), '`'))
			fenced = !fenced;
		else
			strbuf_addf(text, "%s%s\n", fenced ? "    " : "", line);
	}
}

/* Adds text that hides nothing and acts on nothing, with no space around it. */
static void read_plainly(struct strbuf *text, const char *given)
{
	text_add_utf8(text, given, strnlen(given, TEXT_MAX));
	text_rewrite(text, INVISIBLE, "");
	text_rewrite(text, "(?![ \\x{3000}])\\p{Z}", " ");
	make_inert(text);
	unfence(text);
	text_rewrite(text, "\\A\\s++|(?<![ \\t])[ \\t]++$", "");
	mention_reword(text);
	strbuf_rtrim(text);
}

/* From U+3000 on, most characters take two columns. */
static bool is_wide(char first_byte)
{
	return (unsigned char)first_byte >= 0xe3;
}

/* How many bytes of a line fit in so many columns. */
static size_t fitting(const char *line, size_t columns)
{
	size_t len = 0;

	for (size_t used = 0; line[len]; len++)
		if ((line[len] & 0xc0) != 0x80 && (used += 1 + is_wide(line[len])) > columns)
			break;
	return len;
}

/* The same up to the end of a word, which is 0 if not even the first fits. */
static size_t fitting_words(const char *line, size_t columns)
{
	size_t len = fitting(line, columns);

	while (len && line[len] && line[len] != ' ' && !is_wide(line[len]))
		len--;
	/* Korean has spaces, and Chinese has none. */
	for (size_t at = len; is_wide(line[len]) && at > len / 2; at--)
		if (line[at] == ' ')
			return at;
	return len;
}

/* The length of a line's indent and of its mark as an item of a list, a quotation or a heading. */
static size_t margin_of(const char *line)
{
	size_t indent = strspn(line, " \t"), digits = strspn(line + indent, "0123456789");
	size_t mark = strspn(line + indent + digits, digits ? ".)" : "-*+>#");

	return mark && line[indent + digits + mark] == ' ' ? indent + digits + mark + 1 : indent;
}

/* Code and tables. */
static bool is_laid_out(const char *line)
{
	size_t margin = margin_of(line);

	return *line == '|' || (margin == strspn(line, " \t") && (margin >= 4 || *line == '\t'));
}

static void add_wrapped(struct strbuf *out, const char *line)
{
	size_t margin = MIN(margin_of(line), INDENT_MAX);
	size_t width = is_laid_out(line) ? WIDTH_MAX : WIDTH;

	strbuf_add(out, line, margin);
	for (line += margin; *line;) {
		size_t len = fitting_words(line, width - margin);

		/* A longer word has a line to itself. Only a URL may pass the limit. */
		if (!len) {
			const char *url = memmem(line, len = strcspn(line, " "), "http", 4);

			if (!url || !(starts_with(url, "http://") || starts_with(url, "https://")))
				len = MIN(len, fitting(line, WIDTH_MAX - margin));
		}
		strbuf_add(out, line, len);
		line += len + strspn(line + len, " ");
		if (*line)
			strbuf_addf(out, "\n%*s", (int)margin, "");
	}
	strbuf_addch(out, '\n');
}

/* Lines that fit stay as they are. From one that does not, its paragraph or item is filled anew. */
static void add_body(struct strbuf *out, const char *label, const char *text)
{
	AUTO_FREE char *lines = xasprintf("%s%s", label, text + strspn(text, "\n"));
	AUTO(strbuf) held = {};

	for (char *rest = lines, *line; (line = strsep(&rest, "\n"));) {
		const char *last = strbuf_str(&held);
		size_t indent = strspn(line, " ");

		if (last[fitting(last, WIDTH)] && !is_laid_out(last) && *line && *line != '|' &&
		    margin_of(line) == indent && indent <= margin_of(last)) {
			strbuf_addf(&held, " %s", line + indent);
			continue;
		}
		add_wrapped(out, last);
		strbuf_setlen(&held, 0);
		strbuf_addstr(&held, line);
	}
	add_wrapped(out, strbuf_str(&held));
}

/* False if the subject had to be cut. */
static bool make_subject(struct strbuf *subject, const struct convention *convention)
{
	bool whole;

	text_rewrite(subject, "^(?:#++ |(?:fixup|squash|amend)! |\\s)++|(?<![.\\s])[.\\s]++$", "");
	text_rewrite(subject, "\\s++", " ");
	if (!subject->len)
		strbuf_addstr(subject, "Change files");
	convention_apply(convention, subject);
	mention_reword(subject); /* "fix: " is a word that closes issues */
	whole = fitting(subject->buf, WIDTH) == subject->len;
	if (!whole) {
		size_t len = fitting_words(subject->buf, WIDTH);

		strbuf_setlen(subject, len > WIDTH / 2 ? len : fitting(subject->buf, WIDTH));
		/* Better an end at a sentence or a clause, and none in the middle of a phrase. */
		text_rewrite(subject, "^.{20,}?\\K(?<!\\.\\w)[.;] .*|^.{36,}\\K(?:, | \\().*", "");
		text_rewrite(
			subject,
			"^.{20,}?\\K(?:[\\s.,;:-]| (?:an?|the|and|or|but|of|to|in|on|at|by|for|"
			"from|with|that|which|when|if|so|as|is|are)\\b)+$",
			"");
	}
	return whole;
}

char *message_write(const struct convention *convention, const char *task, const char *summary,
		    const char *run_id)
{
	AUTO(strbuf) asked = {}, said = {};
	struct strbuf message = {};
	const char *text;
	size_t first_line;
	bool whole;

	read_plainly(&asked, task ?: "");
	if (summary)
		read_plainly(&said, summary);
	text = strbuf_str(said.len ? &said : &asked);
	first_line = strcspn(text, "\n");
	strbuf_add(&message, text, first_line);
	whole = make_subject(&message, convention);
	strbuf_addch(&message, '\n');
	add_body(&message, "", whole ? text + first_line : text);
	if (said.len && asked.len)
		add_body(&message, "Task: ", asked.buf);

	/* A word that was split may have come to act. */
	mention_reword(&message);
	make_inert(&message);
	/* git takes these for a comment, or for the end of the message. */
	text_rewrite(&message, "(?<=\\n)(?=---|#|diff -|Index: )", " ");
	text_rewrite(&message, "(?<![ \\t])[ \\t]++$|(?<=\\n\\n)\\n++", "");
	strbuf_rtrim(&message);
	strbuf_addf(&message, "\n\n" RUN_TRAILER "%s\n", run_id);
	return strbuf_detach(&message);
}
