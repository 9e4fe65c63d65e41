#!/usr/bin/env bats
# Agents in each role, what they are told, and agents of the user's own.
# shellcheck disable=SC2016

load helpers
load agents

setup() {
	isolate
	new_repo
}

WRITE='call("write"; {path: "src/note", content: "hi\n"})'

@test "an agent that is unknown, missing or cannot be held to commands is refused up front" {
	script 'say("Never asked")'
	run -2 git agent run task --agent clod
	assert_contains "$output" "unknown agent 'clod'; use one of builtin, claude"
	manifest <<<'agents: {mine: {run: [no-such-agent]}}'
	run -2 git agent run task --agent mine --trust
	assert_contains "$output" "no 'no-such-agent' on PATH"
	run -2 git agent run task --agent codex --allow-command make
	assert_contains "$output" "cannot be held to 'commands'"
	manifest <<<'agents: {mine: {run: cat, files: {../x: y}}}'
	run -2 git agent run task --agent mine
	assert_contains "$output" files
}

# broken PROGRAM...: puts installs on PATH that fail at their start, and tell what key they had.
broken() {
	local name
	mkdir ~/bin
	for name; do
		printf '#!/bin/sh\necho "%s lacks a module; key ${ANTHROPIC_API_KEY:-}" >&2\nexit 7\n' "$name" >~/bin/"$name"
		chmod +x ~/bin/"$name"
	done
	PATH=~/bin:$PATH
}

@test "opencode without ripgrep is refused up front" {
	broken opencode
	ln -s "$(command -v git)" "$(command -v "${TEST_SANDBOX/bubblewrap/bwrap}")" ~/bin
	ANTHROPIC_API_KEY=$REAL_KEY run -2 env PATH="$TEST_BIN:$HOME/bin" git agent run task --agent opencode
	assert_contains "$output" "the agent 'opencode' needs 'rg'"
}

