#!/usr/bin/env bats
# A provider's error is a role-error with its message, whichever preset met it.

load ../presets

# The gateway ends the role at a 401. It passes a 400 on, and the agent gives up in its own way.
reports() {
	local role
	meet "$1"
	script '{status: 401, repeat: 2, body: {error: {message: "no such key"}}}' \
		'{status: 400, repeat: true, body: {error: {message: "no good"}}}'
	for role in executor reviewer; do
		as "$role"
		ends role-error 'no such key'
	done
	as executor
	ends role-error 'no good'
}

@test "the built-in agent" {
	reports builtin
}

@test "Claude Code" {
	reports claude
}

@test "Codex" {
	reports codex
}

@test "Gemini CLI" {
	reports gemini
}

@test "opencode" {
	reports opencode
}

@test "aider" {
	reports aider
}
