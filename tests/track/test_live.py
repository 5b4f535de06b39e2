"""`covey track` over JSON lines, with people played by the test."""

import json
import random
import subprocess
from contextlib import contextmanager

import pytest

from public_data import read_rows

PROBLEM = """agents = "agents.csv"
[parameters]
price = 0
[decision]
x = { start = 20, min = 16, max = 28 }
[aggregate]
load = "x"
[cost]
known = "price * load + stiff * (x - target)^2"
[user]
weight = 2
better = "higher"
"""
WISHES = [19, 22, 25]


@pytest.fixture
def problem(covey):
    covey.write("agents.csv", "stiff,target\n0,0\n0,0\n0,0\n")
    return covey.write("p.toml", PROBLEM)


@contextmanager
def session(covey, *arguments):
    """Yields a function that sends a line, or nothing, and returns the answer."""
    command = [covey.program, "track", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=covey.folder, text=True, **pipes) as process:

        def exchange(line=None):
            if line == "end":
                process.stdin.close()
            elif line is not None:
                print(
                    line if isinstance(line, str) else json.dumps(line),
                    file=process.stdin,
                    flush=True,
                )
            return json.loads(process.stdout.readline())

        yield exchange


def stars(agent, x):
    return max(1, min(5, round(5 - (x - WISHES[agent]) ** 2 / 3)))


def ends(state):
    return [decision[0] for decision in state["decisions"]]


def test_rare_late_shuffled_and_repeated_stars_find_each_wish(covey, problem):
    rng = random.Random(3)
    post = {}
    with session(covey, problem, "--out", "out") as exchange:
        state = exchange()
        for step in range(600):
            for question in state["questions"]:
                answer = {**question, "value": stars(question["agent"], question["decision"][0])}
                for _ in range(rng.choice([0, 0, 0, 1, 2])):
                    post.setdefault(step + rng.randrange(20), []).append(answer)
            state = exchange({"ratings": post.pop(step, [])})
            assert all(16 <= q["decision"][0] <= 28 for q in state["questions"])
        assert ends(state) == pytest.approx(WISHES, abs=0.5)
        assert exchange("end")["summary"]["steps"] == 600
    assert len(read_rows(covey.folder / "out/trajectory.csv")) == 3 * 601


def test_votes_on_past_decisions_need_no_questions(covey, problem):
    covey.edit(problem, 'better = "higher"', 'learner = "votes"\nqueries = 0')
    with session(covey, problem) as exchange:
        states = [exchange()]
        for step in range(200):
            past = max(0, step - 3)
            offsets = [x - wish for x, wish in zip(ends(states[past]), WISHES, strict=True)]
            votes = ["fine" if abs(d) < 1 else "less" if d > 0 else "more" for d in offsets]
            ratings = [{"agent": i, "step": past, "value": vote} for i, vote in enumerate(votes)]
            states.append(exchange({"ratings": ratings}))
        assert not any(state["questions"] for state in states)
        assert ends(states[-1]) == pytest.approx(WISHES, abs=1.1)


def test_a_history_or_a_prior_steers_before_any_rating(covey, problem):
    def settle():
        with session(covey, problem, "--steps=300") as exchange:
            state = exchange()
            for _ in range(300):
                state = exchange({})
            assert exchange()["summary"]["status"] == "completed"
            return ends(state)

    assert settle() == [20, 20, 20]
    log = [f"{i},{x},{9 - (x - WISHES[i]) ** 2}\n" for x in range(16, 29) for i in (0, 2)]
    covey.write("log.csv", "agent,x,rating\n1,20,\n" + "".join(log))
    covey.write(problem, PROBLEM + 'history = "log.csv"\n')
    assert settle() == pytest.approx([19, 20, 25], abs=0.2)  # Nothing passes to agent 1.
    covey.write(problem, PROBLEM + 'prior = "-(x - 23)^2"\n')
    assert settle() == pytest.approx([23, 23, 23], abs=1e-3)


