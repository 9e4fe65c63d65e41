/* Reading commits, and making them in the user's name. */
#include "lib/file.h"
#include "lib/path.h"
#include "worktree/repo/private.h"

#define INDEX_MAX (1024 * MIB)

static char *identity_part(struct repo *repo, const char *capacity, const char *part,
			   const char *fallback)
{
	AUTO_FREE char *variable = xasprintf("GIT_%s_%s", capacity, part);
	AUTO_FREE char *own_key = xasprintf("%s.%s", capacity, part);
	AUTO_FREE char *user_key = xasprintf("user.%s", part);
	AUTO(strbuf) clean = {};
	const char *value;

	for (char *c = variable; *c; c++)
		*c = (char)toupper((unsigned char)*c);
	if (!(value = getenv(variable)) && !(value = repo_config(repo, own_key)) &&
	    !(value = repo_config(repo, user_key)) && !strcmp(part, "email"))
		value = getenv("EMAIL");
	for (; value && *value; value++)
		if (!strchr("<>\n", *value))
			strbuf_addch(&clean, *value);
	strbuf_rtrim(&clean);
	return xstrdup(clean.len ? clean.buf : fallback);
}

void repo_identity(char **name, char **email, struct repo *repo, const char *capacity)
{
	*name = identity_part(repo, capacity, "name", "git agent");
	*email = identity_part(repo, capacity, "email", "git-agent@localhost");
}

static void add_signature(struct strbuf *out, struct repo *repo, const char *capacity, time_t now)
{
	AUTO_FREE char *name = NULL, *email = NULL;
	char zone[8] = "+0000";
	struct tm local;

	repo_identity(&name, &email, repo, capacity);
	if (localtime_r(&now, &local))
		strftime(zone, sizeof(zone), "%z", &local);
	strbuf_addf(out, "%s %s <%s> %lld %s\n", capacity, name, email, (long long)now, zone);
}

int repo_commit(struct oid *out, struct repo *repo, const struct oid *tree,
		const struct oid *parents, size_t parents_nr, const char *message,
		struct error *err)
{
	AUTO(strbuf) text = {};
	git_repository *objects;
	time_t now = time(NULL);

	if (repo_objects(&objects, repo, err) < 0)
		return -1;
	strbuf_addf(&text, "tree %s\n", OID_HEX(tree));
	for (size_t i = 0; i < parents_nr; i++)
		strbuf_addf(&text, "parent %s\n", OID_HEX(&parents[i]));
	add_signature(&text, repo, "author", now);
	add_signature(&text, repo, "committer", now);
	strbuf_addf(&text, "\n%s", message);
	if (text.buf[text.len - 1] != '\n')
		strbuf_addch(&text, '\n');
	return objects_write(out, objects, GIT_OBJECT_COMMIT, text.buf, text.len, err);
}

bool repo_signs_commits(struct repo *repo)
{
	return repo_config_bool(repo, "commit.gpgsign", false);
}

static void set_identities(struct strvec *env, struct repo *repo, const git_signature *author)
{
	AUTO_FREE char *name = NULL, *email = NULL;

	repo_identity(&name, &email, repo, "committer");
	strvec_pushf(env, "GIT_COMMITTER_NAME=%s", name);
	strvec_pushf(env, "GIT_COMMITTER_EMAIL=%s", email);
	strvec_pushf(env, "GIT_AUTHOR_NAME=%s", author->name);
	strvec_pushf(env, "GIT_AUTHOR_EMAIL=%s", author->email);
	strvec_pushf(env, "GIT_AUTHOR_DATE=@%lld %c%02d%02d", (long long)author->when.time,
		     author->when.offset < 0 ? '-' : '+', abs(author->when.offset) / 60,
		     abs(author->when.offset) % 60);
}

/* git writes it, since only git knows how the user signs. */
int commit_anew(struct oid *out, struct repo *repo, const struct oid *original,
		const struct commit_edit *edit, struct error *err)
{
	AUTO_PTR(commit) commit = NULL;
	AUTO(process) git = {};
	AUTO(strbuf) message = {}, hex = {};

	if (repo_lookup((git_object **)&commit, repo, original, GIT_OBJECT_COMMIT, err) < 0)
		return -1;
	strbuf_addf(&message, "%s%s", git_commit_message_raw(commit), edit->trailer ?: "");
	repo_git_command(&git, repo);
	set_identities(&git.env, repo, git_commit_author(commit));
	strvec_pushl(&git.argv, "commit-tree", edit->sign ? "--gpg-sign" : "--no-gpg-sign", "-p",
		     OID_HEX(edit->parent), NULL);
	for (unsigned i = 1; i < git_commit_parentcount(commit); i++)
		strvec_pushl(&git.argv, "-p", OID_HEX(oid_from(git_commit_parent_id(commit, i))),
			     NULL);
	strvec_push(&git.argv, OID_HEX(edit->tree));
	if (process_run(&git, &message, &hex, err) < 0)
		return edit->sign ? error_set(err,
					      "cannot sign a commit: %s\n"
					      "Unlock your key or check user.signingKey, and run "
					      "the command again.",
					      err->message)
				  : -1;
	strbuf_rtrim(&hex);
	return oid_parse(out, hex.buf) ? 0 : error_set(err, "'git commit-tree' gave no commit");
}

