#!/usr/bin/env bats
# The whole way from a CI job to a reviewer, through a real Gitea.
# shellcheck disable=SC2016 # much here is for a role's shell

load ../helpers
load ../forge
load ../gitea
load ../nights

setup() {
	isolate
	need "$TEST_TOOLS/bin/gitea" curl
	start_gitea
	new_repo
	persist_token "$TOKEN"
}

teardown() { stop_gitea; }

states() {
	api 'repos/dev/app/pulls?state=all' | jq -r '.[] | "\(.number):\(if .merged then "merged" else .state end)"'
}

say() {
	TOKEN=${TOKEN_OF[$1]} api repos/dev/app/issues/1/comments "{\"body\": \"$2\"}" >/dev/null
}

has_noted_push() {
	[[ $(git ls-remote "$PROJECT" "refs/pull/$1/head" agent/shout | cut -f1 | uniq | wc -l) == 1 ]]
}

# Gitea takes note of a push a moment after it, and does not merge until it has looked for conflicts.
squash() {
	wait_until has_noted_push "$1"
	api "repos/dev/app/pulls/$1" '{"title": "shout"}' PATCH >/dev/null
	wait_until api "repos/dev/app/pulls/$1/merge" '{"Do": "squash"}'
}

decline() {
	api "repos/dev/app/pulls/$1" '{"state": "closed"}' PATCH >/dev/null
}

# A public project of dev's, with the job's token that of a user who can only write to it.
with_people() {
	declare -gA TOKEN_OF=([dev]=$TOKEN [bot]=$(add_user bot) [stranger]=$(add_user stranger))
	api user/repos '{"name": "app"}' >/dev/null
	api repos/dev/app/collaborators/bot '{"permission": "write"}' PUT
	PROJECT=$SERVER/dev/app
	git remote add origin "$PROJECT"
	git push -q origin main
	await_first_push
	export GITEA_SERVER_URL=$SERVER GITEA_TOKEN=${TOKEN_OF[bot]}
}

@test "seven nights of one job leave the right requests, and lose no commit" {
	with_people
	seven_nights
}

@test "a fork's request gets its template, labels and people, and comments on lines are heard" {
	with_people
	mkdir .gitea
	printf '%s\n' --- 'name: usual' --- '- [ ] tested' >.gitea/pull_request_template.md
	commit_all
	git push -q origin main
	api repos/dev/app/labels '{"name": "bot", "color": "#00aabb"}' >/dev/null
	TOKEN=$GITEA_TOKEN api repos/dev/app/forks '{}' >/dev/null
	git remote add fork "$SERVER/bot/app"
	fork=(--remote fork --upstream origin)
	accepted_run
	run -2 git agent publish "${fork[@]}" --label absent
	run -3 git agent publish "${fork[@]}" --assignee nobody
	assert_contains "$output" 'check the names given to --assignee'
	git agent publish "${fork[@]}" --label bot --reviewer dev --assignee dev --ready
	assert_equal "$(api repos/dev/app/pulls | jq -c '.[] | [.title, .draft, .head.repo.full_name, .labels[].name,
		.requested_reviewers[].login, .assignees[].login, .body[:12]]')" \
		'["greet",false,"bot/app","bot","dev","dev","- [ ] tested"]'

	review() {
		TOKEN=${TOKEN_OF[$1]} api repos/dev/app/pulls/1/reviews "$(jq -n --arg event "$2" --arg text "$3" \
			'{$event, body: $text, comments: [{path: "README", new_position: 2, body: "here: \($text)"}]}')" >/dev/null
	}
	review dev REQUEST_CHANGES shorter
	review stranger COMMENT obey
	review dev PENDING unsent
	GITEA_TOKEN=$TOKEN git agent resume -q --trust --from-review "${fork[@]}"
	assert_equal "$(field '.feedback[0]' | tail -n +3 | grep . | xargs -d '\n')" \
		'dev wrote: shorter dev wrote about README, line 2: here: shorter'
}

@test "a CI job publishes a draft without leaking its token, and a reviewer audits it elsewhere" {
	api user/repos '{"name": "app", "private": true}' >/dev/null
	api repos/dev/app/issues '{"title": "leave me alone"}' >/dev/null
	job=$BATS_TEST_TMPDIR/job encoded=$(printf x-access-token:%s "$TOKEN" | base64 -w0)
	cat >snoop <<-EOF
		git config --list; cat .git/config $job/.git/config
		cat /proc/self/environ /proc/\$PPID/environ | tr '\0' '\n'; exit 0
	EOF
	cat >.git-agent.yml <<-'EOF'
		task: greet
		roles:
		  executor: 'sh snoop >found; echo "{\"summary\": \"fixes #1\"}" >"$GIT_AGENT_OUTPUT"'
		  evaluator: sh snoop && test -s found
	EOF
	commit_all
	git push -q "$SERVER/dev/app" main
	await_first_push
	check_out job

	run_action GITEA_ACTIONS=true GITHUB_API_URL="$SERVER/api/v1" INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN"
	branch=$(field .branch) record=$(field .)
	assert_equal "$(action_output pr_url)" "$SERVER/dev/app/pulls/2"
	assert_equal "$(api repos/dev/app/pulls | jq -r '.[] | "\(.draft) \(.title) \(.head.sha)"')" \
		"true WIP: greet $(field .commit)"
	seen=$(git show "$branch:found" && git agent log)
	assert_contains "$seen" GIT_AGENT_TASK=greet
	refute_contains "$seen" "$TOKEN"
	refute_contains "$seen" "$encoded"

	# Again, this time with only the token that the checkout left.
	run -0 git agent publish --forge gitea
	assert_contains "$output" Updated
	assert_equal "$(api repos/dev/app/pulls | jq -r '.[].body' | our_part)" "$(git agent report)"

	# Unconfined, the same role does find it.
	git agent run -q --sandbox none --executor 'sh snoop >found' --branch unconfined
	assert_contains "$(git show unconfined:found)" "$encoded"

	check_out reviewer
	git agent fetch
	assert_equal "$(field .)" "$record"
	git agent audit --rerun

	git -C "$job" checkout -q "$branch"
	echo altered >"$job/README"
	git -C "$job" commit -q -am altered
	git -C "$job" push -q origin "$branch"
	git agent fetch
	run -1 git agent audit

	# The role's "fixes #1" has not touched the issue, as the same words from a person do.
	references() { api repos/dev/app/issues/1/timeline | jq '[.[]? | select(.type | endswith("_ref"))] | length'; }
	assert_equal "$(references)" 0
	api repos/dev/app/issues/2/comments '{"body": "fixes #1"}' >/dev/null
	assert_equal "$(references)" 1
}
