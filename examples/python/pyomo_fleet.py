"""Brings a fleet of Pyomo models to covey, and reads the plan back into them."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyomo.environ as pyo

import covey

PRICES = [0.31, 0.28, 0.21, 0.14, 0.12, 0.11, 0.15, 0.27]  # For a kWh, in each hour.
HOURS = range(len(PRICES))
SITE_KW = 30


def van(power: float) -> Any:
    model = pyo.ConcreteModel()
    model.on = pyo.Var(HOURS, domain=pyo.Binary)
    model.cost = pyo.Objective(expr=sum(PRICES[t] * power * model.on[t] for t in HOURS))
    # The samples will replace the right side.
    model.need = pyo.Constraint(expr=sum(power * model.on[t] for t in HOURS) >= 20)
    # A row that is named after a limit is the van's share of it: the left side minus the right.
    model.site = pyo.Constraint(HOURS, rule=lambda _, t: power * model.on[t] <= 0)
    return model


def main() -> None:
    rng = np.random.default_rng(0)
    vans = {f"van{i}": van(power) for i, power in enumerate([7, 7, 11, 11, 11, 22])}
    logs = {name: pd.DataFrame({"kwh": rng.uniform(5, 21, 3000)}) for name in vans}

    with tempfile.TemporaryDirectory() as folder:
        agents, symbols = [], {}
        for name, model in vans.items():
            file = Path(folder, f"{name}.lp")
            _, number = model.write(str(file), io_options={"symbolic_solver_labels": True})
            symbols[name] = model.solutions.symbol_map[number].bySymbol
            agents.append(covey.Agent(model=file, rhs={"need": "kwh"}, samples=logs[name]))
        limits = {f"site({t})": {"max": SITE_KW} for t in HOURS}  # As Pyomo writes site[t].
        fleet = covey.Fleet(agents, limits, certificate={"epsilon": 0.05})

    result = covey.solve(fleet)
    print(result, end="\n\n")
    for name, model in vans.items():
        for symbol, value in result.plan.named(name).items():
            if symbol in symbols[name]:  # Pyomo adds a variable for an objective's constant.
                symbols[name][symbol].set_value(value)
        hours = [t for t in HOURS if model.on[t].value]
        print(f"{name} charges in hours {hours}, for {pyo.value(model.cost):.4f}")


if __name__ == "__main__":
    main()
