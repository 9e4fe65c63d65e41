#include "git-agent/config/settings.h"

#include <setjmp.h>

#include <cmocka.h>

#include "git-agent/config/table.h"
#include "lib/file.h"
#include "lib/text.h"

#define FIXTURE(name) "--config", ("tests/fixtures/manifests/" name)
#define ARGS(...) ((const char *[]){ "run", __VA_ARGS__, NULL })

static int try_load(struct settings *out, const char **args, struct error *err)
{
	AUTO(options) flags = {};

	assert_int_equal(options_parse(&flags, run_options, (char **)args, err), 0);
	return settings_load(out, NULL, &flags, NULL, err);
}

static void load(struct settings *out, const char **args)
{
	AUTO(error) err = {};

	if (try_load(out, args, &err) < 0)
		fail_msg("%s", err.message);
}

static int try_text(struct settings *out, const char *text, const char *flag, struct error *err)
{
	AUTO_FREE char *path = NULL;
	AUTO_CLOSE int fd = -1;

	assert_int_equal(fd_from_memory(&fd, text, strlen(text), err), 0);
	path = xasprintf("/dev/fd/%d", fd);
	return try_load(out, ARGS("--config", path, flag), err);
}

static void assert_json(const struct settings *settings, const char *path, const char *expected)
{
	assert_string_equal(json_compact(json_get(settings->json, path)), expected);
}

static void assert_gives(const char *text, const char *path, const char *expected)
{
	AUTO(settings) settings = {};
	AUTO(error) err = {};

	if (try_text(&settings, text, NULL, &err) < 0)
		fail_msg("%s", err.message);
	assert_json(&settings, path, expected);
}

static void assert_refuses(const char *text, const char *expected)
{
	AUTO(settings) settings = {};
	AUTO(error) err = {};

	assert_int_equal(try_text(&settings, text, NULL, &err), -1);
	assert_true(err.usage);
	if (!strstr(err.message, expected))
		fail_msg("expected '%s' in '%s'", expected, err.message);
}

static bool needs_trust(const char *text, const char *flag)
{
	AUTO(settings) settings = {};
	AUTO(error) err = {};

	assert_int_equal(try_text(&settings, text, flag, &err), 0);
	return settings.grants.reach.needed;
}

static int clear_environment(UNUSED void **state)
{
	return clearenv();
}

static void without_a_manifest_there_are_defaults(UNUSED void **state)
{
	AUTO(settings) settings = {};

	load(&settings, ARGS("-k", "100"));
	assert_json(&settings, "paths", "{\"write\":[\"**\"],\"read\":[\"**\"],\"guarded\":[]}");
	assert_true(settings.config.policy.any_command);
	assert_int_equal(settings.config.timeout, 1800);
	assert_int_equal(settings.search.rounds, 1);
	assert_int_equal(settings.search.jobs, 32);
	assert_int_equal(settings.roles[ROLE_EXECUTOR].nr, 0);
	assert_null(settings.sandbox);
}

static void a_key_makes_the_built_in_agent_the_executor(UNUSED void **state)
{
	setenv("OPENAI_API_KEY", "dummy", 1);
	assert_gives("", "roles.executor", "[{\"agent\":\"builtin\"}]");
	assert_gives("roles: {executor: true}", "roles.executor", "[{\"run\":\"true\"}]");
}

static void an_emptied_list_does_not_widen(UNUSED void **state)
{
	assert_gives("paths:\n  read: src/\n", "paths.write", "[\"src/\"]");
	assert_gives("paths:\n  write:\n  # - src/\n", "paths.write", "[]");
	assert_gives("commands:\n", "commands", "[]");
}

static void the_fields_follow_the_file(UNUSED void **state)
{
	AUTO(settings) settings = {};
	const struct role_list *roles = settings.roles;

	load(&settings, ARGS(FIXTURE("full.yml")));
	assert_string_equal(settings.config.instructions, "Keep the public API as it is.");
	assert_string_equal(roles[ROLE_SETUP].v[0].shell, "npm ci");
	assert_int_equal(roles[ROLE_EXECUTOR].v[1].timeout, 5400);
	assert_true(roles[ROLE_EXECUTOR].v[0].gateway);
	assert_false(roles[ROLE_EVALUATOR].v[0].gateway);
	assert_string_equal(roles[ROLE_EVALUATOR].v[1].argv.v[1], "bench.js");
	assert_int_equal(settings.search.goal, GOAL_MINIMIZE);
	assert_true(settings.search.min_gain_relative && settings.search.min_gain == 0.02);
	assert_int_equal(settings.config.limits[RESOURCE_MEMORY], 4096 * MIB);
	assert_int_equal(json_get_int(settings.launcher, "time", 0), 7200);
	assert_json(&settings, "agents.mine.env", "{\"DEPTH\":\"2\"}");
	assert_json(&settings, "paths.guarded", "[\"bench.js\",\"status.sh\"]");
}

