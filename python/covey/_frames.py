"""A table's columns as numbers, times or words, for the readers that also take CSV files."""

from __future__ import annotations

import datetime
import numbers
from collections.abc import Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from . import _arrays
from ._arrays import Array, Table
from ._core import InputError

DAY = 86400
LAST_SECOND = 4102444800  # Of 2099. Readers refuse later times, and those before 1970.


class Cells(NamedTuple):
    """One column. include/covey/frame.h says what the fields hold."""

    name: str
    kind: Literal["numbers", "times", "words"]
    values: Array
    words: Sequence[str] = ()
    ahead: Array | None = None


def columns(table: Table, place: str) -> dict[str, Any]:
    try:
        return _named(table)
    except TypeError as error:
        raise InputError(f"{place}: {error}") from None


def is_missing(cell: object) -> bool:
    return cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "<NA>", "NaT"))


def cells(table: Table) -> list[Cells]:
    """A column of vectors becomes name[0], name[1], ..."""
    found = []
    for name, column in _named(table).items():
        column = getattr(column, "array", column)  # Without pandas' index.
        if isinstance(column, Mapping):
            column = list(column.values())
        elif isinstance(column, str) or not hasattr(column, "__len__"):
            column = [column]
        if np.ndim(_first(column)) == 1:
            rows = np.asarray(_listed(column))
            found += [_cells(f"{name}[{k}]", part) for k, part in enumerate(rows.T)]
        else:
            found.append(_cells(name, column))
    return found


def _named(table: Table) -> dict[str, Any]:
    pairs = _arrays.columns(table)
    named = {str(name): values for name, values in pairs}
    if len(named) < len(pairs):
        raise TypeError("two columns have the same name. Rename one of them.")
    return named


def _first(column: Any) -> Any:
    """The first cell that is not empty, which shows the type in any library's column."""
    for k in range(len(column)):
        cell = column[k].as_py() if hasattr(column[k], "as_py") else column[k]
        if not is_missing(cell):
            return cell
    return None


def _listed(column: Any) -> Any:
    if hasattr(column, "to_pylist"):
        return column.to_pylist()
    return column.to_list() if hasattr(column, "to_list") else column


def _cells(name: str, column: Any) -> Cells:
    first = _first(column)
    # A list, or a column of objects, may hold anything after its first cell.
    kind = str(getattr(column, "dtype", getattr(column, "type", "object")))
    typed = kind not in ("object", "category")
    if isinstance(column, np.ma.MaskedArray):
        column = column.tolist()
    elif typed and isinstance(first, datetime.datetime | np.datetime64) and len(str(first)) > 10:
        return _times(name, column, getattr(first, "tzinfo", None))
    elif typed and isinstance(first, numbers.Real) and not isinstance(first, bool):
        values = np.asarray(column)
        # Larger whole numbers, such as long ids, would lose digits.
        if values.dtype.kind == "f" or (values.dtype.kind in "iu" and abs(values).max() < 2**53):
            return Cells(name, "numbers", values.astype(np.float64))
    if hasattr(column, "factorize"):
        positions, kinds = column.factorize()
        return Cells(name, "words", np.where(positions < 0, np.nan, positions), _words(kinds))
    return Cells(name, "words", np.arange(len(column), dtype=np.float64), _words(_listed(column)))


def _words(column: Any) -> list[str]:
    return [cell if type(cell) is str else "" if is_missing(cell) else str(cell) for cell in column]


def _times(name: str, column: Any, zone: datetime.tzinfo | None) -> Cells:
    """NumPy gives the times of a column with a zone in UTC."""
    times = np.asarray(column, dtype="datetime64[us]")
    seconds = np.where(np.isnat(times), np.nan, times.view(np.int64) // 1_000_000)
    if zone is None:
        return Cells(name, "times", seconds)

    def offsets(instants: Any) -> Array:
        moments = (datetime.datetime.fromtimestamp(instant, zone) for instant in instants.tolist())
        return np.array([(m.utcoffset() or datetime.timedelta()).total_seconds() for m in moments])

    # The zone is asked about each midnight, and about single times only on a day when it changes.
    known = np.nan_to_num(seconds, nan=np.nanmin(seconds)).clip(0, LAST_SECOND).astype(np.int64)
    days = known // DAY
    daily = offsets(np.arange(days.min(), days.max() + 2) * DAY)
    ahead = daily[days - days.min()]
    changing = ahead != daily[days - days.min() + 1]
    ahead[changing] = offsets(known[changing])
    return Cells(name, "times", seconds + ahead, ahead=ahead)
