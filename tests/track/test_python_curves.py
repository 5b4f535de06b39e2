"""The default method against closed forms and a central solver, with limits and with people."""

import tomllib
from pathlib import Path

import highspy
import numpy as np
import pytest

import covey
import random_tracking

CASES = Path(__file__).parents[1] / "data" / "tracking"
BUILDING = Path(__file__).parents[2] / "examples" / "building" / "day_ahead.toml"
WISH = 21 + 0.4 * np.arange(10)
FLATS = {
    "agents": {"wish": WISH},
    "decision": {"x": {"start": 20, "min": 18, "max": 30}},
    "aggregate": {"load": "(30 - x) / 3"},
    "cost": "0.5 * (x - wish)^2",
}


def load(x):
    return np.nanmean((30 - x) / 3, axis=-1)


def comfort(x, stiffness=1):
    return np.sum(stiffness * (x - WISH) ** 2) / 2


COSTS = {
    "barrier": (lambda x: comfort(x) - 0.5 * np.log(2 - load(x)), 9.84673),
    "exact-penalty": (lambda x: comfort(x) + 200 * max(0, load(x) - 2), 7.2),
    "follow-abs": (lambda x: comfort(x) + 100 * abs(load(x) - 2), 7.2),
    "one-stiff-agent": (lambda x: comfort(x, 1 + 9999 * (WISH == 21)) + 10 * load(x) ** 2, 47.9999),
    "watts": (
        lambda x, p: (
            comfort(x) + 0.1 * np.sum((p / 1000 - 9) ** 2) + 0.2 * (load(x) + p.mean() / 1000) ** 2
        ),
        21.5801,
    ),
    "peak-charge": (
        lambda x: (
            np.sum((x.T - 0.2 * np.arange(10) - np.c_[[3, 5, 6, 4]]) ** 2) / 2
            + 40 * x.mean(0).max()
        ),
        219.333,
    ),
    "ring-of-1000": (
        lambda x: np.sum((x - 20 - 0.006 * np.arange(1000)) ** 2) / 2 + 4000 * load(x) ** 2,
        11604.4,
    ),
}


@pytest.mark.parametrize("name", COSTS)
def test_kinks_barriers_units_and_slow_graphs_end_at_the_right_cost(name):
    result = covey.track(CASES / f"{name}.toml")
    cost, right = COSTS[name]
    assert cost(**result.decisions) == pytest.approx(right, rel=1e-5)
    assert result.settled


def test_a_steep_cost_with_a_series():
    steep = {"cost": FLATS["cost"] + " + one * exp(4 * (load - 2))", "series": {"one": np.ones(50)}}
    x = covey.track(covey.TrackingProblem(**FLATS | steep)).decisions["x"]
    assert comfort(x) + 10 * np.exp(4 * (load(x) - 2)) == pytest.approx(17.1676, rel=1e-5)


def test_a_tight_formation_follows_its_target_and_more_rounds_follow_it_exactly():
    file = CASES / "tight-formation.toml"
    lagging = covey.track(file)
    assert (lagging.relative_error < 0.02, lagging.settled) == (True, False)
    assert covey.track(file, steps=100, rounds=6).relative_error < 1e-9


def test_a_local_optimum_is_called_that():
    result = covey.track(CASES / "two-wells.toml")
    assert (result.optimum, "local optimum" in str(result)) == ("local", True)
    assert covey.track(CASES / "watts.toml").optimum == "global"


@pytest.mark.parametrize(("aggregate", "cost"), [({}, "30 - x"), ({"load": "30 - x"}, "load")])
def test_step_t_is_decided_from_row_t(aggregate, cost):
    problem = covey.TrackingProblem(
        agents=1,
        series={"price": [0, 0, 0, 4, 0, 0]},
        decision={"x": {"start": 22, "min": 18, "max": 28}},
        aggregate=aggregate,
        cost=f"0.5 * (x - 22)^2 + price * ({cost})",
    )
    assert covey.track(problem).trajectory["x"][:, 0] == pytest.approx([22, 22, 22, 26, 22, 22, 22])


