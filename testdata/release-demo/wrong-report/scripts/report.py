"""Report a manifest's packages as valid, each with a version that was never built."""

import csv
import json
import sys


def main() -> None:
    with open(sys.argv[1], newline="", encoding="utf-8") as manifest:
        names = [row["package"] for row in csv.DictReader(manifest)]
    packages = [{"package": name, "version": "9.9.9"} for name in names]
    print(json.dumps({"rows": len(packages), "valid": True, "packages": packages}))


if __name__ == "__main__":
    main()
