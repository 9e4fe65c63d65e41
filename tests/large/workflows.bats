#!/usr/bin/env bats
# The example workflows, run by act and gitlab-ci-local on this machine's shell against a real Gitea.
# GitHub's own actions are in no package registry, so tests/support/actions stands in for them.

load ../helpers
load ../forge
load ../gitea

SOURCE=${BATS_TEST_DIRNAME%/tests/large}
KEY=sk-ant-dummy-key
NOTHING='{"text": "NO CHANGE NEEDED: it is up to date"}'
REFUSED='{"status": 401}'

setup() {
	local node
	# act looks for a route to the internet whenever it starts.
	[[ ${CI:-} == true || ! $(ip route) ]] || skip 'needs tests/run as root, to have only loopback'
	assert_equal "$(ip route)" ''
	node=$(command -v node)
	isolate
	PATH=$PATH:${node%/*}
	need "$TEST_TOOLS"/bin/{gitea,act,gitlab-ci-local} curl rsync
	start_gitea
	new_repo
	printf 'check:\n\ttest -s README\n' >Makefile
	commit_all
	git agent init
	api user/repos '{"name": "app"}' >/dev/null
	git remote add origin "$SERVER/dev/app"
}

teardown() {
	stop_gitea
}

# adopt EXAMPLE PATH: as a user would.
adopt() {
	sed 's|OWNER/git-agent\(.*\)@COMMIT|us/git-agent\1@v1|' "$SOURCE/contrib/workflows/$1" |
		install -Dm644 /dev/stdin "$2"
	commit_all
	git push -q "${SERVER/\/\////dev:$TOKEN@}/dev/app" main
	git fetch -q
	await_first_push
}

writes() {
	printf '{"tools": [{"name": "write", "input": {"path": "README", "content": "%s"}}]}, {"text": "Greet"}' "$1"
}

model() {
	local IFS=,
	start_model "{\"key\": \"$KEY\", \"steps\": [$*]}"
}

# github EVENT [PAYLOAD]. The PATH has no git-agent, so the Action must provide it.
github() {
	local action places=()
	mkdir -p ~/git-agent && cp -R "$SOURCE/contrib" ~/git-agent
	while read -r action; do
		places+=(--local-repository "$action=$SOURCE/tests/support/${action%@*}")
	done < <(grep -rho 'actions/[a-z-]*@v[0-9]*' .github "$SOURCE/contrib/action" | sort -u)
	jq -n "{repository: {default_branch: \"main\"}} + ${2:-{\}}" >~/event.json
	PATH=${PATH#*:} ACT_DISABLE_VERSION_CHECK=1 "$TEST_TOOLS/bin/act" "$1" --eventpath ~/event.json \
		--platform ubuntu-24.04=-self-hosted --container-daemon-socket - --no-cache-server \
		--action-offline-mode --no-skip-checkout --github-instance "${SERVER#*//}" \
		"${places[@]}" --local-repository "us/git-agent@v1=$HOME/git-agent" \
		--secret GITHUB_TOKEN="$TOKEN" --secret LLM_API_KEY="$KEY" \
		--env GITHUB_SERVER_URL="$SERVER" --env GITHUB_API_URL="$SERVER/api/v1" --env GITHUB_REPOSITORY=dev/app \
		--env GITEA_ACTIONS=true --env ANTHROPIC_BASE_URL="$MODEL_URL" --env ARTIFACTS="$HOME/artifacts"
}

# gitlab [NAME=VALUE...]: each job has a copy of the clone, and only the secret of its environment.
gitlab() {
	local variable variables=()
	for variable in CI_PIPELINE_SOURCE=schedule GITEA_SERVER_URL="$SERVER" "$@"; do
		variables+=(--variable "$variable")
	done
	jq -n --arg key "$KEY" --arg token "$TOKEN" --arg url "$MODEL_URL" '{ANTHROPIC_BASE_URL: $url,
		ANTHROPIC_API_KEY: {values: {"agent/work": $key}}, GITEA_TOKEN: {values: {"agent/publish": $token}}}' \
		>.git/variables.yml
	"$TEST_TOOLS/bin/gitlab-ci-local" --shell-isolation --no-artifacts-to-source --no-color \
		--ignore-predefined-vars CI_PIPELINE_SOURCE --variables-file .git/variables.yml "${variables[@]}"
}

