"""`covey solve`, from files to files."""

import csv
import json
import signal
import subprocess
from collections import Counter

import pytest

import make_fleet
from public_data import read_rows

FLEET = "examples/depot/fleet.toml"
LIMITS = "examples/depot/limits.csv"
MODEL = "examples/depot/vans/florist.lp"
SAMPLES = "examples/depot/vans/florist.csv"
COEFFICIENTS = 'coefficients = { need = { "on_*" = "nominal * efficiency" } }'


def test_the_example_plan_holds_every_sample_and_limit(covey):
    summary = covey.json("solve", FLEET, "--out", "out")
    assert (summary["status"], summary["stopped_by"]) == ("optimal", "gap")
    assert 0 < summary["certificate"]["epsilon"] <= 0.05
    assert summary["certificate"]["beta"] == 1e-6
    assert "independent" in summary["certificate"]["assumptions"][0]
    out = covey.folder / "out"
    assert sorted(f.name for f in out.iterdir()) == [
        ".covey.json",
        "multipliers.csv",
        "plan.csv",
        "report.html",
        "rounds.csv",
        "summary.json",
    ]
    assert json.loads((out / "summary.json").read_text()) == summary

    on = [row for row in read_rows(out / "plan.csv") if row["value"] == "1"]
    for log in (covey.folder / SAMPLES).parent.glob("*.csv"):
        energy = 11 * sum(row["agent"] == log.stem for row in on)
        for day in read_rows(log):
            assert energy * float(day["efficiency"]) >= float(day["energy_kwh"]) - 1e-6
    assert max(Counter(row["variable"] for row in on).values()) == 3


def test_uncertain_coefficients_give_the_plan_of_the_equivalent_right_side(covey):
    by_right_side = covey.json("solve", FLEET)["objective"]
    covey.edit(FLEET, ' / efficiency" }', '" }\n' + COEFFICIENTS)
    summary = covey.json("solve", FLEET, code=1)
    assert (summary["status"], summary["certificate"]["bound"]) == ("uncertified", "finite")
    assert summary["objective"] == pytest.approx(by_right_side)


def test_too_few_samples_leave_the_plan_uncertified(covey):
    covey.write(SAMPLES, "energy_kwh,efficiency\n20,0.9\n")
    covey.edit(FLEET, 'datasets = "common"', "")
    result = covey.run("solve", FLEET, "--out", "out")
    assert result.returncode == 1
    assert "uncertified" in result.stdout
    assert "The samples fall short of the request. A risk of 5% needs about" in result.stdout
    assert (covey.folder / "out/plan.csv").exists()
    covey.edit(FLEET, "epsilon = 0.05", "")
    assert covey.json("solve", FLEET)["certificate"]["epsilon"] == 1


def test_an_infeasible_run_leaves_no_earlier_plan_behind(covey):
    covey.json("solve", FLEET, "--out", "out")
    covey.write(LIMITS, (covey.folder / LIMITS).read_text().replace(",,", ",,-"))
    assert covey.json("solve", FLEET, "--out", "out", code=1)["status"] == "infeasible"
    assert not (covey.folder / "out/plan.csv").exists()


def test_shares_are_left_minus_right_under_pyomos_names(covey):
    covey.write("a/=1+1,.lp", "max\n x\nst\n c_l_cap_: x >= 2\n c_u_own_: x <= 0\nend\n")
    covey.write("a/=1+1,.csv", "Most kW\n9\n8\n")
    covey.write("b.mps", "OBJSENSE MAX\nROWS\n N o\n E cap\nCOLUMNS\n y o 0.5 cap 1\nENDATA\n")
    covey.write("limits.csv", "row,min,max\ncap,,10\n")
    fleet = covey.write(
        "fleet.toml",
        'coupling = "limits.csv"\n[[agents]]\nmodels = "a/*.lp"\nrhs = { own = "most_kw" }\n'
        '[[agents]]\nmodels = "b.mps"\n',
    )
    assert covey.json("solve", fleet, "--out", "out")["objective"] == pytest.approx(10)
    plan = (covey.folder / "out/plan.csv").read_text()
    assert plan == 'agent,variable,value\n"\'=1+1,",x,8\nb,y,4\n'


def test_a_generated_fleet_reaches_the_gap(covey):
    summary = covey.json(*generated(covey, "charge", 300), "--out", "out")
    assert summary["status"] == "optimal"
    assert summary["gap"] == (summary["objective"] - summary["bound"]) / summary["objective"]
    assert len(read_rows(covey.folder / "out/plan.csv")) == 300 * 48


def generated(covey, family, agents, **settings):
    model = make_fleet.generate(family, agents, **{"seed": 7, **settings})
    files = make_fleet.write(model, covey.folder / "m")
    return "solve", files[0], "--blocks", files[1]


