"""Install each package's wheel in a fresh environment, import it and load its entry points.

Usage: install.py DIST [WHEELHOUSE]

Prints one JSON report. Exits 0 with no fault, 1 with one, and 2 on wrong usage.
No code of a wheel runs in this process: probe.py does that, in one of its own.
"""

from __future__ import annotations

import contextlib
import errno
import importlib
import importlib.metadata
import importlib.util
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import tempfile
import venv
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

PROBE_SECONDS = 60
SCRIPT_GROUPS = ("console_scripts", "gui_scripts")
# Importing these would run a project's tests or its build.
NOT_LIBRARY = "benchmarks conftest doc docs example examples setup test tests".split()
# Python 3.9 has no list of its own modules. These are the ones that a build may lack.
STANDARD = getattr(sys, "stdlib_module_names", None) or (
    "_bz2 _ctypes _curses _dbm _gdbm _lzma _sqlite3 _ssl _tkinter readline tkinter".split()
)
# With one of these, a module may have a name that its text does not.
MAKES_NAMES = r"import\s*\*|\b(__getattr__|__dict__|__name__\s*[],]|exec|globals|locals|vars)"
RUN_PIP = (
    "import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); "
    "runpy.run_module('pip', run_name='__main__', alter_sys=True)"
)


class Fault(Exception):
    """A wheel that cannot be installed."""


def canonical(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def within(module: str, package: str) -> bool:
    return f"{module}.".startswith(f"{package}.")


def no_room(error: str) -> bool:
    """Tell whether an error, perhaps another process's, comes of a full disk or a quota."""
    return any(f"[Errno {code}]" in error for code in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG))


def packaging(module: str) -> Any:
    """Return part of pip's own copy of packaging, so that the two agree on what fits."""
    return importlib.import_module(f"pip._vendor.packaging.{module}")


def provide_pip(folder: Path) -> bool:
    """Put pip alone in folder, so that its neighbours cannot pass for dependencies."""
    if str(folder) in sys.path:
        return (folder / "pip").exists()
    folder.mkdir()
    installed = importlib.util.find_spec("pip")
    sys.path.insert(0, str(folder))
    if installed and installed.origin and os.path.isfile(installed.origin):
        (folder / "pip").symlink_to(Path(installed.origin).parent)
        return True
    bundled = Path(sysconfig.get_path("stdlib"), "ensurepip", "_bundled")
    for place in (bundled, sysconfig.get_config_var("WHEEL_PKG_DIR"), "/usr/share/python-wheels"):
        for wheel in Path(place).glob("pip-*.whl") if place else ():
            with zipfile.ZipFile(wheel) as archive:
                archive.extractall(folder, [n for n in archive.namelist() if n.startswith("pip/")])
            importlib.invalidate_caches()
            return True
    return False


