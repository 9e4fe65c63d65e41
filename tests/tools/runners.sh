#!/bin/sh
# Installs JavaScript's test runners under the folder $1, and packs Mocha as one archive.
set -eu

prefix=$1/runners
packages='jest@30.5.2 jest-junit@17.0.0 mocha@12.0.3 vitest@5.1.2'

[ "$(cat "$prefix/installed" 2>/dev/null)" != "$packages" ] || exit 0
install() {
	npm install --no-audit --no-fund --loglevel=error --prefix "$@"
}
mkdir -p "$prefix/mocha"
# shellcheck disable=SC2086 # a list of words
install "$prefix" $packages
install "$prefix/mocha" --install-strategy=shallow mocha@12.0.3
cd "$prefix/mocha/node_modules/mocha"
npm pkg set bundleDependencies=true --json
npm pkg delete scripts devDependencies
tar -czf "$prefix/mocha.tgz" --transform 's,^\.,package,' .
echo "$packages" >"$prefix/installed"