@pytest.mark.parametrize("seed", [*range(60), 8018, 8410])
def test_random_convex_problems_in_any_units(seed):
    case = random_tracking.make(seed)
    result = covey.track(covey.TrackingProblem(steps=600, **case.settings), regret=False, threads=1)
    assert case.gap(result.decisions["x"]) < 1e-3, case.name
    assert not result.worst_excess


@pytest.mark.parametrize(
    "faults",
    [{}, {"loss": 0.6, "delay": 4, "duplication": 0.3}, {"outage": 0.3, "loss": 0.2}],
    ids=str,
)
def test_a_moving_limit_is_never_passed(faults):
    cap = np.repeat([2, 0.5, 3, 0, 1.5], 400)
    settings = {"series": {"cap": cap}, "limit": {"load": {"max": "cap"}}, "network": faults}
    result = covey.track(covey.TrackingProblem(**FLATS | settings))
    x = result.trajectory["x"]
    assert (load(x[:-1]) <= cap + 1e-9).all()
    assert result.worst_excess == 0
    assert x[399] == pytest.approx(WISH + 1.2, abs=1e-4)
    assert x[1199] == pytest.approx(WISH, abs=1e-4)
    assert x[-1] == pytest.approx(WISH + 2.7, abs=1e-4)


@pytest.mark.parametrize(
    ("share", "limit", "shift"),
    [
        ("(30 - x) / 3", {"min": 3}, -1.8),
        ("(30 - x) / 3", {"min": 2, "max": 2}, 1.2),
        ("24 - x", {"max": 0}, 1.2),
        ("max(0, 30 - x)", {"max": 6}, 1.2),
        ("(x - wish - 4)^2", {"max": 9}, 1),
    ],
)
def test_limits_from_below_of_zero_and_on_curved_shares(share, limit, shift):
    settings = {"steps": 300, "aggregate": {"load": share}, "limit": {"load": limit}}
    result = covey.track(covey.TrackingProblem(**FLATS | settings))
    assert result.decisions["x"] == pytest.approx(WISH + shift, abs=1e-4)
    assert result.settled
    assert (result.worst_excess == 0) == (len(limit) == 1)


def test_a_limit_that_cannot_be_kept_is_reported_and_then_forgotten():
    settings = {"series": {"cap": np.repeat([-1, 2], 200)}, "limit": {"load": {"max": "cap"}}}
    problem = covey.TrackingProblem(**FLATS | settings)
    stuck = covey.track(problem, steps=199)
    assert ("cannot keep" in stuck.message, stuck.settled) == (True, False)
    assert stuck.worst_excess == pytest.approx(1)  # The least load is 0.
    assert stuck.decisions["x"] == pytest.approx(30)
    assert covey.track(problem).decisions["x"] == pytest.approx(WISH + 1.2, abs=1e-4)


def test_the_tree_and_the_allowances_are_mended_when_any_agent_leaves():
    for gone in range(10):
        network = {"graph": "ring", "loss": 0.2, "leave": [{"step": 100, "agents": [gone]}]}
        settings = {"steps": 500, "limit": {"load": {"max": 2}}, "network": network}
        x = covey.track(covey.TrackingProblem(**FLATS | settings)).decisions["x"]
        wishes = np.delete(WISH, gone)
        assert np.delete(x, gone) == pytest.approx(wishes + 24 - wishes.mean(), abs=1e-4)


def floored_fleet(rng, agents):
    """Agents whose least use is `least`: by a bound, by a row, or by the shape of their share."""
    least = rng.uniform(0, 1, agents) * rng.choice([-1, 1, 1])
    wish = least + rng.uniform(-1, 5, agents) * (rng.random(agents) < 0.7)
    shape = rng.choice(["bound", "row", "curved"])
    settings = {
        "agents": {"least": least, "wish": wish},
        "decision": {"x": {"min": "least" if shape == "bound" else -9, "max": 9}},
        "cost": "(x - wish)^2",
    }
    if shape == "row":
        settings["constraint"] = {"floor": {"row": "2 * x", "min": "2 * least"}}
    if shape == "curved":
        return settings, least, "least + (x - least)^2", lambda x: least + (x - least) ** 2
    return settings, least, "x", lambda x: x


