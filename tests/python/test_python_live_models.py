"""Models go to covey in memory, and get back what their tools' own calls to HiGHS give them."""

import pickle
import re
import subprocess
import sys
from pathlib import Path

import linopy
import numpy as np
import pandas as pd
import pulp
import pyomo.environ as pyo
import pytest

import covey

STORES, HOURS = range(12), range(6)
RNG = np.random.default_rng(2)
COST = RNG.uniform(1, 5, (len(STORES), len(HOURS)))
NEED = RNG.uniform(0.5, 2, (len(STORES), len(HOURS)))
SITE = 1.1 * NEED.sum(axis=0).max()  # For all the stores' filling in an hour.
CLOSE = {"rel": 1e-3, "abs": 1e-3}
SAMPLES = {"kwh": np.linspace(10, 30, 200)}


def pyomo_stores(stores=STORES, sign=1, whole=False, shared=True):
    m = pyo.ConcreteModel()
    m.fill = pyo.Var(stores, HOURS, domain=pyo.Integers if whole else pyo.Reals, bounds=(0, 4))
    m.level = pyo.Var(stores, HOURS, domain=pyo.NonNegativeReals)
    m.unused = pyo.Var()
    m.balance = pyo.Constraint(
        stores,
        HOURS,
        rule=lambda m, i, t: (
            m.level[i, t] == (0.95 * m.level[i, t - 1] if t else 1) + m.fill[i, t] - NEED[i, t]
        ),
    )
    m.room = pyo.Constraint(stores, HOURS, rule=lambda m, i, t: (1.1, m.level[i, t] + 1, 4))
    m.site = pyo.Expression(HOURS, rule=lambda m, t: sum(m.fill[i, t] + 1 for i in stores))
    if shared:
        m.limit = pyo.Constraint(HOURS, rule=lambda m, t: m.site[t] <= SITE + len(stores))
    cost = sum(COST[i, t] * m.fill[i, t] for i in stores for t in HOURS) + 7 * len(stores)
    m.cost = pyo.Objective(expr=sign * cost, sense=pyo.minimize if sign > 0 else pyo.maximize)
    if not whole:
        m.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
        m.rc = pyo.Suffix(direction=pyo.Suffix.IMPORT)
    return m


def pyomo_numbers(m):
    """By name."""
    numbers = {x.name: x.value for x in m.fill.values()}
    if m.component("dual") is not None:
        numbers |= {row.name: m.dual[row] for row in m.component_data_objects(pyo.Constraint)}
        numbers |= {f"rc {x.name}": m.rc[x] for x in m.fill.values()}
    return numbers


def by_highs(m):
    pyo.SolverFactory("appsi_highs").solve(m)
    return m


@pytest.mark.parametrize("method", ["default", "central"])
@pytest.mark.parametrize("sign", [1, -1])
def test_pyomo_gets_values_duals_and_reduced_costs(sign, method):
    m, reference = pyomo_stores(sign=sign), by_highs(pyomo_stores(sign=sign))
    result = covey.solve(m, method=method)
    assert (result.status, result.split.blocks, m.unused.value) == ("optimal", len(STORES), None)
    assert result.objective == pytest.approx(pyo.value(reference.cost), rel=1e-6)
    assert pyomo_numbers(m) == pytest.approx(pyomo_numbers(reference), **CLOSE)
    assert max(abs(m.dual[row]) for row in m.limit.values()) > 0.1
    assert pickle.loads(pickle.dumps(result)).objective == result.objective


@pytest.mark.parametrize("sign", [1, -1])
def test_a_list_of_models_is_a_private_fleet_with_the_same_duals(sign):
    models = [pyomo_stores([i], sign, shared=False) for i in STORES]
    result = covey.solve(models, coupling={"site": {"max": SITE + len(STORES)}})
    assert (result.status, result.pooled) == ("optimal", False)
    ours = {name: value for m in models for name, value in pyomo_numbers(m).items()}
    theirs = pyomo_numbers(by_highs(pyomo_stores(sign=sign)))
    assert ours == pytest.approx({name: theirs[name] for name in ours}, **CLOSE)


