git-agent-resume(1) "git-agent" "Git Agent Manual"

# NAME

git-agent-resume - go on with a run's work and conversation

# SYNOPSIS

*git agent resume* [_options_] [_run_[/_candidate_]]

# DESCRIPTION

Goes on with the settings in the run's record. _run_ is an id, a unique prefix or
a review branch; by default it is the newest.

With no goal, the executor starts from the last attempt, accepted or not, and an
agent goes on in its conversation. With a goal it starts from the best commit. A
_candidate_ names another attempt to start from. Commits that a person has added
to the review branch are judged first, and then built on.

A run that was cut short plays the rounds that it has left. A round that did not
finish is played again under the next number, and the work of its candidates
stays in the ledger. A run that played all its rounds plays as many again.

Tokens, dollars and time count from the run's start, so a run that reached one
of those limits goes on only with a higher one.

# OPTIONS

*--feedback* _text_; *-F*, *--file* _file_
	Tell the roles what to do differently. They get all feedback so far.

*--from-review*
	Build on what people have pushed to the run's pull request, and take its new,
	unresolved comments as feedback, from those who can write to the project. If
	there are only commits, they are judged. If there is nothing new, the exit
	status is 0. The token is found as by *git-agent-publish*(1).

*--request* _number_; *--topic* _name_
	With *--from-review*, in place of _run_. The run is fetched if need be.

*--remote* _name_; *--upstream* _remote_; *--forge* _kind_
	With *--from-review*: as they were given to *git agent publish*.

*--fresh*
	Start from the review branch, or else the base, in a new conversation.

*--evaluate*
	Start no executor. Judge the review branch as it stands; with no branch, the
	last attempt.

*--onto* _revision_
	Move the work to this base and judge it again. A conflict goes to the agent,
	and the branch stays where it is until that has been resolved.

*--rounds* _n_
	Play _n_ more rounds.

*--total-time* _duration_; *--max-tokens* _n_; *--max-usd* _x_
	New limits for the whole run.

*--trust*
	Approve the record's grants for this once. A run that was made on this
	machine needs no approval, and a fetched one does.

The rest are as for *git-agent-run*(1).

*--setup* _cmd_; *--evaluator* _cmd_; *--tests* _glob_; *--prove*; *--checks* _glob_; *--allow-check* _glob_; *--judge* _cmd_; *--validator* _cmd_; *--write* _glob_
	These change how work is judged, so the work so far is judged again first.
	If it is accepted the run ends, unless feedback or rounds ask for more.

*--planner* _cmd_; *--executor* _cmd_; *--agent* _name_; *--provider* _name_; *--model* _name_; *--llm-url* _url_; *--key-env* _name_
	Who does the work.

*--allow-command* _regex_; *--allow-domain* _host_; *--registries*; *--allow-port* _port_; *--expose* _port_; *--allow-read* _path_; *--env* _name_
	More grants.

*-k*, *--branches* _n_; *-j*, *--jobs* _n_; *--target* _x_; *--stall* _n_; *--parallel-scoring*; *--timeout* _duration_; *--max-memory* _size_; *--max-processes* _n_; *--max-disk* _size_
	Candidates, and the limits of one role.

*--sandbox* _name_; *--worktree* _name_; *--launcher* _name_
	The machinery. *--sandbox none* is never remembered.

*-i*, *--interactive*; *-d*, *--detach*; *--json*; *--report* _file_; *--patch* _file_; *-q*, *--quiet*; *-v*, *--verbose*
	Where you are, and the output.

# EXIT STATUS

As for *git-agent-run*(1). A change that the run accepted earlier counts, unless
a conflict with a new base is still open.

# SEE ALSO

*git-agent*(1), *git-agent-run*(1), *git-agent-open*(1)
