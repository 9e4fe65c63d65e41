#include "git-agent/config/guard.h"
#include "git-agent/config/steps.h"
#include "lib/text.h"

/* Candidates mostly wait for a model, so the bound is on memory and not on processors. */
#define LOCAL_JOBS 32
#define CLUSTER_JOBS 256

static const char *const role_paths[ROLE_KINDS] = {
	[ROLE_SETUP] = "setup",
	[ROLE_PLANNER] = "roles.planner",
	[ROLE_EXECUTOR] = "roles.executor",
	[ROLE_EVALUATOR] = "roles.evaluator",
	[ROLE_STRATEGIST] = "roles.strategist",
	[ROLE_GOAL_EVALUATOR] = "roles.goal_evaluator",
	[ROLE_JUDGE] = "roles.judge",
	[ROLE_VALIDATOR] = "roles.validator",
};

static char *text_at(json_object *json, const char *path)
{
	return xstrdup_or_null(json_get_string(json, path));
}

static int int_at(json_object *json, const char *path)
{
	return (int)json_get_int(json, path, 0);
}

/* A rule is text, or in its long form a mapping. */
static void fill_network(struct strvec *plain, struct host_rules *rules, json_object *list)
{
	json_for_each(item, list) {
		struct host_rule *rule;

		if (!json_is_object(item)) {
			strvec_push(plain, json_get_text(item, ""));
			continue;
		}
		rule = ARRAY_APPEND(rules->v, rules->nr);
		rule->host = text_at(item, "host");
		rule->token_env = text_at(item, "token_env");
		json_get_strings(&rule->methods, item, "methods");
	}
}

static void fill_ports(struct ports *ports, json_object *list)
{
	json_for_each(port, list)
		*ARRAY_APPEND(ports->v, ports->nr) = int_at(port, "");
}

static void add_role(struct role_list *list, json_object *json)
{
	struct role_def *def = ARRAY_APPEND(list->v, list->nr);

	def->shell = text_at(json, "run");
	json_get_strings(&def->argv, json, "run");
	def->agent = text_at(json, "agent");
	def->model = text_at(json, "model");
	def->prompt = text_at(json, "prompt");
	json_get_strings(&def->args, json, "args");
	def->personal = json_get_bool(json, "personal", false);
	def->timeout = json_get_number(json, "timeout", 0);
	fill_network(&def->network, &def->host_rules, json_get(json, "network"));
	def->gateway = def->agent || def->model || json_get_bool(json, "gateway", false);
	def->file_arguments = json_get_bool(json, "file_arguments", false);
	def->read_only_tmp = json_get_bool(json, "read_only_tmp", false);
	json_get_strings(&def->tests, json, "tests");
	def->keep = strtod(json_get_text(json, "keep"), NULL) / 100;
	if (json_get(json, "private"))
		def->privacy =
			json_get_bool(json, "private", false) ? PRIVATE_ALWAYS : PRIVATE_NEVER;
}

static void release_roles(struct role_list *list)
{
	for (size_t i = 0; i < list->nr; i++) {
		struct role_def *def = &list->v[i];

		free(def->shell);
		strvec_release(&def->argv);
		free(def->agent);
		free(def->model);
		free(def->prompt);
		strvec_release(&def->args);
		strvec_release(&def->network);
		host_rules_release(&def->host_rules);
		strvec_release(&def->tests);
	}
	free(list->v);
}

static void fill_policy(struct policy_spec *policy, json_object *json)
{
	json_get_strings(&policy->write, json, "paths.write");
	json_get_strings(&policy->protect, json, "paths.protect");
	json_get_strings(&policy->read, json, "paths.read");
	json_get_strings(&policy->hide, json, "paths.hide");
	json_get_strings(&policy->guarded, json, "paths.guarded");
	json_get_strings(&policy->commands, json, "commands");
	policy->exact = json_get_bool(json, "paths.exact", false);
	policy->any_command = !json_get(json, "commands");
	policy->rules = json_object_get(json_get(json, "policy_rules"));
}

