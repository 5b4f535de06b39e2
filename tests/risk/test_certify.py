"""`covey samples` and `covey certify`."""

import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

from public_data import read_rows

FLEET = "examples/depot/fleet.toml"
COUNTS = ("--continuous", 10, "--rows", 15, "--combinations", 32)
# The least sufficient samples for each of m identical agents, worked out in 50-digit arithmetic.
SIZES = read_rows(Path(__file__).parents[1] / "data" / "sample_sizes.csv")


def table(values):
    return "d\n" + "".join(f"{value}\n" for value in values)


@pytest.fixture
def fleet(covey):
    """Two agents that each raise x to the least of their d, which is a shuffle of 1 to 400."""
    for seed, name in enumerate("ab"):
        covey.write(f"{name}.lp", "max\n x + n\nst\n cap: x <= 0\n all: x <= 0\nbinary\n n\nend\n")
        covey.write(f"{name}.csv", table(random.Random(seed).sample(range(1, 401), 400)))
    covey.write("limits.csv", "row,min,max\nall,,100\n")
    text = 'coupling = "limits.csv"\n[certificate]\nepsilon = 0.1\nbeta = 0.01\n'
    return covey.write("f.toml", text + '[[agents]]\nmodels = "*.lp"\nrhs = { cap = "d" }\n')


def plan(covey, a, b):
    return covey.write("p.csv", f"agent,variable,value\na,x,{a}\na,n,0.9999999\nb,n,0\nb,x,{b}\n")


def test_sample_sizes_match_50_digit_arithmetic(covey):
    flags = {"n_c": "continuous", "k_c": "rows", "k_d": "combinations", "m": "agents"}
    wrong = []
    for row in SIZES:
        bound, datasets = row["bound"].split("_")
        given = [f"--{flags.get(key, key)}={row[key]}" for key in (*flags, "epsilon", "beta")]
        answer = covey.json("samples", *given, "--bound", bound, "--datasets", datasets)
        if answer["samples_per_agent"] != int(row["samples"]):
            wrong.append((row, answer["samples_per_agent"]))
    assert len(SIZES) == 172
    assert not wrong


def test_samples_answers_both_ways_with_the_best_bound(covey):
    needed = covey.json("samples", *COUNTS, "--agents", 2, "--epsilon", 0.01)
    assert needed["bound"] == "ghost"
    assert needed["samples_total"] == 2 * needed["samples_per_agent"]
    assert [row["bound"] for row in needed["comparison"]] == [
        "paper",
        "ghost",
        "rhs",
        "profile",
        "posterior",
        "holdout",
    ]
    risk = covey.json("samples", *COUNTS, "--agents", 2, "--samples", needed["samples_per_agent"])
    assert 0.00999 < risk["epsilon"] <= 0.01
    assert "at most 6.79%" in covey.run("samples", *COUNTS, "--samples", 2000).stdout
    assert covey.json("samples", *COUNTS, "--samples", 1, code=1)["epsilon"] == 1


def test_samples_says_how_many_independent_agents_fail_at_once(covey):
    flags = ("samples", "--bound=rhs", "--rows=1", "--agents=1000", "--samples=50", "--datasets")
    assert covey.json(*flags, "independent,stacked")["at_once"] == 35
    assert "at most 35 of the 1,000 fail" in covey.run(*flags, "independent,stacked").stdout
    assert covey.json(*flags, "stacked")["at_once"] is None


def test_a_maximized_objective_is_never_called_a_cost(covey, fleet):
    covey.edit(fleet, "beta", "levels = [0.2]\nbeta")
    solved = covey.run("solve", fleet, "--out", "out").stdout
    assert solved.startswith("A plan worth ")
    assert " or less\n" in solved
    judged = covey.run("certify", fleet, "--plan", "out/plan.csv").stdout
    for text in (solved, judged):
        assert "  value " in text
        assert "cost" not in text
    assert "Value against risk" in (covey.folder / "out/report.html").read_text()


