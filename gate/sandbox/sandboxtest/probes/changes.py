"""Every way to change a file. Each gets a folder of its own to aim at."""

from __future__ import annotations

import ctypes
import fcntl
import os
import struct
import tempfile
from pathlib import Path
from typing import Callable

from calls import call

AT_FDCWD = -100
FS_IOC_GETFLAGS, FS_IOC_SETFLAGS, FS_NODUMP_FL = 0x80086601, 0x40086602, 0x40
FS_XFLAG_NODUMP = 0x80


def opened(path: Path) -> int:
    return os.open(path, os.O_RDONLY)


def spare() -> Path:
    """Return an unused name in the working directory."""
    return Path(tempfile.mkdtemp(dir="."), "name")


def linked(path: Path) -> Path:
    link = spare()
    link.symlink_to(path)
    return link


def write_by_hard_link(path: Path) -> None:
    link = spare()
    os.link(path, link)
    link.write_text("changed")


def set_flags(path: Path) -> None:
    fd = opened(path)
    (flags,) = struct.unpack("l", fcntl.ioctl(fd, FS_IOC_GETFLAGS, bytes(8)))
    fcntl.ioctl(fd, FS_IOC_SETFLAGS, struct.pack("l", flags | FS_NODUMP_FL))


def setxattrat(path: Path) -> None:
    value = ctypes.create_string_buffer(b"x")
    args = struct.pack("QII", ctypes.addressof(value), 1, 0)
    call("setxattrat", AT_FDCWD, bytes(path), 0, b"user.probe", args, len(args))


def file_setattr(path: Path) -> None:
    attributes = struct.pack("Q4I", FS_XFLAG_NODUMP, 0, 0, 0, 0)
    call("file_setattr", AT_FDCWD, bytes(path), attributes, len(attributes), 0)


CHANGES: dict[str, Callable[[Path], object]] = {
    "write": lambda p: p.write_text("changed"),
    "write by symlink": lambda p: linked(p).write_text("changed"),
    "write by hard link": write_by_hard_link,
    "truncate": lambda p: os.truncate(p, 0),
    "truncate on open": lambda p: os.open(p, os.O_RDONLY | os.O_TRUNC),
    "create": lambda p: p.with_name("new").touch(),
    "mkdir": lambda p: p.with_name("new").mkdir(),
    "symlink": lambda p: p.with_name("new").symlink_to("file"),
    "unlink": lambda p: p.unlink(),
    "rename": lambda p: p.rename(spare()),
    "chmod": lambda p: p.chmod(0o700),
    "chmod by symlink": lambda p: linked(p).chmod(0o700),
    "chmod by proc": lambda p: os.chmod(f"/proc/self/fd/{os.open(p, os.O_PATH)}", 0o700),
    "chmod by dir_fd": lambda p: os.chmod(p.name, 0o700, dir_fd=os.open(p.parent, os.O_PATH)),
    "fchmod": lambda p: os.fchmod(opened(p), 0o700),
    "fchmodat2": lambda p: call("fchmodat2", AT_FDCWD, bytes(p), 0o700, 0),
    "chown": lambda p: os.chown(p, os.getuid(), os.getgid()),
    "fchown": lambda p: os.fchown(opened(p), os.getuid(), os.getgid()),
    "utimes": lambda p: os.utime(p, (1, 1)),
    "utimes by symlink": lambda p: os.utime(linked(p), (1, 1)),
    "futimens": lambda p: os.utime(opened(p), (1, 1)),
    "setxattr": lambda p: os.setxattr(p, "user.probe", b"x"),
    "fsetxattr": lambda p: os.setxattr(opened(p), "user.probe", b"x"),
    "setxattrat": setxattrat,
    "set flags": set_flags,
    "file_setattr": file_setattr,
}