class Wheel(importlib.metadata.Distribution):
    """A wheel file, read without installing it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.package = canonical(path.name.split("-")[0])

    @cached_property
    def members(self) -> list[str]:
        with zipfile.ZipFile(self.path) as archive:
            return archive.namelist()

    def read(self, member: str) -> str:
        with zipfile.ZipFile(self.path) as archive, archive.open(member) as file:
            return file.read(16 << 20).decode("utf-8", "replace")

    def read_text(self, filename: str) -> str | None:
        pattern = re.compile(r"[^/]+\.dist-info/" + re.escape(filename))
        return next((self.read(name) for name in self.members if pattern.fullmatch(name)), None)

    def locate_file(self, path: Any) -> Any:
        return zipfile.Path(self.path, str(path))

    @cached_property
    def requirements(self) -> list[Any]:
        return [packaging("requirements").Requirement(line) for line in self.requires or []]

    @cached_property
    def release(self) -> Any:
        return packaging("version").Version(self.path.name.split("-")[1])

    def fit(self, ranks: dict[Any, int]) -> int | None:
        """Return how well it fits this interpreter, 0 being best, or None if it does not."""
        tags = packaging("tags").parse_tag("-".join(self.path.stem.split("-")[-3:]))
        rank = min((ranks[tag] for tag in tags if tag in ranks), default=None)
        if rank is None:
            return None
        python = ".".join(map(str, sys.version_info[:3]))
        wanted = self.metadata.get_all("Requires-Python") or [""]
        return rank if python in packaging("specifiers").SpecifierSet(wanted[0]) else None

    @cached_property
    def modules(self) -> list[str]:
        """Its top-level modules and packages, and for a namespace those directly inside."""
        files = {re.sub(r"^[^/]+\.data/(pure|plat)lib/", "", name): name for name in self.members}
        packages = {
            name.rpartition("/")[0]
            for name, member in files.items()
            if re.search(r"/__init__\.(pyc?|([^/]+\.)?(so|pyd))$", name)
            and not re.search(r"\b(extend_path|declare_namespace)\(", self.head(member))
        }
        found = set()
        for name in files:
            match = re.fullmatch(r"(.*?)(\.pyc?|(\.(cpython|pypy|cp|abi)[\w-]+)?\.(so|pyd))", name)
            if not match or re.search(r"(^|/)lib[^./]*\.so$", name):
                continue
            parts = match[1].split("/")
            depth = next((i for i in range(1, len(parts)) if "/".join(parts[:i]) in packages), None)
            parts = [part for part in parts[:depth] if part != "__init__"]
            if parts and all(p.isidentifier() and not re.fullmatch("__.*__", p) for p in parts):
                found.add(".".join(parts))
        return sorted(found)

    def head(self, member: str) -> str:
        """Return the text of an __init__.py that is near enough the top to be a namespace's."""
        return self.read(member) if member.endswith(".py") and member.count("/") <= 2 else ""

    def owns(self, module: str) -> bool:
        top = canonical(module.split(".")[0])
        return top == self.package or any(within(module, own) for own in self.modules)

    def lacks(self, module: str, attribute: str) -> bool:
        """Tell, without running it, whether a module of its own surely has no such attribute."""
        stem, name = module.replace(".", "/"), attribute.split(".")[0]
        sources = [m for m in self.members if re.match(rf"{re.escape(stem)}(/__init__)?\.", m)]
        if len(sources) != 1 or not sources[0].endswith(".py") or not name:
            return False
        if any(member.startswith(f"{stem}/{name}") for member in self.members):
            return False
        return not re.search(rf"\b{re.escape(name)}\b|{MAKES_NAMES}", self.read(sources[0]))


@dataclass(frozen=True)
class Plan:
    """The wheels of one environment, and the dependencies that no wheel supplies."""

    wheels: tuple[Path, ...]
    missing: tuple[str, ...]
    # What the chosen wheels require of the missing ones, without markers.
    wanted: tuple[str, ...]


def plan(root: Wheel, extras: list[str], supply: dict[str, list[Wheel]]) -> Plan:
    """Choose root's dependencies. pip's resolver would give up all of them for one that lacks."""
    limits: dict[str, list[Any]] = {}
    while True:
        chosen, missing, unmet = {root.package: root}, set(), set()
        queue, seen, settled = [(root, extra) for extra in ["", *extras]], set(), True
        for wheel, extra in queue:
            if (wheel.package, extra) in seen:
                continue
            seen.add((wheel.package, extra))
            for need in wheel.requirements:
                if not applies(need, extra):
                    continue
                name = canonical(need.name)
                known = limits.setdefault(name, [])
                if need.specifier not in known:
                    known.append(need.specifier)
                    settled = settled and name not in chosen
                fitting = (
                    other
                    for other in supply.get(name, [])
                    if all(limit.contains(other.release, prereleases=True) for limit in known)
                )
                choice = chosen.get(name) or next(fitting, None)
                if choice is None:
                    missing.add(name)
                    features = f"[{','.join(sorted(need.extras))}]" if need.extras else ""
                    source = f" @ {need.url}" if need.url else need.specifier
                    unmet.add(f"{name}{features}{source}")
                else:
                    chosen[name] = choice
                    queue += [(choice, wanted) for wanted in ["", *sorted(need.extras)]]
        if settled:
            paths = tuple(w.path for w in chosen.values())
            return Plan(paths, tuple(sorted(missing)), tuple(sorted(unmet)))


def applies(need: Any, extra: str) -> bool:
    # Older pips compare an extra's name as it is spelled.
    spellings = {extra, canonical(extra), canonical(extra).replace("-", "_")}
    return not need.marker or any(need.marker.evaluate({"extra": name}) for name in spellings)


