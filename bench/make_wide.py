"""Seeded fleets with many shared limits, as OUT.mps with OUT.dec and as OUT/fleet.toml.

feeders    SIZE feeders of ten on/off vans over ten hours: ten limits for each feeder.
batteries  Ten batteries over SIZE steps, with one limit a step: a linear programme.
"""

import argparse
import math
import random
from pathlib import Path

from block_model import SHARED, Model, Terms

POWERS = (3.7, 7.4, 11.0)  # Of the chargers, in kW.


def feeders(count: int, rng: random.Random, substation: bool) -> Model:
    model, hours = Model(), range(10)
    site: list[Terms] = [{} for _ in hours]
    total = 0.0
    for f in range(count):
        draw: list[Terms] = [{} for _ in hours]
        energy = 0.0
        for van in range(10 * f + 1, 10 * f + 11):
            power, slots = rng.choice(POWERS), rng.randint(2, 4)
            energy += power * slots
            prices = [0.2 + 0.1 * math.cos(t / 1.6) + rng.uniform(0, 0.02) for t in hours]
            on = [model.integer(van, f"on_{van}_{t}", power * prices[t]) for t in hours]
            model.row(van, f"need_{van}", dict.fromkeys(on, 1), "G", slots)
            for t in hours:
                draw[t][on[t]] = site[t][on[t]] = power
        total += energy
        for t in hours:
            model.row(SHARED, f"feeder_{f}_{t}", draw[t], "L", round(0.15 * energy, 1))
    for t in hours if substation else ():
        model.row(SHARED, f"substation_{t}", site[t], "L", round(0.13 * total, 1))
    return model


def batteries(steps: int, rng: random.Random) -> Model:
    model = Model()
    prices = [0.2 + 0.1 * math.cos(t / 3.82) + rng.uniform(0, 0.05) for t in range(steps)]
    draw: list[Terms] = [{} for _ in range(steps)]
    total = 0.0
    for i in range(1, 11):
        power, capacity = rng.choice(POWERS), rng.randint(20, 60)
        drain = rng.uniform(0.15, 0.3) * power
        total += drain
        for t in range(steps):
            u = model.real(i, f"u_{i}_{t}", prices[t] + rng.uniform(0, 0.01), power)
            terms = {model.real(i, f"e_{i}_{t}", 0, capacity): 1.0, u: -0.95}
            if t:
                terms[f"e_{i}_{t - 1}"] = -1
            model.row(
                i, f"soc_{i}_{t}", terms, "E", -drain * rng.uniform(0, 2) if t else capacity / 2
            )
            draw[t][u] = 1
    for t in range(steps):
        model.row(SHARED, f"site_{t}", draw[t], "L", round(1.6 * total, 1))
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("family", choices=("feeders", "batteries"))
    parser.add_argument("size", type=int)
    parser.add_argument("out", type=Path)
    parser.add_argument("--substation", action="store_true", help="joins the feeders")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = random.Random(options.seed)
    if options.family == "feeders":
        model = feeders(options.size, rng, options.substation)
    else:
        model = batteries(options.size, rng)
    model.write(options.out)


if __name__ == "__main__":
    main()
