#!/usr/bin/env bash
# Unpacks AppArmor 4 from Debian 13, with the C library that it needs, into $1/apparmor.
set -euo pipefail

[[ -x $1/apparmor/apparmor_parser ]] && exit
mkdir -p "$1"/apparmor/apt/lists/partial
cd "$1/apparmor"
# shellcheck disable=SC2016 # for apt
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $(
	apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep -m 1 '/debian/$'
) trixie main" >apt/trixie.list
apt=(apt-get -qq -o APT::Sandbox::User=root -o "Dir::Etc::SourceList=$PWD/apt/trixie.list"
	-o Dir::Etc::SourceParts=- -o "Dir::State::Lists=$PWD/apt/lists" -o "Dir::Cache=$PWD/apt")
"${apt[@]}" update
"${apt[@]}" download apparmor/trixie libc6/trixie
for package in ./*.deb; do
	dpkg-deb -x "$package" .
done
rm -r apt ./*.deb

libraries=$(echo "$PWD"/usr/lib/*-linux-gnu)
cat >apparmor_parser <<END
#!/bin/sh
exec $(echo "$libraries"/ld-linux*) --library-path $libraries $PWD/usr/sbin/apparmor_parser "\$@"
END
chmod +x apparmor_parser
