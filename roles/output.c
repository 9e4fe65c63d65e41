#include "roles/output.h"

#include "lib/clock.h"
#include "lib/file.h"

/* The monitor is sent all output up to this size, and after that only occasional samples. */
#define RELAYED_MAX (4 * MIB)
#define GLIMPSE_BYTES KIB
#define GLIMPSE_SECONDS 0.5

/* A pipe holds 1 MiB at most; more than that comes from a process that outlived the role. */
#define FINAL_READS 32

static bool is_narrated(const struct output *output)
{
	return output->call->def->agent && !output->call->terminal;
}

/* Puts the time and the cost so far before each of the lines. */
static void narrate(struct output *output, const struct strvec *lines)
{
	const struct role_monitor *monitor = &output->call->monitor;
	const struct usage *usage = output->usage;
	int seconds = (int)(clock_now() - output->began);
	AUTO_FREE char *cost =
		usage->usd > 0 && !usage->usd_unknown
			? xasprintf("$%.2f", usage->usd)
			: xasprintf("%.1fk",
				    (double)(usage->input_tokens + usage->output_tokens) / 1e3);
	AUTO(strbuf) text = {};

	strvec_for_each(line, lines)
		strbuf_addf(&text, "%3d:%02d %7s  %s\n", seconds / 60, seconds % 60, cost, line);
	/* A secret that JSON had escaped is only now in its own spelling. */
	secrets_strike(output->call->secrets, &text);
	if (text.len && monitor->narrated && output->view.total <= RELAYED_MAX)
		monitor->narrated(monitor->data, text.buf);
	excerpt_add(&output->view, strbuf_str(&text), text.len);
}

void output_init(struct output *output, const struct role_call *call, const struct usage *usage)
{
	*output = (struct output){
		.call = call,
		.streams[STREAM_OUT] = { .fd = -1,
					 .kept = { .head_max = 64 * KIB, .tail_max = MIB } },
		.streams[STREAM_ERRORS] = { .fd = -1,
					    .kept = { .head_max = 32 * KIB,
						      .tail_max = 32 * KIB } },
		.log = { .head_max = 256 * KIB, .tail_max = 256 * KIB },
		.view = { .head_max = 256 * KIB, .tail_max = 256 * KIB },
		.usage = usage,
		.began = clock_now(),
	};
	if (is_narrated(output)) {
		AUTO(strvec) first = {};

		narration_add(&first, "starts", call->def->agent);
		narrate(output, &first);
	}
}

static void relay(struct output *output, const char *text, size_t len)
{
	const struct role_monitor *monitor = &output->call->monitor;
	AUTO(strbuf) glimpse = {};

	if (!monitor->printed)
		return;
	if (output->log.total <= RELAYED_MAX) {
		monitor->printed(monitor->data, text, len);
	} else if (clock_now() >= output->next_glimpse) {
		strbuf_addstr(&glimpse, "\n[...]\n");
		strbuf_add(&glimpse, text + len - MIN(len, GLIMPSE_BYTES), MIN(len, GLIMPSE_BYTES));
		monitor->printed(monitor->data, glimpse.buf, glimpse.len);
		output->next_glimpse = clock_now() + GLIMPSE_SECONDS;
	}
}

static void keep_pending(struct output *output, struct stream *stream)
{
	const struct secrets *secrets = output->call->secrets;
	struct strbuf *pending = &stream->pending;
	size_t len;

	secrets_strike(secrets, pending);
	len = pending->len - (stream->fd < 0 ? 0 : secrets_undecided(secrets, pending));
	if (is_narrated(output)) {
		AUTO(strvec) lines = {};

		narration_read(&lines, &stream->narration, strbuf_str(pending), len,
			       stream->fd < 0);
		narrate(output, &lines);
	}
	if (!len)
		return;
	excerpt_add(&stream->kept, pending->buf, len);
	/* Logs are published, and an agent's stream quotes in full each file that it reads. */
	if (!output->call->def->personal) {
		excerpt_add(&output->log, pending->buf, len);
		relay(output, pending->buf, len);
	}
	strbuf_drop_front(pending, len);
}

void output_read(struct output *output, struct stream *stream)
{
	if (fd_read_some(&stream->pending, stream->fd) <= 0)
		close_fd(&stream->fd);
	keep_pending(output, stream);
}

/* A NUL would hide the rest, the last line included, from those who read this as a string. */
static void finish_text(struct strbuf *out, const struct excerpt *excerpt)
{
	excerpt_finish(out, excerpt);
	for (char *at = out->buf; (at = memchr(at, '\0', out->len - (at - out->buf)));)
		*at = '?';
}

void output_finish(struct role_result *out, struct output *output)
{
	for (int i = 0; i < STREAM_COUNT; i++) {
		struct stream *stream = &output->streams[i];

		for (int reads = 0; reads < FINAL_READS && stream->fd >= 0; reads++)
			if (poll(&(struct pollfd){ stream->fd, POLLIN, 0 }, 1, 0) > 0)
				output_read(output, stream);
		close_fd(&stream->fd);
		keep_pending(output, stream);
	}
	finish_text(&out->out, &output->streams[STREAM_OUT].kept);
	finish_text(&out->errors, &output->streams[STREAM_ERRORS].kept);
	finish_text(&out->log, output->call->def->personal ? &output->view : &output->log);
	excerpt_finish(&out->view, &output->view);
}

void output_release(struct output *output)
{
	for (int i = 0; i < STREAM_COUNT; i++) {
		close_fd(&output->streams[i].fd);
		strbuf_release(&output->streams[i].pending);
		excerpt_release(&output->streams[i].kept);
		narration_release(&output->streams[i].narration);
	}
	excerpt_release(&output->view);
	excerpt_release(&output->log);
}
