#include "git-agent/checks/audit.h"
#include "git-agent/commands/command.h"
#include "git-agent/commands/open.h"
#include "git-agent/config/trust.h"
#include "git-agent/output/display.h"

static const struct option_spec audit_options[] = {
	{ "config", 0, "<file>", "judge by this manifest, not by the record's settings" },
	{ "rerun", 0, NULL, "run the evaluators again, in the sandbox" },
	{ "trust", 0, NULL, "approve the grants that they need, for this once" },
	{ "json", 0, NULL, "print the findings" },
	{ 0 },
};

static void print_findings(const struct audit *audit)
{
	const struct display display = { .out = stdout,
					 .color = color_wanted(audit->repo, STDOUT_FILENO) };
	bool passed = audit_passed(audit);

	json_for_each(finding, audit->findings) {
		const char *result = json_get_text(finding, "result");
		const char *detail = json_get_text(finding, "detail");
		int first_line = (int)strcspn(detail, "\n");

		display_print(&display,
			      *result == 'o'   ? COLOR_GREEN
			      : *result == 'f' ? COLOR_RED
					       : COLOR_YELLOW,
			      "%-6s", result);
		display_print(&display, NULL, "%-10s%.*s\n", json_get_text(finding, "check"),
			      first_line, detail);
		display_lines(&display, COLOR_DIM, "  | ",
			      detail + first_line + !!detail[first_line]);
	}
	display_print(&display, COLOR_BOLD, "\nRun %s %s the audit.",
		      json_get_text(audit->run->record, "id"), passed ? "passes" : "FAILS");
	putchar('\n');
}

static void print_json(const struct audit *audit)
{
	AUTO_PTR(json) report = json_object_new_object();

	json_share(report, "id", json_get(audit->run->record, "id"));
	json_set_bool(report, "ok", audit_passed(audit));
	json_share(report, "findings", audit->findings);
	json_print(stdout, report);
}

static int check_by_settings(struct audit *audit, const struct options *options, struct error *err)
{
	AUTO(settings) settings = { 0 };
	AUTO(error) fault = { 0 };

	if (options_get(options, "config")) {
		if (settings_load(&settings, audit->repo, options, NULL, err) < 0)
			return -1;
		audit_manifest(audit, &settings);
	} else if (settings_from_json(&settings, json_get(audit->run->record, "config"), options,
				      &fault) < 0) {
		audit_say(audit, "settings", "fail", "%s", fault.message);
		return 0;
	}
	if (audit_scope(audit, &settings, err) < 0)
		return -1;
	if (!options_get(options, "rerun"))
		return 0;
	if (!audit_passed(audit)) {
		audit_say(audit, "rerun", "note", "nothing was run, because of the above");
		return 0;
	}
	trust_narrow(&settings, ROLE_EVALUATOR);
	if (trust_require(&settings, audit->repo, options_get(options, "trust"), err) < 0)
		return -1;
	return audit_rerun(audit, &settings, err);
}

static int run_audit(const struct options *options, struct error *err)
{
	AUTO_PTR(json) findings = json_object_new_array();
	AUTO_PTR(repo) repo = NULL;
	AUTO(stored_run) run = { 0 };
	struct audit audit = { .run = &run,
			       .by_manifest = options_get(options, "config"),
			       .findings = findings };

	if (open_run(&repo, &run, command_arg(options, 0), err) < 0)
		return -1;
	if (run.live || oid_is_zero(&run.commit))
		return error_usage(err,
				   "run %s is not stored in full yet; audit it when it has ended",
				   json_get_text(run.record, "id"));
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
