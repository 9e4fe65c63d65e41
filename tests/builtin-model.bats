#!/usr/bin/env bats
# The built-in agent's side of each model API, on good days and bad.

load helpers
load agents

setup() {
	isolate
	new_repo
}

WRITE='call("write"; {path: "note", content: "hi"})'

# fails_with TEXT: the executor's error says so, and the file written before is kept.
fails_with() {
	run -1 git agent run note
	assert_equal "$(field '.candidates[0].verdict')" role-error
	assert_contains "$(field '.candidates[0].reason')" "$1"
	assert_equal "$(kept note)" hi
}

speaks() {
	script "$WRITE + {usage: {input: 7, cache_read: 1000, output: 3}}" 'say("Add a note")'
	git agent run note
	assert_equal "$(model_requests 'map(.path) | unique[]')" "$1"
	assert_equal "$(kept note) $(field '.usage | "\(.input_tokens) \(.output_tokens)"')" 'hi 1107 23'
	assert_contains "$(model_requests 'last.body | tojson')" 'Wrote 2 bytes'
}

@test "the built-in agent speaks Messages, marking what to cache" {
	speaks /v1/messages
	assert_equal "$(model_requests 'last.body.messages | map(.content[-1].cache_control.type) | tojson')" \
		'["ephemeral",null,"ephemeral"]'
}

@test "a task of more than 128 KiB reaches the model whole" {
	script "$WRITE" 'say("Add a note")'
	printf 'task: %s\n' "$(printf 'word %.0s' $(seq 40000))end" >.git-agent.yml
	git agent run -q --agent builtin
	assert_equal "$(model_requests 'first.body.messages | tojson | test("(word ){40000}end")')" true
}

@test "the built-in agent speaks Chat Completions to other servers and to Gemini" {
	PROVIDER=gemini speaks /v1beta/openai/chat/completions
	PROVIDER=openai speaks /v1/chat/completions
}

@test "the built-in agent speaks Responses, and has nothing stored" {
	manifest <<<'llm: {api: responses}'
	PROVIDER=openai speaks /v1/responses
	assert_equal "$(model_requests 'map(.body.store) | tojson')" '[false,false]'
}

@test "the model's reasoning goes back to it unchanged" {
	script '{body: {stop_reason: "tool_use", usage: {input_tokens: 1, output_tokens: 1}, content: [
		{type: "thinking", thinking: "hm", signature: "c2ln"},
		{type: "tool_use", id: "t", name: "list", input: {}}]}}' 'say("Nothing")'
	run -1 git agent run look
	assert_equal "$(model_requests 'last.body.messages[1].content[0] | tojson')" \
		'{"type":"thinking","thinking":"hm","signature":"c2ln"}'
}

@test "invalid tool calls go back to the model as errors" {
	PROVIDER=openai script '{tools: [{name: "write", arguments: "{\"path\": \"no"},
		{name: "write", arguments: "[]"}, {name: "teleport"}, {name: "write", input: {path: "no"}},
		{name: "read", input: {path: 7}}, {name: "delete", input: {path: "README\u0000x"}},
		{name: "search", input: {pattern: "("}}]}' "$WRITE" 'say("Add a note")'
	git agent run note
	assert_equal "$(effects)" 'deny deny deny deny deny deny allow'
	assert_equal "$(field '.candidates[0].files | join(" ")')" note
	run model_requests '.[1].body.messages[] | select(.role == "tool").content'
	[[ $output == *'invalid JSON'*'not a JSON object'*"no tool 'teleport'"*"'content' must"*"'path' must"*NUL*'bad pattern'* ]]
	assert_equal "$(model_requests '.[1].body.messages[2].tool_calls[0].function.arguments')" '{}'
}

@test "a call or an answer that was cut off is not taken for whole" {
	script 'call("write"; {path: "README", content: "hal"}) + {stop: "max_tokens"}' \
		'say("Add a") + {stop: "max_tokens"}' "$WRITE" 'say("Add a note")'
	git agent run note
	assert_contains "$(model_requests '.[1].body.messages[-1] | tojson')" 'not run'
	assert_equal "$(kept README) $(field '.candidates[0].summary')" 'hello Add a note'
}

