"""Each feature through each interface, on a small input and a large one."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import median

from charging import MAKE_LOGS
from python_speed import sampled_fleet
from timing import BENCH, Tools, fleet, row, run, table

SEED = 707  # Nothing was tuned to these inputs.


@dataclass
class Case:
    name: str
    job: str  # As call.cpp knows it.
    files: list[Path]
    command: list[object]  # Of the program; empty if it has none.
    peer: Callable[[], float] | None = None
    peer_name: str = ""


def fleets(tools: Tools) -> Iterator[Case]:
    for family, agents in (("charge", 30), ("charge", 2000), ("units", 20), ("units", 150)):
        model, blocks = fleet(tools, family, agents, SEED)
        command: list[object] = ["solve", model, "--blocks", blocks]

        def highs(model: Path = model) -> float:
            return tools.highs(model, 1e-3, 20) or 20.0

        yield Case(f"solve, {agents} {family}", "solve", [model, blocks], command, highs, "HiGHS")
    for agents, samples in ((9, 1000), (300, 10_000)):
        file = sampled_fleet(tools.folder / f"vans{agents}", agents, samples)
        plan = file.parent / "out" / "plan.csv"
        tools.covey("solve", file, "--out", plan.parent)
        size = f"{agents} vans of {samples:,} samples"

        def pandas(file: Path = file, plan: Path = plan) -> float:
            return float(run(tools.peers / "python", BENCH / "certify_peer.py", file, plan).output)

        yield Case(f"solve, {size}", "solve", [file], ["solve", file])
        command = ["certify", file, "--plan", plan]
        yield Case(f"certify, {size}", "certify", [file, plan], command, pandas, "pandas")
        yield Case(f"samples, {size}", "samples", [file], ["samples", file])


def tracking(tools: Tools) -> Iterator[Case]:
    def problem(agents: int, steps: int, graph: str = "grid", more: str = "") -> Path:
        text = (BENCH / "million.toml").read_text().replace("1000000", str(agents))
        text = text.replace("steps = 50", f"steps = {steps}\nseed = {SEED}")
        if graph == "random":
            text = text.replace('"grid"', f'"erdos-renyi"\nprobability = {20 / agents}')
        if "[user]" in more:
            text = text.replace('method = "pat"', "")
        file = tools.folder / "track.toml"
        file.write_text(text + more)
        return file

    def faster_peer(agents: int, steps: int, graph: str) -> float:
        script = (tools.peers / "python", BENCH / "track_peers.py")
        flags = ("--agents", agents, "--steps", steps, "--graph", graph)
        runs = (run(*script, library, *flags).summary for library in ("numpy", "jax"))
        return float(min(each["seconds"] for each in runs))

    for agents, steps, graph in ((100, 5000, "grid"), (50_000, 500, "random")):
        file = problem(agents, steps, graph)
        name = f"track, {agents:,} agents, {graph}, {steps:,} steps"
        peer = partial(faster_peer, agents, steps, graph)
        yield Case(name, "track", [file], ["track", file], peer, "NumPy or JAX")
    user = '[user]\nsimulated = "0.5 * (x - 40)^2"\n'
    for agents, steps in ((20, 200), (2000, 50)):
        size = f"{agents:,} agents, {steps} steps"
        file = problem(agents, steps, more=user)
        yield Case(f"track and learn, {size}", "track", [file], ["track", file])
        saved = tools.folder / "saved"
        command: list[object] = ["track", file, "--checkpoint", saved, "--checkpoint-every", 0]
        yield Case("the same, saving each step", "track", [file, saved], command)
    for agents, steps in ((20, 1000), (1000, 200)):
        size = f"{agents:,} agents, {steps:,} steps"
        file = problem(agents, steps)
        yield Case(f"step by step, {size}", "live", [file], ["track", file, "--live"])
        yield Case(f"devices, {size}", "devices", [file], [])
        file = problem(agents, steps, more="loss = 0.3\ndelay = 3\n")
        yield Case(f"a bad network, {size}", "track", [file], ["track", file])


def charging(tools: Tools) -> Iterator[Case]:
    site = tools.folder
    for cars in (20, 2000):
        subprocess.run([sys.executable, MAKE_LOGS, site, str(cars), "120", str(SEED)], check=True)
        files = [f"--{name}={site / name}.csv" for name in ("history", "prices", "cars")]
        yield Case(f"charge plan, {cars:,} cars", "plan", [site], ["charge", "plan", *files])
        command: list[object] = ["charge", "backtest", *files[:2]]
        yield Case(f"charge backtest, {cars:,} drivers", "backtest", [site], command)


def features(tools: Tools) -> None:
    """Milliseconds from files to summary, as medians of three. The program's include its start."""
    table("Feature", "Program", "C++", "Python", "Peer", "Peer over program", "Over C++")

    def milliseconds(seconds: Callable[[], float]) -> float:
        def fresh() -> float:
            (tools.folder / "saved").unlink(missing_ok=True)
            return seconds()

        return 1000 * median(fresh() for _ in range(3))

    def program(case: Case) -> float:
        words = (tools.program, *case.command, "--json", "--threads=1")
        return run(*words, lines="{}\n" * 1000 if case.job == "live" else "").seconds

    def call(case: Case, *caller: object) -> float:
        return float(run(*caller, case.job, *case.files).output)

    for cases in (fleets, tracking, charging):
        for case in cases(tools):
            own = milliseconds(partial(program, case)) if case.command else 0
            cpp = milliseconds(partial(call, case, "covey_call"))
            python = milliseconds(partial(call, case, sys.executable, BENCH / "call.py"))
            figures = [f"{value:,.0f}" if value else "" for value in (own, cpp, python)]
            if case.peer:
                peer = 1000 * case.peer()
                row(case.name, *figures, f"{peer:,.0f}, {case.peer_name}", peer / own, peer / cpp)
            else:
                row(case.name, *figures, "", "", "")
