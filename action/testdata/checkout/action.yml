name: checkout
description: A stand-in for a checkout with a ref, which act does not serve itself. It fetches one commit from the folder $ORIGIN.
inputs:
  ref: {description: A commit or a tag.}
  persist-credentials: {description: Ignored.}
runs:
  using: composite
  steps:
    - shell: bash
      env: {REF: "${{ inputs.ref }}"}
      run: |
        git init -q
        git remote add origin "https://github.com/$GITHUB_REPOSITORY"
        git fetch -q --depth 1 "file://${ORIGIN:?}" "$REF"
        git checkout -q FETCH_HEAD
