"""Runs one night as a site's timer would: run_night.py FOLDER

Each quarter hour it lists the cars that are plugged in, plans into the same folder, and passes on
each OCPP profile. A real site takes the cars from its backend, and sends the profiles to it.
"""

import json
import subprocess
import sys
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
EVENING = datetime(2025, 11, 12, 17)
# The user, the charger, the hours after 17:00 of plugging in and of leaving, and the kWh.
NIGHT = [
    ("flat-1", "g1", 0.5, 14.25, 19.4),
    ("flat-2", "g2", 2.5, 15, 37.4),
    ("baker", "yard1", 2, 10.25, 25.8),
    ("on-call", "g3", 4.75, 7, 11.8),
    ("flat-3", "g4", 3.5, 13.5, 22.3),
]


def send(now: datetime, charger: str, request: dict[str, Any], limits: dict[str, int]) -> None:
    """Stands in for a SetChargingProfile call, and prints each change of a charger's power."""
    watts = request["csChargingProfiles"]["chargingSchedule"]["chargingSchedulePeriod"][0]["limit"]
    if limits.get(charger) != watts:
        print(f"{now:%H:%M} {charger} {watts / 1000:g} kW")
    limits[charger] = watts


def main(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    history = (HERE / "history.csv").read_text(encoding="utf-8")
    limits: dict[str, int] = {}
    for quarter in range(2, 62):
        now = EVENING + timedelta(minutes=15 * quarter)
        cars = "user,arrival,energy_kwh,charger\n"
        ended = ""
        for user, charger, comes, goes, kwh in NIGHT:
            arrival, departure = (EVENING + timedelta(hours=hours) for hours in (comes, goes))
            if departure <= now:
                ended += f"{user},{arrival},{departure},{kwh}\n"
            elif arrival <= now:
                cars += f"{user},{arrival},{kwh},{charger}\n"
        (folder / "cars.csv").write_text(cars, encoding="utf-8")
        (folder / "history.csv").write_text(history + ended, encoding="utf-8")
        options = {
            "history": folder / "history.csv",
            "cars": folder / "cars.csv",
            "prices": HERE / "prices.csv",
            "site": HERE / "site.toml",
            "zone": "Europe/Oslo",
            "now": now,
            "out": folder / "plan",
        }
        command = ["covey", "charge", "plan", *(f"--{k}={v}" for k, v in options.items())]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        for entry in json.loads((folder / "plan/ocpp-1.6.json").read_text(encoding="utf-8")):
            send(now, entry["charger"], entry["request"], limits)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    main(Path(sys.argv[1]))
