"""Has pip download wheels. It can start no program, so no code of a package runs."""

from __future__ import annotations

import contextlib
import gc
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
PAGE_FAULT = re.compile(
    r"Could not fetch URL \S+: (?!404 )(.*)"
    r"|(Skipping page .* Content-Type.*|The repository .* is not a trusted or secure host)"
)
ADDRESS = re.compile(r"[^;]*[@/]")
UNSATISFIED = re.compile(
    r"ERROR: (No matching distribution.*|Cannot install .*|Package .* requires a different .*"
    r"|Invalid requirement.*|.* is not a supported wheel.*|.*[Ww]heel .* is invalid.*)"
)


def refuse_programs(event: str, _: tuple[object, ...]) -> None:
    if event in STARTS:
        raise PermissionError(REFUSAL)


def refuse_addresses() -> None:
    """Stops pip before it follows a `name @ URL` in any wheel's requirements."""
    constructors = importlib.import_module("pip._internal.req.constructors")
    original = constructors.install_req_from_req_string

    def checked(requirement: str, *args: object, **options: object) -> object:
        if ADDRESS.match(requirement):
            name = re.split(r"[\s@]", requirement)[0]
            raise PermissionError(f"{name} is required by its address, which is never followed")
        return original(requirement, *args, **options)

    vars(constructors)[original.__name__] = checked


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def foreign_page(logged: str) -> str | None:
    """Names a project whose page has none of its files, as a proxy's page would."""
    files = {normal(name) for name in re.findall(r"([^/\s]+)(?:#\S*)? \(from http", logged)}
    for project in re.findall(r"Fetched page http\S*/([^/\s]+)/ as text/html", logged):
        if not any(name.startswith(f"{normal(project)}-") for name in files):
            return str(project)
    return None


def find_pip(wheelhouse: str) -> bool:
    """Makes pip importable, if need be from ensurepip's wheel or the wheelhouse's."""
    if importlib.util.find_spec("pip"):
        return True
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    system = sysconfig.get_config_var("WHEEL_PKG_DIR")
    for place in (bundled, system, "/usr/share/python-wheels", wheelhouse):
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
    if project := foreign_page(logged):
        return {
            "fault": f"the index's page for {project} lists none of its files; is it a proxy's?"
        }
    if address := re.search(r"PermissionError: (.* is required by its address.*)", logged):
        return {"missing": address[1][-300:]}
    if REFUSAL in logged or "Cannot find command" in logged:
        return {"missing": REFUSAL}
    if unsatisfied := UNSATISFIED.search(logged):
        return {"missing": unsatisfied[1][:300]}
    errors = re.findall(r"ERROR: (.*)", logged) or output.getvalue().splitlines()[-1:]
    return {"fault": f"pip failed: {' '.join(errors):.300}"}


def wheelhouse_pins(wheelhouse: str) -> str:
    """Returns constraints that prefer each project of which the wheelhouse has one version."""
    versions: dict[str, set[str]] = {}
    for name in os.listdir(wheelhouse):
        if wheel := re.fullmatch(r"(\w[\w.]*)-(\d[\w.!+]*)-.*\.whl", name):
            versions.setdefault(normal(wheel[1]), set()).add(wheel[2])
    return "".join(f"{name}=={min(found)}\n" for name, found in versions.items() if len(found) == 1)


def fetch(
    requirements: list[str], folders: list[str], index: str, out: str, wheelhouse: str
) -> dict[str, str]:
    for requirement in requirements:
        # An address could lead anywhere, and pip would read a leading dash as an option.
        local = os.path.dirname(requirement) in folders
        if not local and (requirement.lstrip().startswith("-") or ADDRESS.match(requirement)):
            return {"missing": f"{requirement:.200} is not a requirement on a package index"}
    if not requirements:
        return {}
    if not find_pip(wheelhouse):
        return {"fault": "the sandbox's Python has no pip; install it, or add it to a wheelhouse"}
    refuse_addresses()
    common = [f"--dest={out}", *(f"--find-links={folder}" for folder in folders)]
    # pip prefers the newest version wherever it is, so a wheelhouse gets a try of its own.
    if not index or wheelhouse:
        answer = download([*common, "--no-index", "--", *requirements])
        if not index or not answer:
            return answer
    common.append(f"--index-url={index}")
    if pins := wheelhouse and wheelhouse_pins(wheelhouse):
        Path("pins.txt").write_text(pins)
        answer = download([*common, "--constraint=pins.txt", "--", *requirements])
        if "missing" not in answer:
            return answer
    return download([*common, "--", *requirements])


def main() -> None:
    gc.set_threshold(100_000)  # importing pip makes many objects, and little garbage
    request = json.load(sys.stdin)
    os.environ.update(request.pop("environ"))
    if certificates := request.pop("certificates"):
        Path("roots.pem").write_text(certificates, encoding="utf-8")
        os.environ["REQUESTS_CA_BUNDLE"] = os.path.abspath("roots.pem")
    os.environ["PIP_CONFIG_FILE"] = os.devnull
    sys.addaudithook(refuse_programs)
    print(json.dumps(fetch(**request)))


if __name__ == "__main__":
    main()
