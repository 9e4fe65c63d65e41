#!/usr/bin/env bats
# Databases, and toolchains as people install them.
# shellcheck disable=SC2016

load ../helpers
load ../worktree

setup() {
	local rustup=${RUSTUP_HOME:-$HOME/.rustup} cargo
	cargo=$(dirname "$(command -v cargo)")
	isolate
	export RUSTUP_HOME=$rustup PATH=$PATH:$cargo
	new_repo
}

@test "tests can start a PostgreSQL of their own" {
	need pg_virtualenv
	git agent run -q --executor 'touch x' --evaluator 'pg_virtualenv psql -Atc "select 6 * 7" | grep -x 42'
}

@test "tests can use this machine's PostgreSQL once its port is allowed" {
	need pg_virtualenv
	grants='--env PGHOST --env PGPORT --env PGUSER --env PGPASSWORD --env PGDATABASE'
	attempt="git agent run -q $grants --evaluator 'psql -Atc \"select 6 * 7\" | grep -x 42'"
	run -0 pg_virtualenv -t sh -c "! $attempt --executor 'sleep 50' && $attempt --executor 'touch x' --allow-port \$PGPORT"
	assert_contains "$output" "allow that with --allow-port"
}

@test "Cargo can ask git for the files of a package with a build script" {
	need cargo
	printf '%s\n' '[package]' 'name = "app"' 'edition = "2024"' >Cargo.toml
	echo 'fn main() {}' >build.rs && touch src/lib.rs && commit_all
	git agent run -q --timeout 30s --executor 'cargo check --target-dir /tmp/target'
}

@test "a virtual environment on conda's Python works, in the checkout or elsewhere" {
	conda=~/miniconda/envs/work
	mkdir -p "${conda%/*}" && cp -al "$TEST_TOOLS/conda-python" "$conda" 2>/dev/null || cp -a "$TEST_TOOLS/conda-python" "$conda"
	script='python3 -c "import sys, ssl; print(sys.base_prefix)"'
	"$conda/bin/python3" -m venv --without-pip .venv
	assert_equal "$(VIRTUAL_ENV=$PWD/.venv PATH=$PWD/.venv/bin:$PATH look "$script")" "$conda"
	echo .venv | tee .gitignore >.worktreeinclude
	assert_equal "$(look ".venv/bin/$script")" "$conda"
	rm -r .venv .worktreeinclude
	for how in --symlinks --copies; do
		"$conda/bin/python3" -m venv --clear --without-pip $how ~/venv
		[[ $how == --symlinks ]] || export LD_LIBRARY_PATH=$conda/lib
		assert_equal "$(PATH=~/venv/bin:$PATH look "$script")" "$conda"
	done
}

@test "mise's shims find the version that the project or the user chose" {
	mkdir -p ~/.local/bin && cp -L "$TEST_TOOLS/mise/bin/mise" ~/.local/bin/
	export PATH=~/.local/share/mise/shims:~/.local/bin:$PATH MISE_OFFLINE=1 LD_LIBRARY_PATH=$TEST_TOOLS/mise/lib
	for version in 1.0.0 2.0.0; do
		mkdir -p ~/.local/share/mise/installs/zig/$version/bin
		printf '#!/bin/sh\necho %s\n' $version >~/.local/share/mise/installs/zig/$version/bin/zig
		chmod +x ~/.local/share/mise/installs/zig/$version/bin/zig
	done
	mkdir -p ~/.config/mise
	printf '%s\n' '[tools]' 'zig = "1.0.0"' '[env]' 'API_KEY = "dummy-secret"' >~/.config/mise/config.toml
	mise reshim
	assert_equal "$(zig)" 1.0.0
	run -0 look 'zig; cat ~/.config/mise/*' --env MISE_OFFLINE
	assert_equal "${lines[0]}" 1.0.0
	refute_contains "$output" dummy-secret
	printf '%s\n' '[tools]' 'zig = "2.0.0"' '[env]' 'A = "b"' >mise.toml && commit_all
	assert_equal "$(look zig --env MISE_OFFLINE)" 2.0.0
}
