"""What the skill's scripts share."""

from pathlib import Path


def files(folder: Path, pattern: str = "*") -> list[Path]:
    """Return the files below folder, in an order that no file system changes."""
    return sorted(path for path in folder.rglob(pattern) if path.is_file())
