"""The paper's experiment with other users, units and learners."""

from __future__ import annotations

from dataclasses import dataclass
from statistics import mean

from public_data import read_rows
from timing import Tools

# Each is a function of d, the offset of the decision and aggregate from the user's centres.
USERS = {
    "quadratic": "0.5 * sum(d^2)",
    "smooth": "900 * (sqrt(1 + sum(d^2) / 900) - 1) + 450 * sum(log(1 + exp(d / 15)))",
    "quartic": "0.3 * sum(d^2) + sum(d^4) / 8000 + 0.2 * d[0] * d[3]",
    "saturating": "sum(2000 * log(1 + (d / 70)^2) + 0.1 * d^2) + 30 * sin(d[1] / 25)",
}

PROBLEM = """steps = 700
method = "{method}"
agents = 10
regret = true
[random]
p_centre = {{ min = 0, max = 100, size = 2 }}
x_centre = {{ min = 0, max = 100, size = 2 }}
s_centre = {{ min = 0, max = 100, size = 2 }}
x0 = {{ min = 0, max = 100, size = 2 }}
l0 = {{ min = 2.1, max = 3.1 }}
[define]
unit = {unit}
circle = "[cos(t / 100), sin(t / 100)]"
l = "l0 + 0.01 * (-1)^(agent + 1) * sin(t / 200) * sin((t + 1) / 200) / sin(1 / 200)"
d = "[x / unit - x_centre - circle, sigma / unit - s_centre - circle]"
[decision]
x = {{ size = 2, start = "unit * x0", min = 0, max = "unit * 100" }}
[aggregate]
sigma = "l * x"
[cost]
known = "0.5 * sum((x - unit * (p_centre + circle))^2) + 0.2 * sum((x - sigma)^2)"
[network]
graph = "erdos-renyi"
[user]
simulated = "unit^2 * ({user})"
{settings}
"""


@dataclass
class Result:
    """Over steps 400 to 700, in the paper's units."""

    error: float
    regret: float
    seconds_per_step: float


def experiment(
    tools: Tools, user: str, seed: int, settings: str = "", unit: float = 1, method: str = "default"
) -> Result:
    problem, out = tools.folder / "paper.toml", tools.folder / "out"
    problem.write_text(
        PROBLEM.format(method=method, unit=unit, user=USERS[user], settings=settings)
    )
    slow = method == "ann-pat" and not settings
    summary = tools.covey(
        "track", problem, "--seed", seed, "--out", out, threads=2 if slow else 1
    ).summary
    steps = read_rows(out / "errors.csv")[400:]
    return Result(
        mean(float(step["relative_error"]) for step in steps),
        mean(float(step["regret"]) for step in steps) / unit**2,
        summary["seconds_per_step"],
    )
