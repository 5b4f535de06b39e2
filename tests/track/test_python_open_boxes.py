"""Decisions whose boxes say nothing of their size: a side is open, or a bound is huge."""

import numpy as np
import pytest
from scipy.optimize import linprog

import covey
import random_tracking

BOUNDS = [None, 1e3, 1e6, 1e12]
WEIGHT = np.linspace(1, 5, 12)


def box(bound, unit=1, **given):
    return ({} if bound is None else {"min": -bound * unit, "max": bound * unit}) | given


def run(**settings):
    return covey.track(covey.TrackingProblem(**settings), threads=1, regret=False)


@pytest.mark.parametrize("seed", [*range(40), 107, 258])
def test_random_convex_problems_whose_idle_bounds_are_far_away(seed):
    case = random_tracking.make(seed, far=1e12 if seed % 2 else 1e6)
    result = run(steps=600, **case.settings)
    assert case.gap(result.decisions["x"]) < 1e-3, case.name
    assert not result.worst_excess


@pytest.mark.parametrize("bound", BOUNDS)
@pytest.mark.parametrize("cost", ["sqrt(1 + d^2)", "log(1 + exp(d)) + log(1 + exp(-d))", "abs(d)"])
@pytest.mark.parametrize("seed", range(4))
def test_a_price_above_the_steepest_slope_sends_no_decision_far(seed, cost, bound):
    cap = np.r_[np.repeat([3, 0, 1, 0, 4, 0.01], 12), np.full(300, 2)]
    wish = np.random.default_rng(seed).uniform(2, 6, (7, 1)) + np.array([0, 0.2, 0.1])
    result = run(
        agents={"wish": wish},
        series={"cap": cap},
        decision={"x": box(bound, size=3)},
        define={"d": "x - wish"},
        constraint={"ramp": {"row": "x[1:] - x[:2]", "min": -0.3, "max": 0.3}},
        aggregate={"load": "x"},
        limit={"load": {"max": "cap"}},
        cost=f"sum({cost})",
        network={"loss": 0.3} if seed % 2 else {},
    )
    x = result.trajectory["x"][:-1]
    assert (x.mean(axis=1).T - cap).max() < 1e-9
    assert abs(np.diff(x)).max() < 0.3 + 1e-7
    assert abs(x).max() < 500
    assert x[-1].mean(axis=0) == pytest.approx(2, abs=1e-3)
    if cost != "abs(d)":  # All then fall equally short.
        assert x[-1] == pytest.approx(wish - wish.mean(axis=0) + 2, abs=1e-3)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e6])
@pytest.mark.parametrize("bound", BOUNDS)
def test_linear_revenues_under_limits_are_those_of_highs(bound, unit):
    rng = np.random.default_rng(1)
    price, use, cap = rng.uniform(1, 10, (6, 3)), rng.uniform(0.2, 2, (2, 3)), np.array([4, 7])
    result = run(
        steps=400,
        agents={"price": price},
        decision={"x": box(bound, unit, size=3, min=0)},
        aggregate={"load": f"{use.tolist()} @ x"},
        limit={"load": {"max": str((unit * cap).tolist())}},
        cost="-price @ x",
    )
    best = linprog(-price.ravel(), A_ub=np.tile(use, 6), b_ub=6 * cap)
    assert np.sum(price * result.decisions["x"]) / unit == pytest.approx(-best.fun, rel=1e-4)
    assert (result.settled, result.worst_excess) == (True, 0)


@pytest.mark.parametrize("bound", BOUNDS)
@pytest.mark.parametrize(
    ("cost", "share", "best"),
    [
        ("-w * log(x)", "x", 3 * WEIGHT / WEIGHT.mean()),
        ("-w * x", "x^2", WEIGHT * np.sqrt(3 / np.mean(WEIGHT**2))),
        ("(x - 9 * w)^2", "x^2", WEIGHT * np.sqrt(3 / np.mean(WEIGHT**2))),
    ],
    ids=["utility", "linear", "quadratic"],
)
def test_a_demand_that_only_the_limit_holds_back(cost, share, best, bound):
    result = run(
        steps=150,
        agents={"w": WEIGHT},
        decision={"x": box(bound, min=1e-6, start=0.1)},
        aggregate={"load": share},
        limit={"load": {"max": 3}},
        cost=cost,
        network={"graph": "grid"},
    )
    assert result.decisions["x"] == pytest.approx(best, rel=1e-4)
    assert (result.settled, result.worst_excess) == (True, 0)