@pytest.mark.parametrize("load", [True, False])
def test_the_solver_factory(load):
    m = pyomo_stores()
    with pyo.SolverFactory("covey") as solver:
        solver.options["threads"] = 1
        results = solver.solve(m, load_solutions=load, timelimit=60)
    pyo.assert_optimal_termination(results)
    if not load:
        assert m.fill[0, 0].value is None
        m.solutions.load_from(results)
    assert results.problem.lower_bound == pytest.approx(pyo.value(m.cost), rel=1e-5)
    assert pyomo_numbers(m) == pytest.approx(pyomo_numbers(by_highs(pyomo_stores())), **CLOSE)
    m.limit[0].set_value(m.site[0] <= 0)
    assert solver.solve(m).solver.termination_condition == pyo.TerminationCondition.infeasible


@pytest.mark.parametrize("first", ["import covey", "import pyomo.environ"])
def test_either_may_be_imported_first_and_covey_imports_no_tool(first):
    code = f"""{first}
import sys, covey
assert not {{"linopy", "pulp", "pypsa"}} & set(sys.modules)
assert ("pyomo" in sys.modules) == {"pyomo" in first}
from pyomo.environ import SolverFactory
assert SolverFactory("covey").available()"""
    subprocess.run([sys.executable, "-c", code], check=True)


def linopy_stores(sign=1, whole=False):
    m = linopy.Model()
    hours = pd.date_range("2030-01-01", periods=len(HOURS), freq="h", name="hour")
    axes = pd.Index([f"store {i}" for i in STORES], name="store"), hours
    need, cost = (pd.DataFrame(values, *axes) for values in (NEED, COST))
    fill = m.add_variables(0, 4, coords=axes, name="fill", integer=whole, mask=cost < 4.9)
    level = m.add_variables(0.1, 3, coords=axes, name="level")
    start = pd.DataFrame(0.0, *axes)
    start.iloc[:, 0] = 2.5
    m.add_constraints(level - 0.95 * level.shift(hour=1) - fill == start - need, name="balance")
    m.add_constraints(fill.sum("store") <= SITE, name="limit")
    m.add_objective(sign * (fill * cost).sum(), sense="min" if sign > 0 else "max")
    return m


@pytest.mark.parametrize("sign", [1, -1])
def test_linopy_gets_its_solution_and_duals(sign, tmp_path):
    m, reference = linopy_stores(sign), linopy_stores(sign)
    reference.solve("highs", io_api="direct", output_flag=False)
    covey.solve(m, out=tmp_path)
    assert (m.status, m.termination_condition) == ("ok", "optimal")
    assert m.objective.value == pytest.approx(reference.objective.value, rel=1e-6)
    for ours, theirs in (m.solution, reference.solution), (m.dual, reference.dual):
        for name in theirs:
            np.testing.assert_allclose(ours[name], theirs[name], atol=1e-3)
    assert '"fill[store 0,2030-01-01 01:00:00]"' in (tmp_path / "plan.csv").read_text()
    again = covey.solve(m, blocks=tmp_path / "blocks.dec")
    assert (again.split.found, again.split.blocks) == (False, len(STORES))


def pulp_stores(sign=1, whole=False):
    problem = pulp.LpProblem("stores", pulp.LpMinimize if sign > 0 else pulp.LpMaximize)
    kind = pulp.LpInteger if whole else pulp.LpContinuous
    fill = {
        (i, t): problem.add_variable(f"fill_{i}_{t}", 0, 4, kind) for i in STORES for t in HOURS
    }
    for i in STORES:
        before = 1
        for t in HOURS:
            level = problem.add_variable(f"level_{i}_{t}", 0.1, 3)
            problem += level == before + fill[i, t] - NEED[i, t]
            before = 0.95 * level
    limits = [pulp.lpSum(fill[i, t] for i in STORES) <= SITE for t in HOURS]
    for limit in limits:
        problem += limit
    problem += sign * (pulp.lpSum(COST[at] * x for at, x in fill.items()) + 7 * len(STORES))
    return problem, fill, limits


@pytest.mark.parametrize("sign", [1, -1])
def test_pulp_gets_values_duals_and_slacks(sign):
    problem, fill, limits = pulp_stores(sign)
    reference = by_highs(pyomo_stores(sign=sign))
    covey.solve(problem)
    assert (problem.status, problem.sol_status) == (pulp.LpStatusOptimal, pulp.LpSolutionOptimal)
    assert pulp.value(problem.objective) == pytest.approx(pyo.value(reference.cost), rel=1e-6)
    for at, x in fill.items():
        theirs = reference.fill[at]
        assert (x.varValue, x.dj) == pytest.approx((theirs.value, reference.rc[theirs]), **CLOSE)
    for limit, theirs in zip(limits, reference.limit.values(), strict=True):
        expected = reference.dual[theirs], theirs.uslack()
        assert (limit.pi, limit.slack) == pytest.approx(expected, **CLOSE)


