"""solve, certify and samples from Python, against the program, SciPy's HiGHS and closed forms."""

import copy
import json
import math
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from scipy import optimize, sparse

import covey
import make_fleet

DEPOT = "examples/depot/fleet.toml"
AGENTS, SIZE = 4, 5
RNG = np.random.default_rng(3)
COST = RNG.uniform(-3, 1, (AGENTS, SIZE))
OWN = RNG.integers(0, 4, (AGENTS, 2, SIZE)).astype(float)
ROOM = RNG.uniform(5, 9, (AGENTS, 2))
SHARE = RNG.integers(0, 3, (AGENTS, 3, SIZE)).astype(float)
INTEGER = np.array([True, True, False, True, False])
LIMITS = np.array([7.0, 9.5, 6.0])
NEEDS = RNG.uniform(1, 3, (AGENTS, 600))


def arguments(i=slice(None), convert=lambda matrix: matrix, **more):
    return {
        "variables": {"x": {"cost": COST[i], "max": 3, "integer": INTEGER}},
        "rows": {"own": {"matrix": convert(OWN[i]), "max": ROOM[i]}},
        "shares": {"site": convert(SHARE[i])},
        **more,
    }


def fleet_of(agents, **more):
    return covey.Fleet(agents, {"site": {"max": LIMITS}}, **more)


def uncertain(needs=NEEDS):
    return covey.Agents(
        variables={"x": {"cost": [1, 2], "max": 2}},
        rows={"need": {"matrix": [1, 1], "min": 0}},
        rhs={"need": "kwh"},
        samples=None if needs is None else {"kwh": needs},
        count=AGENTS,
    )


def without_times(summary):
    return {key: value for key, value in summary.items() if "seconds" not in key}


def entries(stack):
    rows, columns = np.nonzero(stack.any(axis=0))
    # Each entry is given as two halves, and backwards.
    halves = np.tile(stack[:, rows, columns] / 2, 2)[:, ::-1]
    return {"row": np.tile(rows, 2)[::-1], "column": np.tile(columns, 2)[::-1], "value": halves}


WAYS = {
    "dense": lambda: covey.Agents(**arguments()),
    "lists": lambda: covey.Agents(**arguments(convert=np.ndarray.tolist)),
    "other types": lambda: covey.Agents(**arguments(convert=lambda m: m.astype(">i2", order="F"))),
    "entries": lambda: covey.Agents(**arguments(convert=entries)),
    "stacked sparse": lambda: covey.Agents(**arguments(convert=sparse.coo_array)),
    "listed sparse": lambda: covey.Agents(
        **arguments(convert=lambda m: [*map(sparse.csc_matrix, m)])
    ),
    "one by one": lambda: (covey.Agent(**arguments(i)) for i in range(AGENTS)),
    "sparse one by one": lambda: [
        covey.Agent(**arguments(i, sparse.csr_array)) for i in range(AGENTS)
    ],
    "mixed": lambda: [covey.Agent(**arguments(0)), covey.Agents(**arguments(slice(1, None)))],
}


@pytest.mark.parametrize("way", WAYS)
def test_every_way_to_give_arrays_reaches_the_optimum(way):
    matrix = sparse.vstack(
        [sparse.block_diag([*map(sparse.coo_array, OWN)]), np.hstack(list(SHARE))]
    )
    best = optimize.milp(
        COST.ravel(),
        constraints=(matrix, -np.inf, [*ROOM.ravel(), *LIMITS]),
        integrality=np.tile(INTEGER, AGENTS),
        bounds=(0, 3),
        options={"mip_rel_gap": 0},
    )
    result = covey.solve(fleet_of(WAYS[way]()), method="central", gap=0)
    plan = np.asarray(result.plan)
    assert result.objective == pytest.approx(best.fun)
    assert (COST * plan).sum() == pytest.approx(best.fun)
    assert result.use == pytest.approx(np.einsum("ijk,ik->j", SHARE, plan))
    assert result.fleet.limits == ("site[0]", "site[1]", "site[2]")


def test_arrays_are_copied():
    cost, agents = np.zeros(1), []
    for value in (1.0, 2.0):
        cost[0] = value
        agents.append(
            covey.Agent(variables={"x": {"cost": cost, "max": 5}}, sense="maximize", constant=1)
        )
    assert covey.solve(covey.Fleet(agents)).objective == 17


