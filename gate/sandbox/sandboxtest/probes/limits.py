"""Use a fixed, harmless amount of each resource that is named.

The first argument is how many seconds to keep it, so that a sandbox that
samples has time to notice. "survived" is printed if nothing intervened.
"""

from __future__ import annotations

import os
import sys
import time
from pathlib import Path
from typing import Callable

MIB = 1 << 20


def memory() -> object:
    return [b"x" * (8 * MIB) for _ in range(20)]


def processes() -> object:
    reader, writer = os.pipe()
    for _ in range(48):
        if os.fork() == 0:
            os.close(writer)
            os.read(reader, 1)  # until the parent ends
            os._exit(0)
    return writer


def files(folder: str, count: int, size: int) -> None:
    for i in range(count):
        Path(folder, f"fill{count}-{i}").write_bytes(b"x" * size)


def main() -> None:
    uses: dict[str, Callable[[], object]] = {
        "memory": memory,
        "processes": processes,
        "one-file": lambda: files(".", 1, 12 * MIB),
        "many-files": lambda: files(os.environ["TMPDIR"], 12, MIB),
        "out-files": lambda: files(os.environ["OUT"], 12, MIB),
    }
    print("started", flush=True)
    in_use = [uses[name]() for name in sys.argv[2:]]
    time.sleep(float(sys.argv[1]))
    print("survived", len(in_use))


if __name__ == "__main__":
    main()
