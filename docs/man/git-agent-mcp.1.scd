git-agent-mcp(1)

# NAME

git-agent-mcp - let another agent start and read runs

# SYNOPSIS

*git agent mcp* [_options_]

# DESCRIPTION

Serves the Model Context Protocol on standard input and output, for the current
repository. It answers one call at a time, and cuts a reply to 96 KiB.

A caller gives tasks and feedback, and can grant or approve nothing. It can read
any run, and resume only those that it started through this process.

# TOOLS

*run* (_task_, _dirty_)
	Starts a run in the background, and gives its id.

*wait* (_run_)
	Waits up to 50 seconds for it to end, and then does as *show*.

*show* (_run_), *diff* (_run_)
	Give the verdict, and the patch.

*resume* (_run_, _feedback_, _fresh_, _evaluate_)
	Goes on in the background.

# OPTIONS

Each is as for *git-agent-run*(1), and holds for every run.

*--config* _file_; *--setup* _cmd_; *--planner* _cmd_; *--executor* _cmd_; *--agent* _name_; *--evaluator* _cmd_; *--tests* _glob_; *--prove*
	The manifest, the roles and the verdict.

*--write* _glob_; *--protect* _glob_; *--read* _glob_; *--hide* _glob_
	Paths.

*--allow-domain* _host_; *--registries*; *--allow-port* _port_; *--allow-read* _path_; *--env* _name_
	Grants.

*--provider* _name_; *--model* _name_; *--llm-url* _url_; *--key-env* _name_
	The model.

*-k*, *--branches* _n_; *--rounds* _n_; *--timeout* _duration_; *--total-time* _duration_; *--max-tokens* _n_; *--max-usd* _x_
	The size of a run, and its limits.

*--sandbox* _name_; *--worktree* _name_
	The machinery.

# SEE ALSO

*git-agent*(1), *git-agent-run*(1)
