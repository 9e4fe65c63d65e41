/* How a project titles its commits: "type(scope): subject", "area: subject", or neither. */
#include "git-agent/worker/message.h"

#include "lib/text.h"
#include "worktree/repo/change.h"

#define COMMITS_MAX 100
#define SUBJECTS_MAX 20
#define SUBJECTS_MIN 3 /* fewer show no habit */
#define PATHS_MAX 1000
#define LABEL_MAX 32

enum style {
	STYLE_PLAIN,
	STYLE_AREA,
	STYLE_CONVENTIONAL
};

/* A change has the first type that all of its paths fit, or else the first that its verb does. */
static const struct type {
	const char *name, *paths, *verbs;
} types[] = {
	{ "ci", "\\.(github/workflows/|gitlab-ci|circleci/|ci/).*" },
	{ "test", "(.*/)?(tests?|__tests__|spec)/.*|.*[._](test|spec)\\.[a-z]+", "test" },
	{ "docs", "docs?/.*|.*\\.(md|rst|adoc)|(.*/)?README", "document" },
	{ "build", "(.*/)?(Makefile|CMakeLists\\.txt|pom\\.xml|go\\.(mod|sum)|Cargo\\.toml|"
		   "pyproject\\.toml|package\\.json|[^/]*[.-]lock(\\.json|\\.yaml)?)" },
	{ "fix", NULL, "fix|correct|repair|resolve|handle|prevent|avoid|stop" },
	{ "feat", NULL, "add|implement|support|introduce|allow" },
	{ "perf", NULL, "speed|optimi[sz]e" },
	{ "refactor", NULL, "refactor|rename|simplify|extract|move|split" },
	{ "style", NULL, "format|reformat" },
	{ "revert", NULL, "revert" },
	{ "chore" },
};

/* The parts of "label(scope)!: text". With no prefix, `label` is empty. */
struct title {
	char label[LABEL_MAX + 1], scope[LABEL_MAX + 1];
	const char *text;
};

static const char *read_name(char name[LABEL_MAX + 1], const char *text, const char *marks)
{
	for (size_t i = 0; i < LABEL_MAX && *text; i++) {
		if (!isalnum((unsigned char)*text) && !strchr(marks, *text))
			break;
		name[i] = *text++;
	}
	return text;
}

static struct title read_title(const char *subject)
{
	struct title title = {};
	const char *at = read_name(title.label, subject, "_./-");

	if (*at == '(' && *(at = read_name(title.scope, at + 1, "_./-@,* ")) == ')')
		at++;
	title.text = after_prefix(at + (*at == '!'), ": ");
	return title.text && *title.label ? title : (struct title){ .text = subject };
}

/* Our spelling of a type, or NULL if it is none. */
static const char *type_named(const char *label)
{
	for (size_t i = 0; i < ARRAY_SIZE(types); i++)
		if (!strcasecmp(label, types[i].name))
			return types[i].name;
	return NULL;
}

static enum style style_of(const struct convention *convention)
{
	size_t all = convention->subjects.nr, typed = 0, labelled = 0;

	strvec_for_each(subject, &convention->subjects) {
		struct title title = read_title(subject);

		typed += text_equal(type_named(title.label), title.label);
		labelled += title.text != subject;
	}
	/* "docs" and "ci" are areas too, so most of the prefixes must be types. */
	if (convention->linted || (2 * labelled > all && 3 * typed >= 2 * labelled))
		return STYLE_CONVENTIONAL;
	return all >= SUBJECTS_MIN && 2 * labelled > all ? STYLE_AREA : STYLE_PLAIN;
}

static void read_subjects(struct strvec *subjects, struct repo *repo, struct oid id)
{
	AUTO(strvec) ours = {};
	AUTO(error) unreadable = {};

	for (int read = 0; read < COMMITS_MAX; read++) {
		AUTO(commit_info) commit = {};
		AUTO_FREE char *subject = NULL;

		if (subjects->nr == SUBJECTS_MAX || !object_is_stored(repo, &id) ||
		    repo_read_commit(&commit, repo, &id, &unreadable) < 0)
			return;
		subject = xstrndup(commit.message, strcspn(commit.message, "\n"));
		/* Bots that update dependencies have a style of their own. */
		if (commit.parents_nr < 2 && !strstr(subject, "(deps") &&
		    !starts_with(subject, "Bump ") && strcmp(subject, UNCOMMITTED_MESSAGE) != 0)
			strvec_push(strstr(commit.message, RUN_TRAILER) ? &ours : subjects,
				    subject);
		if (!commit.parents_nr)
			return;
		/* Where every change is merged, the first parents are all merges. */
		id = commit.parents[commit.parents_nr - 1];
	}
	/* A long search has buried the project's commits under its own, which followed them. */
	strvec_extend(subjects, &ours);
}

static bool has_commitlint(struct repo *repo, const struct oid *commit)
{
	AUTO(changes) top = {};
	AUTO(error) unreadable = {};
	AUTO(strbuf) package = {};

	if (tree_list(&top, repo, commit, &unreadable) < 0)
		return false;
	for (const struct change *at = top.v; at && at < top.v + top.nr; at++)
		if (starts_with(at->path, ".commitlintrc") ||
		    starts_with(at->path, "commitlint.config.") ||
		    (!strcmp(at->path, "package.json") && object_is_stored(repo, &at->new_id) &&
		     !repo_read_file(&package, repo, commit, at->path, MIB, &unreadable) &&
		     strstr(strbuf_str(&package), "@commitlint/config-conventional")))
			return true;
	return false;
}