static void flags_add_to_grants_and_replace_roles(UNUSED void **state)
{
	AUTO(settings) settings = {};

	load(&settings,
	     /* NOLINTNEXTLINE(bugprone-suspicious-missing-comma): FIXTURE joins two literals */
	     ARGS(FIXTURE("full.yml"), "--executor=a", "--agent=b", "--executor=c", "--write=lib/",
		  "--protect=docs/", "--env=CC", "--env=RUST_LOG", "--maximize"));
	assert_json(&settings, "roles.executor",
		    "[{\"run\":\"a\"},{\"agent\":\"b\"},{\"run\":\"c\"}]");
	assert_json(&settings, "paths.write", "[\"lib/\"]");
	assert_json(&settings, "paths.protect", "[\"test/\",\"docs/\"]");
	assert_json(&settings, "host.env", "[\"RUST_LOG\",\"CC\"]");
	assert_int_equal(settings.search.goal, GOAL_MAXIMIZE);
	assert_int_equal(settings.search.rounds, 20);
}

static void assert_flags_exist(const struct key *table)
{
	for (const struct key *key = table; key->name; key++) {
		const struct option_spec *spec = run_options;

		while (spec->help && !text_equal(spec->name, key->flag))
			spec++;
		assert_true(!key->flag || spec->help);
		if (key_is_section(key))
			assert_flags_exist(key->members);
	}
}

static void every_flag_of_a_key_is_an_option(UNUSED void **state)
{
	assert_flags_exist(manifest_key.members);
}

static void bad_values_name_the_line_and_the_cause(UNUSED void **state)
{
	assert_refuses("task: x\nsandbx:\n", ":2: unknown key 'sandbx'; did you mean 'sandbox'?");
	assert_refuses("search:\n  round: 2\n",
		       ":2: search: unknown key 'round'; did you mean 'rounds'?");
	assert_refuses("\nsearch: {branches: 1.5}",
		       ":2: search.branches: '1.5' is not a whole number");
	assert_refuses("limits: {timeout: soon}", "'soon' is not a duration");
	assert_refuses("limits: {memory: 512}", "'512' is too small");
	assert_refuses("limits: {usd: 0}", "'0' is too small");
	assert_refuses("commands:\n- a\n- (\n", ":3: commands: ");
	assert_refuses("paths:\n  hide: ../x\n", ":2: paths.hide: ");
	assert_refuses("paths:\n  protect:\n    -\xc2\xa0tests\n", "no-break space");
	assert_refuses("task: [a]", "task: expected a single value, found a list");
	assert_refuses("roles: {evaluator: ''}", "roles.evaluator: the value is empty");
	assert_refuses("roles: {planner: {run: a, agent: b}}", "either 'run' or 'agent'");
	assert_refuses("setup: {network: a.example}", "the key 'run' is missing");
	assert_refuses("observe: {file: ../x}", "not a path from the repository's root");
	assert_refuses("observe: {file: /etc/passwd}", "not a path from the repository's root");
	assert_refuses("observe: {http: 'file:///etc/passwd'}", "not an http");
	assert_refuses("llm: {url: 'https://me:pw@a.example'}", "holds a user or password");
	assert_refuses("host: {read: data}", "must start with '/' or '~/'");
	assert_refuses("paths: {guarded: []}", "unknown key 'guarded'");
	assert_refuses("- a\n", "expected a mapping of keys, found a list");
}

static void only_the_flag_switches_the_sandbox_off(UNUSED void **state)
{
	AUTO(settings) settings = {};
	AUTO(settings) again = {};
	AUTO(error) err = {};

	assert_refuses("sandbox: None", "only the option '--sandbox none'");
	assert_refuses("mission: x\nsandbox: {backend: none}", "only the option '--sandbox none'");
	load(&settings, ARGS(FIXTURE("full.yml"), "--sandbox=none"));
	assert_string_equal(settings.sandbox, "none");
	assert_json(&settings, "sandbox.backend", "null");
	keys_put(settings.json, "sandbox.backend", json_new_string("none"));
	assert_int_equal(settings_from_json(&again, settings.json, NULL, &err), -1);
}

