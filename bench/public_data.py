"""Turns public datasets into covey's input. docs/performance.md says where each comes from.

The data are not part of this repository: COVEY_DATA names the folder that holds them.
"""

from __future__ import annotations

import csv
import os
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("COVEY_DATA", ROOT / "build" / "data"))
SLOTS = 32  # Quarter hours from 23:00.
CHARGER_KW = 7.2


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def write_lines(path: Path, lines: list[str]) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return path


@dataclass
class Assignment:
    """A generalized assignment problem, in OR-Library's format."""

    costs: list[list[int]]
    weights: list[list[int]]
    capacities: list[int]

    @staticmethod
    def read(path: Path) -> Assignment:
        agents, jobs, *rest = map(int, path.read_text(encoding="ascii").split())
        rows = [rest[k * jobs : (k + 1) * jobs] for k in range(2 * agents)]
        return Assignment(rows[:agents], rows[agents:], rest[2 * agents * jobs :])

    def write(self, stem: Path, maximize: bool) -> tuple[Path, Path]:
        agents, jobs = range(len(self.costs)), range(len(self.costs[0]))
        model = ["Maximize" if maximize else "Minimize"]
        model += [f" + {self.costs[i][j]} x_{i}_{j}" for i in agents for j in jobs]
        model.append("Subject To")
        for i in agents:
            load = " + ".join(f"{self.weights[i][j]} x_{i}_{j}" for j in jobs)
            model.append(f" capacity_{i}: {load} <= {self.capacities[i]}")
        model += [f" job_{j}: " + " + ".join(f"x_{i}_{j}" for i in agents) + " = 1" for j in jobs]
        model += ["Binary", *(f" x_{i}_{j}" for i in agents for j in jobs), "End"]
        blocks = ["NBLOCKS", str(len(agents)), *(f"BLOCK {i + 1}\ncapacity_{i}" for i in agents)]
        return (
            write_lines(stem.with_suffix(".lp"), model),
            write_lines(stem.with_suffix(".dec"), blocks),
        )


@dataclass
class Published:
    """A problem with a published optimum."""

    name: str
    blocks: str
    maximize: bool
    optimum: float

    def files(self, folder: Path) -> tuple[Path, Path]:
        source = DATA / "milp" / self.name
        if self.blocks:
            return source, DATA / "milp" / self.blocks
        return Assignment.read(source).write(folder / source.stem, self.maximize)


def published_problems() -> list[Published]:
    return [
        Published(row["file"], row["dec"], row["sense"] == "max", float(row["optimum"]))
        for row in read_rows(DATA / "milp" / "optima.csv")
    ]


def hourly_prices(first: str, hours: int) -> list[float]:
    """East Denmark's day-ahead prices in euros for each MWh, from a local hour on."""
    rows = read_rows(DATA / "dk2_day_ahead.csv")
    start = next(k for k, row in enumerate(rows) if row["hour_local"] == first)
    return [float(row["eur_per_mwh"]) for row in rows[start : start + hours]]


def departures() -> dict[str, list[float]]:
    """For each Norwegian driver, the hours from 23:00 to leaving, on stays that span it."""
    stays = defaultdict(list)
    for row in read_rows(DATA / "norway_residential.csv"):
        if not row["departure"]:
            continue
        arrival, departure = (datetime.fromisoformat(row[k]) for k in ("arrival", "departure"))
        night = arrival.replace(hour=23, minute=0) + timedelta(days=arrival.hour == 23)
        if departure > night:
            stays[row["user"]].append((departure - night) / timedelta(hours=1))
    return {user: hours for user, hours in stays.items() if len(hours) >= 30}


def driver_logs() -> dict[str, dict[str, list[float]]]:
    """For the drivers with 30 stays or more, in time order and with the worse values larger."""
    energy = defaultdict(list)
    for row in sorted(read_rows(DATA / "norway_residential.csv"), key=lambda row: row["arrival"]):
        energy[row["user"]].append(float(row["energy_kwh"]))
    return {
        "departure": {user: [-h for h in hours] for user, hours in departures().items()},
        "energy": {user: kwh for user, kwh in energy.items() if len(kwh) >= 30},
    }


def write_worst_cases(folder: Path, logs: dict[str, list[float]], share: float | None) -> Path:
    """A fleet file in which each driver provides for just as much as the certificate needs."""
    model = ["Minimize", " x", "Subject To", " need: x >= 0", " all: x <= 0", "Bounds", " x free"]
    for user, values in logs.items():
        write_lines(folder / "drivers" / f"{user}.lp", [*model, "End"])
        write_lines(folder / "drivers" / f"{user}.csv", ["value", *map(str, values)])
    write_lines(folder / "limits.csv", ["row,min,max", "all,,inf"])
    settings = ['coupling = "limits.csv"', "[certificate]", "beta = 0.01"]
    settings += [f"share = {share}", "discard = true"] if share else []
    settings += ["[[agents]]", 'models = "drivers/*.lp"', 'rhs = { need = "value" }']
    return write_lines(folder / "fleet.toml", settings)


def write_drivers(folder: Path, need_kwh: float, site_kw: float) -> Path:
    """A fleet file: each car stops before its driver leaves, and pays 1 euro a kWh missed."""
    prices = hourly_prices("2019-11-05T23:00", SLOTS // 4)
    step = CHARGER_KW / 4
    model = ["Minimize", " missed"]
    model += [f" + {step * prices[t // 4] / 1000:.6f} on_{t}" for t in range(SLOTS)]
    model += ["Subject To", " leave: 0.25 finish <= 8"]
    model += [" need: missed", *(f" + {step} on_{t}" for t in range(SLOTS)), f" >= {need_kwh}"]
    model += [f" after_{t}: finish - {t + 1} on_{t} >= 0" for t in range(SLOTS)]
    model += [f" site_{t}: {CHARGER_KW} on_{t} <= 0" for t in range(SLOTS)]
    model += ["Binary", *(f" on_{t}" for t in range(SLOTS)), "End"]
    for user, hours in departures().items():
        write_lines(folder / "drivers" / f"{user}.lp", model)
        write_lines(folder / "drivers" / f"{user}.csv", ["hours_left", *map(str, hours)])
    limits = ["row,min,max", *(f"site_{t},,{site_kw}" for t in range(SLOTS))]
    write_lines(folder / "limits.csv", limits)
    fleet = ['coupling = "limits.csv"', "[[agents]]", 'models = "drivers/*.lp"']
    return write_lines(folder / "fleet.toml", [*fleet, 'rhs = { leave = "hours_left" }'])
