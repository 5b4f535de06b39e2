"""Agents, fleets and plans."""

from __future__ import annotations

import glob
import operator
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _core
from ._arrays import Array, Path, Table, is_path
from ._calls import keywords, run
from ._core import InputError
from ._frames import columns, is_missing
from ._modellers import (
    PrivateModels,
    Sources,
    SplitModel,
    named_shares,
    translate_agent,
    translator_of,
)
from ._translation import Translation

Groups = Mapping[str, Mapping[str, Any]]
Formulas = Mapping[str, str | Sequence[str]]
Costs = Mapping[str, Any] | Sequence[Mapping[str, Any]]


class Agents:
    """Like agents, from arrays that they share or that have a first axis for the agents.

    The arrays are copied. Values broadcast as in NumPy: for a group of size n, give one number,
    or the shape (n,), (agents, 1) or (agents, n). If n is 1, (agents,) will do.

    Args:
        variables: `{name: dict(size=, cost=0, min=0, max=inf, integer=False)}`. Without `size`,
            the arrays' last axis gives it. The members of a group are `name[0]`, `name[1]`, ...
            With `square=`, each also costs that times its square.
        rows: Each agent's own constraints, `{name: dict(matrix=, min=, max=)}`. A matrix has a
            column for each variable, in their order. It is dense or from `scipy.sparse`, with the
            shape (variables,), (rows, variables) or (agents, rows, variables); or a list of
            sparse matrices; or `dict(row=, column=, value=)`, with values (agents, entries).
        shares: `{name: matrix}`: each agent's use of the fleet's limits of that name.
        quadratic: A matrix Q, with a row and a column for each variable, for the cost x'Qx.
        constant: Of the objective.
        sense: "minimize", the default, or "maximize".
        models: LP or MPS files in place of all the above: a list, or a pattern such as "vans/*.lp".
            They are read when a `Fleet` is made. A row named after a limit is the share of it.
        rhs: `{rows: formula}` makes the rows' one finite side a formula of the samples' columns.
            A list gives each row of a group its own. For files, the keys are patterns.
            A share is its matrix less a right side of 0, so `{"site": "-load"}` adds a load to it.
        coefficients: `{rows: {variables: formula}}` does the same for coefficients that are not 0.
        states: The variables that equalities with an uncertain right side determine: the name of
            a group, a pattern, or a list of those.
        samples: A dict of columns of shape (agents, samples), or a list of tables, one an agent.
            A last axis makes the columns `name_0`, `name_1`, ... For `models` the default is the
            CSV or Parquet file beside each.
        names: One for each. The default is their numbers in the fleet, or their files' names.
        count: How many agents there are, if nothing else says so.
    """

    _translation: Translation | None = None

    @keywords
    def __init__(
        self,
        *,
        variables: Groups | None = None,
        rows: Groups | None = None,
        shares: Mapping[str, Any] | None = None,
        quadratic: Any = None,
        constant: ArrayLike | None = None,
        sense: Literal["minimize", "maximize"] | None = None,
        models: Path | Iterable[Path] | None = None,
        rhs: Formulas | None = None,
        coefficients: Mapping[str, Formulas] | None = None,
        states: str | Sequence[str] | None = None,
        samples: Mapping[str, ArrayLike] | Sequence[Table] | None = None,
        names: Iterable[object] | None = None,
        count: int | None = None,
    ) -> None:
        if is_path(models):
            pattern = os.fspath(models)
            models = sorted(glob.glob(pattern))  # noqa: PTH207 (the pattern may be absolute)
            if not models:
                raise InputError(f"models: {pattern!r} matches no file. Correct the path.")
        self._core = _core.Agents(dict(locals()), False)

    def __len__(self) -> int:
        return self._core.count

    def __repr__(self) -> str:
        source = ", ".join(self._core.variables()) or "a model each"
        return f"<covey.{type(self).__name__}: {len(self):,} with {source}>"


class Agent(Agents):
    """One agent. Its arguments are those of `Agents`, without the axis for the agents.

    `samples` is a data frame, a dict of columns, or a CSV or Parquet file.

    `model` may also be a Pyomo, linopy or PuLP model, which is read now and receives its values.
    `shares` is then `{limit: expression}`, and `uncertain` is `{name: formula}`, for the model's
    own parameters or variables that stand for uncertain quantities. `states` names the variables
    that uncertain equalities determine.
    """

    @keywords
    def __init__(
        self,
        name: object = None,
        *,
        variables: Groups | None = None,
        rows: Groups | None = None,
        shares: Mapping[str, Any] | None = None,
        quadratic: Any = None,
        constant: float | None = None,
        sense: Literal["minimize", "maximize"] | None = None,
        model: Any = None,
        uncertain: Formulas | None = None,
        states: str | Iterable[str] | None = None,
        rhs: Formulas | None = None,
        coefficients: Mapping[str, Formulas] | None = None,
        samples: Table | None = None,
    ) -> None:
        if translator_of(model):
            self._core, self._translation = translate_agent(dict(locals()))
        elif uncertain is not None:
            raise InputError("`uncertain` is for a modelling tool's model. Use `rhs` here.")
        else:
            self._core = _core.Agents(locals(), True)


