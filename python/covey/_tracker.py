"""Tracking step by step, for a whole fleet or for one agent."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Generic, Literal, NamedTuple, Self, TypeVar, get_args

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arrays import Array, Layout, Path, Table, as_floats, by_decision, decisions_of
from ._calls import keywords, run, running
from ._core import InputError, Problem
from ._frames import columns, is_missing
from ._functions import calling
from ._results import TrackResult
from ._tracking import TrackingProblem, problem_of

RATING = ("agent", "step", "question", "value", "felt")
Core = TypeVar("Core", bound="_core.Live")
Verdict = Literal["accepted", "stale", "damaged", "version", "foreign", "stranger"]


@dataclass(frozen=True, eq=False, repr=False)
class Questions:
    """One step's questions, "how would you rate this?", as columns with a row for each.

    Iterating gives each as a dict, which becomes a rating once it has a "value".
    """

    step: int
    agent: NDArray[np.intp]
    question: NDArray[np.intp]  # Its number among the agent's questions of this step.
    decision: dict[str, Array]  # Each is (questions,) or (questions, size).
    aggregate: Array  # (questions, components). It is hypothetical, unless the user fixes it.

    @classmethod
    def _of(cls, step: int, layout: Layout, parts: tuple[Array, Array, Array, Array]) -> Questions:
        agent, question, decisions, aggregates = parts
        widths = [sum(sizes.values()) for _, sizes in layout]
        ends = np.searchsorted(agent, np.cumsum([agents for agents, _ in layout]))
        kinds = np.split(decisions.reshape(-1, max(widths)), ends[:-1])
        return cls(
            step,
            agent.astype(np.intp),
            question.astype(np.intp),
            by_decision(layout, [kind.T for kind in kinds]),
            aggregates.reshape(len(agent), len(aggregates) // max(len(agent), 1)),
        )

    def rate(self, values: ArrayLike) -> dict[str, Any]:
        """Ratings from one answer for each question. NaN or None is silence."""
        return {"agent": self.agent, "step": self.step, "question": self.question, "value": values}

    def __len__(self) -> int:
        return len(self.agent)

    def __iter__(self) -> Iterator[dict[str, Any]]:
        for k in range(len(self)):
            yield {
                "agent": int(self.agent[k]),
                "step": self.step,
                "question": int(self.question[k]),
                "decision": {name: values[k] for name, values in self.decision.items()},
                "aggregate": self.aggregate[k],
            }

    def __repr__(self) -> str:
        return f"<covey.Questions: {len(self):,} of step {self.step}>"


def _numbers(values: object, place: str) -> Array:
    try:
        if not isinstance(values, np.ndarray) or values.dtype.kind not in "biuf":
            cells = np.asarray(values, dtype=object)
            values = np.frompyfunc(lambda cell: np.nan if is_missing(cell) else cell, 1, 1)(cells)
        return as_floats(values)
    except (TypeError, ValueError) as error:
        raise InputError(f"{place}: {error}") from None


class Stepper(Generic[Core]):
    """What a Tracker and a Device have in common. Threads may share one; they take turns."""

    _core: Core

    def _start(
        self,
        make: Callable[[Problem, dict[str, Any]], Core],
        problem: TrackingProblem | Path,
        options: dict[str, Any],
    ) -> None:
        self.problem = loaded = problem_of(problem)
        self._options = options
        self._layout = loaded._core.layout()
        self._width = max(sum(sizes.values()) for _, sizes in self._layout)
        self._lock = threading.Lock()
        self._process = os.getpid()
        self._control = _core.Control()
        self._core = run(lambda _: make(loaded._core, options))

    @contextmanager
    def _turn(self, usable: bool = True) -> Iterator[Core]:
        name = type(self).__name__
        if os.getpid() != self._process:
            if self._lock.locked() or self._options.get("threads", 1) != 1:
                raise RuntimeError(f"this {name}'s threads ended at the fork. Pickle it instead.")
            self._process = os.getpid()
        # A function that the step calls would wait for that very step.
        if calling.depth and self._lock.locked():
            raise RuntimeError(f"this {name} is in the middle of a step. Use it between steps.")
        calling.depth += 1
        try:
            with self._lock, running(self._control):
                if usable and self._core.closed():
                    raise RuntimeError(f"this {name} is closed.")
                if usable and self._core.broken():
                    raise RuntimeError(f"an error left this {name} within a step. Make a new one.")
                yield self._core
        finally:
            calling.depth -= 1

    @property
    def step(self) -> int:
        """How many steps it has taken."""
        with self._turn() as core:
            return core.step()

    @property
    def running(self) -> bool:
        """Whether it can advance: it has neither reached its steps nor diverged."""
        with self._turn() as core:
            return core.running()

    @property
    def questions(self) -> Questions:
        """What to ask people at this step."""
        with self._turn() as core:
            return Questions._of(core.step(), self._layout, core.questions(self._width))

    @keywords
    def advance(
        self,
        ratings: Table | Iterable[Table] | None = None,
        *,
        parameters: Mapping[str, ArrayLike] | None = None,
        agents: Mapping[Any, Any] | Table | None = None,
    ) -> None:
        """Takes in what has been learned since the last step, and moves to the next.

        If the input is bad, it raises InputError and nothing changes. If one of the problem's own
        functions raises, the step is left half done and this object cannot be used again.

        Args:
            ratings: A dict or table with agent, step, question and value, or a list of those.
                Without a question, that step's decision itself was rated. They may be late by
                1,000 steps, out of order or missing. A vote is "more", "fine", "less", 1, 0 or -1.
                A column felt gives what the person felt, or decision what was really in force.
            parameters: New values for the problem's `parameters`, or for a column of all agents.
            agents: New values for the agents' columns: `{agent: {column: value}}`, or
                `{column: array}` or a data frame with a row for each agent.
        """
        if ratings is None or isinstance(ratings, list | tuple | Iterator):
            tables = list(ratings or ())
        else:
            tables = [ratings]
        rows = [self._rating_rows(table) for table in tables]
        values = [*self._values(parameters, None), *self._own_values(agents)]
        with self._turn() as core:
            core.advance(np.concatenate(rows) if rows else np.empty(0), self._width, values)

    def _kind_of(self, agents: ArrayLike) -> Any:
        ends = np.cumsum([count for count, _ in self._layout])
        return np.searchsorted(ends[:-1], np.asarray(agents), side="right")

    def _rating_rows(self, ratings: Table) -> Array:
        table = columns(ratings, "ratings")
        for key in table.keys() - {*RATING, "decision", "aggregate"}:
            raise InputError(f"unknown key {key!r} in a rating. {_core.suggest(key, RATING)}")
        if "value" not in table:
            raise InputError("a rating has no value. Give one, or None for silence.")
        given = table["value"]
        words: Any = False
        if not (isinstance(given, np.ndarray) and given.dtype.kind in "biuf"):
            cells = np.array(given, dtype=object)
            words = np.zeros(cells.shape, bool)
            for at, cell in np.ndenumerate(cells):
                if isinstance(cell, str) and (vote := _core.parse_vote(cell)) is not None:
                    cells[at], words[at] = vote, True
            table["value"] = cells
        parts = [_numbers(table.get(key), f"a rating's {key}") for key in RATING]
        if len({part.shape for part in parts} - {()}) > 1 or any(part.ndim > 1 for part in parts):
            shapes = ", ".join(
                f"{key} {part.shape}" for key, part in zip(RATING, parts, strict=True)
            )
            raise InputError(f"ratings have the shapes {shapes}. Give one value for each rating.")
        if (
            np.any(words)
            and (words & ~np.array(self.problem._core.votes())[self._kind_of(parts[0])]).any()
        ):
            raise InputError("only a voter's rating may be more, fine or less. Give a number.")
        rows = np.column_stack(np.broadcast_arrays(*parts))
        decisions = np.full((len(rows), self._width), np.nan)
        if table.get("question") is None and (given := table.get("decision")) is not None:
            own = self._layout[np.ravel(self._kind_of(rows[:1, 0]))[0]][1] if len(rows) else {}
            try:
                named = [given[name] for name in own] if isinstance(given, Mapping) else [given]
                flat = np.hstack([as_floats(part).reshape(len(rows), -1) for part in named])
                decisions[:, : flat.shape[1]] = flat
            except (KeyError, TypeError, ValueError):
                raise InputError("a rating has a bad decision. Give all its components.") from None
        return np.hstack([rows, decisions])

    @staticmethod
    def _values(named: object, agent: object) -> Iterator[tuple[str, object, float]]:
        for name, value in columns({} if named is None else named, "parameters").items():
            parts = _numbers(value, name)
            if parts.size == 0 or parts.ndim > 1:
                raise InputError(f"{name} has the shape {parts.shape}. Give a number or a vector.")
            for k, part in enumerate(parts.flat):
                yield f"{name}[{k}]" if parts.size > 1 else name, agent, part

    def _own_values(self, agents: Table | None) -> Iterator[tuple[str, object, float]]:
        if isinstance(agents, Mapping) and all(isinstance(own, Mapping) for own in agents.values()):
            for agent, own in agents.items():
                yield from self._values(own, agent)
            return
        for name, column in columns({} if agents is None else agents, "agents").items():
            values = _numbers(column, name)
            if values.ndim not in (1, 2) or len(values) != len(self.problem):
                raise InputError(f"{name} has the shape {values.shape}. Give a row for each agent.")
            for k, part in enumerate(np.atleast_2d(values.T).tolist()):
                member = f"{name}[{k}]" if values.ndim == 2 else name
                yield from ((member, agent, value) for agent, value in enumerate(part))

    def result(self) -> TrackResult:
        """The run so far. It has no regret."""
        with self._turn() as core:
            return TrackResult(core.summary(), core.trail(), self.problem._core)

    def save(self) -> bytes:
        """All its state, the ratings included, to go on from with `saved`."""
        with self._turn() as core:
            return core.save()

    def _state(self) -> str:
        try:
            return f"at step {self.step}"
        except RuntimeError:
            return "out of use"

    def __reduce__(self) -> tuple[Any, ...]:
        dropped = ("checkpoint", "checkpoint_every", "log_messages", "trajectory")
        options = {key: value for key, value in self._options.items() if key not in dropped}
        return functools.partial(type(self), **options | {"saved": self.save()}), (self.problem,)


def _own(arguments: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in arguments.items() if key not in ("self", "problem")}


class Tracker(Stepper[_core.Tracker]):
    """Runs a problem one step at a time, for real people and parameters that change.

        while tracker.running:
            apply(tracker.decisions)
            questions = tracker.questions
            tracker.advance(questions.rate(ask(questions)), parameters={"price": price_now()})

    Args:
        problem: A `TrackingProblem` or a tracking file.
        steps: In place of the problem's. With neither, and no series, it has no end.
        seed: In place of the problem's.
        trajectory: Whether to keep every step for `result`.
        saved: What `save` gave, for the same problem and seed.
        checkpoint: A file in which it saves itself, and from which it goes on if that exists.
        checkpoint_every: Seconds between saves. The default is every step.
        log_messages: A function that gets every message between agents, as JSON.
        threads: The default is all. The result does not depend on it.
    """

    @keywords
    def __init__(
        self,
        problem: TrackingProblem | Path,
        *,
        steps: int | None = None,
        seed: int | None = None,
        trajectory: bool = False,
        saved: bytes | None = None,
        checkpoint: Path | None = None,
        checkpoint_every: float | None = None,
        log_messages: Callable[[str], object] | None = None,
        threads: int | None = None,
    ) -> None:
        self._start(_core.Tracker.make, problem, _own(locals()))

    @property
    def decisions(self) -> dict[str, Array]:
        """Each decision now: (agents,) or (agents, size). NaN for agents without it, or absent."""
        with self._turn() as core:
            return decisions_of(self._layout, core.decisions())

    def close(self) -> None:
        """Brings the checkpoint up to date, and frees it for another run. `with` does this too."""
        with self._turn(usable=False) as core:
            if self._options["checkpoint"] is not None and not (core.closed() or core.broken()):
                core.summary()
            core.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<covey.Tracker: {len(self.problem):,} agents, {self._state()}>"


class Receipt(NamedTuple):
    """What became of a message. The sender and round are -1 if they could not be read."""

    verdict: Verdict
    sender: int
    round: int


class Device(Stepper[_core.Device]):
    """One agent on its own machine. It takes and gives bytes, so any transport will do.

    Messages may be lost, repeated, late or out of order. Each step:

        for to, message in device.outgoing():
            send(to, message)
        for message in arrived():
            device.receive(message)
        device.advance()

    Args:
        problem: A `TrackingProblem` or a tracking file: the fleet's, or one with just this agent.
        agent: Its number. It uses only this agent's row, set and history.
        agents: The fleet's size, if the problem has just this agent.
        fleet: A name. Devices accept messages from those with the same one; without a name, from
            those with the same formulas, settings and seed.
        steps: In place of the problem's. With neither, and no series, it has no end.
        seed: In place of the problem's.
        saved: What `save` gave, for the same problem and arguments.
        log_messages: A function that gets every message, as JSON.
    """

    @keywords
    def __init__(
        self,
        problem: TrackingProblem | Path,
        agent: int,
        *,
        agents: int | None = None,
        fleet: str | None = None,
        steps: int | None = None,
        seed: int | None = None,
        saved: bytes | None = None,
        log_messages: Callable[[str], object] | None = None,
    ) -> None:
        self._start(_core.Device.make, problem, _own(locals()))
        self.agent = agent
        # A round that calls no Python is too short to be worth giving up the interpreter's lock.
        self._plain = not self.problem._functions and log_messages is None

    def advance(
        self,
        ratings: Table | Iterable[Table] | None = None,
        *,
        parameters: Mapping[str, ArrayLike] | None = None,
        agents: Mapping[Any, Any] | Table | None = None,
    ) -> None:
        """Takes one round, as `Tracker.advance` takes a step. A step has the problem's `rounds`."""
        quiet = ratings is None and parameters is None and agents is None
        if quiet and self._plain and self._lock.acquire(False):  # Not by keyword, which is slower.
            try:
                if self._core.advance_quickly():
                    return
            finally:
                self._lock.release()
        super().advance(ratings, parameters=parameters, agents=agents)

    def outgoing(self) -> list[tuple[int, bytes]]:
        """Each neighbour's number and message. They may be sent more than once."""
        with self._turn() as core:
            return core.outgoing()

    def receive(self, message: bytes | bytearray | memoryview) -> Receipt:
        """Takes any bytes. Only an accepted message changes anything."""
        with self._turn() as core:
            verdict, sender, sent = core.receive(message)
        return Receipt(get_args(Verdict)[verdict], sender, sent)

    @property
    def decision(self) -> dict[str, Any]:
        """Each of its decisions now: a number, or an array for a vector."""
        layout = [(1, self._layout[self._kind_of(self.agent)][1])]
        with self._turn() as core:
            return {name: own[0] for name, own in decisions_of(layout, [core.decision()]).items()}

    @property
    def aggregate(self) -> Array:
        """Its estimate of the fleet's aggregates, component by component."""
        with self._turn() as core:
            return core.aggregate()

    @property
    def neighbours(self) -> list[int]:
        """The agents to which it has a link."""
        with self._turn() as core:
            return core.neighbours()

    def connect(self, agent: int) -> None:
        """Adds a link, which is used once both ends have it."""
        with self._turn() as core:
            core.connect(agent)

    def disconnect(self, agent: int) -> None:
        """Removes a link. That is not needed for a neighbour that falls silent."""
        with self._turn() as core:
            core.disconnect(agent)

    def __repr__(self) -> str:
        return f"<covey.Device: agent {self.agent}, {self._state()}>"
