"""What a fleet file declares uncertain, and how a model's rows may be misread."""

import json
import math
import random
import subprocess
import sys

import pytest

from public_data import read_rows

# As Pyomo writes `need: charge >= 20 + heating`.
SWAPPED = """min\n cost: +1 charge\ns.t.\nc_u_need_: -1 charge +1 heating <= -20
c_u_site_: +1 charge <= 0\nbounds\n 0 <= charge <= 60\n 2 <= heating <= 5\nend\n"""
HOME = """Minimize\n cost: 0.2 heat0 + 0.3 heat1\nSubject To\n room0: t0 - 0.5 heat0 = 19
 room1: t1 - 0.95 t0 - 0.5 heat1 = 0.2\n feeder0: heat0 <= 0
Bounds\n 20 <= t0 <= 23\n 20 <= t1 <= 23\nEnd\n"""
WEATHER = "outdoor,load\n4,0.5\n2,0.9\n6,0.2\n"


def table(**columns):
    lines = [columns, *zip(*columns.values(), strict=True)]
    return "".join(",".join(map(str, line)) + "\n" for line in lines)


def uniform(seed, count, low, high):
    rng = random.Random(seed)
    return [round(rng.uniform(low, high), 3) for _ in range(count)]


def fleet(covey, model, rules="", limits="site,,100", samples=None, head=""):
    covey.write("agents/a.lp", model)
    covey.write("agents/a.csv", samples or table(kwh=uniform(1, 400, 10, 30)))
    covey.write("limits.csv", f"row,min,max\n{limits}\n")
    text = f'coupling = "limits.csv"\n{head}\n[[agents]]\nmodels = "agents/*.lp"\n{rules}\n'
    return covey.write("f.toml", text)


def planned(covey, file):
    summary = covey.json("solve", file, "--gap", 1e-9, "--out", "out")
    plan = read_rows(covey.folder / "out/plan.csv")
    return summary, {row["variable"]: float(row["value"]) for row in plan}


def test_a_swapped_side_is_refused_with_the_formula_that_was_meant(covey):
    file = fleet(covey, SWAPPED, 'rhs = { need = "kwh" }')
    message = covey.refusal("solve", file)
    assert "row 'c_u_need_' is -20" in message
    assert 'use "-(kwh)"' in message
    covey.edit(file, '"kwh"', '"-(kwh)"')
    assert covey.json("solve", file)["objective"] == pytest.approx(2 + max(uniform(1, 400, 10, 30)))


def test_a_swapped_coefficient_is_refused_even_if_some_samples_are_zero(covey):
    rules = 'coefficients = { need = { charge = "efficiency" } }'
    file = fleet(covey, SWAPPED, rules, samples=table(efficiency=[0.9, 0, 0.8]))
    assert "the coefficient of 'charge'" in covey.refusal("solve", file)
    covey.write("agents/a.csv", table(efficiency=[0.9, 0.5, 0.8]))
    covey.edit(file, '"efficiency"', '"nominal * efficiency"')
    assert covey.json("solve", file)["objective"] == pytest.approx(44)


@pytest.mark.parametrize(
    ("row", "shown"),
    [
        ("charge >= 24", "need: charge >= [kwh], in place of 24"),  # PuLP's `charge - 4 >= 20`.
        ("charge - 4 >= 20", "need: charge - 4 >= [kwh], in place of 20"),
    ],
)
def test_every_summary_shows_the_number_that_a_formula_replaces(covey, row, shown):
    model = f"Minimize\n charge\nSubject To\n need: {row}\n site: charge <= 0\nEnd\n"
    file = fleet(covey, model, 'rhs = { need = "kwh" }')
    assert shown in covey.run("solve", file, "--out", "out").stdout
    assert shown in covey.run("certify", file, "--plan", "out/plan.csv").stdout
    assert shown in covey.json("samples", file)["understood"]


@pytest.mark.parametrize(
    ("row", "limit", "shown"),
    [
        ("-1 draw +1 solar <= 0", ",5", "site: uses -draw + solar"),  # Pyomo's `draw >= solar`.
        ("-2 draw >= -7", "99,", "site: uses -2 draw + 7"),  # With this limit there is no plan.
    ],
)
def test_a_summary_shows_a_share_as_it_was_read(covey, row, limit, shown):
    model = f"max\n draw\ns.t.\nc_u_site_: {row}\nbounds\n draw <= 50\n solar <= 3\nend\n"
    assert shown in covey.run("solve", fleet(covey, model, limits="site," + limit)).stdout


def two_vans(covey, name):
    model = "min\n 3 a + b\nst\n need: 10 a + 10 b >= 5\n site_1: 10 a >= 0\n {}: 10 b >= 0\n"
    model += "binary\n a b\nend\n"
    covey.write("agents/b.lp", model.format(name))
    return fleet(covey, model.format("site_2"), limits="site_1,,10\nsite_2,,10")


