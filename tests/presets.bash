# For tests/large/presets-*.bats, in which every preset meets the same cases. The programs are
# the vendors' own, and slow to start, so one run shows as much as it can.
# shellcheck shell=bash disable=SC2016,SC2034

load "${BASH_SOURCE[0]%/*}/helpers"
load "${BASH_SOURCE[0]%/*}/agents"

setup() {
	isolate
	new_repo
	PATH=$PATH:$TEST_TOOLS/bin
}

# meet AGENT: sets what differs between them. WRITE is a step that creates `note`, and RUN a
# filter that makes a step of a command. aider has no tools: it gets each file that a reply names.
meet() {
	AGENT=$1 PROVIDER=anthropic NAME=claude-sonnet-5-5
	[[ $1 == builtin ]] || need "$1"
	case $1 in
	builtin) WRITE='call("write"; {path: "note", content: "hi"})' RUN='call("run"; {command: .})' ;;
	claude) WRITE='call("Write"; {file_path: "note", content: "hi"})' RUN='call("Bash"; {command: .})' ;;
	codex)
		PROVIDER=openai NAME=gpt-5.4 RUN='call("exec_command"; {cmd: .})'
		WRITE='("apply_patch <<EOF\n*** Begin Patch\n*** Add File: note\n+hi\n*** End Patch\nEOF" | '$RUN')'
		;;
	gemini)
		PROVIDER=gemini NAME=gemini-3.8-flash
		WRITE='call("write_file"; {file_path: "note", content: "hi"})' RUN='call("run_shell_command"; {command: .})'
		;;
	opencode)
		WRITE='call("write"; {filePath: "note", content: "hi"})' RUN='call("bash"; {command: ., description: "Look"})'
		;;
	aider) NO_TOOLS=1 ;;
	esac
	LOOK_AND_ACCEPT='say("Like src/a.c, fine.\nVERDICT: accept")'
	[[ $1 == aider ]] || LOOK_AND_ACCEPT+=" + (\"true\" | $RUN)"
}

# as ROLE [OPTION...]: a run that fails, in which the agent is the executor or the reviewer.
as() {
	local roles="executor: {agent: $AGENT}"
	[[ $1 == executor ]] || roles="executor: touch note, evaluator: {agent: $AGENT}"
	manifest <<<"roles: {$roles}"
	run -1 git agent run task --model "$NAME" --timeout 5m "${@:2}"
}

# ends VERDICT [TEXT]: the candidate has this verdict, and that in its reason.
ends() {
	assert_equal "$(field '.candidates[0].verdict')" "$1"
	assert_contains "$(field '.candidates[0].reason')" "${2:-}"
	nothing_refused
}

nothing_refused() {
	assert_equal "$(field '[.. | objects | select(.effect == "deny" and .tool == "web_fetch") | .url] | tojson')" '[]'
}

calls() {
	model_requests 'map(select(.method == "POST")) | length'
}
