"""`covey track`, from files to files."""

import math
import random
import signal
import subprocess
import time

import pytest

from public_data import read_rows

PROBLEM = """steps = 400
agents = "agents.csv"
series = "series.csv"

[decision]
x = { start = "x0", min = 0, max = 100 }
p = { size = 2, min = [0, -1], max = inf }

[aggregate]
load = "gain * x"

[cost]
known = "0.5 * (x - target)^2 + price * load + sum((p - goal)^2)"

[user]
simulated = "0.5 * (x - wish)^2"
learner = "auto"
queries = 5

[network]
graph = "edges.csv"

[step]
alpha = 0.5
delta = 0.5
drift = 0.05
"""


@pytest.fixture
def problem(covey):
    covey.write(
        "agents.csv",
        "name,x0,gain,target,wish,goal[0],goal[1]\na,5,1,10,20,1,2\nb,200,2,30,10,3,-4\n"
        "c,5,1,50,60,5,6\n",
    )
    covey.write("series.csv", "t,price\n" + "".join(f"{t},2\n" for t in range(400)))
    covey.write("edges.csv", "from,to\n0,1\n1,2\n")
    return covey.write("p.toml", PROBLEM)


def test_a_box_that_closes_late_in_a_long_run_is_still_refused(covey):
    box = '[decision]\nx = { min = "t / 20000", max = 1 }\n[cost]\nknown = "x^2"\n'
    covey.write("p.toml", "steps = 1000000000\nagents = 1\n" + box)
    assert "at step 20001" in covey.refusal("track", "p.toml")


def test_the_trajectory_ends_at_the_closed_form(covey, problem):
    summary = covey.json("track", problem, "--out", "out")
    assert (summary["status"], summary["queries"]) == ("completed", 400 * 3 * 5)
    rows = read_rows(covey.folder / "out/trajectory.csv")
    assert list(rows[0]) == ["step", "agent", "x", "p[0]", "p[1]"]
    assert len(rows) == 401 * 3
    assert rows[1]["x"] == "100"
    # x = (target + wish - price * gain) / 2, and p is its goal, clipped.
    last = [float(value) for row in rows[-3:] for value in row.values()]
    expected = [400, 0, 14, 1, 2, 400, 1, 18, 3, -1, 400, 2, 54, 5, 6]
    assert last == pytest.approx(expected, abs=1e-4)
    errors = read_rows(covey.folder / "out/errors.csv")
    assert sum(float(row["regret"]) for row in errors[1:]) == pytest.approx(summary["regret"])
    assert float(errors[-1]["relative_error"]) == summary["relative_error"]


def test_flags_override_the_file(covey):
    def run(*flags):
        return covey.json("track", "examples/cooling/cooling.toml", "--steps", 9, *flags)

    assert run()["steps"] == 9
    assert run("--seed", 1)["regret"] == run("--seed", 1, "--threads", 1)["regret"]
    assert run("--seed", 1)["regret"] != run("--seed", 2)["regret"]
    assert run("--no-regret")["regret"] is None


def test_the_papers_example_runs(covey):
    summary = covey.json("track", "examples/paper/ann_pat.toml", "--steps", 2)
    assert (summary["learner"], summary["queries"]) == ("mlp", 2 * 10 * 100)
    assert (summary["alpha"], summary["delta"]) == (0.1, 0.1)


def test_occupants_votes_beat_ignoring_them(covey):
    file = "examples/building/votes.toml"
    voting = covey.json("track", file)
    assert voting["queries"] == 30 * 48
    assert 0.4 < voting["ratings"] / voting["queries"] < 0.6
    assert voting["relative_error"] < 0.025
    covey.edit(file, "response = 0.5", "response = 0")
    assert voting["regret"] < covey.json("track", file)["regret"] / 2


def test_robots_of_two_kinds_keep_to_their_sets(covey):
    summary = covey.json("track", "examples/robots/guard.toml", "--out", "out")
    assert summary["relative_error"] < 0.1
    rows = read_rows(covey.folder / "out/trajectory.csv")
    walls = [float(row["p[0]"]) + float(row["p[1]"]) for row in rows if row["p[0]"]]
    reaches = [
        math.hypot(*(float(row[f"q[{k}]"]) for k in range(3))) for row in rows if row["q[0]"]
    ]
    assert (len(walls), len(reaches)) == (6 * 601, 2 * 601)
    assert (max(walls), max(reaches)) == pytest.approx((13, 10), abs=1e-9)


def test_one_certificate_covers_decisions_confined_by_samples(covey):
    file = "examples/certified/heaters.toml"
    # A query outside the set would make its rating undefined.
    covey.edit(file, '+ agent))^2"', '+ agent))^2 + 1e-9 * sqrt(7.8 - pump - water)"')
    summary = covey.json("track", file, "--out", "out")
    assert summary["certificate"]["epsilon"] == pytest.approx(
        3 * (1 - (1e-3 / math.e) ** (1 / 600))
    )
    assert "each decision separately fails a fresh draw" in covey.run("track", file).stdout
    rows = read_rows(covey.folder / "out/trajectory.csv")
    for home, fuse in enumerate([9, 11, 10]):
        others = read_rows(covey.folder / f"examples/certified/sets/{home}.csv")
        most = max(float(row["pump"]) + float(row["water"]) for row in rows[home::3])
        assert most == pytest.approx(fuse - max(float(row["others_kw"]) for row in others))
    covey.edit(file, "0.05", "0.01")
    assert covey.json("track", file, code=1)["status"] == "uncertified"
    covey.edit(file, "beta", 'bound = "holdout"\nbeta')
    assert "one plan" in covey.refusal("track", file)


