"""Seeded generator of constraint-coupled multi-agent MILPs.

Writes STEM.mps (one monolithic free-format MPS) and STEM.dec (GCG format).

charge  Plug-in vehicles, binary charging only (Vujanic et al., Automatica 2016).
v2g     The same vehicles with binary charging and discharging.
units   Thermal units: on/off, minimum up/down times, ramp-limited continuous
        output; coupled by demand equalities and spinning-reserve rows.

Vehicle costs are in thousandths of a euro, so that coefficients are far from
solver tolerances. Only `random.Random.random` is used, whose stream Python
keeps stable across versions: a seed always gives the same files.
"""

from __future__ import annotations

import argparse
import math
import random
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

SLOTS = 24
SLOT_HOURS = 20 / 60
MIN_ENERGY_KWH = 1.0
DISCHARGE_PRICE_FACTOR = 1.1
RESERVE_FACTOR = 1.1

Sense = Literal["L", "G", "E"]


@dataclass(slots=True)
class Column:
    name: str
    cost: float
    lower: float
    upper: float
    integer: bool
    entries: list[tuple[str, float]] = field(default_factory=list)


@dataclass(slots=True)
class Row:
    name: str
    sense: Sense
    rhs: float
    agent: int | None  # None marks a coupling row.


Terms = list[tuple[Column, float]]


@dataclass
class Model:
    name: str
    agents: int
    columns: list[Column] = field(default_factory=list)
    rows: list[Row] = field(default_factory=list)

    def continuous(self, name: str, cost: float, lower: float, upper: float) -> Column:
        self.columns.append(Column(name, cost, lower, upper, integer=False))
        return self.columns[-1]

    def binary(self, name: str, cost: float) -> Column:
        self.columns.append(Column(name, cost, 0.0, 1.0, integer=True))
        return self.columns[-1]

    def row(self, name: str, terms: Terms, sense: Sense, rhs: float, agent: int | None) -> None:
        self.rows.append(Row(name, sense, rhs, agent))
        for column, value in terms:
            column.entries.append((name, value))


def uniform(rng: random.Random, low: float, high: float) -> float:
    return low + (high - low) * rng.random()


def integer(rng: random.Random, low: int, high: int) -> int:
    return low + int((high - low + 1) * rng.random())


def vehicles(agents: int, rng: random.Random, cap_kw: float, discharge: bool) -> Model:
    """Overnight charging under a network limit of `cap_kw` per vehicle."""
    model = Model("v2g" if discharge else "charge", agents)
    price = [uniform(rng, 19, 35) for _ in range(SLOTS)]
    flow: list[Terms] = [[] for _ in range(SLOTS)]
    for i in range(agents):
        power = uniform(rng, 3, 5)
        capacity = uniform(rng, 8, 16)
        initial = uniform(rng, 0.2, 0.5) * capacity
        loss = uniform(rng, 0.015, 0.075)
        step = power * SLOT_HOURS
        gain, drain = step * (1 - loss), step * (1 + loss)
        while True:  # Redraw the rare target that whole slots cannot meet.
            target = uniform(rng, 0.55, 0.8) * capacity
            if initial + math.ceil((target - initial) / gain) * gain <= capacity:
                break
        previous: Column | None = None
        for t in range(SLOTS):
            buy = price[t] + uniform(rng, -0.3, 0.3)
            sell = DISCHARGE_PRICE_FACTOR * price[t] + uniform(rng, -0.3, 0.3)
            u = model.binary(f"u_{i}_{t}", step * buy)
            flow[t].append((u, power))
            balance: Terms = [(u, -gain)]
            if discharge:
                v = model.binary(f"v_{i}_{t}", -step * sell)
                flow[t].append((v, -power))
                balance.append((v, drain))
                model.row(f"mode_{i}_{t}", [(u, 1), (v, 1)], "L", 1, i)
            floor = target if t == SLOTS - 1 else MIN_ENERGY_KWH
            energy = model.continuous(f"e_{i}_{t}", 0, floor, capacity)
            balance.append((energy, 1))
            if previous is not None:
                balance.append((previous, -1))
            model.row(f"soc_{i}_{t}", balance, "E", initial if t == 0 else 0, i)
            previous = energy
    for t in range(SLOTS):
        model.row(f"import_{t}", flow[t], "L", cap_kw * agents, None)
        if discharge:
            model.row(f"export_{t}", flow[t], "G", -cap_kw * agents, None)
    return model


