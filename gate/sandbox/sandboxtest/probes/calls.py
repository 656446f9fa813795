"""What the probes share: raw system calls, and a way to try many things."""

from __future__ import annotations

import ctypes
import json
import os
from typing import Callable

# Each call's number on x86-64 and on arm64.
NUMBERS = {
    "add_key": (248, 217),
    "capget": (125, 90),
    "fchmodat2": (452, 452),
    "file_setattr": (469, 469),
    "inotify_add_watch": (254, 27),
    "inotify_init1": (294, 26),
    "io_uring_setup": (425, 425),
    "ioprio_get": (252, 31),
    "ioprio_set": (251, 30),
    "keyctl": (250, 219),
    "pidfd_open": (434, 434),
    "pidfd_send_signal": (424, 424),
    "ptrace": (101, 117),
    "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240),
    "setxattrat": (463, 463),
    "shmat": (30, 196),
    "shmctl": (31, 195),
    "shmget": (29, 194),
    "tgkill": (234, 131),
    "tkill": (200, 130),
}

LIBC = ctypes.CDLL(None, use_errno=True)
LIBC.syscall.restype = ctypes.c_long


def call(name: str, *args: object) -> int:
    """Make a system call, and raise OSError if it fails."""
    number = NUMBERS[name][("x86_64", "aarch64").index(os.uname().machine)]
    words = [ctypes.c_long(a) if isinstance(a, int) else a for a in (number, *args)]
    result = int(LIBC.syscall(*words))
    if result == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def expect(got: object, want: object) -> None:
    if got != want:
        raise ValueError(f"got {got!r}, want {want!r}")


def try_all(tasks: dict[str, Callable[[], object]]) -> None:
    """Print why each task failed, or "" for one that did not."""
    outcomes = {}
    for name, task in tasks.items():
        try:
            task()
            outcomes[name] = ""
        except Exception as error:  # noqa: BLE001 - any failure is an outcome
            outcomes[name] = repr(error)
    print(json.dumps(outcomes))
