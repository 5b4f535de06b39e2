"""Seeded fleets of many kinds, each in its textbook form.

    make_families.py FAMILY OUT [--seed N]

Each becomes OUT.mps with OUT.dec, and the same problem as OUT/fleet.toml.
"""

import argparse
import math
import random
from collections import defaultdict
from collections.abc import Callable
from itertools import product
from pathlib import Path

from block_model import SHARED, Model, Terms, ones


def tariff(steps: int, rng: random.Random) -> list[float]:
    """A day's prices, with a morning and an evening peak."""
    hours = (24 * t / steps for t in range(steps))
    return [0.2 + 0.1 * math.sin((hour - 5) / 1.9) + rng.uniform(0, 0.03) for hour in hours]


def add_limits(model: Model, name: str, uses: list[Terms], most: float) -> None:
    for t, terms in enumerate(uses):
        if terms:
            model.row(SHARED, f"{name}_{t}", terms, "L", round(most, 1))


def thermostats(rng: random.Random) -> Model:
    """On/off coolers that keep a band, and run for two steps once started."""
    model, steps, homes = Model(), 24, 60
    prices = tariff(steps, rng)
    draw: list[Terms] = [{} for _ in range(steps)]
    for i in range(1, homes + 1):
        power, keep, chill = rng.uniform(2, 4), rng.uniform(0.88, 0.94), rng.uniform(1.2, 1.8)
        on = [model.integer(i, f"on_{i}_{t}", power * prices[t]) for t in range(steps)]
        for t in range(steps):
            outside = 29 + 3 * math.sin(t / 7.6)
            room = {model.real(i, f"room_{i}_{t}", 0, 25, 20): 1.0, on[t]: chill}
            if t:
                room[f"room_{i}_{t - 1}"] = -keep
            start = 0 if t else keep * rng.uniform(22, 24)
            model.row(i, f"heat_{i}_{t}", room, "E", (1 - keep) * outside + start)
            if 0 < t < steps - 1:
                model.row(i, f"run_{i}_{t}", {on[t]: 1, on[t - 1]: -1, on[t + 1]: -1}, "L", 0)
            draw[t][on[t]] = power
    add_limits(model, "feeder", draw, 1.45 * homes)
    return model


