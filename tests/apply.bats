#!/usr/bin/env bats
# Bringing a run into the user's checkout.
# shellcheck disable=SC2016

load helpers
load ledger

setup() { ledger_setup; }
teardown() { ledger_teardown; }

@test "apply is git's merge, with the user's hooks" {
	accept greet 'echo hi >README'
	echo 'int b;' >src/a.c
	commit_all
	mkdir .git/hooks
	printf '#!/bin/sh\necho Hooked >>"$1"\n' >.git/hooks/commit-msg
	chmod +x .git/hooks/commit-msg
	(cd src && git agent apply)
	assert_equal "$(git rev-parse HEAD^2)" "$(field .commit)"
	assert_contains "$(git log -1 --format=%B)" Hooked
}

@test "apply --squash stages any candidate, with a warning if it lost" {
	accept number 'echo $GIT_AGENT_CANDIDATE >n' -k 2 --evaluator 'grep -q 1 n'
	run -0 git agent apply --squash 1.2
	assert_contains "$output" 'was not accepted'
	assert_equal "$(git show :n)" 2
	assert_equal "$(git rev-parse HEAD)" "$(field .base)"
}

@test "apply takes nothing that was rejected unless it is named" {
	run -1 git agent run -q greet --executor 'echo hi >README' --evaluator false
	run -1 git agent apply
	assert_contains "$output" /1.1
	assert_equal "$(cat README)" hello
}

@test "a conflict is left as git leaves it" {
	accept greet 'echo hi >README'
	echo mine >README
	commit_all
	run -1 git agent apply
	assert_equal "$(git status --porcelain)" 'UU README'
	git merge --abort
}

@test "apply overwrites no changed, untracked or ignored file" {
	accept greet 'echo hi >README; echo theirs >new; mkdir notes; echo theirs >notes/a'
	for file in README new; do
		echo mine >$file
		run -1 git agent apply
		assert_equal "$(cat $file)" mine
		git stash -qu
	done
	mkdir -p .git/info
	echo notes >.git/info/exclude
	echo mine >notes
	run -3 git agent apply
	assert_contains "$output" "ignored file 'notes'"
	assert_equal "$(cat notes)" mine
	git merge -q "$(field .branch)"
	test -d notes
}

dirty_run() {
	echo mine >>README
	echo staged >src/a.c
	git add src/a.c
	accept extend 'echo theirs >>README' --dirty
}

@test "after --dirty, apply adds the change to the work that is still uncommitted" {
	dirty_run
	git agent apply
	assert_contains "$(git agent apply)" Already
	assert_equal "$(xargs <README)" 'hello mine theirs'
	assert_equal "$(git status --porcelain)" $' M README\nM  src/a.c'
	assert_equal "$(git rev-list --count HEAD)" 1
}

@test "after --dirty, apply leaves work alone that has changed since" {
	dirty_run
	echo rewritten >README
	run -1 git agent apply
	assert_equal "$(cat README)" rewritten
}

@test "after --dirty, apply picks only the change once the work is committed" {
	dirty_run
	commit_all mine
	git agent apply
	assert_contains "$(git agent apply)" Already
	assert_equal "$(git log --format=%s | xargs)" 'extend mine first'
	assert_equal "$(xargs <README)" 'hello mine theirs'
}

@test "after --dirty, apply merges with nearby edits, and is not misled by like lines elsewhere" {
	printf '%s\n' top a b c d e f '' a b c NEW d e f '' >list
	accept insert 'sed -i "4a NEW" list' --dirty
	sed -i 2s/a/edited/ list
	git agent apply
	assert_equal "$(xargs <list)" 'top edited b c NEW d e f a b c NEW d e f'
}

@test "apply spares ignored files in a folder that the change replaces" {
	echo '*.key' >.gitignore
	commit_all
	accept flatten 'rm -r src; echo flat >src'
	git commit -q --allow-empty -m onward
	echo mine >src/my.key
	run -3 git agent apply
	assert_equal "$(cat src/my.key)" mine
}

checkout_state() {
	git rev-parse HEAD
	git ls-files -s
	find . -name .git -prune -o -printf '%y %p %l\n' -type f -exec cat {} \; | sort
}

# refused STATUS TEXT: apply says so, and leaves all as it was.
refused() {
	local before
	before=$(checkout_state)
	run "-$1" git-agent apply
	assert_contains "$output" "$2"
	assert_equal "$(checkout_state)" "$before"
}