static void stored_settings_read_back_the_same(UNUSED void **state)
{
	static const char *const files[][3] = { { FIXTURE("full.yml") },
						{ FIXTURE("agent-sandbox.yml") },
						{ FIXTURE("evolution.yml") } };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++) {
		AUTO(settings) settings = {};
		AUTO(settings) again = {};
		AUTO_PTR(json) stored = NULL;
		AUTO(error) err = {};
		const char *text;

		load(&settings, ARGS(files[i][0], files[i][1]));
		text = json_compact(settings.json);
		assert_int_equal(json_parse(&stored, text, strlen(text), &err), 0);
		assert_int_equal(settings_from_json(&again, stored, NULL, &err), 0);
		assert_string_equal(json_compact(again.json), text);
	}
}

static void header_values_stay_out_of_the_record(UNUSED void **state)
{
	struct repo bare = {};
	AUTO(settings) settings = {};
	AUTO(settings) again = {};
	AUTO(error) err = {};

	load(&settings, ARGS(FIXTURE("full.yml")));
	assert_null(strstr(json_compact(settings.json), "header-secret"));
	assert_true(strvec_has(&settings.secrets, "header-secret"));
	assert_int_equal(settings_from_json(&again, settings.json, NULL, &err), 0);
	assert_int_equal(settings_restore_headers(&again, &bare, &err), 0);
	assert_non_null(strstr(json_compact(again.observe), "Bearer header-secret"));

	/* A record must not get the header sent elsewhere. */
	settings_release(&again);
	json_set_string(json_object_array_get_idx(json_get(settings.json, "observe"), 2), "http",
			"https://elsewhere.example");
	assert_int_equal(settings_from_json(&again, settings.json, NULL, &err), 0);
	assert_int_equal(settings_restore_headers(&again, &bare, &err), -1);

	assert_gives(
		"mission: x\nevidence_sources: [{type: http, url: 'http://a', headers: {K: v}}]",
		"foreign.evidence_sources",
		"[{\"type\":\"http\",\"url\":\"http://a\",\"headers\":{\"K\":\"[secret]\"}}]");
}

static void whatever_reaches_past_the_repository_needs_trust(UNUSED void **state)
{
	static const char *const grants[] = {
		"network: a.example",
		"setup: {run: a, network: '*'}",
		"roles: {evaluator: [a, {run: b, network: a.example}]}",
		"roles: {strategist: {run: b, network: a.example}}",
		"host: {read: '~'}",
		"host: {env: A}",
		"host: {devices: /dev/a}",
		"llm: {url: 'https://a.example'}",
		"llm: {key_env: A}",
		"llm: {provider: ollama}",
		"observe: {http: 'https://a.example'}",
		"sandbox: {extra_args: -a}",
		"launcher: slurm",
		"launcher: {extra_args: -a}",
		"{agent_task: {description: x}, network: {allowed_domains: a.example}}",
		"{mission: x, llm: {api_key_env: A}}",
		"{mission: x, sandbox: {extra_args: [-a]}}",
	};

	for (size_t i = 0; i < ARRAY_SIZE(grants); i++)
		if (!needs_trust(grants[i], NULL))
			fail_msg("no trust is needed for %s", grants[i]);
	assert_false(needs_trust(
		"{network: [], launcher: local, sandbox: {extra_args: []}, llm: {provider: openai}}",
		NULL));
}

static void flags_need_no_trust_and_lend_none(UNUSED void **state)
{
	assert_false(needs_trust("", "--env=A"));
	assert_false(needs_trust("host: {env: A}", "--env=A"));
	assert_false(needs_trust("llm: {url: 'https://a.example'}", "--llm-url=https://b.example"));
	assert_false(needs_trust("roles: {executor: {run: a, network: '*'}}", "--executor=b"));
	assert_true(needs_trust("host: {env: [A, B]}", "--env=A"));
	assert_true(needs_trust("llm: {key_env: A}", "--llm-url=https://b.example"));
}

