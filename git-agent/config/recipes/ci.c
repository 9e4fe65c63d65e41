/* The commands that a project's CI runs. They say which of its scripts and options it relies on. */
#include "git-agent/config/recipes/recipes.h"
#include "lib/yaml.h"

#define CI_FILES "^(\\.(github|gitea|forgejo)/workflows/[^/]*|\\.gitlab-ci)\\.ya?ml$"

/* Only plain commands are kept: nothing that is expanded, quoted or redirected. */
static void add_script(struct strvec *commands, json_object *script)
{
	AUTO(strvec) lines = {};

	strvec_split(&lines, json_get_text(script, ""), "\r\n&;");
	strvec_for_each(line, &lines) {
		AUTO(strvec) words = {};

		strvec_split(&words, line, " \t");
		if (words.nr && !text_count_matches(line, "[^][:alnum:][:blank:]._/:,=@[-]"))
			strvec_push_owned(commands, strvec_join(&words, " "));
	}
	json_for_each(item, script)
		add_script(commands, item);
}

static void add_job(struct strvec *commands, json_object *job)
{
	json_for_each(step, json_get(job, "steps"))
		if (!json_get(step, "working-directory"))
			add_script(commands, json_get(step, "run"));
	add_script(commands, json_get(job, "before_script"));
	add_script(commands, json_get(job, "script"));
	strvec_push(commands, "");
}

void project_read_ci(struct project *project)
{
	strvec_for_each(path, project->files) {
		AUTO_PTR(json) file = NULL;
		AUTO(strbuf) text = {};
		AUTO(error) err = {};

		if (*path != '.' || !text_count_matches(path, CI_FILES) ||
		    !project_read(&text, project, path) ||
		    yaml_read(&file, path, text.buf, text.len, &err) < 0)
			continue;
		json_for_each_member(name, job, json_get(file, "jobs") ?: file)
			add_job(&project->ci, job);
	}
}
