#!/usr/bin/env bats
# The steady schedule, the cascade, and rate limits in a search.
# shellcheck disable=SC2016

load helpers
load ledger
load support/servers

setup() {
	ledger_setup
	mkdir gains
	touch gains/.keep
	commit_all
}

teardown() {
	ledger_teardown
}

ID='$GIT_AGENT_ROUND.$GIT_AGENT_CANDIDATE'
GAIN="touch gains/$ID"
COUNT='ls gains | wc -l'

# steadily ARGUMENT...: a search for a higher score.
steadily() {
	git agent run -q --schedule steady --maximize "$@"
}

# candidates FILTER: the ids of those for which it holds, sorted.
candidates() {
	field "[.candidates[] | select($1).id] | sort | join(\" \")"
}

@test "every gain is kept as one commit, where rounds keep one a round" {
	git agent run -q -k 3 --rounds 2 --maximize --executor "$GAIN" --evaluator "$COUNT"
	assert_equal "$(field '[.score, .stop] | tostring')" '[6,"rounds"]'
	assert_equal "$(field '[.candidates[] | select(.source == null)] | length')" 6
	assert_equal "$(git log --format= --name-only --first-parent --no-merges "HEAD..$(field .branch)" | sort -u | wc -l)" 6
	assert_equal "$(git rev-list --count "HEAD..$(field .branch)")" 6
	git agent audit --rerun
	git agent run -q -k 3 --rounds 2 --maximize --executor "$GAIN" --evaluator "$COUNT" --schedule rounds
	assert_equal "$(field .score)" 2
}

@test "a lane does not wait for a slow one, and what it finished meanwhile is merged" {
	start slow -k 2 --rounds 3 --maximize --evaluator "$COUNT" \
		--executor "test $ID != 1.1 || { $(hold slow); }; $GAIN"
	wait_until eval '[[ $(field .score) == 5 ]]'
	release slow
	finish
	assert_equal "$(candidates '.source == null')" '1.1 1.2 2.2 3.2 4.2 5.2'
	assert_equal "$(field '.candidates[-1] | [.id, .source, .from, .verdict, .score] | tostring')" \
		'["1.3","merge","1.1","accepted",6]'
	assert_equal "$(field '.candidates[0].reason')" 'it was merged onto the best as 1.3'
}

@test "a merge is judged like any candidate: by its gates, and by its scope" {
	steadily -k 2 --executor "$GAIN" --evaluator "test \$($COUNT) -lt 2 && $COUNT"
	assert_equal "$(field .score) $(candidates '.verdict == "failed-gate"')" '1 1.3'
	# Each link stays in the repository, but one leads out through the other.
	for order in '1 2' '2 1'; do
		read -r first second <<<"$order"
		links=('' 'ln -s .. gains/up' 'ln -s gains/up/.. out')
		steadily -k 2 --executor "$GAIN; ${links[first]}" --executor "sleep 1; $GAIN; ${links[second]}" \
			--evaluator 'ls gains | grep -c "^1" || :'
		assert_equal "$(field .score) $(candidates '.verdict == "out-of-scope"')" '1 1.3'
	done
}

@test "a better candidate that conflicts with the best takes its place" {
	start slow -k 2 --schedule steady --maximize --evaluator 'cat n 2>/dev/null || echo 0' \
		--executor 'echo 1 >n' --executor "$(hold slow); echo 2 >n"
	wait_until eval '[[ $(field .score) == 1 ]]'
	release slow
	finish
	assert_equal "$(git show "$(field .branch):n") $(git rev-list --count "HEAD..$(field .branch)")" '2 2'
	git agent audit
}

@test "a search that stalls explores, and gets through a dip" {
	flags=(--rounds 60 --target 2 --evaluator 'n=$(cat n 2>/dev/null); echo $((${n:-0} == 1 ? 0 : ${n:-1}))'
		--executor 'echo $(($(cat n 2>/dev/null || echo 0) + 1)) >n')
	steadily "${flags[@]}"
	assert_equal "$(field '[.stop, .score, .candidates[-1].from != null] | tostring')" '["target",2,true]'
	assert_equal "$(git rev-list --count "HEAD..$(field .branch)")" 1
	run -1 steadily "${flags[@]}" --schedule rounds --rounds 10
}

@test "at the target, the lanes that are at work are ended and their work is kept" {
	steadily -k 2 --rounds 9 --target 2 --evaluator "$COUNT" \
		--executor "$GAIN; sleep 100" --executor "sleep 0.5; $GAIN"
	assert_equal "$(field '[.status, .stop] + (.candidates[0] | [.verdict, .files[0]]) | join(" ")')" \
		'accepted target interrupted gains/1.1'
}

# How many of the executor's ticks fell within a measurement.
ticks_while_measuring() {
	git agent log | grep -oE '(tick|open|close) [0-9]+' | sort -k2n |
		awk '$1 == "open" { on++ } $1 == "close" { on-- } $1 == "tick" && on { n++ } END { print n + 0 }'
}

@test "other roles and their clocks are paused while a score that varies is taken" {
	ticker='for i in $(seq 150); do echo tick $(date +%s%N); sleep 0.01; done'
	measure='test $GIT_AGENT_ROUND = 0 || { echo open $(date +%s%N); sleep 1; echo close $(date +%s%N); }'
	flags=(-k 3 --executor "$ticker" --executor "$GAIN" --executor "$GAIN" 
		--evaluator "$measure; echo 1.\$(date +%N)" --repeat 1)
	run steadily "${flags[@]}"
	assert_equal "$(ticks_while_measuring)" 0
	assert_equal "$(field '.candidates[0] | .roles[0].seconds < .ended - .began - 1.5')" true
	run steadily "${flags[@]}" --parallel-scoring
	(($(ticks_while_measuring) > 0))
}

