#!/usr/bin/env bash
# Installs the linter for workflows, which Debian lacks, under the folder $1.
set -eu
# shellcheck source=tests/tools/conda.bash
. "$(dirname "$0")/conda.bash"

conda_install "$1" lint actionlint=1.7.12
expose "$1" lint actionlint
