"""Import one module or load one entry point, and write down what happened.

Usage: probe.py RESULT MODULE [ATTRIBUTE [script]]

install.py runs this in the fresh environment, once for each thing to try.
"""

from __future__ import annotations

import importlib
import json
import os
import sys
from types import FrameType, FunctionType


class Misses:
    """The last import finder, which notes what installed code sought in vain.

    A package often catches the ImportError of a dependency and fails later in another way.
    """

    def __init__(self) -> None:
        self.names: list[str] = []
        self.environment = os.path.join(sys.prefix, "")

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        frame: FrameType | None = sys._getframe(1)
        while frame and frame.f_globals.get("__name__", "").lstrip("_").startswith(
            ("importlib", "frozen_importlib")
        ):
            frame = frame.f_back
        if frame and frame.f_code.co_filename.startswith(self.environment):
            self.names.append(name)


def load(module: str, attribute: str = "", kind: str = "") -> None:
    found = importlib.import_module(module)
    for name in filter(None, attribute.split(".")):
        found = getattr(found, name)
    if kind == "script" and not callable(found):
        raise TypeError(f"a script must name a function, not a {type(found).__name__}")
    if kind == "script" and isinstance(found, FunctionType):
        run_first_imports(found)


def run_first_imports(function: FunctionType) -> None:
    """Run the imports with which a command's function starts, and nothing else of it."""
    import ast

    code = function.__code__
    try:
        with open(code.co_filename, "rb") as file:
            tree = ast.parse(file.read())
    except (OSError, SyntaxError, ValueError):
        return  # it has no source
    for node in tree.body:
        if isinstance(node, ast.FunctionDef) and node.lineno == code.co_firstlineno:
            for statement in node.body[ast.get_docstring(node) is not None :]:
                if not isinstance(statement, (ast.Import, ast.ImportFrom)):
                    return
                program = compile(ast.Module([statement], []), code.co_filename, "exec")
                exec(program, dict(function.__globals__))


def describe(error: BaseException) -> dict[str, object]:
    cause: BaseException | None = error
    absent = ""
    for _ in range(20):  # a chain of causes can be a ring
        if isinstance(cause, ModuleNotFoundError) and cause.name:
            absent = str(cause.name)
            break
        cause = cause and (cause.__cause__ or cause.__context__)
    return {
        "error": f"{type(error).__name__}: {error}"[:1000],
        "absent": absent,
        "syntax": isinstance(error, SyntaxError),
    }


def main() -> None:
    path, *target = sys.argv[1:]
    del sys.argv[1:]  # some modules read the arguments when imported
    misses, pid, leave = Misses(), os.getpid(), os._exit
    sys.meta_path.append(misses)
    result: dict[str, object] = {"loaded": True}
    try:
        load(*target)
    except BaseException as error:
        result = {**describe(error), "misses": misses.names[-100:]}
    if os.getpid() == pid:
        with open(path, "w", encoding="ascii") as file:
            json.dump(result, file)
    leave(0)  # without waiting for the package's threads


if __name__ == "__main__":
    main()
