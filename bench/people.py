"""Live tracking of people who give exact ratings, stars or votes."""

from __future__ import annotations

import tomllib
from statistics import mean

import numpy as np

import covey
from learners import PROBLEM, USERS
from timing import Tools, row, table

SEEDS = range(711, 716)  # Nothing was tuned to these.


def paper_regret(user: str, seed: int, settings: str) -> float:
    """A step, over steps 400 to 700. A simulated user only gives ratings, so this is live's."""
    text = PROBLEM.format(method="default", unit=1, user=USERS[user], settings=settings)
    problem = covey.TrackingProblem(**tomllib.loads(text))
    return float(
        np.mean(covey.track(problem, seed=seed, threads=1, regret=True).errors["regret"][400:])
    )


def second_month(scale: str, seed: int, people: int = 60) -> tuple[float, float]:
    """The regret of three answers a day on the setting in force, and of the best fixed one."""
    rng = np.random.default_rng(seed)
    wish, tolerance = rng.uniform(21, 27, people), rng.uniform(1, 7, people)
    stars = scale == "stars"
    user = {"weight": 8, "better": "higher"} if stars else {"weight": 1, "learner": "votes"}
    firmness = 16 / tolerance**2 if stars else np.ones(people)
    price = 0.3
    best = np.minimum(wish + price / firmness, 30)

    def regret(x: np.ndarray) -> float:
        return float(
            np.mean(firmness * ((x - wish) ** 2 - (best - wish) ** 2) / 2 - price * (x - best))
        )

    problem = covey.TrackingProblem(
        agents=people,
        decision={"x": {"start": 24, "min": 18, "max": 30}},
        cost=f"{price} * (30 - x)",
        user=user | {"queries": 0},
    )
    tracker = covey.Tracker(problem, threads=1)
    regrets = []
    for step in range(3 * 60):
        x = tracker.decisions["x"]
        offset, noise = (x - wish) / tolerance, rng.logistic(size=people)
        felt = offset + 0.4 * noise
        votes = -np.sign(felt) * (abs(felt) > 1)
        values = np.clip(np.round(5 - offset**2 + 0.3 * noise), 1, 5) if stars else votes
        tracker.advance({"agent": np.arange(people), "step": step, "value": values})
        regrets.append(regret(x))
    return mean(regrets[90:]), min(regret(np.full(people, x)) for x in np.linspace(18, 30, 241))


def people(_: Tools) -> None:
    """Regret a step, as live runs have it."""
    table("Ratings a step", *USERS)
    for name, settings in {
        "true gradients": 'learner = "exact"',
        "1": "queries = 1",
        "1, noise 100": "queries = 1\nnoise = 100",
    }.items():
        row(name, *(mean(paper_regret(user, seed, settings) for seed in SEEDS) for user in USERS))
    table("Scale", "Regret", "A fixed set-point's", "Ratio")
    for scale in ("votes", "stars"):
        own, fixed = np.mean([second_month(scale, seed) for seed in SEEDS], axis=0)
        row(scale, own, fixed, own / fixed)
