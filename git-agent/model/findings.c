#include "git-agent/model/findings.h"

#define NAMED_MAX 4

struct holder {
	struct findings findings;
};

static const struct shape holder_shape = SHAPE(struct holder, FINDINGS_FIELDS(struct holder));

void findings_copy(struct findings *to, const struct findings *from)
{
	AUTO_PTR(json) json = codec_write(&(struct holder){ *from }, &holder_shape);
	struct holder holder = { *to };

	codec_release(&holder, &holder_shape);
	codec_read(&holder, json, &holder_shape);
	*to = holder.findings;
}

char *findings_name_some(const struct strvec *names)
{
	size_t named = names->nr > NAMED_MAX ? NAMED_MAX - 1 : names->nr;
	struct strbuf text = {};

	for (size_t i = 0; i < named; i++)
		strbuf_addf(&text, "%s%.200s",
			    !i			 ? ""
			    : i + 1 == names->nr ? " and "
						 : ", ",
			    names->v[i]);
	if (named < names->nr)
		strbuf_addf(&text, " and %zu more", names->nr - named);
	return strbuf_detach(&text);
}
