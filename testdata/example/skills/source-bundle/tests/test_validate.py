import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path


class ValidateTest(unittest.TestCase):
    def test_names_a_module_that_does_not_parse(self):
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "broken.py").write_text("def\n")
            output = subprocess.check_output(
                [sys.executable, "scripts/validate.py", folder], input=b""
            )
        self.assertEqual(json.loads(output)["errors"], ["broken.py: invalid syntax"])
