# shellcheck disable=SC2016 # quoted commands are for another shell
load helpers

setup() {
	isolate
	cd "$BATS_TEST_TMPDIR" || return
}

hint_ids() {
	git agent hint --json | jq -r 'map(.id) | join(" ")'
}

# status_of ID: a probe's status in $output.
status_of() {
	jq -r --arg id "$1" '.checks[] | select(.id == $id) | .status' <<<"$output"
}

# refused_with ENTRY PROBE SANDBOX PREFIX...: under PREFIX, a run and doctor both name the entry.
refused_with() {
	new_repo
	run -3 "${@:4}" git agent run --sandbox "$3" --worktree checkout --executor "touch '$HOME/ran'"
	assert_equal "$(grep -c '^\[sandbox-hint\]' <<<"$output")" 1
	assert_contains "$output" "git agent hint $1"
	[[ ! -e $HOME/ran ]]
	run -1 "${@:4}" git agent doctor --sandbox "$3" --json
	assert_equal "$(jq -r '.checks[] | select(.status == "fail") | .id, .entry' <<<"$output")" \
		"$2"$'\n'"$1"
	assert_equal "$(status_of ssh-agent)" skip
}

@test "entries, hints, probes, checks and the page do not drift apart" {
	page=$BATS_TEST_DIRNAME/../docs/troubleshooting.md
	git agent hint --catalog | diff "$page" -
	entries=$(sed -n 's/^## //p' "$page" | sort)
	assert_equal "$(sed -n 's/^| \[.*\](#\(.*\)) |.*/\1/p' "$page" | sort)" "$entries"
	assert_equal "$(git agent doctor --json | jq -r '.checks[].entry' | sort -u)" "$entries"
	new_repo
	assert_equal "$(git agent verify --json | jq -r '.checks[].entry // empty' | sort -u)" \
		"$(awk '/^## / { id = $2 } /^\*\*Checked by.*verify/ { print id }' "$page" | sort)"
	for entry in $entries; do
		symptom=$(git agent hint "$entry" | sed -n '/^    /{s/#/1/g;s/\*/x/g;s/[^$]$/& x/;s/\$$//;p;q}')
		assert_equal "$(hint_ids <<<"$symptom")" "$entry"
	done
}

@test "a failed role gets one hint, which the record keeps and the verdict ignores" {
	new_repo
	run -1 git agent run --executor 'touch /usr/a /usr/b'
	assert_equal "$(grep -c '^\[sandbox-hint\] .*git agent hint read-only-path' <<<"$output")" 1
	assert_equal "$(field '.candidates[0] | .verdict, .hints[].id')" $'role-error\nread-only-path'
	run -0 git agent run --executor 'touch /usr/a; echo x >README'
	refute_contains "$output" sandbox-hint
}

@test "output that only mentions a symptom gives no hint" {
	run -0 git agent hint <<-'EOF'
		ok 3 reports curl: (6) Could not resolve host: to the user
		test_retry (net.Tests) Network is unreachable ... ok
		checking for gawk: not found
		-- Could NOT find Doxygen (missing: DOXYGEN_EXECUTABLE)
		src/io.c:12:    puts("Read-only file system");
		FAILED tests/test_a.py::test_one - KeyError: 'NAME'
		AssertionError: expected Connection refused
		HTTP/1.1 403 Forbidden
		cat: a.txt: No such file or directory
		cat: b.txt: Permission denied
		handler_test.go:31: GET /users/7: 404: user: not found
		10:00:01 WARN lookup: 3 keys: cache: not found, computing
		fprintf(stderr, "%s: command not found\n", name);
		+    message = "Error: EROFS: read-only file system"
		docs/faq.md:12:    Error: EROFS: read-only file system
		E   AssertionError: assert 'x: unbound variable' == ''
		error: option --name: parameter not set
	EOF
	assert_equal "$output" ''
}

@test "the shells' own words, and a message after a place or a time, give their hints" {
	echo no-such-program >script
	chmod +x script
	for shell in sh bash; do
		assert_equal "$($shell ./script 2>&1 | hint_ids)" tool-missing
		assert_equal "$($shell -c no-such-program 2>&1 | hint_ids)" tool-missing
		assert_equal "$($shell -uc 'echo $UNSET' 2>&1 | hint_ids)" variable-missing
		assert_equal "$($shell -c 'echo ${UNSET:?}' 2>&1 | hint_ids)" variable-missing
	done
	for place in a_test.go:31: '10:00:01 error:'; do
		assert_equal "$(hint_ids <<<"$place open /x: read-only file system")" read-only-path
	done
}

