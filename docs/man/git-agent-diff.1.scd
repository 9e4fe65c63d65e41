git-agent-diff(1)

# NAME

git-agent-diff - show a run's change, or compare two candidates

# SYNOPSIS

*git agent diff* [_git diff options_] [_run_[/_candidate_] [_other_]] [-- _path_...]++
*git agent diff* --json [_run_[/_candidate_] [_other_]]

# DESCRIPTION

For a run, shows all that was accepted, against the base; if nothing was, the
last candidate that changed anything. For a candidate, shows its own change,
against the commit that its round began from. With two names, shows what leads
from the first to the second. Of a merge, it shows what differs from the merge
that git makes by itself.

A _run_ is an id, a unique start or end of one, or a review branch; left out, it
is the newest. _run_/2.3 is candidate 3 of round 2, and 2.3 alone is that
candidate of the newest run.

If a diff for a terminal holds escape sequences or other control characters,
they are spelt out, as in \\x1b, and there is no colour. A file or a pipe gets
the exact bytes.

# OPTIONS

*--json*
	Print *from*, *to*, *files* (each with *path*, *status*, *insertions* and
	*deletions*, which are null for a binary file or one over 1 MiB) and *patch*.
	Bytes that are not UTF-8 are replaced.

Any other option goes to *git-diff*(1).

# EXAMPLES

	git agent diff --stat++
git agent diff --word-diff k3x9ab/2.1 k3x9ab/2.3 -- src

# SEE ALSO

*git-agent*(1), *git-agent-apply*(1), *git-diff*(1)
