#include "git-agent/worker/lack.h"

#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"
#include "worktree/repo/paths.h"

#define OTHERS_MAX 20
#define SEPARATORS " \t'\"`:;,()[]{}<>=$\xe2\x80\x98\x99"
#define ABOUT_FILE                                                                            \
	"no such file|not found|can(no|')t (find|open|load)|could not (find|open|load|read)|" \
	"no module named|enoent|permission denied|does not exist|not installed"
#define ABOUT_VARIABLE "not set|unbound variable|not defined|keyerror|must be set|is required"
#define ABOUT_PORT "refused|(could not|couldn't|failed to|cannot) connect"
#define ABOUT_PROXY \
	"(tunnel|proxy|error).*(403|forbidden)|403.*(tunnel|proxy)|not an allowed domain"

/* Build products in the user's checkout do not count, as the base may well fail to make them. */
static bool is_installed_in_checkout(const char *top, const char *path)
{
	AUTO_FREE char *first = xasprintf("%.*s/pyvenv.cfg", (int)strcspn(path, "/"), path);

	return strstr(path, "node_modules") || starts_with(path_name(path), ".env") ||
	       folder_has(top, first);
}

/* Gives the caller where the host has a path that the role missed, or NULL. */
static char *find_on_host(const struct footstep *step, const struct repo *repo)
{
	const char *top = repo->top;
	AUTO_FREE char *folder = path_parent(step->path), *path = NULL;

	if (step->uses != USE_MISSED || !strcmp(folder, "/tmp") || !strcmp(folder, "/var/tmp"))
		return NULL;
	if (footstep_is_outside(step))
		path = worktree_find_neighbour(repo, step->path) ?: path_expand_home(step->path);
	else if (top && is_installed_in_checkout(top, step->path))
		path = path_join(top, step->path);
	return path && !access(path, R_OK) ? steal(path) : NULL;
}

/* Whether a word of an error message means the missed path, or a package in that folder. */
static bool names(const char *word, const struct footstep *step, const char *on_host)
{
	const char *missed = step->path + starts_with(step->path, "~/"), *name = path_name(missed);
	struct stat st;

	if (strchr(word, '/') &&
	    (ends_with(word, missed) || ends_with(on_host, word + strspn(word, ".~"))))
		return true;
	if (!strcmp(name, "node_modules") || !strcmp(name, "site-packages")) {
		AUTO_FREE char *module = xasprintf("%s.py", word);

		return !strchr("./", *word) &&
		       (folder_has(on_host, word) || folder_has(on_host, module));
	}
	return !strcmp(word, name) && !stat(on_host, &st) && S_ISREG(st.st_mode) &&
	       (st.st_mode & S_IXUSR || strchr(name, '.'));
}

/* Appends the words of those lines that match `pattern`. */
static void list_words(struct strvec *words, const struct strvec *lines, const char *pattern)
{
	strvec_for_each(line, lines)
		if (text_count_matches(line, pattern))
			strvec_split(words, line, SEPARATORS);
	strvec_sort(words);
}

static void add(struct lacks *lacks, bool named, char *sentence)
{
	struct strvec *list = named ? &lacks->named : &lacks->others;

	if (strvec_has(&lacks->named, sentence) || strvec_has(list, sentence) ||
	    (!named && list->nr == OTHERS_MAX))
		free(sentence);
	else
		strvec_push_owned(list, sentence);
}

/* A file of a neighbouring project is of no use without the rest of it. */
static void widen_to_neighbour(char *path, const char *top)
{
	AUTO_FREE char *above = path_parent(top ?: "/");
	char *name = path + MIN(strlen(above) + 1, strlen(path));

	/* Unless it is the home folder that lies beside the checkout. */
	if (path_is_within(path, path_home()) && !path_is_within(above, path_home()))
		return;
	if (strcmp(above, "/") != 0 && path_is_within(path, above) && strcmp(path, above) != 0 &&
	    *name != '.')
		name[strcspn(name, "/")] = '\0';
}

/* Not what every program looks for on its way up from the checkout, or what would be no help. */
static bool could_matter(const char *path, const char *top)
{
	return !(top && (path_is_within(top, path) || path_is_within(path, top))) &&
	       !text_count_matches(
		       path,
		       "^/(proc|sys|dev|run|var/run|etc)/|/\\.(git|gitconfig|cache|config|local)$");
}

