#include "roles/agents/agent.h"

#include "lib/path.h"
#include "lib/text.h"
#include "roles/agents/answer.h"
#include "roles/agents/memory.h"
#include "roles/agents/preset.h"
#include "roles/builtin/brief.h"

#define BUILTIN_PROGRAM "git-agent-builtin"
#define PROMPT_FILE "git-agent-prompt.md"

enum api {
	API_MESSAGES,
	API_RESPONSES,
	API_CHAT,
	API_GEMINI,
};

static const struct dialect {
	const char *model;   /* for agents that have no default of their own */
	const char *version; /* what the gateway's URL lacks to be the API's root */
	const char *ai_sdk;  /* the package of Vercel's AI SDK that speaks it */
	const char *builtin, *builtin_route;
} dialects[] = {
	[API_MESSAGES] = { "claude-sonnet-5-5", "/v1", "anthropic", "messages", "/messages" },
	[API_RESPONSES] = { "gpt-5.6-terra", "", "openai", "responses", "/responses" },
	[API_CHAT] = { "gpt-5.6-terra", "", "openai-compatible", "chat", "/chat/completions" },
	[API_GEMINI] = { "gemini-3.8-flash", "/v1beta", "google", "chat",
			 "/openai/chat/completions" },
};

/* OpenAI's recent models take tools only through Responses; other servers know Chat best. */
static const struct dialect *dialect_of(const struct agent_call *call)
{
	const char *api = call->config->llm.api;

	if (call->llm->provider != LLM_OPENAI)
		return &dialects[call->llm->provider == LLM_ANTHROPIC ? API_MESSAGES : API_GEMINI];
	return &dialects[(api ? !strcmp(api, "chat") : call->llm->own_url) ? API_CHAT
									   : API_RESPONSES];
}

static bool is_builtin(const struct role_def *def)
{
	return !strcmp(def->agent, PRESET_BUILTIN);
}

static int find_definition(json_object **out, const struct role_def *def,
			   const struct role_config *config, struct error *err)
{
	AUTO(strvec) names = {};
	AUTO_FREE char *known = NULL;

	if ((*out = preset_find(def->agent, config->agents)))
		return 0;
	preset_names(&names, config->agents);
	known = strvec_join(&names, ", ");
	return error_usage(err, "unknown agent '%s'; use one of %s, or define it under 'agents'",
			   def->agent, known);
}

/*
 * Gives the program that the definition names on the host's PATH. A path or a
 * shell string gives NULL: a manifest must not choose which folders are shown.
 */
static int find_program(char **out, const struct role_def *def, json_object *definition,
			struct error *err)
{
	AUTO(strvec) words = {};

	if (is_builtin(def))
		return path_find_helper(out, BUILTIN_PROGRAM, err);
	json_get_strings(&words, definition, "run");
	if (!words.nr || strpbrk(words.v[0], "/{") || (*out = path_find_program(words.v[0], NULL)))
		return 0;
	return error_usage(err, "the agent '%s' is not installed: there is no '%s' on PATH",
			   def->agent, words.v[0]);
}

static int find_companion(char **out, const struct role_def *def, json_object *definition,
			  struct error *err)
{
	const char *name = json_get_string(definition, "companion");

	if (!name || (*out = path_find_program(name, NULL)))
		return 0;
	return error_usage(err, "the agent '%s' needs '%s', and cannot download it; put it on PATH",
			   def->agent, name);
}

/* It is put into agents' config files as it stands. */
static int check_model(const char *model, struct error *err)
{
	if (model && strpbrk(model, "\"'\\\r\n\t"))
		return error_usage(
			err, "the model's name '%s' has a quote, backslash or line break", model);
	return 0;
}

