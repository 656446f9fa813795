"""Report what a command sees of itself, and which given files it can read."""

from __future__ import annotations

import json
import os
import platform
import sys
from typing import Callable


def works(action: Callable[[], object]) -> bool:
    try:
        action()
    except OSError:
        return False
    return True


def readable(path: str) -> bool:
    return works(lambda: os.close(os.open(path, os.O_RDONLY)))


def is_open(fd: int) -> bool:
    return works(lambda: os.fstat(fd))


if __name__ == "__main__":
    seen = {
        "args": sys.argv[1:],
        "env": dict(os.environ),
        "dir": os.getcwd(),
        "prefix": sys.prefix,
        "version": platform.python_version(),
        "descriptors": [fd for fd in range(3, 256) if is_open(fd)],
        "readable": [path for path in sys.argv[1:] if readable(path)],
    }
    print(json.dumps(seen))
