#!/bin/sh
# Installs pnpm, Yarn 1, the current Yarn and uv under the folder $1.
set -eu

prefix=$1/managers
packages='pnpm@12.32.0 yarn@1.22.22 @yarnpkg/cli-dist@4.19.0'
uv=uv==0.14.1

[ "$(cat "$prefix/installed" 2>/dev/null)" != "$packages $uv" ] || exit 0
mkdir -p "$prefix/bin"
# shellcheck disable=SC2086 # a list of words
npm install --no-audit --no-fund --loglevel=error --prefix "$prefix" $packages
python3.15 -m pip install --quiet --disable-pip-version-check --root-user-action=ignore --upgrade --target "$prefix/uv" "$uv"
ln -sf ../node_modules/.bin/pnpm ../node_modules/yarn/bin/yarn ../uv/bin/uv "$prefix/bin/"
ln -sf ../node_modules/@yarnpkg/cli-dist/bin/yarn.js "$prefix/bin/berry"
echo "$packages $uv" >"$prefix/installed"
