"""Turns a Power Grid Lib unit commitment case (JSON) into a block-structured model.

The model is the one that the benchmark publishes (MODEL.pdf, equations 1 to 24). Each generator
is a block; demand and reserve are the shared rows.

    python make_uc.py CASE.json OUT    # OUT.mps, OUT.dec and OUT/fleet.toml
"""

import argparse
import json
import math
from pathlib import Path
from typing import Any

from block_model import SHARED, Model, Sense, Terms, ones


def add_thermal(
    m: Model, g: int, unit: dict[str, Any], supply: list[Terms], spinning: list[Terms]
) -> None:
    n = len(supply)
    low, high = unit["power_output_minimum"], unit["power_output_maximum"]
    rise, fall = unit["ramp_up_limit"], unit["ramp_down_limit"]
    up, down = unit["time_up_minimum"], unit["time_down_minimum"]
    start_loss = max(high - unit["ramp_startup_limit"], 0)
    stop_loss = max(high - unit["ramp_shutdown_limit"], 0)
    was_on = unit["unit_on_t0"]
    was_above = was_on * (unit["power_output_t0"] - low)
    curve, starts = unit["piecewise_production"], unit["startup"]

    block = g + 1

    def reals(name: str, cost: float = 0, upper: float = math.inf, lower: float = 0) -> list[str]:
        return [m.real(block, f"{name}_{g}_{t}", cost, upper, lower) for t in range(n)]

    def binaries(name: str, cost: float = 0, lower: float = 0) -> list[str]:
        return [m.integer(block, f"{name}_{g}_{t}", cost, lower=lower) for t in range(n)]

    def row(name: str, t: int, terms: Terms, sense: Sense, side: float = 0) -> None:
        if any(terms.values()):
            m.row(block, f"{name}_{g}_{t}", terms, sense, side)

    u = binaries("u", curve[0]["cost"], lower=unit["must_run"])
    v, w = binaries("v"), binaries("w")
    kind = [binaries(f"d{s}", x["cost"]) for s, x in enumerate(starts)]
    p, r, c = reals("p"), reals("r"), reals("c", cost=1, lower=-math.inf)
    part = [reals(f"l{k}", upper=1) for k in range(len(curve))]

    held = u[: max(0, up - unit["time_up_t0"] if was_on else down - unit["time_down_t0"])]
    row("held", 0, ones(held), "E", was_on * len(held))
    too_cold: list[str] = []
    for s, following in enumerate(starts[1:]):
        lag = following["lag"]
        too_cold += kind[s][max(0, lag - unit["time_down_t0"]) : lag - 1]
        for t in range(lag - 1, n):
            stops = [w[t - k] for k in range(starts[s]["lag"], lag)]
            row(f"warm{s}", t, {kind[s][t]: 1, **ones(stops, -1)}, "L")
    row("cold", 0, ones(too_cold), "E")
    row("mayStop", 0, {w[0]: stop_loss}, "L", was_on * (high - low) - was_above)

    for t in range(n):
        supply[t] |= {p[t]: 1, u[t]: low}
        spinning[t][r[t]] = 1
        switch: Terms = {u[t]: 1, v[t]: -1, w[t]: 1}
        offer = ones([p[t], r[t]])
        if t == 0:
            row("switch", t, switch, "E", was_on)
            row("rise", t, offer, "L", rise + was_above)
            row("fall", t, {p[t]: -1}, "L", fall - was_above)
        else:
            row("switch", t, {**switch, u[t - 1]: -1}, "E")
            row("rise", t, {**offer, p[t - 1]: -1}, "L", rise)
            row("fall", t, {p[t - 1]: 1, p[t]: -1}, "L", fall)
        if (first := t + 1 - min(up, n)) >= 0:
            row("minUp", t, {**ones(v[first : t + 1]), u[t]: -1}, "L")
        if (first := t + 1 - min(down, n)) >= 0:
            row("minDown", t, {**ones(w[first : t + 1]), u[t]: 1}, "L", 1)
        row("kind", t, {v[t]: -1, **ones(x[t] for x in kind)}, "E")
        row("capStart", t, {**offer, u[t]: low - high, v[t]: start_loss}, "L")
        if t + 1 < n:
            row("capStop", t, {**offer, u[t]: low - high, w[t + 1]: stop_loss}, "L")
        for key, column in (("mw", p[t]), ("cost", c[t])):
            mix = {x[t]: point[key] - curve[0][key] for x, point in zip(part, curve, strict=True)}
            row(key, t, {column: -1, **mix}, "E")
        row("parts", t, {u[t]: -1, **ones(x[t] for x in part)}, "E")


def build(case: dict[str, Any], loose: bool = False) -> Model:
    m = Model(digits=12)
    hours = range(case["time_periods"])
    supply: list[Terms] = [{} for _ in hours]
    spinning: list[Terms] = [{} for _ in hours]
    thermal = case["thermal_generators"].values()
    for g, unit in enumerate(thermal):
        add_thermal(m, g, unit, supply, spinning)
    for g, farm in enumerate(case["renewable_generators"].values()):
        block = SHARED if loose else len(thermal) + g + 1
        least, most = farm["power_output_minimum"], farm["power_output_maximum"]
        output = [m.real(block, f"green_{g}_{t}", lower=least[t], upper=most[t]) for t in hours]
        for t in hours:
            supply[t][output[t]] = 1
        if not loose:  # A block is made of rows, and bounds are all that these have.
            m.row(block, f"farm_{g}", ones(output), "G", 0)
    for t in hours:
        m.row(SHARED, f"demand_{t}", supply[t], "E", case["demand"][t])
        m.row(SHARED, f"reserve_{t}", spinning[t], "G", case["reserves"][t])
    return m


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", type=Path)
    parser.add_argument("out", type=Path, help="path without the extension")
    parser.add_argument("--loose", action="store_true", help="leave renewables in no block")
    args = parser.parse_args()
    build(json.loads(args.case.read_text()), args.loose).write(args.out)


if __name__ == "__main__":
    main()
