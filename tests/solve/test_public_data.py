"""Both jobs on real prices, real drivers and published problems."""

import pytest

import public_data
from public_data import read_rows

pytestmark = pytest.mark.skipif(not public_data.DATA.is_dir(), reason="COVEY_DATA is not set")
PUBLISHED = public_data.published_problems() if public_data.DATA.is_dir() else []


@pytest.mark.parametrize("problem", PUBLISHED, ids=lambda problem: problem.name)
def test_published_optima_lie_between_bound_and_plan(covey, problem):
    gap = 0.06 if "noswot" in problem.name else 0.01  # Closing its gap takes HiGHS minutes.
    model, blocks = problem.files(covey.folder)
    summary = covey.json("solve", model, "--blocks", blocks, "--gap", gap, "--out", "out")
    sign = -1 if problem.maximize else 1
    assert sign * summary["bound"] <= sign * problem.optimum <= sign * summary["objective"] + 1e-6
    assert summary["status"] == "optimal"
    if problem.blocks:
        return
    data = public_data.Assignment.read(public_data.DATA / "milp" / problem.name)
    plan = [row for row in read_rows(covey.folder / "out/plan.csv") if row["value"] != "0"]
    chosen = [tuple(map(int, row["variable"].split("_")[1:])) for row in plan]
    assert sorted(job for _, job in chosen) == list(range(len(data.costs[0])))
    assert sum(data.costs[i][j] for i, j in chosen) == summary["objective"]
    for agent, capacity in enumerate(data.capacities):
        assert sum(data.weights[i][j] for i, j in chosen if i == agent) <= capacity


def test_cars_stop_before_every_real_departure(covey):
    fleet = public_data.write_drivers(covey.folder, need_kwh=9, site_kw=72)
    summary = covey.json("solve", fleet, "--out", "out")
    assert summary["status"] == "optimal"
    earliest = {user: min(hours) for user, hours in public_data.departures().items()}
    assert len(summary["certificate"]["agents"]) == len(earliest) > 30
    assert summary["certificate"]["more_samples"] > 0
    plan = read_rows(covey.folder / "out/plan.csv")
    on = [
        (r["agent"], int(r["variable"][3:]))
        for r in plan
        if r["variable"].startswith("on_") and r["value"] == "1"
    ]
    assert all((slot + 1) / 4 <= earliest[user] for user, slot in on)
    assert max(sum(slot == t for _, slot in on) for t in range(public_data.SLOTS)) == 10


def test_cooling_follows_a_month_of_real_prices(covey):
    prices = public_data.hourly_prices("2019-07-01T00:00", 31 * 24)
    covey.write("examples/cooling/prices.csv", "eur_per_mwh\n" + "\n".join(map(str, prices)))
    learning = covey.json("track", "examples/cooling/cooling.toml")
    assert learning["steps"] == 744
    assert learning["relative_error"] < 0.02
    covey.edit("examples/cooling/cooling.toml", "queries = 5", 'learner = "none"')
    assert learning["regret"] < covey.json("track", "examples/cooling/cooling.toml")["regret"] / 10
