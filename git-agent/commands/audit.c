#include "git-agent/checks/audit.h"
#include "git-agent/commands/command.h"
#include "git-agent/config/trust.h"
#include "git-agent/output/display.h"

static const struct option_spec audit_options[] = {
	{ "config", 0, "<file>", "judge by this manifest, not by the record's settings" },
	{ "rerun", 0, NULL, "run the evaluators again, in the sandbox" },
	{ "trust", 0, NULL, "approve the grants that they need, for this once" },
	{ "json", 0, NULL, "print the findings" },
	{},
};

static void print_findings(const struct audit *audit)
{
	const struct display display = { .out = stdout,
					 .color = color_wanted(audit->repo, STDOUT_FILENO) };

	for (const struct audit_finding *one = audit->v; one < audit->v + audit->nr; one++) {
		const struct word *result = &audit_results[one->result];
		int first_line = (int)strcspn(one->detail, "\n");

		display_print(&display, color_of_tone(result->tone), "%-6s", result->name);
		display_print(&display, NULL, "%-10s%.*s\n", one->check, first_line, one->detail);
		display_lines(&display, COLOR_DIM, "  | ",
			      one->detail + first_line + !!one->detail[first_line]);
	}
	display_print(&display, COLOR_BOLD, "\nRun %s %s the audit.", audit->stored->run->id,
		      audit_passed(audit) ? "passes" : "FAILS");
	putchar('\n');
}

static void print_json(const struct audit *audit)
{
	AUTO_PTR(json) report = json_object_new_object();
	json_object *findings;

	json_set_string(report, "id", audit->stored->run->id);
	json_set_bool(report, "ok", audit_passed(audit));
	findings = json_set(report, "findings", json_object_new_array());
	for (const struct audit_finding *one = audit->v; one < audit->v + audit->nr; one++) {
		json_object *finding = json_append(findings, json_object_new_object());

		json_set_string(finding, "check", one->check);
		json_set_string(finding, "result", audit_results[one->result].name);
		json_set_string(finding, "detail", one->detail);
	}
	json_print(stdout, report);
}

static int check_by_settings(struct audit *audit, const struct options *options, struct error *err)
{
	AUTO(settings) settings = {};
	AUTO(error) fault = {};

	if (options_get(options, "config")) {
		if (settings_load(&settings, audit->repo, options, NULL, err) < 0)
			return -1;
		audit_manifest(audit, &settings);
	} else if (settings_from_json(&settings, audit->stored->run->config, options, &fault) < 0) {
		audit_say(audit, "settings", AUDIT_FAIL, "%s", fault.message);
		return 0;
	}
	if (audit_scope(audit, &settings, err) < 0)
		return -1;
	if (!options_get(options, "rerun"))
		return 0;
	if (!audit_passed(audit)) {
		audit_say(audit, "rerun", AUDIT_NOTE, "nothing was run, because of the above");
		return 0;
	}
	trust_narrow(&settings, ROLE_EVALUATOR);
	if (trust_require(&settings, audit->repo, options_get(options, "trust"), err) < 0 ||
	    (settings.config.llm.headers &&
	     settings_restore_headers(&settings, audit->repo, err) < 0))
		return -1;
	return audit_rerun(audit, &settings, err);
}

static int run_audit(const struct options *options, struct error *err)
{
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) stored = {};
	AUTO(audit) audit = { .stored = &stored, .by_manifest = options_get(options, "config") };

	if (open_ledger(&repo, err) < 0 ||
	    ledger_find_as_stored(&stored, repo, command_arg(options, 0), err) < 0)
		return -1;
	if (stored.live || oid_is_zero(&stored.commit))
		return error_usage(err,
				   "run %s is not stored in full yet; audit it when it has ended",
				   stored.run->id);
	audit.repo = repo;
	if (audit_record(&audit, err) < 0 || check_by_settings(&audit, options, err) < 0)
		return -1;
	if (options_get(options, "json"))
		print_json(&audit);
	else
		print_findings(&audit);
	return audit_passed(&audit) ? EXIT_OK : EXIT_NO;
}

const struct command command_audit = {
	.name = "audit",
	.synopsis = "[<options>] [<run>[/<candidate>]]",
	.summary = "check a record against its commits, branch and scope",
	.options = audit_options,
	.of_run = "sandbox worktree timeout",
	.max_args = 1,
	.run = run_audit,
};
