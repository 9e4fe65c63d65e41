/* ~/.m2/settings.xml. A role gets its mirrors and repositories, and nothing else of it. */
#include "lib/text.h"
#include "lib/xml.h"
#include "roles/registries/reader.h"

#define FILE_NAME ".m2/settings.xml"
#define KEPT                                                                              \
	"^/settings(/(mirrors|activeProfiles)(/.*)?|/profiles(/profile(/id|/activation(/" \
	"activeByDefault|/jdk)?|/(pluginR|r)epositories(/.*)?)?)?)?$"

struct reader {
	struct registries *out;
	struct strbuf path, text, copy;
	struct strvec fields; /* NAME=TEXT, of the mirror, repository or server at hand */
	struct strvec places; /* pairs: an id, and a URL */
	json_object *servers; /* their fields, by id */
};

static void reader_release(struct reader *reader)
{
	strbuf_release(&reader->path);
	strbuf_release(&reader->text);
	strbuf_release(&reader->copy);
	strvec_release(&reader->fields);
	strvec_release(&reader->places);
	json_object_put(reader->servers);
}

static bool is_record(const char *name)
{
	return text_count_matches(name, "^(mirror|repository|pluginRepository|server)$");
}

static const char *begin(void *data, const char *name, UNUSED const char **attributes)
{
	struct reader *reader = data;

	strbuf_addf(&reader->path, "/%s", name);
	strbuf_release(&reader->text);
	if (is_record(name))
		strvec_release(&reader->fields);
	if (text_count_matches(reader->path.buf, KEPT))
		strbuf_addf(&reader->copy, "<%s>", name);
	return NULL;
}

static void add_text(void *data, const char *text, int len)
{
	strbuf_add(&((struct reader *)data)->text, text, len);
}

static void add_escaped(struct strbuf *out, const char *text)
{
	for (; *text; text++)
		strbuf_addf(out, strchr("<>&", *text) ? "&#%d;" : "%c", *text);
}

static void end_record(struct reader *reader, const char *name)
{
	const char *id = strvec_getenv(&reader->fields, "id") ?: "",
		   *url = strvec_getenv(&reader->fields, "url");

	if (!strcmp(name, "server"))
		json_set(reader->servers, id, json_new_strings(&reader->fields));
	else if (url)
		strvec_pushl(&reader->places, id, url, NULL);
}

static const char *end(void *data, const char *name)
{
	struct reader *reader = data;
	bool kept = text_count_matches(reader->path.buf, KEPT);
	AUTO_FREE char *value = NULL, *url = NULL;

	strbuf_rtrim(&reader->text);
	value = settings_expand(strbuf_str(&reader->text) +
				strspn(strbuf_str(&reader->text), " \t\r\n"));
	if (kept && !strcmp(name, "url"))
		url = registry_add(reader->out, value, false);
	if (is_record(name))
		end_record(reader, name);
	else
		strvec_setenv(&reader->fields, name, url ?: value);
	if (kept) {
		add_escaped(&reader->copy, url ?: value);
		strbuf_addf(&reader->copy, "</%s>", name);
	}
	strbuf_release(&reader->text);
	strbuf_setlen(&reader->path, strrchr(reader->path.buf, '/') - reader->path.buf);
	return NULL;
}

static void authorize(struct registries *out, const char *url, json_object *server)
{
	AUTO(strvec) fields = {};
	const char *header;

	json_get_strings(&fields, server, "");
	registry_log_in(out, url, strvec_getenv(&fields, "username"),
			strvec_getenv(&fields, "password"));
	/* GitLab takes the token of its own headers as a bearer's too. */
	if ((header = strvec_getenv(&fields, "name")) &&
	    text_count_matches(header, "^(authorization|private-token)$"))
		registry_authorize(out, url, strcasecmp(header, "authorization") ? "Bearer " : "",
				   strvec_getenv(&fields, "value"));
}

int registries_read_maven(struct registries *out, struct error *err)
{
	AUTO(reader) reader = { out, .servers = json_object_new_object() };
	AUTO(strbuf) text = {};

	settings_read_text(&text, "~/" FILE_NAME);
	if (!text.len)
		return 0;
	if (xml_read(&text, &(struct xml_handlers){ begin, end, add_text }, &reader, err) < 0)
		return error_prefix(err, "~/" FILE_NAME);
	for (size_t i = 0; i < reader.places.nr; i += 2)
		authorize(out, reader.places.v[i + 1],
			  json_object_object_get(reader.servers, reader.places.v[i]));
	if (reader.copy.len)
		registries_write(out, FILE_NAME, "%s\n", reader.copy.buf);
	return 0;
}
