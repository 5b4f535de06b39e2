"""The jobs on fleets: solve, certify and samples."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Path, Table, is_path
from ._calls import keywords, run, showing
from ._core import InputError
from ._fleet import Fleet, Plan
from ._results import CertifyResult, SamplesResult, SolveResult
from ._settings import Scratch, scratch


class SolveProgress(NamedTuple):
    """Where `solve` stands."""

    rounds: int
    objective: float | None
    bound: float | None

    def __str__(self) -> str:
        plan, bound = ("none" if value is None else f"{value:.8g}" for value in self[1:])
        return f"round {self.rounds}, plan {plan}, bound {bound}"


def _fleet(fleet: Fleet | Path, blocks: Path | None = None, **reading: Any) -> Fleet:
    if is_path(fleet):
        return Fleet.read(fleet, blocks, **reading)
    if not isinstance(fleet, Fleet):
        raise InputError(
            f"`fleet` is of type {type(fleet).__name__}. Give a covey.Fleet or a file."
        )
    if blocks is not None:
        raise InputError("a Fleet has its agents already. Drop `blocks`.")
    return fleet


@keywords
def solve(
    fleet: Fleet | Path,
    *,
    blocks: Path | None = None,
    method: str | None = None,
    gap: float | None = None,
    absolute_gap: float | None = None,
    time_limit: float | None = None,
    start: SolveResult | ArrayLike | Path | None = None,
    rounds: int | None = None,
    step: float | None = None,
    graph: Path | ArrayLike | None = None,
    log_messages: Path | Callable[[str], object] | None = None,
    threads: int | None = None,
    out: Path | None = None,
    progress: bool | Callable[[SolveProgress], object] = False,
) -> SolveResult:
    """Plans a fleet under its shared limits, proves a gap, and certifies the plan's risk.

    Args:
        fleet: A `Fleet`, a fleet file, or an MPS or LP file.
        blocks: The .dec file of that MPS or LP file.
        method: "default", "central", or the published "tightening", "tightening-graph", "primal".
        gap: Stop at |objective - bound| / max(|objective|, 1e-9) <= gap. The default is 0.001.
        absolute_gap: Or at |objective - bound| <= absolute_gap.
        time_limit: In seconds, reading included.
        start: Prices to start from: an earlier result, an array, or a multipliers.csv.
        rounds: Of a published method.
        step: A factor on a published method's steps.
        graph: For a published method: "ring", "complete", "grid", or edges as an array or CSV file.
        log_messages: A file or a function for every message to and from the agents, as JSON.
        threads: The default is all. The result does not depend on it.
        out: A folder for the result files, which is checked before the run.
        progress: True writes it to standard error. A function gets it up to ten times a second.

    Raises:
        InputError: For bad input. An infeasible fleet is a status.
        Interrupted: On Ctrl-C, with the best result so far.
    """
    options = dict(locals())
    began = time.monotonic()
    loaded = _fleet(fleet, blocks, threads=threads)
    if isinstance(start, SolveResult):
        prices = dict(zip(start.fleet.limits, start.prices, strict=False))
        if loaded.limits and prices.keys().isdisjoint(loaded.limits):
            raise InputError("`start` has no price for these limits. Give a like fleet's result.")
        options["start"] = [prices.get(limit, 0.0) for limit in loaded.limits]
    options["spent"] = time.monotonic() - began

    def work(control: _core.Control) -> SolveResult:
        return SolveResult(_core.solve(loaded._core, options, control), loaded)

    with showing(progress, SolveProgress) as watch:
        return run(work, watch, stops=True)


def _plan(plan: Any, fleet: Fleet, files: Scratch) -> Any:
    """Arrays in the fleet's order, or a file for the reader that matches names."""
    if isinstance(plan, SolveResult):
        plan = plan.plan
    if isinstance(plan, Plan):
        same = plan.fleet is fleet or plan.fleet._core.has_same_names(fleet._core)
        return plan if same else files.table("plan", plan.table())
    if isinstance(plan, Mapping) and all(isinstance(own, Mapping) for own in plan.values()):
        cells = [(agent, *item) for agent, own in plan.items() for item in own.items()]
        table = np.array(cells, dtype=object).reshape(-1, 3).T
        plan = dict(zip(("agent", "variable", "value"), table, strict=True))
    if isinstance(plan, Mapping) or hasattr(plan, "columns"):
        return files.table("plan", plan)
    return plan


