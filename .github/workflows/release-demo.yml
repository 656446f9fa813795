# Builds testdata/demo, gates it, and publishes it as a prerelease. In two of the
# scenarios the gate blocks it: check fails, and publish is skipped.
name: Release demo
run-name: "Release demo: ${{ inputs.scenario }}"

on:
  workflow_dispatch:
    inputs:
      scenario:
        description: What to try
        type: choice
        default: valid
        options: [valid, missing-version, wrong-report]

permissions: {}

env:
  # Each run has a tag of its own, and none starts with "v", as skillgate's own do.
  TAG: demo/${{ github.run_id }}/skillgate-demo-v0.1.0

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@5fda3b95a4ea91299a34e894583c3862153e4b97 # v7.0.0
        with:
          python-version: "3.13"
      - name: Build the package
        run: |
          python -m pip install --quiet 'build>=1,<2' 'flit_core>=3.9,<5'
          python -m build --no-isolation --outdir dist testdata/demo
      - name: Write the manifest
        env:
          SCENARIO: ${{ inputs.scenario }}
        run: |
          version=0.1.0
          if [ "$SCENARIO" = missing-version ]; then version=; fi
          printf 'package,version\nskillgate-demo,%s\n' "$version" >dist/release-manifest.csv
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: build-demo
          path: dist
          if-no-files-found: error

  check:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: read
    outputs:
      digest: ${{ steps.gate.outputs.digest }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      # The action uploads the evidence, whatever it decides.
      - id: gate
        uses: ./
        with:
          artifacts: build-*
          tag: ${{ env.TAG }}
          config: ${{ inputs.scenario == 'wrong-report' && 'testdata/release-demo/skillgate.yml' || 'none' }}

  publish:
    needs: [build, check]
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      # Only for "uses: ./". Your own publish job needs no checkout.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./
        with:
          command: publish
          artifacts: build-*
          digest: ${{ needs.check.outputs.digest }}
          tag: ${{ env.TAG }}
          title: skillgate-demo 0.1.0 (a demonstration)
          prerelease: true
          token: ${{ github.token }}
