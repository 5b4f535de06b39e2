"""Gives a function the keywords, defaults and help of its command's table in src/jobs."""

from __future__ import annotations

import inspect
import re
import textwrap
from collections.abc import Callable
from inspect import Parameter
from typing import Any, ParamSpec, TypeVar

from . import _core
from ._calls import keywords

P = ParamSpec("P")
T = TypeVar("T")


def _parameter(option: dict[str, Any]) -> Parameter:
    kind = f"Literal{option['choices']}" if option["choices"] else option["type"]
    return Parameter(
        option["name"],
        Parameter.KEYWORD_ONLY,
        default=option["default"],
        annotation=f"{kind} | None",
    )


def _help(option: dict[str, Any]) -> str:
    text = f"{option['name']}: {option['help']}."
    return textwrap.fill(text, 96, initial_indent=" " * 4, subsequent_indent=" " * 8)


def command(function: Callable[P, T]) -> Callable[P, T]:
    """Spells out the `**options` of a function that is named as a command.

    The function itself names only what is Python's own, such as an option that may also be an
    array. Its docstring has a section `Args`, to which the rest are added.
    """
    signature = inspect.signature(function)
    own = [item for item in signature.parameters.values() if item.kind != Parameter.VAR_KEYWORD]
    table = _core.tables[function.__name__]
    added = [option for option in table if option["name"] not in signature.parameters]
    whole = signature.replace(parameters=[*own, *map(_parameter, added)])
    function.__signature__ = whole  # type: ignore[attr-defined]
    lines = "".join("\n" + _help(option) for option in added)
    function.__doc__ = re.sub(
        r"Args:(\n .*)+", lambda args: args[0] + lines, inspect.getdoc(function) or ""
    )
    return keywords(function)
