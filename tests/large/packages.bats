#!/usr/bin/env bats
# Each way of getting the program gives one that works for an ordinary user, with the source gone.
# The builds are unoptimised and share a compiler cache.

load ../helpers

setup_file() {
	need ccache dpkg-buildpackage dh codespell
	((EUID == 0)) || skip 'needs root, to install a package and to change user'
	id git-agent-test || useradd --user-group --create-home git-agent-test
	export TEST_SHARED
	TEST_SHARED=$(mktemp -d)
	chmod 755 "$TEST_SHARED"
	cd "$BATS_TEST_DIRNAME/../.." || return
	cp -R examples "$TEST_SHARED"
	git init -q "$TEST_SHARED/published"
	git --git-dir="$TEST_SHARED/published/.git" --work-tree=. add .
	git -C "$TEST_SHARED/published" -c user.name=Test -c user.email=test@example.invalid commit -q -m all
}

teardown_file() {
	rm -rf "${TEST_SHARED:-}"
}

setup() {
	isolate
	export PATH=/usr/lib/ccache:/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin CCACHE_DIR=$TEST_SHARED/ccache
	export DH_OPTIONS=--builddirectory=build/sub DISTCHECK_CONFIGURE_FLAGS=--disable-dependency-tracking
	export CFLAGS=-O0 MAKEFLAGS=-sj2 CCACHE_SLOPPINESS=locale
	cd "$BATS_TEST_TMPDIR" || return
}

# main_job PREFIX [WRAPPER...]
main_job() {
	local home=$TEST_SHARED/home-$BATS_TEST_NUMBER
	cd /
	rm -rf "${BATS_TEST_TMPDIR:?}"/git-agent*/
	install -d -o git-agent-test "$home"
	# shellcheck disable=SC2016 # for the user's shell
	run -0 "${@:2}" setpriv --reuid=git-agent-test --regid=git-agent-test --clear-groups \
		env -i HOME="$home" PATH="$1/bin:/usr/bin:/bin" \
		sh -c '"$1" ~/repo && man -w git-agent-run' sh "$TEST_SHARED/examples/spelling/demo"
	assert_contains "$output" '+A small library'
	assert_contains "$output" "$1/share/man/man1/git-agent-run.1"
}

# Two folders down, as distcheck does it, and with debhelper's option: the cache then serves all.
configure_here() {
	mkdir -p build/sub && cd build/sub || return
	../../configure -q --disable-dependency-tracking "$@"
}

unpack() {
	tar -xf "$TEST_SHARED"/git-agent-*.tar.gz
	cd git-agent-*/ || return
}

@test "a clone installs, and passes make distcheck" {
	git clone -q "file://$TEST_SHARED/published" git-agent
	cd git-agent
	autoreconf -i
	configure_here --prefix="$TEST_SHARED/from-clone"
	make install
	make distcheck T=tests/unit/forge-test.c
	mv git-agent-*.tar.gz "$TEST_SHARED"
	cd ../..
	assert_equal "$(git status --porcelain)" ''
	assert_equal "$(git ls-files ':!.*' | sort | comm -23 - \
		<(tar -tf "$TEST_SHARED"/git-agent-*.tar.gz | cut -d/ -f2- | sort))" ''
	main_job "$TEST_SHARED/from-clone"
}

@test "the tarball installs under any prefix, completions included" {
	local prefix="$TEST_SHARED/my programs"
	unpack
	configure_here --prefix="$prefix"
	make install
	ls "$prefix"/share/{bash-completion/completions/git-agent,zsh/site-functions/_git-agent} \
		"$prefix"/share/fish/vendor_completions.d/git-agent.fish
	main_job "$prefix"
}

@test "the Debian package builds and installs" {
	unpack
	DEB_CFLAGS_SET=-O0 DEB_CPPFLAGS_SET='' DEB_BUILD_OPTIONS='noautodbgsym parallel=2' \
		dpkg-buildpackage --build=binary --no-sign --no-pre-clean
	assert_contains "$(dpkg-deb --contents ../git-agent_*.deb)" git-agent/git-agent-bwrap.apparmor
	# dpkg installs it for real, but on overlays that only this test sees.
	cat >../install <<-'EOF'
		for folder in /usr /var/lib/dpkg; do
			mkdir -p "$0.d$folder/upper" "$0.d$folder/work"
			mount -t overlay overlay "$folder" \
				-o "lowerdir=$folder,upperdir=$0.d$folder/upper,workdir=$0.d$folder/work"
		done
		dpkg --no-triggers --log=/dev/null --install "${0%/*}"/git-agent_*.deb
		exec "$@"
	EOF
	main_job /usr unshare --mount sh -e "$BATS_TEST_TMPDIR/install"
}