int agent_check(const struct role_def *def, const struct role_config *config, struct error *err)
{
	AUTO_PTR(json) definition = NULL;
	AUTO_FREE char *program = NULL, *companion = NULL;

	if (find_definition(&definition, def, config, err) < 0)
		return -1;
	if (!config->policy.any_command && !is_builtin(def))
		return error_usage(err,
				   "the agent '%s' cannot be held to 'commands'; remove that list, "
				   "or use the agent '" PRESET_BUILTIN "'",
				   def->agent);
	if (def->args.nr && is_builtin(def))
		return error_usage(err, "the agent '%s' takes no 'args'", def->agent);
	if (def->personal && !json_length(json_get(definition, "personal")))
		return error_usage(
			err, "'personal' knows no files of the agent '%s'; name them in host.read",
			def->agent);
	if (check_model(def->model ? def->model : config->llm.model, err) < 0 ||
	    find_program(&program, def, definition, err) < 0)
		return -1;
	return find_companion(&companion, def, definition, err);
}

bool agent_has_interface(const struct role_def *def, const struct role_config *config)
{
	AUTO_PTR(json) definition = def->agent ? preset_find(def->agent, config->agents) : NULL;

	return json_length(json_get(definition, "interactive.run"));
}

bool agent_remembers(const struct role_def *def, const struct role_config *config)
{
	AUTO_PTR(json) definition = def->agent ? preset_find(def->agent, config->agents) : NULL;

	return json_get(definition, "memory");
}

/* The built-in agent is there by default, where the user has named none. */
int agent_check_interface(const struct role_def *def, const struct role_config *config,
			  struct error *err)
{
	AUTO_PTR(json) definition = NULL;

	if (!def->agent || is_builtin(def) || agent_has_interface(def, config))
		return 0;
	if (find_definition(&definition, def, config, err) < 0)
		return -1;
	return error_usage(err,
			   "-i cannot open the agent '%s'; use claude, codex, gemini or opencode, "
			   "or --executor true for a shell",
			   def->agent);
}

int agent_check_model(const struct role_def *def, const struct role_config *config,
		      const struct llm *llm, struct error *err)
{
	AUTO_PTR(json) definition = preset_find(def->agent, config->agents);

	if (llm->reseller && !llm->model && json_get_bool(definition, "needs_model", false))
		return error_usage(err, "%s has no default model; name one with --model", llm->url);
	return 0;
}

const char *agent_provider(const struct role_def *def, const struct role_config *config)
{
	return def->agent ? preset_provider(def->agent, config->agents) : NULL;
}

static const char *choose_model(const struct agent_call *call, json_object *definition)
{
	const char *model = call->def->model;

	if (!model)
		model = json_get_string(definition, "model");
	if (!model)
		model = call->llm->model;
	if (!model && json_get_bool(definition, "needs_model", false))
		model = dialect_of(call)->model;
	return model;
}

/* What each placeholder stands for; null where there is nothing. */
static json_object *placeholders(const struct sandbox_spec *spec, const struct agent_call *call,
				 json_object *definition)
{
	AUTO_FREE char *url = llm_gateway_url(call->llm, spec->port[SERVICE_GATEWAY]);
	json_object *values = json_object_new_object();

	json_set_string(values, "model", choose_model(call, definition));
	json_set_string(values, "provider", llm_provider_name(call->llm->provider));
	json_set_string(values, "ai_sdk", dialect_of(call)->ai_sdk);
	json_set_string(values, "url", url);
	json_set_stringf(values, "api_url", "%s%s", url, dialect_of(call)->version);
	json_set_string(values, "key", LLM_DUMMY_KEY);
	json_set_string(values, "home", spec->home);
	json_set_string(values, "worktree", spec->cwd);
	json_set_stringf(values, "prompt_file", "%s/" PROMPT_FILE, spec->home);
	json_set_string(values, "worktree_json", json_compact(json_get(values, "worktree")));
	return values;
}

/* Fills in `text`, leaving other braces alone. False if a placeholder had no value. */
static bool expand(struct strbuf *out, const char *text, json_object *values,
		   void (*add)(struct strbuf *, const char *))
{
	bool complete = true;

	for (const char *at = text; *at; at++) {
		bool opens = *at == '{' && (at == text || at[-1] != '$');
		size_t len = opens ? strspn(at + 1, "abcdefghijklmnopqrstuvwxyz_") : 0;
		AUTO_FREE char *name = len && at[len + 1] == '}' ? xstrndup(at + 1, len) : NULL;
		json_object *value;

		if (!name || !json_object_object_get_ex(values, name, &value)) {
			strbuf_addch(out, *at);
			continue;
		}
		add(out, json_get_text(value, ""));
		complete &= value != NULL;
		at += len + 1;
	}
	return complete;
}

