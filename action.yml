name: skillgate
description: Stop a bad Python release between build and publish, and publish only the bytes that were accepted.
branding: {icon: shield, color: green}

# An input has one line here, one in the first step's env, and one in the table of action/plan.sh.
inputs:
  command: {description: "check or verify.", default: check}
  dist: {description: "The folder of wheels and sdists.", default: dist}
  artifacts: {description: "A pattern of artifact names to download into dist, such as build-*."}
  stage: {description: "An absent or empty folder that receives the accepted files."}
  tag: {description: "The release's tag. Default: the run's, if it has one."}
  source-sha: {description: "The commit that was built. Default: the run's."}
  evidence: {description: "The evidence folder. Default: skillgate-evidence."}
  upload-evidence: {description: "Whether check uploads the evidence and verify downloads it.", default: "true"}
  config: {description: "check: the configuration file, or none. Default: skillgate.yml, if there is one."}
  manifest: {description: "check: the package,version CSV. Default: release-manifest.csv in dist, if there is one."}
  release-version: {description: "check: the version to expect, in place of the tag's."}
  baseline: {description: "check: a folder with the previous release, to compare with."}
  rebuild: {description: "check: a folder with a second build, which must be byte-identical."}
  format: {description: "check: what to print: text, json or sarif. Default: text."}
  sandbox: {description: "check: the sandbox to run helpers in. Default: auto."}
  image: {description: "check: the image for docker and opensandbox, pinned by digest."}
  report-only: {description: "check: show the findings without failing, accepting or staging.", default: "false"}
  digest: {description: "verify: the digest output of check. Required."}
  binary: {description: "The path of a skillgate binary to use. Default: build one from this action's source."}

outputs:
  decision:
    description: accepted, blocked, unverified or report-only. Empty if the gate did not start.
    value: ${{ steps.gate.outputs.decision }}
  digest:
    description: The digest of gate.json, for verify.
    value: ${{ steps.gate.outputs.digest }}
  evidence:
    description: The path of the evidence folder.
    value: ${{ steps.gate.outputs.evidence }}
  packages:
    description: A JSON array of {package, version}.
    value: ${{ steps.gate.outputs.packages }}

runs:
  using: composite
  steps:
    - name: Read the inputs
      id: plan
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/plan.sh"
      env:
        IN_COMMAND: ${{ inputs.command }}
        IN_DIST: ${{ inputs.dist }}
        IN_ARTIFACTS: ${{ inputs.artifacts }}
        IN_STAGE: ${{ inputs.stage }}
        IN_TAG: ${{ inputs.tag }}
        IN_SOURCE_SHA: ${{ inputs.source-sha }}
        IN_EVIDENCE: ${{ inputs.evidence }}
        IN_UPLOAD_EVIDENCE: ${{ inputs.upload-evidence }}
        IN_CONFIG: ${{ inputs.config }}
        IN_MANIFEST: ${{ inputs.manifest }}
        IN_RELEASE_VERSION: ${{ inputs.release-version }}
        IN_BASELINE: ${{ inputs.baseline }}
        IN_REBUILD: ${{ inputs.rebuild }}
        IN_FORMAT: ${{ inputs.format }}
        IN_SANDBOX: ${{ inputs.sandbox }}
        IN_IMAGE: ${{ inputs.image }}
        IN_REPORT_ONLY: ${{ inputs.report-only }}
        IN_DIGEST: ${{ inputs.digest }}
        IN_BINARY: ${{ inputs.binary }}

    - name: Build skillgate
      id: build
      if: steps.plan.outputs.build == 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"
      env:
        WORK: ${{ steps.plan.outputs.work }}
        BINARY: ${{ steps.plan.outputs.binary }}

    - name: Install Go, as the runner has none
      if: steps.build.outputs.missing-go != ''
      uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
      with:
        go-version: ${{ steps.build.outputs.missing-go }}
        cache: false

    - name: Build skillgate with that Go
      if: steps.build.outputs.missing-go != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh" after-setup-go
      env:
        WORK: ${{ steps.plan.outputs.work }}
        BINARY: ${{ steps.plan.outputs.binary }}

    - name: Download the artifacts
      if: steps.plan.outputs.artifacts != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.plan.outputs.artifacts }}
        path: ${{ steps.plan.outputs.work }}/artifacts

    - name: Move the artifacts into place
      if: steps.plan.outputs.artifacts != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/place.sh"
      env:
        WORK: ${{ steps.plan.outputs.work }}
        DIST: ${{ steps.plan.outputs.dist }}
        PATTERN: ${{ steps.plan.outputs.artifacts }}

    - name: Download the evidence
      if: steps.plan.outputs.evidence-name != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ steps.plan.outputs.evidence-name }}
        path: ${{ steps.plan.outputs.evidence-path }}

    - name: Run skillgate
      id: gate
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        WORK: ${{ steps.plan.outputs.work }}
        BINARY: ${{ steps.plan.outputs.binary }}

    - name: Collect the evidence
      id: collect
      if: always() && steps.plan.outputs.upload == 'true' && steps.gate.outputs.digest != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/collect.sh"
      env:
        WORK: ${{ steps.plan.outputs.work }}
        DIGEST: ${{ steps.gate.outputs.digest }}
        EVIDENCE: ${{ steps.gate.outputs.evidence }}

    - name: Upload the evidence
      if: always() && steps.collect.outputs.name != ''
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.collect.outputs.name }}
        path: ${{ steps.plan.outputs.work }}/evidence
        include-hidden-files: true
        if-no-files-found: error
        overwrite: true # one name means one record
