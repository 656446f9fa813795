#!/usr/bin/env bash
# Builds BINARY from the action's own source, with a Go that the runner already
# has. If none is new enough or can fetch one that is, sets the output missing-go,
# and is run again as "build.sh after-setup-go".

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"
# shellcheck source=action/source.sh
source "$GITHUB_ACTION_PATH/action/source.sh"

# find_go prints a Go that is new enough or, failing that, one that can fetch such a Go.
find_go() {
  local go fallback=
  for go in "$(command -v go)" "${RUNNER_TOOL_CACHE:-$WORK}"/go/*/*/bin/go; do
    [[ -x $go ]] || continue
    # Before 1.21, Go does not know this setting and cannot switch versions.
    [[ $(GOENV=off GOTOOLCHAIN=local "$go" env GOTOOLCHAIN 2>/dev/null) == local ]] || continue
    if GOENV=off GOTOOLCHAIN=local "$go" list -m >/dev/null 2>&1; then
      fallback=$go
      break
    fi
    fallback=${fallback:-$go}
  done
  printf '%s' "$fallback"
}

# has_toolchain GO fetches the Go that go.mod needs, if this one is older. The
# module proxy may not serve it, while setup-go has other sources.
has_toolchain() {
  drop_written_settings "$1"
  GOTOOLCHAIN=auto "$1" version >/dev/null
}

build() {
  GOTOOLCHAIN=auto "$1" build -trimpath -buildvcs=false -o "$WORK/built" ./cmd/skillgate ||
    fail 3 "skillgate could not be built from its source: see the log, or name a built one in the input binary"
  install_binary "$WORK/built"
}

# setup-go puts its Go first in PATH and sets GOTOOLCHAIN, for the rest of the
# job. Nothing can be taken out of PATH, so the old one goes in front of it.
save_caller() {
  local folder folders
  IFS=: read -ra folders <<<"$PATH"
  # The runner puts each line in front of those before it.
  for ((folder = ${#folders[@]} - 1; folder >= 0; folder--)); do
    printf '%s\n' "${folders[folder]}"
  done >"$WORK/path"
  printf 'GOTOOLCHAIN=%s\n' "${GOTOOLCHAIN-}" >"$WORK/env"
}

restore_caller() {
  cat "$WORK/path" >>"$GITHUB_PATH"
  cat "$WORK/env" >>"$GITHUB_ENV"
  echo '::remove-matcher owner=go::'
}

if [[ ${1-} == after-setup-go ]]; then restore_caller; else save_caller; fi
cd "$GITHUB_ACTION_PATH"
drop_settings
drop_tokens
go=$(find_go)
if [[ -n $go ]] && has_toolchain "$go"; then
  build "$go"
elif [[ ${1-} == after-setup-go ]]; then
  fail 3 "there is no Go to build skillgate with: install one, or name a built skillgate in the input binary"
else
  output missing-go "$(go_version)"
fi