def test_samples_takes_counts_too_large_for_a_number(covey):
    def needed(combinations):
        flags = ("--continuous", 0, "--rows", 0, "--combinations", combinations, "--epsilon", 0.5)
        return covey.json("samples", *flags, "--beta", 0.3)["samples_per_agent"]

    assert needed("2^1000") == needed(2**1000) == needed("1.0715086e301") == 1002


def test_samples_refuses_unclear_questions(covey):
    assert "either an epsilon" in covey.refusal("samples", *COUNTS)
    assert "count is missing" in covey.refusal("samples", "--continuous", 3, "--epsilon", 0.1)
    assert "not a count" in covey.refusal("samples", *COUNTS[:5], "2^x", "--epsilon", 0.1)
    assert "probability" in covey.refusal("samples", *COUNTS, "--epsilon", 1)
    assert "continuous" in covey.refusal("samples", *COUNTS, "--epsilon", 0.1, "--bound=finite")


def test_samples_reads_a_fleet_file_with_or_without_samples(covey, fleet):
    now = covey.json("samples", fleet)
    assert now["epsilon"] == covey.json("solve", fleet)["certificate"]["epsilon"]
    assert now["samples_per_agent"] == 104  # 0.95^104 is the first power below 0.005.
    (covey.folder / "a.csv").unlink()
    assert covey.json("samples", fleet)["samples_total"] == 208


def test_certify_agrees_with_solve_and_recomputes_its_discards(covey, fleet):
    strict = covey.json("solve", fleet)
    assert strict["certificate"]["epsilon"] == pytest.approx(2 * (1 - 0.005 ** (1 / 400)))
    covey.edit(fleet, "beta", "discard = true\nbeta")
    solved = covey.json("solve", fleet, "--out", "out")
    discards = sum(agent["discards"] for agent in solved["certificate"]["agents"])
    assert solved["objective"] == strict["objective"] + discards > strict["objective"]
    judged = covey.json("certify", fleet, "--plan", "out/plan.csv", "--out", "judged")
    assert (judged["status"], judged["certificate"]) == ("certified", solved["certificate"])
    assert (covey.folder / "judged/report.html").exists()


def test_a_first_row_that_passes_for_the_header_is_blamed(covey, fleet):
    file = covey.write("plan.csv", "agent,variable,value\na,x,about 1\nb,x,1\n")
    assert "plan.csv:2: this line is taken" in covey.refusal("certify", fleet, "--plan", file)


def test_a_plan_that_breaks_a_sample_is_refused_with_its_line(covey, fleet):
    assert covey.json("certify", fleet, "--plan", plan(covey, 1, 1))["objective"] == 3
    refused = covey.json("certify", fleet, "--plan", plan(covey, 1, 1.5), code=1)
    line = (covey.folder / "b.csv").read_text().split().index("1") + 1
    assert (refused["status"], refused["certificate"]) == ("refused", None)
    assert (
        f"row 'cap' of agent 'b' is passed by 0.5 under the sample at b.csv:{line}"
        in refused["message"]
    )


def test_local_only_leaves_the_limits_to_the_user(covey, fleet):
    covey.edit("limits.csv", "100", "1")
    assert (
        "limit 'all'"
        in covey.json("certify", fleet, "--plan", plan(covey, 1, 1), code=1)["message"]
    )
    assert covey.json("certify", fleet, "--plan", "p.csv", "--local-only")["status"] == "certified"


def test_an_incomplete_plan_is_bad_input(covey, fleet):
    for old, new, expected in [
        ("b,n,0\n", "", "variable 'n' of agent 'b' has no value"),
        ("b,n,0", "b,m,0", "p.csv:4: unknown variable 'm'"),
        ("b,n,0", "c,n,0", "p.csv:4: unknown agent 'c'"),
        ("b,n,0", "b,x,0", "p.csv:5: this variable has a value already"),
        ("b,n,0", "b,n,", "p.csv:4: column 'value' is empty"),
    ]:
        covey.edit(plan(covey, 1, 1), old, new)
        assert expected in covey.refusal("certify", fleet, "--plan", "p.csv")


