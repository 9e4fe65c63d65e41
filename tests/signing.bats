#!/usr/bin/env bats
# Commits get their signatures and sign-offs as they leave through publish or apply.
# shellcheck disable=SC2016

load helpers
load forge
load ledger

setup() {
	need ssh-keygen
	isolate
	new_repo
	ORIGIN=$BATS_TEST_TMPDIR/origin.git
	git clone -q --bare --template= . "$ORIGIN"
	git remote add origin "$ORIGIN"
	ssh-keygen -q -t ed25519 -N '' -f ~/key
	echo "test@example.invalid $(<~/key.pub)" >~/signers
	git config --global gpg.ssh.allowedSignersFile ~/signers
	git config --global gpg.format ssh
	git config --global user.signingKey ~/key
}

teardown() {
	[[ ! ${GNUPGHOME:-} ]] || { gpgconf --kill gpg-agent && rm -rf "$GNUPGHOME"; }
}

sign_from_now_on() {
	git config commit.gpgSign true
}

published() {
	git -C "$ORIGIN" "$@"
}

# For each commit of the branch on the remote, oldest first: G if git verifies it, or N.
signatures() {
	published log --reverse --format=%G? "main..$(field .branch)" | xargs
}

in_clone() (
	cd "$(mktemp -d "$BATS_TEST_TMPDIR/clone.XXXXXX")" || return
	git clone -q --template= "$ORIGIN" .
	eval "$1"
)

@test "publish signs with SSH, once, and the result keeps its verdict here and for a reviewer" {
	sign_from_now_on
	accepted_run
	run ! git verify-commit "$(field .commit)"
	git agent publish
	branch=$(field .branch) tip=$(published rev-parse "$(field .branch)")
	published verify-commit "$tip"
	assert_equal "$(field '"\(.status) \(.commit)"')" "accepted $tip"
	git agent publish
	assert_equal "$(published rev-parse "$branch")" "$tip"
	run -0 in_clone 'git agent fetch && git agent audit'
	assert_contains "$output" 'is the recorded result, signed'

	git agent resume -q --trust --feedback more
	git agent publish
	assert_equal "$(signatures) $(published rev-parse "$branch^")" "G G $tip"
	git agent audit
	git agent audit "$branch" --rerun
	git agent drop
	assert_equal "$(branches)" ''
}

@test "publish signs with GPG" {
	need gpg gpgconf
	# The path of the agent's socket must be short.
	GNUPGHOME=$(mktemp -d)
	export GNUPGHOME
	gpg -q --batch --passphrase '' --quick-generate-key 'Test <test@example.invalid>' ed25519 sign never 3>&-
	git config gpg.format openpgp
	git config user.signingKey test@example.invalid
	sign_from_now_on
	accepted_run
	git agent publish
	published verify-commit "$(field .branch)"
}

@test "a locked key stops no run, and publish says what to do and pushes nothing" {
	ssh-keygen -q -p -N secret -f ~/key
	sign_from_now_on
	accepted_run
	run -3 setsid -w git agent publish </dev/null
	assert_contains "$output" 'Unlock your key'
	assert_equal "$(published for-each-ref --format='%(refname)')" refs/heads/main
	run -3 setsid -w git agent apply </dev/null
	assert_equal "$(git rev-list --count HEAD)" 1
	ssh-keygen -q -p -P secret -N '' -f ~/key
	git agent publish
	assert_equal "$(signatures)" G
}

@test "--signoff mends what was published without it, and is added once" {
	accepted_run
	git agent publish
	git agent publish --signoff
	git agent publish --signoff
	git agent publish
	assert_equal "$(published log -1 --format='%(trailers:only)' "$(field .branch)")" \
		"Agent-Run: $(field .id)"$'\nSigned-off-by: Test <test@example.invalid>'
	git agent audit
}

@test "a branch that a reviewer signed keeps its signatures, and is built on" {
	accepted_run
	git agent publish
	branch=$(field .branch)
	in_clone "git checkout -q $branch && git commit -q --amend --no-edit -S && git push -qf"
	signed=$(published rev-parse "$branch")
	git agent resume -q --trust --feedback more
	git agent publish
	assert_equal "$(signatures) $(published rev-parse "$branch^")" "G N $signed"
	assert_equal "$(field .status)" accepted
}

@test "a person's published commit is never made anew to be signed" {
	accepted_run
	git agent publish
	branch=$(field .branch)
	in_clone "git checkout -q $branch && git commit -q --allow-empty -m mine && git push -q"
	theirs=$(published rev-parse "$branch")
	git agent fetch
	sign_from_now_on
	git agent resume -q --trust --feedback more
	git agent publish
	assert_equal "$(signatures) $(published rev-parse "$branch^")" "N N G $theirs"
}

@test "audit takes a commit that was only signed, and none that was changed as well" {
	accepted_run
	branch=$(field .branch) commit=$(field .commit)
	amend() {
		git checkout -q --detach "$commit" && git commit -q --amend -S "$@" && git branch -f "$branch"
		git checkout -q main
	}
	amend --no-edit --signoff
	git agent audit
	assert_equal "$(field .status)" accepted
	git agent resume -q --trust --feedback more
	git agent audit

	# A record that passes other files off as the signed result.
	forged=$(git commit-tree -p main -m "$(git log -1 --format=%B "$commit")" "$branch^{tree}")
	rewrite ".candidates[1].commit = \"$forged\""
	run -1 git agent audit
	assert_contains "$output" 'more than a signed copy'

	accepted_run
	branch=$(field .branch) commit=$(field .commit)
	amend -m "fixes #1" -m "Agent-Run: $(field .id)"
	run -1 git agent audit
	assert_equal "$(field .status)" unproven
}

@test "apply signs and signs off, and a second time brings nothing" {
	sign_from_now_on
	accepted_run
	git agent apply --signoff
	git verify-commit HEAD
	assert_contains "$(git log -1 --format=%B)" 'Signed-off-by: Test'
	run -0 git agent apply --signoff
	assert_contains "$output" 'Already up to date'
	assert_equal "$(git rev-list --count HEAD)" 2
}
