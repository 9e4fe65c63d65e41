#include "roles/role.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "roles/agents/agent.h"
#include "roles/network/network.h"
#include "roles/protocol.h"
#include "roles/supervise.h"

struct launch {
	const struct role_call *call;
	struct sandbox_spec spec;
	struct sandbox *warm;
	struct services services;
	struct llm llm;
	bool gateway;
	struct agent_call agent;
	json_object *input;
	char *exchange, *plan;
	struct strbuf patch;
	struct strvec links;
	int prompt, footprint;
};

void launch_free(struct launch *launch)
{
	sandbox_cleanup(&launch->warm);
	sandbox_spec_release(&launch->spec);
	services_release(&launch->services);
	strvec_for_each(link, &launch->links)
		unlink(link);
	strvec_release(&launch->links);
	llm_release(&launch->llm);
	json_object_put(launch->input);
	free(launch->exchange);
	free(launch->plan);
	strbuf_release(&launch->patch);
	close_fd(&launch->prompt);
	close_fd(&launch->footprint);
	free(launch);
}

/* A script that is only offered the gateway must run without a key too. */
static bool uses_gateway(const struct role_def *def, const struct role_config *config)
{
	return role_uses_model(def) || (def->gateway && llm_is_available(&config->llm));
}

static int resolve_model(struct llm *llm, const struct role_def *def,
			 const struct role_config *config, struct error *err)
{
	const char *provider = def->agent ? agent_provider(def, config) : NULL;
	AUTO(llm) login = {};

	if (!llm_resolve(llm, &config->llm, provider, def->model, err))
		return 0;
	/* The vendor allows its login only to its own program. */
	if (!text_equal(def->agent, "codex") ||
	    json_object_object_get(config->agents, def->agent) ||
	    llm_resolve_codex_login(&login, &config->llm, def->model, err) < 0 || !login.account)
		return -1;
	error_release(err);
	llm_release(llm);
	*llm = login;
	login = (struct llm){};
	return 0;
}

int role_check(const struct role_def *def, const struct role_config *config,
	       const struct usage_limit *limit, struct error *err)
{
	AUTO(llm) llm = {};
	AUTO(guard) guard = {};

	if ((def->agent && agent_check(def, config, err) < 0) ||
	    guard_add_rules(&guard, &config->host_rules, err) < 0 ||
	    guard_add_rules(&guard, &def->host_rules, err) < 0)
		return -1;
	if (!uses_gateway(def, config))
		return 0;
	if (resolve_model(&llm, def, config, err) < 0 ||
	    (def->agent && agent_check_model(def, config, &llm, err) < 0))
		return -1;
	/* Scripts of the file-argument kind report their own cost. */
	if (limit->usd > 0 && !llm_has_cost(&llm) && !def->file_arguments)
		return error_usage(
			err, "a dollar limit cannot be held, as the model's price is unknown; "
			     "set llm.price in the manifest, or use --max-tokens");
	return 0;
}

static void add_token_variables(struct strvec *names, const struct host_rules *rules)
{
	for (size_t i = 0; i < rules->nr; i++)
		if (rules->v[i].token_env)
			strvec_push(names, rules->v[i].token_env);
}

void role_variables(struct strvec *names, const struct role_def *def,
		    const struct role_config *config)
{
	AUTO(error) err = {};
	AUTO(llm) llm = {};

	add_token_variables(names, &config->host_rules);
	add_token_variables(names, &def->host_rules);
	if (uses_gateway(def, config) && !resolve_model(&llm, def, config, &err))
		strvec_extend(names, &llm.variables);
}

static int add_grants(struct sandbox_spec *spec, const struct role_config *config,
		      struct error *err)
{
	strvec_extend(&spec->extra_args, &config->sandbox_args);
	strvec_for_each(name, &config->host_env)
		if (getenv(name))
			strvec_setenv(&spec->env, name, getenv(name));
	strvec_for_each(path, &config->host_read)
		if (sandbox_spec_grant(spec, MOUNT_READ, path, err) < 0)
			return -1;
	strvec_for_each(path, &config->host_devices)
		if (sandbox_spec_grant(spec, MOUNT_DEVICE, path, err) < 0)
			return -1;
	return 0;
}

static int add_services(struct launch *launch, struct error *err)
{
	const struct role_call *call = launch->call;
	struct sandbox_spec *spec = &launch->spec;
	if (services_prepare(&launch->services, spec, call, err) < 0)
		return -1;
	if (!launch->gateway)
		return 0;
	if (resolve_model(&launch->llm, call->def, call->config, err) < 0 ||
	    sandbox_spec_listen(spec, SERVICE_GATEWAY, err) < 0)
		return -1;
	llm_environment(&spec->env, &launch->llm, spec->port[SERVICE_GATEWAY]);
	return 0;
}

