#!/usr/bin/env bats
# The second attempt: going on from work and conversation, a person's commits, and a new base.
# shellcheck disable=SC2016

load helpers
load agents

setup() {
	isolate
	new_repo
}

at_tip() {
	git show "$(field .branch):$1" | xargs
}

verdicts() {
	field '[.candidates[] | [.verdict, .source // empty] | join("/")] | join(" ")'
}

# by_hand COMMAND: commits what it does to the review branch.
by_hand() {
	(cd "$(git agent open)" && eval "$1" && commit_all 'By hand')
}

writes() {
	echo "call(\"write\"; {path: \"$1\", content: \"$2\"})"
}

@test "resume goes on from a rejected attempt, and the two become one commit" {
	run -1 git agent run --executor 'echo x >>log' --evaluator 'test $(wc -l <log) = 2'
	git agent resume
	assert_equal "$(at_tip log) $(git rev-list --count "main..$(field .branch)")" 'x x 1'
	assert_equal "$(field '.candidates[1].from')" 1.1
	git agent audit
}

@test "--fresh leaves the attempt behind, and a named candidate is gone on from" {
	run -1 git agent run --executor 'echo $GIT_AGENT_ROUND >>log' --evaluator 'grep 3 log'
	run -1 git agent resume --fresh
	assert_equal "$(git show "$(field '.candidates[1].commit'):log")" 2
	git agent resume 1.1
	assert_equal "$(at_tip log)" '1 3'
}

@test "a script's next round, and any round of a search, starts afresh" {
	run -1 git agent run --rounds 2 --executor 'echo x >>log' --evaluator 'test $(wc -l <log) = 2'
	run -1 git agent run --maximize --executor 'echo $GIT_AGENT_ROUND >>log' \
		--evaluator 'cat log 2>/dev/null | grep -c 2 || :'
	git agent resume
	assert_equal "$(at_tip log)" 2
}

@test "an attempt that is out of scope stays so until it is undone" {
	run -1 git agent run --protect README --executor 'echo x >>README'
	run -1 git agent resume --executor 'touch new'
	assert_equal "$(verdicts)" 'out-of-scope out-of-scope'
	git agent resume --executor 'echo hello >README'
	assert_equal "$(field '.candidates[2].files | join(" ")')" new
}

@test "going on from an attempt keeps its merge" {
	git switch -qc side && touch side && commit_all && git tag v1 && git switch -q main
	touch main && commit_all
	run -1 git agent run --executor 'git merge -q --no-edit v1' --evaluator 'test -e fix'
	git agent resume --executor 'touch fix'
	assert_equal "$(git rev-parse "$(field .branch)^2")" "$(git rev-parse v1)"
}

@test "an agent's next round has its files and conversation, and hears why it failed" {
	script "$(writes a 1)" 'say("first words")' "$(writes b 2)" 'say("Add both")'
	git agent run task --rounds 2 --evaluator 'test -e b || ! echo lacks-$((6 * 7))'
	assert_equal "$(at_tip a) $(at_tip b)" '1 2'
	assert_contains "$(model_requests '.[2].body.messages[-2] | tojson')" 'first words'
	assert_contains "$(model_requests '.[2].body.messages[-1] | tojson')" lacks-42
}

@test "--fresh starts a new conversation, and one that is gone is said to be" {
	script "$(writes a 1)" 'say("first words")' "$(writes b 1)" 'say("second words")' 'say("third")'
	run -1 git agent run task --evaluator false
	run -1 git agent resume --fresh
	assert_equal "$(model_requests '.[2].body.messages | length')" 1
	rm -r .git/agent-conversations-*
	run -1 git agent resume
	assert_contains "$output" 'the conversation is not on this machine'
	assert_equal "$(field '.candidates[2].files | join(" ")')" b
	assert_contains "$(prompt 4)" '## Task'
}

@test "a run's evaluator and grants can be changed, and the work is judged before more is paid for" {
	run -1 git agent run --executor 'echo x >>log' --evaluator false
	WORD=yes git agent resume --evaluator 'test "$WORD" = yes' --env WORD
	assert_equal "$(verdicts) $(at_tip log)" 'failed-gate accepted/attempt x'
	git agent audit
	run -1 git agent resume --evaluate --evaluator false
	assert_equal "$(field .status) $(at_tip log)" 'rejected x'
}

