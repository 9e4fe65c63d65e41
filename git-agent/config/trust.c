/*
 * Approvals are files in a folder for each repository, under XDG_STATE_HOME:
 *
 *	manifest-HASH	by the manifest's name; holds the hash of its approved grants
 *	spending-HASH	the same for what it may spend
 *	run-HASH	by the whole settings of a run that was made here
 *
 * Each starts with when the repository was made, since its path may pass to another.
 */
#include "git-agent/config/trust.h"

#include "git-agent/config/steps.h"
#include "lib/file.h"
#include "lib/path.h"
#include "lib/text.h"

static char *digest(const char *text)
{
	struct oid id = oid_of_blob(text, strlen(text));

	return xstrdup(OID_HEX(&id));
}

static char *folder_of(const struct repo *repo)
{
	AUTO_FREE char *state = path_xdg("XDG_STATE_HOME", ".local/state");
	AUTO_FREE char *name = digest(repo->common_dir);

	return xasprintf("%s/trust/%s", state, name);
}

static char *entry_of(const struct repo *repo, const char *kind, const char *name)
{
	AUTO_FREE char *folder = folder_of(repo), *hex = digest(name ? name : "");

	return xasprintf("%s/%s-%s", folder, kind, hex);
}

static char *stamped(const struct repo *repo, const char *content)
{
	struct statx folder;

	if (statx(AT_FDCWD, repo->common_dir, 0, STATX_BTIME, &folder) < 0 ||
	    !(folder.stx_mask & STATX_BTIME))
		return xstrdup(content);
	return xasprintf("%lld.%09u %s", (long long)folder.stx_btime.tv_sec,
			 folder.stx_btime.tv_nsec, content);
}

static int store(struct repo *repo, const char *kind, const char *name, const char *content,
		 struct error *err)
{
	AUTO_FREE char *text = stamped(repo, content);
	AUTO_FREE char *path = entry_of(repo, kind, name), *folder = folder_of(repo);

	if (dir_make(AT_FDCWD, folder, 0700, err) < 0)
		return -1;
	return file_replace(AT_FDCWD, path, text, strlen(text), 0600, err);
}

static bool holds(struct repo *repo, const char *kind, const char *name, const char *content)
{
	AUTO_FREE char *expected = stamped(repo, content);
	AUTO(strbuf) text = {};
	AUTO(error) err = {};
	AUTO_FREE char *path = entry_of(repo, kind, name);

	return file_read(&text, AT_FDCWD, path, KIB, &err) == 0 &&
	       !strcmp(strbuf_str(&text), expected);
}

static bool is_approved(const struct grant_set *set, const char *kind, const char *source,
			struct repo *repo)
{
	AUTO_FREE char *hex = set->needed ? digest(set->identity) : NULL;

	return !hex || (repo && holds(repo, kind, source, hex));
}

bool trust_is_given(const struct settings *settings, struct repo *repo)
{
	const struct grants *grants = &settings->grants;

	return (is_approved(&grants->reach, "manifest", settings->source, repo) &&
		is_approved(&grants->spending, "spending", settings->source, repo)) ||
	       (repo && grants->record && holds(repo, "run", grants->record, ""));
}

void trust_narrow(struct settings *settings, enum role_kind kind)
{
	bool spends = false;

	for (size_t i = 0; i < settings->roles[kind].nr; i++)
		spends |= settings->roles[kind].v[i].gateway;
	settings->grants.narrowed = settings->grants.spending.needed && !spends;
	settings->grants.spending.needed &= spends;
}

static int approve(const struct grant_set *set, const char *kind, const char *source,
		   struct repo *repo, struct error *err)
{
	AUTO_FREE char *hex = digest(set->identity);

	if (store(repo, kind, source, hex, err) < 0)
		return error_prefix(err, "cannot keep the approval");
	return 0;
}

int trust_approve(const struct settings *settings, struct repo *repo, struct error *err)
{
	const struct grants *grants = &settings->grants;

	if (approve(&grants->reach, "manifest", settings->source, repo, err) < 0)
		return -1;
	return grants->spending.needed
		       ? approve(&grants->spending, "spending", settings->source, repo, err)
		       : 0;
}

void trust_remember(const struct settings *settings, struct repo *repo)
{
	AUTO(grants) all = {};
	AUTO(error) err = {};

	grants_find(&all, NULL, settings->json, NULL, settings->json);
	if (all.reach.needed || all.spending.needed)
		error_ignore(store(repo, "run", json_compact(settings->json), "", &err), &err);
}

int trust_revoke(struct repo *repo, struct error *err)
{
	AUTO_FREE char *folder = folder_of(repo);

	return tree_remove(AT_FDCWD, folder, err);
}

char *trust_describe(const struct settings *settings)
{
	struct strbuf text = {};

	if (settings->grants.record || !settings->source)
		strbuf_addstr(&text, "the run's record");
	else
		text_add_path(&text, settings->source);
	strbuf_addstr(&text, " asks for more than this repository:\n\n");
	strvec_for_each(line, &settings->grants.reach.asked)
		strbuf_addf(&text, "    %s\n", line);
	if (settings->grants.spending.needed) {
		AUTO_FREE char *bound = spending_describe_bound(settings);

		strvec_for_each(line, &settings->grants.spending.asked)
			strbuf_addf(&text, "    %s\n", line);
		strbuf_addf(&text, "\n%s\n", bound);
	}
	return strbuf_detach(&text);
}

bool user_can_be_asked(void)
{
	return isatty(STDIN_FILENO) && isatty(STDERR_FILENO);
}

bool user_agrees(const char *question)
{
	AUTO(strbuf) answer = {};
	char c;

	text_print(stderr, "%s [y/N] ", question);
	/* A byte at a time, so that what is typed next stays for the shell that may follow. */
	while (read(STDIN_FILENO, &c, 1) == 1 && c != '\n')
		strbuf_addch(&answer, c);
	strbuf_rtrim(&answer);
	return !strcasecmp(strbuf_str(&answer), "y") || !strcasecmp(strbuf_str(&answer), "yes");
}

int trust_require(const struct settings *settings, struct repo *repo, bool assume,
		  struct error *err)
{
	AUTO_FREE char *request = NULL;

	if (assume || trust_is_given(settings, repo))
		return 0;
	request = trust_describe(settings);
	if (!repo || !user_can_be_asked())
		return error_usage(
			err, "%s\nNothing was run. To allow this, %s.", request,
			settings->grants.record
				? "give --trust"
				: "run 'git agent trust', or give --trust for this once");
	text_print(stderr, "%s\n", request);
	if (!user_agrees("Allow this until it changes?"))
		return error_usage(err, "that was not approved, so nothing was run");
	/* Approving a fetched record must not replace the approval of the manifest. */
	if (settings->grants.record && settings->grants.narrowed)
		return 0;
	if (settings->grants.record)
		return store(repo, "run", settings->grants.record, "", err);
	return trust_approve(settings, repo, err);
}
