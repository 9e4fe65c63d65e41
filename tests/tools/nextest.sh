#!/usr/bin/env bash
# Installs cargo-nextest under the folder $1.
set -eu
# shellcheck source=tests/tools/conda.bash
. "$(dirname "$0")/conda.bash"

conda_install "$1" nextest cargo-nextest=0.9.132
