"""Tracking from Python: whole runs, functions, the loop and devices."""

import copy
import gc
import json
import pickle
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import covey

WISH = np.linspace(2, 6, 8)
BASE = {
    "steps": 150,
    "agents": {"wish": WISH},
    "decision": {"x": {"start": 1, "min": 0, "max": 9}},
    "aggregate": {"load": "x"},
    "cost": "0.5 * (x - wish)^2 + 0.5 * load^2",
}
OPTIMUM = WISH - WISH.mean() / 2  # Of x - wish + mean(x) = 0.
REAL = {"cost": "0.5 * load^2", "user": {"weight": 1, "better": "lower", "queries": 3}}


def problem(**changes):
    return covey.TrackingProblem(**BASE | changes)


def figures(summary):
    return {key: value for key, value in summary.items() if key != "seconds_per_step"}


def known(x, wish, load):
    return 0.5 * (x - wish) ** 2 + 0.5 * load**2


def known_with_gradient(x, wish, load):
    return known(x, wish, load), {"x": x - wish, "load": load}


@pytest.mark.parametrize(
    "name",
    ["building/votes", "robots/guard", "certified/heaters", "cooling/cooling", "devices/lossy"],
)
def test_a_file_and_its_keys_as_keywords_give_what_the_program_gives(program, name, monkeypatch):
    file = Path(f"examples/{name}.toml").absolute()
    expected = program.json(
        "track", file, "--steps=40", "--seed=3", "--out", file.parent / "theirs"
    )
    assert set(covey.TrackResult.__annotations__) == set(expected)
    monkeypatch.chdir(file.parent)
    from_file = covey.track(file, steps=40, seed=3, out="ours")
    given = covey.TrackingProblem(**tomllib.loads(file.read_text()))
    result = pickle.loads(
        pickle.dumps(covey.track(pickle.loads(pickle.dumps(given)), steps=40, seed=3))
    )
    assert figures(from_file.to_dict()) == figures(result.to_dict()) == figures(expected)
    result.write("later")
    for table in ("trajectory.csv", "errors.csv"):
        assert len({Path(folder, table).read_text() for folder in ("theirs", "ours", "later")}) == 1
    assert Path("later/report.html").read_text() == result.to_html()
    written = pd.read_csv("theirs/trajectory.csv", float_precision="round_trip")
    for decision, values in result.trajectory.items():
        columns = [column for column in written if column.partition("[")[0] == decision]
        np.testing.assert_array_equal(values.reshape(len(written), -1), written[columns])
        np.testing.assert_array_equal(values[-1], result.decisions[decision])
    assert result.errors["regret"][1:].sum() == pytest.approx(result.regret)


@pytest.mark.parametrize("cost", [BASE["cost"], known, known_with_gradient])
def test_a_cost_is_a_formula_or_a_function(cost):
    result = covey.track(pickle.loads(pickle.dumps(problem(cost=cost, steps=400))))
    assert result.decisions["x"] == pytest.approx(OPTIMUM, abs=1e-3)
    assert result.relative_error == pytest.approx(
        np.linalg.norm(result.decisions["x"] - OPTIMUM) / np.linalg.norm(OPTIMUM), abs=1e-8
    )


def test_functions_see_every_name_that_formulas_do():
    prices = np.linspace(1, 2, 41)
    goals = np.column_stack([WISH, -WISH])
    settings = {
        "steps": 40,
        "method": "gradient",  # It takes the same path for a function as for a formula.
        "agents": {"goal": goals},
        "series": pd.DataFrame({"price": prices}),
        "random": {"gain": {"min": 1, "max": 2}},
        "define": {"gap": "gain * (x - goal)"},
        "decision": {"x": {"size": 2, "min": -9, "max": 9}},
        "aggregate": {"centre": "x"},
    }

    def cost(gap, centre, price, t, agent, goal):
        assert (price == prices[t]).all()
        assert (goal == goals[agent]).all()
        return (gap**2).sum(axis=1) + price * (centre**2).sum(axis=1), {
            "gap": 2 * gap,
            "centre": 2 * price[:, None] * centre,
        }

    formulas = covey.TrackingProblem(
        **settings, cost="sum(gap^2) + price * sum(centre^2)", user={"simulated": "(x[0] - 1)^2"}
    )
    functions = covey.TrackingProblem(
        **settings, cost=cost, user={"simulated": lambda x: (x[:, 0] - 1) ** 2}
    )
    expected, result = covey.track(formulas), covey.track(functions)
    assert result.trajectory["x"] == pytest.approx(expected.trajectory["x"], abs=1e-6)
    assert result.learned[3].truth == pytest.approx(expected.learned[3].truth)


