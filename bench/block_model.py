"""A block-structured model, and the three forms in which the generators write it."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal, NamedTuple

Sense = Literal["L", "G", "E"]
Terms = dict[str, float]
SHARED = 0  # The block of the shared rows, and of the variables that are only in those.


class Variable(NamedTuple):
    block: int
    cost: float
    lower: float
    upper: float
    integer: bool


class Row(NamedTuple):
    block: int
    terms: Terms
    lower: float
    upper: float


def ones(names: Iterable[str], sign: float = 1) -> Terms:
    return dict.fromkeys(names, sign)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    path.write_text("\n".join([*lines, ""]), encoding="utf-8")


@dataclass
class Model:
    """Variables and rows, each by its name, and a cost. Blocks count from 1."""

    variables: dict[str, Variable] = field(default_factory=dict)
    rows: dict[str, Row] = field(default_factory=dict)
    digits: int = 15  # Significant, of each number written.
    maximize: bool = False
    squares: Terms = field(default_factory=dict)  # The cost has each times its variable squared.
    constant: float = 0

    def real(
        self, block: int, name: str, cost: float = 0, upper: float = math.inf, lower: float = 0
    ) -> str:
        self.variables[name] = Variable(block, cost, lower, upper, integer=False)
        return name

    def integer(
        self, block: int, name: str, cost: float = 0, upper: float = 1, lower: float = 0
    ) -> str:
        self.variables[name] = Variable(block, cost, lower, upper, integer=True)
        return name

    def between(self, block: int, name: str, terms: Terms, lower: float, upper: float) -> None:
        self.rows[name] = Row(block, {x: a for x, a in terms.items() if a}, lower, upper)

    def row(self, block: int, name: str, terms: Terms, sense: Sense, side: float) -> None:
        lower, upper = -math.inf if sense == "L" else side, math.inf if sense == "G" else side
        self.between(block, name, terms, lower, upper)

    def disguised(self) -> "Model":
        """In a random order, with names that tell nothing."""
        rng = random.Random(1)
        order = rng.sample(list(self.variables), len(self.variables))
        names = {x: f"x{k}" for k, x in enumerate(order)}
        rows = {
            f"r{k}": row._replace(terms={names[x]: a for x, a in row.terms.items()})
            for k, row in enumerate(rng.sample(list(self.rows.values()), len(self.rows)))
        }
        variables = {names[x]: self.variables[x] for x in order}
        squares = {names[x]: weight for x, weight in self.squares.items()}
        return replace(self, variables=variables, rows=rows, squares=squares)

    def write(self, stem: Path) -> None:
        """Writes STEM.mps with STEM.dec, and the same problem as STEM/fleet.toml."""
        stem.mkdir(parents=True, exist_ok=True)
        write_lines(Path(f"{stem}.mps"), self.mps_lines())
        write_lines(Path(f"{stem}.dec"), self.dec_lines())
        for block, agent in self.agents().items():
            write_lines(stem / f"agent_{block:05}.mps", agent.mps_lines())
        write_lines(stem / "limits.csv", self.limit_lines())
        fleet = ('coupling = "limits.csv"', "", "[[agents]]", 'models = "agent_*.mps"')
        write_lines(stem / "fleet.toml", fleet)

    def agents(self) -> dict[int, "Model"]:
        """Each block's own model, with a row for its share of each limit that it uses."""
        agents: dict[int, Model] = defaultdict(
            lambda: Model(digits=self.digits, maximize=self.maximize)
        )
        for name, variable in self.variables.items():
            agents[variable.block].variables[name] = variable
            if name in self.squares:
                agents[variable.block].squares[name] = self.squares[name]
        agents[min(agents)].constant = self.constant
        for name, row in self.rows.items():
            if row.block != SHARED:
                agents[row.block].rows[name] = row
                continue
            shares: dict[int, Terms] = defaultdict(dict)
            for x, coefficient in row.terms.items():
                shares[self.variables[x].block][x] = coefficient
            for block, terms in shares.items():
                agents[block].row(SHARED, name, terms, "L", 0)
        return agents

    def limit_lines(self) -> Iterator[str]:
        yield "row,min,max"
        for name, row in self.rows.items():
            if row.block == SHARED:
                sides = (row.lower, row.upper)
                cells = (f"{side:.{self.digits}g}" if math.isfinite(side) else "" for side in sides)
                yield ",".join([f'"{name}"' if "," in name else name, *cells])

    def dec_lines(self) -> Iterator[str]:
        names: dict[int, list[str]] = defaultdict(list)
        for name, row in self.rows.items():
            names[row.block].append(name)
        shared = names.pop(SHARED, [])
        yield from ("PRESOLVED", "0", "NBLOCKS", str(len(names)))
        for block, rows in sorted(names.items()):
            yield from (f"BLOCK {block}", *rows)
        yield from ("MASTERCONSS", *shared)

    def mps_lines(self) -> Iterator[str]:
        number = f".{self.digits}g"
        yield from (
            "NAME model",
            "OBJSENSE",
            " MAX" if self.maximize else " MIN",
            "ROWS",
            " N cost",
        )
        entries: dict[str, list[str]] = defaultdict(list)
        sides, ranges = [], []
        for name, row in self.rows.items():
            sense = "E" if row.lower == row.upper else "G" if row.upper == math.inf else "L"
            yield f" {sense} {name}"
            if side := row.lower if sense == "G" else row.upper:
                sides.append(f" side {name} {side:{number}}")
            if 0 < row.upper - row.lower < math.inf:
                ranges.append(f" range {name} {row.upper - row.lower:{number}}")
            for x, coefficient in row.terms.items():
                entries[x].append(f" {x} {name} {coefficient:{number}}")
        yield "COLUMNS"
        marked = False
        for x, variable in self.variables.items():
            if variable.integer != marked:
                marked = variable.integer
                yield f" M 'MARKER' '{'INTORG' if marked else 'INTEND'}'"
            if variable.cost or x not in entries:
                yield f" {x} cost {variable.cost:{number}}"
            yield from entries[x]
        if marked:
            yield " M 'MARKER' 'INTEND'"
        if self.constant:
            sides.append(f" side cost {-self.constant:{number}}")
        yield from ("RHS", *sides, "RANGES", *ranges, "BOUNDS")
        for x, variable in self.variables.items():
            if variable.lower == -math.inf:
                yield f" MI bound {x}"
            elif variable.lower:
                yield f" LO bound {x} {variable.lower:{number}}"
            if variable.upper < math.inf:
                yield f" UP bound {x} {variable.upper:{number}}"
            elif variable.integer:  # Without any bound, readers take an integer for a binary.
                yield f" PL bound {x}"
        if self.squares:
            yield "QUADOBJ"
            yield from (f" {x} {x} {2 * weight:{number}}" for x, weight in self.squares.items())
        yield "ENDATA"
