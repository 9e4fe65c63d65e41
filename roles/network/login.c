/* A ChatGPT subscription, as `codex login` stores it. Only Codex itself may use one. */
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
int llm_use_codex_login(struct llm *llm, struct error *err)
{
	AUTO(strbuf) auth = {}, settings = {}, url = {};
	AUTO_PTR(json) login = NULL;
	AUTO_PTR(json) config = NULL;
	const char *token, *account;

	if (read_own(&auth, "auth.json", err) < 0 ||
	    (auth.len && json_parse(&login, auth.buf, auth.len, err) < 0))
		return error_prefix(err, "cannot read Codex's login");
	token = json_get_text(login, "tokens.access_token");
	account = json_get_text(login, "tokens.account_id");
	if (!*token || !*account || strpbrk(token, "\r\n") || strpbrk(account, "\r\n"))
		return 0;
	if (read_own(&settings, "config.toml", err) < 0 ||
	    toml_read(&config, strbuf_str(&settings), err) < 0)
		return error_prefix(err, "cannot read Codex's config.toml");
	strbuf_addstr(&url, json_get_string(config, "chatgpt_base_url") ?: CHATGPT_URL);
	strbuf_addstr(&url, ends_with(url.buf, "/") ? "codex" : "/codex");
	text_replace(&llm->url, url.buf);
	llm->key = xstrdup(token);
	llm->account = xstrdup(account);
	return 0;
}