def test_a_budget_limits_the_questions(covey, problem):
    covey.write(problem, PROBLEM + "every = 5\nbudget = 4\n")
    with session(covey, problem) as exchange:
        states = [exchange(), *(exchange({}) for _ in range(40))]
    asked = [q["step"] for state in states for q in state["questions"] if q["agent"] == 0]
    assert asked == [5, 10, 15, 20]


def test_parameters_change_between_steps(covey, problem):
    covey.write("agents.csv", "stiff,target\n1,20\n1,20\n1,20\n")
    with session(covey, problem) as exchange:
        exchange()
        exchange({"parameters": {"price": 2}, "agents": {"1": {"target": 26}}})
        states = [exchange({}) for _ in range(100)]
    assert ends(states[-1]) == pytest.approx([19, 25, 19], abs=1e-6)


def test_a_bad_rating_is_noted_and_the_rest_of_its_line_is_taken(covey, problem):
    good = {"agent": 0, "step": 0, "value": 3}
    with session(covey, problem) as exchange:
        exchange()
        for step, (bad, expected) in enumerate(
            [
                ({"agent": 3}, "no agent 3"),
                ({"step": 9}, "from 0 to 1"),
                ({"question": 7}, "no question 7"),
                ({"value": "great"}, "not a number"),
                ({"value": "more"}, "not a number"),
                ({"decision": [1, 2]}, "bad decision"),
                ({"felt": "warm"}, "not a number"),
            ]
        ):
            state = exchange({"ratings": [good, good | bad]})
            assert (state["step"], state["rejected"][0]["rating"]) == (step + 1, 1)
            assert expected in state["rejected"][0]["error"]
        assert exchange("end")["summary"]["ratings"] == 7


def test_a_bad_line_is_answered_and_changes_nothing(covey, problem):
    with session(covey, problem) as exchange:
        exchange()
        exchange({})
        for line, expected in [
            ("{ratings", "not JSON"),
            ("[" * 100_000, "too deep"),
            ({"rating": []}, "Did you mean 'ratings'?"),
            ({"parameters": {"price": []}}, "empty"),
            ({"parameters": {"price": 9, "prize": 1}}, "'prize'"),
            ({"agents": {"0": {"stiff": 1e308, "target": -1e308}}}, "undefined"),
        ]:
            assert expected in exchange(line)["error"]
        state = exchange({})
        assert (state["step"], ends(state)) == (2, [20, 20, 20])
        assert exchange("end")["summary"]["ratings"] == 0


def test_a_parameter_that_stiffens_the_cost_causes_no_wild_decision(covey, problem):
    covey.write("agents.csv", "stiff,target\n1,20\n")
    with session(covey, problem) as exchange:
        exchange()
        states = [exchange({"parameters": {"stiff": 1e4, "target": 23}})]
        states += [exchange({}) for _ in range(30)]
    assert max(ends(state)[0] for state in states) < 24
    assert ends(states[-1]) == pytest.approx([23])


def test_questions_range_wider_until_the_stars_differ(covey, problem):
    with session(covey, problem) as exchange:
        state = exchange()
        for _ in range(300):
            answers = [{**q, "value": stars(2, q["decision"][0] - 1)} for q in state["questions"]]
            state = exchange({"ratings": answers})
    assert ends(state) == pytest.approx([26] * 3, abs=1)


@pytest.mark.parametrize("word", ["warmer", "too cold", "2"])
def test_a_history_with_other_words_for_votes_is_told_the_right_ones(covey, problem, word):
    covey.edit(problem, 'better = "higher"', 'learner = "votes"\nhistory = "votes.csv"')
    covey.write("votes.csv", f"agent,x,vote\n0,23,Fine\n0,20,{word}\n")
    message = covey.refusal("track", problem)
    assert all(part in message for part in ("votes.csv:3", f"'{word}'", "more", "fine", "less"))
