"""Tracking problems, and running one to its end."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from . import _core
from ._arrays import Array, Path, decisions_of, is_path, length
from ._calls import run, showing
from ._core import InputError
from ._fleet import cores_of
from ._frames import columns
from ._functions import Adapter
from ._options import command
from ._results import TrackResult


def _section(settings: dict[str, Any], key: str) -> dict[str, Any]:
    """A copy to change, in place of the caller's dict. The reader refuses anything else."""
    if not isinstance(settings.get(key), Mapping):
        return {}
    section = settings[key] = dict(settings[key])
    return section


class _Builder:
    """Takes what a file cannot hold out of the settings, and puts it in once they are read."""

    def __init__(self) -> None:
        self._later: list[Callable[[_core.Problem], None]] = []
        self.functions: list[tuple[int, bool, Adapter]] = []

    def build(self, settings: dict[str, Any]) -> _core.Problem:
        if (
            not is_path(settings.get("series"))
            and (series := settings.pop("series", None)) is not None
        ):
            self._later.append(lambda problem: problem.set_series(series))
        network = _section(settings, "network")
        if not is_path(network.get("graph")) and (graph := network.pop("graph", None)) is not None:
            self._later.append(lambda problem: problem.set_graph(graph))
        kinds = settings.get("kinds")
        if kinds is None:
            self._take_kind(settings, 0, "")
        elif isinstance(kinds, list | tuple) and all(isinstance(kind, Mapping) for kind in kinds):
            settings["kinds"] = [dict(kind) for kind in kinds]
            for index, kind in enumerate(settings["kinds"]):
                self._take_kind(kind, index, f"kinds[{index}].")
        else:
            raise InputError("`kinds` is no list of dicts. Give a dict for each kind of agent.")
        problem = run(lambda _: _core.Problem.make(settings))
        for change in self._later:
            change(problem)
        return problem

    def _take_kind(self, kind: dict[str, Any], index: int, prefix: str) -> None:
        agents = kind.get("agents")
        if not is_path(agents) and hasattr(agents, "__len__"):
            place = prefix + "agents"
            try:
                kind["agents"] = length(columns(agents, place))
            except TypeError:
                raise InputError(
                    f"{place}: a column is no array. Give it one value an agent."
                ) from None
            self._later.append(lambda problem: problem.set_agents(index, agents, place))

        if not isinstance(kind.get("set"), Mapping | None):
            given = kind.pop("set")
            cores = cores_of(given, prefix + "set")
            self._later.append(lambda problem: problem.set_sets(index, cores))

        if isinstance(kind.get("cost"), str) or callable(kind.get("cost")):
            kind["cost"] = {"known": kind["cost"]}
        user = _section(kind, "user")
        for section, key, name in (
            (_section(kind, "cost"), "known", "cost.known"),
            (user, "simulated", "user.simulated"),
        ):
            if callable(section.get(key)):
                self.functions.append(
                    (index, section is user, Adapter(section[key], prefix + name))
                )
                section[key] = "0"
        if (history := user.get("history")) is not None and not is_path(history):
            user["history"] = _core.Frame(history, prefix + "user.history")


class TrackingProblem:
    """Agents whose costs drift and depend on a fleet average. It never changes once made.

    The keywords are the keys of a tracking file, with a dict for each of its tables:

        TrackingProblem(
            steps=300, agents={"wish": wishes}, series=prices,
            decision={"x": dict(start=20, min=18, max=28)}, aggregate={"load": "30 - x"},
            cost="price * load^2", user=dict(simulated="(x - wish)^2"), network=dict(graph="grid"))

    Beyond what a file can hold:

    - `agents`, `series` and a user's `history` may be data frames or dicts of columns. A column of
      shape (rows, size) is a vector.
    - A network's `graph` may be an array of edges, and `set` may be `Agents`.
    - `cost` may stand for `cost=dict(known=...)`.
    - The known cost and a `simulated` user may be functions. Their parameters without defaults are
      names, as in a formula, and get arrays of shape (points,) or (points, size); `t` is an int.
      They return an array (points,), or that and a dict of its derivatives by the parameters that
      depend on decisions. Without those, covey takes differences. They are called from other
      threads, several times a step, and must give the same answer for the same point.
    """

    def __init__(self, **settings: Any) -> None:
        builder = _Builder()
        self._core = builder.build(settings)
        self._functions = builder.functions
        self._attach()

    @classmethod
    def read(cls, file: Path) -> TrackingProblem:
        """Reads a tracking file."""
        problem = cls.__new__(cls)
        problem._core = run(lambda _: _core.Problem.read(file))
        problem._functions = []
        return problem

    def _attach(self) -> None:
        for kind, simulated, adapter in self._functions:
            self._core.set_function(kind, simulated, adapter)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._attach()

    def __copy__(self) -> TrackingProblem:
        return self

    @property
    def is_live(self) -> bool:
        """Whether ratings or parameters come from outside, so that it needs a `Tracker`."""
        return self._core.is_live()

    def __len__(self) -> int:
        return sum(agents for agents, _ in self._core.layout())

    def __repr__(self) -> str:
        names = dict.fromkeys(name for _, sizes in self._core.layout() for name in sizes)
        steps = f", for {self._core.steps():,} steps" if self._core.steps() else ""
        return f"<covey.TrackingProblem: {len(self):,} agents decide {', '.join(names)}{steps}>"


def problem_of(problem: TrackingProblem | Path) -> TrackingProblem:
    if is_path(problem):
        return TrackingProblem.read(problem)
    if not isinstance(problem, TrackingProblem):
        raise InputError(
            f"`problem` is of type {type(problem).__name__}. Give a TrackingProblem or a file."
        )
    return problem


class Step(NamedTuple):
    """The fleet after a step. Step 0 is the start."""

    step: int
    decisions: dict[str, Array]
    relative_error: float | None
    regret: float | None


class TrackProgress(NamedTuple):
    """Where `track` stands."""

    step: int
    steps: int


@command
def track(
    problem: TrackingProblem | Path,
    *,
    trajectory: bool | None = None,
    on_step: Callable[[Step], object] | None = None,
    log_messages: Path | Callable[[str], object] | None = None,
    progress: bool | Callable[[TrackProgress], object] = False,
    **options: Any,
) -> TrackResult:
    """Follows the moving optimum of a problem whose users are all simulated.

    Args:
        problem: A `TrackingProblem` or a tracking file.
        trajectory: Whether the result keeps every step. By default it does up to 2**24 numbers.
        on_step: Gets each `Step`, on another thread. If it raises, the run ends with that error.
        log_messages: A file or a function for every message between agents, as JSON.
        progress: True writes it to standard error. A function gets it up to ten times a second.

    Raises:
        InputError: For bad input. A run that diverges is a status.
        Interrupted: On Ctrl-C, with the result up to the last finished step.
    """
    options.update(trajectory=trajectory, log_messages=log_messages)
    loaded = problem_of(problem)
    layout = loaded._core.layout()
    if callable(on_step):
        options["on_step"] = lambda step, kinds, *figures: on_step(
            Step(step, decisions_of(layout, kinds), *figures)
        )
    elif on_step is not None:
        raise InputError(f"`on_step` is of type {type(on_step).__name__}. Give a function.")

    def work(control: _core.Control) -> TrackResult:
        return TrackResult(*_core.track(loaded._core, options, control), loaded._core)

    with showing(progress, TrackProgress) as watch:
        return run(work, watch, stops=True)
