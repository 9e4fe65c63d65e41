#include "git-agent/engine/cluster/cluster.h"

#include "lib/text.h"
#include "roles/role.h"
#include "worktree/repo/host.h"
#include "worktree/snapshot/cache.h"

static void add_variables(json_object *environment, const struct settings *settings)
{
	AUTO(strvec) names = {};

	strvec_split(
		&names,
		"PATH LANG LC_ALL TZ ANTHROPIC_BASE_URL OPENAI_BASE_URL GOOGLE_GEMINI_BASE_URL "
		"http_proxy https_proxy HTTPS_PROXY all_proxy ALL_PROXY no_proxy NO_PROXY "
		"GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL",
		" ");
	strvec_extend(&names, &settings->config.host_env);
	for (int kind = 0; kind < ROLE_KINDS; kind++)
		for (size_t i = 0; i < settings->roles[kind].nr; i++)
			role_variables(&names, &settings->roles[kind].v[i], &settings->config);
	strvec_for_each(name, &names)
		if (getenv(name))
			json_set_string(environment, name, getenv(name));
}

/* In the form that git reads from the environment. */
static void add_setting(json_object *environment, int *nr, const char *key, const char *value)
{
	AUTO_FREE char *key_name = xasprintf("GIT_CONFIG_KEY_%d", *nr);
	AUTO_FREE char *value_name = xasprintf("GIT_CONFIG_VALUE_%d", *nr);

	json_set_string(environment, key_name, key);
	json_set_string(environment, value_name, value);
	json_set_stringf(environment, "GIT_CONFIG_COUNT", "%d", ++*nr);
}

/* The node gets each filter's name, and a digest of the commands to tell when they change. */
static void add_filters(json_object *environment, int *nr, const struct strvec *settings)
{
	static const char *const ways[] = { "clean", "smudge" };
	AUTO(strvec) names = {};
	struct cache_key digest;

	cache_key_init(&digest);
	strvec_for_each(setting, settings) {
		const char *start = setting + strlen("filter.");
		const char *end = memrchr(start, '.', strcspn(start, "\n"));
		AUTO_FREE char *name = end ? xstrndup(start, end - start) : NULL;

		cache_key_add(&digest, setting);
		if (name && !strvec_has(&names, name))
			strvec_push(&names, name);
	}
	add_setting(environment, nr, RELAYED_FILTERS, cache_key_end(&digest));
	strvec_for_each(name, &names)
		for (size_t i = 0; i < ARRAY_SIZE(ways); i++) {
			AUTO_FREE char *key = xasprintf("filter.%s.%s", name, ways[i]);
			AUTO(strbuf) command = {};

			strbuf_addf(&command, "\"$GIT_AGENT_PROGRAM\" worker -- %s ", ways[i]);
			text_add_shell_word(&command, name);
			strbuf_addstr(&command, " %f");
			add_setting(environment, nr, key, command.buf);
		}
}

/* What shapes a checkout or a commit. */
static void add_git_config(json_object *environment, const struct workplace *place)
{
	static const char *const keys[] = {
		"user.name", "user.email", "core.autocrlf", "core.eol", "agent.cachesize",
	};
	int nr = 0;

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (repo_config(place->repo, keys[i]))
			add_setting(environment, &nr, keys[i], repo_config(place->repo, keys[i]));
	add_filters(environment, &nr, &place->filters);
}

static void name_repository(json_object *envelope, const struct repo *repo)
{
	char host[HOST_NAME_MAX + 1] = "";
	AUTO_FREE char *where = NULL;
	struct oid digest;

	gethostname(host, sizeof(host) - 1);
	where = xasprintf("%s:%s", host, repo->common_dir);
	digest = oid_of_blob(where, strlen(where));
	json_set_string(envelope, "repository", OID_HEX(&digest));
}

static void add_rules(json_object *envelope, const char *key, struct repo *repo,
		      enum rule_kind kind)
{
	AUTO(strbuf) rules = {};

	host_read_rules(&rules, repo, kind);
	json_set(envelope, key, json_new_bytes(rules.buf, rules.len));
}

json_object *envelope_seal(const struct workplace *place, const struct job *job)
{
	json_object *envelope = json_object_new_object();
	json_object *environment = json_set(envelope, "environment", json_object_new_object());

	json_set(envelope, "job", job_to_json(job));
	json_share(envelope, "settings", place->settings->json);
	json_share(envelope, "observe", place->settings->observe);
	json_share(envelope, "headers", place->settings->config.llm.headers);
	json_set(envelope, "secrets", json_new_strings(&place->settings->secrets));
	json_set(envelope, "modules", json_new_strings(&place->modules.commits));
	json_set_string(envelope, "sandbox", place->settings->sandbox);
	json_set_string(envelope, "worktree", place->settings->worktree);
	json_set_string(envelope, "cache", repo_config(place->repo, "agent.nodecache"));
	add_variables(environment, place->settings);
	add_git_config(environment, place);
	add_rules(envelope, "exclude", place->repo, RULES_IGNORE);
	add_rules(envelope, "attributes", place->repo, RULES_ATTRIBUTES);
	name_repository(envelope, place->repo);
	return envelope;
}

int envelope_open(struct job *job, struct settings *settings, json_object *envelope,
		  struct error *err)
{
	json_object *environment = json_get_object(envelope, "environment");

	job_from_json(job, json_get(envelope, "job"));
	if (!environment || job->kind == JOB_UNKNOWN || !job->run)
		return error_set(err, "what came on standard input is not a job");
	json_object_object_foreach(environment, name, value)
		setenv(name, json_get_text(value, ""), 1);
	if (settings_from_json(settings, json_get(envelope, "settings"), NULL, err) < 0)
		return -1;
	/* What the stored form of the settings leaves out. */
	json_replace(&settings->observe, json_get(envelope, "observe"));
	json_replace(&settings->config.llm.headers, json_get(envelope, "headers"));
	json_get_strings(&settings->secrets, envelope, "secrets");
	text_replace(&settings->sandbox, json_get_string(envelope, "sandbox"));
	text_replace(&settings->worktree, json_get_string(envelope, "worktree"));
	return 0;
}
