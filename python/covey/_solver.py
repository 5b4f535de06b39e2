"""A solver that lasts."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Path, Table, as_floats
from ._calls import keywords
from ._core import InputError
from ._fleet import Agents, Costs, Fleet, Groups, cores_of, fleet_of
from ._options import command
from ._results import SolveResult
from ._solve import PlanLike, SolveProgress, solve_fleet

FIELDS = {"variables": ("cost", "min", "max"), "rows": ("rhs", "min", "max")}


class Solver:
    """Solves a fleet again and again as it changes, each time from the last result.

    Agents, variables and limits are known again by their names. The plan, the bound and the
    certificate are always those of `fleet` as it is now.

    Args:
        fleet: As for `solve`: a `Fleet`, a file, or a modelling tool's model.
        blocks: For a single model, its .dec file. By default the blocks are found.
    """

    @keywords
    def __init__(self, fleet: Fleet | Path | object, *, blocks: Path | None = None) -> None:
        self._blocks = blocks
        self._fleet = self._solved = fleet_of(fleet, blocks)
        self._memory = _core.Memory()
        # A run that Ctrl-C has left behind may still be using the memory.
        self._lock = threading.Lock()

    @property
    def fleet(self) -> Fleet:
        """What the next `solve` will plan."""
        return self._fleet

    @command
    def solve(
        self,
        *,
        start: SolveResult | ArrayLike | Path | None = None,
        start_plan: PlanLike | None = None,
        graph: Path | ArrayLike | None = None,
        log_messages: Path | Callable[[str], object] | None = None,
        progress: bool | Callable[[SolveProgress], object] = False,
        **options: Any,
    ) -> SolveResult:
        """As `covey.solve`. If nothing has changed and the last result will do, that is returned.

        Args:
            start: Prices, or a result, to start from in place of the last ones.
            start_plan: A plan to start from in place of the last one.
            graph: For a published method, as for `covey.solve`.
            log_messages: A file or a function for every message, as JSON.
            progress: True writes it to standard error, and a function gets it.
        """
        options.update(start=start, start_plan=start_plan, graph=graph, log_messages=log_messages)
        fleet = fleet_of(self._fleet, options.get("blocks"))

        def carry_out(control: _core.Control) -> _core.SolveSummary:
            with self._lock:
                if self._solved is not fleet:
                    self._memory.note_change(self._solved._core, fleet._core)
                    self._solved = fleet
                return _core.solve(fleet._core, {**options, "memory": self._memory}, control)

        return solve_fleet(fleet, options, time.monotonic(), progress, carry_out)

    @keywords
    def update(
        self,
        fleet: Fleet | Path | object = None,
        *,
        variables: Groups | None = None,
        rows: Groups | None = None,
        agents: Iterable[int | str] | None = None,
        coupling: Groups | Table | None = None,
        certificate: Mapping[str, Any] | None = None,
        costs: Costs | None = None,
        remove: Iterable[int | str] | None = None,
        add: Agents | Iterable[Agents] | None = None,
    ) -> None:
        """Changes the fleet, in the order of the arguments. If it raises, nothing has changed.

        Args:
            fleet: A whole new fleet, file or model, in which anything may differ. After changing
                a modelling tool's model, give it again here.
            variables: `{name: dict(cost=, min=, max=)}`, for a variable or a group. Values
                broadcast as in `Agents`, and what is left out stays.
            rows: `{name: dict(rhs=)}` or `dict(min=, max=)`, likewise. `rhs` is a row's one
                finite side, or both sides of an equation.
            agents: The names or positions of those to whom `variables` and `rows` apply. The
                default is all.
            coupling: New sides of limits, as for `Fleet.replace`.
            certificate: New settings, likewise.
            costs: New costs of the limits' use, likewise.
            remove: The names or positions of agents that leave.
            add: `Agents`, or a list of those and of `Agent`. They come last.
        """
        new = self._fleet
        if fleet is not None:
            new = fleet if isinstance(fleet, Fleet) else fleet_of(fleet, self._blocks)
        edits = variables, rows, remove, add
        if agents is not None and variables is None and rows is None:
            raise InputError("`agents` says whom `variables` and `rows` concern. Give those too.")
        if any(change is not None for change in (*edits, coupling, certificate, costs)):
            if new._sources and any(edit is not None for edit in edits):
                raise InputError(
                    "this fleet comes from a modelling tool. Change it there, and give it to "
                    "`update` again."
                )
            old, new = new, new.replace(coupling=coupling, certificate=certificate, costs=costs)
            chosen = range(len(old)) if agents is None else _positions(old, agents)
            _set(new, "variables", variables, chosen)
            _set(new, "rows", rows, chosen)
            _change_members(new, None if remove is None else _positions(old, remove), add)
            _core.check_fleet(new._core)
        self._fleet = new

    @keywords
    def shift(self, steps: int = 1, *, axis: int = -1) -> None:
        """Says that the horizon has moved on: `buy[t + steps]` of the last run is now `buy[t]`.

        This moves the last plan and prices. The fleet's own numbers change only by `update`.

        Args:
            steps: How many slots have passed.
            axis: The number in a name that counts time: -1 for the last, -2 for the one before.
        """
        with self._lock:
            self._memory.shift(steps, axis)

    def __repr__(self) -> str:
        return f"<covey.Solver of {self._fleet!r}>"


def _positions(fleet: Fleet, agents: Iterable[int | str]) -> list[int]:
    try:
        listed = [agents] if isinstance(agents, str | int | np.integer) else list(agents)
        if any(isinstance(agent, bool | np.bool_) for agent in listed):
            raise TypeError("True and False name no agents. Give `numpy.flatnonzero(mask)`.")
        return [fleet._position(agent) for agent in listed]
    except (LookupError, TypeError) as error:
        raise InputError(f"{error.args[0]}") from None


def _set(fleet: Fleet, kind: str, groups: Groups | None, chosen: Iterable[int]) -> None:
    if groups is None:
        return
    if not isinstance(groups, Mapping) or not all(isinstance(g, Mapping) for g in groups.values()):
        raise InputError(f"`{kind}` is not a dict of dicts. Give {{name: dict(min=, max=)}}.")
    positions = list(chosen)
    ranks = np.full(len(fleet), -1)
    ranks[positions] = np.arange(len(positions))
    for name, fields in groups.items():
        found = fleet._core.find(name, kind == "rows").reshape(-1, 3).astype(np.intp)
        found = found[ranks[found[:, 0]] >= 0]
        if not len(found):
            known = fleet._core.names(positions[0], kind == "rows") if positions else []
            hint = _core.suggest(name, dict.fromkeys(own.partition("[")[0] for own in known))
            raise InputError(f"{kind}: none of these agents has {name!r}. {hint}")
        for field, given in fields.items():
            if field not in FIELDS[kind]:
                raise InputError(
                    f"{kind}: unknown key {field!r}. {_core.suggest(field, FIELDS[kind])}"
                )
            shape = len(positions), max(int(found[:, 1].max()) + 1, 1)
            values = _broadcast(given, shape, f"{kind}[{name!r}][{field!r}]")
            owners, members, places = (_originals(fleet, found) if field == "cost" else found).T
            change = {"rows": kind == "rows", "field": field, "places": places}
            change["values"] = values[ranks[owners], members.clip(0)]
            _core.set_numbers(fleet._core, change)


def _originals(fleet: Fleet, found: Any) -> Any:
    """Without the blocks' copies of a single model's linking variables, which cost nothing."""
    blocks = _core.blocks_of(fleet._core)
    own = found[:, 0] == blocks
    return found[own | ~np.isin(found[:, 1], found[own, 1])] if blocks else found


def _broadcast(given: object, shape: tuple[int, int], place: str) -> Any:
    try:
        values = as_floats(given)
    except (TypeError, ValueError) as error:
        raise InputError(f"{place}: {error}") from None
    try:
        return np.broadcast_to(values[:, None] if shape[1] == 1 == values.ndim else values, shape)
    except ValueError:
        raise InputError(
            f"{place} has the shape {values.shape}. Give one number, or the shape ({shape[1]},), "
            f"({shape[0]}, 1) or {shape}."
        ) from None


def _change_members(fleet: Fleet, remove: list[int] | None, add: Any) -> None:
    if (remove or add is not None) and _core.blocks_of(fleet._core):
        raise InputError("these agents are one model's blocks. Give `update` the changed model.")
    if remove:
        _core.remove_agents(fleet._core, remove)
    if add is not None:
        listed = list(add) if isinstance(add, Iterable) else [add]
        if any(getattr(item, "_translation", None) for item in listed):
            raise InputError("add: for a modelling tool's model, give `update` a new Fleet.")
        _core.add_agents(fleet._core, cores_of(listed, "add"))
