name: skillgate
description: Stop a bad Python release between build and publish, and publish only the bytes that were accepted.
branding: {icon: shield, color: green}

# An input is passed on as the flag of the same name, which says what it may be and which commands take it.
# To add one, declare it here and list it in the step "plan". The few that are not flags are in
# cmd/skillgate/internal/actionstep/inputs.go.
inputs:
  command: {description: "check, verify, publish, audit or review.", default: check}
  dist: {description: "The folder of wheels and sdists. Default: dist. audit: a folder of downloaded files, to audit in place of the release."}
  artifacts: {description: "A pattern of artifact names to download into dist, such as build-*."}
  stage: {description: "An absent or empty folder that receives the accepted files."}
  stage-assets: {description: "An absent or empty folder that receives the accepted assets."}
  tag: {description: "The release's tag. Default: the run's, if it has one."}
  source-sha: {description: "The commit that was built. Default: the run's."}
  evidence: {description: "The evidence folder. Default: skillgate-evidence."}
  upload-evidence: {description: "Whether check uploads the evidence, and verify and publish download it.", default: "true"}
  config: {description: "check, audit, review: the configuration file, or none. Default: skillgate.yml, if there is one."}
  manifest: {description: "check: the package,version CSV. Default: release-manifest.csv in dist, if there is one."}
  release-version: {description: "check: the version to expect, in place of the tag's."}
  baseline: {description: "check: a folder with the previous release, to compare with."}
  checkout: {description: "check: the git checkout whose commit the files are compared with, or none. Default: the run's. audit: a checkout to compare the release with."}
  rebuild: {description: "check: a folder with a second build, which must be byte-identical."}
  format: {description: "check, audit, review: what to print: text, json, sarif for check, or markdown for review. Default: text."}
  sandbox: {description: "check, audit: the sandbox to run helpers in. Default: auto."}
  image: {description: "check, audit: the image for docker and opensandbox, pinned by digest."}
  report-only: {description: "check: show the findings without failing, accepting or staging.", default: "false"}
  trial: {description: "check: for a run that publishes nothing: do not judge local versions or the tag, and accept nothing.", default: "false"}
  strict: {description: "check: make warnings block.", default: "false"}
  policy: {description: "check: an organisation's configuration, which the repository can add to and not loosen. audit: a policy that the release must have met.", default: none}
  rules-only: {description: "check: run no helper, so need no Python and no sandbox.", default: "false"}
  deep: {description: "check: also ask the index, compare with the last release, build each sdist, install each package and render each description.", default: "false"}
  sign-key: {description: "check: a file with the private key that signs the record."}
  require-approval: {description: "check: require that the config and the lock last changed in an approved pull request.", default: "false"}
  approval-branch: {description: "check: a branch, beside the default one, into which that pull request may have been merged."}
  base: {description: "review: the branch or commit to compare with. Default: the pull request's base commit. Check out with fetch-depth 0."}
  # These two default to a word, so that a value that the runner dropped is not mistaken for an unset one.
  digest: {description: "verify, publish, audit: the digest output of check. verify and publish need this or key.", default: none}
  key: {description: "verify, publish, audit: a file with the public key that must have signed the record.", default: none}
  repo: {description: "publish, audit: the repository, as OWNER/NAME. Default: the run's."}
  token: {description: "publish, check with require-approval, and audit with authenticated: the GitHub token. Default: the run's.", default: "${{ github.token }}"}
  prerelease: {description: "publish: true or false. Default: true for a pre-release version."}
  draft: {description: "publish: leave the release as a draft.", default: "false"}
  title: {description: "publish: the title of a new release."}
  notes-file: {description: "publish: a file with the text of a new release."}
  evidence-only: {description: "publish: attach the evidence, but not the distributions.", default: "false"}
  index-url: {description: "check with deep: the package index, or none. Default: PyPI's. Take a password in it from a secret, since the runner logs every input. audit: the package index that has the distributions."}
  package: {description: "audit: NAME==VERSION, a release on the index to run the rules on. It needs no record."}
  absent: {description: "audit: prove that the tag has no release.", default: "false"}
  replay: {description: "audit: run the rules and the recorded helpers again.", default: "false"}
  authenticated: {description: "audit: send the token, for a private repository or a higher rate limit.", default: "false"}
  wheelhouse: {description: "check with deep: a folder of wheels to use before the index's. audit: a folder of dependencies, for installing the wheel."}
  no-install: {description: "audit: do not install the wheel.", default: "false"}
  binary: {description: "The path of a skillgate binary of this action's version. Default: the one that this action's commit pins, or else one built from its source."}

