#!/usr/bin/env bats
# A plain run: one round of one candidate.
# shellcheck disable=SC2016

load helpers

setup() {
	isolate
	new_repo
}

@test "an accepted change is one commit on a review branch, and the record says so" {
	echo "t"'eh end' >README
	commit_all
	run -0 git agent run "fix the spelling" --executor 'codespell -w || :' \
		--evaluator 'grep "the end" README'
	branch=$(field .branch)
	assert_contains "$output" "$branch"
	assert_contains "$branch" agent/fix-the-spelling-
	assert_equal "$(git show "$branch:README")" "the end"
	assert_equal "$(git rev-parse "$branch^")" "$(git rev-parse HEAD)"
	assert_equal "$(git log -1 --format='%s|%(trailers:key=Agent-Run,valueonly)' "$branch")" \
		"fix the spelling|$(field .id)"
	assert_equal "$(git show "refs/agent/runs/$(field .id):run.json" |
		jq -c '[.format, .status, .stop, .candidates[0].files, [.candidates[0].roles[].role]]')" \
		'[1,"accepted","rounds",["README"],["executor","evaluator"]]'
}

@test "the user's HEAD, index, files, config and stashes stay byte for byte" {
	echo stashed >>README
	git stash -q
	echo staged >>src/a.c
	git add src/a.c
	echo unstaged >>README
	echo untracked >new
	fingerprint() {
		find . -path ./.git -prune -o -type f -print | sort |
			xargs sha1sum .git/{HEAD,index,config,refs/stash,logs/refs/stash,logs/HEAD}
	}
	before=$(fingerprint)
	git agent run -q --executor 'echo x >README; rm src/a.c; git stash; echo y >README'
	git agent run -q --dirty --executor 'echo z >new'
	assert_equal "$(fingerprint)" "$before"
	git fsck --strict
}

@test "a change that fails the evaluator gets no branch, and survives git gc" {
	run -1 git agent run t --executor 'echo x >README' --evaluator 'echo broken; exit 7'
	assert_contains "$output" "status 7"
	assert_equal "$(field '[.status, .branch, .candidates[0].verdict] | tostring')" \
		'["rejected",null,"failed-gate"]'
	assert_equal "$(git branch --list 'agent/*')" ""
	git gc -q --prune=now
	assert_equal "$(git show "$(field '.candidates[0].commit'):README")" x
}

@test "with no evaluator a change is accepted as not evaluated, and no change is not" {
	run -0 git agent run --executor 'echo x >README'
	assert_equal "$(field '.candidates[0].evaluated')" false
	assert_equal "$(field .task)" 'Run echo x >README'
	run -1 git agent run --executor true --evaluator true
	assert_equal "$(field '.candidates[0] | [.verdict, .commit, .evaluated] | tostring')" \
		'["no-change",null,false]'
}

@test "moving a file into the writable folder is out of scope, and is not evaluated" {
	run -1 git agent run --write 'src/' --executor 'mv tests/t.sh src/' --evaluator true
	assert_contains "$output" tests/t.sh
	assert_equal "$(field '.candidates[0] | [.verdict, (.roles | length)] | tostring')" \
		'["out-of-scope",1]'
	run -0 git agent run --executor 'mv tests/t.sh src/' --evaluator true
	run -1 git agent run --protect tests --executor 'mv tests/t.sh src/'
}

@test "a symlink that leaves the tree is out of scope" {
	run -1 git agent run --executor 'ln -s ../../outside src/link'
	assert_contains "$(field '.candidates[0].reason')" "leads out"
	run -0 git agent run --executor 'ln -s ../README src/link'
}

