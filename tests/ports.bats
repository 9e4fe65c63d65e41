#!/usr/bin/env bats
# Ports that lead out of the sandbox and into it, and `doctor -- CMD`.
# shellcheck disable=SC2016

load helpers
load worktree
load support/servers

setup() {
	isolate
	new_repo
	need curl
}

teardown() {
	let_all_go
}

free_port() {
	python3.15 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'
}

@test "an allowed port of this machine is on the role's loopback, and no other" {
	start_web
	other=$WEB_PORT
	start_web
	run -0 look "curl -s localhost:$WEB_PORT; ! curl -s localhost:$other" --allow-port "$WEB_PORT"
	assert_equal "$output" hello
	run -3 git agent run --executor 'sleep 50' --evaluator "curl -sS localhost:$WEB_PORT"
	assert_contains "$output" "--allow-port $WEB_PORT"
	echo "host: {ports: [$WEB_PORT]}" >.git-agent.yml
	run -2 git agent run --executor true
	assert_contains "$output" "every role may connect to this machine's port $WEB_PORT"
}

@test "a port that is closed, taken or privileged is named" {
	port=$(free_port)
	run -1 git agent run --allow-port "$port" --executor "curl -s localhost:$port"
	assert_contains "$(field '.candidates[0].reason')" "nothing listens on port $port of this machine"
	start_web
	run ! git agent run --expose "$WEB_PORT" --executor true
	assert_contains "$output" "--expose: cannot listen on port $WEB_PORT"
	run -2 git agent run --allow-port 80 --executor true
	assert_contains "$output" 1024
	run -2 git agent run --expose "$port" -k 2 --executor true
	assert_contains "$output" "-j 1"
}

@test "an exposed port of the executor is on this machine's loopback while it runs" {
	port=$(free_port)
	git-agent run --expose "$port" --executor "python3 -m http.server -b 127.0.0.1 $port 2>/tmp/log &
		until grep -qs finished /tmp/log; do sleep 0.05; done; touch x" >"$BATS_TEST_TMPDIR/log" 2>&1 3>&- &
	wait_until curl -fso page "localhost:$port/README"
	assert_equal "$(cat page)" hello
	curl -s "localhost:$port/finished" >/dev/null || :
	wait $!
	run -7 curl -s "localhost:$port"
}

@test "doctor names each file, variable, host and port that a command lacks, and then it passes" {
	start_web
	echo data >~/data.txt && echo more >~/optional.conf
	export DATABASE_NAME=test
	script="fail=0; cat ~/optional.conf 2>/dev/null; cat ~/data.txt || fail=1; (: \${DATABASE_NAME?not set}) || fail=1
		curl -sS localhost:$WEB_PORT || fail=1; curl -sS https://usage.example.com; exit \$fail"
	run -1 git agent doctor -- sh -c "$script"
	for part in "'$HOME/data.txt', which roles cannot see; show it with --allow-read" "--env DATABASE_NAME" \
		"--allow-port $WEB_PORT" "--allow-domain usage.example.com"; do
		assert_contains "${output%may do without*}" "$part"
	done
	assert_contains "${output#*may do without}" optional.conf
	run -0 git agent doctor --allow-read ~/data.txt --env DATABASE_NAME --allow-port "$WEB_PORT" -- sh -c "$script"
	assert_contains "$output" "passes in the sandbox"
	run -1 git agent doctor -- false
	assert_contains "$output" "name nothing that the sandbox keeps"
}
