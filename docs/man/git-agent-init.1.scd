git-agent-init(1)

# NAME

git-agent-init - write a starter manifest for this repository

# SYNOPSIS

*git agent init* [--schema]

# DESCRIPTION

Writes _.git-agent.yml_ at the root of the checkout. An existing one is never
overwritten.

The evaluator is the test command of the first of these that the project has:
_Cargo.toml_; _go.mod_; a _package.json_ with a test script; a Python package
with tests; _configure.ac_ with _Makefile.am_; a makefile with a *check* or
*test* target; _CMakeLists.txt_ with tests; _meson.build_; Python tests alone.
pytest, Vitest, Mocha, Node's own runner, CTest and Meson are also asked for
JUnit results, so that tests which fail on the base do not block a change.

Where the project has dependencies, the manifest gets a set-up that downloads
them into the snapshot. Only the set-up has the network, but the install
scripts of the project and its dependencies run in it. So *init* does not
approve that grant: the first run on a terminal asks, and elsewhere it needs
*git agent trust*. To narrow it, replace "\*" with your registry's hosts.

# OPTIONS

*--schema*
	Write nothing, and print the manifest's JSON Schema, for editors.

# EXIT STATUS

0 if the file was written, 2 if there is one already, 3 if there is no checkout
or it cannot be written.

# SEE ALSO

*git-agent*(1), *git-agent-run*(1), *git-agent-trust*(1), *git-agent-verify*(1)