@keywords
def certify(
    fleet: Fleet | Path,
    plan: SolveResult | Plan | Mapping[Any, Mapping[str, float]] | ArrayLike | Table | Path,
    *,
    holdout: Mapping[str, ArrayLike] | Sequence[Table] | Path | None = None,
    local_only: bool = False,
    threads: int | None = None,
    out: Path | None = None,
) -> CertifyResult:
    """Rechecks a plan from any solver, and certifies its risk.

    Args:
        fleet: A `Fleet` or a fleet file.
        plan: A result or its plan; an array for each agent; `{agent: {variable: value}}`; or a
            table or CSV file with the columns agent, variable and value.
        holdout: Samples that played no part in the plan, to judge it on: as the `samples` of
            `Agents`, for the whole fleet, or a folder with NAME.csv or NAME.parquet for each agent.
        local_only: Does not check the shared limits.
        threads: The default is all.
        out: A folder for the summary and the report.
    """
    options = dict(locals())
    loaded = _fleet(fleet, need_samples=holdout is None, threads=threads)
    with scratch() as files:
        options["plan"] = _plan(plan, loaded, files)
        summary = run(lambda _: _core.certify(loaded._core, options))
    result = CertifyResult(summary, loaded._core.files())
    if is_path(plan):
        result._also_read(plan)
    if out is not None:
        result.write(out)
    return result


@keywords
def samples(
    fleet: Fleet | Path | None = None,
    *,
    continuous: int | None = None,
    rows: int | None = None,
    combinations: float | None = None,
    agents: int | None = None,
    samples: int | None = None,
    epsilon: float | None = None,
    beta: float | None = None,
    bound: str | None = None,
    datasets: str | None = None,
    threads: int | None = None,
    out: Path | None = None,
) -> SamplesResult:
    """How many samples a risk needs, or what risk some samples support.

    Args:
        fleet: A `Fleet` or a fleet file, whose agents need no samples yet. Or give the counts:
        continuous: An agent's continuous variables.
        rows: Its uncertain rows that hold one. For the bound "rhs", its uncertain right sides.
        combinations: Of its integers' values, such as 2**1000. The default is 1.
        agents: How many like agents there are. The default is 1.
        samples: How many each has. Give this or `epsilon`.
        epsilon: The fleet's risk. It and the next three replace a fleet's own settings.
        beta: 1 - confidence. The default is 1e-6.
        bound: "auto", "paper", "ghost", "finite", "rhs", "posterior" or "holdout".
        datasets: "private", "common", "independent" or "stacked".
        threads: The default is all.
        out: A folder for the summary and the report.
    """
    options = dict(locals())
    named = {"epsilon": epsilon, "beta": beta, "bound": bound, "datasets": datasets}
    changes = {key: value for key, value in named.items() if value is not None}
    if fleet is None:
        options["log_combinations"] = None if combinations is None else _logarithm(combinations)
        with scratch() as files:
            options["settings"] = files.settings({"certificate": changes})
            result = SamplesResult(run(lambda _: _core.count_from_counts(options)), [])
    else:
        if any(count is not None for count in (continuous, rows, combinations, agents, samples)):
            raise InputError("a fleet has its own counts. Give either, not both.")
        loaded = _fleet(fleet, need_samples=False, threads=threads)
        if changes and loaded is fleet:
            loaded = loaded.replace(certificate=changes)
        elif changes:
            loaded._change(None, changes)
        summary = run(lambda _: _core.count_for_fleet(loaded._core, options))
        result = SamplesResult(summary, loaded._core.files())
    if out is not None:
        result.write(out)
    return result


def _logarithm(combinations: float) -> float:
    try:
        return math.log(combinations)
    except (TypeError, ValueError):
        raise InputError(
            f"`combinations` is {combinations!r}. Give a count such as 32 or 2**1000."
        ) from None
