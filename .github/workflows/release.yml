# Publishes the binaries that a tag's action/pins.txt names. .ci/release/pin.sh writes that file.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions: {}

env:
  TAG: ${{ github.ref_name }}

jobs:
  build:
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
          cache: false # nothing that another run left may reach a release
      - name: Build the archives
        run: .ci/release/build.sh "$TAG" "$RUNNER_TEMP/release"
      - name: Compare them with the pins
        run: |
          if ! diff -u action/pins.txt "$RUNNER_TEMP/release/pins.txt"; then
            echo "::error::This commit does not pin the binaries of $TAG. Run .ci/release/pin.sh, commit, and tag that commit."
            exit 1
          fi
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: release
          path: ${{ runner.temp }}/release
          if-no-files-found: error

  # The job that can write runs none of the repository's code.
  publish:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          name: release
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum --check --strict SHA256SUMS
          prerelease=false
          if [[ $TAG == *-* ]]; then prerelease=true; fi
          gh release create "$TAG" --verify-tag --title "$TAG" --prerelease="$prerelease" --generate-notes \
            --notes "Pin the action as \`$GITHUB_REPOSITORY@$GITHUB_SHA\`." skillgate_* SHA256SUMS
