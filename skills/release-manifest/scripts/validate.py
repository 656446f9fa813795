"""Validate a release manifest, and hold it against the built archives.

Usage: python3 validate.py MANIFEST [DIST]

Exit 0 prints a JSON report. Exit 7 lists the faults on stderr. Exit 2 is wrong usage.

Starting Python is most of a small run, so a module is imported where it is needed.
"""

from __future__ import annotations

import gc
import io
import os
import sys
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import IO

EXIT_USAGE = 2
EXIT_FAULT = 7
MAX_TEXT = 16 << 20  # of a manifest, or of the headers of a metadata file
MAX_MEMBERS = 250_000
MAX_RATIO = 100  # of an sdist's inflated size to its own, once past MIN_INFLATED
MIN_INFLATED = 2 << 30
BUFFER = 1 << 20
MAX_THREADS = 4
# csv and zipfile import these for features that a run seldom uses.
SELDOM_USED = ("bz2", "contextlib", "functools", "lzma", "pathlib", "re", "shutil", "warnings")


class StandIn(ModuleType):
    """Takes the place of a module, and imports it when it is first used."""

    def __getattr__(self, name: str) -> object:
        self.step_aside()
        return getattr(__import__(self.__name__), name)

    def step_aside(self) -> None:
        """Let the next import find the real module."""
        if sys.modules.get(self.__name__) is self:
            del sys.modules[self.__name__]


def import_readers() -> None:
    """Import csv and zipfile, whose own imports would take longer than all the rest."""
    stand_ins = {name: StandIn(name) for name in SELDOM_USED if name not in sys.modules}
    sys.modules.update(stand_ins)
    import csv  # noqa: F401
    import zipfile  # noqa: F401

    for stand_in in stand_ins.values():
        stand_in.step_aside()


class Fault(Exception):
    """Something is wrong with the manifest or with an archive."""


class Row:
    """A package that the manifest lists."""

    def __init__(self, where: str, package: str, version: str) -> None:
        self.where = where
        self.package = package
        self.version = version


class Archive:
    """A wheel or sdist: what it says of itself, or why it could not be read."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.name = os.path.basename(path)
        self.package = ""
        self.version = ""
        self.sha256 = ""
        self.fault = "it was not read"


def name_key(name: str) -> str:
    """Return a package's name in the form in which PEP 503 compares it."""
    words = name.lower().replace("_", "-").replace(".", "-")
    while "--" in words:
        words = words.replace("--", "-")
    return words


def same_version(a: str, b: str) -> bool:
    """Report whether two versions are equal under PEP 440."""
    return a == b or version_key(a) == version_key(b)


def version_key(version: str) -> object:
    """Return a value that all spellings of one version share."""
    import re

    match = re.fullmatch(
        r"v?(?:(\d+)!)?(\d+(?:\.\d+)*)"
        r"(?:[-_.]?(alpha|a|beta|b|preview|pre|c|rc)[-_.]?(\d*))?"
        r"(?:-(\d+)|[-_.]?(?:post|rev|r)[-_.]?(\d*))?"
        r"(?:[-_.]?dev[-_.]?(\d*))?"
        r"(?:\+([a-z0-9]+(?:[-_.][a-z0-9]+)*))?",
        version.lower(),
        re.ASCII,
    )
    if not match:
        return version
    epoch, release, phase, pre, bare_post, post, dev, local = match.groups()

    def number(digits: str | None) -> str | None:
        return None if digits is None else digits.lstrip("0")

    parts = ".".join(part.lstrip("0") for part in release.split(".")).rstrip(".")
    phase = phase and (phase[0] if phase[0] in "ab" else "rc")
    labels = [number(x) if x.isdigit() else x for x in re.findall("[a-z0-9]+", local or "")]
    numbers = [number(x) for x in (epoch or "0", pre, bare_post or post, dev)]
    return parts, phase, numbers, labels


def read_text(path: str) -> str:
    """Read a file in whichever encoding an editor or a spreadsheet saved it."""
    try:
        with open(path, "rb") as file:
            data = file.read(MAX_TEXT + 1)
    except OSError as error:
        raise Fault(f"{path}: cannot read the manifest: {error.strerror}") from None
    if len(data) > MAX_TEXT:
        raise Fault(f"{path}: the manifest is larger than {MAX_TEXT >> 20} MiB")
    if data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        return data.decode("utf-16", "replace")
    try:
        return data.decode().lstrip("\ufeff")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def read_manifest(path: str, faults: list[str]) -> list[Row]:
    """Return the manifest's rows, and add their faults to faults."""
    import csv

    text, name = read_text(path), os.path.basename(path)
    for delimiter in ",;\t":
        reader = csv.reader(
            io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True
        )
        header: list[str] = []
        rows: list[Row] = []
        try:
            for record in reader:
                cells = [cell.strip() for cell in record]
                if not header:
                    header = as_header(cells, f"{name}: line {reader.line_num}")
                elif any(cells):
                    fields = dict(zip(header, cells))
                    where = f"{name}: row {len(rows) + 1} (line {reader.line_num})"
                    rows.append(Row(where, fields.get("package", ""), fields.get("version", "")))
        except csv.Error as error:
            raise Fault(f"{name}: line {reader.line_num}: {error}") from None
        if rows:
            faults += row_faults(rows)
            return rows
        if header:
            raise Fault(f"{name}: the manifest lists no package")
    raise Fault(f"{name}: no header with the columns package and version")


