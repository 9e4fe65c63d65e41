#!/usr/bin/env bats
# The JUnit files that real test runners write, and the recipes of `init` that ask for them.
# shellcheck disable=SC2016

load ../helpers
load ../projects

setup() {
	isolate
	RUNNERS=$TEST_TOOLS/runners/node_modules
}

# gates [FLAG...]: the project has a third test, `old`, which fails whatever the code does.
gates() {
	commit_all
	run -0 git agent run task --allow-read "$PACKAGES" --allow-read "$TEST_TOOLS" -k 2 \
		--executor "$FIX" --executor "${FIX/a + b/a + b + 1}" "$@"
	expect 'accepted failed-gate'
	assert_contains "$(field '.candidates[0].fixed | join(" ") | ascii_downcase')" add
	assert_contains "$(field '.candidates[0].still_failing | join(" ") | ascii_downcase')" old
	assert_contains "$(field '.candidates[1].reason | ascii_downcase')" zero
	assert_contains "$(field '.candidates[1].reason')" '1 test fails, and not on the base'
}

gates_after_init() {
	commit_all
	git agent init
	assert_contains "$(cat .git-agent.yml)" tests:
	gates
}

@test "pytest" {
	python_project
	git rm -q requirements.txt
	put dep.py 'OFFSET = 0'
	put tests/test_old.py 'import pytest' '@pytest.mark.parametrize("a", ["<&>", "\x1b"])' \
		'def test_old(a): print(a); assert not a' '@pytest.mark.xfail' 'def test_idle(): assert 0'
	gates_after_init
}

# npm_runner SCRIPT [FIRST_LINE]
npm_runner() {
	need npm "$RUNNERS/.bin/mocha"
	empty_project
	npm_sources
	put src/util.js 'exports.same = (a) => a;'
	put test/add.test.js "$2" "$(cat test/add.js)" 'it("old", () => assert.fail("<&>\x1b"));' 'it.skip("idle", () => {});'
	rm test/add.js
	put package.json "{\"scripts\": {\"test\": \"$1\"}}"
	PATH=$RUNNERS/.bin:$PATH
}

@test "Jest" {
	npm_runner jest
	gates --tests junit.xml --evaluator "npm test -- --reporters=$RUNNERS/jest-junit"
}

@test "Vitest" {
	npm_runner 'vitest run --globals'
	gates_after_init
}

@test "Mocha" {
	npm_runner mocha
	gates_after_init
}

@test "go-junit-report" {
	need "$TEST_TOOLS/reporters/go-junit-report"
	go_project
	echo 'func TestOld(t *testing.T) { t.Run("part", func(t *testing.T) { t.Error("<&>") }) }' >>calc_test.go
	gates --setup "$SETUP" --tests report.xml \
		--evaluator "$CHECK -v 2>&1 | $TEST_TOOLS/reporters/go-junit-report -set-exit-code >report.xml"
}

@test "nextest" {
	need "$TEST_TOOLS/nextest/bin/cargo-nextest"
	cargo_project
	put tests/old.rs '#[test]' 'fn old() { panic!("<&>") }'
	put .config/nextest.toml '[profile.default.junit]' 'path = "junit.xml"'
	PATH=$PATH:$TEST_TOOLS/nextest/bin
	gates --evaluator 'cargo nextest run --offline --no-fail-fast' --tests 'target/nextest/*/junit.xml'
}

@test "CTest" {
	cmake_project
	echo 'add_test(NAME old COMMAND false)' >>CMakeLists.txt
	gates_after_init
}

@test "Meson" {
	meson_project
	echo "test('old', find_program('false'))" >>meson.build
	gates_after_init
}

@test "Surefire" {
	maven_project
	echo >>README
	gates --evaluator "$CHECK" --tests 'target/surefire-reports/*.xml'
}
