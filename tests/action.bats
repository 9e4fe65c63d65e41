#!/usr/bin/env bats
# The GitHub Action's script. tests/large/workflows.bats runs the whole Action under act.

load helpers
load forge

setup() {
	isolate
	new_repo
}

with_executor() {
	jq -n --arg run "$1" '{task: "greet", roles: {executor: $run}}' >.git-agent.yml
	commit_all
	start_forge github
}

@test "nothing that a role prints or says acts in the log or adds an output" {
	# shellcheck disable=SC2016 # for the role's shell
	with_executor 'printf "::error::a\n x\r::add-mask::b ##[error]c \033]0;t\a\n"; echo more >>README
		printf %s "{\"summary\": \"x\\npr_url=evil\\n::error::d\"}" >"$GIT_AGENT_OUTPUT"'
	run -0 run_action INPUT_TASK=$'--$(touch acted)\n::error::e'
	run -1 grep -aE $'(^|\r)\\s*::|##\\[|\e' <<<"$output"
	assert_equal "$(sed -n 's/<<.*//p' ~/outputs | xargs) $(wc -l <~/outputs)" \
		'run_id status conclusion report_path html_path bundle_path patch_path pr_url 24'
	assert_equal "$(action_output pr_url)$(git status --porcelain)" ''
	assert_equal "$(jq -c .files_modified "$(action_output report_path)")" '["README"]'
	assert_equal "$(<~/summary)" "$(git agent report)"
	git apply --check "$(action_output patch_path)"
}

@test "no change needed is a success, and a failed role is not" {
	with_executor 'test ! -e broken'
	run -0 run_action INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN"
	assert_equal "$(action_output status)$(action_output patch_path)$(action_output pr_url)" rejected
	assert_equal "$(action_output conclusion)" nothing-to-do
	touch broken
	commit_all
	run -1 run_action
	assert_contains "$(jq .errors "$(action_output report_path)")" executor
	run -2 run_action INPUT_CREATE_PR=yes
	run -2 run_action INPUT_MANIFEST_PATH=absent.yml
}

@test "an .agent-sandbox.yml and the llm inputs drive the built-in agent" {
	cat >.agent-sandbox.yml <<-'EOF'
		agent_task: {description: greet}
		allowed_paths: {read_write: [README]}
		allowed_commands: [cat README]
	EOF
	commit_all
	start_model '{"key": "dummy-model-key", "steps": [
		{"tools": [{"name": "write", "input": {"path": "README", "content": "hi\n"}},
			   {"name": "run", "input": {"command": "cat README"}}]},
		{"text": "Said hi.\n\nAt length."}]}'
	SERVER=https://forge.invalid run_action INPUT_LLM_API_KEY=dummy-model-key INPUT_LLM_MODEL=some-model \
		INPUT_LLM_API_URL="$MODEL_URL/v1/chat/completions"
	assert_equal "$(model_requests '.[0].body.model')" some-model
	assert_equal "$(jq -c .commands_executed "$(action_output report_path)")" \
		'[{"command":"cat README","exit_code":0,"stdout_excerpt":"hi\n","stderr_excerpt":""}]'
	assert_contains "$(<~/summary)" '200 tokens in, 40 out'
	assert_contains "$(<~/summary)" $'\nAt length.'
}

@test "on a pull request, the manifest is the base branch's" {
	with_executor 'echo base >README'
	sed -i 's/echo base/echo stranger/' .git-agent.yml
	commit_all
	run_action GITHUB_EVENT_NAME=push
	assert_contains "$(<"$(action_output patch_path)")" +stranger
	run_action GITHUB_EVENT_NAME=pull_request GITHUB_BASE_REF=main
	assert_contains "$(<"$(action_output patch_path)")" +base
}

@test "on a pull request, the policy is the base branch's too" {
	mkdir ci
	echo '{"version": 1, "name": "p", "defaultEffect": "allow",
		"rules": [{"id": "frozen", "effect": "deny", "reason": "No.", "paths": ["README"]}]}' >ci/rules.json
	echo '{task: greet, policy: ci/rules.json, roles: {executor: echo hi >README}}' >ci/agent.yml
	commit_all
	start_forge github
	sed -i s/deny/allow/ ci/rules.json
	commit_all
	run_action INPUT_MANIFEST_PATH=ci/agent.yml GITHUB_EVENT_NAME=push
	run -1 run_action INPUT_MANIFEST_PATH=ci/agent.yml GITHUB_EVENT_NAME=pull_request GITHUB_BASE_REF=main
	assert_equal "$(field '.candidates[0].verdict')$(git status --porcelain)" out-of-scope
}

