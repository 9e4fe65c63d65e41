name: cache
description: Stands in for actions/cache under act, and always has the build that is being tested.
inputs: {path: {}, key: {}}
runs:
  using: composite
  steps:
    - shell: bash
      run: mkdir -p "${{ inputs.path }}" && ln -sfn "$TEST_BIN" "${{ inputs.path }}/bin"
