#!/usr/bin/env bash
# Builds the release VERSION from the last commit, and writes action/pins.txt.
#
# Usage: .ci/release/pin.sh VERSION
set -euo pipefail
cd "$(dirname "$0")/../.."

version=${1:?want a version, such as v1.2.3}
changes=$(git status --porcelain -- . ':!action/pins.txt')
if [[ -n $changes ]]; then
  printf '.ci/release/pin.sh: the pins are for a commit, so commit or remove these first:\n%s\n' "$changes" >&2
  exit 2
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
# An export is what a runner gets: it has no ignored files, and the committed line ends.
git -c core.autocrlf=false -c core.eol=lf archive --prefix=tree/ HEAD | tar -xf - -C "$work"
bash "$work/tree/.ci/release/build.sh" "$version" "$work/out"
cp "$work/out/pins.txt" action/pins.txt

cat <<EOF
Wrote action/pins.txt. Next:
  git add action/pins.txt && git commit -m "Pin the binaries of $version"
  git tag $version && git push --atomic origin HEAD $version
EOF
