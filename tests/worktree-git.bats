#!/usr/bin/env bats
# Git as a role finds it, and hidden paths.
# shellcheck disable=SC2016

load helpers
load worktree

setup() {
	isolate
	new_repo
}

add_held_out() {
	mkdir tests/held-out
	echo 'the answer' >tests/held-out/answer
	echo 'a key' >src/a.key
	commit_all "add the answer"
	HIDE=(--hide tests/held-out --hide '**/*.key')
}

@test "a role can commit, stash, branch and move folders, from a clean status" {
	run -0 look 'test -z "$(git status --porcelain)"
		echo world >README; git commit -qam "same size, same second"
		git checkout -qb topic; echo more >>README; git stash -q; git mv src lib; git commit -qm move
		git stash pop -q; git log --format=%s,%an; git status --short; git fsck --no-dangling'
	assert_equal "$output" $'move,Test\nsame size, same second,Test\nfirst,Test\n M README'
	assert_equal "$(git for-each-ref --format='%(refname)')" refs/heads/main
}

@test "the real config, refs and hooks are out of reach, and the objects read-only" {
	git config http.extraheader dummy-token
	git branch private-branch
	mkdir .git/hooks
	touch .git/hooks/private-hook
	run -0 look "git config --list; git for-each-ref; ls -R .git; cat '$REPO/.git/config' || :
		! touch \"\$(cat .git/objects/info/alternates)/planted\""
	refute_contains "$output" dummy-token
	refute_contains "$output" private-
}

@test "the evaluator's HEAD is the candidate" {
	run -0 git agent run edit --executor 'echo x >new; rm -r src' \
		--evaluator 'git rev-parse HEAD; git diff --exit-code HEAD && git write-tree && test ! -e src'
	assert_contains "$(git agent log)" "$(field .commit)"
	assert_contains "$(git agent log)" "$(candidate_tree)"
}

@test "hidden files are absent, are no deletions, and are there for the evaluator" {
	add_held_out
	run -0 git agent run edit "${HIDE[@]}" --evaluator 'cat tests/held-out/answer src/a.key' \
		--executor 'test ! -e tests/held-out && test ! -e src/a.key && test -z "$(git status -s)" &&
			git add . && git diff --cached --exit-code && rm -r src tests'
	assert_equal "$(changed_files)" "src/a.c tests/t.sh"
}

@test "git gives the recent subjects, and neither the content nor the names of hidden files" {
	add_held_out
	for i in $(seq 30); do echo "$i" >"src/$i"; done
	commit_all more
	script='git log --format=%s; git fsck --no-dangling; git cat-file --batch-all-objects --batch |
		cat - .git/index | tr -d "\000"'
	run -0 look "$script" "${HIDE[@]}"
	assert_contains "$output" $'more\nadd the answer\nfirst'
	assert_contains "$output" "int a;"
	refute_contains "$output" "a key"
	refute_contains "$output" held-out
	run -0 look "$script"
	assert_contains "$output" "a key"
}

@test "a file that moves to a hidden place leaves the role's objects" {
	echo 'a key' >src/soon
	commit_all
	look true --hide '**/*.key'
	git mv src/soon src/soon.key
	commit_all
	run -0 look 'git cat-file --batch-all-objects --batch | tr -d "\000"' --hide '**/*.key'
	refute_contains "$output" "a key"
}

@test "a file made at a hidden path is out of scope, even an ignored one" {
	add_held_out
	echo '*.key' >.gitignore
	commit_all
	for script in 'echo mine >src/a.key' 'mkdir tests/held-out; touch tests/held-out/new' \
		'rm -r tests; touch tests'; do
		run -1 git agent run cheat "${HIDE[@]}" --executor "$script"
		assert_equal "$(field '.candidates[0].verdict')" out-of-scope
	done
}

@test "a later round finds its parent's work committed, and the same things hidden" {
	add_held_out
	run -0 git agent run count "${HIDE[@]}" --rounds 3 --maximize --evaluator 'ls tests | wc -l' \
		--executor 'test ! -e tests/held-out && test -z "$(git status -s 2>&1)" &&
			git fsck --no-dangling && echo $GIT_AGENT_ROUND >tests/$GIT_AGENT_ROUND'
	assert_equal "$(git diff --name-status HEAD "$(field .commit)" | xargs)" "A tests/1 A tests/2 A tests/3"
}

@test "with a list to read, the ignore rules that the role cannot see still hold" {
	echo '*.o' >.gitignore
	commit_all
	run -0 git agent run build --read src --executor 'test "$(ls -A | xargs)" = ".git src" && touch src/a.o src/b.c'
	assert_equal "$(changed_files)" src/b.c
}

# visible FLAG...: the files that the executor would see.
visible() {
	look 'find . -name .git -prune -o -type f -printf "%P\n" | LC_ALL=C sort | xargs' "$@"
}

@test "a glob without a slash hides and protects at any depth, unless a slash anchors it" {
	mkdir -p src/keys
	touch top.pem src/keys/deep.pem src/.env
	commit_all
	assert_equal "$(visible --hide '*.pem' --hide .env)" "README src/a.c tests/t.sh"
	assert_equal "$(visible --hide '/*.pem' --hide /.env)" "README src/.env src/a.c src/keys/deep.pem tests/t.sh"
	assert_equal "$(visible --hide keys/ --hide '{README, t.sh}')" "src/.env src/a.c top.pem"
	run -1 git agent run --protect '*.pem' --executor 'echo x >src/keys/deep.pem'
	assert_contains "$output" "src/keys/deep.pem is protected"
}

@test "below the root such a glob spares the set-up's output, but no included file or copy" {
	printf '%s\n' .env venv/ >.gitignore
	echo .env >.worktreeinclude
	seq 100 >src/answers.pem
	commit_all
	echo private >src/.env
	assert_equal "$(visible --hide '*.pem' --hide .env --hide '.*' \
		--setup 'mkdir venv; touch made.pem venv/bundle.pem; cp src/answers.pem venv/copy')" \
		"README src/a.c tests/t.sh venv/bundle.pem"
}

@test "an absolute path into the checkout means that path, however it is spelt" {
	ln -s "$REPO" ~/link
	# shellcheck disable=SC2088
	assert_equal "$(visible --hide "$REPO/src" --hide '~/link/tests/*.sh')" README
}

@test "a glob that is evidently mistyped and matches nothing stops the run" {
	mkdir src/data
	touch 'one, two' src/data/key
	commit_all
	cd src
	while IFS='|' read -r glob cause; do
		for flag in --hide --protect; do
			run -2 git agent run "$flag" "$glob" --executor 'touch x'
			assert_contains "$output" "matches no file: $cause"
		done
	done <<-'EOF'
		README, tests|it looks like a list
		README tests|it looks like a list
		“tests”|its quotes
		'tests'|its quotes
		/etc/passwd|it lies outside
		~/.ssh|it lies outside
		Tests/T.sh|did you mean 'tests/t.sh'?
		data/key|did you mean 'src/data/key'?
	EOF
	assert_equal "$(visible --hide 'one, two' --hide '*.absent' --hide /lib --hide later/file)" \
		"README src/a.c src/data/key tests/t.sh"
}
