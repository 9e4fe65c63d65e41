#include "lib/error.h"

void error_store(struct error *err, int errnum, bool usage, const char *format, ...)
{
	AUTO_FREE char *text = FORMATTED(format);

	free(err->message);
	err->message = errnum ? xasprintf("%s: %s", text, strerror(errnum)) : steal(text);
	err->errnum = errnum;
	err->usage = usage;
}

void error_prepend(struct error *err, const char *format, ...)
{
	AUTO_FREE char *cause = steal(err->message);
	AUTO_FREE char *context = FORMATTED(format);

	err->message = cause ? xasprintf("%s: %s", context, cause) : steal(context);
}

void error_release(struct error *err)
{
	free(err->message);
	*err = (struct error){};
}

bool error_ignore(int result, struct error *err)
{
	error_release(err);
	return result >= 0;
}
