"""Fleets whose shared rows link agents to each other, where most fleets share a capacity.

python make_linked.py expansion OUT [--size 8] [--seed 1]
"""

import argparse
import math
import random
from collections.abc import Callable
from pathlib import Path

from block_model import SHARED, Model, Terms, ones


def sunshine(hour: int) -> float:
    """At dusk it is not quite zero, as in real series."""
    return max(0.0, math.sin((hour % 24 - 6) / 12 * math.pi))


def expansion(rng: random.Random, buses: int = 8) -> Model:
    """A linear programme: what to build at each bus and on each line, under a cap on emissions."""
    model, hours = Model(), range(21 * buses)
    days = len(hours) / 24
    balances: dict[tuple[int, int], Terms] = {}
    emissions: Terms = {}
    for bus in range(1, buses + 1):
        prices = {"wind": 250, "sun": 120, "gas": 130, "power": 40, "energy": 30}
        built = {
            kind: model.real(bus, f"built_{kind}_{bus}", days * price * rng.uniform(0.8, 1.2))
            for kind, price in prices.items()
        }
        wind = rng.random()
        for t in hours:
            at, wind = f"{bus}_{t}", min(1, max(0, wind + rng.gauss(0, 0.08)))
            parts = {"wind": wind, "sun": 0.7 * sunshine(t), "gas": 1}
            for kind, part in parts.items():
                made = model.real(bus, f"{kind}_{at}", 70 if kind == "gas" else 0.01)
                model.row(bus, f"most_{made}", {made: 1, built[kind]: -part}, "L", 0)
            fill, drain, level = (model.real(bus, f"{x}_{at}") for x in ("in", "out", "level"))
            for x, kind in (fill, "power"), (drain, "power"), (level, "energy"):
                model.row(bus, f"most_{x}", {x: 1, built[kind]: -1}, "L", 0)
            store = {level: 1, f"level_{bus}_{hours[t - 1]}": -1, fill: -0.95, drain: 1.05}
            model.row(bus, f"store_{at}", store, "E", 0)
            balances[bus, t] = ones(f"{kind}_{at}" for kind in parts) | {drain: 1, fill: -1}
            emissions[f"gas_{at}"] = 0.4
    lines = [(bus, bus % buses + 1) for bus in range(1, buses + 1)] + [(1, buses // 2 + 1)]
    for line, (start, end) in enumerate(lines, start=buses + 1):
        rating = model.real(line, f"rating_{line}", 3 * days)
        for t in hours:
            flow = model.real(line, f"flow_{line}_{t}", lower=-math.inf)
            model.row(line, f"most_{flow}", {flow: 1, rating: -1}, "L", 0)
            model.row(line, f"least_{flow}", {flow: 1, rating: 1}, "G", 0)
            balances[start, t][flow], balances[end, t][flow] = -1, 1
    loads = [rng.uniform(200, 900) for _ in range(buses)]
    for (bus, t), terms in balances.items():
        demand = loads[bus - 1] * (1 + 0.2 * math.sin(2 * math.pi * t / 24))
        model.row(SHARED, f"balance_{bus}_{t}", terms, "E", demand)
    model.row(SHARED, "emissions", emissions, "L", 0.04 * sum(loads) * len(hours))
    return model


def trades(rng: random.Random, homes: int = 40) -> Model:
    """Homes with solar and a battery trade in pairs. What one sends, the other must receive."""
    model, everyone = Model(), range(1, homes + 1)
    pairs = [(i, j) for i in everyone for j in range(1, i) if rng.random() < 5 / homes]
    for i in everyone:
        solar, size = rng.uniform(0, 6), rng.uniform(0, 10)
        for t in range(24):
            at = f"{i}_{t}"
            buy, sell = model.real(i, f"buy_{at}", 0.3, 20), model.real(i, f"sell_{at}", -0.05, 20)
            fill, drain = model.real(i, f"in_{at}", 0, 3), model.real(i, f"out_{at}", 0.01, 3)
            level, buys = model.real(i, f"level_{at}", 0, size), model.integer(i, f"buys_{at}")
            partners = [sum(pair) - i for pair in pairs if i in pair]
            meter = ones(model.real(i, f"from_{j}_{at}", 0, 3, -3) for j in partners)
            meter |= {buy: 1, sell: -1, fill: -1, drain: 1}
            model.row(i, f"meter_{at}", meter, "E", rng.uniform(0.3, 2) - solar * sunshine(t))
            store = {level: 1, fill: -0.95, drain: 1.05} | ({f"level_{i}_{t - 1}": -1} if t else {})
            model.row(i, f"store_{at}", store, "E", 0)
            model.row(i, f"may_buy_{at}", {buy: 1, buys: -20}, "L", 0)
            model.row(i, f"may_sell_{at}", {sell: 1, buys: 20}, "L", 20)
    for i, j in pairs:
        for t in range(24):
            both = ones((f"from_{j}_{i}_{t}", f"from_{i}_{j}_{t}"))
            model.row(SHARED, f"trade_{i}_{j}_{t}", both, "E", 0)
    return model


def scenarios(rng: random.Random, count: int = 40) -> Model:
    """Where to open servers before the clients are known. A block is a scenario."""
    model, sites, clients = Model(), range(2 + count // 5), range(count)
    prices = [rng.randint(40, 80) for _ in sites]
    loads = [[rng.randint(1, 25) for _ in sites] for _ in clients]
    size = round(sum(map(sum, loads)) / len(sites) / 3)
    for s in range(1, count + 1):
        present = [i for i in clients if rng.random() < 0.5]
        for j in sites:
            opened = model.integer(s, f"open_{s}_{j}", prices[j] / count)
            served = {
                model.integer(s, f"serve_{s}_{i}_{j}", -loads[i][j] / count): float(loads[i][j])
                for i in present
            }
            over = model.real(s, f"over_{s}_{j}", 1000 / count)
            model.row(s, f"size_{s}_{j}", served | {over: -1, opened: -size}, "L", 0)
            if s > 1:
                model.row(SHARED, f"same_{s}_{j}", {opened: 1, f"open_1_{j}": -1}, "E", 0)
        for i in present:
            model.row(s, f"client_{s}_{i}", ones(f"serve_{s}_{i}_{j}" for j in sites), "E", 1)
    return model


def drones(rng: random.Random, count: int = 8) -> Model:
    """Drones cross a circle with the least thrust. Big-M rows keep each pair a metre apart."""
    model, steps, sides = Model(), 16, [(axis, sign) for axis in "xy" for sign in (1, -1)]
    for i in range(1, count + 1):
        for axis, part in ("x", math.cos), ("y", math.sin):
            start = 10 * part(2 * math.pi * i / count)
            ends = {0: start, steps: rng.uniform(-1, 1) - start}
            for t in range(steps + 1):
                at, before, top = f"{axis}_{i}_{t}", f"{axis}_{i}_{t - 1}", 0 if t in ends else 3
                model.real(i, at, 0, ends.get(t, 15), ends.get(t, -15))
                speed = model.real(i, f"v{at}", 0, top, -top)
                if t:
                    push, pull = (model.real(i, f"{way}_{at}", 1, 1) for way in ("push", "pull"))
                    model.row(i, f"move_{at}", {at: 1, before: -1, f"v{before}": -1}, "E", 0)
                    thrust = {speed: 1.0, f"v{before}": -1, push: -1, pull: 1}
                    model.row(i, f"thrust_{at}", thrust, "E", 0)
        for j, t in ((j, t) for j in range(1, i) for t in range(1, steps)):
            clear = [model.integer(i, f"clear_{i}_{j}_{t}_{k}") for k in range(len(sides))]
            model.row(i, f"some_side_{i}_{j}_{t}", ones(clear), "G", 1)
            for flag, (axis, sign) in zip(clear, sides, strict=True):
                apart: Terms = {f"{axis}_{i}_{t}": sign, f"{axis}_{j}_{t}": -sign, flag: -31}
                model.row(SHARED, f"apart_{flag}", apart, "G", -30)
    return model


def stages(rng: random.Random, items: int = 20) -> Model:
    """Lot sizing of products and their parts, on one machine. A block is an item."""
    model, weeks, products = Model(), range(12), items // 5
    machine: list[Terms] = [{} for _ in weeks]
    for i in range(1, items + 1):
        is_part = i > products
        setup, holding = rng.randint(100, 600), rng.uniform(0.2, 1) * (1 if is_part else 3)
        for t in weeks:
            made, runs = model.real(i, f"made_{i}_{t}"), model.integer(i, f"runs_{i}_{t}", setup)
            stock = {made: 1.0, model.real(i, f"stock_{i}_{t}", holding): -1}
            stock |= {f"stock_{i}_{t - 1}": 1} if t else {}
            model.row(i, f"setup_{i}_{t}", {made: 1, runs: -1500}, "L", 0)
            if is_part:
                stock[f"made_{(i - products + 1) // 2}_{t}"] = -1
            demand = 0 if is_part or t < 2 else rng.randint(20, 120)
            block, name = (SHARED, "feed") if is_part else (i, "sales")
            model.row(block, f"{name}_{i}_{t}", stock, "E", demand)
            machine[t] |= {made: 1, runs: 15}
    for t in weeks:
        model.row(SHARED, f"machine_{t}", machine[t], "L", 110 * items)
    return model


def peak(rng: random.Random, vans: int = 500) -> Model:
    """Vans on chargers of three powers, each on or off, pay for the site's highest load."""
    model, steps = Model(), range(48)
    loads: list[Terms] = [{} for _ in steps]
    for i in range(1, vans + 1):
        power, stay = rng.choice((3.7, 7.4, 11)), steps[rng.randint(0, 16) : rng.randint(30, 48)]
        for t in stay:
            on = model.integer(i, f"on_{i}_{t}", power * (0.1 + 0.05 * math.sin(t / 7.6)))
            loads[t][on] = power
        model.row(i, f"need_{i}", ones(f"on_{i}_{t}" for t in stay), "G", rng.randint(3, 12))
    highest = model.real(SHARED, "peak", 3)
    for t in steps:
        model.row(SHARED, f"load_{t}", loads[t] | {highest: -1}, "L", 0)
    return model


FAMILIES: dict[str, Callable[..., Model]] = {
    make.__name__: make for make in (expansion, trades, scenarios, drones, stages, peak)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=FAMILIES)
    parser.add_argument("out", type=Path)
    parser.add_argument("--size", type=int, help="the number of agents")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    size = [options.size] if options.size else []
    FAMILIES[options.family](random.Random(options.seed), *size).write(options.out)


if __name__ == "__main__":
    main()