@pytest.mark.parametrize(
    "name", ["Site_2", "site(02)", "stie_2", "sites_2", "c_l_sit2_", "site_22"]
)
def test_a_row_that_nearly_names_a_limit_is_an_error(covey, name):
    assert f"b.lp: row '{name}'" in covey.refusal("solve", two_vans(covey, name))


def test_a_row_with_a_name_of_its_own_is_not(covey):
    assert covey.json("solve", two_vans(covey, "site_2"))["objective"] == 4
    assert covey.json("solve", two_vans(covey, "size_limit_2"))["objective"] == 2


def test_rows_that_one_formula_tightens_in_opposite_ways_count_twice(covey):
    model = "min\n x + y\nst\n p1: y >= 1\n p2: x >= -3\n site: x <= 0\nbounds\n x free\nend\n"
    file = fleet(covey, model, 'rhs = { "p*" = "kwh * (1 + nominal)" }')
    assert covey.json("solve", file)["certificate"]["agents"][0]["right_sides"] == 2


def test_an_uncertain_equation_is_planned_once_its_states_are_named(covey):
    file = fleet(covey, HOME, 'rhs = { room1 = "0.05 * outdoor" }', "feeder0,,5", WEATHER)
    assert 'states = "temp_*"' in covey.refusal("solve", file)
    covey.edit(file, "rhs", 'states = "t*"\nrhs')
    summary, plan = planned(covey, file)
    # On the coldest day the room gains 0.1, not 0.2. Heating early is cheaper.
    assert plan == pytest.approx(
        {"heat0": 2 * (19.9 / 0.95 - 19), "heat1": 0, "t0": 19.9 / 0.95, "t1": 20.1}
    )
    assert summary["certificate"]["agents"][0]["right_sides"] == 2
    assert summary["certificate"]["useful"]
    assert covey.json("certify", file, "--plan", "out/plan.csv")["status"] == "certified"


def test_states_in_rows_and_shares_hold_on_every_simulated_day(covey):
    steps = range(4)
    model = "min\n" + "".join(f" + {4 - t} u{t}" for t in steps) + "\nst\n"
    model += "".join(f" tank{t}: s{t + 1} - 0.9 s{t} - u{t} = -1\n" for t in steps)
    model += " band: 1 <= s2 + s3 - u0 <= 40\n site: s4 <= 0\nbounds\n s0 = 2\nend\n"
    draws = {f"use_{t}": uniform(t, 200, 0, 3) for t in steps}
    rules = 'states = "s*"\nrhs = { "tank*" = "-use_{}" }'
    summary, plan = planned(covey, fleet(covey, model, rules, "site,2,20", table(**draws)))
    slack = []
    for day in zip(*draws.values(), strict=True):
        s = [2]
        for t in steps:
            s.append(0.9 * s[t] + plan[f"u{t}"] - day[t])
        slack.append([*s[1:4], s[2] + s[3] - plan["u0"] - 1, s[4] - 2])
    least = [min(column) for column in zip(*slack, strict=True)]
    assert min(least) > -1e-6
    assert sum(value < 1e-6 for value in least) == 4  # No more is put in than the worst days need.
    assert summary["certificate"]["site"]["right_sides"] == 2


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"t*"', '"temp*"', "matches no variable"),
        ('"t*"', '["t*", "heat1"]', "3 states that are free to move, and 2 equalities"),
        ('"t*"', '"t0"', "1 states that are free to move, and 2 equalities"),
        ('"t*"', '"heat0"', "holds no state"),
        ('"0.05 * outdoor"', '"outdoor_{}"', "exactly one"),
    ],
)
def test_states_that_the_equations_do_not_determine_are_refused(covey, old, new, expected):
    rules = 'states = "t*"\nrhs = { room1 = "0.05 * outdoor" }'
    covey.edit(fleet(covey, HOME, rules, "feeder0,,5", WEATHER), old, new)
    assert expected in covey.refusal("solve", "f.toml")


def test_an_uncertain_share_takes_a_reserve(covey):
    file = fleet(covey, HOME, 'rhs = { feeder0 = "-load" }', "feeder0,,4", WEATHER)
    summary, plan = planned(covey, file)
    assert plan["heat0"] == pytest.approx(3.1)
    assert summary["certificate"]["epsilon"] == pytest.approx(1 - 1e-6 ** (1 / 3))
    covey.edit("limits.csv", "4", "3.9")
    for flags in ([], ["--local-only"]):
        refused = covey.json("certify", file, "--plan", "out/plan.csv", *flags, code=1)
        assert "limit 'feeder0'" in refused["message"]


