"""linopy's models, and PyPSA's networks, which build one."""

from __future__ import annotations

import itertools
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import linopy
import numpy as np
from numpy.typing import NDArray

from ._arrays import Array
from ._core import InputError, suggest
from ._translation import (
    Answer,
    Declared,
    Rows,
    Translation,
    formulas_for,
    refuse_share,
    refuse_unsupported,
    refuse_unused,
)

if TYPE_CHECKING:
    from ._results import SolveResult

Labels = NDArray[np.integer[Any]]  # linopy's numbers for variables or rows; -1 where there is none.


def _coordinates(array: Any) -> list[list[str]]:
    return [list(map(str, array.get_index(dimension))) for dimension in array.dims]


def _names(groups: Any, wanted: Labels) -> list[str]:
    """Such as p[2030-01-01,wind], for the wanted labels."""
    names = np.empty(wanted.max(initial=0) + 1, object)
    for name, group in groups.items():
        labels = group.labels
        own = [name]
        for axis, members in enumerate(_coordinates(labels)):
            before, after = "," if axis else "[", "]" if axis + 1 == labels.ndim else ""
            tails = [before + member + after for member in members]
            own = [head + tail for head in own for tail in tails]
        flat = labels.values.ravel()
        known = (flat >= 0) & (flat < len(names))
        names[flat[known]] = np.array(own, object)[known]
    return list(names[wanted].tolist())


def _spread(groups: Any, attribute: str, labels: Labels, values: Array) -> None:
    size = max((group.labels.values.max(initial=0) for _, group in groups.items()), default=0)
    by_label = np.full(size + 2, np.nan)  # The last is for -1.
    by_label[labels] = values[: len(labels)]
    for _, group in groups.items():
        setattr(group, attribute, group.labels.copy(data=by_label[group.labels.values]))


class LinopyTranslation(Translation):
    @staticmethod
    def parts(model: Any) -> Mapping[str, Any]:
        kinds = model.constraints, model.variables, getattr(model, "expressions", {})
        return {name: part for kind in kinds for name, part in kind.items()}

    def read(self, shares: Mapping[str, Any], uncertain: Declared) -> None:
        model = self.model
        if len(getattr(model.variables, "sos", ())):
            refuse_unsupported("special ordered sets")
        if len(getattr(model, "indicator_constraints", ())):
            refuse_unsupported("indicator constraints")
        if len(getattr(model, "semi_continuous", ())):
            refuse_unsupported("semi-continuous variables")
        matrices = model.matrices
        self._variable_labels, self._row_labels = matrices.vlabels, matrices.clabels
        self.maximize = model.sense == "max"
        self.variables = _names(model.variables, matrices.vlabels)
        self.cost, self.lower, self.upper = matrices.c, matrices.lb, matrices.ub
        self.integer = matrices.vtypes != "C"
        if model.is_quadratic:  # linopy's objective has x'Qx / 2.
            terms = matrices.Q.tocoo()
            self.firsts, self.seconds, self.products = terms.row, terms.col, terms.data / 2
        if matrices.A is not None:
            matrix = matrices.A.tocsr()
            self.rows = _names(model.constraints, matrices.clabels)
            self.starts, self.columns, self.values = matrix.indptr, matrix.indices, matrix.data
            self.row_lower = np.where(matrices.sense == "<", -np.inf, matrices.b)
            self.row_upper = np.where(matrices.sense == ">", np.inf, matrices.b)
        if shares or uncertain:
            places = {label: k for k, label in enumerate(matrices.vlabels.tolist())}
            for name, share in shares.items():
                self._read_share(name, share, places)
            self._read_stand_ins(uncertain, places)

    def _read_share(self, name: str, share: Any, places: Mapping[int, int]) -> None:
        if isinstance(share, linopy.Variable):
            share = share.to_linexpr()
        if not isinstance(share, linopy.LinearExpression) or share.model is not self.model:
            refuse_share(name, share)
        constants = share.const
        self.shares[name] = list(itertools.product(*_coordinates(constants)))
        labels, coefficients = (
            part.broadcast_like(share.vars).transpose(*constants.dims, ...).values
            for part in (share.vars, share.coeffs)
        )
        rows = Rows()
        for at in np.ndindex(constants.shape):
            terms: dict[int, float] = {}
            for label, value in zip(labels[at].tolist(), coefficients[at].tolist(), strict=True):
                if label >= 0 and not np.isnan(value):
                    terms[places[label]] = terms.get(places[label], 0) + value
            rows.add_share(name, terms, terms.values(), np.nan_to_num(constants.values[at]))
        self.append(rows)

    def _read_stand_ins(self, uncertain: Declared, places: Mapping[int, int]) -> None:
        stand_ins: dict[int, str] = {}
        for name, given in uncertain.items():
            if name not in self.model.variables:
                hint = suggest(name, list(self.model.variables))
                raise InputError(f"uncertain: the model has no variable {name!r}. {hint}")
            labels = self.model.variables[name].labels.values.ravel().tolist()
            pairs = zip(labels, formulas_for(name, given, len(labels)), strict=True)
            own = {places[label]: formula for label, formula in pairs if label >= 0}
            if not np.isin(list(own), self.columns).any():
                refuse_unused(name)
            stand_ins |= own
        self.replace_stand_ins(stand_ins)

    def write(self, result: SolveResult, answer: Answer | None) -> None:
        model = self.model
        model.reset_solution()
        model.status = "ok" if answer else "warning"
        if result.status in ("optimal", "infeasible"):
            model.termination_condition = result.status
        elif result.stopped_by == "time":
            model.termination_condition = "time_limit"
        else:
            model.termination_condition = "suboptimal" if answer else "unknown"
        if answer is None:
            model.objective.set_value(np.nan)
            return
        decided = answer.values[~np.isnan(answer.values)]
        model.objective.set_value(self.objective(decided))
        _spread(model.variables, "solution", self._variable_labels, answer.values)
        if answer.duals is not None:
            _spread(model.constraints, "dual", self._row_labels, answer.duals)


class PypsaTranslation(LinopyTranslation):
    """Builds the network's model anew and hands it the answer, as `network.optimize()` does."""

    @staticmethod
    def parts(model: Any) -> Mapping[str, Any]:
        raise InputError("a network has no shares. Give `network.optimize.create_model()` instead.")

    def read(self, shares: Mapping[str, Any], uncertain: Declared) -> None:
        self._network = self.model
        self.model = self._network.optimize.create_model()
        super().read(shares, uncertain)

    def write(self, result: SolveResult, answer: Answer | None) -> None:
        super().write(result, answer)
        if answer:
            self._network.optimize.assign_solution()
            self._network.optimize.assign_duals()
            self._network.optimize.post_processing()
