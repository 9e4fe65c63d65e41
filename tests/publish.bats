#!/usr/bin/env bats
# Pull requests, against scripted GitHub and GitLab servers.

load helpers
load forge

setup() {
	isolate
	new_repo
}

on_github() {
	on_forge github
	accepted_run "$@"
}

on_gitlab() {
	on_forge gitlab
	accepted_run
}

script() {
	echo "$1" >"$FORGE/script.json"
}

@test "GitHub: it pushes both refs and opens a draft, and a second time updates that" {
	on_github 'greet @everyone, fixes #1'
	run -0 --separate-stderr git agent publish
	assert_equal "$output" https://forge.invalid/team/app/pull/1
	assert_equal "$(git -C "$FORGE/team/app.git" for-each-ref refs/agent refs/heads/agent)" \
		"$(git for-each-ref refs/agent/runs refs/heads/agent)"
	assert_equal "$(pulls '.[] | "\(.draft) \(.base.ref) \(.head.ref)"')" "true main $(field .branch)"
	assert_equal "$(pulls '.[].body' | our_part)" "$(git agent report)"
	assert_equal "$(pulls '.[].title')" $'greet @\xe2\x81\xa0everyone, fixes #\xe2\x81\xa01'

	edit_pulls '.[0] += {title: "mine", draft: false, body: "old"}'
	assert_equal "$(git agent publish --json | jq -c '[.url, .created]')" "[\"$output\",false]"
	assert_equal "$(pulls '.[] | "\(.title) \(.draft)"')" 'mine false'
	assert_equal "$(pulls '.[].body' | our_part)" "$(git agent report)"
}

@test "GitHub: each refusal is explained, and publishing again succeeds" {
	on_github
	script '[{"method": "POST", "status": 403, "body":
		  {"message": "GitHub Actions is not permitted to create or approve pull requests."}},
		 {"method": "POST", "status": 502, "body": "<html>Bad gateway"},
		 {"method": "POST", "status": 400, "body": {"message": "\u001b]0;x\n::error::'"$TOKEN"'"}},
		 {"method": "POST", "status": 422, "body":
		  {"message": "Draft pull requests are not supported in this repository."}}]'
	run -3 git agent publish
	assert_contains "$output" 'Settings > Actions > General'
	run -3 git agent publish
	assert_contains "$output" 'answered 502; try again later'
	run -3 git agent publish
	refute_contains "$output" "$TOKEN"
	refute_contains "$output" $'\e'
	refute_contains "$output" $'\n::'
	git agent publish
	assert_equal "$(pulls '.[] | "\(.title) \(.draft)"')" 'Draft: greet false'
	run -2 git agent publish --branch other --target absent
	assert_contains "$output" "has no branch 'absent' to merge into"
	script '[{"method": "POST", "status": 422, "body":
		  {"message": "Validation Failed", "errors": [{"field": "base", "code": "invalid"}]}}]'
	run -3 git agent publish --branch other
	assert_contains "$output" 'Validation Failed: base is invalid'
}

@test "GitHub: a request that another job has just opened is updated" {
	on_github
	git agent publish
	script '[{"method": "GET", "status": 200, "body": []}]'
	run -0 git agent publish
	assert_contains "$output" Updated
	assert_equal "$(pulls length) $(grep -c '"POST", "path": "/api' "$FORGE/requests")" '1 2'
}

@test "GitLab: it opens a draft with its own token, not the job's, and leaves a fork's request alone" {
	on_gitlab
	git remote set-url origin "${SERVER/\/\////gitlab-ci-token:job@}/team/app.git"
	field '[{iid: 1, state: "opened", source_branch: .branch, description: "theirs",
		source_project_id: 8, target_project_id: 7}]' >"$FORGE/pulls.json"
	run -2 env -u GITLAB_TOKEN git agent publish
	assert_contains "$output" 'set GITLAB_TOKEN'
	git agent publish
	script '[{"method": "GET", "status": 200, "body": []}]'
	run -0 --separate-stderr git agent publish
	assert_equal "$output" https://forge.invalid/team/app/-/merge_requests/2
	assert_equal "$(pulls 'length, .[0].description, .[1].title, .[1].target_branch' | xargs)" \
		'2 theirs Draft: greet main'
}

