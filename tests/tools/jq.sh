#!/usr/bin/env bash
# Installs a current jq in $1/jq/bin. The tests start it thousands of times, and 1.6 starts slowly.
set -eu
# shellcheck source=tests/tools/conda.bash
. "$(dirname "$0")/conda.bash"

conda_install "$1" jq jq=1.8
