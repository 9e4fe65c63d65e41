#!/usr/bin/env bats
# Snapshots and worktrees on disk: sharing, moving, eviction and salvage.
# shellcheck disable=SC2016

load helpers
load worktree

setup() {
	isolate
	new_repo
}

teardown() {
	let_all_go
}

inode_of() {
	stat -c %i "$(entries snapshot)"/*/tree/"$1"
}

@test "the cache is private, and a snapshot follows the base without touching other files" {
	look true
	assert_equal "$(stat -c %a "$HOME/.cache/git-agent")" 700
	before=$(inode_of tests/t.sh)
	git rm -rq src
	echo more >>README
	commit_all
	run -0 look 'git status -s; git log --format=%s; ls; cat README'
	assert_equal "$(xargs <<<"$output")" "change first README tests hello more"
	assert_equal "$(inode_of tests/t.sh)" "$before"
}

@test "a snapshot is not reused when attributes, line endings or filters change" {
	bytes() { look 'od -An -c README' | xargs; }
	assert_equal "$(bytes)" 'h e l l o n'
	git config core.autocrlf true
	assert_equal "$(bytes)" 'h e l l o r n'
	git config --unset core.autocrlf
	echo 'README eol=crlf filter=up' >.gitattributes
	commit_all
	assert_equal "$(bytes)" 'h e l l o r n'
	git config filter.up.smudge 'tr a-z A-Z'
	assert_equal "$(bytes)" 'H E L L O r n'
	mkdir -p .git/info
	echo 'README eol=lf' >.git/info/attributes
	assert_equal "$(bytes)" 'H E L L O n'
}

@test "a snapshot from before a reboot is replaced" {
	look true
	old=$(entries snapshot)
	: >"$(echo "$old"/*/tree/README)"
	sed -i -E 's/("boot":"[^ ]* )[^"]*/\1earlier/; s/"family":"/&0/' "$old"/*/state
	assert_equal "$(look 'cat README')" hello
	[[ ! -e $old ]]
}

@test "a run on a moved base leaves a live run its own files, and shares its snapshot" {
	start_run first 'cp README seen'
	echo moved >README
	commit_all
	like_git 'cp README seen'
	assert_equal "$(entries snapshot | wc -l)" 1
	assert_equal "$(look 'cat README' --hide src)" moved
	let_go first
	wait "$STARTED"
	assert_equal "$(git show "$(git for-each-ref --format='%(refname)' 'refs/heads/agent/first*'):seen")" hello
}

@test "sixteen cold runs at once build one snapshot, though the config is locked" {
	touch .git/config.lock
	for i in $(seq 16); do
		git agent run "run $i" -q --setup 'echo ran >>out' --executor "cp out $i" >/dev/null 3>&- &
		runs+=($!)
	done
	for pid in "${runs[@]}"; do wait "$pid"; done
	assert_equal "$(git for-each-ref refs/heads/agent | wc -l)" 16
	assert_equal "$(cat "$(entries snapshot)"/*/tree/out)" ran
}

@test "deleting the cache under an evaluator gives an error, never a verdict" {
	start_run edit true --evaluator "$(pause judge); test ! -e tests/t.sh"
	let_go edit
	await_pause judge
	rm -rf "$HOME/.cache"
	let_go judge
	wait "$STARTED" || status=$?
	assert_equal "$status $(field .branch)" "3 null"
	assert_contains "$(field .error)" "the cache was deleted"
	run -0 git agent run again --executor 'touch new'
}

@test "a recursive removal reaches an entry's state before its files" {
	look true
	assert_equal "$(find "$(entries snapshot)" -type f -printf '%f\n' | head -n 1)" state
}

@test "the snapshot used longest ago goes when the cache is full" {
	git config --global agent.cacheSize 2500k
	git config --global agent.worktree checkout
	for name in one two; do
		new_repo "$name"
		head -c 1M /dev/zero >"$name"
		commit_all
		look true
	done
	assert_equal "$(find "$HOME/$TREES" -name one)" ""
	[[ -e $(echo "$(entries snapshot)"/*/tree/two) ]]
	git config agent.cacheSize plenty
	run -2 look true
	assert_contains "$output" "agent.cacheSize is 'plenty'"
}

@test "a small repository's run leaves a large, useless snapshot to one of its size" {
	large_run() {
		new_repo "$1"
		head -c 6M /dev/zero >"$1"
		commit_all
		git agent run -q --executor 'touch x'
	}
	large_run gone
	cd .. && rm -rf gone
	new_repo small
	git agent run -q --executor 'touch x'
	[[ $(find "$HOME/.cache" -name gone) ]]
	large_run another
	assert_equal "$(find "$HOME/.cache" -name gone)" ""
}

@test "the spare folders of many candidates do not stay past the limit" {
	git config agent.cacheSize 3500k
	head -c 1M /dev/zero >big
	commit_all
	for name in a b c d; do
		start_run "$name" true --worktree checkout
		runs+=("$name $STARTED")
	done
	for run in "${runs[@]}"; do
		let_go "${run% *}"
		wait "${run#* }"
	done
	assert_equal "$(entries worktree | wc -l)" 2
}

@test "gc beside a killed run and a live one saves the first's work and spares the second" {
	start_run live 'cat README'
	live=$STARTED
	mkdir tests/held-out
	touch tests/held-out/answer
	commit_all
	start_run killed true --hide tests/held-out
	kill -9 "$STARTED"
	wait "$STARTED" || :
	git agent gc
	assert_equal "$(field .status) $(changed_files)" "interrupted killed"
	let_go live
	wait "$live"
	git agent gc
	assert_equal "$(entries snapshot)$(entries worktree)" ""
}

@test "gc also takes what belongs to a repository that is gone, and nothing of another" {
	run -0 git agent run lock --executor 'mkdir -p a/b; touch a/b/c; chmod -R 555 a'
	new_repo kept
	look true
	new_repo last
	rm -rf ../repo
	git agent gc
	assert_equal "$(entries snapshot | wc -l)" 1
	cd ../kept
	git agent gc
	assert_equal "$(entries snapshot)$(entries worktree)" ""
}

@test "nothing that a role did to a folder reaches the next role" {
	look 'chmod 1700 src; touch -d 2001-01-01 tests; ln README tests/link; mkdir empty
		python3.15 -c "import os; os.setxattr(\"src\", \"user.note\", b\"x\")"'
	run -0 look 'find . -name .git -prune -o \( -perm -1000 -o -empty -o -mtime +1 -o -type f -links +1 \) -print
		python3.15 -c "import os; print(os.listxattr(\"src\"))"'
	assert_equal "$output" "[]"
}
