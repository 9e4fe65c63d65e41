/* The first line is a rule of each of the manifest's kinds; the rest is what it judges. */
#include "worktree/policy/policy.h"

static void judge(struct policy_spec *spec, const struct action *action)
{
	AUTO_PTR(policy) policy = NULL;
	AUTO(decision) decision = {};
	AUTO(error) err = {};

	if (policy_compile(&policy, spec, NULL, &err) == 0)
		policy_judge(&decision, policy, action);
	policy_spec_release(spec);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_FREE char *text = xstrndup((const char *)data, size);
	char *rest = text, *rule = strsep(&rest, "\n");
	struct policy_spec paths = {}, domains = {};

	strvec_push(&paths.hide, rule);
	judge(&paths, &(struct action){ .tool = "write", .path = rest });
	strvec_push(&domains.network, rule);
	judge(&domains, &(struct action){ .tool = "web_fetch", .url = rest });
	return 0;
}
