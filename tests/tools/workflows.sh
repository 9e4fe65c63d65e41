#!/usr/bin/env bash
# Installs act and gitlab-ci-local, which run the example workflows, under the folder $1.
set -eu
# shellcheck source=tests/tools/conda.bash
. "$(dirname "$0")/conda.bash"

conda_install "$1" act act=0.2.87
expose "$1" act act

prefix=$1/gitlab-ci-local package=gitlab-ci-local@4.75.1
[[ $(cat "$prefix/installed" 2>/dev/null) != "$package" ]] || exit 0
npm install --prefix "$prefix" --no-audit --no-fund --loglevel=error "$package"
ln -sf "$prefix/node_modules/.bin/gitlab-ci-local" "$1/bin/gitlab-ci-local"
echo "$package" >"$prefix/installed"