@test "a bundle is not published if its base brings commits that the checkout lacks" {
	with_executor 'echo more >>README'
	git checkout -q -b smuggled
	echo 'exit 0 # whatever happens' >tests/t.sh
	commit_all
	git agent run -q
	git bundle create -q ../run.bundle "refs/agent/runs/$(field .id)" ^main
	git clone -q "$SERVER/team/app.git" ../second
	cd ../second
	run -2 run_action INPUT_BUNDLE="$PWD/../run.bundle" INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN"
	assert_equal "$(git -C "$FORGE/team/app.git" for-each-ref --format='%(refname)')" refs/heads/main
}

@test "a job without a token hands a bundle to one that publishes" {
	with_executor 'echo more >>README'
	run_action
	bundle=$(action_output bundle_path)
	git clone -q --depth 1 "$SERVER/team/app.git" ../second
	cd ../second
	echo '[{"method": "POST", "status": 500, "body": ""}]' >"$FORGE/script.json"
	run -3 run_action INPUT_BUNDLE="$bundle" INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN"
	[[ -s $(action_output patch_path) ]]
	run_action INPUT_BUNDLE="$bundle" INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN"
	assert_equal "$(action_output pr_url)" https://forge.invalid/team/app/pull/1
}

@test "the manifest that init writes needs only a task and a key, and giving up fails the job" {
	printf 'check:\n\ttrue\n' >Makefile
	commit_all
	git agent init
	commit_all
	start_model '{"key": "sk-ant-dummy", "steps": [
		{"tools": [{"name": "write", "input": {"path": "README", "content": "hi\n"}}]},
		{"text": "Greet"}, {"text": "::error::I cannot"}]}'
	export SERVER=https://forge.invalid ANTHROPIC_BASE_URL=$MODEL_URL
	run -0 run_action INPUT_TASK=greet INPUT_LLM_API_KEY=sk-ant-dummy
	assert_contains "$(<"$(action_output patch_path)")" +hi
	run -1 run_action INPUT_TASK=greet INPUT_LLM_API_KEY=sk-ant-dummy
	assert_contains "$output" 'gave up'
	refute_contains "$output" '::error::I'
}

@test "args are split at spaces outside quotes, and never evaluated" {
	with_executor false
	# shellcheck disable=SC2016 # it must stay as it is
	run_action INPUT_ARGS='--executor "touch a"'$'\n''--evaluator "true #"$(touch\ acted)`x`;* --report elsewhere'
	# shellcheck disable=SC2016
	assert_equal "$(field '.config.roles.evaluator[0].run')" 'true #$(touch acted)`x`;*'
	assert_equal "$(git status --porcelain)" ''
	run -2 run_action INPUT_PUBLISH_ARGS='--label "open'
	assert_contains "$output" 'publish_args has a quote'
}

# Publishes the last bundle from a new shallow clone.
second_job() {
	local bundle
	bundle=$(action_output bundle_path)
	cd "$(mktemp -d "$BATS_TEST_TMPDIR/job.XXXXXX")" || return
	git clone -q --depth 1 "$SERVER/team/app.git" .
	run_action INPUT_BUNDLE="$bundle" INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN"
}

@test "the second job holds a run to the base branch's manifest, whatever its args were" {
	echo '{task: greet, paths: {write: [README]}, roles: {executor: echo more >>README}}' >.git-agent.yml
	commit_all
	start_forge github
	run_action INPUT_ARGS='--write src/ --executor "touch src/b.c"'
	git agent audit
	run -1 second_job
	assert_contains "$output" src/b.c
	[[ ! -e $FORGE/pulls.json ]]
}

@test "with no manifest, the second job audits a run by its own settings" {
	start_forge github
	run_action INPUT_ARGS='--executor "touch new"'
	run -0 second_job
	assert_contains "$output" 'its own settings'
	assert_equal "$(pulls length)" 1
}

@test "a published run is resumed on a branch that has moved on, and a failure is not published" {
	# shellcheck disable=SC2016 # for the role's shell
	with_executor 'jq -r .feedback "$GIT_AGENT_INPUT" >>README; ! grep -q fail README'
	run_action INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN"
	id=$(action_output run_id) branch=$(field .branch)
	git commit -q --allow-empty -m later
	git push -q "$FORGE/team/app.git" main
	git clone -q --depth 1 "$SERVER/team/app.git" ../again
	cd ../again
	run_action INPUT_RESUME="$id" INPUT_TASK=louder
	(second_job)
	assert_equal "$(git -C "$FORGE/team/app.git" show "$branch:README" | xargs) $(pulls length)" 'hello null louder 1'
	record=$(git ls-remote origin)
	run -1 run_action INPUT_RESUME="$id" INPUT_TASK=fail INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN"
	assert_equal "$(action_output status) $(git ls-remote origin)" "accepted $record"
	run -2 run_action INPUT_RESUME=review
}

