#!/usr/bin/env bats
# What roles are told of earlier candidates.
# shellcheck disable=SC2016 # much here is for a role's shell

load helpers
load agents

setup() {
	isolate
	new_repo
	echo 0 >score
	commit_all
}

# told CANDIDATE/ROLE FILTER: part of a role's input, without the run's id.
told() {
	local id
	id=$(field .id)
	git show "refs/agent/runs/$id:$1.input.json" | sed "s/$id-//g" | jq -cr "$2"
}

# Gives the candidates these scores in turn.
SCORES='set -- $GIT_AGENT_TASK; shift $((GIT_AGENT_ROUND - 1)); echo $1 >score'

@test "the best outlast the history, and each says what it was built on and changed" {
	manifest <<<'search: {history: 2}'
	git agent run -q '5 9 5 7 1 2 3' --rounds 7 --schedule rounds --maximize --repeat 1 \
		--evaluator 'cat score' --executor "$SCORES"
	assert_equal "$(told 7.1/executor '[.built_on, (.best, .history | map([.run_id, .built_on]))]')" \
		'["2.1",[["2.1","1.1"],["4.1","2.1"],["1.1",null]],[["5.1","2.1"],["6.1","2.1"]]]'
	assert_equal "$(told 7.1/executor '.best[0].patch')" $'diff score\n@@ -1 +1 @@\n-5\n+9'
	assert_equal "$(told 7.1/evaluator '[.best, .history[].patch, .history[].summary]')" '[null,null,null,"",""]'
}

@test "a merge is told of once, with what it adds to the best" {
	git agent run -q -k 2 --schedule steady --maximize --repeat 1 --evaluator 'ls | wc -l' \
		--executor 'echo new >$GIT_AGENT_ROUND.$GIT_AGENT_CANDIDATE'
	first=$(field 'first(.candidates[] | select(.verdict == "accepted")).id')
	second=$(field '.candidates[2].from')
	git agent resume -q --rounds 1
	assert_equal "$(told 2.1/executor '[.built_on, (.best, .history | map(.run_id))]')" \
		"[\"1.3\",[\"1.3\",\"$first\"],[\"$first\",\"1.3\"]]"
	assert_equal "$(told 2.1/executor '.best[0] | .built_on, .merge_of, .patch')" \
		"$(printf '%s\n' "$first" "$second" "diff $second (new)" '@@ -0,0 +1 @@' +new)"
}

@test "patches are cut, and the oldest give way" {
	git agent run -q -k 10 --rounds 2 --evaluator false \
		--executor 'seq 99999 >a-large; seq $GIT_AGENT_CANDIDATE 999 >b' || :
	assert_equal "$(told 2.1/executor '.history | map(.patch_cut)')" \
		'[null,null,true,true,true,true,true,true,true,true]'
	assert_equal "$(told 2.1/executor '[.history[].patch | length] | max <= 2048 and add > 16000')" true
	assert_contains "$(told 2.1/executor '.history[-1].patch')" 'a-large (new) (too large to show)'
}

@test "no patch shows a hidden file, even under the name that a person moved it from" {
	echo 'the answer' >key
	commit_all
	heard() {
		git agent run -q --executor 'echo $GIT_AGENT_ROUND >score' "$@"
		(cd "$(git agent open)" && mkdir held && git mv key held && commit_all)
		git agent resume -q --feedback more
		told "$(field '.candidates[-1].id')/executor" '.history[].patch'
	}
	assert_contains "$(heard)" '-the answer'
	assert_equal "$(heard --hide held | grep -E 'answer|^diff')" 'diff score'
}

@test "an agent's prompt has the attempts, and says which of them are in its files" {
	manifest <<<'roles: {planner: {agent: builtin}}'
	script 'say("A plan") + {repeat: true}'
	git agent run -q '9 x 3' --rounds 3 --schedule rounds --maximize --repeat 1 --executor "$SCORES" \
		--evaluator 'grep [0-9] score'
	refute_contains "$(prompt 0)" 'Earlier attempts'
	[[ $(prompt 2) == *'as attempt 1.1 left'*'to beat is 9'*'- 1.1: accepted'*$'\n+9\n'*latest*'- 2.1: failed-gate'*'Built on: 1.1'*$'\n+x\n'* ]]
	assert_equal "$(prompt 2 | grep -c '^- 1.1')" 1
}

@test "the attempts in a prompt stay within 32 KiB" {
	manifest <<<'{roles: {strategist: {agent: builtin}}, search: {history: 12, strategist_every: 1}}'
	script 'say("Go on")'
	git agent run -q task -k 12 --rounds 2 \
		--executor 'seq 999 >many' --evaluator 'seq 999; false' || :
	(($(told 2.0/strategist '.history | map(.patch + .output_tail) | add | length') > 36000))
	(($(prompt 0 | sed -n '/^## Earlier/,/^## Your/p' | wc -c) < 32 * 1024 + 20))
	assert_contains "$(prompt 0)" '- 1.12: failed-gate'
}