@pytest.mark.parametrize("seed", [*range(50), 1034, 1072])
def test_a_limit_that_each_could_keep_alone_is_never_passed(seed):
    rng = np.random.default_rng(seed)
    agents, sign, unit = int(rng.integers(4, 13)), rng.choice([-1, 1]), 10 ** rng.uniform(-3, 6)
    settings, least, share, use = floored_fleet(rng, agents)
    # It jumps about, at times to the highest floor, and then rests.
    jumps = rng.uniform(0, 2, 12) * (rng.random(12) < 0.6)
    cap = least.max() + np.r_[np.repeat(jumps, 25), np.full(700, 0.1)]
    gone = int(rng.integers(agents))
    faults = [
        {"loss": rng.uniform(0, 0.6)},
        {"delay": int(rng.integers(1, 4)), "duplication": 0.3},
        {"outage": 0.2, "outage_steps": 3},
        {"leave": [{"step": int(rng.integers(20, 300)), "agents": [gone]}]},
    ]
    network = {"graph": str(rng.choice(["ring", "complete"]))}
    for fault in faults:
        network |= fault if rng.random() < 0.5 else {}
    if "leave" in network and rng.random() < 0.5:
        network["join"] = [{"step": 310, "agents": [gone]}]
    # So little patience takes living neighbours for gone, again and again.
    hasty = {"patience": 2, "loss": 0.9, "outage": 0.5, "outage_steps": 80}
    for extra in ({}, hasty):
        problem = covey.TrackingProblem(
            **settings,
            seed=seed,
            series={"cap": sign * unit * cap},
            aggregate={"load": f"{sign * unit} * ({share})"},
            limit={"load": {"max" if sign > 0 else "min": "cap"}},
            network=network | extra,
        )
        result = covey.track(problem, threads=1)
        mean = np.nanmean(use(result.trajectory["x"][:-1]), axis=1)
        assert (mean - cap).max() < 1e-8
        assert result.worst_excess == 0
        assert extra or result.settled


def test_a_limit_on_a_concave_share_is_never_passed():
    cap = np.r_[np.repeat([0.3, 3, 0.1, 3, 0.01], 20), np.full(300, 0.5)]
    problem = covey.TrackingProblem(
        agents={"wish": WISH - 16},
        series={"cap": cap},
        decision={"x": {"start": 5, "min": 0, "max": 9}},
        aggregate={"load": "sqrt(x + 1) - 1"},
        limit={"load": {"max": "cap"}},
        cost="(x - wish)^2",
    )
    result = covey.track(problem)
    mean = (np.sqrt(result.trajectory["x"][:-1] + 1) - 1).mean(axis=1)
    assert (mean - cap).max() < 1e-9
    assert result.worst_excess == 0
    assert (mean[-1], result.settled) == (pytest.approx(0.5), True)


def test_rounding_under_a_limit_of_zero_is_no_excess():
    rng = np.random.default_rng(3)
    cap = np.tile([2, 2, 0], 40)
    problem = covey.TrackingProblem(
        agents={"wish": rng.uniform(0, 8, 9)},
        series={"cap": cap, "gain": rng.uniform(0.3, 3, len(cap))},
        decision={"x": {"size": 3, "min": 0, "max": 9}},
        constraint={"ramp": {"row": "x[1:] - x[:2]", "min": -0.3, "max": 0.3}},
        aggregate={"load": "x"},
        limit={"load": {"max": "cap"}},
        cost="sum((x - wish * gain * [1, 0, 2])^2)",
    )
    result = covey.track(problem)
    assert (result.trajectory["x"][:-1].mean(axis=1).max(axis=1) - cap).max() < 1e-9
    assert result.worst_excess == 0