@dataclass
class Trial:
    """One module to import, or one entry point to load."""

    what: str
    target: list[str]
    extras: list[str]
    # A plugin or a side module may need an extra without saying so.
    optional: bool
    # Another program's plugin may import what that program brings.
    guest: bool = False


def trials(wheel: Wheel) -> Iterator[Trial]:
    main = [module for module in wheel.modules if canonical(module) == wheel.package]
    for module in wheel.modules:
        side = len(wheel.modules) > 1 and module not in main
        if not side or not set(module.split(".")) & set(NOT_LIBRARY):
            yield Trial(f"import {module}", [module], [], side)
    for point in wheel.entry_points:
        value, _, extras = "".join(point.value.split()).partition("[")
        module, _, attribute = value.partition(":")
        script = point.group in SCRIPT_GROUPS
        # Some groups hold plain data, which nothing loads.
        if script or re.fullmatch(r"[\w.]+(:[\w.]+)?", value):
            target = [module, attribute, "script" if script else ""]
            wanted = re.findall(r"[\w.-]+", extras)
            own_group = f"{canonical(point.group)}-".startswith(f"{wheel.package}-")
            guest = wheel.owns(module) and not (script or own_group or wanted)
            what = f"entry point {point.group}:{point.name}"
            yield Trial(what, target, wanted, not script, guest)


def is_bundled(wheel: Wheel, library: str, before: str, missing: tuple[str, ...]) -> bool:
    """Tell whether the wheel should have a library. before is the error's text up to its name."""
    if folder := re.search(r"/site-packages/((\S*/)?)$", before):
        top = os.path.normpath(folder[1]).split("/")[0]
        return not missing or any(name.startswith(f"{top}/") for name in wheel.members)
    # auditwheel puts a hash in the name of each library that it copies into a wheel.
    return not missing and bool(re.search(r"-[0-9a-f]{8}\.", library))


def advice(wheel: Wheel, result: dict[str, Any]) -> str:
    """Return the fix for a failed trial, if its cause shows one."""
    absent = str(result.get("absent", ""))
    if absent and wheel.owns(absent):
        return f"include {absent} in the wheel, in the build backend's settings"
    if absent and absent.split(".")[0] not in STANDARD:
        return f"declare the package that provides {absent} as a dependency"
    if "cannot open shared object file" in str(result["error"]):
        return "include the library in the wheel, where the package looks for it"
    return ""


def excuse(wheel: Wheel, trial: Trial, missing: tuple[str, ...], result: dict[str, Any]) -> str:
    """Return why a failed trial is not the wheel's fault, or nothing if it is."""
    absent, error = str(result.get("absent", "")), str(result["error"])
    lacking = f"it needs {', '.join(missing)}, and no wheel was given"
    if result.get("syntax"):
        return ""
    sought = [absent] if absent else [str(name) for name in result.get("misses", [])]
    # A dependency named demo-core may be what supplies demo.core.
    if any("." in n and canonical(".".join(n.split(".")[:2])) in missing for n in sought):
        return lacking
    if absent and wheel.owns(absent):
        return ""
    if absent in STANDARD:
        return f"this Python has no {absent}"
    if library := re.search(r"([^\s/]+): cannot open shared object file", error):
        if is_bundled(wheel, library[1], error[: library.start()], missing):
            return ""
        if not any(name.endswith(f"/{library[1]}") for name in wheel.members):
            return f"this machine has no {library[1]}"
    foreign = [n for n in sought if not wheel.owns(n) and n.split(".")[0] not in STANDARD]
    if missing and (foreign or "DistributionNotFound" in error):
        return lacking
    if trial.guest and absent:
        return f"it needs {absent}, which the program that loads this plugin may bring"
    if trial.optional:
        for need in wheel.requirements:
            full = canonical(need.name)
            spellings = {full, full.removeprefix("py"), *full.split("-")}
            named = any(canonical(name.split(".")[0]) in spellings for name in foreign)
            if named and not applies(need, ""):
                return f"it needs {need.name}, which is optional"
    return ""


class Builder(venv.EnvBuilder):
    def setup_scripts(self, context: object) -> None:
        """Leave out the activation scripts: after hide_stdout, a sandbox may refuse their chmod."""


