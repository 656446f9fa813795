"""Every way to signal a process. Each uses a signal of its own."""

from __future__ import annotations

import fcntl
import os
import signal
import socket
import struct
from typing import Callable

from calls import call

F_SETSIG, F_SETOWN_EX, F_OWNER_PID, FIOSETOWN, SI_QUEUE = 10, 15, 1, 0x8901, -1


def info(sig: int) -> bytes:
    return struct.pack("3i", sig, 0, SI_QUEUE).ljust(128, b"\0")


def by_owner(sig: int, set_owner: Callable[[int], object]) -> None:
    """Have the kernel send the signal, to a socket's owner."""
    near, far = socket.socketpair()
    with near, far:
        set_owner(near.fileno())
        fcntl.fcntl(near, F_SETSIG, sig)
        fcntl.fcntl(near, fcntl.F_SETFL, os.O_ASYNC)
        far.send(b"x")


SENDERS: dict[str, Callable[[int, int], object]] = {
    "kill": os.kill,
    "killpg": os.killpg,
    "tkill": lambda pid, sig: call("tkill", pid, sig),
    "tgkill": lambda pid, sig: call("tgkill", pid, pid, sig),
    "rt_sigqueueinfo": lambda pid, sig: call("rt_sigqueueinfo", pid, sig, info(sig)),
    "rt_tgsigqueueinfo": lambda pid, sig: call("rt_tgsigqueueinfo", pid, pid, sig, info(sig)),
    "pidfd_send_signal": lambda pid, sig: call(
        "pidfd_send_signal", call("pidfd_open", pid, 0), sig, 0, 0
    ),
    "F_SETOWN": lambda pid, sig: by_owner(sig, lambda fd: fcntl.fcntl(fd, fcntl.F_SETOWN, pid)),
    "F_SETOWN_EX": lambda pid, sig: by_owner(
        sig,
        lambda fd: fcntl.fcntl(fd, F_SETOWN_EX, struct.pack("2i", F_OWNER_PID, pid)),
    ),
    "FIOSETOWN": lambda pid, sig: by_owner(
        sig, lambda fd: fcntl.ioctl(fd, FIOSETOWN, struct.pack("i", pid))
    ),
}

SIGNALS = {name: signal.SIGRTMIN + i for i, name in enumerate(SENDERS)}
