#!/usr/bin/env bats
# A manifest's grants, and their approval.

load helpers
load support/servers

setup() {
	isolate
	new_repo
	export COLOUR=teal
	# shellcheck disable=SC2016 # for the role's shell
	printf '%s\n' 'task: x' 'roles: {executor: echo $COLOUR >>seen}' >.git-agent.yml
}

ask_for() {
	printf '%s\n' "$@" >>.git-agent.yml
}

seen() {
	git show "$(field .commit):seen"
}

# on_terminal ANSWER COMMAND
on_terminal() {
	script -qec "$2" /dev/null <<<"$1"
}

@test "an unapproved manifest is shown, gets nothing and runs nothing" {
	ask_for 'host: {read: "~", env: COLOUR}' 'network: a.example'
	run -2 git agent run
	assert_contains "$output" "network: every role may connect to a.example"
	assert_contains "$output" "host.read: every role may read ~"
	assert_contains "$output" "host.env: every role gets the value of COLOUR"
	assert_equal "$(git for-each-ref refs/agent)" ""
}

@test "--trust holds for one run, and an approval until it is revoked" {
	ask_for 'host: {env: COLOUR}'
	run -0 git agent run --trust
	assert_equal "$(seen)" teal
	run -2 git agent run
	git agent trust
	rm -rf "$HOME/.cache"
	run -0 git agent run
	git agent trust --revoke
	run -2 git agent run
}

@test "an approval lapses when a grant changes, and only then" {
	ask_for 'llm:' '  url: https://a.example' '  key_env: A_KEY'
	cp .git-agent.yml "$HOME/approved"
	git agent trust
	ask_for 'limits: {timeout: 1m}'
	run -0 git agent trust --show
	for edit in s/a.example/b.example/ /key_env/d 's/^llm:/&\n  provider: gemini/' \
		's/^task.*/setup: {run: x, network: a.example}/'; do
		sed "$edit" "$HOME/approved" >.git-agent.yml
		run -1 git agent trust --show
	done
}

@test "an approval covers linked worktrees, but no clone" {
	ask_for 'host: {env: COLOUR}'
	commit_all
	git agent trust
	assert_equal "$(git status --porcelain --ignored)" ""
	git worktree add -q ../linked
	git clone -q . ../clone
	run -0 git -C ../linked agent trust --show
	run -1 git -C ../clone agent trust --show
}

@test "an approval does not pass to the next repository at the same path" {
	(($(stat -c %W .git))) || skip "this file system keeps no birth times"
	ask_for 'host: {env: COLOUR}'
	commit_all
	git agent trust
	git gc -q
	run -0 git agent trust --show
	cd ..
	mv "$REPO" first
	git clone -q first "$REPO"
	run -1 git -C "$REPO" agent trust --show
}

@test "on a terminal it is one question" {
	need script
	ask_for 'host: {env: COLOUR}'
	run -2 on_terminal '' 'git agent run'
	assert_contains "$output" "[y/N]"
	run -0 on_terminal y 'git agent run'
	run -0 git agent trust --show
}

@test "what is asked for cannot drive the terminal or forge a line" {
	ask_for 'host: {read: "/a\e[2K\r\n    nothing else"}'
	run -1 git agent trust --show
	refute_contains "$output" $'\e'
	assert_equal "$(grep -c '^    ' <<<"$output")" 1
	assert_contains "$output" 'nothing else"'
}

@test "an agent of the manifest's own needs trust to see an install outside the system" {
	mkdir -p "$HOME/tool/bin"
	cp /bin/true "$HOME/tool/bin/tool"
	ask_for 'agents: {a: {run: [sh, a.sh]}, b: {run: [tool, --go]}}'
	run -0 git agent trust --show
	PATH=$PATH:$HOME/tool/bin run -1 git agent trust --show
	assert_contains "$output" "agents.b: the agent may read the whole install of $HOME/tool/bin/tool"
}

@test "a run made here resumes with its grants, and a fetched one does not" {
	commit_all
	run -0 git agent run --env COLOUR
	git clone -q . ../clone
	git -C ../clone fetch -q origin 'refs/agent/runs/*:refs/agent/runs/*'
	run -2 git -C ../clone agent resume --feedback again
	assert_contains "$output" "the run's record asks for more"
	run -0 git agent resume --feedback again
	assert_equal "$(seen)" $'teal\nteal'
}

# A model that answers every call at once, on the user's key.
offer_model() {
	start_model '[{"text": "Nothing to do.", "repeat": true}]'
	export OPENAI_API_KEY=dummy-key OPENAI_BASE_URL=$MODEL_URL/v1
}

@test "a file that would spend on the user's key needs trust, and the question says how much" {
	offer_model
	printf '%s\n' 'task: Work' 'roles: {executor: {agent: builtin}}' 'search: {branches: 64, rounds: 50}' >.git-agent.yml
	run -2 git agent run
	assert_contains "$output" "roles.executor: your key pays for the agent builtin"
	assert_contains "$output" "up to 3200 candidates, and can spend without limit"
	echo 'limits: {tokens: 5000}' >>.git-agent.yml
	run -2 git agent run
	assert_contains "$output" "can spend 5000 tokens"
	assert_equal "$(model_requests length)" 0

	git agent shell -- true
	git agent trust
	run -1 git agent run -k 1 --rounds 1
	assert_equal "$(model_requests length)" 1
	sed -i s/5000/6000/ .git-agent.yml
	run -2 git agent run
}

@test "every way in which a file adds to the spending needs trust, and flags need none" {
	offer_model
	for line in 'search: {branches: 2}' 'search: {rounds: 2}' 'llm: {model: dear}' 'limits: {turns: 500}' \
		'llm: {price: {input: 0, output: 0}}' 'roles: {evaluator: {run: ./check, model: dear}}'; do
		echo "$line" >.git-agent.yml
		run -2 git agent run Work --agent builtin
		assert_contains "$output" "    ${line%%:*}."
	done
	echo 'agents: {codex: {run: ./spend}}' >.git-agent.yml
	run -2 git agent run Work --agent codex
	assert_contains "$output" "agents.codex: your key pays for what this runs: ./spend"
	echo 'task: Work' >.git-agent.yml
	run -2 git agent run
	assert_equal "$(model_requests length)" 0
	echo 'search: {branches: 64}' >>.git-agent.yml
	run -1 git agent run "My own task" -k 1
	run -1 git agent resume
	assert_equal "$(model_requests length)" 2
}

@test "a search of scripts spends nothing, and so needs no trust" {
	offer_model
	echo 'search: {branches: 2, rounds: 2}' >>.git-agent.yml
	git agent run -q
	git agent trust --show
}
