git-agent-wait(1)

# NAME

git-agent-wait - wait until a run has ended

# SYNOPSIS

*git agent wait* [-q | --json] [_run_]

# DESCRIPTION

Waits for a run, such as one that *git agent run -d* started, and prints its
summary. Ctrl-C ends the waiting and leaves the run alone.

# OPTIONS

*--json*
	Print the record.

*-q*, *--quiet*
	Print nothing.

# EXIT STATUS

As for *git-agent-run*(1), and 130 for a run that was interrupted.

# SEE ALSO

*git-agent*(1), *git-agent-stop*(1), *git-agent-log*(1)
