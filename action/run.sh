#!/usr/bin/env bash
# Becomes BINARY, with the arguments that plan.sh wrote. The binary sets the
# step's outputs, annotations and summary itself.

set -euo pipefail

args=()
while IFS= read -rd '' arg; do
  args+=("$arg")
done <"$WORK/args"
exec "$BINARY" "${args[@]}"
