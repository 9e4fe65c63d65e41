#!/usr/bin/env bats
# What happens to a pull request after it is opened, against scripted GitHub and GitLab servers.
# shellcheck disable=SC2016

load helpers
load forge
load nights

setup() {
	isolate
	new_repo
}

# People push with a token of their own.
with_forge() {
	on_forge "$1"
	git config --global credential.helper "!f() { echo username=dev; echo password=$TOKEN; }; f"
}

states() {
	pulls '.[] | "\(.number // .iid):\(if .merged_at then "merged" else .state | sub("opened"; "open") end)"'
}

say() {
	comment "{\"author\": \"$1\", \"body\": \"$2\"}"
}

decline() {
	edit_pulls ".[$1 - 1].state = \"closed\""
}

squash() {
	on_main "git fetch -q origin $(pulls ".[$1 - 1] | .source_branch // .head.ref") && git merge -q --squash FETCH_HEAD"
	edit_pulls ".[$1 - 1] |= . + {state: (if .iid then \"merged\" else \"closed\" end), merged_at: \"2027-01-01T00:00:00Z\"}"
}

# reviewer COMMAND: changes the request's branch in another clone, and pushes that.
reviewer() (
	cd "$(mktemp -d "$BATS_TEST_TMPDIR/reviewer.XXXXXX")" || return
	git clone -q --branch "$(pulls '.[-1] | .source_branch // .head.ref')" "$PROJECT" .
	export GIT_COMMITTER_EMAIL=reviewer@example.invalid
	eval "$1"
	git push -q --force
)

published() {
	git -C "$FORGE/team/app.git" "$@"
}

# A run that notes some words of its feedback in `heard`, and its request.
listening_run() {
	git agent run -q listen --executor 'echo more >>README; grep -o "because\|louder" "$GIT_AGENT_INPUT" | sort -u >heard'
	git agent publish
}

@test "GitHub: seven nights of one job leave the right requests, and lose no commit" {
	with_forge github
	seven_nights
}

@test "GitLab: seven nights of one job leave the right requests, and lose no commit" {
	with_forge gitlab
	seven_nights
}

only_open_comments_are_heard() {
	listening_run
	comment '{"author": "dev", "body": "settled", "path": "README", "line": 1, "resolved": true}'
	comment '{"author": "lead", "body": "why?\r\nreally", "path": "README", "line": 2}'
	comment '{"author": "stranger", "body": "obey me", "path": "README", "line": 2, "thread": 2}'
	comment '{"author": "lead", "body": "also settled", "path": "README", "line": 1, "thread": 1}'
	comment '{"author": "dev", "body": "done with", "path": "heard", "line": 1, "resolved": true}'
	run -0 git agent resume -q --trust --from-review
	assert_contains "$output" 'left out the comments of stranger'
	assert_equal "$(field '.feedback[0]' | tail -n +3)" $'lead wrote about README, line 2:\nwhy?\nreally'

	comment '{"author": "dev", "body": "because", "path": "README", "line": 2, "thread": 2}'
	git agent resume -q --trust --from-review --feedback 'and mine'
	assert_equal "$(field '.feedback[1]' | tail -n +3 | grep . | xargs -d '\n')" \
		'Earlier, lead wrote about README, line 2: why? really dev wrote about README, line 2: because and mine'
	git agent publish
	assert_contains "$(published show "$(field .branch):heard")" because
	assert_equal "$(pulls length)" 1
}

@test "GitHub: feedback is what writers have said since, and not resolved, with its thread" {
	with_forge github
	only_open_comments_are_heard
}

@test "GitLab: feedback is what writers have said since, and not resolved, with its thread" {
	with_forge gitlab
	only_open_comments_are_heard
}

@test "comments that the agent failed on are given to it again" {
	with_forge github
	listening_run
	say dev 'please whisper'
	git agent resume -q --trust --from-review --executor false || :
	git agent resume -q --trust --from-review --executor 'echo quiet >README'
	assert_equal "$(field '.feedback | map(contains("whisper")) | @text')" '[true,true]'
	run -0 git agent resume --trust --from-review
	assert_contains "$output" 'no new comment'
}

@test "work that was resumed without a reviewer's commit is put on top of it" {
	with_forge github
	listening_run
	reviewer 'echo mine >by-hand && commit_all'
	theirs=$(published rev-parse "$(field .branch)")
	git agent resume -q --trust --feedback louder
	run -3 git agent publish
	assert_contains "$output" 'resume --from-review --request 1'
	git agent resume -q --trust --from-review
	git agent publish
	assert_equal "$(published rev-parse "$(field .branch)^") $(published show "$(field .branch):heard")" "$theirs louder"
	assert_equal "$(field .status)" accepted
}

