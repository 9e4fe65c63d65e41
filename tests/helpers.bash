# What every test file loads. tests/run sets:
#   TEST_BIN       the folder that holds git-agent
#   TEST_SANDBOX   bubblewrap or firejail
#   TEST_WORKTREE  overlay or checkout
#   TEST_PYTHON    the folder that holds python3.15, unless a system folder does
# shellcheck shell=bash

bats_require_minimum_version 1.5.0

# A function and not a folder in PATH, which a sandbox would have to show.
if [[ -x ${TEST_TOOLS:-}/jq/bin/jq ]]; then
	jq() { "$TEST_TOOLS/jq/bin/jq" "$@"; }
fi

# A home folder of its own and an environment with nothing of the caller's.
isolate() {
	local name
	for name in $(compgen -e); do
		case $name in
		BATS_* | TEST_* | *SAN_OPTIONS | PATH | CI | TMPDIR | PWD) ;;
		*) unset "$name" ;;
		esac
	done
	export HOME=$BATS_TEST_TMPDIR/home LANG=C.UTF-8 GIT_CONFIG_NOSYSTEM=1
	export PATH=$TEST_BIN:/usr/local/bin:/usr/bin:/bin${TEST_PYTHON:+:$TEST_PYTHON}
	mkdir -p "$HOME"
	printf '%s\n' '[user]' 'name = Test' 'email = test@example.invalid' \
		'[init]' 'defaultBranch = main' \
		'[agent]' "sandbox = $TEST_SANDBOX" "worktree = $TEST_WORKTREE" >"$HOME/.gitconfig"
}

commit_all() {
	git add -A
	git commit -q -m "${1:-change}"
}

# Enters a new repository, $REPO, with README, src/a.c and tests/t.sh committed.
new_repo() {
	REPO=$BATS_TEST_TMPDIR/${1:-repo}
	git init -q --template= "$REPO"
	cd "$REPO" || return
	mkdir src tests
	echo hello >README
	echo 'int a;' >src/a.c
	echo 'exit 0' >tests/t.sh
	commit_all first
}

# field FILTER [RUN]: part of a run's record, by default the newest.
field() {
	git agent show --json ${2:+"$2"} | jq -r "$1"
}

assert_equal() {
	[[ $1 == "$2" ]] && return
	printf 'expected: %s\n     got: %s\n' "$2" "$1" >&2
	return 1
}

assert_contains() {
	[[ $1 == *"$2"* ]] && return
	printf 'expected to find: %s\nin: %s\n' "$2" "$1" >&2
	return 1
}

refute_contains() {
	[[ $1 != *"$2"* ]] && return
	printf 'did not expect: %s\nin: %s\n' "$2" "$1" >&2
	return 1
}

# wait_until COMMAND...: for $PATIENCE seconds at most, which must be less than any role sleeps.
wait_until() {
	local deadline=$((SECONDS + ${PATIENCE:-45}))
	until "$@"; do
		((SECONDS < deadline)) || return
		sleep 0.02
	done
}

# need PROGRAM...: skips the test where one is missing, except in CI, where that fails.
need() {
	local program
	for program; do
		command -v "$program" >/dev/null && continue
		[[ ${CI:-} == true ]] || skip "$program is not installed"
		echo "$program is not installed" >&2
		return 1
	done
}
