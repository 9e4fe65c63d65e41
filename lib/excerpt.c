#include "lib/excerpt.h"

void excerpt_add(struct excerpt *excerpt, const char *data, size_t len)
{
	size_t for_head = MIN(len, excerpt->head_max - excerpt->head.len);

	excerpt->total += len;
	strbuf_add(&excerpt->head, data, for_head);
	strbuf_add(&excerpt->tail, data + for_head, len - for_head);
	if (excerpt->tail.len > 2 * excerpt->tail_max)
		strbuf_drop_front(&excerpt->tail, excerpt->tail.len - excerpt->tail_max);
}

void excerpt_finish(struct strbuf *out, const struct excerpt *excerpt)
{
	size_t kept = MIN(excerpt->tail.len, excerpt->tail_max);
	uint64_t missing = excerpt->total - excerpt->head.len - kept;

	strbuf_add(out, excerpt->head.buf, excerpt->head.len);
	if (missing)
		strbuf_addf(out, "\n[... %" PRIu64 " bytes left out ...]\n", missing);
	strbuf_add(out, strbuf_str(&excerpt->tail) + excerpt->tail.len - kept, kept);
}

void excerpt_release(struct excerpt *excerpt)
{
	strbuf_release(&excerpt->head);
	strbuf_release(&excerpt->tail);
}
