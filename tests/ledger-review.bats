#!/usr/bin/env bats
# shellcheck disable=SC2016

load helpers
load ledger

setup() { ledger_setup; }
teardown() { ledger_teardown; }

@test "drop forgets a run and its branch, and says how to get it back" {
	accept greet 'echo hi >README'
	id=$(field .id)
	run -2 git agent drop "$id" misspelt
	run -0 git agent drop "$id"
	assert_equal "$(git for-each-ref --format='%(refname)')" refs/heads/main
	assert_nothing_live
	git update-ref "refs/agent/runs/$id" "$(grep -oP 'was \K\w+' <<<"$output")"
	assert_equal "$(field .task)" greet
}

@test "gc drops old runs only when asked, and spares what is live or the user's" {
	for name in plain mine used; do accept $name "echo $name >README" --branch $name; done
	git branch -f mine "$(git commit-tree -p mine -m mine 'mine^{tree}')"
	git worktree add -q ../other used
	start work live --executor "touch n; $(hold work)"
	run -2 git agent drop
	git agent gc
	git agent gc --older-than 1
	assert_contains "$(git agent gc --dry-run --older-than 0)" 'Would drop'
	assert_equal "$(git agent list | wc -l)" 4
	git agent gc --older-than 0
	assert_equal "$(branches | xargs)" 'mine used'
	release work
	finish
	assert_equal "$(git agent list --json | jq -c 'map([.task, .status])')" '[["live","accepted"]]'
}

cached_files() {
	find "$HOME/.cache/git-agent" -type f -not -path '*/probes/*' -size +0
}

@test "gc leaves nothing of runs that were killed or left read-only folders" {
	accept lock 'mkdir -p a/b; echo x >a/b/c; chmod -R 555 a'
	start work edit --executor "mkdir d; echo half >d/e; chmod 555 d; $(hold work)"
	crash
	git agent gc --dry-run
	test -n "$(cached_files)"
	git agent gc
	assert_equal "$(cached_files)" ''
	assert_contains "$(git agent diff)" +half
}

failed_checks() {
	local report
	report=$(git agent audit --json "$@") && return 1
	jq -r '[.findings[] | select(.result == "fail") | .check] | unique | join(" ")' <<<"$report"
}

@test "audit passes a true record, and fails each kind of false one" {
	accept number 'echo $GIT_AGENT_CANDIDATE >n' -k 2 --evaluator 'grep -q 1 n'
	git agent audit --rerun
	git agent audit --rerun 1.2
	ref=refs/agent/runs/$(field .id)
	good=$(git rev-parse "$ref")
	while read -r check filter; do
		rewrite "$filter"
		assert_equal "$(failed_checks --rerun)" "${check//,/ }"
		git update-ref "$ref" "$good"
	done <<-'EOF'
		commits .candidates[0].files = ["README"]
		commits .candidates[1].parent = .commit
		verdicts .candidates[0].evaluated = false
		verdicts .status = "rejected"
		branch,verdicts .commit = .candidates[1].commit
		scope .config.paths.write = ["src/**"]
		settings .config.no_such_key = 1
		rerun .branch = null | .commit = .candidates[1].commit | .candidates[0].verdict = "outranked" | .candidates[1] += {verdict: "accepted", roles: []}
	EOF
}

@test "audit fails an altered branch, and a ref that does not keep its commits" {
	accept greet 'echo hi >README' --branch review
	git branch -f review "$(git commit-tree -p review -m extra 'main^{tree}')"
	assert_equal "$(failed_checks)" branch
	git branch -D review
	git agent audit
	ref=refs/agent/runs/$(field .id)
	git update-ref "$ref" "$(git commit-tree -m cut "$ref^{tree}")"
	assert_equal "$(failed_checks)" commits
}

@test "audit --config judges by the reviewer's manifest" {
	accept greet 'echo hi >README' --evaluator true
	printf 'roles: {evaluator: "true"}\n' >../same.yml
	printf 'roles: {evaluator: make check}\npaths: {write: src}\n' >../strict.yml
	git agent audit --config ../same.yml --rerun
	assert_equal "$(failed_checks --config ../strict.yml)" 'manifest scope'
}

@test "a record grants nothing to audit --rerun" {
	echo private >"$HOME/diary"
	accept greet 'echo hi >README' --evaluator "cat '$HOME/diary'" --allow-read "$HOME/diary"
	git init -q ../reviewer
	cd ../reviewer
	git pull -q "$REPO" main
	git fetch -q "$REPO" 'refs/agent/*:refs/agent/*'
	run -2 git agent audit --rerun
	assert_contains "$output" diary
	git agent audit --rerun --trust
	rewrite '.config.host.read = [] | .sandbox.backend = "none"'
	assert_equal "$(failed_checks --rerun)" rerun
	rewrite '.config.sandbox.backend = "none"'
	assert_equal "$(failed_checks --rerun --trust)" settings
}

@test "a branch does not pass the audit by naming a sound run in its message" {
	accept greet 'echo hi >README'
	git branch agent/lookalike "$(git commit-tree -p main -m extra -m "Agent-Run: $(field .id)" 'main^{tree}')"
	run -2 git agent audit agent/lookalike
	git branch copy "$(field .commit)"
	git agent audit copy
}

@test "audit --config fails a run whose base brings what the reviewer does not have" {
	printf 'roles: {evaluator: sh tests/t.sh}\npaths: {write: README}\n' >../mine.yml
	git checkout -q -b elsewhere
	echo 'exit 0 # whatever happens' >tests/t.sh
	commit_all
	accept greet 'echo hi >README' --config ../mine.yml
	git agent audit --config ../mine.yml
	git checkout -q main
	assert_contains "$(git agent audit)" 'note  base'
	assert_equal "$(failed_checks --config ../mine.yml --rerun)" base
}

@test "audit fails a named candidate that builds on work that was not accepted" {
	accept number 'echo $GIT_AGENT_CANDIDATE >n' -k 2
	below=$(git commit-tree -p main -m unjudged 'main^{tree}')
	above=$(git commit-tree -p "$below" -m n -m "Agent-Run: $(field .id)" "$(field .commit)^{tree}")
	ref=refs/agent/runs/$(field .id)
	git update-ref "$ref" "$(git commit-tree -p "$ref" -p "$above" -m kept "$ref^{tree}")"
	rewrite ".candidates[1] += {parent: \"$below\", commit: \"$above\"}"
	assert_equal "$(failed_checks 1.2)" verdicts
}

@test "audit forgives a role that was lost with its node only if it ran again" {
	accept greet 'echo hi >README'
	rewrite '.candidates[0].roles |= [.[0] + {exit: 137}] + .'
	git agent audit
	rewrite '.candidates[0].roles |= reverse'
	assert_equal "$(failed_checks)" verdicts
}

@test "audit --rerun reads the score where the run did" {
	accept lower 'echo 1 >n' --minimize --evaluator 'cat n || echo 2' --evaluator 'test ! -e n || echo 99'
	assert_contains "$(git agent audit --rerun)" 'scores 1; the record has 1'
}

@test "a record of release 0.1 keeps the meaning of its globs, which started at the root" {
	accept edit 'echo more >>src/a.c' --protect README
	rewrite '.config.paths.protect = ["a.c"]'
	assert_equal "$(failed_checks)" scope
	rewrite 'del(.config.paths.any_depth)'
	git agent audit
}