@test "every command sees a person's commit, and says that it has not been judged" {
	git agent run --executor 'touch theirs' --evaluator 'test ! -e bad'
	by_hand 'touch mine'
	run -0 git agent diff --name-only
	assert_contains "$output" $'has not been judged'
	assert_contains "$output" $'mine\ntheirs'
	assert_contains "$(git agent show)" 'Not judged'
	assert_contains "$(git agent show 2.1)" "a person's commits"
	assert_contains "$(git agent list)" 'to review, tip not judged'
	assert_contains "$(git agent report)" mine
	git agent shell "$(field .id)" -- test -e mine
	run -1 git agent audit
	git init -q --bare ../remote && git remote add origin ../remote
	run -0 git agent publish --no-pr
	assert_contains "$output" 'has not been judged'
	git -C ../remote cat-file -e "$(field .branch):mine"
	run -0 git agent apply
	assert_contains "$output" 'warning: the tip'
	test -e mine
	refute_contains "$(git agent list)" 'to review'
}

@test "a tip that fails keeps the branch, must be named, and is gone on from" {
	git agent run --executor 'touch theirs; rm -f bad' --evaluator 'test ! -e bad'
	by_hand 'touch mine bad'
	run -1 git agent resume --evaluate
	assert_equal "$(verdicts) $(field .status)" 'accepted failed-gate/person rejected'
	run -1 git agent apply
	assert_contains "$output" 'did not pass'
	git agent resume
	assert_equal "$(git log --format=%s "$(field .branch)" | sed -n 2p)" 'By hand'
	assert_equal "$(cd "$(git agent open)" && git status --porcelain && echo *)" 'README mine src tests theirs'
	git agent audit
	git worktree remove "$(git agent open)"
	assert_contains "$(git agent drop)" 'but not its branch'
}

@test "an amended commit, a reset and a branch that was only fetched are seen too" {
	git agent run --executor 'echo x >>log'
	git agent resume
	branch=$(field .branch)
	(cd "$(git agent open)" && git reset -q --hard HEAD~)
	assert_equal "$(git agent diff --numstat 2>/dev/null)" $'1\t0\tlog'
	(cd "$(git agent open)" && touch mine && git add mine && git commit -q --amend -m Reworded)
	git agent resume --evaluate
	assert_equal "$(field '.candidates[-1].files | join(" ")') $(field .branch)" "log mine $branch"
	git clone -q --mirror . ../mirror && cd ../mirror
	git agent audit
}

@test "a record cannot claim a branch that is not its run's" {
	git agent run --branch topic --executor 'touch theirs'
	git branch -D topic && git switch -qc topic && touch mine && commit_all
	assert_equal "$(git agent diff --name-only)" theirs
}

@test "scope holds the executor and not the person, who does not excuse the executor" {
	git agent run --write 'src/**' --executor 'touch src/b.c'
	by_hand 'echo x >>README'
	git agent resume --evaluate
	run -1 git agent run --write 'src/**' --executor 'touch outside'
	by_hand 'touch src/b.c'
	run -1 git agent resume --evaluate
	assert_equal "$(verdicts)" 'out-of-scope out-of-scope/person'
}

@test "a rejected attempt can be opened, and its branch goes on with the run" {
	run -1 git agent run --executor 'echo x >>log' --evaluator 'test $(wc -l <log) = 2'
	folder=$(git agent open)
	assert_equal "$(field .status) $(cat "$folder/log")" 'rejected x'
	git agent resume
	assert_equal "$(xargs <"$folder/log") $(git branch --list 'agent/*' | wc -l)" 'x x 1'
}

@test "uncommitted and ignored files in an opened worktree are never overwritten" {
	git agent run --executor 'echo $GIT_AGENT_ROUND | tee log >new$GIT_AGENT_ROUND'
	folder=$(git agent open)
	echo mine >"$folder/log"
	run -0 git agent resume
	assert_contains "$output" 'is checked out'
	assert_equal "$(cat "$folder/log") $(at_tip log)" 'mine 2'
	git agent run --executor 'echo x >new$GIT_AGENT_ROUND; echo new2 >.gitignore; git add -f new*'
	folder=$(git agent open)
	echo mine >"$folder/new2"
	git agent resume
	assert_equal "$(cat "$folder/new2")" mine
}