class Environment:
    """A fresh virtual environment that holds the given wheels and nothing else."""

    def __init__(self, scratch: Path, wheels: tuple[Path, ...]) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=scratch))
        self.wheels = wheels
        Builder(symlinks=os.name != "nt").create(self.folder)
        programs = self.folder / ("Scripts" if os.name == "nt" else "bin")
        self.python = [str(programs / "python"), "-I"]
        path = f"{programs}{os.pathsep}{os.environ.get('PATH', os.defpath)}"
        self.variables = {**os.environ, "PATH": path, "PIP_CONFIG_FILE": os.devnull}
        options = "--isolated --disable-pip-version-check --no-cache-dir install --quiet "
        options += "--no-index --no-deps --no-compile --no-warn-script-location"
        done = subprocess.run(
            [*self.python, "-c", RUN_PIP, str(scratch / "pip"), *options.split(), *wheels],
            env=self.variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if done.returncode:
            shutil.rmtree(self.folder, ignore_errors=True)
            lines = done.stderr.decode("utf-8", "replace").strip().splitlines()
            said = [line for line in lines if no_room(line)][:1] or lines[-3:]
            raise Fault(self.tidy(f"pip exited {done.returncode}: {' '.join(said)}"))

    def tidy(self, text: str) -> str:
        """Take this run's paths out of a message, so that two runs report the same."""
        for wheel in self.wheels:
            text = text.replace(str(wheel), wheel.name)
        return re.sub(re.escape(str(self.folder)) + r"(\S*?site-packages)?.?", "", text)

    def probe(self, target: list[str]) -> dict[str, Any]:
        """Run probe.py. Only a result that it wrote is a pass: an exit code of 0 is not."""
        work = tempfile.mkdtemp(dir=self.folder)
        result = Path(f"{work}.json")
        child = subprocess.Popen(
            [*self.python, Path(__file__).resolve().with_name("probe.py"), result, *target],
            cwd=work,
            env=self.variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        try:
            code = child.wait(PROBE_SECONDS)
        except subprocess.TimeoutExpired:
            return {"error": f"it did not finish in {PROBE_SECONDS} s"}
        finally:
            with contextlib.suppress(OSError, AttributeError):
                os.killpg(child.pid, signal.SIGKILL)
            child.kill()
            child.wait()
        with contextlib.suppress(OSError, ValueError):
            found = json.loads(result.read_bytes())
            if code == 0 and isinstance(found, dict) and found.keys() & {"loaded", "error"}:
                return found
        result.write_bytes(bytes(1 << 16))  # raises, if the probe had no room for its result
        if code < 0:
            return {"error": f"it crashed Python: {signal.strsignal(-code)}"}
        return {"error": f"it ended Python with exit code {code}"}


class Report:
    def __init__(self) -> None:
        self.lists: dict[str, list[dict[str, str]]] = {"passed": [], "failed": [], "skipped": []}

    def add(self, outcome: str, file: Path, what: str, reason: str = "", hint: str = "") -> None:
        entry = {"file": file.name, "what": what}
        if no_room(reason):
            outcome, entry["cause"], reason = "skipped", "disk", f"the disk is full ({reason})"
        if reason:
            entry["reason"] = " ".join(reason.split())[:500]
        if hint:
            entry["hint"] = hint[:500]
        self.lists[outcome].append(entry)

    @contextlib.contextmanager
    def installing(self, file: Path) -> Iterator[None]:
        """Make a fault of whatever a malformed wheel raises, and go on with the others."""
        try:
            yield
        except Fault as fault:
            self.add("failed", file, "install", str(fault))
        except Exception as error:
            self.add("failed", file, "install", f"{type(error).__name__}: {error}")

    def finish(self) -> int:
        failed = self.lists["failed"]
        print(json.dumps({"valid": not failed, **self.lists}))
        lines = [f"{f['file']}: {f['what']} failed: {f['reason']}" for f in failed]
        if len(lines) > 1:
            lines.append(f"{len(lines)} faults; the first is {lines[0]}")
        for line in lines:
            print("".join(c if c.isprintable() else "?" for c in line), file=sys.stderr)
        return 1 if failed else 0


def examine(wheel: Wheel, supply: dict[str, list[Wheel]], scratch: Path, report: Report) -> None:
    base = plan(wheel, [], supply)
    made = {base.wheels: Environment(scratch, base.wheels)}
    report.add("passed", wheel.path, "install")
    if base.missing:
        reason = f"no wheel that fits was given for {', '.join(base.missing)}"
        report.add("skipped", wheel.path, "installing every dependency", reason)
    for trial in trials(wheel):
        needs = plan(wheel, trial.extras, supply) if trial.extras else base
        if needs.wheels not in made:
            made[needs.wheels] = Environment(scratch, needs.wheels)
        result = made[needs.wheels].probe(trial.target)
        if "error" not in result:
            report.add("passed", wheel.path, trial.what)
            continue
        error = made[needs.wheels].tidy(str(result["error"]))
        if not (why := excuse(wheel, trial, needs.missing, result)):
            report.add("failed", wheel.path, trial.what, error, advice(wheel, result))
        elif trial.target[2:] == ["script"] and wheel.lacks(*trial.target[:2]):
            reason = f"{trial.target[0]} does not define {trial.target[1]}"
            report.add("failed", wheel.path, trial.what, reason)
        else:
            report.add("skipped", wheel.path, trial.what, f"{why} ({error})")
    for environment in made.values():
        shutil.rmtree(environment.folder, ignore_errors=True)


def compatible(files: list[Path], report: Report) -> dict[str, list[Wheel]]:
    """Return each package's wheels that fit this interpreter, the newest and closest first."""
    ranks: dict[Any, int] = {}
    for tag in packaging("tags").sys_tags():
        ranks.setdefault(tag, len(ranks))
    fitting = []
    for wheel in (Wheel(file) for file in files if file.suffix == ".whl"):
        with report.installing(wheel.path):
            if (rank := wheel.fit(ranks)) is not None:
                fitting.append((wheel.release, -rank, wheel.path, wheel))
    found: dict[str, list[Wheel]] = {}
    for *_, wheel in sorted(fitting, reverse=True):
        found.setdefault(wheel.package, []).append(wheel)
    return found


def check(
    files: list[Path], wheelhouse: list[Path], scratch: Path, report: Report, only: str = ""
) -> None:
    """Try each package of files, or only one, which the others then supply."""
    packages: dict[str, Path] = {}
    for file in sorted(files, key=lambda file: file.suffix != ".whl"):
        name = Wheel(file).package if file.suffix == ".whl" else file.name.rpartition("-")[0]
        if only in ("", canonical(name)):
            packages.setdefault(canonical(name), file)
    if not provide_pip(scratch / "pip"):
        for file in packages.values():
            report.add("skipped", file, "install", "this Python has neither pip nor ensurepip")
        return
    ours, theirs = compatible(files, report), compatible(wheelhouse, report)
    supply = {name: ours.get(name, []) + theirs.get(name, []) for name in {*ours, *theirs}}
    here = f"Python {sysconfig.get_python_version()} on {sysconfig.get_platform()}"
    for name, file in sorted(packages.items()):
        if name in ours:
            with report.installing(ours[name][0].path):
                examine(ours[name][0], supply, scratch, report)
        else:
            report.add("skipped", file, "install", f"{name} has no wheel for {here}")


def hide_stdout() -> None:
    """Keep child processes from opening this one's report through /proc."""
    with contextlib.suppress(ImportError, OSError, AttributeError):
        import ctypes

        ctypes.CDLL(None).prctl(4, 0, 0, 0, 0)  # PR_SET_DUMPABLE


def main(args: list[str]) -> int:
    if len(args) not in (1, 2) or not all(map(os.path.isdir, args)):
        print("usage: install.py DIST [WHEELHOUSE], both folders", file=sys.stderr)
        return 2
    dist, *others = (Path(arg).absolute() for arg in args)
    files = sorted([*dist.rglob("*.whl"), *dist.rglob("*.tar.gz")])
    wheelhouse = sorted(file for folder in others for file in folder.rglob("*.whl"))
    report = Report()
    if not files:
        report.add("failed", dist, "install", "no wheel or sdist found")
    hide_stdout()
    try:
        with contextlib.ExitStack() as stack:
            scratch = Path(tempfile.mkdtemp()).resolve()
            stack.callback(shutil.rmtree, scratch, ignore_errors=True)
            check(files, wheelhouse, scratch, report)
    except OSError as error:
        if not no_room(str(error)):
            raise
        report.add("skipped", dist, "install", str(error))
    return report.finish()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