# wrap_git COMMAND SCRIPT: from here on, SCRIPT comes before each such git command of ours.
wrap_git() {
	mkdir -p "$GATE/bin"
	printf '#!/bin/sh\ncase " $* " in *" %s "*) %s ;; esac\nexec %s "$@"\n' "$1" "$2" "$(command -v git)" >"$GATE/bin/git"
	chmod +x "$GATE/bin/git"
	PATH=$GATE/bin:$PATH
}

@test "after --dirty, a change that an ignored file stands in the way of is not made in part" {
	mkdir d
	echo tracked | tee d/file >z.txt
	echo notes >.gitignore
	commit_all
	echo mine >>z.txt
	echo private >d/notes
	accept link 'echo theirs >>z.txt; rm -r d; ln -s src d' --dirty
	refused 3 "ignored file 'd/notes'"
	rm d/notes
	git agent apply
	assert_equal "$(xargs <z.txt) $(readlink d)" "tracked mine theirs src"
}

@test "after --dirty, a step that fails takes back those before it" {
	echo '*.big filter=meddle' >.gitattributes
	echo mine >>README
	accept mixed 'echo theirs >>README; mkdir -p a/b late; touch a/b/c late/x.big; rm -r src' --dirty
	# The filter runs between the checks and the renames.
	git config filter.meddle.smudge 'touch late; cat'
	before=$(checkout_state)
	run -3 git agent apply
	assert_contains "$output" "nothing was applied: cannot write 'late/x.big'"
	rm late
	assert_equal "$(checkout_state)" "$before"
}

renamed_folder() {
	git mv src old
	echo /new/c >.gitignore
	commit_all
	accept add 'echo theirs >old/c'
	git mv old new
	commit_all
	echo mine >new/c
}

@test "an ignored file is spared where git would put a file of a renamed folder" {
	renamed_folder
	refused 3 "ignored file 'new/c'"
	run -1 git merge "$(field .branch)"
	assert_equal "$(cat new/c)" theirs
}

@test "it is spared too by a git that cannot merge without a checkout" {
	renamed_folder
	wrap_git merge-tree 'exit 129'
	git-agent apply
	assert_equal "$(cat new/c old/c | xargs)" "mine theirs"
}

@test "an edit that git was told to overlook is spared" {
	echo mine >untracked
	accept greet 'echo hi >README' --dirty
	git update-index --assume-unchanged README
	echo overlooked >README
	refused 1 "uncommitted work in 'README'"
}

@test "a conflict is not begun while there is uncommitted work, which an abort could lose" {
	accept greet 'echo hi >README'
	echo mine >README
	commit_all
	echo more >>src/a.c
	refused 1 "uncommitted work in 'src/a.c'"
}

@test "a commit that was amended away does not come back" {
	echo dummy-secret >key
	commit_all secret
	accept greet 'echo hi >README'
	git rm -q key
	git commit -q --amend --allow-empty -m clean
	git agent apply --squash
	assert_equal "$(git status --porcelain)" 'M  README'
	git reset -q --hard
	git agent apply
	assert_equal "$(git log --format=%s | xargs)" "greet clean first"
	refute_contains "$(git log -p)" dummy-secret
	assert_contains "$(git agent apply)" Already
}

@test "on a rewritten base each round stays a commit, signed if git signs, and none comes twice" {
	need ssh-keygen
	accept count 'echo $GIT_AGENT_ROUND >n' --rounds 3 --maximize --evaluator 'cat n || echo 0'
	git commit -q --amend -m reworded
	ssh-keygen -q -t ed25519 -N '' -f ~/key
	printf '[gpg]\nformat=ssh\n[user]\nsigningKey=~/key\nname=Other\n[commit]\ngpgSign=true\n' >>.git/config
	git agent apply 1.1
	git agent apply
	assert_equal "$(git log --format=%an,%cn -3 | uniq) $(git rev-list --count HEAD) $(<n)" "Test,Other 4 3"
	assert_contains "$(git cat-file commit HEAD)" gpgsig
}

@test "on a rewritten base a conflict is one cherry-pick of the whole change" {
	accept count 'echo $GIT_AGENT_ROUND | tee README >n' --rounds 2 --maximize --evaluator 'cat n || echo 0'
	echo mine >README
	git commit -qa --amend -m rewritten
	run -1 git agent apply
	assert_equal "$(git status --porcelain | xargs) $(<n)" "UU README A n 2"
	git cherry-pick --abort
	assert_equal "$(<README)" mine
}
