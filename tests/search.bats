#!/usr/bin/env bats
# Several candidates and rounds.
# shellcheck disable=SC2016

load helpers

setup() {
	isolate
	new_repo
	echo 50 >score
	commit_all
}

# nth VARIABLE WORD...: an executor that writes the word which the variable counts to.
nth() {
	echo "echo ${*:2} | cut -d' ' -f\$GIT_AGENT_$1 >score"
}

verdicts() {
	field '[.candidates[].verdict] | join(" ")'
}

@test "scores of 32, 15 and 59 end at 15" {
	git agent run -q --rounds 3 --minimize --executor "$(nth ROUND 32 15 59)" --evaluator 'cat score'
	assert_equal "$(verdicts)" "accepted accepted no-gain"
	assert_equal "$(field '[.base_score, .score, .stop] | tostring')" '[50,15,"rounds"]'
	assert_equal "$(git show "$(field .branch):score")" 15
	assert_equal "$(git rev-list --count "HEAD..$(field .branch)")" 2
}

@test "gates come first, then the score, then the smaller diff" {
	git agent run -q -k 5 --minimize --evaluator 'test "$(cat score)" != 1 && cat score' \
		--executor "$(nth CANDIDATE 1 20 20 30 60)"'; test $GIT_AGENT_CANDIDATE != 2 || seq 9 >extra'
	assert_equal "$(verdicts)" "failed-gate outranked accepted outranked no-gain"
}

@test "what is not a finite number never wins" {
	git agent run -q -k 7 --maximize --evaluator 'cat score' \
		--executor "$(nth CANDIDATE NaN 1e999 true inf 0x99 51)"
	assert_equal "$(verdicts)" \
		"role-error role-error role-error role-error role-error accepted role-error"
}

@test "a winner must gain min_gain, and any pass beats a base that fails" {
	run -1 git agent run --minimize --min-gain 10% --executor 'echo 46 >score' --evaluator 'cat score'
	assert_contains "$(field '.candidates[0].reason')" min_gain
	run -0 git agent run --minimize --min-gain 10% --executor 'echo 45 >score' --evaluator 'cat score'
	run -0 git agent run --minimize --executor 'echo 99 | tee score >ok' --evaluator 'cat score ok'
	assert_equal "$(field '[.base_score, .score] | tostring')" '[null,99]'
}

@test "one candidate that crashes or hangs does not harm the others, and executors take turns" {
	git agent run -q -k 4 --timeout 3s --evaluator true --executor 'kill -SEGV $$' \
		--executor 'sleep 100' --executor 'seq 2 >score' --executor 'seq 1 >score'
	assert_equal "$(verdicts)" "role-error timeout outranked accepted"
}

@test "identical trees are evaluated once" {
	run -1 git agent run -k 3 --rounds 2 --executor 'echo 1 >score' --evaluator false
	assert_equal "$(field '[.candidates[].roles[] | select(.role == "evaluator")] | length')" 1
	assert_equal "$(field '[.candidates[].verdict] | unique | tostring')" '["failed-gate"]'
}

# The greatest number of roles that were between their two marks at one time.
most_at_once() {
	git agent log | grep -oE 'mark [0-9]+ -?1' | sort -k2n |
		awk '{ now += $3; if (now > most) most = now } END { print most }'
}

marked() {
	echo "echo mark \$(date +%s%N) 1; $1; echo mark \$(date +%s%N) -1"
}

@test "candidates work at once, up to -j" {
	executor=$(marked 'echo $GIT_AGENT_CANDIDATE >score; sleep 1')
	git agent run -q -k 3 --executor "$executor"
	(($(most_at_once) > 1))
	git agent run -q -k 3 -j 1 --executor "${executor/sleep 1/sleep 0.1}"
	assert_equal "$(most_at_once)" 1
}

