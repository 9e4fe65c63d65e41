#!/usr/bin/env bats
# Candidates on a real two-node Slurm cluster.
# shellcheck disable=SC2016

load ../helpers

setup_file() {
	export TEST_CLUSTER=$BATS_FILE_TMPDIR/cluster
	PATH=$PATH:/usr/sbin need slurmctld slurmd srun munged
	((EUID == 0)) || skip "only root can start a cluster"
	mkdir -p "$TEST_CLUSTER" "$BATS_RUN_TMPDIR/test"
	"$BATS_TEST_DIRNAME/../support/cluster" "$TEST_CLUSTER" "$BATS_RUN_TMPDIR/test" sleep infinity \
		>&2 3>&- &
	wait_until test -s "$TEST_CLUSTER/ready"
}

teardown_file() {
	[[ ! -s $TEST_CLUSTER/ready ]] || kill "$(<"$TEST_CLUSTER/ready")"
}

setup() {
	isolate
	new_repo
	echo 5000 >score
	commit_all
	git config agent.nodeCache "$TEST_CLUSTER/cache"
	export SLURM_CONF=$TEST_CLUSTER/slurm.conf
	inside=(nsenter --net --target "$(<"$TEST_CLUSTER/ready")")
}

on_cluster() {
	"${inside[@]}" "$@"
}

start_run() {
	"${inside[@]}" git-agent run -v --launcher slurm "$@" >../out 2>&1 3>&- &
	coordinator=$!
}

printed() {
	(($(grep -c "| $2" ../out) >= $1))
}

jobs_are() {
	[[ $(on_cluster squeue -h -o %T | sort | xargs) == "$1" ]]
}

