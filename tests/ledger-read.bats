#!/usr/bin/env bats
# shellcheck disable=SC2016

load helpers
load ledger

setup() { ledger_setup; }
teardown() { ledger_teardown; }

tasks() {
	git agent list --json "$@" | jq -r 'map(.task) | join(" ")'
}

@test "an empty ledger lists nothing, and show says what to do" {
	assert_equal "$(git agent list --json | jq -c .)" '[]'
	run -2 git agent show
	assert_contains "$output" 'no runs yet'
}

@test "list is newest first, and follows what plain git does to the refs" {
	for task in a b c; do accept $task "echo $task >README"; done
	assert_equal "$(tasks)" 'c b a'
	assert_equal "$(tasks -n 2)" 'c b'
	newest=$(field .id)
	git init -q ../copy
	git -C ../copy fetch -q "$REPO" 'refs/agent/*:refs/agent/*'
	git pack-refs --all
	assert_equal "$(tasks)" 'c b a'
	rewrite '.task = "loose"'
	assert_equal "$(tasks)" 'loose b a'
	git update-ref -d "refs/agent/runs/$newest"
	assert_equal "$(tasks)" 'b a'
	git fetch -q ../copy 'refs/agent/*:refs/agent/*'
	assert_equal "$(tasks)" 'c b a'
}

@test "among many refs, loose and packed, list picks what git would" {
	accept greet 'echo hi >README'
	commit=$(git rev-parse "refs/agent/runs/$(field .id)")
	seq -f "create refs/agent/runs/9%03g $commit" 1 2 300 | git update-ref --stdin
	git pack-refs --all
	seq -f "create refs/agent/runs/9%03g $commit" 2 2 300 | git update-ref --stdin
	git tag -a -m peeled v1
	seq -f "create refs/a/%g $(git rev-parse v1)" 300 | git update-ref --stdin
	git pack-refs --all --no-prune
	for n in 1 20 500; do
		assert_equal "$(git agent list --json -n $n | jq -r '.[].id')" \
			"$(git for-each-ref --sort=-refname --count=$n --format='%(refname:strip=3)' refs/agent/runs)"
	done
}

@test "a run is named by its id, its start, its end or its branch" {
	accept one 'echo 1 >README' --branch fix/1.2
	id=$(field .id)
	accept two 'echo 2 >README'
	cd src
	for name in "$id" "${id%-*}" "${id: -6}" fix/1.2; do
		assert_equal "$(field .task "$name")" one
		assert_equal "$(field .id "$name/1.1")" 1.1
	done
	assert_equal "$(field .commit 1.1)" "$(field .commit)"
	git branch -f fix/1.2 "$(git commit-tree -p fix/1.2 -m mine 'main^{tree}')"
	assert_equal "$(field .task fix/1.2)" one
	run -2 git agent show 2
	assert_contains "$output" "$id"
	for name in nothing '' ../../HEAD "$id/9.9"; do
		run -2 git agent show "$name"
	done
}

@test "the summary gives the verdict, the diffstat, the branch and commands that work" {
	run -0 --separate-stderr git agent run greet \
		--executor 'echo hi >README; printf "\0" >blob; mkdir __pycache__; touch __pycache__/x.pyc'
	assert_equal "${lines[0]}" 'Accepted, not evaluated: greet'
	assert_contains "$output" ' README | 2 +-'
	assert_contains "$output" ' blob   | Bin'
	assert_contains "$output" "Branch  $(field .branch)"
	assert_contains "$output" $'Left out of the commit:\n  __pycache__'
	sh -ec "$(grep '^  git agent' <<<"$output")"
	assert_equal "$(cat README)" hi
}

@test "the summary of a failure has the end of the role's output and the hints" {
	run -1 --separate-stderr git agent run greet --executor 'echo hi >README' \
		--evaluator 'seq 100; echo "Temporary failure in name resolution"; exit 1'
	assert_equal "${lines[0]}" 'Rejected by the evaluator: greet'
	assert_contains "$output" '  | 100'
	refute_contains "$output" '  | 50'
	assert_contains "$output" $'\n[sandbox-hint] '
}

@test "show ranks the candidates, and has the score, the spend and what was refused" {
	accept shrink 'echo $((GIT_AGENT_CANDIDATE * 2 % 5)) >n; test $GIT_AGENT_CANDIDATE != 4 || touch tests/x
		echo "{\"cost_usd\": 0.25}" >"$GIT_AGENT_OUTPUT"' \
		-k 4 --minimize --protect tests --evaluator 'cat n 2>/dev/null || echo 4'
	run -0 git agent show
	assert_equal "$(awk '/^  1\./ { printf "%s=%s ", $1, $2 }' <<<"$output")" \
		'1.3=accepted 1.1=outranked 1.2=no-gain 1.4=out-of-scope '
	assert_contains "$output" 'Score   1, from 4 (-75.0%)'
	assert_contains "$output" 'Spent   $1.00'
	assert_contains "$(grep -A1 '^Refused:' <<<"$output")" tests/x
	assert_contains "$(git agent show 1.4)" 'Rejected, out of scope'
}

