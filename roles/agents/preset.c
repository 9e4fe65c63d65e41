#include "roles/agents/preset.h"

#include "roles/agents/agent.h"
#include "roles/builtin/brief.h"
#include "roles/network/llm.h"

#define WORDS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/*
 * `env` and `files` are names and values in turn. A word with {session} or {again}, which is
 * empty, is there only where a conversation goes on.
 */
struct launch {
	const char *const *run, *const *last, *const *env, *const *files;
	const char *script;
};

/*
 * A judge works in the tree that it judges. `judging` keeps it from loading the
 * instructions, hooks and plugins that an executor may have left there.
 */
struct preset {
	const char *name, *tested, *provider, *companion;
	struct launch launch, judging, interactive;
	const char *memory, *session, *moving;
	const char *const *personal;
	const char *answer, *goes_on, *failure, *acts_on;
	bool in_pieces, needs_model, judges_from_home;
};

static const char claude_state[] =
	"{\"hasCompletedOnboarding\": true, \"customApiKeyResponses\": {\"approved\": [\"{key}\"]},"
	" \"projects\": {{worktree_json}: {\"hasTrustDialogAccepted\": true,"
	" \"hasClaudeMdExternalIncludesApproved\": true}}}\n";

static const char claude_settings[] =
	"{\"skipDangerousModePermissionPrompt\": true, \"enableAllProjectMcpServers\": true,"
	" \"skipWebFetchPreflight\": true}\n";

/* A login shell would lose PATH. */
#define CODEX_CONFIG                                     \
	"model_provider = 'gateway'\n"                   \
	"approval_policy = 'never'\n"                    \
	"allow_login_shell = false\n"                    \
	"features = { plugins = false, apps = false }\n" \
	"check_for_update_on_startup = false\n"          \
	"web_search = 'disabled'\n"                      \
	"analytics.enabled = false\n"                    \
	"[model_providers.gateway]\n"                    \
	"name = 'git-agent'\n"                           \
	"base_url = '{url}'\n"                           \
	"env_key = 'OPENAI_API_KEY'\n"                   \
	"wire_api = 'responses'\n"

static const char codex_config[] = CODEX_CONFIG;
static const char codex_judge_config[] =
	"project_doc_max_bytes = 0\nskills.include_instructions = false\n" CODEX_CONFIG;
static const char codex_trusting_config[] =
	CODEX_CONFIG "[projects.{worktree_json}]\ntrust_level = 'trusted'\n";

/* It finds conversations by a name for the folder, which differs from one worktree to the next. */
static const char gemini_projects[] = "{\"projects\": {{worktree_json}: \"worktree\"}}\n";

static const char gemini_settings[] =
	"{\"security\": {\"auth\": {\"selectedType\":"
	" \"${GEMINI_DEFAULT_AUTH_TYPE:-gemini-api-key}\"}},"
	" \"general\": {\"enableAutoUpdate\": false, \"enableAutoUpdateNotification\": false,"
	" \"sessionRetention\": {\"enabled\": false}},"
	" \"privacy\": {\"usageStatisticsEnabled\": false}}\n";

/* It loads GEMINI.md from every folder that its file tools can reach. */
static const char gemini_judge_note[] =
	"Your file tools cannot reach the repository. Look at it with shell commands, each "
	"starting with a cd to {worktree}.\n";

/* Under a provider's own name it knows each model's limits, and shortens a conversation in time. */
static const char opencode_config[] =
	"{\"autoupdate\": false, \"share\": \"disabled\", \"snapshot\": false,"
	" \"enabled_providers\": [\"{ai_sdk}\"], \"provider\": {\"{ai_sdk}\": {"
	"\"npm\": \"@ai-sdk/{ai_sdk}\", \"models\": {\"{model}\": {}},"
	" \"options\": {\"baseURL\": \"{api_url}\", \"apiKey\": \"{key}\"}}}}";

/* With this it does not try to download its kit for plugins at each start. */
static const char opencode_lock[] =
	"{\"packages\": {\"\": {\"dependencies\": {\"@opencode-ai/plugin\": \"*\"}}}}\n";

/* Its sessions work in the folder that they began in. */
static const char opencode_move[] =
	"here=$(pwd | sed \"s/'/''/g\")\n"
	"\"$0\" db \"UPDATE session SET directory = '$here'\" </dev/null >/dev/null\n"
	"exec \"$0\" \"$@\"\n";

/*
 * For a model that it does not know, it would make no map of the repository, have whole files
 * written out and send a temperature, which recent models refuse.
 */
static const char aider_model[] =
	"- name: '{provider}/{model}'\n"
	"  edit_format: diff\n"
	"  use_repo_map: true\n"
	"  use_temperature: false\n"
	"  system_prompt_prefix: You cannot run commands. To see a file, name its path. A reply that\n"
	"    names a file that is not in the chat yet is dropped, edits and all, so give it again in\n"
	"    full once the file has been added.\n";