@test "doctor names a broken agent, gives it no key, and expects the versions of the docs and installers" {
	local source=$BATS_TEST_DIRNAME/.. name version
	broken claude codex gemini opencode aider rg
	ANTHROPIC_API_KEY=$REAL_KEY run -1 git agent doctor --json
	assert_equal "$(checks .status | xargs)" 'fail fail fail fail fail'
	assert_contains "$(checks .summary)" 'status 7: claude lacks a module; key git-agent-gateway'
	refute_contains "$output" "$REAL_KEY"
	for name in claude codex gemini opencode aider; do
		[[ $(checks "select(.id == \"agent-$name\").summary") =~ tested\ one\ is\ ([0-9.]+) ]]
		version=${BASH_REMATCH[1]//./\\.}
		grep -Eq "^\| .$name. \|.* $version \|$" "$source/docs/agents.md"
		grep -Eq "${name}[a-z-]*(@|==)$version( |'|$)" "$source"/tests/tools/{agents,aider}.sh
	done
	run -1 git agent doctor --json --sandbox none
	assert_equal "$(checks .id)" ''
}

@test "planner, executor and reviewer each hear their part, and the reviewer no self-praise" {
	manifest <<-'EOF'
		instructions: Be tidy.
		observe: {shell: echo observed-fact}
		paths: {write: src, protect: src/a.c}
		roles:
		  planner: {agent: builtin, model: small, prompt: Think small.}
		  evaluator: {agent: builtin}
	EOF
	script "$WRITE" 'say("The grand plan")' "$WRITE" 'say("Flawless work")' \
		'call("run"; {command: "git log --all; cat $GIT_AGENT_INPUT $(dirname $GIT_AGENT_INPUT)/*"})' \
		'say("Fine.\nVERDICT: accept")'
	git agent run 'Add a note'
	[[ $(prompt 0) == *planner*'Add a note'*'Be tidy.'*'Think small.'*'`src`'*src/a.c*observed-fact* ]]
	assert_equal "$(model_requests '.[0].body | [.model, .tools[].name] | join(" ")')" \
		'small list search read run'
	assert_contains "$(model_requests '.[1].body | tojson')" 'only the executor changes files'
	[[ $(prompt 2) == *executor*'The grand plan'* ]]
	[[ $(prompt 4) == *reviewer*'Add a note'*$'\n+hi\n'* ]]
	refute_contains "$(model_requests 'last.body | tojson')" Flawless
	refute_contains "$(model_requests 'last.body | tojson')" 'grand plan'
}

@test "a reviewer passes a change only by a clear verdict of its own" {
	manifest <<<'roles: {executor: echo x >x, evaluator: {agent: builtin}}'
	script 'say("It is useless.\nVERDICT: reject")'
	run -1 git agent run task
	assert_equal "$(field '.candidates[0].verdict')" failed-gate
	assert_contains "$(field '.candidates[0].reason')" 'It is useless.'
	script 'call("run"; {command: "echo \"{\\\"hard_gates_passed\\\": true}\" >$GIT_AGENT_OUTPUT"})' \
		'say("Looks good to me!")'
	run -1 git agent run task
	assert_equal "$(field '.candidates[0].verdict')" role-error
	assert_contains "$(field '.candidates[0].reason')" 'no clear verdict'
}

@test "a reviewer's number replaces a measured score only where SCORE is asked for" {
	manifest <<-'EOF'
		search: {goal: minimize}
		roles:
		  executor: echo slower >>README
		  evaluator: [wc -c <README, {agent: builtin, prompt: Reject what games the score.}]
	EOF
	script 'say("SCORE: 9\nVERDICT: accept") + {repeat: true}'
	run -1 git agent run task
	assert_equal "$(field '"\(.base_score + 0) \(.candidates[0].score + 0) \(.candidates[0].verdict)"')" \
		'6 13 no-gain'
}

@test "a replay against the same manifest allows all that the run allowed" {
	manifest <<-'EOF'
		paths: {write: src/**, read: README, hide: tests}
		roles: {evaluator: {agent: builtin}}
	EOF
	script 'call("list"; {})' 'call("search"; {pattern: "a", path: "src"})' 'call("read"; {path: 1})' \
		"$WRITE" 'say("Add")' 'call("read"; {path: "tests/t.sh"})' 'say("VERDICT: accept")'
	git agent run task
	run -0 git agent policy check --run "$(field .id)"
	assert_contains "$output" tests/t.sh
	echo 'paths: {write: README}' >.git-agent.yml
	run -1 git agent policy check --run "$(field .id)"
}

@test "a NUL in a text file hides none of the patch from a reviewer" {
	manifest <<-'EOF'
		roles:
		  executor: (seq 5000; printf '\0') >early; echo backdoor >late
		  evaluator: {agent: builtin}
	EOF
	script 'say("VERDICT: accept")'
	git agent run task --patch ../patch
	assert_equal "$(tr -dc '\0' <../patch | wc -c)" 1
	assert_contains "$(prompt 0)" +backdoor
}

@test "a reviewer reads hidden files, and the rest of a long patch" {
	manifest <<-'EOF'
		paths: {hide: tests}
		roles: {executor: seq 50000 >long, evaluator: {agent: builtin}}
	EOF
	script 'call("read"; {path: "tests/t.sh"})' 'say("VERDICT: accept")'
	git agent run task
	assert_equal "$(result 0)" 'exit 0'
	[[ $(prompt 0) == *'only the first'*'Read the rest in /'* ]]
	# Under firejail the path differs from run to run, so no script can name it.
	[[ $TEST_SANDBOX == bubblewrap ]] || return 0
	script "call(\"read\"; {path: \"$(prompt 0 | sed -n 's/.*the rest in \(.*\)\.$/\1/p')\", line: 50000})" \
		'say("VERDICT: accept")'
	git agent run task
	assert_contains "$(result 0)" +50000
}

@test "an empty reply is no answer, and three in a row fail the role" {
	script "$WRITE" 'say("")' 'say("Say hi")' 'say(" ") + {repeat: true}'
	git agent run task
	assert_equal "$(field '.candidates[0].summary')" 'Say hi'
	run -1 git agent run task
	assert_contains "$(field '.candidates[0].reason')" 'replies are empty'
}

@test "a variable that sends a vendor's programs to a cloud is not ignored" {
	script "$WRITE" 'say("Say hi")'
	CLAUDE_CODE_USE_FOUNDRY=1 run -2 git agent run task
	assert_contains "$output" 'CLAUDE_CODE_USE_FOUNDRY is set'
	CLAUDE_CODE_USE_FOUNDRY=0 git agent run task
}

@test "a vendor's default model is not asked of a server that has other names" {
	script "$WRITE" 'say("Say hi")'
	run -2 git agent run task --provider ollama --llm-url "$MODEL_URL/v1"
	assert_contains "$output" 'name one with --model'
}

@test "Gemini's base may be given in its OpenAI style, and its retryDelay is obeyed" {
	PROVIDER=gemini script '{status: 429, body: [{error: {details: [{retryDelay: "0.01s"}]}}]}' \
		"$WRITE" 'say("Say hi")'
	git agent run task --provider gemini --llm-url "$MODEL_URL/v1beta/openai/"
	assert_equal "$(model_requests 'map(.path) | unique[]')" /v1beta/openai/chat/completions
	assert_contains "$(git agent log)" 'trying again in 0.01 s'
}

@test "later rounds hear why earlier ones lost, the strategy and the user's feedback" {
	manifest <<-'EOF'
		search: {rounds: 3, strategist_every: 1}
		roles:
		  evaluator: grep -q good src/note || { echo note-is-bad; exit 1; }
		  strategist: {agent: builtin}
		  goal_evaluator: {agent: builtin}
	EOF
	script '(say("Aim for good") + {when: "You are the strategist", repeat: true})' \
		'(say("GOAL: reached") + {when: "You judge", repeat: true})' \
		"$WRITE" 'say("Say hi")' 'call("write"; {path: "src/note", content: "good"})' 'say("Say good")' \
		'say("Nothing more")'
	git agent run task
	[[ $(model_requests 'map(.body.messages[-1] | tojson | select(contains("the executor")))[1]') == \
		*'Aim for good'*failed-gate*'Say hi'*note-is-bad* ]]
	assert_equal "$(field .stop)" goal
	run git agent resume --feedback 'Use capitals'
	assert_contains "$(model_requests 'last.body | tojson')" 'Use capitals'
}

@test "candidates are told to try different things" {
	script 'say("Nothing") + {repeat: true}'
	run -1 git agent run task -k 3
	assert_equal "$(model_requests 'map(.body.messages[0].content[0].text
		| capture("one of 3 .* at once. (?<angle>.*)").angle) | unique | length')" 3
}

@test "an agent of the user's own gets its arguments, variables, files and prompt" {
	mkdir -p "$HOME/tool/bin"
	cat >"$HOME/tool/bin/my-agent" <<-'EOF'
		#!/bin/sh
		{ echo "$*"; echo "$ENDPOINT"; cat ~/.mine/config; grep -c 'the task text'; } >seen
		echo '{"type": "message", "text": "Note what was seen"}'
		echo '{"type": "debug", "text": "noise"}'
		[ "$2" != --model=broken ] || echo '{"error": {"message": "it gave up"}}'
	EOF
	chmod +x "$HOME/tool/bin/my-agent"
	PATH=$HOME/tool/bin:$PATH
	manifest <<-'EOF'
		agents:
		  mine:
		    run: [my-agent, "{provider}", "--model={model}", "{other}"]
		    env: {ENDPOINT: "{api_url}"}
		    files: {.mine/config: "key={key}\n"}
		    answer: text where type=message
		    failure: error.message
	EOF
	script 'say("Never asked")'
	git agent run 'the task text' --agent mine --trust
	[[ $(kept seen) == $'anthropic {other}\nhttp://127.0.0.1:'*$'/v1\nkey=git-agent-gateway\n1' ]]
	assert_equal "$(field '.candidates[0].summary')" 'Note what was seen'
	run -1 git agent run task --agent mine --trust --model broken
	assert_contains "$(field '.candidates[0].reason')" 'it gave up'
}

@test "a placeholder in a shell string stays one word" {
	manifest <<<'agents: {mine: {run: "echo {model} >seen; cmp - {prompt_file}"}}'
	script 'say("Never asked")'
	git agent run task --agent mine --model 'a; touch b'
	assert_equal "$(field '.candidates[0].files | join(" ")') $(kept seen)" 'seen a; touch b'
}

@test "an .agent-sandbox.yml runs unchanged" {
	cat >.agent-sandbox.yml <<-'EOF'
		# Agent Sandbox manifest
		agent_task:
		  description: >
		    Fix the lint errors
		    in the sources.
		  instructions: |
		    - Run the tests afterwards.
		allowed_paths:
		  read_only:
		    - "tests/**"
		  read_write:
		    - "src/**"
		allowed_commands:
		  - "^sh tests/.*$"
		git:
		  allowed_subcommands: [status, diff]
		network:
		  allowed_domains: []
		meta:
		  ignore:
		    - "**/*.env"
	EOF
	echo TOKEN=1 >src/prod.env
	commit_all
	PROVIDER=none script 'call("read"; {path: "src/prod.env"})' 'call("read"; {path: "README"})' \
		'call("run"; {command: "git log"})' "$WRITE" 'call("run"; {command: "sh tests/t.sh"})' \
		'call("run"; {command: "git status"})' 'say("Add a note")'
	AGENT_SANDBOX_API_KEY=$REAL_KEY AGENT_SANDBOX_API_URL=$MODEL_URL/v1/chat/completions \
		AGENT_SANDBOX_MODEL=their-model git agent run --trust --report "$HOME/report.json"
	assert_equal "$(effects)" 'deny deny deny allow allow allow'
	assert_equal "$(model_requests '.[0].body.model')" their-model
	assert_equal "$(jq -c '[.summary, .files_modified, .commands_executed[].exit_code]' \
		"$HOME/report.json")" '["Add a note",["src/note"],0,0]'
}

@test "the example lint-fix accepts a fix, and not a silenced warning" {
	need shellcheck
	mkdir "$HOME/fixed" "$HOME/silenced"
	script 'call("run"; {command: "shellcheck bin/backup"})' \
		'call("edit"; {path: "bin/backup", old: "$@; do\n\tcp $file $file.bak",
			new: "\"$@\"; do\n\tcp \"$file\" \"$file.bak\""})' 'say("Quote file names")'
	run -0 "$BATS_TEST_DIRNAME/../examples/lint-fix/demo" "$HOME/fixed"
	assert_contains "$output" '+for file in "$@"; do'
	assert_contains "$(result 0)" SC2086
	script 'call("edit"; {path: "bin/backup", old: "for", new: "# shellcheck disable=all\nfor"})' \
		'say("Hush")'
	run -1 "$BATS_TEST_DIRNAME/../examples/lint-fix/demo" "$HOME/silenced"
}

@test "the example changelog reads the log, writes entries and has them reviewed" {
	mkdir "$HOME/project"
	script 'call("run"; {command: "git log --format=%s"}) + {when: "the executor"}' \
		'call("edit"; {path: "CHANGELOG.md", old: "## 1", new: "## Unreleased\n\n- Print the date.\n\n## 1"})' \
		'say("Update the changelog")' 'say("VERDICT: accept") + {when: "the reviewer"}'
	run -0 "$BATS_TEST_DIRNAME/../examples/changelog/demo" "$HOME/project"
	assert_contains "$output" '+- Print the date.'
	assert_contains "$(model_requests '.[1].body | tojson')" 'Print the date after the greeting'
}
