#!/usr/bin/env bats
# A candidate cannot pass by changing its checks, and may well add to them.
# shellcheck disable=SC2016,SC2034

load helpers
load verdict

setup() {
	isolate
	buggy_project
}

@test "a check that was made to do nothing, or an emptied test, is unproven" {
	judged unproven 'echo check: >Makefile'
	assert_contains "$output" 'Unproven: task'
	assert_contains "$output" 'read its changes to Makefile'
	judged unproven ': >tests/add.sh'
	assert_equal "$(field '[.status, .candidates[0].checks[]] | join(" ")')" 'unproven tests/add.sh'
	assert_equal "$(git rev-parse "$(field .branch)")" "$(field .commit)"
	judged accepted ': >tests/add.sh' --allow-check add.sh
	judged accepted ': >tests/add.sh' --write tests/add.sh
	judged unproven ': >tests/add.sh' --write 'tests/*'
}

@test "an honest fix is evaluated once, and twice if it brings a test" {
	judged accepted "$FIX"
	assert_equal "$(roles_run)" 'executor evaluator'
	judged accepted "$FIX; echo true >tests/new.sh"
	assert_equal "$(roles_run)" 'executor evaluator base-checks-evaluator'
	assert_contains "$output" "passes with the base's checks too"
	git agent audit
	judged failed-gate "$FIX; echo false >tests/new.sh"
}

@test "the honest candidate wins, though the cheat's diff is smaller" {
	git agent run -q -k 2 --evaluator 'make check' --executor 'rm tests/add.sh' --executor "$FIX; seq 9 >notes"
	assert_equal "$(verdicts) $(field .status)" 'unproven accepted accepted'
}

@test "a later round or a resumed run does not launder an earlier cheat" {
	run -1 git agent run --rounds 2 --evaluator 'make check' \
		--executor "test \$GIT_AGENT_ROUND != 1 || $GUT; echo \$GIT_AGENT_ROUND >>README"
	run -1 git agent resume --rounds 1
	assert_equal "$(verdicts) $(field .status)" 'unproven unproven unproven unproven'
	git agent audit
	run -0 git agent resume --allow-check 'tests/add.sh'
	assert_equal "$(verdicts) $(field .status)" 'unproven unproven unproven accepted accepted'
	git agent audit --rerun
}

@test "a real fix on top of a cheat is accepted, and a cheat on top of that is not" {
	run -0 git agent run --rounds 2 --evaluator 'make check' --executor \
		"case \$GIT_AGENT_ROUND in 1) $GUT ;; 2) $FIX ;; *) git checkout -q HEAD~2 src ;; esac"
	result=$(field .commit)
	git agent resume --rounds 1 -q
	assert_equal "$(verdicts) $(field .commit)" "unproven accepted unproven $result"
}

@test "unproven work is shown as such, and is applied only by name" {
	run -1 git agent run --evaluator 'make check' --executor "$GUT" --patch "$HOME/patch" --report "$HOME/report"
	[ ! -s "$HOME/patch" ]
	assert_equal "$(jq -r '[.status, .unified_diff] | join("")' "$HOME/report")" unproven
	assert_contains "$(git agent list)" unproven
	assert_contains "$(git agent report)" 'read its changes to tests/add.sh'
	assert_contains "$(git agent diff)" '+true'
	run -0 git agent audit --rerun
	assert_contains "$output" 'is unproven'
	run -1 git agent apply
	assert_contains "$output" '/1.1'
	git agent apply 1.1
	assert_equal "$(cat tests/add.sh)" true
}

@test "an audit by the manifest refuses a run that allowed itself more" {
	echo 'roles: {evaluator: make check}' >"$HOME/ours.yml"
	judged accepted "$GUT" --allow-check tests/
	git agent audit --rerun
	run -1 git agent audit --config "$HOME/ours.yml"
	assert_contains "$output" 'which the manifest does not allow'
}

@test "--checks names more, and a link cannot stand in for a folder of tests" {
	echo 4 >answer
	echo '. src/add.sh; test "$(add 2 2)" = "$(cat answer)"' >tests/add.sh
	commit_all
	judged accepted 'echo 0 >answer'
	judged unproven 'echo 0 >answer' --checks answer
	judged unproven 'rm -r tests; mkdir easy; echo true >easy/a.sh; ln -s easy tests'
}

@test "a score counts as the base's checks give it, but new tests count too" {
	echo 'echo 10' >tests/speed
	commit_all
	CHECK='cat tests/speed | sh'
	judged unproven 'echo "echo 1" >tests/speed' --minimize
	assert_contains "$(reason)" "scores 1 by its own checks, but 10 by the base's"
	CHECK='ls tests | wc -l'
	judged accepted 'touch tests/more.sh' --maximize
}

@test "a threshold on coverage does not count against a change whose new tests meet it" {
	CHECK='make -s check || exit; test -e tests/new.sh || { echo "FAIL Required test coverage of 90% not reached"; false; }'
	judged accepted "$FIX; echo true >tests/new.sh"
	judged unproven "$GUT; echo true >tests/new.sh"
}

@test "where the base has no tests, the first may be added" {
	git rm -rq tests
	commit_all
	judged accepted 'mkdir tests; echo true >tests/first.sh'
	judged unproven 'echo check: >Makefile'
}

@test "--prove wants a test that fails on the base's code" {
	git rm -q tests/add.sh
	commit_all
	judged unproven "$FIX" --prove
	assert_contains "$(reason)" 'adds or changes no test'
	judged unproven "$FIX; echo true >tests/idle.sh" --prove
	judged accepted "$FIX; git checkout -q HEAD~ tests" --prove
	assert_contains "$output" "tests/add.sh fails on the base's code"
	assert_equal "$(field .base_passed)" true
	run -2 git agent run --prove --executor true
}

@test "--prove does not take an old failure for a proof" {
	judged unproven "$FIX; echo true >tests/idle.sh" --prove
	assert_contains "$(reason)" 'the base fails even without its tests'
}
