"""PuLP's problems."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pulp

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


def _constraints(problem: Any) -> dict[str, Any]:
    # PuLP 3.3 deprecates the dict, and its list drops the names that it gave to unnamed rows.
    return dict(getattr(problem, "_constraints", None) or problem.constraints)


def _members(name: str, share: Any) -> dict[Any, Any]:
    members = share if isinstance(share, Mapping) else {None: share}
    if isinstance(share, pulp.LpAffineExpression):  # Which is a dict too.
        members = {None: share}
    elif isinstance(share, list | tuple | np.ndarray):
        members = dict(enumerate(share))
    for member in members.values():
        linear = isinstance(member, pulp.LpAffineExpression | pulp.LpVariable | float | int)
        if not linear or isinstance(member, pulp.LpConstraint):
            refuse_share(name, member)
    return {label: pulp.LpAffineExpression(member) for label, member in members.items()}


class PulpTranslation(Translation):
    @staticmethod
    def parts(model: Any) -> Mapping[str, Any]:
        return {**_constraints(model), **model.variablesDict()}

    def read(self, shares: Mapping[str, Any], uncertain: Declared) -> None:
        problem = self.model
        if problem.sos1 or problem.sos2:
            refuse_unsupported("special ordered sets")
        self._constraints = _constraints(problem)
        objective = problem.objective or pulp.LpAffineExpression(problem.objective)
        members = {name: _members(name, share) for name, share in shares.items()}
        shared = [(name, member) for name, own in members.items() for member in own.values()]
        used = [objective, *self._constraints.values(), *(member for _, member in shared)]
        self._variables = list({id(x): x for terms in used for x, _ in terms.items()}.values())
        places = {id(x): k for k, x in enumerate(self._variables)}

        self.maximize = problem.sense == pulp.LpMaximize
        self.constant = objective.constant
        self.variables = [x.name for x in self._variables]
        self.integer = np.array([x.cat == pulp.LpInteger for x in self._variables], bool)
        bounds = np.array([(x.lowBound, x.upBound) for x in self._variables], object).reshape(-1, 2)
        self.lower, self.upper = np.where(bounds == None, (-np.inf, np.inf), bounds).T.astype(float)  # noqa: E711
        self.cost = np.zeros(len(places))
        self.cost[: len(objective)] = list(objective.values())

        rows = Rows()
        for name, row in self._constraints.items():
            lower = -np.inf if row.sense == pulp.LpConstraintLE else -row.constant
            upper = np.inf if row.sense == pulp.LpConstraintGE else -row.constant
            rows.add(name, [places[id(x)] for x, _ in row.items()], row.values(), lower, upper)
        for name, member in shared:
            rows.add_share(name, [places[id(x)] for x in member], member.values(), member.constant)
        self.shares = {name: list(own) for name, own in members.items()}
        self.append(rows)

        stand_ins: dict[int, str] = {}
        for name, formula in uncertain.items():
            found = [k for k, known in enumerate(self.variables) if known == name]
            if not found:
                refuse_unused(name)
            stand_ins |= dict.fromkeys(found, formulas_for(name, formula, 1)[0])
        self.replace_stand_ins(stand_ins)

    def write(self, result: SolveResult, answer: Answer | None) -> None:
        if answer is None:
            proven = result.status == "infeasible"
            self.model.assignStatus(pulp.LpStatusInfeasible if proven else pulp.LpStatusNotSolved)
        else:  # As with PuLP's own solvers, the second status tells a proven optimum from a plan.
            proven = result.status == "optimal"
            quality = pulp.LpSolutionOptimal if proven else pulp.LpSolutionIntegerFeasible
            self.model.assignStatus(pulp.LpStatusOptimal, quality)
        values, duals, reduced_costs = answer or (None, None, None)
        for items, attribute, numbers in (
            (self._variables, "varValue", values),
            (self._variables, "dj", reduced_costs),
            (self._constraints.values(), "pi", duals),
        ):
            listed = [math.nan] * len(items) if numbers is None else numbers.tolist()
            for item, value in zip(items, listed, strict=False):
                setattr(item, attribute, None if math.isnan(value) else value)
        for row in self._constraints.values():
            excess = row.value()
            row.slack = None if excess is None else -excess