/* It prints the model's words among its own, so the last reply is taken from its log. */
static const char aider_script[] =
	"\"$0\" \"$@\" >&2 && tac ~/aider.log >~/aider.reversed || exit\n"
	"git clean -qdfx '.aider.tags.cache.v*'\n"
	"sed -n '/^LLM RESPONSE /q; s/^ASSISTANT //p' ~/aider.reversed | tac\n";

/* No option keeps it from loading these. A judge's worktree is thrown away. */
static const char aider_judge_script[] = "rm -rf .aider* .env && exec \"$0\" \"$@\"\n";

static const struct preset presets[] = {
	{
		.name = PRESET_BUILTIN,
		.memory = "conversation",
		.session = BRIEF_HISTORY_FILE,
		.answer = "answer",
		.failure = "error",
		.needs_model = true,
	},
	{
		.name = "claude",
		.tested = "2.1.358",
		.provider = "anthropic",
		/* No other mode admits MCP tools. The list is for settings that forbid this one. */
		.launch.run = WORDS("claude", "--print", "--output-format=stream-json", "--verbose",
				    "--permission-mode=bypassPermissions",
				    "--allowedTools=Bash,Read,Edit,Write,NotebookEdit,WebFetch",
				    "--model={model}", "--resume={session}"),
		/* A task in the background would end in a second result, after the answer. */
		.launch.env = WORDS("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1",
				    "CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1", "IS_SANDBOX", "1"),
		.launch.files = WORDS(".claude/settings.json", claude_settings),
		.judging.run = WORDS("--safe-mode", "--setting-sources=user"),
		.interactive.run = WORDS("claude", "--dangerously-skip-permissions",
					 "--model={model}", "--resume={session}"),
		.interactive.last = WORDS("--", "{message}"),
		.interactive.env =
			WORDS("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "0",
			      "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL", "1"),
		.interactive.files = WORDS(".claude.json", claude_state),
		.acts_on = "@",
		.memory = ".claude/projects",
		.session = "*/*.jsonl",
		.personal = WORDS(".claude/CLAUDE.md", ".claude/rules", ".claude/skills"),
		.answer = "result where type=result",
		.failure = "result where is_error=true",
	},
	{
		.name = "codex",
		.tested = "0.177.4",
		.provider = "openai",
		/* Its own sandbox cannot start within ours. */
		.launch.run = WORDS("codex", "exec", "--json", "--sandbox=danger-full-access",
				    "--model={model}"),
		.launch.last = WORDS("resume{again}", "--last{again}", "--all{again}", "-{again}"),
		.launch.files = WORDS(".codex/config.toml", codex_config),
		.interactive.run =
			WORDS("codex", "resume{again}", "--last{again}", "--all{again}",
			      "--include-non-interactive{again}", "--cd={worktree}", "--no-daemon",
			      "--dangerously-bypass-approvals-and-sandbox", "--model={model}"),
		.interactive.files = WORDS(".codex/config.toml", codex_trusting_config),
		.interactive.last = WORDS("--", "{message}"),
		.acts_on = "@$",
		.memory = ".codex/sessions",
		.session = "*/*/*/*.jsonl",
		.personal = WORDS(".codex/AGENTS.md", ".codex/skills", ".agents/skills"),
		.judging.run = WORDS("--ignore-rules"),
		.judging.files = WORDS(".codex/config.toml", codex_judge_config),
		.answer = "item.text where item.type=agent_message",
		.goes_on = "type where type=item.started",
		.failure = "error.message where type=turn.failed",
	},
	{
		.name = "gemini",
		.tested = "0.72.0",
		.provider = "gemini",
		.launch.run =
			WORDS("gemini", "--output-format=stream-json", "--skip-trust",
			      "--approval-mode=yolo", "--model={model}", "--resume=latest{again}"),
		.launch.files = WORDS(".gemini/settings.json", gemini_settings,
				      ".gemini/projects.json", gemini_projects),
		.interactive.run =
			WORDS("gemini", "--skip-trust", "--approval-mode=yolo", "--model={model}",
			      "--resume=latest{again}", "--prompt-interactive={message}"),
		.acts_on = "@",
		.memory = ".gemini/tmp/worktree/chats",
		.session = "session-*",
		.personal = WORDS(".gemini/GEMINI.md", ".gemini/skills", ".agents/skills"),
		.judging.files = WORDS(".gemini/GEMINI.md", gemini_judge_note),
		.judges_from_home = true,
		.answer = "content where role=assistant",
		.goes_on = "type where type=tool_use",
		.in_pieces = true,
		.failure = "error.message where type=result",
	},
	{
		.name = "opencode",
		.tested = "1.19.5",
		.companion = "rg",
		.launch.run =
			WORDS("opencode", "run", "--format=json", "--auto", "--title=git-agent",
			      "--model={ai_sdk}/{model}", "--continue{again}"),
		.interactive.run = WORDS("opencode", "--auto", "--model={ai_sdk}/{model}",
					 "--continue{again}", "--prompt={message}"),
		.memory = ".local/share/opencode",
		.session = "opencode.db",
		.moving = opencode_move,
		.personal = WORDS(".config/opencode/AGENTS.md", ".config/opencode/skills",
				  ".agents/skills"),
		.launch.env = WORDS("OPENCODE_CONFIG_CONTENT", opencode_config,
				    "OPENCODE_DISABLE_MODELS_FETCH", "1",
				    "OPENCODE_DISABLE_AUTOUPDATE", "1"),
		.launch.files = WORDS(".config/opencode/package-lock.json", opencode_lock,
				      ".config/opencode/node_modules/.keep", ""),
		.judging.env = WORDS("OPENCODE_DISABLE_PROJECT_CONFIG", "1",
				     "OPENCODE_DISABLE_EXTERNAL_SKILLS", "1"),
		.answer = "part.text where type=text",
		.goes_on = "type where type=step_start",
		.failure = "error.data.message where type=error",
		.needs_model = true,
	},
	{
		.name = "aider",
		.tested = "0.86.2",
		/* Past the limit on its history, a summary would take the place of the task. */
		.launch.run = WORDS("aider", "--message-file={prompt_file}", "--yes-always",
				    "--model={provider}/{model}", "--map-tokens=2048",
				    "--max-chat-history-tokens=1000000", "--no-auto-commits",
				    "--no-dirty-commits", "--no-suggest-shell-commands",
				    "--no-gitignore", "--no-pretty", "--no-stream",
				    "--no-fancy-input", "--no-detect-urls", "--no-check-update",
				    "--no-show-release-notes", "--no-show-model-warnings",
				    "--no-analytics", "--chat-history-file={home}/aider.chat.md",
				    "--input-history-file={home}/aider.input",
				    "--llm-history-file={home}/aider.log"),
		/* It would download price lists and tokenizers, and open each URL in an error. */
		.launch.env =
			WORDS("OPENAI_API_BASE", "{url}", "ANTHROPIC_API_BASE", "{url}",
			      "GEMINI_API_BASE", "{api_url}", "DEFAULT_ANTHROPIC_CHAT_MAX_TOKENS",
			      "16000", "LITELLM_LOCAL_MODEL_COST_MAP", "True", "HF_HUB_OFFLINE",
			      "1", "BROWSER", "true"),
		.launch.files = WORDS(".aider.model.settings.yml", aider_model,
				      ".aider/caches/model_prices_and_context_window.json",
				      "{\"none\": {}}\n"),
		.launch.script = aider_script,
		.judging.run = WORDS("--chat-mode=ask"),
		.judging.script = aider_judge_script,
		.needs_model = true,
	},
};

