#!/usr/bin/env bats
# Our calls to GitHub, held to the descriptions of its APIs that it publishes.

load ../helpers
load ../forge

setup() {
	need node
	NODE=$(command -v node)
	isolate
	new_repo
}

check_calls() {
	"$NODE" "$BATS_TEST_DIRNAME/../support/check-github.mjs" "$TEST_TOOLS/github-api"
}

@test "every call that we make fits GitHub's OpenAPI description or its GraphQL schema" {
	on_forge github
	git clone -q --bare --template= . "$FORGE/me/app.git"
	git remote add fork "$SERVER/me/app.git"
	accepted_run
	git agent publish --topic greet
	git agent publish --topic greet --target main --ready --label bot --reviewer lead,team/core --assignee dev
	git agent publish --remote fork --upstream origin
	comment '{"author": "dev", "body": "why?", "path": "README", "line": 2}'
	comment '{"author": "dev", "body": "and this?", "path": "README", "line": 1}'
	git agent resume -q --trust --from-review --request 1
	run -1 git agent run -q --executor true
	git agent publish --topic greet

	run -0 check_calls <"$FORGE/requests"
	assert_equal "$(xargs <<<"$output")" "$(echo graphql/{mutation,query} \
		issues/{add-assignees,add-labels,list-comments,list-labels-for-repo} \
		pulls/{create,get,list,list-review-comments,list-reviews,request-reviewers,update} \
		repos/{get,get-collaborator-permission-level})"

	for fault in 's/"draft"/"is_draft"/' 's/"closed"/"close"/' 's/state=open/state=opened/' 's/isResolved/resolved/'; do
		run -1 check_calls < <(sed "$fault" "$FORGE/requests")
	done
}
