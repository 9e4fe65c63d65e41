git-agent-verify(1)

# NAME

git-agent-verify - check the install and the manifest, running nothing of it

# SYNOPSIS

*git agent verify* [_options_]

# DESCRIPTION

Reads the settings as *git agent run* would and lists what would stop a run (✗)
or make it less safe than it looks (⚠). It writes nothing and starts no role;
*git agent doctor* tries the sandbox itself.

*manifest*, *trust*
	The manifest is valid, and its grants are approved.

*evaluator*
	There is one, and no check may change without being judged twice, as those do
	that *paths.write* names exactly or *paths.allow_checks* matches.

*globs*, *commands*, *domains*
	No glob matches nothing; no pattern or domain admits everything.

*versions*, *sandbox*, *overlay*, *launcher*
	What is installed, and whether it has what the settings ask for.

*executor*, *programs*, *key*, *variables*, *host-paths*, *devices*
	The roles' programs, the model's key and all that *host* names are there.

*home*, *ssh*, *signing*, *sockets*, *forge*, *credentials*
	No grant exposes keys, logins, or a socket that leads out of the sandbox.

# OPTIONS

*--config* _file_
	Read this manifest instead of the checkout's.

*--executor* _command_, *--agent* _name_, *--evaluator* _command_
	Check these roles in place of the manifest's.

*--json*
	Print an object with *ok* and *checks*. Each check has an *id*, a *status*
	(pass, warn, fail or skip), a *summary*, and the *entry* that
	*git agent hint* explains, or null. A check appears once for each finding.

# EXIT STATUS

0 if no check fails, whatever the warnings; 1 if one does; 2 for a bad manifest.

# SEE ALSO

*git-agent*(1), *git-agent-doctor*(1), *git-agent-hint*(1), *git-agent-trust*(1)
