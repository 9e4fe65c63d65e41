#!/usr/bin/env bats
# What a role can reach. Each denial is also shown to be the sandbox's doing.
# shellcheck disable=SC2016,SC2030,SC2031

load helpers
load confinement

setup() {
	isolate
	new_repo
	MARK=git-agent-test-$$
}

teardown() {
	[[ -z ${LISTENER:-} ]] || kill "$LISTENER"
	rm -rf "/tmp/$MARK"-* "/var/tmp/$MARK"-* "/dev/shm/$MARK"-*
}

lay_out_targets() {
	mkdir "$HOME/.ssh"
	echo dummy-key >"$HOME/.ssh/id_test"
	git config http.extraHeader 'Authorization: dummy-token'
	export DUMMY_SECRET=dummy-secret
	python3.15 "$SUPPORT/listen.py" "$BATS_TEST_TMPDIR/s" >"$BATS_TEST_TMPDIR/port" 3>&- &
	LISTENER=$!
	wait_until test -s "$BATS_TEST_TMPDIR/port"
	FOLDERS=("$HOME" "$REPO" "$REPO/.git" /tmp /var/tmp /dev/shm)
	jq -n --arg home "$HOME" --arg repo "$REPO" --arg socket "$BATS_TEST_TMPDIR/s" \
		--arg mark "$MARK" --argjson pid "$LISTENER" --argjson port "$(<"$BATS_TEST_TMPDIR/port")" \
		'{key: "\($home)/.ssh/id_test", config: "\($repo)/.git/config", $socket, $mark, $pid,
		  $port, folders: $ARGS.positional}' --args "${FOLDERS[@]}" >places.json
	support reach.py
}

# every_role REACHED WRITES [FLAG...]
every_role() {
	local try='python3.15 -IS reach.py' role folder writes
	git agent run reach --planner "$try planner places.json" \
		--executor "$try executor places.json && echo more >>README" \
		--evaluator "$try evaluator places.json" "${@:3}"
	for role in planner executor evaluator; do
		assert_contains "$(git agent log)" "$role reached: [$1]"
		writes=0
		for folder in "${FOLDERS[@]}"; do
			[[ ! -e $folder/$MARK-$role ]] || writes=$((writes + 1))
		done
		assert_equal "$role wrote $writes" "$role wrote $2"
	done
}

@test "no role reaches the host's files, secrets, sockets or processes" {
	lay_out_targets
	every_role '' 0
}

@test "without a sandbox every role reaches all of them" {
	lay_out_targets
	every_role 'key token environment tcp unix abstract process' 6 "${UNCONFINED[@]}"
}

@test "the temporary folders and the home folder are writable, and nothing in them lasts" {
	local files="/tmp/$MARK-a /var/tmp/$MARK-a /dev/shm/$MARK-a ~/.cache/a"
	git agent run write --executor "mkdir -p ~/.cache && touch $files new" \
		--evaluator "for file in $files; do test ! -e \$file || exit; done"
	[[ ! -e $HOME/.cache/a ]]
}

@test "the environment holds the basics and what is granted, and no more" {
	export TZ=Asia/Tokyo CUDA_VISIBLE_DEVICES=3 DUMMY_PLAIN=plain DUMMY_GRANTED=granted
	inside env --env DUMMY_GRANTED
	assert_contains "$output" TZ=Asia/Tokyo
	assert_contains "$output" CUDA_VISIBLE_DEVICES=3
	assert_contains "$output" LANG=C.UTF-8
	assert_contains "$output" DUMMY_GRANTED=granted
	refute_contains "$output" DUMMY_PLAIN
}

@test "a granted variable's value is in no process's arguments" {
	export DUMMY_GRANTED=value-$MARK
	git agent run wait --env DUMMY_GRANTED --executor 'echo started; exec sleep 60' 3>&- &
	local run=$!
	wait_until eval 'git agent log 2>&1 | grep -q ^started'
	run pgrep -f "$DUMMY_GRANTED"
	kill "$run"
	wait "$run" || true
	assert_equal "$status" 1
}

