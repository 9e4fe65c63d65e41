git-agent-report(1)

# NAME

git-agent-report - Write a page about a run for its reviewers

# SYNOPSIS

*git agent report* [*--format* md|html | *--json*] [*-o* _file_] [_run_]

# DESCRIPTION

Describes _run_, by default the newest: the verdict, what it cost, how busy the
workers were, the scores against time and against cost, the lineage of the
result, the ranking, actions that were refused or warned of, and the diffs.

_Busy_ is the time that roles ran, as a share of the run's time multiplied by
the number of workers (*--jobs*). The cost at a candidate's verdict is that of
all candidates that had begun by then. It is in dollars if every price is known,
else in tokens, and for scripts in the seconds that roles ran. A record of
release 0.1 has no times, so its scores are plotted by round.

The lineage leads from the result back to the base. _3.1 + 2.4_ there means that
the gain of 2.4 was merged onto 3.1, or replaced it for scoring better alone.

Nothing that a role or a model wrote can act in a report. In Markdown, an
invisible word joiner (U+2060) breaks mentions, references to issues and quick
actions, in diffs too: take patches from *git agent diff*, not from here.

# OPTIONS

*--format* md|html
	_md_, the default, is the body that *git agent publish* gives a pull request.
	_html_ is one page, light or dark, that has no script and loads nothing. If
	the name given to *--output* ends in .html, that is the default.

*--json*
	Print the record, with the keys _summary_, _files_modified_, _errors_,
	_unified_diff_ and _commands_executed_ beside its own. This is what
	*git agent run --report* writes. _errors_ has each failed candidate,
	refused call and failed command.

	_conclusion_ is the answer for a CI job: _changed_, _nothing-to-do_ or
	_failed_. A run has failed if its agent gave up, if nothing changed while the
	evaluators fail on the base, or if it was resumed and that work failed.

	_lineage_ has _built_on_ and _merge_of_ for each candidate's id. _gains_ has
	the _id_, _score_, _seconds_ and _cost_ of each accepted candidate, and
	_cost_unit_ is _USD_, _tokens_ or _role seconds_. _busy_ is from 0 to 1. What
	is not known is null.

*-o*, *--output* _file_
	Write to _file_ instead of standard output.

# LIMITS

What is left out is said in the report.

[[ 
:> *md*
:> *html*
|  The whole report
:  60,000 bytes
:  8 MiB
|  Rows in a table
:  20
:  200
|  The result's diff
:  24,000 bytes
:  512 KiB
|  A candidate's diff
:  3,000 bytes
:  64 KiB

Lines are cut at 1,000 bytes. Of a binary file, or one above 2 MiB, only the name
is shown. Marks that would cover each other in a plot are drawn once. Lines
between a candidate and what it was built on are drawn for up to 200 candidates.

# SEE ALSO

*git-agent*(1), *git-agent-show*(1), *git-agent-publish*(1)
