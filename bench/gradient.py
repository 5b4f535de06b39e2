"""The regret of gradient steps over that of demand curves, on costs that suit them best."""

from __future__ import annotations

import itertools
from typing import Any

import numpy as np

import covey
from timing import Tools, row, table

FLEETS = (("erdos-renyi", 1000, 300), ("grid", 10_000, 600), ("ring", 1000, 1500))
DRAWS = 4  # Of each kind of wishes and motion.


def regret_ratio(seed: int, fleet: tuple[str, int, int], trend: bool, motion: str) -> float:
    """Gradient steps are given t + 1 in their formula, so that both decide step t from row t."""
    graph, agents, steps = fleet
    rng = np.random.default_rng(seed)
    h, gain = 10 ** rng.uniform(-0.3, 0.3, agents), rng.uniform(0.5, 1.5, agents)
    pull, period = 10 ** rng.uniform(-1.3, -0.5), 10 ** rng.uniform(1, 2.3)
    wish = np.linspace(20, 80, agents) if trend else rng.uniform(20, 80, agents)
    phase = rng.uniform(0, 2 * np.pi, agents) * (motion == "apart")
    swing = rng.uniform(1, 8) * (motion != "none")
    goals = wish + swing * np.cos(np.arange(1, steps + 1)[:, None] / period + phase)

    # (h + 2 pull) x = h goal + 2 pull s - gain l, with s = mean(gain x), l = 2 pull (s - mean x).
    alone, by_s, by_l = (term / (h + 2 * pull) for term in (h * goals, 2 * pull, -gain))
    matrix = [
        [1 - np.mean(gain * by_s), -np.mean(gain * by_l)],
        [2 * pull * (by_s.mean() - 1), 1 + 2 * pull * by_l.mean()],
    ]
    s, price = np.linalg.solve(matrix, [(gain * alone).mean(1), -2 * pull * alone.mean(1)])
    best = alone + np.outer(s, by_s) + np.outer(price, by_l)

    def cost(x: Any) -> float:
        load = (gain * x).mean(axis=1, keepdims=True)
        return float(np.sum(h * (x - goals) ** 2 / 2 + pull * (x - load) ** 2))

    regrets = []
    for method, t in (("gradient", "(t + 1)"), ("default", "t")):
        goal = f"wish + {swing} * cos({t} / {period} + phase)"
        problem = covey.TrackingProblem(
            steps=steps,
            seed=seed,
            method=method,
            agents={"h": h, "gain": gain, "wish": wish, "phase": phase},
            decision={"x": {"start": 50, "min": -100, "max": 200}},
            aggregate={"load": "gain * x"},
            cost=f"h * (x - ({goal}))^2 / 2 + {pull} * (x - load)^2",
            network={"graph": graph} | ({"probability": 0.02} if graph == "erdos-renyi" else {}),
        )
        path = covey.track(problem, threads=1, regret=False).trajectory["x"]
        regrets.append(cost(path[1:]) - cost(best))
    return regrets[0] / regrets[1]


def gradient(_: Tools) -> None:
    """Well-conditioned quadratic costs, with wishes that stand still, move together or apart."""
    table("Fleet", "Problems", "Gradient steps win", "Least ratio of regrets", "Median")
    for fleet in FLEETS:
        kinds = itertools.product((False, True), ("none", "together", "apart"), range(DRAWS))
        ratios = [regret_ratio(500 + k, fleet, *kind[:2]) for k, kind in enumerate(kinds)]
        wins = sum(ratio < 1 for ratio in ratios)
        row(f"{fleet[1]:,}, {fleet[0]}", len(ratios), wins, min(ratios), np.median(ratios))
