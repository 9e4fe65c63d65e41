#!/usr/bin/env bats
# Which objects a role's git holds, and what it costs to give them.
# shellcheck disable=SC2016

load helpers
load worktree

setup() {
	isolate
	new_repo
}

EVERYTHING='git cat-file --batch-all-objects --batch | tr -d "\000"'
# Prints the objects that are there without being reachable, and fails if one is missing.
UNREACHABLE='git rev-list --objects --no-object-names HEAD >/tmp/reached &&
	{ git cat-file --batch-all-objects --batch-check="%(objectname)" | grep -vFf /tmp/reached || :; }'

# commits COUNT: so many more, each of which changes one file.
commits() {
	local tip i
	tip=$(git rev-parse HEAD)
	for ((i = 0; i < $1; i++)); do
		printf 'commit refs/heads/main\ncommitter T <t@example.invalid> %d +0000\ndata 0\n' $((1700000000 + i))
		((i)) || echo "from $tip"
		printf 'M 644 inline count\ndata <<END\n%s %d\nEND\n' "$tip" $i
	done | git fast-import --quiet
	git reset -q --hard
}

# How many objects the cache's packs hold, each pack counted once.
packed() {
	find "$HOME/$TREES" -path '*/packs-*' -name '*.idx' -printf '%i %p\n' | sort -un |
		while read -r _ index; do git show-index <"$index"; done | wc -l
}

@test "no role finds a stash, a blob that was staged, another branch or another run" {
	echo secret-stashed >README && git stash -q
	echo secret-staged >new && git add new && git rm -qf new
	git checkout -qb other && echo secret-branched >new && commit_all && git checkout -q main
	echo secret-dirty >README
	git agent run -q --dirty --executor 'git log -p >/dev/null; touch x'
	git agent drop
	git checkout -q README
	git agent run -q --executor 'echo secret-$((6 * 7)) >x'
	assert_equal "$(sh -c "$EVERYTHING" | grep -ao 'secret-[a-z4][a-z2]*' | sort -u | xargs)" \
		"secret-42 secret-branched secret-dirty secret-staged secret-stashed"

	git agent run -q --setup "$EVERYTHING" --planner "$EVERYTHING" --evaluator "$EVERYTHING" \
		--executor "$EVERYTHING; touch y"
	run git agent log
	assert_equal "$(grep -ac 'int a;' <<<"$output")" 5
	refute_contains "$output" secret-
}

@test "the objects are exactly what HEAD reaches, wherever the base goes" {
	commits 120
	for move in : 'commits 2' 'git commit -q --amend -m again' 'git reset -q --hard HEAD~50' \
		'git gc -q; commits 1' 'git reset -q --hard HEAD~70'; do
		eval "$move"
		run -0 look "$UNREACHABLE; git rev-list --count HEAD"
		assert_equal "$output" "$(git rev-list --count HEAD)"
	done
	git agent run -q --rounds 2 -k 2 --maximize --evaluator "test -z \"\$($UNREACHABLE)\" && git rev-list --count HEAD" \
		--executor "test -z \"\$($UNREACHABLE)\" && echo \$GIT_AGENT_CANDIDATE >>new"
	assert_equal "$(field '[.candidates[].verdict] | sort | join(" ")')" "accepted accepted outranked outranked"
}

@test "nothing is packed until a role asks, and then only the difference" {
	commits 120
	git agent run -q --executor 'touch x' --evaluator true
	assert_equal "$(packed)" 0
	look 'git log -1'
	assert_equal "$(packed)" "$(git rev-list --objects HEAD | wc -l)"
	before=$(packed)
	commits 1
	look 'git log -1'
	git commit -q --amend -m again
	look 'git log -1'
	assert_equal "$(packed)" $((before + 3 + 3))
}

