git-agent-run(1)

# NAME

git-agent-run - hand the repository to an agent or script, in a sandbox

# SYNOPSIS

*git agent run* [_options_] [_task_]

# DESCRIPTION

Gives each candidate a worktree of its own, runs the planner and the executor
there in a sandbox, commits what changed, and has the evaluators judge that
commit. An accepted change goes on a review branch, and every run gets a record
in the ledger. HEAD, the index and the working files stay as they are.

Settings come from the options, then from the manifest, then from your own
_config.yml_, then from git's configuration. The manifest is _.git-agent.yml_ in the checkout, else
_.agent-sandbox.yml_, else _evolution.yml_; none is needed. An option replaces
the manifest's value, except that *--protect*, *--hide*, *--tests*, *--checks*,
*--allow-check* and the grants add to its lists.

A _command_ is a line for *sh*, started in the worktree's root. A _glob_ starts
at the repository's root: *\** and *?* stay within one folder, *\*\*/* is any
number of folders, and a folder's name stands for all that is in it. A
_duration_ is like 90s, 30m or 1h30m, and a _size_ like 512M or 4G.

# OPTIONS

## Where you are

*-i*, *--interactive*
	Work with the agent in its own interface, or with no agent in a shell. What
	you leave is judged when you quit. The task is optional.

*-d*, *--detach*
	Print the run's id and go on in the background; see *git-agent-wait*(1).

## Input

*-F*, *--file* _file_
	Read the task from this file, or from standard input for *-*. It must be
	UTF-8, and 1 MiB at most.

*--config* _file_
	Read this manifest instead of the checkout's.

*--base* _revision_
	Start from this commit instead of HEAD. _run_/2.3 is that candidate's work,
	whatever its verdict.

*--dirty*
	Start from uncommitted work too.

*--trust*
	Approve the manifest's grants for this run; see *git-agent-trust*(1).

## Roles

*--setup* _command_
	Install dependencies or build, before the roles. Its result is cached, and it
	runs again for a base or a candidate that changes what it used.

*--planner* _command_
	Write a plan for the executor.

*--executor* _command_
	Make the change. Where there are several, candidates take them in turn.
	With none, the built-in agent works if a model's key or URL is set.

*--agent* _name_
	A coding agent as an executor: claude, codex, gemini, opencode, aider,
	builtin, or one that the manifest defines. It repeats as *--executor* does.

*--evaluator* _command_
	Judge the change. Of several, all must pass, and the last score counts.
	With none, a change in scope is accepted and shown as not evaluated.

## Verdict

A candidate that changes a check, which is a test or a file that says how tests
run, must also pass with the base's checks. If it does not, it is _unproven_: it
gets the review branch, and the exit status is 1.

*--allow-check* _glob_
	Changing these checks is part of the task. It repeats.

*--checks* _glob_
	These paths are checks too, beside the usual ones. It repeats.

*--prove*
	Require a new or changed test that fails on the base's code.

*--tests* _glob_
	The JUnit XML files that the evaluators write. A test that fails on the base
	too then does not block. It repeats.

*--judge* _command_
	Score what the evaluators left in $GIT_AGENT_ARTIFACTS. It runs in the
	base's tree, where no code of the candidate does.

*--validator* _command_
	Score the base and the final result, unseen by other roles. If it finds no
	gain, the run is unproven.

## Paths

Each of these repeats.

*--write* _glob_
	Only these paths may change. The default is all that may be read. The
	manifest, CI definitions, _.gitmodules_ and the scripts that planner and
	evaluators start may change only if they are named here exactly.

*--protect* _glob_
	These paths may not change, even where *--write* matches. Here and in
	*--hide*, a glob without a slash matches at any depth, as in _.gitignore_.

*--read* _glob_
	Planner and executor see only these paths, and those that they may write.

*--hide* _glob_
	These paths are absent for planner and executor, and present for set-up and
	evaluators.

## Grants

Each of these repeats, and needs no approval.

*--allow-command* _regex_
	The built-in agent may start only commands that match such a pattern in
	full, and has no shell.

