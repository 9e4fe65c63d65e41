/* The snapshots that a job needs, and the set-ups that make them. */
#include "git-agent/worker/lack.h"
#include "lib/clock.h"
#include "lib/text.h"
#include "lib/url.h"

static void list_reached(struct strvec *hosts, json_object *actions)
{
	json_for_each(action, actions) {
		const char *target = json_get_text(action, "url");
		AUTO_FREE char *text =
			xasprintf("%s%s", strstr(target, "://") ? "" : "https://", target);
		AUTO_FREE char *host = NULL;
		AUTO(url) url = {};

		if (!*target ||
		    text_equal(json_get_string(action, "effect"), effect_name(EFFECT_DENY)) ||
		    !url_parse(&url, text))
			continue;
		host = xasprintf(strchr(url.host, ':') ? "[%s]:%d" : "%s:%d", url.host, url.port);
		if (!strvec_has(hosts, host))
			strvec_push(hosts, host);
	}
}

/* The hosts that are named one by one, and those that the base's set-up reached and still may. */
static int list_candidates_hosts(struct strvec *hosts, const struct worker *worker,
				 struct error *err)
{
	const struct policy_spec *spec = &worker->settings->config.policy;
	AUTO(strvec) rules = {}, reached = {};
	AUTO_PTR(policy) policy = NULL;

	role_list_hosts(&rules, worker->settings->roles[ROLE_SETUP].v, &worker->settings->config);
	strvec_for_each(rule, &rules)
		if (*rule != '*')
			strvec_push(hosts, rule);
	snapshot_list_hosts(&reached, worker->snapshot);
	if (reached.nr && policy_compile(&policy, spec, &rules, err) < 0)
		return -1;
	strvec_for_each(host, &reached) {
		AUTO(decision) decision = {};

		policy_judge(&decision, policy,
			     &(struct action){ .tool = "web_fetch", .url = host });
		if (decision.effect != EFFECT_DENY)
			strvec_push(hosts, host);
	}
	return 0;
}

/* A candidate's set-up runs untrusted code. This is all that it is granted. */
struct leash {
	struct role_config config; /* a shallow copy, but for `host_env` */
	struct role_def def;	   /* the same, but for `host_rules` */
};

static void leash_release(struct leash *leash)
{
	strvec_release(&leash->config.host_env);
	host_rules_release(&leash->def.host_rules);
}

static int leash_init(struct leash *leash, const struct worker *worker, bool with_network,
		      struct error *err)
{
	const struct settings *settings = worker->settings;

	AUTO(strvec) hosts = {};

	*leash = (struct leash){ settings->config, *settings->roles[ROLE_SETUP].v };
	leash->config.host_env = leash->config.policy.network = leash->def.network =
		(struct strvec){};
	leash->config.host_rules = leash->def.host_rules = (struct host_rules){};
	leash->config.host_ports = (struct ports){};
	leash->config.registries &= with_network;
	strvec_for_each(name, &settings->config.host_env) {
		AUTO(secrets) secrets = {};

		secrets_add_variables(&secrets,
				      &(struct strvec){ (char *[]){ (char *)name, NULL }, 1 });
		if (!secrets.values.nr)
			strvec_push(&leash->config.host_env, name);
	}
	if (with_network && list_candidates_hosts(&hosts, worker, err) < 0)
		return -1;
	strvec_for_each(host, &hosts) {
		struct host_rule *rule =
			ARRAY_APPEND(leash->def.host_rules.v, leash->def.host_rules.nr);

		rule->host = xstrdup(host);
		strvec_push(&rule->methods, "GET");
	}
	return 0;
}

static void blame_candidate(struct worker *worker, const struct role_result *role,
			    const struct setup_call *call, bool offline)
{
	struct result *result = &worker->result;

	worker->setup_failed = true;
	result->missing = false;
	result->killed = role_was_killed(role);
	result->findings.private = call->private ? SAID_YES : SAID_NO;
	if (result->outcome.verdict == VERDICT_ROLE_ERROR)
		outcome_set(&result->outcome, VERDICT_FAILED_GATE,
			    "the set-up fails on this change%s: %s",
			    offline && json_length(role->actions)
				    ? ", and has no network as it reads hidden files"
				    : "",
			    role->reason);
}

