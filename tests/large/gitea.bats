#!/usr/bin/env bats
# The whole way from a CI job to a reviewer, through a real Gitea.
# shellcheck disable=SC2016 # much here is for a role's shell

load ../helpers
load ../forge

# Gitea refuses to run as root.
gitea_command() {
	((EUID)) || echo setpriv --reuid=nobody --regid=nogroup --clear-groups
	echo env -C "$GITEA" HOME="$GITEA" "$TEST_TOOLS/bin/gitea" -c "$GITEA/app.ini"
}

start_gitea() {
	local port gitea
	port=$(python3.15 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])')
	SERVER=http://127.0.0.1:$port GITEA=$(mktemp -d)
	cat >"$GITEA/app.ini" <<-EOF
		WORK_PATH = $GITEA
		[server]
		HTTP_ADDR = 127.0.0.1
		HTTP_PORT = $port
		ROOT_URL = $SERVER/
		DISABLE_SSH = true
		OFFLINE_MODE = true
		[database]
		DB_TYPE = sqlite3
		[security]
		INSTALL_LOCK = true
		[cron.update_checker]
		ENABLED = false
	EOF
	((EUID)) || chown -R nobody "$GITEA"
	read -rd '' -a gitea < <(gitea_command) || :
	"${gitea[@]}" migrate >/dev/null
	"${gitea[@]}" admin user create --username dev --random-password --email dev@example.invalid \
		--must-change-password=false >/dev/null
	TOKEN=$("${gitea[@]}" admin user generate-access-token -u dev --raw \
		--scopes write:repository,write:user,write:issue)
	"${gitea[@]}" web >"$GITEA/log" 2>&1 3>&- &
	FORGE_PID=$!
	wait_until curl -sf -o /dev/null "$SERVER/api/healthz"
}

# api PATH [BODY]
api() {
	curl -sSf -H "Authorization: token $TOKEN" -H 'Content-Type: application/json' \
		${2:+--data "$2"} "$SERVER/api/v1/$1"
}

# As actions/checkout leaves it: shallow, detached, and with the token in .git/config.
check_out() {
	git init -q "$BATS_TEST_TMPDIR/$1"
	cd "$BATS_TEST_TMPDIR/$1" || return
	git remote add origin "$SERVER/dev/app"
	persist_token "$TOKEN"
	git fetch -q --depth=1 origin main
	git checkout -q --detach FETCH_HEAD
}

setup() {
	isolate
	need "$TEST_TOOLS/bin/gitea" curl
	start_gitea
	new_repo
	api user/repos '{"name": "app", "private": true}' >/dev/null
	api repos/dev/app/issues '{"title": "leave me alone"}' >/dev/null
	persist_token "$TOKEN"
}

teardown() {
	[[ -n ${FORGE_PID:-} ]] || return 0
	kill -9 "$FORGE_PID"
	wait "$FORGE_PID" || :
	rm -rf "$GITEA"
}

@test "a CI job publishes a draft without leaking its token, and a reviewer audits it elsewhere" {
	job=$BATS_TEST_TMPDIR/job encoded=$(printf x-access-token:%s "$TOKEN" | base64 -w0)
	cat >snoop <<-EOF
		git config --list; cat .git/config $job/.git/config
		cat /proc/self/environ /proc/\$PPID/environ | tr '\0' '\n'; exit 0
	EOF
	cat >.git-agent.yml <<-'EOF'
		task: greet
		roles:
		  executor: 'sh snoop >found; echo "{\"summary\": \"fixes #1\"}" >"$GIT_AGENT_OUTPUT"'
		  evaluator: sh snoop && test -s found
	EOF
	commit_all
	git push -q "$SERVER/dev/app" main
	check_out job

	run_action GITEA_ACTIONS=true GITHUB_API_URL="$SERVER/api/v1" INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN"
	branch=$(field .branch) record=$(field .)
	assert_equal "$(action_output pr_url)" "$SERVER/dev/app/pulls/2"
	assert_equal "$(api repos/dev/app/pulls | jq -r '.[] | "\(.draft) \(.title) \(.head.sha)"')" \
		"true WIP: greet $(field .commit)"
	seen=$(git show "$branch:found" && git agent log)
	assert_contains "$seen" GIT_AGENT_TASK=greet
	refute_contains "$seen" "$TOKEN"
	refute_contains "$seen" "$encoded"

	# Again, this time with only the token that the checkout left.
	run -0 git agent publish --forge gitea
	assert_contains "$output" Updated
	assert_equal "$(api repos/dev/app/pulls | jq -r '.[].body')" "$(git agent report)"

	# Unconfined, the same role does find it.
	git agent run -q --sandbox none --executor 'sh snoop >found' --branch unconfined
	assert_contains "$(git show unconfined:found)" "$encoded"

	check_out reviewer
	git agent fetch
	assert_equal "$(field .)" "$record"
	git agent audit --rerun

	git -C "$job" checkout -q "$branch"
	echo altered >"$job/README"
	git -C "$job" commit -q -am altered
	git -C "$job" push -q origin "$branch"
	git agent fetch
	run -1 git agent audit

	# The role's "fixes #1" has not touched the issue, as the same words from a person do.
	references() { api repos/dev/app/issues/1/timeline | jq '[.[]? | select(.type | endswith("_ref"))] | length'; }
	assert_equal "$(references)" 0
	api repos/dev/app/issues/2/comments '{"body": "fixes #1"}' >/dev/null
	assert_equal "$(references)" 1
}
