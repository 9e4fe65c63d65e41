#!/usr/bin/env bats
# `git agent mcp`, called by the official client library and by a real agent.
# shellcheck disable=SC2016

load ../helpers
load ../agents

setup() {
	isolate
	new_repo
	PATH=$PATH:$TEST_TOOLS/bin
}

client() {
	need "$TEST_TOOLS/python/bin/python"
	"$TEST_TOOLS/python/bin/python" "$BATS_TEST_DIRNAME/../support/mcp-client.py" "$@" >../answers 3>&-
}

# answer N: "ok" or "failed", and the text, of the Nth call.
answer() {
	jq -rs ".[$1] | (if .failed then \"failed \" else \"ok \" end) + .text" ../answers
}

@test "a client runs, waits, gives feedback and reads the change" {
	client --executor 'sleep 0.3; jq -r ".feedback // .goal.objective" "$GIT_AGENT_INPUT" >>said' \
		--evaluator 'grep again said' <<-'EOF'
		run {"task": "--sandbox=none $(first)"}
		wait {"run": "RUN"}
		resume {"run": "RUN", "feedback": "again"}
		wait {"run": "RUN"}
		diff {"run": "RUN"}
		show {"run": "RUN"}
	EOF
	assert_equal "$(head -n 1 ../answers | jq -r 'join(" ")')" 'run wait show diff resume'
	assert_contains "$(answer 2)" 'ok Rejected'
	assert_contains "$(answer 4)" 'ok Accepted'
	assert_contains "$(answer 5)" $'+--sandbox=none $(first)\n+again'
	assert_contains "$(answer 6)" "$(field .branch)"
}

@test "a caller can grant nothing, approve nothing and take over no run of the user's" {
	git agent run --env HOME --executor 'touch a'
	echo 'host: {read: [/opt]}' >.git-agent.yml
	client --executor 'touch b' <<-EOF
		run {"task": "x", "allow-read": "/"}
		run {"task": "x"}
		resume {"run": "$(field .id)", "feedback": "x"}
		diff {"run": "--output=../written"}
		run {"task": 5}
	EOF
	assert_contains "$(answer 1)" "failed there is no argument 'allow-read'"
	assert_contains "$(answer 2)" 'git agent trust'
	assert_contains "$(answer 3)" 'failed only a run that was started here'
	assert_contains "$(answer 4)" 'failed there is no run'
	assert_contains "$(answer 5)" "failed 'task' must be a string"
	assert_equal "$(git agent list --json | jq -c 'map(.candidates)')" '[1]'
}

@test "a line that is no request is answered with an error, and the server goes on" {
	run -0 git agent mcp <<-'EOF'
		nonsense
		{"jsonrpc": "2.0", "method": "notifications/initialized"}
		{"jsonrpc": "2.0", "id": "a", "method": "other"}
		{"jsonrpc": "2.0", "id": 0, "method": "ping"}
	EOF
	assert_equal "$(jq -cs 'map([.id, .error.code])' <<<"$output")" '[[null,-32700],["a",-32601],[0,null]]'
}

@test "Claude Code hands a task over" {
	need claude
	script 'call("mcp__agent__run"; {task: "Delegated"})' 'say("Handed over")'
	CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 HTTPS_PROXY=$MODEL_URL claude --print --allowedTools=mcp__agent \
		--mcp-config '{"mcpServers": {"agent": {"command": "git", "args": ["agent", "mcp", "--executor=touch made"]}}}' \
		<<<'Delegate it' 3>&-
	git agent wait
	assert_equal "$(field '[.task, .candidates[0].files[]] | join(" ")')" 'Delegated made'
	assert_contains "$(model_requests 'last.body.messages[-1] | tojson')" "$(field .id)"
}
