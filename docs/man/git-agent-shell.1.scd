git-agent-shell(1) "git-agent" "Git Agent Manual"

# NAME

git-agent-shell - open a shell in the sandbox that the executor would get

# SYNOPSIS

*git agent shell* [_options_] [_run_[/_candidate_]] [*--* _command_...]

# DESCRIPTION

Starts a shell, or _command_, with the executor's worktree, variables, network
and limits, but without its time limit and without a model. Use it to find out
why something fails inside. Nothing is kept and nothing enters the ledger.

With a _run_, the worktree holds its result, or else its last attempt, and the
settings are those of its record.

# OPTIONS

Each is as for *git-agent-run*(1).

*--config* _file_; *--trust*
	The manifest, and approval of its grants.

*--base* _rev_; *--dirty*; *--setup* _cmd_; *--read* _glob_; *--hide* _glob_
	What the worktree holds.

*--allow-domain* _host_[:_port_]; *--allow-read* _path_; *--env* _name_
	Grants.

*--registries*; *--allow-port* _port_; *--expose* _port_
	More grants.

*--max-memory* _size_; *--max-processes* _n_; *--max-disk* _size_
	Limits.

*--sandbox* _name_; *--worktree* _name_
	The machinery.

# EXIT STATUS

That of the shell or command; 2 for bad usage or missing trust; 3 if it could
not be started or reached a limit.

# SEE ALSO

*git-agent*(1), *git-agent-run*(1), *git-agent-doctor*(1)
