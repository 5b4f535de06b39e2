"""A modelling tool's model as arrays, and the way back for its values."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array
from ._core import InputError, suggest

if TYPE_CHECKING:
    from ._results import SolveResult

Declared = Mapping[str, str | Sequence[str]]  # Uncertain quantities' formulas, by their names.
RIGHT_SIDE = -1  # In place of a term's position in its row.


class Uncertain(NamedTuple):
    row: int
    term: int
    formula: str


@dataclass
class Rows:
    """Sparse rows in the making."""

    names: list[str] = field(default_factory=list)
    lower: list[float] = field(default_factory=list)
    upper: list[float] = field(default_factory=list)
    starts: list[int] = field(default_factory=lambda: [0])
    columns: list[int] = field(default_factory=list)
    values: list[float] = field(default_factory=list)

    def add(
        self, name: str, columns: Iterable[int], values: Iterable[float], lower: float, upper: float
    ) -> None:
        self.names.append(name)
        self.lower.append(lower)
        self.upper.append(upper)
        self.columns += columns
        self.values += values
        self.starts.append(len(self.columns))

    def add_share(
        self, name: str, columns: Iterable[int], values: Iterable[float], constant: float
    ) -> None:
        self.add(name, columns, values, -np.inf, -constant)


class Answer(NamedTuple):
    """Duals and reduced costs are what one more unit of a side or a bound adds to the objective."""

    values: Array
    duals: Array | None
    reduced_costs: Array | None


class Translation:
    """Each tool's subclass fills in the arrays, which python/bindings/models.cpp reads.

    The model's own rows come first, and then one for each member of each share.
    """

    def __init__(self, model: Any, shares: Mapping[str, Any], uncertain: Declared) -> None:
        self.model = model
        self.maximize = False
        self.constant = 0.0
        self.variables: list[str] = []
        self.cost: Array
        self.lower: Array
        self.upper: Array
        self.integer: NDArray[np.bool_]
        # The objective's quadratic terms: each is a product times two variables.
        self.firsts: NDArray[np.intp] = np.empty(0, np.intp)
        self.seconds: NDArray[np.intp] = np.empty(0, np.intp)
        self.products: Array = np.empty(0)
        self.rows: list[str] = []
        self.row_lower: Array = np.empty(0)
        self.row_upper: Array = np.empty(0)
        self.starts: NDArray[np.intp] = np.zeros(1, np.intp)
        self.columns: NDArray[np.intp] = np.empty(0, np.intp)
        self.values: Array = np.empty(0)
        self.shares: dict[str, list[Any]] = {}  # The labels of each one's members.
        self.uncertain: list[Uncertain] = []
        self.valueless: list[str] = []  # Uncertain quantities that have no value in the model.
        self._decided: NDArray[np.bool_] | None = None  # Which of the tool's variables are kept.
        self.read(shares, uncertain)

    def read(self, shares: Mapping[str, Any], uncertain: Declared) -> None:
        raise NotImplementedError

    def write(self, result: SolveResult, answer: Answer | None) -> None:
        """Gives the model the result's status, and the answer if there is a plan."""
        raise NotImplementedError

    @staticmethod
    def parts(model: Any) -> Mapping[str, Any]:
        """The model's variables, expressions and constraints, by their names."""
        raise NotImplementedError

    def wants_duals(self) -> bool:
        return True

    def is_linear_programme(self) -> bool:
        return not self.integer.any() and not self.uncertain

    def positions(self, states: Iterable[str]) -> list[int]:
        """Of the variables with these names, and of their members."""
        for name in self.valueless:
            raise InputError(
                f"states: the plan needs a value for {name!r}. Fix it at its forecast."
            )
        groups = [name.partition("[")[0] for name in self.variables]
        found: set[int] = set()
        for state in states:
            own = {k for k, name in enumerate(self.variables) if state in (name, groups[k])}
            if not own:
                hint = suggest(str(state), list(dict.fromkeys(groups)))
                raise InputError(f"states: the model has no variable {state!r}. {hint}")
            found |= own
        return sorted(found)

    def append(self, rows: Rows) -> None:
        self.rows += rows.names
        self.row_lower = np.append(self.row_lower, rows.lower)
        self.row_upper = np.append(self.row_upper, rows.upper)
        self.starts = np.append(self.starts[:-1], self.starts[-1] + np.array(rows.starts))
        self.columns = np.append(self.columns, np.array(rows.columns, np.intp))
        self.values = np.append(self.values, rows.values)

    def answer(self, values: Array, duals: Array | None) -> Answer:
        if self._decided is not None:
            whole = np.full(len(self._decided), np.nan)
            whole[self._decided] = values
            values = whole
        if duals is None:
            return Answer(values, None, None)
        priced = self.values * duals.repeat(np.diff(self.starts))
        slopes = self.cost - np.bincount(self.columns, priced, len(values))
        for own, other in (self.firsts, self.seconds), (self.seconds, self.firsts):
            slopes += np.bincount(own, self.products * values[other], len(values))
        return Answer(values, duals, slopes)

    def objective(self, values: Array) -> float:
        """Without its constant."""
        quadratic = self.products @ (values[self.firsts] * values[self.seconds])
        return float(self.cost @ values + quadratic)

    def renumber(self, kept: NDArray[np.bool_]) -> None:
        """Gives the variables of the terms their positions among those that are kept."""
        places = kept.cumsum() - 1
        self.columns = places[self.columns]
        self.firsts, self.seconds = places[self.firsts], places[self.seconds]

    def replace_stand_ins(self, stand_ins: Mapping[int, str]) -> None:
        """Moves the variables that stand for uncertain quantities into their rows' right sides."""
        if not stand_ins:
            return
        decided = self._decided = ~np.isin(np.arange(len(self.variables)), list(stand_ins))
        multiplied = {*self.firsts.tolist(), *self.seconds.tolist()}
        for k in stand_ins:
            if self.cost[k] or k in multiplied:
                refuse_uncertain(self.variables[k], "the objective")
        kept = decided[self.columns]
        formulas: dict[int, str] = {}
        for at in np.flatnonzero(~kept):
            r, k = int(np.searchsorted(self.starts, at, "right")) - 1, int(self.columns[at])
            fixed = float(self.lower[k]) if self.lower[k] == self.upper[k] else None
            if fixed is None:
                self.valueless.append(self.variables[k])
            side = self.row_upper[r] if self.row_upper[r] < np.inf else self.row_lower[r]
            term = with_nominal(stand_ins[k], fixed, self.variables[k])
            formulas[r] = f"{formulas.get(r, number(side))} + {number(-self.values[at])} * {term}"
            self.row_lower[r] -= self.values[at] * (fixed or 0)
            self.row_upper[r] -= self.values[at] * (fixed or 0)
        self.uncertain = [Uncertain(r, RIGHT_SIDE, formula) for r, formula in formulas.items()]
        self.starts = np.append(0, kept.cumsum())[self.starts]
        self.columns, self.values = self.columns[kept], self.values[kept]
        self.renumber(decided)
        self.variables = [name for name, keep in zip(self.variables, decided, strict=True) if keep]
        self.cost, self.integer = self.cost[decided], self.integer[decided]
        self.lower, self.upper = self.lower[decided], self.upper[decided]


