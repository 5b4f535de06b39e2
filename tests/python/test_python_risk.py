"""Uncertain states, shares and limits, from arrays and from modelling tools."""

import numpy as np
import pulp
import pyomo.environ as pyo
import pytest

import covey

RNG = np.random.default_rng(0)
DAYS = {name: RNG.uniform(0, 2, 400) for name in ("outdoor", "load")}
BASE = RNG.uniform(0, 3, 400)


def from_arrays():
    return covey.Agent(
        variables={"heat": {"cost": -1, "max": 50}, "room": {"min": 0, "max": 30}},
        rows={"building": {"matrix": [-2, 1], "min": 1, "max": 1}},
        shares={"feeder": [1, 0]},
        rhs={"building": "outdoor", "feeder": "-load"},
        states="room",
        samples=DAYS,
    )


def from_pyomo():
    m = pyo.ConcreteModel()
    m.heat, m.room = pyo.Var(bounds=(0, 50)), pyo.Var(bounds=(0, 30))
    m.outdoor, m.base = (pyo.Param(mutable=True, initialize=value) for value in (1, -5))
    m.building = pyo.Constraint(expr=m.outdoor + 2 * m.heat == m.room)
    m.cost = pyo.Objective(expr=-m.heat)
    uncertain = {"outdoor": "outdoor", "base": "load"}
    shares = {"feeder": m.heat + m.base}
    return covey.Agent(model=m, shares=shares, uncertain=uncertain, states="room", samples=DAYS)


def from_pulp():
    m = pulp.LpProblem()
    heat, room = m.add_variable("heat", 0, 50), m.add_variable("room", 0, 30)
    outdoor, load = m.add_variable("outdoor", 1, 1), m.add_variable("load", 0, 0)
    m += -heat
    m += room - 2 * heat == outdoor, "building"
    uncertain = {"outdoor": "outdoor", "load": "load"}
    shares = {"feeder": heat + load}
    return covey.Agent(model=m, shares=shares, uncertain=uncertain, states=["room"], samples=DAYS)


@pytest.mark.parametrize("make", [from_arrays, from_pyomo, from_pulp])
@pytest.mark.parametrize("rating", [10, 100])
def test_the_worst_day_of_the_room_or_of_the_feeder_binds(make, rating):
    site = {"samples": {"base": BASE}, "max": {"feeder": "nominal - base"}}
    fleet = covey.Fleet(make(), {"feeder": {"max": rating}}, {"datasets": "common"}, site=site)
    result = covey.solve(fleet, gap=1e-9)
    most = min((30 - DAYS["outdoor"].max()) / 2, rating - (DAYS["load"] + BASE).max())
    assert result.objective == pytest.approx(-most)
    assert result.certificate.site.epsilon == pytest.approx(1 - 5e-7 ** (1 / 400))
    assert len(covey.certify(fleet, backtest=True).backtest) == 4


def test_declarations_and_requests_survive_a_replacement():
    asked = {"datasets": ["independent", "stacked"], "share": 0.1, "levels": [0.2]}
    fleet = covey.Fleet(from_arrays(), {"feeder": {"max": 10}}, asked)
    changed = fleet.replace(certificate={"beta": 0.01}).certificate
    assert changed == {**fleet.certificate, "beta": 0.01}
    assert (changed["datasets"], changed["levels"]) == ("independent,stacked", [0.2])