def units(agents: int, rng: random.Random, peak_load: float) -> Model:
    """A day of unit commitment; demand peaks at `peak_load` of installed power."""
    model = Model("units", agents)
    supply: list[Terms] = [[] for _ in range(SLOTS)]
    spinning: list[Terms] = [[] for _ in range(SLOTS)]
    installed = 0.0
    for i in range(agents):
        high = uniform(rng, 2, 10)
        low = uniform(rng, 0.25, 0.5) * high
        ramp = uniform(rng, 0.2, 0.5) * high
        jump = max(low, ramp)  # Most output just after a start or before a stop.
        marginal = uniform(rng, 15, 45)
        no_load = uniform(rng, 2, 8) * high
        start_cost = uniform(rng, 10, 60) * high
        min_up, min_down = integer(rng, 2, 6), integer(rng, 2, 6)
        installed += high
        on = [model.binary(f"on_{i}_{t}", no_load) for t in range(SLOTS)]
        # The state in slot 0 is free, so starts exist from slot 1.
        start = {t: model.binary(f"start_{i}_{t}", start_cost) for t in range(1, SLOTS)}
        out = [model.continuous(f"p_{i}_{t}", marginal, 0, high) for t in range(SLOTS)]
        for t in range(SLOTS):
            supply[t].append((out[t], 1))
            spinning[t].append((on[t], high))
            model.row(f"low_{i}_{t}", [(out[t], 1), (on[t], -low)], "G", 0, i)
            model.row(f"high_{i}_{t}", [(out[t], 1), (on[t], -high)], "L", 0, i)
            if t == 0:
                continue
            model.row(f"switch_{i}_{t}", [(on[t], 1), (on[t - 1], -1), (start[t], -1)], "L", 0, i)
            recent: Terms = [(start[k], 1) for k in range(max(1, t - min_up + 1), t + 1)]
            model.row(f"minup_{i}_{t}", [*recent, (on[t], -1)], "L", 0, i)
            before = max(0, t - min_down)
            recent = [(start[k], 1) for k in range(before + 1, t + 1)]
            model.row(f"mindown_{i}_{t}", [*recent, (on[before], 1)], "L", 1, i)
            for label, a, b in (("rise", t, t - 1), ("fall", t - 1, t)):
                terms: Terms = [(out[a], 1), (out[b], -1), (on[a], -jump)]
                if jump > ramp:
                    terms.append((on[b], jump - ramp))
                model.row(f"{label}_{i}_{t}", terms, "L", 0, i)
    for t in range(SLOTS):
        shape = 0.72 - 0.2 * math.cos(2 * math.pi * (t - 3) / SLOTS)
        shape -= 0.1 * math.cos(4 * math.pi * (t - 2) / SLOTS)
        demand = peak_load * installed * (shape + uniform(rng, -0.02, 0.02)) / 0.9
        model.row(f"demand_{t}", supply[t], "E", demand, None)
        model.row(f"reserve_{t}", spinning[t], "G", RESERVE_FACTOR * demand, None)
    return model


def write_mps(model: Model, path: Path) -> None:
    with path.open("w", encoding="ascii") as out:
        out.write(f"NAME {model.name}\nROWS\n N cost\n")
        out.writelines(f" {row.sense} {row.name}\n" for row in model.rows)
        out.write("COLUMNS\n")
        in_integers = False
        for column in model.columns:
            if column.integer != in_integers:
                in_integers = column.integer
                out.write(f"    MARKER 'MARKER' '{'INTORG' if in_integers else 'INTEND'}'\n")
            if column.cost:
                out.write(f"    {column.name} cost {column.cost:.12g}\n")
            out.writelines(f"    {column.name} {row} {a:.12g}\n" for row, a in column.entries)
        if in_integers:
            out.write("    MARKER 'MARKER' 'INTEND'\n")
        out.write("RHS\n")
        out.writelines(f"    rhs {row.name} {row.rhs:.12g}\n" for row in model.rows if row.rhs)
        out.write("BOUNDS\n")
        for column in model.columns:
            if column.lower:
                out.write(f" LO bound {column.name} {column.lower:.12g}\n")
            out.write(f" UP bound {column.name} {column.upper:.12g}\n")
        out.write("ENDATA\n")


