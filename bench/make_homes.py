"""Writes a residential aggregator's day-ahead plan as a block-structured model.

Each home is a block of 96 quarter hours: a meter with separate prices to buy and sell, PV, a
battery, a heat pump in a one-node building, and an appliance that runs once. Feeder limits are the
shared rows. The comfort band holds under every sampled error of the outdoor temperature's forecast.

    python make_homes.py 200 OUT [--feeders 4] [--lp]    # OUT.mps, OUT.dec and OUT/fleet.toml
"""

import argparse
import math
import random
from pathlib import Path
from typing import NamedTuple

from block_model import SHARED, Model, Terms, ones

SLOTS, HOURS = 96, 0.25
TIME_CONSTANTS = (20.0, 30.0, 45.0, 60.0, 80.0)  # Of the buildings, in hours.
COLDEST, WARMEST = 19.5, 23.0
EFFICIENCY, COP, GRID_FEE, WEAR = 0.95, 3.2, 0.11, 0.015
FUSE = 11  # Of a home, in kW.
WINDOW = 32  # Slots in which the appliance may start.


def bump(slot: int, hour: float, width: float) -> float:
    distance = (slot * HOURS - hour + 12) % 24 - 12
    return math.exp(-((distance / width) ** 2))


def spot(slot: int) -> float:
    """Euros a kWh, with cheap nights and a solar dip."""
    peaks = 0.09 * bump(slot, 8, 1.5) + 0.18 * bump(slot, 18.5, 2)
    return 0.09 + peaks - 0.05 * bump(slot, 3, 2.5) - 0.06 * bump(slot, 13, 2)


def drifts(tau: float, days: int, seed: int) -> list[list[float]]:
    """For each sampled day, how far the forecast's error moves the indoor temperature."""
    rng, leak, result = random.Random(seed), HOURS / tau, []
    for _ in range(days):
        error, drift, day = rng.gauss(0, 1), 0.0, []
        for _ in range(SLOTS):
            error = 0.97 * error + rng.gauss(0, 0.25)
            drift += leak * (error - drift)
            day.append(drift)
        result.append(day)
    return result


class Home(NamedTuple):
    tau: float
    loss: float  # kW a kelvin.
    pump: float
    capacity: float
    power: float
    pv: float
    base: float
    supper: float
    stored: float
    indoors: float
    length: int  # The appliance runs for so many slots...
    draw: float  # ...at this power...
    ready: int  # ...and may start from this slot on.
    noise: list[float]

    def load(self, now: int) -> float:
        """Less the PV's output."""
        usual = self.base + 0.5 * bump(now, 7.5, 1) + bump(now, self.supper, 1.8)
        return usual * self.noise[now % SLOTS] - self.pv * bump(now, 12.5, 2.5)


def draw_home(rng: random.Random) -> Home:
    tau = rng.choice(TIME_CONSTANTS)
    loss = rng.uniform(0.10, 0.25)
    pump = loss * rng.uniform(34, 44) / COP
    capacity, power = rng.choice(((5, 2.5), (7.7, 3.7), (10, 5), (13.5, 5)))
    use = rng.uniform(0, 4), rng.uniform(0.15, 0.4), rng.uniform(17, 20)
    state = capacity * rng.uniform(0.2, 0.6), rng.uniform(20.5, 21.5)
    length, draw, ready = rng.randint(4, 10), rng.uniform(0.8, 2), rng.randint(0, 50)
    noise = [rng.uniform(0.6, 1.4) for _ in range(SLOTS)]
    return Home(tau, loss, pump, capacity, power, *use, *state, length, draw, ready, noise)


def outdoors(now: int) -> float:
    return 1 + 6 * bump(now, 14.5, 5)


def comfort_bands(days: int, seed: int) -> dict[float, list[tuple[float, float]]]:
    """For each time constant and slot, the temperatures that are safe on every sampled day."""
    return {
        tau: [
            (COLDEST - min(slot), WARMEST - max(slot))
            for slot in zip(*drifts(tau, days, seed), strict=True)
        ]
        for tau in TIME_CONSTANTS
    }


