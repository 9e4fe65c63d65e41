/* Starting libgit2 as a plain object store. */
#include <dlfcn.h>

#include "worktree/repo/private.h"

#define MBEDTLS_ERR_X509_FILE_IO_ERROR (-0x2900)

static bool is_in_libgit2(void *address)
{
	Dl_info info;

	return dladdr(address, &info) && strstr(info.dli_fname, "/libgit2.so");
}

/*
 * Built on Mbed TLS, libgit2 parses every certificate authority when it starts,
 * which takes longer than a sandbox does, and carries on if it cannot. Transport
 * is git's job here, so libgit2 is told that it cannot; other callers pass through.
 */
int mbedtls_x509_crt_parse_file(void *chain, const char *path);
int mbedtls_x509_crt_parse_file(void *chain, const char *path)
{
	int (*parse)(void *, const char *) = NULL;

	if (!is_in_libgit2(__builtin_return_address(0)))
		parse = (int (*)(void *, const char *))dlsym(RTLD_NEXT, __func__);
	return parse ? parse(chain, path) : MBEDTLS_ERR_X509_FILE_IO_ERROR;
}

/* Built on OpenSSL, it reads the file that this variable names. */
static int start_without_certificates(void)
{
	AUTO_FREE char *saved = xstrdup_or_null(getenv("SSL_CERT_FILE"));
	int users;

	setenv("SSL_CERT_FILE", "/dev/null", 1);
	users = git_libgit2_init();
	if (saved)
		setenv("SSL_CERT_FILE", saved, 1);
	else
		unsetenv("SSL_CERT_FILE");
	return users;
}

int library_start(struct error *err)
{
	int users = start_without_certificates();

	if (users < 0)
		return error_libgit2(err, "cannot start libgit2");
	if (users > 1)
		return 0;
	git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_SYSTEM, "");
	git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_XDG, "");
	git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, GIT_CONFIG_LEVEL_GLOBAL, "");
	/* A partial clone's trees name objects that are not there. */
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_OBJECT_CREATION, 0);
	git_libgit2_opts(GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
	git_libgit2_opts(GIT_OPT_SET_CACHE_MAX_SIZE, (ssize_t)(8 * MIB));
	git_libgit2_opts(GIT_OPT_SET_CACHE_OBJECT_LIMIT, GIT_OBJECT_TREE, MIB);
	git_libgit2_opts(GIT_OPT_SET_MWINDOW_SIZE, 2 * MIB);
	git_libgit2_opts(GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, 16 * MIB);
	return 0;
}

char *repo_libgit2_version(void)
{
	int major = 0, minor = 0, patch = 0;

	git_libgit2_version(&major, &minor, &patch);
	return xasprintf("%d.%d.%d", major, minor, patch);
}

void repo_store_error(struct error *err)
{
	const git_error *last = git_error_last();

	error_store(err, 0, false, "%s", last && last->message ? last->message : "unknown error");
}