@test "open runs no hook that the candidate wrote" {
	git config core.hooksPath hooks
	git agent run --executor "mkdir hooks; printf '#!/bin/sh\ntouch $HOME/ran' >hooks/post-checkout; chmod +x hooks/*"
	folder=$(git agent open)
	test ! -e ~/ran
	git -C "$folder" checkout -q
	test -e ~/ran
}

@test "--onto moves the branch with its authors, and judges it on the new base" {
	git agent run --executor 'touch theirs' --evaluator 'test ! -e bad'
	by_hand 'touch mine; export GIT_AUTHOR_NAME=Other'
	touch newer && commit_all
	git agent resume --onto main
	assert_equal "$(git log --format=%an "main..$(field .branch)" | xargs)" 'Other Test'
	assert_equal "$(field .base) $(git agent diff --name-only | xargs)" "$(git rev-parse main) mine theirs"
	git agent audit
	touch bad && commit_all
	run -1 git agent resume --onto main
	assert_equal "$(verdicts)" 'accepted unjudged/person accepted/branch failed-gate/branch'
	git agent apply 1.1
	test -e theirs && test ! -e mine
}

@test "a conflict goes to the agent, and the branch stays until that has resolved it" {
	script "$(writes README theirs)" 'say("one")' "$(writes other x)" 'say("two")' \
		"$(writes README both)" 'say("three")'
	git agent run task --evaluator true
	before=$(field '[.base, .commit, .branch] | tojson')
	echo ours >README && commit_all
	run -1 git agent resume --onto main
	assert_contains "$output" 'README still has conflict markers'
	assert_equal "$(field '[.base, .commit, .branch] | tojson') $(at_tip README)" "$before theirs"
	assert_contains "$(model_requests '.[2].body.messages[-1] | tojson')" 'conflicts with the new base in README'
	git agent resume
	assert_equal "$(at_tip README) $(git rev-parse "$(field .branch)^")" "both $(git rev-parse main)"
	assert_equal "$(git branch --list 'agent/*' | wc -l)" 1
	git agent audit
}

@test "with no agent a conflict is refused, and a rebase by hand is taken" {
	git agent run --executor 'echo theirs >README'
	before=$(git for-each-ref refs/agent 'refs/heads/agent/*')
	echo ours >README && commit_all
	run -2 git agent resume --onto main
	assert_contains "$output" 'in README, and is left as it was'
	assert_equal "$(git for-each-ref refs/agent 'refs/heads/agent/*')" "$before"
	git -C "$(git agent open)" rebase -q -Xtheirs main
	tip=$(git rev-parse "$(field .branch)")
	git agent resume --onto main
	assert_equal "$(field '.base + .commit')" "$(git rev-parse main)$tip"
}

@test "with a goal, a person's commit and a new base must still beat the base" {
	echo 1 >score && commit_all
	git agent run --maximize --executor 'echo 5 >gain' --evaluator 'cat score gain 2>/dev/null | sort -n | tail -n 1'
	by_hand 'echo 7 >gain'
	git agent resume --evaluate
	assert_equal "$(field '[.base_score, .score] | tojson')" '[1,7]'
	echo 9 >score && commit_all
	run -1 git agent resume --onto main
	assert_equal "$(field '[.base_score, .candidates[-1].verdict] | tojson')" '[9,"no-gain"]'
}

@test "a search that gets another evaluator scores its base again" {
	run -1 git agent run --maximize --executor 'test $GIT_AGENT_ROUND = 1 || touch gain' --evaluator 'echo 9'
	git agent resume --evaluator true --evaluator 'if test -e gain; then echo 2; else echo 1; fi'
	assert_equal "$(field '[.base_score, .score] | tojson')" '[1,2]'
}

@test "a run that began with uncommitted work stays unpublishable on a new base" {
	echo private >notes
	git agent run --dirty --executor 'touch theirs'
	git agent resume --onto HEAD
	assert_equal "$(git diff --name-only main "$(field .branch)")" theirs
	run -2 git agent publish --bundle ../sent
	assert_contains "$output" --allow-dirty
}

@test "wishes that contradict each other, or have nothing to work on, are refused" {
	run -1 git agent run --executor true
	run -2 git agent resume --evaluate
	assert_contains "$output" 'no work to judge'
	run -2 git agent open
	run -2 git agent resume --evaluate --feedback x
	run -2 git agent resume --fresh 1.1
	run -2 git agent resume --onto nowhere
	assert_equal "$(verdicts)" no-change
}
