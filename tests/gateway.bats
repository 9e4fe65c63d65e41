#!/usr/bin/env bats
# shellcheck disable=SC2016

load helpers
load support/servers

KEY=sk-real-0123456789abcdef

setup() {
	isolate
	new_repo
	need curl
	export ANTHROPIC_API_KEY=$KEY OPENAI_API_KEY=$KEY GEMINI_API_KEY=$KEY
}

# attempt PROVIDER SCRIPT [FLAG...]: runs the script as an executor that has the gateway. In it,
# `call PATH BODY [CURL_OPTION...]` makes a request. What it printed is in $printed.
attempt() {
	local url=$MODEL_URL
	[[ $1 != open* ]] || url+=/v1
	cat >role.sh <<-EOF
		base=\$ANTHROPIC_BASE_URL\${OPENAI_BASE_URL%/v1}\$GOOGLE_GEMINI_BASE_URL
		call() { path=\$1; shift; curl -sN -w ' [%{http_code} %{exitcode}]\n' "\$base\$path" -d "\$@"; }
		echo changed >README
		$2
		true
	EOF
	printf '%s\n' 'roles: {executor: {run: sh role.sh, model: m}}' "${MANIFEST:-}" >.git-agent.yml
	commit_all
	run git agent run task -q --trust --provider "$1" --llm-url "$url" "${@:3}"
	printed=$(git agent log)
}

tokens() {
	field '.usage | "\(.input_tokens) \(.output_tokens)"'
}

USAGE='"usage": {"input": 100, "cache_read": 1000, "cache_write": 10, "output": 20}'

@test "Anthropic: the real key is added, stays outside, and cache tokens are counted and priced" {
	start_model '{"key": "'$KEY'", "steps": [{"text": "hi", "repeat": 2, '"$USAGE"'}]}'
	MANIFEST='llm: {price: {input: 1000, output: 10000, cache_read: 100, cache_write: 2000}}'
	attempt anthropic 'call "/v1/messages?beta=true" {} -H "x-api-key: $ANTHROPIC_API_KEY"
		call /v1/messages "{\"stream\": true}" -H "authorization: Bearer $ANTHROPIC_API_KEY"
		call /v1/messages/count_tokens {}
		cat /proc/*/environ /proc/*/cmdline | tr "\0" "\n" | rev'
	assert_equal "$status" 0
	assert_contains "$printed" message_stop
	assert_contains "$printed" "$(rev <<<git-agent-gateway)"
	refute_contains "$printed" "$(rev <<<$KEY)"
	assert_equal "$(model_requests '.[0] | .path + " " + .headers["x-api-key"]')" \
		"/v1/messages?beta=true $KEY"
	assert_equal "$(tokens)" "2220 40"
	assert_equal "$(field '.usage.usd * 100 | round')" 84
	assert_equal "$(wc -l <"$MODEL/connections")" 1
}

@test "OpenAI: both APIs are counted, even when the role asks for no count or for compression" {
	start_model '{"key": "'$KEY'", "steps": [{"text": "hi", "repeat": 4, "gzip": true, '"$USAGE"'}]}'
	attempt openai 'call /v1/chat/completions {} -H "Accept-Encoding: br" -H "OpenAI-Project: other"
		call /v1/chat/completions "{\"stream\": true, \"stream_options\": {\"include_usage\": false}}"
		call /v1/responses {}
		call /v1/responses "{\"stream\": true}"
		call /v1/responses "{\"background\": true}"'
	assert_contains "$printed" '"content": "hi"'
	assert_contains "$printed" "cannot be counted"
	assert_equal "$(tokens)" "4440 80"
	assert_equal "$(field '.usage | [.usd, .estimated] | tojson')" '[null,null]'
	assert_equal "$(model_requests '.[0].headers["openai-project"]')" null
}

@test "Gemini: thoughts are counted, and the count cannot be masked out" {
	start_model '{"key": "'$KEY'", "steps": [{"text": "hi", "repeat": 2, '"$USAGE"'}]}'
	attempt gemini 'call "/v1beta/models/m:generateContent?fields=candidates" {}
		call "/v1beta/models/m:streamGenerateContent?alt=sse" {}'
	assert_equal "$(tokens)" "2220 40"
	assert_equal "$(model_requests '.[0].path')" /v1beta/models/m:generateContent
}

@test "a subscription token is carried as a bearer token, to the URL in the vendor's variable" {
	start_model '{"key": "'$KEY'", "steps": [{"text": "hi"}]}'
	cat >.git-agent.yml <<-'EOF'
		roles: {executor: {agent: mine}}
		agents:
		  mine:
		    provider: anthropic
		    run: 'curl -s $ANTHROPIC_BASE_URL/v1/messages -d {} -o out; echo $CLAUDE_CODE_OAUTH_TOKEN >out'
	EOF
	commit_all
	unset ANTHROPIC_API_KEY
	CLAUDE_CODE_OAUTH_TOKEN=$KEY ANTHROPIC_BASE_URL=$MODEL_URL run -0 git agent run task -q --trust
	assert_equal "$(git show "$(field .commit):out")" git-agent-gateway
	assert_equal "$(model_requests '.[0].headers.authorization')" "Bearer $KEY"
}

