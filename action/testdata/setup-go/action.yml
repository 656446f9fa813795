name: setup-go
description: A stand-in that fails, as no workflow here should need to install Go.
inputs:
  go-version: {description: Ignored.}
  cache: {description: Ignored.}
  token: {description: Ignored.}
runs:
  using: composite
  steps:
    - {shell: bash, run: exit 1}
