"""Charges vehicles cheaply and under a low peak, and lets each driver down only rarely."""

from __future__ import annotations

import datetime
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import Array, Path, Table, is_path
from ._calls import run, showing
from ._options import command
from ._results import Plain, PlainResult, Record

__all__ = ["BacktestProgress", "BacktestResult", "PlanResult", "backtest", "plan"]

Made = TypeVar("Made", bound="PlanResult | BacktestResult")


_TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d(:\d\d)?([+-]\d\d:\d\d)?")


def _with_times(value: Any, key: str = "") -> Any:
    """Times become datetimes, with the site's offset if that is known. A name stays text."""
    if isinstance(value, dict):
        return {name: _with_times(part, name) for name, part in value.items()}
    if isinstance(value, list):
        return [_with_times(part, key) for part in value]
    is_time = isinstance(value, str) and key != "user" and _TIME.fullmatch(value)
    return datetime.datetime.fromisoformat(value) if is_time else value


class _TimedResult(PlainResult[Plain]):
    @cached_property
    def _record(self) -> Record:
        return Record(_with_times(self.to_dict()))


class PlanResult(_TimedResult["_core.PlanSummary"]):
    """A charging plan. `status` is "planned", "queued" or "shortfall".

    `cars` has a record for each car, with its status and deadline, as for `pandas.DataFrame`.
    """

    status: str
    start: datetime.datetime
    held_back: int
    cost: float
    peak_kw: float
    cars: list[Record]
    certificate: Record

    @cached_property
    def schedule(self) -> Array:
        """The kWh that each car takes in each quarter hour from `start`: (cars, slots)."""
        return self._summary.schedule().reshape(len(self.cars), len(self.load["time"]))

    @cached_property
    def load(self) -> dict[str, NDArray[Any]]:
        """The columns time, load_kw and price, for each slot. A price not yet known is NaN."""
        columns = _with_times(self._summary.load())
        return {name: np.asarray(values) for name, values in columns.items()}


class BacktestResult(_TimedResult["_core.BacktestSummary"]):
    """A replay of the history, beside simpler policies."""

    status: str
    stays: int
    short: int
    bill: float
    monthly_peaks_kw: float
    monthly_peaks_on_arrival_kw: float
    cost: float
    cost_on_arrival: float
    peak_kw: float
    saving: float | None
    policies: Record
    certificate: Record

    @cached_property
    def replay(self) -> dict[str, NDArray[Any]]:
        """Columns with a row for each stay. `short` ones got less than their `at_once_kwh`."""
        names = "user arrival departure energy_kwh status deadline short delivered_kwh at_once_kwh"
        names += " cost"
        rows = self._summary.replay()
        columns = {name: [row[k] for row in rows] for k, name in enumerate(names.split())}
        return {name: np.array(values) for name, values in _with_times(columns).items()}


class BacktestProgress(NamedTuple):
    """Where `backtest` stands."""

    done: int
    stays: int


def _run(
    options: dict[str, Any],
    result: Callable[[Any, list[bytes]], Made],
    job: Callable[[dict[str, Any], _core.Control], object],
    watch: Callable[[_core.Control], None] | None = None,
) -> Made:
    for key in ("now", "at"):
        if isinstance(options.get(key), datetime.date | datetime.time | np.datetime64):
            options[key] = str(options[key])
    made = run(lambda control: result(job(options, control), []), watch)
    for key in ("history", "prices", "cars"):
        if is_path(options.get(key)):
            made._also_read(options[key])
    return made


@command
def plan(
    history: Table | Path,
    prices: Table | Path | None = None,
    *,
    cars: Table | Path | None = None,
    now: str | datetime.datetime | None = None,
    previous: PlanResult | Path | None = None,
    at: str | datetime.time | None = None,
    **options: Any,
) -> PlanResult:
    """Schedules the cars that are plugged in. Each table is a data frame, a dict or a CSV file.

    Args:
        history: Past stays: user, arrival, departure and energy_kwh.
        prices: time, and price per MWh.
        cars: user, and perhaps arrival, energy_kwh, power_kw, departure and due. The
            default is the history's unfinished stays.
        now: When to plan from. The default is the latest arrival.
        previous: An earlier plan or its folder, whose accounts go on. The default is one in `out`.
        at: Plan once a day at this time, such as "23:00". The default is every quarter hour.
    """
    options.update(history=history, prices=prices, cars=cars, now=now, at=at)
    if isinstance(previous, PlanResult):
        options["earlier"] = previous._summary
    else:
        options["previous"] = previous
    return _run(options, PlanResult, _core.plan)


@command
def backtest(
    history: Table | Path,
    prices: Table | Path,
    *,
    at: str | datetime.time | None = None,
    progress: bool | Callable[[BacktestProgress], object] = False,
    **options: Any,
) -> BacktestResult:
    """Replays the history in time order, planning each stay from what was known by then.

    Args:
        history: As for `plan`, and so are `prices` and `at`.
        progress: As for `covey.solve`.
    """
    options.update(history=history, prices=prices, at=at)
    with showing(progress, BacktestProgress) as watch:
        return _run(options, BacktestResult, _core.backtest, watch)
