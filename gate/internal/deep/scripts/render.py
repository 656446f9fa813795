"""Renders reStructuredText descriptions with readme_renderer, as PyPI does."""

from __future__ import annotations

import importlib
import io
import json
import re
import sys
import zipfile
from pathlib import Path
from types import ModuleType

COMPLAINT = re.compile(r"<string>:(\d*): \(\w+/\d\) (.*)")


def refusal(renderer: ModuleType, text: str) -> dict[str, object] | None:
    """Says why a text does not render, and at which line. Line 0 is unknown."""
    stream = io.StringIO()
    try:
        if renderer.render(text, stream=stream) is not None:
            return None
    except Exception as error:  # the upload would fail in the same way
        return {"line": 0, "reason": f"{type(error).__name__}: {error}"}
    if complaint := COMPLAINT.search(stream.getvalue()):
        return {"line": int(complaint[1] or 0), "reason": complaint[2]}
    return {"line": 0, "reason": stream.getvalue().strip()}


def main() -> None:
    request = json.load(sys.stdin)
    site = Path("site").resolve()
    for path in Path(request["wheels"]).glob("*.whl"):
        with zipfile.ZipFile(path) as wheel:
            wheel.extractall(site)
    sys.path.insert(0, str(site))
    renderer = importlib.import_module("readme_renderer.rst")
    if refusal(renderer, "Text."):
        sys.exit("readme_renderer does not work with this Python")
    print(json.dumps([refusal(renderer, text) for text in request["texts"]]))


if __name__ == "__main__":
    main()
