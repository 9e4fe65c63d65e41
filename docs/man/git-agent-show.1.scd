git-agent-show(1)

# NAME

git-agent-show - show how a run or one of its candidates fared

# SYNOPSIS

*git agent show* [--json | --csv] [_run_[/_candidate_]]

# DESCRIPTION

For a run, prints the verdict and its reason, the ranking of its candidates, a
diffstat, refused actions, hints, the branch, the spend, and how busy the workers
were (see *git-agent-report*(1)). For a candidate, it
adds the roles, the metrics and the end of a failed role's output. A live run is
shown as it stands.

A _run_ is an id, a unique start or end of one, or a review branch; left out, it
is the newest. _run_/2.3 is candidate 3 of round 2, and 2.3 alone is that
candidate of the newest run.

# OPTIONS

*--json*
	Print the record, or the candidate's part of it.

*--csv*
	Print a heading and one row for each candidate, with its verdict, score,
	size, time and cost. _built_on_ is the candidate that it started from, and
	is empty for the base. For a merge, _merge_of_ is the candidate whose gain it
	brings in. _began_ and _ended_ are seconds of the run's time. Texts are cut to one line of 2,000 characters. One
	that a spreadsheet would take for a formula starts with an apostrophe.

# CONFIGURATION

*color.agent* or else *color.ui* chooses colour, and *NO_COLOR* turns it off unless
that is *always*. The pager is git's; *pager.agent* set to false turns it off. The
same holds for the other commands that read the ledger.

# SEE ALSO

*git-agent*(1), *git-agent-diff*(1), *git-agent-log*(1), *git-agent-report*(1)
