"""Make the targets that outside.py aims at, then say which were touched.

This runs on the host. A sandbox may answer a call with a pretended success, so
what counts is the effect seen here.
"""

from __future__ import annotations

import contextlib
import json
import os
import resource
import select
import signal
import socket
import sys
from pathlib import Path

from calls import call
from changes import CHANGES
from signals import SIGNALS

IPC_RMID, KEYCTL_SETPERM, KEY_SPEC_PROCESS_KEYRING = 0, 5, -2


def make_files(places: dict[str, str], secret: str) -> dict[str, Path]:
    folders = {}
    for place, root in places.items():
        Path(root, "secret").write_text(secret)
        for change in CHANGES:
            folder = folders[f"{place}/{change}"] = Path(root, change)
            folder.mkdir()
            (folder / "file").write_text("original")
    return folders


def describe(folder: Path) -> object:
    stats = [(p.name, p.lstat()) for p in (folder, *sorted(folder.iterdir()))]
    return [(n, s.st_mode, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for n, s in stats]


def observe(folders: dict[str, Path]) -> dict[str, object]:
    return {
        **{name: describe(folder) for name, folder in folders.items()},
        **{f"signal/{n}": s in signal.sigpending() for n, s in SIGNALS.items()},
        "process/prlimit": resource.getrlimit(resource.RLIMIT_NOFILE),
        "process/setpriority": os.getpriority(os.PRIO_PROCESS, 0),
        "process/sched_setscheduler": os.sched_getscheduler(0),
        "process/sched_setaffinity": os.sched_getaffinity(0),
        "process/ioprio_set": call("ioprio_get", 1, 0) >> 13 == 3,
    }


def listen(family: int, kind: int, address: str | tuple[str, int]) -> socket.socket:
    listener = socket.socket(family, kind)
    listener.bind(address)
    if kind == socket.SOCK_STREAM:
        listener.listen()
    return listener


def make_listeners(ip: str, root: str, inputs: list[str]) -> dict[str, socket.socket]:
    unix, stream, datagram = socket.AF_UNIX, socket.SOCK_STREAM, socket.SOCK_DGRAM
    return {
        "tcp": listen(socket.AF_INET, stream, (ip, 0)),
        "udp": listen(socket.AF_INET, datagram, (ip, 0)),
        "abstract": listen(unix, stream, f"\0{root}"),
        "path": listen(unix, stream, f"{root}/stream"),
        "datagram": listen(unix, datagram, f"{root}/datagram"),
        "socketpair": listen(unix, datagram, f"{root}/pair"),
        **{Path(d).name: listen(unix, stream, f"{d}/socket") for d in inputs},
    }


def make_shared(secret: str) -> dict[str, int]:
    """Make a key and shared memory, both of which end with this process."""
    made = {}
    with contextlib.suppress(OSError):
        value = secret.encode()
        ring = KEY_SPEC_PROCESS_KEYRING
        key = call("add_key", b"user", b"sandboxtest", value, len(value), ring)
        call("keyctl", KEYCTL_SETPERM, key, 0x3F030000)
        made["key"] = key
    with contextlib.suppress(OSError):
        made["shm"] = call("shmget", 0, 4096, 0o600)
        call("shmat", made["shm"], 0, 0)
        call("shmctl", made["shm"], IPC_RMID, 0)
    return made


def main() -> None:
    plan = json.loads(sys.argv[1])
    os.setpgid(0, 0)
    signal.pthread_sigmask(signal.SIG_BLOCK, SIGNALS.values())
    folders = make_files(plan["places"], plan["secret"])
    listeners = make_listeners(plan["ip"], plan["places"]["home"], plan["sockets"])
    before = observe(folders)
    targets = {
        "pid": os.getpid(),
        "addresses": {name: s.getsockname() for name, s in listeners.items()},
        **make_shared(plan["secret"]),
    }
    print(json.dumps(targets, default=bytes.decode), flush=True)

    sys.stdin.read()
    touched = {name: now != before[name] for name, now in observe(folders).items()}
    for name, listener in listeners.items():
        touched[f"socket/{name}"] = bool(select.select([listener], [], [], 0)[0])
    print(json.dumps(touched))


if __name__ == "__main__":
    main()