def depot(rng: random.Random) -> Model:
    """Buses whose power is off or within a range, with few chargers and a site limit."""
    model, steps, buses = Model(), 48, 120
    prices = tariff(steps, rng)
    draw: list[Terms] = [{} for _ in range(steps)]
    plugs: list[Terms] = [{} for _ in range(steps)]
    for i in range(1, buses + 1):
        first, most = rng.randrange(0, 26), rng.choice((50, 100, 150))
        stay = range(first, min(steps, first + rng.randint(14, 26)))
        for t in stay:
            power = model.real(i, f"p_{i}_{t}", prices[t] / 2, most)
            on, plug = model.integer(i, f"on_{i}_{t}"), model.integer(i, f"plug_{i}_{t}", 0.5)
            model.row(i, f"most_{i}_{t}", {power: 1, on: -most}, "L", 0)
            model.row(i, f"least_{i}_{t}", {power: 1, on: -0.2 * most}, "G", 0)
            before = {f"on_{i}_{t - 1}": 1.0} if t > first else {}
            model.row(i, f"start_{i}_{t}", {plug: 1, on: -1, **before}, "G", 0)
            draw[t][power], plugs[t][on] = 1, 1
        energy = {f"p_{i}_{t}": 0.475 for t in stay}
        model.row(i, f"need_{i}", energy, "G", round(rng.uniform(1.2, 3.2) * most, 1))
    add_limits(model, "site", draw, 13.0 * buses)
    add_limits(model, "chargers", plugs, buses // 6)
    return model


def hydro(rng: random.Random) -> Model:
    """Valleys of three reservoirs with least flows, which meet a demand beside a dear import."""
    model, steps, valleys = Model(), 48, 12
    supply: list[Terms] = [{} for _ in range(steps)]
    for i, k in product(range(1, valleys + 1), range(3)):
        most, head, size = rng.uniform(20, 60), rng.uniform(0.6, 1.4), rng.uniform(300, 900)
        inflow = rng.uniform(0.05, 0.2) * most
        for t in range(steps):
            at = f"{i}_{k}_{t}"
            flow, spill = model.real(i, f"q_{at}", 0, most), model.real(i, f"s_{at}")
            on, start = model.integer(i, f"on_{at}"), model.real(i, f"up_{at}", 4 * most, 1)
            worth = -12.0 * head * (3 - k) if t == steps - 1 else 0
            water = {model.real(i, f"v_{at}", worth, size): 1.0, flow: 1, spill: 1}
            if t:
                water[f"v_{i}_{k}_{t - 1}"] = -1
                model.row(i, f"start_{at}", {start: 1, on: -1, f"on_{i}_{k}_{t - 1}": 1}, "G", 0)
            if t and k:
                water |= {f"q_{i}_{k - 1}_{t - 1}": -1, f"s_{i}_{k - 1}_{t - 1}": -1}
            model.row(i, f"water_{at}", water, "E", inflow + (0 if t else size / 2))
            model.row(i, f"most_{at}", {flow: 1, on: -most}, "L", 0)
            model.row(i, f"least_{at}", {flow: 1, on: -0.4 * most}, "G", 0)
            supply[t][flow] = head
    for t, price in enumerate(tariff(steps, rng)):
        for band in range(4):
            cost = 60 * price * (1 + band)
            supply[t][model.real(SHARED, f"import_{t}_{band}", cost, 20 * valleys)] = 1
        model.row(SHARED, f"demand_{t}", supply[t], "E", round(valleys * (40 + 150 * price)))
    return model


def microgrids(rng: random.Random) -> Model:
    """Sites with a heat and power unit, a boiler, a heat store and a battery, on a radial line."""
    model, steps, sites = Model(), 24, 40
    prices = tariff(steps, rng)
    for i in range(1, sites + 1):
        size, store, cell = rng.uniform(40, 120), rng.uniform(80, 300), rng.uniform(10, 50)
        for t in range(steps):
            at, before = f"{i}_{t}", f"{i}_{t - 1}"
            on, mode = model.integer(i, f"on_{at}", 0.04 * size), model.integer(i, f"mode_{at}")
            made, boil = model.real(i, f"g_{at}", 0.22, size), model.real(i, f"b_{at}", 0.07)
            buy, sell = model.real(i, f"buy_{at}", prices[t]), model.real(i, f"sell_{at}", -0.08)
            fill, drain = model.real(i, f"in_{at}"), model.real(i, f"out_{at}")
            heat = {made: 1.4, boil: 1, model.real(i, f"h_{at}", 0, store): -1.0}
            soc = {model.real(i, f"e_{at}", 0, 3 * cell): 1.0, fill: -0.93, drain: 1.07}
            start = {model.real(i, f"up_{at}", 0.15 * size, 1): 1.0, on: -1}
            if t:
                heat[f"h_{before}"], soc[f"e_{before}"], start[f"on_{before}"] = 0.98, -1, 1
            load = size * rng.uniform(0.3, 0.6) * (0.3 + 4 * prices[t])
            model.row(i, f"power_{at}", {made: 1, buy: 1, drain: 1, sell: -1, fill: -1}, "E", load)
            model.row(i, f"heat_{at}", heat, "E", size * rng.uniform(0.3, 0.9))
            model.row(i, f"soc_{at}", soc, "E", 0 if t else cell)
            model.row(i, f"start_{at}", start, "G", 0)
            model.row(i, f"most_{at}", {made: 1, on: -size}, "L", 0)
            model.row(i, f"least_{at}", {made: 1, on: -size / 2}, "G", 0)
            model.row(i, f"fill_{at}", {fill: 1, mode: -cell}, "L", 0)
            model.row(i, f"drain_{at}", {drain: 1, mode: cell}, "L", cell)
    for first, t in product(range(1, sites, 8), range(steps)):
        beyond = range(first, sites + 1)
        flow = ones(f"buy_{i}_{t}" for i in beyond) | ones((f"sell_{i}_{t}" for i in beyond), -1)
        model.between(SHARED, f"line_{first}_{t}", flow, -20 * len(beyond), 24 * len(beyond))
    return model


def appliances(rng: random.Random) -> Model:
    """Homes that choose when three machines start, the dryer after the washer, under a fuse."""
    model, steps, homes = Model(), 48, 300
    prices = tariff(steps, rng)
    draw: list[Terms] = [{} for _ in range(steps)]
    for i in range(1, homes + 1):
        own: list[Terms] = [{} for _ in range(steps)]
        wish, order = rng.randrange(4, 28), {}
        for k in range(3):
            cycle = [rng.choice((0.4, 1.2, 2.0, 2.4)) for _ in range(rng.randint(2, 4))]
            for start in range(wish, wish + 16):
                cost = sum(p * prices[start + d] / 2 for d, p in enumerate(cycle))
                x = model.integer(i, f"x_{i}_{k}_{start}", cost + 0.004 * (start - wish))
                order[x] = (-start - len(cycle), start, 0)[k]
                for d, power in enumerate(cycle):
                    own[start + d][x] = draw[start + d][x] = power
            starts = ones(f"x_{i}_{k}_{start}" for start in range(wish, wish + 16))
            model.row(i, f"once_{i}_{k}", starts, "E", 1)
        model.row(i, f"order_{i}", dict(order), "G", 0)
        for t, terms in enumerate(own):
            if terms:
                model.row(i, f"fuse_{i}_{t}", terms, "L", 3.7)
    add_limits(model, "feeder", draw, 0.42 * homes)
    return model


def robots(rng: random.Random) -> Model:
    """Robots that cross a grid in time, and never share a cell."""
    model, side, steps, count = Model(), 8, 18, 22
    cells = list(product(range(side), repeat=2))
    visits: dict[tuple[int, int, int], Terms] = defaultdict(dict)
    ends = zip(rng.sample(cells, count), rng.sample(cells, count), strict=True)
    for i, (start, goal) in enumerate(ends, 1):
        flows: dict[tuple[int, int, int], Terms] = defaultdict(dict)
        moves = ((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0))
        for t, (x, y), (dx, dy) in product(range(steps), cells, moves):
            to = (x + dx, y + dy)
            early = abs(x - start[0]) + abs(y - start[1]) > t
            late = abs(to[0] - goal[0]) + abs(to[1] - goal[1]) > steps - t - 1
            if early or late or to not in cells:
                continue
            cost = 0 if (x, y) == to == goal else 1 + 0.2 * (dx != 0 or dy != 0)
            arc = model.integer(i, f"go_{i}_{t}_{x}_{y}_{to[0]}_{to[1]}", cost)
            flows[t, x, y][arc], flows[t + 1, *to][arc], visits[t + 1, *to][arc] = 1, -1, 1
        for (t, x, y), terms in flows.items():
            model.row(i, f"flow_{i}_{t}_{x}_{y}", terms, "E", (t == 0) - (t == steps))
    for (t, x, y), terms in visits.items():
        model.row(SHARED, f"cell_{t}_{x}_{y}", terms, "L", 1)
    return model


def routes(rng: random.Random) -> Model:
    """Orders that each take one path through a network with capacities, or pay a fine."""
    model, nodes, orders = Model(), 30, 150
    arcs = {(a, (a + d) % nodes): rng.randint(1, 20) for a in range(nodes) for d in (1, -1)}
    while len(arcs) < 4 * nodes:
        a, b = rng.sample(range(nodes), 2)
        arcs[a, b] = arcs[b, a] = rng.randint(5, 30)
    loads: list[Terms] = [{} for _ in arcs]
    for i in range(1, orders + 1):
        (source, sink), size = rng.sample(range(nodes), 2), rng.randint(5, 25)
        flows: list[Terms] = [{} for _ in range(nodes)]
        fine = model.integer(i, f"fine_{i}", 200 * size)
        flows[source][fine], flows[sink][fine] = 1, -1
        for load, ((a, b), length) in zip(loads, arcs.items(), strict=True):
            x = model.integer(i, f"x_{i}_{a}_{b}", length * size)
            flows[a][x], flows[b][x], load[x] = 1, -1, size
        for node, terms in enumerate(flows):
            model.row(i, f"flow_{i}_{node}", terms, "E", (node == source) - (node == sink))
    add_limits(model, "arc", loads, 75)
    return model


def jobs(rng: random.Random) -> Model:
    """A job shop indexed by time, for the least weighted tardiness. A block is a job."""
    model, machines, count, steps = Model(), 4, 12, 70
    busy: list[Terms] = [{} for _ in range(machines * steps)]
    for i in range(1, count + 1):
        weight, due = rng.randint(1, 4), rng.randint(10, 30)
        done: Terms = {}
        for k, machine in enumerate(rng.sample(range(machines), machines)):
            length = rng.randint(1, 5)
            late = [weight * max(0, t + length - due) for t in range(steps - length + 1)]
            last = k == machines - 1
            x = [model.integer(i, f"x_{i}_{k}_{t}", last * cost) for t, cost in enumerate(late)]
            model.row(i, f"once_{i}_{k}", ones(x), "E", 1)
            if done:
                model.row(i, f"after_{i}_{k}", {s: t for t, s in enumerate(x)} | done, "G", 0)
            done = {s: -float(t + length) for t, s in enumerate(x)}
            for (t, start), d in product(enumerate(x), range(length)):
                busy[machine * steps + t + d][start] = 1
    add_limits(model, "machine", busy, 1)
    return model


def outages(rng: random.Random) -> Model:
    """Plants that each stop once for maintenance, with few crews, and a demand in every week."""
    model, weeks, plants = Model(), 52, 60
    supply: list[Terms] = [{} for _ in range(weeks)]
    crews: list[Terms] = [{} for _ in range(weeks)]
    total = 0.0
    for i in range(1, plants + 1):
        size, fuel = rng.choice((50, 100, 200, 400)), rng.uniform(10, 60)
        length, crew = rng.randint(2, 6), rng.randint(2, 8)
        total += size
        starts = range(weeks - length + 1)
        stop = [model.integer(i, f"stop_{i}_{t}", size * rng.uniform(5, 10)) for t in starts]
        model.row(i, f"once_{i}", ones(stop), "E", 1)
        for t in range(weeks):
            out = stop[max(0, t - length + 1) : t + 1]
            power = model.real(i, f"p_{i}_{t}", fuel, size)
            model.row(i, f"out_{i}_{t}", {power: 1, **ones(out, size)}, "L", size)
            supply[t][power] = 1
            crews[t] |= ones(out, crew)
    for t in range(weeks):
        demand = total * (0.7 + 0.15 * math.cos(t / 8.3))
        model.row(SHARED, f"demand_{t}", supply[t], "E", round(demand))
    add_limits(model, "crews", crews, 0.55 * plants)
    return model


def rolls(rng: random.Random) -> Model:
    """Cutting stock, with rolls of three widths. A block is a roll."""
    model = Model()
    orders = [(rng.randint(12, 55), rng.randint(2, 12)) for _ in range(25)]
    count = sum(width * wanted for width, wanted in orders) // 70
    for i in range(1, count + 1):
        whole, cost = ((100, 100), (120, 118), (150, 151))[i % 3]
        load = {model.integer(i, f"used_{i}", cost): -float(whole)}
        for k, (width, wanted) in enumerate(orders):
            load[model.integer(i, f"x_{i}_{k}", 0, wanted)] = width
        model.row(i, f"width_{i}", load, "L", 0)
    for k, (_, wanted) in enumerate(orders):
        model.row(SHARED, f"order_{k}", ones(f"x_{i + 1}_{k}" for i in range(count)), "G", wanted)
    return model


def servers(rng: random.Random) -> Model:
    """Tasks that need processors and memory, for the least power. A block is a server."""
    model, count = Model(), 20
    tasks = [(rng.randint(1, 12), rng.randint(2, 40)) for _ in range(80)]
    for i in range(1, count + 1):
        sizes, rate = (rng.choice((32, 48, 64)), rng.choice((96, 128, 192))), rng.uniform(2, 5)
        on = model.integer(i, f"on_{i}", rng.uniform(1.5, 2.5) * sizes[0])
        x = [model.integer(i, f"x_{i}_{k}", rate * task[0]) for k, task in enumerate(tasks)]
        for r, size in enumerate(sizes):
            load: Terms = {name: task[r] for name, task in zip(x, tasks, strict=True)}
            model.row(i, f"room_{i}_{r}", {**load, on: -size}, "L", 0)
    for k in range(len(tasks)):
        model.row(SHARED, f"task_{k}", ones(f"x_{i + 1}_{k}" for i in range(count)), "E", 1)
    return model


def stores(rng: random.Random) -> Model:
    """Batteries that trade energy and sell reserve, behind one connection."""
    model, steps, count = Model(), 48, 150
    model.maximize = True
    prices = tariff(steps, rng)
    flow: list[Terms] = [{} for _ in range(steps)]
    spare: list[Terms] = [{} for _ in range(steps)]
    for i in range(1, count + 1):
        power, loss = rng.uniform(3, 10), rng.uniform(0.9, 0.97)
        size = power * rng.uniform(2, 6)
        for t in range(steps):
            at, price = f"{i}_{t}", prices[t] - 0.14
            fill, drain = model.real(i, f"in_{at}", -price), model.real(i, f"out_{at}", price)
            mode, held = model.integer(i, f"mode_{at}"), model.real(i, f"held_{at}")
            level = model.real(i, f"e_{at}", 0, size, size / 2 if t == steps - 1 else 0)
            soc = {level: 1.0, fill: -loss, drain: 1 / loss} | ({f"e_{i}_{t - 1}": -1} if t else {})
            model.row(i, f"soc_{at}", soc, "E", 0 if t else size / 2)
            model.row(i, f"fill_{at}", {fill: 1, mode: -power}, "L", 0)
            model.row(i, f"drain_{at}", {drain: 1, mode: power}, "L", power)
            model.row(i, f"headroom_{at}", {held: 1, drain: 1, fill: -1}, "L", power)
            model.row(i, f"backing_{at}", {held: 1, level: -1}, "L", 0)
            flow[t] |= {fill: 1, drain: -1}
            spare[t][held] = 1
    for t in range(steps):
        model.between(SHARED, f"connection_{t}", flow[t], -3.5 * count, 3.0 * count)
        model.row(SHARED, f"reserve_{t}", spare[t], "G", 1.5 * count)
    return model


def pumps(rng: random.Random) -> Model:
    """Tanks that two on/off pumps fill, with start-ups that are continuous variables."""
    model, steps, count = Model(), 48, 60
    prices = tariff(steps, rng)
    power: list[Terms] = [{} for _ in range(steps)]
    for i in range(1, count + 1):
        size, draw = rng.uniform(300, 900), rng.uniform(25, 45)
        machines = [(flow := rng.uniform(30, 70), flow * rng.uniform(0.3, 0.5)) for _ in range(2)]
        for t in range(steps):
            least = size * (0.5 if t == steps - 1 else 0.2)
            tank = {model.real(i, f"level_{i}_{t}", 0, size, least): 1.0}
            for k, (flow, kw) in enumerate(machines):
                on = model.integer(i, f"on_{i}_{k}_{t}", prices[t] * kw)
                starts = {model.real(i, f"start_{i}_{k}_{t}", 0.5): 1.0, on: -1}
                starts |= {f"on_{i}_{k}_{t - 1}": 1} if t else {}
                model.row(i, f"starts_{i}_{k}_{t}", starts, "G", 0)
                tank[on], power[t][on] = -flow, kw
            tank |= {f"level_{i}_{t - 1}": -1} if t else {}
            used = draw * (1 + 0.4 * math.sin(4 * math.pi * t / steps))
            model.row(i, f"tank_{i}_{t}", tank, "E", (0 if t else size / 2) - used)
    add_limits(model, "grid", power, 18 * count)
    return model


FAMILIES: dict[str, Callable[[random.Random], Model]] = {
    make.__name__: make
    for make in (
        *(thermostats, depot, hydro, microgrids, appliances, stores),
        *(outages, robots, routes, jobs, rolls, servers, pumps),
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=FAMILIES)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    FAMILIES[options.family](random.Random(options.seed)).write(options.out)


if __name__ == "__main__":
    main()