def test_formulas_set_groups_members_and_coefficients():
    rng = np.random.default_rng(0)
    demand, loss = rng.uniform(1, 2, (300, 2)), rng.uniform(0.5, 1, 300)
    agent = covey.Agent(
        variables={"x": {"cost": [1, 1], "max": 9}, "y": {"cost": 1, "max": 9}},
        rows={"hour": {"matrix": np.eye(2, 3), "min": 5}, "last": {"matrix": [0, 0, 4], "min": 2}},
        rhs={"hour": ["demand_0", "nominal + demand_1"]},
        coefficients={"last": {"y": "nominal * loss"}, "hour[0]": {"x[0]": "2"}},
        samples={"demand": demand, "loss": loss},
    )
    plan = covey.solve(covey.Fleet(agent)).plan
    assert plan.variable("x")[0] == pytest.approx(demand.max(axis=0) * [0.5, 1] + [0, 5])
    assert plan.variable("y") == pytest.approx([0.5 / loss.min()])
    assert list(plan.named("0")) == ["x[0]", "x[1]", "y"]


@pytest.mark.parametrize("form", ["stacked", "pandas", "arrow", "records", "parquet"])
def test_samples_come_in_any_table(form, tmp_path):
    def table(i):
        frame = pd.DataFrame(
            {"day": pd.date_range("2024", periods=600), "who": "a", "KWh": NEEDS[i]}
        )
        if form == "parquet":
            pyarrow.parquet.write_table(pa.table({"kwh": NEEDS[i]}), tmp_path / f"{i}.parquet")
            return tmp_path / f"{i}.parquet"
        return {"pandas": frame, "arrow": pa.table(frame), "records": frame.to_records()}[form]

    agents = covey.Agents(
        variables={"x": {"cost": [1, 2], "max": 2}},
        rows={"need": {"matrix": [1, 1], "min": 0}},
        rhs={"need": "kwh"},
        samples={"kwh": NEEDS} if form == "stacked" else [table(i) for i in range(AGENTS)],
    )
    result = covey.solve(covey.Fleet(agents, certificate={"beta": 1e-3}))
    assert np.asarray(result.plan).sum(axis=1) == pytest.approx(NEEDS.max(axis=1))
    # One right side each: (1 - epsilon)^N = beta, with beta shared evenly.
    assert result.certificate.epsilon == pytest.approx(AGENTS * (1 - (1e-3 / math.e) ** (1 / 600)))


def test_files_give_what_the_program_gives(program):
    expected = program.json("solve", DEPOT, "--out", "theirs")
    result = covey.solve(DEPOT, out="ours")
    result.write("later")
    assert without_times(result.to_dict()) == without_times(expected)
    assert set(covey.SolveResult.__annotations__) == set(expected)
    assert set(covey.Certificate.__annotations__) == set(expected["certificate"])
    for name in ("plan.csv", "multipliers.csv"):
        assert len({Path(folder, name).read_text() for folder in ("theirs", "ours", "later")}) == 1
    assert Path("later/report.html").read_text() == result.to_html()
    assert repr(result).startswith("A plan that costs 66.33")
    pd.testing.assert_frame_equal(
        pd.DataFrame(result.plan.table()), pd.read_csv("theirs/plan.csv", dtype={"value": float})
    )
    assert result.history["objective"][-1] == result.objective

    certified = covey.certify(DEPOT, "theirs/plan.csv", out="certified")
    assert certified.to_dict() == program.json("certify", DEPOT, "--plan", "theirs/plan.csv")
    assert json.loads(Path("certified/summary.json").read_text()) == certified.to_dict()
    assert set(covey.CertifyResult.__annotations__) == set(certified.to_dict())
    counted = covey.samples(DEPOT, epsilon=0.01).to_dict()
    assert counted == program.json("samples", DEPOT, "--epsilon", 0.01)
    assert set(covey.SamplesResult.__annotations__) == set(counted)
    assert (
        covey.samples(continuous=3, rows=2, combinations=2**1000, epsilon=0.1).samples_total
        == (
            program.json(
                "samples", "--continuous=3", "--rows=2", "--combinations=2^1000", "--epsilon=0.1"
            )
        )["samples_total"]
    )


