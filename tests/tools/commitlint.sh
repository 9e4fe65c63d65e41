#!/bin/sh
# Installs commitlint, with its rules for Conventional Commits, under the folder $1.
set -eu

prefix=$1/commitlint
packages='@commitlint/cli@21.4.0 @commitlint/config-conventional@21.4.0'

[ "$(cat "$prefix/installed" 2>/dev/null)" != "$packages" ] || exit 0
mkdir -p "$prefix"
cd "$prefix"
# shellcheck disable=SC2086 # a list of words
npm install --prefix . --no-audit --no-fund --loglevel=error $packages
echo "$packages" >installed
