#include "git-agent/hints/catalog.h"

#include "lib/strvec.h"

#define WIDTH 80

static const char introduction[] =
	"<!-- Made by `git agent hint --catalog` from git-agent/hints/catalog.c. -->\n"
	"\n"
	"# Troubleshooting\n"
	"\n"
	"A correct sandbox makes some things fail in ways that look like other bugs.\n"
	"When a role fails with one of the messages below, the run prints a\n"
	"`[sandbox-hint]` line and keeps it in the record. A hint never changes a verdict.\n"
	"\n"
	"    git agent doctor             try the sandbox on this machine\n"
	"    git agent verify             check the install and the manifest\n"
	"    git agent hint <build.log    look for these messages in any text\n"
	"    git agent shell              look around as the executor\n"
	"\n"
	"In the messages, `*` stands for any text, `#` for a number and `$` for the\n"
	"end of the line. Passing tests, diffs and lines from `grep -n` give no hint.\n"
	"\n"
	"| Entry | Failure |\n"
	"|---|---|\n";

static void print_paragraph(FILE *out, const char *label, const char *text)
{
	AUTO(strvec) words = {};
	size_t column = strlen(label) + strlen("****");

	fprintf(out, "\n**%s**", label);
	strvec_split(&words, text, " ");
	strvec_for_each(word, &words) {
		bool fits = column + 1 + strlen(word) <= WIDTH;

		fprintf(out, "%c%s", fits ? ' ' : '\n', word);
		column = (fits ? column + 1 : 0) + strlen(word);
	}
	fputc('\n', out);
}

void manual_print_entry(FILE *out, const struct catalog_entry *entry)
{
	fprintf(out, "## %s\n\n%s.\n\n", entry->id, entry->title);
	for (const char *const *symptom = entry->symptoms; *symptom; symptom++) {
		int len = (int)strlen(*symptom);

		fprintf(out, "    %.*s\n", len - ((*symptom)[len - 1] == ' '), *symptom);
	}
	print_paragraph(out, "Cause.", entry->cause);
	print_paragraph(out, "Fix.", entry->fix);
	print_paragraph(out, "Notes.", entry->notes);
	print_paragraph(out, "Checked by", entry->checked ? "`doctor` and `verify`." : "`doctor`.");
}

void manual_print(FILE *out)
{
	fputs(introduction, out);
	catalog_for_each(entry)
		fprintf(out, "| [%s](#%s) | %s |\n", entry->id, entry->id, entry->title);
	catalog_for_each(entry) {
		fputc('\n', out);
		manual_print_entry(out, entry);
	}
}
