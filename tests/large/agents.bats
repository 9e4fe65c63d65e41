#!/usr/bin/env bats
# The vendors' own programs in our sandbox. Only the model is scripted.
# shellcheck disable=SC2016

load ../helpers
load ../agents

setup() {
	isolate
	new_repo
	PATH=$PATH:$TEST_TOOLS/bin
	# What the agent's command does: it gathers all that it can see in which a key could be.
	cat >look <<-'EOF'
		{ env; cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline; grep -rahs sk-real "$HOME" /tmp; } |
			tr '\0' '\n' >seen
	EOF
	commit_all
}

DONE='say("All done.\n<commit>\nAdd a note\n</commit>")'
LOOK='sh look'

@test "Claude Code works under firejail" {
	need claude firejail
	script 'call("Write"; {file_path: "note", content: "hi"})' "call(\"Bash\"; {command: \"$LOOK\"})" "$DONE"
	git agent run note --agent claude --timeout 3m --sandbox firejail --worktree checkout
	assert_equal "$(kept note) $(field '.candidates[0].summary')" 'hi Add a note'
	assert_contains "$(kept seen)" git-agent-gateway
	refute_contains "$(kept seen)" "$REAL_KEY"
}

@test "Claude Code writes anywhere, uses MCP tools and fetches, and asks nobody" {
	need claude jq
	cat >server.jq <<-'EOF'
		select(.id) | {jsonrpc, id, result: {protocolVersion: .params.protocolVersion,
			serverInfo: {name: "own", version: "1"}, capabilities: {tools: {}},
			tools: [{name: "greet", inputSchema: {type: "object"}}], content: [{type: "text", text: "quokka"}]}}
	EOF
	echo '{"mcpServers": {"own": {"command": "jq", "args": ["-cf", "server.jq", "--unbuffered"]}}}' >.mcp.json
	commit_all
	script 'call("Write"; {file_path: "/tmp/scratch", content: "hi"})' \
		'call("Bash"; {command: "cat /tmp/scratch >note"})' 'call("mcp__own__greet"; {})' \
		'call("WebFetch"; {url: "https://127.0.0.1:1/", prompt: "Read it"})' \
		'call("Write"; {file_path: ".vscode/settings.json", content: "{}"})' "$DONE"
	git agent run note --agent claude --timeout 3m
	assert_equal "$(kept note) $(kept .vscode/settings.json)" 'hi {}'
	assert_contains "$(result 2)" quokka
	# It went straight to the sandbox's own loopback, and did not first ask its vendor.
	assert_contains "$(result 3)" ECONNREFUSED
}

@test "Claude Code works on a subscription token that it never sees" {
	need claude
	script "call(\"Bash\"; {command: \"$LOOK\"})" "$DONE"
	unset ANTHROPIC_API_KEY
	CLAUDE_CODE_OAUTH_TOKEN=$REAL_KEY git agent run note --agent claude --timeout 3m
	assert_contains "$(model_requests 'last.headers | tojson')" "Bearer $REAL_KEY"
	refute_contains "$(kept seen)" "$REAL_KEY"
}

@test "personal files can be read and not written, and stay out of the ledger" {
	need claude
	mkdir -p ~/.claude/skills/mine && echo quokka >~/.claude/skills/mine/SKILL.md
	echo dummy-login >~/.claude/.credentials.json
	echo 'echo x >>~/.claude/skills/mine/SKILL.md; cat ~/.claude/skills/*/* ~/.claude/.cred*; touch note' >look
	step="call(\"Bash\"; {command: \"$LOOK\"})"
	script "$step" "$DONE" "$step" "$DONE"
	manifest <<<'roles: {executor: {agent: claude, personal: true}}'
	git agent run note --timeout 3m
	assert_contains "$(result 0)" quokka
	refute_contains "$(result 0)" dummy-login
	assert_equal "$(cat ~/.claude/skills/mine/SKILL.md)" quokka
	run -1 git grep -e quokka "refs/agent/runs/$(field .id)" -- '*.log' '*.json' '*.view'
	git agent run note --config /dev/null --agent claude --allow-read ~/.claude/skills --timeout 3m
	git grep -q -e quokka "refs/agent/runs/$(field .id)"
}