@test "diff takes git's options, paths and two candidates" {
	accept number 'echo $GIT_AGENT_CANDIDATE >n; echo "int b;" >src/a.c' -k 2
	assert_equal "$(git agent diff)" "$(git diff main "$(field .branch)")"
	assert_equal "$(git agent diff --name-only 1.1 1.2)" n
	assert_equal "$(git agent diff -S 'int b' --name-only 1.2)" src/a.c
	assert_equal "$(cd src && git agent diff --name-only -- a.c)" src/a.c
	assert_equal "$(git agent diff --json | jq -c '.files | map([.path, .status])')" \
		'[["n","added"],["src/a.c","modified"]]'
	run -2 git agent diff --no-such-option
}

@test "log has the roles in their order, of the run or of one candidate" {
	accept talk 'echo "did $GIT_AGENT_CANDIDATE" | tee n' -k 2 --planner 'echo plan' \
		--evaluator 'echo one' --evaluator 'echo two >&2'
	assert_equal "$(git agent log 1.2 | grep -v '^==>' | xargs)" 'plan did 2 one two'
	assert_equal "$(git agent log --json | jq -r '.[4] | [.candidate, .role, .text] | @text')" \
		'["1.2","planner","plan\n"]'
}

@test "log -f follows a live run to its end, and prints each line once" {
	start first talk --planner 'echo plan' --executor "touch n; $(hold first); echo after; $(hold second)" \
		--evaluator 'printf unended'
	assert_equal "$(field .status)" running
	git-agent log -f >"$GATE/followed" 3>&- &
	follower=$!
	STARTED+=("$follower")
	wait_until grep -q 'holding first' "$GATE/followed"
	release first
	wait_until grep -q 'holding second' "$GATE/followed"
	release second
	finish "$follower"
	finish
	assert_equal "$(cat "$GATE/followed")" "$(git agent log)"
}

@test "what roles write can drive neither a terminal nor a CI runner" {
	need script
	cat >"$GATE/role" <<-'EOF'
		printf '\033]0;title\007\n::error::x\n##[error]y\n' | tee "$(printf 'a\033[2Jb')"
		printf '%s' '{"summary": "\u001b]0;title\u0007 ##[error]z"}' >"$GIT_AGENT_OUTPUT"
	EOF
	run -1 git agent run -q $'\e]0;task\a' --executor "$(cat "$GATE/role")" --evaluator 'cat a*b; false'
	git config color.ui never
	git config core.pager cat
	for command in list show 'show 1.1' 'show --json' log 'log --json' 'diff --json' audit; do
		# shellcheck disable=SC2086
		text=$(git agent $command)
		refute_contains "$text" $'\e'
		refute_contains "$text" '##['
		run -1 grep '^ *::' <<<"$text"
	done
	assert_contains "$(git agent diff)" $'\e]0;title'
	assert_contains "$(on_terminal 'git agent diff')" '+\x1b]0;title\x07'
}

@test "colour and the pager follow git's settings" {
	need script
	accept greet 'echo hi >README'
	git config core.pager 'sed s/^/paged:/'
	assert_contains "$(on_terminal 'git agent list')" $'paged:\e['
	refute_contains "$(NO_COLOR=1 on_terminal 'git agent show')" $'\e'
	refute_contains "$(on_terminal 'git -c color.ui=never agent show')" $'\e'
	refute_contains "$(on_terminal 'git --no-pager agent show')" paged:
	refute_contains "$(git agent show)" $'\e'
	assert_contains "$(git -c color.ui=always agent show)" $'\e['
}

@test "a later format is refused by name, hides no other run and can be dropped" {
	accept old 'echo hi >README'
	rewrite '.format = 2 | .id = "30000101-later"'
	run -3 git agent show
	assert_contains "$output" 'format 2'
	assert_equal "$(git agent list --json | jq -c 'map(.status)')" '["unreadable","accepted"]'
	git agent drop later
	assert_equal "$(tasks)" old
}

@test "a record whose names could be taken for options is refused" {
	accept greet 'echo hi >README'
	id=$(field .id)
	good=$(git rev-parse "refs/agent/runs/$id")
	for key in .base .commit .branch '.candidates[0].commit' '.candidates[0].id'; do
		rewrite "$key = \"--output=$GATE/written\"" "$id"
		run -3 git agent diff
		assert_contains "$output" 'the record is damaged'
		git update-ref "refs/agent/runs/$id" "$good"
	done
	test ! -e "$GATE/written"
}

