#!/bin/sh
set -eu

manifest=$(mktemp)
trap 'rm -f "$manifest"' EXIT

# expect VERSION TEXT: the report for that version must contain the text.
expect() {
	printf 'package,version\nexample,%s\n' "$1" >"$manifest"
	report=$(sh "$(dirname "$0")/../scripts/check.sh" "$manifest")
	case $report in
	*"$2"*) ;;
	*)
		echo "version $1: want $2 in $report" >&2
		exit 1
		;;
	esac
}

expect 1.2.3 '"findings": []'
expect 9999.0 '"rule": "withdrawn"'
