#!/usr/bin/env bats
# What a set-up leaves in its HOME, and what it needs from beside the checkout.
# shellcheck disable=SC2016,SC2088

load helpers
load worktree

setup() {
	isolate
	new_repo
	echo one >deps.lock
	commit_all
}

# It notes each time that it runs in two places, of which one is a download cache.
SETUP='mkdir -p ~/.npm/_cacache ~/.cache/tool; cat deps.lock | tee -a ~/.npm/_cacache/log >>~/.cache/tool/log'
LOGS='echo logs: $(cat ~/.npm/_cacache/log) / $(cat ~/.cache/tool/log)'

@test "every role starts with the set-up's HOME, and none changes it for the next" {
	setup='mkdir ~/bin; printf "#!/bin/sh\ncat $HOME/data\n" >~/bin/tool; chmod +x ~/bin/tool; echo made >~/data'
	for _ in 1 2; do
		git agent run -q --setup "$setup" --evaluator 'test "$(~/bin/tool)" = made && test ! -e ~/new && rm -r ~/bin' \
			--executor '~/bin/tool >x && echo spoilt >~/data && touch ~/new && chmod 0 ~/bin'
		assert_equal "$(git show "$(field .commit):x")" made
	done
}

@test "downloads outlast a set-up from nothing, but a candidate's serve no other run" {
	assert_equal "$(look "$LOGS" --setup "$SETUP")" "logs: one / one"
	echo two >deps.lock && commit_all
	assert_equal "$(look "$LOGS" --setup "$SETUP")" "logs: one two / two"
	git agent run -q --setup "$SETUP" --executor 'echo three >deps.lock' --evaluator "$LOGS"
	assert_contains "$(git agent log)" "logs: one two three / three"
	echo '* text' >.gitattributes && commit_all
	assert_equal "$(look "$LOGS" --setup "$SETUP")" "logs: one two two / two"
}

@test "what a project has installed into Maven's repository does not count as a download" {
	setup='cd ~; mkdir -p .m2/repository/own .m2/repository/theirs; cd .m2/repository; ls */* >~/found 2>/dev/null
		touch theirs/x.jar own/x.jar own/maven-metadata-local.xml'
	look true --setup "cat deps.lock; $setup"
	echo two >deps.lock && commit_all
	assert_equal "$(look 'cat ~/found' --setup "cat deps.lock; $setup")" theirs/x.jar
}

@test "an executor gets only the downloads of a set-up that read a hidden file" {
	script='ls ~/.npm/_cacache/log ~/.cache/tool/log 2>/dev/null | wc -l'
	assert_equal "$(look "$script" --setup "$SETUP" --hide deps.lock)" 1
	assert_equal "$(look "$script" --setup "$SETUP" --hide README)" 2
}

@test "a path dependency beside the checkout is named, then works, and is followed when it changes" {
	mkdir -p ../lib/src && echo one >../lib/src/value
	setup='cat ../lib/src/value >value'
	run -3 git agent run --setup "$setup" --executor true
	assert_contains "$output" "'$BATS_TEST_TMPDIR/lib', which roles cannot see; show it with --allow-read"
	assert_equal "$(look 'cat value ../lib/src/value | xargs' --setup "$setup" --allow-read ../lib)" "one one"
	echo later >../lib/src/value
	assert_equal "$(look 'cat value' --setup "$setup" --allow-read ../lib)" later
}
