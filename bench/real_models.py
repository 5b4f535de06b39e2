"""covey beside HiGHS on models that others wrote, each as one model and as a private fleet.

Times are CPU seconds of the whole process, on one thread.
"""

from __future__ import annotations

import math
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean

import make_families
import make_linked
from public_data import DATA, read_rows
from timing import BENCH, Files, Run, Tools, row, run, table

GAP = 1e-3


@dataclass
class Instance:
    stem: Path
    best: float = math.nan  # The best cost known.

    @property
    def files(self) -> Files:
        return Path(f"{self.stem}.mps"), Path(f"{self.stem}.dec")

    @property
    def fleet(self) -> Path:
        return self.stem / "fleet.toml"


def generate(folder: Path, name: str, script: str, *given: object, flags: str = "") -> Instance:
    command = [sys.executable, BENCH / script, *given, folder / name, *flags.split()]
    subprocess.run(list(map(str, command)), check=True)
    return Instance(folder / name)


def classical_models(folder: Path, names: Iterable[str] = ()) -> list[Instance]:
    listing, names = DATA / "classics" / "instances.csv", list(names)
    generate(folder, "", "make_classics.py", listing, flags=" ".join(names))
    lines = [line for line in read_rows(listing) if not names or line["name"] in names]
    return [Instance(folder / line["name"], float(line["best"])) for line in lines]


@dataclass
class Peer:
    """A run of HiGHS, with the gap at each line of its log."""

    result: Run
    solved: bool
    gaps: list[tuple[float, float]]
    cost: float

    def seconds_to(self, gap: float) -> float | None:
        reached = [seconds for seconds, shown in self.gaps if shown <= gap]
        return min(reached, default=self.result.cpu if self.solved else None)

    def text(self) -> str:
        if self.solved:
            return f"{self.result.cpu:.3g}"
        last = self.gaps[-1][1] if self.gaps else math.inf
        state = f"{last:.2%}" if math.isfinite(last) else "no plan"
        return f"{state} at {self.result.cpu:.0f}"


def highs(tools: Tools, instance: Instance, limit: float) -> Peer:
    options = tools.folder / "highs.txt"
    options.write_text(f"mip_rel_gap={GAP}\ntime_limit={limit}\nthreads=1\nlog_file={os.devnull}\n")
    command = ("timeout", limit + 2, "stdbuf", "-oL", "highs", "--options_file", options)
    result = run(*command, instance.files[0])
    lines = re.findall(
        r"%\s+\S+\s+(\S+)\s+(\S+%|inf|Large)(?:\s+\d+\w?){4}\s+([\d.]+)s$", result.output, re.M
    )
    # Its log has the wall's clock.
    busy = result.cpu / result.seconds
    gaps = [
        (busy * float(at), float(gap[:-1]) / 100 if "%" in gap else math.inf)
        for _, gap, at in lines
    ]
    solved = re.search(r"[Ss]tatus\s+:? ?Optimal", result.output) is not None
    return Peer(result, solved, gaps, float(lines[-1][0]) if lines else math.nan)


def solve(tools: Tools, instance: Instance, gap: float, limit: float, private: bool) -> Run:
    model, blocks = instance.files
    given = (instance.fleet,) if private else (model, "--blocks", blocks)
    result = tools.covey("solve", *given, "--gap", gap, "--time-limit", limit)
    if (result.summary["bound"] or -math.inf) > instance.best * (1 + 1e-6):
        raise SystemExit(f"the bound of {instance.stem.name} is past its best known cost")
    return result


def text(result: Run) -> str:
    if result.summary["status"] == "optimal":
        return f"{result.cpu:.3g}"
    gap = result.summary["gap"]
    return f"{'no plan' if gap is None else f'{gap:.2%}'} at {result.cpu:.0f}"


def commitments(tools: Tools, pattern: str) -> Iterable[Instance]:
    for case in sorted((DATA / "uc").glob(pattern)):
        yield generate(tools.folder, case.stem, "make_uc.py", case)


