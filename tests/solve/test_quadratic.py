"""Quadratic costs and costs of the limits, from files. The right values are closed forms."""

import csv
import random

import pytest

from make_quadratic import FAMILIES

DISPATCH = """Minimize
 cost: 20 p1 + 25 p2 + [ 0.2 p1^2 + 0.1 p2^2 ] / 2
Subject To
 a: p1 <= 100
 b: p2 <= 100
 demand: p1 + p2 = 100
End
"""
# It needs 10 in two hours, of which the first is cheaper by 1.
VAN = "Minimize\n x + 2 y\nSubject To\n need: x + y = 10\n hour_1: x <= 0\n hour_2: y <= 0\nEnd\n"


def vans(covey, costs):
    for name in "ab":
        covey.write(f"{name}.lp", VAN)
    covey.write("limits.csv", "row,min,max\nhour_1,,18\nhour_2,,inf\n")
    return covey.write(
        "fleet.toml", f'coupling = "limits.csv"\n[[agents]]\nmodels = "*.lp"\n[[costs]]\n{costs}\n'
    )


@pytest.mark.parametrize("flags", [(), ("--blocks", "q.dec"), ("--method", "central")])
def test_two_generators_meet_at_one_marginal_cost(covey, flags):
    covey.write("q.dec", "NBLOCKS\n2\nBLOCK 1\na\nBLOCK 2\nb\n")
    summary = covey.json("solve", covey.write("q.lp", DISPATCH), *flags, "--out", "out")
    assert (summary["status"], summary["objective"]) == ("optimal", pytest.approx(2625, rel=1e-8))
    plan = csv.DictReader((covey.folder / "out/plan.csv").read_text().splitlines())
    assert [float(line["value"]) for line in plan] == pytest.approx([50, 50], abs=1e-2)


def test_a_cost_that_is_not_convex_is_refused(covey):
    model = covey.write("q.lp", DISPATCH.replace("+ 0.1 p2^2", "- 0.1 p2^2"))
    assert "not convex, because of its term -0.05 * 'p2'^2" in covey.refusal("solve", model)


@pytest.mark.parametrize(
    ("costs", "first_hour", "extra"),
    [
        ('limits = "hour_*"\nsquare = 0.25', 11, 0.25 * (11**2 + 9**2)),
        ('limits = "hour_*"\nsquare = 0.25\ntarget = [4, 0]', 13, 0.25 * (9**2 + 7**2)),
        ('limits = "hour_1"\nbreaks = [5, 12]\nprices = [0, 0.5, 3]', 12, 3.5),
        ('limits = ["hour_1", "hour_2"]\npeak = 2', 10, 20),
        ('limits = "hour_*"\npeak = 0.5\nabove = 15', 18, 1.5),
        ('limits = "hour_*"\nsquare = 0.025\npeak = 0.5', 15, 0.025 * (15**2 + 5**2) + 7.5),
    ],
)
def test_the_fleet_pays_for_its_use(covey, costs, first_hour, extra):
    fleet = vans(covey, costs)
    summary = covey.json("solve", fleet, "--gap", 1e-7, "--out", "out")
    assert summary["status"] == "optimal"
    assert summary["objective"] == pytest.approx(40 - first_hour + extra, rel=1e-6)
    plan = list(csv.DictReader((covey.folder / "out/plan.csv").read_text().splitlines()))
    assert [line["agent"] for line in plan] == list("aabb")
    assert sum(float(line["value"]) for line in plan[::2]) == pytest.approx(first_hour, abs=1e-2)
    checked = covey.json("certify", fleet, "--plan", "out/plan.csv")
    assert checked["objective"] == pytest.approx(summary["objective"], rel=1e-9)
    # The vans use both hours, so the prices make up for the difference in their costs.
    prices = csv.DictReader((covey.folder / "out/multipliers.csv").read_text().splitlines())
    first, second = (float(line["price"]) for line in prices)
    assert first - second == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("costs", "message"),
    [
        ('limits = "huor_1"\npeak = 1', "fleet.toml:5: 'huor_1' matches no limit"),
        ('limits = "hour_1"', "given no cost"),
        ("peak = 1", "limits"),
        ('limits = "hour_*"\nsquare = [1, 2, 3]', "3 numbers for 2 limits"),
        ('limits = "hour_*"\npeak = 1\ntarget = 3', "`target` does nothing without `square`"),
        ('limits = "hour_*"\nbreaks = [5]\nprices = [1]', "1 prices for 1 breaks"),
        ('limits = "hour_*"\nbreaks = [5]\nprices = [2, 1]', "falls from 2 to 1 at a use of 5"),
    ],
)
def test_a_bad_cost_is_named(covey, costs, message):
    assert message in covey.refusal("solve", vans(covey, costs))


@pytest.mark.parametrize("family", FAMILIES)
def test_one_model_and_its_private_fleet_agree(covey, family):
    FAMILIES[family](40, random.Random(2)).write(covey.folder / "m")
    whole, private = (covey.json("solve", f, "--gap", 0.01) for f in ("m.mps", "m/fleet.toml"))
    assert (whole["status"], private["status"], private["pooled"]) == ("optimal", "optimal", False)
    assert whole["bound"] <= private["objective"] and private["bound"] <= whole["objective"]
