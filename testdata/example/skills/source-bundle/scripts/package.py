"""Packs a folder into a reproducible zip."""

import json
import sys
import zipfile
from pathlib import Path

from sources import files


def main(folder: Path, target: Path) -> None:
    members = files(folder)
    with zipfile.ZipFile(target, "w") as archive:
        for path in members:
            archive.writestr(
                zipfile.ZipInfo(path.relative_to(folder).as_posix()), path.read_bytes()
            )
    print(json.dumps({"members": len(members)}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
