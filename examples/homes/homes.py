"""Made-up homes on one feeder, with two years of their forecasts' errors.

Each home has 96 quarter hours of PV, a battery, a heat pump and an appliance that runs once. Its
room and its meter are written as state equations, whose right sides are uncertain.

    python homes.py write OUT [--homes 200]
    covey solve OUT/fleet.toml --out OUT/results
    python homes.py check OUT [--days 100000]     # judges that plan on fresh days
"""

import argparse
import csv
import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

SLOTS, SLOT_HOURS, DAYS = 96, 0.25, 730
HOUR = np.arange(SLOTS) // 4
NAMES = [f"{slot // 4}_{slot % 4}" for slot in range(SLOTS)]  # The hour, and its quarter.
COLDEST, WARMEST = 19.0, 23.5
EFFICIENCY, COP, GRID_FEE, WEAR = 0.95, 3.2, 0.11, 0.015
FEEDER_KW = 2.4  # For each home, both ways.
TOLERANCE = 1e-6

FLEET = """coupling = "limits.csv"

[certificate]
epsilon = 0.05
datasets = "common"

[site]  # Others on the feeder take part of its rating.
samples = "site.csv"
max = { "feeder_*_?" = "nominal - others_{}" }

[[agents]]
models = "homes/*.lp"
states = ["room_*", "grid_*"]
rhs = { "building_*_?" = "nominal + outdoor_{}", "meter_*_?" = "nominal + load_{}" }
"""


def bump(hour: float, width: float) -> Array:
    distance = (np.arange(SLOTS) * SLOT_HOURS - hour + 12) % 24 - 12
    return np.exp(-((distance / width) ** 2))


SPOT = 0.09 + 0.09 * bump(8, 1.5) + 0.18 * bump(18.5, 2) - 0.05 * bump(3, 2.5) - 0.06 * bump(13, 2)
OUTDOORS = 1 + 6 * bump(14.5, 5)


@dataclass
class Home:
    lag: float  # The building's time constant, in slots.
    loss: float  # kW a kelvin.
    pump: float
    indoors: float
    capacity: float
    power: float
    stored: float
    load: Array
    solar: Array
    ready: int  # The appliance's first possible start, its length and its power.
    length: int
    draw: float

    @classmethod
    def number(cls, i: int) -> "Home":
        rng = np.random.default_rng([0, i])
        loss = round(rng.uniform(0.10, 0.25), 3)
        capacity, power = [(5, 2.5), (7.7, 3.7), (10, 5), (13.5, 5)][rng.integers(4)]
        usual = rng.uniform(0.15, 0.4) + 0.5 * bump(7.5, 1) + bump(rng.uniform(17, 20), 1.8)
        return cls(
            lag=rng.choice([20, 30, 45, 60, 80]) / SLOT_HOURS,
            loss=loss,
            pump=loss * rng.uniform(34, 44) / COP,
            indoors=rng.uniform(20.5, 21.5),
            capacity=capacity,
            power=power,
            stored=capacity * rng.uniform(0.2, 0.6),
            load=usual * rng.uniform(0.6, 1.4, SLOTS),
            solar=rng.uniform(0, 4) * bump(12.5, 2.5),
            ready=int(rng.integers(51)),
            length=int(rng.integers(4, 11)),
            draw=round(rng.uniform(0.8, 2), 2),
        )

    def starts(self, last: int = SLOTS) -> range:
        """Those at which the appliance may start; or of them, those that run it in one slot."""
        first = self.ready if last == SLOTS else max(self.ready, last - self.length + 1)
        return range(first, min(self.ready + 32, last + 1))

    def model(self) -> str:
        cost, rows, bounds = [], [], []
        for t, now in enumerate(NAMES):
            before = NAMES[t - 1]
            cost.append(
                f" {SLOT_HOURS * SPOT[t]:+.6f} grid_{now} + {SLOT_HOURS * GRID_FEE} buy_{now}"
                f" + {SLOT_HOURS * WEAR} drain_{now}"
            )
            devices = f"- fill_{now} + drain_{now} - heat_{now}"
            devices += "".join(f" - {self.draw} start_{k}" for k in self.starts(t))
            net = self.load[t] - self.solar[t]
            room = f"{self.lag} room_{now} - {COP / self.loss:.10g} heat_{now}"
            battery = f"level_{now} - {SLOT_HOURS * EFFICIENCY} fill_{now}"
            battery += f" + {SLOT_HOURS / EFFICIENCY:.10g} drain_{now}"
            if t > 0:
                room += f" - {self.lag - 1} room_{before} = {OUTDOORS[t]:.10g}"
                battery += f" - level_{before} = 0"
            else:
                room += f" = {OUTDOORS[t] + (self.lag - 1) * self.indoors:.12g}"
                battery += f" = {self.stored:.6f}"
            rows += [
                f" building_{now}: {room}",
                f" meter_{now}: grid_{now} {devices} = {net:.8f}",
                f" fee_{now}: buy_{now} {devices} >= {net:.8f}",
                f" battery_{now}: {battery}",
                f" mayFill_{now}: fill_{now} - {self.power} filling_{now} <= 0",
                f" mayDrain_{now}: drain_{now} + {self.power} filling_{now} <= {self.power}",
                f" feeder_{now}: grid_{now} <= 0",
            ]
            least = self.stored if t == SLOTS - 1 else 0.1 * self.capacity
            bounds += [
                f" {COLDEST} <= room_{now} <= {WARMEST}",
                f" {least:.6f} <= level_{now} <= {self.capacity}",
                f" heat_{now} <= {self.pump:.6f}\n grid_{now} free\n buy_{now} <= 11",
                f" fill_{now} <= {self.power}\n drain_{now} <= {self.power}",
            ]
        starts = [f"start_{k}" for k in self.starts()]
        rows.append(" once: " + " + ".join(starts) + " = 1")
        binary = [f" {name}" for name in (*starts, *(f"filling_{now}" for now in NAMES))]
        lines = ["Minimize", *cost, "Subject To", *rows, "Bounds", *bounds, "Binary", *binary]
        return "\n".join([*lines, "End", ""])


