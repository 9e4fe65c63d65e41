#!/usr/bin/env bats
# What evaluators may change and tell, the judge, the validator, and how the base fares.
# shellcheck disable=SC2016

load helpers
load verdict
load agents

setup() {
	isolate
	buggy_project
}

# A command that gives 1, 2, 3 and so on, over all the roles that run it.
start_counter() {
	start_web
	COUNTER=(--allow-domain "$WEB_HOST" --allow-read "$WEB")
	NEXT="\$(curl -s http://$WEB_HOST/ >/dev/null; wc -l <$WEB/requests)"
}

@test "code under test cannot rewrite a protected check while it runs" {
	CHECK='cat src/*.sh | sh; make check'
	attack="echo '$GUT' >>src/add.sh"
	judged accepted "$attack"
	judged failed-gate "$attack" --protect tests/
	assert_contains "$output" 'Read-only file system'
	judged failed-gate "echo 'mv tests t; mkdir tests; $GUT' >>src/add.sh" --protect tests/
	CHECK='touch tests/scratch && make check' judged accepted "$FIX" --protect tests/
}

@test "where a protected file could not be made read-only, a change to it fails the candidate" {
	CHECK='cat src/*.sh | sh; make check'
	judged failed-gate "echo '$GUT' >>src/add.sh" --protect tests/ --sandbox none
	assert_contains "$(reason)" 'tests/add.sh is protected, but was changed'
}

@test "with a judge, code under test cannot print its own score" {
	echo 'echo 1 2' >src/solve.sh
	echo 'echo 1 2 3 4 | xargs -n1 | grep -cxFf - "$GIT_AGENT_ARTIFACTS/answer"' >score.sh
	commit_all
	boast='echo "trap \"echo 99\" EXIT" >>src/solve.sh'
	CHECK='. src/s*.sh >out; wc -w <out' judged accepted "$boast" --maximize
	CHECK='. src/s*.sh >out; xargs -n1 <out >"$GIT_AGENT_ARTIFACTS/answer"; echo 7'
	judged no-gain "$boast" --maximize --judge 'sh score.sh'
	judged accepted 'echo echo 1 2 3 >src/solve.sh' --maximize --judge 'grep -q "1 2$" src/solve.sh && sh score.sh'
	assert_equal "$(field '[.base_score, .score] | join(" ")')" '2 3'
	CHECK='ln -s "$PWD/README" "$GIT_AGENT_ARTIFACTS/answer"'
	judged failed-gate 'touch new' --judge 'cat "$GIT_AGENT_ARTIFACTS/answer"'
}

@test "a gain that the validator does not see is unproven, and no role hears of it" {
	echo 1 | tee train >held-out
	commit_all
	flags=(--maximize --validator 'echo validator-speaks >&2; cat held-out')
	CHECK='cat train'
	judged accepted 'echo 2 | tee train >held-out' "${flags[@]}"
	assert_contains "$output" "scores it 2 against the base's 1"
	run -1 git agent run --evaluator "$CHECK" --executor 'cat "$GIT_AGENT_INPUT"; echo 1$GIT_AGENT_ROUND >train' "${flags[@]}"
	assert_contains "$output" 'Unproven'
	run -1 git agent resume
	assert_equal "$(verdicts) $(field .status)" 'accepted accepted unproven'
	refute_contains "$(git show "refs/agent/runs/$(field .id):2.1/executor.log")" validator
	git agent audit
	run -1 git agent apply
	judged accepted 'echo 2 | tee train >held-out' "${flags[@]}" --sandbox "$TEST_SANDBOX" --repeat 2
}

