/* From a request's comments to feedback for a run. */
#include "git-agent/forge/kinds.h"

#include "lib/text.h"

#define FEEDBACK_MAX (256 * KIB)
#define KEY_DIGITS 16

static void comments_release(struct comments *comments)
{
	for (size_t i = 0; i < comments->nr; i++) {
		free(comments->v[i].thread);
		free(comments->v[i].author);
		free(comments->v[i].account);
		free(comments->v[i].path);
		free(comments->v[i].text);
	}
	free(comments->v);
}

struct comment *comments_add(struct comments *comments, json_object *item, const char *author,
			     const char *account)
{
	struct comment *comment = ARRAY_APPEND(comments->v, comments->nr);
	const char *text = json_get_text(item, "body");

	*comment = (struct comment){
		.id = json_get_int(item, "id", 0),
		.author = xstrdup(json_get_text(item, author)),
		.account = xstrdup(json_object_get_string(json_get(item, account)) ?: ""),
		.text = text_trim(text, strlen(text), TEXT_SPACE),
	};
	return comment;
}

/* Empties the comments of those who cannot write to the project. */
static int silence_strangers(struct comments *comments, struct strvec *unheard,
			     const struct forge *forge, struct error *err)
{
	AUTO(strvec) writers = {};

	for (struct comment *at = comments->v; at && at < comments->v + comments->nr; at++) {
		bool may = false;

		if (!*at->text || strvec_has(&writers, at->account))
			continue;
		if (!strvec_has(unheard, at->author)) {
			if (*at->account &&
			    forge->kind->may_write(&may, forge, at->account, err) < 0)
				return -1;
			strvec_push(may ? &writers : unheard, may ? at->account : at->author);
		}
		if (!may)
			*at->text = '\0';
	}
	return 0;
}

/* It changes when the comment is edited. The caller frees it. */
static char *key_of(const struct comment *comment)
{
	AUTO_FREE char *whole = xasprintf("%" PRId64 " %s", comment->id, comment->text);
	struct oid hash = oid_of_blob(whole, strlen(whole));

	return xstrndup(OID_HEX(&hash), KEY_DIGITS);
}

/* The last round in which an executor did not fail. It has acted on all that came before. */
static int last_good_round(const struct run *run)
{
	int round = 0;

	list_for_each(candidate, &run->candidates)
		if (candidate->source == SOURCE_EXECUTOR &&
		    (!verdict_is_failure(candidate->outcome.verdict) ||
		     candidate_has_won(run, candidate)))
			round = MAX(round, candidate->round);
	return round;
}

static void add_comment(struct strbuf *out, const struct comment *comment, bool is_new)
{
	strbuf_addf(out, "\n\n%s%s wrote", is_new ? "" : "Earlier, ", comment->author);
	if (comment->path)
		strbuf_addf(out, " about %s", comment->path);
	if (comment->line)
		strbuf_addf(out, ", line %" PRId64, comment->line);
	strbuf_addch(out, ':');
	strbuf_addch(out, '\n');
	for (const char *at = comment->text; *at; at++)
		if (!starts_with(at, "\r\n"))
			strbuf_addch(out, *at);
}

/* A reply comes with what it answers. */
static void add_with_thread(struct strbuf *out, struct comment *first, struct comment *comment)
{
	for (struct comment *at = first; comment->thread && at < comment; at++)
		if (*at->text && text_equal(at->thread, comment->thread)) {
			add_comment(out, at, false);
			*at->text = '\0';
		}
	add_comment(out, comment, true);
	*comment->text = '\0';
}

int request_take_comments(char **feedback, struct strvec *unheard, struct run *run,
			  const struct forge *forge, const struct request *request,
			  struct error *err)
{
	const struct candidate *last = list_last(&run->candidates);
	int acted = last_good_round(run), next = 1 + (last ? last->round : 0);
	AUTO(comments) comments = {};
	AUTO(strbuf) text = {};

	if (forge->kind->list_comments(&comments, forge, request, err) < 0 ||
	    silence_strangers(&comments, unheard, forge, err) < 0)
		return error_prefix(err, "cannot read the comments of %s", request->url);
	for (struct comment *at = comments.v; at && at < comments.v + comments.nr; at++) {
		AUTO_FREE char *key = key_of(at);

		if (!*at->text || json_get_int(run->comments, key, INT_MAX) <= acted)
			continue;
		if (!json_is_object(run->comments)) {
			json_object_put(run->comments);
			run->comments = json_object_new_object();
		}
		json_set_int(run->comments, key, next);
		add_with_thread(&text, comments.v, at);
	}
	if (text.len > FEEDBACK_MAX)
		return error_usage(err,
				   "the open comments of %s are longer than %zu KiB; resolve some",
				   request->url, FEEDBACK_MAX / KIB);
	*feedback = text.len ? xasprintf("Act on these comments on the pull request.%s", text.buf)
			     : NULL;
	return 0;
}
