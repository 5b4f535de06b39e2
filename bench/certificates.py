"""What certifying costs, and whether its promises hold on fresh and on real days."""

from __future__ import annotations

import random
import sys
import time

import covey
import public_data
from public_data import write_lines
from timing import BENCH, Tools, row, run, table

VANS, DAYS, HOURS = 100_000, 365, range(12)
LOGS = 1000  # The vans take turns with these, to spare the time of writing them.


def certifying(tools: Tools) -> None:
    """Processor seconds for 100,000 vans. `certify`, with its recheck, bounds the cost."""
    rng = random.Random(1)
    logs = [
        ["kwh", *(f"{rng.uniform(5, 20 + k % 20):.2f}" for _ in range(DAYS))] for k in range(LOGS)
    ]
    for i in range(VANS):
        model = ["Minimize", *(f" + {1 + t / 10 + rng.random() / 5:.3f} on_{t}" for t in HOURS)]
        model += ["Subject To", " need:", *(f" + 11 on_{t}" for t in HOURS), " >= 20"]
        model += [f" site_{t}: 11 on_{t} <= 0" for t in HOURS]
        model += ["Binary", *(f" on_{t}" for t in HOURS), "End"]
        write_lines(tools.folder / f"vans/{i}.lp", model)
        write_lines(tools.folder / f"vans/{i}.csv", logs[i % LOGS])
    write_lines(
        tools.folder / "limits.csv", ["row,min,max", *(f"site_{t},,{4 * VANS}" for t in HOURS)]
    )
    settings = ['coupling = "limits.csv"', "[certificate]", "share = 0.05", "[[agents]]"]
    settings += ['models = "vans/*.lp"', 'rhs = { need = "kwh" }']
    file = write_lines(tools.folder / "vans.toml", settings)
    times = [time.process_time()]
    fleet = covey.Fleet.read(file, threads=1)
    times.append(time.process_time())
    result = covey.solve(fleet, threads=1)
    times.append(time.process_time())
    covey.certify(fleet, result, threads=1)
    reading, solving, certify = (
        times[1] - times[0],
        times[2] - times[1],
        time.process_time() - times[2],
    )
    table("Reading", "Solving, certificate included", "certify", "certify over the rest")
    row(reading, solving, certify, certify / (reading + solving - certify))


def homes(tools: Tools) -> None:
    """200 homes, planned from 730 days and judged on 100,000 fresh ones."""
    script, out = BENCH.parent / "examples/homes/homes.py", tools.folder / "homes"
    run(sys.executable, script, "write", out)
    solved = tools.covey("solve", out / "fleet.toml", "--out", out / "results")
    print(f"{solved.seconds:.1f} s", run(sys.executable, script, "check", out).output)


def drivers(tools: Tools) -> None:
    """The share of Norwegian drivers that fall short: promised from earlier stays, and observed."""
    table("Uncertain", "Share asked", "Promised", "Observed", "Withheld", "Exceeded")
    for name, logs in public_data.driver_logs().items():
        for share in (None, 0.3):
            file = public_data.write_worst_cases(tools.folder / name, logs, share)
            periods = tools.covey("certify", file, "--backtest").summary["backtest"]
            shares = (
                ", ".join(f"{period[key]:.1%}" for period in periods)
                for key in ("promised_share", "observed_share")
            )
            counts = (str(sum(period[key] for period in periods)) for key in ("withheld", "broken"))
            row(f"{name}, {len(logs)} drivers", str(share or "none"), *shares, *counts)
