#include "roles/agents/preset.h"

#include "roles/agents/agent.h"
#include "roles/network/llm.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* `env` and `files` are names and values in turn. */
struct launch {
	const char *const *run, *const *env, *const *files;
};

/*
 * A judge works in the tree that it judges. `judging` keeps it from loading the
 * instructions, hooks and plugins that an executor may have left there.
 */
struct preset {
	const char *name, *provider;
	struct launch launch, judging;
	const char *answer, *failure, *footer;
	bool needs_model, judges_from_home;
};

static const char codex_config[] = "model_provider = 'gateway'\n"
				   "approval_policy = 'never'\n"
				   "features = { plugins = false, apps = false }\n"
				   "check_for_update_on_startup = false\n"
				   "web_search = 'disabled'\n"
				   "analytics.enabled = false\n"
				   "[model_providers.gateway]\n"
				   "name = 'git-agent'\n"
				   "base_url = '{url}'\n"
				   "env_key = 'OPENAI_API_KEY'\n"
				   "wire_api = 'responses'\n";

static const char gemini_settings[] =
	"{\"security\": {\"auth\": {\"selectedType\": \"gemini-api-key\"}},"
	" \"privacy\": {\"usageStatisticsEnabled\": false}}\n";

/* It loads GEMINI.md from every folder that its file tools can reach. */
static const char gemini_judge_note[] =
	"Your file tools cannot reach the repository. Look at it with shell commands, each "
	"starting with a cd to {worktree}.\n";

static const char opencode_config[] =
	"{\"autoupdate\": false, \"share\": \"disabled\", \"snapshot\": false,"
	" \"enabled_providers\": [\"gateway\"], \"provider\": {\"gateway\": {"
	"\"npm\": \"@ai-sdk/{ai_sdk}\", \"models\": {\"{model}\": {}},"
	" \"options\": {\"baseURL\": \"{api_url}\", \"apiKey\": \"{key}\"}}}}";

/* With this it does not try to download its kit for plugins at each start. */
static const char opencode_lock[] =
	"{\"packages\": {\"\": {\"dependencies\": {\"@opencode-ai/plugin\": \"*\"}}}}\n";

static const struct preset presets[] = {
	{
		.name = PRESET_BUILTIN,
		.answer = "answer",
		.failure = "error",
		.needs_model = true,
	},
	{
		.name = "claude",
		.provider = "anthropic",
		.launch.run = WORDS("claude", "--print", "--output-format=stream-json", "--verbose",
				    "--permission-mode=acceptEdits",
				    "--allowedTools=Bash,Read,Edit,Write,NotebookEdit,WebFetch",
				    "--no-session-persistence", "--model={model}"),
		.launch.env = WORDS("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
		.judging.run = WORDS("--safe-mode", "--setting-sources=user"),
		.answer = "result where type=result",
		.failure = "result where is_error=true",
	},
	{
		.name = "codex",
		.provider = "openai",
		/* Its own sandbox cannot start within ours. */
		.launch.run = WORDS("codex", "exec", "--json", "--sandbox=danger-full-access",
				    "--model={model}"),
		.launch.files = WORDS(".codex/config.toml", codex_config),
		.judging.run =
			WORDS("--config=project_doc_max_bytes=0",
			      "--config=skills.include_instructions=false", "--ignore-rules"),
		.answer = "item.text where item.type=agent_message",
		.failure = "error.message where type=turn.failed",
	},
	{
		.name = "gemini",
		.provider = "gemini",
		.launch.run = WORDS("gemini", "--output-format=json", "--skip-trust",
				    "--approval-mode=yolo", "--model={model}"),
		.launch.files = WORDS(".gemini/settings.json", gemini_settings),
		.judging.files = WORDS(".gemini/GEMINI.md", gemini_judge_note),
		.judges_from_home = true,
		.answer = "response",
		.failure = "error.message",
	},
	{
		.name = "opencode",
		.launch.run = WORDS("opencode", "run", "--format=json", "--auto",
				    "--title=git-agent", "--model=gateway/{model}"),
		.launch.env = WORDS("OPENCODE_CONFIG_CONTENT", opencode_config,
				    "OPENCODE_DISABLE_MODELS_FETCH", "1"),
		.launch.files = WORDS(".config/opencode/package-lock.json", opencode_lock,
				      ".config/opencode/node_modules/.keep", ""),
		.judging.env = WORDS("OPENCODE_DISABLE_PROJECT_CONFIG", "1",
				     "OPENCODE_DISABLE_EXTERNAL_SKILLS", "1"),
		.answer = "part.text where type=text",
		.failure = "error.data.message where type=error",
		.needs_model = true,
	},
	{
		.name = "aider",
		.launch.run = WORDS("aider", "--message-file={prompt_file}", "--yes-always",
				    "--model={provider}/{model}", "--no-auto-commits",
				    "--no-gitignore", "--no-pretty", "--no-stream",
				    "--no-fancy-input", "--no-detect-urls", "--no-check-update",
				    "--no-show-release-notes", "--no-show-model-warnings",
				    "--no-analytics", "--chat-history-file={home}/aider.chat.md",
				    "--input-history-file={home}/aider.input"),
		.launch.env = WORDS("OPENAI_API_BASE", "{url}", "ANTHROPIC_API_BASE", "{url}",
				    "GEMINI_API_BASE", "{api_url}"),
		.judging.run = WORDS("--chat-mode=ask"),
		.footer = "Tokens: ",
		.needs_model = true,
	},
};

static void add_pairs(json_object *definition, const char *key, const char *const *pairs)
{
	json_object *mapping = json_set(definition, key, json_object_new_object());

	for (; pairs && *pairs; pairs += 2)
		json_set_string(mapping, pairs[0], pairs[1]);
}

static json_object *launch_to_json(const struct launch *launch)
{
	json_object *json = json_object_new_object();
	json_object *run = json_set(json, "run", json_object_new_array());

	for (const char *const *word = launch->run; word && *word; word++)
		json_append(run, json_new_string(*word));
	add_pairs(json, "env", launch->env);
	add_pairs(json, "files", launch->files);
	return json;
}

static json_object *preset_to_json(const struct preset *preset)
{
	json_object *json = launch_to_json(&preset->launch);

	json_set(json, "judging", launch_to_json(&preset->judging));
	json_set_string(json, "provider", preset->provider);
	json_set_string(json, "answer", preset->answer);
	json_set_string(json, "failure", preset->failure);
	json_set_string(json, "footer", preset->footer);
	json_set_bool(json, "needs_model", preset->needs_model);
	json_set_bool(json, "judges_from_home", preset->judges_from_home);
	return json;
}

static const struct preset *preset_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(presets); i++)
		if (!strcmp(presets[i].name, name))
			return &presets[i];
	return NULL;
}