@test "a rate limit, a server's error, a lost connection and a truncated reply are tried again" {
	script '{status: 429, headers: {"Retry-After": "0"}, body: {error: {type: "rate_limit_error"}}}' \
		'{status: 529, headers: {"retry-after-ms": "1"}, body: "busy"}' "$WRITE" \
		'say("Never seen") + {cut: 30}' "$WRITE" '{drop: true}' 'say("Add a note")'
	git agent run note
	assert_equal "$(model_requests length) $(field '.candidates[0].summary')" '7 Add a note'
}

@test "retries come to an end" {
	script "$WRITE" '{status: 503, headers: {"Retry-After": "0"}, repeat: true,
		body: {error: {message: "down for now"}}}'
	fails_with 'down for now'
	assert_equal "$(model_requests length)" 5
}

@test "a billing error is not tried again" {
	PROVIDER=openai script "$WRITE" '{status: 429, repeat: true,
		body: {error: {type: "insufficient_quota", message: "no credit left"}}}'
	fails_with 'no credit left'
	assert_equal "$(model_requests length)" 2
}

@test "an error within status 200, a reply of another shape and a refusal are named" {
	script "$WRITE" '{body: {error: {code: 400, message: "model is gone"}}}'
	fails_with 'model is gone'
	script "$WRITE" '{body: [1]}'
	fails_with "no 'content'"
	script "$WRITE" 'say("") + {stop: "refusal"}'
	fails_with refused
}

@test "a huge reply is refused" {
	script "$WRITE" '{pad: 9000000}'
	fails_with 'over 8 MiB'
}

@test "an agent that never stops is ended by the turn limit, after a warning" {
	manifest <<<'limits: {turns: 5}'
	script "$WRITE + {repeat: true}"
	fails_with 'not done after 5 turns'
	assert_equal "$(model_requests length)" 5
	refute_contains "$(result 0)" 'Replies left'
	assert_contains "$(result 3)" 'Replies left: 1'
}

@test "an agent that never stops is ended by the token limit, and its work is kept" {
	script "$WRITE + {repeat: true}"
	run -1 git agent run note --max-tokens 500
	assert_equal "$(field '"\(.stop) \(.candidates[0].verdict)"') $(kept note)" 'tokens limit hi'
	assert_equal "$(model_requests length)" 5
}

@test "reasoning that was cut off is not sent back, as the vendors refuse it" {
	script '{body: {stop_reason: "max_tokens", usage: {input_tokens: 1, output_tokens: 1},
		content: [{type: "thinking", thinking: "pondering", signature: "c2ln"}]}}' "$WRITE" 'say("Add")'
	git agent run note
	assert_equal "$(model_requests '.[1].body.messages | map(.role) | join(" ")')" 'user assistant user'
	refute_contains "$(model_requests '.[1].body | tojson')" pondering
	manifest <<<'llm: {api: responses}'
	PROVIDER=openai script '{body: {status: "incomplete", usage: {input_tokens: 1, output_tokens: 1},
		output: [{type: "reasoning", id: "rs_1", summary: []}]}}' "$WRITE" 'say("Add")'
	git agent run note --provider openai
	refute_contains "$(model_requests '.[1].body | tojson')" rs_1
	assert_equal "$(model_requests '.[1].body.input | map(.type) | unique[]')" message
}

@test "a server that mends a cut-off call does not get half a file written" {
	PROVIDER=openai script 'call("write"; {path: "README", content: "hal"}) + {stop: "length"}' \
		"$WRITE" 'say("Add a note")'
	git agent run note
	assert_equal "$(kept README)" hello
	assert_contains "$(model_requests '.[1].body.messages[-1].content')" 'not run'
}

@test "only replies that are cut off in a row end the agent" {
	local cut='say("Well") + {stop: "max_tokens"}'
	script "$cut" "$cut" "$WRITE" "$cut" 'say("Add a note")'
	git agent run note
	script "$WRITE" "$cut + {repeat: true}"
	fails_with 'keep being cut off'
}

@test "a turn of tool calls alone has no empty text, which some servers refuse" {
	PROVIDER=openai speaks /v1/chat/completions
	assert_equal "$(model_requests 'last.body.messages[2] | [.role, .content] | tojson')" \
		'["assistant",null]'
}