outputs:
  decision:
    description: accepted, blocked, unverified, report-only, trial, absent or unrecorded. Empty if the gate did not start.
    value: ${{ steps.gate.outputs.decision }}
  digest:
    description: The digest of gate.json, for verify, publish and audit.
    value: ${{ steps.gate.outputs.digest }}
  evidence:
    description: The path of the evidence folder.
    value: ${{ steps.gate.outputs.evidence }}
  sarif:
    description: "With format: sarif, the path of a file for upload-sarif."
    value: ${{ steps.gate.outputs.sarif }}
  packages:
    description: A JSON array of {package, version}.
    value: ${{ steps.gate.outputs.packages }}

runs:
  using: composite
  steps:
    - name: Find skillgate
      id: find
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/find.sh"
      env:
        GIVEN: ${{ inputs.binary }}

    - name: Download skillgate, if this commit pins a binary
      id: download
      if: steps.find.outputs.missing == 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/download.sh"
      env:
        WORK: ${{ steps.find.outputs.work }}
        BINARY: ${{ steps.find.outputs.binary }}

    - name: Build skillgate
      id: build
      if: steps.download.outputs.build == 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"
      env:
        WORK: ${{ steps.find.outputs.work }}
        BINARY: ${{ steps.find.outputs.binary }}

    - name: Install Go, as the runner has none that is new enough
      if: steps.build.outputs.missing-go != ''
      uses: actions/setup-go@b7ad1dad31e06c5925ef5d2fc7ad053ef454303e # v7.0.0
      with:
        go-version: ${{ steps.build.outputs.missing-go }}
        cache: false
        token: ""

    - name: Build skillgate with that Go
      if: steps.build.outputs.missing-go != ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh" after-setup-go
      env:
        WORK: ${{ steps.find.outputs.work }}
        BINARY: ${{ steps.find.outputs.binary }}

    # Not toJSON(inputs): that holds the token, which only the step "gate" may get.
    - name: Read the inputs
      id: plan
      shell: bash
      run: exec "$BINARY" action plan
      env:
        WORK: ${{ steps.find.outputs.work }}
        BINARY: ${{ steps.find.outputs.binary }}
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        TOKEN_IS_EMPTY: ${{ inputs.token == '' }}
        SKILLGATE_IN_COMMAND: ${{ inputs.command }}
        SKILLGATE_IN_DIST: ${{ inputs.dist }}
        SKILLGATE_IN_ARTIFACTS: ${{ inputs.artifacts }}
        SKILLGATE_IN_STAGE: ${{ inputs.stage }}
        SKILLGATE_IN_STAGE_ASSETS: ${{ inputs.stage-assets }}
        SKILLGATE_IN_TAG: ${{ inputs.tag }}
        SKILLGATE_IN_SOURCE_SHA: ${{ inputs.source-sha }}
        SKILLGATE_IN_EVIDENCE: ${{ inputs.evidence }}
        SKILLGATE_IN_UPLOAD_EVIDENCE: ${{ inputs.upload-evidence }}
        SKILLGATE_IN_CONFIG: ${{ inputs.config }}
        SKILLGATE_IN_MANIFEST: ${{ inputs.manifest }}
        SKILLGATE_IN_RELEASE_VERSION: ${{ inputs.release-version }}
        SKILLGATE_IN_BASELINE: ${{ inputs.baseline }}
        SKILLGATE_IN_CHECKOUT: ${{ inputs.checkout }}
        SKILLGATE_IN_REBUILD: ${{ inputs.rebuild }}
        SKILLGATE_IN_FORMAT: ${{ inputs.format }}
        SKILLGATE_IN_SANDBOX: ${{ inputs.sandbox }}
        SKILLGATE_IN_IMAGE: ${{ inputs.image }}
        SKILLGATE_IN_REPORT_ONLY: ${{ inputs.report-only }}
        SKILLGATE_IN_TRIAL: ${{ inputs.trial }}
        SKILLGATE_IN_STRICT: ${{ inputs.strict }}
        SKILLGATE_IN_POLICY: ${{ inputs.policy }}
        SKILLGATE_IN_RULES_ONLY: ${{ inputs.rules-only }}
        SKILLGATE_IN_DEEP: ${{ inputs.deep }}
        SKILLGATE_IN_SIGN_KEY: ${{ inputs.sign-key }}
        SKILLGATE_IN_REQUIRE_APPROVAL: ${{ inputs.require-approval }}
        SKILLGATE_IN_APPROVAL_BRANCH: ${{ inputs.approval-branch }}
        SKILLGATE_IN_BASE: ${{ inputs.base }}
        SKILLGATE_IN_DIGEST: ${{ inputs.digest }}
        SKILLGATE_IN_KEY: ${{ inputs.key }}
        SKILLGATE_IN_REPO: ${{ inputs.repo }}
        SKILLGATE_IN_TOKEN: ${{ inputs.token != '' && inputs.token != github.token }} # whether one was given, never its value
        SKILLGATE_IN_PRERELEASE: ${{ inputs.prerelease }}
        SKILLGATE_IN_DRAFT: ${{ inputs.draft }}
        SKILLGATE_IN_TITLE: ${{ inputs.title }}
        SKILLGATE_IN_NOTES_FILE: ${{ inputs.notes-file }}
        SKILLGATE_IN_EVIDENCE_ONLY: ${{ inputs.evidence-only }}
        SKILLGATE_IN_INDEX_URL: ${{ inputs.index-url }}
        SKILLGATE_IN_PACKAGE: ${{ inputs.package }}
        SKILLGATE_IN_ABSENT: ${{ inputs.absent }}
        SKILLGATE_IN_REPLAY: ${{ inputs.replay }}
        SKILLGATE_IN_AUTHENTICATED: ${{ inputs.authenticated }}
        SKILLGATE_IN_WHEELHOUSE: ${{ inputs.wheelhouse }}
        SKILLGATE_IN_NO_INSTALL: ${{ inputs.no-install }}

    - name: Download the artifacts
      if: steps.plan.outputs.artifacts != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        pattern: ${{ steps.plan.outputs.artifacts }}
        path: ${{ steps.find.outputs.work }}/artifacts

    - name: Move the artifacts into place
      if: steps.plan.outputs.artifacts != ''
      shell: bash
      run: exec "$BINARY" action place
      env:
        WORK: ${{ steps.find.outputs.work }}
        BINARY: ${{ steps.find.outputs.binary }}

    - name: Download the evidence
      if: steps.plan.outputs.evidence-name != ''
      uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
      with:
        name: ${{ steps.plan.outputs.evidence-name }}
        path: ${{ steps.plan.outputs.evidence-path }}

    - name: Run skillgate
      id: gate
      shell: bash
      run: exec "$BINARY" action run
      env:
        SKILLGATE_ACTION_TOKEN: ${{ steps.plan.outputs.token == 'true' && inputs.token || '' }}
        WORK: ${{ steps.find.outputs.work }}
        BINARY: ${{ steps.find.outputs.binary }}

    - name: Collect the evidence
      id: collect
      if: always() && steps.plan.outputs.upload == 'true' && steps.gate.outputs.digest != ''
      shell: bash
      run: exec "$BINARY" action collect
      env:
        WORK: ${{ steps.find.outputs.work }}
        BINARY: ${{ steps.find.outputs.binary }}
        DIGEST: ${{ steps.gate.outputs.digest }}
        EVIDENCE: ${{ steps.gate.outputs.evidence }}

    - name: Upload the evidence
      if: always() && steps.collect.outputs.name != ''
      uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
      with:
        name: ${{ steps.collect.outputs.name }}
        path: ${{ steps.find.outputs.work }}/evidence
        include-hidden-files: true
        if-no-files-found: error
        overwrite: true # one name means one record