void convention_read(struct convention *out, struct repo *repo, const struct oid *parent,
		     const struct oid *tree)
{
	AUTO(changes) changes = {};
	AUTO(error) unreadable = {};

	read_subjects(&out->subjects, repo, *parent);
	out->linted = has_commitlint(repo, parent);
	if (style_of(out) != STYLE_PLAIN &&
	    !changes_list(&changes, repo, parent, tree, &unreadable))
		for (size_t i = 0; i < MIN(changes.nr, PATHS_MAX); i++)
			strvec_push(&out->paths, changes.v[i].path);
}

void convention_release(struct convention *convention)
{
	strvec_release(&convention->subjects);
	strvec_release(&convention->paths);
}

static const char *type_of(const struct strvec *paths, const char *text)
{
	AUTO_FREE char *lines = strvec_join(paths, "\n");
	const struct type *type = types;

	for (; type < types + ARRAY_SIZE(types) - 1; type++) {
		AUTO_FREE char *pattern = xasprintf("^(%s)$", type->paths ?: "");

		if (type->paths && paths->nr && text_count_matches(lines, pattern) == paths->nr)
			return type->name;
	}
	for (type = types; type < types + ARRAY_SIZE(types) - 1; type++) {
		AUTO_FREE char *pattern = xasprintf("^(%s)(e?[sd])?\\b", type->verbs ?: "");

		if (type->verbs && text_count_matches(text, pattern))
			break;
	}
	return type->name;
}

/* Whether `name` is that of a folder on the path, or of its file. */
static bool is_on_path(const char *name, const char *path)
{
	for (const char *at = path; *name && (at = strstr(at, name)); at++)
		if ((at == path || at[-1] == '/') && strchr("/.", at[strlen(name)]))
			return true;
	return false;
}

/* Of the areas or scopes that the project has used, the one that names most of the paths. */
static void find_known_name(char name[LABEL_MAX + 1], const struct convention *convention,
			    bool scope)
{
	size_t most = (convention->paths.nr - 1) / 2;

	strvec_for_each(subject, &convention->subjects) {
		struct title title = read_title(subject);
		const char *used = scope ? title.scope : title.label;
		size_t count = 0;

		strvec_for_each(path, &convention->paths)
			count += is_on_path(used, path);
		if (count > most) {
			most = count;
			memcpy(name, used, LABEL_MAX + 1);
		}
	}
}

/* Failing a known area, the folder of the first path, or the file itself at the top or in src. */
static void choose_area(struct title *title, const struct convention *convention)
{
	find_known_name(title->label, convention, false);
	if (!*title->label && convention->paths.nr) {
		const char *path = convention->paths.v[0];

		path = after_prefix(path, "src/") ?: path;
		read_name(title->label, path + (*path == '.'), "_-");
	}
}

static void choose_type(struct title *title, const struct convention *convention)
{
	const char *type = type_named(title->label);

	if (!type && !*title->scope)
		memcpy(title->scope, title->label, sizeof(title->scope));
	if (!type && !*title->scope)
		find_known_name(title->scope, convention, true);
	snprintf(title->label, sizeof(title->label), "%s",
		 type ?: type_of(&convention->paths, title->text));
}

/* Only an ordinary word changes its case: not README, and not parse_args. */
static void follow_case(struct strbuf *text, const struct convention *convention, enum style style)
{
	size_t upper = 0, lower = 0;

	strvec_for_each(subject, &convention->subjects) {
		unsigned char first = *read_title(subject).text;

		upper += !!isupper(first);
		lower += !!islower(first);
	}
	if (style == STYLE_CONVENTIONAL || (lower >= SUBJECTS_MIN && lower > 2 * upper))
		text_rewrite(text, "^\\p{Lu}(?=[\\p{Ll}'-]*+(?:[ ,]|$))", "\\l$0");
	else if (upper >= SUBJECTS_MIN && upper > 2 * lower)
		text_rewrite(text, "^\\p{Ll}(?=[\\p{Ll}']*+(?:[ ,]|$))", "\\u$0");
	/* commitlint takes a capital only in quotes. */
	if (style == STYLE_CONVENTIONAL)
		text_rewrite(text, "^[\\p{Lu}\\p{Lt}][^\\s,:]*+", "`$0`");
}

void convention_apply(const struct convention *convention, struct strbuf *subject)
{
	AUTO_FREE char *given = strbuf_detach(subject);
	AUTO(strbuf) text = {};
	struct title title = read_title(given);
	enum style style = style_of(convention);

	if (style == STYLE_CONVENTIONAL)
		choose_type(&title, convention);
	else if (style == STYLE_AREA && !*title.label)
		choose_area(&title, convention);
	strbuf_addstr(&text, title.text);
	if (style != STYLE_PLAIN || !*title.label)
		follow_case(&text, convention, style);
	/* The "!" is left out, as it has a major version released. */
	strbuf_addstr(subject, title.label);
	if (*title.scope)
		strbuf_addf(subject, "(%s)", title.scope);
	strbuf_addf(subject, "%s%s", *title.label ? ": " : "", text.buf);
}
