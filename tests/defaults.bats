#!/usr/bin/env bats
# The user's config file, and what a role may take of the user's own.
# shellcheck disable=SC2016

load helpers
load agents

setup() {
	isolate
	new_repo
	mkdir -p ~/.config/git-agent
	CONFIG=~/.config/git-agent/config.yml
}

@test "the user's config needs no trust, and lies below the manifest and the flags" {
	printf '%s\r\n' '# mine' 'roles: {executor: echo $WORD >said}' 'host: {env: [WORD]}' \
		'limits: {timeout: 9m, turns: 9}' >"$CONFIG"
	WORD=hi git agent run
	assert_equal "$(kept said)" hi
	echo 'limits: {timeout: 5m, turns: 5}' >.git-agent.yml
	git agent run --timeout 1m
	assert_equal "$(field '.config.limits | [.timeout, .turns] | tojson')" '[60,5]'
}

@test "its grants serve a manifest's commands only once those are approved" {
	echo 'roles: {evaluator: test "$WORD" = hi}' >.git-agent.yml
	run -1 git agent run --executor 'touch a'
	echo 'host: {env: [WORD]}' >"$CONFIG"
	export WORD=hi
	run -2 git agent run --executor 'touch a'
	assert_contains "$output" 'roles.evaluator: what your config.yml grants goes to'
	git agent run --executor 'touch a' --evaluator true
	git agent trust
	git agent run --executor 'touch a'
	echo 'setup: echo $WORD' >>.git-agent.yml
	run -2 git agent run --executor 'touch a'
}

@test "a grant to the user's own role does not pass to the manifest's" {
	echo 'roles: {executor: {run: touch a, network: [a.invalid]}}' >"$CONFIG"
	echo 'roles: {executor: {run: touch b, network: [a.invalid]}}' >.git-agent.yml
	run -2 git agent run
}

@test "a manifest that raises one of the user's limits needs trust" {
	echo 'limits: {tokens: 1000, memory: 200M}' >"$CONFIG"
	echo 'limits: {tokens: 10}' >.git-agent.yml
	git agent run --executor 'touch a'
	echo 'limits: {tokens: 2000}' >.git-agent.yml
	run -2 git agent run --executor 'touch a'
	assert_contains "$output" 'limits.tokens: the limit in your config.yml is raised to 2000'
}

@test "the user's key for one provider does not go to another that a manifest names" {
	echo 'llm: {provider: anthropic, key_env: WORK_KEY}' >"$CONFIG"
	git agent run --executor 'touch a'
	assert_equal "$(field .config.llm.key_env)" WORK_KEY
	echo 'llm: {provider: openai}' >.git-agent.yml
	git agent run --executor 'touch a'
	assert_equal "$(field .config.llm.key_env)" null
}

@test "a mistake in the config is named with its file and line" {
	printf '%s\n' '' 'limits: {timout: 1m}' >"$CONFIG"
	run -2 git agent run --executor true
	assert_contains "$output" "$CONFIG:2"
	echo '# nothing yet' >"$CONFIG"
	git agent run --executor 'touch a'
	mv "$CONFIG" "${CONFIG%yml}yaml"
	run -2 git agent run --executor true
}

@test "args reach the agent as they are, also when a flag names it" {
	script
	cat >"$CONFIG" <<-'EOF'
		agents: {mine: {run: 'printf "%s|" "$@" >args'}}
		roles: {executor: {agent: mine, args: ["a b", "$(c)", "{model}"]}}
	EOF
	git agent run task --agent mine
	assert_equal "$(kept args)" 'a b|$(c)|{model}|'
}

@test "personal is a grant, and goes only with an agent" {
	echo 'roles: {executor: {agent: claude, personal: true}}' >.git-agent.yml
	run -2 git agent run task
	assert_contains "$output" 'may read your own instructions'
	echo 'roles: {executor: {run: x, personal: true}}' >.git-agent.yml
	run -2 git agent run task
	assert_contains "$output" "go only with 'agent'"
}
