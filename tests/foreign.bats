#!/usr/bin/env bats
# Other tools' files give what they give there. docs/manifest.md lists the exceptions.
# shellcheck disable=SC2016 # for the roles' shells

load helpers
load forge

setup() {
	isolate
	new_repo
}

# evolution EXECUTOR EVALUATOR [LINE...]: each script prints its output; $in is its input.
evolution() {
	cat >role.sh <<-EOF
		in=\$3 && exec >"\$5"
		case \$1 in
		planner) echo '{"summary": "'"\$PLAN"'"}' ;;
		strategist) echo '{"stage": "late"}' ;;
		executor) $1 ;;
		evaluator) $2 ;;
		esac
	EOF
	printf '%s\n' 'mission: Grow' "${@:3}" roles: >evolution.yml
	for role in planner executor evaluator strategist; do
		echo "  $role: [sh, role.sh, $role]" >>evolution.yml
	done
	commit_all
}

GROW='echo $GIT_AGENT_CANDIDATE >>src/notes; echo {}'
PASS='"hard_gates_passed": true, "recommendation": "accept"'
ACCEPT="echo '{$PASS}'"

verdicts() {
	field '[.candidates[].verdict] | join(" ")'
}

@test "a fitness orders one round only, and the base is not scored" {
	evolution "$GROW" "echo '{$PASS, \"tokens_used\": 10, \"fitness\": '\$((9 - 3 * GIT_AGENT_ROUND + GIT_AGENT_CANDIDATE))}" \
		'hard_stops: {max_iterations: 2}' 'parallel: {k_branches: 2}'
	git agent run -q
	assert_equal "$(verdicts) $(field '"\(.usage.input_tokens) \(.base_score)"')" \
		'outranked accepted outranked accepted 40 null'
	run -1 git agent run --maximize --rounds 1 -k 1
	assert_equal "$(verdicts) $(field .base_score)" 'no-gain 9'
}

@test "no fitness counts as 1, and the first of equals wins" {
	evolution 'seq $((4 - GIT_AGENT_CANDIDATE)) >src/notes; echo {}' \
		"[ \$GIT_AGENT_CANDIDATE = 1 ] && echo '{$PASS, \"fitness\": 0.9}' || $ACCEPT" \
		'parallel: {k_branches: 3}'
	git agent run -q
	assert_equal "$(verdicts)" 'outranked accepted outranked'
}

@test "an allowed path is a file unless it ends in a slash, and none allows all" {
	evolution "$GROW" "$ACCEPT" 'mutation_scope: {allowed_paths: [src, .]}'
	run -1 git agent run
	assert_equal "$(verdicts)" out-of-scope
	git agent run -q --write src
	sed -i 's/\[src, \.\]/[]/' evolution.yml
	git agent run -q
}

@test "history has the plan's summary or else the reason, and a strategy lasts one round" {
	evolution 'jq -c "[has(\"strategy\"), .history[-1].summary]" $in >>src/notes; echo {}' "$ACCEPT" \
		'hard_stops: {max_iterations: 4}' 'strategist: {enabled: true, every_n_rounds: 2}'
	sed -i 's/^in=/[ $GIT_AGENT_ROUND = 2 ] || PLAN=plan-$GIT_AGENT_ROUND\n&/' role.sh
	commit_all
	git agent run -q
	assert_equal "$(git show "$(field .commit):src/notes" | xargs)" \
		'[false,null] [false,plan-1] [true,the evaluator passed it] [false,plan-3]'
}

@test "an untracked evidence file is read once approved, unless it is hidden or a link" {
	evolution 'jq -c "[.sources[] | .content // .error]" $(jq -r .observation_path $in) >src/notes; echo {}' \
		"$ACCEPT" 'evidence_sources: [{type: file, path: ./metrics}, {type: file, path: link}]'
	printf fresh-words >metrics
	ln -s metrics link
	run -2 git agent run
	assert_contains "$output" 'your untracked file ./metrics'
	git agent run -q --trust
	assert_contains "$(git show "$(field .commit):src/notes")" "[\"fresh-words\",\"cannot read 'link'"
	git agent run -q --trust --hide metrics
	assert_contains "$(git show "$(field .commit):src/notes")" "[\"'metrics' is hidden\""
}

