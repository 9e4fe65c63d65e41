#!/usr/bin/env bats
# shellcheck disable=SC2016 # much here is for a role's shell

load helpers

setup() {
	isolate
	new_repo
}

# Markdown as a forge would show it, with raw HTML let through.
render() {
	cmark-gfm --unsafe -e table -e autolink -e strikethrough
}

@test "both formats give the verdict, every candidate, the refusals and the diffs" {
	echo 10 >score
	commit_all
	git agent run -q 'lower the score' -k 3 --rounds 2 --schedule rounds --minimize --write score \
		--evaluator 'cat score' --executor 'case $GIT_AGENT_CANDIDATE in
			1) echo $((10 - GIT_AGENT_ROUND)) >score ;; 2) echo 20 >score ;; 3) echo >README ;; esac'
	git agent report -o ../page.html
	for page in "$(git agent report)" "$(<../page.html)"; do
		for text in accepted '10 to 8 (-20.0%)' 'lower is better' no-gain out-of-scope \
			'Refused and warned actions' 'file.write README' 'diff score' -10 +8 +20 "$(field .id)"; do
			assert_contains "$page" "$text"
		done
	done
	assert_equal "$(grep -c '<circle class="good"' ../page.html)" 4
	assert_equal "$(git agent report | grep -oE '^\| [0-9.]+ \| (acc|no-)' | cut -d' ' -f2 | head -2 | xargs)" '2.1 1.1'
	assert_contains "$(git agent report)" '|*        '
}

@test "lineage, time, cost and busy workers are in every format" {
	echo 0 >score
	commit_all
	git agent run -q -k 2 --rounds 2 --schedule rounds --maximize --repeat 1 --evaluator 'cat score' \
		--executor 'echo $GIT_AGENT_ROUND$GIT_AGENT_CANDIDATE >score
			echo "{\"cost_usd\": 0.25}" >"$GIT_AGENT_OUTPUT"' --report ../report.json
	assert_equal "$(jq -c '[(.lineage | map(.built_on)), .cost_unit, (.gains[] | [.id, .score, .cost])]' ../report.json)" \
		'[[null,null,"1.2","1.2"],"USD",["1.2",12,0.5],["2.2",22,1]]'
	jq -e '[.gains[].seconds] == [.candidates[1, 3].ended]' ../report.json
	jq -e '.busy > 0 and (.busy - ([(.rounds, .candidates)[].roles[].seconds] | add) / .seconds / 2 | fabs) < 0.01' ../report.json
	for page in "$(git agent report)" "$(git agent report --format html)"; do
		[[ $page == *'2, busy '*'Score by time'*seconds*'Score by cost'*USD*'Lineage of the result'* ]]
	done
	assert_contains "$(git agent report)" $'| 2.2 | 1.2 | accepted | 22 | 0 |  |\n| 1.2 | base | accepted | 12 | 2 |'
	assert_equal "$(git agent report --format html | grep -c 'class="lineage"')" 4
	assert_contains "$(git agent show)" 'Workers 2, busy '
}

@test "a merge has both its parents, and one that fails is not the run's outcome" {
	search() {
		git agent run -q -k 2 --schedule steady --maximize --repeat 1 --evaluator "$1" \
			--executor 'echo >new$GIT_AGENT_CANDIDATE'
		first=$(field 'first(.candidates[] | select(.verdict == "accepted")).id')
		second=$(field '.candidates[2].from')
	}
	search 'ls | wc -l'
	assert_contains "$(git agent report)" "| 1.3 | $first + $second | accepted |"
	[[ $(git agent show --csv 1.3) == *",1,3,\"$first\","*[0-9]",\"merge\",\"$second\"" ]]
	search 'ls | wc -l; ! ls new1 new2 >&2'
	[[ $(git agent show) == Accepted*failed-gate*'2 candidates in 1 round and 1 merge'* ]]
}

@test "a record of release 0.1, which has no times, is plotted by round" {
	git init -q ../stored
	cd ../stored
	git fast-import --quiet <"$BATS_TEST_DIRNAME/fixtures/ledger-format-1.fi"
	run -0 git agent report
	[[ $output == *'Score by round'*'3 |*'*'Score by cost'*Lineage*Ranking*'+44'* ]]
	refute_contains "$output" busy
	assert_equal "$(git agent report --json | jq -c '[.busy, .gains[-1].seconds, .gains[-1].score]')" '[null,null,44]'
}

@test "a role's text is only ever text" {
	need cmark-gfm
	printf '%s\n' '```' '````' '</pre></details><script>alert(1)</script><img src=x onerror=y>' \
		'@someone fixes #1 closes GH-2 https://forge.invalid/a/b/issues/3 ![a](b) `` | \| `' \
		$'x\r/close' '/merge' '::error::a ##[error]b' $'\e]0;title\a' >evil
	jq -Rs '{summary: .}' evil >said
	commit_all
	run -1 git agent run -q "$(<evil)" --executor 'cp evil "<b>@a #1"; cp said "$GIT_AGENT_OUTPUT"' \
		--evaluator 'cat evil; false'
	tags() { grep -oE '<[a-z][a-z0-9]*' | sort -u | tr -d '<' | xargs; }
	acts=$'@[a-z]|#[0-9]|GH-[0-9]|/issues/|^/|^::|##\\[|[\e\r]'

	assert_contains "$(sed 1,2d evil | render | tags)" script
	assert_equal "$(sed 1,2d evil | grep -cE "$acts")" 5
	assert_equal "$(git agent report | render | tags)" \
		'code details h2 h3 li pre strong summary table tbody td th thead tr ul'
	run -1 grep -E "$acts" <(git agent report)
	assert_equal "$(git agent report --format html | tags)" \
		'b dd details div dl dt h1 h2 html i ins mark meta pre span style summary table td th title tr'
	assert_contains "$(git agent report --format html)" '&#60;script&#62;alert(1)'
}

@test "a large change is cut, and the report says so" {
	git agent run -q big -k 3 --executor 'yes "@a\`\`|\`\`#1 $GIT_AGENT_CANDIDATE" | head -n 60000 >big
		head -c 3000000 /dev/zero >a-large; printf "\0" >a-binary'
	git agent report >../page.md
	(($(wc -c <../page.md) <= 60000))
	for text in 'cut here' 'a-large (new) (too large to show)' 'a-binary (new) (binary)' 'not checked'; do
		grep -qF "$text" ../page.md
	done
}

@test "a change whose lines were not counted is given in files, never as none" {
	git agent run -q -k 2 --executor 'seq 501 | xargs -I@ cp README @' --executor 'echo >>README'
	assert_contains "$(git agent report)" '| 1.1 | outranked |  | 501 files |'
	assert_contains "$(git agent show)" '501 files'
	assert_contains "$(git agent report)" '| 1.2 | accepted |  | +1 -0 |'
}

@test "--json has the keys of Agent Sandbox's report beside the record's" {
	git agent run -q greet --report ../report.json \
		--executor 'echo more >>README; echo "{\"summary\": \"said more\"}" >"$GIT_AGENT_OUTPUT"'
	assert_equal "$(jq -c '[.status, .summary, .files_modified, .errors, .commands_executed]' ../report.json)" \
		'["accepted","said more",["README"],[],[]]'
	jq -j .unified_diff ../report.json | git apply --check
	assert_equal "$(git agent report --json | jq -S .)" "$(jq -S . ../report.json)"
	run -2 git agent report --format pdf
	assert_contains "$output" 'use md or html'
}