@pytest.mark.parametrize(("family", "agents"), [("v2g", 1000), ("units", 120)])
def test_shuffled_files_are_solved_without_pooling(covey, family, agents):
    model = make_fleet.shuffle(make_fleet.generate(family, agents, seed=6), seed=1)
    files = make_fleet.write(model, covey.folder / "m")
    summary = covey.json("solve", files[0], "--blocks", files[1], "--gap", 0.002)
    assert (summary["status"], summary["pooled"]) == ("optimal", False)


def test_a_single_model_takes_turns_with_highs_and_says_so(covey):
    command = generated(covey, "units", 8)
    summary = covey.json(*command, "--gap", 1e-5)
    assert (summary["status"], summary["pooled"]) == ("optimal", True)
    assert "models were put in one place" in covey.run(*command, "--gap", 1e-5).stdout
    central = covey.json(*command, "--gap", 1e-5, "--method", "central")
    assert summary["objective"] == pytest.approx(central["objective"], rel=1e-5)


def test_a_fleet_file_is_pooled_only_when_asked(covey):
    assert not covey.json("solve", FLEET, "--gap", 0)["pooled"]
    assert covey.json("solve", FLEET, "--method", "central")["pooled"]


@pytest.mark.parametrize("seed", [7, 8, 9])
def test_earlier_multipliers_give_the_bound_at_once_under_new_limits(covey, seed):
    """The dive that follows takes most of the rounds, from any prices."""
    covey.json(*generated(covey, "units", 150, seed=seed), "--gap", 0.002, "--out", "first")
    command = (*generated(covey, "units", 150, seed=seed, peak_load=0.805), "--gap", 0.002)

    def rounds_to_bound(*start):
        summary = covey.json(*command, *start, "--out", "next")
        assert summary["status"] == "optimal"
        with (covey.folder / "next" / "rounds.csv").open() as file:
            rows = [row for row in csv.DictReader(file) if row["bound"]]
        return min(int(r["round"]) for r in rows if float(r["bound"]) > 0.9995 * summary["bound"])

    assert rounds_to_bound("--start", "first/multipliers.csv") < 0.2 * rounds_to_bound()


def test_an_interrupt_returns_the_best_plan_so_far(covey):
    command = [covey.program, *generated(covey, "charge", 40), "--method=tightening", "--json"]
    command.append("--rounds=2000000000")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        assert b"round" in process.stderr.readline()
        process.send_signal(signal.SIGINT)
        summary = json.loads(process.communicate()[0])
    assert (summary["status"], summary["stopped_by"]) == ("feasible", "interrupt")
    assert summary["bound"] < summary["objective"]


@pytest.mark.parametrize(
    ("method", "within"), [("tightening", 0.02), ("tightening-graph", 0.02), ("primal", 0.05)]
)
def test_published_methods_find_plans_with_valid_bounds(covey, method, within):
    command = generated(covey, "charge", 200)
    best = covey.json(*command, "--method", "central", "--gap", 1e-4)
    summary = covey.json(
        *command, "--method", method, "--rounds", 50 if method == "primal" else 300
    )
    assert summary["bound"] <= best["objective"]
    assert best["bound"] <= summary["objective"] <= (1 + within) * best["objective"]