static int run_setup(struct setup_call *setup, void *data, struct error *err)
{
	struct worker *worker = data;
	struct role_call call = {
		.kind = ROLE_SETUP,
		.def = worker->settings->roles[ROLE_SETUP].v,
		.worktree = setup->worktree,
		.watched = true,
	};
	bool offline = policy_hides_anything(worker->policy) && !setup->without_hidden,
	     aside = worker->aside;
	AUTO(role_result) role = {};
	AUTO(leash) leash = {};
	AUTO_FREE char *lack = NULL;

	if (setup->of_candidate) {
		if (leash_init(&leash, worker, !offline, err) < 0)
			return -1;
		call.config = &leash.config;
		call.def = &leash.def;
	}
	process_linger(true);
	worker->aside |= setup->on_top;
	if (worker_run_role(&role, worker, &call, "setup", err) < 0)
		return -1;
	worker->aside = aside;
	if (role.end == ROLE_EXITED && !setup->of_candidate)
		lack = lack_find(&role, worker);
	setup->failed = role.end == ROLE_EXITED || role.end == ROLE_BROKEN;
	setup->private =
		setup->of_candidate && worktree_gave_hidden(setup->worktree, &role.footprint);
	setup->footprint = role.footprint;
	role.footprint = (struct footprint){};
	list_reached(&setup->reached, role.actions);
	if ((setup->failed && setup->on_top) || !worker_role_failed(worker, &role)) {
		process_linger(false);
		return 0;
	}
	if (setup->of_candidate)
		blame_candidate(worker, &role, setup, offline);
	strbuf_rtrim(&role.log);
	if (lack && strstr(role.reason, lack))
		free(steal(lack));
	return error_set(err, "%s%s%s%s%s", role.reason, lack ? "; " : "", lack ?: "",
			 role.log.len ? ":\n" : "", text_tail(strbuf_str(&role.log), TAIL_MAX));
}

/* The set-up is repeated if its command, its hosts or a variable that is no secret changes. */
static char *setup_key(const struct settings *settings)
{
	const struct role_def *setup = settings->roles[ROLE_SETUP].v;
	AUTO_PTR(json) key = json_object_new_array();

	json_append(key, json_new_string(setup->shell));
	json_append(key, json_new_strings(&setup->argv));
	json_append(key, json_copy(json_get(settings->json, "setup.network")));
	strvec_for_each(name, &settings->config.host_env)
		json_append(key,
			    json_new_string(secrets_is_secret_name(name) ? NULL : getenv(name)));
	return xstrdup(json_compact(key));
}

/* The output may hold what the set-up was granted, so it is reused only with the same grants. */
static char *setup_grants(const struct settings *settings)
{
	const struct role_config *config = &settings->config;
	AUTO_PTR(json) grants = json_object_new_array();

	AUTO(strvec) tokens = {};

	role_variables(&tokens, settings->roles[ROLE_SETUP].v, config);
	json_append(grants, json_new_strings(&config->host_read));
	json_append(grants, json_new_strings(&config->host_env));
	json_append(grants, json_new_strings(&config->sandbox_args));
	json_append(grants, json_copy(json_get(settings->json, "host.ports")));
	json_append(grants, json_object_new_boolean(config->registries));
	json_append(grants, json_new_strings(&tokens));
	return xstrdup(json_compact(grants));
}

