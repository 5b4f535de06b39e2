"""Quadratic costs from arrays and from live models, against closed forms and HiGHS."""

import pickle
import re
from pathlib import Path

import linopy
import numpy as np
import pyomo.environ as pyo
import pytest

import covey

RNG = np.random.default_rng(3)
UNITS, HOURS = range(10), range(4)
FUEL, CURVE = RNG.uniform(10, 30, len(UNITS)), RNG.uniform(0.05, 0.3, len(UNITS))
DEMAND = np.array([200, 320, 410, 260])
RAMP, WEAR = 9, 0.04
CLOSE = {"rel": 1e-3, "abs": 1e-3}


def pyomo_units(units=UNITS, sign=1, shared=True):
    m = pyo.ConcreteModel()
    m.unused = pyo.Var()
    m.p = pyo.Var(units, HOURS, bounds=(0, 50))
    m.ramp = pyo.Constraint(
        units, HOURS[1:], rule=lambda m, i, t: m.p[i, t] - m.p[i, t - 1] <= 1.5 * RAMP
    )
    m.supply = pyo.Expression(HOURS, rule=lambda m, t: sum(m.p[:, t]))
    if shared:
        m.demand = pyo.Constraint(HOURS, rule=lambda m, t: m.supply[t] == DEMAND[t])
    cost = sum(FUEL[i] * m.p[i, t] + CURVE[i] * m.p[i, t] ** 2 for i, t in m.p)
    cost += sum(WEAR * (m.p[i, t] - m.p[i, t - 1]) ** 2 for i, t in m.ramp)
    m.cost = pyo.Objective(expr=sign * cost, sense=pyo.minimize if sign > 0 else pyo.maximize)
    m.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    m.rc = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    return m


def linopy_units():
    m = linopy.Model()
    p = m.add_variables(0, 50, coords={"unit": UNITS, "hour": HOURS}, name="p")
    change = (p - p.shift(hour=1)).isel(hour=slice(1, None))
    m.add_constraints(change <= 1.5 * RAMP, name="ramp")
    m.add_constraints(
        p.sum("unit") == p.lower[0].copy(data=DEMAND).drop_vars("unit"), name="demand"
    )
    fuel, curve = (p.lower + values[:, None] for values in (FUEL, CURVE))
    after = p.isel(hour=slice(1, None))
    before = p.shift(hour=1).isel(hour=slice(1, None))
    wear = (after * after - 2 * after * before + before * before).sum()
    m.add_objective((curve * p * p).sum() + WEAR * wear + (fuel * p).sum())
    return m


@pytest.fixture(scope="module")
def highs():
    m = linopy_units()
    m.solve("highs", io_api="direct", output_flag=False, threads=1)
    return m


def numbers(m):
    duals = (m.constraints[name].dual.values.ravel() for name in ("ramp", "demand"))
    return np.concatenate([m.variables["p"].solution.values.ravel(), *duals])


def test_a_linopy_model_gets_its_values_and_duals(highs):
    m = linopy_units()
    assert covey.solve(m).split.blocks == len(UNITS)
    assert m.objective.value == pytest.approx(highs.objective.value, rel=1e-6)
    assert numbers(m) == pytest.approx(numbers(highs), **CLOSE)
    assert abs(m.constraints["ramp"].dual).max() > 0.1


@pytest.mark.parametrize("sign", [1, -1])
def test_a_pyomo_model_gets_its_values_and_duals(highs, sign):
    m = pyomo_units(sign=sign)
    assert covey.solve(m).objective == pytest.approx(sign * highs.objective.value, rel=1e-6)
    duals = [sign * m.dual[row] for row in (*m.ramp.values(), *m.demand.values())]
    assert [x.value for x in m.p.values()] + duals == pytest.approx(numbers(highs), **CLOSE)
    inside = [m.rc[x] for x in m.p.values() if 0.1 < x.value < 49.9]
    assert inside == pytest.approx([0] * len(inside), abs=1e-2)


def test_pyomo_models_make_a_private_fleet(highs):
    models = [pyomo_units([i], shared=False) for i in UNITS]
    result = covey.solve(models, coupling={"supply": {"min": DEMAND, "max": DEMAND}})
    assert (result.status, result.pooled) == ("optimal", False)
    assert sum(m.cost() for m in models) == pytest.approx(highs.objective.value, rel=1e-6)


