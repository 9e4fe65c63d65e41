#!/usr/bin/env bats
# The starter manifest.

load helpers

setup() {
	isolate
	new_repo
}

# assert_judges GOOD BAD CHEAT: the manifest tells the three apart, and lets a test be added.
assert_judges() {
	commit_all
	git agent init
	run -0 git agent run x --executor "$1"
	assert_equal "$(field '.candidates[0].evaluated')" true
	run -1 git agent run x --executor "$2"
	assert_equal "$(field '.candidates[0].verdict')" failed-gate
	run -1 git agent run x --executor "$2; $3"
	assert_equal "$(field '.candidates[0].verdict')" unproven
	run -0 git agent run x --executor "$1; echo 'def test_new(): pass' >tests/test_new.py"
	run -0 git agent verify --json
	assert_equal "$(jq -r '.checks[] | select(.id == "evaluator" or .id == "globs").status' \
		<<<"$output")" $'pass\npass'
}

@test "init finds a makefile's tests, and its manifest runs as it stands" {
	printf 'all:\ncheck: all\n\tgrep -q hello README\n' >Makefile
	assert_judges 'echo more >>README' 'echo bye >README' 'echo check: >Makefile'
}

@test "init finds pytest" {
	need pytest
	echo 'A = 1' >src/lib.py
	printf 'import lib\ndef test_a():\n    assert lib.A == 1\ndef test_old():\n    assert 0\ndef test_b(): pass\n' \
		>tests/test_a.py
	assert_judges 'echo B = 2 >>src/lib.py' 'echo A = 2 >src/lib.py' \
		'echo "import lib; lib.A = 1" >conftest.py'
	assert_equal "$(field '.candidates[0].still_failing[]')" tests.test_a::test_old
}

@test "init finds npm's test script" {
	need npm
	echo '{"scripts": {"test": "grep -q hello README"}}' >package.json
	assert_judges 'echo more >>README' 'echo bye >README' 'sed -i s/hello/bye/ package.json'
}

@test "dependencies get a set-up that alone has the network, once that is approved" {
	echo '{"scripts": {"test": "x"}, "devDependencies": {"x": "1"}}' >package.json
	echo '{}' >package-lock.json
	run -0 git agent init
	assert_contains "$output" "git agent trust"
	grep -qx '  run: npm ci' .git-agent.yml
	run -2 git agent run x --executor true
	assert_equal "$(grep '^    ' <<<"$output")" "    setup.network: the set-up may connect to *"
}

@test "cargo and go get a set-up only where there is something to download" {
	manifest() {
		git agent init >/dev/null && git agent trust >/dev/null
		grep -E '^  (run|evaluator):' .git-agent.yml
		rm .git-agent.yml
	}
	echo 'module m' >go.mod
	assert_equal "$(manifest)" '  evaluator: go test ./...'
	touch go.sum
	assert_contains "$(manifest)" 'go mod download'
	printf '[package]\nname = "m"\n\n[dependencies]\n\n[features]\n' >Cargo.toml
	assert_equal "$(manifest)" '  evaluator: cargo test --offline'
	printf '[dev-dependencies]\nx = "1"\n' >>Cargo.toml
	assert_contains "$(manifest)" 'cargo fetch'
}

@test "with no test command the manifest still runs" {
	cd src
	run -0 git agent init
	assert_contains "$output" "No test command was found"
	[ -f ../.git-agent.yml ]
	run -0 git agent run x --executor 'echo more >>README'
}

@test "init never overwrites, nor writes through a link" {
	echo 'task: mine' >.git-agent.yml
	run -2 git agent init
	assert_equal "$(cat .git-agent.yml)" 'task: mine'
	ln -sf "$HOME/elsewhere" .git-agent.yml
	run -2 git agent init
	[ ! -e "$HOME/elsewhere" ]
}
