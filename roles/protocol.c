#include "roles/protocol.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "worktree/repo/paths.h"

#define INPUT_NAME "input.json"
#define OUTPUT_NAME "output.json"
#define OBSERVATION_NAME "observation.json"
#define PLAN_NAME "plan.json"
#define PATCH_NAME "patch.diff"
#define TASK_NAME "task.txt"
#define COMMAND_NAME "command.sh"
#define ARTIFACTS_NAME "artifacts"
/* Linux starts no program with a longer argument or variable: MAX_ARG_STRLEN, less its NUL. */
#define WORD_MAX (128 * KIB - 1)
#define OUTPUT_MAX MIB
/* Messages and records nest an output further, and must stay within the limit on depth. */
#define OUTPUT_DEPTH_MAX (JSON_DEPTH_MAX / 2)
#define FOLDER_INSIDE "/run/agent"

/* Far above real use, and low enough that sums cannot overflow. */
#define REPORTED_MAX 1e12

struct exchange {
	const char *folder, *inside;
	json_object *input;
};

static void name_file(struct exchange *exchange, const char *key, const char *name)
{
	json_set_stringf(exchange->input, key, "%s/%s", exchange->inside, name);
}

static int write_text(const char *folder, const char *name, const char *text, struct error *err)
{
	AUTO_FREE char *path = path_join(folder, name);

	return file_write(AT_FDCWD, path, text, strlen(text), 0600, err);
}

static int write_json(const char *folder, const char *name, json_object *value, struct error *err)
{
	return value ? write_text(folder, name, json_readable(value), err) : 0;
}

static int write_patch(const char *folder, struct patch *patch, struct error *err)
{
	AUTO_FREE char *path = path_join(folder, PATCH_NAME);
	AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd >= 0 && patch_copy(fd, patch, err) < 0)
		return error_prefix(err, "cannot write '%s'", path);
	if (fd < 0 || close(steal_fd(&fd)) < 0)
		return error_errno(err, "cannot write '%s'", path);
	return 0;
}

static json_object *observation_for(const struct role_call *call)
{
	json_object *observation = json_object_new_object();

	json_set_string(observation, "cwd", worktree_path(call->worktree));
	json_set(observation, "sources",
		 call->observation ? json_copy(json_get(call->observation, "sources"))
				   : json_object_new_array());
	return observation;
}

static json_object *as_pairs(json_object *mapping)
{
	json_object *pairs = json_object_new_array();

	json_object_object_foreach(mapping, name, value) {
		json_object *pair = json_append(pairs, json_object_new_array());

		json_append(pair, json_new_string(name));
		json_append(pair, json_object_get(value));
	}
	return pairs;
}

/* Scripts that take file arguments expect a few things in another shape. */
static void reshape(json_object *input, json_object *observation)
{
	json_for_each(entry, json_get(input, "history"))
		if (!*json_get_text(entry, "summary"))
			json_set_string(entry, "summary", json_get_text(entry, "reason"));
	json_for_each(source, json_get(observation, "sources"))
		if (json_get_object(source, "headers"))
			json_set(source, "headers", as_pairs(json_get(source, "headers")));
}

static int write_files(struct exchange *exchange, const struct role_call *call, struct error *err)
{
	AUTO_PTR(json) observation = observation_for(call);
	const char *folder = exchange->folder;

	if (call->def->file_arguments)
		reshape(exchange->input, observation);
	name_file(exchange, "observation_path", OBSERVATION_NAME);
	if (call->kind == ROLE_EXECUTOR && !call->terminal)
		name_file(exchange, "plan_path", PLAN_NAME);
	if (call->patch)
		name_file(exchange, "patch_path", PATCH_NAME);
	if (write_json(folder, OBSERVATION_NAME, observation, err) < 0 ||
	    write_json(folder, "config.json", call->foreign_config, err) < 0 ||
	    (call->patch && write_patch(folder, call->patch, err) < 0))
		return -1;
	return write_json(folder, INPUT_NAME, exchange->input, err);
}

/* A task that no variable can hold is in a file, which the variable's last line names. */
static int set_task(struct strvec *env, const struct exchange *exchange, const char *task,
		    struct error *err)
{
	AUTO_FREE char *start = NULL;
	size_t len = WORD_MAX - 2 * (size_t)PATH_MAX;

	if (strlen("GIT_AGENT_TASK=") + strlen(task) <= WORD_MAX) {
		strvec_setenv(env, "GIT_AGENT_TASK", task);
		return 0;
	}
	while (len && (task[len] & 0xc0) == 0x80)
		len--;
	start = xasprintf("%.*s\n[cut here; the whole task is in %s/" TASK_NAME "]", (int)len, task,
			  exchange->inside);
	strvec_setenv(env, "GIT_AGENT_TASK", start);
	strvec_pushf(env, "GIT_AGENT_TASK_FILE=%s/" TASK_NAME, exchange->inside);
	return write_text(exchange->folder, TASK_NAME, task, err);
}