@pytest.mark.parametrize("options", [{}, {"symbolic_solver_labels": True}])
@pytest.mark.parametrize("file", ["m.lp", "m.mps"])
def test_pyomos_files_are_read(highs, tmp_path, file, options):
    pyomo_units().write(str(tmp_path / file), io_options=options)
    assert covey.solve(tmp_path / file).objective == pytest.approx(highs.objective.value, rel=1e-6)


@pytest.mark.parametrize("file", ["linopy.lp", "highs.lp", "highs.mps"])
def test_the_files_of_linopy_and_highs_are_read(highs, tmp_path, file):
    if file.startswith("highs"):
        highs.solver_model.writeModel(str(tmp_path / file))
    else:
        linopy_units().to_file(tmp_path / file)
    assert covey.solve(tmp_path / file).objective == pytest.approx(highs.objective.value, rel=1e-6)


def test_arrays_take_squares_and_a_matrix(highs):
    change = np.diff(np.eye(len(HOURS)), axis=0)
    units = covey.Agents(
        variables={"p": {"size": 4, "cost": FUEL[:, None], "square": CURVE[:, None], "max": 50}},
        rows={"ramp": {"matrix": change, "max": 1.5 * RAMP}},
        shares={"supply": np.eye(len(HOURS))},
        quadratic=WEAR * change.T @ change,
    )
    fleet = pickle.loads(
        pickle.dumps(covey.Fleet(units, {"supply": {"min": DEMAND, "max": DEMAND}}))
    )
    assert covey.solve(fleet).objective == pytest.approx(highs.objective.value, rel=1e-6)


def test_a_list_of_costs_follows_the_order_in_which_its_limits_are_named():
    agents = covey.Agents(
        variables={"x": {"cost": [[-4, -4]], "max": 9}}, shares={"a": [1, 0], "b": [0, 1]}
    )
    costs = {"limits": ["b", "a"], "square": [1, 2]}
    result = covey.solve(covey.Fleet(agents, {"a": {"max": 9}, "b": {"max": 9}}, costs=costs))
    assert result.plan.variable("x").ravel() == pytest.approx([1, 2], abs=0.02)


def test_a_solver_follows_its_costs():
    targets = np.array([1.2, 2.6, 4.4])  # Each costs 2 (n - target)^2.
    whole = {"square": 2, "cost": -4 * targets[:, None], "integer": True}
    agents = covey.Agents(variables={"n": whole}, constant=2 * targets**2, shares={"all": [1]})
    solver = covey.Solver(covey.Fleet(agents, {"all": {"max": 7}}))
    result = solver.solve()
    assert result.plan.variable("n").tolist() == [1, 2, 4]
    assert result.objective == pytest.approx(2 * (0.2**2 + 0.6**2 + 0.4**2))
    solver.update(costs={"limits": "all", "prices": 3})
    assert solver.solve().plan.variable("n").tolist() == [0, 2, 4]
    solver.update(costs=[])
    assert solver.solve().objective == result.objective


def test_the_manuals_example_levels_the_load():
    page, names = Path(__file__).parents[2] / "docs/costs.md", {}
    exec(re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL)[0], names)
    wear = 0.01 * 4 * ((np.linspace(5, 19, 20) / 4) ** 2).sum()
    assert names["result"].use == pytest.approx([60] * 4, abs=1e-3)
    assert names["result"].objective == pytest.approx(0.7 * 60 + 4 * 10 * 0.05 + wear, rel=1e-6)


def test_what_is_not_convex_or_not_quadratic_is_named():
    m = pyomo_units()
    m.cost.expr += 3 * m.p[0, 0] * m.p[0, 3]
    with pytest.raises(covey.InputError, match=re.escape("3 * 'p[0,0]' * 'p[0,3]'")):
        covey.solve(m)
    m.cost.expr += m.p[0, 0] ** 3
    with pytest.raises(covey.InputError, match="the objective is not linear"):
        covey.solve(m)
    with pytest.raises(covey.InputError, match="a row and a column for each of the 2"):
        covey.Agent(variables={"x": {"size": 2}}, quadratic=[1, 1])
