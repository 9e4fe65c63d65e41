git-agent(1) "git-agent" "Git Agent Manual"

# NAME

git-agent - hand a repository to a coding agent or a script without trusting it

# SYNOPSIS

*git agent* _command_ [_options_]

# DESCRIPTION

A *run* has *rounds*, a round has *candidates*, and each candidate passes through
*roles*: a planner, an executor and evaluators. Every role runs in a sandbox, in a
worktree of its own, with no secret and no network unless you grant them. The
result is a commit on a review branch and a *record* in the *ledger*, which lives
under _refs/agent/_. HEAD, the index and your files stay as they are.

	git agent run "fix the spelling" --executor 'codespell -w' --evaluator 'make check'

Where a command takes a _run_, that is an id, a unique prefix or a review branch,
and by default the newest. _run_/2.3 names round 2, candidate 3.

# COMMANDS

*git-agent-run*(1)
	Have an agent or a script make a change.

*git-agent-init*(1), *git-agent-trust*(1)
	Write a starter manifest; approve a manifest's grants.

*git-agent-list*(1), *git-agent-show*(1), *git-agent-diff*(1), *git-agent-log*(1)
	Read the ledger.

*git-agent-apply*(1)
	Bring a result into the current branch.

*git-agent-resume*(1)
	Go on with a run's work and conversation, judge it again, or move it.

*git-agent-wait*(1), *git-agent-stop*(1)
	Wait for a run in the background; end it and keep its work.

*git-agent-open*(1)
	Check a result out for an editor.

*git-agent-mcp*(1)
	Let another agent start and read runs.

*git-agent-shell*(1)
	Open a shell in the executor's sandbox.

*git-agent-audit*(1), *git-agent-report*(1)
	Check a record against its commits; write a page for reviewers.

*git-agent-publish*(1), *git-agent-fetch*(1)
	Push a run and open a draft pull request; bring runs from elsewhere.

*git-agent-drop*(1), *git-agent-gc*(1)
	Forget a run; reclaim disk.

*git-agent-policy*(1)
	Ask what would be allowed.

*git-agent-doctor*(1), *git-agent-verify*(1), *git-agent-hint*(1)
	Probe the sandbox; check the install and manifest; explain an error.

# CONFIGURATION

*agent.sandbox*
	*bubblewrap* or *firejail*, where neither a flag nor the manifest chooses.

*agent.worktree*
	*overlay* or *checkout*, likewise.

*agent.cacheSize*
	The bound on the snapshot cache.

*agent.nodeProgram*, *agent.nodeCache*
	On a cluster's nodes: the path of *git-agent*, and the folder for its cache.

# FILES

_.git-agent.yml_
	The manifest, at the top of the checkout. It is optional.

_$XDG\_CONFIG\_HOME/git-agent/config.yml_
	Your own defaults, with the manifest's keys.

_$XDG\_CACHE\_HOME/git-agent/_
	Snapshots and worktrees. It is safe to delete.

# EXIT STATUS

0 for success, 1 where the answer is no, 2 for bad usage, a bad manifest or
missing trust, 3 where the command could not do its job, and 128 plus the number
of a signal that ended it.

# SEE ALSO

*git*(1), *bwrap*(1), *firejail*(1)
