"""Unpacks an sdist, makes an environment of fetched wheels, and has build_hooks.py build in it."""

from __future__ import annotations

import configparser
import importlib
import json
import os
import platform
import subprocess
import sys
import tarfile
import venv
import zipfile
from pathlib import Path
from typing import Any

from fetch import find_pip

LOG_TAIL = 256 << 10
# These make a tool give up at once, where it would retry a download for minutes.
OFFLINE = {"CARGO_NET_OFFLINE": "true", "PIP_NO_INDEX": "1", "npm_config_offline": "true"}


def write_program(path: Path, data: bytes) -> None:
    path.unlink(missing_ok=True)
    path.write_bytes(data)
    path.chmod(0o755)


def install(wheel: Path, prefix: Path) -> None:
    version = "python{}.{}".format(*sys.version_info)
    site = prefix / "lib" / version / "site-packages"
    headers = prefix / "include" / "site" / version / wheel.name.split("-")[0]
    places = {"scripts": prefix / "bin", "data": prefix, "headers": headers}
    shebang = b"#!" + bytes(prefix / "bin" / "python") + b"\n"
    points = configparser.ConfigParser(delimiters="=", interpolation=None, strict=False)
    points.optionxform = str  # type: ignore[assignment, method-assign]
    with zipfile.ZipFile(wheel) as archive:
        for member in archive.infolist():
            if member.is_dir():
                continue
            parts, kind = member.filename.split("/"), ""
            if parts[0].endswith(".data") and len(parts) > 2:
                parts, kind = parts[2:], parts[1]
            path, data = places.get(kind, site).joinpath(*parts), archive.read(member)
            path.parent.mkdir(parents=True, exist_ok=True)
            if kind == "scripts" and data.startswith(b"#!python"):
                data = shebang + data.partition(b"\n")[2]
            if kind == "scripts" or member.external_attr >> 16 & 0o111:
                write_program(path, data)
            else:
                path.write_bytes(data)
            if parts[0].endswith(".dist-info") and parts[1:] == ["entry_points.txt"]:
                points.read_string("\n".join(map(str.strip, data.decode().splitlines())))
    for group in filter(points.has_section, ("console_scripts", "gui_scripts")):
        for name, target in points.items(group):
            module, _, function = map(str.strip, target.partition("[")[0].partition(":"))
            code = f"import sys\nfrom {module} import {function.partition('.')[0]}\n"
            code += f"if __name__ == '__main__':\n    sys.exit({function}())\n"
            write_program(prefix / "bin" / name, shebang + code.encode())


def unsupported_python(requires_python: str) -> str:
    """Returns this Python's version if the project excludes it."""
    if not requires_python or not find_pip(""):
        return ""
    specifiers = importlib.import_module("pip._vendor.packaging.specifiers")
    version = platform.python_version().rstrip("+")
    try:
        admitted = specifiers.SpecifierSet(requires_python).contains(version, prereleases=True)
    except ValueError:
        return ""
    return "" if admitted else version


def build(request: dict[str, Any]) -> dict[str, Any]:
    work = Path.cwd()
    prefix, log, result = work / "env", work / "build.log", work / "result.json"
    venv.create(prefix, symlinks=True)
    for wheel in sorted(Path(request["wheels"]).glob("*.whl")):
        install(wheel, prefix)
    source = work / "sdist" / request["root"]
    try:
        with tarfile.open(request["sdist"]) as archive:
            archive.extraction_filter = getattr(tarfile, "data_filter", None)
            archive.extractall(work / "sdist")
    except (tarfile.TarError, KeyError) as error:
        return {"error": f"it cannot be unpacked: {error}", "certain": True}

    path = os.pathsep.join([str(prefix / "bin"), os.environ["PATH"]])
    hooks = str(Path(__file__).with_name("build_hooks.py"))
    with log.open("w+b") as output:
        code = subprocess.run(
            [str(prefix / "bin" / "python"), "-I", "-B", "-u", hooks, str(result)],
            input=json.dumps(request).encode(),
            cwd=source,
            env={**os.environ, **OFFLINE, "PATH": path, "VIRTUAL_ENV": str(prefix)},
            stdout=output,
            stderr=output,
        ).returncode
        output.seek(max(0, output.seek(0, os.SEEK_END) - LOG_TAIL))
        printed = output.read(LOG_TAIL).decode(errors="replace")
    try:
        answer = dict(json.loads(result.read_bytes()))
    except (OSError, ValueError, TypeError):
        answer = {"error": f"the build backend ended with status {code} and no result"}
    if "error" in answer:
        answer["python"] = unsupported_python(request["requires_python"])
        answer["error"] = str(answer["error"]).replace(f"{source}/", "")
    answer["log"] = printed.replace(f"{source}/", "")
    return answer


if __name__ == "__main__":
    print(json.dumps(build(json.load(sys.stdin))))
