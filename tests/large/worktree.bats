#!/usr/bin/env bats
# Worktrees at sizes, and with a git, that the ordinary suite has no time for.
# shellcheck disable=SC2016

load ../helpers
load ../worktree

setup() {
	isolate
	new_repo
}

# add_files FOLDER COUNT: commits that many files, a hundred a folder, without writing them.
add_files() {
	local blob
	blob=$(echo "$1" | git hash-object -w --stdin)
	seq "$2" | awk -v blob="$blob" -v top="$1" '{ print "100644", blob "\t" top "/" int($1 / 100) "/" $1 ".txt" }' |
		git update-index --index-info
	git commit -qm "add $1"
}

@test "a current git, with reftable, relative worktrees and an index without a hash" {
	need "$TEST_TOOLS/git/bin/git"
	PATH=$TEST_TOOLS/git/bin:$PATH
	git config --global init.defaultRefFormat reftable
	git config --global feature.manyFiles true
	new_repo modern
	[[ -d .git/reftable ]]
	git worktree add -q --relative-paths ../linked
	cd ../linked
	like_git 'git log -1 >/dev/null 2>&1; printf "dos\r\n" >>README; rm -r src; seq 200 | xargs touch'
	like_git 'rm 1 2; echo x >>3' "$(field .branch)"
	assert_equal "$(look 'git log --format=%s; git status -s' --hide tests)" first
}

@test "20,000 hidden files, scattered, and an evaluator's index that is only the difference" {
	add_files data 20000
	run -0 git agent run edit --hide 'data/*/*[1-9].txt' --executor \
		'test "$(find data -type f | wc -l)" = 2000 && rm -r data/7 src && echo x | tee -a README >data/new' \
		--evaluator 'wc -c <.git/index; test -z "$(git status -s)" && git write-tree && find data -type f | wc -l'
	assert_equal "$(field '.candidates[0].files | length')" 13
	assert_contains "$(git agent log)" "$(candidate_tree)"$'\n'19991
	(($(git agent log 1.1 | grep -m1 -xE '[0-9]+') < 10000))
}

@test "thousands of changed files give git's tree and git's patch" {
	add_files data 2500
	like_git 'for file in README data/*/* src/*; do echo "$file" >>"$file"; done'
	git agent run again --executor 'for file in README data/*/* src/*; do echo >>"$file"; done' --patch ../patch
	git diff --full-index HEAD "$(field .commit)" | cmp - ../patch
}

@test "200,000 new files are refused, the rest of the change is kept, and they are cleaned up" {
	run -1 git agent run flood --executor 'echo kept | tee README early >zlate
		mkdir flood && cd flood && touch 0 && python3.15 -c "
import os
for i in range(1, 200000): os.link(str(i - 1), str(i)) if i % 50000 else open(str(i), \"w\")"'
	assert_contains "$(field '.candidates[0].reason')" "'flood' takes the change past the limit of 50,000"
	assert_equal "$(changed_files)" "README early zlate"
	assert_equal "$(find "$HOME/.cache" -name flood -prune)" ""
}

@test "libgit2 starts without reading the certificate authorities" {
	need strace
	strace -f -o "$BATS_TEST_TMPDIR/trace" -e trace=%file env ASAN_OPTIONS=detect_leaks=0 \
		git-agent run edit --sandbox none --executor 'touch new'
	grep -q libgit2 "$BATS_TEST_TMPDIR/trace"
	run -1 grep 'open.*ca-certificates' "$BATS_TEST_TMPDIR/trace"
}

@test "no process holds a large changed file in memory" {
	need /usr/bin/time
	MY_TOKEN=dummy-value /usr/bin/time -f %M -o ../peak git-agent run -q --env MY_TOKEN \
		--executor 'head -c 80M /dev/urandom >large' --evaluator 'git cat-file -e HEAD:large'
	(($(<../peak) < 64 * 1024))
}

@test "a large folder's tree is read once, not once for each file that changed in it" {
	need strace
	seq -f "100644 $(git rev-parse HEAD:README)	many/%048g" 20000 | git update-index --add --index-info
	git commit -qm many
	tree=$(git rev-parse HEAD:many)
	look true
	strace -f -o ../calls -e trace=openat git-agent run -q \
		--executor 'for name in $(seq -f %048g 200); do echo x >many/$name; done'
	(($(grep -c "${tree:2}" ../calls) < 20))
}

@test "a worker that is capturing ends when its run is killed, and its git with it" {
	git config filter.slow.clean "echo \$\$ >'$BATS_TEST_TMPDIR/filter'; test -e ../again || sleep 60; cat"
	echo 'new filter=slow' >.gitattributes
	commit_all
	git-agent run -q --executor 'echo work >new' 3>&- &
	wait_until test -s ../filter
	worker=$(pgrep -P $!)
	kill -9 $!
	touch ../again
	is_gone() { [[ $(ps -o stat= -p "$1") != [RSD]* ]]; }
	wait_until is_gone "$worker"
	wait_until is_gone "$(<../filter)"
	assert_equal "$(git show "$(field '.candidates[0].commit'):new")" work
}
