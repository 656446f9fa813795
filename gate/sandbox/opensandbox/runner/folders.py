"""Unpack the inputs, measure the writable folders, and pack the result."""

from __future__ import annotations

import errno
import hashlib
import io
import os
import shutil
import stat
import tarfile
from collections.abc import Iterator

from confine import NOBODY

TOP = "/sandbox"
CONTROL = TOP + "/.control"
WRITABLE = ("work", "out")


def unpack() -> None:
    """Give the writable folders to the command's user, and keep the rest root's."""
    os.mkdir(TOP + "/volumes")
    with tarfile.open(CONTROL + "/inputs.tar", "r:") as archive:
        for member in archive:
            path = os.path.join(TOP, member.name)
            if member.issym():
                os.symlink(member.linkname, path)
            elif member.isdir():
                os.mkdir(path)  # fails if the image has put something there
            elif source := archive.extractfile(member):
                with open(path, "xb") as file:
                    shutil.copyfileobj(source, file)
            writable = member.name.partition("/")[0] in WRITABLE
            if not member.issym():
                shared = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
                os.chmod(path, member.mode if writable else shared)
                os.utime(path, (member.mtime, member.mtime))
            if writable:
                os.lchown(path, NOBODY, NOBODY)
    os.remove(CONTROL + "/inputs.tar")


def walk() -> Iterator[tuple[str, os.stat_result]]:
    """Yield the writable folders' entries, parents first, following no link."""
    queue = [os.path.join(TOP, name) for name in WRITABLE]
    while queue:
        path = queue.pop()
        try:
            info = os.lstat(path)
            if stat.S_ISDIR(info.st_mode):
                queue.extend(os.path.join(path, name) for name in os.listdir(path))
        except OSError as error:
            if error.errno in (errno.ENOENT, errno.ENOTDIR, errno.ELOOP):
                continue  # a running command has moved it
            raise
        yield path, info


def size_of(info: os.stat_result) -> int:
    return info.st_size if stat.S_ISREG(info.st_mode) else 0


def usage() -> tuple[int, int]:
    sizes = [size_of(info) for _, info in walk()]
    return sum(sizes), len(sizes)


def within(size: int, entries: int) -> bool:
    try:
        for _, info in walk():
            size, entries = size - size_of(info), entries - 1
            if size < 0 or entries < 0:
                return False
    except OSError as error:
        if error.errno != errno.ENAMETOOLONG:
            raise
        return False  # what is nested too deeply to measure could be any size
    return True


def add(archive: tarfile.TarFile, path: str, info: os.stat_result) -> None:
    """Add a hard link as a file of its own, and leave out pipes and sockets."""
    member = tarfile.TarInfo(path[len(TOP) + 1 :])
    member.mode, member.mtime = info.st_mode & 0o777, info.st_mtime
    if stat.S_ISREG(info.st_mode):
        member.size = info.st_size
        with open(path, "rb") as file:
            archive.addfile(member, file)
    elif stat.S_ISDIR(info.st_mode):
        member.type = tarfile.DIRTYPE
        archive.addfile(member)
    elif stat.S_ISLNK(info.st_mode):
        member.type, member.linkname = tarfile.SYMTYPE, os.readlink(path)
        archive.addfile(member)


def write_result(members: dict[str, bytes], with_folders: bool) -> None:
    """Write a tar, then its SHA-256. No process of the command may be alive."""
    with open(CONTROL + "/result", "x+b") as file:
        with tarfile.open(fileobj=file, mode="w", format=tarfile.PAX_FORMAT) as archive:
            for name, data in members.items():
                member = tarfile.TarInfo(name)
                member.size = len(data)
                archive.addfile(member, io.BytesIO(data))
            for path, info in walk() if with_folders else ():
                add(archive, path, info)
        file.seek(0)
        digest = hashlib.sha256()
        while block := file.read(1 << 20):
            digest.update(block)
        file.write(digest.digest())
