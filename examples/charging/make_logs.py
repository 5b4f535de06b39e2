"""Writes a made-up charging log, prices and tonight's cars, the same every time.

With arguments it writes a larger site elsewhere: make_logs.py FOLDER DRIVERS DAYS [SEED]
"""

import math
import random
import sys
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

TONIGHT = datetime(2025, 11, 12)
ZONE = ZoneInfo("Europe/Oslo")


@dataclass
class Driver:
    """Hours are from the midnight before the arrival."""

    name: str
    arrives: float
    leaves: float
    spread: float
    kwh: float
    errands: float  # The share of stays that end early, after a smaller charge.
    days: int  # How long ago the driver began.

    def stay(self, rng: random.Random) -> tuple[float, float, float]:
        arrival = rng.gauss(self.arrives, self.spread)
        kwh = self.kwh * rng.uniform(0.6, 1.4)
        if rng.random() < self.errands:
            hours = rng.uniform(0.5, 6)
            return arrival, arrival + hours, min(kwh, 5 * hours)
        return arrival, max(arrival + 1, rng.gauss(self.leaves, self.spread)), kwh


def neighbours(days: int) -> list[Driver]:
    return [
        Driver("flat-1", 17.5, 31.2, 0.3, 20, 0.0, days),
        Driver("flat-2", 19.0, 32.0, 0.7, 28, 0.02, days),
        Driver("flat-3", 21.0, 30.5, 0.5, 18, 0.01, days),
        Driver("flat-4", 16.5, 31.8, 0.6, 35, 0.0, days),
        Driver("flat-5", 18.0, 33.0, 1.2, 22, 0.03, days),
        Driver("flat-6", 20.0, 31.0, 0.4, 30, 0.0, days),
        Driver("newcomer", 18.5, 31.5, 0.5, 19, 0.0, 20),
        Driver("on-call", 21.5, 31.0, 0.5, 24, 0.5, days),
        Driver("baker", 19.5, 27.2, 0.3, 27, 0.0, days),
        Driver("office-1", 8.0, 16.2, 0.4, 18, 0.01, days),
        Driver("office-2", 8.8, 17.0, 0.5, 24, 0.02, days),
    ]


def crowd(size: int, days: int, rng: random.Random) -> list[Driver]:
    return [
        Driver(
            f"driver-{number}",
            rng.uniform(16, 21),
            rng.uniform(29, 35),
            rng.uniform(0.2, 1.2),
            rng.uniform(5, 35),
            rng.choice([0, 0.02, 0.05, 0.3]),
            days if rng.random() < 0.9 else 10,
        )
        for number in range(size)
    ]


def clock(day: int, hours: float) -> str:
    return (TONIGHT + timedelta(days=day, hours=hours)).isoformat(timespec="minutes")


def prices(days: int, rng: random.Random) -> list[str]:
    first = int((TONIGHT - timedelta(days=days)).replace(tzinfo=ZONE).timestamp())
    end = int((TONIGHT + timedelta(days=2)).replace(tzinfo=ZONE).timestamp())
    lines = []
    for second in range(first, end, 3600):
        time = datetime.fromtimestamp(second, ZONE)
        # Dear at 08:00 and 20:00, and cheapest at night.
        twice = 22 * math.cos(math.pi * (time.hour - 8) / 6)
        once = 16 * math.cos(math.pi * (time.hour - 15) / 12)
        lines.append(
            f"{time.isoformat(timespec='minutes')},{70 + twice + once + rng.gauss(0, 3):.2f}"
        )
    return lines


def write_site(folder: Path, drivers: list[Driver], days: int, rng: random.Random) -> None:
    history = []
    for day in range(-days, 0):
        for driver in drivers:
            if -day <= driver.days and rng.random() < 0.8:
                arrival, departure, kwh = driver.stay(rng)
                history.append(
                    f"{driver.name},{clock(day, arrival)},{clock(day, departure)},{kwh:.2f}"
                )
    cars = []
    for driver in drivers:
        arrival, _, kwh = driver.stay(rng)
        if driver.leaves > 24:
            cars.append(f"{driver.name},{clock(0, min(arrival, 22.9))},{kwh:.2f}")
    for name, lines in {
        "history.csv": ["user,arrival,departure,energy_kwh", *history],
        "cars.csv": ["user,arrival,energy_kwh", *cars],
        "prices.csv": ["time,price", *prices(days, rng)],
    }.items():
        (folder / name).write_text("\n".join(lines) + "\n", encoding="utf-8")


def main() -> None:
    if len(sys.argv) == 1:
        write_site(Path(__file__).parent, neighbours(120), 120, random.Random(1))
    elif len(sys.argv) in (4, 5):
        size, days, seed = map(int, [*sys.argv[2:], "1"][:3])
        rng = random.Random(seed)
        write_site(Path(sys.argv[1]), crowd(size, days, rng), days, rng)
    else:
        raise SystemExit(__doc__)


if __name__ == "__main__":
    main()
