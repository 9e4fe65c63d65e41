#include "git-agent/commands/open.h"

#include "lib/text.h"

int open_ledger(struct repo **repo, struct error *err)
{
	AUTO(error) trouble = { 0 };

	if (repo_open(repo, NULL, err) < 0)
		return -1;
	if (ledger_recover(*repo, &trouble) < 0)
		text_print(stderr, "warning: %s\n", trouble.message);
	return 0;
}

int open_run(struct repo **repo, struct stored_run *stored, const char *name, struct error *err)
{
	return open_ledger(repo, err) < 0 ? -1 : ledger_find(stored, *repo, name, err);
}
