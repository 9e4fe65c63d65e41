#!/usr/bin/env bats
# Real package managers against a private registry, and git dependencies over ssh.
# shellcheck disable=SC2016

load ../helpers
load ../worktree
load ../registry
load ../support/servers

setup() {
	local rustup=${RUSTUP_HOME:-$HOME/.rustup} programs
	need npm cargo go mvn
	programs=$(dirname "$(command -v cargo)"):$(dirname "$(command -v go)")
	isolate
	export RUSTUP_HOME=$rustup PATH=$PATH:$programs:$TEST_TOOLS/managers/bin:/usr/sbin
	new_repo
	stay_on_loopback
	start_registry
}

teardown() {
	[[ ! ${SSHD:-} ]] || kill "$SSHD"
}

# adds ADD SETUP CHECK: an executor adds the dependency, and the candidate's set-up installs it.
adds() {
	commit_all
	run -0 git agent run add --registries --setup "$2" --evaluator "$3" --allow-check '*' \
		--executor "$1 && { env; grep -rs . ~/.??* --include='*rc*' --include='*.toml' --include='*.xml' -h; true; }"
	refute_contains "$(git agent log; git show "$(field .commit)")" "$TOKEN"
	assert_equal "$(registry_requests 'map(.method | select(. != "GET" and . != "HEAD")) | length')" 0
}

javascript() {
	use_for_npm
	echo '{"name": "app", "version": "1.0.0"}' >package.json
	printf '%s\n' node_modules .yarn >.gitignore
	adds "$1" "$2" 'node -e "process.exit(require(\"dep\") - 42)"'
}

@test "npm adds a dependency, and cannot publish" {
	javascript 'npm install dep' 'npm install'
	run ! look "npm publish --//$REGISTRY_HOST/private/npm/:_authToken=its-own" --registries
	assert_contains "$output" "may only be read"
	assert_equal "$(registry_requests 'map(select(.method == "PUT")) | length')" 0
}

@test "pnpm adds a dependency" {
	javascript 'pnpm add dep' 'pnpm install'
}

@test "Yarn 1 adds a dependency" {
	start_registry localhost
	echo "registry \"$REGISTRY/npm/\"" >~/.yarnrc
	javascript 'yarn add dep' 'yarn install'
}

@test "the current Yarn adds a dependency" {
	printf '%s\n' "npmRegistryServer: $REGISTRY/npm" "npmAuthToken: $TOKEN" >~/.yarnrc.yml
	printf '%s\n' 'nodeLinker: node-modules' 'enableTelemetry: false' >.yarnrc.yml
	javascript 'berry add dep' 'berry install'
}

@test "a Node client that is slow to take its socket, as Yarn on a busy machine, gets through on a retry" {
	use_for_npm
	cat >slow.js <<-'EOF'
		const [http, tls] = [require("http"), require("tls")];
		const url = new URL(process.argv[2]), proxy = new URL(process.env.https_proxy);
		const tunnel = (_, give) => void http
			.request({ host: proxy.hostname, port: proxy.port, method: "CONNECT", path: url.host, agent: false })
			.on("connect", (_, socket) => {
				const secure = tls.connect({ socket, host: url.hostname });
				Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 150);
				give(null, secure);
			}).end();
		const get = (retries) => http
			.get({ path: url.pathname, createConnection: tunnel }, (reply) => process.exit(reply.statusCode - 200))
			.on("error", (error) => { console.log(error.message); retries ? get(retries - 1) : process.exit(1); });
		get(3);
	EOF
	commit_all
	run -0 look "node slow.js $REGISTRY/npm/dep" --registries
	assert_contains "$output" 'socket hang up'
}

