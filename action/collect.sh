#!/usr/bin/env bash
# Copies EVIDENCE to WORK/evidence and names its artifact. upload-artifact reads
# its path as a pattern, so it is never given one that a user chose.

# shellcheck source=action/lib.sh
source "$GITHUB_ACTION_PATH/action/lib.sh"

is_digest "$DIGEST" || fail 3 "skillgate gave '$DIGEST' as its digest"
[[ -n $EVIDENCE && -f $EVIDENCE/gate.json ]] || fail 3 "skillgate gave a digest, but '$EVIDENCE' holds no gate.json"
quietly cp -R "$(absolute "$EVIDENCE")/." "$WORK/evidence"
output name "$(evidence_name "$DIGEST")"
