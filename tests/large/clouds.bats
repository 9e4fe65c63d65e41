#!/usr/bin/env bats
# Azure OpenAI, Vertex AI and Bedrock, with the vendors' own SDKs and agents as the clients.
# shellcheck disable=SC2016,SC2030,SC2031

load ../helpers
load ../agents

setup() {
	isolate
	new_repo
	PYTHON=$TEST_TOOLS/python/bin/python
	need "$PYTHON"
	PATH=$PATH:$TEST_TOOLS/bin
	cp "$BATS_TEST_DIRNAME/../support/cloud-client.py" .
	commit_all
	export AWS_EC2_METADATA_DISABLED=true
	# The real programs would ask the machine's metadata service for a login.
	mkdir ../logins
	for program in aws az gcloud; do
		printf '#!/bin/sh\necho "%s $*" >>~/logins; echo %s\n' "$program" "$REAL_KEY" >"../logins/$program"
	done
	chmod +x ../logins/*
	PATH=$BATS_TEST_TMPDIR/logins:$PATH
}

HI='{"text": "hi", "repeat": true, "usage": {"input": 100, "cache_read": 1000}}'

# cloud [STEP...]
cloud() {
	local IFS=,
	PYTHONPATH=$(echo "$TEST_TOOLS"/python/lib/python*/site-packages) MODEL_SERVER=cloud-server.py \
		start_model "{\"key\": \"$REAL_KEY\", \"secret\": \"$REAL_KEY\", \"steps\": [${*:-$HI}]}"
}

# direct MODEL CLIENT: what the SDK sends with no gateway is the measure of what we send.
direct() {
	assert_equal "$("$PYTHON" cloud-client.py "$@" | xargs)" 'hi hi'
}

