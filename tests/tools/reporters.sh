#!/bin/sh
# Installs go-junit-report, Go's compiled testing package and Maven's plug-ins under the folder $1.
set -eu

prefix=$1/reporters
[ ! -e "$prefix/installed" ] || exit 0
mkdir -p "$prefix"
GOBIN=$prefix go install github.com/jstemmer/go-junit-report/v2@v2.1.0
GOCACHE=$prefix/go-cache go build testing testing/internal/testdeps
cp -R "$(dirname "$0")/../fixtures/maven" "$prefix/"
mvn -B -q -f "$prefix/maven" -Dmaven.repo.local="$prefix/repository" test -Dmaven.test.failure.ignore >/dev/null
touch "$prefix/installed"