@test "a scoring evaluator runs alone, unless the score does not depend on load" {
	executor='echo $GIT_AGENT_CANDIDATE >score'
	git agent run -q -k 3 --minimize --executor "$executor" \
		--evaluator "$(marked 'sleep 0.1'); cat score"
	assert_equal "$(most_at_once)" 1
	echo 'search: {parallel_scoring: true}' >.git-agent.yml
	git agent run -q -k 3 --minimize --executor "$executor" \
		--evaluator "$(marked 'test $GIT_AGENT_ROUND = 0 || sleep 1'); cat score"
	(($(most_at_once) > 1))
}

@test "--repeat promotes a real gain, with its samples, in turn with the best" {
	git agent run -q --minimize --repeat 3 --executor 'echo 40 >score' --evaluator 'cat score'
	assert_equal "$(field '.candidates[0].samples | tostring')" '{"candidate":[40,40,40],"best":[50,50,50]}'
	assert_equal "$(field '[.candidates[0].roles[2:][].file[4:5]] | join("")')" sbbssb
}

@test "a score that was only lucky is not promoted, with or without --repeat" {
	# Flatters a candidate that is no better than the base, unless the base is measured with it.
	lucky='git diff --quiet "$(jq -r .baseline_commit "$GIT_AGENT_INPUT")" &&
		test $GIT_AGENT_ROUND = 0 && echo 50 || echo 45'
	run -0 git agent run --minimize --repeat 1 --executor 'touch noop' --evaluator "$lucky"
	run -1 git agent run --minimize --executor 'touch noop' --evaluator "$lucky"
	run -1 git agent run --minimize --repeat 2 -k 3 --evaluator "$lucky" \
		--executor 'touch noop$GIT_AGENT_CANDIDATE'
	assert_equal "$(verdicts)" "no-gain no-gain no-gain"
	assert_equal "$(field '[.candidates[] | has("samples")] | tostring')" '[true,false,false]'
}

@test "without a goal it retries until the check passes, knowing why it failed" {
	git agent run -q --rounds 5 --evaluator 'grep -q "want 7" score || { echo want 7; false; }' \
		--executor 'jq -r ".history[-1].output_tail" "$GIT_AGENT_INPUT" >score'
	assert_equal "$(verdicts) $(field .stop)" "failed-gate accepted goal"
}

@test "a goal evaluator says when to go on" {
	echo 'roles: {goal_evaluator: test -e step3}' >.git-agent.yml
	git agent run -q --rounds 9 --executor 'touch step$GIT_AGENT_ROUND'
	assert_equal "$(verdicts) $(field .stop)" "accepted accepted accepted goal"
}

@test "a run stops at its target, or when it stalls" {
	echo 'search: {goal: minimize, target: 20, stall: 2, rounds: 9}' >.git-agent.yml
	git agent run -q --executor "$(nth ROUND 40 20 10)" --evaluator 'cat score'
	assert_equal "$(field '[.stop, .score] | tostring')" '["target",20]'
	git agent run -q --executor "$(nth ROUND 60 40 60 70 10)" --evaluator 'cat score'
	assert_equal "$(field '[.stop, .score, (.candidates | length)] | tostring')" '["stall",40,4]'
}

@test "what roles say they spent counts against the budget" {
	spend='echo "{\"cost_usd\": 2, \"tokens_used\": 100}" >"$GIT_AGENT_OUTPUT"'
	run -1 git agent run --rounds 9 --max-usd 5 --planner "$spend" --executor "$spend; date +%N >x" \
		--evaluator false
	assert_equal "$(verdicts) $(field '[.stop, .usage.usd] | tostring')" 'failed-gate limit ["usd",6]'
	run -0 git agent run --max-tokens 50 --executor "$spend; touch x" --evaluator true
	assert_equal "$(field '[.stop, .usage.input_tokens] | tostring')" '["tokens",100]'
}

