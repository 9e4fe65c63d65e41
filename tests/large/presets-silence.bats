#!/usr/bin/env bats
# A model that says nothing never passes a change or a job, whichever preset asks it.

load ../presets

# The reviewer's verdict comes before it has looked, so it is not its last word.
hears_nothing() {
	meet "$1"
	script "$LOOK_AND_ACCEPT + {when: \"You are the reviewer\"}" '{repeat: true}'
	as executor
	if [[ $1 == builtin ]]; then ends role-error empty; else ends no-change 'gave up'; fi
	as reviewer
	ends role-error "the evaluator ($1) failed"
	[[ $(model_requests 'last.body | tojson') == *'Like src/a.c'* ]]
	script 'say("I looked.\nNO CHANGE NEEDED: all is well")'
	as executor
	ends no-change 'found nothing to do: all is well'
}

@test "the built-in agent" {
	hears_nothing builtin
}

@test "Claude Code" {
	hears_nothing claude
}

@test "Codex" {
	hears_nothing codex
}

@test "Gemini CLI" {
	hears_nothing gemini
}

@test "opencode" {
	hears_nothing opencode
}

@test "aider" {
	hears_nothing aider
}
