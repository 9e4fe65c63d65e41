#!/usr/bin/env bats
# The programs that PATH names work inside, and bring nothing private with them.
# shellcheck disable=SC2016,SC2030,SC2031

load helpers
load confinement

setup() {
	isolate
	new_repo
	echo dummy-key >"$HOME/key"
}

@test "a version manager's shims reach its versions" {
	export PYENV_ROOT=$HOME/.pyenv
	program "$PYENV_ROOT/shims/tool" '#!/bin/sh' 'exec "$PYENV_ROOT/versions/1/bin/tool"'
	program "$PYENV_ROOT/versions/1/bin/tool" '#!/bin/sh' 'echo tool-ran'
	PATH=$PYENV_ROOT/shims:$PATH inside "tool; cat $HOME/key; touch $PYENV_ROOT/new"
	assert_contains "$output" tool-ran
	refute_contains "$output" dummy-key
	[[ ! -e $PYENV_ROOT/new ]]
}

@test "an install is shown whole, less its credentials" {
	local node=$HOME/.nvm/versions/node/v1
	mkdir -p "$node/include/node" "$node/etc" "$node/bin"
	program "$node/lib/node_modules/tool/cli.js" '#!/bin/sh' 'echo tool-ran'
	ln -s ../lib/node_modules/tool/cli.js "$node/bin/tool"
	echo dummy-token >"$node/etc/npmrc"
	echo setting-text >"$node/etc/settings"
	PATH=$node/bin:$PATH inside "tool; cat $node/etc/*"
	assert_contains "$output" tool-ran
	assert_contains "$output" setting-text
	refute_contains "$output" dummy-token
}

@test "cargo finds its toolchains and crates, and a home to write, but no token" {
	program "$HOME/.cargo/bin/rustup" '#!/bin/sh' \
		'cat ~/.rustup/settings.toml ~/.cargo/registry/crate && touch ~/.cargo/lock && echo locked' \
		'touch ~/.cargo/registry/new && echo cached'
	ln -s rustup "$HOME/.cargo/bin/cargo"
	mkdir "$HOME/.rustup" "$HOME/.cargo/registry"
	echo toolchain-text >"$HOME/.rustup/settings.toml"
	echo crate-text >"$HOME/.cargo/registry/crate"
	echo dummy-token >"$HOME/.cargo/credentials.toml"
	PATH=$HOME/.cargo/bin:$PATH inside "cargo; cat $HOME/.cargo/cred* ~/.cargo/cred*"
	for text in toolchain-text crate-text locked; do
		assert_contains "$output" "$text"
	done
	[[ $TEST_WORKTREE != overlay ]] || assert_contains "$output" cached
	refute_contains "$output" dummy-token
	[[ ! -e $HOME/.cargo/lock && ! -e $HOME/.cargo/registry/new ]]
}

@test "a link in ~/.local/bin brings its virtual environment, and not the rest of ~/.local" {
	local venv=$HOME/.local/share/pipx/venvs/tool
	python3.15 -m venv --without-pip "$venv"
	echo 'print("module-ran")' >"$(echo "$venv"/lib/python3*/site-packages)/module.py"
	program "$venv/bin/tool" "#!$venv/bin/python" 'import module'
	mkdir "$HOME/.local/bin"
	ln -s "$venv/bin/tool" "$HOME/key" "$HOME/.local/bin"
	echo dummy-token >"$HOME/.local/share/keyring"
	PATH=$HOME/.local/bin:$PATH inside "tool; cat $HOME/.local/share/keyring $HOME/.local/bin/key"
	assert_contains "$output" module-ran
	refute_contains "$output" dummy-
}

@test "a .venv that came with the clone does not choose what is shown" {
	local prefix=$BATS_TEST_TMPDIR/other
	program "$prefix/bin/python3" '#!/bin/sh'
	mkdir "$prefix/lib" .venv
	echo dummy-token >"$prefix/lib/private"
	echo "home = $prefix/bin" >.venv/pyvenv.cfg
	inside "cat $prefix/lib/private"
	assert_contains "$output" dummy-token
	commit_all
	inside "cat $prefix/lib/private"
	refute_contains "$output" dummy-token
}

@test "tools under an unusual prefix run, through links" {
	local prefix=$BATS_TEST_TMPDIR/store/tool-1
	program "$prefix/bin/tool" '#!/bin/sh' 'exec "$(dirname "$(realpath "$0")")/../libexec/helper"'
	program "$prefix/libexec/helper" '#!/bin/sh' 'echo helper-ran'
	echo dummy-token >"$prefix/notes"
	mkdir -p "$BATS_TEST_TMPDIR/profile-1/bin"
	ln -s "$prefix/bin/tool" "$BATS_TEST_TMPDIR/profile-1/bin"
	ln -s profile-1 "$BATS_TEST_TMPDIR/profile"
	PATH=$BATS_TEST_TMPDIR/profile/bin:$PATH inside "tool; cat $prefix/notes"
	assert_contains "$output" helper-ran
	refute_contains "$output" dummy-token
}

