name: upload-artifact
description: A stand-in that copies a folder to $STORE/NAME.
inputs:
  name: {description: The artifact's name.}
  path: {description: A folder.}
  overwrite: {description: Whether a name may be used again., default: "false"}
  include-hidden-files: {description: Ignored.}
  if-no-files-found: {description: Ignored.}
runs:
  using: composite
  steps:
    - shell: bash
      env: {NAME: "${{ inputs.name }}", FROM: "${{ inputs.path }}", OVERWRITE: "${{ inputs.overwrite }}"}
      run: |
        if [[ $OVERWRITE == true ]]; then rm -rf "${STORE:?}/${NAME:?}"; fi
        mkdir "$STORE/$NAME"
        cp -RL "$FROM/." "$STORE/$NAME"
        find "$STORE/$NAME" -type f -exec chmod 644 {} +
