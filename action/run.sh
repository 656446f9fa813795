#!/usr/bin/env bash
# Becomes BINARY, with the arguments that plan.sh wrote and no token but the one
# that the command needs. The binary sets the step's outputs, annotations and
# summary itself.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"

# granted LOCK prints the variables in each permissions.env of the lock. The
# binary still decides, from the config and the lock, which helper gets them.
granted() {
  [[ -f $1 ]] || return 0
  { tr -d ' \t\r\n' <"$1" | grep -o '"permissions":{[^{}]*}' | grep -o '"env":\[[^]]*' | tr -c 'A-Za-z0-9_' ' '; } 2>/dev/null || true
}

args=()
while IFS= read -rd '' arg; do
  args+=("$arg")
done <"$WORK/args"

given=$SKILLGATE_ACTION_TOKEN
drop_tokens "$(granted "$SKILLGATE_ACTION_LOCK")"
[[ -z $given ]] || export GITHUB_TOKEN=$given
exec "$BINARY" "${args[@]}"
