"""Thermostats that learn from people who rate late, and not always."""

from __future__ import annotations

from collections import deque
from typing import Any

import numpy as np

import covey

WISHES = np.linspace(21, 25, 12)  # Known only to the people.


def stars(questions: covey.Questions, rng: np.random.Generator) -> Any:
    """Stands in for an app. A third of the questions get no answer."""
    distance = questions.decision["setpoint"] - WISHES[questions.agent]
    answers = 5 - 0.25 * distance**2 + rng.normal(0, 0.1, len(questions))
    return np.where(rng.random(len(questions)) < 1 / 3, np.nan, answers)


def main() -> None:
    problem = covey.TrackingProblem(
        steps=400,
        agents=len(WISHES),
        parameters={"price": 0.1},
        decision={"setpoint": {"start": 20, "min": 18, "max": 28}},
        aggregate={"load": "(30 - setpoint) / 3"},
        cost="price * load^2",
        user={"weight": 4, "better": "higher"},
    )
    tracker = covey.Tracker(problem)
    rng = np.random.default_rng(0)
    on_their_way: deque[dict[str, Any]] = deque()
    while tracker.running:
        questions = tracker.questions
        on_their_way.append(questions.rate(stars(questions, rng)))
        arrived = on_their_way.popleft() if len(on_their_way) > 5 else None
        tracker.advance(arrived, parameters={"price": 0.1 if tracker.step < 200 else 0.2})
    print(tracker.result(), end="\n\n")
    print("above their wishes by", (tracker.decisions["setpoint"] - WISHES).round(2).tolist())


if __name__ == "__main__":
    main()