static void find_files(struct lacks *out, const struct footprint *footprint,
		       const struct strvec *lines, const struct repo *repo)
{
	const char *top = repo->top;
	AUTO(strvec) words = {};

	list_words(&words, lines, ABOUT_FILE);
	footprint_for_each(step, footprint) {
		AUTO_FREE char *path = find_on_host(step, repo);
		const char *verb;
		bool named = false;

		for (size_t i = 0; path && !named && i < words.nr; i++)
			named = names(words.v[i], step, path);
		verb = named ? "needs" : "looked for";
		if (path && !footstep_is_outside(step)) {
			add(out, named,
			    xasprintf(
				    "it %s '%s', which is in your checkout but in no commit; make it with --setup, or name it in .worktreeinclude",
				    verb, step->path));
		} else if (path && (named || could_matter(path, top))) {
			widen_to_neighbour(path, top);
			add(out, named,
			    xasprintf(
				    "it %s '%s', which roles cannot see; show it with --allow-read",
				    verb, path));
		}
	}
}

static void find_variables(struct lacks *out, const struct strvec *lines,
			   const struct strvec *granted)
{
	AUTO(strvec) words = {};

	list_words(&words, lines, ABOUT_VARIABLE);
	strvec_for_each(word, &words)
		if (strlen(word) > 2 && getenv(word) && !sandbox_has_variable(word) &&
		    !strvec_has(granted, word))
			add(out, true,
			    xasprintf(
				    "it needs the variable %s, which roles do not get; pass it with --env %s",
				    word, word));
}

/* Many tools try to reach their makers, and only warn if they cannot. */
static void find_hosts(struct lacks *out, json_object *actions, const struct strvec *lines)
{
	AUTO(strvec) seen = {};

	json_for_each(action, actions) {
		const char *reason = json_get_text(action, "reason");
		AUTO_FREE char *host = xstrndup(reason, strcspn(reason, ": "));
		bool named = false;

		if (!json_get(action, "url") ||
		    !text_equal(json_get_string(action, "rule"), "network") ||
		    !text_equal(json_get_string(action, "effect"), effect_name(EFFECT_DENY)) ||
		    strvec_has(&seen, reason))
			continue;
		strvec_push(&seen, reason);
		strvec_for_each(line, lines)
			named = named ||
				(!strcasestr(line, "warn") &&
				 text_count_matches(line, strstr(line, host)
								  ? "err|fail|403|forbidden"
								  : ABOUT_PROXY));
		add(out, named, xstrdup(reason));
	}
}

/* By the kernel's list, where a port is in hex and the state 0A is listening. */
static bool is_listened_on(long port)
{
	AUTO_FREE char *pattern = xasprintf("^ *[0-9]+: [0-9A-F]+:%04lX [0-9A-F:]+ 0A ", port);
	AUTO(strbuf) sockets = {};
	AUTO(error) err = {};

	error_ignore(file_read(&sockets, AT_FDCWD, "/proc/net/tcp", 64 * MIB, &err), &err);
	error_ignore(file_read(&sockets, AT_FDCWD, "/proc/net/tcp6", 64 * MIB, &err), &err);
	return text_count_matches(strbuf_str(&sockets), pattern);
}

static void find_ports(struct lacks *out, const struct strvec *lines, const struct ports *granted)
{
	AUTO(strvec) words = {};

	list_words(&words, lines, ABOUT_PORT);
	for (size_t i = 0; i < words.nr; i++) {
		char *end;
		long port = strtol(words.v[i], &end, 10);
		bool is_new = !*end && port >= PORT_LOWEST &&
			      (!i || strcmp(words.v[i], words.v[i - 1]) != 0);

		for (size_t j = 0; j < granted->nr; j++)
			is_new &= granted->v[j] != port;
		if (is_new && is_listened_on(port))
			add(out, true,
			    xasprintf(
				    "it needs port %ld of this machine; allow that with --allow-port %ld",
				    port, port));
	}
}

void lacks_find(struct lacks *out, const struct role_result *role, const struct worker *worker)
{
	const struct role_config *config = &worker->settings->config;
	AUTO(strvec) lines = {};

	if (role->end != ROLE_PASSED)
		strvec_split(&lines, text_tail(strbuf_str(&role->log), 64 * KIB), "\r\n");
	find_files(out, &role->footprint, &lines, worker->place->repo);
	find_variables(out, &lines, &config->host_env);
	find_hosts(out, role->actions, &lines);
	if (worker->place->backend->provides.confinement)
		find_ports(out, &lines, &config->host_ports);
}

void lacks_release(struct lacks *lacks)
{
	strvec_release(&lacks->named);
	strvec_release(&lacks->others);
}

char *lack_find(const struct role_result *role, const struct worker *worker)
{
	AUTO(lacks) lacks = {};

	lacks_find(&lacks, role, worker);
	return lacks.named.nr ? xstrdup(lacks.named.v[0]) : NULL;
}
