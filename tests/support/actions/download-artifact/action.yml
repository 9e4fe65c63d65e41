name: download-artifact
description: Stands in for actions/download-artifact under act.
inputs: {name: {}, path: {}}
runs:
  using: composite
  steps:
    - shell: bash
      run: cp -R "$ARTIFACTS/${{ inputs.name }}" "${{ inputs.path }}"
