#!/bin/sh
# Prints the findings for a release. Usage: check.sh MANIFEST
set -eu

findings=

# finding LEVEL RULE MESSAGE HINT
# An "error" blocks, and a "warning" does not. Add "file" and "line" to point into the source.
finding() {
	findings="${findings:+$findings, }{\"level\": \"$1\", \"rule\": \"$2\", \"message\": $(quote "$3"), \"hint\": $(quote "$4")}"
}

quote() {
	printf '"%s"' "$(printf '%s' "$1" | tr '\001-\037' ' ' | sed 's/[\\"]/\\&/g')"
}

{
	read -r _ # the header
	while IFS=, read -r package version; do
		# An example rule: replace it with yours.
		if [ "$version" = 9999.0 ]; then
			finding error withdrawn "$package $version was withdrawn" "choose another version"
		fi
	done
} <"$1"

printf '{"findings": [%s]}\n' "$findings"