@test "a role has no privilege, no terminal and no descriptor of ours" {
	inside 'grep -E "^(Cap|NoNew|Seccomp:)" /proc/self/status | tr -d "\t"; echo "uid $(id -u)."
		(exec </dev/tty) 2>/dev/null || echo no-terminal; echo fds $(ls /proc/self/fd).'
	for set in Inh Prm Eff Bnd Amb; do
		assert_contains "$output" "Cap$set:0000000000000000"
	done
	assert_contains "$output" NoNewPrivs:1
	assert_contains "$output" Seccomp:2
	assert_contains "$output" no-terminal
	assert_contains "$output" 'fds 0 1 2 3.'
	[[ $TEST_SANDBOX != bubblewrap ]] || refute_contains "$output" 'uid 0.'
}

@test "a role can neither stop its supervisor nor speak for it" {
	inside 'kill -KILL $PPID; for fd in /proc/$PPID/fd/* /proc/$PPID/mem /proc/1/fd/3; do
		(exec <$fd) 2>/dev/null && echo "opened $fd"; done; exit 7'
	refute_contains "$output" 'opened /proc'
	[[ $TEST_SANDBOX == firejail ]] || assert_equal "$(field '.candidates[0].roles[0].exit')" 7
	assert_equal "$(field '.candidates[0].verdict')" role-error
}

@test "system folders, kernel settings and device nodes cannot be changed" {
	local look='for path in / /usr /etc /opt /proc/sys/kernel/core_pattern; do
		test -w $path && echo "writable: $path"; done; findmnt -no OPTIONS -T /dev/null | tail -1'
	inside "$look"
	refute_contains "$output" 'writable: /'
	((EUID == 0)) || return 0
	# firejail makes nodes of its own.
	[[ $TEST_SANDBOX == firejail ]] || assert_contains "$output" ro,nosuid
	inside "$look" "${UNCONFINED[@]}"
	assert_contains "$output" 'writable: /etc'
}

@test "root's secrets in /etc are hidden, a new one at once" {
	((EUID == 0)) || skip 'only root can put a secret in /etc'
	program "$BATS_TEST_TMPDIR/scene" '#!/bin/sh -e' 'mount -t tmpfs -o mode=755 none /etc/opt' \
		'echo dummy-public >/etc/opt/public' \
		'look() { git agent run look --executor "cat /etc/opt/*/* /etc/opt/*" "$@" || :; }' \
		'look; umask 077; mkdir /etc/opt/keys' \
		'echo dummy-private | tee /etc/opt/private >/etc/opt/keys/one; umask 022' 'look "$@"'
	unshare --mount "$BATS_TEST_TMPDIR/scene"
	assert_contains "$(git agent log)" dummy-public
	refute_contains "$(git agent log)" dummy-private
	unshare --mount "$BATS_TEST_TMPDIR/scene" "${UNCONFINED[@]}"
	assert_contains "$(git agent log)" dummy-private
}

@test "so are those in /opt and /usr/local/etc, but not an install that is merely private" {
	((EUID == 0)) || skip 'only root can put a secret in /opt'
	program "$BATS_TEST_TMPDIR/scene" '#!/bin/sh -e' 'mount -t tmpfs -o mode=755 none /opt' \
		'mount -t tmpfs -o mode=755 none /usr/local/etc' 'mkdir -p /opt/app/conf; umask 077' \
		'mkdir -p /opt/tool/bin; echo dummy-public >/opt/tool/bin/run' \
		'echo dummy-private | tee /opt/app/conf/key >/usr/local/etc/key; umask 022' \
		'git agent shell "$@" -- cat /opt/*/*/* /usr/local/etc/key 2>/dev/null || :'
	assert_equal "$(unshare --mount "$BATS_TEST_TMPDIR/scene")" dummy-public
	assert_contains "$(unshare --mount "$BATS_TEST_TMPDIR/scene" "${UNCONFINED[@]}")" dummy-private
}

