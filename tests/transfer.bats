#!/usr/bin/env bats
# Runs on their way between repositories: pushes, bundles and fetches.

load helpers
load forge
load ledger

setup() {
	isolate
	new_repo
	git commit -q --allow-empty -m second
	ORIGIN=$BATS_TEST_TMPDIR/origin.git
	git clone -q --bare --template= . "$ORIGIN"
	git remote add origin "$ORIGIN"
}

enter_clone() {
	git clone -q --template= "${@:2}" "file://$ORIGIN" "$BATS_TEST_TMPDIR/$1"
	cd "$BATS_TEST_TMPDIR/$1" || return
}

origin_refs() {
	git -C "$ORIGIN" for-each-ref --format='%(refname)' | xargs
}

commit_on() {
	git commit-tree -p "$1" -m "$2" "$1^{tree}"
}

@test "a published run is fetched whole, once, and no tag goes along" {
	accepted_run
	git tag -a -m private private
	git -c push.followTags=true agent publish
	record=$(field .) id=$(field .id)
	assert_equal "$(origin_refs)" "refs/agent/runs/$id refs/heads/$(field .branch) refs/heads/main"
	enter_clone second --single-branch
	run -2 git agent fetch origin nothing-like-it
	assert_equal "$(git agent fetch)" "$id"
	assert_equal "$(field .)" "$record"
	assert_equal "$(git rev-parse "$(field .branch)")" "$(field .commit)"
	assert_equal "$(git agent fetch --json origin "${id: -6}" | jq -c '[.runs, .changed]')" "[[\"$id\"],[]]"
	git fsck --strict
}

@test "a server without atomic pushes gets the branch, and then the record" {
	accepted_run
	git -C "$ORIGIN" config receive.advertiseAtomic false
	run ! git push --atomic origin HEAD:other
	git push -q origin "$(commit_on HEAD theirs):refs/heads/taken"
	LANGUAGE=de run -3 git agent publish --branch taken
	assert_contains "$output" 'nothing was pushed'
	assert_equal "$(origin_refs)" 'refs/heads/main refs/heads/taken'
	git agent publish
	assert_contains "$(origin_refs)" "refs/agent/runs/$(field .id) refs/heads/$(field .branch)"
}

@test "a branch that has moved on the remote is never overwritten, and then nothing is pushed" {
	accepted_run
	theirs=$(commit_on HEAD theirs)
	git push -q origin "$theirs:refs/heads/$(field .branch)"
	git config remote.origin.push '+refs/heads/*:refs/heads/*'
	run -3 git agent publish
	assert_contains "$output" 'has work that this would overwrite'
	assert_equal "$(git -C "$ORIGIN" rev-parse "$(field .branch)")" "$theirs"
	refute_contains "$(origin_refs)" refs/agent
	git agent publish --branch agent/again --no-ledger
	assert_contains "$(origin_refs)" agent/again
	refute_contains "$(origin_refs)" refs/agent
}

@test "uncommitted work is published only when that is asked for" {
	echo private >notes
	accepted_run greet --dirty
	run -2 git agent publish
	assert_contains "$output" --allow-dirty
	run -2 git agent publish --bundle ../run.bundle
	assert_equal "$(origin_refs)" refs/heads/main
	git agent publish --allow-dirty
	assert_equal "$(git -C "$ORIGIN" show "$(field .branch):notes")" private
}

@test "of a rejected run, only the record is pushed" {
	run -1 accepted_run greet --evaluator false
	run -2 git agent publish --remote nowhere
	git agent publish
	assert_equal "$(origin_refs)" "refs/agent/runs/$(field .id) refs/heads/main"
}