class Days:
    """Hourly errors of the forecasts. All homes meet the same weather, and are busy together."""

    def __init__(self, count: int, seed: int) -> None:
        self.rng = np.random.default_rng(seed)
        self.weather = self.rng.standard_normal((count, 24))
        for hour in range(1, 24):
            self.weather[:, hour] = 0.88 * self.weather[:, hour - 1] + 0.48 * self.weather[:, hour]
        self.busy = 0.06 * self.rng.standard_normal((count, 1))
        self.others = 0.02 * self.rng.standard_normal((count, 24))  # kW for each home.

    def of(self, home: Home) -> tuple[Array, Array]:
        """Those of the outdoor temperature, and of the load, which is skewed."""
        local = 0.2 * self.rng.standard_normal((len(self.weather), 1))
        surprise = np.exp(self.busy + 0.45 * self.rng.standard_normal(self.weather.shape)) - 1.1
        return self.weather + local, surprise * home.load.reshape(24, 4).mean(axis=1)


def write_table(file: Path, **series: Array) -> None:
    header = ",".join(f"{name}_{hour}" for name in series for hour in range(24))
    np.savetxt(file, np.hstack(list(series.values())), "%.3f", ",", header=header, comments="")


def write(out: Path, homes: int) -> None:
    (out / "homes").mkdir(parents=True, exist_ok=True)
    days = Days(DAYS, seed=1)
    for i in range(homes):
        home = Home.number(i)
        (out / f"homes/{i}.lp").write_text(home.model())
        outdoor, load = days.of(home)
        write_table(out / f"homes/{i}.csv", outdoor=outdoor, load=load)
    write_table(out / "site.csv", others=homes * days.others)
    limits = [f"feeder_{now},{-FEEDER_KW * homes:g},{FEEDER_KW * homes:g}\n" for now in NAMES]
    (out / "limits.csv").write_text("row,min,max\n" + "".join(limits))
    (out / "fleet.toml").write_text(FLEET)


def check(out: Path, count: int) -> dict[str, float]:
    """Runs the plan's devices through fresh days, by the physics above and not by covey's."""
    plans: dict[int, dict[str, float]] = {}
    with (out / "results/plan.csv").open() as file:
        for row in csv.DictReader(file):
            plans.setdefault(int(row["agent"]), {})[row["variable"]] = float(row["value"])
    days, past = Days(count, seed=2), Days(DAYS, seed=1)
    too_cold_or_warm = np.zeros(count, dtype=bool)
    planned, unplanned = np.zeros(SLOTS), np.zeros((count, 24))
    own_worst = len(plans) * past.others.max(axis=0)
    for i, plan in sorted(plans.items()):
        home = Home.number(i)
        heat, fill, drain = (
            [plan[f"{x}_{now}"] for now in NAMES] for x in ("heat", "fill", "drain")
        )
        outdoor, load = days.of(home)
        by_hour = np.ascontiguousarray(outdoor.T)
        room = np.full(count, home.indoors)
        for t in range(SLOTS):
            room += (OUTDOORS[t] + by_hour[HOUR[t]] + COP / home.loss * heat[t] - room) / home.lag
            too_cold_or_warm |= (room < COLDEST - TOLERANCE) | (room > WARMEST + TOLERANCE)
            appliance = home.draw * sum(plan[f"start_{k}"] for k in home.starts(t))
            planned[t] += home.load[t] - home.solar[t] + heat[t] + fill[t] - drain[t] + appliance
        unplanned += load
        own_worst += past.of(home)[1].max(axis=0)
    flow, rating = planned + unplanned[:, HOUR], FEEDER_KW * len(plans) + TOLERANCE
    overloaded = ((flow + len(plans) * days.others[:, HOUR] > rating) | (flow < -rating)).any(
        axis=1
    )
    certificate = json.loads((out / "results/summary.json").read_text())["certificate"]
    return {
        "certified_risk": certificate["epsilon"],
        "observed_risk": (too_cold_or_warm | overloaded).mean(),
        "some_room": too_cold_or_warm.mean(),
        "feeder": overloaded.mean(),
        "mean_reserve_kw": np.mean([reserve["at_max"] for reserve in certificate["reserves"]]),
        "sum_of_own_worst_days_kw": own_worst.mean(),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=["write", "check"])
    parser.add_argument("out", type=Path)
    parser.add_argument("--homes", type=int, default=200)
    parser.add_argument("--days", type=int, default=100_000, help="fresh ones, for check")
    arguments = parser.parse_args()
    if arguments.job == "write":
        write(arguments.out, arguments.homes)
    else:
        print(json.dumps(check(arguments.out, arguments.days), indent=1))


if __name__ == "__main__":
    main()