*--allow-domain* _host_[:_port_]
	Roles may connect to this host. *\*.example.com* is that domain and all
	below it; *\** is any public host.

*--registries*
	Roles may install from the package registries that your own tools use, and
	fetch the project's git dependencies. They cannot publish, and your
	credentials stay outside.

*--allow-port* _port_
	This port of your machine's loopback is on each role's too.

*--expose* _port_
	This port of the executor's loopback is on your machine's too.

*--allow-read* _path_
	Roles may read this file or folder.

*--env* _name_
	Roles get this variable from your environment.

## Model

*--provider* _name_
	anthropic, openai, gemini, openrouter, ollama, azure, bedrock or vertex.
	The default follows from the key that is set.

*--model* _name_
	The model, for roles that name none.

*--llm-url* _url_
	The API's base URL, as the vendor's SDK takes it.

*--key-env* _name_
	The variable that holds the key, in place of the vendor's usual one. No role
	gets its value.

## Search

*-k*, *--branches* _n_
	Candidates a round; 1 by default.

*-j*, *--jobs* _n_
	Candidates at work at once. The default is all, up to 32, or 256 on a cluster.

*--rounds* _n_
	Rounds at most; 1 by default. Without a goal, the run ends at its first
	accepted round unless a goal evaluator says to go on.

*--schedule* _name_
	With *steady*, each of k lanes starts a new candidate as soon as its last
	ends, and gains are merged. With *rounds*, all k end before one wins. The
	default is *steady* with a goal and more than one round.

*--maximize*, *--minimize*
	Set a goal. The score is the last line that the evaluator prints; the base
	is scored first, and a winner must beat the best so far.

*--target* _x_
	Stop at a score this good.

*--stall* _n_
	Stop after _n_ rounds in a row without a winner.

*--parallel-scoring*
	The score does not depend on load, so evaluators may run beside other roles.

*--repeat* _n_
	Measure a winner and the best so far _n_ times each; 1 takes a first score
	as it is. By default they are measured as often as the noise requires.

*--min-gain* _x_[%]
	By how much a winner must beat the best so far.

## Limits

*--timeout* _duration_
	Time for one role; 30m by default.

*--total-time* _duration_
	Time for the whole run.

*--max-memory* _size_, *--max-processes* _n_, *--max-disk* _size_
	Memory, processes and disk space for one role. Without them, all roles
	together may take four fifths of the memory, 4,096 processes, and the
	disk up to a reserve. *none* lifts that default.

*--max-tokens* _n_
	Model tokens for the whole run.

*--max-usd* _x_
	Dollars for the whole run. It needs *llm.price* in the manifest, unless the
	provider reports costs.

## Machinery

*--sandbox* bubblewrap|firejail|none
	What confines the roles. The default is bubblewrap if it works, else
	firejail. Only this option can choose none, and the record says so.

*--worktree* overlay|checkout
	How a candidate gets its worktree. The default is overlay where it works.

*--launcher* local|slurm
	Where candidates run.

## Output

*--branch* _name_
	The review branch's name.

*--json*
	Print the record.

*--report* _file_
	Write a report of the run.

*--patch* _file_
	Write the accepted change as a patch.

*-q*, *--quiet*
	Show no progress.

*-v*, *--verbose*
	Show all that the roles print.

# CONFIGURATION

*agent.sandbox*
	bubblewrap or firejail, where neither an option nor the manifest says.

*agent.worktree*
	overlay or checkout, likewise. It applies only under bubblewrap.

# EXIT STATUS

0 if a change was accepted; 1 if none was, or it is unproven; 2 for bad usage, a
bad manifest or missing trust; 3 if the run could not be made; 128 plus the
number of a signal that ended it. To tell a run that had nothing to do from one
that failed, read _conclusion_ in the file that *--report* writes.

# EXAMPLES

```
git agent run "fix the spelling" --executor 'codespell -w' --evaluator 'make check'
git agent run "make it faster" --agent claude -k 4 --evaluator ./bench --minimize
```

# SEE ALSO

*git-agent*(1), *git-agent-init*(1), *git-agent-show*(1), *git-agent-apply*(1),
*git-agent-resume*(1), *git-agent-verify*(1)
