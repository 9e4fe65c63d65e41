#include "worktree/sandbox/footprint.h"

#define END_MARK "end"

/* The index of the first step whose path does not sort before `path`. */
static size_t lower_bound(const struct footprint *footprint, const char *path)
{
	size_t low = 0, high = footprint->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(footprint->v[middle].path, path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct footstep *footprint_find(const struct footprint *footprint, const char *path)
{
	size_t at = lower_bound(footprint, path);

	return at < footprint->nr && !strcmp(footprint->v[at].path, path) ? &footprint->v[at]
									  : NULL;
}

bool footprint_has(const struct footprint *footprint, const char *path, unsigned uses)
{
	const struct footstep *step = footprint_find(footprint, path);

	return step && step->uses & uses;
}

bool footprint_has_below(const struct footprint *footprint, const char *folder)
{
	AUTO_FREE char *prefix = xasprintf("%s/", folder);
	size_t at = lower_bound(footprint, prefix);

	return at < footprint->nr && starts_with(footprint->v[at].path, prefix);
}

void footprint_copy(struct footprint *out, const struct footprint *from)
{
	*out = (struct footprint){ .whole = from->whole };
	for (const struct footstep *step = from->v; out->nr < from->nr; step++)
		*ARRAY_APPEND(out->v, out->nr) =
			(struct footstep){ xstrdup(step->path), step->uses, step->reads };
}

void footprint_merge(struct footprint *footprint, struct footprint *more)
{
	struct footprint sum = { .whole = footprint->whole && more->whole };
	size_t i = 0, j = 0;

	while (i < footprint->nr || j < more->nr) {
		struct footstep *step = ARRAY_APPEND(sum.v, sum.nr);
		int order = i == footprint->nr ? 1
			    : j == more->nr    ? -1
					       : strcmp(footprint->v[i].path, more->v[j].path);

		*step = order <= 0 ? footprint->v[i++] : more->v[j++];
		if (order)
			continue;
		step->uses |= more->v[j].uses;
		step->reads = MAX(step->reads, more->v[j].reads);
		free(more->v[j++].path);
	}
	free(footprint->v);
	free(more->v);
	*footprint = sum;
	*more = (struct footprint){};
}

void footprint_filter(struct footprint *footprint,
		      bool (*wanted)(const struct footstep *step, const void *data),
		      const void *data)
{
	size_t kept = 0;

	for (size_t i = 0; i < footprint->nr; i++)
		if (wanted(&footprint->v[i], data))
			footprint->v[kept++] = footprint->v[i];
		else
			free(footprint->v[i].path);
	footprint->nr = kept;
}

void footstep_format(struct strbuf *out, const struct footstep *step)
{
	strbuf_addf(out, "%u %u %s", step->uses, step->reads, step->path);
	strbuf_addch(out, '\0');
}

void footprint_format(struct strbuf *out, const struct footprint *footprint)
{
	for (size_t i = 0; i < footprint->nr; i++)
		footstep_format(out, &footprint->v[i]);
	if (footprint->whole)
		strbuf_addstr(out, END_MARK);
}

void footprint_parse(struct footprint *out, const struct strbuf *text)
{
	for (size_t at = 0; at < text->len; at += strlen(text->buf + at) + 1) {
		char *rest;
		unsigned uses = strtoul(text->buf + at, &rest, 10),
			 reads = strtoul(rest, &rest, 10);

		out->whole = !strcmp(text->buf + at, END_MARK);
		if (*rest != ' ')
			return;
		*ARRAY_APPEND(out->v, out->nr) =
			(struct footstep){ xstrdup(rest + 1), uses, reads };
	}
}

void footprint_release(struct footprint *footprint)
{
	for (size_t i = 0; i < footprint->nr; i++)
		free(footprint->v[i].path);
	free(footprint->v);
	*footprint = (struct footprint){};
}
