# Small projects of several ecosystems. In each, add() subtracts, one test finds that and another
# passes. Each function enters a new repository and sets SETUP, CHECK and FIX.
#
# Packages come from folders under $PACKAGES. Of `dep`, versions 1 and 3 work and 2 does not.
# shellcheck shell=bash disable=SC2016,SC2034

# Found before isolate() takes the caller's PATH and home folder away.
TOOLCHAINS=$(go env GOROOT 2>/dev/null || :)/bin:$(rustc --print sysroot 2>/dev/null || :)/bin

# put FILE LINE...
put() {
	mkdir -p "$(dirname "$1")"
	printf '%s\n' "${@:2}" >"$1"
}

empty_project() {
	mkdir -p ~/.config/go/telemetry && echo off >~/.config/go/telemetry/mode
	PACKAGES=$BATS_TEST_TMPDIR/packages
	mkdir -p "$PACKAGES"
	new_repo
	git rm -qr src tests
	put .gitignore '*.o' '*.d' /_build /node_modules /.venv __pycache__ /target /.cache /go-cache
}

# What version $1 of `dep` adds to a sum.
offset() {
	echo $(($1 == 2))
}

c_sources() {
	put src/calc.h '#define ZERO 0' 'int add(int a, int b);' 'int same(int a);'
	put src/calc.c '#include "calc.h"' 'int add(int a, int b) { return same(a - b) + ZERO; }'
	put src/util.c 'int same(int a) { return a; }'
	put src/spare.c 'int spare;'
	put tests/add.c '#include <assert.h>' '#include "../src/calc.h"' 'int main(void) { assert(add(2, 2) == 4); }'
	sed 's/2) == 4/0) == 2/' tests/add.c >tests/zero.c
	FIX='sed -i "s/a - b/a + b/" src/calc.c'
}

make_project() {
	need make cc
	empty_project
	c_sources
	put Makefile 'CFLAGS = -MMD' 'OBJS = src/calc.o src/util.o src/spare.o' 'TESTS = _build/zero _build/add' \
		'all: $(OBJS)' 'check: $(TESTS)' '	for t in $(TESTS); do $$t || exit 1; done' \
		'_build/%: tests/%.c $(OBJS)' '	mkdir -p _build' '	$(CC) $(CFLAGS) -o $@ $< $(OBJS)' \
		'-include src/*.d'
	SETUP='make -s' CHECK='make -s check'
	commit_all
}

cmake_project() {
	need cmake ctest cc
	empty_project
	c_sources
	put CMakeLists.txt 'cmake_minimum_required(VERSION 4.4)' 'project(calc C)' 'enable_testing()' \
		'add_library(calc src/calc.c src/util.c)' 'foreach(t zero add)' \
		'add_executable(${t} tests/${t}.c)' 'target_link_libraries(${t} calc)' \
		'add_test(NAME ${t} COMMAND ${t})' 'endforeach()'
	SETUP='cmake -B _build' CHECK='cmake --build _build && ctest --test-dir _build'
	commit_all
}

meson_project() {
	need meson cc
	empty_project
	c_sources
	put meson.build "project('calc', 'c')" "calc = static_library('calc', 'src/calc.c', 'src/util.c')" \
		"test('zero', executable('zero', 'tests/zero.c', link_with: calc))" \
		"test('add', executable('add', 'tests/add.c', link_with: calc))"
	SETUP='meson setup _build' CHECK='meson test -C _build'
	commit_all
}

# npm_package NAME VERSION CODE [MORE_JSON]
npm_package() {
	local folder=$PACKAGES/$1-$2
	put "$folder/package/package.json" "{\"name\": \"$1\", \"version\": \"$2.0.0\"${4:+, $4}}"
	put "$folder/package/index.js" '#!/usr/bin/env node' "$3"
	tar -czf "$folder.tgz" -C "$folder" package
}

npm_sources() {
	put src/calc.js 'const { same } = require("./util");' 'exports.add = (a, b) => same(a - b);'
	put src/util.js 'exports.same = (a) => a + require("dep");'
	put src/spare.js ''
	put test/add.js 'const assert = require("assert"), { add } = require("../src/calc");' \
		'it("zero", () => assert.equal(add(2, 0), 2));' 'it("adds", () => assert.equal(add(2, 2), 4));'
	FIX='sed -i "s/a - b/a + b/" src/calc.js'
}

