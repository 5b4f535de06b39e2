import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parent.parent / "examples"


class Covey:
    """The program, run in a folder that holds a copy of the examples."""

    def __init__(self, folder):
        self.folder = folder
        self.program = os.environ.get("COVEY", "covey")
        shutil.copytree(EXAMPLES, folder / "examples")

    def run(self, *arguments):
        command = [self.program, *map(str, arguments)]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=600)

    def json(self, *arguments, code=0):
        result = self.run(*arguments, "--json")
        assert result.returncode == code, result.stderr + result.stdout
        return json.loads(result.stdout)

    def refusal(self, *arguments):
        """Checks for exit status 2 and no output, and returns the message."""
        result = self.run(*arguments, "--out", "refused/out")
        assert (result.returncode, result.stdout) == (2, ""), result.stderr
        assert not (self.folder / "refused").exists()
        return result.stderr

    def write(self, name, text):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(text, encoding="utf-8")
        return name

    def edit(self, name, old, new):
        text = (self.folder / name).read_text(encoding="utf-8")
        assert old in text
        self.write(name, text.replace(old, new, 1))


@pytest.fixture
def covey(tmp_path):
    return Covey(tmp_path)


@pytest.fixture
def program(covey, monkeypatch):
    """The same, for tests that import the module. They run in its folder too."""
    monkeypatch.chdir(covey.folder)
    return covey
