/*
 * How each agent is started and heard. A preset and an entry of the manifest's
 * `agents` come to the same thing, a definition:
 *
 *	run		an argv, or a string for the shell
 *	provider	the one that it needs; absent if it takes any
 *	model		where the settings name none
 *	env, files	its variables, and its files by their path from HOME
 *	answer, failure	selectors (roles/agents/answer.h) for its last word and its error
 *
 * Their text may hold placeholders, such as {model}. Only a preset has these:
 *
 *	tested		the version of its program that the tests run
 *	companion	a program that it needs, and would try to download
 *	last		words that end its command line
 *	script		for the shell, which gets its command line as "$0" "$@" and runs it
 *	interactive	`run` and `last` for its own interface, with more `env` and `files`
 *	memory		the folder, from HOME, in which it keeps conversations
 *	session		a glob for one of them, from there; {session} is the newest one's name
 *	moving		another script, for a conversation where the worktree's path has changed
 *	personal	the user's instructions and skills, from HOME
 *	goes_on		a selector for an event after which what it has said is no answer
 *	in_pieces	its answer is all that `answer` finds, joined
 *	acts_on		the characters that it would take for a mention in a prompt
 *	needs_model	it has no default model that suits every provider
 *	judging		more `run`, `env`, `files` and `script` for a role that gives a verdict
 *	judges_from_home  as a judge it starts in HOME, as it loads what is where it starts
 */
#pragma once

#include "lib/json.h"

#define PRESET_BUILTIN "builtin"

/* Gives the caller the definition, or NULL. The user's own, in `agents`, come first. */
MUST_USE json_object *preset_find(const char *name, json_object *agents);

/* Lends the definition's provider, or NULL. */
const char *preset_provider(const char *name, json_object *agents);

void preset_names(struct strvec *names, json_object *agents);
