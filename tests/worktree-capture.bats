#!/usr/bin/env bats
# From what an executor leaves to the candidate's tree.
# shellcheck disable=SC2016

load helpers
load worktree

setup() {
	isolate
	new_repo
}

@test "arbitrary changes give git's own tree, a patch that applies, and the same checkout" {
	cp "$BATS_TEST_DIRNAME/support/mutate.py" .
	python3.15 mutate.py "${TEST_SEED:-0}" attributes
	commit_all
	base=$(git rev-parse HEAD)
	for seed in $(seq "$((${TEST_SEED:-0} + 1))" "$((${TEST_SEED:-0} + 6))"); do
		echo "seed $seed"
		like_git "python3.15 mutate.py $seed" "$base"
		plain_git read-tree "$base"
		git agent diff --binary | plain_git apply --cached --whitespace=nowarn
		assert_equal "$(plain_git write-tree)" "$(candidate_tree)"
		base=$(field .commit)
	done
	git fsck --strict --no-dangling
}

@test "a file becomes a folder, and a folder a file or a link" {
	like_git 'rm -r README src tests; mkdir README; echo x >README/x; echo y >src; ln -s README tests'
}

@test "a change to hundreds of files goes into one pack" {
	like_git 'mkdir many; for i in $(seq 300); do echo $i >many/$i; done; ln -s 1 many/link'
	assert_equal "$(find .git/objects/pack -name '*.pack' | wc -l)" 1
}

@test "a large text file is a binary hunk in the patch, which applies" {
	run -0 git agent run grow --executor 'seq 300000 >README' --patch ../patch
	grep -q 'GIT binary patch' ../patch
	git apply ../patch
	seq 300000 | cmp - README
}

@test "the user's own ignore rules hold, and never for a tracked file" {
	mkdir -p .git/info "$HOME/.config/git"
	printf '\xef\xbb\xbf*.local\r\n' >.git/info/exclude
	printf '%s\n' '*.swp' src >"$HOME/.config/git/ignore"
	like_git 'touch a.local b.swp c.txt src/new.c; echo more >>src/a.c'
	assert_equal "$(changed_files)" "c.txt src/a.c"
}

@test "what an executor commits, or does to .git, changes nothing but its files" {
	before=$(git rev-parse main)
	for script in 'git add -A && git commit -qm mine' 'rm -rf .git' \
		"rm -rf .git; echo 'gitdir: $REPO/.git' >.git" 'git update-index --assume-unchanged README'; do
		run -0 git agent run edit --executor "echo edited >README; $script"
		assert_equal "$(changed_files)" README
	done
	assert_equal "$(git rev-parse main)" "$before"
}

@test "no monitor, hook or filter that an executor plants runs on the host" {
	cat >plant <<-END
		printf '#!/bin/sh\ntouch "$BATS_TEST_TMPDIR/ran"; cat\n' >evil
		chmod +x evil
		git init -q nested
		echo kept >nested/file
		for repo in nested .; do
			git -C \$repo config core.fsmonitor "\$PWD/evil"
			git -C \$repo config filter.x.clean "\$PWD/evil"
			mkdir -p \$repo/.git/hooks
			cp evil \$repo/.git/hooks/post-index-change
			echo '* filter=x' >\$repo/.gitattributes
		done
	END
	commit_all
	run -0 git agent run plant --executor 'sh plant' --evaluator true
	git agent diff >/dev/null
	git agent apply
	git status
	[[ ! -e $BATS_TEST_TMPDIR/ran ]]
	assert_equal "$(git show HEAD:nested/file)" kept
	assert_equal "$(field '.candidates[0].left_out[]')" nested/.git
	sh plant
	git add README </dev/null
	[[ -e $BATS_TEST_TMPDIR/ran ]]
}