def test_published_methods_refuse_what_they_do_not_cover(covey):
    for method in ("tightening", "tightening-graph", "primal"):
        message = covey.refusal(*generated(covey, "units", 3), "--method", method)
        assert "'demand_0' is an equality" in message
    assert "holds back" in covey.refusal(*generated(covey, "charge", 10), "--method=primal")
    graph = covey.write("edges.csv", "from,to\n0,1\n2,3\n")
    assert "disconnected" in covey.refusal("solve", FLEET, "--method=primal", "--graph", graph)
    covey.write("m.lp", "max\n x\nst\n own: x >= 0\n all: x <= 1\nend\n")
    covey.write("m.dec", "NBLOCKS 1\nBLOCK 1\nown\n")
    assert "bounded agents" in covey.refusal(
        "solve", "m.lp", "--blocks=m.dec", "--method=tightening"
    )


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        (FLEET, "epsilon =", "epsilom =", ["fleet.toml:6:", "Did you mean 'epsilon'?"]),
        (FLEET, "0.05", "5", ["fleet.toml:6:", "epsilon is 5"]),
        (FLEET, "0.05", "0,05", ["fleet.toml:6:", "Correct the TOML"]),
        (FLEET, "0.05", '"0.05"', ["fleet.toml:6:", "without quotes"]),
        (FLEET, "vans/*", "van/*", ["fleet.toml:11:", "matches no file"]),
        (FLEET, "rhs = { need", "rhs = { ned", ["fleet.toml:12:", "Did you mean 'need'?"]),
        (FLEET, '"on_*"', '"in_*"', ["fleet.toml:13:", "matches no variable"]),
        (FLEET, "rhs = { need", 'rhs = { "*"', ["fleet.toml:12:", "a share of a limit"]),
        (FLEET, '"on_*"', '"on_0*" = 1, "on_*"', ["fleet.toml:13:", "two patterns"]),
        (FLEET, "energy_kwh", "energy_kw", ["bakery.csv", "fleet.toml:12", "'energy_kwh'?"]),
        (FLEET, "limits.csv", "limit.csv", ["limit.csv: cannot be read"]),
        (LIMITS, "site_20", "site20", ["bakery.lp:", "'site_20' nearly names the limit"]),
        (LIMITS, "site_20", "site_19", ["limits.csv:3:", "listed twice"]),
        (LIMITS, "site_20,,", "site_20,99,", ["limits.csv:3:", "at most the max"]),
        (LIMITS, "max", "most", ["limits.csv", "no column 'max'"]),
        (MODEL, "Minimize", "Maximize", ["florist.lp", "opposite sense"]),
        (MODEL, ">= 18", "= 18", ["fleet.toml:12:", "'florist'", "states"]),
        (MODEL, ">= 18", ">= 1,8", ["florist.lp:4:"]),
        (MODEL, "need:", "needs:", ["fleet.toml:12:", "florist.lp"]),
        (SAMPLES, "efficiency\n", "efficiency\n1,1\n,0.9\n", ["florist.csv:3:", "is empty"]),
    ],
)
def test_bad_input_names_the_place_and_the_cure(covey, file, old, new, expected):
    covey.write(FLEET, (covey.folder / FLEET).read_text() + COEFFICIENTS)
    covey.edit(file, old, new)
    message = covey.refusal("solve", FLEET)
    assert all(part in message for part in expected), message


def test_missing_files_and_bad_flags_are_refused(covey):
    assert "Drop the blocks" in covey.refusal("solve", FLEET, "--blocks", MODEL)
    for flag in ("--gap=-1", "--gap=nan", "--threads=-2", "--time-limit=x", "--method=best"):
        assert flag.split("=")[0] in covey.refusal("solve", FLEET, flag)
    (covey.folder / SAMPLES).unlink()
    assert "neither 'florist.csv' nor 'florist.parquet'" in covey.refusal("solve", FLEET)


def test_results_never_replace_an_input(covey):
    (covey.folder / LIMITS).rename(covey.folder / "examples/depot/plan.csv")
    covey.edit(FLEET, "limits.csv", "plan.csv")
    result = covey.run("solve", FLEET, "--out", "examples/depot")
    assert result.returncode == 2
    assert "would replace this input" in result.stderr
    assert "cannot write the results" in covey.run("solve", FLEET, "--out", MODEL).stderr


BLOCKS = "NBLOCKS\n2\nBLOCK 1\na\nBLOCK 2\nb\n"
PENALTY = "1e9 p + .03 x + .02 y + .01 w\nst\na: 3 x + 2 y + p >= 10\nb: w + v >= 1\n"


@pytest.mark.parametrize("method", ["default", "central"])
@pytest.mark.parametrize(
    ("model", "best"),
    [
        (PENALTY + "s: x + y + w >= 50", 0.55),
        (PENALTY + "s: x + y + w >= 50\nGeneral\nx y w", 0.55),
        ("1e6 p - 1e-5 x + w\nst\na: x + p >= 1\nb: w >= 1\ns: x + w <= 1000001", -9),
    ],
)
def test_a_large_penalty_does_not_drown_small_costs(covey, model, best, method):
    files = covey.write("m.lp", f"Min\n{model}\nEnd\n"), "--blocks", covey.write("m.dec", BLOCKS)
    summary = covey.json("solve", *files, "--method", method)
    assert (summary["objective"], summary["bound"]) == pytest.approx((best, best), rel=1e-3)


@pytest.mark.parametrize(("formula", "best"), [("d", 9 + 3), ("nominal * d", 7 * 9 + 3)])
def test_a_constant_on_the_left_stays_beside_a_sampled_right_side(covey, formula, best):
    covey.write("a.lp", "Min\nx\nst\nneed: x - 3 >= 7\nEnd\n")
    covey.write("a.csv", "d\n5\n9\n6\n")
    covey.write("l.csv", "row,min,max\n")
    fleet = f'coupling = "l.csv"\n[[agents]]\nmodels = "a.lp"\nrhs = {{ need = "{formula}" }}\n'
    assert covey.json("solve", covey.write("f.toml", fleet))["objective"] == pytest.approx(best)