def test_functions_take_many_agents_at_once_on_any_number_of_threads():
    sizes = []

    def user(x, wish):
        sizes.append(len(x))
        return (x - wish) ** 2

    given = problem(
        steps=3, agents={"wish": np.linspace(2, 6, 1500)}, cost=known, user={"simulated": user}
    )
    one, two = (covey.track(given, threads=threads, regret=False) for threads in (1, 2))
    assert np.array_equal(one.trajectory["x"], two.trajectory["x"])
    assert sizes.count(5 * 512) == 2 * 2 * 3  # Two runs, two full batches, three steps.


def test_a_gradient_can_be_checked():
    assert covey.check_gradient(known_with_gradient, x=2, wish=3, load=5).error < 1e-8
    check = covey.check_gradient(
        lambda v, t: ((v**2).sum(axis=1), {"v": v * [2, 3]}), v=[1, 2], t=0
    )
    assert check == (pytest.approx(1 / 3), "v[1]", 6, pytest.approx(4))


def test_edges_sets_and_a_history_come_from_memory(tmp_path):
    ring = np.column_stack([np.arange(8), np.roll(np.arange(8), 1)])
    by_edges = covey.track(problem(network={"graph": ring}))
    assert by_edges.trajectory["x"] == pytest.approx(covey.track(problem()).trajectory["x"])

    room = np.random.default_rng(0).uniform(1, 5, (8, 500))
    sets = covey.Agents(
        variables={"x": {}},
        rows={"fuse": {"matrix": [1], "max": 0}},
        rhs={"fuse": "room"},
        samples={"room": room},
    )
    result = covey.track(problem(set=sets))
    assert (result.trajectory["x"] <= room.min(axis=1) + 1e-6).all()
    assert result.decisions["x"][-1] == pytest.approx(room[-1].min())
    assert 0 < result.certificate.epsilon < 1

    log = pd.DataFrame({"agent": 0, "x": np.arange(9.0), "rating": (np.arange(9.0) - 7) ** 2})
    log.loc[3, "rating"] = None
    log.to_csv(tmp_path / "log.csv", index=False)
    saves = {
        covey.Tracker(problem(user=REAL["user"] | {"history": history})).save()
        for history in (log, tmp_path / "log.csv")
    }
    assert len(saves) == 1


def test_a_long_trajectory_is_kept_only_when_asked_for():
    steps = []
    result = covey.track(problem(), trajectory=False, on_step=steps.append)
    with pytest.raises(covey.InputError, match="trajectory=True"):
        _ = result.trajectory
    assert [step.step for step in steps] == list(range(151))
    assert np.array_equal(
        [step.decisions["x"] for step in steps], covey.track(problem()).trajectory["x"]
    )
    large = covey.track(
        problem(agents=200_000, random={"wish": {"min": 0, "max": 1}}), regret=False
    )
    with pytest.raises(covey.InputError, match="trajectory=True"):
        _ = large.trajectory


def test_divergence_is_a_status():
    result = covey.track(problem(cost=lambda x, t: x**2 * (np.nan if t > 3 else 1)))
    assert (result.status, result.usable) == ("diverged", False)
    with pytest.raises(covey.InputError, match="diverged"):
        _ = result.decisions
    assert "diverged" in result.to_html()


