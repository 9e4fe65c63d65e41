/* A record, written out for readers elsewhere: scripts, pull requests and browsers. */
#pragma once

#include "git-agent/model/run.h"
#include "worktree/repo/repo.h"

/*
 * Appends a page for reviewers. `format` is "md", which fits a pull request's
 * body on any forge, or "html", one page that loads nothing; another is a usage
 * error. Either is cut to a bounded size, and no text in the record can act in it.
 */
MUST_USE int report_render(struct strbuf *out, const char *format, struct repo *repo,
			   const struct run *run, struct error *err);

/* Appends a heading and a row for each candidate, or for `only`. No cell can be a formula. */
void report_csv(struct strbuf *out, const struct run *run, const struct candidate *only);

/* The first line of the task, inert and short. The caller frees it. */
ALLOCATES char *report_title(const struct run *run);

/*
 * The record as JSON, with these keys beside its own: summary, files_modified,
 * errors, unified_diff, commands_executed, lineage, gains, cost_unit and busy.
 */
MUST_USE int report_json(json_object **out, struct repo *repo, const struct run *run,
			 struct error *err);
MUST_USE int report_write_file(const char *path, struct repo *repo, const struct run *run,
			       struct error *err);
