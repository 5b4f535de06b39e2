"""Times a `Solver` that lasts against cold solves, as the horizon moves on.

    python rolling.py [--homes 200] [--steps 96] [--open-loop]

The homes carry out each plan's first quarter hour, and the next plan starts from where they then
stand. Times are CPU seconds on one thread, with the update and without building the fleet.
"""

import argparse
import random
import time
from collections.abc import Callable
from functools import partial
from statistics import mean, median
from typing import Any

import numpy as np

import covey
import make_homes as homes
from make_homes import HOURS, SLOTS

GROUPS = ("buy", "sell", "fill", "drain", "level", "heat", "room", "filling", "start")


def matrix(**blocks: Any) -> dict[str, Any]:
    """From each group's diagonals, `{lag: coefficients}`, with a coefficient for each home."""
    entries = [
        (t, GROUPS.index(group) * SLOTS + t - lag, value)
        for group, diagonals in blocks.items()
        for lag, value in diagonals.items()
        for t in range(lag, SLOTS)
    ]
    rows, columns, values = zip(*entries, strict=True)
    return {"row": rows, "column": columns, "value": np.stack(np.broadcast_arrays(*values), -1)}


class Street:
    """The homes of make_homes.py, as they stand at some quarter hour."""

    def __init__(self, count: int) -> None:
        rng = random.Random(1)
        self.homes = [homes.draw_home(rng) for _ in range(count)]
        self.all: Any = homes.Home._make(map(np.array, zip(*self.homes, strict=True)))
        bands = homes.comfort_bands(days=365, seed=1)
        self.bands = np.array([bands[home.tau] for home in self.homes])
        self.loads = np.array([[home.load(t) for t in range(SLOTS)] for home in self.homes])
        self.now = 0
        self.stored: Any = self.all.stored
        self.indoors: Any = self.all.indoors
        self.ready: Any = (
            self.all.ready
        )  # The slot of the horizon from which each appliance may start.
        self.running = np.zeros(count, int)  # The slots that each has yet to run.

    def follow(self, plan: covey.Plan) -> None:
        """Carries out the plan's first quarter hour."""
        self.stored, self.indoors = plan.variable("level")[:, 0], plan.variable("room")[:, 0]
        started = plan.variable("start")[:, 0] > 0.5
        self.running = np.where(started, self.all.length, self.running) - 1
        self.ready = self.ready + SLOTS * started - 1

    def fleet(self) -> covey.Fleet:
        h, t = self.all, np.arange(SLOTS)
        times = range(self.now, self.now + SLOTS)
        spot = np.array([homes.spot(now) for now in times])
        leak = HOURS / h.tau
        lowest = np.where(t == SLOTS - 1, h.stored[:, None], 0.1 * h.capacity[:, None])
        waited = t - self.ready[:, None]
        may_start = (waited >= 0) & (waited < homes.WINDOW) & (t + h.length[:, None] <= SLOTS)
        load = np.roll(self.loads, -self.now, 1) + h.draw[:, None] * (t < self.running[:, None])
        warmth = np.outer(leak, [homes.outdoors(now) for now in times])
        warmth[:, 0] += (1 - leak) * self.indoors
        variables = {
            "buy": {"cost": HOURS * (spot + homes.GRID_FEE), "max": homes.FUSE},
            "sell": {"cost": -HOURS * spot, "max": homes.FUSE},
            "fill": {"max": h.power[:, None]},
            "drain": {"cost": HOURS * homes.WEAR, "max": h.power[:, None]},
            "level": {"min": lowest, "max": h.capacity[:, None]},
            "heat": {"max": h.pump[:, None]},
            "room": {"min": self.bands[..., 0], "max": self.bands[..., 1]},
            "filling": {"max": 1, "integer": True},
            "start": {"max": may_start.astype(float), "integer": True},
        }
        runs = {lag: -h.draw * (lag < h.length) for lag in range(h.length.max())}
        one, each = {0: 1}, np.ones(len(self.homes))
        less, rate = {0: -1}, HOURS * homes.EFFICIENCY
        equations = {
            "meter": (
                matrix(buy=one, sell=less, fill=less, drain=one, heat=less, start=runs),
                load,
            ),
            "battery": (
                matrix(
                    level={0: each, 1: -1}, fill={0: -rate}, drain={0: HOURS / homes.EFFICIENCY}
                ),
                np.outer(self.stored, t == 0),
            ),
            "building": (
                matrix(room={0: 1, 1: leak - 1}, heat={0: -leak * homes.COP / h.loss}),
                warmth,
            ),
            "once": (
                np.repeat([g == "start" for g in GROUPS], SLOTS) * 1.0,
                may_start.any(1) * 1.0,
            ),
        }
        rows = {name: {"matrix": a, "min": b, "max": b} for name, (a, b) in equations.items()}
        rows["may_fill"] = {"matrix": matrix(fill=one, filling={0: -h.power}), "max": 0}
        rows["may_drain"] = {
            "matrix": matrix(drain=one, filling={0: h.power}),
            "max": h.power[:, None],
        }
        agents = covey.Agents(
            variables={name: {"size": SLOTS, **variables[name]} for name in GROUPS},
            rows=rows,
            shares={"feeder": matrix(buy={0: each}, sell=less)},
        )
        most = 1.8 * len(self.homes)
        return covey.Fleet(agents, {"feeder": {"min": -most, "max": most}}, threads=1)


def timed(solve: Callable[..., covey.SolveResult]) -> tuple[covey.SolveResult, float]:
    began = time.process_time()
    result = solve(threads=1)
    assert result.status == "optimal"
    return result, time.process_time() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--homes", type=int, default=200)
    parser.add_argument("--steps", type=int, default=SLOTS)
    parser.add_argument("--every", type=int, default=4, help="steps between cold solves")
    parser.add_argument("--open-loop", action="store_true", help="as make_homes.py --first does")
    options = parser.parse_args()
    street = Street(options.homes)
    solver = covey.Solver(street.fleet())

    def again(fleet: covey.Fleet, steps: int, **given: Any) -> covey.SolveResult:
        solver.shift(steps)
        solver.update(fleet)
        return solver.solve(**given)

    result = solver.solve(threads=1)
    times: dict[str, list[float]] = {"cold": [], "moved on": [], "unchanged": []}
    for step in range(options.steps):
        if not options.open_loop:
            street.follow(result.plan)
        street.now += 1
        result, seconds = timed(partial(again, street.fleet(), 1))
        times["moved on"].append(seconds)
        if step % options.every == 0:
            times["unchanged"].append(timed(partial(again, street.fleet(), 0))[1])
            cold, seconds = timed(partial(covey.solve, solver.fleet))
            times["cold"].append(seconds)
            assert result.bound and result.objective and cold.bound and cold.objective
            assert max(result.bound, cold.bound) <= min(result.objective, cold.objective) + 1e-6
    for name, own in times.items():
        ratio = median(own) / median(times["cold"])
        print(
            f"{name:10} median {median(own):.3f} s, {ratio:.3f} of cold; "
            f"mean {mean(own):.3f} s, longest {max(own):.3f} s"
        )


if __name__ == "__main__":
    main()