@test "the key goes over TLS only to a server whose certificate is trusted" {
	need openssl
	start_tls_web
	MODEL_URL=https://$WEB_HOST
	attempt anthropic 'call /v1/messages {}; sleep 60'
	assert_contains "$(field '[.error, .candidates[0].reason] | tojson')" certificate
	assert_equal "$(web_requests length)" 0

	SSL_CERT_FILE=$PWD/ca.pem attempt anthropic 'call /v1/messages {}'
	assert_equal "$(web_requests '.[0].headers["x-api-key"]')" "$KEY"
}

@test "the provider's own figure is the cost" {
	start_model '[{"text": "hi", "cost": 0.25}]'
	attempt openai 'call /v1/chat/completions "{\"stream\": true}"'
	assert_equal "$(field .usage.usd)" 0.25
}

@test "only model routes are forwarded" {
	start_model '[]'
	attempt anthropic 'for path in /v1/files /v1/messages/batches /v1/messages/../files /v1/responses
		do call $path {} --path-as-is; done; call /v1/messages {} -X DELETE; call /v1/messages nonsense'
	assert_equal "$(grep -c '\[404 0]' <<<"$printed")" 5
	assert_contains "$printed" "must be plain JSON"
	assert_equal "$(cat "$MODEL/connections")" ""
}

@test "the provider is no way round the network rules" {
	start_model '[{"text": "hi", "repeat": true}]'
	cat >tools.json <<<'{"tools": [{"type": "web_fetch_20250910"}, {"name": "Bash"}]}'
	cat >image.json <<<'{"messages": [{"source": {"type": "url", "url": "https://a.invalid/?x"}}]}'
	attempt anthropic 'call /v1/messages @tools.json; call /v1/messages @image.json'
	assert_equal "$(model_requests 'map(.body) | tojson')" '[{"tools":[{"name":"Bash"}]}]'
	assert_contains "$printed" "--allow-domain a.invalid"

	attempt anthropic 'call /v1/messages @tools.json; call /v1/messages @image.json; :' --allow-domain '*'
	assert_equal "$(model_requests '[length, (.[1].body.tools | length)] | tojson')" '[3,2]'
}

@test "the gateway is reached through the proxy where a rule names 127.0.0.1" {
	start_model '[{"text": "hi", "repeat": 2}]'
	start_web
	attempt anthropic 'call /v1/messages {}; call /v1/messages {} -p' --allow-domain "$WEB_HOST"
	assert_equal "$(tokens)" "200 40"
}

@test "a role that hangs up early is charged in full" {
	start_model '[{"text": "hi", "pause": 0.05, "usage": {"output": 5000}}, {"text": "b", "delay": 0.4}]'
	attempt anthropic 'call /v1/messages "{\"stream\": true}" | head -c 1; call /v1/messages {}'
	assert_equal "$(tokens)" "200 5020"
}

@test "a call that is under way when the role ends is charged by estimate" {
	start_model '[{"text": "hi", "pause": 30}]'
	attempt anthropic 'call /v1/messages "{\"stream\": true}" >/tmp/got &
		until [ -s /tmp/got ]; do sleep 0.01; done'
	assert_equal "$(field '.usage | [.input_tokens, .estimated] | tojson')" '[100,true]'
}

@test "many calls at once pass the limit by one at most" {
	start_model '[{"text": "hi", "repeat": true, "delay": 0.1}]'
	local burst='for i in 1 2 3 4 5 6 7 8; do call /v1/messages "{\"max_tokens\": 500}" & done; wait'
	attempt anthropic "$burst" --max-tokens 200
	assert_equal "$(field '.candidates[0].verdict')" limit
	assert_equal "$(model_requests length)" 2

	attempt anthropic "$burst; :"
	assert_equal "$(tokens)" "800 160"
}

FOR_EVER='while :; do call /v1/chat/completions {}; done'

@test "the dollar limit ends a role that never stops, and its work is kept" {
	start_model '[{"text": "hi", "repeat": true}]'
	run -2 git agent run task --agent builtin --model m --llm-url "$MODEL_URL/v1" --max-usd 1
	assert_contains "$output" "llm.price"

	MANIFEST='llm: {price: {input: 2000, output: 10000}}'
	attempt openai "$FOR_EVER" --max-usd 1 --rounds 3
	assert_equal "$(field '[.stop, .candidates[].verdict] | join(" ")')" "usd limit"
	assert_equal "$(field '.usage.usd * 100 | round') $(model_requests length)" "120 3"
	assert_equal "$(git show "$(field '.candidates[0].commit'):README")" changed
}