def cores_of(agents: Agents | Iterable[Agents], place: str) -> tuple[_core.Agents, ...]:
    listed = list(agents) if isinstance(agents, Iterable) else [agents]
    for item in listed:
        if not isinstance(item, Agents):
            raise InputError(
                f"`{place}` holds a {type(item).__name__}. Give covey.Agent or covey.Agents."
            )
    return tuple(item._core for item in listed)


def _limits(coupling: Groups | Table | None) -> Groups | None:
    """A table of row, min and max becomes a dict, in which an empty side is open."""
    if coupling is None or (isinstance(coupling, Mapping) and "row" not in coupling):
        return coupling
    table = columns(coupling, "coupling")
    if isinstance(table.get("row"), Mapping):
        return table
    names = np.asarray(table.pop("row", ())).ravel().tolist()
    sides = {side: np.asarray(values, dtype=object).ravel() for side, values in table.items()}
    if {len(values) for values in sides.values()} != {len(set(names))} or not names:
        raise InputError("coupling: give it the columns row, min and max, and each row once.")
    return {
        str(name): {side: values[j] for side, values in sides.items() if not is_missing(values[j])}
        for j, name in enumerate(names)
    }


def _with_models(agents: Any, coupling: Any) -> tuple[list[Any], Sources | None]:
    """Makes an `Agent` of each modelling tool's model."""
    listed = (
        list(agents) if isinstance(agents, Iterable) and not translator_of(agents) else [agents]
    )
    translations, count, limits = {}, 0, None
    for k, item in enumerate(listed):
        if translator_of(item):
            limits = limits or [str(name) for name in _limits(coupling) or ()]
            listed[k] = item = Agent(model=item, shares=named_shares(item, limits, k))
        if isinstance(item, Agents):
            if item._translation:
                translations[count] = item._translation
            count += len(item)
    return listed, PrivateModels(translations, count) if translations else None


class Fleet:
    """Agents under shared limits. A fleet never changes, so threads may share it.

    Args:
        agents: `Agents`, or a list of those, of `Agent`, and of Pyomo, linopy or PuLP models.
            Such a model's share of a limit is its expression or variable of the same name.
        coupling: The limits, `{name: dict(min=, max=)}`, with one number or one for each row of
            the shares of that name; or a table with the columns row, min and max.
        certificate: `dict(epsilon=, share=, beta=, datasets=, discard=, levels=, tolerance=,
            bound=)`, all optional.
        site: Uncertain limits, as `dict(samples=table, max={"feeder[*]": "nominal - base_{}"})`,
            or with `min`.
        costs: Of the fleet's total use of limits, as a list of `dict(limits=, square=, target=,
            prices=, breaks=, peak=, above=)`. `limits` is a name or a pattern, or a list of those.
        threads: For building it. The default is all.
    """

    _sources: Sources | None = None  # The modelling tools' models that receive the results.

    @keywords
    def __init__(
        self,
        agents: Agents | Iterable[Any],
        coupling: Groups | Table | None = None,
        certificate: Mapping[str, Any] | None = None,
        *,
        site: Mapping[str, Any] | None = None,
        costs: Costs | None = None,
        threads: int | None = None,
    ) -> None:
        agents, self._sources = _with_models(agents, coupling)
        cores = cores_of(agents, "agents")
        options = {
            "settings": {
                "certificate": certificate,
                "site": site and {**site, "samples": None},
                "costs": costs,
            },
            "site_samples": site and site.get("samples"),
            "coupling": _limits(coupling),
            "threads": threads,
        }
        self._core = run(lambda _: _core.Fleet.make(cores, options))

    @classmethod
    def _holding(cls, core: _core.Fleet, sources: Sources | None = None) -> Fleet:
        fleet = cls.__new__(cls)
        fleet._core, fleet._sources = core, sources
        return fleet

    def __getstate__(self) -> dict[str, Any]:
        return {"_core": self._core}  # A copy hands its results to nobody's models.

    @classmethod
    @keywords
    def read(
        cls,
        file: Path,
        blocks: Path | None = None,
        *,
        need_samples: bool = True,
        threads: int | None = None,
    ) -> Fleet:
        """Reads a fleet file, or an MPS or LP model. Without a .dec file, its `blocks` are found.

        With `need_samples=False`, an uncertain agent may lack its file of samples.
        """
        options = {"file": file, "blocks": blocks, "need_samples": need_samples, "threads": threads}
        return cls._holding(run(lambda _: _core.Fleet.read(options)))

    @keywords
    def replace(
        self,
        *,
        coupling: Groups | Table | None = None,
        certificate: Mapping[str, Any] | None = None,
        costs: Costs | None = None,
    ) -> Fleet:
        """A copy in which the limits and certificate settings that are named have new values.

        A limit that is named takes both of its sides from here; a side left out is open.
        `costs` take the place of all the fleet's own.
        """
        fleet = self._holding(self._core.copy(), self._sources)
        if certificate is None or isinstance(certificate, Mapping):
            certificate = {**self.certificate, **(certificate or {})}
        fleet._core.change(
            {
                "settings": {"certificate": certificate, "costs": costs},
                "coupling": _limits(coupling),
            }
        )
        return fleet

    @cached_property
    def agents(self) -> tuple[str, ...]:
        """The agents' names, in the order of a plan."""
        return tuple(self._core.agents())

    @cached_property
    def limits(self) -> tuple[str, ...]:
        """The limits' names, in the order of a result's `use` and `prices`."""
        return tuple(self._core.limits())

    @property
    def certificate(self) -> dict[str, Any]:
        """The certificate's settings."""
        return self._core.certificate()

    def variables(self, agent: int | str) -> tuple[str, ...]:
        """The names of the variables of the agent with this position or name."""
        return tuple(self._core.names(self._position(agent), False))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.agents)}

    def _position(self, agent: int | str) -> int:
        if not isinstance(agent, str):
            if not -len(self) <= operator.index(agent) < len(self):
                raise IndexError(f"there is no agent {agent} in a fleet of {len(self)}.")
            return operator.index(agent) % len(self)
        if agent not in self._positions:
            raise KeyError(f"there is no agent {agent!r}. {_core.suggest(agent, self.agents)}")
        return self._positions[agent]

    def __len__(self) -> int:
        return self._core.count()

    def __repr__(self) -> str:
        variables = sum(self._core.sizes())
        return (
            f"<covey.Fleet: {len(self):,} agents, {variables:,} variables, "
            f"{len(self.limits):,} limits>"
        )


