"""Tell the tracer the name of each variable that Python code looks up."""

import os
import sys


def _report(name: object) -> None:
    if isinstance(name, bytes):
        name = os.fsdecode(name)
    if isinstance(name, str) and name.isascii() and "\0" not in name:
        _access("/dev/null/skillgate-variable=" + name, os.F_OK)


def _iterate(self: object) -> object:
    _copying[:] = list(_original_iterate(self))[::-1]
    return _original_iterate(self)


def _get(self: object, name: object) -> object:
    # A copy of the environment reads every name in order, and needs none.
    if _copying and _copying[-1] == name:
        _copying.pop()
    else:
        _copying.clear()
        _report(name)
    return _original_get(self, name)


def _load_shadowed() -> None:
    """Load the sitecustomize that this one hides, if there is one."""
    here = os.path.dirname(__file__)
    sys.path[:] = [folder for folder in sys.path if folder != here]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError:
        sys.modules[__name__] = this


_access = os.access  # a test may mock it
_copying: "list[object]" = []
_environ = type(os.environ)
_original_get = getattr(_environ, "__getitem__")  # noqa: B009
_original_iterate = getattr(_environ, "__iter__")  # noqa: B009
setattr(_environ, "__getitem__", _get)  # noqa: B010
setattr(_environ, "__iter__", _iterate)  # noqa: B010
_report("")
_load_shadowed()
