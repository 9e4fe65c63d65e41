git-agent-init(1)

# NAME

git-agent-init - write a starter manifest for this repository

# SYNOPSIS

*git agent init* [--schema]

# DESCRIPTION

Writes _.git-agent.yml_ at the root of the checkout. An existing one is never
overwritten.

It finds the project's set-up and test command from its manifests, lockfiles
and CI files. It knows Cargo, Go, npm, pnpm, Yarn, Bun, pip, uv, Poetry, PDM,
Maven, Gradle, make, CMake, Meson and Autotools. Where the runner needs no
plug-in for it, it asks for JUnit results, so that tests which fail on the base
do not block a change.

A project with dependencies gets *registries: true*, and one with a path
dependency gets *host.read*. *init* approves neither: the first run on a
terminal asks, and elsewhere it needs *git agent trust*.

On a terminal, it offers to try the tests in the sandbox, as
*git-agent-doctor*(1) does.

# OPTIONS

*--schema*
	Write nothing, and print the manifest's JSON Schema, for editors.

# EXIT STATUS

0 if the file was written, 1 if the trial then failed, 2 if there is one already, 3 if there is no checkout
or it cannot be written.

# SEE ALSO

*git-agent*(1), *git-agent-run*(1), *git-agent-trust*(1), *git-agent-verify*(1)