@test "pip adds a dependency, whose files are on another host" {
	files=$REGISTRY_HOST
	start_registry 127.0.0.3
	echo "https://$files/open" >"$REGISTRY_FOLDER/files-at"
	mkdir -p ~/.config/pip
	printf '%s\n' '[global]' "index-url = $REGISTRY/pypi/simple" "cert = ~/company/ca.pem" >~/.config/pip/pip.conf
	echo "machine 127.0.0.3 login me password $TOKEN" >~/.netrc
	echo site >.gitignore && touch requirements.txt
	adds 'echo dep >requirements.txt && python3.15 -m pip download -d /tmp/dep dep' \
		'python3.15 -m pip install --target site -r requirements.txt' \
		'PYTHONPATH=site python3.15 -c "import dep; assert dep.VALUE == 42"'
}

@test "uv adds a dependency" {
	mkdir -p ~/.config/uv
	printf '%s\n' '[[index]]' "url = 'https://me:$TOKEN@$REGISTRY_HOST/private/pypi/simple' # ours" 'default = true' \
		>~/.config/uv/uv.toml
	export SSL_CERT_FILE=~/company/ca.pem
	printf '%s\n' '[project]' 'name = "app"' 'version = "1"' 'requires-python = ">=3.11"' >pyproject.toml
	adds 'uv add dep' 'uv sync' 'uv run --no-sync python -c "import dep; assert dep.VALUE == 42"'
}

@test "Cargo adds a dependency" {
	mkdir ~/.cargo
	printf '%s\n' '[registries]' "corp = { index = \"sparse+$REGISTRY/cargo/index/\" }" \
		'[http]' "cainfo = '$HOME/company/ca.pem'" >~/.cargo/config.toml
	printf '%s\n' '[registries.corp]' "token = \"$TOKEN\"" >~/.cargo/credentials.toml
	printf '%s\n' '[package]' 'name = "app"' 'edition = "2024"' >Cargo.toml
	echo 'const _: () = assert!(dep::VALUE == 42);' >src/lib.rs
	adds 'cargo add --registry corp dep' 'cargo fetch' 'cargo check --offline'
}

@test "Go adds a dependency" {
	start_registry 127.0.0.1
	mkdir -p ~/.config/go
	printf '%s\n' "GOPROXY=https://me:$TOKEN@$REGISTRY_HOST/private/go,off" GONOSUMDB=corp.example >~/.config/go/env
	export SSL_CERT_FILE=~/company/ca.pem
	echo 'module app' >go.mod
	printf '%s\n' 'package app' 'import "corp.example/dep"' 'var _ [42]int = [dep.Value]int{}' >app.go
	adds 'go get corp.example/dep@v1.0.0' 'go mod download' 'GOPROXY=off go build .'
}

@test "Maven adds a dependency" {
	start_registry 127.0.0.1
	mkdir ~/.m2
	cat >~/.m2/settings.xml <<-EOF
		<settings>
		  <servers><server><id>corp</id><username>me</username><password>$TOKEN</password></server></servers>
		  <mirrors><mirror><id>corp</id><mirrorOf>*</mirrorOf><url>$REGISTRY/maven</url></mirror></mirrors>
		  <profiles><profile><id>ci</id><properties><sonar.login>$TOKEN</sonar.login></properties></profile></profiles>
		</settings>
	EOF
	export SSL_CERT_FILE=~/company/ca.pem
	echo '<project><modelVersion>4.0.0</modelVersion><groupId>a</groupId><artifactId>a</artifactId><version>1</version></project>' >pom.xml
	adds 'sed -i "s,<groupId>,<parent><groupId>corp</groupId><artifactId>dep</artifactId><version>1.0.0</version><relativePath/></parent>&," pom.xml' \
		'mvn -B -q validate' 'ls ~/.m2/repository/corp/dep/1.0.0/dep-1.0.0.pom'
}

