git-agent-report(1)

# NAME

git-agent-report - Write a page about a run for its reviewers

# SYNOPSIS

*git agent report* [*--format* md|html | *--json*] [*-o* _file_] [_run_]

# DESCRIPTION

Describes _run_, by default the newest: the verdict, what it cost, each
candidate's score by round, the ranking, actions that were refused or warned of,
and the diffs.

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
is shown. Marks that would cover each other in the plot are drawn once.

# SEE ALSO

*git-agent*(1), *git-agent-show*(1), *git-agent-publish*(1)
