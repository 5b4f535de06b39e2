"""Files that Pyomo, PuLP and linopy really write solve to the optimum that HiGHS finds."""

import re

import highspy
import linopy
import numpy as np
import pandas as pd
import pulp
import pyomo.environ as pyo
import pytest

import covey

# Each plant runs whole machines, which make goods up to their capacity; stock carries over and
# may be negative. It maximizes its profit, under a limit on the plants' power in each period.
PLANTS, PERIODS, POWER = 3, 3, 17.0
RNG = np.random.default_rng(5)
MARGIN = RNG.uniform(2, 6, (PLANTS, PERIODS)).round(2)
WAGE = RNG.uniform(3, 6, PLANTS).round(2)
DRAW = [2.0, 3.0, 4.5]
T = range(PERIODS)


def plant(i, variable, row):
    """Describes plant i through one modeller. Returns its profit and its use of power."""
    machines = [variable(f"machines{i}x{t}", 0, 3, True) for t in T]
    made = [variable(f"made{i}x{t}", 0, None, False) for t in T]
    stock = [variable(f"stock{i}x{t}", -2, 4, False) for t in T]
    opened = variable(f"opened{i}", 0, 1, True)
    for t in T:
        row(f"own{i}capacity{t}", made[t] - 2.5 * machines[t] <= 0)
        row(f"own{i}open{t}", 3 * opened - machines[t] >= 0)
        row(
            f"own{i}stock{t}",
            (stock[t] - stock[t - 1] if t else stock[t]) - made[t] == -1.5 * (t > 0),
        )
    profit = -4 * opened - 0.25 * stock[-1]
    for t in T:
        profit = profit + float(MARGIN[i, t]) * made[t] - float(WAGE[i]) * machines[t]
    return profit, [DRAW[i] * machines[t] for t in T]


def describe(plants, limit, variable, row):
    profits, uses = zip(*(plant(i, variable, row) for i in plants), strict=True)
    for t in T:
        row(f"power{t}", sum((use[t] for use in uses[1:]), uses[0][t]) <= limit)
    return sum(profits[1:], profits[0])


def with_pyomo(file, plants, limit):
    model = pyo.ConcreteModel()

    def variable(name, lower, upper, integer):
        setattr(
            model,
            name,
            pyo.Var(bounds=(lower, upper), domain=pyo.Integers if integer else pyo.Reals),
        )
        return getattr(model, name)

    profit = describe(
        plants, limit, variable, lambda name, row: setattr(model, name, pyo.Constraint(expr=row))
    )
    model.profit = pyo.Objective(expr=profit, sense=pyo.maximize)
    model.write(str(file), io_options={"symbolic_solver_labels": True})


def with_pulp(file, plants, limit):
    model = pulp.LpProblem("plants", pulp.LpMaximize)

    def variable(name, lower, upper, integer):
        return pulp.LpVariable(name, lower, upper, "Integer" if integer else "Continuous")

    model.setObjective(
        describe(plants, limit, variable, lambda name, row: model.addConstraint(row, name))
    )
    model.writeLP(file) if file.suffix == ".lp" else model.writeMPS(file)


def with_linopy(file, plants, limit):
    model = linopy.Model()

    def variable(name, lower, upper, integer):
        return model.add_variables(
            lower, np.inf if upper is None else upper, name=name, integer=integer
        )

    profit = describe(
        plants, limit, variable, lambda name, row: model.add_constraints(row, name=name)
    )
    model.add_objective(profit, sense="max")
    model.to_file(file, explicit_coordinate_names=True, progress=False)


def read(file):
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    assert highs.readModel(str(file)) != highspy.HighsStatus.kError
    return highs


@pytest.fixture(scope="module")
def optimum():
    """From HiGHS's own interface, with no file between."""
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.setOptionValue("mip_rel_gap", 0)

    def variable(name, lower, upper, integer):
        add = highs.addIntegral if integer else highs.addVariable
        return add(lb=lower, ub=np.inf if upper is None else upper)

    highs.maximize(describe(range(PLANTS), POWER, variable, lambda _, row: highs.addConstr(row)))
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return highs.getObjectiveValue()


pytestmark = [
    pytest.mark.parametrize("suffix", ["lp", "mps"]),
    pytest.mark.parametrize("write", [with_pyomo, with_pulp, with_linopy]),
    pytest.mark.filterwarnings("ignore::DeprecationWarning"),
]


def test_one_model_with_blocks(write, suffix, optimum, tmp_path):
    model = tmp_path / f"all.{suffix}"
    write(model, range(PLANTS), POWER)
    rows = read(model).getLp().row_names_
    lines = ["NBLOCKS", str(PLANTS)]
    for i in range(PLANTS):
        lines += [f"BLOCK {i + 1}", *(row for row in rows if f"own{i}" in row)]
    (tmp_path / "all.dec").write_text("\n".join(lines))
    result = covey.solve(model, blocks=tmp_path / "all.dec", gap=1e-9)
    assert (result.status, len(result.fleet.limits)) == ("optimal", PERIODS)
    assert result.objective == pytest.approx(optimum, rel=1e-7)


def test_one_model_for_each_agent(write, suffix, optimum, tmp_path):
    for i in range(PLANTS):
        write(tmp_path / f"plant{i}.{suffix}", [i], 0)
    # linopy adds a number to each name. Pyomo's wrapping is covey's to see through.
    rows = read(tmp_path / f"plant0.{suffix}").getLp().row_names_
    names = [re.sub(r"^c_u_|_$", "", row) for row in rows if "power" in row]
    limits = pd.DataFrame({"row": names, "min": None, "max": POWER})
    result = covey.solve(
        covey.Fleet(covey.Agents(models=tmp_path / f"*.{suffix}"), limits), gap=1e-9
    )
    assert result.objective == pytest.approx(optimum, rel=1e-7)
    assert result.bound >= optimum - 1e-6
    assert result.use.max() > POWER - min(DRAW)
