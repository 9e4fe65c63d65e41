#!/usr/bin/env bats
# Sockets and FIFOs in the folders that a role is shown.
# shellcheck disable=SC2016

load helpers
load confinement

setup() {
	isolate
	new_repo
	# Not below /tmp, where a role may write.
	TOOL=$(mktemp -d "$(getent passwd "$(id -u)" | cut -d: -f6)/.git-agent-test.XXXXXX")
	mkdir -p "$TOOL"/{bin,lib/deep}
	PATH=$PATH:$TOOL/bin
	LISTENERS=()
	cat >connect.py <<-'EOF'
		import socket, sys
		print(*(socket.socket(socket.AF_UNIX).connect_ex(path) == 0 for path in sys.argv[1:]))
	EOF
	commit_all
}

teardown() {
	((${#LISTENERS[@]} == 0)) || kill "${LISTENERS[@]}"
	rm -r "$TOOL"
}

# listen FOLDER NAME: binds NAME, as it is spelt, from within FOLDER.
listen() {
	(cd "$1" && exec python3.15 -IS "$SUPPORT/listen.py" "$2") >"$BATS_TEST_TMPDIR/ready" 3>&- &
	LISTENERS+=($!)
	wait_until test -s "$BATS_TEST_TMPDIR/ready"
	rm "$BATS_TEST_TMPDIR/ready"
}

lay_out_sockets() {
	listen / "$TOOL/bin/plain"
	listen "$TOOL/lib" "deep/$$"
	listen / "$TOOL/lib/first-name"
	mv "$TOOL/lib/first-name" "$TOOL/lib/renamed"
	CONNECT=(python3.15 -IS connect.py "$TOOL"/{bin/plain,"lib/deep/$$",lib/renamed})
}

# only_if_granted [WRAPPER...]
only_if_granted() {
	assert_equal "$("$@" git-agent shell -- "${CONNECT[@]}")" "False False False"
	assert_equal "$("$@" git-agent shell --allow-read "$TOOL/lib/deep" -- "${CONNECT[@]}")" "False True False"
}

landlock_at_least() {
	python3.15 -ISc "import ctypes, sys; sys.exit(ctypes.CDLL(None).syscall(444, 0, 0, 1) < $1)" ||
		skip "this kernel's Landlock is older than version $1"
}

@test "a socket in a toolchain is out of reach, unless its folder is granted" {
	lay_out_sockets
	only_if_granted
	assert_equal "$(git agent shell "${UNCONFINED[@]}" -- "${CONNECT[@]}")" "True True True"
}

@test "the same holds on a kernel without Landlock" {
	[[ $EUID == 0 ]] || only bubblewrap # the filter would keep firejail from becoming root
	lay_out_sockets
	only_if_granted python3.15 -IS "$SUPPORT/without-landlock.py"
}

@test "a socket that is made while the role runs is out of reach too" {
	landlock_at_least 9
	git agent shell -- sh -c "echo started; until test -e '$TOOL/bin/go'; do sleep 0.02; done
		python3.15 -IS connect.py '$TOOL/bin/late'" >../out 3>&- &
	local shell=$!
	wait_until test -s ../out
	listen / "$TOOL/bin/late"
	touch "$TOOL/bin/go"
	wait $shell
	assert_equal "$(<../out)" $'started\nFalse'
}

@test "a role's own sockets work, and it can move and link its files" {
	git agent shell -- python3.15 -ISc '
import os, socket
for path in "/tmp/own", os.path.expanduser("~/own"):
    os.chdir(os.path.dirname(path))
    server = socket.create_server("own", family=socket.AF_UNIX)
    socket.socket(socket.AF_UNIX).connect("own")'
	git agent shell -- sh -ec 'ln README src/linked; python3.15 -ISc "import os; os.rename(\"src\", \"tests/src\")"
		echo said >/dev/stdout' >../out
	assert_equal "$(<../out)" said
}

@test "a FIFO in a toolchain cannot be written" {
	only bubblewrap
	landlock_at_least 2
	mkfifo "$TOOL/bin/control"
	run ! git agent shell -- sh -c "echo stop 1<>'$TOOL/bin/control'"
	assert_contains "$output" "Permission denied"
	git agent shell --allow-read "$TOOL/bin" -- sh -c "echo stop 1<>'$TOOL/bin/control'"
}