@pytest.mark.parametrize("seed", range(10))
def test_a_min_and_a_max_hold_together(seed):
    rng = np.random.default_rng(seed)
    wish = rng.uniform(0, 10, 12)
    problem = covey.TrackingProblem(
        steps=900,
        seed=seed,
        agents={"wish": wish},
        decision={"x": {"min": 0, "max": 10}},
        aggregate={"load": "x"},
        limit={"load": {"min": 4.5, "max": 5}},
        cost="(x - wish)^2",
        network={"loss": 0.4, "delay": 1},
    )
    result = covey.track(problem)
    mean = result.trajectory["x"].mean(axis=1)
    assert (abs(mean - 4.75) < 0.25 + 1e-9).all()
    assert (mean[-1], result.settled) == (pytest.approx(np.clip(wish.mean(), 4.5, 5)), True)


@pytest.mark.parametrize("width", [0, 0.05, 1])
@pytest.mark.parametrize("seed", range(4))
def test_the_max_of_a_moving_band_holds_and_its_min_follows(seed, width):
    rng = np.random.default_rng(seed)
    wish, top = rng.uniform(0, 10, 12), np.r_[np.repeat(rng.uniform(1, 9, 6), 50), np.full(900, 4)]
    problem = covey.TrackingProblem(
        seed=seed,
        agents={"wish": wish},
        series={"top": top},
        decision={"x": {"min": 0, "max": 10}},
        aggregate={"load": "x"},
        limit={"load": {"min": f"top - {width}", "max": "top"}},
        cost="(x - wish)^2",
        network={"loss": 0.3, "delay": 1} if seed % 2 else {},
    )
    result = covey.track(problem)
    mean = result.trajectory["x"][:-1].mean(axis=1)
    assert (mean - top).max() < 1e-9
    assert result.worst_excess == pytest.approx(max(0, (top - width - mean).max()), abs=1e-8)
    assert ("min gives way" in result.message) == (result.worst_excess > 0)
    assert mean[-1] == pytest.approx(np.clip(wish.mean(), 4 - width, 4))
    assert result.settled


# The least bound, a constraint, the share, its value, and how far a decision is outside its set.
RAMP = {"row": "x[1:] - x[:2]", "min": -0.3, "max": 0.3}
LOOSE = {
    "ramps": (0, RAMP, "x", lambda x: x, lambda x: abs(np.diff(x)) - 0.3),
    "abs": (-1, None, "abs(x)", abs, np.zeros_like),
    "total": (-1, {"row": "sum(x)", "min": 0}, "sum(x)", lambda x: x.sum(2), lambda x: -x.sum(2)),
}


@pytest.mark.parametrize("bound", [1e5, 1e8, 1e12, 1e30])
@pytest.mark.parametrize("shape", LOOSE)
@pytest.mark.parametrize("seed", range(3))
def test_a_huge_bound_is_as_good_as_none(seed, shape, bound):
    rng = np.random.default_rng(seed)
    sign, row, share, use, outside = LOOSE[shape]
    cap = np.r_[np.repeat([3, 0, 1, 0, 4, 0.01], 15), np.full(400, 2)]
    settings = {
        "agents": {"wish": rng.uniform(1, 8, (7, 3))},
        "series": {"cap": cap},
        "constraint": {"own": row} if row else {},
        "aggregate": {"load": share},
        "limit": {"load": {"max": "cap"}},
        "cost": "sum((x - wish)^2)",
        "network": {"loss": 0.3} if seed else {},
    }
    loose, snug = (
        covey.track(
            covey.TrackingProblem(
                decision={"x": {"size": 3, "min": sign * most, "max": most}}, **settings
            )
        )
        for most in (bound, 20)
    )
    x = loose.trajectory["x"][:-1]
    assert (use(x).mean(axis=1).T - cap).max() < 1e-9
    assert outside(x).max() < 1e-6
    assert (loose.worst_excess, loose.settled) == (0, True)
    assert loose.decisions["x"] == pytest.approx(snug.decisions["x"], abs=1e-4)


