# A private registry on loopback, behind a company's own certificate authority.
# shellcheck shell=bash disable=SC2034

TOKEN=dummy-registry-token

# The authority is ~/company/ca.pem, and the servers' certificate and key $BATS_TEST_TMPDIR/server.pem.
make_authority() {
	local new=(openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2)
	mkdir -p ~/company
	(
		cd "$BATS_TEST_TMPDIR" || exit
		"${new[@]}" -subj /CN=company -addext keyUsage=keyCertSign -keyout ca.key -out ~/company/ca.pem
		"${new[@]}" -subj /CN=registry -CA ~/company/ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE \
			-addext subjectAltName=DNS:localhost,IP:127.0.0.1,IP:127.0.0.2,IP:127.0.0.3 -keyout server.key -out server.crt
		cat server.key server.crt >server.pem
	) 2>/dev/null
}

# start_registry [ADDRESS]: sets REGISTRY, the URL that the registries are below, REGISTRY_HOST and
# REGISTRY_FOLDER. Clients take 127.0.0.1 for their own loopback, and send 127.0.0.2 to the proxy.
start_registry() {
	[[ -e ~/company/ca.pem ]] || make_authority
	REGISTRY_FOLDER=$(mktemp -d "$BATS_TEST_TMPDIR/registry.XXXXXX")
	SERVE_ON=${1:-127.0.0.2} start_server registry-server.py "$REGISTRY_FOLDER" "$BATS_TEST_TMPDIR/server.pem"
	REGISTRY_HOST=${1:-127.0.0.2}:$SERVER_PORT
	REGISTRY=https://$REGISTRY_HOST/private
}

registry_requests() {
	jq -rs "$1" "$REGISTRY_FOLDER/requests"
}

use_for_npm() {
	printf '%s\r\n' '; the company' "registry = $REGISTRY/npm/" "//$REGISTRY_HOST/private/npm/:_authToken=\${NPM_TOKEN}" \
		"cafile=$HOME/company/ca.pem" >~/.npmrc
	export NPM_TOKEN=$TOKEN
}

# Whatever is not on loopback goes to a proxy of the test's, which dials nothing. The tests of a
# file share what is learnt of the package managers' defaults.
stay_on_loopback() {
	start_web
	export https_proxy=http://$WEB_HOST http_proxy=http://$WEB_HOST
	mkdir -p ~/.cache/git-agent "$BATS_FILE_TMPDIR/probes"
	ln -s "$BATS_FILE_TMPDIR/probes" ~/.cache/git-agent/probes
}
