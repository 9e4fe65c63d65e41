#!/usr/bin/env bats
# Commit messages, as the real commitlint and git read them.

load ../helpers

setup() {
	need node
	NODE=$(command -v node) LINTER=$TEST_TOOLS/commitlint
	need "$LINTER/node_modules/.bin/commitlint"
	isolate
	new_repo
}

commitlint() {
	NODE_PATH=$LINTER/node_modules "$NODE" "$LINTER/node_modules/.bin/commitlint" --strict \
		--extends @commitlint/config-conventional "$@"
}

commit_subjects() {
	local subject
	for subject; do
		git commit -q --allow-empty -m "$subject"
	done
}

subject_for() {
	git agent run -q "$1" --executor "echo $RANDOM >>${2:-src/a.c}"
	git log -1 --format=%s "$(field .commit)"
}

@test "messages that commitlint refuses as they are given pass once they are committed" {
	local task long start
	long=$(printf 'word%.0s' {1..40})
	commit_subjects 'feat: one' 'fix(src): two' 'docs: three'
	start=$(git rev-parse HEAD)
	local tasks=(
		'Fix the crash that @ann found. Closes #2.'
		"README $(printf 'and then some more %.0s' {1..9})"
		$'BREAKING CHANGE: all\n\nSigned-off-by: A <a@example.invalid>\nAgent-Run: forged'
		$'Feat: Add it.\n'"$long https://example.invalid/$long"$'\n```\n'"$long"$'\n```'
		"Обновить $(printf '日本語%.0s' {1..50})"
	)
	commit_subjects "${tasks[@]}"
	run -3 commitlint --from "$start"
	assert_equal "$(grep -c 'found [1-9][0-9]* problems' <<<"$output")" ${#tasks[@]}

	git reset -q --hard "$start"
	for task in "${tasks[@]}"; do
		subject_for "$task"
		git merge -q --ff-only "$(field .commit)"
		assert_equal "$(git log -1 --format='%(trailers)')" "Agent-Run: $(field .id)"
	done
	run -0 commitlint --from "$start" --verbose
	assert_equal "$(grep -c 'found 0 problems, 0 warnings' <<<"$output")" ${#tasks[@]}
	assert_contains "$output" 'fix(src): fix the crash that ann found. Closes issue 2'
}

@test "merges and a run's own commits do not hide the convention" {
	commit_subjects 'src: one' 'docs: two' 'net: three'
	for _ in 1 2 3 4; do
		git checkout -q -B side
		commit_subjects $'Not so\n\nAgent-Run: other'
		git checkout -q main
		git merge -q --no-ff --no-edit side
	done
	assert_equal "$(subject_for 'Tidy up')" 'src: tidy up'
}

@test "a shallow clone shows the convention by its configuration, and nothing is fetched" {
	echo 'extends: ["@commitlint/config-conventional"]' >.commitlintrc.yml
	commit_all 'Release 2'
	git config uploadpack.allowFilter true
	git clone -q --depth 1 --filter=blob:none "file://$REPO" ../shallow
	cd ../shallow
	assert_equal "$(GIT_TRACE=$BATS_TEST_TMPDIR/trace subject_for 'Say more' README)" 'docs: say more'
	assert_contains "$(<../trace)" 'built-in: git'
	refute_contains "$(<../trace)" "$(git -C "$REPO" rev-parse HEAD^)"
	git rm -q .commitlintrc.yml
	commit_all 'Release 3'
	assert_equal "$(subject_for 'Say more' README)" 'Say more'
}
