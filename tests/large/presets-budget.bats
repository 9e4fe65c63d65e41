#!/usr/bin/env bats
# Once the budget is spent, no preset reaches its model again, and none passes.

load ../presets

overspends() {
	local role
	meet "$1"
	for role in executor reviewer; do
		script "$LOOK_AND_ACCEPT + {repeat: true, usage: {input: 50000}}"
		as "$role" --max-tokens 50000
		ends limit limits.tokens
		assert_equal "$(calls)" 1
	done
}

@test "the built-in agent" {
	overspends builtin
}

@test "Claude Code" {
	overspends claude
}

@test "Codex" {
	overspends codex
}

@test "Gemini CLI" {
	overspends gemini
}

@test "opencode" {
	overspends opencode
}

@test "aider" {
	overspends aider
}
