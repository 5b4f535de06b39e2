"""Makes fleets of the modelling tools' own models, and hands them the results.

A tool is imported only once one of its models is at hand.
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _core
from ._arrays import Array, Path
from ._calls import run
from ._core import InputError
from ._translation import Declared, Translation

if TYPE_CHECKING:
    from ._results import SolveResult

# The module and class of each tool's models, and ours for them.
TOOLS = (
    ("pyomo.core.base.block", "BlockData", "._pyomo", "PyomoTranslation"),
    ("linopy", "Model", "._linopy", "LinopyTranslation"),
    ("pypsa", "Network", "._linopy", "PypsaTranslation"),
    ("pulp", "LpProblem", "._pulp", "PulpTranslation"),
)
# The default for a linear programme, whose modeller expects its optimum and reads its duals.
LINEAR_GAP = 1e-6


def translator_of(model: object) -> type[Translation] | None:
    for module, name, our_module, our_name in TOOLS:
        if isinstance(model, getattr(sys.modules.get(module), name, ())):
            found: type[Translation] = getattr(
                importlib.import_module(our_module, __package__), our_name
            )
            return found
    return None


def translate(model: Any, shares: Mapping[str, Any], uncertain: Declared) -> Translation:
    translator = translator_of(model)
    assert translator
    for name, given in ("shares", shares), ("uncertain", uncertain):
        if not isinstance(given, Mapping) or not all(isinstance(key, str) for key in given):
            raise InputError(f"`{name}` is not a dict with names as its keys. Give one.")
    return translator(model, shares, uncertain)


def translate_agent(options: dict[str, Any]) -> tuple[_core.Agents, Translation]:
    """From the arguments of `Agent`."""
    for key in ("variables", "rows", "quadratic", "constant", "sense"):
        if options[key] is not None:
            raise InputError(f"a model has its own `{key}`. Leave one of them out.")
    if options["rhs"] is not None or options["coefficients"] is not None:
        raise InputError(
            "a modelling tool may swap a row's sides and move its constants. In place of `rhs` and "
            '`coefficients`, name the quantity that is uncertain: uncertain={"need": "kwh"}.'
        )
    if options["shares"] is None:
        raise InputError('give the model\'s use of the limits, as shares={"site": expression}.')
    if options["samples"] is not None and not options["uncertain"]:
        raise InputError("there are samples, but nothing is uncertain. Add `uncertain`.")
    translation = translate(options["model"], options["shares"], options["uncertain"] or {})
    if options["name"] is not None:
        options["name"] = str(options["name"])
    if states := options["states"]:
        options["states"] = translation.positions([states] if isinstance(states, str) else states)
    else:
        options["states"] = None
    return _core.agent_of_model(vars(translation), options), translation


def named_shares(model: Any, limits: Iterable[str], number: int) -> dict[str, Any]:
    """The model's parts that are named after limits, whether as `site` or as `site[3]`."""
    translator = translator_of(model)
    assert translator
    parts = translator.parts(model)
    names = dict.fromkeys(name if name in parts else name.partition("[")[0] for name in limits)
    folded = {name.casefold(): name for name in names if name not in parts}
    for part in parts:
        if part.casefold() in folded and part not in names:
            limit = folded[part.casefold()]
            raise InputError(f"model {number} has {part!r}, nearly the limit {limit!r}. Rename it.")
    shares = {name: parts[name] for name in names if name in parts}
    if names and not shares:
        raise InputError(
            f"model {number} has no expression or variable that is named after a limit. Add one, "
            "or give covey.Agent(model=..., shares=...)."
        )
    return shares


class Sources:
    """The models that a fleet was made of."""

    def __init__(self, translations: Sequence[Translation], whole: bool) -> None:
        """`whole` says that the fleet has no other agents."""
        self.translations = translations
        self.is_linear_programme = whole and all(t.is_linear_programme() for t in translations)

    def receive(self, result: SolveResult, threads: int) -> None:
        """Writes the status, the values and the duals into the models."""
        duals = None
        if self.is_linear_programme and any(t.wants_duals() for t in self.translations):
            duals = run(lambda _: _core.duals_of(result.fleet._core, result._summary, threads))
        if result.objective is None:
            for translation in self.translations:
                translation.write(result, None)
            return
        for translation, own in zip(self.translations, self.deal(result, duals), strict=True):
            translation.write(result, translation.answer(*own))

    def deal(
        self, result: SolveResult, duals: tuple[Array, Array] | None
    ) -> Iterable[tuple[Array, Array | None]]:
        """Each model's values and duals, from the plan and from the duals of limits and rows."""
        raise NotImplementedError


class SplitModel(Sources):
    """One model, whose blocks are the agents."""

    def __init__(self, model: Any, blocks: Path | None) -> None:
        translation = translate(model, {}, {})
        super().__init__([translation], whole=True)
        self.core, positions, self._blocks = run(
            lambda _: _core.split_model(vars(translation), blocks)
        )
        self._positions = positions.astype(np.intp)

    def deal(
        self, result: SolveResult, duals: tuple[Array, Array] | None
    ) -> Iterable[tuple[Array, Array | None]]:
        own = None
        if duals:  # The shared rows are block -1, and the limits after them are ties.
            own = np.empty(len(self._blocks))
            shared = np.count_nonzero(self._blocks < 0)
            own[np.argsort(self._blocks, kind="stable")] = np.append(duals[0][:shared], duals[1])
        yield result.plan._values[self._positions], own


class PrivateModels(Sources):
    """A model for each of some agents, by their positions in the fleet."""

    def __init__(self, translations: Mapping[int, Translation], agents: int) -> None:
        super().__init__(list(translations.values()), whole=len(translations) == agents)
        self._agents = list(translations)
        first: dict[str, tuple[int, list[Any]]] = {}
        for agent, translation in translations.items():
            for name, labels in translation.shares.items():
                # A member is matched to its limit by position, which must then mean the same.
                texts = [",".join(map(str, np.ravel(np.array(x, object)))) for x in labels]
                other, known = first.setdefault(name, (agent, texts))
                if len(texts) > 1 and texts != known:
                    raise InputError(
                        f"the share {name!r} has other indices in agent {agent} than in agent "
                        f"{other}. Give it the same in all, in the same order; a member may be 0."
                    )

    def deal(
        self, result: SolveResult, duals: tuple[Array, Array] | None
    ) -> Iterable[tuple[Array, Array | None]]:
        limits = dict(zip(result.fleet.limits, duals[0], strict=True)) if duals else {}
        first = 0
        for agent, translation in zip(self._agents, self.translations, strict=True):
            own = None
            if duals:
                shares = [
                    limits[name if len(labels) == 1 else f"{name}[{k}]"]
                    for name, labels in translation.shares.items()
                    for k in range(len(labels))
                ]
                end = first + len(translation.rows) - len(shares)
                own, first = np.append(duals[1][first:end], shares), end
            yield result.plan[agent], own
