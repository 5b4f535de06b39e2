"""The command `solve`."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, cast

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Path, Table
from ._calls import run, showing
from ._core import InputError
from ._fleet import Fleet, Groups, Plan, fleet_of
from ._modellers import LINEAR_GAP
from ._options import command
from ._results import SolveResult

PlanLike = SolveResult | Plan | Mapping[Any, Mapping[str, float]] | ArrayLike | Table | Path


class SolveProgress(NamedTuple):
    """Where `solve` stands."""

    rounds: int
    objective: float | None
    bound: float | None


def plan_for(plan: Any, fleet: Fleet) -> Any:
    """Arrays in the fleet's order, or a table for the reader that matches names."""
    if isinstance(plan, SolveResult):
        plan = plan.plan
    if isinstance(plan, Plan):
        same = plan.fleet is fleet or plan.fleet._core.has_same_names(fleet._core)
        return plan if same else _core.Frame(plan.table(), "plan")
    if isinstance(plan, Mapping) and all(isinstance(own, Mapping) for own in plan.values()):
        cells = [(agent, *item) for agent, own in plan.items() for item in own.items()]
        table = np.array(cells, dtype=object).reshape(-1, 3).T
        plan = dict(zip(("agent", "variable", "value"), table, strict=True))
    if isinstance(plan, Mapping) or hasattr(plan, "columns"):
        return _core.Frame(plan, "plan")
    return plan


@command
def solve(
    fleet: Fleet | Path | object,
    *,
    coupling: Groups | Table | None = None,
    start: SolveResult | ArrayLike | Path | None = None,
    start_plan: PlanLike | None = None,
    graph: Path | ArrayLike | None = None,
    log_messages: Path | Callable[[str], object] | None = None,
    progress: bool | Callable[[SolveProgress], object] = False,
    **options: Any,
) -> SolveResult:
    """Plans a fleet under its shared limits, proves a gap, and certifies the plan's risk.

    Args:
        fleet: A `Fleet`, a fleet file, or an MPS or LP file. Or a Pyomo, linopy or PuLP model or
            a PyPSA network, which receives its values and duals.
        coupling: Makes a `Fleet` of a list of agents or models, with these limits.
        start: Prices to start from: an array or a multipliers.csv. Or an earlier result, whose
            plan is taken too if it has the same agents and variables.
        start_plan: A plan to start from, in any form that `certify` takes. It need not be feasible.
        graph: For a published method: "ring", "complete", "grid", or edges as an array or CSV file.
        log_messages: A file or a function for every message to and from the agents, as JSON.
        progress: True writes it to standard error. A function gets it up to ten times a second.

    Raises:
        InputError: For bad input. An infeasible fleet is a status.
        Interrupted: On Ctrl-C, with the best result so far.
    """
    options.update(start=start, start_plan=start_plan, graph=graph, log_messages=log_messages)
    began = time.monotonic()
    if coupling is not None:
        fleet = Fleet(cast(Any, fleet), coupling, threads=options.get("threads"))
    loaded = fleet_of(fleet, options.get("blocks"), threads=options.get("threads"))
    return solve_fleet(
        loaded,
        options,
        began,
        progress,
        lambda control: _core.solve(loaded._core, options, control),
    )


def solve_fleet(
    fleet: Fleet,
    options: dict[str, Any],
    began: float,
    progress: bool | Callable[[SolveProgress], object],
    carry_out: Callable[[_core.Control], _core.SolveSummary],
) -> SolveResult:
    """Completes the options in place, runs, and hands the result to the fleet's models."""
    if isinstance(start := options["start"], SolveResult):
        prices = dict(zip(start.fleet.limits, start.prices, strict=False))
        if fleet.limits and prices.keys().isdisjoint(fleet.limits):
            raise InputError("`start` has no price for these limits. Give a like fleet's result.")
        options["start"] = [prices.get(limit, 0.0) for limit in fleet.limits]
        if (
            options["start_plan"] is None
            and options.get("method") in (None, "default")
            and start.objective is not None
            and start.fleet._core.has_same_names(fleet._core)
        ):
            options["start_plan"] = start.plan
    options["start_plan"] = plan_for(options["start_plan"], fleet)
    sources = fleet._sources
    if sources and sources.is_linear_programme and options.get("gap") is None:
        options["gap"] = LINEAR_GAP
    options["spent"] = time.monotonic() - began
    with showing(progress, SolveProgress) as watch:
        result = run(lambda control: SolveResult(carry_out(control), fleet), watch, stops=True)
    if sources:
        sources.receive(result, options.get("threads") or 0)
    return result