/* An argument or variable whose placeholder has no value is left out. */
static void add_command(struct sandbox_spec *spec, json_object *run, json_object *values)
{
	if (json_get_string(run, "")) {
		AUTO(strbuf) script = {};

		expand(&script, json_get_string(run, ""), values, text_add_shell_word);
		strvec_pushl(&spec->argv, "/bin/sh", "-c", strbuf_str(&script), NULL);
	}
	json_for_each(word, run) {
		AUTO(strbuf) text = {};

		if (expand(&text, json_get_text(word, ""), values, strbuf_addstr))
			strvec_push(&spec->argv, strbuf_str(&text));
	}
}

static void add_variables(struct sandbox_spec *spec, json_object *env, json_object *values)
{
	json_object_object_foreach(env, name, value) {
		AUTO(strbuf) text = {};

		if (expand(&text, json_get_text(value, ""), values, strbuf_addstr))
			strvec_setenv(&spec->env, name, strbuf_str(&text));
	}
}

static void add_files(struct sandbox_spec *spec, json_object *files, json_object *values)
{
	json_object_object_foreach(files, path, content) {
		AUTO(strbuf) text = {};

		expand(&text, json_get_text(content, ""), values, strbuf_addstr);
		sandbox_spec_home_file(spec, path, strbuf_str(&text));
	}
}

static void add_settings(struct sandbox_spec *spec, json_object *launch, json_object *values)
{
	if (json_get_object(launch, "env"))
		add_variables(spec, json_get(launch, "env"), values);
	if (json_get_object(launch, "files"))
		add_files(spec, json_get(launch, "files"), values);
}

/* A definition that is a line for the shell gets the role's own arguments as "$@". */
static void add_launch(struct sandbox_spec *spec, const struct agent_call *call,
		       json_object *definition, json_object *values)
{
	json_object *mode = call->interactive ? json_get(definition, "interactive") : definition;

	add_command(spec, json_get(mode, "run"), values);
	add_settings(spec, definition, values);
	if (call->interactive)
		add_settings(spec, mode, values);
	if (agent_is_judge(call->kind)) {
		add_command(spec, json_get(definition, "judging.run"), values);
		add_settings(spec, json_get(definition, "judging"), values);
		if (json_get_bool(definition, "judges_from_home", false))
			text_replace(&spec->cwd, spec->home);
	}
	if (json_get_string(mode, "run"))
		strvec_push(&spec->argv, call->def->agent);
	strvec_extend(&spec->argv, &call->def->args);
	add_command(spec, json_get(mode, "last"), values);
}

void agent_wrap(struct sandbox_spec *spec, const char *script)
{
	AUTO(strvec) command = {};

	if (!script)
		return;
	command = spec->argv;
	spec->argv = (struct strvec){};
	strvec_pushl(&spec->argv, "/bin/sh", "-c", script, NULL);
	strvec_extend(&spec->argv, &command);
}

void agent_policy(struct policy_spec *out, const struct role_config *config, enum role_kind kind)
{
	AUTO_PTR(json) whole = policy_spec_to_json(&config->policy);

	policy_spec_from_json(out, whole);
	if (agent_is_judge(kind)) {
		strvec_release(&out->hide);
		strvec_push(&out->read, "**");
	}
}

static json_object *builtin_policy(const struct agent_call *call)
{
	AUTO(policy_spec) policy = {};

	agent_policy(&policy, call->config, call->kind);
	strvec_release(&policy.network);
	role_list_hosts(&policy.network, call->def, call->config);
	return policy_spec_to_json(&policy);
}

