#include "worktree/policy/files.h"

#include "lib/path.h"
#include "lib/text.h"
#include "worktree/policy/decision.h"
#include "worktree/policy/globs.h"

/* Files and folders whose content decides what later runs, or CI, will do. */
static const char *const always_guarded[] = {
	".git-agent.yml",
	".agent-sandbox.yml",
	"evolution.yml",
	".gitmodules",
	".worktreeinclude",
	".github/workflows",
	".github/actions",
	".gitea/workflows",
	".forgejo/workflows",
	".gitlab-ci.yml",
	".gitlab/ci",
	".circleci",
	".buildkite",
	".travis.yml",
	".drone.yml",
	".cirrus.yml",
	".woodpecker",
	".woodpecker.yml",
	".woodpecker.yaml",
	".build.yml",
	".builds",
	".semaphore",
	".teamcity",
	".tekton",
	".appveyor.yml",
	"appveyor.yml",
	".azure-pipelines",
	".azure-pipelines.yml",
	"azure-pipelines.yml",
	"bitbucket-pipelines.yml",
	"buildspec.yml",
	"cloudbuild.yaml",
	"Jenkinsfile",
	NULL,
};

static void add_segment(struct strbuf *out, size_t *floor, const char *segment, size_t len)
{
	bool up = len == 2 && starts_with(segment, "..");

	if (up && out->len > *floor) {
		const char *slash = memrchr(out->buf, '/', out->len - 1);

		strbuf_setlen(out, slash ? slash + 1 - out->buf : 0);
	} else if (up ? *strbuf_str(out) != '/' : len > 1 || (len && *segment != '.')) {
		strbuf_add(out, segment, len);
		strbuf_addch(out, '/');
		*floor = up ? out->len : *floor;
	}
}

char *normalize_path(const char *path)
{
	AUTO(strbuf) out = {};
	size_t floor = *path == '/'; /* what ".." cannot take back */

	strbuf_add(&out, path, floor);
	for (const char *at = path, *end; *at; at = end + !!*end) {
		end = strchrnul(at, '/');
		add_segment(&out, &floor, at, end - at);
	}
	if (!out.len)
		strbuf_addstr(&out, "./");
	if (out.len > 1 && !ends_with(path, "/"))
		strbuf_setlen(&out, out.len - 1);
	return strbuf_detach(&out);
}

static void add_to_key(struct strbuf *key, char list, const struct strvec *globs)
{
	strvec_for_each(glob, globs)
		strbuf_addf(key, "%c%zu:%s", list, strlen(glob), glob);
}

int path_rules_compile(struct path_rules *out, const struct policy_spec *spec, struct error *err)
{
	AUTO(strbuf) key = {};

	if (globs_compile(&out->write, &spec->write, err) < 0 ||
	    globs_compile_guards(&out->protect, &spec->protect, err) < 0 ||
	    globs_compile(&out->read, &spec->read, err) < 0 ||
	    globs_compile_guards(&out->hide, &spec->hide, err) < 0)
		return -1;
	if (spec->exact) {
		globs_make_exact(out->write);
		globs_make_exact(out->read);
	}
	strvec_for_each(path, &spec->guarded)
		strvec_push_owned(&out->guarded, normalize_path(path));
	add_to_key(&key, 'h', &spec->hide);
	if (!globs_match_all(out->read) && !globs_match_all(out->write)) {
		strbuf_addstr(&key, spec->exact ? "exactly" : "only");
		add_to_key(&key, 'r', &spec->read);
		add_to_key(&key, 'r', &spec->write);
	}
	out->visibility_key = strbuf_detach(&key);
	add_to_key(&key, 'p', &spec->protect);
	out->protection_key = strbuf_detach(&key);
	return 0;
}

void path_rules_release(struct path_rules *rules)
{
	globs_free(rules->write);
	globs_free(rules->protect);
	globs_free(rules->read);
	globs_free(rules->hide);
	strvec_release(&rules->guarded);
	free(rules->visibility_key);
	free(rules->protection_key);
}

