"""Quadratic fleets whose rounds have a closed form, against their optima and the general rounds."""

import json
import pickle

import numpy as np
import pytest

import covey

GRAPHS = ["ring", "grid", "erdos-renyi"]
# It never binds, and a fleet with a constraint takes the general rounds.
IDLE = {"idle": {"row": "x[0]", "max": 1e9}}


def fleet(rng, agents, size=2, pull=0.1, weight=0.1):
    return {
        "agents": {
            "h": rng.uniform(0.5, 2, (agents, size)),
            "gain": rng.uniform(-0.5, 1.5, (agents, size)),
            "wish": rng.uniform(-3, 9, (agents, size)),
            "weight": np.full(agents, weight),
        },
        "decision": {"x": {"size": size, "min": 0, "max": 5}},
        "aggregate": {"load": "gain @ x + 1"},
        "cost": f"sum(h * (x - wish)^2) / 2 + {pull} * (x[0] - load)^2 + weight * load^2",
    }


def optimum(columns, pull=0.1):
    """Of fleet(), by projected gradient steps on the whole problem."""
    h, gain, wish, weight = (columns[name] for name in ("h", "gain", "wish", "weight"))
    x = np.zeros_like(wish)
    for _ in range(20_000):
        load = np.mean(np.sum(gain * x, axis=1)) + 1
        slope = h * (x - wish) + 2 * gain * np.mean(weight * load - pull * (x[:, 0] - load))
        slope[:, 0] += 2 * pull * (x[:, 0] - load)
        x, last = np.clip(x - slope / (3 + 8 * weight.max()), 0, 5), x
        if np.array_equal(x, last):
            break
    return x


def is_closed(**settings):
    """Such a message has no count of agents."""
    lines = []
    covey.track(covey.TrackingProblem(**settings | {"steps": 1}), log_messages=lines.append)
    sent = [line for line in map(json.loads, lines) if line["kind"] == "curves"]
    return "agents" not in sent[0]["body"]


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize("size", [1, 3])
def test_closed_rounds_end_at_the_optimum_with_bounds_that_bind(graph, size):
    settings = fleet(np.random.default_rng(size), 70, size) | {"network": {"graph": graph}}
    assert is_closed(**settings)
    result = covey.track(covey.TrackingProblem(steps=500, **settings))
    best = optimum(settings["agents"])
    assert 0.2 < np.isin(best, (0, 5)).mean() < 0.8
    assert result.decisions["x"].reshape(best.shape) == pytest.approx(best, abs=1e-9)
    assert (result.method, result.settled, result.optimum) == ("curves", True, "global")
    assert not covey.track(covey.TrackingProblem(steps=1, **settings)).settled


@pytest.mark.parametrize("graph", GRAPHS)
@pytest.mark.parametrize(("pull", "priced"), [(0.1, "x[1]"), (0, "x[1] + load")])
def test_with_no_bound_in_the_way_each_round_is_the_general_one(graph, pull, priced):
    settings = fleet(np.random.default_rng(2), 300, pull=pull) | {"network": {"graph": graph}}
    settings |= {"steps": 40, "decision": {"x": {"size": 2, "start": 1}}}
    settings["cost"] += f" + sin(t / 3) * ({priced})"
    assert is_closed(**settings)
    assert not is_closed(**settings, constraint=IDLE)
    closed, general = (
        covey.track(covey.TrackingProblem(**settings, constraint=rows)).trajectory["x"]
        for rows in ({}, IDLE)
    )
    assert abs(closed - general).max() < 1e-5


@pytest.mark.parametrize(
    "cost",
    [
        "sum((x - wish)^2) + 50 * load^2",
        "sum((x - wish)^2) + 50 * (x[0] - load)^2",
        "sum((x - wish)^2) + x[0] * x[1]",
        "sum((x - wish)^2) + x[0] * load",
        "sum((x - wish)^2) * (1 + t)",
        "sum((x - wish)^2) + 0.1 * (x[0] - load)^2 + t * load",
        "sum((x - wish)^4)",
        "x[0]^2 + x[1]",
    ],
)
def test_strong_coupling_and_other_costs_take_the_general_rounds(cost):
    assert not is_closed(**fleet(np.random.default_rng(0), 9) | {"cost": cost})


@pytest.mark.parametrize("weight", [0.15, 30])
def test_a_tracker_goes_on_when_new_parameters_couple_its_agents_strongly(weight):
    settings = fleet(np.random.default_rng(4), 9)
    tracker = covey.Tracker(covey.TrackingProblem(**settings))
    for step in range(200):
        if step == 22:
            restored = pickle.loads(pickle.dumps(tracker))
        for each in (tracker, restored) if step >= 22 else (tracker,):
            each.advance(parameters={"weight": weight} if step == 20 else None)
    best = optimum(settings["agents"] | {"weight": np.full(9, weight)})
    assert tracker.decisions["x"] == pytest.approx(best, abs=1e-6)
    assert np.array_equal(restored.decisions["x"], tracker.decisions["x"])


@pytest.mark.parametrize("rows", [{}, IDLE])
def test_a_long_ring_is_not_settled_until_its_news_has_crossed(rows):
    wish = 10 + 5 * np.sin(np.linspace(0, 2 * np.pi, 1500))
    problem = covey.TrackingProblem(
        agents={"wish": wish},
        decision={"x": {"size": 1}},
        constraint=rows,
        aggregate={"load": "x[0]"},
        cost="(x[0] - wish)^2 + 0.5 * load^2",
        steps=2000,
    )
    assert not covey.track(problem, steps=20, regret=False).settled
    result = covey.track(problem, regret=False)
    assert result.settled
    assert result.decisions["x"].ravel() == pytest.approx(wish - 10 / 3)


def test_a_cost_that_becomes_undefined_ends_the_run():
    settings = fleet(np.random.default_rng(0), 9) | {"steps": 9}
    settings["cost"] += " + sqrt(4.5 - t) * x[0]"
    assert is_closed(**settings)
    result = covey.track(covey.TrackingProblem(**settings), regret=False)
    assert (result.status, result.steps) == ("diverged", 5)
