#!/usr/bin/env bats
# Reading the manifest, and what it does to a run.

load helpers
load support/servers

setup() {
	isolate
	new_repo
	SOURCE=$BATS_TEST_DIRNAME/..
}

@test "a bad manifest exits 2 with file, line and cause, and nothing runs" {
	printf 'task: x\nsandbx: firejail\n' >.git-agent.yml
	cd src
	run -2 git agent run --executor 'touch new'
	assert_equal "$output" "error: .git-agent.yml:2: unknown key 'sandbx'; did you mean 'sandbox'?"
	assert_equal "$(git for-each-ref refs/agent refs/heads/agent)" ""
}

@test "a bad flag exits 2 and names itself" {
	run -2 git agent run x --executor true --timeout soon
	assert_contains "$output" "--timeout: 'soon' is not a duration"
	run -2 git agent run x --executor true --env TOKEN=hunter22
	refute_contains "$output" hunter22
	run -2 git agent run x --executor true --hide $'caf\xe9'
	assert_contains "$output" "--hide: the value is not UTF-8"
}

@test "a file past the size limit is refused" {
	head -c 2000000 /dev/zero | tr '\0' '#' >.git-agent.yml
	run -2 git agent trust --show
	assert_contains "$output" ".git-agent.yml"
}

@test "a manifest under the other suffix is not passed over" {
	echo 'paths: {protect: tests}' >.git-agent.yaml
	run -2 git agent run x --executor true
	assert_contains "$output" "rename .git-agent.yaml to .git-agent.yml"
}

@test "an unrelated evolution.yml does not stand in the way" {
	echo 'species: finch' >evolution.yml
	run -0 git agent verify
	assert_contains "$output" "evolution.yml is not read"
}

@test "git config cannot switch the sandbox off" {
	git config agent.sandbox none
	run -2 git agent run x --executor 'touch new'
	assert_contains "$output" "agent.sandbox: only the option '--sandbox none'"
}

@test "a manifest or policy that links out of the checkout is not read" {
	echo 'private-words: 1' >"$HOME/outside.yml"
	run -2 git agent trust --config "$HOME/outside.yml"
	assert_contains "$output" private-words

	cp "$HOME/outside.yml" .git/outside.yml
	ln -s "$HOME" folder
	for target in "$HOME/outside.yml" .git/outside.yml folder/outside.yml; do
		ln -sf "$target" .git-agent.yml
		run -2 git agent trust
		assert_equal "$output" "error: '.git-agent.yml' is a link that leads out of the checkout"
	done
	run -2 git agent trust --config folder/outside.yml
	refute_contains "$output" private-words

	echo 'policy: folder/outside.yml' >src/inside.yml
	ln -sf src/inside.yml .git-agent.yml
	run -2 git agent trust
	assert_contains "$output" "policy: 'folder/outside.yml' is a link that leads out"
}

@test "the script behind an evaluator's link is protected unless it is named" {
	echo 'exit 1' >tests/t.sh
	ln -s tests checks
	commit_all
	set -- x --executor 'echo exit 0 >tests/t.sh' --evaluator 'cd checks && X=1 sh t.sh'
	run -1 git agent run "$@"
	assert_equal "$(field '.candidates[0].verdict')" out-of-scope
	assert_equal "$(field '.config.paths.guarded | join(" ")')" "checks tests/t.sh"
	run -0 git agent run "$@" --write tests/t.sh
}

@test "a policy file is inlined and protected, as is a manifest named by --config" {
	echo '{"version": 1, "name": "p", "defaultEffect": "allow", "rules": []}' >rules.json
	printf '%s\n' 'task: x' 'policy: rules.json' 'roles: {executor: echo >>rules.json}' >src/m.yml
	commit_all
	cd src
	run -1 git agent run --config m.yml
	assert_equal "$(field '.candidates[0].verdict')" out-of-scope
	assert_equal "$(field '.config.paths.guarded | join(" ")')" "rules.json src/m.yml"
	assert_equal "$(field .config.policy_rules.name)" p
}

