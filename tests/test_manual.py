"""The manual's commands run and print what it says, and its links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]


def shell(covey, script):
    path = os.pathsep.join([*(str(Path(p).parent) for p in (covey.program, sys.executable))])
    done = subprocess.run(
        ["bash", "-ec", script],
        cwd=covey.folder,
        env={**os.environ, "PATH": path + os.pathsep + os.environ["PATH"]},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, script + done.stderr
    return " ".join(done.stdout.split())


def test_the_tutorial_runs_and_prints_what_it_shows(covey):
    (covey.folder / "examples/charging").rename(covey.folder / "site")
    text = (ROOT / "docs/tutorial.md").read_text()
    steps = re.findall(r"```sh\n(.*?)```\n(?:```text\n(.*?)```)?", text, re.DOTALL)
    assert len(steps) == text.count("```sh")
    for script, shown in steps:
        printed = shell(covey, script)
        for line in shown.splitlines():
            assert " ".join(line.removesuffix("...").split()) in printed


def test_the_commands_on_the_examples_run(covey):
    commands = {
        command
        for page in PAGES
        for command in re.findall(
            r"^\./dev (covey [^#\n]*examples/[^#\n]*)", page.read_text(), re.M
        )
    }
    assert len(commands) > 8
    for command in sorted(commands):
        shell(covey, command + (" --steps 2" if "ann_pat" in command else ""))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]