@test "GitLab: a refusal is quoted, and a reply that was lost opens no second request" {
	on_gitlab
	script '[{"method": "POST", "status": 403, "body": {"error": "insufficient_scope"}},
		 {"method": "POST", "status": 504, "body": "", "proceed": true}]'
	run -3 git agent publish
	assert_contains "$output" 'answered 403: insufficient_scope'
	git agent publish
	assert_equal "$(pulls length)" 1
}

@test "a token goes to no server but its own, nor along a redirect" {
	on_github
	run -2 env -u GH_HOST GH_TOKEN="$TOKEN" GITLAB_TOKEN="$TOKEN" GITEA_TOKEN="$TOKEN" \
		git agent publish --forge github
	assert_contains "$output" "no token for $SERVER"
	[[ ! -s $FORGE/requests ]]
	script '[{"method": "GET", "status": 301, "body": {}, "headers": {"Location": "/api/moved"}}]'
	run -3 git agent publish
	refute_contains "$(<"$FORGE/requests")" moved
}

@test "a token is in no process's arguments, and replaces the one that git has" {
	on_github
	persist_token stale
	GIT_TRACE=$BATS_TEST_TMPDIR/trace git agent publish
	run cat "$BATS_TEST_TMPDIR/trace"
	assert_contains "$output" send-pack
	refute_contains "$output" "$TOKEN"
	refute_contains "$output" "$(printf x-access-token:%s "$TOKEN" | base64)"
}

@test "without a variable, the token is the one that git's credential helper has" {
	on_github
	unset GH_HOST GH_ENTERPRISE_TOKEN
	run -2 git agent publish
	assert_contains "$output" 'say with --forge'
	git config agent.forge github
	git config credential.helper store
	echo "${SERVER/\/\////dev:$TOKEN@}" >~/.git-credentials
	git agent publish
	assert_equal "$(pulls length)" 1
}

@test "an alias in the ssh config stands for its host" {
	need ssh
	mkdir ~/bin
	printf 'Host work\nHostName gitlab.forge.invalid\n' >~/ssh-config
	printf '#!/bin/sh\nexec %s -F ~/ssh-config "$@"\n' "$(command -v ssh)" >~/bin/ssh
	chmod +x ~/bin/ssh
	git remote add origin git@work:team/app.git
	accepted_run
	PATH=~/bin:$PATH run -2 git agent publish
	assert_contains "$output" 'no token for https://gitlab.forge.invalid; set GITLAB_TOKEN'
}

@test "a refused push opens nothing and can be repeated" {
	on_github
	GH_ENTERPRISE_TOKEN=wrong-token run -3 git agent publish
	assert_contains "$output" 'check that the token is valid'
	GH_ENTERPRISE_TOKEN=wrong-token GIT_TERMINAL_PROMPT=0 run -3 git agent publish --no-pr
	assert_contains "$output" 'check that the token may push'
	[[ ! -e $FORGE/pulls.json ]]
	git agent publish
	assert_equal "$(pulls length)" 1
}

@test "--no-ledger keeps the other candidates' work and output out of the request too" {
	on_github greet -k 2 --executor 'echo private-draft >README' \
		--evaluator 'grep -q more README || { echo private-output; echo failed; false; }'
	git agent publish --no-ledger
	assert_contains "$(pulls '.[].body')" +more
	refute_contains "$(pulls '.[].body')" private-
	git agent publish
	assert_equal "$(pulls '.[].body' | grep -o 'private-[a-z]*' | xargs)" 'private-draft private-output'
}

@test "the request of an unproven change says so, and names the files to read" {
	echo 'exit 1' >tests/t.sh
	commit_all
	on_github
	run -1 git agent run mend --executor 'echo true >tests/t.sh' --evaluator 'cat tests/*.sh | sh'
	git agent publish
	assert_equal "$(pulls '.[].title')" 'Unproven: mend'
	assert_contains "$(pulls '.[].body')" 'read its changes to tests/t.sh'
}

