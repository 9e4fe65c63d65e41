# Has the agent act on the review of its pull request, when a comment or a review starts with /agent.
# Replace OWNER/git-agent@COMMIT with your copy of this project.
#
# The run goes on with the settings and grants in its record, which only someone who can push to
# this repository can write. A fork's request is refused, and only writers' comments are read.
name: agent review
on:
  issue_comment:
    types: [created]
  pull_request_review:
    types: [submitted]
  pull_request_review_comment:
    types: [created]

permissions: {}

jobs:
  review:
    if: >-
      (github.event.issue.pull_request || github.event.pull_request.head.repo.full_name == github.repository) &&
      startsWith(github.event.comment.body || github.event.review.body, '/agent') &&
      contains(fromJSON('["OWNER", "MEMBER", "COLLABORATOR"]'),
      github.event.comment.author_association || github.event.review.author_association)
    concurrency: agent-review-${{ github.event.issue.number || github.event.pull_request.number }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      pull-requests: write
    steps:
      # Not the request's code: that runs only in the sandbox.
      - uses: actions/checkout@v7
        with:
          ref: ${{ github.event.repository.default_branch }}
          fetch-depth: 0
          persist-credentials: false
      - uses: OWNER/git-agent/contrib/action@COMMIT
        with:
          resume: review
          llm_api_key: ${{ secrets.LLM_API_KEY }}
          create_pr: true