@pytest.mark.parametrize(
    "options",
    [
        {"gap": 0.05},
        {"absolute_gap": 2.0},
        {"method": "central"},
        {"method": "tightening", "rounds": 20, "step": 2.0},
        {"method": "tightening-graph", "rounds": 20, "graph": "ring"},
        {"method": "primal", "rounds": 5},
    ],
)
def test_options_mean_what_the_programs_do(program, options):
    model, blocks = make_fleet.write(make_fleet.generate("charge", 60, 1, cap=5), Path("fleet"))
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in options.items()]
    theirs = program.run("solve", model, "--blocks", blocks, "--json", "--log-messages=a", *flags)
    ours = covey.solve(model, blocks=blocks, log_messages="b", **options)
    assert without_times(ours.to_dict()) == without_times(json.loads(theirs.stdout))
    assert ours.usable == (theirs.returncode == 0)
    assert Path("a").read_text() == Path("b").read_text()


def test_model_files_take_limits_and_samples_from_memory(program):
    expected = covey.solve(DEPOT)
    limits = pd.read_csv("examples/depot/limits.csv")
    rules = {"rhs": {"need": "energy_kwh / efficiency"}}
    files = sorted(Path("examples/depot/vans").glob("*.lp"))
    listed = [
        covey.Agent(model=f, samples=pd.read_csv(f.with_suffix(".csv")), **rules) for f in files
    ]
    for agents in (covey.Agents(models="examples/depot/vans/*.lp", **rules), listed):
        result = covey.solve(covey.Fleet(agents, limits, expected.fleet.certificate))
        assert without_times(result.to_dict()) == without_times(expected.to_dict())


def test_a_changed_fleet_starts_from_earlier_prices(program):
    first = covey.solve(DEPOT)
    assert covey.solve(first.fleet, start=first).rounds < first.rounds
    closed = first.fleet.replace(coupling={name: {"max": 0} for name in first.fleet.limits})
    result = covey.solve(closed, start=first.prices)
    assert (result.status, result.usable, result.objective) == ("infeasible", False, None)
    assert result.relaxation.sum() > 0
    with pytest.raises(covey.InputError, match="there is no plan: the status is infeasible"):
        result.plan[0]
    assert covey.solve(first.fleet).objective == first.objective
    assert covey.solve(first.fleet.replace(certificate={"epsilon": 1e-4})).status == "uncertified"


def test_a_plan_is_certified_in_any_form():
    fleet = covey.Fleet(uncertain())
    result = covey.solve(fleet)
    plan = result.plan
    named = {name: plan.named(name) for name in reversed(fleet.agents)}
    shuffled = pd.DataFrame(plan.table()).sample(frac=1, random_state=0)
    for given in (result, plan, np.asarray(plan), list(plan), named, shuffled):
        certified = covey.certify(fleet, given)
        assert (certified.status, certified.objective) == ("certified", result.objective)
        assert certified.certificate == result.certificate
    refused = covey.certify(fleet, np.asarray(plan) * 0.99)
    assert (refused.status, refused.certificate) == ("refused", None)
    assert "the samples of agent '0', row" in refused.message
    with pytest.raises(
        covey.InputError, match=r"^plan: variable 'x\[0\]' of agent '3' has no value"
    ):
        covey.certify(fleet, {**named, "3": {"x[1]": 1}})


def test_held_out_samples_judge_a_plan():
    plan = np.tile([2, 0.9], (AGENTS, 1))
    result = covey.certify(covey.Fleet(uncertain(None)), plan, holdout={"kwh": NEEDS})
    assert [agent.observed for agent in result.certificate.agents] == list(
        (NEEDS > 2.9 + 1e-6).sum(axis=1)
    )
    with pytest.raises(covey.InputError, match="overlap"):
        covey.certify(covey.Fleet(uncertain()), plan, holdout={"kwh": NEEDS})


def test_a_folder_of_held_out_samples_gives_what_the_program_gives(program):
    result = covey.solve(DEPOT, out="plan")
    for name in result.fleet.agents:
        program.write(f"unseen/{name}.csv", "energy_kwh,efficiency\n99,1\n" + "1.5,1\n" * 900)
    expected = program.json("certify", DEPOT, "--plan=plan/plan.csv", "--holdout=unseen")
    assert covey.certify(DEPOT, result, holdout="unseen").to_dict() == expected


def test_samples_are_counted_before_there_are_any():
    fleet = covey.Fleet(uncertain(None))
    needed = math.log(1e-6 / math.e) / math.log(1 - 0.1 / AGENTS)
    assert covey.samples(fleet, epsilon=0.1).samples_per_agent == pytest.approx(needed, abs=1)
    assert fleet.certificate["epsilon"] is None
    with pytest.raises(covey.InputError, match="has uncertain rows but no samples"):
        covey.solve(fleet)