static int set_command(struct sandbox_spec *spec, const struct exchange *exchange,
		       const struct role_call *call, struct error *err)
{
	const struct role_def *def = call->def;
	bool in_file = def->shell && strlen(def->shell) > WORD_MAX;

	if (in_file) {
		strvec_push(&spec->argv, "/bin/sh");
		strvec_pushf(&spec->argv, "%s/" COMMAND_NAME, exchange->inside);
	} else if (def->shell) {
		strvec_pushl(&spec->argv, "/bin/sh", "-c", def->shell, NULL);
	}
	strvec_extend(&spec->argv, &def->argv);
	if (def->file_arguments)
		strvec_pushl(&spec->argv, "--input", strvec_getenv(&spec->env, "GIT_AGENT_INPUT"),
			     "--output", strvec_getenv(&spec->env, "GIT_AGENT_OUTPUT"),
			     "--worktree", worktree_path(call->worktree), NULL);
	return in_file ? write_text(exchange->folder, COMMAND_NAME, def->shell, err) : 0;
}

/* They lie among the role's own files meanwhile, and so count towards its limit on disk space. */
static int give_artifacts(struct strvec *env, const struct exchange *exchange, const char *path,
			  struct error *err)
{
	AUTO_FREE char *inside = path_join(exchange->folder, ARTIFACTS_NAME);

	strvec_pushf(env, "GIT_AGENT_ARTIFACTS=%s/" ARTIFACTS_NAME, exchange->inside);
	return rename(path, inside) < 0 ? error_errno(err, "cannot move '%s'", path) : 0;
}

/* A symlink could have the judge compare its answers with themselves. */
static int keep_plain_files(int dir, const char *name, int depth, struct error *err)
{
	AUTO(strvec) names = {};
	AUTO_CLOSE int fd = -1;
	struct stat st;

	if (fstatat(dir, name, &st, AT_SYMLINK_NOFOLLOW) < 0 || (depth && S_ISREG(st.st_mode)))
		return 0;
	if (!S_ISDIR(st.st_mode) || depth > DEPTH_MAX)
		return tree_remove(dir, name, err);
	if (dir_list(&names, fd = folder_open_forcibly(dir, name, &st), ".", err) < 0)
		return -1;
	strvec_for_each(child, &names)
		if (keep_plain_files(fd, child, depth + 1, err) < 0)
			return -1;
	return 0;
}

int protocol_take_artifacts(const char *path, const char *folder, struct error *err)
{
	AUTO_CLOSE int dir = folder_open(AT_FDCWD, folder);

	if (keep_plain_files(dir, ARTIFACTS_NAME, 0, err) < 0)
		return error_prefix(err, "cannot read its artifacts");
	return renameat(dir, ARTIFACTS_NAME, AT_FDCWD, path) < 0
		       ? dir_make(AT_FDCWD, path, 0700, err)
		       : 0;
}

int protocol_prepare(json_object **input, struct sandbox_spec *spec, const char *folder,
		     const struct role_call *call, struct error *err)
{
	struct exchange exchange = {
		.folder = folder,
		.inside = call->backend->provides.relocation ? FOLDER_INSIDE : folder,
		.input = call->input ? json_copy(call->input) : json_object_new_object(),
	};

	const char *task = call->kind == ROLE_SETUP ? NULL : call->config->task;

	*input = exchange.input;
	json_set_string(exchange.input, "worktree", worktree_path(call->worktree));
	sandbox_spec_mount(spec, MOUNT_WRITE, folder, exchange.inside);
	strvec_setenv(&spec->env, "GIT_AGENT_RUN", call->run_id);
	strvec_pushf(&spec->env, "GIT_AGENT_ROUND=%d", call->round);
	strvec_pushf(&spec->env, "GIT_AGENT_CANDIDATE=%d", call->candidate);
	strvec_pushf(&spec->env, "GIT_AGENT_INPUT=%s/" INPUT_NAME, exchange.inside);
	strvec_pushf(&spec->env, "GIT_AGENT_OUTPUT=%s/" OUTPUT_NAME, exchange.inside);
	if (call->variable) {
		AUTO_FREE char *name = xstrndup(call->variable, strcspn(call->variable, "="));

		strvec_setenv(&spec->env, name, call->variable + strlen(name) + 1);
	}
	if (set_task(&spec->env, &exchange, task ? task : "", err) < 0 ||
	    set_command(spec, &exchange, call, err) < 0 ||
	    (call->artifacts && give_artifacts(&spec->env, &exchange, call->artifacts, err) < 0))
		return -1;
	return write_files(&exchange, call, err);
}

int protocol_write_plan(const char *folder, json_object *plan, struct error *err)
{
	return write_json(folder, PLAN_NAME, plan, err);
}

static bool is_deeper(json_object *value, int depth)
{
	if (depth < 0)
		return true;
	json_for_each(item, value)
		if (is_deeper(item, depth - 1))
			return true;
	if (json_is_object(value)) {
		struct json_object_iter member;

		json_object_object_foreachC(value, member)
			if (is_deeper(member.val, depth - 1))
				return true;
	}
	return false;
}