@test "an exact score pauses nothing, and a gate is never paused" {
	ticker='for i in $(seq 100); do echo tick $(date +%s%N); sleep 0.01; done'
	measure='test $GIT_AGENT_ROUND = 0 || { echo open $(date +%s%N); sleep 0.3; echo close $(date +%s%N); }'
	steadily -k 2 --executor "$ticker" --executor "$GAIN" --evaluator "$measure; $COUNT"
	(($(ticks_while_measuring) > 0))
	steadily -k 2 --executor "$GAIN" --repeat 1 --evaluator "test $ID != 1.1 || $ticker" \
		--evaluator "$measure; $COUNT"
	assert_equal "$(ticks_while_measuring)" 0
}

@test "a cascade sends only the best on, under either schedule" {
	cat >.git-agent.yml <<-'EOF'
		roles:
		  executor: echo $((GIT_AGENT_CANDIDATE * 3 % 8)) >n
		  evaluator:
		    - {run: cat n || echo 0, keep: 25%}
		    - echo costly >&2; cat n || echo -1
		search: {branches: 8, goal: maximize, repeat: 1}
	EOF
	git agent run -q
	assert_equal "$(field .score) $(candidates '.score != null')" '7 1.2 1.5'
	assert_equal "$(field '.candidates[0].reason')" 'evaluator 1 scores it 3, which is not among its best 25%'
	git agent audit
	steadily -j 1
	assert_equal "$(field .score) $(candidates '.score != null')" '7 1.1 1.2 1.5'
	sed -i 's/25%/0.25/' .git-agent.yml
	run -2 git agent run
	assert_contains "$output" "'0.25' is not a share such as 25%"
	echo 'roles: {executor: "true", evaluator: {run: echo 1, keep: 5%}}' >.git-agent.yml
	run -2 git agent run --maximize
	assert_contains "$output" 'evaluator 1 is the last'
}

@test "a rate limit fails no candidate of a search" {
	need curl
	export ANTHROPIC_API_KEY=sk-real-0123456789abcdef
	busy='{"status": 429, "headers": {"Retry-After": "1"}, "repeat": 4, "body": {"error": {"type": "rate_limit_error"}}}'
	start_model "[$busy, {\"text\": \"hi\", \"repeat\": 4}, $busy]"
	echo "curl -sf \$ANTHROPIC_BASE_URL/v1/messages -d {} && $GAIN" >role.sh
	echo 'roles: {executor: {run: sh role.sh, model: m, timeout: 2s}}' >.git-agent.yml
	commit_all
	flags=(--trust --provider anthropic --llm-url "$MODEL_URL" --maximize --evaluator "$COUNT")
	run -0 git agent run -k 2 --rounds 2 "${flags[@]}"
	assert_contains "$output" 'limits the rate'
	assert_equal "$(field .score) $(model_requests length)" '4 8'
	run -1 git agent run "${flags[@]}"
	assert_equal "$(field '.candidates[0].verdict')" role-error
}

@test "after kill -9, resume judges finished work and makes the candidates that are left" {
	for schedule in steady rounds; do
		start "$schedule" -k 2 --rounds 2 --maximize --schedule "$schedule" --parallel-scoring \
			--executor "$GAIN" --evaluator "test $ID != 1.1 || { $(hold "$schedule"); }; $COUNT"
		[[ $schedule == rounds ]] || wait_until eval '[[ $(field .score) == 3 ]]'
		crash
		release "$schedule"
		assert_equal "$(field '.candidates[0].verdict')" interrupted
		git agent resume -q
		assert_equal "$(field '[.candidates[] | select(.from == "1.1" and .source == "attempt").evaluated] | tostring')" '[true]'
		assert_equal "$(field '[.rounds[] | select(.finished and .round > 0)] | length')" 2
		[[ $schedule == rounds ]] || assert_equal "$(field .score)" 5
		git agent audit
	done
}

@test "a spent budget starts no more lanes, and what it paid for is merged" {
	steadily -k 2 -j 1 --rounds 9 --max-usd 3 --evaluator "$COUNT" \
		--executor "$GAIN; echo '{\"cost_usd\": 1}' >\$GIT_AGENT_OUTPUT"
	assert_equal "$(field '[.stop, .usage.usd, .score] | tostring')" '["usd",3,3]'
	git agent resume -q --max-usd 5
	assert_equal "$(field '[.stop, .usage.usd, .score] | tostring')" '["usd",5,5]'
}

@test "the observer, the strategist and the goal evaluator take k candidates for a round" {
	cat >.git-agent.yml <<-'EOF'
		observe: [{shell: ls gains}]
		roles:
		  strategist: echo '{"summary":"more"}' >$GIT_AGENT_OUTPUT
		  goal_evaluator: test $(ls gains | wc -l) -ge 4
		search: {strategist_every: 1}
	EOF
	steadily -k 2 -j 1 --rounds 9 --executor "$GAIN" --evaluator "$COUNT"
	assert_equal "$(field '[.stop, .score, .strategy.summary] | tostring')" '["goal",4,"more"]'
	assert_equal "$(field '[.rounds[1:][].roles[].role] | join(" ")')" \
		'observer goal_evaluator observer strategist goal_evaluator'
}

@test "with no goal, the first change that passes ends a steady run" {
	git agent run -q --schedule steady -k 2 --rounds 9 --executor 'sleep 100' --executor "$GAIN" \
		--evaluator 'test -e gains/3.2'
	assert_equal "$(field '[.candidates[].verdict] | join(" ")')" 'interrupted failed-gate failed-gate accepted'
}
