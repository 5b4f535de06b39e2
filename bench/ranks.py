"""`covey-mpi` on one and two ranks, and what the ranks send."""

from __future__ import annotations

import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

from timing import BENCH, PAPER, SEEDS, Tools, row, table

DEPOT = BENCH.parent / "examples" / "depot" / "fleet.toml"

# mpirun listens on every interface, so it gets a network with nothing but loopback.
ISOLATE = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up; exec "$@"', "-"]
MPIRUN = "mpirun --allow-run-as-root --oversubscribe --bind-to none --mca pml ob1 --mca btl self,sm"


@dataclass
class Spread:
    seconds: float
    text: str
    messages: list[int]  # Of each rank.
    sent: list[int]
    megabytes: list[int]


def spread(count: int, *arguments: object) -> Spread:
    words = [*ISOLATE, *MPIRUN.split(), "-n", count, "covey-mpi", *arguments]
    start = time.perf_counter()
    done = subprocess.run(
        [*map(str, words), "--threads=1", "--traffic"],
        capture_output=True,
        text=True,
        check=True,
    )
    seconds = time.perf_counter() - start
    lines = sorted(re.findall(r"rank (\d+) sent (\d+) messages of (\d+) .* (\d+) MB", done.stdout))
    messages, sent, megabytes = ([int(line[k]) for line in lines] for k in (1, 2, 3))
    return Spread(seconds, done.stdout, messages, sent, megabytes)


def fleet_file(tools: Tools, family: str, agents: int) -> Path:
    folder = tools.folder / f"{family}-fleet{agents}"
    if not folder.exists():
        script = [sys.executable, BENCH / "make_fleet.py", family, agents, folder]
        subprocess.run([*map(str, script), f"--seed={SEEDS[0]}", "--fleet"], check=True)
    return folder / "fleet.toml"


def ranks(tools: Tools) -> None:
    """One thread a rank; whole runs, mpirun and reading included; medians of five."""
    jobs = {
        "the paper's experiment, 200 steps": ("track", PAPER, "--steps", 200),
        "units, 10,000": ("solve", fleet_file(tools, "units", 10_000)),
        "a million agents, 400 steps": ("track", BENCH / "million.toml", "--steps", 400),
    }
    launch = [median(spread(n, "solve", DEPOT).seconds for _ in range(5)) for n in (1, 2)]
    table("Job", "One rank, s", "Two, s", "One over two", "Less mpirun", "MB of one", "MB of two")
    row("next to nothing", *launch, "", "", "", "")
    for name, job in jobs.items():
        pairs = [(spread(1, *job), spread(2, *job)) for _ in range(5)]
        one, two = (median(run.seconds for run in runs) for runs in zip(*pairs, strict=True))
        net = (one - launch[0]) / (two - launch[1])
        row(name, one, two, one / two, net, *(run.megabytes for run in pairs[0]))

    table("Job, on two ranks", "Messages a round", "Bytes a round from rank 0", "From rank 1")
    solved = spread(2, *jobs["units, 10,000"])
    rounds = int(re.findall(r"rounds +(\d+)", solved.text)[0])
    row("units, 10,000", sum(solved.messages) / rounds, *(n // rounds for n in solved.sent))
    for name, problem, flags in (
        ("the paper's experiment", PAPER, ["--no-regret"]),
        ("the same, with regret", PAPER, ["--regret"]),
        ("a million agents", BENCH / "million.toml", []),
    ):
        short, long = (spread(2, "track", problem, *flags, "--steps", n) for n in (32, 96))
        messages = (sum(long.messages) - sum(short.messages)) / 64
        row(name, messages, *((b - a) // 64 for a, b in zip(short.sent, long.sent, strict=True)))
