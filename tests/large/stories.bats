#!/usr/bin/env bats
# The daily loop with the vendors' own programs, on a terminal. Only the model is scripted.
# shellcheck disable=SC2016,SC2034

load ../helpers
load ../agents
load ../terminal

# opencode takes 15 seconds of processor time to start, and shares the processors with other tests.
PATIENCE=200

setup() {
	isolate
	new_repo
	PATH=$PATH:$TEST_TOOLS/bin
}

teardown() {
	close_terminal
}

# meet AGENT: sets what differs between them.
meet() {
	need "$1"
	AGENT=(--agent "$1") QUIT=/quit PROVIDER=anthropic
	case $1 in
	claude) TOOL='call("Bash"; {command: $c})' OWN=.claude/CLAUDE.md QUIT=/exit ;;
	codex)
		TOOL='call("exec_command"; {cmd: $c})' OWN=.codex/AGENTS.md PROVIDER=openai
		AGENT+=(--model gpt-5.4)
		;;
	gemini) TOOL='call("run_shell_command"; {command: $c})' OWN=.gemini/GEMINI.md PROVIDER=gemini ;;
	opencode)
		TOOL='call("bash"; {command: $c, description: "Work"})' OWN=.config/opencode/AGENTS.md QUIT=/exit
		;;
	esac
}

# runs WHEN COMMAND, says WHEN TEXT: steps for a request that holds WHEN.
runs() {
	echo "(\"$2\" as \$c | $TOOL + {when: \"$1\"})"
}

says() {
	echo "(say(\"$2\") + {when: \"$1\"})"
}

# All that the model was sent in the first request that holds this text.
request_with() {
	model_requests "map(select(.body.tools | length > 0) | .body | tojson | select(contains(\"$1\")))[0]"
}

story() {
	meet "$1"
	mkdir -p ~/"${OWN%/*}" ~/.config/git-agent
	echo 'Mind the quokka.' >~/"$OWN"
	echo "roles: {executor: {agent: $1, personal: true}}" >~/.config/git-agent/config.yml
	script "$(says 'Take notes' 'Ready for walruses')" \
		"$(runs 'typed-by-hand' 'echo first >note')" "$(says 'typed-by-hand' 'Noted the zebra')" \
		"$(runs 'Add the second' 'cat note >copy; echo second >>note')" \
		"$(says 'Add the second' 'Both are there')"
	open_terminal
	start "git agent run -i 'Take notes' ${AGENT[*]} --evaluator 'grep second note || ! echo lacks-$((6 * 7))'"
	see 'Ready for walruses'
	enter typed-by-hand 1
	see 'Noted the zebra'
	enter $QUIT 1
	ended 1
	assert_equal "$(field .status) $(kept note)" 'rejected first'
	assert_contains "$(request_with 'Take notes')" quokka
	# Codex has no switch for the announcements that it asks for.
	[[ $1 == codex ]] ||
		assert_equal "$(field '[.candidates[0].actions[] | select(.effect == "deny").url] | tojson')" '[]'

	git agent resume --feedback 'Add the second' --timeout ${PATIENCE}s || { git agent log; false; }
	for words in 'Ready for walruses' typed-by-hand 'Noted the zebra' lacks-42; do
		assert_contains "$(request_with 'Add the second')" "$words"
	done
	assert_equal "$(git show "$(field .branch):copy")" first
	assert_equal "$(git rev-list --count "main..$(field .branch)")" 1
	run -0 git agent log 2.1
	[[ $output =~ 0:[0-9]+\ +[0-9.]+k\ +runs\ +[^$'\n']*'cat note >copy' ]]
	[[ $output =~ says\ +'Both are there' ]]
	refute_contains "$output" '"type"'

	(cd "$(git agent open)" && echo mine >by-hand && commit_all 'Add mine')
	assert_contains "$(git agent diff 2>&1)" 'has not been judged'
	git agent resume --evaluate -q
	echo more >>README && commit_all 'Move on'
	git agent resume --onto main -q
	git agent audit
	git agent apply
	assert_equal "$(cat note by-hand | xargs) $(git rev-list --count HEAD)" 'first second mine 4'

	git init -q --bare ../remote && git remote add origin ../remote
	git agent publish --no-pr
	run -1 grep -aE "quokka|walruses|zebra|typed-by-hand|$REAL_KEY" \
		<(git -C ../remote cat-file --batch --batch-all-objects)
	grep -rqa zebra .git/agent-conversations-*
	git agent drop
	run -1 grep -rqa zebra .git/agent-conversations-*
}

# Under firejail, where each turn has a folder of another name.
killed() {
	meet "$1"
	need firejail
	script "$(runs 'Take notes' 'echo first >note')" "(say(\"late\") + {when: \"Take notes\", delay: 600})" \
		"$(says 'carry-on' 'Back again')" "$(runs 'Once more' 'echo third >>note')" \
		"$(says 'Once more' 'Added')"
	if [[ $1 == claude ]]; then
		unset ANTHROPIC_API_KEY
		export CLAUDE_CODE_OAUTH_TOKEN=$REAL_KEY
	fi
	open_terminal
	start "git agent run -i 'Take notes' ${AGENT[*]} --sandbox firejail --worktree checkout"
	asked_twice() {
		sleep 0.3
		(($(model_requests 'map(select(.body.tools | length > 0)) | length') > 1))
	}
	wait_until asked_twice || { screen; false; }
	sleep 1
	tm send-keys C-z
	[[ $1 != gemini ]] || { see 'again to suspend' && tm send-keys C-z; }
	see Stopped
	assert_equal "$(field .status)" running
	enter fg
	sleep 1
	kill -9 "$(pgrep -P "$(pgrep -P "$(tm display -p '#{pane_pid}')")")"
	is_recovered() { [[ $(field .status) == interrupted ]]; }
	wait_until is_recovered
	assert_equal "$(kept note)" first

	start 'git agent resume -i'
	see 'Take notes'
	sleep 2
	enter carry-on 1
	see 'Back again'
	enter $QUIT 1
	ended 0
	assert_contains "$(request_with carry-on)" 'echo first >note'
	git agent resume -q --feedback 'Once more' --timeout ${PATIENCE}s
	assert_contains "$(request_with 'Once more')" 'Back again'
	assert_equal "$(git show "$(field .branch):note" | xargs)" 'first third'
}

@test "Claude Code: talk, be rejected, give feedback, fix by hand, move and apply" {
	story claude
}

@test "Codex: talk, be rejected, give feedback, fix by hand, move and apply" {
	story codex
}

@test "Gemini CLI: talk, be rejected, give feedback, fix by hand, move and apply" {
	story gemini
}

@test "opencode: talk, be rejected, give feedback, fix by hand, move and apply" {
	story opencode
}

@test "Claude Code goes on after Ctrl-Z, and after kill -9 within a turn" {
	killed claude
}

@test "Codex goes on after Ctrl-Z, and after kill -9 within a turn" {
	killed codex
}

@test "Gemini CLI goes on after Ctrl-Z, and after kill -9 within a turn" {
	killed gemini
}

@test "opencode goes on after Ctrl-Z, and after kill -9 within a turn" {
	killed opencode
}
