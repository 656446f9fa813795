name: gh-action-pypi-publish
description: A stand-in that copies the files to $STORE/published.
inputs:
  packages-dir: {description: A folder., default: dist}
runs:
  using: composite
  steps:
    - shell: bash
      env: {FROM: "${{ inputs.packages-dir }}"}
      run: mkdir -p "$STORE/published" && cp "$FROM"/* "$STORE/published"