def feeder(covey, folder, seed, days):
    """Writes two homes' loads and a base load, and returns each day's sum."""
    series = [uniform(seed + k, days, 0, 2) for k in range(3)]
    for name, values in zip(["a", "b", "base"], series, strict=True):
        covey.write(f"{folder}/{name}.csv", table(load=values))
    return [sum(day) for day in zip(*series, strict=True)]


def test_a_limit_is_certified_on_the_sums_of_common_days(covey):
    model = "max\n x\nst\n site: x <= 0\nbounds\n x <= 9\nend\n"
    covey.write("agents/b.lp", model)
    site = '[site]\nsamples = "agents/base.csv"\nmax = { "si*" = "nominal - load" }'
    file = fleet(covey, model, 'rhs = { site = "-load" }', "site,,10", head=site)
    sums = feeder(covey, "agents", 1, 300)
    assert 'datasets = "common"' in covey.refusal("solve", file)
    covey.edit(file, "[site]", '[certificate]\ndatasets = "common"\n[site]')
    summary, _ = planned(covey, file)
    assert summary["objective"] == pytest.approx(10 - max(sums))

    flags = ("certify", file, "--plan", "out/plan.csv", "--holdout")
    passed = sum(day > max(sums) + 1e-6 for day in feeder(covey, "unseen", 9, 3000))
    assert covey.json(*flags, "unseen")["certificate"]["site"]["observed"] == passed > 0
    covey.write("unseen/base.csv", (covey.folder / "agents/base.csv").read_text())
    assert "never saw" in covey.refusal(*flags, "unseen")
    covey.edit("limits.csv", ",10", ",1")
    assert "with the certificate's margins and reserves" in covey.run("solve", file).stdout
    covey.edit("limits.csv", ",1", "9,10")
    assert "leaves no room" in covey.refusal("solve", file)
    covey.write("agents/b.csv", table(load=[1, 2]))
    assert "b.csv: uncertain shares and limits are added up" in covey.refusal("solve", file)


def test_an_uncertain_coefficient_of_a_share_is_judged_by_held_out_samples(covey):
    rules = 'coefficients = { site = { x = "kwh" } }'
    file = fleet(covey, "max\n x\nst\n site: 20 x <= 0\nend\n", rules)
    assert "--holdout" in covey.refusal("solve", file)
    unseen = uniform(5, 1000, 10, 30)
    covey.write("unseen/a.csv", table(kwh=unseen))
    covey.write("p.csv", "agent,variable,value\na,x,3.5\n")
    judged = covey.json("certify", file, "--plan", "p.csv", "--holdout", "unseen")
    assert judged["certificate"]["site"]["observed"] == sum(3.5 * kwh > 100 for kwh in unseen)


NEED = "min\n x\nst\n need: x >= 20\n site: x <= 0\nend\n"


def vans(covey, logs, settings):
    for i, log in enumerate(logs[1:]):
        covey.write(f"agents/v{i}.lp", NEED)
        covey.write(f"agents/v{i}.csv", table(kwh=log))
    rules, head = 'rhs = { need = "kwh" }', f"[certificate]\n{settings}"
    return fleet(covey, NEED, rules, "site,,1e6", table(kwh=logs[0]), head)


def test_copies_of_a_log_are_not_stacked_whatever_their_order_or_scale(covey):
    log = uniform(1, 365, 10, 30)
    shuffled = [5 + 1.37 * kwh for kwh in random.Random(2).sample(log, 365)]
    rounded = [round(0.8 * kwh) for kwh in log]
    stacked = 'datasets = ["independent", "stacked"]'
    assert "same samples" in covey.refusal("solve", vans(covey, [log, shuffled], stacked))
    assert "same lines" in covey.refusal("solve", vans(covey, [log, rounded], stacked))
    fresh = covey.json("solve", vans(covey, [log, uniform(3, 365, 10, 30)], stacked))
    # Agents that only meet independent days may share a log, and earn less.
    copied = covey.json("solve", vans(covey, [log, log], 'datasets = "independent"'))
    assert copied["certificate"]["epsilon"] == pytest.approx(1 - 5e-7 ** (2 / 365))
    assert fresh["certificate"]["epsilon"] < copied["certificate"]["epsilon"]


def test_a_large_fleet_leads_with_the_share(covey):
    file = vans(covey, [uniform(i, 365, 10, 30) for i in range(100)], "share = 0.05")
    printed = covey.run("solve", file)
    assert printed.returncode == 0
    assert "99.9999% confident: on an average day, at most 4 in 100 agents" in printed.stdout
    covey.edit(file, "0.05", "0.03")
    more = covey.json("solve", file, code=1)["certificate"]["more_samples"]
    assert more == 100 * (math.ceil(math.log(1e-6 / math.e) / math.log(0.97)) - 365)
    assert covey.run("samples", file).stdout.startswith(f"Collect {more:,} more samples")