@pytest.mark.parametrize("protocol", [0, pickle.HIGHEST_PROTOCOL])
def test_pickles(protocol):
    def again(value):
        return pickle.loads(pickle.dumps(value, protocol))

    result = covey.solve(again(covey.Fleet(again(uncertain()))))
    for copied in (again(result), copy.deepcopy(result)):
        assert (copied.to_json(), copied.to_html()) == (result.to_json(), result.to_html())
        assert np.array_equal(again(copied.plan), result.plan)
        assert again(copied.certificate) == result.certificate
    counted = covey.samples(result.fleet)
    assert repr(again(counted)) == repr(counted)
    assert isinstance(again(covey.InputError("why")), covey.InputError)


def test_no_result_replaces_an_input(program, monkeypatch):
    result = covey.solve(DEPOT, out="earlier")
    with pytest.raises(covey.InputError, match="would replace this input"):
        covey.solve(DEPOT, start="earlier/multipliers.csv", out="earlier")
    monkeypatch.chdir("examples")
    with pytest.raises(covey.InputError, match="would replace this input"):
        covey.solve(result.fleet, log_messages="depot/limits.csv")


def test_errors_are_the_programs(program):
    program.edit(DEPOT, "energy_kwh", "energy_kw")
    with pytest.raises(covey.InputError) as error:
        covey.solve(DEPOT)
    assert f"covey: {error.value}\n" == program.refusal("solve", DEPOT)
    assert isinstance(error.value, ValueError)


def damaged(part, value):
    matrix = sparse.csr_array(OWN[0])
    getattr(matrix, part)[1] = value
    return {"rows": {"own": {"matrix": matrix, "max": 1}}}


def variable(**given):
    return {"variables": {"x": {"size": SIZE, "max": 3, **given}}}


