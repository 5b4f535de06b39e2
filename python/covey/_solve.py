"""The command `solve`."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any, NamedTuple, cast

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Path, Table
from ._calls import run, showing
from ._core import InputError
from ._fleet import Fleet, Groups, fleet_of
from ._modellers import LINEAR_GAP
from ._options import command
from ._results import SolveResult


class SolveProgress(NamedTuple):
    """Where `solve` stands."""

    rounds: int
    objective: float | None
    bound: float | None


@command
def solve(
    fleet: Fleet | Path | object,
    *,
    coupling: Groups | Table | None = None,
    start: SolveResult | ArrayLike | Path | None = None,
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
        start: Prices to start from: an earlier result, an array, or a multipliers.csv.
        graph: For a published method: "ring", "complete", "grid", or edges as an array or CSV file.
        log_messages: A file or a function for every message to and from the agents, as JSON.
        progress: True writes it to standard error. A function gets it up to ten times a second.

    Raises:
        InputError: For bad input. An infeasible fleet is a status.
        Interrupted: On Ctrl-C, with the best result so far.
    """
    options.update(start=start, graph=graph, log_messages=log_messages)
    began = time.monotonic()
    if coupling is not None:
        fleet = Fleet(cast(Any, fleet), coupling, threads=options.get("threads"))
    loaded = fleet_of(fleet, options.get("blocks"), threads=options.get("threads"))
    if isinstance(start, SolveResult):
        prices = dict(zip(start.fleet.limits, start.prices, strict=False))
        if loaded.limits and prices.keys().isdisjoint(loaded.limits):
            raise InputError("`start` has no price for these limits. Give a like fleet's result.")
        options["start"] = [prices.get(limit, 0.0) for limit in loaded.limits]
    sources = loaded._sources
    if sources and sources.is_linear_programme and options.get("gap") is None:
        options["gap"] = LINEAR_GAP
    options["spent"] = time.monotonic() - began

    def work(control: _core.Control) -> SolveResult:
        return SolveResult(_core.solve(loaded._core, options, control), loaded)

    with showing(progress, SolveProgress) as watch:
        result = run(work, watch, stops=True)
    if sources:
        sources.receive(result, options.get("threads") or 0)
    return result