def test_a_run_goes_on_from_its_checkpoint(tmp_path):
    given = problem(user={"simulated": "(x - 3)^2", "noise": 0.1})
    with pytest.raises(ZeroDivisionError):
        covey.track(
            given,
            checkpoint=tmp_path / "run",
            checkpoint_every=0,
            on_step=lambda s: 1 / (s.step - 60),
        )
    result = covey.track(given, checkpoint=tmp_path / "run")
    assert result.resumed_at == 59
    assert np.array_equal(result.trajectory["x"], covey.track(given).trajectory["x"])


def answers(questions):
    return 0.5 * (questions.decision["x"] - WISH[questions.agent]) ** 2


def test_the_loop_learns_from_late_ratings_in_any_form():
    def run(shape):
        tracker = covey.Tracker(problem(**REAL, steps=250), trajectory=True)
        gc.collect()  # Only the tracker holds its problem.
        waiting = []
        while tracker.running:
            waiting.append(tracker.questions)
            tracker.advance(shape(waiting.pop(0)) if len(waiting) > 3 else None)
        assert np.array_equal(tracker.result().trajectory["x"][-1], tracker.decisions["x"])
        return tracker.decisions["x"]

    stacked = run(lambda asked: asked.rate(answers(asked)))
    assert stacked == pytest.approx(OPTIMUM, abs=0.1)
    for shape in (
        lambda asked: pd.DataFrame(asked.rate(answers(asked))),
        lambda asked: [
            one | {"value": value} for one, value in zip(asked, answers(asked), strict=True)
        ],
    ):
        assert np.array_equal(run(shape), stacked)


def test_the_loop_is_the_programs(program):
    program.write(
        "live.toml",
        'agents = "agents.csv"\nparameters = { price = [1, 2] }\naggregate = { load = "x" }\n'
        "decision = { x = { min = 0, max = 9 } }\n"
        'cost = { known = "sum(price) * (load - gain)^2" }\n'
        'user = { learner = "votes", weight = 1 }\n',
    )
    program.write("agents.csv", "gain\n1\n2\n")
    lines = [
        {"ratings": [{"agent": 1, "step": 0, "value": "more"}], "parameters": {"price": [0.5, 1]}},
        {
            "ratings": [{"agent": 0, "step": 1, "question": 0, "value": None}],
            "agents": {0: {"gain": 4}},
        },
        {"agents": {0: {"gain": 5}, 1: {"gain": 6}}},
    ]
    text = "".join(json.dumps(line) + "\n" for line in lines)
    theirs = subprocess.run(
        [program.program, "track", "live.toml"], input=text, capture_output=True, text=True
    )
    tracker = covey.Tracker("live.toml")
    lines[2] = {"agents": pd.DataFrame({"gain": [5, 6]})}
    for line, answer in zip(lines, map(json.loads, theirs.stdout.splitlines()[1:4]), strict=True):
        tracker.advance(**line)
        assert tracker.decisions["x"].tolist() == [own for (own,) in answer["decisions"]]
        assert tracker.questions.aggregate.tolist() == [
            one["aggregate"] for one in answer["questions"]
        ]