json_object *preset_find(const char *name, json_object *agents)
{
	json_object *own = json_object_object_get(agents, name);
	const struct preset *preset = preset_named(name);

	return own || !preset ? json_object_get(own) : preset_to_json(preset);
}

const char *preset_provider(const char *name, json_object *agents)
{
	json_object *own = json_object_object_get(agents, name);
	const struct preset *preset = preset_named(name);

	return own || !preset ? json_get_string(own, "provider") : preset->provider;
}

void preset_names(struct strvec *names, json_object *agents)
{
	for (size_t i = 0; i < ARRAY_SIZE(presets); i++)
		if (!json_object_object_get(agents, presets[i].name))
			strvec_push(names, presets[i].name);
	if (!agents)
		return;
	json_object_object_foreach(agents, name, definition)
		if (definition)
			strvec_push(names, name);
}

static bool is_text(json_object *value)
{
	return *json_get_text(value, "");
}

static bool is_command(json_object *value)
{
	json_for_each(word, value)
		if (!json_get_string(word, ""))
			return false;
	return is_text(json_length(value) ? json_object_array_get_idx(value, 0) : value);
}

static bool is_provider(json_object *value)
{
	for (enum llm_provider provider = LLM_ANTHROPIC; provider <= LLM_GEMINI; provider++)
		if (!strcmp(json_get_text(value, ""), llm_provider_name(provider)))
			return true;
	return false;
}

static bool is_mapping(json_object *value, bool (*is_name)(const char *))
{
	if (!json_get_object(value, ""))
		return false;
	json_object_object_foreach(value, name, text)
		if (!is_name(name) || !json_get_string(text, ""))
			return false;
	return true;
}

static bool is_variable(const char *name)
{
	return *name && !strchr(name, '=');
}

static bool is_below_home(const char *path)
{
	AUTO_FREE char *framed = xasprintf("/%s/", path);

	return !strstr(framed, "//") && !strstr(framed, "/./") && !strstr(framed, "/../") &&
	       *path != '~';
}

static bool is_environment(json_object *value)
{
	return is_mapping(value, is_variable);
}

static bool is_files(json_object *value)
{
	return is_mapping(value, is_below_home);
}

static const struct field {
	const char *name;
	bool (*is_valid)(json_object *value);
	const char *expected;
} fields[] = {
	{ "run", is_command, "a command, as a string or a list of strings" },
	{ "provider", is_provider, "anthropic, openai or gemini" },
	{ "model", is_text, "a model's name" },
	{ "env", is_environment, "a mapping of variables to strings" },
	{ "files", is_files, "a mapping of paths from HOME, as .tool/config, to strings" },
	{ "answer", is_text, "a path in its JSON output" },
	{ "failure", is_text, "a path in its JSON output" },
};

static int check_field(const char *name, json_object *value, struct error *err)
{
	AUTO(strvec) names = {};
	AUTO_FREE char *known = NULL;

	for (const struct field *field = fields; field < fields + ARRAY_SIZE(fields); field++) {
		strvec_push(&names, field->name);
		if (strcmp(field->name, name) != 0)
			continue;
		if (!field->is_valid(value))
			return error_usage(err, "'%s' must be %s", name, field->expected);
		return 0;
	}
	known = strvec_join(&names, ", ");
	return error_usage(err, "unknown key '%s'; the keys are %s", name, known);
}

int agent_check_definition(const char *name, json_object *definition, struct error *err)
{
	if (!strcmp(name, PRESET_BUILTIN))
		return error_usage(err, "the agent '%s' cannot be redefined; take another name",
				   name);
	if (!json_get(definition, "run"))
		return error_usage(err, "the agent '%s' must be a mapping with 'run'", name);
	json_object_object_foreach(definition, key, value)
		if (check_field(key, value, err) < 0)
			return error_prefix(err, "the agent '%s'", name);
	return 0;
}
