#!/usr/bin/env bats
# Whatever goes wrong around a run, there is a clear error or a right result.
# shellcheck disable=SC2016

load ../helpers

setup() {
	isolate
	new_repo
}

# small_disk FOLDER SIZE COMMAND...: runs COMMAND with FOLDER moved onto a disk of that size.
small_disk() {
	mkdir -p "$1"
	unshare --mount bash -c 'cp -a "$1" "$1.saved" && mount -t tmpfs -o "size=$2" none "$1" &&
		cp -a "$1.saved/." "$1" && cd "$PWD" && "${@:3}"' - "$@"
}

as_root() {
	((EUID == 0)) || skip "only root can mount a small disk"
}

# Prints "ok" if the newest run's verdict is right for an executor that writes 300 kB to "big".
judge_big() {
	local status=0
	git agent run -q --executor 'head -c 300000 /dev/urandom >big' \
		--evaluator 'test $(wc -c <big) = 300000' 2>"$HOME/said" || status=$?
	case $status in
	0) [[ $(git cat-file -s "$(git for-each-ref --format='%(refname)' refs/heads/agent):big") == 300000 ]] ;;
	1) [[ $(field '.candidates[0].reason') == *'disk is nearly full'* ]] ;;
	3) grep -qi 'no space' "$HOME/said" && [[ -z $(git for-each-ref refs/heads/agent) ]] ;;
	*) false ;;
	esac && git fsck --no-dangling && echo "ok $status" && return
	echo "status $status: $(<"$HOME/said")"
}