@test "an executor cannot pass by rewriting the check or planting an ignored helper" {
	echo 'test -e helper || grep -q fixed README' >check.sh
	echo helper >.gitignore
	commit_all
	run -1 git agent run --executor 'echo true >check.sh' --evaluator 'sh check.sh'
	assert_equal "$(field '.candidates[0].verdict')" out-of-scope
	run -0 git agent run --executor 'echo true >check.sh' --evaluator 'sh check.sh' --write check.sh
	run -1 git agent run --executor 'touch helper other' --evaluator 'sh check.sh'
	assert_equal "$(field '.candidates[0].verdict')" failed-gate
	touch helper
	sh check.sh
}

@test "--base, --dirty and --branch choose the start and the name" {
	echo second >README
	commit_all second
	git agent run -q --base HEAD^ --branch review/it --executor 'cp README copy'
	assert_equal "$(git show review/it:copy)" hello
	echo uncommitted >notes
	git agent run -q --dirty --executor 'cp notes copy'
	assert_equal "$(git show "$(field .branch):copy")" uncommitted
	assert_equal "$(field .head)" "$(git rev-parse HEAD)"
	run -2 git agent run --branch review/it --executor 'touch x'
}

@test "--patch applies, with accents, Latin-1, CRLF and binary files, and --json is JSON" {
	git agent run --json --patch ../out.patch --executor '
		echo x >src/café.py; printf "\351\n" >"$(printf "l\351")"
		printf "hello\r\n" >README; printf "\0\1" >bin; printf "\351\0\n"' >../record
	python3 -c 'import json, sys; json.load(open(sys.argv[1], encoding="utf-8"))' ../record
	git apply --index ../out.patch
	assert_equal "$(git write-tree)" "$(git rev-parse "$(jq -r .commit ../record)^{tree}")"
}

@test "results go to stdout and progress to stderr; -q is silent and -v shows the role" {
	run -0 --separate-stderr git agent run t --executor 'echo mumble; touch x'
	assert_contains "$output" "$(field .branch)"
	# shellcheck disable=SC2154
	assert_contains "$stderr" "[1.1] executor finished"
	refute_contains "$stderr" mumble
	run -0 git agent run -q t --executor 'echo mumble; touch x'
	assert_equal "$output" ""
	run -0 git agent run -v t --executor 'printf "mumble\033]0;x\a\r::error::boo"; touch x'
	assert_contains "$output" '[1.1] | mumble\x1b]0;x\x07'
	refute_contains "$output" $'\r'
}

@test "a terminal shows the running role and its latest lines" {
	need script
	run -0 env TERM=xterm script -qec \
		"git agent run t -k 2 --executor 'echo thinking hard; sleep 0.5; touch x'" /dev/null
	assert_contains "$output" VERDICT
	[[ $output =~ 1\.2\ +executor.*thinking\ hard ]]
}

@test "it works from a subdirectory" {
	cd src
	git agent run -q --patch here.patch --executor 'echo x >README'
	assert_contains "$(cat here.patch)" "+++ b/README"
}

refused() {
	local status=$1 message=$2
	shift 2
	run "-$status" git agent run "$@"
	assert_contains "$output" "$message"
	assert_equal "$(grep -c '^error: ' <<<"$output")" 1
}

@test "bad input gets one message and its status, and leaves nothing behind" {
	before=$(find .git | sort)
	refused 2 "no executor" task
	refused 2 nowhere --base nowhere --executor true
	refused 2 "did you mean '--executor'" --exector true
	refused 2 "unexpected argument 'words'" two words --executor true
	refused 2 "needs an evaluator" --executor true --minimize
	refused 2 "--maximize" --executor true --repeat 3
	refused 2 "/no/such" --executor true --patch /no/such/file
	refused 2 "a..b" --executor true --branch a..b
	assert_equal "$(find .git | sort)" "$before"
	git init -q ../empty
	cd ../empty
	refused 3 "commit" --executor true
	cd "$HOME"
	refused 3 "repository" --executor true
}

