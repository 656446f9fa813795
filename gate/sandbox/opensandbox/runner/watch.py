"""Enforce a running command's limits, and leave none of its processes alive."""

from __future__ import annotations

import contextlib
import os
import re
import select
import signal
import time
from pathlib import Path
from typing import NamedTuple

import folders
from confine import NOBODY, Command, start

TICK, SAMPLE_EVERY = 0.01, 0.1


class Limits(NamedTuple):
    seconds: float
    output: int
    processes: int
    disk: int
    entries: int


def cgroup_number(pattern: str, *names: str) -> int:
    """Read a number from the first of these files that has it, or return 0."""
    for name in names:
        with contextlib.suppress(OSError):
            if found := re.search(pattern, Path("/sys/fs/cgroup", name).read_text()):
                return int(found.group(1))
    return 0


def memory_cap() -> int:
    return cgroup_number(r"^(\d+)", "memory.max", "memory/memory.limit_in_bytes")


def memory_kills() -> int:
    return cgroup_number(r"oom_kill (\d+)", "memory.events", "memory/memory.oom_control")


def descendants() -> dict[int, bool]:
    """Map each process below this one to whether it is live, and not a zombie."""
    children: dict[int, dict[int, bool]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, ValueError):  # it has ended
            state, parent = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()[:2]
            children.setdefault(int(parent), {})[int(name)] = state != b"Z"
    found: dict[int, bool] = {}
    queue = [os.getpid()]
    while queue:
        below = children.pop(queue.pop(), {})
        found.update(below)
        queue.extend(below)
    return found


class Watch:
    """One run of one command."""

    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.stdout, self.stderr = bytearray(), bytearray()
        self.exit: int | None = None
        self.exceeded = ""
        self.seconds = 0.0
        self.fits = True  # whether the writable folders are within the disk limit
        self.pid = 0
        self.pipes: dict[int, bytearray] = {}
        self.before = folders.usage()

    def run(self, command: Command, stdin: str) -> None:
        streams = [os.open(stdin, os.O_RDONLY)]
        for kept in (self.stdout, self.stderr):
            reader, writer = os.pipe()
            os.fchown(writer, NOBODY, NOBODY)  # so that /dev/stdout can be opened
            self.pipes[reader] = kept
            streams.append(writer)
        kills, started = memory_kills(), time.monotonic()
        self.pid = start(command, streams, self.limits.disk)
        for fd in streams:
            os.close(fd)
        try:
            self.wait(started)
            self.seconds = time.monotonic() - started
        finally:
            self.kill_all()
        while self.read(0):
            pass
        if self.exit != 0 and memory_kills() > kills and memory_cap():
            self.exceed("memory")
        self.fits = self.within_disk()
        if not self.fits:
            self.exceed("disk")
        if self.exceeded and self.exit == 0:
            self.exit = 128 + signal.SIGKILL

    def exceed(self, limit: str) -> None:
        self.exceeded = self.exceeded or limit

    def wait(self, started: float) -> None:
        next_sample = started + SAMPLE_EVERY
        while self.reap() and self.exit is None and not self.exceeded:
            now = time.monotonic()
            if now - started > self.limits.seconds:
                self.exceed("time")
            elif now > next_sample:
                if sum(descendants().values()) > self.limits.processes:
                    self.exceed("processes")
                if not self.within_disk():
                    self.exceed("disk")
                # A large tree is sampled less often, to leave the command its CPU.
                next_sample = now + max(SAMPLE_EVERY, 5 * (time.monotonic() - now))
            self.read(TICK)

    def within_disk(self) -> bool:
        size, entries = self.before
        return folders.within(size + self.limits.disk, entries + self.limits.entries)

    def read(self, timeout: float) -> bool:
        ready, _, _ = select.select(list(self.pipes), [], [], timeout)
        for fd in ready:
            data, kept = os.read(fd, 1 << 16), self.pipes[fd]
            kept += data
            if len(kept) > self.limits.output:
                del kept[self.limits.output :]
                self.exceed("output")
            if not data:
                os.close(fd)
                del self.pipes[fd]
        return bool(ready)

    def reap(self) -> bool:
        """Collect the children that have ended, and say whether any is left."""
        while True:
            try:
                pid, status = os.waitpid(-1, os.WNOHANG)
            except ChildProcessError:
                return False
            if pid == 0:
                return True
            if pid == self.pid and self.exit is None:
                code = os.waitstatus_to_exitcode(status)
                self.exit = code if code >= 0 else 128 - code

    def kill_all(self) -> None:
        # Orphans come to this process, so having no child means that none is left.
        while self.reap():
            for pid in descendants():
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
            time.sleep(TICK / 5)