@test "one candidate's spending ends the others" {
	run -1 git agent run -k 2 --max-tokens 50 --executor 'sleep 100' \
		--executor 'echo "{\"tokens_used\": 100}" >"$GIT_AGENT_OUTPUT"'
	assert_equal "$(verdicts) $(field '[.stop, .usage.usd] | tostring')" 'limit no-change ["tokens",null]'
}

@test "the total time ends a run and keeps what was accepted" {
	git agent run -q --rounds 9 --total-time 6s --minimize --evaluator 'cat score' \
		--executor 'echo 1 >score; test $GIT_AGENT_ROUND = 1 || sleep 100'
	assert_equal "$(verdicts) $(field .stop)" "accepted limit time"
}

@test "eight runs at once in one repository all land" {
	pids=()
	for i in {1..8}; do
		git agent run -q "same task" --executor "echo $i >score" 3>&- &
		pids+=($!)
	done
	for pid in "${pids[@]}"; do wait "$pid"; done
	assert_equal "$(git for-each-ref --format='%(refname):score' refs/heads/agent |
		xargs git show | sort | xargs)" "1 2 3 4 5 6 7 8"
	assert_equal "$(git agent list --json | jq length)" 8
}

@test "the search example improves its score over the rounds" {
	"$BATS_TEST_DIRNAME/../examples/search/demo" "$BATS_TEST_TMPDIR/demo"
	cd "$BATS_TEST_TMPDIR/demo"
	assert_equal "$(field '.score < .base_score / 2')" true
	(($(git rev-list --count "HEAD..$(field .branch)") > 2))
}

@test "the score comes from the evaluator that scored the base, in the same way" {
	run -1 git agent run --minimize --executor 'echo nan >score' --evaluator 'echo 0' --evaluator 'cat score'
	assert_contains "$(field '.candidates[0].reason')" "stdout of evaluator 2"
	echo true >app.sh
	commit_all
	rigged='echo 60 >score; echo "echo {\\\"fitness\\\": 0} >\$GIT_AGENT_OUTPUT" >app.sh'
	run -1 git agent run --minimize --executor "$rigged" --evaluator 'cat app.sh | sh; cat score'
	assert_equal "$(field '.candidates[0] | [.verdict, .score] | tostring')" '["no-gain",60]'
	assert_equal "$(git show "refs/agent/runs/$(field .id):1.1/evaluator.output.json" | jq .fitness)" 0
}

@test "a base that could not be judged is not taken for one that fails" {
	run -3 git agent run --minimize --timeout 1s --executor 'echo 99 >score' \
		--evaluator 'test $GIT_AGENT_ROUND != 0 || sleep 100; cat score'
	assert_contains "$output" "cannot score the base"
	run -3 git agent run --minimize --executor 'echo 99 >score' \
		--evaluator 'test $GIT_AGENT_ROUND != 0 || kill -9 $$; cat score'
	run -3 git agent run --minimize --executor 'echo 99 >score' --evaluator ./no-bench
	assert_equal "$(field '.candidates | length')" 0
}

@test "rounds end where every one would fail alike" {
	run -1 git agent run --rounds 9 --executor no-such-program
	assert_equal "$(verdicts) $(field .stop)" "role-error stall"
	run -1 git agent run --rounds 9 --minimize --executor 'touch x' --evaluator 'echo 10 ms'
	assert_equal "$(verdicts) $(field .stop)" "role-error stall"
	assert_contains "$output" "'10 ms'"
}

@test "a candidate whose work git cannot take does not end the run" {
	git agent run -q -k 2 --rounds 2 --minimize --evaluator 'cat score' --executor '
		echo 60 >score; test $GIT_AGENT_ROUND = 1 || echo 1 >score
		test $GIT_AGENT_CANDIDATE = 1 || echo "* working-tree-encoding=bogus" >.gitattributes'
	assert_equal "$(verdicts)" "no-gain role-error accepted role-error"
}