@pytest.mark.parametrize("seed", range(6))
def test_a_linear_cost_in_a_huge_box_keeps_its_ramps_and_its_limit(seed):
    cap = np.repeat([3, 0, 1, 0, 4, 0.01], 15)
    problem = covey.TrackingProblem(
        agents={"wish": np.random.default_rng(seed).uniform(-1, 8, (7, 3))},
        series={"cap": cap},
        decision={"x": {"size": 3, "min": 0, "max": 1e6}},
        constraint={"ramp": RAMP},
        aggregate={"load": "x"},
        limit={"load": {"max": "cap"}},
        cost="sum(abs(x - wish))",
    )
    x = covey.track(problem).trajectory["x"][:-1]
    assert (x.mean(axis=1).T - cap).max() < 1e-9
    assert abs(np.diff(x)).max() < 0.3 + 1e-6


@pytest.mark.parametrize("sign", [-1, 1])
@pytest.mark.parametrize("seed", range(4))
def test_a_limit_holds_after_a_price_has_sent_a_decision_to_a_huge_bound(seed, sign):
    cap = np.repeat([3, 0, 1, 0, 4, 0.01], 12)
    problem = covey.TrackingProblem(
        agents={"wish": sign * np.random.default_rng(seed).uniform(4, 8, (1, 3))},
        series={"cap": sign * cap},
        decision={"x": {"size": 3, "min": -1e12, "max": 1e12}},
        aggregate={"load": "x"},
        limit={"load": {"max" if sign > 0 else "min": "cap"}},
        cost="sum(sqrt(1 + (x - wish)^2))",
    )
    x = sign * covey.track(problem).trajectory["x"][:-1]
    assert (x.mean(axis=1).T - cap).max() < 1e-9


def test_a_huge_bound_does_not_make_a_run_look_settled():
    decision = {"x": {"start": 20, "min": -1e12, "max": 1e12}}
    settings = FLATS | {"decision": decision, "cost": "(x - wish)^4 + load^2", "steps": 2}
    assert not covey.track(covey.TrackingProblem(**settings)).settled


@pytest.mark.parametrize("seed", range(12))
def test_decisions_stay_in_their_balls_and_within_the_limit(seed):
    rng = np.random.default_rng(seed)
    cap = 8 - 3 * 2 + np.repeat([3, 0, 1, 0, 4, 0.01], 15)  # The least sum in the ball, and more.
    problem = covey.TrackingProblem(
        agents={"wish": rng.uniform(-1, 8, (8, 4))},
        series={"cap": cap},
        decision={"x": {"size": 4, "centre": 2, "radius": 3}},
        aggregate={"load": "sum(x)"},
        limit={"load": {"max": "cap"}},
        cost="sum(sqrt(1 + (x - wish)^2) + 0.01 * (x - wish)^2)",
    )
    x = covey.track(problem).trajectory["x"][:-1]
    assert (x.sum(axis=2).mean(axis=1) - cap).max() < 1e-9
    assert np.linalg.norm(x - 2, axis=2).max() < 3 + 1e-12


def test_a_ring_builds_its_tree_and_settles_within_the_same_rounds(tmp_path):
    file = tmp_path / "ring.toml"
    file.write_text((CASES / "ring-of-1000.toml").read_text() + "\nloss = 0\n")
    cost, right = COSTS["ring-of-1000"]
    result = covey.track(file, trajectory=False)
    assert (cost(**result.decisions), result.settled) == (pytest.approx(right, rel=1e-5), True)


