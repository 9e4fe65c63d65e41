name: checkout
description: Stands in for actions/checkout under act, and leaves a clone like its own.
inputs:
  ref: {default: "${{ github.ref_name }}"}
  fetch-depth: {default: "1"}
  persist-credentials: {default: "true"}
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        key=http.$GITHUB_SERVER_URL/.extraheader
        git init -q
        git remote add origin "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
        git config "$key" "AUTHORIZATION: basic $(printf x-access-token:${{ github.token }} | base64 -w0)"
        if [[ ${{ inputs.fetch-depth }} == 0 ]]; then
          git fetch -q origin
        else
          git fetch -q --depth=${{ inputs.fetch-depth }} origin ${{ inputs.ref }}
        fi
        git checkout -q -B ${{ inputs.ref }} origin/${{ inputs.ref }}
        ${{ inputs.persist-credentials }} || git config --unset "$key"
