git-agent-apply(1)

# NAME

git-agent-apply - bring a result into the current branch

# SYNOPSIS

*git agent apply* [--squash | --signoff] [_run_[/_candidate_]]

# DESCRIPTION

Brings the change that the run made, and nothing else, into the current branch.
It is applied in full or not at all, and no uncommitted, untracked or ignored
file is ever overwritten. To include commits that you have added to the review
branch, merge the branch itself.

If the branch has the run's base, this is *git merge*, so your hooks, signing and
merge settings hold, except *merge.autoStash*. If it does not, as after an amend
or a rebase, the run's commits are made anew on top of the branch, and the base's
own commits stay behind. Either way they are signed if *commit.gpgSign* is set.

A conflict with your commits is yours to resolve or abort, as git says. It is
only begun in a checkout with no uncommitted changes, so that aborting is safe.

A _run_ is an id, a unique start or end of one, or a review branch; left out, it
is the newest. _run_/2.3 is candidate 3 of round 2, and 2.3 alone is that
candidate of the newest run. Any candidate that has a commit can be applied,
together with the accepted rounds that it builds on; one that was not accepted
draws a warning. An unproven result is applied only if you name its candidate.

A run that was started with *--dirty* brings only what it added to your
uncommitted work. While that work is still uncommitted, the change goes into the
working files beside it, and the index is left alone. Once you have committed it,
the change is committed on top.

# OPTIONS

*--squash*
	Stage the change and leave the commit to you.

*--signoff*
	Add your _Signed-off-by_ line to the run's commits.

# EXIT STATUS

0 if the change is in. 1 if there is none, if uncommitted work is in the way, or
at a conflict. 2 for an unknown run. 3 if an ignored file is in the way, or a
folder cannot be written.

# SEE ALSO

*git-agent*(1), *git-agent-diff*(1), *git-agent-audit*(1), *git-merge*(1)