static char *shell_line(json_object *command)
{
	struct strbuf line = {};

	json_for_each(word, command) {
		strbuf_addstr(&line, line.len ? " " : "");
		text_add_shell_word(&line, json_get_text(word, ""));
	}
	return line.buf ?: text_at(command, "");
}

static void fill_llm(struct llm_config *llm, json_object *json)
{
	llm->provider = text_at(json, "provider");
	llm->model = text_at(json, "model");
	llm->url = text_at(json, "url");
	llm->key_env = text_at(json, "key_env");
	llm->key_command = shell_line(json_get(json, "key_command"));
	llm->headers = json_get(json, "headers") ? json_copy(json_get(json, "headers")) : NULL;
	llm->api = text_at(json, "api");
	llm->price.input = json_get_number(json, "price.input", NAN);
	llm->price.output = json_get_number(json, "price.output", NAN);
	llm->price.cache_read = json_get_number(json, "price.cache_read", NAN);
	llm->price.cache_write = json_get_number(json, "price.cache_write", NAN);
}

static void llm_config_release(struct llm_config *llm)
{
	free(llm->provider);
	free(llm->model);
	free(llm->url);
	free(llm->key_env);
	free(llm->key_command);
	json_object_put(llm->headers);
	free(llm->api);
}

bool fields_have_model(json_object *values)
{
	AUTO(llm_config) llm = {};

	fill_llm(&llm, json_get(values, "llm"));
	return llm_is_available(&llm);
}

static void fill_config(struct role_config *config, json_object *json)
{
	config->task = text_at(json, "task");
	config->instructions = text_at(json, "instructions");
	fill_policy(&config->policy, json);
	fill_network(&config->policy.network, &config->host_rules, json_get(json, "network"));
	fill_ports(&config->host_ports, json_get(json, "host.ports"));
	fill_ports(&config->exposed_ports, json_get(json, "host.expose"));
	config->registries = json_get_bool(json, "registries", false);
	json_get_strings(&config->host_read, json, "host.read");
	json_get_strings(&config->host_env, json, "host.env");
	json_get_strings(&config->host_devices, json, "host.devices");
	json_get_strings(&config->sandbox_args, json, "sandbox.extra_args");
	config->timeout = json_get_number(json, "limits.timeout", 0);
	for (enum resource resource = 0; resource < RESOURCES; resource++) {
		json_object *limit = json_get(json_get(json, "limits"), resource_name(resource));

		config->limits[resource] = json_get_string(limit, "")
						   ? LIMIT_LIFTED
						   : (uint64_t)json_get_int(limit, "", 0);
	}
	fill_llm(&config->llm, json_get(json, "llm"));
	config->agents = json_get(json, "agents");
	config->max_turns = int_at(json, "limits.turns");
}

static void release_config(struct role_config *config)
{
	free(config->task);
	free(config->instructions);
	policy_spec_release(&config->policy);
	host_rules_release(&config->host_rules);
	free(config->host_ports.v);
	free(config->exposed_ports.v);
	strvec_release(&config->host_read);
	strvec_release(&config->host_env);
	strvec_release(&config->host_devices);
	strvec_release(&config->sandbox_args);
	llm_config_release(&config->llm);
}

