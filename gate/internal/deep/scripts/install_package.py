"""Runs the install skill on one package, or first says which dependencies to fetch."""

from __future__ import annotations

import importlib
import json
import sys
import tempfile
from pathlib import Path
from typing import Any


def requirements(skill: Any, files: list[Path], package: str) -> list[str]:
    """Returns what the package and its entry points need that files do not supply."""
    report = skill.Report()  # check reports a malformed wheel
    ours = skill.compatible(files, report)
    for wheel in ours.get(package, [])[:1]:
        with report.installing(wheel.path):
            extras = sorted({extra for trial in skill.trials(wheel) for extra in trial.extras})
            return list(skill.plan(wheel, extras, ours).wanted)
    return []


def wheels(folders: list[str]) -> list[Path]:
    return sorted(file for folder in folders for file in Path(folder).glob("*.whl"))


def main() -> None:
    request = json.load(sys.stdin)
    sys.path.insert(0, f"{request['skill']}/scripts")
    skill = importlib.import_module("install")
    skill.hide_stdout()
    files, package = wheels(request["ours"]), request["package"]
    scratch, report = Path(tempfile.mkdtemp()).resolve(), skill.Report()
    if not skill.provide_pip(scratch / "pip"):
        sys.exit("this Python has neither pip nor ensurepip")
    if not request["fetched"] and (wanted := requirements(skill, files, package)):
        print(json.dumps({"requirements": wanted}))
        return
    skill.check(files, wheels(request["theirs"]), scratch, report, package)
    print(json.dumps(report.lists))


if __name__ == "__main__":
    main()
