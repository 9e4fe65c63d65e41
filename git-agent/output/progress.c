#include "git-agent/output/progress.h"

#include "lib/clock.h"
#include "lib/text.h"

#define REDRAW_SECONDS 0.1
#define HEARTBEAT_SECONDS 30
#define RECENT_MAX (4 * KIB)
#define RECENT_LINES 5
#define LINE_MAX_CHARACTERS 200
#define ROW_FORMAT "%-8s %-16s %6s %8s %10s  %s"

#define DIM "\033[2m"
#define RESET "\033[m"
#define WRAP_OFF "\033[?7l"
#define WRAP_ON "\033[?7h"

void progress_init(struct progress *progress, enum verbosity verbosity, bool color, bool shared)
{
	bool terminal = !shared && isatty(STDERR_FILENO) && !text_equal(getenv("TERM"), "dumb");

	*progress = (struct progress){
		.verbosity = verbosity,
		.terminal = terminal,
		.color = color,
		.due = clock_now() + (terminal ? REDRAW_SECONDS : HEARTBEAT_SECONDS),
	};
}

static void add_erasure(struct strbuf *screen, struct progress *progress)
{
	if (progress->drawn)
		strbuf_addf(screen, "\r\033[%dA\033[J", progress->drawn);
	progress->drawn = 0;
}

void progress_say(struct progress *progress, const char *format, ...)
{
	AUTO(strbuf) screen = {};
	AUTO_FREE char *text = NULL;

	if (progress->verbosity == VERBOSITY_QUIET)
		return;
	text = FORMATTED(format);
	add_erasure(&screen, progress);
	text_add_inert(&screen, text, strlen(text));
	strbuf_addch(&screen, '\n');
	if (progress->muted)
		strbuf_addstr(&progress->held, screen.buf);
	else
		fputs(screen.buf, stderr);
}

void progress_unmute(struct progress *progress)
{
	progress->muted = false;
	fputs(strbuf_str(&progress->held), stderr);
	strbuf_release(&progress->held);
}

/* A row that has a phase belongs to a job, which still writes to it. */
static void drop_idle_rows(struct progress *progress, int before_round)
{
	size_t kept = 0;

	list_for_each(row, &progress->rows) {
		if (row->phase || row->round >= before_round) {
			progress->rows.v[kept++] = row;
			continue;
		}
		if (row == progress->base)
			progress->base = NULL;
		free(row->label);
		strbuf_release(&row->recent);
		free(row);
	}
	progress->rows.nr = kept;
}

struct progress_row *progress_row(struct progress *progress, int round,
				  const struct candidate *candidate)
{
	struct progress_row *added;

	list_for_each(row, &progress->rows)
		if (row->candidate == candidate && row->round == round && row != progress->base)
			return row;
	drop_idle_rows(progress, round);
	added = list_append(&progress->rows, xcalloc(1, sizeof(*added)));
	added->round = round;
	added->candidate = candidate;
	added->label = candidate ? xstrdup(candidate->id)
		       : round	 ? xasprintf("round %d", round)
				 : xstrdup("base");
	return added;
}

struct progress_row *progress_base_row(struct progress *progress)
{
	assert(!progress->base);
	progress->base = list_append(&progress->rows, xcalloc(1, sizeof(*progress->base)));
	progress->base->label = xstrdup("base");
	return progress->base;
}

void progress_clear_rows(struct progress *progress)
{
	AUTO(strbuf) screen = {};

	add_erasure(&screen, progress);
	fputs(strbuf_str(&screen), stderr);
	drop_idle_rows(progress, INT_MAX);
}

void progress_set_phase(struct progress *progress, struct progress_row *row, const char *phase,
			bool is_role)
{
	free(row->phase);
	row->phase = phase ? text_one_line(phase, 40) : NULL;
	row->since = clock_now();
	strbuf_setlen(&row->recent, 0);
	row->unshown = 0;
	if (is_role && !progress->terminal)
		progress_say(progress, "[%s] %s started", row->label, row->phase);
}

/* With -v, shows each line that is whole; `all` takes an unfinished one too. */
static void show_lines(struct progress *progress, struct progress_row *row, bool all)
{
	while (row->unshown) {
		const char *line = row->recent.buf + row->recent.len - row->unshown;
		size_t len = strcspn(line, "\r\n");

		if (!line[len] && !all && len < RECENT_MAX)
			return;
		if (len || line[len] == '\n')
			progress_say(progress, "[%s] | %.*s", row->label, (int)len, line);
		row->unshown -= MIN(row->unshown, len + 1 + starts_with(line + len, "\r\n"));
	}
}

void progress_printed(struct progress *progress, struct progress_row *row, const char *text)
{
	strbuf_addstr(&row->recent, text);
	if (progress->verbosity == VERBOSITY_VERBOSE) {
		row->unshown += strlen(text);
		show_lines(progress, row, false);
	}
	if (row->recent.len > RECENT_MAX)
		strbuf_drop_front(&row->recent, row->recent.len - RECENT_MAX);
}

void progress_narrated(struct progress *progress, struct progress_row *row, const char *lines)
{
	if (progress->narrates)
		progress_say(progress, "%.*s", (int)strlen(lines) - ends_with(lines, "\n"), lines);
	else
		progress_printed(progress, row, lines);
}