@test "k=16 over three rounds uses both nodes and ends in the local launcher's tree" {
	search=(-q -k 16 --rounds 3 --schedule rounds --minimize --evaluator 'cat score' --executor '
		echo $(($(cat score) - GIT_AGENT_CANDIDATE * (GIT_AGENT_ROUND + 4) % 17)) >score
		echo $GIT_AGENT_CANDIDATE >>src/winners')
	git agent run "${search[@]}"
	expected=$(git rev-parse "$(field .branch)^{tree}")
	on_cluster git agent run --launcher slurm "${search[@]}"
	assert_equal "$(git rev-parse "$(field .branch)^{tree}")" "$expected"
	assert_equal "$(field '[.launcher, ([.candidates[].node] | unique)] | tostring')" '["slurm",["n1","n2"]]'
	assert_equal "$(field '[.candidates[].job] | unique | length')" 48
	# Each winner was set against the best on one node, and the last once more at the end.
	nodes=$(field '[.candidates[] | select(.verdict == "accepted") |
		[.roles[] | select(.file | test("sample|best")) | .node]]')
	assert_equal "$(jq -c '[.[0], .[1], .[2][:2], .[2][2:] | [length, (unique | length)]]' <<<"$nodes")" \
		'[[5,1],[2,1],[2,1],[2,1]]'
	git fsck --strict
	git agent audit

	run -2 on_cluster srun --chdir=/ ls "$REPO"
	# The base came once a node, as the one pack, and without its history.
	for node in n1 n2; do
		store=$(dirname "$(grep -l "$(git rev-parse HEAD)" "$TEST_CLUSTER"/cache/*/$node/repositories/*/shallow)")
		assert_equal "$(find "$store" -name '*.pack' | wc -l)" 1
		run ! git -C "$store" cat-file -e "$(git rev-parse HEAD^)"
	done
}

# Each candidate adds a file and scores one more, so every stale gain can be merged.
ADD='touch gain-$GIT_AGENT_ROUND.$GIT_AGENT_CANDIDATE'
COUNT='find . -name "gain-*" | wc -l'

result_scores_as_recorded() {
	assert_equal "$(git ls-tree --name-only "$(field .branch)" | grep -c gain-)" "$(field .score)"
	git fsck --strict
	git agent audit
}

@test "a steady search keeps a lane busy beside a slow one, and merges stale gains" {
	export GATE=$TEST_CLUSTER/slow
	mkdir "$GATE"
	start_run -k 2 --rounds 2 --maximize --evaluator "$COUNT" --env GATE --allow-read "$GATE" --executor "
		echo begun; $ADD
		until test \$GIT_AGENT_CANDIDATE = 1 -o -e \$GATE/open; do sleep 0.05; done"
	wait_until printed 4 begun
	touch "$GATE/open"
	wait "$coordinator"
	assert_equal "$(field '[.candidates[] | select(.job and .source != "merge") | .id] | join(" ")')" "1.1 1.2 2.1 3.1"
	assert_equal "$(field 'any(.candidates[]; .source == "merge" and .verdict == "accepted")')" true
	git cat-file -e "$(field .branch):gain-1.2"
	result_scores_as_recorded
}

@test "a steady search ends when its budget is spent" {
	on_cluster git agent run -q --launcher slurm -k 2 --rounds 50 --repeat 1 --max-tokens 350 --maximize \
		--evaluator "$COUNT" --executor "$ADD"'; echo "{\"tokens_used\": 100}" >"$GIT_AGENT_OUTPUT"'
	assert_equal "$(field '[.stop, (.usage.input_tokens + .usage.output_tokens | . >= 350 and . <= 500)] | join(" ")')" "tokens true"
	result_scores_as_recorded
}

@test "a steady search that is killed keeps its best and its partial work, and resume finishes it" {
	start_run -k 2 --rounds 3 --repeat 1 --maximize --evaluator "$COUNT" --executor "
		$ADD; test \$GIT_AGENT_ROUND != 2 || { echo waiting; sleep 100; }"
	wait_until printed 2 waiting
	wait_until grep -q accepted ../out
	kill -9 "$coordinator"
	assert_equal "$(field '[.score > 0, (.candidates[] | select(.id | test("^2.[12]")) | .verdict, .files[])] | sort | join(" ")')" \
		"true gain-2.1 gain-2.2 interrupted interrupted"
	wait_until jobs_are ""
	before=$(field .score)
	on_cluster git agent resume -q
	assert_equal "$(field "[.launcher, .stop, .score > $before] | join(\" \")")" "slurm rounds true"
	result_scores_as_recorded
}

@test "a node whose git makes SHA-256 repositories by default takes part" {
	mkdir "$TEST_CLUSTER/bin"
	printf '#!/bin/sh\nGIT_DEFAULT_HASH=${GIT_DEFAULT_HASH:-sha256} exec %s "$@"\n' "$(command -v git)" \
		>"$TEST_CLUSTER/bin/git"
	chmod +x "$TEST_CLUSTER/bin/git"
	PATH=$TEST_CLUSTER/bin:$PATH
	git init -q ../plain
	assert_equal "$(git -C ../plain rev-parse --show-object-format)" sha256
	on_cluster git-agent run -q --launcher slurm --executor 'echo 1 >score'
	assert_equal "$(git show "$(field .branch):score")" 1
}

@test "a node's change is held to the scope" {
	run -1 on_cluster git agent run --launcher slurm --write src --executor 'echo x >README'
	assert_equal "$(field '.candidates[0].verdict')" out-of-scope
}

@test "a node honours the user's ignore rules" {
	mkdir .git/info
	echo '*.env' >.git/info/exclude
	on_cluster git agent run -q --launcher slurm --executor 'touch a.env b'
	assert_equal "$(field '.candidates[0].files | tostring')" '["b"]'
}

@test "resume goes on from a rejected attempt, and the two become one commit" {
	run -1 on_cluster git agent run --launcher slurm --executor 'echo x >>log' \
		--evaluator 'test $(wc -l <log) = 2'
	on_cluster git agent resume -q
	assert_equal "$(git show "$(field .branch):log" | xargs) $(git rev-parse "$(field .branch)^@")" \
		"x x $(git rev-parse HEAD)"
}

@test "an attempt's merge is kept, hidden files included, when a node adds nothing to it" {
	git checkout -q -b upstream HEAD^
	echo upstream >>tests/t.sh
	commit_all
	git tag v1
	git checkout -q main
	run -1 git agent run --hide tests --executor 'git merge -q --no-edit v1' --evaluator false
	run -1 on_cluster git agent resume --launcher slurm --executor true
	assert_equal "$(field '.candidates[1] | [.verdict, .roles[0].node != null] | join(" ")')" "failed-gate true"
	git diff --exit-code "$(field '.candidates[0].commit')" "$(field '.candidates[1].commit')"
	assert_equal "$(git rev-parse "$(field '.candidates[1].commit')^@")" "$(git rev-parse main v1)"
}

@test "Git LFS and another filter give the local launcher's tree, and run once a node and file" {
	need git-lfs
	git lfs install --skip-repo >/dev/null
	git config filter.x.clean 'base64'
	git config filter.x.smudge 'echo %f >>../smudged; base64 -di'
	printf '%s\n' '*.bin filter=lfs -text' '*.x filter=x eol=crlf' >.gitattributes
	seq 40000 >data.bin
	printf 'old\r\n' | tee old.x >kept.x
	commit_all
	search=(-q -k 4 --executor 'echo end >>data.bin; cat old.x kept.x >"$(printf -- "-it\047s \377.x")"
		echo "$GIT_AGENT_CANDIDATE" >own'
		--evaluator '(seq 40000; echo end) | cmp - data.bin && printf "old\r\nold\r\n" | cmp - ./-it*')
	on_cluster git agent run --launcher slurm "${search[@]}"
	tree=$(git rev-parse "$(field .branch)^{tree}")
	assert_equal "$(field '[.candidates[].roles[].node] | unique | join(" ")')" "n1 n2"
	assert_equal "$(sort ../smudged | uniq -c | awk '{ print $1 }' | xargs)" "2 2 2"
	git cat-file --filters "$tree:data.bin" | cmp - <(seq 40000 && echo end)
	run ! git cat-file -e "$( (seq 40000 && echo end) | git hash-object --stdin)"
	git agent run "${search[@]}"
	assert_equal "$(git rev-parse "$(field .branch)^{tree}")" "$tree"
}

@test "a filter that fails is an error that names it, going in and coming out" {
	echo 'README filter=x' >.gitattributes
	commit_all
	edit=(on_cluster git agent run --launcher slurm --executor 'cp README seen; echo x >README')
	git config filter.x.clean false
	run -3 "${edit[@]}"
	assert_contains "$output" "external filter 'false' failed"
	git config filter.x.smudge 'echo no key >&2; false'
	run -3 "${edit[@]}"
	assert_contains "$output" "no key"
}

@test "included files reach a node once, privately, and are in no object" {
	printf '%s\n' .env 'keys/' | tee .gitignore >.worktreeinclude
	commit_all
	mkdir keys
	echo only-in-the-checkout | tee .env >keys/hidden
	printf '#!/bin/sh\necho tool\n' >keys/$'a\n\377'
	chmod +x keys/a*
	echo 'launcher: {extra_args: [--nodelist=n1]}' >../n1.yml
	look=(on_cluster git agent run -q --launcher slurm --trust --config ../n1.yml --hide keys/hidden --allow-read "$TEST_CLUSTER"
		--executor "(wc -c <.env; keys/a*; ls keys/hidden; grep -rl only-in '$TEST_CLUSTER'/cache) >seen
			git add -f .env" --evaluator 'test -s keys/hidden')
	"${look[@]}"
	assert_equal "$(git show "$(field .branch):seen" | xargs) $(field '.candidates[0].files[]')" "21 tool seen"
	copy=$(grep -rl only-in-the-checkout "$TEST_CLUSTER"/cache/*/n1/repositories --include=.env)
	touch -d 2001-01-01 "$copy"
	"${look[@]}"
	assert_equal "$(date -r "$copy" +%Y) $(stat -c %a "$TEST_CLUSTER"/cache/*)" "2001 700"
	run -1 grep -rl only-in-the-checkout "$TEST_CLUSTER" --exclude-dir=cache
	refute_contains "$(git cat-file --batch-all-objects --batch | tr -d '\0')" only-in-the-checkout

	echo new >.env
	"${look[@]}"
	assert_equal "$(git show "$(field .branch):seen" | xargs)" "4 tool"
	[[ ! -e $copy ]]
}

@test "initialised submodules are on a node, at any depth and with their own filters" {
	top=$REPO
	git config --global protocol.file.allow always
	new_repo deep
	echo 'README filter=x' >.gitattributes && commit_all
	new_repo middle
	git submodule -q add ../deep && commit_all
	cd "$top"
	git submodule -q add ../middle && git submodule -q update --init --recursive && commit_all
	git -C middle/deep config filter.x.smudge 'tr a-z A-Z'
	look=(on_cluster git agent run -q --launcher slurm -k 2 --executor 'cat middle/deep/README >seen')
	"${look[@]}" --evaluator 'test -s middle/README'
	assert_equal "$(git show "$(field .branch):seen")" HELLO
	run -1 "${look[@]}" --executor 'echo edited >middle/README' --evaluator false
	assert_contains "$(field '.candidates[1].reason')" "inside a submodule"
	git submodule -q deinit -f middle
	run -1 "${look[@]}"
	assert_contains "$(git agent log)" "No such file"
}

@test "a secret reaches the role, but not Slurm's files or any process's arguments or environment" {
	export MY_TOKEN=secret-for-the-cluster
	start_run --env MY_TOKEN --executor 'echo "length ${#MY_TOKEN}"; sleep 100'
	wait_until printed 1 "length 22"
	for pid in $(pgrep --ns "$(<"$TEST_CLUSTER/ready")" --nslist net 'srun|slurm') \
		$(pgrep --ns "$(<"$TEST_CLUSTER/ready")" --nslist net -f 'git-agent worker$'); do
		refute_contains "$(cat "/proc/$pid/cmdline" "/proc/$pid/environ" | tr -d '\0')" "$MY_TOKEN"
	done
	run -1 grep -rl "$MY_TOKEN" "$TEST_CLUSTER"
	kill -INT "$coordinator"
	wait "$coordinator" || :
	# A job that is submitted in the ordinary way does leave it there.
	job=$(on_cluster sbatch --parsable --hold --chdir=/ --wrap true)
	grep -rq "$MY_TOKEN" "$TEST_CLUSTER/state"
	on_cluster scancel "$job"
}

@test "one token budget holds across the nodes" {
	run -1 on_cluster git agent run --launcher slurm -k 2 --max-tokens 50 --executor 'sleep 100' \
		--executor 'echo "{\"tokens_used\": 100}" >"$GIT_AGENT_OUTPUT"'
	assert_equal "$(field '[.stop, .candidates[].verdict] | join(" ")')" "tokens limit no-change"
}

@test "Ctrl-C cancels running and queued jobs, and keeps partial work" {
	echo 'launcher: {cpus: 8}' >.git-agent.yml
	start_run --trust -k 3 --executor 'touch half; echo begun; sleep 100'
	wait_until printed 2 begun
	wait_until jobs_are "PENDING RUNNING RUNNING"
	kill -INT "$coordinator"
	wait "$coordinator" || assert_equal $? 130
	wait_until jobs_are ""
	assert_equal "$(field '[.candidates[].files[]] | tostring')" '["half","half"]'
}

@test "Ctrl-C while a node waits for filters starts no executor" {
	echo '* filter=x' >.gitattributes
	commit_all
	git config filter.x.smudge 'touch ../smudging; until grep -q interrupted ../out; do sleep 0.05; done; cat'
	start_run --executor 'echo begun'
	wait_until test -e ../smudging
	kill -INT "$coordinator"
	wait "$coordinator" || assert_equal $? 130
	assert_equal "$(field '.candidates[0] | [.verdict, .roles] | tostring')" '["interrupted",[]]'
}

@test "after kill -9 no job goes on, partial work is kept, and resume goes on" {
	echo '* filter=x' >.gitattributes
	commit_all
	git config filter.x.clean 'sed s/raw/clean/'
	echo 'launcher: {cpus: 8}' >../big.yml
	start_run --trust --config ../big.yml -k 3 \
		--executor 'echo raw >half; echo begun; test $GIT_AGENT_ROUND = 2 || sleep 100'
	wait_until printed 2 begun
	kill -9 "$coordinator"
	assert_equal "$(field '[.candidates[] | select(.commit) | .verdict, .roles[0].exit != 0] | join(" ")')" \
		"interrupted true interrupted true"
	assert_equal "$(git show "$(field 'first(.candidates[].commit // empty)'):half")" clean
	wait_until jobs_are ""
	on_cluster git agent resume -q -k 1
	assert_equal "$(field '[.launcher, .status] | join(" ")')" "slurm accepted"
	assert_equal "$(find .git -name 'agent-live*')" ""
}

@test "after kill -9 an executor that had finished has its commit and one turn" {
	export GATE=$TEST_CLUSTER/finish MY_TOKEN=hunter2-hunter2
	mkdir "$GATE"
	echo '*.txt filter=x' >.gitattributes
	commit_all
	# The first is being captured when the coordinator dies. The others end while it is stopped.
	git config filter.x.clean 'touch ../cleaning; until test -e ../killed; do sleep 0.05; done; cat'
	waiting='echo begun; until test -e "$GATE/open"; do sleep 0.05; done'
	start_run -k 3 --env GATE --env MY_TOKEN --allow-read "$GATE" --executor 'echo 1 >a.txt' \
		--executor "$waiting; echo 2 >b" --executor "$waiting; echo \$MY_TOKEN >c"
	wait_until printed 2 begun
	wait_until test -e ../cleaning
	kill -STOP "$coordinator"
	touch "$GATE/open"
	wait_until jobs_are RUNNING
	kill -9 "$coordinator"
	touch ../killed
	assert_equal "$(field '.candidates[] | [.verdict, .files[], .roles[].exit] | join(" ")')" \
		$'interrupted a.txt 0\ninterrupted b 0\nout-of-scope c 0'
	git agent audit
}

@test "a job that is cancelled is tried three times, and harms no other candidate" {
	start_run -k 2 --executor 'echo begun; sleep 100' --executor 'touch fine'
	for attempt in 1 2 3; do
		wait_until printed "$attempt" begun
		on_cluster scancel "$(on_cluster squeue -h -t R -o '%i %j' | awk '/-1\.1$/ { print $1 }')"
	done
	wait "$coordinator"
	assert_equal "$(field '[.candidates[].verdict] | join(" ")')" "role-error accepted"
	assert_contains "$(field '.candidates[0].reason')" "lost 3 times"
}

@test "no Slurm, a bad partition and another version on a node each give status 3" {
	mkdir ../bin
	ln -s "$(command -v git)" ../bin
	run -3 env PATH="$PWD/../bin:$TEST_BIN" git agent run --launcher slurm --executor true
	assert_contains "$output" "'srun' is not on PATH"

	echo 'launcher: {kind: slurm, partition: nowhere}' >../bad.yml
	run -3 on_cluster git agent run --trust --config ../bad.yml --executor true
	assert_contains "$output" "invalid partition"

	version=$(git agent --version)
	version=${version##* }
	sed "s/${version//./\\.}\x00/${version//[0-9]/9}\x00/g" "$TEST_BIN/git-agent" >"$TEST_CLUSTER/other"
	chmod +x "$TEST_CLUSTER/other"
	run -3 on_cluster git -c agent.nodeProgram="$TEST_CLUSTER/other" agent run --launcher slurm \
		--executor true
	assert_contains "$output" "has git agent ${version//[0-9]/9}"
}

# Last, as the node stays down.
@test "a node that dies mid-round loses no candidate" {
	export GATE=$TEST_CLUSTER/gate
	mkdir "$GATE"
	start_run -k 4 --env GATE --allow-read "$GATE" \
		--executor 'echo begun; until test -e "$GATE/open"; do sleep 0.1; done; touch $GIT_AGENT_CANDIDATE'
	wait_until printed 4 begun
	lost=$(on_cluster squeue -h -w n2 -o %i)
	[[ $lost ]]
	kill -9 "$(<"$TEST_CLUSTER/n2.pid")"
	for job in $lost; do
		kill -9 "$(pgrep --ns "$(<"$TEST_CLUSTER/ready")" --nslist net -f "^slurmstepd: \[$job\.0\]")"
	done
	on_cluster scontrol update nodename=n2 state=down reason=died
	touch "$GATE/open"
	wait "$coordinator"
	assert_equal "$(field '[.candidates[] | .node + " " + .files[0]] | join(",")')" "n1 1,n1 2,n1 3,n1 4"
}
