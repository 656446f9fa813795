import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

HELPER = Path(__file__).resolve().parent.parent / "scripts" / "check.py"


def rules(version: str) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        manifest = Path(folder, "manifest.csv")
        manifest.write_text(f"package,version\nexample,{version}\n")
        report = json.loads(subprocess.check_output([sys.executable, HELPER, manifest]))
    return [finding["rule"] for finding in report["findings"]]


class CheckTest(unittest.TestCase):
    def test_passes_a_good_version(self) -> None:
        self.assertEqual(rules("1.2.3"), [])

    def test_finds_a_withdrawn_version(self) -> None:
        self.assertEqual(rules("9999.0"), ["withdrawn"])


if __name__ == "__main__":
    unittest.main()