def test_integer_models_reach_the_optimum():
    best = pyo.value(by_highs(pyomo_stores(whole=True)).cost)
    m, (problem, fill, limits) = pyomo_stores(whole=True), pulp_stores(whole=True)
    covey.solve(m, gap=1e-6)
    covey.solve(problem, gap=1e-6)
    assert [pyo.value(m.cost), pulp.value(problem.objective)] == pytest.approx([best] * 2, rel=1e-4)
    assert all(x.varValue == round(x.varValue) for x in fill.values()) and limits[0].pi is None
    ours, theirs = linopy_stores(whole=True), linopy_stores(whole=True)
    theirs.solve("highs", io_api="direct", output_flag=False)
    covey.solve(ours, gap=1e-6)
    assert ours.objective.value == pytest.approx(theirs.objective.value, rel=1e-4)


def pyomo_van(quantity):
    m = pyo.ConcreteModel()
    m.charge, m.heating = pyo.Var(bounds=(0, 100)), pyo.Var(bounds=(2, 5))
    m.need = quantity
    m.cost = pyo.Objective(expr=m.charge)
    return m


def planned(model, share, **declared):
    declared = {"uncertain": {"need": "kwh"}, "samples": SAMPLES} | declared
    agent = covey.Agent(model=model, shares={"site": share}, **declared)
    return covey.solve([agent], coupling={"site": {"max": 100}}, gap=1e-9).objective


@pytest.mark.parametrize(
    "quantity",
    [
        lambda: pyo.Param(initialize=20, mutable=True),
        lambda: pyo.Param(initialize=0, mutable=True),
        lambda: pyo.Expression(expr=20),
        pyo.Var,
    ],
)
@pytest.mark.parametrize(
    ("rule", "least"),
    [
        (lambda m: m.charge >= m.need + m.heating, 32),
        (lambda m: m.need + m.heating <= m.charge, 32),
        (lambda m: m.charge - 4 >= m.need, 34),
        (lambda m: m.charge - 2 * m.need >= -4, 56),
        (lambda m: (1, m.charge - m.need, 50), 31),
        (lambda m: m.need * m.charge / 20 >= 9, 18),
        (lambda m: (m.charge - 1) / (1 + m.need) >= pyo.sqrt(m.need + 6) - 5, 32),
    ],
)
def test_pyomos_uncertain_quantity_is_followed_to_either_side(quantity, rule, least):
    m = pyomo_van(quantity())
    m.enough = pyo.Constraint(rule=rule)
    assert planned(m, m.charge) == pytest.approx(least)
    assert m.charge.value == pytest.approx(least)


def test_a_variable_stands_for_an_uncertain_quantity_in_pulp_and_linopy():
    problem = pulp.LpProblem()
    need, charge = problem.add_variable("need", 2, 2), problem.add_variable("charge", 0, 100)
    problem += charge
    problem += need <= charge - 4
    assert planned(problem, charge) == pytest.approx(34)
    assert (charge.varValue, need.varValue) == (pytest.approx(34), None)
    assert planned(problem, charge, uncertain={"need": "nominal * kwh"}) == pytest.approx(64)

    m = linopy.Model()
    need, charge = (m.add_variables(0, coords=[pd.RangeIndex(2, name="t")], name=x) for x in "nc")
    m.add_constraints(charge - 2 * need >= 4)
    m.add_objective(charge.sum())
    assert planned(m, charge + 1, uncertain={"n": ["kwh", "-kwh / 10"]}) == pytest.approx(66)
    np.testing.assert_allclose(charge.solution, [64, 2])


def test_a_state_follows_an_uncertain_equality():
    m = pyomo_van(pyo.Param(initialize=20, mutable=True))
    m.level = pyo.Var(bounds=(3, 50))
    m.balance = pyo.Constraint(expr=m.charge - m.need == m.level)
    assert planned(m, m.charge, states="level") == pytest.approx(33)
    assert m.level.value == pytest.approx(13)


def test_a_share_keeps_its_sign():
    m = pyo.ConcreteModel()
    m.draw, m.solar = pyo.Var(bounds=(0, 50)), pyo.Var(bounds=(0, 3))
    m.gain = pyo.Objective(expr=m.draw, sense=pyo.maximize)
    m.site = pyo.Expression(expr=m.draw - m.solar)
    assert covey.solve([m], coupling={"site": {"max": 5}}).objective == pytest.approx(8)


