#include "git-agent/checks/checklist.h"

#include "git-agent/hints/catalog.h"
#include "lib/text.h"

static const struct {
	const char *name, *mark;
} statuses[] = {
	[CHECK_PASS] = { "pass", "✓" },
	[CHECK_WARN] = { "warn", "⚠" },
	[CHECK_FAIL] = { "fail", "✗" },
	[CHECK_SKIP] = { "skip", "⊘" },
};

json_object *checklist_add(json_object *list, const char *id, enum check_status status,
			   const char *entry, const char *summary, ...)
{
	json_object *item = json_append(list, json_object_new_object());
	AUTO_FREE char *text = FORMATTED(summary);

	json_set_string(item, "id", id);
	json_set_string(item, "status", statuses[status].name);
	json_set_string(item, "summary", text);
	json_set_string(item, "entry", entry);
	return item;
}

static enum check_status status_of(json_object *item)
{
	enum check_status status = CHECK_PASS;

	while (status < CHECK_SKIP &&
	       strcmp(statuses[status].name, json_get_text(item, "status")) != 0)
		status++;
	return status;
}

static void print_indented(const char *prefix, const char *text)
{
	AUTO(strvec) lines = {};

	strvec_split(&lines, text, "\n");
	strvec_for_each(line, &lines)
		text_print(stdout, "    %s%s\n", prefix, line);
}

static void print_item(json_object *item)
{
	const struct catalog_entry *entry = catalog_find(json_get_text(item, "entry"));
	enum check_status status = status_of(item);

	text_print(stdout, "%s %s: %s\n", statuses[status].mark, json_get_text(item, "id"),
		   json_get_text(item, "summary"));
	print_indented("$ ", json_get_text(item, "command"));
	print_indented("", json_get_text(item, "output"));
	if (entry && (status == CHECK_FAIL || status == CHECK_WARN))
		printf("    See `git agent hint %s`.\n", entry->id);
}

bool checklist_print(json_object *list, bool as_json)
{
	AUTO_PTR(json) report = json_object_new_object();
	bool ok = true;

	json_for_each(item, list) {
		ok = ok && status_of(item) != CHECK_FAIL;
		if (!as_json)
			print_item(item);
	}
	json_set_bool(report, "ok", ok);
	json_share(report, "checks", list);
	if (as_json)
		json_print(stdout, report);
	return ok;
}