# inside MODEL CLIENT...: the same as a role. Its calls are counted, and it sees no credential.
inside() {
	local calls=$((($# - 1) * 2))
	manifest <<<"roles: {executor: {run: '$PYTHON cloud-client.py $* >out && env >>out', model: '$1'}}"
	git agent run task -q --allow-read "$TEST_TOOLS/python" --env AWS_EC2_METADATA_DISABLED \
		--allow-read "$("$PYTHON" -c 'import sys; print(sys.base_prefix)')" || { git agent log; false; }
	assert_equal "$(kept out | grep -cx hi)" "$calls"
	assert_equal "$(field '.usage | [.input_tokens, .output_tokens, .estimated] | tojson')" \
		"[$((calls * 1100)),$((calls * 20)),null]"
	run -1 grep -ac "$REAL_KEY" <(git cat-file --batch --batch-all-objects)
}

# Each pair of requests is the first pair over again, but for the API's version.
all_alike() {
	assert_equal "$(model_requests 'map({path, body: (.body | del(.anthropic_version))})
		| [., .[2:]] | transpose | map(select(.[1] and .[0] != .[1])) | tojson')" '[]'
}

aws_keys() {
	export CLAUDE_CODE_USE_BEDROCK=1 ANTHROPIC_BEDROCK_BASE_URL=$MODEL_URL AWS_REGION=eu-west-1
	export AWS_ACCESS_KEY_ID=AKID AWS_SECRET_ACCESS_KEY=$REAL_KEY AWS_SESSION_TOKEN=session-of-an-hour
}

@test "Bedrock: its own clients and Anthropic's plain one are signed, counted and understood" {
	local model=arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-v1:0
	cloud
	aws_keys
	direct $model AnthropicBedrock
	inside $model AnthropicBedrock Anthropic
	all_alike
	inside $model boto3
	assert_equal "$(model_requests 'map(.headers."x-amz-security-token") | unique[]')" session-of-an-hour
	refute_contains "$(kept out)" session-of-an-hour
	AWS_SECRET_ACCESS_KEY=another run -1 git agent run task --config /dev/null --model $model
	assert_contains "$output" 'refused the key in AWS_SECRET_ACCESS_KEY (HTTP 403): Bad signature'
}

@test "Bedrock: a libcurl from 8.14 on, which encodes the path itself, signs it too" {
	local libraries=$TEST_TOOLS/git/lib
	cloud
	aws_keys
	LD_LIBRARY_PATH=$libraries LD_DEBUG=files LD_DEBUG_OUTPUT=$HOME/loaded \
		run -1 git-agent run task --model arn:aws:bedrock:eu-west-1:1:profile/claude-v1:0
	grep -q "calling init: $libraries/libcurl" ~/loaded.*
	assert_equal "$(field '.candidates[0].verdict')" no-change
}

@test "Bedrock: Claude Code works on a profile's login, which is renewed when it expires" {
	need claude
	cloud '{"tools": [{"name": "Bash", "input": {"command": "env >note"}}]}' \
		'{"status": 403, "body": {"message": "The security token included in the request is expired"}}' \
		'{"text": "Add a note"}'
	export CLAUDE_CODE_USE_BEDROCK=1 AWS_ENDPOINT_URL_BEDROCK_RUNTIME=$MODEL_URL AWS_REGION=eu-west-1
	export ANTHROPIC_MODEL=eu.anthropic.claude-sonnet-5-5
	manifest <<-EOF
		llm:
		  key_command: >-
		    echo '{"Version": 1, "AccessKeyId": "AKID", "SecretAccessKey": "'\$SECRET'",
		    "SessionToken": "session-'\$\$'"}'
	EOF
	SECRET=$REAL_KEY git agent run note --agent claude --timeout 3m || { git agent log; false; }
	refute_contains "$(kept note)" "$REAL_KEY"
	assert_equal "$(model_requests 'map(.path) | unique[]')" "/model/$ANTHROPIC_MODEL/invoke-with-response-stream"
	assert_equal "$(model_requests 'map(.headers."x-amz-security-token") | [.[0] == .[1], .[1] == .[2]] | tojson')" \
		'[true,false]'
	assert_equal "$(field .usage.output_tokens)" 40
}

@test "Bedrock: an error in the middle of a stream is the agent's reason" {
	cloud '{"text": "hi", "exception": "the model fell over"}'
	aws_keys
	manifest <<-'EOF'
		roles: {executor: {agent: mine}}
		agents:
		  mine: {run: 'curl -s $ANTHROPIC_BASE_URL/v1/messages -o out -d "{\"model\": \"m\", \"stream\": true}"'}
	EOF
	run -1 git agent run task
	assert_contains "$output" 'the model fell over'
	assert_contains "$(kept out)" $'event: error\ndata: {"type":"error"'
}

@test "Vertex AI: Claude, through its client for Vertex and its plain one" {
	cloud
	export CLAUDE_CODE_USE_VERTEX=1 ANTHROPIC_VERTEX_BASE_URL=$MODEL_URL/v1 CLOUD_ML_REGION=us-east5
	export ANTHROPIC_VERTEX_PROJECT_ID=my-project CLOUDSDK_AUTH_ACCESS_TOKEN=$REAL_KEY
	direct claude-x@2026 AnthropicVertex
	inside claude-x@2026 AnthropicVertex Anthropic
	all_alike
}

@test "Vertex AI: Gemini, through Google's SDK, Gemini CLI and the built-in agent" {
	local place=projects/my-project/locations/global
	need gemini
	export GOOGLE_GENAI_USE_VERTEXAI=true GOOGLE_CLOUD_PROJECT=my-project GOOGLE_CLOUD_ACCESS_TOKEN=$REAL_KEY
	cloud
	export GOOGLE_VERTEX_BASE_URL=$MODEL_URL
	inside gemini-3 genai
	run -1 git agent run task --config /dev/null --agent builtin --model gemini-3
	assert_equal "$(model_requests 'map(.path) | join(" ")')" "$(xargs <<-EOF
		/v1beta1/$place/publishers/google/models/gemini-3:generateContent
		/v1beta1/$place/publishers/google/models/gemini-3:streamGenerateContent?alt=sse
		/v1/$place/endpoints/openapi/chat/completions
	EOF
	)"
	assert_equal "$(model_requests 'last.body.model')" google/gemini-3
	cloud '{"tools": [{"name": "run_shell_command", "input": {"command": "echo hi >note"}}]}' "$HI"
	GOOGLE_VERTEX_BASE_URL=$MODEL_URL git agent run note --config /dev/null --agent gemini \
		--model gemini-3.8-flash --timeout 3m || { git agent log; false; }
	assert_equal "$(kept note)" hi
	assert_equal "$(model_requests 'last.headers.authorization')" "Bearer $REAL_KEY"
}

@test "Azure: a dated version and the v1 API, through its own client and OpenAI's plain one" {
	cloud
	export AZURE_OPENAI_ENDPOINT=$MODEL_URL/ AZURE_OPENAI_API_KEY=$REAL_KEY OPENAI_API_VERSION=2025-04-01-preview
	direct mine AzureOpenAI
	inside mine AzureOpenAI OpenAI
	all_alike
	assert_equal "$(model_requests 'map(.headers."api-key") | unique[]')" "$REAL_KEY"
	unset OPENAI_API_VERSION AZURE_OPENAI_API_KEY
	AZURE_OPENAI_AD_TOKEN=$REAL_KEY inside mine AzureOpenAI
	assert_equal "$(model_requests '.[-2:] | map(.path, .headers.authorization) | join(" ")')" \
		"/openai/v1/chat/completions Bearer $REAL_KEY /openai/v1/responses Bearer $REAL_KEY"
}

@test "with no key in the environment, each cloud's own program gives one" {
	local provider
	cloud
	export AZURE_OPENAI_ENDPOINT=$MODEL_URL AWS_ENDPOINT_URL=$MODEL_URL GOOGLE_VERTEX_BASE_URL=$MODEL_URL
	export AWS_REGION=eu-west-1 GOOGLE_CLOUD_PROJECT=mine
	for provider in azure bedrock vertex; do
		run -1 git agent run task --provider "$provider" --model m
		assert_equal "$(field '.candidates[0].verdict')" no-change
	done
	assert_equal "$(cut -d' ' -f1-2 ~/logins | xargs)" 'az account aws configure gcloud auth'
	assert_equal "$(model_requests 'map(.headers.authorization) | unique[]')" "Bearer $REAL_KEY"
}

@test "a role cannot turn a cloud's login to another project, service or store" {
	cloud
	export CLAUDE_CODE_USE_VERTEX=1 ANTHROPIC_VERTEX_BASE_URL=$MODEL_URL
	export GOOGLE_CLOUD_PROJECT=mine CLOUDSDK_AUTH_ACCESS_TOKEN=$REAL_KEY
	cat >role.sh <<-'EOF'
		call() { curl -s -o /dev/null -w '%{http_code} ' "$ANTHROPIC_BASE_URL$1" -d "${2:-{\}}"; }
		call /v1/projects/other/locations/eu/publishers/anthropic/models/m:rawPredict
		call /v1/projects/mine/locations/global/datasets
		call /v1/models/m%3Fa=b:rawPredict
		call /v1/messages '{"model": "../../../x"}'
		call /v1/messages '{"model": "m", "a": {"s3Location": {"uri": "s3://private/file"}}}'
	EOF
	manifest <<<'roles: {executor: {run: sh role.sh >out, model: m}}'
	git agent run task -q
	assert_equal "$(kept out)" '200 404 400 400 400 '
	assert_equal "$(model_requests '.[].path')" \
		/v1/projects/mine/locations/global/publishers/anthropic/models/m:rawPredict
}

@test "a key command that hangs is ended with all that it started, and named" {
	script 'say("hi")'
	manifest <<<"llm: {provider: anthropic, key_command: 'echo Touch your key >&2; sleep 300 & echo \$! >$HOME/pid; wait'}"
	run -1 git agent run task
	assert_contains "$output" 'was still running after 30 seconds: Touch your key'
	is_gone() { [[ $(ps -o stat= -p "$(<~/pid)") != [RS]* ]]; }
	wait_until is_gone
}
