"""Plants one fault at a time in valid wheels, and prints the share that the rules catch.

usage: break_wheels.py SKILLGATE WHEEL...        (needs Python 3.12)

A fault goes into any module but a test or, where the kind ends in "first", into one
that a top-level __init__.py imports itself.
"""

import ast
import json
import posixpath
import random
import re
import subprocess
import sys
import tempfile
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

Files = dict[str, bytes]


def own_imports(files: Files, member: str) -> Iterator[tuple[str, str]]:
    """Yields the member and the name of each `from own.module import name` at the top level."""
    for node in ast.parse(files[member]).body:
        if isinstance(node, ast.ImportFrom):
            base = posixpath.join(member, *[".."] * node.level) if node.level else ""
            target = (
                posixpath.normpath(posixpath.join(base, (node.module or "").replace(".", "/")))
                + ".py"
            )
            yield from ((target, alias.name) for alias in node.names if target in files)


def faults(files: Files, pick: random.Random) -> Iterator[tuple[str, str, Files]]:
    """Yields a kind of fault, the rule that should find it, and the members that it changes."""
    modules = [name for name in files if name.endswith(".py") and not re.search(r"\btest", name)]
    tops = [name for name in modules if re.fullmatch(r"\w+/__init__\.py", name)]
    metadata = next(name for name in files if re.fullmatch(r"[^/]+\.dist-info/METADATA", name))
    for where, importers in (("any", pick.sample(modules, min(len(modules), 10))), ("first", tops)):
        used = [pair for importer in importers for pair in own_imports(files, importer)]
        if functions := [
            (member, name.encode())
            for member, name in used
            if b"\ndef %s(" % name.encode() in files[member]
        ]:
            member, name = pick.choice(functions)
            yield (
                f"rename, {where}",
                "import-name",
                {member: files[member].replace(b"\ndef %s(" % name, b"\ndef %s_2(" % name)},
            )
        targets = importers if where == "any" else [member for member, _ in used]
        if targets and not re.search(rb"(?m)^Requires-Python: *>= *3\.1[2-9]", files[metadata]):
            member = pick.choice(targets)
            yield (
                f"syntax, {where}",
                "python-too-old",
                {member: files[member] + b"\ntype Pair = tuple[int, int]\n"},
            )
    if required := re.findall(rb"(?m)^Requires-Dist: [^;\n]+\n", files[metadata]):
        yield (
            "dependency",
            "import-undeclared",
            {metadata: files[metadata].replace(pick.choice(required), b"", 1)},
        )


def findings(skillgate: str, name: str, files: Files) -> set[tuple[str, str, str]]:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "dist").mkdir()
        with zipfile.ZipFile(Path(folder, "dist", name), "w") as wheel:
            for member, data in files.items():
                wheel.writestr(member, data)
        command = [skillgate, "check", "dist", "--rules-only", "--format", "json"]
        output = subprocess.run(command, cwd=folder, capture_output=True, check=False).stdout
    return {
        (f["rule"], f["severity"], f["message"])
        for f in json.loads(output)["predicate"]["findings"]
    }


def main(skillgate: str, wheels: list[Path]) -> None:
    counts: dict[str, Counter[str]] = {}
    for path in wheels:
        with zipfile.ZipFile(path) as wheel:  # only the names of the other members matter
            files = {
                n: wheel.read(n) if n.endswith(".py") or ".dist-info/" in n else b""
                for n in wheel.namelist()
            }
        before = findings(skillgate, path.name, files)
        for kind, rule, changed in faults(files, random.Random(path.name)):
            new = {
                severity
                for found, severity, _ in findings(skillgate, path.name, files | changed) - before
                if found == rule
            }
            result = min(new, default="missed")
            counts.setdefault(kind, Counter())[result] += 1
            print(path.name, kind, *changed, result, file=sys.stderr)
    for kind, count in sorted(counts.items()):
        print(f"{kind}: of {count.total()}, {count['error']} blocked and {count['warning']} warned")


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    main(str(Path(sys.argv[1]).resolve()), [Path(arg) for arg in sys.argv[2:]])
