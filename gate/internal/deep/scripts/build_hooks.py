"""Calls a PEP 517 backend in the current folder, and writes what came of it to a file."""

from __future__ import annotations

import errno
import functools
import importlib
import json
import os
import socket
import sys
import traceback
from pathlib import Path
from typing import Any

SOURCE = Path.cwd()
RESULT = Path(sys.argv.pop())
NO_NETWORK = (errno.ENETUNREACH, errno.EHOSTUNREACH, errno.ECONNREFUSED, errno.EAFNOSUPPORT)
# Faults of the build's own code, whatever it printed before them.
CERTAIN = (FileNotFoundError, ModuleNotFoundError, SyntaxError, NameError)


def lacking(error: BaseException) -> str:
    """Says what this machine lacks, if that is what the exception means."""
    frames = traceback.extract_tb(error.__traceback__)
    raised_in = Path(frames[-1].filename).name if frames else ""
    if isinstance(error, ImportError):
        name = error.name or ""
        if (
            name == "pip"
            or name.startswith("_")
            and name in getattr(sys, "stdlib_module_names", ())
        ):
            return f"the module {name}"
        return "a system library" if "cannot open shared object" in str(error) else ""
    if isinstance(error, MemoryError):
        return "more memory"
    if not isinstance(error, OSError):
        return ""
    if isinstance(error, socket.gaierror) or error.errno in NO_NETWORK or raised_in == "socket.py":
        return "the network"
    if error.errno in (errno.ENOSPC, errno.EDQUOT):
        return "more disk space"
    name = os.fsdecode(error.filename) if isinstance(error.filename, (str, bytes, Path)) else ""
    if name and raised_in == "subprocess.py" and "/" not in name:
        # The same error names a working folder that the sdist lacks.
        frame, _ = list(traceback.walk_tb(error.__traceback__))[-1]
        return "" if error.filename == frame.f_locals.get("cwd") else f"the program {name}"
    # A file beside or above the sdist's folder is one that only the checkout had.
    if os.path.isabs(name) and not name.startswith(str(RESULT.parent)):
        return "" if name.startswith(sys.prefix) else f"access to {name}"
    return ""


def describe(error: BaseException) -> dict[str, Any]:
    text = "".join(traceback.format_exception_only(type(error), error)).strip()
    if isinstance(error, SyntaxError):
        text = f"SyntaxError: {error}"
    answer = {"error": text.removeprefix("SystemExit: "), "certain": isinstance(error, CERTAIN)}
    caller = ""
    for frame in traceback.extract_tb(error.__traceback__):
        # setuptools runs setup.py as a string with no file name.
        path = SOURCE / (
            "setup.py" if caller == "run_setup" and frame.name == "<module>" else frame.filename
        )
        caller = frame.name
        if path.is_relative_to(SOURCE) and path.is_file():
            answer.update(member=str(path.relative_to(SOURCE)), line=frame.lineno)
    cause: BaseException | None = error
    for _ in range(20):
        if cause is None:
            break
        if needs := lacking(cause):
            return {**answer, "needs": needs}
        if answer["certain"]:
            break
        cause = cause.__cause__ or cause.__context__
    return answer


def load_backend(name: str, folders: list[str]) -> Any:
    sys.path[:0] = [str((SOURCE / folder).resolve()) for folder in folders]
    module, _, attributes = name.partition(":")
    backend = importlib.import_module(module.strip())
    return functools.reduce(getattr, filter(None, attributes.strip().split(".")), backend)


def call_hooks(request: dict[str, Any]) -> dict[str, Any]:
    backend = load_backend(request["backend"], request["backend_path"] or [])
    if request["ask"] and hasattr(backend, "get_requires_for_build_wheel"):
        # Each hook needs a process of its own. A fork saves importing the backend twice.
        child = os.fork()
        if child == 0:
            return {"requires": [str(r) for r in backend.get_requires_for_build_wheel(None)]}
        if code := os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]):
            return {"error": f"the build backend ended with status {code} and no result"}
        asked: dict[str, Any] = json.loads(RESULT.read_bytes())
        RESULT.unlink()
        if asked != {"requires": []}:
            return asked
    return {"wheel": str(backend.build_wheel(request["out"], None, None))}


def main() -> None:
    request = json.load(sys.stdin)
    try:
        answer = call_hooks(request)
    except BaseException as error:  # setuptools reports a failure with SystemExit
        traceback.print_exc(chain=not isinstance(error, SystemExit))
        answer = describe(error)
    RESULT.write_text(json.dumps(answer))


if __name__ == "__main__":
    main()