npm_project() {
	local version
	need npm "$TEST_TOOLS/runners/node_modules/.bin/mocha"
	empty_project
	npm_sources
	for version in 1 2 3; do
		npm_package dep $version "module.exports = $(offset $version);"
	done
	npm_package extra 1 'module.exports = 0;'
	cp "$TEST_TOOLS/runners/mocha.tgz" "$PACKAGES"
	put .npmrc offline=true audit=false fund=false update-notifier=false
	put package.json '{"name": "calc", "scripts": {"test": "mocha"}}'
	# npm writes the archives' paths as relative ones, which would hold in one folder only.
	put "$PACKAGES/lock" 'npm install --silent --package-lock-only "$@"' \
		"sed -i 's,file:[^\"]*/packages,file:$PACKAGES,g' package.json package-lock.json"
	LOCK="sh $PACKAGES/lock"
	$LOCK "$PACKAGES"/{dep-1,mocha}.tgz
	SETUP='npm ci --silent' CHECK='npm test'
	commit_all
}

# wheel NAME VERSION CODE [ENTRY_POINTS]
wheel() (
	local info=$1-$2.dist-info
	cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")" || return
	put "$1.py" "$3"
	put "$info/METADATA" 'Metadata-Version: 2.1' "Name: $1" "Version: $2"
	put "$info/WHEEL" 'Wheel-Version: 1.0' 'Root-Is-Purelib: true' 'Tag: py3-none-any'
	put "$info/entry_points.txt" "${@:4}"
	touch "$info/RECORD"
	python3.15 -m zipfile -c "$PACKAGES/$1-$2-py3-none-any.whl" ./*
)

python_project() {
	local version
	PATH=$TEST_TOOLS/python/bin:$PATH
	need "$TEST_TOOLS/python/bin/pytest"
	empty_project
	for version in 1 2 3; do
		wheel dep $version "OFFSET = $(offset $version)"
	done
	wheel extra 1 'OFFSET = 0'
	put calc.py 'from util import same' 'def add(a, b): return same(a - b)'
	put util.py 'import dep' 'def same(a): return a + dep.OFFSET'
	put spare.py ''
	put tests/test_add.py 'from calc import add' 'def test_zero(): assert add(2, 0) == 2' \
		'def test_adds(): assert add(2, 2) == 4'
	put requirements.txt dep==1
	put pyproject.toml '[project]' 'name = "calc"' 'version = "1"'
	# pytest and pip are borrowed, which is quicker than installing them.
	SETUP="python3.15 -m venv --without-pip .venv && echo $TEST_TOOLS/python/lib/python3.15/site-packages"
	SETUP+=' >.venv/lib/python3.15/site-packages/borrowed.pth && .venv/bin/python -m pip install -q'
	SETUP+=" --no-index --find-links $PACKAGES -r requirements.txt"
	CHECK='.venv/bin/python -m pytest -q' FIX='sed -i "s/a - b/a + b/" calc.py'
	commit_all
}

# crate NAME VERSION CODE
crate() {
	put "$PACKAGES/$1-$2/Cargo.toml" '[package]' "name = \"$1\"" "version = \"$2.0.0\""
	put "$PACKAGES/$1-$2/src/lib.rs" "$3"
	put "$PACKAGES/$1-$2/.cargo-checksum.json" '{"files": {}}'
}

cargo_project() {
	local version
	PATH=$PATH:$TOOLCHAINS
	need cargo
	empty_project
	for version in 1 2 3; do
		crate dep $version "pub const OFFSET: i32 = $(offset $version);"
	done
	crate extra 1 'pub const OFFSET: i32 = 0;'
	put .cargo/config.toml '[source.crates-io]' 'replace-with = "here"' '[source.here]' "directory = \"$PACKAGES\""
	put Cargo.toml '[package]' 'name = "calc"' 'version = "1.0.0"' 'edition = "2024"' \
		'[lib]' 'doctest = false' '[dependencies]' 'dep = "1"'
	put src/lib.rs 'mod spare;' 'mod util;' 'pub fn add(a: i32, b: i32) -> i32 { util::same(a - b) }' \
		'#[cfg(test)]' 'mod tests {' '#[test]' 'fn adds() { assert_eq!(super::add(2, 2), 4); }' '}'
	put src/util.rs 'pub fn same(a: i32) -> i32 { a + dep::OFFSET }'
	put src/spare.rs ''
	put tests/zero.rs '#[test]' 'fn zero() { assert_eq!(calc::add(2, 0), 2); }'
	LOCK='cargo generate-lockfile -q --offline'
	$LOCK
	SETUP='cargo build -q --offline --locked' CHECK='cargo test -q --offline --locked'
	FIX='sed -i "s/a - b/a + b/" src/lib.rs'
	commit_all
}

# go_module NAME VERSION CODE, in the layout of a module proxy.
go_module() (
	local name=example.invalid/$1 version=v1.$2.0
	cd "$(mktemp -d -p "$BATS_TEST_TMPDIR")" || return
	put "$name@$version/go.mod" "module $name"
	put "$name@$version/$1.go" "package $1" "${@:3}"
	put "$PACKAGES/$name/@v/$version.mod" "module $name"
	put "$PACKAGES/$name/@v/$version.info" "{\"Version\": \"$version\"}"
	python3.15 -c 'import sys, zipfile
with zipfile.ZipFile(sys.argv[1], "w") as archive:
    for path in sys.argv[2:]: archive.write(path)' "$PACKAGES/$name/@v/$version.zip" "$name@$version"/*
)

go_project() {
	local version go
	PATH=$PATH:$TOOLCHAINS
	need go "$TEST_TOOLS/reporters/go-junit-report"
	empty_project
	for version in 1 2 3; do
		go_module dep $version "const Offset = $(offset $version)"
	done
	go_module extra 1 'const Offset = 0'
	go_module assert 1 'import "testing"' 'func Equal(t *testing.T, a, b int) { if a != b { t.Fail() } }'
	put go.mod 'module calc' 'go 1.27' 'require example.invalid/'{dep,assert}' v1.1.0'
	put calc.go 'package calc' 'func Add(a, b int) int { return same(a - b) }'
	put util.go 'package calc' 'import "example.invalid/dep"' 'func same(a int) int { return a + dep.Offset }'
	put spare.go 'package calc'
	put calc_test.go 'package calc' 'import "testing"' 'import "example.invalid/assert"' \
		'func TestZero(t *testing.T) { assert.Equal(t, Add(2, 0), 2) }' \
		'func TestAdds(t *testing.T) { assert.Equal(t, Add(2, 2), 4) }'
	go="env GOPROXY=file://$PACKAGES GOSUMDB=off GOFLAGS=-modcacherw GOMODCACHE=\$PWD/.cache/go go"
	LOCK="$go mod tidy"
	sh -c "$LOCK" 2>/dev/null
	SETUP="$go mod download" FIX='sed -i "s/a - b/a + b/" calc.go'
	# With a new cache, each run would compile the standard library.
	CHECK="cp -Rs $TEST_TOOLS/reporters/go-cache . && GOCACHE=\$PWD/go-cache $go test -vet=off ."
	commit_all
}

# Its tests have an old failure as well.
maven_project() {
	need mvn "$TEST_TOOLS/reporters/go-junit-report"
	empty_project
	cp -R "$BATS_TEST_DIRNAME"/../fixtures/maven/* .
	PACKAGES=$TEST_TOOLS/reporters/repository
	SETUP='' CHECK="JDK_JAVA_OPTIONS=-XX:TieredStopAtLevel=1 mvn -B -q -o -Dmaven.repo.local.tail=$PACKAGES test"
	FIX='sed -i "s/a - b/a + b/" src/main/java/Calc.java'
	commit_all
}

# attempt EXECUTOR [FLAG...]: a run with the project's set-up and check, whatever comes of it.
attempt() {
	run git agent run task ${SETUP:+--setup "$SETUP"} --evaluator "$CHECK" --allow-read "$PACKAGES" \
		--allow-read "$TEST_TOOLS" --executor "$@"
}

# expect VERDICTS: of the last run's candidates.
expect() {
	# shellcheck disable=SC2154 # set by run
	assert_equal "$(field '[.candidates[].verdict] | join(" ")')" "$1" || { echo "$output" && return 1; }
}
