#!/usr/bin/env bats
# A search with more candidates than its coordinator keeps in memory.
# shellcheck disable=SC2016

load helpers
load ledger

setup() {
	ledger_setup
}

teardown() {
	ledger_teardown
}

@test "a long search sets old candidates aside, and its record is whole even after kill -9" {
	flags=(-k 4 --rounds 70 --maximize --evaluator 'cat n 2>/dev/null || echo 0')
	executor='echo $(((GIT_AGENT_ROUND * 37 + GIT_AGENT_CANDIDATE * 11) % 50 + GIT_AGENT_ROUND / 9)) >n'
	PATIENCE=200 start late "${flags[@]}" --executor "test \$GIT_AGENT_ROUND -lt 45 || { $(hold late); }; $executor"
	crash
	release late
	git agent resume --json -q >../printed
	assert_equal "$(jq -S . ../printed)" "$(git agent show --json | jq -S 'del(.live)')"
	assert_equal "$(field '[.candidates[].id] | length == (unique | length) and length >= 280 and index("0.0") == null')" true
	assert_equal "$(field '.candidates[0].roles[0].role')" executor
	git agent audit
}