def write_dec(model: Model, path: Path) -> None:
    blocks: list[list[str]] = [[] for _ in range(model.agents)]
    coupling: list[str] = []
    for row in model.rows:
        (coupling if row.agent is None else blocks[row.agent]).append(row.name)
    lines = ["PRESOLVED", "0", "NBLOCKS", str(model.agents)]
    for number, names in enumerate(blocks, start=1):
        lines += [f"BLOCK {number}", *names]
    lines += ["MASTERCONSS", *coupling]
    path.write_text("\n".join(lines) + "\n", encoding="ascii")


def generate(
    family: str, agents: int, seed: int, cap: float = 3.0, peak_load: float = 0.8
) -> Model:
    rng = random.Random(seed)
    if family == "units":
        return units(agents, rng, peak_load)
    return vehicles(agents, rng, cap, discharge=family == "v2g")


def shuffle(model: Model, seed: int) -> Model:
    """Puts the rows and columns in random order, under names that tell nothing."""
    rng = random.Random(seed)
    rng.shuffle(model.rows)
    rng.shuffle(model.columns)
    names = {row.name: f"r{number}" for number, row in enumerate(model.rows)}
    for row in model.rows:
        row.name = names[row.name]
    for number, column in enumerate(model.columns):
        column.name = f"c{number}"
        column.entries = [(names[row], value) for row, value in column.entries]
        rng.shuffle(column.entries)
    return model


def write(model: Model, stem: Path) -> tuple[Path, Path]:
    files = Path(f"{stem}.mps"), Path(f"{stem}.dec")
    write_mps(model, files[0])
    write_dec(model, files[1])
    return files


def write_fleet(model: Model, folder: Path) -> Path:
    """Writes one model for each agent, the limits and a fleet file, whose path it returns."""
    (folder / "agents").mkdir(parents=True)
    shared = [row for row in model.rows if row.agent is None]
    shares = [Row(row.name, row.sense, 0, None) for row in shared]
    parts = [Model(model.name, 1, rows=list(shares)) for _ in range(model.agents)]
    owners = {row.name: parts[row.agent] for row in model.rows if row.agent is not None}
    for row in model.rows:
        if row.agent is not None:
            owners[row.name].rows.append(row)
    for column in model.columns:
        next(owners[row] for row, _ in column.entries if row in owners).columns.append(column)
    for number, part in enumerate(parts):
        write_mps(part, folder / "agents" / f"{number:06}.mps")
    lines = ["row,min,max"]
    for row in shared:
        lower, upper = ("" if row.sense == free else f"{row.rhs:.12g}" for free in "LG")
        lines.append(f"{row.name},{lower},{upper}")
    (folder / "limits.csv").write_text("\n".join(lines) + "\n", encoding="ascii")
    fleet = folder / "fleet.toml"
    fleet.write_text('coupling = "limits.csv"\n[[agents]]\nmodels = "agents/*.mps"\n', "ascii")
    return fleet


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("family", choices=["charge", "v2g", "units"])
    parser.add_argument("agents", type=int)
    parser.add_argument("stem", type=Path, help="output path without extension")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--cap", type=float, default=3.0, help="network limit, kW per vehicle")
    parser.add_argument("--peak-load", type=float, default=0.8, help="units: peak / installed")
    parser.add_argument("--fleet", action="store_true", help="a folder with a fleet file instead")
    args = parser.parse_args()
    if args.agents < 1 or not args.cap > 0 or not args.peak_load > 0:
        parser.error("agents, --cap and --peak-load must be positive")

    model = generate(args.family, args.agents, args.seed, args.cap, args.peak_load)
    (write_fleet if args.fleet else write)(model, args.stem)


if __name__ == "__main__":
    main()
