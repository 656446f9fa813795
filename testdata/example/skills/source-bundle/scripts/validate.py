"""Lists what is wrong with a folder or a zip of sources, given a manifest on stdin."""

import ast
import csv
import email
import json
import sys
import tempfile
import zipfile
from collections.abc import Iterable
from pathlib import Path

from sources import files


def errors(folder: Path, manifest: Iterable[str]) -> list[str]:
    found = []
    for path in files(folder, "*.py"):
        try:
            ast.parse(path.read_bytes())
        except SyntaxError as error:
            found.append(f"{path.relative_to(folder)}: {error.msg}")
    headers = [email.message_from_bytes(path.read_bytes()) for path in files(folder, "METADATA")]
    present = {(header["Name"], header["Version"]) for header in headers}
    for row in csv.DictReader(manifest):
        if (row["package"], row["version"]) not in present:
            found.append(f"no metadata for {row['package']} {row['version']}")
    return found


def main(source: Path) -> None:
    with tempfile.TemporaryDirectory() as fresh:
        if source.is_file():
            with zipfile.ZipFile(source) as archive:
                archive.extractall(fresh)
            source = Path(fresh)
        print(
            json.dumps({"modules": len(files(source, "*.py")), "errors": errors(source, sys.stdin)})
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
