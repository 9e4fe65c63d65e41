/*
 * How the built-in agent is run. It starts in the worktree's root and reads one
 * JSON object, its brief, from stdin:
 *
 *	prompt		the first message
 *	api		"messages", "chat" or "responses"
 *	url, key, model	where requests go, and what they carry
 *	max_turns	how many requests it may make
 *	memory		a folder in which it finds and keeps its conversation, or null
 *	writes		whether it may change files
 *	policy		as by policy_spec_to_json()
 *	documents	files outside the worktree that the prompt points to
 *
 * It prints its progress to stderr, an {"action": {...}} line for each tool call
 * to BRIEF_ACTIONS_FD, and at the end {"answer": TEXT} or {"error": TEXT} to stdout.
 */
#pragma once

#define BRIEF_HISTORY_FILE "history.json"
#define BRIEF_ACTIONS_FD 3
#define BRIEF_DEFAULT_TURNS 100