@test "one slow executor does not take the time that the others need to be scored" {
	git agent run -q -k 2 --total-time 6s --minimize --evaluator 'cat score' \
		--executor 'echo 1 >score' --executor 'sleep 100'
	assert_equal "$(verdicts) $(field .stop)" "accepted limit time"
}

@test "show ranks the candidates as the search did" {
	git agent run -q -k 3 --evaluator 'echo "{\"fitness\": $(wc -l <score)}" >"$GIT_AGENT_OUTPUT"' \
		--executor 'seq 9 >score' --executor 'seq 5 >score' --executor 'seq 2 >score'
	assert_equal "$(git agent show | awk '/^  1\./ { printf "%s ", $1 }')" '1.3 1.2 1.1 '
}

@test "the set-up's time is not taken for the time that scoring needs" {
	git agent run -q -k 2 --total-time 9s --minimize --setup 'sleep 3' --evaluator 'cat score' \
		--executor 'echo 2 >score' --executor 'sleep 2; echo 1 >score'
	assert_equal "$(verdicts) $(field .stop)" "outranked accepted rounds"
}

@test "a tree whose evaluator was killed is evaluated again" {
	git agent run -q --rounds 2 --executor 'echo 1 >score' \
		--evaluator 'test $GIT_AGENT_ROUND != 1 || kill -9 $$'
	assert_equal "$(verdicts)" "failed-gate accepted"
}

@test "a tree that did not hold up gets no second chance in the next round" {
	# The candidate scores 40. In round 1 the base seems as good, and in round 2 it would not.
	run -1 git agent run --minimize --repeat 2 --rounds 2 --executor 'touch noop' \
		--evaluator 'test -e noop || test $GIT_AGENT_ROUND = 1 && echo 40 || echo 50'
	assert_equal "$(verdicts)" "no-gain no-gain"
	assert_contains "$(field '.candidates[1].reason')" "the same as 1.1"
}

@test "a run that accepted nothing shows no gain" {
	run -1 git agent run --minimize --repeat 2 --executor 'touch noop' --evaluator \
		'test $GIT_AGENT_ROUND = 0 && echo 50 || echo 45'
	assert_contains "$output" "Score   45, as at the base"
	refute_contains "$(git agent report)" '%)'
}

@test "flags stop a search, and a new one starts from any candidate" {
	local search=(-q --minimize --parallel-scoring --rounds 9 --evaluator 'cat score')
	git agent run "${search[@]}" --target 15 --executor "$(nth ROUND 32 40 15 1)"
	assert_equal "$(field '[.stop, .config.search.parallel_scoring] | tojson') $(verdicts)" \
		'["target",true] accepted no-gain accepted'
	run -1 git agent run "${search[@]}" --stall 2 --base "$(field .id)/2.1" --executor 'echo 45 >score'
	assert_equal "$(field '[.base_score, .stop, (.candidates | length)] | tojson')" '[40,"stall",2]'
	run -2 git agent run "${search[@]}" --base 7.1 --executor true
	assert_contains "$output" "--base: '7.1' is no commit"
}

@test "show --csv has a row a candidate, and no role's text becomes a formula" {
	git agent run -q --maximize --rounds 2 --evaluator 'cat score' --executor "$(nth ROUND 60.5 -3)"'
		printf %s "{\"summary\": \" =1+2,\\\"a\\\";@b\"}" >"$GIT_AGENT_OUTPUT"'
	run -0 python3.15 -c 'import csv, sys
for row in csv.DictReader(sys.stdin):
    print(*(row[name] for name in ("candidate", "built_on", "verdict", "score", "insertions", "summary")))' \
		< <(git agent show --csv)
	assert_equal "$output" "1.1  accepted 60.5 1 '=1+2,\"a\";'@b"$'\n'"2.1 1.1 no-gain -3 1 '=1+2,\"a\";'@b"
	assert_contains "$(field '.candidates[0].summary')" =1+2
	assert_equal "$(git agent show --csv 2.1 | wc -l)" 2
}