@test "with hidden paths too, a moved base adds only the difference" {
	for i in $(seq 50); do echo "$i" >"src/$i"; done
	commit_all
	look 'git status' --hide tests
	before=$(packed)
	commits 1
	run -0 look 'git fsck --no-dangling; git show HEAD:src/7; git ls-tree --name-only HEAD' --hide tests
	assert_equal "$(xargs <<<"$output")" "7 README count src"
	assert_equal "$(packed)" $((before + 3))
}

@test "a base that keeps moving keeps the packs few" {
	for _ in $(seq 24); do
		commits 1
		look 'git log -1 >/dev/null; test "$(git count-objects -v | grep -c alternate)" = 4'
	done
	(($(entries packs | wc -l) < 22))
	run -0 look "$UNREACHABLE"'; ls "$(tail -n 1 .git/objects/info/alternates)"/pack/*.pack | wc -l'
	((output < 17))
}

@test "programs that read git's objects themselves wait for them too, many at once" {
	need cc
	cat >count.c <<-'EOF'
		#include <git2.h>
		int main(void)
		{
			git_repository *repo;
			git_object *file;

			git_libgit2_init();
			return git_repository_open(&repo, ".") || git_revparse_single(&file, repo, "HEAD~:README");
		}
	EOF
	cc -o count count.c -lgit2
	commit_all
	look ./count
	look 'seq 24 | xargs -P 24 -I@ git cat-file -e HEAD~:README'
}

@test "the wait for objects is not the role's time, and a failure to pack them is no verdict" {
	mkdir ~/bin
	wrap() {
		printf '#!/bin/sh\ncase " $* " in *" pack-objects "*) %s ;; esac\nexec %s "$@"\n' "$1" "$(command -v git)" >~/bin/git
		chmod +x ~/bin/git
	}
	wrap 'echo out of luck >&2; exit 1'
	PATH=~/bin:$PATH run -3 git-agent run --executor 'touch x' --evaluator 'git log'
	assert_contains "$output" "cannot give its git the repository's objects: out of luck"
	wrap 'sleep 2'
	PATH=~/bin:$PATH git-agent run -q --timeout 1.5s --executor 'git log && touch x'
}

@test "whichever single old file a cleaner takes from the cache, the verdict is right" {
	echo 'exit 1' >tests/failing.sh
	commit_all
	judged() {
		run -1 git agent run --setup 'mkdir -p out; echo made >out/file' --hide README --executor \
			'test ! -e README && git diff --exit-code HEAD && touch x' --evaluator \
			'test -s out/file && git cat-file -e HEAD~:src/a.c && ls src/a.c README && ! sh tests/failing.sh && exit 7'
		assert_equal "$(field '.candidates[0] | .reason + " " + (.files | join(" "))')" \
			"the evaluator exited with status 7 x"
	}
	judged
	for name in failing.sh file outputs masked README HEAD '*.pack'; do
		find "$HOME/$TREES" -name checked -exec touch -d '2 hours ago' {} +
		find "$HOME/$TREES" -name "$name" ! -type d -print -delete | grep -q .
		judged
	done
}

@test "a spare copy that a cleaner has been at is mended, and a whole snapshot is kept" {
	git agent run -q --worktree checkout --executor 'touch x'
	snapshot=$(entries snapshot)
	find "$HOME/$TREES" -name checked -exec touch -d '2 hours ago' {} +
	find "$HOME/$TREES" -path '*/worktree-*' -name t.sh -print -delete | grep -q .
	git agent run -q --worktree checkout --executor 'test -e tests/t.sh && touch x'
	assert_equal "$(changed_files)" x
	assert_equal "$(entries snapshot)" "$snapshot"
}

@test "what a set-up read through a grant reaches no run without it" {
	echo private >~/data
	setup='test ! -r ~/data || cp ~/data copy'
	look 'test -s copy' --setup "$setup" --allow-read ~/data
	look 'test ! -e copy' --setup "$setup"
}

@test "where a score may be a time, the history is packed before the evaluator starts" {
	git agent run -q --maximize --executor 'touch x' --evaluator 'ls | wc -l'
	assert_equal "$(packed)" "$(git rev-list --objects HEAD | wc -l)"
}
