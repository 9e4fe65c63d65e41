# Test servers on loopback. Each ends by itself when the test does.
# shellcheck shell=bash disable=SC2034

SERVERS_SOURCE=${BASH_SOURCE[0]%/*}

# start_server PROGRAM FOLDER [ARGUMENT...]: sets SERVER_PORT.
start_server() {
	local owner=$BASHPID
	mkdir -p "$2"
	read -r SERVER_PORT < <(SERVE_FOR=$owner exec python3.15 -BS "$SERVERS_SOURCE/$1" "${@:2}" \
		2>"$2/errors" </dev/null 3>&- 4>&-) || {
		cat "$2/errors" >&2
		return 1
	}
}

# start_model [SCRIPT]: the script, or else stdin, is as in model-server.py.
# Sets MODEL_URL (add /v1 for OpenAI's APIs), MODEL_PORT and MODEL, the server's folder.
start_model() {
	MODEL=$(mktemp -d "$BATS_TEST_TMPDIR/model.XXXXXX")
	printf '%s' "${1:-$(cat)}" >"$MODEL/script.json"
	start_server "${MODEL_SERVER:-model-server.py}" "$MODEL" || return
	MODEL_PORT=$SERVER_PORT MODEL_URL=http://127.0.0.1:$SERVER_PORT
}

# model_requests FILTER: jq over the array of requests that the model got.
model_requests() {
	jq -rs "$1" "$MODEL/requests"
}

# start_web [CERTIFICATE_AND_KEY]: sets WEB_HOST (with the port), WEB_PORT and WEB, its folder.
start_web() {
	WEB=$(mktemp -d "$BATS_TEST_TMPDIR/web.XXXXXX")
	start_server web-server.py "$WEB" "$@" || return
	WEB_PORT=$SERVER_PORT WEB_HOST=127.0.0.1:$SERVER_PORT
}

web_requests() {
	jq -rs "$1" "$WEB/requests"
}

# The same over TLS. The certificate, for 127.0.0.1, is ca.pem in the current folder.
start_tls_web() {
	local key=$BATS_TEST_TMPDIR/key.pem
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN=test \
		-addext subjectAltName=IP:127.0.0.1 -keyout "$key" -out ca.pem 2>/dev/null
	cat ca.pem >>"$key"
	start_web "$key"
}
