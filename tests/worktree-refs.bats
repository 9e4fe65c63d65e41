#!/usr/bin/env bats
# The refs and the history that a role is shown, and merges.
# shellcheck disable=SC2016

load helpers
load worktree

EVERYTHING='git cat-file --batch-all-objects --batch | tr -d "\000"'

# A clone on the branch topic. Since then origin/main has changed README and added docs/new.
setup() {
	isolate
	new_repo origin
	git tag -a v1.0 -m 'first release'
	git clone -q . ../clone
	echo theirs >README
	mkdir docs && echo new >docs/new
	commit_all theirs
	cd ../clone || return
	git fetch -q
	git checkout -qb topic --track origin/main
	git reset -q --hard main && git branch -qD main
	echo 'int b;' >src/b.c
	commit_all ours
}

upstream_commit() {
	(cd ../origin && sh -c "$1" && commit_all "${2:-more}")
	git fetch -q
}

parents() {
	git log -1 --format=%P "${1:-$(field '.candidates[-1].commit')}"
}

@test "tags, remote-tracking branches and the branch's name are as in the checkout" {
	git remote set-url origin https://me:dummy-token@example.invalid/x.git
	script='git describe; git branch --show-current; git diff --stat origin/main...
		git log --oneline @{u} origin/HEAD; git status -sb'
	assert_equal "$(look "$script")" "$(sh -ec "$script")"
	assert_equal "$(look 'git remote get-url origin')" https://example.invalid/x.git
	git tag -a v1.1 -m again && git checkout -q --detach
	assert_equal "$(look 'git describe; git branch --show-current')" v1.1
}

@test "a set-up that takes its version from a tag runs again for a new tag" {
	assert_equal "$(look 'cat version' --setup 'git describe >version')" "$(git describe)"
	git tag -a v2.0 -m second
	assert_equal "$(look 'cat version' --setup 'git describe >version')" v2.0
}

@test "no role is shown a review branch, nor the objects of a branch that is gone" {
	git agent run -q --executor 'echo secret-$((6 * 7)) >x'
	git push -q origin "$(field .branch)"
	git agent run -q --executor 'echo secret-$((6 * 8)) >x' --branch mine
	git push -q origin mine
	(cd ../origin && git checkout -q mine && touch reviewed && commit_all && git checkout -qb gone main &&
		echo secret-gone >x && commit_all)
	git fetch -q
	assert_equal "$(look "$EVERYTHING" | grep -ao 'secret-.*')" secret-gone
	git branch -qrd origin/gone
	assert_equal "$(look "git for-each-ref --format='%(refname:lstrip=2)'; $EVERYTHING | grep -ac secret- || :" | xargs)" \
		"topic origin/HEAD origin/main v1.0 0"
}

@test "with hidden paths the history is the true one less those, under their earlier names too" {
	seq 100 >draft && commit_all draft
	echo secret-1 >>draft && echo 2 >>README && commit_all 'two files'
	git mv draft notes && commit_all move
	git mv notes held && echo secret-2 >>held && commit_all 'move and edit'
	echo secret-3 >twice && commit_all && cp twice held-too && commit_all && git rm -q twice && commit_all
	git merge -q -X ours origin/main -m merged
	echo 'in use again' >notes && commit_all again
	git tag -a v2 -m second
	script='git log --graph --format="%s %an %ad %D"; git describe
		git log -p --format=%s -- README src; git blame -s README | cut -d" " -f2-; git status -s'
	assert_equal "$(look "$script" --hide 'held*')" "$(sh -ec "$script")"
	run -0 look "git fsck --no-dangling; git show HEAD:notes; $EVERYTHING" --hide 'held*'
	assert_contains "$output" 'in use again'
	refute_contains "$output" secret-
	assert_contains "$(look "$EVERYTHING")" secret-3
}

@test "a merge is a merge commit, however far the executor took it" {
	for script in 'git merge -q origin/main' 'git merge -q --no-commit origin/main' \
		'git merge -q origin/main && touch src/c.c && git add . && git commit -qm more' \
		'git rebase -q origin/main' 'git checkout -qb side && git merge -q origin/main'; do
		git agent run -q --executor "$script"
		assert_equal "$(parents)" "$(git rev-parse HEAD origin/main | xargs)"
	done
	git agent run -q --executor 'git merge -q origin/main && git reset -q --hard HEAD~ && touch x'
	assert_equal "$(parents)" "$(git rev-parse HEAD)"
}

@test "scope, diff, audit and apply take a merge by what the executor itself changed" {
	echo ours >README && commit_all
	run -1 git agent run --write README --executor 'git merge origin/main; echo both >README; echo x >docs/new'
	assert_contains "$(field '.candidates[0].reason')" docs/new
	run -0 git agent run --write README --executor 'git merge origin/main; echo both >README'
	assert_contains "$output" "It merges $(git rev-parse --short=12 origin/main)"
	assert_equal "$(changed_files)" README
	assert_equal "$(git agent diff --name-only 2>/dev/null)" README
	git agent audit
	git agent apply
	assert_equal "$(git merge origin/main; cat README docs/new)" $'Already up to date.\nboth\nnew'

	git reset -q --hard HEAD~ && git commit -q --amend -m reworded
	git agent apply
	assert_equal "$(parents HEAD | cut -d' ' -f2)" "$(git rev-parse origin/main)"

	git remote remove origin
	run -1 git agent audit
	assert_contains "$output" "which no tag or remote-tracking branch here has"
}

@test "naming a commit that was not shown makes no merge" {
	git checkout -qb private && touch private && commit_all && git checkout -q topic
	git agent run -q --executor "echo $(git rev-parse private) >.git/MERGE_HEAD; touch x"
	assert_equal "$(parents)" "$(git rev-parse HEAD)"
}

@test "a merge keeps what it brings to hidden paths, and cannot settle a conflict there" {
	git agent run -q --hide docs --rounds 2 --maximize --evaluator 'ls | wc -l' \
		--executor 'git merge -q origin/main && test ! -e docs && touch round-$GIT_AGENT_ROUND' --allow-check docs
	assert_equal "$(git show "$(field .commit):docs/new")" new
	assert_equal "$(parents "$(field .commit)~")" "$(git rev-parse HEAD origin/main | xargs)"
	assert_equal "$(parents | wc -w)" 1
	echo ours >README && commit_all
	run -1 git agent run --hide README --executor 'git merge origin/main'
	assert_contains "$(field '.candidates[0].reason')" "conflict in a hidden file"
}

@test "a merge cannot bring its own judge" {
	echo 'test -e done' >judge && commit_all && git push -q origin topic:refs/heads/work
	upstream_commit 'git checkout -q work && echo true >judge'
	run -1 git agent run --protect judge --evaluator 'sh judge' --executor 'git merge origin/work'
	assert_equal "$(field .status)" unproven
}
