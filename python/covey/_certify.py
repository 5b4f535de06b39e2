"""The commands `certify` and `samples`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

from numpy.typing import ArrayLike

from . import _core
from ._arrays import Path, Table, is_path
from ._calls import run
from ._core import InputError
from ._fleet import Fleet, fleet_of
from ._options import command
from ._results import CertifyResult, SamplesResult
from ._solve import PlanLike, plan_for


@command
def certify(
    fleet: Fleet | Path,
    plan: PlanLike | None = None,
    *,
    holdout: Mapping[str, ArrayLike] | Sequence[Table] | Path | None = None,
    **options: Any,
) -> CertifyResult:
    """Rechecks a plan from any solver, and certifies its risk.

    Args:
        fleet: A `Fleet` or a fleet file.
        plan: A result or its plan; an array for each agent; `{agent: {variable: value}}`; or a
            table or CSV file with the columns agent, variable and value. None for a `backtest`.
        holdout: Samples that played no part in the plan, to judge it on: as the `samples` of
            `Agents`, for the whole fleet, or a folder with NAME.csv or NAME.parquet for each agent.
    """
    loaded = fleet_of(fleet, need_samples=holdout is None, threads=options.get("threads"))
    options.update(plan=plan_for(plan, loaded), holdout=holdout)
    summary = run(lambda control: _core.certify(loaded._core, options, control))
    result = CertifyResult(summary, loaded._core.files())
    if is_path(plan):
        result._also_read(plan)
    return result


@command
def samples(
    fleet: Fleet | Path | None = None,
    *,
    combinations: float | None = None,
    **options: Any,
) -> SamplesResult:
    """How many samples a risk needs, or what risk some samples support.

    Args:
        fleet: A `Fleet` or a fleet file, whose agents need no samples yet. Or give the counts.
        combinations: Of an agent's integers' values, such as 2**1000 (default: 1).
    """
    inputs = []
    if fleet is not None:
        loaded = fleet_of(fleet, need_samples=False, threads=options.get("threads"))
        options["fleet"] = loaded._core
        inputs = loaded._core.files()
    if combinations is not None:
        options["log_combinations"] = _logarithm(combinations)
    return SamplesResult(run(lambda control: _core.samples(options, control)), inputs)


def _logarithm(combinations: float) -> float:
    try:
        return math.log(combinations)
    except (TypeError, ValueError):
        raise InputError(
            f"`combinations` is {combinations!r}. Give a count such as 32 or 2**1000."
        ) from None
