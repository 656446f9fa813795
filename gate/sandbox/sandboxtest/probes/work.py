"""Do what ordinary helpers do. The argument is a read-only folder."""

from __future__ import annotations

import asyncio
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from calls import expect, try_all

SOURCE = Path(sys.argv[1], "tool.sh")


def run(*argv: str) -> str:
    done = subprocess.run(argv, capture_output=True, text=True, check=False)
    expect((done.returncode, done.stderr), (0, ""))
    return done.stdout.strip()


def same_metadata(copy: str) -> None:
    got, want = os.stat(copy), SOURCE.stat()
    expect((got.st_mode, int(got.st_mtime)), (want.st_mode, int(want.st_mtime)))


def copy2() -> None:
    shutil.copy2(SOURCE, "copy2.sh")
    same_metadata("copy2.sh")


def copytree() -> None:
    shutil.copytree(SOURCE.parent, "tree")
    same_metadata("tree/tool.sh")
    shutil.rmtree("tree")


def chmod() -> None:
    script = "echo '#!/bin/sh\necho ran' >own.sh && chmod +x own.sh && ./own.sh"
    expect(run("sh", "-c", script), "ran")


def touch() -> None:
    run("touch", "touched")
    run("touch", "-d", "@86400", "touched")
    expect(os.stat("touched").st_mtime, 86400)


def tar() -> None:
    os.mkdir("untarred")
    run("tar", "-czf", "a.tar.gz", "-C", str(SOURCE.parent), SOURCE.name)
    run("tar", "-xzpf", "a.tar.gz", "-C", "untarred", "--no-same-owner")
    same_metadata("untarred/tool.sh")


def tar_module() -> None:
    with tarfile.open("b.tar", "w") as archive:
        archive.add(SOURCE, "member.sh")
    with tarfile.open("b.tar") as archive:
        archive.extract("member.sh", "extracted")
    same_metadata("extracted/member.sh")


def temporary() -> None:
    with tempfile.TemporaryDirectory() as folder, tempfile.TemporaryFile() as file:
        expect(os.path.dirname(folder), os.environ["TMPDIR"])
        file.write(b"x")
        Path(folder, "a").write_text("moved")
        os.rename(Path(folder, "a"), "moved")
        os.link("moved", Path(folder, "b"))
        expect(Path(folder, "b").read_text(), "moved")


def kill(sig: int, group: bool) -> None:
    with subprocess.Popen(["sleep", "10"], start_new_session=group) as child:
        (os.killpg if group else os.kill)(child.pid, sig)
        expect(child.wait(), -sig)


async def pipe() -> None:
    child = await asyncio.create_subprocess_exec("cat", stdin=-1, stdout=-1)
    expect((await child.communicate(b"echo"))[0], b"echo")
    expect(await asyncio.to_thread(abs, -1), 1)


def threads() -> None:
    with ThreadPoolExecutor(4) as pool:
        expect(sum(pool.map(abs, range(10))), 45)


def venv() -> None:
    run(sys.executable, "-m", "venv", "--without-pip", "env")
    prefix = run("env/bin/python", "-c", "import sys; print(sys.prefix)")
    expect(prefix, os.path.abspath("env"))


def devices() -> None:
    script = "echo x >/dev/null; head -qc 4 /dev/zero /dev/urandom | wc -c >/dev/stdout"
    expect(run("sh", "-c", script), "8")


if __name__ == "__main__":
    try_all(
        {
            "copy2": copy2,
            "copytree": copytree,
            "chmod +x": chmod,
            "touch": touch,
            "tar": tar,
            "tarfile": tar_module,
            "tempfile": temporary,
            "home": lambda: (Path.home() / ".cache" / "helper").mkdir(parents=True),
            "kill": lambda: kill(signal.SIGKILL, group=False),
            "terminate a group": lambda: kill(signal.SIGTERM, group=True),
            "asyncio": lambda: asyncio.run(pipe()),
            "threads": threads,
            "venv": venv,
            "devices": devices,
        }
    )