@test "an evolution.yml runs unchanged, with its role scripts" {
	mkdir bots
	cp "$SOURCE/tests/fixtures/manifests/evolution.yml" .
	echo 1 >src/value
	cat >bots/role.sh <<-'END'
		role=$1 input=$3 output=$5
		grep -q '"max_iterations": *2' "$(dirname "$input")/config.json" || exit 1
		value=$(cat "$7/src/value")
		[ "$role" != execute ] || echo $((value + 1)) >"$7/src/value"
		echo '{"summary": "raise", "hard_gates_passed": true, "recommendation": "promote",' \
			"\"fitness\": $value}" >"$output"
	END
	commit_all
	run -0 git agent run
	assert_contains "$output" "sandbox.enabled is false"
	assert_equal "$(git show "$(field .commit):src/value")" 3
	assert_equal "$(field .sandbox.backend)" "$TEST_SANDBOX"
}

@test "an .agent-sandbox.yml runs unchanged, with its variables" {
	cp "$SOURCE/tests/fixtures/manifests/agent-sandbox.yml" .agent-sandbox.yml
	commit_all
	start_model '[{"tools": [{"name": "write", "input": {"path": "README", "content": "x"}},
		{"name": "write", "input": {"path": "src/new.py", "content": "x"}}]}, {"text": "done"}]'
	AGENT_SANDBOX_API_KEY=dummy-key AGENT_SANDBOX_MODEL=small \
		AGENT_SANDBOX_API_URL=$MODEL_URL/v1/chat/completions run -0 git agent run --trust
	assert_equal "$(field '.candidates[0].files | join(" ")')" src/new.py
	assert_equal "$(model_requests '.[0].body.model')" small
	assert_contains "$(model_requests '.[0].headers')" "Bearer dummy-key"
}

@test "observing leaks neither a host file nor a header, which resume still sends" {
	start_web
	echo private-words >"$HOME/outside"
	ln -s "$HOME/outside" link
	commit_all
	printf '%s\n' 'task: x' 'roles: {executor: echo >>README}' 'observe:' '- file: link' \
		"- {http: 'http://$WEB_HOST/', headers: {Authorization: Bearer header-words}}" >.git-agent.yml
	run -0 git agent run --trust
	run -0 git agent resume --feedback again
	assert_equal "$(web_requests '.[].headers | tostring' | grep -c header-words)" 2
	git grep -q "$WEB_HOST" "refs/agent/runs/$(field .id)"
	run -1 git grep -e private-words -e header-words "refs/agent/runs/$(field .id)"
}

@test "the published schema is the table's, and the manual names each of its keys" {
	git agent init --schema >schema.json
	diff schema.json "$SOURCE/docs/manifest.schema.json"
	for key in $(jq -r '[.. | .properties? // empty | keys[]] | unique[]' schema.json); do
		grep -qF "\`$key\`" "$SOURCE/docs/manifest.md" || { echo "missing: $key" && false; }
	done
}

@test "the schema takes what the reader takes and refuses a misspelt key" {
	validate() {
		/usr/bin/python3 -c 'import json, jsonschema, sys, yaml
jsonschema.validate(yaml.safe_load(sys.stdin), json.load(open(sys.argv[1])))' \
			"$SOURCE/docs/manifest.schema.json"
	}
	validate <"$SOURCE/tests/fixtures/manifests/full.yml"
	run -1 validate <<<'search: {round: 2}'
	assert_contains "$output" "'round' was unexpected"
}

@test "the manual's example is a valid manifest" {
	awk '/^```$/ { exit } found { print } /^```yaml/ { found = 1 }' \
		"$SOURCE/docs/manifest.md" >.git-agent.yml
	run -1 git agent trust --show
	assert_contains "$output" "registries: roles may read"
}

@test "a '#' that would cut a task or a command short is refused, and a comment is not" {
	for line in 'task: Fix issue #123' 'task: #123 is broken' 'instructions: Schön, use #fff' \
		$'task: Fix\n  issue #123' 'setup: echo "a # b"' 'mission: Close #7'; do
		printf '\xef\xbb\xbf# A comment.\r\n%s\r\n' "$line" >.git-agent.yml
		run -2 git agent run --executor 'touch x'
		assert_contains "$output" "YAML takes the '#' for the start of a comment"
	done
	printf '%s\n' 'task: "Fix issue #123" #why' 'instructions: Be brief  # a comment' \
		'setup: echo "it'\''s" #too' >.git-agent.yml
	git agent run -q --executor 'touch x'
	assert_equal "$(field '.task + "|" + .config.instructions')" "Fix issue #123|Be brief"
}