has_requests() {
	local state branch commit found=()
	while read -r state branch commit; do
		found+=("$state $branch $(api "repos/dev/app/raw/README?ref=$commit")")
	done < <(api 'repos/dev/app/pulls?state=all' | jq -r '.[] | "\(.state) \(.head.label) \(.head.sha)"')
	assert_equal "${found[*]}" "$1"
}

# requests EXPECTED: the state, branch and README of each pull request, once Gitea has caught up.
requests() {
	wait_until has_requests "$1" 2>/dev/null || has_requests "$1"
}

@test "one job opens a request, leaves it when its key is refused, and closes it with nothing to do" {
	adopt github-one-job.yml .github/workflows/agent.yml
	model "$(writes hi)" "$REFUSED" "$NOTHING"
	github schedule
	requests 'open agent/docs hi'
	run -1 github schedule
	assert_contains "$output" 'refused the key'
	requests 'open agent/docs hi'
	github schedule
	requests 'closed agent/docs hi'
}

@test "two jobs open a request, a writer's /agent has it changed, and they close it with nothing to do" {
	adopt github-two-jobs.yml .github/workflows/agent.yml
	adopt github-review.yml .github/workflows/review.yml
	model "$(writes hi)" "$(writes HI)" "$NOTHING"
	github workflow_dispatch '{inputs: {task: "Greet", topic: "hello"}}'
	requests 'open agent/hello hi'

	api repos/dev/app/issues/1/comments '{"body": "/agent say it louder"}' >/dev/null
	comment='{body: "/agent say it louder", author_association: "OWNER"}'
	github issue_comment "{issue: {number: 1, pull_request: {}}, comment: ($comment | .author_association = \"NONE\")}"
	github pull_request_review "{pull_request: {number: 1, head: {repo: {full_name: \"fork/app\"}}}, review: $comment}"
	assert_equal "$(model_requests length)" 2
	github issue_comment "{issue: {number: 1, pull_request: {}}, comment: $comment}"
	assert_contains "$(model_requests 'last.body | tojson')" 'say it louder'
	requests 'open agent/hello HI'
	run -0 github pull_request_review "{pull_request: {number: 1, head: {repo: {full_name: \"dev/app\"}}}, review: $comment}"
	assert_contains "$output" 'Job succeeded'
	assert_equal "$(model_requests length)" 4

	github workflow_dispatch '{inputs: {task: "Greet", topic: "hello"}}'
	requests 'closed agent/hello HI'
}

@test "GitLab's jobs open a request, fail on a refused key, act on a review, and close it" {
	adopt gitlab-ci.yml .gitlab-ci.yml
	model "$(writes hi)" "$REFUSED" "$(writes HI)" "$NOTHING"
	gitlab AGENT_TASK='- Greet' AGENT_TOPIC=hello AGENT_ARGS='--model "claude-a b;c"' AGENT_PUBLISH_ARGS=--ready
	requests 'open agent/hello hi'
	assert_equal "$(model_requests '.[0].body.model') $(api repos/dev/app/pulls/1 | jq .draft)" 'claude-a b;c false'
	run -1 gitlab AGENT_TASK=More AGENT_RESUME="$(git ls-remote origin | sed -n 's|.*/runs/||p')"
	assert_contains "$output" 'refused the key'
	assert_contains "$output" 'The review branch stays'
	requests 'open agent/hello hi'
	api repos/dev/app/issues/1/comments '{"body": "say it louder"}' >/dev/null
	gitlab AGENT_REVIEW=1 GITEA_TOKEN="$TOKEN"
	requests 'open agent/hello HI'
	gitlab AGENT_TASK=Greet AGENT_TOPIC=hello
	requests 'closed agent/hello HI'
}
