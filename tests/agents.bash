# For the tests of agents: scripts for the model, and what it was sent.
# shellcheck shell=bash

load "${BASH_SOURCE[0]%/*}/support/servers"

REAL_KEY=sk-real-0123456789abcdef

# script STEP...: starts a model, and points the variables of $PROVIDER (anthropic) to it.
# A step is a jq expression; call(NAME; INPUT) is a tool call and say(TEXT) an answer.
# The aside is for Gemini CLI, which first asks a small model how hard the task is.
# Set NO_TOOLS for an agent whose every request would be taken for that.
script() {
	local IFS=,
	start_model "$(jq -n --arg key "$REAL_KEY" "
		def call(\$name; \$input): {tools: [{\$name, \$input}]};
		def say(\$text): {\$text};
		{\$key, aside: say({complexity_score: 1, complexity_reasoning: \"\"} | tojson), steps: [$*]}
		${NO_TOOLS:+| del(.aside)}")"
	case ${PROVIDER:-anthropic} in
	anthropic) export ANTHROPIC_API_KEY=$REAL_KEY ANTHROPIC_BASE_URL=$MODEL_URL ;;
	openai) export OPENAI_API_KEY=$REAL_KEY OPENAI_BASE_URL=$MODEL_URL/v1 ;;
	gemini) export GEMINI_API_KEY=$REAL_KEY GOOGLE_GEMINI_BASE_URL=$MODEL_URL ;;
	esac
}

# Commits stdin as the manifest, and approves it if it is valid.
manifest() {
	cat >.git-agent.yml
	commit_all manifest
	git agent trust &>/dev/null || :
}

# result N: what the Nth tool call gave the model, from 0, over Anthropic's API.
result() {
	model_requests "[last.body.messages[].content | arrays[] | select(.tool_use_id)][$1].content"
}

# prompt N: the first message of the Nth request, from 0, over Anthropic's API.
prompt() {
	model_requests ".[$1].body.messages[0].content | if type == \"array\" then .[0].text else . end"
}

# The effect of each of the built-in agent's calls.
effects() {
	field '[.candidates[0].actions[] | select(.description) | .effect] | join(" ")'
}

# kept PATH: a file as the first candidate left it.
kept() {
	git show "$(field '.candidates[0].commit'):$1"
}

# checks FILTER: of each agent in doctor's report, which is in $output.
checks() {
	jq -r ".checks[] | select(.id | startswith(\"agent-\")) | $1" <<<"${output:?}"
}
