"""A small package for trying the release gate."""


def greeting(name: str) -> str:
    """Return a greeting for name."""
    return f"Hello, {name}!"