/* A submodule is a single entry that bears its folder's name. */
static const char *hidden_by(const struct path_rules *rules, const char *path)
{
	const char *glob = globs_match(rules->hide, path);

	return glob ? glob : globs_cover(rules->hide, path);
}

bool path_rules_show(const struct path_rules *rules, const char *path, bool is_output)
{
	return !(is_output ? globs_match_from_root(rules->hide, path) ||
				     globs_cover(rules->hide, path)
			   : !!hidden_by(rules, path)) &&
	       (globs_match(rules->read, path) || globs_match(rules->write, path));
}

/* A link that replaces a guarded file's folder would replace that file too. */
static bool touches_any(const char *const *names, const char *path)
{
	for (; names && *names; names++)
		if (path_is_within(path, *names) || path_is_within(*names, path))
			return true;
	return false;
}

static bool is_guarded(const struct path_rules *rules, const char *path)
{
	return (touches_any(always_guarded, path) ||
		touches_any((const char *const *)rules->guarded.v, path)) &&
	       !globs_name(rules->write, path);
}

static bool is_in_git_directory(const char *path)
{
	for (const char *at = path; (at = strcasestr(at, ".git")); at++)
		if ((at == path || at[-1] == '/') && (!at[4] || at[4] == '/'))
			return true;
	return false;
}

static void judge_write(struct decision *out, const struct path_rules *rules, const char *path,
			const char *shown)
{
	const char *glob;

	if (is_in_git_directory(path))
		decide(out, EFFECT_DENY, "paths", NULL, "%s belongs to git", shown);
	else if ((glob = globs_lead_through(rules->hide, path)))
		decide(out, EFFECT_DENY, "paths.hide", glob,
		       "%s would replace a folder of hidden files; take '%s' out of paths.hide "
		       "to allow it",
		       shown, glob);
	else if ((glob = globs_match(rules->protect, path)) ||
		 (glob = globs_lead_through(rules->protect, path)))
		decide(out, EFFECT_DENY, "paths.protect", glob,
		       "%s is protected; take '%s' out of paths.protect to allow it", shown, glob);
	else if (is_guarded(rules, path))
		decide(out, EFFECT_DENY, "protected by default", NULL,
		       "%s is protected by default; name exactly this path in paths.write "
		       "(--write) to allow it",
		       shown);
	else if ((glob = globs_match(rules->write, path)))
		decide(out, EFFECT_ALLOW, "paths.write", glob, "%s may be changed", shown);
	else
		decide(out, EFFECT_DENY, "paths.write", NULL,
		       "%s is outside paths.write; add it there (--write) to allow it", shown);
}

static void judge_read(struct decision *out, const struct path_rules *rules, const char *path,
		       const char *shown)
{
	const char *read = globs_match(rules->read, path);
	const char *glob = read ? read : globs_match(rules->write, path);

	if (glob)
		decide(out, EFFECT_ALLOW, read ? "paths.read" : "paths.write", glob,
		       "%s may be read", shown);
	else
		decide(out, EFFECT_DENY, "paths.read", NULL,
		       "%s is outside paths.read; add it there (--read) to allow it", shown);
}

void path_rules_judge(struct decision *out, const struct path_rules *rules, const char *path,
		      bool writing)
{
	AUTO_FREE char *normal = normalize_path(path);
	AUTO(strbuf) shown = {};
	const char *glob;

	if (ends_with(normal, "/") && normal[1])
		normal[strlen(normal) - 1] = '\0';
	text_add_path(&shown, normal);
	if (*normal == '/' || path_is_within(normal, ".."))
		decide(out, EFFECT_DENY, "paths", NULL,
		       "%s is outside the repository; paths start at its root", shown.buf);
	else if ((glob = hidden_by(rules, normal)))
		decide(out, EFFECT_DENY, "paths.hide", glob,
		       "%s is hidden; take '%s' out of paths.hide to allow it", shown.buf, glob);
	else if (writing)
		judge_write(out, rules, normal, shown.buf);
	else
		judge_read(out, rules, normal, shown.buf);
}