@pytest.mark.parametrize(
    ("news", "message"),
    [
        ({"ratings": {"agent": 8, "step": 0, "value": 1}}, "there is no agent 8"),
        ({"ratings": {"agent": -1, "step": 0, "value": 1}}, "a rating's agent is -1"),
        ({"ratings": {"agent": 0, "value": 1}}, "a rating's step is nan"),
        ({"ratings": {"agent": 0, "step": 0}}, "no value"),
        ({"ratings": {"agent": 0, "step": 1, "question": 7, "value": 1}}, "had no question 7"),
        ({"ratings": {"agent": 0, "step": 0, "valu": 1}}, "Did you mean 'value'"),
        ({"ratings": {"agent": [0, 1], "step": 0, "value": [1, 2, 3]}}, "have the shapes"),
        ({"ratings": {"agent": 0, "step": 0, "value": "more"}}, "only a voter's"),
        ({"ratings": {"agent": 0, "step": 0, "value": np.inf}}, "Give a finite number"),
        ({"ratings": [3]}, "no named columns"),
        ({"parameters": {"prize": 1}}, "no formula uses a parameter 'prize'"),
        ({"parameters": {"price": np.nan}}, "Give a finite number"),
        ({"agents": {"wish": [1, 2]}}, "a row for each agent"),
        ({"parameter": {}}, "Did you mean 'parameters'"),
    ],
)
def test_bad_news_changes_nothing(news, message):
    tracker = covey.Tracker(problem(**REAL | {"cost": "price * load^2"}, parameters={"price": 1}))
    tracker.advance()
    before = tracker.save()
    with pytest.raises(covey.InputError, match=message):
        tracker.advance(**news)
    assert tracker.save() == before


def test_a_tracker_goes_on_from_bytes_a_pickle_or_a_checkpoint(tmp_path):
    def step(tracker):
        tracker.advance(tracker.questions.rate(answers(tracker.questions)))
        return tracker.decisions["x"].tolist()

    given = problem(**REAL)
    first = covey.Tracker(given, seed=4)
    with covey.Tracker(given, seed=4, checkpoint=tmp_path / "state", checkpoint_every=1e3) as twin:
        for _ in range(9):
            now = step(first)
            step(twin)
    with pytest.raises(RuntimeError, match="closed"):
        twin.advance()
    others = [
        covey.Tracker(given, seed=4, saved=first.save()),
        pickle.loads(pickle.dumps(first)),
        copy.deepcopy(first),
        covey.Tracker(given, seed=4, checkpoint=tmp_path / "state"),
    ]
    assert [other.decisions["x"].tolist() for other in others] == [now] * 4
    assert [step(other) for other in others] == [step(first)] * 4
    with pytest.raises(covey.InputError, match="damaged"):
        covey.Tracker(given, seed=4, saved=first.save()[:-1])


def test_devices_agree_over_a_bad_network():
    rng = np.random.default_rng(0)
    devices = [
        covey.Device(
            problem(agents={"wish": [wish]}, steps=600, cost=known_with_gradient), i, agents=8
        )
        for i, wish in enumerate(WISH)
    ]
    assert devices[0].neighbours == [1, 7]
    while devices[0].running:
        for to, message in [packet for device in devices for packet in device.outgoing()]:
            if rng.random() > 0.3:
                assert devices[to].receive(message).verdict == "accepted"
        for device in devices:
            device.advance()
        if devices[0].step == 50:
            devices[3] = pickle.loads(pickle.dumps(devices[3]))
    assert [device.decision["x"] for device in devices] == pytest.approx(OPTIMUM, abs=1e-4)
    assert devices[5].aggregate == pytest.approx([OPTIMUM.mean()], abs=1e-4)
    assert devices[5].result().decisions["x"] == devices[5].decision["x"]


def test_a_device_judges_what_it_receives():
    first, second, third = (covey.Device(problem(), agent) for agent in range(3))
    message = dict(first.outgoing())[1]
    assert second.receive(bytearray(message)) == ("accepted", 0, 0)
    assert second.receive(message).verdict == "stale"
    assert second.receive(message[:-1]).verdict == "damaged"
    assert third.receive(message).verdict == "foreign"
    first.connect(2)
    assert third.receive(dict(first.outgoing())[2]).verdict == "stranger"
    first.disconnect(1)
    assert sorted(first.neighbours) == [2, 7]
    with pytest.raises(covey.InputError, match="Give bytes"):
        first.receive("text")
    with pytest.raises(covey.InputError, match="agent is 8"):
        covey.Device(problem(), 8)


