git-agent-doctor(1)

# NAME

git-agent-doctor - try the sandbox on this machine, or a command in it

# SYNOPSIS

*git agent doctor* [--sandbox _name_] [--cluster] [--json]++
*git agent doctor* [_options_] *--* _command_...

# DESCRIPTION

Runs short commands through the launcher that *git agent run* would use, and
shows each with its output. Every probe runs, whatever the earlier ones gave.

Some probes show that what a role needs works. The others are canaries, which
show that a denial holds: the command must work outside the sandbox and be
refused inside. They are aimed at files, sockets and a loopback port that
*doctor* makes and removes, never at your own keys or at another host.

Then each of *claude*, *codex*, *gemini*, *opencode* and *aider* that is on
*PATH* takes one turn in the sandbox, all at once, for up to three minutes.
*doctor* itself answers as the model, so the agent has a dummy key and no
network, and nothing is spent. A turn that fails is a failure, with the agent's
message. A version other than the tested one is a warning. The ids are
*agent-claude* and so on. No agent is tried with *--sandbox none*.

It changes no setting and needs no repository. It leaves out the manifest's
grants and *sandbox.extra_args*; *git-agent-verify*(1) checks those.

✓ (*pass*)
	The claim holds.

⚠ (*warn*)
	It does not, but runs can do without.

✗ (*fail*)
	It does not. For a probe, the line below names an entry for *git-agent-hint*(1).

⊘ (*skip*)
	A prerequisite is absent.

With a _command_, it runs that instead: on the base, after the set-up, with what
an evaluator would be granted. Then it lists the files, variables, hosts and
ports that this machine has and the command lacked, each with the flag that
grants it. Those that its errors name come first. A variable or a port is found
only if an error names it.

# OPTIONS

*--sandbox* _name_
	Try *bubblewrap*, *firejail* or *none* instead of the back end that a run
	would use. With *none*, the canaries show what is then in reach.

*--cluster*
	Also submit one short Slurm job, which compares versions and runs the
	probes on a node; their ids start with *node/*. It waits up to 30 seconds
	in the queue. This is the default where a trusted manifest has
	*launcher.kind: slurm*. An untrusted manifest's *launcher* is not used.

*--json*
	Print an object with *ok* and *checks*. Each check has *id*, *status*,
	*summary*, *entry*, *command* and *output*.

With a _command_, these are as for *git-agent-run*(1):

*--config* _file_; *--trust*; *--base* _rev_; *--dirty*; *--setup* _cmd_
	The manifest, and what the worktree holds.

*--allow-domain* _host_; *--registries*; *--allow-port* _port_; *--allow-read* _path_; *--env* _name_
	Grants.

# EXIT STATUS

0 if no probe failed, or the command passed; 1 if not; 2 on bad usage; 3 if the
fixtures could not be made or the set-up failed.

# SEE ALSO

*git-agent*(1), *git-agent-hint*(1), *git-agent-verify*(1)
