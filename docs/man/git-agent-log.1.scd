git-agent-log(1)

# NAME

git-agent-log - show what the roles printed

# SYNOPSIS

*git agent log* [-f] [--raw | --json] [_run_[/_candidate_]]

# DESCRIPTION

Prints each role's standard output and standard error under a heading such as
"==> 2.3/executor <==". For an agent it prints what that said, read, edited and
ran, each after the time and the cost so far.

The ledger keeps the head and the tail of a long log,
with known secrets struck out. Nothing in a log can drive the terminal or act as
a command in a CI job's log.

A _run_ is an id, a unique start or end of one, or a review branch; left out, it
is the newest. _run_/2.3 is candidate 3 of round 2, and 2.3 alone is that
candidate of the newest run.

# OPTIONS

*-f*, *--follow*
	If the run is live, go on printing until it ends.

*--raw*
	Print an agent's own stream.

*--json*
	Print an array of objects with *candidate*, *role* and the raw *text*. With *-f*,
	print one such object for each piece as it comes.

# SEE ALSO

*git-agent*(1), *git-agent-show*(1), *git-agent-hint*(1)