# The fixture is never made anew: every later version must open it as it is.
@test "a forged change of a billion paths is refused at the limit" {
	accept edit 'touch x'
	entry="100644 blob $(git rev-parse HEAD:README)"
	for _ in 1 2 3; do
		tree=$(seq 1000 | sed "s/^/$entry\t/" | git mktree)
		entry="040000 tree $tree"
	done
	assert_equal "$(git ls-tree -r "$tree" | head -n 2000001 | wc -l)" 2000001
	bomb=$(git commit-tree -p HEAD -m bomb -m "Agent-Run: $(field .id)" "$tree")
	rewrite ".commit = \"$bomb\" | .candidates[0].commit = \"$bomb\""
	run -0 git agent show
	assert_contains "$output" "limit of 2,000,000 paths"
	run -3 git agent apply
	assert_contains "$output" "limit of 2,000,000 paths"
}

@test "a ledger of format 1 can be read, audited, applied and resumed" {
	git init -q ../stored
	cd ../stored
	git fast-import --quiet <"$BATS_TEST_DIRNAME/fixtures/ledger-format-1.fi"
	git reset -q --hard
	assert_equal "$(git agent list --json | jq -c 'map([.status, .score, .candidates])')" '[["accepted",44,9]]'
	assert_contains "$(git agent show)" 'Score   44, from 50'
	assert_contains "$(git agent show 1.3)" 'out of scope'
	assert_contains "$(git agent log 2.1)" 'trying 47'
	assert_contains "$(git agent diff)" +44
	git agent report --format md | grep -q 'make the number smaller'
	git agent audit --rerun
	git agent apply
	git agent resume -q --rounds 1
	assert_equal "$(cat number) $(field .score)" '44 42'
}

@test "a file that is too large to compare gets no made-up count of lines" {
	accept count 'seq 300000 >large; echo hi >README'
	assert_contains "$(git agent show)" 'large  | Bin'
	assert_contains "$(git agent show)" '2 files changed, 1 insertion(+), 1 deletion(-)'
	assert_equal "$(git agent diff --json | jq -c '.files | map(.insertions)')" '[1,null]'
}

@test "docs/ledger.md names every key of a real record" {
	cat >../all.yml <<-'EOF'
		setup: "true"
		roles:
		  planner: "true"
		  executor: ['echo $((9 - GIT_AGENT_ROUND)) >n; mkdir __pycache__; touch __pycache__/a', no-such-program]
		  evaluator: cat n || echo 9
		  strategist: echo '{}' >$GIT_AGENT_OUTPUT
		  goal_evaluator: curl -s http://refused.invalid; false
		network: allowed.invalid
		search: {branches: 2, rounds: 2, goal: minimize, repeat: 2}
	EOF
	git agent run -q lower --config ../all.yml --trust
	page=$(sed -n '/^## The record/,/^## Refs/p' "$BATS_TEST_DIRNAME/../docs/ledger.md" | grep -o '`[^`]*`')
	keys=$(field 'del(.config) | [paths[] | strings] | unique[]')
	assert_contains "$keys" goal_reached
	assert_equal "$(grep -vxFf <(grep -o '[a-z_]\+' <<<"$page") <<<"$keys")" ''
}

@test "log -f, list and audit are right across a checkpoint within a round" {
	start slow try -k 2 -j 2 --executor 'echo early; echo 1 >n' --executor "$(hold slow); echo late; echo 2 >n"
	git agent log -f >../followed 3>&- &
	follower=$!
	wait_until eval '[[ $(git for-each-ref refs/agent/runs) ]]'
	assert_equal "$(git agent list --json | jq -c 'map([.status, .live])')" '[["running",true]]'
	run -2 git agent audit
	release slow
	finish
	wait "$follower"
	assert_equal "$(grep '^[a-z]' ../followed | sort | xargs)" 'early holding slow late'
	git agent audit
}

@test "keys and words of a later version are shown, and kept when the run goes on" {
	accept greet 'echo more >>README' -k 2
	rewrite '.novel = {a: [1]} | .usage.cached = 7 | .rounds[0].lane = 2 |
		.candidates[1] += {verdict: "doubtful", proof: "p"} | .candidates[0].roles[0].private = true'
	assert_equal "$(git agent show --json | jq -c .)" "$(git show "refs/agent/runs/$(field .id):run.json" | jq -c .)"
	git agent resume -q
	assert_equal "$(field '[.novel, .usage.cached, .rounds[0].lane, (.candidates | length),
		.candidates[1].verdict, .candidates[1].proof, .candidates[0].roles[0].private] | tostring')" \
		'[{"a":[1]},7,2,4,"doubtful","p",true]'
}