/* Puts the brief, as roles/builtin/brief.h has it, in the place of the prompt that it holds. */
static void wrap_in_job(struct strbuf *prompt, const struct agent_call *call, json_object *values)
{
	static const char *const documents[] = { "patch_path", "plan_path", "observation_path" };
	AUTO_PTR(json) job = json_object_new_object();
	json_object *paths = json_set(job, "documents", json_object_new_array());
	int turns = call->config->max_turns;

	for (size_t i = 0; i < ARRAY_SIZE(documents); i++)
		if (json_get_string(call->input, documents[i]))
			json_append(paths, json_copy(json_get(call->input, documents[i])));
	json_set_string(job, "prompt", strbuf_str(prompt));
	json_set_string(job, "api", dialect_of(call)->builtin);
	json_set_stringf(job, "url", "%s%s", json_get_text(values, "api_url"),
			 dialect_of(call)->builtin_route);
	json_set_string(job, "key", LLM_DUMMY_KEY);
	json_set_string(job, "model", json_get_text(values, "model"));
	json_set_int(job, "max_turns", turns > 0 ? turns : BRIEF_DEFAULT_TURNS);
	json_share(job, "memory", json_get(values, "memory"));
	json_set_bool(job, "writes", call->kind == ROLE_EXECUTOR);
	json_set(job, "policy", builtin_policy(call));
	strbuf_setlen(prompt, 0);
	strbuf_addstr(prompt, json_compact(job));
}

/* It is mounted below /run, since a build inside the checkout would be covered by the worktree. */
static void add_builtin(struct sandbox_spec *spec, const char *program)
{
	const char *inside = spec->backend->provides.relocation ? "/run/" BUILTIN_PROGRAM : program;

	sandbox_spec_mount(spec, MOUNT_READ, program, inside);
	strvec_push(&spec->argv, inside);
}

int agent_prepare(struct sandbox_spec *spec, struct strbuf *prompt, const struct agent_call *call,
		  struct error *err)
{
	AUTO_PTR(json) definition = NULL;
	AUTO_PTR(json) values = NULL;
	AUTO_FREE char *program = NULL, *companion = NULL;

	if (find_definition(&definition, call->def, call->config, err) < 0 ||
	    find_program(&program, call->def, definition, err) < 0 ||
	    find_companion(&companion, call->def, definition, err) < 0)
		return -1;
	values = placeholders(spec, call, definition);
	memory_add_conversation(spec, call, definition, values);
	prompt_write(prompt, call, json_get(values, "session"));
	llm_disguise(prompt, json_get_text(definition, "acts_on"));
	json_set_string(values, "message", prompt->len ? prompt->buf : NULL);
	if (is_builtin(call->def)) {
		add_builtin(spec, program);
		wrap_in_job(prompt, call, values);
		return 0;
	}
	if (call->def->personal && memory_add_personal(spec, definition, err) < 0)
		return -1;
	add_launch(spec, call, definition, values);
	if (strstr(json_compact(definition), "{prompt_file}"))
		sandbox_spec_home_file(spec, PROMPT_FILE, strbuf_str(prompt));
	if (companion)
		sandbox_spec_show_program(spec, companion);
	if (program) {
		sandbox_spec_show_program(spec, program);
		free(spec->argv.v[0]);
		spec->argv.v[0] = steal(program);
	}
	agent_wrap(spec, json_get_string(definition, "script"));
	if (agent_is_judge(call->kind))
		agent_wrap(spec, json_get_string(definition, "judging.script"));
	if (json_get(values, "session") && !spec->backend->provides.relocation)
		agent_wrap(spec, json_get_string(definition, "moving"));
	return 0;
}

int agent_read_output(json_object **out, const struct agent_call *call, const char *printed,
		      struct error *err)
{
	AUTO_PTR(json) definition = NULL;

	if (find_definition(&definition, call->def, call->config, err) < 0)
		return -1;
	return answer_read(out, call->kind, call->def, definition, printed, err);
}

char *agent_read_errors(const struct agent_call *call, const char *errors)
{
	AUTO_PTR(json) definition = preset_find(call->def->agent, call->config->agents);

	return answer_failure(definition, errors);
}
