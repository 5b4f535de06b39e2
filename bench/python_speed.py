"""Times the Python module beside the command line. As a script, it is the process that is timed."""

from __future__ import annotations

import json
import sys
import time
from pathlib import Path
from statistics import median
from typing import Any

from timing import BENCH, PAPER, SEEDS, Tools, fleet, row, run, table

SLOTS = 24

# What a user would run: one call, and the summary.
JOB = """
import covey, json, sys, time
job, file, options = json.loads(sys.argv[1])
began = time.perf_counter()
result = getattr(covey, job)(file, **options)
assert result.to_json()
print(time.perf_counter() - began)
"""


def sampled_fleet(folder: Path, agents: int, samples: int) -> Path:
    """Copies of a van of the depot example, each with samples of its own."""
    import numpy as np

    depot = BENCH.parent / "examples" / "depot"
    (folder / "vans").mkdir(parents=True)
    model = (depot / "vans" / "bakery.lp").read_text()
    rng = np.random.default_rng(1)
    for i in range(agents):
        (folder / "vans" / f"{i}.lp").write_text(model)
        energy = rng.uniform(5, rng.uniform(15, 45), samples)
        lines = "".join(f"{value:.3f},0.9\n" for value in energy.tolist())
        (folder / "vans" / f"{i}.csv").write_text("energy_kwh,efficiency\n" + lines)
    limits = (depot / "limits.csv").read_text().replace(",33", f",{11 * (agents // 3)}")
    (folder / "limits.csv").write_text(limits)
    (folder / "fleet.toml").write_text(
        (depot / "fleet.toml").read_text().replace("epsilon = 0.05\n", "")
    )
    return folder / "fleet.toml"


def python_jobs(tools: Tools) -> None:
    """Seconds for each job, the best of five alternating runs. The process also starts Python."""

    def compare(label: str, job: str, file: Path, threads: int = 1, **options: Any) -> None:
        flags = [part for key, value in options.items() for part in (f"--{key}", value)]
        request = json.dumps([job, str(file), {**options, "threads": threads}], default=str)
        pairs = [
            (
                tools.covey(job, file, *flags, threads=threads),
                run(sys.executable, "-c", JOB, request, one_core=threads == 1),
            )
            for _ in range(5)
        ]
        # The time that the kernel takes to find huge pages varies by seconds, for both alike.
        program = min(ours.seconds for ours, _ in pairs)
        call = min(float(python.output) for _, python in pairs)
        process = min(python.seconds for _, python in pairs)
        row(label, threads, program, call, process, call / program, process / program)

    table("Job", "Threads", "Program", "Call", "Process", "Call / program", "Process / program")
    for family, agents in (("charge", 10_000), ("charge", 100_000), ("units", 1000)):
        model, blocks = fleet(tools, family, agents, SEEDS[0])
        for threads in (1, 2) if agents == 100_000 else (1,):
            compare(f"solve {family} {agents}", "solve", model, threads, blocks=blocks)
    sampled = sampled_fleet(tools.folder / "sampled", 5000, 2000)
    tools.covey("solve", sampled, "--out", tools.folder / "plan")
    compare("solve 5000 vans, 2000 samples each", "solve", sampled)
    compare("certify them", "certify", sampled, plan=tools.folder / "plan" / "plan.csv")
    compare("samples for them", "samples", sampled)
    compare("track a million, 400 steps", "track", BENCH / "million.toml", steps=400)
    compare("track the paper's, 40 steps", "track", PAPER, steps=40)


def build_and_solve(way: str, agents: int) -> dict[str, float]:
    """The vehicles of make_fleet.py's `charge`, from arrays."""
    import numpy as np
    from scipy.sparse import csr_array

    import covey

    rng = np.random.default_rng(1)
    power = rng.uniform(3, 5, (agents, 1))
    capacity = rng.uniform(8, 16, (agents, 1))
    gain = power / 3 * rng.uniform(0.925, 0.985, (agents, 1))
    cost = power / 3 * (rng.uniform(19, 35, SLOTS) + rng.uniform(-0.3, 0.3, (agents, SLOTS)))
    start = np.zeros((agents, SLOTS))
    start[:, :1] = rng.uniform(0.2, 0.5, (agents, 1)) * capacity
    floor = np.ones((agents, SLOTS))
    floor[:, -1:] = rng.uniform(0.55, 0.78, (agents, 1)) * capacity
    charging = np.eye(SLOTS, 2 * SLOTS)
    levels = np.eye(SLOTS, 2 * SLOTS, SLOTS)
    levels[:, SLOTS:] -= np.eye(SLOTS, k=-1)
    balance: Any = levels - gain[..., None] * charging
    draw: Any = power[..., None] * charging
    if "sparse" in way:
        balance, draw = ([csr_array(matrix) for matrix in stack] for stack in (balance, draw))

    def describe(i: Any) -> dict[str, Any]:
        return {
            "variables": {
                "on": {"cost": cost[i], "max": 1, "integer": True},
                "level": {"min": floor[i], "max": capacity[i]},
            },
            "rows": {"balance": {"matrix": balance[i], "min": start[i], "max": start[i]}},
            "shares": {"import": draw[i]},
        }

    began = time.perf_counter()
    if way.startswith("stacked"):
        kinds = [covey.Agents(**describe(slice(None)))]
    else:
        kinds = [covey.Agent(**describe(i)) for i in range(agents)]
    whole = covey.Fleet(kinds, {"import": {"max": 3.0 * agents}}, threads=1)
    built = time.perf_counter()
    result = covey.solve(whole, threads=1)
    solved = time.perf_counter()
    assert result.status == "optimal", result
    return {"build": built - began, "solve": solved - built}


def python_building(tools: Tools) -> None:
    """Seconds to build a fleet of 10,000 vehicles from arrays, and to solve it."""
    table("Arrays", "Build", "Solve", "Build / solve")
    for way in ("stacked, dense", "stacked, sparse", "one by one, dense", "one by one, sparse"):
        runs = [run(sys.executable, __file__, way).summary for _ in range(5)]
        build, solve = (median(each[key] for each in runs) for key in ("build", "solve"))
        row(way, build, solve, build / solve)


if __name__ == "__main__":
    print(json.dumps(build_and_solve(sys.argv[1], 10_000)))
