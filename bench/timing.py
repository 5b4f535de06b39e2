"""Runs covey and its peers as whole processes, and times them."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

BENCH = Path(__file__).parent
PAPER = BENCH.parent / "examples" / "paper" / "ann_pat.toml"
SEEDS = range(101, 106)  # Nothing was tuned to these.

Files = tuple[Path, Path]  # A model and its .dec file.


@dataclass
class Run:
    seconds: float
    megabytes: float
    output: str
    cpu: float

    @property
    def summary(self) -> Any:
        return json.loads(self.output)


def run(*command: object, one_core: bool = True, lines: str = "") -> Run:
    pin = ["taskset", "-c", str(max(os.sched_getaffinity(0)))] if one_core else []
    start = time.perf_counter()
    with subprocess.Popen(
        [*pin, *map(str, command)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        text=True,
    ) as process:
        assert process.stdin and process.stdout
        with process.stdin:
            process.stdin.write(lines)  # Short enough for the pipe to hold.
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    seconds = time.perf_counter() - start
    return Run(seconds, usage.ru_maxrss / 1024, output, usage.ru_utime + usage.ru_stime)


@dataclass
class Tools:
    peers: Path  # The folder of the peers' programs.
    folder: Path  # For scratch files.

    def __post_init__(self) -> None:
        # A copy, so that a build during the run changes nothing.
        self.program = shutil.copy(shutil.which("covey") or "covey", self.folder)

    def covey(self, *arguments: object, threads: int = 1, repeats: int = 1) -> Run:
        """The run with the median time."""
        command = (self.program, *arguments, "--json", "--threads", threads)
        runs = [run(*command, one_core=threads == 1) for _ in range(repeats)]
        middle = median(r.seconds for r in runs)
        return min(runs, key=lambda r: abs(r.seconds - middle))

    def solve(self, files: Files, *flags: object, threads: int = 1, repeats: int = 3) -> Run:
        model, blocks = files
        return self.covey(
            "solve", model, "--blocks", blocks, *flags, threads=threads, repeats=repeats
        )

    def highs(self, model: Path, gap: float, limit: float) -> float | None:
        """Seconds to a proven gap, or None if it is not reached within the limit."""
        options = self.folder / "highs.txt"
        options.write_text(
            f"mip_rel_gap={gap}\ntime_limit={limit}\nthreads=1\nlog_file={os.devnull}\n"
        )
        result = run("timeout", limit + 5, "highs", "--options_file", options, model)
        solved = any(line.split() == ["Status", "Optimal"] for line in result.output.splitlines())
        return self._verdict(result, solved, limit)

    def scip(self, model: Path, gap: float, limit: float) -> float | None:
        script = f"read {model} set limits gap {gap} set limits time {limit} optimize quit"
        result = run("timeout", limit + 5, self.peers / "scip", "-c", script)
        solved = "[gap limit reached]" in result.output or "[optimal solution" in result.output
        return self._verdict(result, solved, limit)

    @staticmethod
    def _verdict(result: Run, solved: bool, limit: float) -> float | None:
        if not solved and result.seconds < limit:
            raise SystemExit(f"a peer failed:\n{result.output[-2000:]}")
        return result.seconds if solved else None


def table(*headers: str) -> None:
    print()
    row(*headers)
    row(*("---" for _ in headers))


def row(*cells: object) -> None:
    print("|", " | ".join(f"{c:.3g}" if isinstance(c, float) else str(c) for c in cells), "|")
    sys.stdout.flush()


def fleet(tools: Tools, family: str, agents: int, seed: int) -> Files:
    # In a process of its own, or the memory that it takes would count as the next one's.
    stem = tools.folder / f"{family}{agents}"
    script = BENCH / "make_fleet.py"
    subprocess.run(
        [sys.executable, script, family, str(agents), stem, f"--seed={seed}"], check=True
    )
    return stem.with_suffix(".mps"), stem.with_suffix(".dec")
