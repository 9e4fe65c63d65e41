git-agent-list(1)

# NAME

git-agent-list - list the runs, newest first

# SYNOPSIS

*git agent list* [-n _number_] [--json]

# DESCRIPTION

Prints a line for each run: its id, status, task, score and review branch. Live
runs and fetched ones are among them. The last six characters of an id are
enough to name the run in other commands.

A run is marked *to review* while its branch exists and is not merged into the
current one.

A record that is damaged, or of a later format, has the status *unreadable*.

# OPTIONS

*-n* _number_, *--max-count* _number_
	List this many runs instead of 20.

*--json*
	Print an array. Each element has the record's *id*, *task*, *status*,
	*stop*, *started*, *finished*, *seconds*, *base*, *branch*, *commit*,
	*score*, *base_score*, *usage* and *error*, the number of *candidates*,
	and whether the run is *live* and *to_review*.

# SEE ALSO

*git-agent*(1), *git-agent-show*(1)