def test_vehicles_with_linear_costs_and_hard_needs_reach_the_central_optimum():
    rng = np.random.default_rng(5)
    price, need = rng.uniform(10, 30, (12, 8)), rng.uniform(5, 15, 12)
    problem = covey.TrackingProblem(
        steps=1500,
        agents={"price": price, "need": need},
        decision={"p": {"size": 8, "min": 0, "max": 5}},
        constraint={"energy": {"row": "sum(p)", "min": "need"}},
        aggregate={"load": "p"},
        limit={"load": {"max": 1.5}},
        cost="price @ p",
        network={"graph": "complete"},
    )
    p = covey.track(problem).decisions["p"]
    highs = highspy.Highs()
    highs.silent()
    q = highs.addVariables(12, 8, lb=0, ub=5)
    highs.addConstrs(q.sum(axis=1) >= need)
    highs.addConstrs(q.sum(axis=0) <= 1.5 * 12)
    highs.minimize((price * q).sum())
    assert np.sum(price * p) == pytest.approx(highs.getObjectiveValue(), rel=1e-4)
    assert p.mean(0).max() < 1.5 * 1.001


def test_the_building_keeps_its_limit_in_every_hour_and_round():
    result = covey.track(BUILDING)
    peaks = result.trajectory["power"].mean(axis=1).max(axis=1)
    assert (peaks[:100].max(), peaks[100:].max()) == pytest.approx((2, 1.6), abs=1e-9)
    assert result.settled


def test_a_building_has_the_same_plan_with_temperatures_for_decisions():
    keep, gain, wish = np.random.default_rng(0).uniform([0.75, 0.4, 22], [0.9, 0.7, 25], (12, 3)).T
    settings = tomllib.loads(BUILDING.read_text()) | {"limit": {"load": {"max": 2}}, "steps": 150}
    settings |= {"agents": {"keep": keep, "gain": gain, "wish": wish}, "random": {}}
    direct = covey.track(covey.TrackingProblem(**settings)).decisions["power"]
    del settings["define"]["temperature"]
    settings["define"] |= {
        "hour": str(list(range(24))),
        "power": "(keep * [26, temperature[:23]] + (1 - keep) * outdoors - temperature) / gain",
    }
    settings["decision"] = {"temperature": {"size": 24, "start": 27, "min": 15, "max": 36}}
    settings["constraint"] = {"plant": {"row": "power", "min": 0, "max": 5}}
    result = covey.track(covey.TrackingProblem(**settings))
    assert (result.settled, result.worst_excess) == (True, 0)
    first = keep * 26 + (1 - keep) * (32 + 3 * np.sin(-2 * np.pi * 9 / 24)) - gain * direct[:, 0]
    assert result.decisions["temperature"][:, 0] == pytest.approx(first, abs=1e-4)


def test_a_recurrence_and_a_matrix_product_are_what_numpy_says():
    def target(formula, size):
        cost = f"sum((x - ({formula}))^2)"
        problem = covey.TrackingProblem(
            steps=1, agents=1, decision={"x": {"size": size}}, cost=cost
        )
        return covey.track(problem).decisions["x"][0]

    assert target("recur([0.5, 2, 1], [1, 2, 3], 4)", 3) == pytest.approx([3, 8, 11])
    assert target("[[1, 2, 3], [4, 5, 6]] @ [1, 0, -2]", 2) == pytest.approx([-5, -8])
    for formula, message in (("[1, 2, 3] @ [1, 2]", "rows of 2"), ("recur(1, 2)", "three")):
        with pytest.raises(covey.InputError, match=message):
            target(formula, 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"limit": {"lod": {"max": 2}}}, "Did you mean 'load'"),
        ({"limit": {"load": {"max": "wish"}}}, "differs among agents"),
        ({"limit": {"load": {"max": "x"}}}, "depends on decisions"),
        ({"limit": {"load": {"min": "t", "max": 2}}}, "at step 3"),
        ({"limit": {"load": {"max": 2}}, "method": "pat"}, "needs the default method"),
        ({"rounds": 2, "step": {"alpha": 0.1}}, "needs the default method"),
    ],
)
def test_a_bad_limit_is_refused(change, message):
    with pytest.raises(covey.InputError, match=message):
        covey.track(covey.TrackingProblem(steps=9, **FLATS | change))


