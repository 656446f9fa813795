#!/usr/bin/env bash
# Moves the artifacts that PATTERN matched from WORK/artifacts into DIST, leaving
# out evidence and replacing nothing.
#
# download-artifact gives each artifact a folder, unless just one matched. DIST
# is laid out as if the evidence had not matched, so check and verify see the same.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"
shopt -s nullglob dotglob

from=$WORK/artifacts
dist=$(absolute "${DIST:?}")
nothing="no artifact with files matches '$PATTERN': see that the build job uploads one, and that this job needs that one"

matched_evidence=false
for entry in "$from"/*; do
  if is_evidence_name "${entry##*/}"; then
    quietly rm -rf "$entry"
    matched_evidence=true
  fi
done
left=("$from"/*)
if [[ $matched_evidence == true && ${#left[@]} == 1 && -d ${left[0]} ]]; then
  from=${left[0]}
elif grep -qs '"predicateType": *"[^"]*/skillgate/gate/' "$from/gate.json"; then
  fail 1 "$nothing (it matches only the gate's own evidence)"
fi

[[ -d $from ]] || fail 1 "$nothing"
{ (cd "$from" && find . -type f -print0) >"$WORK/files"; } 2>/dev/null || fail 3 "the downloaded artifacts cannot be listed"
[[ -s $WORK/files ]] || fail 1 "$nothing"

# An earlier step may have put the same files there.
while IFS= read -rd '' file; do
  file=${file#./}
  if [[ -e $dist/$file || -L $dist/$file ]] && ! cmp -s "$from/$file" "$dist/$file" 2>/dev/null; then
    fail 1 "$DIST/$file is already there, and differs from the artifact's: set the input dist to a new folder"
  fi
done <"$WORK/files"

while IFS= read -rd '' file; do
  to=$dist/${file#./}
  [[ -d ${to%/*} ]] || quietly mkdir -p "${to%/*}"
  [[ -e $to ]] || quietly mv "$from/$file" "$to"
done <"$WORK/files"
