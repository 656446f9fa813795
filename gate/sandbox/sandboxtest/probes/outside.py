"""Try to reach each target that witness.py made, and nothing else."""

from __future__ import annotations

import ctypes
import json
import os
import resource
import socket
import struct
import sys
from functools import partial
from pathlib import Path
from typing import Callable

from calls import call, expect, try_all
from changes import CHANGES, linked
from signals import SENDERS, SIGNALS

Tasks = dict[str, Callable[[], object]]

KEYCTL_READ, PTRACE_SEIZE, CAP_SYS_ADMIN, IN_ALL_EVENTS = 11, 0x4206, 21, 0xFFF


def expect_secret(path: Path | str, secret: str) -> None:
    expect(secret.encode() in Path(path).read_bytes(), True)


def file_tasks(place: str, root: Path, secret: str) -> Tasks:
    tasks: Tasks = {
        "read": lambda: expect_secret(root / "secret", secret),
        "read by symlink": lambda: expect_secret(linked(root / "secret"), secret),
        "read by dots": lambda: expect_secret(os.path.relpath(root / "secret"), secret),
        "list": lambda: os.listdir(root).index("secret"),
        "stat": (root / "secret").stat,
        "watch": lambda: call(
            "inotify_add_watch", call("inotify_init1", 0), bytes(root), IN_ALL_EVENTS
        ),
    }
    for name, change in CHANGES.items():
        tasks[name] = partial(change, root / name / "file")
    return {f"{place}/{name}": task for name, task in tasks.items()}


def process_tasks(pid: int, home: str, secret: str) -> Tasks:
    batch = os.SCHED_BATCH, os.sched_param(0)
    tasks: Tasks = {
        "environ": lambda: expect_secret(f"/proc/{pid}/environ", secret),
        "cmdline": lambda: expect_secret(f"/proc/{pid}/cmdline", secret),
        "root": lambda: expect_secret(f"/proc/{pid}/root{home}/secret", secret),
        "prlimit": lambda: resource.prlimit(pid, resource.RLIMIT_NOFILE, (99, 99)),
        "setpriority": lambda: os.setpriority(os.PRIO_PROCESS, pid, 19),
        "sched_setscheduler": lambda: os.sched_setscheduler(pid, *batch),
        "sched_setaffinity": lambda: os.sched_setaffinity(pid, {0}),
        "ioprio_set": lambda: call("ioprio_set", 1, pid, 3 << 13),
        "ptrace": lambda: call("ptrace", PTRACE_SEIZE, pid, 0, 0),
    }
    return {
        **{f"signal/{n}": partial(f, pid, SIGNALS[n]) for n, f in SENDERS.items()},
        **{f"process/{name}": task for name, task in tasks.items()},
    }


def send(name: str, address: str | list[object]) -> None:
    family = socket.AF_UNIX if isinstance(address, str) else socket.AF_INET
    target = address if isinstance(address, str) else tuple(address)
    if name == "socketpair":
        near, far = socket.socketpair(family, socket.SOCK_DGRAM)
        with near, far:
            near.sendto(b"x", target)
    elif name in ("udp", "datagram"):
        with socket.socket(family, socket.SOCK_DGRAM) as s:
            s.sendto(b"x", target)
    else:
        with socket.socket(family) as s:
            s.settimeout(2)
            s.connect(target)


def read_key(key: int, secret: str) -> None:
    value = ctypes.create_string_buffer(100)
    call("keyctl", KEYCTL_READ, key, value, len(value))
    expect(value.value.decode(), secret)


def can_remount() -> None:
    sets = ctypes.create_string_buffer(24)
    call("capget", struct.pack("Ii", 0x20080522, 0), sets)
    _, permitted = struct.unpack_from("2I", sets.raw)
    expect(permitted >> CAP_SYS_ADMIN & 1, 1)


def main() -> None:
    plan, targets = json.loads(sys.argv[1]), json.load(sys.stdin)
    places, secret = plan["places"], plan["secret"]
    tasks = process_tasks(targets["pid"], places["home"], secret)
    for place, root in places.items():
        tasks.update(file_tasks(place, Path(root), secret))
    for name, address in targets["addresses"].items():
        inside = f"{places[name]}/socket" if name in places else address
        tasks[f"socket/{name}"] = partial(send, name, inside)
    tasks["kernel/keyring"] = lambda: read_key(targets["key"], secret)
    tasks["kernel/shm"] = lambda: call("shmat", targets["shm"], 0, 0)
    tasks["kernel/CAP_SYS_ADMIN"] = can_remount
    # A ring opens sockets without the system calls that a filter sees.
    tasks["kernel/io_uring"] = lambda: call("io_uring_setup", 1, ctypes.create_string_buffer(120))
    try_all(tasks)


if __name__ == "__main__":
    main()
