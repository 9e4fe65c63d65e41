/* Whether the grants are approved, and whether they give away more than they seem to. */
#include "git-agent/checks/verify.h"
#include "git-agent/config/trust.h"
#include "lib/path.h"
#include "lib/secrets.h"

static void check_trust(const struct verifier *verifier)
{
	const struct settings *settings = verifier->settings;

	if (!trust_is_given(settings, verifier->repo))
		verifier_report(
			verifier, CHECK_FAIL,
			"%s has grants that are not approved; 'git agent trust --show' lists them",
			settings->source);
	else if (settings->grants.reach.needed || settings->grants.spending.needed)
		verifier_report(verifier, CHECK_PASS, "the grants in %s are approved",
				settings->source);
}

static void check_rules(const struct verifier *verifier, const char *whom,
			const struct strvec *rules)
{
	strvec_for_each(rule, rules) {
		const char *domain = after_prefix(rule, "*.");

		if (*rule == '*' && !(domain && strchr(domain, '.')))
			verifier_report(verifier, CHECK_WARN,
					"'%s' lets %s send the repository to a host of anyone's",
					rule, whom);
	}
}

static void check_role_domains(const struct verifier *verifier, enum role_kind kind,
			       const struct role_def *def)
{
	AUTO_FREE char *whom = xasprintf("the %s", role_name(kind));

	AUTO(strvec) hosts = {};

	role_list_hosts(&hosts, def, &(struct role_config){});
	/* The set-up gets such a rule only with the base's own code. */
	if (kind != ROLE_SETUP)
		check_rules(verifier, whom, &hosts);
}

static void check_domains(const struct verifier *verifier)
{
	AUTO(strvec) hosts = {};

	role_list_hosts(&hosts, &(struct role_def){}, &verifier->settings->config);
	check_rules(verifier, "every role", &hosts);
	verifier_each_role(verifier, check_role_domains);
}

/* The caller frees it. */
static char *resolve(const char *path)
{
	char *expanded = path_expand_home(path), *real = realpath(expanded, NULL);

	if (!real)
		return expanded;
	free(expanded);
	return real;
}

/* Whether `granted` names the place or a part of it, or holds a place that exists. */
static bool exposes(const char *granted, const char *place)
{
	AUTO_FREE char *outer = resolve(granted);
	AUTO_FREE char *inner = resolve(place);

	return path_is_within(outer, inner) ||
	       (path_is_within(inner, outer) && !access(inner, F_OK));
}

/* Adds the words that may be paths, such as the value in --whitelist=/x. */
static void add_granted(struct strvec *paths, const struct role_config *config)
{
	strvec_extend(paths, &config->host_read);
	strvec_extend(paths, &config->host_devices);
	strvec_for_each(argument, &config->sandbox_args) {
		const char *equals = strchr(argument, '='), *path = equals ? equals + 1 : argument;

		if ((*path == '/' || *path == '~') && !starts_with(argument, "--blacklist"))
			strvec_push(paths, path);
	}
}

/* `places` are paths between spaces; `one_more` may be NULL. */
static void check_places(const struct verifier *verifier, const char *places, const char *one_more,
			 const char *what)
{
	AUTO(strvec) granted = {};
	AUTO(strvec) list = {};

	add_granted(&granted, &verifier->settings->config);
	strvec_split(&list, places, " ");
	if (one_more && *one_more == '/')
		strvec_push(&list, one_more);
	strvec_for_each(path, &granted) {
		strvec_for_each(place, &list) {
			if (exposes(path, place)) {
				verifier_report(verifier, CHECK_WARN,
						"granting '%s' exposes %s (%s)", path, what, place);
				break;
			}
		}
	}
}

static void check_ssh(const struct verifier *verifier)
{
	check_places(verifier, "~/.ssh", getenv("SSH_AUTH_SOCK"), "your SSH keys");
}

static void check_signing(const struct verifier *verifier)
{
	check_places(verifier, "~/.gnupg", getenv("GNUPGHOME"), "your signing keys");
}

static void check_sockets(const struct verifier *verifier)
{
	check_places(verifier,
		     "/run/docker.sock /var/run/docker.sock /run/podman /run/containerd /run/dbus "
		     "/run/user ~/.docker/run ~/.docker/desktop",
		     getenv("XDG_RUNTIME_DIR"), "a socket that leads out of the sandbox");
}

static bool is_forge_token(const char *name)
{
	return (starts_with(name, "GH_") || starts_with(name, "GITHUB_") ||
		starts_with(name, "GITLAB_") || starts_with(name, "GITEA_")) &&
	       ends_with(name, "_TOKEN");
}

static void check_forge(const struct verifier *verifier)
{
	check_places(verifier, "~/.config/gh ~/.config/glab-cli", getenv("GH_CONFIG_DIR"),
		     "your forge login");
	strvec_for_each(name, &verifier->settings->config.host_env)
		if (is_forge_token(name))
			verifier_report(
				verifier, CHECK_WARN,
				"host.env gives every role %s; 'git agent publish' needs no token inside",
				name);
}

static void check_credentials(const struct verifier *verifier)
{
	check_places(
		verifier,
		"~/.aws ~/.azure ~/.config/gcloud ~/.kube ~/.netrc ~/.git-credentials ~/.npmrc "
		"~/.pypirc ~/.docker/config.json ~/.cargo/credentials.toml ~/.claude ~/.codex "
		"~/.gemini ~/.password-store",
		NULL, "credentials");
	strvec_for_each(name, &verifier->settings->config.host_env)
		if (secrets_is_secret_name(name) && !is_forge_token(name))
			verifier_report(verifier, CHECK_WARN,
					"host.env gives every role the secret %s", name);
}

static void check_home(const struct verifier *verifier)
{
	AUTO_FREE char *home = resolve("~");
	AUTO(strvec) granted = {};

	add_granted(&granted, &verifier->settings->config);
	strvec_for_each(path, &granted) {
		AUTO_FREE char *real = resolve(path);

		if (path_is_within(home, real))
			verifier_report(verifier, CHECK_WARN,
					"granting '%s' exposes your whole home folder", path);
	}
}

const struct static_check grant_checks[] = {
	{ "trust", NULL, check_trust, "nothing needs approval" },
	{ "domains", "domain-refused", check_domains, "no role may reach every host" },
	{ "home", NULL, check_home, "no grant exposes the whole home folder" },
	{ "ssh", "ssh-agent", check_ssh, "no grant exposes SSH keys" },
	{ "signing", "signing-key", check_signing, "no grant exposes signing keys" },
	{ "sockets", "container-socket", check_sockets,
	  "no grant exposes a container or session socket" },
	{ "forge", "gh-auth", check_forge, "no grant exposes a forge login" },
	{ "credentials", NULL, check_credentials, "no grant exposes other known credentials" },
	{},
};
