name: upload-artifact
description: A stand-in that copies a folder to $STORE/NAME. As with the real one, modes are lost, and hidden files unless asked for.
inputs:
  name: {description: The artifact's name.}
  path: {description: A folder.}
  overwrite: {description: Whether a name may be used again., default: "false"}
  include-hidden-files: {description: Whether hidden files are kept., default: "false"}
  if-no-files-found: {description: Ignored.}
runs:
  using: composite
  steps:
    - shell: bash
      env:
        NAME: ${{ inputs.name }}
        FROM: ${{ inputs.path }}
        OVERWRITE: ${{ inputs.overwrite }}
        HIDDEN: ${{ inputs.include-hidden-files }}
      run: |
        if [[ $OVERWRITE == true ]]; then rm -rf "${STORE:?}/${NAME:?}"; fi
        mkdir "$STORE/$NAME"
        cp -RL "$FROM/." "$STORE/$NAME"
        if [[ $HIDDEN != true ]]; then find "$STORE/$NAME" -mindepth 1 -name '.*' -prune -exec rm -rf {} +; fi
        find "$STORE/$NAME" -type f -exec chmod 644 {} +