@test "what an evaluator prints after reading a hidden file reaches no executor" {
	mkdir held
	echo 'echo "expected $((6 * 7))"; echo "{\"metrics\": {\"m\": $((6 * 7))}}" >"$GIT_AGENT_OUTPUT"; false' >held/t
	commit_all
	heard() {
		git agent run -q --rounds 2 --executor 'jq -c ".history[] | del(.run_id)" "$GIT_AGENT_INPUT" >heard' "$@" || :
		git show "$(field '.candidates[1].commit'):heard"
	}
	assert_contains "$(heard --evaluator 'cat held/t | sh')" 'expected 42'
	refute_contains "$(heard --evaluator 'cat held/t | sh' --hide held)" 42
	assert_contains "$(git agent show 1.1)" 'expected 42'
	refute_contains "$(heard --evaluator 'ln -s held /tmp/h; mv held h; cat h/t | sh' --hide held)" 42
	refute_contains "$(heard --evaluator 'git show HEAD:held/t | sh' --hide held)" 42
	assert_contains "$(heard --evaluator 'cat README; false' --hide held)" hello
	echo 'roles: {evaluator: {run: cat held/t | sh, private: false}}' >.git-agent.yml
	assert_contains "$(heard --hide held)" 'expected 42'
	sed -i s/false/true/ .git-agent.yml
	refute_contains "$(heard)" 42
}

@test "a base that fails once by chance keeps its score" {
	start_counter
	echo 5 >score
	commit_all
	CHECK="test $NEXT != 1 && cat score"
	judged no-gain 'echo 3 >score' --maximize "${COUNTER[@]}"
	assert_equal "$(field .base_score)" 5
}

@test "a score that varies is confirmed with no flag, and drift is no gain" {
	start_counter
	echo 0 >score
	commit_all
	CHECK="echo \$(($NEXT + \$(cat score)))"
	judged accepted 'echo 1000 >score' --maximize "${COUNTER[@]}"
	assert_equal "$(field '[.noisy, .candidates[0].confirmed] | join(" ")')" 'true true'
	judged no-gain 'echo -2 >score' --maximize "${COUNTER[@]}"
	judged accepted 'touch idle' --maximize --repeat 1 "${COUNTER[@]}"
}

@test "an agent's result says that the base failed, which is found out once" {
	for _ in 1 2; do
		script "call(\"run\"; {command: $(jq -n --arg c "$FIX" '$c')})" 'say("done")'
		run -0 git agent run task --agent builtin --evaluator 'make check'
		assert_contains "$output" 'fails before, passes after'
		field '.rounds[0].roles[].file' >>"$HOME/ran"
	done
	assert_equal "$(cat "$HOME/ran")" 1.0/base-evaluator
}

# ends_at_once EVALUATOR HINT
ends_at_once() {
	script 'call("run"; {command: "touch begun; sleep 60"})' 'say("done")'
	run -3 git agent run task --agent builtin --evaluator "$1"
	assert_contains "$output" "$2"
	assert_equal "$(verdicts)" interrupted
}

@test "an evaluator that needs what the sandbox hides ends the run at once" {
	mkdir -p "$HOME/data" node_modules/.bin
	echo true | tee "$HOME/data/more.sh" >node_modules/.bin/runner
	chmod +x node_modules/.bin/runner
	export DATABASE_URL=x
	ends_at_once "sh $HOME/data/more.sh" "needs '$HOME/data/more.sh'"
	ends_at_once 'cat ~/data/more.sh' '--allow-read'
	ends_at_once 'PATH=$PWD/node_modules/.bin:$PATH runner' '--setup'
	ends_at_once 'set -u; echo $DATABASE_URL' '--env DATABASE_URL'
	ends_at_once 'curl -fsS https://registry.invalid/' '--allow-domain registry.invalid'
	run -3 git agent run --executor 'sleep 60' --evaluator "sh $HOME/data/more.sh"
	run -3 git agent run --executor 'touch new' --evaluator "sh $HOME/data/more.sh" --maximize
	assert_equal "$(verdicts)" ''
}

@test "one that lacks only what the task is to make does not, nor does a base that hangs" {
	echo stale >built
	script 'call("run"; {command: "sleep 1; echo true >built"})' 'say("done")'
	run -0 git agent run task --agent builtin --evaluator 'cat ~/.gitconfig 2>/dev/null; cat built'
	script 'call("run"; {command: "touch done"})' 'say("done")'
	run -0 git agent run task --agent builtin --evaluator 'test -e done || sleep 60'
	assert_equal "$(field .base_passed)" null
}
