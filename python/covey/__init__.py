"""Coordinates many agents whose data stay private.

`solve` plans a `Fleet` of mixed-integer agents under shared limits, and certifies the plan's risk
from each agent's own samples. `track` and `Tracker` follow the moving optimum of a
`TrackingProblem`, while they learn people's preferences from ratings. `charge` schedules vehicles.

Keywords have the names of the files' keys and the command line's options. Bad input raises
`InputError`; infeasible, out of time and diverged are a result's `status`.
"""

from . import charge
from ._calls import Interrupted
from ._certify import certify, samples
from ._core import InputError, __version__
from ._fleet import Agent, Agents, Fleet, Plan
from ._functions import GradientCheck, check_gradient
from ._results import (
    Certificate,
    CertifyResult,
    LearnedCurve,
    Record,
    SamplesResult,
    SolveResult,
    TrackResult,
)
from ._solve import SolveProgress, solve
from ._solver import Solver
from ._solver_factory import register_with_pyomo as _register_with_pyomo
from ._tracker import Device, Questions, Receipt, Tracker
from ._tracking import Step, TrackingProblem, TrackProgress, track

_register_with_pyomo()

__all__ = [
    "Agent",
    "Agents",
    "Certificate",
    "CertifyResult",
    "Device",
    "Fleet",
    "GradientCheck",
    "InputError",
    "Interrupted",
    "LearnedCurve",
    "Plan",
    "Questions",
    "Receipt",
    "Record",
    "SamplesResult",
    "SolveProgress",
    "SolveResult",
    "Solver",
    "Step",
    "TrackProgress",
    "TrackResult",
    "Tracker",
    "TrackingProblem",
    "__version__",
    "certify",
    "charge",
    "check_gradient",
    "samples",
    "solve",
    "track",
]
