#include "git-agent/worker/keep.h"

#include "git-agent/model/names.h"
#include "roles/agents/agent.h"

#define SLUG_MAX 40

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
