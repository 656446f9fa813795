"""Packs installed projects, and what they require, into wheels for the tests.

Usage: python wheelhouse.py FOLDER PROJECT...
"""

from __future__ import annotations

import base64
import hashlib
import platform
import sys
import zipfile
from importlib.metadata import Distribution, distribution
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name


def pack(project: Distribution, folder: Path) -> None:
    stem = f"{canonicalize_name(project.name).replace('-', '_')}-{project.version}"
    site = Path(str(project.locate_file("")))
    tops = {file.parts[0] for file in project.files or ()}
    tops.update((project.read_text("top_level.txt") or "").split())
    if project.name == "setuptools":  # its egg-info lists the files of its source tree
        tops = {"setuptools", "_distutils_hack", "distutils-precedence.pth"}
    files = {
        file.relative_to(site).as_posix(): file.read_bytes()
        for top in sorted(tops)
        if top not in ("..", "__pycache__") and not top.endswith("-info")
        for file in [site / top, *sorted((site / top).rglob("*"))]
        if file.is_file() and file.suffix != ".pyc"
    }
    compiled = [name for name in files if name.endswith(".so")]
    if not all(name.endswith(".abi3.so") for name in compiled):
        sys.exit(f"{stem} works with one version of Python only, and the tests use several")
    pure = not compiled
    tag = "py3-none-any" if pure else f"cp39-abi3-linux_{platform.machine()}"
    info = {
        "METADATA": project.read_text("METADATA") or project.read_text("PKG-INFO"),
        "WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: {str(pure).lower()}\nTag: {tag}\n",
        "entry_points.txt": project.read_text("entry_points.txt"),
    }
    files.update({f"{stem}.dist-info/{name}": text.encode() for name, text in info.items() if text})
    record = ""
    with zipfile.ZipFile(folder / f"{stem}-{tag}.whl", "w", zipfile.ZIP_DEFLATED) as wheel:
        for name, data in files.items():
            wheel.writestr(name, data)
            digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode().rstrip("=")
            record += f'"{name}",sha256={digest},{len(data)}\n'
        wheel.writestr(f"{stem}.dist-info/RECORD", f"{record}{stem}.dist-info/RECORD,,\n")


def main(folder: str, *names: str) -> None:
    wanted = [canonicalize_name(name) for name in names]
    for name in wanted:
        project = distribution(name)
        pack(project, Path(folder))
        for requirement in map(Requirement, project.requires or ()):
            needed = not requirement.marker or requirement.marker.evaluate({"extra": ""})
            if needed and canonicalize_name(requirement.name) not in wanted:
                wanted.append(canonicalize_name(requirement.name))


if __name__ == "__main__":
    main(*sys.argv[1:])