@test "a request merges into the run's branch unless base_branch names another, and gets publish_args" {
	git branch release
	with_executor 'echo more >>README'
	git checkout -q release
	git merge -q main
	git push -q "$FORGE/team/app.git" release
	run_action INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN" INPUT_PUBLISH_ARGS='--signoff --ready'
	run_action INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN" INPUT_BASE_BRANCH=main
	assert_equal "$(pulls 'map("\(.base.ref) \(.draft)") | join(" ")')" 'release false main true'
	assert_contains "$(git -C "$FORGE/team/app.git" log -1 "$(pulls '.[0].head.ref')")" Signed-off-by
}

@test "a review's second job publishes on a reviewer's commit, if that is within the manifest's scope" {
	echo '{task: greet, paths: {write: [README, src/]}, roles: {executor: echo more >>README}}' >.git-agent.yml
	commit_all
	start_forge github
	run_action INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN" INPUT_TOPIC=hello
	echo '{"pull_request": {"number": 1}}' >~/event.json
	review() {
		cd "$(mktemp -d "$BATS_TEST_TMPDIR/review.XXXXXX")"
		git clone -q --branch agent/hello "$FORGE/team/app.git" theirs
		(cd theirs && touch "$1" && commit_all && git push -q)
		git clone -q --depth 1 "$SERVER/team/app.git" job
		cd job
		run_action INPUT_RESUME=review INPUT_TASK=again INPUT_TOKEN="$TOKEN" INPUT_TOPIC=other \
			GITHUB_EVENT_NAME=pull_request_review_comment GITHUB_EVENT_PATH="$HOME/event.json"
	}
	review src/b.c
	second_job
	assert_equal "$(git -C "$FORGE/team/app.git" diff --numstat main agent/hello | xargs)" '2 0 README 0 0 src/b.c'
	assert_equal "$(pulls length)" 1
	review outside
	run -1 second_job
	assert_contains "$output" outside
}

@test "a key in the change reaches no summary and no output, unless it is allowed" {
	# shellcheck disable=SC2016 # for the role's shell
	with_executor 'echo "ghp_$(printf aB3dE6gH%s 1 2 3 4)" >>README'
	run -2 run_action INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN"
	[[ ! -s ~/summary && ! -s ~/outputs ]]
	fingerprint=$(sed -n 's/.*(fingerprint \(.*\))$/\1/p' <<<"$output")
	run_action INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN" INPUT_ALLOW_SECRET="$fingerprint"
	assert_contains "$(<~/summary)" ghp_
	assert_equal "$(pulls length)" 1
}

@test "action.yml hands the script every input, and declares every output that it writes" {
	cd "$BATS_TEST_DIRNAME/../contrib/action"
	keys() { sed -n "/^$1:/,/^\$/s/^  \([a-z_]*\):\$/\1/p" action.yml | sort; }
	assert_equal "$(grep -o 'INPUT_[A-Z_]\+' run | sort -u | cut -c7- | tr '[:upper:]' '[:lower:]')" \
		"$(keys inputs)"
	assert_equal "$(sed -n 's/.*INPUT_\(.*\): .*inputs\.\(.*\) }}/\L\1 \2/p' action.yml | sort)" \
		"$(keys inputs | sed 's/.*/& &/')"
	assert_equal "$(sed -n 's/^\toutput \([a-z_]*\) .*/\1/p' run | sort)" "$(keys outputs)"
}

@test "an unproven change fails the job, and gets no patch and no request" {
	echo 'exit 1' >tests/t.sh
	echo '{task: mend, roles: {executor: "echo true >tests/t.sh", evaluator: "cat tests/*.sh | sh"}}' >.git-agent.yml
	commit_all
	start_forge github
	run -1 run_action INPUT_CREATE_PR=true INPUT_TOKEN="$TOKEN"
	assert_equal "$(action_output status)$(action_output patch_path)$(action_output pr_url)" unproven
	assert_contains "$(<~/summary)" 'read its changes to tests/t.sh'
}
