"""Random convex tracking problems, each built around an optimum that is known exactly.

A point, its multipliers and a price are drawn first. Each agent's linear cost is then whatever
makes the optimality conditions hold there.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Function = Callable[[Array], Array]

# Of d, the offset from the agent's favourite point: the formula, its value and its slope.
OWN: dict[str, tuple[str, Function, Function]] = {
    "quadratic": ("d^2", np.square, lambda d: 2 * d),
    "quartic": ("d^4", lambda d: d**4, lambda d: 4 * d**3),
    "exponential": ("exp(3 * d)", lambda d: np.exp(3 * d), lambda d: 3 * np.exp(3 * d)),
    "hyperbola": ("sqrt(0.01 + d^2)", lambda d: np.hypot(0.1, d), lambda d: d / np.hypot(0.1, d)),
    "dead band": (
        "max(0, abs(d) - 0.2)^2",
        lambda d: np.maximum(0, abs(d) - 0.2) ** 2,
        lambda d: 2 * np.sign(d) * np.maximum(0, abs(d) - 0.2),
    ),
    "kinked": ("(d^2 + abs(d))", lambda d: d**2 + abs(d), lambda d: 2 * d + np.sign(d)),
    "linear": ("0 * d", np.zeros_like, np.zeros_like),
}
SHARED = ("quadratic", "exponential", "abs", "hinge", "peak", "barrier", "limit", "formation")


@dataclass
class Case:
    name: str
    settings: dict[str, Any]
    cost: Callable[[Array], float]  # Of the decisions, as (agents, size).
    excess: Callable[[Array], float]
    best: Array
    start: Array

    def gap(self, x: Array) -> float:
        """The share of the start's extra cost that is left, or the limit's excess if larger."""
        best = self.cost(self.best)
        scale = min(abs(best), abs(self.cost(self.start) - best)) or 1
        return float(np.nan_to_num(max(abs(self.cost(x) - best) / scale, self.excess(x)), nan=1))


def vector(values: Array) -> str:
    return str([float(value) for value in values])


def shared_term(
    kind: str, rng: np.random.Generator, s: Array
) -> tuple[str, Callable[[Array], float], Array]:
    """A function of e, the aggregate less its optimal value: formula, value, and a slope at 0."""
    k = float(10 ** rng.uniform(-1, 3))
    push = rng.uniform(0.1, 0.9, len(s))
    if kind == "quadratic":
        at = push / k
        return f"{k} * sum((e + {vector(at)})^2)", lambda e: k * sum((e + at) ** 2), 2 * push
    if kind == "exponential":
        return "sum(exp(8 * e)) / 8", lambda e: sum(np.exp(8 * e)) / 8, np.ones_like(s)
    if kind == "abs":
        return "3 * sum(abs(e))", lambda e: 3 * sum(abs(e)), 3 * (2 * push - 1)
    if kind == "hinge":
        return "3 * sum(max(0, e))", lambda e: 3 * sum(np.maximum(0, e)), 3 * push
    if kind == "peak":
        return "3 * max(e)", lambda e: 3 * max(e), 3 * push / sum(push)
    if kind == "barrier":
        return "-0.01 * sum(log(0.01 - e))", lambda e: -0.01 * sum(np.log(0.01 - e)), 1 + 0 * s
    return "0", lambda _: 0.0, 3 * push * (kind == "limit")


def make(seed: int, far: float | None = None) -> Case:
    """With `far`, each bound that does not bind is that many units away."""
    rng = np.random.default_rng(seed)
    agents, n, m = (int(rng.integers(1, most + 1)) for most in (30, 5, 3))
    own, shared = str(rng.choice(list(OWN))), str(rng.choice(SHARED))
    graph = str(rng.choice(["ring", "grid", "complete", "erdos-renyi"]))
    units, load_unit = (10 ** rng.uniform(-3, 6, size) for size in (n, m))
    cost_unit = 10 ** rng.uniform(-3, 6)
    formula, value, slope = OWN[own]

    y = np.clip(rng.uniform(-0.2, 1.2, (agents, n)), 0, 1)
    favourite = rng.uniform(0, 1, y.shape)
    stiffness = 10 ** rng.uniform(0, rng.choice([1, 4]), (agents, 1))
    gains = rng.uniform(0.1, 1, (agents, m, n)) * (rng.random((m, n)) < 0.7)
    gains[:, :, 0] += 0.1

    def load(y: Array) -> Array:
        return np.asarray(np.einsum("imn,in->m", gains, y) / agents)

    s = load(y)
    term, term_value, price = shared_term(shared, rng, s)
    pull = rng.uniform(0.1, 10) * (shared == "formation")  # Of y[0] towards the first aggregate.
    price[0] -= 2 * pull * np.mean(y[:, 0] - s[0])
    force = stiffness * slope(y - favourite) + np.einsum("imn,m->in", gains, price)
    force[:, 0] += 2 * pull * (y[:, 0] - s[0])
    force += rng.uniform(0, 2, y.shape) * ((y == 1) * 1.0 - (y == 0))
    binds = (rng.random((agents, 1)) < 0.5) & (has_row := rng.random() < 0.5)
    force += binds * rng.uniform(0, 2, (agents, 1))
    linear = -force

    def cost(x: Array) -> float:
        z = np.reshape(x, y.shape) / units
        own_cost = np.sum(stiffness * value(z - favourite) + linear * z)
        tension = pull * np.sum((z[:, 0] - load(z)[0]) ** 2)
        with np.errstate(invalid="ignore"):
            return float(own_cost + tension + agents * term_value(load(z) - s))

    def excess(x: Array) -> float:
        return float(max(load(np.reshape(x, y.shape) / units) - s)) if shared == "limit" else 0

    columns = {"k": stiffness[:, 0], "most": (y.sum(1, keepdims=True) + 0.3 * ~binds)[:, 0]}
    for name, table in (("c", favourite), ("q", linear), ("g", gains.reshape(agents, -1))):
        columns |= {f"{name}[{k}]": column for k, column in enumerate(table.T)}
    tension = f"{pull} * (y[0] - load[0] / {load_unit[0]})^2"
    settings: dict[str, Any] = {
        "agents": columns,
        "define": {
            "y": f"x / {vector(units)}",
            "d": "y - c",
            "e": f"load / {vector(load_unit)} - {vector(s)}",
        },
        "decision": {"x": {"size": n, "min": 0, "max": vector(units)}},
        "aggregate": {"load": f"{vector(load_unit)} * (g @ y)"},
        "cost": f"{cost_unit} * (sum(k * {formula} + q * y) + {tension} + {term})",
        "network": {"graph": graph},
        "seed": seed,
    }
    if far:
        for name, side in (("min", np.where(y == 0, 0, -far)), ("max", np.where(y == 1, 1, far))):
            columns |= {f"{name}_x[{k}]": column for k, column in enumerate((side * units).T)}
            settings["decision"]["x"][name] = f"{name}_x"
    if has_row:
        settings["constraint"] = {"total": {"row": "sum(y)", "max": "most"}}
    if shared == "limit":
        settings["limit"] = {"load": {"max": vector(s * load_unit)}}
    name = f"{own}, {shared}, {graph}, {agents} agents, n = {n}, m = {m}, row = {has_row}"
    return Case(name, settings, cost, excess, y * units, 0 * y)
