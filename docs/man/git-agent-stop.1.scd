git-agent-stop(1)

# NAME

git-agent-stop - end a run and keep its work

# SYNOPSIS

*git agent stop* [-q | --json] [_run_]

# DESCRIPTION

Ends a run as Ctrl-C would, waits until its work is stored, and prints its
summary. *git-agent-resume*(1) goes on from there. A run that is suspended ends
once it is continued. That the run has ended already is no error.

# OPTIONS

*--json*
	Print the record.

*-q*, *--quiet*
	Print nothing.

# SEE ALSO

*git-agent*(1), *git-agent-wait*(1)
