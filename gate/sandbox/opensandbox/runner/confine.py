"""Start a command as an unprivileged user, under a system call filter."""

from __future__ import annotations

import contextlib
import ctypes
import errno
import os
import resource
import signal
import socket
import struct
from typing import NamedTuple, NoReturn

NOBODY = 65534
PR_SET_SECCOMP, PR_SET_CHILD_SUBREAPER, PR_SET_NO_NEW_PRIVS = 22, 36, 38
SECCOMP_MODE_FILTER = 2
LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
ALLOW, KILL, REFUSE = 0x7FFF0000, 0x80000000, 0x50000 | errno.EPERM
NUMBER, ARCH, FIRST_ARGUMENT, SECOND_ARGUMENT = 0, 4, 16, 24
X32_CALLS, IO_URING_SETUP, SOCKET_TYPE = 0x40000000, 425, 0xF

# By machine: its audit number, socket, socketpair, and the three keyring calls.
MACHINES = {
    "x86_64": (0xC000003E, 41, 53, (248, 249, 250)),
    "aarch64": (0xC00000B7, 198, 199, (217, 218, 219)),
}


class Command(NamedTuple):
    program: bytes
    argv: list[bytes]
    env: dict[bytes, bytes]
    cwd: bytes
    network: bool


def prctl(*args: int) -> None:
    words = [ctypes.c_ulong(arg) for arg in (*args, 0, 0, 0, 0)[:5]]
    if ctypes.CDLL(None, use_errno=True).prctl(*words) != 0:
        raise OSError(ctypes.get_errno(), f"prctl {args[0]} failed")


def adopt_orphans() -> None:
    prctl(PR_SET_CHILD_SUBREAPER, 1)


def op(code: int, value: int, skip_if_true: int = 0, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, skip_if_true, skip_if_false, value)


def when(value: int, then: bytes, test: int = IF_EQUAL) -> bytes:
    return op(test, value, 0, len(then) // 8) + then


def load_filter(network: bool) -> None:
    """Allow stream socket pairs, and IP sockets only with a network grant."""
    machine = os.uname().machine
    if machine not in MACHINES:
        raise OSError(f"there is no system call filter for {machine}")
    arch, new_socket, new_pair, keyring = MACHINES[machine]
    allow, refuse = op(RETURN, ALLOW), op(RETURN, REFUSE)
    families = (socket.AF_INET, socket.AF_INET6) if network else ()
    sockets = op(LOAD, FIRST_ARGUMENT) + b"".join(when(f, allow) for f in families) + refuse
    streams = op(LOAD, SECOND_ARGUMENT) + op(AND, SOCKET_TYPE) + when(socket.SOCK_STREAM, allow)
    pairs = op(LOAD, FIRST_ARGUMENT) + when(socket.AF_UNIX, streams + refuse) + refuse
    code = b"".join(
        [
            op(LOAD, ARCH) + op(IF_EQUAL, arch, 1) + op(RETURN, KILL),
            op(LOAD, NUMBER) + when(X32_CALLS, refuse, IF_AT_LEAST),
            *(when(call, refuse) for call in (IO_URING_SETUP, *keyring)),
            when(new_socket, sockets) + when(new_pair, pairs) + allow,
        ]
    )
    buffer = ctypes.create_string_buffer(code)
    program = ctypes.create_string_buffer(
        struct.pack("HP", len(code) // 8, ctypes.addressof(buffer))
    )
    prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(program))


def confine(command: Command, streams: list[int], disk: int) -> None:
    os.setsid()
    for number, fd in enumerate(streams):
        os.dup2(fd, number)
    for name in os.listdir("/proc/self/fd"):
        with contextlib.suppress(OSError):  # the listing's own is closed by now
            os.set_inheritable(int(name), int(name) < len(streams))
    for sig in signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}:
        signal.signal(sig, signal.SIG_DFL)
    # When memory runs out, the kernel should pick the command and not execd.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (disk + 1, disk + 1))
    os.setgroups([])
    os.setresgid(NOBODY, NOBODY, NOBODY)
    os.setresuid(NOBODY, NOBODY, NOBODY)
    prctl(PR_SET_NO_NEW_PRIVS, 1)
    load_filter(command.network)
    os.chdir(command.cwd)


def execute(command: Command) -> NoReturn:
    try:
        os.execve(command.program, command.argv, command.env)
    except OSError as error:
        os.write(2, command.argv[0] + f": {error.strerror}\n".encode())
        os._exit(127 if error.errno == errno.ENOENT else 126)


def start(command: Command, streams: list[int], disk: int) -> int:
    """Return the command's pid. If any part of confining it fails, it never runs."""
    error_reader, error_writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            confine(command, streams, disk)
            execute(command)
        except BaseException as error:
            os.write(error_writer, repr(error).encode())
        finally:
            os._exit(125)
    os.close(error_writer)
    with open(error_reader, "rb") as pipe:
        problem = pipe.read()
    if problem:
        raise OSError(f"cannot start the command as uid {NOBODY}: {problem.decode()}")
    return pid
