git-agent-audit(1)

# NAME

git-agent-audit - check a record against its commits, branch and scope

# SYNOPSIS

*git agent audit* [_options_] [_run_[/_candidate_]]

# DESCRIPTION

Checks what a record says against what git has, and prints *ok*, *note* or *fail*
for each of these:

*commits*
	Each candidate's commit sits on the recorded parent, names the run, changes
	the recorded files, and is kept by the run's ref.

*verdicts*
	The result is the base and the rounds' winners, one on another, and
	each of them was evaluated if the run had an evaluator. A candidate that
	you name builds on nothing else.

*branch*
	The review branch, here and as last fetched from any remote, is at the
	result, or at a copy of it that only adds signatures and sign-offs.

*scope*
	Each accepted change, and a candidate that you name, is within the paths
	that the run allowed.

A base that is not in the current branch, a run without a sandbox and an unproven
result get a note.

A _run_ is an id, a unique start or end of one, or a review branch; left out, it
is the newest. _run_/2.3 is candidate 3 of round 2, and 2.3 alone is that
candidate of the newest run.

Whoever wrote a record also wrote the settings in it. For a run from elsewhere,
give *--config* and *--rerun*: the verdict then rests on your manifest and your
machine.

# OPTIONS

*--config* _file_
	Judge the scope by this manifest, and run its evaluators. Where it has a
	set-up, roles that judge, hidden paths, checks, *tests*, *prove* or a goal,
	the run must have had the same, and may not have allowed more checks to change.
	The run's base must be in the current branch, or it could bring anything.

*--rerun*
	If all else holds, evaluate the result, or the candidate that you name, once
	more in the sandbox. Nothing is stored. A failed gate fails the audit, as
	does an accepted result that turns out unproven. A score that differs gets a note, since scores vary between machines.

*--trust*
	Approve, for this once, what the settings ask for beyond the repository. A
	record grants nothing by itself and cannot switch the sandbox off.

*--sandbox* _name_, *--worktree* _name_, *--timeout* _duration_
	As for *git-agent-run*(1).

*--json*
	Print *id*, *ok* and *findings*, each with *check*, *result* and *detail*.

# EXIT STATUS

0 if nothing failed, 1 if something did, 2 for an unknown run or missing trust, 3
if the record cannot be read or the evaluators cannot be started.

# SEE ALSO

*git-agent*(1), *git-agent-fetch*(1), *git-agent-trust*(1)