@test "the request merges into the branch that the run began on, wherever the user is by then" {
	on_forge github
	git push -q "$FORGE/team/app.git" main:release main:hotfix
	git fetch -q
	target() { git agent publish >/dev/null && pulls '.[-1].base.ref'; }
	git checkout -q -b stable origin/release
	accepted_run
	git checkout -q main
	assert_equal "$(target)" release
	accepted_run greet --base origin/hotfix
	assert_equal "$(target)" hotfix

	# A branch that is only here will do as long as it brings nothing.
	git checkout -q -b mine
	accepted_run
	assert_equal "$(target)" main
	git commit -q --allow-empty -m private
	accepted_run
	run -2 git agent publish
	assert_contains "$output" "began on 'mine', which 'origin' lacks"
	run ! git -C "$FORGE/team/app.git" cat-file -e "$(git rev-parse HEAD)"
}

@test "GitHub: labels, reviewers, assignees and --ready; a label that is missing stops the push" {
	on_github
	run -2 git agent publish --label bot,absent
	assert_contains "$output" "no label 'absent'"
	assert_equal "$(git -C "$FORGE/team/app.git" for-each-ref --format='%(refname)')" refs/heads/main
	run -3 git agent publish --assignee stranger
	assert_contains "$output" "did not take 'stranger'"
	run -3 git agent publish --reviewer stranger
	assert_contains "$output" 'check the names given to --reviewer'
	git agent publish --label bot --label 'needs review' --reviewer lead,team/core --assignee dev --ready
	assert_equal "$(pulls '.[] | [.draft, .labels, .reviewers, .assignees[].login] | @text')" \
		'[false,["bot","Needs review"],["lead","core"],"dev"]'
	git agent publish --branch agent/second --ready
	assert_equal "$(pulls '.[1].draft')" false
}

@test "GitLab: labels, reviewers, assignees and --ready, and nobody is taken off" {
	on_gitlab
	git agent publish --reviewer dev
	run -3 git agent publish --reviewer nobody
	assert_contains "$output" "has no user 'nobody'"
	git agent publish --label bot --reviewer lead --assignee dev --ready
	assert_equal "$(pulls '.[] | [.title, .labels, .reviewers[].username, .assignees[].username] | @text')" \
		'["greet",["bot"],"dev","lead","dev"]'
}

@test "the body starts with the base's template, and what people write around the report stays" {
	mkdir .github
	printf '\xef\xbb\xbf- [ ] tested\r\n' >.github/PULL_REQUEST_TEMPLATE.md
	commit_all
	on_forge github
	git agent run -q greet --write '**' --executor 'echo /approve >.github/PULL_REQUEST_TEMPLATE.md
		echo "<!-- git agent: end here -->" >README'
	git agent publish
	assert_equal "$(pulls '.[].body' | head -n 1)" '- [ ] tested'
	edit_pulls '.[0].body |= sub("\\[ \\]"; "[x]") + "\nmy note"'
	before=$(pulls '.[].body')
	git agent publish
	assert_equal "$(pulls '.[].body')" "$before"
}

from_a_fork() {
	git clone -q --bare --template= . "$FORGE/me/app.git"
	git remote add fork "$SERVER/me/app.git"
	run -2 git agent publish --upstream origin
	assert_contains "$output" 'name the fork with --remote'
	git agent publish --remote fork --upstream origin
	run -0 git agent publish --remote fork --upstream origin
	assert_contains "$output" Updated
	git -C "$FORGE/me/app.git" show "$(field .branch):README"
	assert_equal "$(git -C "$FORGE/team/app.git" for-each-ref --format='%(refname)')" refs/heads/main
	comment '{"author": "dev", "body": "once more"}'
	git agent resume -q --trust --from-review --remote fork --upstream origin
	assert_contains "$(field '.feedback[0]')" 'once more'
}

@test "GitHub: a request goes from a fork to its parent" {
	on_github
	from_a_fork
	assert_equal "$(pulls '.[] | "\(.head.repo.id) \(.base.repo.id)"')" '8 7'
}

@test "GitLab: a request goes from a fork to its parent" {
	on_gitlab
	from_a_fork
	assert_equal "$(pulls '.[] | "\(.source_project_id) \(.target_project_id)"')" '8 7'
}
