#!/usr/bin/env bats
# The starter manifest.
# shellcheck disable=SC2016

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

# recipe: the grants and commands that init writes, on one line. They must be valid.
recipe() {
	git agent init >/dev/null && git agent trust >/dev/null
	sed -En 's/^(registries): true/\1/p; s/^ +(run|evaluator|read): //p' .git-agent.yml | paste -sd '|'
	rm .git-agent.yml
}

# installed PROGRAM...: init only asks whether these are there.
installed() {
	mkdir -p ~/bin && PATH=~/bin:$PATH
	for program; do ln -sf /bin/true ~/bin/"$program"; done
}

@test "dependencies get a set-up and the registries, and no other network" {
	echo '{"scripts": {"test": "x"}, "devDependencies": {"x": "1"}}' >package.json
	echo '{}' >package-lock.json
	run -0 git agent init
	assert_contains "$output" "git agent trust"
	grep -qx '  run: npm ci' .git-agent.yml
	run -2 git agent run x --executor true
	assert_equal "$(grep '^    ' <<<"$output" | cut -d: -f1)" "    registries"
}

@test "the lockfile or packageManager picks the package manager, and CI the script" {
	installed pnpm yarn corepack
	package() {
		echo "{$1 \"scripts\": {\"test\": \"all\", \"test:unit\": \"x\", \"test:e2e\": \"x\", \"build\": \"x\"}}" >package.json
	}
	package && touch yarn.lock
	assert_equal "$(recipe)" 'registries|yarn install --frozen-lockfile|yarn test'
	package '"packageManager": "yarn@4.1.0+sha224.0",'
	assert_equal "$(recipe)" 'registries|corepack yarn install --immutable|corepack yarn test'
	package '"packageManager": "bun@1.3.0",'
	assert_equal "$(recipe)" 'registries|npx --yes bun@1.3.0 install --frozen-lockfile|npx --yes bun@1.3.0 run test'
	package '"packageManager": "x@1; touch y",' && mv yarn.lock pnpm-lock.yaml
	mkdir -p .github/workflows
	printf '%s\r\n' 'jobs:' '  test:' '    steps:' '    - run: pnpm build' '    - run: pnpm test:e2e && pnpm run test:unit' \
		>.github/workflows/ci.yml
	assert_equal "$(recipe)" 'registries|pnpm install --frozen-lockfile|pnpm run build && pnpm run test:unit'
	echo '{}' >package.json && echo 'packages: [a]' >pnpm-workspace.yaml
	assert_equal "$(recipe)" 'registries|pnpm install --frozen-lockfile|pnpm --recursive test'
}

@test "a Python project gets its own installer, and its group for tests" {
	touch tests/test_a.py uv.lock
	printf '%s\n' '[project]' 'optional-dependencies.test = []' '[dependency-groups]' 'tests = []' >pyproject.toml
	assert_contains "$(recipe)" "pip install pytest --group tests -e '.[test]'|.venv/bin/python -m pytest"
	installed uv
	assert_contains "$(recipe)" '--frozen --group tests --extra test|uv run --no-sync pytest'
}

@test "cargo and go get the registries only where there is something to download" {
	echo 'module m' >go.mod
	assert_equal "$(recipe)" '(go test -exec true ./... || true)|go test ./...'
	touch go.sum
	assert_contains "$(recipe)" 'registries|go mod download'
	printf '[package]\nname = "m"\n\n[dependencies]\n\n[features]\n' >Cargo.toml
	refute_contains "$(recipe)" registries
	mkdir ../lib
	printf '[dev-dependencies]\nx = { path = "../lib" }\n' >>Cargo.toml
	assert_contains "$(recipe)" "registries|[$BATS_TEST_TMPDIR/lib]|cargo fetch"
}

@test "a project one folder down is found, and tried at once if the user agrees" {
	mkdir docs "the code"
	printf 'test:\n\tfalse\n' >docs/Makefile
	printf 'test:\n\techo passed-$$((6 * 7))\n' >"the code/Makefile"
	commit_all
	run -0 python3.15 "$BATS_TEST_DIRNAME/support/at-terminal.py" 'see:[y/N]' 'type:y\n' see:Next -- git agent init
	assert_contains "$output" passed-42
	assert_contains "$output" "passes in the sandbox"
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