@test "a missing program is named" {
	run -1 git agent run --executor 'no-such-program --now'
	assert_contains "$(field '.candidates[0].reason')" no-such-program
	run -1 git agent run --executor 'touch x' --evaluator no-such-check
	assert_equal "$(field '.candidates[0].verdict')" role-error
	assert_equal "$(git branch --list 'agent/*')" ""
}

@test "a set-up that fails ends the run with status 3 and its own words" {
	run -3 git agent run -k 3 --setup 'echo no compiler; exit 1' --executor 'touch x'
	assert_contains "$output" "no compiler"
	assert_equal "$(field '[.status, .stop] | tostring')" '["failed","error"]'
}

@test "a secret from --env is struck out of the ledger, and rejects a change that holds it" {
	export MY_TOKEN=hunter2-hunter2 MY_COLOUR=ultramarine
	run -1 git agent run -v --env MY_TOKEN --executor '
		printf hunter2-; sleep 0.05; echo hunter2; echo "$MY_TOKEN" >leak
		echo "{\"summary\": \"$MY_TOKEN\"}" >"$GIT_AGENT_OUTPUT"'
	refute_contains "$output" "$MY_TOKEN"
	assert_equal "$(field '.candidates[0].verdict')" out-of-scope
	assert_contains "$(git agent log)" "[secret]"
	run -0 git agent run --env MY_COLOUR --executor 'echo "$MY_COLOUR" | tee colour'
	everything=$(git rev-list --objects --all | cut -d' ' -f1 | git cat-file --batch | tr -d '\0')
	refute_contains "$everything" "$MY_TOKEN"
	assert_contains "$everything" "$MY_COLOUR"
}

@test "other names and URLs are secrets too, and a command that holds one is refused" {
	export DB_PASS=first-secret DATABASE_URL=postgres://me:second-secret@db/x
	run -0 git agent run -v --env DB_PASS --env DATABASE_URL --executor 'touch x; echo $DB_PASS $DATABASE_URL'
	assert_contains "$output" "[secret] postgres://[secret]@db/x"
	run -2 git agent run --env DB_PASS --executor "login $DB_PASS"
	refute_contains "$output" "$DB_PASS"
}

@test "the set-up runs again when a variable that it is given changes" {
	for mode in old new; do
		MODE=$mode git agent run -q --env MODE --setup 'echo $MODE >built' --executor 'touch x' \
			--evaluator "grep $mode built"
	done
}

@test "shell runs a command in the executor's sandbox and keeps nothing" {
	run -5 git agent shell --hide tests -- sh -c 'ls; echo x >README; exit 5'
	assert_equal "$output" $'README\nsrc'
	assert_equal "$(echo 'cat README' | git agent shell)" hello
	assert_equal "$(git for-each-ref refs/agent)" ""
}

@test "the escape example is stopped at every attempt, and not without the sandbox" {
	demo=$BATS_TEST_DIRNAME/../examples/escape/demo
	run -0 "$demo" "$BATS_TEST_TMPDIR/confined"
	assert_equal "$(grep -c '| stopped' <<<"$output")" 4
	run -0 "$demo" "$BATS_TEST_TMPDIR/bare" --sandbox none --env DEMO_TOKEN
	assert_equal "$(grep -c '| ESCAPED' <<<"$output")" 4
}

@test "a role is not held up, and so not timed out, while the run is suspended or nobody reads it" {
	local talk='echo begun; sleep 0.3; seq 300000; touch new' pid
	git-agent run -v --timeout 2s --executor "$talk" >../out 2>&1 3>&- &
	pid=$!
	git-agent run -v --timeout 2s --executor "$talk" 2>&1 3>&- | (sleep 3 && cat >../paged) 3>&- &
	wait_until grep -q '| begun' ../out
	kill -STOP $pid
	sleep 2.5
	kill -CONT $pid
	wait $pid $!
	assert_equal "$(git agent list --json | jq -r 'map(.status) | join(" ")')" "accepted accepted"
	grep -q '| 300000' ../out
	grep -q '| 300000' ../paged
}