void progress_role_ended(struct progress *progress, struct progress_row *row, int status)
{
	AUTO_FREE char *took = clock_format_duration(clock_now() - row->since);

	show_lines(progress, row, true);
	if (progress->terminal)
		return;
	if (status)
		progress_say(progress, "[%s] %s exited with status %d after %s", row->label,
			     row->phase, status, took);
	else
		progress_say(progress, "[%s] %s finished in %s", row->label, row->phase, took);
}

static char *latest_line(const struct progress_row *row, size_t width)
{
	AUTO_FREE char *line = text_last_line(strbuf_str(&row->recent));

	return text_one_line(line, width);
}

struct screen {
	const struct progress *progress;
	size_t width, height;
	struct strvec lines;
};

static void add_line(struct screen *screen, const char *text, const char *aside)
{
	bool dim = screen->progress->color && *aside;

	strvec_pushf(&screen->lines, "%s%s%s%s", text, dim ? DIM : "", aside, dim ? RESET : "");
}

static void add_row(struct screen *screen, const struct progress_row *row, bool with_latest)
{
	struct score score = row->candidate ? row->candidate->score : (struct score){};
	const char *verdict =
		row->candidate ? verdicts[row->candidate->outcome.verdict].name : NULL;
	AUTO_FREE char *time = clock_format_duration(clock_now() - row->since);
	AUTO_FREE char *tokens = row->tokens ? xasprintf("%" PRId64, row->tokens) : NULL;
	AUTO_FREE char *figure = score.known ? xasprintf("%.6g", score.value) : NULL;
	AUTO_FREE char *text = xasprintf(ROW_FORMAT, row->label, row->phase ? row->phase : "-",
					 row->phase ? time : "", tokens ? tokens : "",
					 figure ? figure : "", verdict ?: "");
	AUTO_FREE char *latest = latest_line(row, screen->width - MIN(screen->width, strlen(text)));

	add_line(screen, text, with_latest && row->phase ? latest : "");
}

static void add_recent_lines(struct screen *screen, const struct progress_row *row)
{
	AUTO(strvec) recent = {};

	strvec_split(&recent, strbuf_str(&row->recent), "\r\n");
	for (size_t i = recent.nr - MIN(recent.nr, RECENT_LINES); i < recent.nr; i++) {
		AUTO_FREE char *line =
			text_one_line(recent.v[i], screen->width - MIN(screen->width, 4));

		add_line(screen, "  | ", line);
	}
}

/* Where there are more rows than lines, only those that are at work are shown. */
static void lay_out(struct screen *screen)
{
	const struct progress *progress = screen->progress;
	const struct progress_row *only = NULL;
	bool crowded = progress->rows.nr + 2 > screen->height;
	size_t active = 0;

	list_for_each(row, &progress->rows)
		if (row->phase && row->recent.len)
			only = active++ ? NULL : row;
	strvec_pushf(&screen->lines, ROW_FORMAT, "", "ROLE", "TIME", "TOKENS", "SCORE", "VERDICT");
	list_for_each(row, &progress->rows)
		if (row->phase || (!crowded && row->candidate))
			add_row(screen, row, !only);
	if (only && progress->verbosity != VERBOSITY_VERBOSE)
		add_recent_lines(screen, only);
}

static void redraw(struct progress *progress)
{
	struct screen screen = { .progress = progress, .width = 80, .height = 24 };
	AUTO(strbuf) text = {};
	struct winsize size;

	if (!ioctl(STDERR_FILENO, TIOCGWINSZ, &size) && size.ws_row && size.ws_col) {
		screen.width = size.ws_col;
		screen.height = size.ws_row;
	}
	add_erasure(&text, progress);
	lay_out(&screen);
	/* A line of wide characters that wrapped would put the count of lines to erase out. */
	strbuf_addstr(&text, WRAP_OFF);
	for (size_t i = 0; i < screen.lines.nr && i + 1 < screen.height; i++, progress->drawn++)
		strbuf_addf(&text, "%s\n", screen.lines.v[i]);
	strbuf_addstr(&text, WRAP_ON);
	fputs(text.buf, stderr);
	strvec_release(&screen.lines);
}

static void heartbeat(struct progress *progress)
{
	list_for_each(row, &progress->rows) {
		AUTO_FREE char *time = clock_format_duration(clock_now() - row->since);
		AUTO_FREE char *latest = latest_line(row, LINE_MAX_CHARACTERS);

		if (row->phase)
			progress_say(progress, "[%s] %s for %s%s%s", row->label, row->phase, time,
				     *latest ? ": " : "", latest);
	}
}

double progress_refresh(struct progress *progress)
{
	if (progress->verbosity == VERBOSITY_QUIET || progress->muted)
		return 0;
	if (clock_now() < progress->due)
		return progress->due;
	if (progress->terminal)
		redraw(progress);
	else
		heartbeat(progress);
	progress->due = clock_now() + (progress->terminal ? REDRAW_SECONDS : HEARTBEAT_SECONDS);
	return progress->due;
}

void progress_release(struct progress *progress)
{
	list_for_each(row, &progress->rows)
		free(steal(row->phase));
	progress_clear_rows(progress);
	free(progress->rows.v);
	progress_unmute(progress);
}
