#!/usr/bin/env bats
# A CI job's answer: only "checked, and nothing to do" passes without a change.
# shellcheck disable=SC2016 # much here is for a role's shell

load helpers
load agents

setup() {
	isolate
	new_repo
}

ALL_IS_WELL='say("I read it all.\n**NO CHANGE NEEDED:** it is spelt well")'

# concludes CONCLUSION [TEXT]: of the newest run; the text is in what the last `run` printed.
concludes() {
	assert_equal "$(git agent report --json | jq -r .conclusion)" "$1"
	assert_contains "$output" "${2:-}"
}

@test "an agent that changes nothing has given up, unless it says what its prompt asks for" {
	script "$ALL_IS_WELL" 'say("Nothing to do here.\nI cannot find the file.")' \
		'say("NO CHANGE NEEDED: is what I would say, but\nI am stuck.")' 'say("NO CHANGE NEEDED:")'
	run -1 git agent run task
	concludes nothing-to-do $'Nothing to do: task\n  the agent found nothing to do: it is spelt well'
	assert_contains "$(prompt 0)" 'very last line `NO CHANGE NEEDED: `'
	run -1 git agent run task
	concludes failed 'gave up and changed nothing; its last words: Nothing to do here. I cannot find the file.'
	assert_contains "$(git agent report --json | jq .errors)" 'gave up'
	assert_contains "$(git agent report)" 'gave up'
	run -1 git agent run task
	concludes failed 'I am stuck.'
	run -1 git agent run task
	concludes failed 'gave up'
}

@test "those words count for nothing after a change, and stay out of its message" {
	script 'call("write"; {path: "README", content: "hi"})' 'say("Greet\n\nNO CHANGE NEEDED: any more")'
	run -0 git agent run task
	concludes changed
	refute_contains "$(git log -1 "$(field .commit)")" NEEDED
}

@test "an agent that runs out of turns, or whose key is refused, has failed" {
	script 'call("run"; {command: "true"})' '{status: 401}'
	manifest <<<'limits: {turns: 1}'
	run -1 git agent run task
	concludes failed 'not done after 1 turns'
	run -1 git agent run task
	concludes failed 'refused the key'
}

@test "there is something to do while the evaluators fail on the base" {
	script "$ALL_IS_WELL + {repeat: true}"
	for executor in --executor=true --agent=builtin; do
		run -1 git agent run task "$executor" --evaluator 'test -e README'
		concludes nothing-to-do 'passes on the base'
		run -1 git agent run task "$executor" --evaluator 'test -e absent'
		concludes failed 'the evaluators fail on the base, yet'
	done
}

@test "of several candidates, all must find nothing to do" {
	run -1 git agent run -k 2 --executor true
	concludes nothing-to-do 'Nothing to do'
	run -1 git agent run -k 2 --executor true --executor false
	concludes failed
	run -1 git agent run -k 2 --executor true --executor 'touch bad' --evaluator 'test ! -e bad'
	concludes failed
}

@test "a search with no gain has nothing to do, unless half of its tries broke" {
	search() {
		git agent run --maximize --evaluator 'test ! -e bad && echo 1' -k $# "${@/#/--executor=}"
	}
	run -1 search 'touch a' 'touch b' 'touch bad' false
	concludes nothing-to-do
	run -1 search 'touch a' false
	concludes failed
	run -1 search 'touch bad'
	concludes failed
}

@test "a result that stands does not excuse a resumed run that fails" {
	write() { echo "call(\"write\"; {path: \"$1\", content: \"hi\"}), say(\"Write\")"; }
	script "$(write a)" 'say("I cannot.")' '{status: 401}' "$ALL_IS_WELL" "$(write b)" "$(write bad)"
	git agent run -q task --evaluator 'test ! -e bad'
	for ending in 'failed|gave up' 'failed|refused the key' 'changed|nothing to do' 'changed|Accepted' \
		'failed|Rejected by the evaluator'; do
		run -0 git agent resume --feedback more
		concludes "${ending%|*}" "${ending#*|}"
	done
	run -0 git agent resume --evaluate
	concludes changed
}

@test "a person's commit that passes is no answer to the feedback" {
	git agent run -q --executor 'test ! -e theirs && touch ours' --evaluator true
	git checkout -q "$(field .branch)"
	touch theirs
	commit_all
	git checkout -q main
	run -0 git agent resume --feedback more
	assert_equal "$(field '[.candidates[].verdict] | join(" ")')" 'accepted accepted role-error'
	concludes failed
}

@test "a failure before a run was resumed no longer counts" {
	run -1 git agent run --executor false
	run -1 git agent resume --executor true
	concludes nothing-to-do
}
