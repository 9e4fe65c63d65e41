#include "worktree/policy/policy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct action actions[] = {
		{ .tool = "exec", .command = "rm -rf a/b\nls" },
		{ .tool = "web_fetch", .url = "https://example.com/a" },
		{ .tool = "message", .path = "src/../.env", .target = "#all" },
	};
	AUTO(policy_spec) spec = { .any_command = true };
	AUTO_PTR(policy) policy = NULL;
	AUTO(error) err = {};

	if (policy_parse_rules(&spec.rules, (const char *)data, size, &err) < 0)
		return 0;
	strvec_push(&spec.network, "*");
	if (policy_compile(&policy, &spec, NULL, &err) < 0)
		abort();
	for (size_t i = 0; i < ARRAY_SIZE(actions); i++) {
		AUTO(decision) decision = {};

		policy_judge(&decision, policy, &actions[i]);
	}
	return 0;
}
