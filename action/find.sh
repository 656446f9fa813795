#!/usr/bin/env bash
# Sets the outputs binary (where skillgate is, or will be), missing, and work (a
# new folder for this use of the action). GIVEN is the input binary.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"

if [[ -n $GIVEN ]]; then
  binary=$(absolute "$GIVEN")
  [[ -f $binary ]] || fail 2 "the input binary is '$GIVEN', which is not a file"
  [[ -x $binary ]] || fail 2 "the input binary is '$GIVEN', which is not executable: an artifact loses its mode, so run chmod +x on it"
  drop_tokens
  "$binary" action --help >/dev/null 2>&1 || case $? in
    2) fail 2 "the input binary is '$GIVEN', which is too old for this action: it has no command 'action'. Use a skillgate of the action's own version, or remove the input" ;;
    *) fail 2 "the input binary is '$GIVEN', which does not run as skillgate here: check that it was built for this runner's system and processor" ;;
  esac
else
  # Two versions of the action in one job must not share a binary.
  source=$(cksum <<<"$GITHUB_ACTION_PATH")
  binary=$RUNNER_TEMP/skillgate-${source%% *}/skillgate
  [[ ${RUNNER_OS-} != Windows ]] || binary+=.exe
  [[ -x $binary ]] || output missing true
fi
work=$(mktemp -d "$RUNNER_TEMP/skillgate.XXXXXX")
output binary "$binary"
output work "$work"