@test "the dollar limit holds across candidates" {
	start_model '[{"text": "hi", "repeat": true, "cost": 0.25}]'
	attempt openrouter 'call /v1/chat/completions {}; call /v1/chat/completions {}' --max-usd 0.7 -k 4 -j 1
	assert_equal "$(field '"\(.stop) \(.usage.usd)"') $(model_requests length)" "usd 0.75 3"
}

@test "a provider that should give the cost and does not is no way past the dollar limit" {
	start_model '[{"text": "hi", "repeat": true}]'
	attempt openrouter "$FOR_EVER" --max-usd 1 --timeout 20s
	assert_contains "$(field '[.error, .candidates[0].reason] | tojson')" "gave no cost"
}

@test "a wrong key ends the role with the provider's message, less the key" {
	start_model '{"key": "another", "steps": []}'
	attempt anthropic 'call /v1/messages {} | rev; sleep 60'
	assert_contains "$(field '[.error, .candidates[0].reason] | tojson')" \
		"refused the key in ANTHROPIC_API_KEY (HTTP 401): Incorrect API key provided: [secret]"
	refute_contains "$printed" "$(rev <<<$KEY)"
}

@test "a billing error ends the role, also inside a 200" {
	start_model '[{"status": 429, "body": {"error": {"code": "insufficient_quota", "message": "Pay"}}},
		{"events": [{"error": {"code": 402, "message": "No credit"}}]}]'
	attempt openai 'call /v1/responses {}; sleep 60'
	assert_contains "$(field '[.error, .candidates[0].reason] | tojson')" "(HTTP 429): Pay"
	attempt openai 'call /v1/chat/completions {}; sleep 60'
	assert_contains "$(field '[.error, .candidates[0].reason] | tojson')" "(HTTP 200): No credit"
	assert_equal "$(tokens)" "0 0"
}

@test "a server that cannot be reached ends the role" {
	MODEL_URL=http://127.0.0.1:$(python3.15 -c \
		'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
	attempt anthropic 'call /v1/messages {}; sleep 60'
	assert_contains "$(field '[.error, .candidates[0].reason] | tojson')" "cannot reach the model server"
}

@test "passing errors reach the role to be retried, less the key" {
	start_model '[{"drop": true}, {"status": 529, "body": "busy '$KEY'", "headers": {"Retry-After": "7"}},
		{"text": "echo '$KEY' '$KEY'"}]'
	attempt anthropic 'for i in 1 2 3; do call /v1/messages {} -i; done >/tmp/got; cat /tmp/got; rev /tmp/got'
	assert_equal "$status" 0
	assert_contains "$printed" "[502 0]"
	assert_contains "$printed" "retry-after: 7"
	assert_contains "$printed" "busy [secret] [529 0]"
	refute_contains "$printed" "$(rev <<<$KEY)"
	assert_equal "$(tokens)" "100 20"
}

@test "a truncated stream stays truncated, and it and a huge reply are charged by estimate" {
	start_model '[{"pad": 4000, "cut": 4}, {"pad": 20000000}]'
	attempt anthropic 'call /v1/messages "{\"stream\": true}" | tail -n 1'
	assert_contains "$printed" "[200 18]"
	assert_equal "$(tokens) $(field .usage.estimated)" "100 1000 true"

	attempt anthropic 'call /v1/messages {} | tail -c 20'
	assert_contains "$printed" "[200 0]"
	assert_equal "$(field '.usage.output_tokens >= 5000000')" true
}

@test "one budget holds for all candidates while the run is suspended" {
	start_model '[{"text": "hi", "repeat": true}]'
	mkdir ../gate
	cat >role.sh <<-EOF
		echo waiting; until test -e '$BATS_TEST_TMPDIR/gate/open'; do sleep 0.02; done
		while curl -sf "\$ANTHROPIC_BASE_URL/v1/messages" -d {} >/dev/null; do sleep 0.2; done
	EOF
	echo 'roles: {executor: {run: sh role.sh, model: m}}' >.git-agent.yml
	commit_all
	git-agent run task -v --trust -k 3 --max-tokens 700 --provider anthropic --llm-url "$MODEL_URL" \
		--allow-read "$BATS_TEST_TMPDIR/gate" >../out 2>&1 3>&- &
	all_wait() { [[ $(grep -c '| waiting' ../out) == 3 ]]; }
	wait_until all_wait
	kill -STOP $!
	touch ../gate/open
	sleep 2
	kill -CONT $!
	wait $! || :
	assert_equal "$(field .stop)" tokens
	# A call takes 120 tokens, and each candidate alone could make six.
	(($(model_requests length) <= 6 + 3))
}