def number(value: float) -> str:
    """As it stands in a formula."""
    return f"({float(value)!r})" if value < 0 else repr(float(value) + 0.0)


def with_nominal(formula: str, nominal: float | None, name: str) -> str:
    """The user's formula in brackets, with the quantity's own value for `nominal`."""
    word = re.compile(r"\bnominal\b")
    if nominal is None and word.search(formula):
        raise InputError(f"uncertain: {name!r} has no value to stand for `nominal`. Fix it at one.")
    return f"({word.sub(number(nominal or 0), formula)})"


def formulas_for(name: str, given: str | Sequence[str], count: int) -> Sequence[str]:
    formulas = [given] * count if isinstance(given, str) else given
    if (
        not isinstance(formulas, Sequence)
        or len(formulas) != count
        or not all(isinstance(formula, str) for formula in formulas)
    ):
        raise InputError(
            f"uncertain: give {name!r} one formula as text, or a list of {count}, one for each of "
            "its members."
        )
    return formulas


def refuse_uncertain(name: str, place: str) -> NoReturn:
    raise InputError(
        f"uncertain: {name!r} is in {place}, which no certificate covers. Bound a new variable by "
        "a constraint that holds it, and use that variable there."
    )


def refuse_unused(name: str) -> NoReturn:
    raise InputError(
        f"uncertain: no constraint holds {name!r}, so its samples would change nothing. Use it "
        "there itself, and not its value."
    )


def refuse_share(name: str, share: object) -> NoReturn:
    raise InputError(
        f"the share {name!r} is a {type(share).__name__}. Give an expression or a variable of this "
        "model, such as `load - solar`: a constraint will not do, as its sides may be swapped."
    )


def refuse_nonlinear(place: str) -> NoReturn:
    raise InputError(
        f"{place} is not linear. covey takes linear rows, and a linear or convex quadratic "
        "objective: write it so."
    )


def refuse_unsupported(what: str) -> NoReturn:
    raise InputError(f"the model has {what}, which covey does not take. Write it with binaries.")