@test "an HTTP source has its size, and its headers as pairs" {
	start_web
	evolution 'jq -c ".sources[0] | [.bytes == (.body | length), (.headers[0] | length)]" \
		$(jq -r .observation_path $in) >src/notes; echo {}' "$ACCEPT" \
		"evidence_sources: [{type: http, url: 'http://$WEB_HOST/'}]"
	git agent run -q --trust
	assert_equal "$(git show "$(field .commit):src/notes")" '[true,2]'
}

@test "with sandbox.enabled, the executor cannot write to /tmp" {
	evolution 'touch /tmp/outside 2>src/notes; echo {}' "$ACCEPT" 'sandbox: {enabled: true}'
	git agent run -q
	assert_contains "$(git show "$(field .commit):src/notes")" 'Read-only file system'
	sed -i 's/enabled: true/enabled: false/' evolution.yml
	git agent run -q
	assert_equal "$(git show "$(field .commit):src/notes")" ''
}

@test "a bundled script is found by PATH, and one outside the checkout needs approval" {
	local install=$BATS_TEST_TMPDIR/install own=$BATS_TEST_TMPDIR/judge.sh
	local roles=$install/lib/python3.15/site-packages/evolution_kernel/roles
	mkdir -p "$install/bin" "$roles"
	install /dev/null "$install/bin/evolution-kernel"
	echo 'echo more >>README; echo {} >"$4"' >"$roles/grow.sh"
	echo "$ACCEPT >\"\$4\"" >"$own"
	printf '%s\n' 'mission: Grow' 'llm: {provider: claude_cli}' \
		"roles: {executor: [sh, 'bundled:grow.sh'], evaluator: [sh, '$own']}" >evolution.yml
	run -2 git agent run
	assert_contains "$output" "no evolution-kernel on PATH has the script 'grow.sh'"
	PATH=$PATH:$install/bin
	run -2 git agent run
	assert_contains "$output" "every role may read $own"
	git agent run -q --trust
	assert_equal "$(verdicts)" accepted
}

@test "an .agent-sandbox.yml: its globs, the history, the base branch and the report's errors" {
	cat >.agent-sandbox.yml <<-'EOF'
		agent_task: {description: Write the log}
		allowed_paths: {read_only: [tests], read_write: [README, 'src/[id].md', tests/]}
		meta: {ignore: '*.md'}
	EOF
	commit_all
	start_forge github
	git fetch -q origin
	git switch -qc feature
	echo feature | tee -a README >>src/a.c
	commit_all second
	git commit -q --allow-empty -m third
	start_model '[{"tools": [{"name": "run", "input": {"command": "git log --format=%s"}},
		{"name": "run", "input": {"command": "git show absent"}},
		{"name": "run", "input": {"command": "ls"}},
		{"name": "read", "input": {"path": "tests/t.sh"}},
		{"name": "write", "input": {"path": "src/[id].md", "content": "x"}}]}, {"text": "done"}]'
	run_action INPUT_LLM_API_KEY=dummy-model-key INPUT_LLM_MODEL=some-model \
		INPUT_LLM_API_URL="$MODEL_URL/v1/chat/completions"
	run jq -r '.commands_executed[0].stdout_excerpt, (.errors[] | split(": ")[0])' "$(action_output report_path)"
	assert_equal "${lines[*]}" 'third second change first command failed (exit 128) run ls read tests/t.sh'
	assert_contains "$(model_requests '.[0].body | tostring')" 'README | 1 +'
	refute_contains "$(model_requests '.[0].body | tostring')" src/a.c
	assert_equal "$(git apply --numstat "$(action_output patch_path)")" $'1\t0\tsrc/[id].md'
}
