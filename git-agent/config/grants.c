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
	if (llm_is_cloud(json_get_string(values, "llm.provider")))
		add_line(lines, "llm.provider", "roles may use models with your login to",
			 json_get(values, "llm.provider"));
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
	if (json_get(file, "llm.headers"))
		json_append(parts, json_object_get(json_get(file, "llm.headers")));
	if (json_get(file, "llm.url") || json_get(file, "llm.key_env") ||
	    json_get(file, "llm.key_command") || json_get(file, "llm.headers"))
		json_append(parts, json_object_get(json_get(file, "llm.provider")));
	return xstrdup(json_compact(parts));
}

/* Whether the user's config grants anything to every command, whoever names it. */
static bool grants_to_all(json_object *defaults)
{
	static const char *const own_affairs[] = { "llm", "roles", "setup", "agents", "observe" };
	AUTO_PTR(json) rest = defaults ? json_copy(defaults) : json_object_new_object();
	AUTO(strvec) lines = {};

	for (size_t i = 0; i < ARRAY_SIZE(own_affairs); i++)
		json_object_object_del(rest, own_affairs[i]);
	list_grants(&lines, rest);
	return lines.nr;
}

static void list_command(struct strvec *lines, const char *path, json_object *command)
{
	if (command)
		add_line(lines, path, "what your " DEFAULTS_FILE " grants goes to", command);
}

static void list_commands(struct strvec *lines, json_object *values)
{
	list_command(lines, "setup", json_get(values, "setup.run"));
	json_for_each(source, json_get(values, "observe"))
		list_command(lines, "observe", json_get(source, "shell"));
	json_for_each_member(name, agent, json_get(values, "agents"))
		list_command(lines, "agents", json_get(agent, "run"));
	json_for_each_member(name, one_or_list, json_get(values, "roles")) {
		AUTO_FREE char *path = keys_path("roles", name);

		list_command(lines, path, json_get(one_or_list, "run"));
		json_for_each(role, one_or_list)
			list_command(lines, path, json_get(role, "run"));
	}
}

static void list_raised_limits(struct strvec *lines, json_object *values, json_object *defaults)
{
	json_for_each_member(name, own, json_get(defaults, "limits")) {
		AUTO_FREE char *path = keys_path("limits", name);
		json_object *limit = json_get(values, path);

		/* What is no number is "none". */
		if (limit &&
		    json_get_number(limit, "", INFINITY) > json_get_number(own, "", INFINITY))
			add_line(lines, path, "the limit in your " DEFAULTS_FILE " is raised to",
				 limit);
	}
}

static void list_reach(struct strvec *lines, json_object *values, json_object *defaults)
{
	list_grants(lines, values);
	list_raised_limits(lines, values, defaults);
	if (grants_to_all(defaults))
		list_commands(lines, values);
}

static void find_reach(struct grant_set *out, json_object *defaults, json_object *file,
		       json_object *given, json_object *effective)
{
	AUTO(strvec) own = {}, usual = {}, all = {};

	list_reach(&out->asked, file, defaults);
	out->identity = identify(&out->asked, file);
	if (!out->asked.nr)
		return;
	list_reach(&own, given, defaults);
	list_reach(&usual, defaults, defaults);
	list_reach(&all, effective, defaults);
	strvec_for_each(line, &all)
		out->needed |= !strvec_has(&own, line) &&
			       (!strvec_has(&usual, line) || strvec_has(&out->asked, line));
}

void grants_find(struct grants *out, json_object *defaults, json_object *file, json_object *given,
		 json_object *effective)
{
	find_reach(&out->reach, defaults, file, given, effective);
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
