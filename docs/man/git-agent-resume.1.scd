git-agent-resume(1) "git-agent" "Git Agent Manual"

# NAME

git-agent-resume - go on with an interrupted or finished run

# SYNOPSIS

*git agent resume* [_options_] [_run_]

# DESCRIPTION

Goes on from the tip of the run's result, with the settings in its record.
_run_ is an id, a unique prefix or a review branch; by default it is the newest.

A run that was cut short plays the rounds that it has left. A round that did not
finish is played again under the next number, and the work of its candidates
stays in the ledger. A run that played all its rounds plays as many again.

Tokens, dollars and time count from the run's start, so a run that reached one
of those limits goes on only with a higher one.

# OPTIONS

*--feedback* _text_
	Tell the roles what to do differently. They get all feedback so far.

*--allow-check* _glob_
	Changing these checks is part of the task. In a run with no goal, an unproven
	result is judged again; if it is then accepted, no more rounds are played
	unless *--feedback* or *--rounds* asks for them.

*--rounds* _n_
	Play _n_ more rounds.

*-k*, *--branches* _n_; *-j*, *--jobs* _n_; *--timeout* _duration_
	As for *git-agent-run*(1).

*--total-time* _duration_; *--max-tokens* _n_; *--max-usd* _x_
	New limits for the whole run.

*--sandbox* _name_; *--worktree* _name_; *--launcher* _name_
	As for *git-agent-run*(1). *--sandbox none* is never remembered.

*--trust*
	Approve the record's grants for this once. A run that was made on this
	machine needs no approval, and a fetched one does.

*--json*; *--report* _file_; *--patch* _file_; *-q*, *--quiet*; *-v*, *--verbose*
	As for *git-agent-run*(1).

# EXIT STATUS

As for *git-agent-run*(1). A change that the run accepted earlier counts.

# SEE ALSO

*git-agent*(1), *git-agent-run*(1)
