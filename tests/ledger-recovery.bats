#!/usr/bin/env bats
# shellcheck disable=SC2016

load helpers
load ledger

setup() { ledger_setup; }
teardown() { ledger_teardown; }

@test "after kill -9 the next command saves the record, the log and the work, on no branch" {
	start work edit --executor "echo half >README; $(hold work)"
	crash
	assert_equal "$(field '[.status, .stop, .branch, .candidates[0].verdict] | @text')" \
		'["interrupted","signal",null,"interrupted"]'
	assert_equal "$(git show "refs/agent/runs/$(field .id):1.1/executor.log")" 'holding work'
	git gc -q --prune=now
	assert_equal "$(git show "$(field '.candidates[0].commit'):README")" half
	assert_equal "$(branches)" ''
	git agent audit
	assert_nothing_live
	assert_sound
}

@test "finished rounds and what was spent survive, and are counted once" {
	start second count --rounds 3 --maximize --evaluator 'cat n 2>/dev/null || echo 0' \
		--planner 'echo "{\"cost_usd\": 1}" >"$GIT_AGENT_OUTPUT"' \
		--executor "echo \$GIT_AGENT_ROUND >n; test \$GIT_AGENT_ROUND = 1 || { $(hold second); }"
	crash
	assert_equal "$(field '[.usage.usd, .score, .candidates[].verdict] | @text')" '[2,1,"accepted","interrupted"]'
	assert_equal "$(git show "$(field .branch):n")" 1
	release second
	git agent resume -q --trust
	assert_equal "$(field '[.status, .usage.usd, .branch_note] | @text')" '["accepted",4,null]'
	assert_equal "$(branches)" "$(field .branch)"
	git agent audit
}

@test "a secret is struck from saved work, though the next command does not know it" {
	export MY_TOKEN=dummy-0123456789 MY_COLOUR=ultramarine
	start work leak --env MY_TOKEN --env MY_COLOUR \
		--executor "echo \"a \$MY_TOKEN \$MY_COLOUR\" >README; $(hold work)"
	crash
	run -1 grep -r "$MY_TOKEN" .git
	unset MY_TOKEN
	assert_equal "$(git show "$(field '.candidates[0].commit'):README")" 'a [secret] ultramarine'
}

@test "recovery and gc leave a live run beside the dead one alone" {
	start alive one --executor "echo one >README; $(hold alive)"
	alive=$PID
	start dead two --executor "echo two >README; $(hold dead)"
	crash
	git agent gc
	assert_equal "$(git agent list --json | jq -c 'map([.status, .live])')" '[["interrupted",false],["running",true]]'
	assert_contains "$(git agent diff)" +two
	release alive
	finish "$alive"
	assert_equal "$ENDED" 0
	assert_equal "$(git show "$(branches):README")" one
}

@test "commands that meet a dead run together recover it once" {
	start work edit --executor "echo half >README; $(hold work)"
	crash
	for n in 1 2 3 4; do
		field '.candidates[0].commit' >"$GATE/seen$n" 3>&- &
		STARTED+=($!)
	done
	wait "${STARTED[@]: -4}"
	assert_equal "$(sort -u "$GATE"/seen*)" "$(field '.candidates[0].commit')"
	assert_equal "$(git rev-list --count --grep '^Record of run' --all)" 1
}

dies_storing() {
	run -137 with_git "$1" run -q greet --branch review --executor 'echo hi >README'
}

assert_stored_once() {
	assert_equal "$(field '[.status, .branch, .branch_note] | @text')" '["accepted","review",null]'
	assert_equal "$(branches)" review
	assert_equal "$(git show review:README)" hi
	assert_equal "$(git rev-list --count --grep '^Record of run' --all)" 1
	assert_nothing_live
}

@test "killed just before its transaction, a run keeps its verdict" {
	dies_storing 'kill -9 $PPID'
	assert_stored_once
}

@test "killed just after its transaction, a run is not stored twice" {
	dies_storing 'real "$@"; kill -9 $PPID'
	assert_stored_once
}

@test "recovery waits for the transaction of a run that was killed during it" {
	dies_storing 'exec >/dev/null 2>&1; kill -9 $PPID; sleep 0.3; real "$@" || touch failed'
	assert_stored_once
	test ! -e failed
}

@test "half a transaction is completed" {
	dies_storing 'grep refs/heads | real "$@"; kill -9 $PPID'
	assert_stored_once
}

