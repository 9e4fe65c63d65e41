#include "git-agent/ledger/ledger.h"

#include "git-agent/ledger/files.h"

#define POLL_MILLISECONDS 50
#define LONGEST_LINE (64 * KIB)

struct reading {
	const struct log_sink *sink;
	struct repo *repo;
	const char *id, *candidate;
	char *stem;
	bool deaf; /* the sink wants no more */

	struct spool_reader output;
	struct run_files open; /* logs that were begun, with the part not yet handed over */
	json_object *done;     /* a set: those that were handed over whole, or that have a view */
};

static void reading_release(struct reading *reading)
{
	free(reading->stem);
	spool_reader_release(&reading->output);
	run_files_release(&reading->open);
	json_object_put(reading->done);
}

static char *without_suffix(const char *name)
{
	return xstrndup(name, strrchr(name, '.') - name);
}

/* A view begins before its log does. */
static void note_view(struct reading *reading, const char *name)
{
	AUTO_FREE char *role = NULL, *log = NULL;

	if (reading->sink->raw || !ends_with(name, VIEW_SUFFIX))
		return;
	role = without_suffix(name);
	log = xasprintf("%s" LOG_SUFFIX, role);
	json_set_bool(reading->done, log, true);
}

static bool is_wanted(const struct reading *reading, const char *name)
{
	const char *rest = reading->candidate ? after_prefix(name, reading->candidate) : "/";

	return rest && *rest == '/' &&
	       (ends_with(name, LOG_SUFFIX) ||
		(!reading->sink->raw && ends_with(name, VIEW_SUFFIX))) &&
	       !json_object_object_get(reading->done, name);
}

static void hand_over(struct reading *reading, const char *name, struct strbuf *text, size_t len)
{
	AUTO_FREE char *log = without_suffix(name);

	if (!len)
		return;
	if (!reading->deaf)
		reading->deaf = !reading->sink->take(reading->sink->data, log, text->buf, len);
	strbuf_drop_front(text, len);
}

/* An unfinished line is held back, as it may end in half a character or half an escape sequence. */
static void hand_over_lines(struct reading *reading, struct run_file *file)
{
	const char *text = strbuf_str(&file->data), *end = memrchr(text, '\n', file->data.len);

	if (file->data.len > LONGEST_LINE)
		hand_over(reading, file->name, &file->data, file->data.len);
	else if (end)
		hand_over(reading, file->name, &file->data, end + 1 - text);
}

/* Roles that close a round come after its candidates. */
static int place_of(const char *name)
{
	static const char *const roles[] = { "setup",	"observer", "strategist",
					     "planner", "executor", "evaluator",
					     "" };
	int place = 0;

	while (!starts_with(strchr(name, '/') + 1, roles[place]))
		place++;
	return place;
}

static int in_running_order(const void *left, const void *right)
{
	const char *a = *(const char *const *)left, *b = *(const char *const *)right;
	AUTO_FREE char *first = xstrndup(a, strcspn(a, "/")),
		       *second = xstrndup(b, strcspn(b, "/"));
	AUTO_FREE char *role_a = without_suffix(a);
	AUTO_FREE char *role_b = without_suffix(b);
	int closes = !!strstr(a, "/goal") - !!strstr(b, "/goal");

	if (closes && strtoull(a, NULL, 10) == strtoull(b, NULL, 10))
		return closes;
	if (strcmp(first, second) != 0)
		return strverscmp(first, second);
	return place_of(a) != place_of(b) ? place_of(a) - place_of(b) : strverscmp(role_a, role_b);
}

/* The places of finished logs. A commit empties the spool, so the spool is read first. */
struct shelf {
	struct run_files waiting;
	struct oid commit;
	struct strvec stored;
};

static void shelf_release(struct shelf *shelf)
{
	run_files_release(&shelf->waiting);
	strvec_release(&shelf->stored);
}

static int shelf_open(struct shelf *shelf, const struct reading *reading, struct error *err)
{
	run_files_read_waiting(&shelf->waiting, reading->stem);
	if (refs_read(&shelf->commit, reading->repo, LEDGER_REFS, reading->id, err) < 0)
		return -1;
	if (oid_is_zero(&shelf->commit))
		return 0;
	return run_files_list(&shelf->stored, reading->repo, &shelf->commit, err);
}

