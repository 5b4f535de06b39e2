"""Costs and simulated users as Python functions of many points at a time."""

from __future__ import annotations

import inspect
import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Array, as_floats
from ._calls import end_if_unwanted
from ._core import InputError

Function = Callable[..., Any]


class _Calling(threading.local):
    depth = 0


calling = _Calling()  # Whether this thread is inside covey, or a function that covey called.


def _has_gradient(answer: object) -> bool:
    return isinstance(answer, tuple) and len(answer) == 2 and isinstance(answer[1], Mapping)


class Adapter:
    """Calls a function with the values that its parameters name, and checks what it returns."""

    def __init__(self, function: Function, place: str) -> None:
        self.function = function
        self.place = place
        try:
            parameters = list(inspect.signature(function).parameters.values())
        except (TypeError, ValueError):
            parameters = []
        wanted = [one for one in parameters if one.default is one.empty]
        if not wanted or any(one.kind in (one.VAR_POSITIONAL, one.VAR_KEYWORD) for one in wanted):
            raise InputError(
                f"{place}: the function's parameters must say what it needs. Name them as in a "
                "formula, as in `lambda x, load, t: ...`."
            )
        self.names = [one.name for one in wanted]
        self._positional = sum(one.kind is one.POSITIONAL_ONLY for one in wanted)

    def call(self, values: Array, count: int, sizes: list[int]) -> Any:
        """Component k of point j is at [k * count + j]."""
        arguments: list[Any] = []
        rows = values.reshape(-1, count)
        first = 0
        for name, size in zip(self.names, sizes, strict=True):
            argument = rows[first] if size == 1 else rows[first : first + size].T
            first += size
            if name == "t":
                arguments.append(int(argument[0]))
            elif name == "agent" and (argument == argument.astype(np.intp)).all():
                arguments.append(argument.astype(np.intp))
            else:
                arguments.append(argument)
        named = dict(zip(self.names, arguments, strict=True))
        end_if_unwanted()
        calling.depth += 1
        try:
            return self.function(*map(named.pop, self.names[: self._positional]), **named)
        finally:
            calling.depth -= 1

    def __call__(
        self, values: Array, count: int, sizes: list[int], wanted: list[bool]
    ) -> tuple[Array, list[Array | None] | None]:
        """The results and, if the function gives them, the slopes that are wanted."""
        answer = self.call(values, count, sizes)
        if not _has_gradient(answer):
            return self._checked(answer, (count,), "result"), None
        results, gradient = answer
        for name in gradient:
            if name not in self.names:
                raise InputError(
                    f"{self.place}: the gradient has {name!r}, which is no parameter of the "
                    f"function. {_core.suggest(str(name), self.names)}"
                )
        slopes = [
            self._slopes(gradient, name, (count,) if size == 1 else (count, size)) if used else None
            for name, size, used in zip(self.names, sizes, wanted, strict=True)
        ]
        return self._checked(results, (count,), "result"), slopes

    def _slopes(self, gradient: Mapping[str, Any], name: str, shape: tuple[int, ...]) -> Array:
        if name not in gradient:
            raise InputError(
                f"{self.place}: the gradient lacks {name!r}, which depends on the decisions. "
                "Add it, or return the result alone."
            )
        slopes = gradient[name]
        if isinstance(slopes, int | float):
            slopes = np.full(shape, float(slopes))
        return np.ascontiguousarray(self._checked(slopes, shape, f"gradient by {name}").T)

    def _checked(self, answer: object, shape: tuple[int, ...], what: str) -> Array:
        try:
            array = as_floats(answer)
        except (TypeError, ValueError) as error:
            raise InputError(f"{self.place}: the function's {what} is no array: {error}") from None
        if array.shape != shape:
            found = "is None" if answer is None else f"has the shape {array.shape}"
            raise InputError(
                f"{self.place}: the function's {what} {found}. Return the shape {shape}, "
                "with the first axis for the points."
            )
        return array


class GradientCheck(NamedTuple):
    """The worst component. `error` is over the largest slope; below 1e-6 is right."""

    error: float
    component: str
    given: float
    numerical: float


def check_gradient(function: Function, /, **point: ArrayLike) -> GradientCheck:
    """Compares the gradient that a cost function returns with central differences.

    The keywords give one point: a number or a vector for each of the function's parameters.
    """
    adapter = Adapter(function, "check_gradient")
    if set(point) != set(adapter.names):
        raise InputError(f"check_gradient: give a value for each of {', '.join(adapter.names)}.")
    parts = [as_floats(point[name]).ravel() for name in adapter.names]
    sizes = [len(part) for part in parts]
    whole = np.concatenate(parts)
    answer = adapter.call(whole.copy(), 1, sizes)
    if not _has_gradient(answer) or not answer[1]:
        raise InputError("check_gradient: the function returns no gradient. Return (cost, {...}).")
    wanted = [name in answer[1] for name in adapter.names]
    moving = np.repeat(wanted, sizes)

    def cost(values: Array) -> tuple[float, Array]:
        moved = whole.copy()
        moved[moving] = values
        results, slopes = adapter(moved, 1, sizes, wanted)
        return results[0], np.concatenate([s.ravel() for s in slopes or [] if s is not None])

    error, component, given, numerical = _core.check_gradient(cost, whole[moving])
    names = [
        name if size == 1 else f"{name}[{k}]"
        for name, size, used in zip(adapter.names, sizes, wanted, strict=True)
        for k in range(size * used)
    ]
    return GradientCheck(error, names[component], given, numerical)