int protocol_parse_output(json_object **output, const char *data, size_t len, struct error *err)
{
	AUTO_PTR(json) parsed = NULL;

	if (json_parse(&parsed, data, len, err) < 0)
		return -1;
	if (!json_get_object(parsed, ""))
		return error_set(err, "it must be a JSON object");
	if (is_deeper(parsed, OUTPUT_DEPTH_MAX))
		return error_set(err, "it is nested more than %d deep", OUTPUT_DEPTH_MAX);
	*output = steal(parsed);
	return 0;
}

int protocol_read_output(json_object **output, const char *folder, struct error *err)
{
	AUTO_CLOSE int dir = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	AUTO(strbuf) text = {};

	/* An unreadable output must not count as none, since no output lets an evaluator pass. */
	if (dir < 0 || !file_exists(dir, INPUT_NAME))
		return error_set(err, "the folder of its input and output was removed");
	if (!file_exists(dir, OUTPUT_NAME))
		return 0;
	if (file_read_untrusted(&text, dir, OUTPUT_NAME, OUTPUT_MAX, err) < 0)
		return -1;
	return protocol_parse_output(output, text.buf, text.len, err);
}

static bool is_string(json_object *value)
{
	return json_object_is_type(value, json_type_string);
}

static bool is_boolean(json_object *value)
{
	return json_object_is_type(value, json_type_boolean);
}

static bool is_number(json_object *value)
{
	return !isnan(json_get_number(value, "", NAN));
}

static bool is_amount(json_object *value)
{
	double amount = json_get_number(value, "", -1);

	return amount >= 0 && amount <= REPORTED_MAX;
}

static bool is_recommendation(json_object *value)
{
	const char *word = json_get_text(value, "");

	return !strcasecmp(word, "accept") || !strcasecmp(word, "promote") ||
	       !strcasecmp(word, "reject");
}

#define ANY_ROLE ROLE_KINDS

static const struct output_key {
	const char *name;
	bool (*fits)(json_object *value);
	const char *expected;
	enum role_kind kind;
	bool may_be_null;
} output_keys[] = {
	{ "cost_usd", is_amount, "a number that is not negative", ANY_ROLE, true },
	{ "tokens_used", is_amount, "a number that is not negative", ANY_ROLE, true },
	{ "summary", is_string, "a string", ROLE_PLANNER, true },
	{ "steps", json_is_array, "a list", ROLE_PLANNER, true },
	{ "summary", is_string, "a string", ROLE_EXECUTOR, true },
	{ "hard_gates_passed", is_boolean, "true or false", ROLE_EVALUATOR, false },
	{ "recommendation", is_recommendation, "accept, promote or reject", ROLE_EVALUATOR, false },
	{ "fitness", is_number, "a finite number", ROLE_EVALUATOR, true },
	{ "metrics", json_is_object, "an object", ROLE_EVALUATOR, true },
	{ "reason", is_string, "a string", ROLE_EVALUATOR, true },
	{ "goal_reached", is_boolean, "true or false", ROLE_GOAL_EVALUATOR, false },
};

int protocol_check_output(json_object *output, enum role_kind kind, struct error *err)
{
	for (size_t i = 0; i < ARRAY_SIZE(output_keys); i++) {
		const struct output_key *key = &output_keys[i];
		AUTO_FREE char *shown = NULL;
		json_object *value;

		if ((key->kind != ANY_ROLE &&
		     key->kind != (role_gives_verdict(kind) ? ROLE_EVALUATOR : kind)) ||
		    !json_object_object_get_ex(output, key->name, &value))
			continue;
		if (value ? key->fits(value) : key->may_be_null)
			continue;
		shown = text_one_line(json_compact(value), 60);
		return error_set(err, "'%s' must be %s, not %s", key->name, key->expected, shown);
	}
	return 0;
}

static double reported(json_object *output, const char *key)
{
	return is_amount(json_get(output, key)) ? json_get_number(output, key, 0) : 0;
}

struct usage protocol_reported_usage(json_object *output, const struct usage *counted)
{
	int64_t tokens = (int64_t)reported(output, "tokens_used") - counted->input_tokens -
			 counted->output_tokens;

	return (struct usage){
		.input_tokens = tokens > 0 ? tokens : 0,
		.usd = fmax(0, reported(output, "cost_usd") - counted->usd),
		.usd_unknown = tokens > 0 && !json_get(output, "cost_usd"),
	};
}

const char *protocol_objection(json_object *output, bool explicit)
{
	const char *recommendation = json_get_string(output, "recommendation");

	if (!json_get_bool(output, "hard_gates_passed", !explicit))
		return "the evaluator's hard gates did not pass";
	if (recommendation ? !strcasecmp(recommendation, "reject") : explicit)
		return "the evaluator does not recommend the change";
	return NULL;
}

double protocol_printed_score(const char *printed)
{
	AUTO_FREE char *line = text_last_line(printed);
	char *end;
	double score = strtod(line, &end);

	/* strtod() would take a commit id such as "0x1f" too. */
	if (end == line || *end || line[strspn(line, "0123456789+-.eE")] || !isfinite(score))
		return NAN;
	return score;
}
