"""Writes modules.txt and symbols.txt from installed CPythons. It needs gcc and nm, on Linux.

usage: generate.py PYTHON...    (one interpreter, with headers, for each minor version, with no gap)
"""

import json
import re
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

# An interpreter's modules: "found" are on disk, and "named" includes those of other platforms.
DESCRIBE = """
import json, os, pkgutil, sys, sysconfig
def walk(folder, prefix):
    for module in pkgutil.iter_modules([folder]):
        if module.name != "test" and module.name.isidentifier():
            yield prefix + module.name
            if module.ispkg:
                yield from walk(os.path.join(folder, module.name), prefix + module.name + ".")
found = [*sys.builtin_module_names, *(name for folder in sys.path for name in walk(folder, ""))]
import collections.abc, os.path, typing  # some of their modules have no file
found += [name for name in sys.modules if "." in name]
named = list(getattr(sys, "stdlib_module_names", []))
print(json.dumps([sys.version_info[1], sysconfig.get_path("include"), found, named]))
"""

# Stable by CPython's Misc/stable_abi.toml, though the headers of that time did not declare them.
UNDECLARED = {
    "PyCFunction_New": 4,
    "PyMem_Calloc": 7,
    "Py_GetArgcArgv": 10,
    "_PyState_AddModule": 2,
    "_PyThreadState_Init": 2,
    "_PyThreadState_Prealloc": 2,
    "_Py_SwappedOp": 2,
}


class Python(NamedTuple):
    program: str
    minor: int
    include: str
    found: list[str]
    named: list[str]


def run(*command: str, stdin: str = "") -> str:
    return subprocess.run(
        command, input=stdin, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def modules(pythons: list[Python]) -> list[str]:
    """Lists each top-level module, and each submodule that came or went apart from its parent."""
    versions: dict[str, list[int]] = {}
    listing = next(python for python in pythons if python.named)
    elsewhere = set(listing.named) - set(
        listing.found
    )  # older Pythons do not name these, but have them
    for python in pythons:
        for name in {*python.found, *(python.named or elsewhere)}:
            versions.setdefault(name, []).append(python.minor)
    spans = {name: (min(minors), max(minors)) for name, minors in versions.items()}
    return [
        f"{name} {first} {last}"
        for name, (first, last) in spans.items()
        if "._" not in name
        and not name.startswith("_sysconfigdata")
        and spans.get(name.rpartition(".")[0]) != (first, last)
    ]


def declared(python: Python, limited_api: int) -> set[str]:
    """Returns what the headers declare for one version of the stable ABI."""
    source = "".join(
        f'#include "{name}.h"\n' for name in ("Python", "structmember", "pythread", "marshal")
    )
    flags = ["-E", "-P", "-w", f"-I{python.include}", f"-DPy_LIMITED_API=0x03{limited_api:02x}0000"]
    flags += ["-DPyAPI_FUNC(type)=@", "-DPyAPI_DATA(type)=@", "-DMS_WINDOWS", "-DUSE_STACKCHECK"]
    text = "".join(
        run("gcc", *flags, size, "-", stdin=source)
        for size in ("-DPY_SSIZE_T_CLEAN", "-UPY_SSIZE_T_CLEAN")
    )
    names = re.findall(r"@[^;]*?\b(_?Py\w+)(?:, (_?Py\w+);)?", text)
    return {name for pair in names for name in pair if name}


def symbols(pythons: list[Python]) -> list[str]:
    """Lists each exported symbol with the minor version in which it became stable, or 0."""
    since: dict[str, int] = {}
    stable = dict(UNDECLARED)
    for python in pythons:
        since |= dict.fromkeys(
            re.findall(
                r" (_?Py\w+)$", run("nm", "-D", "--defined-only", python.program), re.MULTILINE
            ),
            0,
        )
        # A symbol is no older than the first Python that has it, whatever the headers say.
        for target in range(2, python.minor + 1) if python is pythons[0] else [python.minor]:
            for name in declared(python, target):
                stable.setdefault(name, target)
    return [f"{name} {minor}" for name, minor in (since | stable).items()]


def main() -> None:
    described = (
        Python(program, *json.loads(run(program, "-I", "-S", "-c", DESCRIBE)))
        for program in sys.argv[1:]
    )
    pythons = sorted(described, key=lambda python: python.minor)
    if not pythons or [python.minor for python in pythons] != list(
        range(pythons[0].minor, pythons[-1].minor + 1)
    ):
        sys.exit(__doc__)
    for name, lines in (("modules.txt", modules(pythons)), ("symbols.txt", symbols(pythons))):
        Path(name).write_text("".join(line + "\n" for line in sorted(lines)))


if __name__ == "__main__":
    main()
