#!/usr/bin/env bats
# The built-in agent against what others wrote: the vendors' SDK types, and llama-server.

load ../helpers
load ../agents

setup() {
	isolate
	new_repo
	PATH=$PATH:$TEST_TOOLS/bin
}

teardown() {
	[[ -z ${LLAMA:-} ]] || kill "$LLAMA"
}

fit() {
	NODE_PATH=$TEST_TOOLS/sdk-types/node_modules \
		node "$BATS_TEST_DIRNAME/../support/check-schema.js" "$TEST_TOOLS/sdk-types/$1.json"
}

requests_fit() {
	need node "$TEST_TOOLS/sdk-types/node_modules/.bin/ts-json-schema-generator"
	script 'say("Let me see") + call("list"; {})' 'say("Cut") + {stop: "'"$2"'"}' \
		'{tools: [{name: "write", input: {path: "note", content: ""}}, {name: "no", arguments: "{"}]}' \
		'say("Add a note")'
	git agent run note --allow-domain example.invalid
	assert_equal "$(model_requests 'map(.body)' | fit "$1")" '4 fit'
	run -1 fit "$1" < <(model_requests '[last.body | .tools[0].misspelt = 1]')
}

@test "requests fit the types of Anthropic's SDK" {
	requests_fit messages max_tokens
}

@test "requests fit the Chat Completions types of OpenAI's SDK" {
	PROVIDER=openai requests_fit completions length
}

@test "requests fit the Responses types of OpenAI's SDK" {
	manifest <<<'llm: {api: responses}'
	PROVIDER=openai requests_fit responses incomplete
}

completes_a_turn() {
	git agent run note "$@"
	assert_equal "$(kept note) $(field '.candidates[0].summary')" 'hi Add a note'
	(($(field .usage.input_tokens) > 1000 && $(field .usage.output_tokens) > 0))
}

@test "a tool turn is completed against llama-server, over each API" {
	need llama-server
	local log=$BATS_TEST_TMPDIR/llama.log url
	python3.15 "$BATS_TEST_DIRNAME/../support/tiny-model.py" "$HOME/model.gguf" \
		'{"name": "write", "arguments": {"path": "note", "content": "hi"}}' 'Add a note'
	llama-server -m "$HOME/model.gguf" --host 127.0.0.1 --port 0 -t 1 -np 1 &>"$log" 3>&- &
	LLAMA=$!
	wait_until grep -q 'listening on' "$log"
	url=$(sed -n 's/.*listening on //p' "$log")
	completes_a_turn --llm-url "$url/v1"
	completes_a_turn --llm-url "$url" --provider anthropic
	manifest <<<'llm: {api: responses}'
	completes_a_turn --llm-url "$url/v1"
}
