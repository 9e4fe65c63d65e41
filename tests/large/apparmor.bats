#!/usr/bin/env bats
# The package's AppArmor step, by the real debhelper and dpkg in a scratch root. The real parser
# compiles each profile, and none is loaded into the kernel.

load ../helpers

setup_file() {
	need dh_builddeb "$TEST_TOOLS/apparmor/apparmor_parser"
	((EUID == 0)) || skip 'needs root, to install a package'
	cd "$BATS_FILE_TMPDIR" || return
	cp -R "$BATS_TEST_DIRNAME"/../../{debian,contrib} .
	dh_install && dh_fixperms && dh_installdeb
	dh_gencontrol -- -UDepends 2>/dev/null && dh_builddeb --destdir=.
}

setup() {
	isolate
	ROOT=$BATS_TEST_TMPDIR/root
	PROFILES=$ROOT/etc/apparmor.d RULE=$ROOT/proc/sys/kernel/apparmor_restrict_unprivileged_userns
	mkdir -p "$PROFILES" "${RULE%/*}" "$ROOT/var/lib/dpkg" "$HOME/bin"
	cp -R "$TEST_TOOLS/apparmor/etc/apparmor.d/abi" "$PROFILES"
	echo 1 >"$RULE"
	cd "$HOME" || return
	touch calls
	cat >bin/apparmor_parser <<-EOF
		#!/bin/bash
		"$TEST_TOOLS/apparmor/apparmor_parser" --skip-kernel-load --config-file /dev/null \\
			--kernel-features "$PROFILES/abi/4.0" "\$@" && echo "\${@: -2:1} \${@: -1}" >>"$HOME/calls"
	EOF
	chmod +x bin/apparmor_parser
	PATH=$HOME/bin:$PATH:/usr/sbin:/sbin
}

in_root() {
	dpkg --root="$ROOT" --force-script-chrootless --log=/dev/null "$@"
}

install_ours() {
	in_root --install "$BATS_FILE_TMPDIR"/git-agent_*.deb
}

assert_calls() {
	assert_equal "$(sed "s|$PROFILES/||" calls | xargs)" "$1"
	: >calls
}

@test "installing loads the profile once, and removing unloads it" {
	install_ours
	cmp "$PROFILES/git-agent-bwrap" "$BATS_FILE_TMPDIR/contrib/git-agent-bwrap.apparmor"
	assert_calls '--replace git-agent-bwrap'
	install_ours
	assert_calls ''
	in_root --remove git-agent
	assert_calls '--remove git-agent-bwrap'
	assert_equal "$(ls "$PROFILES")" abi
}

@test "nothing is done without the restriction, or without AppArmor" {
	echo 0 >"$RULE"
	install_ours
	echo 1 >"$RULE"
	rm -r "$PROFILES/abi"
	install_ours
	[[ ! -e $PROFILES/git-agent-bwrap ]]
	in_root --purge git-agent
	assert_calls ''
}

@test "it gives way to another package's profile, for as long as that is there" {
	mkdir -p other/{DEBIAN,etc/apparmor.d}
	printf '%s\n' 'Package: other' 'Version: 1' 'Architecture: all' 'Maintainer: T' 'Description: d' \
		>other/DEBIAN/control
	printf 'abi <abi/4.0>,\nprofile bwrap /usr/bin/bwrap flags=(attach_disconnected) {\n userns,\n}\n' \
		>other/etc/apparmor.d/bwrap-userns-restrict
	dpkg-deb --build other
	install_ours
	in_root --install other.deb
	assert_calls '--replace git-agent-bwrap --remove git-agent-bwrap --replace bwrap-userns-restrict'
	install_ours
	assert_calls ''
	[[ ! -e $PROFILES/git-agent-bwrap ]]
	in_root --remove other
	assert_calls '--replace git-agent-bwrap'
}

@test "release 0.1's unconfined profile is replaced" {
	printf 'abi <abi/4.0>,\nprofile git-agent-bwrap /usr/bin/bwrap flags=(unconfined) {\n userns,\n}\n' \
		>"$PROFILES/git-agent-bwrap"
	DPKG_ROOT=$ROOT "$BATS_FILE_TMPDIR/contrib/allow-bubblewrap"
	assert_calls '--remove git-agent-bwrap --replace git-agent-bwrap'
	grep 'deny capability' "$PROFILES/git-agent-bwrap"
}

@test "a profile that the parser refuses is reported, and is not left for the next boot" {
	mkdir "$PROFILES/local"
	echo nonsense >"$PROFILES/local/git-agent-bwrap"
	run -0 install_ours
	assert_contains "$output" 'AppArmor did not take the profile'
	[[ ! -e $PROFILES/git-agent-bwrap ]]
}
