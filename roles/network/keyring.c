#include "roles/network/keyring.h"

#include <sys/mman.h>

#include "lib/file.h"
#include "lib/parallel.h"
#include "lib/process.h"
#include "lib/text.h"
#include "roles/network/cloud.h"

#define QUOTED_MAX 400

/*
 * A file in memory that cannot grow past the limit. A pipe would not do: a login helper may leave
 * a daemon behind that keeps it open.
 */
static int open_output(int *fd, struct error *err)
{
	*fd = memfd_create("git-agent", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (*fd < 0 || ftruncate(*fd, KEY_COMMAND_OUTPUT_MAX) < 0 ||
	    fcntl(*fd, F_ADD_SEALS, F_SEAL_GROW) < 0)
		return error_errno(err, "cannot make a file in memory");
	return 0;
}

static char *read_output(int fd)
{
	AUTO_FREE char *text = xcalloc(KEY_COMMAND_OUTPUT_MAX + 1, 1);
	ssize_t len = pread(fd, text, KEY_COMMAND_OUTPUT_MAX, 0);

	return text_trim(text, len < 0 ? 0 : strlen(text), TEXT_SPACE);
}

/* A key, or AWS's credentials as a `credential_process` or STS prints them. It is never quoted. */
static int parse(struct llm_key *out, const char *text, const struct llm *llm, struct error *err)
{
	AUTO_PTR(json) json = NULL;
	json_object *fields;

	if (*text == '{' && error_ignore(json_parse(&json, text, strlen(text), err), err)) {
		if (llm->cloud != &cloud_bedrock)
			return error_set(err, "printed JSON; it must print only the key");
		fields = json_get(json, "Credentials") ?: json;
		out->id = xstrdup_or_null(json_get_string(fields, "AccessKeyId"));
		out->session = xstrdup_or_null(json_get_string(fields, "SessionToken"));
		if (!out->id || !(text = json_get_string(fields, "SecretAccessKey")))
			return error_set(err,
					 "printed JSON with no AccessKeyId and SecretAccessKey");
	}
	if (!*text)
		return error_set(err, "printed no key");
	if (strpbrk(text, "\r\n") || strpbrk(out->id ?: "", "\r\n") ||
	    strpbrk(out->session ?: "", "\r\n"))
		return error_set(err, "printed more than one line; it must print only the key");
	out->key = xstrdup(text);
	return 0;
}

/* It starts outside the repository, so that it never runs a script that a role has changed. */
static int run(struct llm_key *out, const struct llm *llm, struct error *err)
{
	AUTO(process) shell = { .dir = "/" };
	AUTO_CLOSE int printed = -1, errors = -1;
	AUTO_FREE char *key = NULL, *complaint = NULL, *said = NULL;
	AUTO(secrets) secrets = {};
	AUTO(strbuf) struck = {};
	bool ended;

	if (open_output(&printed, err) < 0 || open_output(&errors, err) < 0)
		return -1;
	shell.fd[STDOUT_FILENO] = printed;
	shell.fd[STDERR_FILENO] = errors;
	strvec_pushl(&shell.argv, "/bin/sh", "-c", llm->key_command, NULL);
	if (process_start(&shell, err) < 0)
		return -1;
	ended = process_wait_for(&shell, KEY_COMMAND_SECONDS);
	key = read_output(printed);
	if (ended && !shell.status)
		return parse(out, key, llm, err);
	complaint = read_output(errors);
	strbuf_addstr(&struck, complaint);
	secrets_add(&secrets, key);
	secrets_strike(&secrets, &struck);
	said = text_one_line(text_tail(strbuf_str(&struck), QUOTED_MAX), QUOTED_MAX);
	if (!ended)
		return error_set(err, "was still running after %d seconds%s%s", KEY_COMMAND_SECONDS,
				 *said ? ": " : "", said);
	return error_set(err, "exited with status %d%s%s", shell.status, *said ? ": " : "", said);
}

bool llm_key_equal(const struct llm_key *a, const struct llm_key *b)
{
	return !strcmp(a->key ?: "", b->key ?: "") && !strcmp(a->session ?: "", b->session ?: "");
}

int keyring_get(struct llm_key *out, struct keyring *keyring, const struct llm *llm,
		const struct llm_key *refused, struct error *err)
{
	const struct llm_key *held = llm->key_command ? &keyring->printed : &llm->credential;

	HOLD(&keyring->lock);
	/* Of several calls that are refused at once, only the first finds its key still here. */
	if (llm->key_command && !keyring->failure &&
	    (!held->key || (refused && llm_key_equal(refused, held)))) {
		llm_key_release(&keyring->printed);
		if (run(&keyring->printed, llm, err) < 0)
			keyring->failure = xasprintf("the key command '%s' %s", llm->key_command,
						     err->message);
		error_release(err);
	}
	if (keyring->failure)
		return error_set(err, "%s", keyring->failure);
	*out = (struct llm_key){ xstrdup_or_null(held->key), xstrdup_or_null(held->id),
				 xstrdup_or_null(held->session) };
	return 0;
}

bool keyring_is_stuck(struct keyring *keyring)
{
	return pthread_mutex_trylock(&keyring->lock) || keyring->failure;
}