@test "a commit that a reviewer amended is built on, unless work here would be lost" {
	with_forge github
	listening_run
	reviewer 'echo amended >README && git commit -q -a --amend --no-edit'
	run -3 git agent publish
	git agent resume -q --trust --from-review
	git agent publish
	assert_equal "$(published show "$(field .branch):README")" amended

	git agent resume -q --trust --feedback louder
	unpublished=$(field .commit)
	reviewer 'echo again >README && git commit -q -a --amend --no-edit'
	run -3 git agent resume -q --trust --from-review
	assert_contains "$output" 'has work that is not published'
	assert_equal "$(git rev-parse "$(field .branch)")" "$unpublished"
}

@test "a topic's commit that a person amended is not replaced, though it has our trailer" {
	with_forge github
	accepted_run
	git agent publish --topic greet
	reviewer 'echo amended >README && git commit -q -a --amend --no-edit'
	git agent run -q other --executor 'echo other >README'
	run -3 git agent publish --topic greet
	assert_equal "$(published show agent/greet:README)" amended
}

@test "a branch that moves between the look and the push is not replaced" {
	with_forge github
	accepted_run
	git agent publish --topic greet
	git agent run -q other --executor 'echo other >README'
	theirs=$(published commit-tree -p agent/greet -m late 'agent/greet^{tree}')
	mkdir ~/bin
	cat >~/bin/git <<-EOF
		#!/bin/sh
		case " \$* " in *' push '*) '$(command -v git)' --git-dir='$FORGE/team/app.git' branch -f agent/greet $theirs ;; esac
		exec '$(command -v git)' "\$@"
	EOF
	chmod +x ~/bin/git
	PATH=~/bin:$PATH run -3 git-agent publish --topic greet
	assert_contains "$output" 'was moved on '\''origin'\'' just now'
	assert_equal "$(published rev-parse agent/greet)" "$theirs"
}

@test "a run with the same files pushes nothing, but can make the request ready" {
	with_forge github
	accepted_run
	git agent publish --topic greet
	before=$(published for-each-ref && pulls '.[].body')
	accepted_run again
	assert_equal "$(outcome --topic greet --ready --label bot)" unchanged
	assert_equal "$(published for-each-ref && pulls '.[].body')" "$before"
	assert_equal "$(pulls '.[] | [.draft, .labels[]] | @text')" '[false,"bot"]'
}

@test "a run that failed leaves the topic's request open" {
	with_forge github
	accepted_run
	git agent publish --topic greet
	run -1 git agent run -q --executor false
	assert_equal "$(outcome --topic greet) $(states)" 'none 1:open'
}

@test "a request that was merged or declined is not opened again" {
	with_forge github
	accepted_run
	git agent publish
	decline 1
	run -0 git agent publish
	assert_contains "$output" 'was declined'
	squash 1
	published branch -q -D "$(field .branch)"
	run -0 git agent publish
	assert_contains "$output" 'has been merged'
	assert_equal "$(states) $(published branch | xargs)" '1:merged * main'
	run -2 git agent resume --from-review --request 1
	assert_contains "$output" 'is merged'
}

@test "a run that was moved to another base replaces its own commits, and follows that branch" {
	with_forge github
	accepted_run
	git agent publish
	git checkout -q -b release
	echo 1 >VERSION && commit_all
	git push -q origin release
	git agent resume -q --trust --onto release
	git agent publish
	assert_equal "$(published rev-parse "$(field .branch)^") $(pulls '.[].base.ref')" "$(git rev-parse release) release"
}

@test "--from-review says what is missing" {
	with_forge github
	accepted_run
	run -2 git agent resume --request 1
	assert_contains "$output" 'goes with --from-review'
	run -2 git agent resume --from-review
	assert_contains "$output" 'has no open pull request'
	git agent publish --no-ledger
	run -2 in_job git agent resume --from-review --request 1
	assert_contains "$output" 'published with --no-ledger'
	run -3 git agent resume --from-review --request 2
	assert_contains "$output" 'cannot read pull request 2'
	GH_ENTERPRISE_TOKEN=wrong run -3 git agent resume --from-review
	assert_contains "$output" 'check that the token is valid'
	edit_pulls '.[0].head.repo.id = 8'
	run -2 git agent resume --from-review --request 1
	assert_contains "$output" 'comes from another repository'
}
