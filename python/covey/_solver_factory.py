"""Pyomo's `SolverFactory("covey")`, whichever of the two is imported first."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

from ._core import __version__
from ._fleet import fleet_of
from ._results import SolveResult
from ._solve import solve


class Options(dict[str, Any]):
    """Pyomo's users write both `options["gap"]` and `options.gap`."""

    def __setattr__(self, name: str, value: Any) -> None:
        self[name] = value

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


class PyomoSolver:
    """Its options are the keywords of `covey.solve`. `result` is covey's own of the last solve."""

    def __init__(self, options: Mapping[str, Any] | None = None, solver_io: object = None) -> None:
        self.options = Options(options or {})
        self.result: SolveResult | None = None

    def available(self, exception_flag: bool = True) -> bool:
        return True

    def license_is_valid(self) -> bool:
        return True

    def warm_start_capable(self) -> bool:
        return False

    def version(self) -> tuple[int, ...]:
        return tuple(map(int, __version__.split(".")))  # noqa: RUF048 (CMake allows only digits)

    def __enter__(self) -> PyomoSolver:
        return self

    def __exit__(self, *error: object) -> None:
        pass

    def solve(
        self,
        model: Any,
        *,
        tee: bool = False,
        load_solutions: bool = True,
        timelimit: float | None = None,
        options: Mapping[str, Any] | None = None,
        keepfiles: bool = False,
        symbolic_solver_labels: bool = False,
    ) -> Any:
        """Returns Pyomo's results. The last two keywords concern files, of which there are none."""
        settings = {"progress": tee, "time_limit": timelimit, **self.options, **(options or {})}
        fleet = fleet_of(model, settings.pop("blocks", None))
        assert fleet._sources
        translation: Any = fleet._sources.translations[0]
        translation.loads = load_solutions
        self.result = solve(fleet, **settings)
        if tee:
            print(self.result)
        return translation.results(self.result)


class Registrar:
    """Finds no module: it only watches imports, until Pyomo's factory is there."""

    def __init__(self) -> None:
        self._done = False

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if not self._done and name.startswith("pyomo"):
            self.register()

    def register(self) -> bool:
        factory = getattr(sys.modules.get("pyomo.opt.base.solvers"), "SolverFactory", None)
        if factory is not None:
            self._done = True
            factory.register("covey", doc="Solves a model block by block")(PyomoSolver)
        return self._done


def register_with_pyomo() -> None:
    registrar = Registrar()
    if not registrar.register():
        sys.meta_path.insert(0, registrar)
