name: git agent
description: Run a coding agent in a sandbox, and hand its work back for review.
branding: {icon: git-pull-request, color: green}

inputs:
  manifest_path:
    description: >-
      The manifest. By default .git-agent.yml, .agent-sandbox.yml or evolution.yml.
      On a pull request it is read from the base branch.
  task:
    description: What to do, in place of the manifest's task. With resume, it is the feedback.
  args:
    description: More flags for `git agent run` or `resume`. Quotes group words; nothing is expanded.
  resume:
    description: >-
      The id of a published run to go on with, or "review" to act on the comments of the event's
      pull request, or else of the topic's.
  llm_api_key:
    description: The model provider's key. It stays outside the sandbox.
  llm_api_url:
    description: The full URL of a chat-completions endpoint.
  llm_model:
    description: The model's name.
  create_pr:
    description: Whether to push an accepted change and open a draft pull request.
    default: "false"
  topic:
    description: >-
      A name for a job that recurs. It keeps one pull request, and closes that when there is
      nothing to do.
  publish_args:
    description: More flags for `git agent publish`, such as --label, --reviewer or --signoff.
  allow_secret:
    description: The fingerprints, with commas between them, of harmless values that look like keys.
  base_branch:
    description: >-
      The branch that the pull request merges into; by default the one that the run began on.
      With an .agent-sandbox.yml, the agent is also told what differs from it.
  bundle:
    description: Take the run from this file, an earlier job's bundle_path, and start no agent.
  token:
    description: The forge's token, for create_pr and resume.
    default: ${{ github.token }}

outputs:
  report_path:
    description: The record as JSON, with the result's summary, files and diff.
    value: ${{ steps.run.outputs.report_path }}
  patch_path:
    description: The accepted change as a patch; empty if there is none.
    value: ${{ steps.run.outputs.patch_path }}
  pr_url:
    description: The pull request; empty if none was opened.
    value: ${{ steps.run.outputs.pr_url }}
  html_path:
    description: The report as one web page.
    value: ${{ steps.run.outputs.html_path }}
  bundle_path:
    description: The whole run as one file, for `git agent fetch`.
    value: ${{ steps.run.outputs.bundle_path }}
  run_id:
    description: The run's id.
    value: ${{ steps.run.outputs.run_id }}
  status:
    description: accepted, unproven, rejected, interrupted or failed.
    value: ${{ steps.run.outputs.status }}
  conclusion:
    description: changed, nothing-to-do or failed.
    value: ${{ steps.run.outputs.conclusion }}

runs:
  using: composite
  steps:
    - id: key
      shell: bash
      run: '"$GITHUB_ACTION_PATH/install" key'
    - uses: actions/cache@v6
      with:
        path: ${{ runner.temp }}/git-agent-install
        key: ${{ steps.key.outputs.key }}
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/install"'
    - id: run
      shell: bash
      run: '"$GITHUB_ACTION_PATH/run"'
      env:
        INPUT_MANIFEST_PATH: ${{ inputs.manifest_path }}
        INPUT_TASK: ${{ inputs.task }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_RESUME: ${{ inputs.resume }}
        INPUT_TOPIC: ${{ inputs.topic }}
        INPUT_PUBLISH_ARGS: ${{ inputs.publish_args }}
        INPUT_LLM_API_KEY: ${{ inputs.llm_api_key }}
        INPUT_LLM_API_URL: ${{ inputs.llm_api_url }}
        INPUT_LLM_MODEL: ${{ inputs.llm_model }}
        INPUT_CREATE_PR: ${{ inputs.create_pr }}
        INPUT_ALLOW_SECRET: ${{ inputs.allow_secret }}
        INPUT_BASE_BRANCH: ${{ inputs.base_branch }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_BUNDLE: ${{ inputs.bundle }}
