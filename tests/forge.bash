# What the tests of publishing share.
# shellcheck shell=bash

load "${BASH_SOURCE[0]%/*}/support/servers"

TOKEN='dummy-forge-token'

accepted_run() {
	git agent run -q "${1:-greet}" --executor 'echo more >>README' "${@:2}" >/dev/null
}

# start_forge github|gitlab: serves the current repository's main from $FORGE at $SERVER, as origin.
start_forge() {
	FORGE=$BATS_TEST_TMPDIR/forge
	git clone -q --bare --template= . "$FORGE/team/app.git"
	start_server forge-server.py "$FORGE" "$1" "$TOKEN"
	SERVER=http://127.0.0.1:$SERVER_PORT
	git remote add origin "$SERVER/team/app.git"
}

# What actions/checkout leaves in .git/config.
persist_token() {
	git config "http.$SERVER/.extraheader" \
		"AUTHORIZATION: basic $(printf x-access-token:%s "$1" | base64 -w0)"
}

pulls() {
	jq -r "$1" "$FORGE/pulls.json"
}

# run_action [NAME=VALUE...]: the Action's script, as a runner starts it.
run_action() {
	: >~/outputs
	env GITHUB_ACTIONS=true GITHUB_SERVER_URL="$SERVER" RUNNER_TEMP="$BATS_TEST_TMPDIR" \
		GITHUB_OUTPUT="$HOME/outputs" GITHUB_STEP_SUMMARY="$HOME/summary" "$@" \
		"${BATS_TEST_DIRNAME%/large}/../contrib/action/run"
}

action_output() {
	sed -n "/^$1<</{n;p}" ~/outputs
}

# on_forge github|gitlab: start_forge, with its token in the environment.
on_forge() {
	start_forge "$1"
	# shellcheck disable=SC2034
	PROJECT=$SERVER/team/app.git
	case $1 in
	github) export GH_HOST=$SERVER GH_ENTERPRISE_TOKEN=$TOKEN ;;
	gitlab) export CI_SERVER_URL=$SERVER CI_API_V4_URL=$SERVER/api/v4 GITLAB_TOKEN=$TOKEN ;;
	esac
}

edit_pulls() {
	pulls "$@" >"$FORGE/edited"
	mv "$FORGE/edited" "$FORGE/pulls.json"
}

# comment JSON: see forge-server.py.
comment() {
	echo "$1" >>"$FORGE/comments"
	jq -s . "$FORGE/comments" >"$FORGE/comments.json"
}

# The report in a request's body, which is on stdin.
our_part() {
	sed -n '/^<!-- git agent: it/,$p' | sed '1,2d;$d'
}