def test_levels_split_beta_and_can_be_asked_for_again(covey):
    settings = "epsilon = 0.05\ndiscard = true\nlevels = [0.1, 0.2]"
    file = vans(covey, [uniform(1, 1000, 10, 30)], settings)
    certificate = covey.json("solve", file, "--out", "out")["certificate"]
    assert certificate["beta"] == 1e-6 / 4
    assert [level["requested"] for level in certificate["levels"]] == [0.05, 0.1, 0.2, None]
    costs = [level["objective"] for level in certificate["levels"]]
    assert costs[3] > costs[0] > costs[1] > costs[2]
    assert "Cost against risk" in (covey.folder / "out/report.html").read_text()
    covey.edit(file, settings, "epsilon = 0.2\ndiscard = true\nbeta = 2.5e-7")
    assert covey.json("solve", file)["objective"] == costs[2]


def test_a_backtest_sets_promised_against_observed(covey):
    log = uniform(1, 600, 10, 30)
    steady = covey.json("certify", vans(covey, [log], ""), "--backtest")
    for k, period in enumerate(steady["backtest"], 2):
        before, after = log[: 100 * k], log[100 * k : 100 * k + 100]
        assert period["promised_epsilon"] == pytest.approx(1 - 1e-6 ** (1 / len(before)))
        assert period["observed_epsilon"] == sum(kwh > max(before) for kwh in after) / 100
    growing = vans(covey, [[kwh + day / 5 for day, kwh in enumerate(log)]], "")
    drifting = covey.json("certify", growing, "--backtest", "--out", "out", code=1)
    assert all(period["broken"] and period["withheld"] for period in drifting["backtest"])
    assert "Promised against observed" in (covey.folder / "out/report.html").read_text()
    assert "Give a `plan`" in covey.refusal("certify", growing)


@pytest.mark.parametrize("datasets", ["private", "common"])
def test_a_backtest_judges_the_limits_and_takes_back_a_broken_promise(covey, datasets):
    model = "max\n x\nst\n site: x <= 0\n cap: y <= 20\nend\n"
    site = '[site]\nsamples = "base.csv"\nmax = { site = "nominal - load" }'
    head = f'[certificate]\ndatasets = "{datasets}"\nbeta = 0.01\n{site}'
    file = fleet(covey, model, 'rhs = { cap = "kwh" }', head=head)
    covey.write("agents/a.csv", table(kwh=uniform(1, 600, 10, 30)))
    load = uniform(2, 600, 0, 2)
    covey.write("base.csv", table(load=load))
    assert covey.json("certify", file, "--backtest")["status"] == "certified"

    # The peaks of the last sixth grow too little for the lines' order to show it.
    peak = max(load[:500])
    load[500:] = [kw + 0.4 if kw > 1.6 else kw for kw in load[500:]]
    covey.write("base.csv", table(load=load))
    assert covey.json("solve", file)["certificate"]["withheld"] is None
    summary = covey.json("certify", file, "--backtest", code=1)
    assert [period["broken"] for period in summary["backtest"]] == [False, False, False, True]
    last = summary["backtest"][-1]
    assert last["observed_limits"] == sum(kw > peak for kw in load) / 100
    assert 1 - 0.01 ** (1 / 500) <= last["promised_limits"] < last["observed_limits"]
    certificate = summary["certificate"]
    assert certificate["epsilon"] == certificate["share"] == certificate["site"]["epsilon"] == 1
    text = covey.run("certify", file, "--backtest", "--out", "out").stdout
    assert "The certificate is withheld" in text
    assert f"  {last['observed_limits']:.0%}  " in text
    assert "a shared limit is passed" in (covey.folder / "out/report.html").read_text()

    covey.write("base.csv", table(load=[kw + day / 50 for day, kw in enumerate(load)]))
    periods = covey.json("certify", file, "--backtest", code=1)["backtest"]
    assert all(period["broken"] and period["withheld"] for period in periods)


def test_the_homes_keep_their_certified_risk_on_fresh_days(covey):
    def script(*arguments):
        command = [sys.executable, "examples/homes/homes.py", *arguments]
        return subprocess.run(command, cwd=covey.folder, capture_output=True, check=True).stdout

    script("write", "out", "--homes=30")
    covey.json("solve", "out/fleet.toml", "--out", "out/results", "--gap", 0.01)
    fresh = json.loads(script("check", "out", "--days=10000"))
    assert 0 < fresh["observed_risk"] <= fresh["certified_risk"] <= 0.05
    assert fresh["mean_reserve_kw"] < fresh["sum_of_own_worst_days_kw"] / 2
