name: setup-python
description: A stand-in that puts the folder $PYTHON_BIN first in PATH.
inputs:
  python-version: {description: Ignored.}
runs:
  using: composite
  steps:
    - shell: bash
      run: echo "${PYTHON_BIN:?}" >>"$GITHUB_PATH"
