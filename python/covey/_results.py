"""What the jobs return. Each key of a summary's JSON is an attribute."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any, Generic, NamedTuple, TypeVar

from . import _core
from ._arrays import Array, Path, by_decision, decisions_of
from ._calls import run
from ._core import InputError
from ._fleet import Fleet, Plan

Summary = TypeVar("Summary", bound="_core.Summary")
Plain = TypeVar("Plain", bound="_core.PlainSummary")


class _Absent(InputError, AttributeError):
    """For a part that this result lacks, such as a plan. `hasattr` is then False."""


def _missing(owner: object, name: str) -> AttributeError:
    names = [known for known in dir(owner) if not known.startswith("_")]
    return AttributeError(f"there is no {name!r} here. {_core.suggest(name, names)}")


def _wrapped(value: Any) -> Any:
    if isinstance(value, list):
        return [_wrapped(item) for item in value]
    if isinstance(value, dict):
        return Certificate(value) if "paper_epsilon" in value else Record(value)
    return value


class Record(Mapping[str, Any]):
    """A part of a summary. Its keys are also its attributes."""

    def __init__(self, items: dict[str, Any]) -> None:
        self._items = items
        self._seen: dict[str, Any] = {}

    def __getitem__(self, key: str) -> Any:
        if key not in self._seen:
            self._seen[key] = _wrapped(self._items[key])
        return self._seen[key]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._items:
            raise _missing(self, name)
        return self[name]

    def __dir__(self) -> list[str]:
        return [*self._items, *super().__dir__()]

    def __iter__(self) -> Iterator[str]:
        return iter(self._items)

    def __len__(self) -> int:
        return len(self._items)

    def __repr__(self) -> str:
        return repr(self._items)


class Certificate(Record):
    """With confidence 1 - `beta`, a fresh draw breaks some row with probability at most `epsilon`.

    That holds under the `assumptions`. `epsilon` is 1 if the samples promise nothing, or
    if the promise is `withheld`. `share` bounds the mean of the agents' own risks.
    """

    epsilon: float
    beta: float
    useful: bool
    bound: str
    datasets: str
    tolerance: float
    paper_epsilon: float
    requested_epsilon: float | None
    target_epsilon: float
    more_samples: int
    assumptions: list[str]
    warnings: list[str]
    agents: list[Record]
    share: float
    requested_share: float | None
    at_once: int | None
    one_scale: bool
    withheld: str | None
    site: Record | None
    reserves: list[Record]
    levels: list[Record]
    understood: list[str]

    def __repr__(self) -> str:
        return (
            f"<covey.Certificate: epsilon={self.epsilon}, beta={self.beta}, bound={self.bound!r}>"
        )


class Result(Generic[Summary]):
    """Prints as the command line's summary."""

    def __init__(self, summary: Summary) -> None:
        self._summary = summary

    @property
    def usable(self) -> bool:
        """Whether the command line would exit with 0."""
        return self._summary.usable()

    def to_json(self) -> str:
        """The text of summary.json."""
        return self._summary.json()

    def to_dict(self) -> dict[str, Any]:
        """The same as a dict."""
        return dict(json.loads(self.to_json()))

    @cached_property
    def _record(self) -> Record:
        return Record(self.to_dict())

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if hasattr(type(self), name):
            return object.__getattribute__(self, name)  # It raised, and knows best why.
        if name not in self._record:
            raise _missing(self, name)
        return self._record[name]

    def __dir__(self) -> list[str]:
        return [*self._record, *super().__dir__()]

    def __repr__(self) -> str:
        return self._summary.text().rstrip()


class SolveResult(Result[_core.SolveSummary]):
    """What `solve` found.

    `status` is "optimal", "feasible", "uncertified", "infeasible" or "no_plan". The first three
    come with a plan, which has been rechecked against every row, limit and sample.
    """

    status: str
    stopped_by: str
    message: str
    objective: float | None
    bound: float | None
    gap: float | None
    rounds: int
    pooled: bool
    phases: list[str]
    pricers: Record
    split: Record | None
    seconds: float
    certificate: Certificate

    def __init__(self, summary: _core.SolveSummary, fleet: Fleet) -> None:
        super().__init__(summary)
        self.fleet = fleet

    @cached_property
    def plan(self) -> Plan:
        """Raises InputError, with the reason, if there is none."""
        values = self._summary.plan()
        if not len(values) and self.objective is None:
            raise _Absent(f"there is no plan: the status is {self.status}. {self.message}")
        return Plan(self.fleet, values)

    @property
    def use(self) -> Array:
        """Of each of `fleet.limits`. Empty without a plan."""
        return self._summary.use()

    @property
    def prices(self) -> Array:
        """What one more unit of each limit's use costs the fleet.

        Empty from the central method, unless the fleet is a linear programme.
        """
        return self._summary.prices()

    @cached_property
    def duals(self) -> dict[str, float] | None:
        """What one more unit on the right side of each row adds to the objective, by its name.

        For a single model that is a linear programme and was solved to optimality; else None.
        """
        names = _core.rows_of_model(self.fleet._core)
        duals = run(lambda _: _core.duals_of(self.fleet._core, self._summary, 0)) if names else None
        if not duals:
            return None
        shared = len(names) - len(duals[1])  # Any further limits tie a linking variable's copies.
        return dict(zip(names, [*duals[0][:shared].tolist(), *duals[1].tolist()], strict=True))

    @property
    def relaxation(self) -> Array:
        """If the limits are infeasible: a rise of each max, or fall of each min, that would do."""
        return self._summary.relaxation()

    @property
    def history(self) -> dict[str, Array]:
        """The columns round, objective and bound, for each round that moved one of them."""
        return dict(
            zip(
                ("round", "objective", "bound"),
                self._summary.history().reshape(-1, 3).T,
                strict=True,
            )
        )

    def to_html(self) -> str:
        """The text of report.html."""
        return self._summary.html(self.fleet._core)

    def write(self, folder: Path) -> None:
        """Writes what `--out` does: the plan, the prices, the summary and the report."""
        run(lambda _: self._summary.write(folder, self.fleet._core))


