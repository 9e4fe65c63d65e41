# The job that runs the agent has no right to write; the job that publishes has no model key, and
# audits the run against the branch's manifest.
# Replace OWNER/git-agent@COMMIT with your copy of this project.
name: agent
on:
  workflow_dispatch:
    inputs:
      task:
        description: What to do
        required: true
      topic:
        description: A name under which a task that recurs keeps one pull request

permissions: {}

jobs:
  work:
    runs-on: ubuntu-24.04
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - id: agent
        uses: OWNER/git-agent/contrib/action@COMMIT
        with:
          task: ${{ inputs.task }}
          llm_api_key: ${{ secrets.LLM_API_KEY }}
      - uses: actions/upload-artifact@v7
        if: always() && steps.agent.outputs.bundle_path
        with:
          name: run
          path: |
            ${{ steps.agent.outputs.bundle_path }}
            ${{ steps.agent.outputs.html_path }}

  publish:
    needs: work
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: run
          path: ${{ runner.temp }}/run
      - uses: OWNER/git-agent/contrib/action@COMMIT
        with:
          bundle: ${{ runner.temp }}/run/run.bundle
          create_pr: true
          topic: ${{ inputs.topic }}
          base_branch: ${{ github.ref_name }}
