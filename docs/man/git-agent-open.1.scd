git-agent-open(1)

# NAME

git-agent-open - check a result out for an editor

# SYNOPSIS

*git agent open* [_run_[/_candidate_]]

# DESCRIPTION

Checks the run's review branch out as a git worktree in
_$XDG\_DATA\_HOME/git-agent/open/_, and prints that folder. If the branch is
checked out already, it prints where. No hook runs. A run that accepted nothing
gets its branch now, at its last attempt or at _candidate_.

What you commit there becomes part of the result, and
*git agent resume --evaluate* judges it. When the run moves the branch, the
worktree follows, unless that would overwrite a file of yours.
*git worktree remove* removes it.

The folder is in no sandbox. Read the change before you build or run it there.

# SEE ALSO

*git-agent*(1), *git-agent-resume*(1), *git-agent-shell*(1), *git-worktree*(1)
