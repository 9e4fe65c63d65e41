#!/usr/bin/env bats
# `apply` on random checkouts. TEST_APPLIES=2000 takes about five minutes.

load ../helpers

@test "random runs, applied to random uncommitted work, lose nothing" {
	isolate
	python3.15 "$BATS_TEST_DIRNAME/../support/apply-cases.py" "$BATS_TEST_TMPDIR/cases" "${TEST_SEED:-0}" \
		"${TEST_APPLIES:-30}"
}