static int open_snapshot(struct worker *worker, struct error *err)
{
	const struct settings *settings = worker->settings;
	struct snapshot_spec spec = {
		.base = worker->job->base,
		.backend = worker->place->backend,
		.driver = worker->place->driver,
		.modules = worker->place->on_cluster ? &worker->place->modules.commits : NULL,
		.included = worker->place->included,
	};
	double began = clock_now();
	int result;

	if (policy_compile(&worker->policy, &settings->config.policy, NULL, err) < 0)
		return -1;
	spec.policy = worker->policy;
	if (settings->roles[ROLE_SETUP].nr) {
		worker->setup = (struct setup_spec){
			setup_key(settings),
			setup_grants(settings),
			&settings->setup_inputs,
			&settings->setup_scripts,
			&settings->config.host_read,
			run_setup,
			worker,
		};
		spec.setup = &worker->setup;
	}
	process_linger(false);
	result = snapshot_open(&worker->snapshot, worker->place->repo, &spec, err);
	process_linger(true);
	worker->preparing += clock_now() - began;
	return result;
}

int worker_open_snapshot(struct worker *worker, struct error *err)
{
	if (worker->snapshot || !open_snapshot(worker, err))
		return 0;
	worker->result.fatal = true;
	return -1;
}

/*
 * A candidate's set-up never has both hidden files and the network. It keeps the files if the
 * base's set-up read any, since its output would be wrong without them.
 */
static int hides_from_setup(bool *out, struct worker *worker, struct error *err)
{
	const struct footprint *inputs;
	AUTO(strvec) hosts = {};

	if (!worker->setup.run || !policy_hides_anything(worker->policy))
		return 0;
	if (list_candidates_hosts(&hosts, worker, err) < 0 ||
	    snapshot_inputs(&inputs, worker->snapshot, err) < 0)
		return -1;
	*out = hosts.nr || worker->settings->config.registries;
	for (size_t i = 0; *out && i < inputs->nr; i++) {
		const char *path = inputs->v[i].path;
		unsigned mode = 0;
		struct oid id;

		if (inputs->v[i].uses & USE_READ && *path &&
		    !policy_is_visible(worker->policy, path) &&
		    repo_find_path(&mode, &id, worker->place->repo, &worker->job->base, path, err) <
			    0)
			return -1;
		*out = !S_ISREG(mode);
	}
	return 0;
}

int worker_follow(struct snapshot **out, struct worker *worker, const struct oid *commit,
		  struct error *err)
{
	struct following following = { worker->job->run, *commit, worker->job->parent };
	double began;
	int result;

	if (worker->visited)
		worktree_free(steal(worker->visited));
	if (worker_open_snapshot(worker, err) < 0)
		return -1;
	*out = worker->snapshot;
	if (!worker->setup.run || oid_equal(commit, &worker->job->base))
		return 0;
	if (oid_equal(commit, &worker->followed)) {
		*out = worker->own ?: worker->snapshot;
		return 0;
	}
	if (worker->own)
		snapshot_free(steal(worker->own));
	if (hides_from_setup(&following.without_hidden, worker, err) < 0)
		return -1;
	began = clock_now();
	worker->setup_failed = false;
	process_linger(false);
	result = snapshot_follow(&worker->own, worker->snapshot, &following, err);
	process_linger(true);
	worker->preparing += clock_now() - began;
	worker->followed = result < 0 ? (struct oid){} : *commit;
	*out = result < 0 ? NULL : worker->own ?: worker->snapshot;
	if (worker->setup_failed)
		error_release(err);
	return worker->setup_failed ? 0 : result;
}

int worker_open_worktree(struct worktree **out, struct worker *worker,
			 const struct worktree_spec *spec, struct error *err)
{
	struct snapshot *snapshot;

	if (worker_follow(&snapshot, worker, &spec->commit, err) < 0)
		return -1;
	/* An executor may mend a failing set-up, and must not see what one made of hidden files. */
	if (spec->restricted && (!snapshot || snapshot_is_private(snapshot))) {
		result_release(&worker->result);
		worker->followed = spec->commit;
		if (worker->own)
			snapshot_free(steal(worker->own));
		snapshot = worker->snapshot;
	}
	return snapshot ? worktree_open(out, snapshot, spec, err) : 0;
}
