"""Pyomo's concrete models."""

from __future__ import annotations

from collections.abc import Mapping
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pyomo.core as pyo
from pyomo.core import expr
from pyomo.core.base.component import ActiveComponent
from pyomo.opt import Solution, SolutionStatus, SolverResults, SolverStatus, TerminationCondition
from pyomo.repn import generate_standard_repn

from ._core import InputError, suggest
from ._translation import (
    RIGHT_SIDE,
    Answer,
    Declared,
    Rows,
    Translation,
    Uncertain,
    formulas_for,
    number,
    refuse_nonlinear,
    refuse_share,
    refuse_uncertain,
    refuse_unused,
    with_nominal,
)

if TYPE_CHECKING:
    from ._results import SolveResult

OPERATORS = (
    (expr.SumExpression, " + "),
    (expr.ProductExpression, " * "),
    (expr.DivisionExpression, " / "),
    (expr.PowExpression, " ^ "),
)
FUNCTIONS = {"sqrt", "exp", "log", "sin", "cos", "tanh", "abs", "min", "max"}


class Quantities:
    """The uncertain quantities. A parameter of our own takes the place of each in an expression.

    Pyomo then collects the terms around it, so whatever it has done to the sides, each coefficient
    and right side comes out as the formula that the user's own constraint implies.
    """

    def __init__(self, model: Any, declared: Declared) -> None:
        self._substitutes: dict[int, Any] = {}  # By the id of the user's quantity.
        self._formulas: dict[int, tuple[str, str]] = {}  # With the name, by the substitute's id.
        self.unused = set(declared)
        self.valueless: list[str] = []
        for name, given in declared.items():
            members = self._members(model, name)
            for member, formula in zip(
                members, formulas_for(name, given, len(members)), strict=True
            ):
                free = member.is_variable_type() and not member.fixed
                nominal = None if free else pyo.value(member, exception=False)
                if nominal is None:
                    self.valueless.append(name)
                own = pyo.Param(mutable=True, initialize=1.0 if nominal is None else nominal)
                own.construct()
                self._substitutes[id(member)] = own
                self._formulas[id(own)] = with_nominal(formula, nominal, name), name

    @staticmethod
    def _members(model: Any, name: str) -> list[Any]:
        found = model.find_component(name)
        if found is None:
            kinds = pyo.Param, pyo.Var, pyo.Expression
            hint = suggest(name, [part.name for part in model.component_objects(kinds)])
            raise InputError(f"uncertain: the model has no {name!r}. {hint}")
        members = list(found.values()) if found.is_indexed() else [found]
        if found.ctype is pyo.Param and not found.parent_component().mutable:
            raise InputError(
                f"uncertain: Pyomo has put the value of {name!r} in its place. Declare it with "
                "mutable=True."
            )
        constant = found.ctype is pyo.Expression and all(member.is_fixed() for member in members)
        if not constant and found.ctype not in (pyo.Param, pyo.Var):
            raise InputError(
                f"uncertain: {name!r} is a {found.ctype.__name__} that decisions enter. Name the "
                "Param that is uncertain."
            )
        return members

    def substituted(self, expression: Any) -> Any:
        return expr.replace_expressions(expression, self._substitutes)

    def names_in(self, expression: Any) -> set[str]:
        """Of the quantities that a substituted expression holds."""
        found = map(id, expr.identify_mutable_parameters(expression))
        return {self._formulas[key][1] for key in found if key in self._formulas}

    def refuse_in(self, expression: Any, place: str) -> None:
        if self._substitutes and expression is not None:
            for name in self.names_in(self.substituted(expression)):
                refuse_uncertain(name, place)

    def formula(self, node: Any, row: str) -> str:
        if id(node) in self._formulas:
            formula, name = self._formulas[id(node)]
            self.unused.discard(name)
            return formula
        if not self.names_in(node):
            return number(pyo.value(node))
        parts = [self.formula(argument, row) for argument in node.args]
        if isinstance(node, expr.NegationExpression):
            return f"(-{parts[0]})"
        for kind, operator in OPERATORS:
            if isinstance(node, kind):
                return f"({operator.join(parts)})"
        if node.getname() not in FUNCTIONS:
            raise InputError(
                f"uncertain: {row!r} applies {node.getname()} to an uncertain quantity, and "
                "formulas have no such function. Put its result in the samples."
            )
        return f"{node.getname()}({', '.join(parts)})"


def _check(model: Any) -> None:
    if not model.is_constructed():
        raise InputError("this Pyomo model is abstract. Give `model.create_instance(data)`.")
    for kind in model.collect_ctypes(active=True):
        known = kind in (pyo.Block, pyo.Constraint, pyo.Objective, pyo.Suffix)
        if not known and issubclass(kind, ActiveComponent):
            for part in model.component_data_objects(kind, active=True):
                raise InputError(
                    f"{part.name!r} is a {kind.__name__}, which covey does not take. Transform it "
                    "into linear constraints."
                )


