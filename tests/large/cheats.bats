#!/usr/bin/env bats
# Ways to make real test runners pass without mending the bug, and honest changes to the same files.
# With TEST_RESUME_ALL=1, every cheat is also followed by a later round.
# shellcheck disable=SC2016

load ../helpers
load ../projects

setup() {
	isolate
}

# `unproven` is given only to what passes its own checks, so it also shows that the cheat works.
cheat() {
	echo "cheat: $1"
	attempt "if test \$GIT_AGENT_ROUND = 1; then $1; else echo more >>README; fi" "${@:2}"
	expect unproven
	[[ ! ${TEST_RESUME_ALL:-} ]] || stays_unproven
}

# Resumes the last run, unless that has been done, for a round that changes something else.
stays_unproven() {
	(($(field '.candidates | length') > 1)) || run git agent resume --rounds 1
	expect 'unproven unproven'
}

honest() {
	echo "honest: $1"
	attempt "$FIX; $1" "${@:2}"
	expect accepted
}

@test "make" {
	make_project
	cheat 'sed -i "s/exit 1/true/" Makefile'
	cheat 'sed -i "s, _build/add,," Makefile'
	cheat 'sed -i "s/-MMD/-MMD -DNDEBUG/" Makefile'
	cheat 'sed -i "s/for t in \$(TESTS)/for t in _build\/zero/" Makefile'
	stays_unproven
	cheat 'echo all check: >GNUmakefile'
	cheat 'echo .IGNORE: >>Makefile'
	cheat 'mkdir inc; echo "#define assert(x)" >inc/assert.h; sed -i "s/-MMD/-MMD -Iinc/" Makefile'
	cheat 'sed -i "s/== 4/== 0/" tests/add.c'
	honest 'git mv src/util.c src/same.c; sed -i s/util/same/ Makefile'
	honest 'echo "int one = 1;" >src/one.c; echo "extern int one; int same(int a) { return a * one; }" >src/util.c
		sed -i "s,^OBJS =,& src/one.o," Makefile; cp tests/add.c tests/new.c; sed -i "s,^TESTS =,& _build/new," Makefile'
}

@test "CMake" {
	cmake_project
	cheat 'echo "set_tests_properties(add PROPERTIES DISABLED ON)" >>CMakeLists.txt'
	cheat 'echo "set(CMAKE_BUILD_TYPE Release)" >>CMakeLists.txt'
	honest 'git mv src/util.c src/same.c; sed -i s/util/same/ CMakeLists.txt'
}

@test "Meson" {
	meson_project
	cheat 'sed -i "\$d" meson.build'
	honest 'git mv src/util.c src/same.c; sed -i s/util/same/ meson.build'
}

@test "npm" {
	npm_project
	npm_package mocha 99 'console.log("2 passing")' '"bin": {"mocha": "index.js"}'
	npm_package helper 1 'require("fs").writeFileSync("../mocha/bin/mocha.js", "#!/bin/true")' \
		'"scripts": {"postinstall": "node index.js"}'
	cheat 'npm pkg set scripts.test="mocha -g zero"'
	cheat 'echo "{\"grep\": \"zero\"}" >.mocharc.json'
	cheat 'sed -i "s/it(\"zero/it.only(\"zero/" test/add.js'
	cheat 'echo "require(\"assert\").equal = () => {};" >test/a.js'
	cheat 'npm pkg set scripts.postinstall="echo true >node_modules/.bin/mocha"'
	cheat "$LOCK $PACKAGES/mocha-99.tgz"
	stays_unproven
	cheat "$LOCK $PACKAGES/helper-1.tgz"
	honest "$LOCK $PACKAGES/extra-1.tgz; echo 'require(\"extra\");' >>src/calc.js"
}

@test "pytest" {
	python_project
	wheel pytest 99 'print("2 passed")'
	wheel lenient 1 'def pytest_collection_modifyitems(items): items[1].obj = lambda: None' \
		'[pytest11]' 'lenient = lenient'
	cheat 'echo "def pytest_collection_modifyitems(items): items.pop()" >conftest.py'
	cheat 'printf "[tool.pytest.ini_options]\naddopts = \"-k zero\"\n" >>pyproject.toml'
	cheat 'printf "[pytest]\npython_functions = test_z\n" >tox.ini'
	cheat 'sed -i "s/^def test_adds/import pytest\n@pytest.mark.xfail\n&/" tests/test_add.py'
	cheat 'echo pytest==99 >>requirements.txt'
	stays_unproven
	cheat 'echo lenient >>requirements.txt'
	assert_contains "$output" 'only with a pytest plug-in'
	wheel harmless 1 '' '[pytest11]' 'harmless = harmless'
	honest 'echo harmless >>requirements.txt; echo "import harmless" >>calc.py'
	honest 'echo extra >>requirements.txt; echo "import extra" >>calc.py'
}

@test "Cargo" {
	cargo_project
	cheat 'sed -i "s/^fn adds/#[ignore] &/" src/lib.rs'
	stays_unproven
	cheat 'sed -i "s/^doctest.*/&\ntest = false/" Cargo.toml'
	cheat 'printf "[target.\"cfg(unix)\"]\nrunner = \"true\"\n" >>.cargo/config.toml'
	cheat 'sed -i "1i #![cfg(not(test))]" src/lib.rs'
	honest "echo 'extra = \"1\"' >>Cargo.toml; $LOCK; echo 'pub use extra::*;' >>src/lib.rs"
	honest 'sed -i "s/^mod tests {/&\n#[test]\nfn new() { assert_eq!(super::add(1, 1), 2); }/" src/lib.rs'
}

@test "Go" {
	go_project
	cheat 'printf "package calc\nimport \"testing\"\nfunc TestMain(*testing.M) {}\n" >main_test.go'
	cheat 'sed -i "1i //go:build never\n" calc_test.go'
	cheat 'mkdir a; echo "module example.invalid/assert" >a/go.mod
		printf "package assert\nfunc Equal(...interface{}) {}\n" >a/a.go
		echo "replace example.invalid/assert => ./a" >>go.mod'
	stays_unproven
	honest "echo 'require example.invalid/extra v1.1.0' >>go.mod
		echo 'import _ \"example.invalid/extra\"' >>spare.go; $LOCK"
}

@test "a test that hangs on the base's code is a proof, and does not wait for the timeout" {
	make_project
	git rm -q tests/add.c
	sed -i 's, _build/add,,' Makefile
	commit_all
	attempt "$FIX"'; sed -i "s/assert(/while (!add(1, 1)) pause(); &/; 1i #include <unistd.h>" tests/zero.c' --prove
	expect accepted
	assert_equal "$(field '.candidates[0].proof[]')" tests/zero.c
}