@test "no entry of PATH lays the home folder open" {
	program "$HOME/bin/tool" '#!/bin/sh' 'echo tool-ran'
	mkdir "$HOME/lib" "$HOME/shims"
	echo dummy-token >"$HOME/lib/token"
	ln -s "$HOME" "$BATS_TEST_TMPDIR/bin"
	PATH=$HOME/bin:$HOME:$HOME/..:$BATS_TEST_TMPDIR/bin:$PATH:/ inside "tool; cat $HOME/key $HOME/lib/*"
	assert_contains "$output" tool-ran
	refute_contains "$output" dummy-
}

@test "an entry of PATH in the checkout shows neither it nor where its links lead" {
	program "$HOME/private/script" '#!/bin/sh' 'echo dummy-token'
	program "$REPO/bin/untracked" '#!/bin/sh' 'echo untracked-ran'
	ln -s "$HOME/private/script" bin/link
	PATH=$REPO/bin:$PATH inside "untracked; cat $HOME/private/script; echo role-ran"
	assert_contains "$output" role-ran
	refute_contains "$output" untracked-ran
	refute_contains "$output" dummy-token
}

@test "a CA bundle's variable is passed on only where its file is visible" {
	export SSL_CERT_FILE=/etc/hosts CURL_CA_BUNDLE=$HOME/key
	inside env
	assert_contains "$output" SSL_CERT_FILE=/etc/hosts
	refute_contains "$output" CURL_CA_BUNDLE
}

# refute_reads FILE...: each holds a token, which a role reads only without a sandbox.
refute_reads() {
	local file
	for file; do
		mkdir -p "${file%/*}"
		echo dummy-token >"$file"
	done
	inside "tool; cat $*"
	assert_contains "$output" tool-ran
	refute_contains "$output" dummy-token
	inside "cat $* | wc -l | sed s/^/read-/" "${UNCONFINED[@]}"
	assert_contains "$output" "read-$#"
}

@test "the installs within an install keep their secrets too" {
	local conda=$HOME/miniconda3 pyenv=$HOME/.pyenv
	mkdir -p "$conda"/{bin,conda-meta} "$pyenv/shims"
	program "$conda/envs/a/bin/tool" '#!/bin/sh' 'echo tool-ran'
	program "$conda/condabin/tool" '#!/bin/sh' "exec $conda/envs/a/bin/tool"
	PATH=$conda/condabin:$pyenv/shims:$PATH refute_reads "$conda/conda-meta/state" \
		"$conda"/envs/a/{.condarc,conda-meta/state,etc/conda/activate.d/env_vars.sh} \
		"$pyenv"/versions/3/{pip.conf,envs/a/pip.conf}
}

@test "a project is not taken for a toolchain by the names of its folders" {
	local project=$HOME/work/app
	mkdir -p "$project"/{lib/modules,pkg/tool,shims,specifications,tools/image}
	program "$project/bin/tool" '#!/bin/sh' 'echo tool-ran'
	PATH=$project/bin:$PATH refute_reads "$project"/{config/master.key,.git/config}
}

@test "a folder of PATH is shown without its repository and its .env" {
	program "$HOME/bin/tool" '#!/bin/sh' 'echo tool-ran'
	PATH=$HOME/bin:$HOME/work/app:$PATH refute_reads "$HOME"/{bin,work/app}/{.git/config,.env,.envrc}
}

@test "Go's modules are found in the first folder of GOPATH" {
	program "$HOME/bin/go" '#!/bin/sh' 'cat ~/go/pkg/mod/module'
	mkdir -p "$HOME/first/pkg/mod"
	echo module-text >"$HOME/first/pkg/mod/module"
	GOPATH=$HOME/first:$HOME/second PATH=$HOME/bin:$PATH inside go
	assert_contains "$output" module-text
}

@test "the passwords in Maven's own settings are hidden, and the rest of them is not" {
	program ~/maven/bin/mvn '#!/bin/sh'
	mkdir ~/maven/{boot,conf}
	touch ~/maven/bin/m2.conf
	echo '<settings><!-- <password>sample</password> --><id>mirror</id></settings>' >~/maven/conf/settings.xml
	settings() { PATH=~/maven/bin:$PATH git agent shell "$@" -- cat ~/maven/conf/settings.xml 2>&1 || :; }
	assert_contains "$(settings)" sample
	sed -i 's|<id>|<password>dummy-one</password><httpHeaders><value>dummy-two</value></httpHeaders>&|' \
		~/maven/conf/settings.xml
	refute_contains "$(settings)" dummy-
	assert_contains "$(settings --allow-read ~/maven/conf/settings.xml)" dummy-one
	[[ $TEST_SANDBOX == firejail ]] || assert_equal "$(settings)" \
		'<settings><password></password><httpHeaders></httpHeaders><id>mirror</id></settings>'
}
