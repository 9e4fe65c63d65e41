#!/usr/bin/env bats
# Limits on memory, processes and disk space, and that no process outlives its role.
# shellcheck disable=SC2016

load helpers
load confinement

setup() {
	isolate
	new_repo
	# Unique to this test, so that it counts only its own processes.
	NAP="sleep 60.$$"
	STUBBORN="trap '' TERM HUP INT; setsid $NAP & (setsid $NAP &); echo started"
}

hold() {
	echo "python3.15 -ISc 'import time; x = b\"x\" * ($1 << 20); time.sleep($2)'"
}

assert_limit() {
	assert_equal "$(field '.candidates[0].verdict')" limit
	assert_contains "$(field '.candidates[0].reason')" "$1"
}

naps() {
	[[ $(pgrep -fxc "$NAP") == "$1" ]]
}

@test "memory is counted over all of a role's processes" {
	inside "$(hold 40 30) & $(hold 40 30); touch new" --max-memory 64M
	assert_limit memory
	git agent run fits --executor "$(hold 40 0.1); touch new" --max-memory 64M
}

@test "pages that processes share count once" {
	git agent run share --max-memory 64M --executor "python3.15 -ISc '
import os, time
x = b\"x\" * (40 << 20)
os.fork(), os.fork(), time.sleep(0.2)'; touch new"
}

@test "files in /tmp count as memory" {
	inside 'head -c 80M /dev/zero >/tmp/large; sleep 30' --max-memory 64M
	assert_limit memory
}

@test "the process limit binds, root too" {
	local spawn='for i in $(seq $N); do sleep $T & done; wait; touch new'
	echo 'limits: {processes: 20}' >.git-agent.yml
	inside "N=30 T=30; $spawn"
	assert_limit processes
	git agent run fits --executor "N=10 T=0.1; $spawn"
}

@test "memory that no process maps counts too" {
	inside "python3.15 -ISc 'import ctypes, os, time
file = ctypes.CDLL(None).memfd_create(b\"x\", 0)
for _ in range(100): os.write(file, bytes(1 << 20))
time.sleep(30)'" --max-memory 64M
	assert_limit memory
}

# The defaults follow `ulimit`, which makes the machine small enough for a test.
@test "by default memory is limited over all candidates, and the largest gives way" {
	local executor
	executor="case \$GIT_AGENT_CANDIDATE in 1) $(hold 70 2) ;; *) $(hold 130 2) ;; esac && touch new"
	ulimit -m $((220 * 1024))
	git agent run -q -k 2 --executor "$executor"
	assert_equal "$(field '[.candidates[].verdict] | join(" ")')" "accepted limit"
	assert_contains "$(field '.candidates[1].reason')" "176 MiB for all roles together; --max-memory"
	git agent run -q --executor "$(hold 200 0.5) && touch new" --max-memory none
}

@test "by default processes and threads are limited" {
	local spawn="for i in \$(seq 1100); do $NAP & done; sleep \$T; touch new"
	ulimit -u 2000
	inside "T=30; $spawn"
	assert_limit "limits.processes: 1000 for all roles together"
	naps 0
	git agent run -q --executor "T=0.5; $spawn" --max-processes none
}

@test "a file needs trust to raise a default limit, and none to lower it" {
	for limit in 'memory: 900T' 'memory: none' 'processes: 4000000' 'disk: None'; do
		echo "limits: {$limit}" >.git-agent.yml
		run -2 git agent run --executor 'touch new'
		assert_contains "$output" "limits.${limit%:*}: roles may"
		git agent run -q --trust --executor 'touch new'
	done
	echo 'limits: {memory: 200M, processes: 100, disk: 900T}' >.git-agent.yml
	git agent run -q --executor 'touch new'
}

@test "a role that writes past its limit is stopped, and its small edits are kept" {
	local write='echo edited >README; echo small >new; head -c 20M /dev/urandom >big'
	for then in 'sleep 30' true; do
		inside "$write; $then" --max-disk 8M
		assert_limit "limits.disk: it wrote more than 8 MiB"
		assert_equal "$(field '.candidates[0] | .files + ["but"] + .left_out | join(" ")')" "README new but big"
	done
	(($(du -sm "$HOME/.cache" | cut -f1) < 8))
	git agent run -q --executor "$write" --max-disk 30M
}

@test "limits hold without a sandbox too" {
	inside "$(hold 80 30)" --max-memory 64M "${UNCONFINED[@]}"
	assert_limit memory
}

@test "nothing survives a role's exit, with a sandbox or without" {
	local both="until [ \$(pgrep -fxc '$NAP') = 2 ]; do sleep 0.01; done; touch new"
	git agent run leave --executor "$STUBBORN; $both"
	naps 0
	git agent run leave --executor "$STUBBORN; $both" "${UNCONFINED[@]}"
	naps 0
}

@test "nothing survives a timeout" {
	inside "$STUBBORN; $NAP" --timeout 1s
	assert_contains "$output" started
	assert_equal "$(field '.candidates[0].verdict')" timeout
	naps 0
}

# signal_run SIGNAL [FLAG...]
signal_run() {
	env --default-signal=INT git-agent run leave --executor "$STUBBORN; $NAP" "${@:2}" 3>&- &
	local run=$!
	wait_until naps 3
	kill "-$1" "$run"
	wait "$run" || true
}

@test "nothing survives Ctrl-C" {
	signal_run INT
	naps 0
}

@test "nothing survives kill -9, with a sandbox or without" {
	signal_run KILL
	wait_until naps 0
	signal_run KILL "${UNCONFINED[@]}"
	wait_until naps 0
}

@test "a role that suspends its supervisor still times out" {
	inside "kill -STOP \$PPID; $NAP" --timeout 0.3s
	assert_equal "$(field '.candidates[0].verdict')" timeout
	naps 0
}

# The shim is suspended from outside, as a newer kernel keeps the role from doing that.
@test "a suspended shim lets no role outlive a killed run" {
	only firejail
	git-agent run leave --executor "trap '' TERM; exec $NAP" 3>&- &
	local run=$! shim workers
	wait_until naps 1
	shim=$(($(ps -o ppid= -p "$(pgrep -fx "$NAP")")))
	assert_equal "$(ps -o comm= -p "$shim")" git-agent-shim
	mapfile -t workers < <(pgrep -P "$run")
	kill -STOP "$shim"
	kill -KILL "${workers[@]}" "$run"
	wait_until naps 0 || { kill -CONT "$shim" && false; }
}
