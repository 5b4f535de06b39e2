"""Plans a private fleet of Pyomo models, whose needs are known only from their logs."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyomo.environ as pyo

import covey

PRICES = [0.31, 0.28, 0.21, 0.14, 0.12, 0.11, 0.15, 0.27]  # For a kWh, in each hour.
HOURS = range(len(PRICES))
SITE_KW = 30


def van(power: float) -> Any:
    model = pyo.ConcreteModel()
    model.on = pyo.Var(HOURS, domain=pyo.Binary)
    model.draw = pyo.Expression(HOURS, rule=lambda _, t: power * model.on[t])
    model.kwh = pyo.Param(initialize=20, mutable=True)
    model.need = pyo.Constraint(expr=sum(model.draw.values()) >= model.kwh)
    model.cost = pyo.Objective(expr=sum(PRICES[t] * model.draw[t] for t in HOURS))
    return model


def main() -> None:
    rng = np.random.default_rng(0)
    vans = {f"van{i}": van(power) for i, power in enumerate([7, 7, 11, 11, 11, 22])}
    agents = [
        covey.Agent(
            name,
            model=model,
            shares={"site": model.draw},
            uncertain={"kwh": "logged"},
            samples={"logged": rng.uniform(5, 21, 3000)},
        )
        for name, model in vans.items()
    ]
    fleet = covey.Fleet(agents, {"site": {"max": SITE_KW}}, certificate={"epsilon": 0.05})

    print(covey.solve(fleet), end="\n\n")
    for name, model in vans.items():
        hours = [t for t in HOURS if model.on[t].value]
        print(f"{name} charges in hours {hours}, for {pyo.value(model.cost):.4f}")


if __name__ == "__main__":
    main()
