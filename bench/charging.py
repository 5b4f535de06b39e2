"""The tables of charging in docs/performance.md."""

from __future__ import annotations

import csv
import subprocess
import sys
from pathlib import Path

import public_data
from timing import Tools, row, table

MAKE_LOGS = Path(__file__).parent.parent / "examples" / "charging" / "make_logs.py"


def share(part: float, whole: float) -> str:
    return f"{part / whole:.1%}" if whole else ""


def half_of_the_drivers(log: Path, parity: int, folder: Path) -> Path:
    header, *stays = csv.reader(log.read_text(encoding="utf-8").splitlines())
    half = folder / f"half{parity}.csv"
    with half.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *(s for s in stays if int(s[0][1:]) % 2 == parity)])
    return half


def backtests(tools: Tools) -> None:
    """Real drivers on real prices. The rule was chosen on those with even numbers."""
    if not public_data.DATA.is_dir():
        print("\nSkipped the backtests: COVEY_DATA is not set.")
        return
    log = public_data.DATA / "norway_residential.csv"
    even, odd = (half_of_the_drivers(log, parity, tools.folder) for parity in (0, 1))
    modulating = tools.folder / "modulating.toml"
    modulating.write_text("min_power = 1.4\n", encoding="utf-8")
    cases: list[tuple[str, Path, list[object]]] = [
        ("Defaults", log, []),
        ("Even drivers", even, []),
        ("Odd drivers", odd, []),
        ("Modulating from 1.4 kW", log, ["--site", modulating]),
        ("`--demand-charge 0`", log, ["--demand-charge", "0"]),
    ]
    prices = ["--prices", public_data.DATA / "dk2_day_ahead.csv"]
    headers = ["Peaks cut", "Price cut", "Short", "With nothing", "Not delivered", "Seconds"]
    table("Site", *headers, "Drivers over the promise")
    for name, file, flags in cases:
        done = tools.covey("charge", "backtest", "--history", file, *prices, *flags)
        run = done.summary
        peaks = run["monthly_peaks_on_arrival_kw"]
        cuts = share(peaks - run["monthly_peaks_kw"], peaks), f"{run['saving']:.1%}"
        stays = share(run["short"], run["stays"]), f"{run['with_nothing'] / run['stays']:.2%}"
        unserved = share(run["unserved_kwh"], run["energy_kwh"] + run["unserved_kwh"])
        row(name, *cuts, *stays, unserved, done.seconds, run["drivers_over_promise"])


def charge_plans(tools: Tools) -> None:
    """One night's plan for a made-up site, from reading the files to writing the results."""
    table("Cars", "Past stays", "Limit kW", "Status", "Waiting", "Seconds", "MB", "Page kB")
    site, out = tools.folder, tools.folder / "out"
    for cars, days in ((100, 135), (10_000, 135), (100_000, 45)):
        subprocess.run([sys.executable, MAKE_LOGS, site, str(cars), str(days), "101"], check=True)
        with (site / "history.csv").open("rb") as history:
            stays = sum(1 for _ in history) - 1
        files = [f"--{name}={site / name}.csv" for name in ("history", "prices", "cars")]
        for kw_a_car in (None, 3, 2):
            limit = [f"--limit={kw_a_car * cars}"] if kw_a_car else []
            run = tools.covey(
                "charge", "plan", *files, *limit, "--at=23:00", "--out", out, repeats=3
            )
            plan = run.summary
            sizes = f"{cars:,}", f"{stays:,}", f"{kw_a_car * cars:,}" if kw_a_car else "none"
            costs = run.seconds, round(run.megabytes), (out / "report.html").stat().st_size // 1000
            row(*sizes, plan["status"], share(plan["held_back"], cars), *costs)
