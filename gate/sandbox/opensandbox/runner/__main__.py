"""Supervise one command inside an OpenSandbox sandbox, and write its result.

This runs as root, from a zip file that also holds the job. It needs Python 3.9
and only the standard library.
"""

from __future__ import annotations

import base64
import json
import os
import re
import shutil
import socket
import sys
import zipfile
from typing import Any

import folders
from confine import Command, adopt_orphans
from watch import Limits, Watch, memory_cap

SYSTEM_PATH = [b"/usr/local/bin", b"/usr/bin", b"/bin"]
INTERPRETERS = {
    rb"(python|pypy)[0-9.tdm]*": ("Python ", rb"\d+\.\d+[0-9.abrc+]{0,20}"),
    rb"node|nodejs": ("Node.js v", rb"\d+\.\d+\.\d+"),
    rb"bash": ("bash ", rb"\d+\.\d+"),
}


def reaches(address: str, port: int) -> bool:
    """Say whether the server can be reached, which deny-all must prevent."""
    try:
        socket.create_connection((address, port), timeout=0.5).close()
    except OSError:
        return False
    return True


def search_path() -> bytes:
    """Keep the image's own folders, such as a venv's, ahead of the usual ones."""
    image = os.environb.get(b"PATH", b"").split(b":")
    own = [d for d in image if d.startswith(b"/") and d not in SYSTEM_PATH]
    return b":".join(own + SYSTEM_PATH)


def interpreter(command: Command) -> str:
    """Ask the image's interpreter for its version, confined like the command."""
    if os.path.realpath(command.program).startswith(os.fsencode(folders.TOP + "/")):
        return ""
    for name, (label, pattern) in INTERPRETERS.items():
        if re.fullmatch(name, os.path.basename(command.program)):
            ask = Command(command.program, [command.program, b"--version"], {}, b"/", False)
            watch = Watch(Limits(seconds=10, output=4096, processes=64, disk=1 << 20, entries=99))
            watch.run(ask, os.devnull)
            found = re.search(pattern, bytes(watch.stdout))
            return label + found.group().decode() if found else ""
    return ""


def run(job: dict[str, Any]) -> tuple[dict[str, object], bytes, bytes]:
    if job["server"] and reaches(*job["server"]):
        return {"refused": "network"}, b"", b""
    folders.unpack()
    argv = [base64.b64decode(word) for word in job["argv"]]
    env = {b"PATH": search_path()}
    for entry in job["env"]:
        name, _, value = base64.b64decode(entry).partition(b"=")
        env[name] = value
    cwd = base64.b64decode(job["dir"])
    program = (
        os.path.join(cwd, argv[0])
        if b"/" in argv[0]
        else shutil.which(argv[0], path=os.fsdecode(search_path()))
    )
    if program is None:
        return {"refused": "program"}, b"", b""
    command = Command(program, argv, env, cwd, job["network"])
    version = interpreter(command)
    watch = Watch(Limits(*(job[name] for name in Limits._fields)))
    watch.run(command, folders.CONTROL + "/stdin")
    report: dict[str, object] = {
        "exit": watch.exit,
        "exceeded": watch.exceeded,
        "seconds": watch.seconds,
        "interpreter": version,
        "memory_capped": 0 < memory_cap() <= job["memory"],
        "folders": watch.fits,
    }
    return report, bytes(watch.stdout), bytes(watch.stderr)


def main() -> None:
    if os.geteuid() != 0:
        sys.exit("the image's user must be root, so that the command can be given another user")
    os.umask(0o022)
    os.chmod(folders.TOP, 0o755)
    os.chmod(folders.CONTROL, 0o700)
    adopt_orphans()
    with zipfile.ZipFile(sys.argv[0]) as bundle:
        job = json.loads(bundle.read("job.json"))
    report, stdout, stderr = run(job)
    members = {"report": json.dumps(report).encode(), "stdout": stdout, "stderr": stderr}
    folders.write_result(members, with_folders=bool(report.get("folders")))


if __name__ == "__main__":
    main()
