#!/bin/sh
# Installs pytest, the client libraries of MCP and of the model vendors, and Python's linters under the folder $1.
set -eu

prefix=$1/python
packages='mcp==2.4.1 mypy==2.5.0 pytest==9.2.0 ruff==0.17.9
	anthropic==2.25.0 boto3==1.45.16 google-genai==3.13.0 openai==3.80.0'

[ "$(cat "$prefix/installed" 2>/dev/null)" != "$packages" ] || exit 0
# By the interpreter's own path, which is open to every user, and not by a version manager's.
"$(readlink -f "$(PATH=/usr/local/bin:/usr/bin:$PATH command -v python3.15)")" -m venv "$prefix"
# shellcheck disable=SC2086 # a list of words
"$prefix/bin/pip" install --quiet --disable-pip-version-check $packages
mkdir -p "$1/bin"
ln -sf ../python/bin/mypy ../python/bin/ruff "$1/bin/"
echo "$packages" >"$prefix/installed"
