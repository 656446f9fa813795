#!/usr/bin/env bash
# Checks the inputs (IN_*), writes skillgate's arguments to a file, and sets the
# outputs that tell the later steps what to do.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"

commands='check verify publish audit review'

# Each input, its kind, and the commands that take it. The kinds:
#   flag           is passed on with its value
#   trust          is a flag that is left out by "none", and must not be empty
#   switch         is passed on, with no value, if it is true
#   choice         is a switch that is passed on as --no-NAME if it is false
#   text, boolean  are for the action itself
#   secret         is too, and arrives here only as whether it was given
read_inputs() {
  input dist text check verify publish audit
  input artifacts text check verify publish
  input binary text check verify publish audit review
  input upload-evidence boolean check verify publish audit review
  input evidence text check verify publish
  input stage flag check verify publish
  input tag flag check verify publish audit
  input source-sha flag check verify publish
  input config flag check audit review
  input manifest flag check
  input release-version flag check
  input baseline flag check
  input rebuild flag check
  input format flag check audit review
  input sandbox flag check audit
  input image flag check audit
  input report-only switch check
  input sign-key flag check
  input require-approval switch check
  input approval-branch flag check
  input base flag review
  input digest trust verify publish audit
  input key trust verify publish audit
  input repo flag publish audit
  input token secret check publish audit
  input prerelease choice publish
  input draft switch publish
  input title flag publish
  input notes-file flag publish
  input evidence-only switch publish
  input index-url flag audit
  input absent switch audit
  input replay switch audit
  input authenticated switch audit
  input wheelhouse flag audit
  input no-install switch audit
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
  if among "$kind" switch boolean || [[ $kind == choice && -n $value ]]; then
    among "$value" true false || fail 2 "the input $name is '$value', but must be true or false"
  fi
  if [[ $kind == trust && -z $value ]] && among "$command" "$@"; then
    fail 2 "the input $name is empty: if it comes from another job, see that that job sets it as an output, that this job needs that one, and that no part of it is masked as a secret"
  fi
  if [[ -z $value ]] || among "$kind:$value" switch:false secret:false trust:none; then return 0; fi
  [[ $name != *key || $value != *-----BEGIN* ]] || fail 2 "the input $name takes the name of a file, not the key itself"
  [[ $value != *[$'\r\n']* ]] || fail 2 "the input $name holds a line break, but must be one line"
  [[ $value == *[![:space:]]* ]] || fail 2 "the input $name is only white space: give it a value or remove it"
  among "$command" "$@" || fail 2 "$command does not take the input $name, which is for: $*"
  case $kind:$value in
    flag:* | trust:*) args+=("--$name=$value") ;;
    switch:true | choice:true) args+=("--$name") ;;
    choice:false) args+=("--no-$name") ;;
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
    [[ -x $binary ]] || output missing-binary true
  fi
  output binary "$binary"
}

# holds_record FOLDER reports whether the folder has the record that the digest names.
holds_record() {
  [[ -f $1/gate.json && sha256:$(sha256 2>/dev/null <"$1/gate.json") == "$IN_DIGEST" ]]
}

# find_evidence settles where the evidence of an earlier check comes from. A
# folder that holds anything is never downloaded into.
find_evidence() {
  if [[ $IN_DIGEST == none ]]; then
    [[ $IN_KEY != none ]] || fail 2 "$command needs the digest output of check in the input digest, or else a key"
    [[ -n $evidence ]] || fail 2 "with key and no digest, $command needs the input evidence: name the folder that check wrote, as its artifact is found by the digest"
    return 0
  fi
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

# find_lock names the lock that check will read, which lies beside the config.
find_lock() {
  local folder=$PWD
  case $IN_CONFIG in
    none) return 0 ;;
    '') ;;
    *)
      folder=$(absolute "$IN_CONFIG")
      folder=${folder%/*}
      ;;
  esac
  output lock "$folder/skillgate.lock"
}

command=$IN_COMMAND
# shellcheck disable=SC2086 # a list of words
among "$command" $commands || fail 2 "the input command is '$command', but must be one of: $commands"
args=("$command")
if [[ $command == review && -z $IN_BASE ]]; then
  [[ -n $PULL_REQUEST_BASE ]] || fail 2 "this run is not of a pull request, so review needs the input base, such as origin/main"
  IN_BASE=$PULL_REQUEST_BASE
fi
read_inputs
if [[ $command != check && $IN_DIGEST != none ]] && ! is_digest "$IN_DIGEST"; then
  fail 2 "the input digest is '$IN_DIGEST', but must be sha256: and 64 hex digits, as check sets it"
fi
if [[ $command == publish || $IN_AUTHENTICATED == true || $IN_REQUIRE_APPROVAL == true ]]; then
  [[ $NO_TOKEN == false ]] || fail 2 "the input token is empty: see that the secret exists, or remove the input to use the run's own token"
  output token true
elif [[ $IN_TOKEN == true && $command == check ]]; then
  fail 2 "check gets the input token only with require-approval: true"
elif [[ $IN_TOKEN == true ]]; then
  fail 2 "audit sends the input token only with authenticated: true"
fi

work=$(mktemp -d "$RUNNER_TEMP/skillgate.XXXXXX")
dist=${IN_DIST:-dist}
evidence=$IN_EVIDENCE
case $command in
  check)
    output upload "$IN_UPLOAD_EVIDENCE"
    find_lock
    ;;
  verify | publish) find_evidence ;;
  audit) dist=$IN_DIST ;; # given a folder, it would not look at the release
  review) dist= ;;
esac
[[ -z $evidence ]] || args+=("--evidence=$evidence")
[[ -z $dist ]] || args+=(-- "$dist")
printf '%s\0' "${args[@]}" >"$work/args"

plan_binary
output work "$work"
output dist "$dist"
output artifacts "$IN_ARTIFACTS"
