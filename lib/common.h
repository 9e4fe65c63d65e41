/*
 * What every file needs: the C library, ownership, allocation, lists and strings.
 *
 * Allocation failure aborts, so every reader of outside input has a cap.
 */
#pragma once

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <sched.h>
#include <signal.h>
#include <stdarg.h>
#include <stdckdint.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/types.h>
#include <time.h>
#include <unistd.h>

#define MUST_USE __attribute__((warn_unused_result))
#define UNUSED [[maybe_unused]]
#define PRINTF(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define SENTINEL __attribute__((sentinel))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

/*
 * Cleanup handlers only release; commit, sync and rename are explicit calls.
 *
 *	AUTO_FREE char *name = xstrdup("x");
 *	AUTO_CLOSE int fd = open(...);
 *	AUTO(strbuf) text = {};		a value, ended by strbuf_release()
 *	AUTO_PTR(repo) repo = NULL;	a pointer, ended by repo_free()
 *
 * DEFINE_AUTO_PTR(name, type, free_function) makes AUTO_PTR(name) available.
 */
#define CLEANUP(handler) __attribute__((cleanup(handler)))
#define AUTO_FREE CLEANUP(cleanup_free)
#define AUTO_CLOSE CLEANUP(close_fd)
#define AUTO(name) CLEANUP(name##_release) struct name
#define AUTO_PTR(name) CLEANUP(name##_cleanup) name##_pointer
#define DEFINE_AUTO_PTR(name, type, free_function)                        \
	typedef typeof(type) *name##_pointer;                             \
	UNUSED static inline void name##_cleanup(name##_pointer *pointer) \
	{                                                                 \
		if (*pointer)                                             \
			free_function(*pointer);                          \
	}

/* Moves ownership out of a variable, which is left NULL. */
#define steal(variable)                                \
	({                                             \
		typeof(variable) stolen_ = (variable); \
		(variable) = NULL;                     \
		stolen_;                               \
	})

static inline void cleanup_free(void *pointer)
{
	free(*(void **)pointer);
}

/* Closes *fd unless it is negative, sets it to -1 and keeps errno. */
static inline void close_fd(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

static inline int steal_fd(int *fd)
{
	int stolen = *fd;

	*fd = -1;
	return stolen;
}

#define ALLOCATES __attribute__((returns_nonnull, warn_unused_result))
ALLOCATES void *xcalloc(size_t count, size_t size);
ALLOCATES void *xreallocarray(void *old, size_t count, size_t size);
ALLOCATES char *xstrdup(const char *text);
ALLOCATES char *xstrndup(const char *text, size_t len);
ALLOCATES char *xasprintf(const char *format, ...) PRINTF(1, 2);
ALLOCATES char *xvasprintf(const char *format, va_list args) PRINTF(1, 0);
MUST_USE char *xstrdup_or_null(const char *text);

/* In a function whose last parameters are `format, ...`: the text, which the caller frees. */
#define FORMATTED(format)                                \
	({                                               \
		va_list args_;                           \
		va_start(args_);                         \
		char *text_ = xvasprintf(format, args_); \
		va_end(args_);                           \
		text_;                                   \
	})

/* Appends a zeroed element to `array`, which holds `nr`, and gives its address. */
#define ARRAY_APPEND(array, nr) \
	((array) = array_grow((array), (nr), sizeof(*(array))), &(array)[(nr)++])
ALLOCATES void *array_grow(void *array, size_t nr, size_t size);

/* An array of pointers, so that its items stay where they are as it grows. */
/* NOLINTBEGIN(bugprone-macro-parentheses,bugprone-sizeof-expression): types and declarators */
#define LIST(type)         \
	struct {           \
		type **v;  \
		size_t nr; \
	}
#define list_append(list, item)                                         \
	((list)->v = array_grow((list)->v, (list)->nr, sizeof(void *)), \
	 (list)->v[(list)->nr++] = (item))
#define list_last(list) ((list)->nr ? (list)->v[(list)->nr - 1] : NULL)

/* Declares `item` and gives it each pointer in turn. The list must not grow meanwhile. */
#define list_for_each(item, list)                                                      \
	for (typeof(*(list)->v) item, *item##_at = (list)->v;                          \
	     item##_at && item##_at < (list)->v + (list)->nr && ((item) = *item##_at); \
	     item##_at++)
/* NOLINTEND(bugprone-macro-parentheses,bugprone-sizeof-expression) */

bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);

/* What follows `prefix` in `text`, or NULL if it does not start so. */
const char *after_prefix(const char *text, const char *prefix);

/* "s" unless there is just one. */
static inline const char *plural(size_t count)
{
	return count == 1 ? "" : "s";
}

/* Equality in which NULL equals only NULL. */
bool text_equal(const char *a, const char *b);

/* Replaces the string at `slot` with a copy of `text`. `text` may be NULL, or point into it. */
void text_replace(char **slot, const char *text);

/* Calls that are hard to use safely do not compile. */
#undef strcpy
#undef strcat
#undef strncpy
#undef strncat
#undef sprintf
#undef vsprintf
#define BANNED(name) sorry_##name##_is_banned
#define strcpy(...) BANNED(strcpy)
#define strcat(...) BANNED(strcat)
#define strncpy(...) BANNED(strncpy)
#define strncat(...) BANNED(strncat)
#define sprintf(...) BANNED(sprintf)
#define vsprintf(...) BANNED(vsprintf)
#define strtok(...) BANNED(strtok)
#define system(...) BANNED(system)
#define popen(...) BANNED(popen)
