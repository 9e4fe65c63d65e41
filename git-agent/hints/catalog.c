#include "git-agent/hints/catalog.h"

#define SYMPTOMS(...) .symptoms = ((const char *const[]){ __VA_ARGS__, NULL })

const struct catalog_entry catalog[] = {
	{
		.id = "ssh-agent",
		.title = "The SSH agent or a hardware key is out of reach",
		SYMPTOMS("Could not open a connection to your authentication agent",
			 "Error connecting to agent: ", "Couldn't get agent socket",
			 "Permission denied (publickey", "Key enrollment failed: device not found",
			 "gpg: OpenPGP card not available", "agent refused operation"),
		.cause =
			"A role gets neither `SSH_AUTH_SOCK` nor the agent's socket, `~/.ssh` or USB "
			"devices. With any of them it could sign in as you.",
		.fix = "Fetch what needs SSH before the run and show it with `--allow-read PATH`; "
		       "push with `git agent publish`, which runs outside the sandbox.",
		.notes =
			"Do not grant `~/.ssh` or the folder of the agent's socket: a socket can be "
			"used through a read-only mount.",
		.checked = true,
	},
	{
		.id = "signing-key",
		.title = "The signing key cannot be read",
		SYMPTOMS("gpg failed to sign the data", "gpg: signing failed: No secret key",
			 "gpg: no default secret key", "Couldn't load public key *: No such file"),
		.cause =
			"Something in the role asks for a signature, and the role's home folder is "
			"private and has no keys.",
		.fix = "Commit with `--no-gpg-sign` inside the sandbox, and sign the result yourself "
		       "after review.",
		.notes = "A role's own commits are not kept, only its files, so a signature made "
			 "inside would be lost anyway.",
		.yields_to = "signing-program",
		.checked = true,
	},
	{
		.id = "signing-program",
		.title = "The signing program cannot be run",
		SYMPTOMS("cannot run *gpg*: ", "cannot run *ssh-sign*: ",
			 "cannot run *ssh-keygen: ", "cannot run *gitsign: ",
			 "cannot exec '*gpg*': ", "cannot exec '*ssh-sign*': "),
		.cause =
			"`gpg.program` or `gpg.ssh.program` names a program outside the folders that "
			"a role can see.",
		.fix = "Commit with `--no-gpg-sign` inside the sandbox, and sign the result yourself "
		       "after review.",
		.notes =
			"Showing the program does not help: it would next ask for its key or agent.",
	},
	{
		.id = "port-bind",
		.title = "A port cannot be bound",
		SYMPTOMS("listen EACCES: permission denied",
			 "listen EADDRNOTAVAIL: ", "[Errno 99] Cannot assign requested address",
			 "bind: permission denied", "bind: cannot assign requested address",
			 "bind() to * failed (13: ", "java.net.BindException: Permission denied",
			 "java.net.BindException: Cannot assign requested address"),
		.cause =
			"A role has only a loopback interface, and no privilege for ports below 1024.",
		.fix = "Listen on 127.0.0.1, on a port from 1024 up.",
		.notes =
			"Each sandbox has its own loopback, so parallel candidates can use the same "
			"port. The host cannot connect to it.",
	},
	{
		.id = "host-localhost",
		.title = "The host's localhost is not there",
		SYMPTOMS("Failed to connect to localhost port #",
			 "Failed to connect to 127.0.0.1 port #",
			 "connect ECONNREFUSED 127.0.0.1:#", "connect ECONNREFUSED ::1:#",
			 "[Errno 111] Connection refused",
			 "Connecting to *127.0.0.1*failed: Connection refused",
			 "connect to *127.0.0.1* failed: Connection refused",
			 "connection to server at *127.0.0.1* failed: Connection refused",
			 "dial tcp 127.0.0.1:#: connect: connection refused",
			 "java.net.ConnectException: Connection refused"),
		.cause =
			"`localhost` in a sandbox is the sandbox's own. Servers on the host do not "
			"listen there.",
		.fix = "Start the server in the same role, or bring the host's port inside with "
		       "`--allow-port PORT`.",
		.notes =
			"A role can then do all that the server lets a local client do. A server that one role starts is gone "
			"when the next begins.",
	},
	{
		.id = "container-socket",
		.title = "Docker or Podman is out of reach",
		SYMPTOMS("Cannot connect to the Docker daemon",
			 "failed to connect to the docker API at ",
			 "*permission denied while trying to connect to the Docker daemon",
			 "Cannot connect to Podman", "unable to connect to Podman socket",
			 "Could not find a valid Docker environment"),
		.cause =
			"The engine's socket is not in the sandbox. Whoever can use it can mount any "
			"folder of the host.",
		.fix = "Run the tools or servers directly in the role, and leave container builds to "
		       "CI on the review branch.",
		.notes =
			"Podman without a socket fails too, as a role cannot make user namespaces.",
		.checked = true,
	},
	{
		.id = "read-only-path",
		.title = "A path is read-only",
		SYMPTOMS("Read-only file system", "read-only file system",
			 "*EROFS: read-only file system", "* (Read-only file system)"),
		.cause = "A role can write only to the worktree, its private home folder and the "
			 "temporary folders.",
		.fix = "Install into the worktree (a virtual environment, `node_modules`) in `setup`, "
		       "and point caches at `$HOME` or `/tmp`.",
		.notes =
			"Toolchains and `host.read` grants are always read-only. What `setup` writes "
			"to the worktree is kept for every role; the home folder is not.",
		.yields_to = "temp-folder",
	},
	{
		.id = "temp-folder",
		.title = "The temporary folder cannot be used",
		SYMPTOMS("mktemp: failed to create * via template *: Read-only file system",
			 "mktemp: failed to create * via template *: No such file or directory",
			 "No usable temporary directory found in ",
			 "cannot create temp file for here-document",
			 "Cannot create temporary file in *: ", "*ENOENT: *, mkdtemp '"),
		.cause =
			"`TMPDIR`, or a tool's own setting, names a folder of the host that is absent "
			"or read-only in the sandbox.",
		.fix = "Use `/tmp`, and do not pass `TMPDIR` with `--env` or `host.env`.",
		.notes = "`/tmp`, `/var/tmp` and `/dev/shm` are private to a role and start empty.",
	},
	{
		.id = "gh-auth",
		.title = "`gh` is signed out or offline in the sandbox",
		SYMPTOMS("To get started with GitHub CLI, please run: ",
			 "You are not logged into any GitHub hosts",
			 "To use GitHub CLI in a GitHub Actions workflow, set the GH_TOKEN",
			 "HTTP 401: Requires authentication", "HTTP 401: Bad credentials",
			 "Requires authentication (HTTP 401)", "Bad credentials (HTTP 401)",
			 "OSStatus -26276",
			 "check your internet connection or https://githubstatus.com",
			 "*\"https://api.github.com/*\": git agent: ",
			 "*\"https://*/api/v3/*\": git agent: "),
		.cause = "A role has neither your GitHub token nor a route to GitHub.",
		.fix = "Open the pull request with `git agent publish`, which runs outside the sandbox.",
		.notes =
			"To give a role an issue's text, put it in the task. Passing `GH_TOKEN` would "
			"let the role do whatever you can. `OSStatus -26276` is from macOS, where another "
			"tool's sandbox keeps `gh` from checking certificates; run `gh` outside it.",
		.checked = true,
	},
	{
		.id = "domain-refused",
		.title = "A name does not resolve, or its domain is refused",
		SYMPTOMS("* is not an allowed domain; add it to network",
			 "CONNECT tunnel failed, response 403",
			 "Received HTTP code 403 from proxy after CONNECT",
			 "*Tunnel connection failed: 403", "Proxy tunneling failed: Forbidden",
			 "*Proxy response (403) !== 200 when HTTP Tunneling",
			 "*Unable to tunnel through proxy. Proxy returns \"HTTP/1.1 403",
			 "Could not resolve host: ", "Could not resolve hostname ",
			 "Temporary failure in name resolution", "Temporary failure resolving '",
			 "unable to resolve host address ", "getaddrinfo EAI_AGAIN ",
			 "getaddrinfo ENOTFOUND ", "dial tcp: lookup * on *:53: ",
			 "*java.net.UnknownHostException: ", "Network is unreachable",
			 "connect ENETUNREACH "),
		.cause =
			"A role has no network and no DNS. It reaches the allowed domains only, through "
			"a proxy that resolves names for it.",
		.fix = "For packages, give `--registries`. Allow any other host with `--allow-domain HOST`.",
		.notes =
			"`git agent show` lists the refused hosts. If the host is allowed already, the "
			"program ignores `https_proxy`: give it that value in its own setting. "
			"A mirror that is set in `/etc/pip.conf` or `/etc/npmrc` is not used, as such files can hold "
			"passwords and are hidden; show them with `--allow-read`.",
		.yields_to = "gh-auth",
		.checked = true,
	},
	{
		.id = "tool-missing",
		.title = "A program is not visible",
		SYMPTOMS("*: command not found$", "*sh: #: *: not found$", "./*: #: *: not found$",
			 "/*: #: *: not found$",
			 "zsh*: command not found: ", "env: *: No such file or directory",
			 "make*: * [*] Error 127", "*: bad interpreter: No such file or directory",
			 "*: cannot execute: required file not found",
			 "error while loading shared libraries: "),
		.cause = "The program is not installed, or it lies outside what a role sees: the "
			 "system's folders and the toolchains on `PATH`.",
		.fix = "Put its folder on `PATH` before the run, show it with `--allow-read PATH`, or "
		       "install it in `setup`.",
		.notes =
			"Ignored files of your checkout, such as `node_modules` and `.venv`, are not in "
			"the worktree. Shell aliases and functions are not there either.",
		.checked = true,
	},
	{
		.id = "variable-missing",
		.title = "A variable is not set",
		SYMPTOMS("*: #: *: parameter not set$", "*: parameter null or not set$",
			 "*: #: *: parameter not set or null$", "*: unbound variable$",
			 "File \"<frozen os>\", line #, in __getitem__", "JAVA_HOME is not set",
			 "environment variable `*` not defined"),
		.cause = "A role starts with a clean environment, as variables often hold secrets.",
		.fix = "Pass it with `--env NAME`, or list it in `host.env`.",
		.notes =
			"Do not pass a model's key. A role with `agent` or `model` gets a stand-in, and "
			"the gateway adds the real one.",
		.checked = true,
	},
	{
		.id = "no-gpu",
		.title = "There is no GPU",
		SYMPTOMS(
			"NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver",
			"Found no NVIDIA driver on your system", "No CUDA GPUs are available",
			"no CUDA-capable device is detected", "No HIP GPUs are available",
			"Unable to open /dev/kfd read-write",
			"No such file or directory: '/dev/dri/",
			"*/dev/dri*: No such file or directory",
			"*/dev/nvidia*: No such file or directory"),
		.cause = "The sandbox's `/dev` has only the basic devices.",
		.fix = "List the device nodes in `host.devices`, such as `/dev/dri` or each "
		       "`/dev/nvidia*`.",
		.notes =
			"CUDA needs `/dev/nvidiactl`, `/dev/nvidia-uvm` and `/dev/nvidia0`; ROCm needs "
			"`/dev/kfd` and `/dev/dri`. A device exposes its kernel driver to the role.",
		.checked = true,
	},
	{
		.id = "nested-sandbox",
		.title = "A sandbox cannot start inside this one",
		SYMPTOMS("bwrap: No permissions to creat* new namespace",
			 "bwrap: Creating new namespace failed",
			 "unshare: unshare failed: ", "cannot clone: No space left on device",
			 "*No usable sandbox!", "Failed to move to new namespace: "),
		.cause =
			"A role cannot make namespaces, which an agent's or a browser's own sandbox "
			"needs.",
		.fix = "Switch the inner sandbox off (`codex -s danger-full-access`, `chromium "
		       "--no-sandbox`); the outer one still holds.",
		.notes = "The presets of `--agent` do this already. If bubblewrap says this "
			 "outside a role, see `userns-refused`.",
		.yields_to = "userns-refused",
	},
	{
		.id = "userns-refused",
		.title = "The system refuses user namespaces",
		SYMPTOMS("bwrap: setting up uid map: Permission denied",
			 "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted",
			 "cannot start the sandbox (bubblewrap): bwrap: No permissions to creat",
			 "cannot start the sandbox (bubblewrap): bwrap: Creating new namespace",
			 "bwrap: Can't mount proc on *: Operation not permitted"),
		.cause =
			"bubblewrap needs unprivileged user namespaces. AppArmor (Ubuntu 24.04), a "
			"sysctl or a container's seccomp profile can refuse them.",
		.fix = "Give bwrap an AppArmor profile with `userns`, raise `user.max_user_namespaces`, "
		       "or let the container make namespaces.",
		.notes =
			"`contrib/allow-bubblewrap` installs the profile. Older Debian kernels need "
			"`kernel.unprivileged_userns_clone=1`. Docker needs `--security-opt` with "
			"`seccomp=unconfined`, `apparmor=unconfined` and `systempaths=unconfined`.",
	},
	{
		.id = "firejail-unconfined",
		.title = "firejail would run the command unconfined",
		SYMPTOMS("*(firejail does nothing inside a container",
			 "an existing sandbox was detected"),
		.cause =
			"In a container or another pid namespace, firejail runs its command without "
			"any confinement, and succeeds.",
		.fix = "Use `--sandbox bubblewrap`, or run outside the container.",
		.notes =
			"The confinement is proven from inside before a role starts, so nothing has "
			"run.",
	},
	{
		.id = "unconfined",
		.title = "The confinement does not hold",
		SYMPTOMS("the command would run unconfined: "),
		.cause = "The sandbox started, but something that should be out of reach is not. "
			 "Extra arguments or a wrapper script can undo a mount or a namespace.",
		.fix = "Remove `sandbox.extra_args` and any wrapper, or choose the other back end "
		       "with `--sandbox`.",
		.notes = "With `--sandbox none` nothing is confined, and `doctor` shows that.",
		.yields_to = "firejail-unconfined",
	},
	{
		.id = "no-overlay",
		.title = "Overlay worktrees are not available",
		SYMPTOMS("bubblewrap cannot mount overlays from ", "cannot mount an overlay at ",
			 "bwrap: Unknown option --overlay", "bwrap: Unknown option --tmp-overlay",
			 "bwrap: Can't make overlay mount"),
		.cause = "Overlays need bubblewrap, Linux 5.11, and a cache folder on a file "
			 "system that can be a layer, which NFS and overlayfs cannot.",
		.fix = "Use `--worktree checkout`, or point `XDG_CACHE_HOME` at a "
		       "local disk.",
		.notes =
			"Unless you ask for overlays, a run falls back to checkouts by itself. Results "
			"are the same; large repositories start more slowly. Where AppArmor keeps "
			"the right to mount from the sandbox, overlays also need bubblewrap 0.11.",
		.checked = true,
	},
	{
		.id = "cluster-job",
		.title = "Slurm starts no job, or the job finds no git agent",
		SYMPTOMS("Slurm started no worker: ", "Slurm's 'srun' is not on PATH"),
		.cause =
			"This machine cannot submit jobs, the cluster refuses what `launcher` asks "
			"for, or the node has no `git-agent` at the coordinator's path.",
		.fix = "Try `git agent doctor --cluster`; mend `launcher` in the manifest, or set "
		       "`agent.nodeProgram` to the program's path on a node.",
		.notes = "The rest of the message is Slurm's own. `doctor` waits 30 seconds for a "
			 "node, so it also fails on a cluster that is merely full.",
	},
	{
		.id = "node-version",
		.title = "A node has another version of git agent",
		SYMPTOMS("node '*' has git agent * and this machine "),
		.cause =
			"A coordinator and its workers must be of one version, as they enforce the "
			"same settings.",
		.fix = "Install the same version on both, or point `agent.nodeProgram` at it.",
		.notes = "`doctor --cluster` asks one node; others may differ.",
	},
	{},
};

const struct catalog_entry *catalog_find(const char *id)
{
	catalog_for_each(entry)
		if (!strcmp(entry->id, id))
			return entry;
	return NULL;
}