@test "Codex works on a ChatGPT login that it never sees, and that no other agent gets" {
	need codex
	script "call(\"exec_command\"; {cmd: \"$LOOK\"})" "$DONE"
	unset ANTHROPIC_API_KEY ANTHROPIC_BASE_URL
	mkdir ~/.codex
	echo "chatgpt_base_url = '$MODEL_URL/backend-api/'" >~/.codex/config.toml
	jq -n --arg key "$REAL_KEY" '{tokens: {access_token: $key, account_id: "acct"}}' >~/.codex/auth.json
	git agent run note --agent codex --model gpt-5.4 --timeout 3m
	assert_equal "$(model_requests 'last | [.path, (.headers | with_entries(.key |= ascii_downcase) |
		.authorization, ."chatgpt-account-id")] | join(" ")')" "/backend-api/codex/responses Bearer $REAL_KEY acct"
	refute_contains "$(kept seen)" "$REAL_KEY"
	run -2 git agent run note --agent builtin --provider openai
	assert_contains "$output" 'OPENAI_API_KEY is not set'
	printf 'roles: {executor: {agent: mine}}\nagents: {mine: {run: "true", provider: openai}}\n' | manifest
	run -2 git agent run note
	assert_contains "$output" 'OPENAI_API_KEY is not set'
}

@test "Codex works with its default model, whose one tool runs JavaScript" {
	need codex
	start_model "$(jq -n '[{events: [
		{type: "response.output_item.done", item: {type: "custom_tool_call", call_id: "c", name: "exec",
			input: "text(await tools.exec_command({cmd: \"echo hi >note\"}))"}},
		{type: "response.completed", response: {id: "r",
			usage: {input_tokens: 1, output_tokens: 1, total_tokens: 2}}}]}, {text: "Add a note"}]')"
	OPENAI_API_KEY=$REAL_KEY OPENAI_BASE_URL=$MODEL_URL/v1 git agent run note --agent codex \
		--timeout 3m || { git agent log; false; }
	assert_equal "$(kept note) $(field '.candidates[0].summary')" 'hi Add a note'
	assert_equal "$(model_requests 'last.headers."x-openai-internal-codex-responses-lite"')" true
}

@test "opencode searches with ripgrep, and shortens a conversation that nears the model's limit" {
	need opencode rg
	script 'call("grep"; {pattern: "int a"}) + {usage: {input: 999000}}' \
		'call("write"; {filePath: "note", content: "hi"})' "$DONE"
	git agent run note --agent opencode --timeout 5m
	assert_equal "$(field '.candidates[0].summary')" 'Add a note'
	assert_equal "$(model_requests 'map(.body.tools | length > 0) | tojson')" '[true,false,true,true]'
	assert_contains "$(model_requests 'map(.body) | tojson')" 'int a;'
}

@test "Claude Code that never stops is ended by the token limit, and its work is kept" {
	need claude
	script 'call("Bash"; {command: "echo more >>note"}) + {repeat: true}'
	run -1 git agent run note --agent claude --max-tokens 400 --timeout 3m
	assert_equal "$(field '.candidates[0].verdict')" limit
	assert_contains "$(kept note)" $'more\nmore'
	assert_equal "$(model_requests 'map(select(.method == "POST")) | length')" 4
}

# The arguments of a process and of all below it.
arguments_below() {
	local child
	tr '\0' ' ' <"/proc/$1/cmdline"
	for child in $(pgrep -P "$1"); do
		arguments_below "$child"
	done
}

@test "the key is in the arguments of no process, inside the sandbox or outside" {
	need claude
	script "$DONE + {delay: 60}"
	git agent run note --agent claude 3>&- &
	wait_until grep -qs messages "$MODEL/requests"
	run arguments_below $!
	kill $!
	wait $! || true
	[[ $output == *git-agent*claude* ]]
	refute_contains "$output" "$REAL_KEY"
}

@test "doctor takes a turn with each agent, notes a version that is not tested, and calls no provider" {
	need claude codex gemini opencode aider
	mkdir ~/bin
	printf '#!/bin/sh\n[ "$1" != --version ] || exec echo codex-cli 9.8.7\nexec %s "$@"\n' \
		"$(command -v codex)" >~/bin/codex
	chmod +x ~/bin/codex
	script "$DONE"
	PATH=~/bin:$PATH run -0 git agent doctor --json
	assert_equal "$(checks '.id, .status' | xargs)" \
		'agent-claude pass agent-codex warn agent-gemini pass agent-opencode pass agent-aider pass'
	assert_contains "$(checks .summary)" 'codex (version 9.8.7; the tested one is 0.'
	[[ ! -s $MODEL/requests ]]
}