def add_home(
    m: Model,
    i: int,
    home: Home,
    bands: dict[float, list[tuple[float, float]]],
    integer: bool,
    first: int,
) -> list[Terms]:
    """Returns the home's net import in each slot."""
    tau, loss, pump, capacity, power, _, _, _, stored, indoors, length, draw, ready, _ = home
    leak, slots = HOURS / tau, range(SLOTS)

    block, switch = i + 1, m.integer if integer else m.real
    start = {t: switch(block, f"start_{i}_{t}", upper=1) for t in range(ready, ready + WINDOW)}
    filling = [switch(block, f"filling_{i}_{t}", upper=1) for t in slots]
    m.row(block, f"once_{i}", ones(start.values()), "E", 1)
    net: list[Terms] = []
    for t in slots:
        now, lowest = t + first, stored if t == SLOTS - 1 else 0.1 * capacity
        coldest, warmest = bands[tau][t]
        buy = m.real(block, f"buy_{i}_{t}", HOURS * (spot(now) + GRID_FEE), upper=FUSE)
        sell = m.real(block, f"sell_{i}_{t}", -HOURS * spot(now), upper=FUSE)
        fill = m.real(block, f"fill_{i}_{t}", upper=power)
        drain = m.real(block, f"drain_{i}_{t}", HOURS * WEAR, upper=power)
        level = m.real(block, f"level_{i}_{t}", lower=lowest, upper=capacity)
        heat = m.real(block, f"heat_{i}_{t}", upper=pump)
        room = m.real(block, f"room_{i}_{t}", lower=coldest, upper=warmest)
        meter: Terms = {buy: 1, sell: -1, fill: -1, drain: 1, heat: -1}
        meter |= {start[k]: -draw for k in range(t - length + 1, t + 1) if k in start}
        m.row(block, f"meter_{i}_{t}", meter, "E", home.load(now))
        m.row(block, f"mayFill_{i}_{t}", {fill: 1, filling[t]: -power}, "L", 0)
        m.row(block, f"mayDrain_{i}_{t}", {drain: 1, filling[t]: power}, "L", power)
        battery: Terms = {level: 1, fill: -HOURS * EFFICIENCY, drain: HOURS / EFFICIENCY}
        building: Terms = {room: 1, heat: -leak * COP / loss}
        warmth = leak * outdoors(now)
        if t:
            battery[f"level_{i}_{t - 1}"] = -1
            building[f"room_{i}_{t - 1}"] = leak - 1
        else:
            warmth += (1 - leak) * indoors
        m.row(block, f"battery_{i}_{t}", battery, "E", 0 if t else stored)
        m.row(block, f"building_{i}_{t}", building, "E", warmth)
        net.append({buy: 1, sell: -1})
    return net


def build(
    homes: int,
    feeders: int = 1,
    kw: float = 1.8,
    integer: bool = True,
    seed: int = 1,
    days: int = 365,
    first: int = 0,
) -> Model:
    m, rng = Model(digits=8), random.Random(seed)
    bands = comfort_bands(days, seed)
    net = [add_home(m, i, draw_home(rng), bands, integer, first) for i in range(homes)]
    groups = {
        f"feeder{f}": (net[f::feeders], kw * (1.1 if feeders > 1 else 1)) for f in range(feeders)
    }
    if feeders > 1:
        groups["substation"] = (net, kw)
    for name, (members, each) in groups.items():
        for t in range(SLOTS):
            terms = {x: a for home in members for x, a in home[t].items()}
            most = each * len(members)
            m.between(SHARED, f"{name}_{t}", terms, -most, most)
    return m


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("homes", type=int)
    parser.add_argument("out", type=Path, help="path without the extension")
    parser.add_argument("--feeders", type=int, default=1, help="several also share a substation")
    parser.add_argument("--kw", type=float, default=1.8, help="the limit for each home, both ways")
    parser.add_argument("--lp", action="store_true", help="relax the integers")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--days", type=int, default=365, help="samples of the forecast's error")
    parser.add_argument("--first", type=int, default=0, help="the horizon's first quarter hour")
    a = parser.parse_args()
    build(a.homes, a.feeders, a.kw, not a.lp, a.seed, a.days, a.first).write(a.out)


if __name__ == "__main__":
    main()
