#!/usr/bin/env bash
# Checks the inputs (IN_*), writes skillgate's arguments to a file, and sets the
# outputs that tell the later steps what to do.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"

commands='check verify'

# Each input, its kind, and the commands that take it. A flag is passed on with
# its value and a switch without; the action acts on a text or a boolean itself.
read_inputs() {
  input dist text check verify
  input artifacts text check verify
  input binary text check verify
  input upload-evidence boolean check verify
  input evidence text check verify
  input stage flag check verify
  input tag flag check verify
  input source-sha flag check verify
  input config flag check
  input manifest flag check
  input release-version flag check
  input baseline flag check
  input rebuild flag check
  input format flag check
  input sandbox flag check
  input image flag check
  input report-only switch check
  input digest flag verify
}

# among WORD WORDS... reports whether the first word is one of the others.
among() {
  local word
  for word in "${@:2}"; do
    [[ $word != "$1" ]] || return 0
  done
  return 1
}

input() {
  local name=$1 kind=$2 variable value
  shift 2
  variable=IN_$(LC_ALL=C tr 'a-z-' 'A-Z_' <<<"$name")
  value=${!variable}
  if among "$kind" switch boolean; then
    among "$value" true false || fail 2 "the input $name is '$value', but must be true or false"
  fi
  [[ -n $value && $kind:$value != switch:false ]] || return 0
  [[ $value != *[$'\r\n']* ]] || fail 2 "the input $name holds a line break, but must be one line"
  [[ $value == *[![:space:]]* ]] || fail 2 "the input $name is only white space: give it a value or remove it"
  among "$command" "$@" || fail 2 "$command does not take the input $name, which is for: $*"
  case $kind in
    flag) args+=("--$name=$value") ;;
    switch) args+=("--$name") ;;
  esac
}

plan_binary() {
  local binary source
  if [[ -n $IN_BINARY ]]; then
    binary=$(absolute "$IN_BINARY")
    [[ -f $binary ]] || fail 2 "the input binary is '$IN_BINARY', which is not a file"
    [[ -x $binary ]] || fail 2 "the input binary is '$IN_BINARY', which is not executable: an artifact loses its mode, so run chmod +x on it"
  else
    # Two versions of the action in one job must not share a binary.
    source=$(cksum <<<"$GITHUB_ACTION_PATH")
    binary=$RUNNER_TEMP/skillgate-${source%% *}/skillgate
    [[ ${RUNNER_OS-} != Windows ]] || binary+=.exe
    [[ -x $binary ]] || output build true
  fi
  output binary "$binary"
}

# holds_record FOLDER reports whether the folder has the record that the digest names.
holds_record() {
  local sum
  [[ -f $1/gate.json ]] || return 1
  sum=$({ sha256sum || shasum -a 256; } 2>/dev/null <"$1/gate.json")
  [[ sha256:${sum%% *} == "$IN_DIGEST" ]]
}

# find_evidence settles where the evidence of an earlier check comes from. A
# folder that holds anything is never downloaded into.
find_evidence() {
  [[ -n $IN_DIGEST ]] ||
    fail 2 "$command needs the digest output of check, but the input digest is empty: see that the check job sets it as a job output, and that this job needs that one"
  is_digest "$IN_DIGEST" || fail 2 "the input digest is '$IN_DIGEST', but must be sha256: and 64 hex digits, as check sets it"
  [[ $IN_UPLOAD_EVIDENCE == true ]] || return 0
  if [[ -n $evidence ]]; then
    [[ -z $(ls -A -- "$evidence" 2>/dev/null) ]] || return 0
  elif holds_record skillgate-evidence; then
    return 0
  else
    evidence=$work/evidence
  fi
  output evidence-name "$(evidence_name "$IN_DIGEST")"
  output evidence-path "$(absolute "$evidence")"
}

command=$IN_COMMAND
# shellcheck disable=SC2086 # a list of words
among "$command" $commands || fail 2 "the input command is '$command', but must be one of: $commands"
args=("$command")
read_inputs

work=$(mktemp -d "$RUNNER_TEMP/skillgate.XXXXXX")
dist=${IN_DIST:-dist}
evidence=$IN_EVIDENCE
if [[ $command == check ]]; then
  output upload "$IN_UPLOAD_EVIDENCE"
else
  find_evidence
fi
[[ -z $evidence ]] || args+=("--evidence=$evidence")
printf '%s\0' "${args[@]}" -- "$dist" >"$work/args"

plan_binary
output work "$work"
output dist "$dist"
output artifacts "$IN_ARTIFACTS"
