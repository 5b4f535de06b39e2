"""Fleets with convex quadratic costs, over a day of hours."""

import argparse
import math
import random
from collections.abc import Callable
from pathlib import Path

from block_model import SHARED, Model, Terms, ones

HOURS = range(24)


def daily(hour: int, peak_hour: int) -> float:
    """From -1 to 1."""
    return math.cos(2 * math.pi * (hour - peak_hour) / len(HOURS))


def generators(count: int, rng: random.Random, switched: bool) -> Model:
    model, capacity = Model(), 0.0
    for i in range(1, count + 1):
        size, fuel = rng.uniform(50, 450), rng.uniform(15, 30)
        least, ramp = size * rng.uniform(0.2, 0.4), size * rng.uniform(0.15, 0.5)
        curve, idling = rng.uniform(2, 8) / size, size * rng.uniform(1, 5)
        starting, stay = size * rng.uniform(2, 12), rng.randint(1, 5)
        capacity += size
        for t in HOURS:
            p = model.real(i, f"p_{i}_{t}", fuel, size, 0 if switched else least)
            model.squares[p] = curve
            change = {p: 1.0, f"p_{i}_{t - 1}": -1.0}
            if t:
                step = max(ramp, least) if switched else ramp
                model.between(i, f"ramp_{i}_{t}", change, -step, step)
            if not switched:
                continue
            on = model.integer(i, f"on_{i}_{t}", idling)
            model.row(i, f"most_{i}_{t}", {p: 1, on: -size}, "L", 0)
            model.row(i, f"least_{i}_{t}", {p: 1, on: -least}, "G", 0)
            if t:
                start = model.integer(i, f"start_{i}_{t}", starting)
                model.row(i, f"starts_{i}_{t}", {start: 1, on: -1, f"on_{i}_{t - 1}": 1}, "G", 0)
                recent = ones(f"start_{i}_{s}" for s in range(max(1, t - stay + 1), t + 1))
                model.row(i, f"up_{i}_{t}", recent | {on: -1}, "L", 0)
                before = {f"on_{i}_{max(0, t - stay)}": 1.0}
                model.row(i, f"down_{i}_{t}", recent | before, "L", 1)
    for t in HOURS:
        outputs = ones(f"p_{i}_{t}" for i in range(1, count + 1))
        model.row(SHARED, f"demand_{t}", outputs, "E", capacity * (0.62 + 0.2 * daily(t, 17)))
    return model


def dispatch(count: int, rng: random.Random) -> Model:
    """Generators with fuel curves and ramps meet a demand."""
    return generators(count, rng, switched=False)


def commitment(count: int, rng: random.Random) -> Model:
    """The same, and each is on or off, with start-up costs and least times up and down."""
    return generators(count, rng, switched=True)


def comfort(count: int, rng: random.Random) -> Model:
    """Homes with a heat pump and a battery pay for discomfort and wear, under a feeder's limit."""
    model = Model()
    loads: list[Terms] = [{} for _ in HOURS]
    for i in range(1, count + 1):
        keep, gain, wanted = rng.uniform(0.9, 0.97), rng.uniform(0.4, 0.7), rng.uniform(19, 22)
        fuss, wear, size = rng.uniform(0.05, 0.3), rng.uniform(0.005, 0.02), rng.uniform(5, 14)
        for t in HOURS:
            price = 0.25 + 0.12 * daily(t, 18)
            heat = model.real(i, f"heat_{i}_{t}", price, 5)
            warmth = model.real(i, f"temp_{i}_{t}", -2 * fuss * wanted, 25, 15)
            charge = model.real(i, f"charge_{i}_{t}", price, 3, -3)
            level = model.real(i, f"level_{i}_{t}", 0, size, size / 2 if t == HOURS[-1] else 0)
            model.squares |= {warmth: fuss, charge: wear}
            model.constant += fuss * wanted**2
            outside = (1 - keep) * (4 + 4 * daily(t, 15))
            room = {warmth: 1, heat: -gain} | ({f"temp_{i}_{t - 1}": -keep} if t else {})
            model.row(i, f"room_{i}_{t}", room, "E", outside + (0 if t else keep * wanted))
            store = {level: 1.0, charge: -1.0} | ({f"level_{i}_{t - 1}": -1.0} if t else {})
            model.row(i, f"store_{i}_{t}", store, "E", 0 if t else size / 2)
            loads[t] |= {heat: 1, charge: 1}
    for t in HOURS:
        model.row(SHARED, f"feeder_{t}", loads[t], "L", 2.4 * count)
    return model


def valley(count: int, rng: random.Random) -> Model:
    """Vans charge at a least power or not at all, and the site pays the square of its load."""
    model = Model()
    loads: list[Terms] = [{} for _ in HOURS]
    for i in range(1, count + 1):
        power, wear = rng.choice([3.7, 7.4, 11]), rng.uniform(0.001, 0.004)
        stay = range(rng.randint(2, 10), rng.randint(17, 23))
        for t in stay:
            p, on = model.real(i, f"p_{i}_{t}", 0, power), model.integer(i, f"on_{i}_{t}", 0.01)
            model.squares[p] = wear
            model.row(i, f"most_{i}_{t}", {p: 1, on: -power}, "L", 0)
            model.row(i, f"least_{i}_{t}", {p: 1, on: -1.4}, "G", 0)
            loads[t][p] = 1
        model.row(i, f"need_{i}", ones(f"p_{i}_{t}" for t in stay), "E", power * rng.uniform(1, 5))
    for t in HOURS:
        total = model.real(SHARED, f"load_{t}")
        model.squares[total] = 0.03 / count
        model.row(SHARED, f"site_{t}", loads[t] | {total: -1}, "E", -count * (2 + daily(t, 5)))
    return model


FAMILIES: dict[str, Callable[[int, random.Random], Model]] = {
    family.__name__: family for family in (dispatch, comfort, commitment, valley)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=FAMILIES)
    parser.add_argument("agents", type=int)
    parser.add_argument("stem", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    args = parser.parse_args()
    FAMILIES[args.family](args.agents, random.Random(args.seed)).write(args.stem)


if __name__ == "__main__":
    main()
