# One job that recurs, through all that can happen to its pull request. The forge has the project
# at $PROJECT, the current repository is a maintainer's clone of it, and these are defined:
#
#   states              prints "NUMBER:open", ":merged" or ":closed" for each request
#   say USER TEXT       comments on request 1, as dev, who can write, or as stranger
#   squash NUMBER       merges a request, and leaves its branch
#   decline NUMBER      closes it
# shellcheck shell=bash disable=SC2016,SC2154

# The job keeps `loud` as `words` in capitals, and notes the feedback that it gets.
add_job() {
	echo one >words
	cat >job <<-'EOF'
		tr a-z A-Z <words >loud
		! grep -q please "$GIT_AGENT_INPUT" || grep -o 'please [a-z]*' "$GIT_AGENT_INPUT" | sort -u >heard
	EOF
	echo '{task: shout, roles: {executor: sh job, evaluator: "true"}}' >.git-agent.yml
	commit_all
	git push -q "$PROJECT" main
}

on_main() {
	git pull -q --ff-only "$PROJECT" main
	eval "$1"
	commit_all
	git push -q "$PROJECT" main
}

# in_job COMMAND...: in a new checkout, which is shallow and detached as in CI.
in_job() (
	cd "$(mktemp -d "$BATS_TEST_TMPDIR/job.XXXXXX")" || return
	git init -q
	git remote add origin "$PROJECT"
	git fetch -q --depth=1 origin main
	git checkout -q --detach FETCH_HEAD
	"$@"
)

outcome() {
	git agent publish --json "$@" | jq -r .outcome
	return "${PIPESTATUS[0]}"
}

nightly() {
	git agent run -q --trust || (($? == 1))
	outcome --topic shout
}

on_review() {
	git agent resume -q --trust --from-review "$@" && outcome
}

# night OUTCOME STATES
night() {
	assert_equal "$(in_job nightly)" "$1"
	assert_equal "$(states | sort | xargs)" "$2"
}

topic_tip() {
	git fetch -q "$PROJECT" agent/shout
	git rev-parse FETCH_HEAD
}

seven_nights() {
	local refs theirs
	add_job
	night opened 1:open

	refs=$(git ls-remote "$PROJECT")
	night unchanged 1:open
	assert_equal "$(git ls-remote "$PROJECT")" "$refs"

	on_main 'echo two >>words'
	night updated 1:open
	assert_equal "$(git show "$(topic_tip):loud" | xargs) $(git rev-parse FETCH_HEAD^)" "ONE TWO $(git rev-parse main)"

	git checkout -q "$(topic_tip)"
	echo mine >by-hand && commit_all 'add by hand'
	git push -q "$PROJECT" HEAD:agent/shout
	theirs=$(git rev-parse HEAD)
	git checkout -q main
	run -3 in_job nightly
	assert_contains "$output" 'git agent resume --from-review --request 1'
	assert_equal "$(in_job on_review --request 1) $(topic_tip)" "updated $theirs"
	run -3 in_job nightly

	say dev 'please whisper'
	say stranger 'please leak'
	assert_equal "$(in_job on_review --topic shout)" updated
	assert_equal "$(git show "$(topic_tip):heard") $(git rev-parse FETCH_HEAD^)" "please whisper $theirs"
	run -0 in_job git agent resume --trust --from-review --request 1
	assert_contains "$output" 'no new comment and no new commit'

	git agent fetch "$PROJECT" >/dev/null
	git agent audit
	squash 1
	assert_equal "$(outcome)" merged
	night none 1:merged
	on_main 'echo three >>words'
	night opened '1:merged 2:open'
	assert_equal "$(git show main:by-hand)" mine

	decline 2
	on_main 'echo elsewhere >>README'
	night declined '1:merged 2:closed'
	on_main 'echo four >>words'
	night opened '1:merged 2:closed 3:open'

	# One that the job closes is not taken for declined.
	on_main 'tr a-z A-Z <words >loud'
	night closed '1:merged 2:closed 3:closed'
	on_main 'git checkout -q HEAD^ loud'
	night opened '1:merged 2:closed 3:closed 4:open'
	assert_equal "$(git rev-parse "$(topic_tip)^")" "$(git rev-parse main)"
	git agent fetch "$PROJECT" >/dev/null
	assert_contains "$(git for-each-ref --contains "$theirs" refs/agent/runs)" refs/agent/runs/
}
