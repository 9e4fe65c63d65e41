#!/usr/bin/env bats
# Help, man pages and completions, held together.

load helpers

setup() {
	isolate
	MAN=$BATS_TEST_DIRNAME/../docs/man
	COMPLETION=$BATS_TEST_DIRNAME/../contrib/completion
}

help_options() {
	git agent "$1" -h | sed -En 's/^    (-[^ ,]+)(, (--[^ ]+))?.*/\1\n\3/p' | sed '/^$/d' | sort -u
}

# Those that head an entry: a line that starts in bold and is followed by an indented one.
page_options() {
	awk '/^\t/ { printf "%s", head } { head = /^\*-/ ? $0 "\n" : "" }' "$MAN/git-agent-$1.1.scd" |
		grep -oE '\*--?[a-zA-Z][a-z-]*' | tr -d '*' | sort -u
}

@test "each command's man page describes the options of its -h, and no others" {
	local faults=
	for command in $(git agent --git-completion-helper); do
		grep -qE "git.agent.$command\b|\*$command\*" "$MAN/git-agent.1.scd" ||
			faults+="git-agent(1) lacks $command"$'\n'
		[[ -s $TEST_BIN/../docs/man/git-agent-$command.1 ]] || faults+="$command's page is not built"$'\n'
		for option in $(help_options "$command"); do
			grep -qE -- "\*${option}[*= ]" "$MAN/git-agent-$command.1.scd" ||
				faults+="$command's page lacks $option"$'\n'
		done
		# diff hands on to git what it does not know.
		[[ $command == diff ]] || for option in $(comm -13 <(help_options "$command") <(page_options "$command")); do
			faults+="$command has no $option"$'\n'
		done
	done
	assert_equal "$faults" ''
	assert_equal "$(help_options report | xargs)" "$(page_options report | xargs)"
}

# completes FUNCTION: which takes a line and prints what its shell makes of it.
completes() {
	new_repo
	git update-ref refs/agent/runs/20270101-some-run HEAD
	git branch agent/some-branch
	git remote add upstream /nonexistent
	while IFS='|' read -r typed expected; do
		assert_contains "$("$1" "$typed" </dev/null)" "$expected"
	done <<-'EOF'
		git agent pub|publish
		git -C . agent publish --allow-d|--allow-dirty
		git agent show 2027|20270101-some-run
		git agent apply agent/s|agent/some-branch
		git agent fetch ups|upstream
		git agent policy expl|explain
		git agent report --output READ|README
	EOF
}

in_terminal() {
	python3.15 "$BATS_TEST_DIRNAME/support/complete.py" "$@"
}

@test "with no command, or a misspelt one, it says what there is" {
	run -2 git agent
	assert_contains "$output" "usage: git agent <command>"
	run -2 git agent lsit
	assert_contains "$output" "did you mean 'list'?"
}

@test "bash completes through git's own completion" {
	mkdir -p ~/.local/share/bash-completion/completions
	cp "$COMPLETION/git-agent" ~/.local/share/bash-completion/completions
	echo '. /usr/share/bash-completion/bash_completion; PS1=ready:' >~/rc
	in_bash() { in_terminal "$1" bash --noprofile --rcfile ~/rc; }
	completes in_bash
}

@test "zsh completes" {
	need zsh
	echo "fpath=($COMPLETION \$fpath); autoload compinit; compinit -u -C; bindkey -e; PS1=ready:" >~/.zshrc
	in_zsh() { in_terminal "$1" zsh -d; }
	completes in_zsh
}

@test "fish completes" {
	need fish
	mkdir -p ~/.config/fish/completions
	cp "$COMPLETION/git-agent.fish" ~/.config/fish/completions
	cp -R "$COMPLETION/conf.d" ~/.config/fish
	# shellcheck disable=SC2016 # for fish
	in_fish() { fish -c 'complete -C $argv[1]' "$1"; }
	completes in_fish
}

@test "--help opens the man page, and prints the usage where none is installed" {
	need man
	mkdir -p ~/man/man1
	cp "$TEST_BIN"/../docs/man/git-agent{,-run}.1 ~/man/man1
	for words in 'run --help' 'run task --help' 'help run'; do
		# shellcheck disable=SC2086
		MANPATH=~/man run -0 git agent $words
		assert_contains "$output" "git-agent-run - "
	done
	git config --global man.viewer none
	git config --global man.none.cmd false
	run -0 git agent show --help
	assert_contains "$output" "usage: git agent show"
}

@test "options are read as git reads them" {
	new_repo
	run -0 git agent run "a task" --executor 'touch x' -h
	assert_contains "$output" "usage: git agent run"
	run -0 git agent run -qvk2 --exec 'echo said; touch x'
	assert_contains "$output" "[1.2] | said"
	run -0 git agent run -vq --json --no-json --executor 'echo said; touch x'
	assert_equal "$output" ""
	run -2 git agent run --max 1
	assert_contains "$output" "ambiguous option '--max'"
	run -2 git agent run -qx
	assert_contains "$output" "unknown option '-qx'"
}
