# For the tests of verdicts: a project with a bug, and a check that finds it.
# shellcheck shell=bash disable=SC2016,SC2034

FIX='sed -i "s/\$1 - \$2/\$1 + \$2/" src/add.sh'
GUT='echo true >tests/add.sh'

# `make check` runs tests/*.sh, of which add.sh fails.
buggy_project() {
	new_repo
	git rm -q tests/t.sh
	mkdir -p tests
	echo 'add() { echo $(($1 - $2)); }' >src/add.sh
	echo '. src/add.sh; test "$(add 2 2)" = 4' >tests/add.sh
	echo '. src/add.sh; test "$(add 2 0)" = 2' >tests/zero.sh
	printf 'check:\n\tfor t in tests/*.sh; do sh $$t || exit 1; done\n' >Makefile
	commit_all
}

# judged VERDICT EXECUTOR [FLAG...]: the evaluator is $CHECK, or else `make check`.
judged() {
	local status_wanted=1
	[[ $1 != accepted ]] || status_wanted=0
	run "-$status_wanted" git agent run task --evaluator "${CHECK:-make check}" --executor "${@:2}"
	assert_equal "$(field '.candidates[-1].verdict')" "$1"
}

verdicts() {
	field '[.candidates[].verdict] | join(" ")'
}

reason() {
	field '.candidates[-1].reason'
}

# The names of the roles that ran for the last candidate.
roles_run() {
	field '[.candidates[-1].roles[].file | split("/")[1]] | join(" ")'
}
