# shellcheck shell=bash
# What the action's scripts share. They must work in bash 3.2, which macOS ships.

set -euo pipefail

# annotate LEVEL MESSAGE prints an error, a warning or a notice. The message may hold any text.
annotate() {
  local text=${2//'%'/%25}
  text=${text//$'\r'/%0D}
  text=${text//$'\n'/%0A}
  printf '::%s title=skillgate::%s\n' "$1" "$text"
}

# fail CODE MESSAGE ends the script with an error.
fail() {
  annotate error "$2"
  exit "$1"
}

# output NAME VALUE sets an output of the step.
output() {
  [[ $2 != *[$'\r\n']* ]] || fail 2 "$1 holds a line break: $2"
  printf '%s=%s\n' "$1" "$2" >>"$GITHUB_OUTPUT"
}

# absolute PATH prints a path that no program takes for an option, and in which "~" is a name.
absolute() {
  case $1 in
    /* | [A-Za-z]:[/\\]*) printf '%s' "$1" ;;
    *) printf '%s/%s' "$PWD" "$1" ;;
  esac
}

# drop_tokens takes the tokens that the job may have set out of the environment.
# GitHub's runner sets no INPUT_TOKEN, but others do.
drop_tokens() { unset GITHUB_TOKEN GH_TOKEN GITHUB_ENTERPRISE_TOKEN GH_ENTERPRISE_TOKEN INPUT_TOKEN SKILLGATE_ACTION_TOKEN; }

hasher=(sha256sum)
command -v sha256sum >/dev/null || hasher=(shasum -a 256)

# sha256 prints the SHA-256 of its standard input.
sha256() {
  local sum
  sum=$("${hasher[@]}") || return
  printf '%s' "${sum%% *}"
}

# install_binary FILE moves a finished file to BINARY, where later uses of the action find it.
install_binary() {
  mkdir -p "${BINARY%/*}"
  mv "$1" "$BINARY"
}
