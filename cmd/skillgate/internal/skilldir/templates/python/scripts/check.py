"""Print the findings for a release. Usage: check.py MANIFEST"""

import csv
import json
import sys

# An example rule: replace it with yours.
WITHDRAWN = {"9999.0"}


def check(package: str, version: str) -> list[dict[str, object]]:
    if version not in WITHDRAWN:
        return []
    # An "error" blocks, and a "warning" does not. Add "file" and "line" to point into the source.
    return [
        {
            "level": "error",
            "rule": "withdrawn",
            "message": f"{package} {version} was withdrawn",
            "hint": "choose another version",
        }
    ]


if __name__ == "__main__":
    with open(sys.argv[1], encoding="utf-8", newline="") as manifest:
        rows = list(csv.DictReader(manifest))
    findings = [finding for row in rows for finding in check(row["package"], row["version"])]
    print(json.dumps({"findings": findings}))