static char *plan_as_text(json_object *plan)
{
	struct strbuf text = {};

	strbuf_addstr(&text, json_get_text(plan, "summary"));
	json_for_each(step, json_get(plan, "steps"))
		strbuf_addf(&text, "\n- %s", step ? json_object_get_string(step) : "");
	strbuf_rtrim(&text);
	return strbuf_detach(&text);
}

/* A NUL in a changed file must not end the patch there, and hide the rest from a reviewer. */
static int read_patch(struct strbuf *text, const struct patch *patch, struct error *err)
{
	AUTO_FREE char *head = xcalloc(AGENT_PATCH_MAX + 1, 1);
	ssize_t len = pread(patch->fd, head, AGENT_PATCH_MAX + 1, 0);

	if (len < 0)
		return error_errno(err, "cannot read the patch");
	text_add_utf8(text, head, len);
	return 0;
}

static int add_agent(struct launch *launch, struct error *err)
{
	const struct role_call *call = launch->call;
	AUTO(strbuf) prompt = {};

	if (call->patch && read_patch(&launch->patch, call->patch, err) < 0)
		return -1;
	launch->plan = plan_as_text(call->plan);
	launch->agent = (struct agent_call){
		.kind = call->kind,
		.def = call->def,
		.config = call->config,
		.llm = &launch->llm,
		.input = launch->input,
		.observation = call->observation,
		.plan = *launch->plan ? launch->plan : NULL,
		.patch = launch->patch.buf,
		.conversation = call->conversation,
		.interactive = call->terminal,
	};
	if (agent_prepare(&launch->spec, &prompt, &launch->agent, err) < 0 ||
	    fd_from_memory(&launch->prompt, prompt.buf, prompt.len, err) < 0)
		return -1;
	if (!call->terminal)
		launch->spec.fd[STDIN_FILENO] = launch->prompt;
	return 0;
}

static int add_oversight(struct launch *launch, struct error *err)
{
	const struct role_call *call = launch->call;

	for (size_t i = 0; call->sealed && i < call->sealed->nr; i++)
		strvec_push_owned(&launch->spec.sealed,
				  path_join(worktree_path(call->worktree), call->sealed->v[i]));
	if (!call->watched)
		return 0;
	if (fd_from_memory(&launch->footprint, "", 0, err) < 0)
		return -1;
	launch->spec.footprint = launch->footprint;
	return 0;
}

static int read_footprint(struct footprint *out, int fd, struct error *err)
{
	AUTO(strbuf) text = {};

	lseek(fd, 0, SEEK_SET);
	if (fd_read_all(&text, fd, FOOTPRINT_SIZE_MAX, err) < 0)
		return error_prefix(err, "cannot read which files it used");
	footprint_parse(out, &text);
	return 0;
}

static int prepare(struct launch **out, const struct role_call *call, struct error *err)
{
	struct launch *launch = *out = xcalloc(1, sizeof(*launch));
	const char *scratch = worktree_scratch(call->worktree);

	launch->call = call;
	launch->gateway = uses_gateway(call->def, call->config);
	launch->prompt = launch->footprint = -1;
	launch->exchange = path_join(scratch, "role");
	if (dir_make(AT_FDCWD, launch->exchange, 0700, err) < 0 ||
	    sandbox_spec_init(&launch->spec, call->backend, scratch, err) < 0)
		return -1;
	launch->spec.limits = *call->limits;
	launch->spec.read_only_tmp = call->def->read_only_tmp;
	launch->spec.pausable = call->monitor.paused;
	/* A reviewing agent would obey the settings that a candidate's set-up left there. */
	if (!call->def->agent || !role_gives_verdict(call->kind))
		worktree_mount_home(call->worktree, &launch->spec);
	worktree_mount(call->worktree, &launch->spec);
	if (add_grants(&launch->spec, call->config, err) < 0 || add_services(launch, err) < 0 ||
	    add_oversight(launch, err) < 0 ||
	    protocol_prepare(&launch->input, &launch->spec, launch->exchange, call, err) < 0)
		return -1;
	worktree_link_neighbours(&launch->links, call->worktree, &launch->spec);
	launch->spec.terminal = call->terminal == TERMINAL_SESSION;
	if (call->terminal == TERMINAL_SHARED)
		sandbox_spec_connect_user(&launch->spec);
	return call->def->agent ? add_agent(launch, err) : 0;
}

/* An agent that fails has usually said why, which is worth more than its exit status. */
static void read_agent(struct role_result *result, const struct launch *launch)
{
	AUTO(error) err = {};
	AUTO_FREE char *words = NULL;

	if (result->end != ROLE_PASSED && result->end != ROLE_EXITED)
		return;
	if (result->end == ROLE_EXITED)
		words = agent_read_errors(&launch->agent, strbuf_str(&result->errors));
	if (!words &&
	    !agent_read_output(&result->output, &launch->agent, strbuf_str(&result->out), &err)) {
		result->answered = result->end == ROLE_PASSED;
		return;
	}
	free(steal(result->reason));
	result->end = ROLE_PASSED;
	role_result_fail(result, ROLE_BROKEN, "the %s (%s) failed: %s",
			 role_name(launch->call->kind), launch->call->def->agent,
			 words ? words : err.message);
}

