# A real Gitea on loopback, at $SERVER, with the user "dev", whose token is $TOKEN.
# shellcheck shell=bash

# Gitea refuses to run as root.
gitea_command() {
	((EUID)) || echo setpriv --reuid=nobody --regid=nogroup --clear-groups
	echo env -C "$GITEA" HOME="$GITEA" "$TEST_TOOLS/bin/gitea" -c "$GITEA/app.ini"
}

# add_user NAME: prints the new user's token.
add_user() {
	local gitea
	read -rd '' -a gitea < <(gitea_command) || :
	"${gitea[@]}" admin user create --username "$1" --random-password --email "$1@example.invalid" \
		--must-change-password=false --access-token --access-token-scopes write:repository,write:user,write:issue |
		sed -n 's/^Access token.* //p'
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
		SQLITE_TIMEOUT = 60000
		[security]
		INSTALL_LOCK = true
		[cron.update_checker]
		ENABLED = false
	EOF
	((EUID)) || chown -R nobody "$GITEA"
	read -rd '' -a gitea < <(gitea_command) || :
	"${gitea[@]}" migrate >/dev/null
	TOKEN=$(add_user dev)
	"${gitea[@]}" web >"$GITEA/log" 2>&1 3>&- &
	FORGE_PID=$!
	wait_until curl -sf -o /dev/null "$SERVER/api/healthz"
}

# api PATH [BODY [METHOD]]
api() {
	curl -sSf -H "Authorization: token $TOKEN" -H 'Content-Type: application/json' \
		${2:+--data "$2"} ${3:+--request "$3"} "$SERVER/api/v1/$1"
}

# Gitea takes note of a push a moment after it. Until the first, dev/app has no list of requests.
await_first_push() {
	wait_until api repos/dev/app/pulls >/dev/null 2>&1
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

stop_gitea() {
	[[ -n ${FORGE_PID:-} ]] || return 0
	kill -9 "$FORGE_PID"
	wait "$FORGE_PID" || :
	rm -rf "$GITEA"
}
