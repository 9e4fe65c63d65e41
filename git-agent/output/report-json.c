#include "git-agent/output/report.h"

#include "git-agent/model/record.h"
#include "git-agent/output/display.h"
#include "git-agent/output/timeline.h"
#include "lib/file.h"
#include "worktree/repo/patch.h"

static int add_result(json_object *report, struct repo *repo, const struct run *run,
		      struct error *err)
{
	json_object *files = json_set(report, "files_modified", json_object_new_array());
	AUTO(changes) changes = {};
	AUTO(strbuf) patch = {};

	if (run_is_proven(run) &&
	    (changes_list(&changes, repo, &run->base, &run->commit, err) < 0 ||
	     patch_read(&patch, repo, &run->base, &run->commit, err) < 0))
		return -1;
	for (size_t i = 0; i < changes.nr; i++)
		json_append(files, json_new_path(changes.v[i].path));
	json_set(report, "unified_diff", json_new_bytes(strbuf_str(&patch), patch.len));
	return 0;
}

static void add_action_error(struct strvec *errors, json_object *action)
{
	const char *subject = describe_subject(action);
	int64_t status = json_get_int(action, "metadata.exit_code", 0);

	if (action_has_effect(action, EFFECT_DENY))
		strvec_pushf(errors, "%s %s: %s",
			     json_get_string(action, "description")
				     ?: json_get_text(action, "tool"),
			     subject, json_get_text(action, "reason"));
	else if (status)
		strvec_pushf(errors, "command failed (exit %jd): %s\nstderr: %s", (intmax_t)status,
			     subject, json_get_text(action, "metadata.stderr_excerpt"));
}

static void add_errors(json_object *report, const struct run *run)
{
	AUTO(strvec) errors = {};

	if (run->error)
		strvec_push(&errors, run->error);
	if (run->validation.passed == SAID_NO && run->validation.reason)
		strvec_push(&errors, run->validation.reason);
	list_for_each(candidate, &run->candidates) {
		json_for_each(action, candidate->activity.actions)
			add_action_error(&errors, action);
		if (verdict_is_failure(candidate->outcome.verdict) ||
		    candidate->nothing_to_do == SAID_NO)
			strvec_pushf(&errors, "%s: %s", candidate->id,
				     outcome_reason(&candidate->outcome));
	}
	json_set(report, "errors", json_new_strings(&errors));
}

static void add_command(json_object *commands, json_object *action)
{
	json_object *entry;

	if (!json_get(action, "command") || !json_get(action, "metadata.exit_code"))
		return;
	entry = json_append(commands, json_object_new_object());
	json_share(entry, "command", json_get(action, "command"));
	json_share(entry, "exit_code", json_get(action, "metadata.exit_code"));
	json_set_string(entry, "stdout_excerpt", json_get_text(action, "metadata.stdout_excerpt"));
	json_set_string(entry, "stderr_excerpt", json_get_text(action, "metadata.stderr_excerpt"));
}

static void add_timeline(json_object *report, const struct run *run)
{
	json_object *lineage = json_set(report, "lineage", json_object_new_object());
	json_object *gains = json_set(report, "gains", json_object_new_array());
	AUTO(timeline) timeline = {};

	timeline_trace(&timeline, run);
	json_set_string(report, "cost_unit", timeline.cost_unit);
	json_set(report, "busy", score_to_json(timeline_busy(run)));
	for (const struct milestone *at = timeline.v; at < timeline.v + timeline.nr; at++) {
		json_object *entry = json_set(lineage, milestone_id(at), json_object_new_object());

		json_set_string(entry, "built_on", milestone_id(at->built_on));
		json_set_string(entry, "merge_of", milestone_id(at->merge_of));
		if (!candidate_is_accepted(at->candidate))
			continue;
		entry = json_append(gains, json_object_new_object());
		json_set_string(entry, "id", milestone_id(at));
		json_set(entry, "score", score_to_json(at->candidate->score));
		json_set_number(entry, "seconds", timeline.timed ? at->when : NAN);
		json_set_number(entry, "cost", round(at->cost * 1e6) / 1e6);
	}
}

int report_json(json_object **out, struct repo *repo, const struct run *run, struct error *err)
{
	AUTO_PTR(json) report = record_to_json(run);
	json_object *commands = json_set(report, "commands_executed", json_object_new_array());
	AUTO(strvec) accepted = {};
	AUTO_FREE char *joined = NULL;
	const char *last = "";

	/* What the accepted candidates said of their work; without one, what the last did. */
	list_for_each(candidate, &run->candidates) {
		last = candidate->summary ?: "";
		if (candidate_is_accepted(candidate))
			strvec_push(&accepted, last);
	}
	joined = strvec_join(&accepted, "\n");
	json_set_string(report, "summary", accepted.nr ? joined : last);
	json_set_string(report, "conclusion", conclusions[run_conclusion(run)].name);
	add_errors(report, run);
	add_timeline(report, run);
	list_for_each(candidate, &run->candidates)
		json_for_each(action, candidate->activity.actions)
			add_command(commands, action);
	if (add_result(report, repo, run, err) < 0)
		return -1;
	*out = steal(report);
	return 0;
}

int report_write_file(const char *path, struct repo *repo, const struct run *run, struct error *err)
{
	AUTO_PTR(json) report = NULL;
	AUTO(strbuf) text = {};

	if (report_json(&report, repo, run, err) < 0)
		return -1;
	strbuf_addf(&text, "%s\n", json_readable(report));
	return file_write(AT_FDCWD, path, text.buf, text.len, 0666, err);
}