static void agent_sandbox_files_are_translated(UNUSED void **state)
{
	AUTO(settings) settings = {};

	setenv("AGENT_SANDBOX_API_KEY", "dummy", 1);
	setenv("AGENT_SANDBOX_API_URL", "https://a.example/v1/chat/completions", 1);
	setenv("AGENT_SANDBOX_MODEL", "small", 1);
	load(&settings, ARGS(FIXTURE("agent-sandbox.yml"), "--model=large"));
	assert_string_equal(settings.config.task, "Remove the unused imports.");
	assert_json(
		&settings, "paths",
		"{\"write\":[\"src/**\"],\"read\":[\"**/*.py\"],\"hide\":[\"/secrets/\"],\"guarded\":[],\"any_depth\":true,\"exact\":true}");
	assert_json(&settings, "network", "[]");
	assert_true(strvec_has(&settings.config.policy.commands, "git diff( .*)?"));
	assert_string_equal(settings.config.llm.key_env, "AGENT_SANDBOX_API_KEY");
	assert_string_equal(settings.config.llm.model, "large");
	assert_false(settings.grants.reach.needed);
	assert_gives("agent_task: {description: x}", "paths.write", "[]");
	unsetenv("AGENT_SANDBOX_MODEL");
	assert_gives("agent_task: {description: x}", "llm.model", "\"gpt-4o\"");
	assert_refuses("agent_task: {}\nallowed_paths: {}", "the key 'description' is missing");
}

static void evolution_files_are_translated(UNUSED void **state)
{
	AUTO(settings) settings = {};

	load(&settings, ARGS(FIXTURE("evolution.yml")));
	assert_true(settings.search.score_per_round && settings.search.goal == GOAL_MAXIMIZE);
	assert_int_equal(settings.search.stall, 1);
	assert_true(settings.budget.usd == 1.5 && !settings.budget.tokens);
	assert_json(&settings, "paths.write", "[\"src/\",\"notes\\\\[1\\\\].txt\"]");
	assert_json(&settings, "observe",
		    "[{\"file\":\"./src/value\"},{\"shell\":\"echo status\"}]");
	assert_true(settings.roles[ROLE_PLANNER].v[0].file_arguments);
	assert_false(settings.roles[ROLE_PLANNER].v[0].gateway);
	assert_int_equal(settings.roles[ROLE_STRATEGIST].nr, 0);
	assert_int_equal(json_get_number(settings.foreign, "history.max_entries", 0), 5);
	assert_non_null(strstr(settings.notes.v[0], "sandbox.enabled is false"));
	assert_false(settings.grants.reach.needed);
	assert_gives("mission: x\ncoding_agent: {tool: claude-code}", "roles.executor",
		     "[{\"agent\":\"claude\"}]");
	assert_refuses("mission: x\nsandbx: {enabled: true}",
		       ":2: unknown key 'sandbx'; did you mean 'sandbox'?");
	setenv("ANTHROPIC_API_KEY", "dummy", 1);
	assert_gives("mission: x\nroles: {planner: p}", "roles.planner.gateway", "true");
}

static void a_record_of_release_0_1_keeps_its_way_of_scoring(UNUSED void **state)
{
	AUTO_PTR(json) stored = json_tokener_parse("{\"search\": {\"evolution\": true}}");
	AUTO(settings) settings = {};
	AUTO(error) err = {};

	assert_int_equal(settings_from_json(&settings, stored, NULL, &err), 0);
	assert_true(settings.search.score_per_round);
}

static void only_a_near_key_is_offered(UNUSED void **state)
{
	assert_refuses("model: x", "unknown key 'model'; the keys here are");
	assert_refuses("test_cmd: x", "unknown key 'test_cmd'; the keys here are");
	assert_refuses("search: {k: 2}", "unknown key 'k'; the keys here are");
	assert_refuses("limits: {cost: 2}", "unknown key 'cost'; the keys here are");
	assert_refuses("limits: {mem: 2}", "did you mean 'memory'?");
	assert_refuses("instrcution: x", "did you mean 'instructions'?");
}

#define TEST(name) cmocka_unit_test_setup(name, clear_environment)

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(without_a_manifest_there_are_defaults),
		TEST(a_key_makes_the_built_in_agent_the_executor),
		TEST(an_emptied_list_does_not_widen),
		TEST(the_fields_follow_the_file),
		TEST(flags_add_to_grants_and_replace_roles),
		TEST(every_flag_of_a_key_is_an_option),
		TEST(bad_values_name_the_line_and_the_cause),
		TEST(only_the_flag_switches_the_sandbox_off),
		TEST(stored_settings_read_back_the_same),
		TEST(header_values_stay_out_of_the_record),
		TEST(whatever_reaches_past_the_repository_needs_trust),
		TEST(flags_need_no_trust_and_lend_none),
		TEST(agent_sandbox_files_are_translated),
		TEST(evolution_files_are_translated),
		TEST(a_record_of_release_0_1_keeps_its_way_of_scoring),
		TEST(only_a_near_key_is_offered),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