def test_held_out_samples_judge_a_plan_that_its_own_would_refuse(covey, fleet):
    for seed, name in enumerate("ab"):
        unseen = random.Random(seed).sample(range(1000), 1000)
        covey.write(f"unseen/{name}.csv", table(value + 0.5 for value in unseen))
    flags = ("certify", fleet, "--plan", plan(covey, 3, 10))
    certificate = covey.json(*flags, "--holdout", "unseen")["certificate"]
    assert [agent["observed"] for agent in certificate["agents"]] == [3, 10]
    assert 0.013 < certificate["epsilon"] < 0.04
    assert "never saw" in covey.refusal(*flags, "--holdout", ".")
    covey.write("unseen/a.csv", table(range(400, 0, -2)))
    assert "never saw" in covey.refusal(*flags, "--holdout", "unseen")


@pytest.mark.parametrize("method", ["default", "central", "tightening"])
def test_a_plan_short_of_the_requested_risk_never_exits_0(covey, fleet, method):
    covey.edit(fleet, "0.1", "0.026")
    summary = covey.json("solve", fleet, "--method", method, "--out", "out", code=1)
    assert summary["status"] == "uncertified"
    assert [agent["samples_needed"] for agent in summary["certificate"]["agents"]] == [405, 405]
    assert covey.json("certify", fleet, "--plan", "out/plan.csv", code=1)["status"] == "uncertified"


def test_samples_that_refute_independence_lose_their_certificate(covey, fleet):
    def certificate(values, code):
        covey.write("a.csv", table(values))
        return covey.json("solve", fleet, code=code)["certificate"]

    rng = random.Random(1)
    fresh = [rng.random() for _ in range(300)]
    for values in (fresh, [round(5 * value) for value in fresh]):
        assert certificate(values, 0)["withheld"] is None
    ordered = certificate(sorted(fresh), 1)
    assert "agent 'a' are not independent" in ordered["withheld"]
    assert ordered["epsilon"] == ordered["share"] == 1
    assert "at most" not in covey.run("solve", fleet).stdout
    counted = covey.json("samples", fleet)
    assert (counted["withheld"], counted["more_samples"]) == (ordered["withheld"], 208)
    pasted = certificate(2 * [round(50 * value) for value in fresh], 1)
    assert "come again at a.csv:302" in pasted["withheld"]
    assert "there 2 times" in certificate(rng.sample(2 * fresh, 600), 1)["withheld"]
    # This could also be a law with few values.
    assert "resampled" in certificate(rng.choices(fresh, k=300), 0)["warnings"][0]


def test_declarations_that_the_files_contradict_are_refused(covey, fleet):
    covey.write("b.csv", (covey.folder / "a.csv").read_text() + "7\n")
    covey.edit(fleet, "beta", 'datasets = "stacked"\nbeta')
    assert "same samples" in covey.refusal("solve", fleet)
    covey.edit(fleet, "stacked", "common")
    assert "400 samples" in covey.refusal("solve", fleet)
    covey.edit(fleet, 'datasets = "common"', 'discard = true\nbound = "ghost"')
    assert "f.toml:4:" in covey.refusal("solve", fleet)


def test_one_command_draws_the_papers_figures(covey):
    command = [sys.executable, "examples/paper/figures.py", "out"]
    subprocess.run(
        command, cwd=covey.folder, env={**os.environ, "COVEY": covey.program}, check=True
    )
    assert len(list((covey.folder / "out").glob("figure*.svg"))) == 5
    rows = read_rows(covey.folder / "out/figure2.csv")
    assert rows[0]["private datasets"] == rows[0]["common dataset"] == "618913"
    assert all(int(row["private datasets"]) < int(row["common dataset"]) for row in rows[1:])


def test_a_count_with_a_leading_zero_is_decimal(covey):
    def risk(count):
        return covey.json("samples", "--continuous", count, "--rows", count, "--samples", 2000)

    assert risk("010") == risk("10") != risk("8")
