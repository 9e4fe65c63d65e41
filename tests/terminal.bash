# A real terminal, by tmux, with a shell that has job control.
# shellcheck shell=bash

tm() {
	tmux -S "$BATS_TEST_TMPDIR/tmux" -f /dev/null "$@" 3>&-
}

open_terminal() {
	need tmux
	tm new-session -d -x 120 -y 50 'env PS1=outer: bash --norc --noprofile'
	see outer:
}

close_terminal() {
	tm kill-server 2>/dev/null || :
}

screen() {
	tm capture-pane -p -J -S -200
}

# The pause leaves the processors to the program that is waited for.
shows() {
	[[ $(screen) == *"$1"* ]] || ! sleep 0.1
}

see() {
	wait_until shows "$1" && return
	printf 'expected to see: %s\non: %s\n' "$1" "$(screen)" >&2
	return 1
}

# Programs take an Enter that comes with the text for part of a paste.
enter() {
	tm send-keys -l -- "$1"
	see "$1"
	sleep "${2:-0}"
	tm send-keys Enter
}

# start COMMAND: on a clear screen. `ended STATUS` waits for its end.
start() {
	tm send-keys -l clear \; send-keys Enter \; clear-history
	tm send-keys -l -- "$1; echo status=\$?" \; send-keys Enter
}

ended() {
	see "status=$1"
}