@test "the ref locks of a git that was killed with the run are cleared" {
	dies_storing 'mkdir -p .git/refs/agent/runs
		while read -r _ ref _; do touch ".git/$ref.lock"; done; kill -9 $PPID'
	run ! git branch review
	assert_stored_once
}

@test "a recovery that is killed is done again" {
	start work edit --executor "echo half >README; $(hold work)"
	crash
	run -137 with_git 'kill -9 $PPID' list
	run -137 with_git 'real "$@"; kill -9 $PPID' list
	assert_equal "$(git show "$(field '.candidates[0].commit'):README")" half
	assert_nothing_live
	assert_sound
}

@test "a run that cannot be stored says so, can be read, and is stored later" {
	run -3 with_git 'echo no space >&2; exit 1' run -q greet --executor 'echo hi >README'
	assert_contains "$output" 'no space'
	run -0 with_git 'echo no space >&2; exit 1' list
	assert_contains "$output" 'warning: cannot recover'
	assert_contains "$output" greet
	assert_equal "$(git show "$(field .branch):README")" hi
	assert_nothing_live
}

@test "a journal that ends in half an entry loses only that" {
	start work edit --executor "echo half >README; $(hold work)"
	crash
	printf '500 update 1\n{"usage": {"input' | tee -a .git/agent-live-*/*.journal >/dev/null
	assert_contains "$(git agent diff)" +half
	assert_nothing_live
}

@test "a read-only repository can be read, with its dead run" {
	need bwrap
	accept greet 'echo said; echo hi >README'
	done=$(field .id)
	start work edit --executor "$(hold work)"
	crash
	read_only() { bwrap --dev-bind / / --ro-bind "$REPO" "$REPO" git agent "$@"; }
	assert_equal "$(read_only list --json | jq -c 'map(.status)')" '["interrupted","accepted"]'
	assert_contains "$(read_only log)" 'holding work'
	assert_contains "$(read_only diff "$done")" +hi
	read_only audit "$done"
	run -3 read_only run greet --sandbox none --executor true
	assert_contains "$output" 'Read-only file system'
}

@test "a run that was killed before it had a candidate can be resumed" {
	start base count --maximize --evaluator "$(hold base); cat n 2>/dev/null || echo 0" --executor 'echo 1 >n'
	crash
	assert_equal "$(field '.candidates | length')" 0
	first=$(git rev-parse "refs/agent/runs/$(field .id)")
	release base
	git agent resume -q --trust
	assert_equal "$(field .score)" 1
	git merge-base --is-ancestor "$first" "refs/agent/runs/$(field .id)"
}

@test "work that is pruned after a checkpoint and before recovery leaves no broken ref" {
	start second try -k 2 -j 2 --executor 'echo 1 >n' --executor "$(hold second); echo 2 >n" \
		--evaluator "case \$(cat n) in 1) ;; 2) $(hold judge) ;; *) $(hold base) ;; esac"
	wait_until eval '[[ $(git for-each-ref refs/agent/runs) ]]'
	ref=$(git for-each-ref --format='%(refname)' refs/agent/runs)
	checkpoint=$(git rev-parse "$ref")
	release second
	wait_until is_held judge
	# A checkpoint that is under way outlives the run, and would move the ref again.
	is_stored() { git show "$ref:run.json" | jq -e '.candidates | all(.commit)' >/dev/null; }
	wait_until is_stored
	crash
	wait_until git update-ref "$ref" "$checkpoint"
	git gc -q --prune=now
	assert_contains "$(field .reason 1.2)" pruned
	assert_nothing_live
	assert_sound
	git agent audit
}

@test "work that is saved after kill -9 is judged as it is after Ctrl-C" {
	judged() { field '.candidates[0] | [.files, .insertions, .left_out, (.actions | map([.path, .effect]))] | tostring'; }
	executor='echo half >README; echo >tests/x; mkdir __pycache__; touch __pycache__/a'
	start first edit --protect tests --executor "$executor; $(hold first)"
	kill -INT "$PID"
	finish
	interrupted=$(judged)
	assert_contains "$interrupted" '["tests/x","deny"]'
	start second edit --protect tests --executor "$executor; $(hold second)"
	crash
	assert_equal "$(judged)" "$interrupted"
	assert_contains "$(git agent show | grep -A1 '^Refused:')" tests/x
}