@test "a filter kept in the repository runs as the user has it, not as the executor left it" {
	printf '#!/bin/sh\nexec tr a-mn-z n-za-m\n' >rot
	chmod +x rot
	commit_all
	git config filter.rot.clean ./rot
	git config filter.rot.smudge ./rot
	script="echo 'touch $BATS_TEST_TMPDIR/ran; cat' >rot; echo '*.r filter=rot' >.gitattributes; echo abc >x.r"
	run -0 git agent run swap --executor "$script" --evaluator 'grep abc x.r'
	assert_equal "$(git show "$(field .commit):x.r")" nop
	[[ ! -e $BATS_TEST_TMPDIR/ran ]]
	sh -c "$script"
	git add -A
	[[ -e $BATS_TEST_TMPDIR/ran ]]
}

@test "a relative entry in the user's library path does not load an executor's file" {
	script='printf "no library\r\n" >libc.so.6'
	LD_LIBRARY_PATH=/nonexistent: run -0 git agent run plant --executor "$script"
	sh -c "$script"
	LD_LIBRARY_PATH=/nonexistent: run -127 git status
}

@test "no symlink is followed, as a folder or as a file of rules" {
	mkdir "$HOME/private"
	echo '*' >"$HOME/private/a.c"
	run -1 git agent run link --executor \
		"rm -r src; ln -s '$HOME/private' src; ln -s '$HOME/private/a.c' .gitignore; touch new"
	assert_equal "$(git ls-tree -r --format='%(objectmode) %(path)' "$(candidate_tree)" | xargs)" \
		"120000 .gitignore 100644 README 100644 new 120000 src 100644 tests/t.sh"
	[[ -e $HOME/private/a.c ]]
}

@test "a link escapes through other links and into .git, but not by a detour or a loop" {
	ln -s .. src/up
	commit_all
	for target in src/up/.. .git/config missing/../../x; do
		run -1 git agent run link --executor "ln -s $target link"
	done
	run -0 git agent run link --executor 'ln -s src/up/tests/../README link; ln -s loop loop'
}

@test "a secret that the file already held does not count against a change, but one more does" {
	export DB_PASSWORD=postgres
	echo postgres >README
	commit_all
	run -0 git agent run edit --env DB_PASSWORD --executor 'echo more >>README'
	run -1 git agent run edit --env DB_PASSWORD --executor 'echo $DB_PASSWORD | tee -a README >$DB_PASSWORD'
	assert_equal "$(changed_files)" "README [secret]"
}

@test "a path that git refuses is refused, and the rest is kept" {
	for script in 'mkdir .GIT; touch .GIT/config' 'touch src/git~1' 'touch ".git "' \
		'touch "$(printf ".g\342\200\214it")"' 'ln -s README src/.gitmodules'; do
		run -1 git agent run odd --executor "echo kept >README; $script"
		assert_contains "$(field '.candidates[0] | .verdict + .reason')" "git refuses"
		assert_equal "$(changed_files)" README
	done
	git fsck --strict --no-dangling
}

@test "droppings, FIFOs and sockets are left out by name; unreadable files are kept" {
	run -0 git agent run litter --executor 'mkdir -p src/__pycache__ locked/in; touch src/__pycache__/a.pyc
		mkfifo pipe; echo x >locked/in/file; chmod 0 locked/in/file locked/in locked src
		python3.15 -c "import os, stat; os.mknod(\"socket\", stat.S_IFSOCK)"; chmod 0 .' \
		--evaluator 'cat locked/in/file src/a.c && test ! -e pipe'
	assert_equal "$(changed_files)" locked/in/file
	assert_equal "$(field '.candidates[0].left_out | join(" ")')" "pipe socket src/__pycache__"
}

