# Does a task in a pipeline that is scheduled or started by hand, and opens a draft merge request.
# Run it on the branch to merge into: the second job audits the run against that branch's manifest.
#
# The runner needs git-agent and jq installed, and must allow user namespaces, as a shell executor
# does. Scope the model's key to the environment agent/work, and GITLAB_TOKEN (a project access
# token with the scopes api and write_repository) to agent/publish, so that each job has only its
# own. For AGENT_REVIEW, give agent/work a GITLAB_TOKEN with read_api and read_repository.
variables:
  AGENT_TASK: {value: "", description: "What to do, in place of the manifest's task; or feedback for a resumed run"}
  AGENT_TOPIC: {value: "", description: "A name under which a task that recurs keeps one merge request"}
  AGENT_RESUME: {value: "", description: "The id of a published run to go on with"}
  AGENT_REVIEW: {value: "", description: "The number of a merge request whose review is to be acted on"}
  AGENT_ARGS: {value: "", description: "More flags for git agent run or resume"}
  AGENT_PUBLISH_ARGS: {value: "", description: "More flags for git agent publish"}
  AGENT_ALLOW_SECRET: {value: "", description: "The fingerprints of harmless values that look like keys"}

.agent:
  tags: [git-agent]
  variables:
    GIT_DEPTH: "0" # a resumed run's base may be old
  rules:
    - if: $CI_PIPELINE_SOURCE == "schedule" || $CI_PIPELINE_SOURCE == "web"

# xargs splits the flags at spaces outside quotes, and expands nothing.
work:
  extends: .agent
  stage: build
  environment: {name: agent/work, action: prepare}
  script:
    - |
      if [ "$AGENT_REVIEW" ]; then
        set -- resume --from-review --request "$AGENT_REVIEW"
      elif [ "$AGENT_RESUME" ]; then
        git agent fetch -- origin "$AGENT_RESUME"
        set -- resume "$AGENT_RESUME"
      else
        set -- run
      fi
    - rm -f report.json && printf %s "$AGENT_TASK" >agent-task.txt
    - printf %s "$AGENT_ARGS" |
      xargs git agent "$@" --trust --report report.json ${AGENT_TASK:+--file agent-task.txt} ||
      [ -s report.json ]
    # If this finds a key, no artifact may carry it.
    - git agent publish --allow-secret "$AGENT_ALLOW_SECRET" --bundle run.bundle "$(jq -r .id report.json)" ||
      { rm report.json && false; }
    - git agent report --output report.html "$(jq -r .id report.json)"
    - jq -e '.conclusion != "failed"' report.json
  artifacts:
    when: always
    paths: [run.bundle, report.json, report.html]

publish:
  extends: .agent
  stage: deploy
  environment: {name: agent/publish, action: prepare}
  resource_group: agent-publish
  script:
    - run=$(git agent fetch --json run.bundle | jq -er '.runs[0]')
    - git agent audit --config .git-agent.yml "$run"
    - '[ -z "$AGENT_REVIEW" ] || AGENT_TOPIC=' # that request need not be the topic's
    - printf %s "$AGENT_PUBLISH_ARGS" |
      xargs git agent publish "$run" --allow-secret "$AGENT_ALLOW_SECRET" ${AGENT_TOPIC:+--topic "$AGENT_TOPIC"}
