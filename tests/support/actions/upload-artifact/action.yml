name: upload-artifact
description: Stands in for actions/upload-artifact under act.
inputs: {name: {}, path: {}}
runs:
  using: composite
  steps:
    - shell: bash
      run: mkdir -p "$ARTIFACTS/${{ inputs.name }}" && xargs cp -t "$ARTIFACTS/${{ inputs.name }}" <<<"${{ inputs.path }}"