@pytest.mark.parametrize("method", ["default", "gradient"])
def test_a_set_may_have_states_that_follow_the_samples(covey, method):
    model = """Minimize
 obj: 0 p_0
Subject To
 heat_1: room_1 - 0.5 room_0 - p_0 = 5
 heat_2: room_2 - 0.5 room_1 - p_1 = 5
Bounds
 room_0 = 20
 15 <= room_1 <= 22
 15 <= room_2 <= 22
End
"""
    dice = random.Random(1)
    sun = [(dice.random(), dice.random()) for _ in range(200)]
    covey.write("0.lp", model)
    covey.write("0.csv", "sun_1,sun_2\n" + "".join(f"{a},{b}\n" for a, b in sun))
    problem = f"""steps = 200
agents = 1
method = "{method}"
[decision]
p = {{ size = 2, min = 0, max = 20 }}
[set]
models = "*.lp"
states = "room_*"
rhs = {{ "heat_*" = "nominal + sun_{{}}" }}
[cost]
known = "(p[0] - 20)^2 + (p[1] - 10)^2"
"""
    covey.write("p.toml", problem)
    assert covey.json("track", "p.toml", "--out", "out")["certificate"]["epsilon"] < 0.2
    last = read_rows(covey.folder / "out/trajectory.csv")[-1]
    rooms = [15 + float(last["p[0]"]) + a for a, _ in sun]
    later = [
        5 + room / 2 + float(last["p[1]"]) + b for room, (_, b) in zip(rooms, sun, strict=True)
    ]
    assert (max(rooms), max(later)) == pytest.approx((22, 22))


def test_a_diverged_run_writes_no_trajectory(covey, problem):
    covey.edit(problem, "alpha = 0.5", "alpha = 50")
    assert covey.json("track", problem, "--out", "out", code=1)["status"] == "diverged"
    assert not (covey.folder / "out/trajectory.csv").exists()


def test_an_interrupt_writes_the_steps_so_far(covey):
    command = [covey.program, "track", "examples/paper/ann_pat.toml", "--steps=99999", "--out=out"]
    with subprocess.Popen(command, cwd=covey.folder, stdout=subprocess.PIPE, text=True) as process:
        while not (covey.folder / "out").exists() and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(signal.SIGINT)
        assert "interrupted" in process.communicate()[0]
    assert len(read_rows(covey.folder / "out/trajectory.csv")) % 10 == 0


@pytest.mark.parametrize(
    ("file", "old", "new", "expected"),
    [
        ("p.toml", "queries", "querys", ["p.toml:18:", "Did you mean 'queries'?"]),
        ("p.toml", "queries = 5", "queries = -1", ["p.toml:18:", "whole number from 0"]),
        ("p.toml", "delta = 0.5", "delta = 2", ["p.toml:25:", "at most 1"]),
        ("p.toml", '"auto"', '"mpl"', ["p.toml:17:", "'mlp'"]),
        ("p.toml", "x - target", "x - targt", ["p.toml:13:", "Did you mean 'target'?"]),
        ("p.toml", "sum((p - goal)^2)", "p", ["p.toml:13:", "Use sum"]),
        ("p.toml", "price * load", "log(x - 5)", ["p.toml:13:", "agent 0", "undefined"]),
        ("p.toml", "gain * x", "gain * load", ["p.toml:10:", "Use decisions"]),
        ("p.toml", "min = 0", 'min = "10 * wish"', ["p.toml:6:", "agent 0", "at most its max"]),
        ("p.toml", "max = 100", 'max = "load"', ["p.toml:6:", "parameters only"]),
        ("p.toml", "[cost]", '[define]\na = "b"\nb = "a"\n[cost]', ["p.toml:14:", "circle"]),
        ("p.toml", "load =", "x =", ["p.toml:10:", "is taken"]),
        ("p.toml", "steps = 400", "steps = 401", ["series.csv", "400 rows for 401 steps"]),
        ("p.toml", '"agents.csv"', '"agent.csv"', ["p.toml:2:", "no file"]),
        ("p.toml", 'simulated = "0.5 * (x - wish)^2"', "", ["p.toml:15:", "Set `weight`"]),
        ("edges.csv", "1,2\n", "", ["edges.csv", "disconnected"]),
        ("edges.csv", "1,2", "1,b", ["edges.csv:3:"]),
        ("agents.csv", "b,200,2", "b,200,", ["agents.csv:3:", "'gain' is empty"]),
        ("agents.csv", "name", "price", ["agents.csv:2:"]),
        ("agents.csv", "name", "load", ["agents.csv", "Rename the column"]),
        ("agents.csv", "goal[0]", "goal[2]", ["agents.csv", "goal[0] is missing"]),
    ],
)
def test_bad_input_names_the_place_and_the_cure(covey, problem, file, old, new, expected):
    covey.edit(file, old, new)
    message = covey.refusal("track", problem)
    assert all(part in message for part in expected), message