def sampled(samples, rows="own"):
    return {"rhs": {rows: "kwh"}, "samples": samples}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"shars": {}}, "unknown keyword 'shars'. Did you mean 'shares'"),
        (variable(maximum=1), "variables.x: unknown key 'maximum'"),
        (variable(cost=np.ones(AGENTS)), r"`variables.x.cost` has the shape \(4,\).*\(agents, 1\)"),
        (variable(cost=np.ones((3, SIZE))), "is for 4 agents, but `variables.x.cost` is for 3"),
        (variable(cost=np.ones((0, SIZE))), "is for no agents"),
        (variable(cost=math.nan), r"variable 'x\[0\]' has an impossible bound or cost"),
        (variable(cost=np.ma.masked_all(SIZE)), "impossible bound or cost"),
        (variable(min=[0, None, 0, 0, 0]), r"variable 'x\[1\]' has an impossible bound"),
        (variable(cost="3"), "variables.x.cost: it holds values of type"),
        (variable(cost=np.ones(SIZE) * 1j), "complex128"),
        (variable(cost=[[1], [1, 2]]), "variables.x.cost"),
        (variable(cost=10**400), "Give a number"),
        (variable(integer=2), "Give True or False"),
        (variable(size=10**12), "a whole number from 1"),
        ({"variables": [1, 2]}, "`variables` is of type list. Give a dict"),
        ({"variables": {}}, "there are no variables"),
        ({"rows": {"own": {"matrix": OWN}}}, "neither a min nor a max"),
        ({"rows": {"own": {"max": 1}}}, "`rows.own.matrix` is missing"),
        ({"rows": {"own": {"matrix": OWN[..., 1:], "max": 1}}}, "a column for each variable"),
        ({"rows": {"own": {"matrix": OWN + np.inf, "max": 1}}}, "not below 1e15"),
        ({"rows": {"own": {"matrix": OWN, "max": math.nan}}}, "impossible bound"),
        ({"rows": {"own": {"matrix": sparse.eye(3), "max": 1}}}, "wrong shape"),
        (damaged("indices", 99), "holds the index 99"),
        (damaged("indptr", -1), "holds the index -1"),
        ({"shares": {"site": {"row": [0], "column": [0.5], "value": [1]}}}, "holds the index 0.5"),
        ({"shares": {"sight": SHARE}}, r"no limit 'sight\[0\]'.*Did you mean 'site\[0\]'"),
        ({"shares": {"site": SHARE[:, :2]}}, "has 2 rows, and more limits"),
        ({"shares": None}, "would bind nothing"),
        ({"names": ["a", "b", "a", "c"]}, "two agents are named 'a'"),
        ({"names": "abcd"}, "Give a list"),
        ({"sense": "maximise"}, "Did you mean 'maximize'"),
        ({"samples": {"kwh": NEEDS}}, "nothing is uncertain"),
        (sampled({"kwh": NEEDS}, "onw"), "rhs.onw: 'onw' is none of the agent's own rows"),
        (sampled({"kwh": NEEDS}, "site"), 'set datasets = "common"'),
        (sampled({"kw": NEEDS}), "has no column 'kwh', which rhs.own uses"),
        (sampled({"kwh": NEEDS[0]}), r"\(agents, samples\)"),
        (sampled({"kwh": NEEDS, "other": NEEDS[:, 1:]}), "Give all columns the same number"),
        (
            sampled({"kwh": NEEDS * np.nan}),
            "the samples of agent '0', row 1: column 'kwh' holds nan",
        ),
        (sampled([pd.DataFrame({"kwh": ["1", "2"]})] * 4), r"samples\[0\].kwh: it holds values"),
        (sampled([NEEDS] * 4), "has no named columns"),
        ({"rhs": {"own": ["kwh"]}}, "1 formulas for 2 rows"),
        ({"models": ["a.lp"] * 4}, "a model file has its own `variables`"),
    ],
)
def test_bad_agents_are_refused(change, message):
    with pytest.raises(covey.InputError, match=message):
        covey.solve(fleet_of(covey.Agents(**arguments(**change))))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: covey.solve(f, timelimit=1), "Did you mean 'time_limit'"),
        (lambda f: covey.solve(f, gap=math.nan), "`gap` is nan"),
        (lambda f: covey.solve(f, gap="1%"), "`gap` is '1%'. Give a number"),
        (lambda f: covey.solve(f, time_limit=-1), "`time_limit` is -1"),
        (lambda f: covey.solve(f, threads=1.5), "`threads` is 1.5"),
        (lambda f: covey.solve(f, method="centrl"), "Did you mean 'central'"),
        (lambda f: covey.solve(f, start=[1]), "one finite price for each limit"),
        (lambda f: covey.solve(f, method="primal", graph=[[0, 9]]), "unknown agent"),
        (lambda f: covey.solve(f, out="a\0b"), "Give a path"),
        (lambda f: covey.solve([f]), "Give a covey.Fleet or a file"),
        (lambda f: covey.solve("model.mps"), "model.mps: cannot be read"),
        (lambda f: covey.Fleet([]), "the fleet has no agents"),
        (lambda f: covey.Fleet([f]), "holds a Fleet"),
        (
            lambda f: f.replace(certificate={"epsilom": 1}),
            "^certificate.epsilom: unknown key.*'epsilon'",
        ),
        (lambda f: f.replace(certificate={"beta": 2}), "^certificate.beta: beta is 2"),
        (lambda f: f.replace(coupling={"site": {"max": [1, 2]}}), "2 values for 3 limits"),
        (
            lambda f: covey.solve(f.replace(coupling={"site": {"min": 2, "max": 1}})),
            "at most its max",
        ),
        (lambda f: covey.certify(f, COST[1:]), "the plan has 3 agents"),
        (lambda f: covey.certify(f, COST[:, 1:]), "has 5 variables and 4 values"),
        (lambda f: covey.certify(f, COST, holdout=[]), "samples for each agent"),
        (lambda f: covey.samples(rows=2, epsilon=0.1), "a count is missing"),
        (lambda f: covey.samples(f, rows=2), "a fleet has its own counts"),
    ],
)
def test_bad_calls_are_refused(call, message):
    with pytest.raises(covey.InputError, match=message):
        call(fleet_of(covey.Agents(**arguments())))


def test_a_plan_of_nan_is_not_certified():
    assert covey.certify(covey.Fleet(uncertain()), np.full((AGENTS, 2), np.nan)).status == "refused"


def test_misspelt_names_of_a_result_get_a_suggestion():
    result = covey.solve(fleet_of(covey.Agents(**arguments(names=["ann", "bob", "cy", "di"]))))
    with pytest.raises(AttributeError, match="Did you mean 'objective'"):
        _ = result.objectiv
    with pytest.raises(KeyError, match="Did you mean 'bob'"):
        result.plan["bobb"]
    with pytest.raises(IndexError):
        result.plan[4]
    assert np.array_equal(result.plan["di"], result.plan[-1])


def test_hasattr_says_whether_there_is_a_plan():
    agent = covey.Agent(variables={"x": {"max": 1}}, rows={"r": {"matrix": [1], "min": 2}})
    result = covey.solve(covey.Fleet(agent))
    assert not hasattr(result, "plan")
    with pytest.raises(covey.InputError, match="the status is infeasible"):
        _ = result.plan
