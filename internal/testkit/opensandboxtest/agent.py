"""The first process of a test sandbox: its init, its execd and its OOM killer.

The plan comes on standard input, and the sandbox ends when that closes. Each
connection to descriptor 3 is one request: a line of JSON, then any data.
"""

from __future__ import annotations

import contextlib
import grp
import io
import json
import os
import pwd
import re
import select
import signal
import socket
import subprocess
import sys
import threading
from typing import Any

Fields = dict[str, Any]

ENV = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "HOSTNAME": "sandbox",
    "EXECD_ENVS": "/opt/opensandbox/.env",
}


def put(path: str, data: bytes, mode: int = 0o644) -> None:
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as f:
        f.write(data)


def expand(path: str, env: dict[str, str]) -> str:
    """Replace variables and ~, as execd does in every path that it is given."""

    def value(match: re.Match[str]) -> str:
        name = match[1] or match[2]
        if name not in env:
            raise ValueError(f"the path names ${name}, which is not set")
        return env[name]

    path = re.sub(r"\$(?:\{([A-Za-z_]\w*)\}|([A-Za-z_]\w*))", value, path)
    return re.sub(r"^~(?=/|$)", env["HOME"], path)


def permit(path: str, args: Fields) -> None:
    if args["mode"]:
        os.chmod(path, int(str(args["mode"]), 8) & 0o777)
    uid = pwd.getpwnam(args["owner"]).pw_uid if args["owner"] else -1
    gid = grp.getgrnam(args["group"]).gr_gid if args["group"] else -1
    os.chown(path, uid, gid)


def tell(conn: socket.socket, data: bytes = b"", **fields: object) -> None:
    with contextlib.suppress(OSError):  # work goes on when nobody listens
        conn.sendall(json.dumps({"size": len(data), **fields}).encode() + b"\n")
        conn.sendall(data)


def identity(args: Fields) -> Fields:
    uid, gid = args["uid"], args["gid"]
    if uid is None:
        return {}
    if gid is None:
        gid = next((u.pw_gid for u in pwd.getpwall() if u.pw_uid == uid), 0)
    return {"user": uid, "group": gid}


def run(conn: socket.socket, args: Fields) -> None:
    env = {**ENV, **(args["envs"] or {})}
    cwd = expand(args["cwd"], env) or "/"
    if not os.path.isdir(cwd):
        raise ValueError(f"the working directory {cwd} does not exist")
    # Output goes to files, so nothing waits for a descendant that holds them.
    stem = "/tmp/" + os.urandom(16).hex()
    with open(stem + ".stdout", "wb") as out, open(stem + ".stderr", "wb") as err:
        tell(conn)
        try:
            child = subprocess.Popen(
                ["bash", "-c", args["command"]],
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=err,
                cwd=cwd,
                env=env,
                start_new_session=True,
                **identity(args),
            )
        except (OSError, ValueError) as e:
            tell(conn, failure=f"fork/exec /usr/bin/bash: {e}")
            return
    with io.FileIO(stem + ".stdout") as stdout, io.FileIO(stem + ".stderr") as stderr:
        status = wait(child, args["timeout"] / 1000 or None)
        relay(conn, "stdout", stdout.readall())
        relay(conn, "stderr", stderr.readall())
    if status < 0:
        tell(conn, signal=str(signal.strsignal(-status)).lower())
    else:
        tell(conn, exit=status)


def wait(child: subprocess.Popen[Any], seconds: float | None) -> int:
    """Wait for a command. A timeout kills its process group and nothing else."""
    with io.FileIO(os.pidfd_open(child.pid)) as ended:
        if not select.select([ended], [], [], seconds)[0]:
            os.killpg(child.pid, signal.SIGKILL)
    return child.wait()


def relay(conn: socket.socket, stream: str, output: bytes) -> None:
    """Send output by lines, losing how they ended and whatever is not UTF-8."""
    for line in output.splitlines():
        tell(conn, stream=stream, line=line.decode(errors="replace") or "\n")


def answer(conn: socket.socket, op: str, args: Fields, data: bytes) -> None:
    if op == "run":
        run(conn, args)
        return
    path = expand(args["path"], ENV)
    if op == "read":
        with open(path, "rb") as f:
            tell(conn, f.read())
        return
    if op == "write":
        put(path, data, 0o777)
    else:
        os.makedirs(path, exist_ok=True)
    permit(path, args)
    tell(conn)


def serve(conn: socket.socket) -> None:
    with conn, conn.makefile("rb") as reader:
        request = json.loads(reader.readline())
        try:
            answer(conn, request["op"], request["args"], reader.read(request["size"]))
        except (OSError, ValueError, KeyError) as e:
            tell(conn, error=str(e), missing=isinstance(e, FileNotFoundError))


def execd() -> None:
    listener = socket.socket(fileno=3)
    listener.setblocking(True)
    while True:
        threading.Thread(target=serve, args=(listener.accept()[0],)).start()


def memory_in_use(spared: tuple[int, ...]) -> dict[int, int]:
    used = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        with contextlib.suppress(OSError), open(f"/proc/{pid}/status", "rb") as f:
            sizes = re.findall(rb"Rss(?:Anon|Shmem):\s*(\d+)", f.read())
            if pid not in spared:
                used[pid] = 1024 * sum(map(int, sizes))
    return used


def show_kills(kills: int) -> None:
    put("/sys/fs/cgroup/memory.new", f"oom {kills}\noom_kill {kills}\n".encode())
    os.replace("/sys/fs/cgroup/memory.new", "/sys/fs/cgroup/memory.events")


def watch_memory(limit: int, execd_pid: int) -> None:
    """Stand in for a cgroup, which a test may not make, until the end."""
    kills, killed = 0, set[int]()
    while not select.select([sys.stdin], [], [], 0.02 if limit else None)[0]:
        used = memory_in_use((1, execd_pid, *killed))
        if sum(used.values()) > limit:
            largest = max(used, key=used.__getitem__)
            killed.add(largest)
            kills += 1
            show_kills(kills)
            with contextlib.suppress(ProcessLookupError):
                os.kill(largest, signal.SIGKILL)
    os._exit(0)


def furnish(memory: int) -> None:
    users = "root:x:0:0::/root:/bin/bash\nnobody:x:65534:65534::/nonexistent:/bin/false\n"
    put("/etc/passwd", users.encode())
    put("/etc/group", b"root:x:0:\nnogroup:x:65534:\n")
    put("/etc/hosts", b"127.0.0.1 localhost sandbox\n")
    put("/opt/opensandbox/.env", b"")
    put("/sys/fs/cgroup/memory.max", f"{memory or 'max'}\n".encode())
    show_kills(0)


def main() -> None:
    plan = json.loads(sys.stdin.readline())
    ENV.update(plan["env"] or {})
    os.umask(0o022)
    furnish(plan["memory"])
    execd_pid = os.fork()
    if execd_pid == 0:
        execd()
    os.close(3)
    threading.Thread(target=watch_memory, args=(plan["memory"], execd_pid)).start()
    print("ready", flush=True)
    while os.wait()[0] != execd_pid:
        pass
    os._exit(1)


if __name__ == "__main__":
    main()
