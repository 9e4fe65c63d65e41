#!/usr/bin/env bats
# The terminal of `git agent shell`. What is awaited is computed, so that an echo cannot pass for it.
# shellcheck disable=SC2016

load helpers
load confinement

setup() {
	isolate
	new_repo
	export SHELL=/bin/bash TERM=dumb
}

at_terminal() {
	run python3.15 "$SUPPORT/at-terminal.py" 'type:echo ready-$((1+1))\n' see:ready-2 "$@" \
		-- git-agent shell
	assert_equal "$status" 0
	assert_contains "$output" 'modes restored: True'
}

@test "the shell is confined, follows the window's size and passes on its status" {
	echo dummy-key >"$HOME/key"
	at_terminal "type:cat README $HOME/key; stty size\n" 'see:24 80' size:30x100 \
		'type:until stty size | grep 30; do sleep 0.02; done\n' 'see:30 100' 'type:exit 5\n'
	assert_contains "$output" hello
	refute_contains "$output" dummy-key
	assert_contains "$output" 'status: 5'
}

@test "Ctrl-Z and Ctrl-C reach the job, not git agent" {
	at_terminal "type:PS1='[\$?]'\n" 'see:[0]' 'type:sed s/a/job-/\na4\n' see:job-4 \
		'type:\x1a' 'see:[148]' 'type:fg\na6\n' see:job-6 'type:\x03' 'see:[130]' 'type:exit 0\n'
	assert_contains "$output" 'status: 0'
}

@test "nothing can be typed into the user's terminal" {
	echo 'import fcntl, termios; fcntl.ioctl(0, termios.TIOCSTI, b"x")' >inject.py
	commit_all
	at_terminal 'type:python3.15 inject.py; exit\n'
	assert_contains "$output" 'Operation not permitted'
	assert_contains "$output" 'input left: False'
}

@test "a signal ends the shell and restores the terminal" {
	at_terminal signal:SIGTERM
	refute_contains "$output" 'status: 0'
}

@test "the proxy goes on answering a shell on a terminal, however much it asks" {
	need curl
	at_terminal 'type:curl -sm 15 "http://refused.invalid/[1-600]" -o /dev/null -w "%{http_code}\\n" | uniq -c\n' \
		'see:600 403' 'type:git log --format=%s-$((1+2)) | cat\n' see:first-3 'type:exit\n'
}

@test "a piped script gets a terminal of its own for its output" {
	run -0 python3.15 "$SUPPORT/at-terminal.py" -- sh -c 'stat -Lc "outer %d:%i." /dev/stdin
		echo "test -t 1 && stat -Lc \"inner %d:%i.\" /dev/stdout" | git-agent shell'
	[[ $output =~ outer\ ([0-9:]+\.) ]]
	assert_contains "$output" 'inner '
	refute_contains "$output" "inner ${BASH_REMATCH[1]}"
}
