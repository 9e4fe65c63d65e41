#include "git-agent/worker/keep.h"

#include "git-agent/model/names.h"
#include "lib/text.h"
#include "roles/agents/agent.h"

#define SUBJECT_MAX 72
#define BODY_MAX (16 * KIB)
#define SLUG_MAX 40
#define SPACE " \t\r\n"

char *naming_task(const struct settings *settings, bool interactive)
{
	const struct role_def *executor = settings->roles[ROLE_EXECUTOR].v;
	AUTO_FREE char *words = NULL;

	if (interactive && !settings->config.task)
		return executor && agent_has_interface(executor, &settings->config)
			       ? xasprintf("Work with %s", executor->agent)
			       : xstrdup("Work in a shell");
	if (settings->config.task || !executor)
		return xstrdup(settings->config.task ? settings->config.task : "");
	words = strvec_join(&executor->argv, " ");
	return xasprintf("Run %s", executor->shell ? executor->shell : words);
}

/* git takes a line that starts with "---" for the end of a message, and would miss the trailer. */
static void add_paragraph(struct strbuf *message, const char *label, const char *text)
{
	AUTO(strbuf) inert = {};

	text += strspn(text, "\r\n");
	text_add_inert(&inert, text, strnlen(text, BODY_MAX));
	strbuf_rtrim(&inert);
	if (!inert.len)
		return;
	strbuf_addf(message, "\n\n%s", label);
	for (const char *at = inert.buf; *at; at++) {
		if (message->buf[message->len - 1] == '\n' && starts_with(at, "---"))
			strbuf_addch(message, ' ');
		strbuf_addch(message, *at);
	}
}

/* An executor's summary must not close an issue or skip CI when the commit is pushed. */
static char *defuse(const char *summary)
{
	struct strbuf text = {};

	if (summary)
		mention_add_defused(&text, summary, strlen(summary));
	return strbuf_detach(&text);
}

char *naming_commit_message(const char *task, const char *summary, const char *run_id)
{
	AUTO_FREE char *said = defuse(summary);
	bool summarised = said[strspn(said, SPACE)];
	const char *text = summarised ? said + strspn(said, SPACE) : task + strspn(task, SPACE);
	AUTO_FREE char *line = xstrndup(text, strcspn(text, "\r\n"));
	AUTO_FREE char *subject = text_one_line(line, SUBJECT_MAX);
	bool cut = ends_with(subject, "...") && strlen(subject) < strlen(line);
	struct strbuf message = {};

	strbuf_addstr(&message, subject);
	add_paragraph(&message, "", cut ? text : text + strlen(line));
	if (summarised)
		add_paragraph(&message, "Task: ", task);
	strbuf_addf(&message, "\n\n" RUN_TRAILER "%s\n", run_id);
	return strbuf_detach(&message);
}

char *naming_branch(const struct run *run)
{
	const char *task = run->task ?: "";
	AUTO(strbuf) slug = {};

	if (run->branch || run->branch_wanted)
		return xstrdup(run->branch ?: run->branch_wanted);

	while (*task) {
		size_t len = 0;

		while (isascii(task[len]) && isalnum(task[len]))
			len++;
		if (slug.len + len > SLUG_MAX)
			break;
		for (size_t i = 0; i < len; i++)
			strbuf_addch(&slug, (char)tolower(task[i]));
		if (len)
			strbuf_addch(&slug, '-');
		task += len ? len : 1;
	}
	return xasprintf("agent/%s%s", strbuf_str(&slug), run_id_short(run->id));
}
