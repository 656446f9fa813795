name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
        with:
          go-version-file: go.mod
          cache: false # root has caches of its own
      - name: Install micromamba
        run: |
          "$CONDA/bin/conda" create --yes --quiet --prefix "$RUNNER_TEMP/mamba" --override-channels --channel conda-forge micromamba
          mkdir "$RUNNER_TEMP/bin"
          ln -s "$RUNNER_TEMP/mamba/bin/micromamba" "$RUNNER_TEMP/bin/"
          echo "$RUNNER_TEMP/bin" >>"$GITHUB_PATH"
      # The tests of the native sandbox, and those that run act, need user
      # namespaces. This image refuses them, and is discarded after the job.
      - name: Allow user namespaces
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # The OpenSandbox test server needs real root. The sandbox tests then repeat
      # themselves as an ordinary user. Git trusts only a checkout that its user owns.
      - name: Test and lint
        run: |
          sudo cp -R . /opt/skillgate
          sudo --set-home env "PATH=$PATH" /opt/skillgate/.ci/run