/* Some agents exit with 0 after a provider's error, or report it without the provider's words. */
static void blame_model(struct role_result *result, const struct role_call *call)
{
	const char *error = result->model_error, *said = error ? strstr(error, ": ") : NULL;
	AUTO_FREE char *reason = NULL;

	if (!error || result->end == ROLE_LIMIT || result->end == ROLE_STOPPED ||
	    (result->reason && strstr(result->reason, said ? said + 2 : error)))
		return;
	reason = steal(result->reason);
	if (result->end == ROLE_TIMEOUT) {
		result->reason = xasprintf("%s; %s", reason, error);
		return;
	}
	result->answered = false;
	result->end = ROLE_BROKEN;
	result->reason =
		xasprintf("the %s (%s) failed: %s", role_name(call->kind), call->def->agent, error);
}

static void read_output(struct role_result *result, const struct launch *launch)
{
	const struct role_call *call = launch->call;
	const char *name = role_name(call->kind);
	AUTO(error) err = {};
	struct usage more;
	int status = 0;

	/* An agent's answer is not taken from a file that the code it runs could write. */
	if (call->def->agent) {
		read_agent(result, launch);
		blame_model(result, call);
	} else {
		status = protocol_read_output(&result->output, launch->exchange, &err);
	}
	/* What was spent counts, however the role ended. */
	more = protocol_reported_usage(result->output, &result->usage);
	role_result_spend(result, call, &more);
	if (status < 0 || protocol_check_output(result->output, call->kind, &err) < 0)
		role_result_fail(result, ROLE_BROKEN, "the %s's output is not valid: %s", name,
				 err.message);
	if (!result->output && call->def->file_arguments)
		role_result_fail(result, ROLE_BROKEN, "the %s did not write its --output file",
				 name);
}

static void strike_secrets(struct role_result *result, const struct secrets *secrets)
{
	AUTO(strbuf) reason = {};

	secrets_strike_json(secrets, result->input);
	secrets_strike_json(secrets, result->output);
	secrets_strike_json(secrets, result->actions);
	strbuf_addstr(&reason, result->reason ? result->reason : "");
	if (secrets_strike(secrets, &reason)) {
		free(result->reason);
		result->reason = strbuf_detach(&reason);
	}
}

int role_warm(struct launch **out, const struct role_call *call, struct error *err)
{
	if (prepare(out, call, err) < 0 || sandbox_warm(&(*out)->warm, &(*out)->spec, err) < 0)
		return error_prefix(err, "cannot run the %s", role_name(call->kind));
	return 0;
}

int role_run(struct role_result *out, const struct role_call *call, struct error *err)
{
	AUTO_PTR(launch) cold = NULL;
	struct launch *launch;

	*out = (struct role_result){ .actions = json_object_new_array() };
	if (!call->warm && prepare(&cold, call, err) < 0)
		return error_prefix(err, "cannot run the %s", role_name(call->kind));
	launch = call->warm ? call->warm : cold;
	out->input = json_object_get(launch->input);
	if (protocol_write_plan(launch->exchange, call->plan, err) < 0 ||
	    supervise(out, &launch->spec, steal(launch->warm), &launch->services, call,
		      launch->gateway ? &launch->llm : NULL, err) < 0 ||
	    (call->watched && read_footprint(&out->footprint, launch->footprint, err) < 0) ||
	    (call->artifacts &&
	     protocol_take_artifacts(call->artifacts, launch->exchange, err) < 0))
		return error_prefix(err, "cannot run the %s", role_name(call->kind));
	/* These do not speak the protocol. */
	if (call->kind != ROLE_SETUP && call->kind != ROLE_OBSERVER &&
	    call->terminal != TERMINAL_SESSION)
		read_output(out, launch);
	strike_secrets(out, call->secrets);
	return 0;
}

bool role_was_killed(const struct role_result *result)
{
	return result->end == ROLE_EXITED &&
	       (result->exit == 128 + SIGTERM || result->exit == 128 + SIGKILL);
}

void role_result_release(struct role_result *result)
{
	free(result->reason);
	free(result->model_error);
	json_object_put(result->input);
	json_object_put(result->output);
	json_object_put(result->actions);
	strbuf_release(&result->log);
	strbuf_release(&result->view);
	strbuf_release(&result->out);
	strbuf_release(&result->errors);
	footprint_release(&result->footprint);
	*result = (struct role_result){};
}