@test "what init writes for a pnpm, Yarn or uv project runs as it stands" {
	start_registry localhost
	use_for_npm
	export UV_DEFAULT_INDEX=https://me:$TOKEN@$REGISTRY_HOST/private/pypi/simple
	echo "registry \"$REGISTRY/npm/\"" >~/.yarnrc
	for manager in pnpm yarn uv; do
		new_repo "$manager"
		printf '%s\n' node_modules .venv >.gitignore
		if [[ $manager == uv ]]; then
			printf '%s\n' '[project]' 'name = "app"' 'version = "1"' 'requires-python = ">=3.11"' >pyproject.toml
			# That registry has no pytest, so uv finds the system's, which has its own Python.
			printf '%s\n' 'import os' 'def test_a(): assert os.system("python -m dep") == 0' >tests/test_a.py
		else
			echo '{"name": "app", "version": "1.0.0", "scripts": {"test": "node -r dep -e 0"}}' >package.json
		fi
		commit_all
		git agent run -q --registries --executor "$manager add dep" && git agent apply
		git agent init && git agent trust
		grep -q "run: $manager " .git-agent.yml
		git agent run -q --executor 'touch x'
	done
}

@test "with no settings, the registry is the one that the tool itself would use" {
	host=$(npm config get registry | cut -d/ -f3)
	look "curl -s https://$host/dep; curl -s https://other.example.com/ || :" --registries
	assert_contains "$(web_requests 'map(.path)[]')" "$host:443"
	refute_contains "$(web_requests 'map(.path)[]')" other.example.com
}

# Sets SSH, the URL of the folder $BATS_TEST_TMPDIR on a server that knows the user's key.
start_sshd() {
	local port
	need sshd
	port=$(python3.15 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])')
	mkdir -p ~/.ssh /run/sshd
	ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/key && ssh-keygen -q -t ed25519 -N '' -f ../host-key
	"$(command -v sshd)" -D -f /dev/null -h "$BATS_TEST_TMPDIR/host-key" -p "$port" -o ListenAddress=127.0.0.1 -o PidFile=none \
		-o AuthorizedKeysFile="$HOME/.ssh/key.pub" -o StrictModes=no -o PasswordAuthentication=no 3>&- &
	SSHD=$! SSH=ssh://$(id -un)@127.0.0.1:$port$BATS_TEST_TMPDIR
	echo "[127.0.0.1]:$port $(cat ../host-key.pub)" >~/.ssh/known_hosts
	git config --global core.sshCommand "ssh -F /dev/null -i $HOME/.ssh/key -o IdentityAgent=none -o UserKnownHostsFile=$HOME/.ssh/known_hosts"
	wait_until git ls-remote "$SSH/repo"
}

@test "a git dependency is fetched over ssh with the key outside, and no other repository is" {
	start_sshd
	(
		new_repo dep
		echo '{"name": "dep", "version": "1.0.0"}' >package.json && echo 'module.exports = 42' >index.js
		printf '%s\n' '[package]' 'name = "dep"' 'edition = "2024"' >Cargo.toml && echo 'pub const VALUE: i32 = 42;' >src/lib.rs
		commit_all
		new_repo other
	)
	git remote add origin "$SSH/repo"
	echo "{\"dependencies\": {\"dep\": \"git+$SSH/dep#main\"}, \"self\": \"git+$SSH/repo\"}" >package.json
	printf '%s\n' '[package]' 'name = "app"' 'edition = "2024"' '[dependencies]' "dep = { git = \"$SSH/dep\" }" >Cargo.toml
	echo 'const _: () = assert!(dep::VALUE == 42);' >src/lib.rs
	commit_all
	look "npm install --allow-git=all && node -e 'process.exit(require(\"dep\") - 42)' && cargo check" --registries
	for script in "git push $SSH/dep HEAD:refs/heads/new" "git ls-remote $SSH/other" "git ls-remote $SSH/repo" "cat $HOME/.ssh/key"; do
		run ! look "$script" --registries
	done
	rm -rf ../dep
	run -1 git agent run --registries --executor "git ls-remote $SSH/dep"
	assert_contains "$(field '.candidates[0].reason')" "cannot fetch $SSH/dep"
}