@test "a bundle carries a run from one shallow clone to another, which publishes it" {
	enter_clone first --depth 1
	git checkout -q --detach
	accepted_run
	record=$(field .)
	(cd src && git agent publish --bundle ../../run.bundle)
	enter_clone second --depth 1
	(cd src && git agent fetch ../../run.bundle)
	assert_equal "$(field .)" "$record"
	git agent audit
	git agent publish
	assert_equal "$(git -C "$ORIGIN" show "$(field .branch):README" | xargs)" 'hello more'
}

@test "a fetched record can move no branch that it chooses, here or on the remote" {
	git push -q origin main:release
	accepted_run
	rewrite '.branch = "release"'
	git branch release "$(field .commit)"
	git agent publish --bundle ../run.bundle
	enter_clone second
	git agent fetch ../run.bundle
	run -2 git agent publish
	assert_contains "$output" "asks for the branch 'release'"
	assert_equal "$(git branch --format='%(refname:short)')" main
	assert_equal "$(git -C "$ORIGIN" rev-parse release)" "$(git rev-parse main)"

	rewrite ".branch = \"agent/x\" | .commit = \"$(commit_on HEAD private)\""
	run -3 git agent publish
	assert_contains "$output" "not the run's own"
}

@test "fetch follows a run that went on, and leaves alone one that differs or is no record" {
	accepted_run
	ref=refs/agent/runs/$(field .id) branch=$(field .branch)
	git agent publish
	enter_clone second
	git agent fetch
	first=$(git rev-parse "$ref") later=$(commit_on "$ref" later)
	git push -q origin "$later:$ref"
	git agent fetch
	assert_equal "$(git rev-parse "$ref")" "$later"

	git checkout -q "$branch"
	git push -q origin "$(commit_on HEAD altered):refs/heads/$branch"
	run -1 git agent fetch
	assert_contains "$output" 'it is checked out'
	assert_equal "$(git rev-parse HEAD)" "$(field .commit)"

	mine=$(commit_on "$first" mine)
	git update-ref "$ref" "$mine"
	git push -q origin "main:${ref%??}zz"
	run -1 git agent fetch
	assert_contains "$output" 'the one here differs'
	assert_contains "$output" 'zz was not taken'
	assert_equal "$(git for-each-ref --format='%(objectname)' refs/agent/runs)" "$mine"
}

@test "a run that is dated in the future is not fetched, or it would stay the newest" {
	accepted_run
	rewrite '.id = "29990101-000000000-aaaaaa"'
	git push -q origin 'refs/agent/runs/*:refs/agent/runs/*'
	enter_clone second
	run -1 git agent fetch
	assert_contains "$output" 'aaaaaa was not taken: its id lies in the future'
	accepted_run mine
	assert_equal "$(field .task) $(git agent list | wc -l)" 'mine 2'
}

@test "a record cannot have publish push a branch that its result was applied to" {
	git push -q origin main:release
	accepted_run
	rewrite '.branch = "release"'
	git checkout -q -b release
	git agent apply
	run -2 git agent publish
	assert_equal "$(git -C "$ORIGIN" rev-parse release)" "$(git rev-parse main)"
}

@test "a key in the change or in a log stops the push and the bundle, until it is allowed" {
	key=ghp_$(printf 'aB3dE6gH9%s' 1 2 3 4 | cut -c-36)
	echo "$key" >~/key
	git agent run -q leak --allow-read ~/key --executor "cat $HOME/key >>README"
	run -2 git agent publish
	assert_contains "$output" README
	refute_contains "$output" "$key"
	run -2 git agent publish --bundle ../run.bundle
	assert_equal "$(origin_refs)" refs/heads/main
	fingerprint=$(sed -n 's/.*(fingerprint \(.*\))$/\1/p' <<<"$output")
	git agent publish --allow-secret "$fingerprint"
	assert_contains "$(git -C "$ORIGIN" show "$(field .branch):README")" "$key"

	git agent run -q print --allow-read ~/key --executor "cat $HOME/key; echo more >>README"
	run -2 git agent publish
	assert_contains "$output" executor.log
	git agent publish --no-ledger
}
