"""The skillgate-demo command."""

from . import greeting


def main() -> None:
    """Print a greeting."""
    print(greeting("release"))
