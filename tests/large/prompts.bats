#!/usr/bin/env bats
# What we hand to a real agent stays text.
# shellcheck disable=SC2016

load ../helpers
load ../agents

TEXT='/help -x @README $(touch ran) $review'

setup() {
	isolate
	new_repo
	PATH=$PATH:$TEST_TOOLS/bin
	echo xyzzy >README
	mkdir -p .agents/skills/review
	printf '%s\n' --- 'name: review' 'description: Reviews.' --- xyzzy >.agents/skills/review/SKILL.md
	commit_all
}

# sent TEXT: for each call that offers tools, whether it holds that.
sent() {
	model_requests "map(.body | select(.tools | length > 0) | tojson | contains(\"$1\")) | unique | tojson"
}

# stays_text AGENT MODEL [DEFINITION]: as executor and as reviewer. Started plainly, it would not.
stays_text() {
	need "$1"
	script 'say("Fine.\nVERDICT: accept") + {repeat: true}'
	run -1 git agent run --agent "$1" --model "$2" --timeout 3m -- "$TEXT"
	assert_equal "$(field '.candidates[0].verdict')" no-change
	manifest <<<"roles: {evaluator: {agent: $1}}"
	TEXT=$TEXT git agent run task --env TEXT --executor 'echo "$TEXT" >note' --model "$2" --timeout 3m
	assert_equal "$(sent "$TEXT") $(sent xyzzy)" '[true] [false]'
	[[ ${3:-} ]] || return 0
	manifest <<<"agents: {plain: $3}"
	run -1 git agent run "See @README \$review" --agent plain --model "$2" --timeout 3m
	assert_equal "$(sent xyzzy)" '[false,true]'
}

@test "Claude Code" {
	stays_text claude claude-sonnet-5-5 '{run: [claude, --print], provider: anthropic}'
}

@test "Codex" {
	local config='model_provider="g"\n[model_providers.g]\nname="g"\nbase_url="{url}"\nwire_api="responses"'
	PROVIDER=openai stays_text codex gpt-5.4 "$(jq -cn --arg config "$(printf %b "$config")" \
		'{run: ["codex", "exec", "--model={model}"], provider: "openai", files: {".codex/config.toml": $config}}')"
}

@test "Gemini CLI" {
	PROVIDER=gemini stays_text gemini gemini-3.8-flash "$(jq -cn '{provider: "gemini",
		run: ["gemini", "--skip-trust", "--model={model}"],
		files: {".gemini/settings.json": ({security: {auth: {selectedType: "gemini-api-key"}},
			privacy: {usageStatisticsEnabled: false}} | tojson)}}')"
}

@test "opencode" {
	stays_text opencode claude-sonnet-5-5
}