def test_a_share_may_hold_an_uncertain_quantity():
    """`load >= solar` as a share, where the sun gives from 3 to 7 and the site allows 5."""
    sun = {
        "samples": {"sun": np.random.default_rng(1).choice([3.0, 5.0, 7.0], 300)},
        "uncertain": {"solar": "sun"},
    }

    def most(model, share):
        agent = covey.Agent(model=model, shares={"site": share}, **sun)
        result = covey.solve([agent], coupling={"site": {"max": 5}})
        assert 0 < result.certificate.epsilon < 0.1
        assert result.use == pytest.approx([3])  # With the 5 that is forecast.
        return result.objective

    m = pyo.ConcreteModel()
    m.draw, m.solar = pyo.Var(bounds=(0, 50)), pyo.Param(initialize=5, mutable=True)
    m.gain = pyo.Objective(expr=m.draw, sense=pyo.maximize)
    assert most(m, m.draw - m.solar) == pytest.approx(8)
    assert most(m, -(m.solar - 1 - m.draw)) == pytest.approx(7)
    with pytest.raises(covey.InputError, match="only held-out samples"):
        most(m, m.solar * m.draw)

    problem = pulp.LpProblem(sense=pulp.LpMaximize)
    solar, draw = problem.add_variable("solar", 5, 5), problem.add_variable("draw", 0, 50)
    problem += draw
    assert most(problem, draw - solar) == pytest.approx(8)

    m = linopy.Model()
    solar, draw = m.add_variables(5, 5, name="solar"), m.add_variables(0, 50, name="draw")
    m.add_objective(1 * draw, sense="max")
    assert most(m, draw - solar) == pytest.approx(8)


def added(m, **parts):
    for name, part in parts.items():
        m.add_component(name, part)
    return m


def sampled(m, **parts):
    return planned(added(m, enough=pyo.Constraint(expr=m.charge >= m.need), **parts), m.charge)


def listed(*models):
    return covey.Fleet(models, {"site": {"max": 5}})


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda m: covey.solve(added(m, c=pyo.Constraint(expr=m.charge**3 <= 1))), "'c' is not"),
        (lambda m: covey.solve(added(m, o=pyo.Objective(expr=m.heating))), "both active"),
        (lambda m: covey.solve(pyo.AbstractModel()), "abstract"),
        (
            lambda m: covey.solve(
                added(m, x=(x := pyo.Var([0, 1])), s=pyo.SOSConstraint(var=x, sos=1))
            ),
            "'s' is a SOSConstraint",
        ),
        (lambda m: listed(added(m, site=pyo.Constraint(expr=m.charge >= m.heating))), "swapped"),
        (lambda m: listed(added(m, Site=pyo.Expression(expr=m.charge))), "nearly the limit"),
        (lambda m: listed(m), "named after a limit"),
        (
            lambda m: listed(
                added(m.clone(), site=pyo.Var([0, 1])), added(m, site=pyo.Var([1, 2]))
            ),
            "other indices",
        ),
        (lambda m: planned(m, m.charge), "no constraint holds 'need'"),
        (lambda m: planned(m, m.charge, uncertain={"ned": "kwh"}), "Did you mean 'need'"),
        (lambda m: planned(m, m.charge, rhs={"need": "kwh"}), "may swap"),
        (lambda m: planned(pyomo_van(pyo.Param(initialize=20)), 0), "mutable=True"),
        (lambda m: m.charge.setub(2 * m.need) or sampled(m), "a bound of 'charge'"),
        (lambda m: m.cost.set_value(m.need * m.charge) or sampled(m), "is in the objective"),
    ],
)
def test_mistakes_are_named(call, message):
    with pytest.raises(covey.InputError, match=message):
        call(pyomo_van(pyo.Param(initialize=20, mutable=True)))


def test_the_manual_runs():
    page = (Path(__file__).parents[2] / "docs/modellers.md").read_text()
    names = {}
    for code in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(code, names)
        assert names["result"].status == "optimal"
    assert names["m"].dual[names["m"].site[3]] == pytest.approx(0.11 - 0.21, abs=1e-4)
    assert [sum(x.value for x in van.on.values()) for van in names["models"]] == [2] * 4