def large_commitment(tools: Tools) -> None:
    """pglib's ca and ferc, to 0.1% (privately 0.2%). HiGHS gets ten times covey's longer time."""
    table("Model", "One model", "Private", "HiGHS")
    for instance in commitments(tools, "[cf]*.json"):
        ours = solve(tools, instance, GAP, 30, False), solve(tools, instance, 2 * GAP, 30, True)
        peer = highs(tools, instance, 10 * max(result.cpu for result in ours))
        row(instance.stem.name, *map(text, ours), peer.text())


def small_commitment(tools: Tools) -> None:
    """pglib's rts, and PyPSA's nine buses. To 0.1%, covey gets only as long as HiGHS needed."""
    table("Model", "1%: one model", "Private", "HiGHS", "0.1%: one model", "HiGHS")
    pypsa = generate(tools.folder, "pypsa", "make_pypsa.py", DATA / "pypsa" / "nine_buses")
    for instance in (pypsa, *commitments(tools, "rts*.json")):
        peer = highs(tools, instance, 120)
        coarse = [text(solve(tools, instance, 0.01, 30, private)) for private in (False, True)]
        fine = text(solve(tools, instance, GAP, peer.result.cpu, False)) if peer.solved else ""
        row(instance.stem.name, *coarse, peer.seconds_to(0.01) or "over 120", fine, peer.text())


def households(tools: Tools) -> None:
    """Homes with batteries and heat pumps, to 0.1%. HiGHS gets twenty times covey's longer time."""
    table("Model", "One model", "Private", "HiGHS")
    for feeders in (1, 4):
        name, flags = f"200 homes on {feeders}", f"--feeders {feeders}"
        instance = generate(tools.folder, name, "make_homes.py", 200, flags=flags)
        ours = [solve(tools, instance, GAP, 30, private) for private in (False, True)]
        row(name, *map(text, ours), highs(tools, instance, 20 * max(r.cpu for r in ours)).text())
    table("2,000 homes, privately", "Seconds on the clock", "MB")
    fleet = generate(tools.folder, "homes", "make_homes.py", 2000).fleet
    for threads in (1, 2):
        result = tools.covey("solve", fleet, threads=threads)
        row(f"Threads: {threads}", result.seconds, round(result.megabytes))


def many_limits(tools: Tools) -> None:
    """To 0.1%, in at most 30 s. The private fleet gets only as long as HiGHS took."""
    table("Model", "One model", "Private", "Its plan over HiGHS's, %", "HiGHS")
    for count in (100, 1000):
        for flags in ("", "--substation"):
            name = f"{count} feeders {flags[2:]}".strip()
            instance = generate(tools.folder, name, "make_wide.py", "feeders", count, flags=flags)
            peer = highs(tools, instance, 30)
            pooled = solve(tools, instance, GAP, 30, False)
            private = solve(tools, instance, GAP, peer.result.cpu, True)
            excess = 100 * ((private.summary["objective"] or math.inf) / peer.cost - 1)
            row(name, text(pooled), text(private), excess, peer.text())
    instance = generate(tools.folder, "steps", "make_wide.py", "batteries", 1000)
    ours = [text(solve(tools, instance, GAP, 30, private)) for private in (False, True)]
    row("Ten batteries, 1,000 steps", *ours, "", highs(tools, instance, 30).text())


def families(tools: Tools) -> None:
    """Other kinds of fleet, to 0.1% in at most 10 s."""
    table("Family", "One model", "Private", "HiGHS")
    for maker in (make_families, make_linked):
        for name in maker.FAMILIES:
            instance = generate(tools.folder, name, f"{maker.__name__}.py", name, flags="--seed 2")
            ours = [text(solve(tools, instance, GAP, 10, private)) for private in (False, True)]
            row(name, *ours, highs(tools, instance, 10).text())


def classics(tools: Tools) -> None:
    """Classical block models, to 0.1% in at most 10 s. In the means a miss counts as 10 s."""
    table("Model", "One model", "Private", "HiGHS")
    times = []
    for instance in classical_models(tools.folder):
        ours = [solve(tools, instance, GAP, 10, private) for private in (False, True)]
        peer = highs(tools, instance, 10)
        own = [result.cpu if result.summary["status"] == "optimal" else 10 for result in ours]
        times.append([*own, peer.result.cpu if peer.solved else 10])
        row(instance.stem.name, *map(text, ours), peer.text())
    row("Geometric mean", *(geometric_mean(column) for column in zip(*times, strict=True)))
