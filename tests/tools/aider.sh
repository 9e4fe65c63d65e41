#!/usr/bin/env bash
# Installs aider under the folder $1, with a Python of its own: it runs on none after 3.12.
set -eu
# shellcheck source=tests/tools/conda.bash
. "$(dirname "$0")/conda.bash"

prefix=$1/aider
package=aider-chat==0.86.2

conda_install "$1" aider python=3.12 pip
[[ $(cat "$prefix/installed" 2>/dev/null) != "$package" ]] || exit 0
"$prefix/bin/python" -I -m pip install --quiet --disable-pip-version-check --root-user-action=ignore "$package"
expose "$1" aider aider
echo "$package" >"$prefix/installed"
