#!/usr/bin/env bats
# What a snapshot holds beside the commit: set-up output, included files and submodules.
# shellcheck disable=SC2016

load helpers
load worktree

setup() {
	isolate
	new_repo
	COUNT='mkdir -p out; echo ran >>out/runs'
}

runs() {
	look 'wc -l <out/runs' "$@" 2>/dev/null
}

add_submodule() {
	new_repo library
	echo '*.o' >.gitignore
	commit_all
	cd "$BATS_TEST_TMPDIR/repo" || return
	git -c protocol.file.allow=always submodule -q add ../library vendor/library
	commit_all
}

@test "set-up output is in every worktree and in no commit, though nothing ignores it" {
	run -0 git agent run edit --setup "$COUNT; echo spoilt >README; rm src/a.c" \
		--executor 'test -z "$(git status -s)" && cat src/a.c >>out/runs && touch out/mine new' \
		--evaluator 'test "$(cat out/* README | xargs)" = "ran hello"'
	assert_equal "$(changed_files)" new
	assert_equal "$(field '.candidates[0].left_out[0] | split("/")[0]')" out
	run -0 git agent run remove --setup "$COUNT; echo spoilt >README; rm src/a.c" \
		--executor 'test "$(cat out/*)" = ran && rm -r out README' --evaluator 'test "$(cat out/*)" = ran'
	assert_equal "$(changed_files)" README
}

@test "output stays when the last tracked file beside it goes" {
	printf 'setup:\n  run: touch src/made\n  inputs: [lock]\n' >.git-agent.yml
	run -0 git agent run remove --executor 'rm -r src' \
		--evaluator 'test "$(ls src)" = made'
}

@test "what a set-up built from an executor's work stays with that work" {
	echo "$COUNT" >prepare
	commit_all
	run -0 git agent run edit --setup 'sh prepare' --executor 'echo "touch planted" >>prepare'
	look 'test -e planted' --setup 'sh prepare' --base "$(field .branch)"
	look 'test ! -e planted' --setup 'sh prepare'
	git agent apply
	look 'test -e planted' --setup 'sh prepare'
}

@test "a folder that the base drops takes its output along, and the set-up runs again" {
	printf 'setup:\n  run: touch src/made; %s\n  inputs: [lock]\n' "$COUNT" >.git-agent.yml
	commit_all
	look 'test -e src/made'
	git rm -rq src
	commit_all
	run -0 git agent run edit --executor 'mkdir src && touch src/new.c'
	assert_equal "$(changed_files) $(runs)" "src/new.c 1"
	look 'test ! -e src'
}

@test "a tracked folder that the set-up swaps for a link comes back, and the link is not followed" {
	mkdir -p "$HOME/private/keys"
	touch "$HOME/private/keys/private-name"
	git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),vendor/keys"
	git commit -qm submodule
	run -0 git agent run edit --executor 'echo more >>src/a.c; cat .git/info/exclude' \
		--setup "mv src moved; ln -s moved src; rm -r vendor; ln -s '$HOME/private' vendor"
	assert_equal "$(changed_files)" src/a.c
	refute_contains "$(git agent log)" private-name
}

@test "a set-up may swap tracked files and folders, and leaves no output by that" {
	like_git 'echo more | tee -a README >>src/a.c' HEAD \
		--setup 'rm -r README src; mkdir README; touch README/x src'
}

@test "what a set-up locks can still be copied, hidden and moved" {
	run -0 git agent run edit --hide out/in/answer \
		--setup 'mkdir -p out/in; touch out/in/answer out/in/open; chmod 0 out/in/* out/in; chmod 555 src' \
		--executor 'chmod 700 out/in; test "$(ls out/in)" = open && touch src/new.c'
	echo more >>src/a.c
	commit_all
	look 'grep more src/a.c' --setup true
}

