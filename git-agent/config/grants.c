#include "git-agent/config/steps.h"

#include "git-agent/config/table.h"
#include "lib/path.h"
#include "lib/text.h"

static void add_line(struct strvec *lines, const char *path, const char *meaning,
		     json_object *value)
{
	const char *text = json_get_string(value, "");
	struct strbuf line = {};

	strbuf_addf(&line, "%s: %s ", path, meaning);
	if (text)
		text_add_path(&line, text);
	else if (json_object_is_type(value, json_type_boolean))
		strbuf_rtrim(&line);
	else
		strbuf_addstr(&line, json_compact(value));
	strvec_push_owned(lines, strbuf_detach(&line));
}

static void list_members(struct strvec *lines, const struct key *table, json_object *map,
			 const char *parent);

static void list_value(struct strvec *lines, const struct key *key, json_object *value,
		       const char *path)
{
	if (key->type == KEY_MAP)
		list_members(lines, key->members, value, path);
	else if (key->is_grant ? key->is_grant(value)
			       : !key->grant_value ||
					 text_equal(key->grant_value, json_get_string(value, "")))
		add_line(lines, path, key->grant, value);
}

static void list_members(struct strvec *lines, const struct key *table, json_object *map,
			 const char *parent)
{
	for (const struct key *key = table; key->name; key++) {
		json_object *value = json_get(map, key->name);
		AUTO_FREE char *path = NULL;

		if (!value || (!key->grant && key->type != KEY_MAP))
			continue;
		path = keys_path(parent, key->name);
		/* Arguments mean something only together, so they share a line. */
		if (!key->list || (key->verbatim && json_length(value)))
			list_value(lines, key, value, path);
		else
			json_for_each(item, value)
				list_value(lines, key, item, path);
	}
}

static bool is_system_program(const char *path)
{
	static const char *const folders[] = { "/usr", "/bin", "/sbin", "/opt", "/nix" };
	AUTO_FREE char *real = realpath(path, NULL);

	for (size_t i = 0; real && i < ARRAY_SIZE(folders); i++)
		if (path_is_within(real, folders[i]))
			return true;
	return false;
}

/* If an agent's command is a program on PATH, the sandbox will show that program's install. */
static void list_agent(struct strvec *lines, const char *name, json_object *agent)
{
	json_object *argv = json_get_array(agent, "run");
	const char *program = argv ? json_get_text(json_object_array_get_idx(argv, 0), "") : "/";
	AUTO_FREE char *found = strchr(program, '/') ? NULL : path_find_program(program, NULL);
	AUTO_PTR(json) value = json_new_string(found);
	AUTO(strbuf) path = {};

	if (!found || is_system_program(found))
		return;
	strbuf_addstr(&path, "agents.");
	text_add_path(&path, name);
	add_line(lines, path.buf, "the agent may read the whole install of", value);
}

static void list_grants(struct strvec *lines, json_object *values)
{
	AUTO_PTR(json) struck = json_copy(values);

	headers_strike(struck);
	list_members(lines, manifest_key.members, struck, "");
	if (!json_get(values, "agents"))
		return;
	json_object_object_foreach(json_get(values, "agents"), name, agent)
		list_agent(lines, name, agent);
}

/* An approval also covers header values, and which key is sent to which server. */
static char *identify(const struct strvec *lines, json_object *file)
{
	AUTO_PTR(json) parts = json_new_strings(lines);

	json_for_each(source, json_get(file, "observe"))
		if (json_get(source, "headers"))
			json_append(parts, json_object_get(json_get(source, "headers")));
	if (json_get(file, "llm.url") || json_get(file, "llm.key_env"))
		json_append(parts, json_object_get(json_get(file, "llm.provider")));
	return xstrdup(json_compact(parts));
}

static void find_reach(struct grant_set *out, json_object *file, json_object *given,
		       json_object *effective)
{
	AUTO(strvec) own = {};
	AUTO(strvec) all = {};

	list_grants(&out->asked, file);
	out->identity = identify(&out->asked, file);
	if (!out->asked.nr)
		return;
	list_grants(&own, given);
	list_grants(&all, effective);
	strvec_for_each(line, &all)
		out->needed |= !strvec_has(&own, line);
}

void grants_find(struct grants *out, json_object *file, json_object *given, json_object *effective)
{
	find_reach(&out->reach, file, given, effective);
	spending_find(&out->spending, file, given, effective);
}

static void release_set(struct grant_set *set)
{
	strvec_release(&set->asked);
	free(set->identity);
}

void grants_release(struct grants *grants)
{
	release_set(&grants->reach);
	release_set(&grants->spending);
	free(grants->record);
	*grants = (struct grants){};
}
