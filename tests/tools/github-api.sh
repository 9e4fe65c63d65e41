#!/bin/sh
# Installs GitHub's published descriptions of its REST and GraphQL APIs under the folder $1.
set -eu

prefix=$1/github-api
packages='@octokit/openapi@24.0.0 @octokit/graphql-schema@16.0.0 ajv@8.21.0'

[ "$(cat "$prefix/installed" 2>/dev/null)" != "$packages" ] || exit 0
mkdir -p "$prefix"
cd "$prefix"
# shellcheck disable=SC2086 # a list of words
npm install --prefix . --no-audit --no-fund --loglevel=error $packages
# The package has hundreds of megabytes for other editions.
mv node_modules/@octokit/openapi/generated/api.github.com.json rest.json
rm -r node_modules/@octokit/openapi
echo "$packages" >installed