@test "a set-up that failed or was killed leaves nothing that a later run trusts" {
	mkdir -p "$BATS_TEST_TMPDIR/signals/held"
	flags=(--allow-read "$BATS_TEST_TMPDIR/signals" --setup "$COUNT; $(pause setup)")
	run -3 git agent run edit --setup "$COUNT; false" --executor true
	assert_equal "$(entries snapshot)" ""
	setsid git-agent run edit -v "${flags[@]}" --executor true >"$BATS_TEST_TMPDIR/setup.log" 2>&1 3>&- &
	await_pause setup
	kill -9 -- -$!
	let_go setup
	assert_equal "$(runs "${flags[@]}")" 1
}

@test "make rebuilds only what the candidate changed" {
	printf 'all: a.out b.out\n%%.out: %%.c\n\tcp $< $@ && echo $@ >>log\n' >Makefile
	touch a.c b.c
	commit_all
	for _ in 1 2; do
		run -0 git agent run edit --setup make --executor 'make -q && echo new >b.c && touch a.out' \
			--evaluator 'make -q && test "$(cat log b.out | xargs)" = "a.out b.out b.out new"'
	done
}

@test "Python takes no bytecode of the set-up's for a file that changed within the second" {
	value='python3.15 -c "import value; print(value.IS)"'
	for base in 1 2; do
		echo "IS = $base" >value.py
		commit_all
		run -0 git agent run edit --setup "$value" --maximize --evaluator "$value" --executor 'echo "IS = 3" >value.py'
		assert_equal "$(field '[.base_score, .score] | join(" ")')" "$base 3"
	done
}

@test "absolute paths in set-up output lead to the worktree at hand" {
	for _ in 1 2; do
		run -0 git agent run edit --setup 'echo "cat \"$PWD/README\"" >show; ln -s "$PWD/README" link' \
			--executor 'echo edited >README; sh show | grep edited && touch show' \
			--evaluator 'sh show | grep edited && grep edited link'
	done
}

@test "set-up output at a hidden path is hidden" {
	run -0 git agent run edit --setup 'mkdir out; touch out/open out/answer' --hide out/answer \
		--executor 'test "$(ls out)" = open && touch new' --evaluator 'test -e out/answer'
}

@test "ignored files that .worktreeinclude names are there, fresh, and never committed" {
	printf '%s\n' .env '*.cache' >.gitignore
	printf '%s\r\n' '# local' .env notes >.worktreeinclude
	commit_all
	echo one | tee .env other.cache >notes
	run -0 git agent run edit --executor 'grep one .env && echo mine >.env && : >.gitignore' \
		--evaluator 'grep one .env && test ! -e other.cache && test ! -e notes'
	assert_equal "$(changed_files) $(cat .env)" ".gitignore one"
	echo two >.env
	assert_equal "$(look 'cat .env')" two
	rm .env
	look 'test ! -e .env'
}

@test "an initialised submodule is readable, and may be built in" {
	add_submodule
	run -0 git agent run edit --evaluator 'cat vendor/library/src/a.c' --executor \
		'test -z "$(git status -s)" && cp vendor/library/README copy && touch vendor/library/a.o vendor/library/README'
	assert_equal "$(changed_files)" copy
	git submodule -q deinit vendor/library
	assert_equal "$(look 'ls -A vendor/library')" ""
	git submodule -q update --init
	assert_equal "$(look 'cat vendor/library/README')" hello
}

@test "an edit inside a submodule is reported" {
	add_submodule
	for script in 'echo x >>README' 'rm -r src' 'touch src/new.c' 'rm -r tests; mkdir tests'; do
		run -1 git agent run edit --executor "echo kept >README; cd vendor/library; $script"
		assert_contains "$(field '.candidates[0].reason')" "inside a submodule"
		assert_equal "$(changed_files)" README
	done
}

@test "droppings in a submodule are no edit" {
	add_submodule
	run -0 git agent run edit --executor 'touch new; cd vendor/library/src; mkdir __pycache__; touch __pycache__/a.pyc'
	assert_equal "$(field '.candidates[0].left_out[]')" vendor/library/src/__pycache__
}

teardown() {
	let_all_go
}