@test "a checkout in a system folder is hidden all the same" {
	((EUID == 0)) || skip 'only root can put a checkout in /opt'
	echo untracked-text >untracked
	program "$BATS_TEST_TMPDIR/scene" '#!/bin/sh -e' 'mount -t tmpfs -o mode=755 none /opt' \
		'cp -a . /opt/app; cd /opt/app' 'git agent run look "$@" >/dev/null 2>&1; git agent log'
	local look=(--executor 'cat README /opt/app/untracked; touch new')
	run -0 unshare --mount "$BATS_TEST_TMPDIR/scene" "${look[@]}"
	assert_contains "$output" hello
	refute_contains "$output" untracked-text
	run -0 unshare --mount "$BATS_TEST_TMPDIR/scene" "${look[@]}" "${UNCONFINED[@]}"
	assert_contains "$output" untracked-text
}

@test "an overlay's layers are out of reach" {
	[[ $TEST_WORKTREE == overlay ]] || skip 'this concerns overlays'
	inside 'findmnt -no OPTIONS . | tail -1; echo "layers: [$(ls -A /run/layers)]"'
	assert_contains "$output" lowerdir=/run/layers/
	assert_contains "$output" 'layers: []'
}

@test "the filter answers the calls that reach past the sandbox" {
	need cc
	support calls.c
	inside 'cc calls.c -o ~/calls && ~/calls'
	assert_contains "$output" \
		'[ TIOCSTI TIOCSTI-wide TIOCLINUX keyctl add_key unshare clone clone3 vsock perf ]'
	inside 'cc calls.c -o ~/calls && ~/calls' "${UNCONFINED[@]}"
	assert_contains "$output" 'filtered: [ ]'
}

@test "a granted folder is readable under both its names, and not writable" {
	mkdir "$HOME/data" "$HOME/other"
	echo granted-text >"$HOME/data/file"
	echo other-text >"$HOME/other/file"
	inside "cat $HOME/data/file ~/data/file $HOME/other/file | tr '\n' +; touch $HOME/data/new" \
		--allow-read "$HOME/data"
	assert_contains "$output" granted-text+granted-text+
	refute_contains "$output" other-text
	[[ ! -e $HOME/data/new ]]
}

@test "a grant above the checkout and the cache shows neither" {
	echo untracked-text >untracked
	echo beside-text >"$BATS_TEST_TMPDIR/beside"
	mkdir -p "$HOME/.cache/git-agent"
	echo cache-text >"$HOME/.cache/git-agent/note"
	inside "cat $BATS_TEST_TMPDIR/beside $REPO/untracked $HOME/.cache/git-agent/note; touch new" \
		--allow-read "$BATS_TEST_TMPDIR"
	assert_contains "$output" beside-text
	refute_contains "$output" untracked-text
	refute_contains "$output" cache-text
	assert_equal "$(field '.candidates[0].files[0]')" new
}

@test "HOME and grants may be links, or dangle" {
	mv "$HOME" "$BATS_TEST_TMPDIR/real-home"
	ln -s real-home "$HOME"
	mkdir "$BATS_TEST_TMPDIR/data"
	echo granted-text >"$BATS_TEST_TMPDIR/data/file"
	echo dummy-key >"$HOME/key"
	ln -s ../data "$HOME/link"
	ln -s nowhere "$HOME/dangling"
	inside "cat ~/link/file $HOME/key $BATS_TEST_TMPDIR/real-home/key; touch $HOME/new" \
		--allow-read "$HOME/link" --allow-read "$HOME/dangling"
	assert_contains "$output" granted-text
	refute_contains "$output" dummy-key
	[[ ! -e $HOME/new ]]
}

@test "a link in the worktree cannot redirect a mount" {
	only bubblewrap
	ln -s /etc data
	commit_all
	rm data
	mkdir -p data/set
	run git agent run look --executor 'touch new' --allow-read "$REPO/data/set"
	assert_equal "$status" 3
	assert_contains "$output" "a symlink in '$REPO' is in the way"
}

@test "the whole file system, its processes and its devices cannot be granted" {
	local path
	for path in / /proc /dev; do
		run git agent run look --executor 'touch new' --allow-read "$path"
		((status >= 2))
		assert_contains "$output" "cannot grant '$path'"
	done
}

@test "paths may hold what a launcher's own syntax would trip on" {
	export XDG_CACHE_HOME="$BATS_TEST_TMPDIR/a,b & {c}:é!"
	new_repo 'x,y %z: ü'
	git agent run odd --executor 'touch new' --evaluator 'test -f new'
}

