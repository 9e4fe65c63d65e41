/* What a file's name says about its part in a project, by the conventions of common tools. */
#pragma once

#include "lib/common.h"

enum file_part {
	PART_OTHER,
	PART_TEST,     /* a test, its data, or something that would stand in for its runner */
	PART_SETTINGS, /* of a test runner, a linter or a package manager */
	PART_BUILD,    /* says what is built from what, and often how it is tested */
	PART_LOCK,     /* says only which dependencies are installed */
};

enum file_part convention_part(const char *path);

/* Whether it is code in a language whose build tools notice an edit. */
bool convention_is_source(const char *path);

/* Whether an installed file belongs to a well-known test runner or assertion library. */
bool convention_is_runner(const char *path);
