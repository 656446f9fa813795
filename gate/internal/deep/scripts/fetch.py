"""Has pip download wheels. It can start no program, so no code of a package runs."""

from __future__ import annotations

import contextlib
import importlib
import importlib.util
import io
import json
import os
import re
import sys
import sysconfig
from pathlib import Path

STARTS = ("subprocess.Popen", "os.exec", "os.posix_spawn", "os.spawn", "os.system", "os.fork")
REFUSAL = "only wheels are fetched, and this requirement would have to be built"
# pip takes a page that it cannot get for a project with no files, and says so only in its log.
PAGE_FAULT = re.compile(r"Could not fetch URL \S+: (?!404 )(.*)|(Skipping page .* Content-Type.*)")
UNSATISFIED = re.compile(
    r"ERROR: (No matching distribution.*|Cannot install .*|Package .* requires a different .*"
    r"|Invalid requirement.*|.* is not a supported wheel.*|.*[Ww]heel .* is invalid.*)"
)


def refuse_programs(event: str, _: tuple[object, ...]) -> None:
    if event in STARTS:
        raise PermissionError(REFUSAL)


def find_pip() -> bool:
    """Makes pip importable, from the wheel that ensurepip uses if need be."""
    if importlib.util.find_spec("pip"):
        return True
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    for place in (bundled, sysconfig.get_config_var("WHEEL_PKG_DIR"), "/usr/share/python-wheels"):
        for wheel in Path(place).glob("pip-*.whl") if place else ():
            sys.path.insert(0, str(wheel))
            return True
    return False


def download(arguments: list[str]) -> dict[str, str]:
    """Runs pip once. The answer has "missing", "fault", or neither."""
    log = Path("pip.log")
    log.write_text("")
    options = (
        "download --isolated --only-binary=:all: --no-cache-dir --no-input --no-build-isolation"
    )
    options += (
        " --disable-pip-version-check --progress-bar=off --retries=3 --timeout=20 --log=pip.log"
    )
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        code = importlib.import_module("pip._internal.cli.main").main(options.split() + arguments)
    logged = log.read_text(errors="replace")
    if fault := PAGE_FAULT.search(logged):
        return {"fault": f"the index did not answer: {fault[1] or fault[2]:.300}"}
    if code == 0:
        return {}
    if REFUSAL in logged or "Cannot find command" in logged:
        return {"missing": REFUSAL}
    if unsatisfied := UNSATISFIED.search(logged):
        return {"missing": unsatisfied[1][:300]}
    errors = re.findall(r"ERROR: (.*)", logged) or output.getvalue().splitlines()[-1:]
    return {"fault": f"pip failed: {' '.join(errors):.300}"}


def fetch(
    requirements: list[str], folders: list[str], index: str, out: str, wheelhouse: bool
) -> dict[str, str]:
    for requirement in requirements:
        # An address could lead anywhere, and pip would read a leading dash as an option.
        local = os.path.dirname(requirement) in folders
        if not local and re.match(r"\s*-|[^;]*[@/]", requirement):
            return {"missing": f"{requirement:.200} is not a requirement on a package index"}
    if not requirements:
        return {}
    if not find_pip():
        return {"fault": "this Python has neither pip nor ensurepip"}
    common = [f"--dest={out}", *(f"--find-links={folder}" for folder in folders)]
    # pip prefers the newest version wherever it is, so a wheelhouse gets a try of its own.
    if not index or wheelhouse:
        answer = download([*common, "--no-index", "--", *requirements])
        if not index or not answer:
            return answer
    return download([*common, f"--index-url={index}", "--", *requirements])


def main() -> None:
    request = json.load(sys.stdin)
    os.environ.update(request.pop("environ"))
    if certificates := os.environ.get("SSL_CERT_FILE"):
        os.environ["REQUESTS_CA_BUNDLE"] = certificates
    os.environ["PIP_CONFIG_FILE"] = os.devnull
    sys.addaudithook(refuse_programs)
    print(json.dumps(fetch(**request)))


if __name__ == "__main__":
    main()