static void list_logs(struct strvec *names, const struct reading *reading,
		      const struct shelf *shelf)
{
	const struct run_files *spooled[] = { &shelf->waiting, &reading->open };

	strvec_for_each(name, &shelf->stored)
		if (is_wanted(reading, name))
			strvec_push(names, name);
	for (size_t i = 0; i < ARRAY_SIZE(spooled); i++)
		for (size_t j = 0; j < spooled[i]->nr; j++)
			if (is_wanted(reading, spooled[i]->v[j].name))
				strvec_push(names, spooled[i]->v[j].name);
	if (names->nr)
		qsort(names->v, names->nr, sizeof(*names->v), in_running_order);
}

static int hand_over_log(struct reading *reading, struct shelf *shelf, const char *name,
			 bool follow, struct error *err)
{
	struct run_file *waiting = run_files_find(&shelf->waiting, name);
	struct run_file *begun = run_files_find(&reading->open, name);
	AUTO(strbuf) text = {};

	if (!waiting && begun && !strvec_has(&shelf->stored, name)) {
		hand_over_lines(reading, begun);
		if (!follow)
			hand_over(reading, name, &begun->data, begun->data.len);
		return 0;
	}
	if (waiting)
		strbuf_add(&text, waiting->data.buf, waiting->data.len);
	else if (repo_read_file(&text, reading->repo, &shelf->commit, name, RUN_FILE_MAX, err) < 0)
		return -1;
	hand_over(reading, name, &text, text.len);
	json_set_bool(reading->done, name, true);
	return 0;
}

static int catch_up(struct reading *reading, bool follow, struct error *err)
{
	AUTO(shelf) shelf = {};
	AUTO(strvec) names = {};

	if (shelf_open(&shelf, reading, err) < 0)
		return -1;
	list_logs(&names, reading, &shelf);
	strvec_for_each(name, &names)
		note_view(reading, name);
	strvec_for_each(name, &names)
		if (!reading->deaf && is_wanted(reading, name) &&
		    hand_over_log(reading, &shelf, name, follow, err) < 0)
			return -1;
	return 0;
}

static void drain_output(struct reading *reading)
{
	while (!reading->deaf && spool_next(&reading->output)) {
		struct run_file *file;

		note_view(reading, reading->output.name);
		if (!is_wanted(reading, reading->output.name))
			continue;
		file = run_files_get(&reading->open, reading->output.name);
		strbuf_add(&file->data, reading->output.data, reading->output.len);
		hand_over_lines(reading, file);
	}
}

/* The spool is opened by its name again, for it may have just begun or been rotated. */
static void read_new_output(struct reading *reading)
{
	AUTO(spool_reader) named = spool_open(reading->stem, JOURNAL_OUTPUT);
	struct stat now, before;

	drain_output(reading);
	if (fstat(named.fd, &now) < 0 ||
	    (!fstat(reading->output.fd, &before) && now.st_ino == before.st_ino))
		return;
	spool_reader_release(&reading->output);
	reading->output = (struct spool_reader){ .fd = steal_fd(&named.fd) };
	drain_output(reading);
}

int logs_read(const struct log_sink *sink, struct repo *repo, const struct stored_run *stored,
	      bool follow, struct error *err)
{
	AUTO(reading)
	reading = { .sink = sink,
		    .repo = repo,
		    .id = stored->run->id,
		    .candidate = stored->candidate ? stored->candidate->id : NULL,
		    .done = json_object_new_object() };

	reading.stem = journal_stem(repo, reading.id);
	run_files_read_output(&reading.open, &reading.output, reading.stem);
	if (catch_up(&reading, follow && stored->live, err) < 0)
		return -1;
	if (!follow || !stored->live)
		return 0;
	for (bool alive = true; alive && !reading.deaf;) {
		poll(NULL, 0, POLL_MILLISECONDS);
		alive = journal_is_alive(reading.repo, reading.id);
		read_new_output(&reading);
	}
	for (size_t i = 0; i < reading.open.nr; i++) {
		struct run_file *file = &reading.open.v[i];

		if (is_wanted(&reading, file->name))
			hand_over(&reading, file->name, &file->data, file->data.len);
		json_set_bool(reading.done, file->name, true);
	}
	/* A role may have come and gone between two looks. */
	return catch_up(&reading, false, err);
}
