"""Arrays and tables as people hold them. The C++ side calls this for all but plain arrays."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from types import SimpleNamespace
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[np.float64]
Path: TypeAlias = str | os.PathLike[str]
# A dict of columns, a data frame of pandas, Polars or Arrow, or a structured array.
Table: TypeAlias = Any
# For each kind of agent: how many there are, and the size of each decision.
Layout: TypeAlias = Sequence[tuple[int, Mapping[str, int]]]


def is_path(value: object) -> TypeGuard[Path]:
    return isinstance(value, str | os.PathLike)


def as_floats(value: object) -> Array:
    """What is missing becomes NaN. Text, times and complex numbers are refused."""
    array = np.asanyarray(value)
    if array.dtype.kind not in "biufO" or (
        array.dtype.kind == "O" and any(isinstance(item, str | bytes) for item in array.flat)
    ):
        raise TypeError(f"it holds values of type {array.dtype}. Give numbers.")
    try:
        floats = array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError) as error:
        raise TypeError(f"it holds something that is no number ({error}). Give numbers.") from None
    if type(floats) is not np.ndarray:
        floats = np.ma.filled(floats, np.nan)
    return np.require(floats, requirements=["ALIGNED", "C_CONTIGUOUS"])


def columns(table: Table) -> list[tuple[Any, Any]]:
    """Each column's name and values."""
    if hasattr(table, "items"):
        return list(table.items())
    if hasattr(table, "column_names"):
        return list(zip(table.column_names, table.columns, strict=True))
    names = getattr(table, "columns", None) or getattr(getattr(table, "dtype", None), "names", None)
    if names is None:
        raise TypeError(
            f"a {type(table).__name__} has no named columns. Give a data frame or a dict of arrays."
        )
    return [(name, table[name]) for name in names]


def length(table: Table) -> int:
    return max((len(values) for _, values in columns(table)), default=0)


def entries(matrix: Any) -> SimpleNamespace:
    """A sparse matrix's entries, with its agents' rows numbered in turn."""
    if hasattr(matrix, "check_format"):
        matrix.check_format()  # SciPy's own conversion trusts the indices.
    matrix = matrix.tocoo()
    *outer, indices = matrix.coords
    rows = np.ravel_multi_index(outer, matrix.shape[:-1]) if outer else np.zeros_like(indices)
    return SimpleNamespace(data=matrix.data, indices=indices, rows=rows)


def by_decision(layout: Layout, kinds: Sequence[Array]) -> dict[str, Array]:
    """Splits each kind's (..., components, agents) into each decision's (..., agents[, size]).

    Agents that lack a decision, or some of its components, have NaN there.
    """
    parts: dict[str, list[tuple[int, Array]]] = {}
    agents = 0
    for (_, sizes), values in zip(layout, kinds, strict=True):
        first = 0
        for name, size in sizes.items():
            part = values[..., first : first + size, :].swapaxes(-1, -2)
            parts.setdefault(name, []).append((agents, part))
            first += size
        agents += values.shape[-1]
    decisions = {}
    for name, found in parts.items():
        whole = found[0][1]
        if len(layout) > 1:
            size = max(part.shape[-1] for _, part in found)
            whole = np.full((*whole.shape[:-2], agents, size), np.nan)
            for first, part in found:
                whole[..., first : first + part.shape[-2], : part.shape[-1]] = part
        decisions[name] = whole[..., 0] if whole.shape[-1] == 1 else whole
    return decisions


def decisions_of(layout: Layout, kinds: Sequence[Array]) -> dict[str, Array]:
    """The same from a flat array for each kind."""
    widths = [sum(sizes.values()) for _, sizes in layout]
    parts = zip(kinds, widths, strict=True)
    return by_decision(layout, [kind.reshape(width, len(kind) // width) for kind, width in parts])