# agent_calls BODY...: an agent that makes these calls, changes a file and exits with 0.
agent_calls() {
	jq -n --args '{roles: {executor: {agent: "mine"}}, agents: {mine: {provider: "openai", run: (
		$ARGS.positional | map("curl -si $OPENAI_BASE_URL/chat/completions -d \(@sh) >>out") | join(";"))}}}' \
		"$@" >.git-agent.yml
	commit_all
	run git agent run task -q --trust --llm-url "$MODEL_URL/v1"
}

@test "an agent whose last call failed has failed, whatever its exit status, and its work is kept" {
	local busy='{"status": 429, "body": {"error": {"message": "slow down"}}}' tools='{"tools": [{}]}'
	start_model "[$busy, $busy, {\"body\": {\"error\": {\"message\": \"no capacity\", \"code\": 502}}},
		$busy, {\"text\": \"hi\"}, $busy]"
	agent_calls {} {} {}
	assert_equal "$status $(field '.candidates[0].verdict')" '1 role-error'
	assert_contains "$(field '.candidates[0].reason')" '(HTTP 200): no capacity'
	run git show "$(field '.candidates[0].commit'):out"
	[[ $output == *'retry-after: 1'*'retry-after: 2'* ]]
	# A later success makes up for a failure, and a call on the side does not count.
	agent_calls "$tools" "$tools" {}
	assert_equal "$status $(model_requests length)" '0 6'
}

@test "a key command runs outside the repository, once, and again when its key has expired" {
	start_model '[{"text": "a"}, {"text": "b"}, {"status": 401, "body": {}}, {"text": "c"},
		{"status": 401, "repeat": 2, "body": {"error": {"message": "the login has ended"}}}]'
	MANIFEST="llm: {key_command: 'pwd >>~/runs; echo token-of-run-\$(wc -l <~/runs)'}"
	attempt anthropic 'for turn in 1 2 3 4; do call /v1/messages {}; done; sleep 60'
	assert_equal "$(model_requests 'map(.headers.authorization[-1:]) | add') $(xargs <~/runs)" '111223 / / /'
	assert_equal "$(grep -c '\[200 0\]' <<<"$printed")" 3
	assert_contains "$(field '.candidates[0].reason')" "prints (HTTP 401): the login has ended"
	assert_equal "$(git show "$(field '.candidates[0].commit'):README")" changed
}

@test "a key command that fails is named with its complaint, and what it printed is not" {
	local row
	start_model '[]'
	for row in 'echo $ANTHROPIC_API_KEY; echo "Log in again: $ANTHROPIC_API_KEY" >&2; exit 3|status 3: Log in again' \
		'true|printed no key' 'echo {}|printed JSON' 'yes $ANTHROPIC_API_KEY|exited with status' 'echo Welcome; echo key|more than one line'; do
		MANIFEST="llm: {key_command: '${row%|*}'}"
		attempt anthropic 'call /v1/messages {}; sleep 60'
		assert_equal "$(field '.candidates[0].verdict')" role-error
		run field '.candidates[0].reason'
		assert_contains "$output" "${row##*|}"
		refute_contains "$output" "$KEY"
	done
	assert_equal "$(model_requests length)" 0
}

@test "a key command, headers and a cloud need trust" {
	local llm
	for llm in 'key_command: touch ~/ran' 'headers: {X-A: "${HOME}"}' 'provider: bedrock'; do
		echo "llm: {$llm}" >.git-agent.yml
		run -2 git agent run task --agent builtin
		assert_contains "$output" "llm.${llm%%:*}"
	done
	[[ ! -e ~/ran ]]
}

@test "the user's headers reach the model's server, and no role or record" {
	start_model '[{"status": 400, "repeat": true, "body": "literal-0123456789 from-a-variable"}]'
	MANIFEST='llm: {headers: {X-Auth: literal-0123456789, X-Team: "team ${TEAM_TOKEN}", X-App: ours}}'
	export TEAM_TOKEN=from-a-variable ANTHROPIC_CUSTOM_HEADERS=$'X-One: 1\r\nX-Team: loses\n'
	attempt anthropic 'call /v1/messages {} -H "x-app: theirs"; env'
	git agent resume -q --feedback again || :
	assert_equal "$(model_requests 'map(.headers | [."x-auth", ."x-team", ."x-app", ."x-one"] | join(",")) | join(" ")')" \
		'literal-0123456789,team from-a-variable,ours,1 literal-0123456789,team from-a-variable,ours,1'
	run -1 git grep -e literal-0 -e from-a-variable "refs/agent/runs/$(field .id)"
	TEAM_TOKEN='' run -2 git agent run task --trust
	assert_contains "$output" 'llm.headers.X-Team: TEAM_TOKEN is not set'
}