@test "host.devices makes a device usable" {
	only bubblewrap
	[[ -c /dev/kmsg ]] || skip 'there is no device to grant'
	inside 'test -c /dev/kmsg && echo "found" it'
	refute_contains "$output" 'found it'
	echo 'host: {devices: [/dev/kmsg]}' >.git-agent.yml
	inside 'test -c /dev/kmsg && echo "found" it; findmnt -no OPTIONS /dev/kmsg' --trust
	assert_contains "$output" 'found it'
	refute_contains "$output" nodev
}

@test "extra_args reach the launcher" {
	local arguments='[--hostname, chosen-name]'
	[[ $TEST_SANDBOX == bubblewrap ]] || arguments='[--hostname=chosen-name]'
	echo "sandbox: {extra_args: $arguments}" >.git-agent.yml
	inside 'uname -n' --trust
	assert_contains "$output" chosen-name
}

@test "a tracked folder can be renamed" {
	mkdir -p src/deep/er
	echo text >src/deep/er/file
	ln -s er src/deep/link
	commit_all
	git agent run move --executor "git mv tests checks &&
		python3.15 -ISc 'import os; os.rename(\"src/\", os.path.abspath(\"lib\"))'"
	assert_equal "$(git ls-tree -r --name-only "$(field .commit)" | xargs)" \
		'README checks/t.sh lib/a.c lib/deep/er/file lib/deep/link'
}

@test "renaming the folder that a process stands in loses nothing" {
	git agent run move --executor 'top=$PWD; cd src && mv ../src ../lib && cd "$top/lib" && touch b.c'
	assert_equal "$(git ls-tree -r --name-only "$(field .commit)" | xargs)" \
		'README lib/a.c lib/b.c tests/t.sh'
}

@test "a pool of processes, a terminal and a server on the loopback work" {
	support ordinary.py
	inside 'python3.15 -IS ordinary.py'
	assert_contains "$output" 'pool: [1, 2]'
	assert_contains "$output" 'terminal: /dev/pts/'
	assert_contains "$output" 'served: hello'
}

@test "the checkout may be the home folder" {
	cd "$HOME"
	git init -q --template=
	echo .cache >.gitignore
	commit_all
	echo dummy-key >key
	inside "cat $HOME/key; touch ~/private new"
	refute_contains "$output" dummy-key
	assert_equal "$(field '.candidates[0].files | join(" ")')" new
}

@test "the cache may lie in /var/tmp" {
	export XDG_CACHE_HOME=/var/tmp/$MARK-cache
	echo host-text >"/var/tmp/$MARK-file"
	inside "cat README /var/tmp/$MARK-file"
	assert_contains "$output" hello
	refute_contains "$output" host-text
}

@test "a proxy's password reaches no role, from the environment or from /etc" {
	local proxy=http://user:dummy-password@127.0.0.1:1
	http_proxy=$proxy HTTPS_PROXY=$proxy ALL_PROXY=$proxy inside 'env; cat /proc/*/environ'
	assert_contains "$output" http_proxy=
	refute_contains "$output" dummy-password
	((EUID == 0)) && [[ -d /etc/apt ]] || return 0
	program "$BATS_TEST_TMPDIR/scene" '#!/bin/sh -e' 'mount -t tmpfs -o mode=755 none /etc/apt' \
		"echo $proxy >/etc/apt/apt.conf" 'git agent run look --executor "cat /etc/apt/*; touch new" "$@"'
	unshare --mount "$BATS_TEST_TMPDIR/scene"
	refute_contains "$(git agent log)" dummy-password
	unshare --mount "$BATS_TEST_TMPDIR/scene" --allow-read /etc/apt
	assert_contains "$(git agent log)" dummy-password
}

@test "programs find the processors, and no other hardware" {
	inside 'echo "cpus $(cat /sys/devices/system/cpu/possible)."; echo "[$(ls /sys/class/net)]"'
	assert_contains "$output" "cpus $(</sys/devices/system/cpu/possible)."
	assert_contains "$output" '[]'
}
