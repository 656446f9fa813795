#!/bin/sh
# Prints each file's SHA-256, as a JSON array.
set -eu
printf '[%s]\n' "$(sha256sum "$@" | sed 's/ .*/"/; s/^/"/' | paste -s -d , -)"
