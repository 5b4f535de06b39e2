import re
import sys
from pathlib import Path

import numpy as np
import pyomo.environ as pyo
import pytest

import covey

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT / "bench"))
import rolling  # noqa: E402

PRICES = np.array([4.0, 1, 2, 3])


def vans(need, cost=PRICES, most=3, names=None):
    return covey.Agents(
        variables={"kw": {"cost": cost, "max": most, "size": 4}},
        rows={"need": {"matrix": np.ones(4), "min": np.array(need, float)}},
        shares={"site": np.eye(4)},
        names=names and list(names),
    )


def depot(agents, site=5):
    return covey.Fleet(agents, {"site": {"max": site}})


def check(solver, fleet):
    """The solver's fleet must be this one, which is written anew and given to HiGHS."""
    result, best = solver.solve(gap=1e-9), covey.solve(fleet, method="central", gap=1e-9)
    assert (result.status, result.fleet.agents) == (best.status, fleet.agents)
    assert result.objective == pytest.approx(best.objective)
    return result


def test_each_update_gives_what_a_new_fleet_gives():
    solver = covey.Solver(depot(vans([4, 5, 2], names="abc")))
    first = solver.solve()
    solver.update(variables={"kw": {"cost": PRICES[::-1]}})
    check(solver, depot(vans([4, 5, 2], PRICES[::-1], names="abc")))
    solver.update(variables={"kw": {"cost": PRICES, "max": [[2], [3], [1]]}})
    check(solver, depot(vans([4, 5, 2], most=[[2], [3], [1]], names="abc")))
    solver.update(variables={"kw": {"max": 3}}, rows={"need": {"rhs": [1, 6]}}, agents=["c", 0])
    check(solver, depot(vans([6, 5, 1], names="abc")))
    solver.update(coupling={"site": {"max": [5, 1, 5, 5]}}, remove=["b"], add=vans([7], names="d"))
    check(solver, depot(vans([6, 1, 7], names="acd"), [5, 1, 5, 5]))
    solver.update(coupling={"site": {"max": 1}})
    assert check(solver, depot(vans([6, 1, 7], names="acd"), 1)).status == "infeasible"
    solver.update(first.fleet)
    assert check(solver, first.fleet).objective == pytest.approx(first.objective, rel=1e-3)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"variables": {"kwh": {"cost": 1}}}, "Did you mean 'kw'"),
        ({"variables": {"kw": {"cots": 1}}}, "Did you mean 'cost'"),
        ({"variables": {"kw": {"cost": [1, 2]}}}, r"has the shape \(2,\)"),
        ({"variables": {"kw": {"cost": "dear"}}}, "Give numbers"),
        ({"variables": {"kw": {"cost": np.nan}}}, "impossible bound or cost"),
        ({"variables": {"kw": 1}}, "dict of dicts"),
        ({"rows": {"need": {"rhs": 1}}, "agents": ["z"]}, "no agent 'z'"),
        ({"rows": {"need": {"max": 9, "rhs": 1}}}, "no single right side"),
        ({"agents": ["a"]}, "Give those too"),
        ({"remove": ["a", "b", "c"]}, "no agents"),
        ({"remove": [3]}, "no agent 3"),
        ({"remove": [True, False, False]}, "flatnonzero"),
        ({"rows": {"need": {"rhs": 1}}, "agents": np.arange(3) > 0}, "flatnonzero"),
        ({"add": vans([1], names="a")}, "two agents are named 'a'"),
        ({"coupling": {"sight": {"max": 1}}}, "no limit 'sight'"),
    ],
)
def test_a_refused_update_changes_nothing(change, message):
    fleet = depot(vans([4, 5, 2], names="abc"))
    solver = covey.Solver(fleet)
    with pytest.raises(covey.InputError, match=message):
        solver.update(**change)
    assert solver.fleet is fleet
    check(solver, depot(vans([4, 5, 2], names="abc")))


def test_agents_without_names_come_and_go():
    solver = covey.Solver(depot(vans([4, 5, 2])))
    solver.update(remove=np.argmax([4, 5, 2]), add=vans([1]))
    check(solver, depot(vans([4, 2, 1], names="023")))
    solver.update(remove=["0"])
    solver.update(add=[vans([3]), vans([6])])
    check(solver, depot(vans([2, 1, 3, 6], names="2345")))


def test_homes_follow_the_clock_as_cold_solves_do():
    street = rolling.Street(14)
    solver = covey.Solver(street.fleet())
    for step in range(4):
        result, cold = solver.solve(), covey.solve(solver.fleet)
        assert result.status == "optimal"
        assert result.bound <= cold.objective + 1e-7 and cold.bound <= result.objective + 1e-7
        assert (result.phases[-1] == "restart") == (step > 0)
        street.follow(result.plan)
        street.now += 1
        solver.shift()
        solver.update(street.fleet())


def test_a_live_model_is_read_again_and_receives_its_values():
    m = pyo.ConcreteModel()
    m.need = pyo.Param(initialize=2, mutable=True)
    m.x = pyo.Var(bounds=(0, 9))
    m.enough, m.cost = pyo.Constraint(expr=m.x >= m.need), pyo.Objective(expr=m.x)
    solver = covey.Solver(m)
    solver.solve()
    m.need = 5
    solver.update(m)
    assert (solver.solve().objective, m.x.value) == (5, 5)
    with pytest.raises(covey.InputError, match="Change it there"):
        solver.update(variables={"x": {"max": 1}})


def test_a_linking_variable_is_paid_for_once(tmp_path):
    rows = "a: size - x >= 0\n need_a: x >= 2\n b: size - y >= 0\n need_b: y >= 3"
    (tmp_path / "m.lp").write_text(f"Minimize\n size + x + y\nSubject To\n {rows}\nEnd\n")
    (tmp_path / "m.dec").write_text("NBLOCKS 2\nBLOCK 1\na\nneed_a\nBLOCK 2\nb\nneed_b\n")
    solver = covey.Solver(tmp_path / "m.lp", blocks=tmp_path / "m.dec")
    solver.update(variables={"size": {"cost": 10}})
    result = solver.solve(gap=1e-9)
    assert result.objective == pytest.approx(35)
    assert result.duals == pytest.approx({"a": 0, "need_a": 1, "b": 10, "need_b": 11}, abs=1e-6)


def test_a_starting_plan_is_taken_in_every_form(program):
    first = covey.solve("examples/depot/fleet.toml", out="out")
    for given in ({"start": first}, {"start_plan": first.plan}, {"start_plan": "out/plan.csv"}):
        kept = covey.solve(first.fleet, time_limit=0, **given)
        assert kept.objective == pytest.approx(first.objective)
    arguments = "solve", "examples/depot/fleet.toml", "--time-limit=0", "--start-plan=out/plan.csv"
    assert program.json(*arguments)["objective"] == pytest.approx(first.objective)


def test_the_manual_runs():
    names = {}
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/resolving.md").read_text(), re.S):
        exec(code, names)
        assert names["result"].status == "optimal"
