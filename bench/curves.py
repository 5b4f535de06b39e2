"""Demand curves: how many rounds they need, and what a round costs."""

from __future__ import annotations

import sys
import time
import tomllib
from typing import Any

import numpy as np

import covey
from timing import BENCH, Tools, row, table

sys.path.append(str(BENCH.parent / "tests" / "track"))
import random_tracking

FRESH = range(11000, 11300)  # Nothing was tuned to these.


def building(loss: float | None, steps: int, seed: int = 71) -> tuple[Any, covey.TrackResult]:
    """The example with 500 zones and a fixed limit. Returns each round's cost too."""
    settings = tomllib.loads((BENCH.parent / "examples/building/day_ahead.toml").read_text())
    rng = np.random.default_rng(seed)
    zones = {name: rng.uniform(v["min"], v["max"], 500) for name, v in settings["random"].items()}
    del settings["random"]
    settings |= {"steps": steps, "agents": zones, "limit": {"load": {"max": 2}}}
    settings["network"] |= {} if loss is None else {"loss": loss}
    result = covey.track(covey.TrackingProblem(**settings), threads=1)
    power, costs, temperature = result.trajectory["power"], 0.0, 26.0
    for hour in range(24):
        outdoors = 32 + 3 * np.sin(2 * np.pi * (hour - 9) / 24)
        temperature = outdoors + zones["keep"] * (temperature - outdoors)
        temperature = temperature - zones["gain"] * power[..., hour]
        costs += (22 + 4 * np.sin(2 * np.pi * (hour - 14) / 24)) * power[..., hour]
        costs += (0.2 + 8 * (8 <= hour <= 17)) * (temperature - zones["wish"]) ** 2 / 2
    return np.mean(costs, axis=1), result


def seconds_a_step(steps: int, **settings: Any) -> float:
    problem = covey.TrackingProblem(steps=steps, **settings)
    return covey.track(problem, threads=1, regret=False, trajectory=False).seconds_per_step


def curves(_: Tools) -> None:
    """Demand curves with default settings, on one core."""
    table("Problems", "Idle bounds", "Within 0.1% after 30 rounds", "100", "1,000")
    for far in (None, 1e6, 1e12):
        gaps = []
        for seed in FRESH:
            case = random_tracking.make(seed, far)
            problem = covey.TrackingProblem(steps=1000, **case.settings)
            path = covey.track(problem, threads=1, regret=False).trajectory["x"]
            gaps.append([case.gap(path[step]) for step in (30, 100, 1000)])
        row(len(FRESH), far, *np.sum(np.array(gaps) < 1e-3, axis=0))

    table("Loss", "Rounds to 1%", "Worst excess", "Last residual", "ms a round")
    runs = {None: building(None, steps=400), 0.5: building(0.5, steps=600)}
    for loss, (costs, result) in runs.items():
        rounds = np.flatnonzero(costs > 1.01 * runs[None][0][-1])[-1] + 1
        row(loss, rounds, result.worst_excess, result.residual, 1000 * result.seconds_per_step)

    ring = tomllib.loads((BENCH.parent / "tests/data/tracking/ring-of-1000.toml").read_text())
    ring["network"]["loss"] = 0  # So the rounds that build the tree are the run's own.
    result = covey.track(covey.TrackingProblem(**ring), threads=1, regret=False)
    errors = abs(result.trajectory["x"] - result.decisions["x"]).max(axis=1)
    table("A ring of 1,000: rounds to within 0.05", "Residual after 1,500")
    row(np.flatnonzero(errors > 0.05)[-1] + 1, result.residual)

    table("Decisions with ramps", "Aggregate", "Microseconds an agent")
    for size, load in ((24, "sum(p)"), (240, "sum(p)"), (24, "p"), (240, "p")):
        # A sum's weight falls with the horizon, or it would push every decision to its bound.
        weight = 0.01 if load == "p" else 0.24 / size
        seconds = seconds_a_step(
            20,
            agents=32,
            random={"wish": {"min": 0, "max": 9, "size": size}},
            decision={"p": {"size": size, "min": 0, "max": 9}},
            constraint={"ramp": {"row": f"p[1:] - p[:{size - 1}]", "min": -1, "max": 1}},
            aggregate={"load": load},
            cost=f"sum((p - wish - sin(t))^2) + {weight} * sum(load^2)",
        )
        row(size, load, 1e6 * seconds / 32)

    million = tomllib.loads((BENCH / "million.toml").read_text())
    del million["steps"]
    device = covey.Device(covey.TrackingProblem(**million | {"agents": 9, "method": "default"}), 0)
    start = time.process_time()
    for _step in range(20_000):
        device.advance()
    each = (time.process_time() - start) / 20_000
    table("A Python Device, microseconds a round")
    row(1e6 * each)
