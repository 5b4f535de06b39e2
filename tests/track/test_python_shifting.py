"""Limits on agents that can cut one hour only by raising another."""

import numpy as np
import pytest
from scipy.optimize import linprog

import covey

HOURS = 6
LIMIT = 2


def vehicles(seed, need, **more):
    """Returns the problem, the prices, and the least cost."""
    price = np.random.default_rng(seed).uniform(1, 3, (len(need), HOURS)) + np.arange(HOURS) / 3
    problem = covey.TrackingProblem(
        seed=seed,
        agents={"price": price, "need": need},
        decision={"p": {"size": HOURS, "min": 0, "max": 7}},
        constraint={"energy": {"row": "sum(p)", "min": "need"}},
        aggregate={"load": "p"},
        limit={"load": {"max": LIMIT}},
        cost="price @ p",
        **{"steps": 800} | more,
    )
    rows = np.r_[np.tile(np.eye(HOURS), len(need)), -np.kron(np.eye(len(need)), np.ones(HOURS))]
    sides = np.r_[np.full(HOURS, LIMIT * len(need)), -need]
    return problem, price, linprog(price.ravel(), A_ub=rows, b_ub=sides, bounds=(0, 7)).fun


@pytest.mark.parametrize("seed", range(12))
def test_vehicles_that_each_could_keep_the_limit_never_pass_it(seed):
    need = LIMIT * HOURS * np.random.default_rng(seed).uniform(0.6, 0.98, 8)
    faults = {"loss": 0.3, "delay": 1} if seed % 2 else {}
    problem, price, best = vehicles(seed, need, network={"graph": "grid"} | faults)
    result = covey.track(problem, threads=1)
    p = result.trajectory["p"]
    assert p.mean(axis=1).max() < LIMIT + 1e-9
    assert (need - p.sum(axis=2)).max() < 1e-7
    assert np.sum(price * p[-1]) == pytest.approx(best, rel=1e-3)
    assert result.worst_excess == 0


@pytest.mark.parametrize("seed", range(4))
def test_with_no_slack_at_all_the_limit_comes_first(seed):
    problem, _, _ = vehicles(seed, np.full(4, LIMIT * HOURS), steps=200)
    result = covey.track(problem, threads=1)
    assert result.trajectory["p"].mean(axis=1).max() < LIMIT + 1e-8
    assert not result.settled


@pytest.mark.parametrize("seed", range(4))
def test_once_a_limit_is_passed_anyway_a_fleet_with_no_slack_finds_its_optimum(seed):
    need = LIMIT * HOURS * np.array([0.5, 0.9, 1.2, 1.4])
    problem, price, best = vehicles(seed, need, steps=1500)
    result = covey.track(problem, threads=1)
    assert np.sum(price * result.decisions["p"]) == pytest.approx(best, rel=1e-4)
    assert result.decisions["p"].mean(axis=0) == pytest.approx(LIMIT, abs=1e-3)
    assert result.worst_excess > 0


def test_batteries_that_must_balance_each_hour_still_trade():
    wish = np.random.default_rng(0).uniform(-1, 1, (5, HOURS))
    problem = covey.TrackingProblem(
        steps=300,
        agents={"wish": wish},
        decision={"p": {"size": HOURS}},
        constraint={"neutral": {"row": "sum(p)", "min": 0, "max": 0}},
        aggregate={"load": "p"},
        limit={"load": {"min": 0, "max": 0}},
        cost="sum((p - wish)^2)",
    )
    centred = wish - wish.mean(axis=0) - wish.mean(axis=1, keepdims=True) + wish.mean()
    assert covey.track(problem).decisions["p"] == pytest.approx(centred, abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_prices_that_come_live_do_not_break_the_limit(seed):
    rng = np.random.default_rng(seed)
    problem = covey.TrackingProblem(
        agents={"need": 12 * rng.uniform(0.3, 0.95, 10)},
        parameters={"phase": 0},
        decision={"p": {"size": 12, "min": 0}},
        constraint={"energy": {"row": "sum(p)", "min": "need", "max": "need"}},
        aggregate={"load": "p"},
        limit={"load": {"max": 1}},
        cost=f"(2 + sin({list(range(12))} + phase)) @ p + 3e-4 * sum(p^2)",
    )
    tracker = covey.Tracker(problem, threads=1)
    for _ in range(150):
        tracker.advance(parameters={"phase": rng.uniform(0, 6)})
        assert tracker.decisions["p"].mean(axis=0).max() < 1 + 1e-9


def batteries(capacity):
    return {
        "agents": {"capacity": capacity},
        "decision": {"p": {"size": HOURS}},
        "constraint": {"store": {"row": "recur(1, p, capacity / 2)", "min": 0, "max": "capacity"}},
        "aggregate": {"load": "p"},
        "cost": f"(2 + sin({list(range(HOURS))} + phase)) @ p + 3e-4 * sum(p^2)",
    }


@pytest.mark.parametrize(("least", "most"), [(-30, 1), (-0.7, 1), (-0.1, 0.1)])
def test_batteries_keep_a_band_whichever_others_are_solved_beside_them(least, most):
    rng = np.random.default_rng(0)
    capacity, phase = 10 ** rng.uniform(0, 1.5, 9), np.repeat(rng.uniform(0, 6, 10), 10)

    def path(*parts):
        limit = {"load": {"min": least, "max": most}}
        kinds = [batteries(part) for part in parts]
        result = covey.track(
            covey.TrackingProblem(kinds=kinds, series={"phase": phase}, limit=limit)
        )
        assert most < 1 or result.worst_excess == 0  # The last is narrow for some of them.
        return result.trajectory["p"]

    assert (path(capacity[:3], capacity[3:]) == path(*np.split(capacity, 9))).all()


def test_threads_and_a_restart_change_no_bit():
    need = LIMIT * HOURS * np.random.default_rng(0).uniform(0.6, 0.98, 600)
    problem, _, _ = vehicles(
        0, need, steps=30, network={"graph": "erdos-renyi", "probability": 0.02}
    )
    tracker = covey.Tracker(problem, threads=1)
    while tracker.running:
        tracker.advance()
        if tracker.step % 10 == 5:
            tracker = covey.Tracker(problem, threads=1, saved=tracker.save())
    assert (tracker.decisions["p"] == covey.track(problem, threads=2).decisions["p"]).all()
