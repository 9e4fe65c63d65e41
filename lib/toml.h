/*
 * TOML read into json-c's values, for the settings and build files of other tools. No C library
 * for it is packaged widely enough. Every scalar stays a string, and a repeated key is no error.
 */
#pragma once

#include "lib/json.h"

/* Errors start with the line. */
MUST_USE int toml_read(json_object **out, const char *text, struct error *err);