def as_header(cells: list[str], where: str) -> list[str]:
    """Return the columns' names if cells is the header, and nothing if it is not."""
    names = [cell.lower() for cell in cells]
    counts = {names.count("package"), names.count("version")}
    if 0 in counts:
        return []
    if counts != {1}:
        raise Fault(f"{where}: the header has package or version twice")
    return names


def row_faults(rows: list[Row]) -> list[str]:
    """Require both fields in each row, and each package once."""
    faults = []
    first: dict[str, int] = {}
    for number, row in enumerate(rows, 1):
        if not row.package:
            faults.append(f"{row.where}: package is missing")
        elif (earlier := first.setdefault(name_key(row.package), number)) != number:
            faults.append(f"{row.where}: duplicate package {row.package}, also in row {earlier}")
        if not row.version:
            faults.append(f"{row.where}: version is missing for {row.package or 'this row'}")
    return faults


def read_identity(file: IO[bytes]) -> tuple[str, str]:
    """Return Name and Version from a metadata file, reading only its headers."""
    fields: dict[bytes, bytes] = {}
    key = b""
    left = MAX_TEXT
    while (line := file.readline(left + 1)).strip(b"\r\n"):
        left -= len(line)
        if left < 0:
            raise Fault(f"its metadata is larger than {MAX_TEXT >> 20} MiB")
        if line[:1] in b" \t":
            if key in fields and not fields[key]:
                fields[key] = line.strip()
            continue
        key, colon, value = line.partition(b":")
        if not colon:
            break
        key = key.lower()
        if key in (b"name", b"version"):
            if fields.setdefault(key, value.strip()) != value.strip():
                raise Fault(f"its metadata has two values for {key.decode().title()}")
    for key in (b"name", b"version"):
        if not fields.get(key):
            raise Fault(f"its metadata has no {key.decode().title()}")
    return fields[b"name"].decode(errors="replace"), fields[b"version"].decode(errors="replace")


def read_wheel(file: IO[bytes], name: str) -> tuple[str, str]:
    """Return the identity in a wheel's own METADATA, not in a vendored package's."""
    import zipfile

    with zipfile.ZipFile(file) as wheel:
        found = [
            member
            for member in wheel.namelist()
            if member.lower().endswith(".dist-info/metadata") and member.count("/") == 1
        ]
        if len(found) > 1:
            package = name_key(name.split("-")[0])
            found = [m for m in found if name_key(m.rsplit("-", 2)[0]) == package] or found
        if len(found) != 1:
            raise Fault(f"expected one .dist-info/METADATA, found {len(found)}")
        with wheel.open(found[0]) as metadata:
            return read_identity(metadata)


def read_sdist(file: IO[bytes]) -> tuple[str, str]:
    """Return the identity in the PKG-INFO of an sdist's top folder, and stop there."""
    import gzip
    import tarfile

    class Bounded(gzip.GzipFile):
        def read(self, size: int | None = -1) -> bytes:
            # tarfile reads a long name or a pax header whole, however large it claims to be.
            if size is None or not 0 <= size <= MAX_TEXT:
                raise Fault(f"a tar header is larger than {MAX_TEXT >> 20} MiB")
            return super().read(size)

    limit = max(MIN_INFLATED, MAX_RATIO * os.fstat(file.fileno()).st_size)
    with Bounded(fileobj=file) as stream, tarfile.TarFile(fileobj=stream) as sdist:
        for count, member in enumerate(sdist):
            parts = [part for part in member.name.split("/") if part not in ("", ".")]
            if parts[1:] == ["PKG-INFO"] and member.isfile():
                if metadata := sdist.extractfile(member):
                    return read_identity(metadata)
            if count >= MAX_MEMBERS or member.offset_data + member.size > limit:
                raise Fault(f"no PKG-INFO within {MAX_MEMBERS} members and {limit >> 20} MiB")
    raise Fault("no PKG-INFO in its top folder")


def read_archive(archive: Archive, buffer: memoryview) -> None:
    """Fill in an archive's checksum and identity, from one open file."""
    import hashlib

    try:
        if not os.path.isfile(archive.path):
            raise Fault("it is not a regular file")
        with open(archive.path, "rb") as file:
            if archive.name.endswith(".whl"):
                archive.package, archive.version = read_wheel(file, archive.name)
            else:
                archive.package, archive.version = read_sdist(file)
            file.seek(0)
            digest = hashlib.sha256()
            while size := file.readinto(buffer):
                digest.update(buffer[:size])
        archive.sha256, archive.fault = digest.hexdigest(), ""
    except Fault as fault:
        archive.fault = str(fault)
    except Exception as error:  # on damage, zipfile and tarfile raise a dozen kinds
        archive.fault = f"cannot read the archive: {str(error) or type(error).__name__}"


