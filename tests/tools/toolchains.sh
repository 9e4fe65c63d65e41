#!/usr/bin/env bash
# Installs mise and conda's own Python under the folder $1.
set -euo pipefail
# shellcheck source=tests/tools/conda.bash
. "$(dirname "$0")/conda.bash"

conda_install "$1" mise mise
conda_install "$1" conda-python python
