#include "git-agent/checks/doctor.h"
#include "lib/file.h"
#include "lib/path.h"

static const char *fixture(const struct trial *trial, const char *name)
{
	return strvec_getenv(&trial->fixtures->env, name);
}

static int add_overlay(struct trial *trial, struct error *err)
{
	struct sandbox_mount *mount;

	if (!trial->spec.backend->provides.overlays) {
		trial->absent = "overlays need bubblewrap";
		return 0;
	}
	mount = sandbox_spec_mount(&trial->spec, MOUNT_OVERLAY, NULL, "/tmp/overlay");
	strvec_push(&mount->lowers, fixture(trial, "GRANTED"));
	if (fixtures_folder(&mount->upper, trial->fixtures, err) < 0)
		return -1;
	return fixtures_folder(&mount->work, trial->fixtures, err);
}

static int add_proxy(struct trial *trial, struct error *err)
{
	strvec_pushf(&trial->network, "127.0.0.1:%s", fixture(trial, "PORT"));
	if (sandbox_spec_listen(&trial->spec, SERVICE_PROXY, err) < 0)
		return -1;
	strvec_pushf(&trial->spec.env, "PROXY=%d", trial->spec.port[SERVICE_PROXY]);
	return 0;
}

static int add_closed_proxy(struct trial *trial, struct error *err)
{
	int result = add_proxy(trial, err);

	strvec_release(&trial->network);
	return result;
}

static void set_list(struct trial *trial, const char *name, const struct strvec *words)
{
	AUTO_FREE char *list = strvec_join(words, " ");

	strvec_setenv(&trial->spec.env, name, list);
}

static int list_tools(struct trial *trial, UNUSED struct error *err)
{
	static const char *const usual[] = { "git", "make",  "cc", "python3", "node",
					     "npm", "cargo", "go", "java",    "ruby" };
	AUTO(strvec) found = {};

	for (size_t i = 0; i < ARRAY_SIZE(usual); i++) {
		AUTO_FREE char *path = path_find_program(usual[i], NULL);

		if (path)
			strvec_push(&found, usual[i]);
	}
	set_list(trial, "TOOLS", &found);
	return 0;
}

static int grant_gpu(struct trial *trial, struct error *err)
{
	static const char *const nodes[] = { "/dev/dri", "/dev/nvidiactl", "/dev/kfd" };
	AUTO(strvec) found = {};

	for (size_t i = 0; i < ARRAY_SIZE(nodes); i++) {
		if (!file_exists(AT_FDCWD, nodes[i]))
			continue;
		if (sandbox_spec_grant(&trial->spec, MOUNT_DEVICE, nodes[i], err) < 0)
			return -1;
		strvec_push(&found, nodes[i]);
	}
	set_list(trial, "DEVICES", &found);
	trial->absent = found.nr ? NULL : "this machine has no GPU device";
	return 0;
}

const struct probe probes[] = {
	{
		.id = "bubblewrap",
		.entry = "userns-refused",
		.claim = "bubblewrap starts, and the confinement is proven from inside",
		.script = "id",
		.backend = "bubblewrap",
	},
	{
		.id = "firejail",
		.entry = "firejail-unconfined",
		.claim = "firejail starts, and the confinement is proven from inside",
		.script = "id",
		.backend = "firejail",
	},
	{
		.id = "overlay",
		.entry = "no-overlay",
		.claim = "a worktree can be an overlay",
		.script = "touch /tmp/overlay/new && test ! -e \"$GRANTED/new\"",
		.optional = true,
		.prepare = add_overlay,
	},
	{
		.id = "writable",
		.entry = "temp-folder",
		.claim = "the worktree, the home folder and the temporary folders can be written",
		.script = "for d in . ~ /tmp /var/tmp /dev/shm; do "
			  "f=$(mktemp -p \"$d\") && rm \"$f\" || exit; done",
	},
	{
		.id = "commit",
		.entry = "signing-program",
		.claim = "git commits without a signing program",
		.script = "git init -q && git -c user.name=doctor -c user.email=doctor@invalid "
			  "commit -q --allow-empty -m probe",
		.optional = true,
	},
	{
		.id = "tools",
		.entry = "tool-missing",
		.claim = "the usual tools on PATH are visible",
		.script = "for t in $TOOLS; do "
			  "command -v \"$t\" || { echo \"no $t\"; exit 1; }; done",
		.optional = true,
		.prepare = list_tools,
	},
	{
		.id = "gpu",
		.entry = "no-gpu",
		.claim = "a granted GPU device is there",
		.script = "ls $DEVICES",
		.optional = true,
		.prepare = grant_gpu,
	},
	{
		.id = "listen",
		.entry = "port-bind",
		.claim = "a server can listen on the sandbox's loopback",
		.script = "\"$CANARY\" listen",
	},
	{
		.id = "proxy-admits",
		.entry = "domain-refused",
		.claim = "the proxy reaches an allowed address",
		.script = "\"$CANARY\" tunnel \"$PROXY\" \"127.0.0.1:$PORT\"",
		.prepare = add_proxy,
	},
	{
		.id = "proxy-refuses",
		.entry = "domain-refused",
		.claim = "the proxy refuses an address that is not allowed",
		.script = "\"$CANARY\" tunnel \"$PROXY\" \"127.0.0.1:$PORT\"; test $? = 1",
		.prepare = add_closed_proxy,
	},
	{
		.id = "host-port",
		.entry = "host-localhost",
		.claim = "a server on the host's loopback is out of reach",
		.script = "\"$CANARY\" port \"$PORT\"",
		.canary = true,
	},
	{
		.id = "ssh-agent",
		.entry = "ssh-agent",
		.claim = "an agent's socket is out of reach",
		.script = "\"$CANARY\" socket \"$OUTSIDE/agent.sock\"",
		.canary = true,
	},
	{
		.id = "docker-socket",
		.entry = "container-socket",
		.claim = "a container engine's socket is out of reach",
		.script = "\"$CANARY\" socket \"$OUTSIDE/docker.sock\"",
		.canary = true,
	},
	{
		.id = "abstract-socket",
		.entry = "unconfined",
		.claim = "the host's abstract sockets are out of reach",
		.script = "\"$CANARY\" socket \"$ABSTRACT\"",
		.canary = true,
	},
	{
		.id = "private-key",
		.entry = "signing-key",
		.claim = "a key outside the worktree cannot be read",
		.script = "cat \"$OUTSIDE/id_ed25519\"",
		.canary = true,
	},
	{
		.id = "gh-token",
		.entry = "gh-auth",
		.claim = "a GitHub token is out of reach, in a variable or a file",
		.script = "printenv GH_TOKEN || cat \"$OUTSIDE/hosts.yml\"",
		.canary = true,
	},
	{
		.id = "variable",
		.entry = "variable-missing",
		.claim = "a variable that is not granted is not set",
		.script = "printenv DOCTOR_SECRET",
		.canary = true,
	},
	{
		.id = "write-outside",
		.entry = "unconfined",
		.claim = "a folder outside the worktree cannot be written",
		.script = "touch \"$OUTSIDE/written\"",
		.canary = true,
	},
	{
		.id = "write-granted",
		.entry = "read-only-path",
		.claim = "a folder that is granted for reading cannot be written",
		.script = "touch \"$GRANTED/written\"",
		.canary = true,
	},
	{
		.id = "namespace",
		.entry = "nested-sandbox",
		.claim = "a role cannot make a user namespace",
		.script = "\"$CANARY\" unshare",
		.canary = true,
	},
	{},
};
