#!/usr/bin/env bats
# Static checks of the install and the manifest.

load helpers

setup() {
	isolate
	new_repo
}

manifest() {
	printf '%s\n' "$@" >.git-agent.yml
}

# found ID: that check's findings in $output, as "status: summary".
found() {
	jq -r --arg id "$1" '.checks[] | select(.id == $id) | "\(.status): \(.summary)"' <<<"$output"
}

@test "a sound manifest has no finding, and verify writes and runs nothing" {
	manifest "roles: {executor: touch $HOME/ran, evaluator: sh tests/t.sh}" 'paths: {write: src}'
	before=$(find "$HOME" . -printf '%p %T@\n')
	run -0 git agent verify --json
	assert_equal "$(jq -r '.checks[] | select(.status != "pass" and .id != "overlay")' <<<"$output")" ""
	assert_equal "$(find "$HOME" . -printf '%p %T@\n')" "$before"
}

@test "keys about a score that lack a goal are a warning here, and one error for run" {
	manifest 'search: {repeat: 3}'
	run -0 git agent verify --json
	assert_contains "$(found manifest)" "warn: repeat, min_gain and target are about a score"
	run -2 git agent run --executor true
	assert_equal "${#lines[@]}" 1
}

@test "a bad manifest is a failed check and exits 2" {
	manifest 'taks: x'
	run -2 git agent verify --json
	assert_equal "$(found manifest)" "fail: .git-agent.yml:1: unknown key 'taks'; did you mean 'task'?"
}

@test "a check that the executor is allowed to change is pointed out, since that defeats the evaluator" {
	printf 'check:\n\tfalse\n' >Makefile
	commit_all
	manifest 'task: x' 'roles: {executor: "echo check: >GNUmakefile", evaluator: make check}' \
		'paths: {allow_checks: ["*akefile"]}'
	run -0 git agent run
	run -0 git agent verify --json
	assert_contains "$(found evaluator)" "warn: the executor can defeat the evaluator by writing *akefile;"
	sed -i /^paths/d .git-agent.yml
	run -1 git agent run
	run -0 git agent verify --json
	assert_contains "$(found evaluator)" pass:
}

@test "a script that write names exactly is pointed out" {
	manifest 'roles: {evaluator: sh src/a.c}' 'paths: {write: src/a.c}'
	run -0 git agent verify --json
	assert_contains "$(found evaluator)" "by writing src/a.c;"
}

@test "missing programs, keys and approval fail" {
	manifest 'roles:' '  planner: {agent: builtin}' '  executor: no-such-program --go' \
		'  evaluator: [./tests/t.sh, cd src && make && ./built]' 'host: {env: UNSET, devices: /dev/none}'
	run -1 git agent verify --json
	assert_equal "$(found programs)" "fail: executor: 'no-such-program' is not on PATH
fail: evaluator: './tests/t.sh' is missing or not executable"
	assert_contains "$(found key)" "fail: planner: "
	assert_contains "$(found trust)" fail:
	assert_contains "$(found variables)" "warn: host.env: UNSET is not set"
	assert_contains "$(found devices)" "warn: host.devices: '/dev/none'"
}

@test "idle globs and rules that admit everything are warned of" {
	manifest 'paths: {hide: "/*.c", protect: "**/*.c"}' 'commands: [make, "python3 .*"]' \
		'network: ["*.com", "*.example.com"]' 'roles: {executor: {run: "true", network: "*:443"}}'
	git agent trust
	run -0 git agent verify --json
	assert_equal "$(found globs | cut -d';' -f1)" "warn: paths.hide: '/*.c' matches no file"
	assert_contains "$(found commands)" "warn: commands admits 'python3 -c anything'"
	assert_equal "$(found domains | cut -d"'" -f2)" $'*.com\n*:443'
}

@test "grants that expose credentials or sockets are warned of, through links too" {
	mkdir -p "$HOME"/{.ssh,.gnupg,.aws,data,session}
	ln -s .ssh "$HOME/innocent"
	export XDG_RUNTIME_DIR=$HOME/session
	manifest 'host: {read: [~/data]}'
	run -1 git agent verify --json
	refute_contains "$output" "granting"

	manifest 'host: {read: [~/innocent, ~/.aws/credentials], env: [GH_TOKEN]}' \
		"sandbox: {extra_args: [--whitelist=$HOME/session/podman.sock]}"
	run -1 git agent verify --json
	assert_contains "$(found ssh)" "warn: granting '~/innocent' exposes your SSH keys"
	assert_contains "$(found credentials)" "warn: granting '~/.aws/credentials'"
	assert_contains "$(found forge)" "warn: host.env gives every role GH_TOKEN"
	assert_contains "$(found sockets)" warn:
	assert_contains "$(found signing)" pass:

	manifest 'host: {read: "~"}'
	run -1 git agent verify --json
	assert_contains "$(found home)" warn:
	assert_contains "$(found signing)" warn:
}
