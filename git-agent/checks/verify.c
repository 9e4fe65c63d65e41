#include "git-agent/checks/verify.h"
#include "git-agent/config/project.h"

void verifier_each_role(const struct verifier *verifier,
			void (*visit)(const struct verifier *, enum role_kind,
				      const struct role_def *))
{
	for (int kind = 0; kind < ROLE_KINDS; kind++)
		for (size_t i = 0; i < verifier->settings->roles[kind].nr; i++)
			visit(verifier, kind, &verifier->settings->roles[kind].v[i]);
}

static void run_checks(struct verifier *verifier, const struct static_check *table)
{
	for (verifier->check = table; verifier->check->id; verifier->check++) {
		size_t before = json_length(verifier->list);

		verifier->check->run(verifier);
		if (json_length(verifier->list) == before)
			verifier_report(verifier, CHECK_PASS, "%s", verifier->check->all_clear);
	}
}

int verify_settings(json_object *list, const struct settings *settings, struct repo *repo,
		    struct error *err)
{
	AUTO(strvec) files = {};
	AUTO_PTR(policy) policy = NULL;
	struct verifier verifier = { list, .settings = settings, .repo = repo, .files = &files };

	if (project_list_files(&files, repo, err) < 0 ||
	    policy_compile(&policy, &settings->config.policy, NULL, err) < 0)
		return -1;
	verifier.policy = policy;
	run_checks(&verifier, scope_checks);
	run_checks(&verifier, install_checks);
	run_checks(&verifier, grant_checks);
	return 0;
}