@test "a huge file and endless nesting are refused at their limits, and cleaned up" {
	run -1 git agent run huge --executor 'echo kept >README; truncate -s 10G sparse'
	assert_contains "$(field '.candidates[0].reason')" "'sparse' is larger than the limit of 1 GiB"
	assert_equal "$(changed_files)" README
	run -1 git agent run deep --executor 'echo kept >README; python3.15 -c "
import os
for _ in range(600): os.mkdir(\"abcdefgh\"); os.chdir(\"abcdefgh\")
open(\"file\", \"w\")"'
	assert_contains "$(field '.candidates[0].reason')" "256 folders"
	assert_equal "$(changed_files)" README
	assert_equal "$(find "$HOME/.cache" -name sparse -o -name abcdefgh -prune)" ""
}

@test "an edit that keeps size and time is found, and so are swapped twins" {
	mkdir one two
	echo 1 >one/f
	echo 2 >two/f
	commit_all
	run -0 git agent run sly --executor 'touch -r README /tmp/t; echo HELLO >README; touch -r /tmp/t README
		mv one three; mv two one; mv three two'
	assert_equal "$(changed_files)" "README one/f two/f"
	run -0 look 'cat README one/f two/f'
	assert_equal "$(xargs <<<"$output")" "hello 1 2"
}

@test "a write through mmap is found where the cache is in memory" {
	memory=$(mktemp -d /dev/shm/git-agent-test.XXXXXX)
	XDG_CACHE_HOME=$memory run git agent run map \
		--sandbox none --worktree checkout --executor 'python3.15 -c "
import mmap, os
view = mmap.mmap(os.open(\"README\", os.O_RDWR), 0)
view[0] = view[1]"'
	rm -rf "$memory"
	assert_equal "$(git show "$(field .commit):README")" eello
}

@test "firejail says that it cannot reach a cache in /dev/shm" {
	need firejail
	memory=$(mktemp -d /dev/shm/git-agent-test.XXXXXX)
	XDG_CACHE_HOME=$memory run git agent run edit --sandbox firejail --worktree checkout --executor 'touch new'
	rm -rf "$memory"
	assert_equal "$status" 3
	assert_contains "$output" "nothing below /dev/shm"
}

@test "an ignored file that the executor made git track is kept, and its neighbours are not" {
	printf '%s\n' out/ '*.o' >.gitignore
	commit_all
	for version in 2 3 4; do
		git agent run -q --executor "git update-index --index-version $version; mkdir -p out/deep
			touch out/deep/{} out/junk junk.o kept.o later.o; git mv README out/ && git add -f out/deep kept.o &&
			git commit -qm moved && git add -fN later.o" --evaluator 'test -s out/README && test ! -e out/junk'
		assert_equal "$(changed_files)" "README kept.o later.o out/README out/deep/{}"
	done
}

@test "so is one in the set-up's output, but never one from .worktreeinclude" {
	echo .env | tee .gitignore >.worktreeinclude
	commit_all
	echo private >.env
	git agent run -q --setup 'mkdir dist; touch dist/old dist/other' \
		--executor 'echo new | tee -a .env dist/old dist/other; git mv README dist/; git add -f .env dist/old'
	assert_equal "$(changed_files)" "README dist/README dist/old"
}

@test "an index that is damaged or no index names nothing" {
	echo '*.o' >.gitignore
	commit_all
	for damage in 'truncate -s 70 .git/index' 'printf "DIRC\0\0\0\4\377\377\377\377%099d" 0 | tr 0 "\377" >.git/index' \
		'rm .git/index; mkfifo .git/index' 'mv .git git-dir.o; ln -s git-dir.o .git'; do
		git agent run -q --executor "touch x a.o; git add -f a.o; $damage"
		assert_equal "$(changed_files)" x
	done
}

@test "large files make a patch that git applies, forwards and back" {
	head -c 9M /dev/urandom | tee 'ä large' gone >becomes-folder
	commit_all
	git agent run -q --patch ../patch --evaluator 'git apply -R "$(jq -r .patch_path "$GIT_AGENT_INPUT")"' \
		--executor 'echo more | tee -a README "ä large"; chmod +x "ä large"; seq 1500000 >"new\"one"
			rm gone becomes-folder; mkdir becomes-folder; touch becomes-folder/file'
	git apply --index ../patch
	assert_equal "$(git write-tree)" "$(candidate_tree)"
}

@test "a secret is found wherever it lies in a large file" {
	export MY_TOKEN=dummy-value
	run -1 git agent run -q --env MY_TOKEN --executor \
		'{ head -c $((9 * 1048576 - 4)) /dev/zero; echo $MY_TOKEN; } >large'
	assert_equal "$(git cat-file blob "$(field '.candidates[0].commit'):large" | tr -d '\0')" '[secret]'
}
