# shellcheck shell=bash
# What a binary is built from, for the action and for .ci/release/build.sh. Each
# function is called in the top folder of the tree, after lib.sh.

# source_files lists the files that a release is built from, each ended by a NUL.
# .ci/release/build.sh compiles a copy of only these, so no other file can matter.
source_files() {
  local name names=()
  for name in go.mod go.sum checks cmd gate internal skills vendor; do
    [[ ! -e $name ]] || names+=("$name")
  done
  find "${names[@]}" \( -name testdata -o -name __pycache__ -o -name '*_test.go' \) -prune -o ! -type d -print0 | LC_ALL=C sort -z
}

# source_digest prints a digest of the names and contents of those files.
source_digest() {
  local sum
  # -b makes the lines the same on Windows as elsewhere.
  # shellcheck disable=SC2154 # lib.sh sets hasher
  sum=$(source_files | xargs -0 "${hasher[@]}" -b | sha256) || return
  printf 'v1:%s' "$sum"
}

# The caller's settings may say where modules come from and are cached, and nothing else.
kept='GOPROXY GOSUMDB GOAUTH GOPATH GOMODCACHE GOCACHE'

drop_settings() {
  local name
  for name in $(compgen -e); do
    if [[ $name == GO* && " $kept GOENV " != *" $name "* ]]; then unset "$name"; fi
  done
  export GOWORK=off CGO_ENABLED=0
}

# drop_written_settings GO ignores what "go env -w" wrote, but for the settings that are kept.
drop_written_settings() {
  local name value
  for name in $kept; do
    value=$(cd / && GOTOOLCHAIN=local "$1" env "$name")
    export "$name=$value"
  done
  export GOENV=off
}

# go_version prints the version of Go that go.mod names.
go_version() { sed -n 's/^go \([0-9.]*\).*/\1/p' go.mod; }
