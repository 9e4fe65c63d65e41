# Does a task every week. It keeps one draft pull request, and closes that if there is nothing to do.
# Replace OWNER/git-agent@COMMIT with your copy of this project.
name: agent
on:
  workflow_dispatch:
  schedule:
    - cron: "17 4 * * 1"

permissions:
  contents: write
  pull-requests: write

concurrency: agent-docs

jobs:
  agent:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v7
      - uses: OWNER/git-agent/contrib/action@COMMIT
        with:
          task: Bring the docs up to date with the code
          topic: docs
          llm_api_key: ${{ secrets.LLM_API_KEY }}
          create_pr: true
