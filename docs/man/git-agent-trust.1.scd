git-agent-trust(1)

# NAME

git-agent-trust - approve the grants in this repository's manifest

# SYNOPSIS

*git agent trust* [--config _file_] [--show | --revoke]

# DESCRIPTION

A manifest comes with a clone or a pull request, so nothing runs until whatever
in it reaches past the repository is approved: hosts, files, variables and
devices of this machine, where the model's key goes, HTTP sources, arguments
for the sandbox, a cluster, agents of its own that are installed outside the
system's folders, limits above the defaults, and spending on your key. This
command lists those grants and approves them.

Spending is whatever gives a role a model, sets a price or multiplies a model's
work. It is approved here even if no role has a model yet, since a flag such as
*--agent* may add one.

An approval holds for one manifest in one repository, its linked worktrees
included, and lapses when any grant is added, changed or removed. Other edits
leave it standing, so whoever can change the manifest's commands can use what
was approved. Grants given as flags need no approval.

A run that was made on this machine can be resumed with the grants that it had.
A fetched record grants nothing.

# OPTIONS

*--config* _file_
	Read this manifest instead of the checkout's.

*--show*
	List the grants and say whether they are approved, changing nothing.

*--revoke*
	Forget every approval for this repository, those of earlier runs too.

# EXIT STATUS

0 if all is approved or nothing needs to be, 1 if *--show* finds that it is not,
2 for a bad manifest.

# FILES

_$XDG_STATE_HOME/git-agent/trust/_, by default under _~/.local/state_.

# SEE ALSO

*git-agent*(1), *git-agent-run*(1), *git-agent-verify*(1)
