/* A ChatGPT subscription, as `codex login` stores it. */
#include "lib/file.h"
#include "lib/path.h"
#include "lib/toml.h"
#include "roles/network/llm.h"

#define CHATGPT_URL "https://chatgpt.com/backend-api"

static int read_own(struct strbuf *text, const char *name, struct error *err)
{
	const char *moved = getenv("CODEX_HOME");
	AUTO_FREE char *folder = path_expand_home(moved && *moved ? moved : "~/.codex");
	AUTO_FREE char *path = path_join(folder, name);

	if (!file_exists(AT_FDCWD, path))
		return 0;
	return file_read(text, AT_FDCWD, path, MIB, err);
}

/* The token is never renewed here, since that would end the user's own login. */
int llm_resolve_codex_login(struct llm *out, const struct llm_config *config, const char *model,
			    struct error *err)
{
	AUTO(strbuf) auth = {}, toml = {};
	AUTO_PTR(json) login = NULL;
	AUTO_PTR(json) settings = NULL;
	const char *token, *account, *base;

	if (config->url || config->key_env || config->key_command ||
	    (config->provider && strcmp(config->provider, "openai") != 0))
		return 0;
	if (read_own(&auth, "auth.json", err) < 0 ||
	    (auth.len && json_parse(&login, auth.buf, auth.len, err) < 0))
		return error_prefix(err, "cannot read Codex's auth.json");
	token = json_get_text(login, "tokens.access_token");
	account = json_get_text(login, "tokens.account_id");
	if (!*token || !*account || strpbrk(token, "\r\n") || strpbrk(account, "\r\n"))
		return 0;
	if (read_own(&toml, "config.toml", err) < 0 ||
	    toml_read(&settings, strbuf_str(&toml), err) < 0)
		return error_prefix(err, "cannot read Codex's config.toml");
	base = json_get_string(settings, "chatgpt_base_url") ?: CHATGPT_URL;
	*out = (struct llm){
		.provider = LLM_OPENAI,
		.model = xstrdup_or_null(model ?: config->model),
		.url = xasprintf("%s%scodex", base, ends_with(base, "/") ? "" : "/"),
		.credential.key = xstrdup(token),
		.account = xstrdup(account),
		.price = config->price,
	};
	return 0;
}