def read_archives(archives: list[Archive]) -> None:
    """Read every archive: in threads if they are large, as hashing frees the GIL."""
    pending = iter(archives)
    size = sum(os.path.getsize(a.path) for a in archives if os.path.isfile(a.path))

    def work() -> None:
        buffer = memoryview(bytearray(min(BUFFER, size + 1)))
        for archive in pending:
            read_archive(archive, buffer)

    threads = []
    if size > max(8, len(archives)) * BUFFER:
        import threading

        threading.stack_size(BUFFER)
        for _ in range(min(MAX_THREADS, os.cpu_count() or 1, len(archives)) - 1):
            thread = threading.Thread(target=work, daemon=True)
            try:
                thread.start()
            except RuntimeError:  # a sandbox may cap threads
                break
            threads.append(thread)
    work()
    for thread in threads:
        thread.join()


def read_dist(dist: str, faults: list[str]) -> list[Archive]:
    """Return the readable archives under dist, each name once."""

    def refuse(error: OSError) -> None:
        raise Fault(f"{error.filename}: cannot read the folder: {error.strerror}")

    archives = [
        Archive(os.path.join(folder, name))
        for folder, _, names in os.walk(dist, onerror=refuse)
        for name in names
        if name.endswith((".whl", ".tar.gz"))
    ]
    if not archives:
        raise Fault(f"{dist}: no wheel or sdist found")
    archives.sort(key=lambda archive: (archive.name, archive.path))
    read_archives(archives)
    unique: dict[str, Archive] = {}
    for archive in archives:
        if archive.fault:
            faults.append(f"{archive.name}: {archive.fault}")
        elif unique.setdefault(archive.name, archive).sha256 != archive.sha256:
            faults.append(f"{archive.name}: two files have this name, and their bytes differ")
    return list(unique.values())


def compare(rows: list[Row], archives: list[Archive], all_read: bool) -> list[str]:
    """Return each disagreement between the manifest and the archives."""
    faults = []
    listed = {name_key(row.package): row for row in reversed(rows) if row.package}
    for archive in archives:
        row = listed.get(name_key(archive.package))
        if row is None:
            faults.append(f"{archive.name}: package {archive.package} is not in the manifest")
        elif row.version and not same_version(row.version, archive.version):
            faults.append(
                f"{row.where}: {row.package} is {row.version} here, "
                f"but {archive.version} in {archive.name}"
            )
    built = {name_key(archive.package) for archive in archives}
    for key, row in reversed(listed.items()):
        if all_read and key not in built:
            faults.append(f"{row.where}: no wheel or sdist of {row.package} was found")
    return faults


def quote(text: str) -> str:
    """Return text as a JSON string in ASCII, whatever the locale is."""
    if text.isascii() and text.isprintable() and '"' not in text and "\\" not in text:
        return f'"{text}"'
    import json

    return json.dumps(text)


def report(rows: list[Row], archives: list[Archive]) -> str:
    """Return the report. Where there are archives, it says what they say."""
    found = {name_key(archive.package): archive for archive in archives}
    sources = (found.get(name_key(row.package)) or row for row in rows)
    packages = ", ".join(
        f'{{"package": {quote(s.package)}, "version": {quote(s.version)}}}' for s in sources
    )
    fields = f'"rows": {len(rows)}, "valid": true, "packages": [{packages}]'
    if archives:
        files = ", ".join(f'{{"name": {quote(a.name)}, "sha256": "{a.sha256}"}}' for a in archives)
        fields += f', "files": [{files}]'
    return f"{{{fields}}}"


def main(args: list[str]) -> int:
    """Validate, print, and return the exit code."""
    if len(args) not in (1, 2) or args[0] in ("-h", "--help"):
        print("usage: python3 validate.py MANIFEST [DIST]", file=sys.stderr)
        return EXIT_USAGE
    faults: list[str] = []
    archives: list[Archive] = []
    try:
        rows = read_manifest(args[0], faults)
        if len(args) == 2:
            before = len(faults)
            archives = read_dist(args[1], faults)
            faults += compare(rows, archives, all_read=len(faults) == before)
    except Fault as fault:
        faults.append(str(fault))
    for line in faults:
        print("".join(c if c.isprintable() else "?" for c in line[:500]), file=sys.stderr)
    if faults:
        return EXIT_FAULT
    print(report(rows, archives))
    return 0


if __name__ == "__main__":
    gc.set_threshold(100_000)  # a wheel's directory is many objects, and no garbage
    import_readers()
    code = main(sys.argv[1:])
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(code)  # taking the interpreter apart would serve nothing
