name: download-artifact
description: A stand-in that copies from $STORE. As with the real one, a lone match gets no folder, and a pattern may match nothing.
inputs:
  name: {description: An artifact's name., default: ""}
  pattern: {description: A pattern of names., default: ""}
  path: {description: The folder to copy into.}
  run-id: {description: "Another run, whose artifacts are in $OTHER_RUNS/ID.", default: ""}
  github-token: {description: Ignored.}
runs:
  using: composite
  steps:
    - shell: bash
      env: {NAME: "${{ inputs.name }}", PATTERN: "${{ inputs.pattern }}", TO: "${{ inputs.path }}", RUN: "${{ inputs.run-id }}"}
      run: |
        if [[ -n $RUN ]]; then STORE=$OTHER_RUNS/$RUN; fi
        shopt -s nullglob
        if [[ -n $NAME ]]; then found=("$STORE/$NAME"); else found=("$STORE"/$PATTERN/); fi
        for from in "${found[@]}"; do
          to=$TO
          if ((${#found[@]} > 1)); then to+=/$(basename "$from"); fi
          mkdir -p "$to"
          cp -R "$from/." "$to"
        done
