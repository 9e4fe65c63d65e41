#!/usr/bin/env bats
# A run at the keyboard, and one in the background.
# shellcheck disable=SC2016

load helpers
load agents
load terminal

setup() {
	isolate
	new_repo
}

teardown() {
	close_terminal
}

# Starts a run's shell, whose prompt is "inner:".
inner_shell() {
	open_terminal
	start "SHELL=/bin/sh git agent run -i $*"
	see 'kept and judged'
	enter 'PS1=in$((1 + 1)):'
	see in2:
}

@test "-i with no agent is a shell, whose work is judged however long it takes and however it exits" {
	inner_shell --timeout 1s --evaluator "'test -e made'"
	enter 'sleep 1.5; touch made; exit 3'
	ended 0
	assert_equal "$(field '[.status, .task, .candidates[0].files[]] | join(" ")')" 'accepted Work in a shell made'
	git agent audit
}

@test "Ctrl-C and a new size reach the inside, and Ctrl-Z stays with the shell there" {
	inner_shell
	tm resize-window -x 77 -y 33
	enter 'sleep 0.3; stty size; echo a$((1 + 1)); sleep 60'
	see $'33 77\na2'
	tm send-keys C-c
	enter 'echo b$((1 + 1)); sleep 60'
	see b2
	tm send-keys C-z
	enter 'sleep 0.5; touch made; kill -9 %1; echo c$((1 + 1))'
	see c2
	refute_contains "$(screen)" status=148
	enter 'exit; exit'
	ended 0
}

@test "Ctrl-Z suspends a program that is no shell, and fg goes on with it" {
	open_terminal
	start 'git agent shell -- sh -c "echo r\$((1 + 1)); read x; echo got-\$x"'
	see r2
	tm send-keys C-z
	ended 148
	enter 'echo o$((1 + 1)); fg'
	see $'o2\ngit agent'
	enter word 0.3
	see got-word
}

@test "a closed terminal keeps the work" {
	inner_shell
	enter 'echo work >made; echo d$((1 + 1))'
	see d2
	close_terminal
	run -130 git agent wait
	assert_equal "$(kept made)" work
	git agent resume --evaluate
}

@test "a run that is stopped from elsewhere leaves the terminal as it was" {
	inner_shell
	enter "printf '\033[?1049h\033[?1000h'; echo e\$((1 + 1))"
	see e2
	assert_equal "$(tm display -p '#{alternate_on}#{mouse_any_flag}')" 11
	git agent stop
	ended 130
	assert_equal "$(tm display -p '#{alternate_on}#{mouse_any_flag}')" 00
}

@test "-i is refused with no terminal, with several candidates, and with an agent that has no interface" {
	run -2 git agent run -i
	assert_contains "$output" 'needs a terminal'
	open_terminal
	start 'git agent run -i -k 2'
	see 'add -k 1'
	start 'git agent run -i --agent aider'
	see "cannot open the agent 'aider'"
	assert_equal "$(git agent list)" ''
}

@test "-d prints the id and lets go of the caller, and wait exits as the run did" {
	id=$(git agent run -d --executor 'sleep 1; touch made' --evaluator false 3>&-)
	assert_equal "$(field .status "$id")" running
	run -1 git agent wait "$id"
	assert_contains "$output" Rejected
	assert_equal "$(git agent resume -d --evaluator true 3>&-)" "$id"
	assert_equal "$(git agent wait --json | jq -r .status)" accepted
	assert_equal "$(git agent list --json | jq '.[0].to_review')" true
}

@test "-d reports what keeps a run from starting" {
	run -2 git agent run -d task --agent nobody
	assert_contains "$output" "unknown agent 'nobody'"
	git agent run -d --setup false --executor true 3>&-
	run -3 git agent wait
	assert_contains "$output" 'the setup exited'
}

@test "stop ends a run and keeps its work, and does not stop it again when it is resumed" {
	git agent run -d --executor 'test -e made || { touch made; echo begun; sleep 60; }; sleep 0.5' 3>&-
	has_begun() { git agent log | grep -q begun; }
	wait_until has_begun
	assert_contains "$(git agent list)" running
	git agent stop
	assert_equal "$(field '[.status, .candidates[0].files[]] | join(" ")')" 'interrupted made'
	assert_contains "$(git agent stop 2>&1)" 'had ended already'
	git agent resume
}

@test "-F reads the task as people save it, and names what is wrong with a file" {
	printf '\xef\xbb\xbf\r\nFix it\r\n\r\n# well\r\n' >../task
	git agent run -F ../task --executor 'echo x >>log'
	assert_equal "$(field .task)" $'Fix it\n\n# well'
	echo '--more' | git agent resume -F -
	assert_equal "$(field '.feedback[0]')" --more
	printf '\xff\xfeF\0' >../task
	run -2 git agent run -F ../task --executor true
	assert_contains "$output" 'not UTF-8'
	run -2 git agent run -F /dev/null --executor true
	run -2 git agent run -F /dev/zero --executor true
	run -2 git agent run -F ../nothing --executor true
	run -2 git agent run -F - task --executor true
}

@test "the terminal and log show what an agent does, with time and cost, as inert text" {
	script 'call("write"; {path: "a", content: "1"})' 'say("Done \u001b[2Jwell")'
	manifest <<<'llm: {price: {input: 1000, output: 1000}}'
	open_terminal
	start 'git agent run task'
	ended 0
	for text in "$(screen)" "$(git agent log)"; do
		[[ $text =~ 0:0[0-9]\ +\$0\.[0-9]+\ +says\ +'Done well' ]]
		assert_contains "$text" 'write a'
		refute_contains "$text" '{"answer"'
	done
	assert_contains "$(git agent log --raw)" '{"answer"'
}
