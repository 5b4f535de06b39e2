"""The tables of docs/charging.md."""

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
    nightly = ["--at", "23:00"]
    cases = [
        ("At 23:00", "all", log, nightly),
        ("", "even", even, nightly),
        ("", "odd", odd, nightly),
        ("On arrival", "all", log, []),
        ("", "even", even, []),
        ("", "odd", odd, []),
        ("On arrival, 43.2 kW", "all", log, ["--limit", "43.2"]),
        ("On arrival, 21.6 kW", "all", log, ["--limit", "21.6"]),
    ]
    prices = ["--prices", public_data.DATA / "dk2_day_ahead.csv"]
    runs = [
        (name, who, tools.covey("charge", "backtest", "--history", file, *prices, *flags).summary)
        for name, who, file, flags in cases
    ]
    headers = ["Stays", "Certified", "Missed by day", "By night", "Saved on them", "Median spare"]
    table("Planning", "Drivers", *headers)
    for name, who, run in runs:
        missed = (share(run[part]["missed"], run[part]["certified"]) for part in ("day", "night"))
        counts = f"{run['stays']:,}", share(run["certified"], run["stays"])
        row(name, who, *counts, *missed, f"{run['saving']:.1%}", f"{run['median_spare_hours']:g} h")
    table("Planning", "Policy", "Per MWh", "Peak kW", "Energy unserved")
    for name, _, run in filter(lambda run: run[1] == "all", runs):
        for policy, figures in run["policies"].items():
            energy, unserved = figures["energy_kwh"], figures["unserved_kwh"]
            price = f"{1000 * figures['cost'] / energy:.2f}"
            row(name, policy, price, f"{figures['peak_kw']:g}", share(unserved, energy + unserved))


def charge_plans(tools: Tools) -> None:
    """One night's plan for a made-up site, from reading the files to writing the results."""
    table("Cars", "Past stays", "Limit kW", "Status", "Certified", "Seconds", "MB", "Page kB")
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
            row(*sizes, plan["status"], share(plan["certified"], cars), *costs)
