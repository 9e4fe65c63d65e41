#!/usr/bin/env bats
# Hosts whose requests the proxy reads: registries, and rules with methods or a token.
# shellcheck disable=SC2016

load helpers
load worktree
load registry
load support/servers

setup() {
	isolate
	new_repo
	need curl
	# Only the system's own programs, as each package manager is asked for its default.
	mkdir ~/bin && ln -s "$(command -v python3.15)" ~/bin/
	printf '#!/bin/sh\nexit 1\n' | tee ~/bin/{python3,npm,corepack} >/dev/null && chmod +x ~/bin/{python3,npm,corepack}
	PATH=$TEST_BIN:~/bin:/usr/bin:/bin
	stay_on_loopback
	start_registry
	use_for_npm
}

STATUS='curl -s -o /dev/null -w "%{http_code} "'

rule() {
	echo "network: [$1]" >.git-agent.yml
	export SSL_CERT_FILE=~/company/ca.pem
}

@test "a role reads a private registry, cannot write to it, and never has the token" {
	run -0 look "curl -sS $REGISTRY/npm/dep; cat ~/.npmrc; env; curl -si --compressed $REGISTRY/npm/echo
		for method in PUT POST DELETE; do $STATUS -X \$method -d x $REGISTRY/npm/dep; done
		$STATUS -H 'X-HTTP-Method-Override: DELETE' $REGISTRY/npm/dep" --registries
	assert_contains "$output" dist-tags
	assert_contains "$output" "Authorization: Bearer [secret]"
	assert_contains "$output" "403 403 403 200"
	refute_contains "$output" "$TOKEN"
	refute_contains "$output" session=
	assert_equal "$(registry_requests 'map(.method + (.headers["x-http-method-override"] // "")) | unique[]')" GET
	assert_equal "$(look "$STATUS $REGISTRY/npm/dep || :")" "000 "
	assert_contains "$(curl -s --noproxy '*' --compressed --cacert ~/company/ca.pem -H "Authorization: Bearer $TOKEN" "$REGISTRY/npm/echo")" "$TOKEN"
}

@test "the token goes only below the registry's path, and follows no redirect" {
	first=$REGISTRY_FOLDER npm=$REGISTRY/npm
	start_registry 127.0.0.3
	look "for path in ../pypi/ %2e%2e/pypi/ ..%2fpypi/ -/npm/v1/tokens ../npm-other/; do
		$STATUS --path-as-is $npm/\$path; done; $STATUS ${npm}-other/" --registries >out
	assert_equal "$(cat out)" "401 401 401 401 401 401 "
	assert_equal "$(jq -rs 'map(.headers.authorization) | unique[]' "$first/requests")" null

	moved="curl -sS '$npm/moved?https://$REGISTRY_HOST/open/npm/dep'"
	assert_contains "$(look "$moved" --registries)" "a private or local address"
	assert_contains "$(look "$moved" --registries --allow-domain "$REGISTRY_HOST")" dist-tags
	assert_equal "$(registry_requests 'map(.headers.authorization)[]')" null
}

@test "a registry with a bad certificate, or one that is down, is named and never used" {
	sed -i /cafile/d ~/.npmrc
	run -3 git agent run --registries --setup "curl -fsS $REGISTRY/npm/dep" --executor true
	assert_contains "$output" "cannot reach $REGISTRY_HOST"
	assert_contains "$output" certificate
	assert_equal "$(registry_requests length)" 0

	port=$(python3.15 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.2", 0)); print(s.getsockname()[1])')
	echo "registry=https://127.0.0.2:$port/" >~/.npmrc
	run -1 git agent run --registries --executor "curl -fsS https://127.0.0.2:$port/dep"
	assert_contains "$(field '.candidates[0].reason')" "cannot reach 127.0.0.2:$port"
}

@test "a registry on the user's own loopback is at the same address inside, as guarded" {
	start_registry 127.0.0.1
	use_for_npm
	assert_equal "$(look "$STATUS $REGISTRY/npm/dep; $STATUS -X PUT $REGISTRY/npm/dep" --registries)" "200 403 "
}

@test "a settings file that cannot be understood is named" {
	mkdir ~/.cargo && echo '[registries' >~/.cargo/config.toml
	run ! git agent run --registries --executor true
	assert_contains "$output" ".cargo/config.toml: line 1 is not valid TOML"
}

@test "a rule can name methods and a token, and needs trust" {
	rule "{host: '$REGISTRY_HOST', methods: [GET, PUT], token_env: API_TOKEN}"
	run -2 git agent run --executor true
	assert_contains "$output" API_TOKEN
	git agent trust
	run -2 git agent run --executor true
	assert_contains "$output" "API_TOKEN must be set"
	export API_TOKEN=$TOKEN
	run -0 look "url=$REGISTRY/npm/dep; $STATUS -I \$url; head -c 3000000 /dev/zero | $STATUS -T - \$url
		$STATUS -X DELETE \$url; env | grep -c $TOKEN || :"
	assert_equal "$output" "200 200 403 0"
	assert_equal "$(registry_requests 'map("\(.method) \(.body)") | join(",")')" "HEAD 0,PUT 3000000"

	rule "{host: '*', token_env: API_TOKEN}"
	run -2 git agent trust
	assert_contains "$output" "a token needs a host that is named in full"
}

@test "a company's authority in the home folder is trusted inside, without its neighbours" {
	cat "$BATS_TEST_TMPDIR/ca.key" >>~/company/ca.pem
	script="$STATUS https://$REGISTRY_HOST/open/npm/dep; cat \$SSL_CERT_FILE ~/company/* 2>&1 | grep -c PRIVATE || :"
	assert_equal "$(SSL_CERT_FILE=~/company/ca.pem look "$script" --allow-domain "$REGISTRY_HOST")" "200 0"
	assert_equal "$(look "$STATUS https://$REGISTRY_HOST/ || :" --allow-domain "$REGISTRY_HOST")" "000 "
}

@test "a candidate's set-up may only read, and has credentials only with registries" {
	echo "$STATUS -X PUT $REGISTRY/npm/dep >got; $STATUS $REGISTRY/npm/dep >>got" >setup.sh
	commit_all
	rule "'$REGISTRY_HOST'"
	got() {
		git agent run -q --trust --setup 'sh setup.sh' --allow-check setup.sh --executor 'echo true >>setup.sh' \
			--evaluator 'echo "got $(cat got)"' "$@" >/dev/null
		echo "$(look 'cat got' --trust --setup 'sh setup.sh' "$@")/ $(git agent log | sed -n 's/^got //p')"
	}
	assert_equal "$(got)" "401 401 / 403 401 "
	assert_equal "$(got --registries)" "401 200 / 403 200 "
}

@test "a set-up that keeps asking for a refused host is told so at once, and is not left to time out" {
	run -3 git agent run --timeout 50s --executor true \
		--setup 'until curl -fs https://packages.example.com/; do sleep 0.1; done'
	assert_contains "$output" "setup: packages.example.com is not an allowed domain"
	assert_contains "$output" "cannot go on: packages.example.com is not an allowed domain; add it to network (--allow-domain"
	refute_contains "$output" "still running"
	git agent run -q --executor 'touch x' --setup 'curl -fs https://usage.example.com/ || touch optional'
}