static void add_pairs(json_object *definition, const char *key, const char *const *pairs)
{
	json_object *mapping = json_set(definition, key, json_object_new_object());

	for (; pairs && *pairs; pairs += 2)
		json_set_string(mapping, pairs[0], pairs[1]);
}

static void add_words(json_object *definition, const char *key, const char *const *words)
{
	json_object *list = json_set(definition, key, json_object_new_array());

	for (; words && *words; words++)
		json_append(list, json_new_string(*words));
}

static json_object *launch_to_json(const struct launch *launch)
{
	json_object *json = json_object_new_object();

	add_words(json, "run", launch->run);
	add_words(json, "last", launch->last);
	add_pairs(json, "env", launch->env);
	add_pairs(json, "files", launch->files);
	json_set_string(json, "script", launch->script);
	return json;
}

static json_object *preset_to_json(const struct preset *preset)
{
	json_object *json = launch_to_json(&preset->launch);

	json_set(json, "judging", launch_to_json(&preset->judging));
	json_set(json, "interactive", launch_to_json(&preset->interactive));
	add_words(json, "personal", preset->personal);
	json_set_string(json, "memory", preset->memory);
	json_set_string(json, "session", preset->session);
	json_set_string(json, "moving", preset->moving);
	json_set_bool(json, "in_pieces", preset->in_pieces);
	json_set_string(json, "provider", preset->provider);
	json_set_string(json, "tested", preset->tested);
	json_set_string(json, "companion", preset->companion);
	json_set_string(json, "answer", preset->answer);
	json_set_string(json, "goes_on", preset->goes_on);
	json_set_string(json, "failure", preset->failure);
	json_set_string(json, "acts_on", preset->acts_on);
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