def fleet_of(fleet: object, blocks: Path | None = None, **reading: Any) -> Fleet:
    if is_path(fleet):
        return Fleet.read(fleet, blocks, **reading)
    if translator_of(fleet):
        model = SplitModel(fleet, blocks)
        return Fleet._holding(model.core, model)
    if not isinstance(fleet, Fleet):
        raise InputError(
            f"`fleet` is of type {type(fleet).__name__}. Give a covey.Fleet or a file, or a "
            "model of Pyomo, linopy, PuLP or PyPSA."
        )
    if blocks is not None:
        raise InputError("a Fleet has its agents already. Drop `blocks`.")
    return fleet


class Plan:
    """The value of every variable of every agent. Its arrays are read-only.

    `plan[agent]` is the array of the agent with that position or name. For agents of one size,
    `numpy.asarray(plan)` is (agents, variables).
    """

    def __init__(self, fleet: Fleet, values: Array) -> None:
        self.fleet = fleet
        self._values = values
        self._values.flags.writeable = False
        self._sizes = np.array(fleet._core.sizes())
        self._starts = np.concatenate([[0], self._sizes.cumsum()])

    def variable(self, name: str) -> Array:
        """One variable of all the agents, (agents,); or a group, (agents, size).

        A group is `name[0]`, `name[1]`, ..., or Pyomo's `name(0)`, ... Each member stands in the
        column of its index. Where an agent has no such variable there is NaN.
        """
        found = self.fleet._core.find(name, False)
        agents, members, positions = found.reshape(-1, 3).T.astype(np.intp)
        if not len(agents):
            names = dict.fromkeys(own.partition("[")[0] for own in self.fleet.variables(0))
            raise KeyError(f"no agent has a variable {name!r}. {_core.suggest(name, names)}")
        values = np.full((len(self), max(int(members.max()) + 1, 1)), np.nan)
        values[agents, members.clip(0)] = self._values[positions]
        return values if members.max() >= 0 else values[:, 0]

    def named(self, agent: int | str) -> dict[str, float]:
        """One agent's values, by their variables' names."""
        return dict(zip(self.fleet.variables(agent), self[agent].tolist(), strict=True))

    def table(self) -> dict[str, NDArray[Any]]:
        """The columns agent, variable and value, as for `pandas.DataFrame`."""
        names = [name for agent in range(len(self)) for name in self.fleet.variables(agent)]
        return {
            "agent": np.array(self.fleet.agents, dtype=object).repeat(self._sizes),
            "variable": np.array(names, dtype=object),
            "value": self._values,
        }

    def __getitem__(self, agent: int | str) -> Array:
        position = self.fleet._position(agent)
        return self._values[self._starts[position] : self._starts[position + 1]]

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __len__(self) -> int:
        return len(self._sizes)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if (self._sizes != self._sizes[0]).any():
            raise InputError("these agents differ in size. Use plan[agent] or plan.variable(name).")
        values = np.asarray(self._values.reshape(len(self), -1), dtype)
        return values.copy() if copy else values

    def __repr__(self) -> str:
        return f"<covey.Plan: {len(self._values):,} values of {len(self):,} agents>"