@test "a refused key, token, certificate or daemon has its hint" {
	while IFS='|' read -r entry line; do
		assert_equal "$(hint_ids <<<"$line")" "$entry"
	done <<-'EOF'
		gh-auth|HTTP 401: Requires authentication (https://api.github.com/graphql)
		gh-auth|gh: Bad credentials (HTTP 401)
		gh-auth|Post "https://api.github.com/graphql": tls: failed to verify certificate: x509: OSStatus -26276
		container-socket|Cannot connect to the Docker daemon
		ssh-agent|sign_and_send_pubkey: signing failed for ED25519 "key" from agent: agent refused operation
	EOF
}

@test "a symptom is found through colours, CRLF and binary output" {
	assert_equal "$(printf '\0\377\r\n\033[31mgpg: signing failed: No secret key\033[m\r\n' | hint_ids)" \
		signing-key
}

@test "the hook speaks only for a Bash result with a symptom" {
	event='{"tool_name": "Bash", "tool_input": {"command": "x"}, "tool_response":
		{"stdout": "sh: 1: x: not found", "stderr": "Error connecting to agent: No such file"}}'
	run -1 --separate-stderr git agent hint --hook <<<"$event"
	# shellcheck disable=SC2154 # run sets it
	[[ $output == '' && $stderr == '[sandbox-hint] '*ssh-agent* && $stderr != *$'\n'* ]]
	run -1 git agent hint --hook <<<'{"tool_name": "Bash", "error": "Exit code 127\nsh: 1: x: not found"}'
	for quiet in "${event/Bash/Read}" "${event%\}}" '' null '{"tool_name": "Bash", "tool_response": 1}' \
		'{"tool_name": "Bash", "tool_input": {"command": "echo: Read-only file system"}}'; do
		run -0 git agent hint --hook <<<"$quiet"
		assert_equal "$output" ''
	done
}

@test "doctor passes outside a repository, shows its evidence and leaves nothing" {
	run -0 git agent doctor
	assert_contains "$output" "✓ $TEST_SANDBOX: "
	assert_contains "$output" $'$ touch "$GRANTED/written"\n    touch: cannot touch'
	assert_contains "$output" '✓ proxy-refuses: '
	assert_equal "$(find "$HOME" -name 'doctor.*')" ''
}

@test "without a sandbox the canaries get through, and each names its entry" {
	run -1 git agent doctor --sandbox none --json
	for probe in host-port ssh-agent docker-socket abstract-socket private-key gh-token \
		write-outside write-granted; do
		assert_equal "$probe $(status_of $probe)" "$probe fail"
	done
	run -1 git agent doctor --sandbox none
	assert_contains "$output" 'See `git agent hint container-socket`'
}

@test "user namespaces that a sysctl refuses are diagnosed" {
	unshare -Ur true || skip 'only bubblewrap may make user namespaces here'
	refused_with userns-refused bubblewrap bubblewrap \
		unshare -Ur sh -c 'echo 0 >/proc/sys/user/max_user_namespaces && exec "$@"' -
}

@test "firejail in a container is diagnosed" {
	need firejail
	((EUID == 0)) || skip 'a pid namespace in which firejail keeps its privileges needs root'
	refused_with firejail-unconfined firejail firejail \
		unshare --pid --fork --mount-proc sh -c '"$@"; exit' -
}

@test "a cache that cannot hold overlays is diagnosed" {
	[[ $TEST_WORKTREE == overlay ]] || skip 'overlays are not in use'
	((EUID == 0)) || skip 'mounting needs root'
	mkdir lower upper work cache
	export XDG_CACHE_HOME=$PWD/cache
	on_overlay=(unshare --mount sh -c 'mount -t overlay -o "$0" overlay "$XDG_CACHE_HOME" && "$@"'
		"lowerdir=$PWD/lower,upperdir=$PWD/upper,workdir=$PWD/work")
	run -0 "${on_overlay[@]}" git agent doctor --json
	assert_equal "$(status_of overlay)" warn
	assert_equal "$(jq -r '.checks[].output' <<<"$output" | hint_ids | grep -o no-overlay)" no-overlay
	new_repo
	run -3 "${on_overlay[@]}" git agent run --worktree overlay --executor 'echo x >README'
	assert_contains "$output" 'git agent hint no-overlay'
}
