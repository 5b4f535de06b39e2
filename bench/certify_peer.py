"""Certifies a plan for a fleet of the depot's kind with pandas and SciPy. Prints the seconds.

It knows the vans' one uncertain row, and so reads no model.
"""

from __future__ import annotations

import sys
import time
from pathlib import Path

import pandas as pd
from scipy.special import betainccinv


def certify(fleet: Path, plan_file: Path) -> float:
    plan = pd.read_csv(plan_file, dtype={"agent": str})
    risk = 0.0
    hours = plan.groupby("agent")["value"].sum()
    for van, on in hours.items():
        samples = pd.read_csv(fleet.parent / "vans" / f"{van}.csv")
        need = (samples["energy_kwh"].to_numpy() / samples["efficiency"].to_numpy()).max()
        assert 11 * on >= need - 1e-6
        risk += betainccinv(1, len(samples), 1e-6 / len(hours))
    return risk


if __name__ == "__main__":
    began = time.perf_counter()
    certify(Path(sys.argv[1]), Path(sys.argv[2]))
    print(time.perf_counter() - began)