@pytest.mark.parametrize("unit", [1e-3, 1, 1e3])
def test_an_exponential_share_of_unknown_size(unit):
    result = run(
        steps=200,
        agents={"w": WEIGHT},
        decision={"x": {}},
        aggregate={"load": f"exp(x / {unit})"},
        limit={"load": {"max": 9}},
        cost="-w * x",
    )
    assert np.exp(result.decisions["x"] / unit) == pytest.approx(3 * WEIGHT, rel=1e-4)
    assert (result.settled, result.worst_excess) == (True, 0)


@pytest.mark.parametrize("seed", range(6))
def test_a_run_settles_though_an_agent_has_no_part_in_some_aggregate(seed):
    result = run(
        steps=400,
        seed=seed,
        agents={"w": WEIGHT, "route": np.tile(np.eye(3), (4, 1))},
        decision={"x": {"min": 0}},
        aggregate={"load": "route * x"},
        limit={"load": {"max": 2}},
        cost="-w * log(1 + x)",
        network={"graph": "complete", "loss": 0.3},
    )
    sharers = WEIGHT.reshape(4, 3)
    assert result.decisions["x"] == pytest.approx((7 * sharers / sharers.mean(axis=0)).ravel() - 1)
    assert result.settled


@pytest.mark.parametrize("huge", [1e6, 1e9, 1e12])
@pytest.mark.parametrize("place", ["limit", "kink", "share"])
def test_a_huge_number_that_has_no_bearing_is_no_size(place, huge):
    need = np.array([5, 8, 11, 14])
    x = run(
        steps=100,
        agents={"need": need},
        decision={"x": {"size": 3, "min": 0}},
        constraint={"energy": {"row": "sum(x)", "min": "need", "max": "need"}},
        aggregate={"load": f"x + {huge * (place == 'share')}"},
        limit={"load": {"max": 2 * huge}} if place == "limit" else {},
        cost="[3, 1, 2] @ x" + f" + 5 * sum(max(0, x - {huge}))" * (place == "kink"),
    ).decisions["x"]
    assert x == pytest.approx(np.outer(need, [0, 1, 0]), abs=1e-6)


def test_agents_far_from_their_wishes_are_served_by_their_slopes():
    result = run(
        steps=200,
        agents={"a": [1.9, 0.6, 1.5]},
        decision={"x": {"min": 0}},
        aggregate={"load": "x"},
        limit={"load": {"max": 180}},
        cost="a * sqrt(1 + (x - 300)^2)",
    )
    first = 300 - 1.5 / np.sqrt(1.9**2 - 1.5**2)  # Where its slope is the third's.
    assert result.decisions["x"] == pytest.approx([first, 0, 540 - first], abs=0.01)
    assert result.settled


@pytest.mark.parametrize("cost", ["sqrt(1 + (x - wish)^2)", "(x - wish)^4"])
def test_a_jump_of_an_agents_own_wish_is_followed_at_once(cost):
    wish = [2, 2, 2, 200, 200]
    x = run(
        agents=2,
        series={"wish": wish},
        decision={"x": {"min": 0}},
        aggregate={"load": "x"},
        cost=f"{cost} + 1e-6 * load^2",
    ).trajectory["x"]
    assert x[1:5, 0] == pytest.approx(wish[1:], abs=0.1)


@pytest.mark.parametrize("network", [{}, {"loss": 0}], ids=["closed", "general"])
@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_the_residual_does_not_depend_on_units(unit, network):
    def residual(unit):
        return run(
            steps=3,
            agents={"w": unit * WEIGHT},
            decision={"x": {"min": 0}},
            aggregate={"load": "x"},
            cost="(x - w)^2 + 0.5 * load^2",
            network=network,
        ).residual

    assert residual(unit) == pytest.approx(residual(1), rel=1e-6)
    assert residual(unit) > 0.01


@pytest.mark.parametrize(
    "cost", ["sqrt(0.01 + (x - w * day)^2)", "(0.5 - w * day) * x + 0.1 * x^4"]
)
def test_a_decision_comes_back_after_a_long_rest_at_zero(cost):
    day = np.r_[np.ones(100), np.zeros(5000), np.ones(30)]
    x = run(
        agents={"w": WEIGHT},
        series={"day": day},
        decision={"x": {"min": 0}},
        aggregate={"load": "x"},
        cost=f"{cost} + 0.05 * load^2",
        network={"graph": "complete"},
    ).trajectory["x"]
    assert x[5099] == pytest.approx(0, abs=1e-9)
    assert x[-1] == pytest.approx(x[99], rel=1e-3)
