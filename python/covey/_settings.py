"""Hands keyword arguments to the readers of covey's files, so that one place checks both."""

from __future__ import annotations

import csv
import os
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from . import _arrays
from ._core import InputError

DEEPEST = 8
_ESCAPES = {code: f"\\u{code:04x}" for code in (*range(32), ord('"'), ord("\\"), 127)}


class Places:
    """Turns a scratch file and line in a message back into the argument that it came from."""

    def __init__(self) -> None:
        self.folder = ""
        self.lines: list[str] = []

    @contextmanager
    def naming(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            error.args = (self.rename(str(error)),)
            raise

    def rename(self, message: str) -> str:
        if not self.folder:
            return message
        pattern = re.escape(self.folder) + r"/(\S+)\.(toml|csv)(?::(\d+))?(: )?"
        return re.sub(pattern, self._name, message)

    def _name(self, found: re.Match[str]) -> str:
        name, kind, line, colon = found.groups()
        if kind == "toml":
            name = self.lines[min(int(line or 1), len(self.lines)) - 1]
        elif line:
            name += f", row {int(line) - 1}"
        return name and name + (colon or "")


class Scratch:
    """Files that last while a reader reads them."""

    def __init__(self, folder: Path, places: Places) -> None:
        self._folder = folder
        self._places = places
        self._lines: list[str] = []
        places.folder = str(folder)

    def settings(self, settings: Mapping[str, Any]) -> Path:
        """A TOML file with one value a line. None is left out."""
        self._add("", "")
        self._table(settings, [], "")
        file = self._folder / "settings.toml"
        file.write_text("\n".join(self._lines), encoding="utf-8", errors="replace")
        return file

    def table(self, place: str, table: _arrays.Table) -> Path:
        """A CSV file, in which what is missing is an empty cell."""
        cells = {}
        for name, values in columns(table, place).items():
            array = np.asarray(_cells(values), dtype=object)
            parts = array.T if array.ndim == 2 else [array.ravel()]
            for k, part in enumerate(parts):
                cells[f"{name}[{k}]" if array.ndim == 2 else name] = [
                    "" if is_missing(cell) else cell for cell in part.tolist()
                ]
        if len({len(column) for column in cells.values()}) > 1:
            raise InputError(f"{place}: its columns differ in length. Make them agree.")
        file = self._folder / f"{place}.csv"
        with file.open("w", encoding="utf-8", errors="replace", newline="") as stream:
            csv.writer(stream).writerows([list(cells), *zip(*cells.values(), strict=True)])
        return file

    def _add(self, line: str, place: str) -> None:
        self._lines.append(line)
        self._places.lines.append(place)

    def _table(self, table: Mapping[str, Any], keys: list[str], place: str) -> None:
        if len(keys) > DEEPEST:
            raise InputError(f"`{place}` is nested too deep. Check that it does not hold itself.")
        inner = []
        for key, value in table.items():
            here = f"{place}.{key}" if place else str(key)
            path = [*keys, _text(str(key))]
            if isinstance(value, Mapping):
                inner.append((f"[{'.'.join(path)}]", value, path, here))
            elif _is_tables(value):
                header = f"[[{'.'.join(path)}]]"
                inner += [(header, item, path, f"{here}[{k}]") for k, item in enumerate(value)]
            elif value is not None:
                self._add(f"{path[-1]} = {_value(value, here)}", here)
        for header, value, path, here in inner:
            self._add(header, here)
            self._table(value, path, here)


@contextmanager
def scratch(places: Places | None = None) -> Iterator[Scratch]:
    places = places or Places()
    with tempfile.TemporaryDirectory(prefix="covey-") as folder, places.naming():
        yield Scratch(Path(folder), places)


def columns(table: _arrays.Table, place: str) -> dict[str, Any]:
    try:
        pairs = _arrays.columns(table)
    except TypeError as error:
        raise InputError(f"{place}: {error}") from None
    named = {str(name): values for name, values in pairs}
    if len(named) < len(pairs):
        raise InputError(f"{place}: two columns have the same name. Rename one of them.")
    return named


def _cells(column: Any) -> Any:
    """NumPy would drop a frame's time zone, and make its own times into counts of nanoseconds."""
    if isinstance(column, np.ndarray):
        return column.astype("datetime64[s]") if column.dtype.kind == "M" else column
    for method in ("to_pylist", "to_list"):
        if hasattr(column, method):
            return getattr(column, method)()
    return column


def is_missing(cell: object) -> bool:
    return cell is None or (not isinstance(cell, str) and str(cell) in ("nan", "<NA>", "NaT"))


def _is_tables(value: object) -> bool:
    return (
        isinstance(value, list | tuple)
        and bool(value)
        and all(isinstance(item, Mapping) for item in value)
    )


def _text(text: str) -> str:
    return f'"{text.translate(_ESCAPES)}"'


def _value(value: Any, place: str, depth: int = 0) -> str:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, int):
        return str(int(value)) if abs(value) < 2**63 else "inf" if value > 0 else "-inf"
    if isinstance(value, float):
        return repr(float(value))
    if _arrays.is_path(value):
        return _text(os.fspath(value))
    if isinstance(value, list | tuple | range) and depth < DEEPEST:
        return f"[{', '.join(_value(item, place, depth + 1) for item in value)}]"
    raise InputError(
        f"`{place}` holds a value of type {type(value).__name__}. Give numbers, text or a dict."
    )
