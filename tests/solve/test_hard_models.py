"""Models in extreme units, with loose big-M rows or with twins, and models that others wrote."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import highspy
import pytest

import public_data
import real_models

CASES = Path(__file__).parents[1] / "data" / "solver"
BENCH = Path(__file__).parents[2] / "bench"
needs_data = pytest.mark.skipif(not public_data.DATA.is_dir(), reason="COVEY_DATA is not set")


def optimum(model, relaxed=False):
    """By HiGHS, or None. Its presolve cuts off the optimum of `small-units`."""
    highs = highspy.Highs()
    options = {"output_flag": False, "presolve": "off", "mip_rel_gap": 1e-9}
    for option, value in {**options, "solve_relaxation": relaxed}.items():
        highs.setOptionValue(option, value)
    highs.readModel(str(model))
    highs.run()
    if highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
        return None
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return highs.getObjectiveValue()


def arguments(covey, case):
    folder = shutil.copytree(CASES / case, covey.folder / case)
    if (folder / "fleet.toml").exists():
        return [folder / "fleet.toml"]
    return [folder / "model.mps", "--blocks", folder / "model.dec"]


@pytest.mark.parametrize("method", ["default", "central"])
@pytest.mark.parametrize(
    ("case", "cost_unit"),
    [
        ("false-optimal", 1e6),
        ("small-units", 1e6),
        ("watts", 1),
        ("identical-agents", 1),
    ],
)
def test_other_units_give_the_optimum_of_natural_ones(covey, case, cost_unit, method):
    best = cost_unit * optimum(CASES / case / "natural.mps")
    summary = covey.json("solve", *arguments(covey, case), "--gap", 1e-6, "--method", method)
    assert summary["status"] == "optimal"
    assert summary["objective"] == pytest.approx(best, rel=2e-6)
    assert summary["bound"] == pytest.approx(best, rel=2e-6)


def test_a_fleet_with_a_known_plan_is_not_called_infeasible(covey):
    fleet = arguments(covey, "false-infeasible")
    known = covey.json("certify", *fleet, "--plan", CASES / "false-infeasible" / "known.csv")
    summary = covey.json("solve", *fleet)
    assert summary["status"] == "optimal"
    assert summary["bound"] <= known["objective"]


def test_an_infeasible_fleet_in_huge_units_is_proven_so(covey):
    assert optimum(CASES / "hang" / "natural.mps") is None
    assert covey.json("solve", *arguments(covey, "hang"), code=1)["status"] == "infeasible"


@pytest.mark.parametrize("big_m", ["1e4", "1e8", "1e13"])
def test_a_big_m_that_only_a_limit_bounds(covey, big_m):
    fleet = arguments(covey, "big-m")
    plant = covey.folder / "big-m" / "plant.lp"
    plant.write_text(plant.read_text().replace("1e8", big_m))
    assert covey.json("solve", *fleet)["objective"] == pytest.approx(40 + 2 * 5)


def test_a_model_that_only_its_samples_bound_is_solved_centrally(covey):
    fleet = arguments(covey, "central-bounded-by-samples")
    default, central = (covey.json("solve", *fleet, "--method", m) for m in ("default", "central"))
    assert central["status"] == "optimal"
    assert central["objective"] == pytest.approx(default["objective"], rel=1e-3)


@pytest.mark.parametrize("method", ["default", "central"])
def test_a_time_limit_and_an_interrupt_end_a_long_linear_programme(covey, method):
    model = real_models.generate(covey.folder, "long", "make_wide.py", "batteries", 10_000)
    command = ["solve", model.fleet, "--method", method, "--json"]
    summary = json.loads(covey.run(*command, "--time-limit", 0.3).stdout)
    assert summary["stopped_by"] == "time"
    with subprocess.Popen([covey.program, *map(str, command)], stdout=subprocess.PIPE) as process:
        time.sleep(2)
        process.send_signal(signal.SIGINT)
        assert json.loads(process.communicate()[0])["stopped_by"] == "interrupt"


@pytest.mark.parametrize(
    "script",
    [("make_homes.py", 12), ("make_wide.py", "batteries", 200)],
    ids=["homes", "batteries"],
)
def test_large_agents_and_many_limits_are_planned_without_pooling(covey, script):
    model = real_models.generate(covey.folder, "model", *script)
    relaxed = optimum(model.files[0], relaxed=True)
    summary = covey.json("solve", model.fleet, "--gap", 0.005)
    assert (summary["status"], summary["pooled"]) == ("optimal", False)
    assert relaxed * (1 - 1e-4) <= summary["bound"] <= summary["objective"] <= relaxed * 1.01
    assert "interior point" in summary["phases"]


@pytest.mark.parametrize(("family", "size"), [("expansion", 3), ("trades", 10), ("scenarios", 6)])
def test_agents_that_are_linked_to_each_other_reach_the_optimum(covey, family, size):
    model = real_models.generate(
        covey.folder, "m", "make_linked.py", family, flags=f"--size {size}"
    )
    best = optimum(model.files[0])
    for given in [model.fleet], [model.files[0], "--blocks", model.files[1]]:
        summary = covey.json("solve", *given)
        assert summary["status"] == "optimal"
        assert summary["objective"] == pytest.approx(best, rel=1.001e-3)
        assert summary["bound"] <= best + 1e-6 * abs(best)


@needs_data
@pytest.mark.parametrize(
    ("name", "pricer"),
    [
        ("pmed_01", "knapsack"),
        ("lot_X11117A", "chain"),
        ("cap93", "simplex"),
        ("bin_u120_00", "knapsack"),
        ("pm_wt010_016_2", "path"),
        ("nurse_3", "diagram"),
    ],
)
def test_classical_models_reach_their_known_optima(covey, name, pricer):
    (model,) = real_models.classical_models(covey.folder, [name])
    for given in [model.fleet], [model.files[0], "--blocks", model.files[1]]:
        summary = covey.json("solve", *given)
        assert summary["status"] == "optimal"
        assert summary["bound"] <= model.best * (1 + 1e-9)
        assert summary["objective"] == pytest.approx(model.best, rel=1.001e-3)
        assert pricer in summary["pricers"]


# The single fleets are in watts, and their pricers' points break equalities in their twelfth digit.
@pytest.mark.parametrize(("first", "count"), [(0, 40), (7189, 1), (8078, 1)])
def test_random_fleets_in_any_units_match_highs(covey, first, count):
    command = [sys.executable, BENCH / "random_fleets.py", "--covey", shutil.which(covey.program)]
    log = covey.folder / "log.jsonl"
    seeds = str(first), str(first + count)
    subprocess.run([*command, "--seeds", *seeds, "--cpu", "60", "--log", log], check=True)
    runs = [json.loads(line) for line in log.read_text().splitlines()]
    assert len(runs) == 2 * count
    assert [run for run in runs if run["faults"]] == []