static void fill_search(struct search_settings *search, json_object *json, bool cluster)
{
	const char *goal = json_get_string(json, "goal");
	const char *percentage = json_get_string(json, "min_gain");
	const char *schedule = json_get_string(json, "schedule");
	int jobs = (int)json_get_int(json, "jobs", cluster ? CLUSTER_JOBS : LOCAL_JOBS);

	search->branches = int_at(json, "branches");
	search->jobs = MIN(jobs, search->branches);
	search->rounds = int_at(json, "rounds");
	search->repeat = int_at(json, "repeat");
	search->stall = int_at(json, "stall");
	search->history = int_at(json, "history");
	search->strategist_every = int_at(json, "strategist_every");
	if (goal)
		search->goal = strcmp(goal, "maximize") ? GOAL_MINIMIZE : GOAL_MAXIMIZE;
	search->target = score_of(json_get_number(json, "target", NAN));
	search->min_gain_relative = percentage;
	search->min_gain =
		percentage ? strtod(percentage, NULL) / 100 : json_get_number(json, "min_gain", 0);
	search->parallel_scoring = json_get_bool(json, "parallel_scoring", false);
	search->score_per_round = json_get_bool(json, "score_per_round", false);
	search->strategy_once = json_get_bool(json, "strategy_once", false);
	/* Only an evolution.yml sets `strategy_once`, and its roles count on whole rounds. */
	search->steady = schedule ? !strcmp(schedule, "steady")
				  : goal && search->rounds > 1 && !search->strategy_once &&
					    !search->score_per_round;
}

void fields_fill(struct settings *settings)
{
	json_object *json = settings->json;

	settings->source = text_at(json, "source");
	settings->foreign = json_get(json, "foreign");
	fill_config(&settings->config, json);
	for (int kind = 0; kind < ROLE_KINDS; kind++) {
		json_object *one_or_list =
			role_paths[kind] ? json_get(json, role_paths[kind]) : NULL;

		if (json_get_object(one_or_list, ""))
			add_role(&settings->roles[kind], one_or_list);
		json_for_each(role, one_or_list)
			add_role(&settings->roles[kind], role);
	}
	json_get_strings(&settings->setup_inputs, json, "setup.inputs");
	guard_setup_scripts(&settings->setup_scripts, json);
	json_get_strings(&settings->tests, json, "tests");
	json_get_strings(&settings->checks, json, "paths.checks");
	json_get_strings(&settings->allowed_checks, json, "paths.allow_checks");
	settings->prove = json_get_bool(json, "prove", false);
	settings->observe = json_get(json, "observe") ? json_copy(json_get(json, "observe"))
						      : json_object_new_array();
	fill_search(&settings->search, json_get(json, "search"),
		    text_equal(json_get_string(json, "launcher.kind"), "slurm"));
	settings->budget.tokens = json_get_int(json, "limits.tokens", 0);
	settings->budget.usd = json_get_number(json, "limits.usd", 0);
	settings->total_time = json_get_number(json, "limits.total_time", 0);
	settings->sandbox = text_at(json, "sandbox.backend");
	settings->worktree = text_at(json, "worktree");
	settings->launcher = json_get(json, "launcher");
}

bool settings_read_junit(const struct settings *settings)
{
	const struct role_list *evaluators = &settings->roles[ROLE_EVALUATOR];

	for (size_t i = 0; i < evaluators->nr; i++)
		if (evaluators->v[i].tests.nr)
			return true;
	return settings->tests.nr;
}

bool settings_run_checks(const struct settings *settings)
{
	const struct role_list *evaluators = &settings->roles[ROLE_EVALUATOR];

	for (size_t i = 0; i < evaluators->nr; i++)
		if (!role_uses_model(&evaluators->v[i]))
			return true;
	return false;
}

bool settings_execute_by_agents(const struct settings *settings)
{
	const struct role_list *executors = &settings->roles[ROLE_EXECUTOR];

	for (size_t i = 0; i < executors->nr; i++)
		if (!executors->v[i].agent)
			return false;
	return executors->nr;
}

void fields_release(struct settings *settings)
{
	free(settings->source);
	release_config(&settings->config);
	for (int kind = 0; kind < ROLE_KINDS; kind++)
		release_roles(&settings->roles[kind]);
	strvec_release(&settings->setup_inputs);
	strvec_release(&settings->setup_scripts);
	strvec_release(&settings->tests);
	strvec_release(&settings->checks);
	strvec_release(&settings->allowed_checks);
	json_object_put(settings->observe);
	free(settings->sandbox);
	free(settings->worktree);
}
