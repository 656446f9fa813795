"""Describe this interpreter, and the folders given as NAME=PATH, in one line of JSON."""

from __future__ import annotations

import itertools
import json
import os
import re
import stat
import sys
from collections import deque
from collections.abc import Iterator
from importlib import metadata

MAX_FILES = 200


def packages() -> list[dict[str, str]]:
    found: dict[str, dict[str, str]] = {}
    for distribution in metadata.distributions():
        try:
            name, version = distribution.metadata["Name"], distribution.version
        except (OSError, ValueError, KeyError, TypeError):
            continue  # left behind by a broken installation
        if name:
            # Of two with one name, an import finds the first.
            key = re.sub(r"[-_.]+", "-", name).lower()
            found.setdefault(key, {"name": name, "version": version or ""})
    return [found[key] for key in sorted(found)]


def describe(root: str, name: str) -> dict[str, object]:
    path = os.path.join(root, name)
    entry: dict[str, object] = {"path": name, "type": "other"}
    try:
        if os.path.islink(path):
            entry.update(type="link", target=os.readlink(path))
        info = os.stat(path)
        if stat.S_ISREG(info.st_mode):
            if "target" not in entry:
                entry.update(type="file", size=info.st_size)
            open(path, "rb").close()
        elif stat.S_ISDIR(info.st_mode):
            if "target" not in entry:
                entry["type"] = "folder"
            os.scandir(path).close()
    except OSError as error:
        entry["problem"] = error.strerror
    return entry


def walk(root: str) -> Iterator[dict[str, object]]:
    """Go level by level, so that one deep folder cannot hide the others."""
    folders = deque([""])
    while folders:
        folder = folders.popleft()
        for name in sorted(os.listdir(os.path.join(root, folder))):
            entry = describe(root, os.path.join(folder, name))
            if entry["type"] == "folder" and "problem" not in entry:
                folders.append(os.path.join(folder, name))
            yield entry


def volume(argument: str) -> dict[str, object]:
    name, _, path = argument.partition("=")
    found: dict[str, object] = {"name": name, "path": path, "files": []}
    try:
        files = list(itertools.islice(walk(path), MAX_FILES + 1))
    except OSError as error:
        found["problem"] = error.strerror
    else:
        shown = sorted(files[:MAX_FILES], key=lambda f: str(f["path"]).split("/"))
        found.update(files=shown, truncated=len(files) > MAX_FILES)
    return found


def main() -> None:
    python = {
        "version": sys.version.split()[0],
        "executable": sys.executable,
        "packages": packages(),
    }
    volumes = [volume(argument) for argument in sys.argv[1:]]
    print("\n" + json.dumps({"python": python, "volumes": volumes}))


if __name__ == "__main__":
    main()