int repo_read_commit(struct commit_info *out, struct repo *repo, const struct oid *id,
		     struct error *err)
{
	AUTO_PTR(commit) commit = NULL;

	if (repo_lookup((git_object **)&commit, repo, id, GIT_OBJECT_COMMIT, err) < 0)
		return -1;
	for (unsigned i = 0; i < git_commit_parentcount(commit); i++)
		*ARRAY_APPEND(out->parents, out->parents_nr) =
			*oid_from(git_commit_parent_id(commit, i));
	if (out->parents_nr)
		out->first_parent = out->parents[0];
	out->message = xstrdup(git_commit_message(commit));
	return 0;
}

void commit_info_release(struct commit_info *info)
{
	free(info->parents);
	free(info->message);
}

/* The copy keeps the file's time, by which git tells which entries may be out of date. */
static int copy_index(struct repo *repo, const char *copy, struct error *err)
{
	AUTO_FREE char *path = path_join(repo->git_dir, "index");
	AUTO(strbuf) content = {};
	struct stat st;

	if (stat(path, &st) < 0)
		return 0;
	if (file_read(&content, AT_FDCWD, path, INDEX_MAX, err) < 0 ||
	    file_write(AT_FDCWD, copy, content.buf, content.len, 0600, err) < 0)
		return -1;
	if (utimensat(AT_FDCWD, copy, (struct timespec[]){ st.st_atim, st.st_mtim }, 0) < 0)
		return error_errno(err, "cannot set the time of '%s'", copy);
	return 0;
}

static int git_on_index(struct strbuf *out, struct repo *repo, const char *index,
			const char *const *args, struct error *err)
{
	AUTO(process) git = { .fd = { [1] = PROCESS_NULL } };

	repo_git_command(&git, repo);
	strvec_pushf(&git.env, "GIT_INDEX_FILE=%s", index);
	strvec_pushl(&git.argv, "-c", "core.splitIndex=false", "-c", "core.hooksPath=/dev/null",
		     NULL);
	strvec_pushv(&git.argv, args);
	return process_run(&git, NULL, out, err);
}

static int write_working_tree(struct oid *tree, struct repo *repo, const char *folder,
			      struct error *err)
{
	AUTO_FREE char *index = path_join(folder, "index");
	AUTO(strbuf) hex = {};

	if (copy_index(repo, index, err) < 0 ||
	    git_on_index(NULL, repo, index, (const char *[]){ "add", "-A", "--sparse", NULL },
			 err) < 0 ||
	    git_on_index(&hex, repo, index, (const char *[]){ "write-tree", NULL }, err) < 0)
		return -1;
	strbuf_rtrim(&hex);
	return oid_parse(tree, hex.buf) ? 0 : error_set(err, "'git write-tree' gave no tree");
}

int repo_commit_uncommitted(struct oid *out, struct repo *repo, const struct oid *head,
			    struct error *err)
{
	const char *temporary = getenv("TMPDIR");
	AUTO_FREE char *folder =
		path_join(temporary && *temporary == '/' ? temporary : "/tmp", "git-agent.XXXXXX");
	AUTO(error) ignored = {};
	struct oid tree, committed;
	int result;

	if (!repo->top)
		return error_usage(err, "a bare repository has no uncommitted work");
	if (!mkdtemp(folder))
		return error_errno(err, "cannot make the folder '%s'", folder);
	result = write_working_tree(&tree, repo, folder, err);
	error_ignore(tree_remove(AT_FDCWD, folder, &ignored), &ignored);
	if (result < 0 || repo_tree_of(&committed, repo, head, err) < 0)
		return error_prefix(err, "cannot gather the uncommitted work");
	if (!oid_equal(&tree, &committed))
		return repo_commit(out, repo, &tree, head, 1, UNCOMMITTED_MESSAGE, err);
	*out = *head;
	return 0;
}
