#!/usr/bin/env bash
# Builds llhttp in $1/llhttp from the sources in Debian's package, which has no library.
set -euo pipefail

[[ -s $1/llhttp/libllhttp.a ]] && exit
mkdir -p "$1/llhttp"
cd "$1/llhttp"
download=(apt-get -qq -o APT::Sandbox::User=root download node-llhttp)
"${download[@]}" || { apt-get -qq update && "${download[@]}"; }
dpkg-deb -x node-llhttp_*.deb .
cp usr/share/include/llhttp/llhttp.h .
cc -O2 -fPIC -I. -c usr/share/llhttp/*.c
ar rc libllhttp.a ./*.o