def circular():
    holder = {}
    holder["x"] = holder
    return holder


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"agregate": {"a": "x"}}, "^agregate: unknown key 'agregate'.*Did you mean 'aggregate'"),
        ({"decision": {"x": {"strat": 1}}}, "^decision.x.strat: unknown key"),
        ({"user": {"simulated": "x^2", "noise": -1}}, "^user.noise: noise is -1"),
        ({"cost": "(x - wosh)^2"}, "^cost.known: .*'wosh'.*Did you mean 'wish'"),
        ({"cost": 'x"\n^2'}, "^cost.known: "),
        ({"cost": None}, "`known` is missing"),
        ({"steps": 1.5}, "^steps: `steps` is 1.5"),
        ({"steps": object()}, "`steps` is of type object"),
        ({"decision": circular()}, "nested too deep"),
        ({"agents": {"wish": WISH * np.nan}}, "agents, row 1: column 'wish' holds nan"),
        ({"agents": {"wish": WISH, "other": [1]}}, "Give all columns the same number"),
        ({"agents": {"wish": 3}}, "a column is no array"),
        ({"agents": WISH}, "no named columns"),
        ({"series": {"price": [1, 2]}}, "2 rows for 150 steps"),
        ({"network": {"graph": [[0, 8]]}}, "unknown agent"),
        ({"network": {"graph": [[0, -1]]}}, "whole number"),
        ({"network": {"graph": []}}, "disconnected"),
        ({"network": {"graph": "grit"}}, "Did you mean 'grid'"),
        ({"set": covey.Agent(variables={"x": {}})}, "1 sets for 8 agents"),
        ({"user": REAL["user"]}, "Run it with a Tracker"),
        (
            {"user": {"simulated": "x", "history": {"agent": [9], "x": [1], "rating": [1]}}},
            "^user.history, row 1: 9 is not an agent",
        ),
        ({"cost": lambda y: y}, "^cost.known: .*'y'"),
        ({"cost": lambda *given: 0}, "must say what it needs"),
        ({"cost": lambda x: None}, "the function's result is None"),
        ({"cost": lambda x: (x**2).sum()}, r"has the shape \(\). Return the shape \(8,\)"),
        ({"cost": lambda x: x[1:]}, r"has the shape \(7,\)"),
        ({"cost": lambda x: "text"}, "is no array"),
        ({"cost": lambda x, load: (x**2, {"x": 2 * x})}, "the gradient lacks 'load'"),
        ({"cost": lambda x: (x**2, {"xx": 2 * x})}, "no parameter of the function"),
        ({"cost": lambda x: (x**2, {"x": x[:1]})}, r"gradient by x has the shape \(1,\)"),
    ],
)
def test_bad_problems_are_refused(changes, message):
    with pytest.raises(covey.InputError, match=message):
        covey.track(problem(**changes))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_functions_own_error_comes_through(threads):
    armed = []

    def cost(x):
        if armed:
            raise LookupError("mine")
        return x**2

    given = problem(agents=20_000, cost=cost, steps=3)
    tracker = covey.Tracker(given, threads=threads)
    with pytest.raises(LookupError, match="mine"):
        covey.track(given, threads=threads, regret=False, on_step=armed.append)
    with pytest.raises(LookupError, match="mine"):
        tracker.advance()
    with pytest.raises(RuntimeError, match="within a step"):
        tracker.advance()


@pytest.mark.parametrize(
    "changes",
    [
        lambda target: {"cost": lambda x: (x - target) ** 2},
        lambda target: {"cost": lambda x, t: (x - np.where(t < 50, 2, target)) ** 2},
        lambda target: {"user": {"simulated": lambda x: (x - target) ** 2}},
    ],
    ids=["cost", "later steps", "user"],
)
def test_a_checkpoint_of_another_function_is_refused(tmp_path, changes):
    file = tmp_path / "run.ckpt"
    covey.track(problem(**changes(2)), checkpoint=file)
    with pytest.raises(covey.InputError, match="differs in the function"):
        covey.track(problem(**changes(8)), checkpoint=file)
    assert covey.track(problem(**changes(2)), checkpoint=file).resumed_at == 150
