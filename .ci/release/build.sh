#!/usr/bin/env bash
# Builds a release into FOLDER: an archive for each target, SHA256SUMS, and the
# pins.txt that lets the action use them. The bytes depend on the source and on
# VERSION alone. They hold no commit ID, since that commit will hold their hashes.
# An archive has the binary, and the licences and notices of what that links.
#
# Usage: .ci/release/build.sh VERSION FOLDER [OS-ARCH...]

top=$(cd "$(dirname "$0")/../.." && pwd)
# shellcheck source=action/lib.sh
source "$top/action/lib.sh"
# shellcheck source=action/source.sh
source "$top/action/source.sh"

refuse() {
  echo ".ci/release/build.sh: $1" >&2
  exit 2
}

# build OS ARCH writes one archive, and prints its line of pins.txt.
build() {
  local binary=$work/skillgate name=skillgate_${version#v}_$1_$2 flags="-s -w -buildid= -X main.releaseVersion=$version"
  if [[ $1 == windows ]]; then binary+=.exe name+=.zip; else name+=.tar.gz; fi
  # macOS wants a UUID in each program, which Go would derive from the build ID.
  [[ $1 != darwin ]] || flags+=" -B 0x$(sha256 <<<"$name $digest" | cut -c 1-32)"
  echo "$name" >&2
  GOOS=$1 GOARCH=$2 "$work/notices" ./cmd/skillgate >"$work/THIRD_PARTY_NOTICES.txt"
  GOOS=$1 GOARCH=$2 go build -trimpath -buildvcs=false -ldflags "$flags" -o "$binary" ./cmd/skillgate
  "$work/pack" "$out/$name" "$binary" "$work/THIRD_PARTY_NOTICES.txt"
  (cd "$out" && printf '%s  %s\n' "$(sha256 <"$name")" "$name" >>SHA256SUMS)
  echo "$1-$2 $(sha256 <"$binary") $(sha256 <"$out/$name") https://$module/releases/download/$version/$name"
}

[[ $# -ge 2 ]] || refuse "want VERSION FOLDER [OS-ARCH...], such as v1.2.3 /tmp/release"
version=$1 out=$(absolute "$2")
shift 2
[[ $# -gt 0 ]] || set -- {linux,darwin,windows}-{amd64,arm64}
[[ $version =~ ^v[0-9]+\.[0-9]+\.[0-9]+(-[0-9A-Za-z.]+)?$ ]] || refuse "the version is '$version'; want one like v1.2.3 or v1.2.3-rc.1"
[[ -z $(ls -A "$out" 2>/dev/null) ]] || refuse "$out is not empty"

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$out" "$work/source"
cd "$top"
source_files | tar -chf - --null -T - | tar -xf - -C "$work/source"
drop_settings
drop_written_settings go
GOTOOLCHAIN=go$(go_version)
export GOTOOLCHAIN
# The archives are written by that Go too, as each tar and gzip has its own bytes.
go build -trimpath -buildvcs=false -o "$work/" ./internal/testkit/pack ./internal/testkit/notices

cd "$work/source"
module=$(go list -m)
digest=$(source_digest)
{
  echo "# Written by .ci/release/pin.sh. A target has the SHA-256 of its binary and of its archive."
  echo "version $version"
  echo "source $digest"
  for target; do build "${target%-*}" "${target#*-}"; done
} >"$work/pins.txt"
mv "$work/pins.txt" "$out"