fill_in_steps() {
	local size outcomes=
	export -f judge_big field
	for size in "${@:2}"; do
		rm -rf "$REPO" "$1.saved" "$HOME/.cache"
		new_repo
		run small_disk "$1" "$size" judge_big
		[[ ${lines[-1]} == ok* ]] || { echo "at $size: $output" && return 1; }
		outcomes+=${lines[-1]#ok }
	done
	[[ $outcomes == 3*0 ]]
}

@test "a full disk under the cache" {
	as_root
	fill_in_steps "$HOME/.cache" 4k 16k 32k 48k 64k 96k 200k 380k 420k 700k 4m
}

@test "a full disk under the repository" {
	as_root
	used=$(($(find .git -type f | wc -l) * 4))
	fill_in_steps "$REPO/.git" $((used))k $((used + 4))k $((used + 12))k $((used + 100))k \
		$((used + 310))k $((used + 325))k $((used + 340))k 4m
}

@test "a role that fills the disk is stopped, the others go on, and the space comes back" {
	as_root
	flood() {
		git agent run -q -k 2 --evaluator true --executor "echo \$GIT_AGENT_CANDIDATE >README
			if test \$GIT_AGENT_CANDIDATE = 1; then $1; sleep 30; fi; sleep 1"
		field '[.candidates[] | .verdict + ":" + .files[0]] | join(" ")'
		field '.candidates[0].reason'
		(($(df -m --output=used . | tail -n 1) < 30)) && git fsck --no-dangling
	}
	export -f flood field
	echo '*.log' >.gitignore
	commit_all
	for writer in 'cat /dev/zero >out.log' 'cat /dev/urandom >big' 'cat /dev/zero >"$GIT_AGENT_OUTPUT.x"' \
		'mkdir z; cd z; split -b 100k /dev/urandom'; do
		rm -rf "$BATS_TEST_TMPDIR.saved"
		run -0 small_disk "$BATS_TEST_TMPDIR" 200m flood "$writer"
		assert_equal "${lines[0]}" "limit:README accepted:README"
		assert_contains "${lines[1]}" "the cache's disk is nearly full"
	done
}

@test "a read-only repository is refused, and can still be read" {
	as_root
	git agent run -q --executor 'touch x'
	read_only() {
		unshare --mount sh -c 'mount --bind -o ro "$PWD" "$PWD" && cd "$PWD" && "$@"' - "$@"
	}
	run -3 read_only git agent run --executor 'touch y'
	assert_contains "$output" "Read-only file system"
	assert_equal "$(read_only git agent list --json | jq length)" 1
}

# meanwhile ROLE COMMAND...: runs COMMAND while that role of a run waits; sets `status`.
meanwhile() {
	local wait='echo waiting; until test -e "$SIGNALS/go"; do sleep 0.02; done' pid
	local executor='echo changed >README' evaluator='grep changed README && test -e src/a.c'
	export SIGNALS=$BATS_TEST_TMPDIR/signals
	# The last run's output too: the new one empties it only once it has started.
	rm -rf "$SIGNALS" ../out && mkdir "$SIGNALS"
	if [[ $1 == executor ]]; then executor+="; $wait"; else evaluator="$wait; $evaluator"; fi
	git agent run -v ${RUN_FLAG:+"$RUN_FLAG"} --env SIGNALS --allow-read "$SIGNALS" --executor "$executor" \
		--evaluator "$evaluator" >../out 2>&1 3>&- &
	pid=$!
	wait_until grep -q '| waiting' ../out
	"${@:2}"
	touch "$SIGNALS/go"
	status=0
	wait $pid || status=$?
	cat ../out
}

right_or_refused() {
	if ((status)); then
		assert_equal "$status" 3
		grep -q '^error: ' ../out
	else
		assert_equal "$(git diff --name-status HEAD "$(field .branch)")" $'M\tREADME'
	fi
	git fsck --no-dangling
	git agent list
	git agent run -q --executor 'touch again' --evaluator 'test -e src/a.c'
}

@test "the cache is deleted during a run" {
	for role in executor evaluator; do
		meanwhile $role rm -rf "$HOME/.cache"
		right_or_refused
	done
}

@test "git gc --prune=now during a run" {
	for role in executor evaluator; do
		meanwhile $role git gc -q --prune=now
		right_or_refused
	done
}

@test "a candidate that has waited a second for its verdict survives git gc --prune=now" {
	prune_once_held() {
		wait_until sh -c 'git rev-list --glob=refs/agent/runs --grep=Agent-Run: | grep -q .'
		git gc -q --prune=now
	}
	meanwhile evaluator prune_once_held
	assert_equal "$status" 0
}

@test "a base of uncommitted work survives git gc --prune=now" {
	echo mine >uncommitted
	RUN_FLAG=--dirty meanwhile executor git gc -q --prune=now
	assert_equal "$status" 0
	assert_equal "$(git show "$(field .branch):uncommitted")" mine
}

# Deep, so that indenting would make it 33 times as long.
large_metrics() {
	python3.15 -c 'print("{\"metrics\": {\"m\": " + "[" * 29 + "0," * 32000 + "0" + "]" * 29 + "}}")' >answer
	commit_all
	git agent run -q -k "$1" --executor 'echo $GIT_AGENT_CANDIDATE >>n' --evaluator 'cp answer "$GIT_AGENT_OUTPUT"'
	REF=refs/agent/runs/$(field .id)
}

@test "large metrics are kept whole, and take no more room in the record than they have" {
	large_metrics 10
	assert_equal "$(field '[.candidates[].metrics.m | flatten | length] | add')" $((10 * 32001))
	(($(git cat-file -s "$REF:run.json") < 1000000))
}

@test "a run ends when its record is full, and that record opens" {
	large_metrics 1
	blob=$({
		printf '{"padding": "'
		head -c $((512 * 1048576)) /dev/zero | tr '\0' x
		printf '",'
		git show "$REF:run.json" | jq -c . | cut -c 2-
	} | git hash-object -w --stdin)
	tree=$(printf '100644 blob %s\trun.json\n' "$blob" | git mktree)
	git update-ref "$REF" "$(git commit-tree -p "$REF" -m padded "$tree")"
	run -3 git agent resume -q
	assert_contains "$output" "the run's record has reached the limit of 512 MiB"
	assert_contains "$(git agent list)" failed
}

@test "a closed stdout or stderr loses no result" {
	run -3 sh -c 'git-agent run --executor "touch x" >&-'
	assert_contains "$output" "standard output"
	assert_equal "$(field .status)" accepted
	sh -c 'git-agent run -v --executor "seq 100000; touch y" 2>&1 | head -n 1'
	assert_equal "$(field '.candidates[0].files[0] + " " + .status')" "y accepted"
}

@test "32 runs at once all land" {
	seq 32 | xargs -P32 -I@ git agent run -q "same task" --executor 'echo @ >n' --evaluator 'test -s n'
	assert_equal "$(git for-each-ref --format='%(refname):n' refs/heads/agent | xargs git show | sort -n)" \
		"$(seq 32)"
	git fsck --strict
}

@test "runs in a row, and rounds in a row, use no more cache or descriptors" {
	count=${TEST_RUNS:-50}
	echo 0 >n
	commit_all
	git agent run -q --executor 'touch x' --evaluator 'git log'
	before=$(find "$HOME/.cache" | wc -l)
	seq "$count" | xargs -I@ git agent run -q --executor 'echo @ >n' --evaluator true
	(ulimit -n 64 && git agent run -q --rounds "$count" --maximize \
		--executor 'echo $GIT_AGENT_ROUND >n' --evaluator 'cat n')
	assert_equal "$(field .score)" "$count"
	assert_equal "$(find "$HOME/.cache" | wc -l)" "$before"
}

@test "kill -9 at seeded moments of a k=4 search loses nothing" {
	python3.15 "$BATS_TEST_DIRNAME/../support/kill-nine.py" "${TEST_KILLS:-20}"
}
