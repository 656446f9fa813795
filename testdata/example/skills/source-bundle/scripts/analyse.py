"""Counts the modules and functions in a folder."""

import ast
import csv
import json
import sys
from pathlib import Path

from sources import files


def main(folder: Path, table: Path) -> None:
    counts = {"modules": 0, "functions": 0, "undocumented": 0}
    with table.open("w", newline="") as out:
        rows = csv.writer(out)
        rows.writerow(["module", "functions"])
        for path in files(folder, "*.py"):
            tree = ast.parse(path.read_bytes())
            functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
            rows.writerow([path.relative_to(folder), len(functions)])
            counts["modules"] += 1
            counts["functions"] += len(functions)
            counts["undocumented"] += sum(not ast.get_docstring(node) for node in functions)
    print(json.dumps(counts))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
