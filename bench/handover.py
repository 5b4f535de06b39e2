"""Times handing a model to covey, beside its tool's own hand-over to HiGHS. Neither solves it.

    python handover.py [AGENTS]

Each agent is a battery over a day of hours. covey's time includes finding the blocks.
"""

import functools
import sys
import time
from collections.abc import Callable
from typing import Any

import linopy
import numpy as np
import pandas as pd
import pulp
import pyomo.environ as pyo
from pyomo.contrib.appsi.solvers import Highs

from covey._fleet import fleet_of

HOURS = range(24)
PRICES = 0.2 + 0.1 * np.cos(np.arange(24) / 4)
REPEATS = 3


def with_pyomo(agents: range) -> Any:
    m = pyo.ConcreteModel()
    m.on = pyo.Var(agents, HOURS, domain=pyo.Binary)
    m.level = pyo.Var(agents, HOURS, bounds=(0, 40))
    m.balance = pyo.Constraint(
        agents,
        HOURS,
        rule=lambda m, i, t: m.level[i, t] - (m.level[i, t - 1] if t else 0) - 7 * m.on[i, t] == -2,
    )
    m.site = pyo.Constraint(HOURS, rule=lambda m, t: sum(m.on[i, t] for i in agents) <= len(agents))
    m.cost = pyo.Objective(expr=sum(PRICES[t] * m.on[i, t] for i in agents for t in HOURS))
    return m


def with_linopy(agents: range) -> Any:
    m: Any = linopy.Model()
    axes = pd.Index(agents, name="agent"), pd.Index(HOURS, name="hour")
    on = m.add_variables(coords=axes, name="on", binary=True)
    level = m.add_variables(0, 40, coords=axes, name="level")
    m.add_constraints(level - level.shift(hour=1) - 7 * on == -2, name="balance")
    m.add_constraints(on.sum("agent") <= len(agents), name="site")
    m.add_objective((on * pd.Series(PRICES, axes[1])).sum())
    return m


def with_pulp(agents: range) -> Any:
    m = pulp.LpProblem()
    on = {(i, t): m.add_variable(f"on_{i}_{t}", 0, 1, "Integer") for i in agents for t in HOURS}
    level = {(i, t): m.add_variable(f"level_{i}_{t}", 0, 40) for i, t in on}
    for i, t in on:
        m += level[i, t] - level.get((i, t - 1), 0) - 7 * on[i, t] == -2
    for t in HOURS:
        m += pulp.lpSum(on[i, t] for i in agents) <= len(agents)
    m += pulp.lpSum(PRICES[t] * x for (_, t), x in on.items())
    return m


def pulp_to_highs(problem: Any) -> None:
    solver = pulp.HiGHS(msg=False)
    solver.createAndConfigureSolver(problem)
    solver.buildSolverModel(problem)


def least_seconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(REPEATS):
        began = time.process_time()
        call()
        times.append(time.process_time() - began)
    return min(times)


def main() -> None:
    agents = range(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
    tools: dict[str, tuple[Callable[[range], Any], Callable[[Any], object]]] = {
        "Pyomo": (with_pyomo, lambda model: Highs().set_instance(model)),
        "linopy": (with_linopy, lambda model: model.to_highspy()),
        "PuLP": (with_pulp, pulp_to_highs),
    }
    for name, (build, to_highs) in tools.items():
        model = build(agents)
        ours, theirs = (least_seconds(functools.partial(f, model)) for f in (fleet_of, to_highs))
        print(f"{name}: {ours:.3f} s to covey, {theirs:.3f} s to HiGHS")


if __name__ == "__main__":
    main()