class PlainResult(Result[Plain]):
    def __init__(self, summary: Plain, inputs: list[bytes]) -> None:
        super().__init__(summary)
        self._inputs = inputs

    def to_html(self) -> str:
        """The text of report.html."""
        return self._summary.html()

    def write(self, folder: Path) -> None:
        """Writes what `--out` does."""
        self._summary.write(folder, self._inputs)

    def _also_read(self, file: Path) -> None:
        self._inputs.append(os.fsencode(os.path.realpath(file)))


class CertifyResult(PlainResult["_core.CertifySummary"]):
    """What `certify` found. `status` is "certified", "uncertified" or "refused"."""

    status: str
    message: str
    objective: float | None
    backtest: list[Record]
    certificate: Certificate | None


class SamplesResult(PlainResult["_core.SamplesSummary"]):
    """What `samples` found. `epsilon` is for the samples at hand, or else the target."""

    bound: str
    samples_per_agent: int
    samples_total: int
    epsilon: float | None
    share: float | None
    at_once: int | None
    target_epsilon: float | None
    target_share: float | None
    more_samples: int | None
    withheld: str | None
    understood: list[str]
    beta: float
    datasets: str
    condition_39: float | None
    condition_40: float | None
    comparison: list[Record]
    agents: list[Record]


class LearnedCurve(NamedTuple):
    """A person's dissatisfaction along the component on which it depends most, as learned."""

    agent: int
    component: str
    ratings: int
    decision: float
    at: Array
    learned: Array
    truth: Array  # Empty for a real person.


class TrackResult(Result[_core.TrackSummary]):
    """A tracking run. `status` is "completed", "interrupted", "uncertified" or "diverged"."""

    status: str
    message: str
    agents: int
    steps: int
    resumed_at: int | None
    learner: str
    method: str
    residual: float | None
    settled: bool | None
    worst_excess: float | None
    optimum: str
    alpha: float
    delta: float
    drift: float
    back_offs: int
    queries: int
    ratings: int
    seconds_per_step: float
    regret: float | None
    average_regret: float | None
    relative_error: float | None
    regret_bound: Record
    certificate: Certificate | None

    def __init__(
        self, summary: _core.TrackSummary, trail: _core.Trail, problem: _core.Problem
    ) -> None:
        super().__init__(summary)
        self._trail = trail
        self._problem = problem

    def _check_has_decisions(self) -> None:
        if self.status == "diverged":
            raise _Absent(f"the run diverged, and has no decisions. {self.message}")

    @cached_property
    def decisions(self) -> dict[str, Array]:
        """Each decision at the last step: (agents,) or (agents, size). NaN for kinds without it."""
        self._check_has_decisions()
        return decisions_of(self._problem.layout(), self._summary.decisions())

    @cached_property
    def trajectory(self) -> dict[str, Array]:
        """The same with a first axis for the steps, from the start at step 0."""
        self._check_has_decisions()
        if not self._trail.whole:
            raise _Absent("the trajectory was not kept. Run with `trajectory=True`.")
        layout = self._problem.layout()
        kinds = zip(self._trail.decisions(), layout, strict=True)
        return by_decision(
            layout, [kind.reshape(self.steps + 1, -1, agents) for kind, (agents, _) in kinds]
        )

    @property
    def errors(self) -> dict[str, Array]:
        """The columns relative_error and regret, for each step from 0 whose optimum was found."""
        return {"relative_error": self._trail.relative_error(), "regret": self._trail.regret()}

    @property
    def learned(self) -> list[LearnedCurve]:
        """What was learned of each of the first 200 people."""
        return [LearnedCurve(*curve) for curve in self._summary.curves()]

    def to_html(self) -> str:
        """The text of report.html."""
        return self._summary.html(self._problem, self._trail)

    def write(self, folder: Path) -> None:
        """Writes what `--out` does; without a trajectory, only the summary and a short report."""
        run(lambda _: self._summary.write(folder, self._problem, self._trail))