def _members(name: str, share: Any) -> dict[Any, Any]:
    members: dict[Any, Any] = {None: share}
    if isinstance(share, list | tuple | np.ndarray):
        members = dict(enumerate(share))
    elif isinstance(share, Mapping) or (hasattr(share, "is_indexed") and share.is_indexed()):
        members = dict(share.items())
    for member in members.values():
        if not isinstance(member, float | int | expr.NumericValue):
            refuse_share(name, member)
    return members


class PyomoTranslation(Translation):
    loads = True  # Or else the answer waits in `results`, for `model.solutions.load_from`.

    @staticmethod
    def parts(model: Any) -> Mapping[str, Any]:
        kinds = pyo.Constraint, pyo.Var, pyo.Expression
        return {part.name: part for part in model.component_objects(kinds, active=True)}

    def read(self, shares: Mapping[str, Any], uncertain: Declared) -> None:
        _check(self.model)
        # In the order of their declaration, and then any that belong to another model.
        self._variables = list(self.model.component_data_objects(pyo.Var))
        self._places = {id(x): k for k, x in enumerate(self._variables)}
        quantities = Quantities(self.model, uncertain)
        self.valueless = quantities.valueless
        rows = Rows()
        self._constraints = list(self.model.component_data_objects(pyo.Constraint, active=True))
        for constraint in self._constraints:
            if not (uncertain and self._read_uncertain(constraint, quantities, rows)):
                self._read_constraint(constraint, rows)
        for name, share in shares.items():
            members = _members(name, share)
            self.shares[name] = list(members)
            for member in members.values():
                place = f"the share {name!r}"
                if uncertain and quantities.names_in(own := quantities.substituted(member)):
                    terms = self._read_sampled(own, place, name, len(rows.names), quantities)
                else:
                    terms = self._linear(member, place)
                rows.add_share(name, *terms)
        self.append(rows)
        self._read_variables(*self._read_objective(quantities))
        for x in self._variables if uncertain else ():
            for bound in x.lower, x.upper:
                quantities.refuse_in(bound, f"a bound of {x.name!r}")
        for name in quantities.unused:
            refuse_unused(name)

    def _columns(self, variables: Any) -> list[int]:
        for x in variables:
            if id(x) not in self._places:
                self._places[id(x)] = len(self._variables)
                self._variables.append(x)
        return [self._places[id(x)] for x in variables]

    def _linear(self, expression: Any, place: str, numbers: bool = True) -> tuple[Any, Any, Any]:
        """Its columns, their coefficients and its constant."""
        terms = generate_standard_repn(expression, compute_values=numbers, quadratic=False)
        if terms.nonlinear_expr is not None:
            refuse_nonlinear(place)
        return self._columns(terms.linear_vars), terms.linear_coefs, terms.constant

    def _read_constraint(self, constraint: Any, rows: Rows) -> None:
        name = constraint.name
        lower, body, upper = constraint.to_bounded_expression(evaluate_bounds=True)
        columns, values, constant = self._linear(body, f"the constraint {name!r}")
        lower = -np.inf if lower is None else lower - constant
        rows.add(name, columns, values, lower, np.inf if upper is None else upper - constant)

    def _read_uncertain(self, constraint: Any, quantities: Quantities, rows: Rows) -> bool:
        """False if the constraint is certain. A range becomes a row for each of its sides."""
        relation = quantities.substituted(constraint.expr)
        if not quantities.names_in(relation):
            return False
        name, sides = constraint.name, relation.args
        lower = 0 if isinstance(relation, expr.EqualityExpression) else -np.inf
        for left, right in pairwise(sides):
            if any(isinstance(side, float) and np.isinf(side) for side in (left, right)):
                continue
            place, row = f"the constraint {name!r}", len(rows.names)
            columns, values, constant = self._read_sampled(
                left - right, place, name, row, quantities
            )
            rows.add(name, columns, values, lower - constant, -constant)
        return True

    def _read_sampled(
        self, expression: Any, place: str, name: str, row: int, quantities: Quantities
    ) -> tuple[Any, Any, Any]:
        """As `_linear`, with nominal values. Notes the formulas of those that are uncertain."""
        columns, values, constant = self._linear(expression, place, numbers=False)
        for term, value in [*enumerate(values), (RIGHT_SIDE, -constant)]:
            if quantities.names_in(value):
                self.uncertain.append(Uncertain(row, term, quantities.formula(value, name)))
        return columns, [pyo.value(value) for value in values], pyo.value(constant)

    def _read_objective(self, quantities: Quantities) -> tuple[Any, Any]:
        objectives = list(self.model.component_data_objects(pyo.Objective, active=True))
        if len(objectives) > 1:
            names = " and ".join(repr(objective.name) for objective in objectives[:2])
            raise InputError(f"the objectives {names} are both active. Deactivate one.")
        if not objectives:
            return [], []
        quantities.refuse_in(objectives[0].expr, "the objective")
        self.maximize = not objectives[0].is_minimizing()
        terms = generate_standard_repn(objectives[0].expr)
        if terms.nonlinear_expr is not None:
            refuse_nonlinear("the objective")
        self.constant, self.products = terms.constant, np.array(terms.quadratic_coefs, float)
        pairs = self._columns([x for pair in terms.quadratic_vars for x in pair])
        self.firsts, self.seconds = np.array(pairs, np.intp).reshape(-1, 2).T
        return self._columns(terms.linear_vars), terms.linear_coefs

    def _read_variables(self, columns: Any, costs: Any) -> None:
        """Keeps those that the model uses."""
        used = np.zeros(len(self._variables), bool)
        used[self.columns] = used[columns] = used[self.firsts] = used[self.seconds] = True
        cost = np.zeros(len(used))
        cost[columns] = costs
        self.cost = cost[used]
        self.renumber(used)
        self._variables = [self._variables[k] for k in np.flatnonzero(used)]
        self._places.clear()
        self.variables = [x.name for x in self._variables]
        self.integer = np.array([x.is_integer() for x in self._variables], bool)
        for x, integer in zip(self._variables, self.integer, strict=True):
            if not integer and not x.is_continuous():
                raise InputError(f"the domain of {x.name!r} has gaps. Write it with integers.")
        lower, upper = np.array([x.bounds for x in self._variables], float).reshape(-1, 2).T
        self.lower = np.where(np.isnan(lower), -np.inf, lower)
        self.upper = np.where(np.isnan(upper), np.inf, upper)

    def _suffix(self, name: str) -> Any:
        found = self.model.component(name)
        return found if isinstance(found, pyo.Suffix) and found.import_enabled() else None

    def wants_duals(self) -> bool:
        return any(self._suffix(name) is not None for name in ("dual", "rc"))

    def write(self, result: SolveResult, answer: Answer | None) -> None:
        self._answer = answer
        if answer is None or not self.loads:  # The model keeps what it had.
            return
        for x, value in zip(self._variables, answer.values.tolist(), strict=True):
            x.set_value(value, skip_validation=True)
        for name, parts, values in (
            ("dual", self._constraints, answer.duals),
            ("rc", self._variables, answer.reduced_costs),
        ):
            if (suffix := self._suffix(name)) is not None:
                suffix.clear()
                suffix.update(zip(parts, () if values is None else values.tolist(), strict=False))

    def results(self, result: SolveResult) -> Any:
        """What Pyomo's solvers return."""
        results = SolverResults()
        solver, problem = results.solver, results.problem
        solver.name, solver.message, solver.time = "covey", result.message, result.seconds
        solver.status, solver.termination_condition = _ending(result)
        problem.name, problem.sense = (
            self.model.name,
            pyo.maximize if self.maximize else pyo.minimize,
        )
        problem.number_of_variables = len(self.variables)
        problem.number_of_constraints = len(self.rows)
        ends = [result.bound, result.objective]
        lower, upper = reversed(ends) if self.maximize else ends
        problem.lower_bound = -np.inf if lower is None else lower
        problem.upper_bound = np.inf if upper is None else upper
        if self._answer and not self.loads:
            results.solution.insert(self._solution(result, self._answer))
        return results

    def _solution(self, result: SolveResult, answer: Answer) -> Any:
        solution = Solution()
        solution._cuid = False  # Its keys are names.
        optimal = result.status == "optimal"
        solution.status = SolutionStatus.optimal if optimal else SolutionStatus.feasible
        for name, value in zip(self.variables, answer.values.tolist(), strict=True):
            solution.variable[name] = {"Value": value}
        if answer.duals is not None and answer.reduced_costs is not None:
            for name, dual in zip(self.rows, answer.duals.tolist(), strict=True):
                solution.constraint[name] = {"Dual": dual}
            for name, cost in zip(self.variables, answer.reduced_costs.tolist(), strict=True):
                solution.variable[name]["Rc"] = cost
        return solution


def _ending(result: SolveResult) -> tuple[Any, Any]:
    if result.status == "optimal":
        return SolverStatus.ok, TerminationCondition.optimal
    if result.status == "infeasible":
        return SolverStatus.warning, TerminationCondition.infeasible
    if result.stopped_by == "time":
        return SolverStatus.aborted, TerminationCondition.maxTimeLimit
    if result.usable:
        return SolverStatus.ok, TerminationCondition.feasible
    return SolverStatus.warning, TerminationCondition.noSolution
