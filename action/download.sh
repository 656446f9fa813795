#!/usr/bin/env bash
# Downloads BINARY, if action/pins.txt names one that was built from exactly this
# source. In every other case it sets the output build.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"
# shellcheck source=action/source.sh
source "$GITHUB_ACTION_PATH/action/source.sh"

# build_instead LEVEL WHY ends the script.
build_instead() {
  annotate "$1" "building skillgate from source, because $2"
  output build true
  exit 0
}

# pinned KEY prints the rest of the line that starts with that word.
pinned() { sed -n "s/^$1 //p" action/pins.txt | tr -d '\r'; }

# target prints Go's name for the runner's platform.
target() {
  local os=unknown arch=unknown
  case ${RUNNER_OS-} in
    Linux) os=linux ;;
    macOS) os=darwin ;;
    Windows) os=windows ;;
  esac
  case ${RUNNER_ARCH-} in
    X64) arch=amd64 ;;
    ARM64) arch=arm64 ;;
  esac
  printf '%s-%s' "$os" "$arch"
}

# fetch URL FILE. --disable must come first: a .curlrc could add credentials.
fetch() {
  curl --disable --fail --silent --show-error --location --globoff --proto '=https,http' --proto-redir '=https' \
    --connect-timeout 10 --max-time 60 --max-filesize 100000000 --output "$2" --url "$1"
}

# unpack URL FILE prints the binary in an archive.
unpack() {
  case $1 in
    *.zip) unzip -p "$2" skillgate.exe ;;
    *) tar -xzOf - skillgate <"$2" ;;
  esac
}

# expect WHAT FILE SHA256 falls back to a build if the file has another hash.
expect() {
  local found
  found=$(sha256 <"$2")
  [[ $found != "$3" ]] || return 0
  rm -f "$2"
  build_instead warning "$1 has the SHA-256 $found, but this commit pins $3. It was not run"
}

cd "$GITHUB_ACTION_PATH"
if [[ ! -f action/pins.txt ]]; then
  output build true
  exit 0
fi
drop_tokens
digest=$(source_digest 2>/dev/null) || build_instead warning "the digest of its source could not be computed"
[[ $digest == "$(pinned source)" ]] ||
  build_instead notice "the source has changed since $(pinned version). Pin the action to the commit of a release to skip the build"
read -r binary_sum archive_sum url <<<"$(pinned "$(target)")"
[[ -n $url ]] || build_instead notice "no binary is pinned for ${RUNNER_OS-} on ${RUNNER_ARCH-}"

message=$(fetch "$url" "$WORK/archive" 2>&1) || build_instead warning "$url could not be downloaded: $message"
expect "$url" "$WORK/archive" "$archive_sum"
message=$(unpack "$url" "$WORK/archive" 2>&1 >"$WORK/unpacked") || build_instead warning "$url could not be unpacked: $message"
expect "the binary in $url" "$WORK/unpacked" "$binary_sum"
chmod +x "$WORK/unpacked"
install_binary "$WORK/unpacked"