def live(user, cost, start=24, **settings):
    decision = {"x": {"start": start, "min": 19, "max": 30}}
    return covey.Tracker(
        covey.TrackingProblem(
            **{"agents": 1, "decision": decision} | settings, cost=cost, user=user
        )
    )


@pytest.mark.parametrize("liked", [23, 21.5])
def test_stars_on_the_setting_in_force_weigh_comfort_against_cost(liked):
    tracker = live({"weight": 16, "better": "higher"}, "8 * (32 - x)")
    for step in range(400):
        x = tracker.decisions["x"][0]
        assert x < (25.2 if step < 8 else 28)
        stars = max(1, round(5 - (x - liked) ** 2 / 8))
        tracker.advance({"agent": 0, "step": step, "value": stars} if step % 8 == 7 else None)
    assert x == pytest.approx(liked + 2, abs=1)


@pytest.mark.parametrize("price", [2, -2])
def test_a_content_voter_is_not_pushed_to_the_most_that_they_bear(price):
    prior = {"centre": 24, "spread": 2, "tolerance": 1, "blur": 0.5}
    tracker = live({"learner": "votes", "weight": 1, "prior": prior}, f"{price} * (30 - x)")
    for step in range(120):
        x = tracker.decisions["x"][0]
        tracker.advance({"agent": 0, "step": step, "value": -np.sign(x - 24) * (abs(x - 24) > 4)})
    assert x == pytest.approx(24 + price, abs=1)


def test_a_vote_counts_for_what_was_felt():
    def after(**more):
        tracker = live({"learner": "votes", "weight": 1}, "0 * x")
        tracker.advance({"agent": 0, "step": 0, "value": "less", **more})
        return tracker.decisions["x"][0]

    assert after(felt=29.5) == after(decision=[29.5]) == after(decision={"x": 29.5})
    assert after() < after(felt=29.5) - 0.5 < 23.5


def test_votes_on_felt_temperatures_shape_a_whole_days_plan():
    user = {"learner": "votes", "weight": 4, "felt": "T", "presence": [0, 1, 1, 0], "queries": 0}
    tracker = live(
        user,
        "0.01 * sum(p)",
        decision={"p": {"size": 4, "start": 2, "min": 0, "max": 8}},
        define={"T": "recur(0.5, 15 - p, 28)"},
    )
    rng = np.random.default_rng(1)
    for day in range(40):
        felt = rng.uniform(18, 28, 3)
        votes = -np.sign(felt - 22) * (abs(felt - 22) > 1)
        tracker.advance({"agent": 0, "step": day, "value": votes, "felt": felt})
    temperature = [28]
    for power in tracker.decisions["p"][0]:
        temperature.append(temperature[-1] / 2 + 15 - power)
    assert temperature[2:4] == pytest.approx([22, 22], abs=0.3)
    assert tracker.decisions["p"][0, 3] == 0


@pytest.mark.parametrize("method", ["default", "gradient"])
def test_a_simulated_user_is_only_a_source_of_ratings(method):
    settings = FLATS | {"steps": 40, "cost": "0.1 * (x - 23)^2 + load^2", "method": method}
    user = {"weight": 1, "better": "lower", "queries": 2}
    simulated = covey.TrackingProblem(**settings, user=user | {"simulated": "(x - wish)^2"})
    tracker = covey.Tracker(covey.TrackingProblem(**settings, user=user))
    while tracker.running:
        asked = tracker.questions
        tracker.advance(asked.rate((asked.decision["x"] - WISH[asked.agent]) ** 2))
    rounding = 1e-9 if method == "gradient" else 0  # It adds a step's change of slope in two parts.
    assert abs(tracker.decisions["x"] - covey.track(simulated).decisions["x"]).max() <= rounding
