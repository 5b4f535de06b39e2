"""Differential check of `covey solve` against HiGHS, on seeded random fleets.

    python random_fleets.py --covey build/release/bin/covey --seeds 0 400 [--keep DIR]

Each seed gives a fleet of 2 to 60 agents in natural units, built around a known point so that a
plan exists unless the trait `overdrawn` is drawn. HiGHS solves that well-scaled model. covey gets
the same problem as a user might write it (other units, a loose big M), once as a fleet file and
once as MPS + dec. Every plan, HiGHS's included, is rechecked here.

A run is interrupted after --cpu seconds of CPU, so the counts do not depend on the machine's load.
The exit status is 1 if any answer is wrong; answers that are only weak are counted.
"""

from __future__ import annotations

import argparse
import csv
import json
import math
import os
import random
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import highspy

from block_model import SHARED, Model, write_lines

INF = math.inf
GAP = 1e-3  # covey's default.
TOLERANCE = 1e-6  # covey's promise, in the units of the files.
MATERIAL = 1e-3  # A breach that a user would notice, in natural units.
NODES = 3000
GRACE = 1.0  # CPU seconds in which an interrupted run must end.
FORMS = ("fleet", "blocks")
CHANCES = {
    "general": 0.35,
    "free": 0.25,
    "equalities": 0.25,
    "balance": 0.25,
    "big_m": 0.3,
    "identical": 0.2,
    "tight": 0.4,
    "maximize": 0.25,
    "empty": 0.1,
    "rhs": 0.2,
    "coefficients": 0.15,
    "overdrawn": 0.06,
    "cost_scale": 0.25,
    "row_scale": 0.1,
    "limit_scale": 0.1,
    "units": 0.2,
}
WRONG = (
    "crash",
    "refused",
    "wrong plan",
    "wrong objective",
    "bound past optimum",
    "false infeasible",
    "false unbounded",
    "overrun",
)
WEAK = (
    "breach hidden by units",
    "no_plan, but one exists",
    "no_plan, and none exists",
    "feasible, short of the gap",
    "out of CPU",
)

Point = dict[str, float]


@dataclass(frozen=True)
class Variable:
    name: str
    lower: float
    upper: float
    cost: float
    integer: bool


@dataclass(frozen=True)
class Row:
    name: str
    terms: dict[str, float]
    lower: float = -INF
    upper: float = INF
    switch: str = ""  # The binary whose coefficient is a big M.
    shift: str = ""  # The samples' column that is added to the upper side.
    factors: dict[str, str] = field(default_factory=dict)  # Columns that multiply coefficients.

    def use(self, point: Point) -> float:
        return math.fsum(a * point[name] for name, a in self.terms.items())

    def under(self, sample: Point, name: str) -> Row:
        terms = {x: a * sample.get(self.factors.get(x, ""), 1) for x, a in self.terms.items()}
        return Row(name, terms, self.lower, self.upper + sample.get(self.shift, 0))


@dataclass(frozen=True)
class Agent:
    name: str
    variables: list[Variable]
    rows: list[Row]
    samples: list[Point]

    def certain_rows(self) -> Iterator[Row]:
        for row in self.rows:
            if row.shift or row.factors:
                yield from (row.under(s, f"{row.name}_s{j}") for j, s in enumerate(self.samples))
            else:
                yield row


@dataclass(frozen=True)
class Fleet:
    agents: list[Agent]
    limits: list[Row]
    sign: int  # -1 to maximize.

    def variables(self) -> list[Variable]:
        return [x for agent in self.agents for x in agent.variables]

    def rows(self) -> list[Row]:
        return [row for agent in self.agents for row in agent.certain_rows()] + self.limits

    def objective(self, point: Point) -> float:
        return math.fsum(x.cost * point[x.name] for x in self.variables())

    def breach(self, point: Point) -> float:
        """The most by which the point passes anything, beyond what rounding explains."""
        worst = 0.0
        for x in self.variables():
            value = point[x.name]
            fraction = abs(value - round(value)) if x.integer else 0
            worst = max(worst, x.lower - value, value - x.upper, fraction)
        for row in self.rows():
            use = row.use(point)
            noise = 1e-14 * sum(abs(a * point[name]) for name, a in row.terms.items())
            worst = max(worst, row.lower - use - noise, use - row.upper - noise)
        return worst


@dataclass(frozen=True)
class Spelling:
    """How the user writes the problem down. None of it changes the set of plans."""

    cost: float = 1
    rows: float = 1
    limits: float = 1
    continuous: float = 1
    big_m: float = 0

    def unit(self, x: Variable) -> float:
        return 1 if x.integer else self.continuous

    def apply(self, fleet: Fleet) -> Fleet:
        units = {x.name: self.unit(x) for x in fleet.variables()}

        def variable(x: Variable) -> Variable:
            unit = units[x.name]
            cost = x.cost * self.cost / unit
            return replace(x, lower=x.lower * unit, upper=x.upper * unit, cost=cost)

        def row(old: Row, scale: float) -> Row:
            terms = {x: a * (scale / units[x]) for x, a in old.terms.items()}
            if old.switch:
                terms[old.switch] = -min(1e14, self.big_m * scale)
            return replace(old, terms=terms, lower=old.lower * scale, upper=old.upper * scale)

        def agent(old: Agent) -> Agent:
            samples = [{**s, "shift": s["shift"] * self.rows} for s in old.samples]
            rows = [row(r, self.rows) for r in old.rows]
            return Agent(old.name, [variable(x) for x in old.variables], rows, samples)

        limits = [row(limit, self.limits) for limit in fleet.limits]
        return Fleet([agent(a) for a in fleet.agents], limits, fleet.sign)


def quarters(rng: random.Random, low: float, high: float) -> float:
    """Sums and products of these are exact, so the known point keeps its rows exactly."""
    return rng.randint(round(4 * low), round(4 * high)) / 4


def draw_agent(
    name: str, rng: random.Random, traits: set[str], limits: int, sign: int
) -> tuple[Agent, Point, list[Point]]:
    """An agent, a point that it allows, and its share of each limit."""
    variables: list[Variable] = []
    rows: list[Row] = []
    known: Point = {}

    def add(lower: float, upper: float, integer: bool, value: float, cost: float) -> str:
        variables.append(Variable(f"{name}_x{len(variables)}", lower, upper, sign * cost, integer))
        known[variables[-1].name] = value
        return variables[-1].name

    def some(names: list[str]) -> Point:
        chosen = rng.sample(names, rng.randint(min(2, len(names)), min(5, len(names))))
        return {x: quarters(rng, 0.5, 6) * rng.choice((1, 1, 1, -1)) for x in chosen}

    def row(terms: Point, below: float, above: float, **more: Any) -> None:
        new = Row(f"{name}_r{len(rows)}", terms, **more)
        rows.append(replace(new, lower=new.use(known) - below, upper=new.use(known) + above))

    for _ in range(rng.randint(2, 6)):
        top = rng.choice((3, 10, 100)) if "general" in traits and rng.random() < 0.5 else 1
        add(0, top, True, rng.randint(0, top), round(rng.uniform(-4, 12) / math.sqrt(top), 2))
    for _ in range(rng.randint(1 if traits & {"big_m", "balance"} else 0, 3)):
        top = rng.randint(2, 20)
        flow = add(0, top, False, quarters(rng, 0, top), round(rng.uniform(-1, 4), 2))
        if "big_m" in traits:
            on = add(0, 1, True, 1, round(rng.uniform(2, 20), 2))
            rows.append(Row(f"{name}_r{len(rows)}", {flow: 1, on: -top}, upper=0, switch=on))
    names = list(known)
    if "free" in traits:  # A state that an equality sets, and a penalty that two rows hold up.
        terms = some(names)
        state = add(-INF, INF, False, Row("", terms).use(known), 0)
        row({**terms, state: -1}, 0, 0)
        penalty = add(-INF, INF, False, 2, round(rng.uniform(0.1, 1), 2))
        row({penalty: 1, state: 1}, quarters(rng, 0, 2), INF)
        row({penalty: 1, state: -1}, quarters(rng, 0, 2), INF)
    if "equalities" in traits:
        row({x: math.copysign(rng.randint(1, 3), a) for x, a in some(names).items()}, 0, 0)
    for _ in range(rng.randint(1, 3)):
        room = quarters(rng, 0, 4)
        row(some(names), *rng.choice(((room, INF), (INF, room), (room, room + 1))))

    samples = []
    if traits & {"rhs", "coefficients"}:
        columns = [f"factor{k}" for k in range(rng.randint(1, 4))]
        for _ in range(rng.randint(5, 30)):
            factors = {column: rng.randint(48, 80) / 64 for column in columns}
            samples.append({"shift": quarters(rng, -3, 3), **factors})
        terms = some(names)
        sampled = Row(
            f"{name}_u",
            terms,
            upper=0,
            shift="shift" if "rhs" in traits else "",
            factors={x: rng.choice(columns) for x in terms if "coefficients" in traits},
        )
        worst = max(r.use(known) - r.upper for r in (sampled.under(s, "") for s in samples))
        rows.append(replace(sampled, upper=worst + quarters(rng, 0, 2)))

    shares = []
    for limit in range(limits):
        used = [x for x in variables if x.name in names and rng.random() < 0.4] or variables[:1]
        if limit == 0 and "balance" in traits:
            used = [x for x in variables if x.name in names and not x.integer]
        shares.append({x.name: quarters(rng, 0.5, 6) for x in used})
    return Agent(name, variables, rows, samples), known, shares


def draw(seed: int) -> tuple[Fleet, Point, Spelling, set[str]]:
    rng = random.Random(seed)
    traits = {trait for trait, chance in CHANCES.items() if rng.random() < chance}
    count = round(math.exp(rng.uniform(math.log(2), math.log(60))))
    sign = -1 if "maximize" in traits else 1
    uses: list[Point] = [{} for _ in range(rng.randint(1, 6))]
    kinds = [rng.getrandbits(32) for _ in range(2 if "identical" in traits else count)]
    agents: list[Agent] = []
    known: Point = {}
    for i in range(count):
        own = random.Random(kinds[i % len(kinds)])
        agent, point, shares = draw_agent(f"a{i}", own, traits, len(uses), sign)
        agents.append(agent)
        known |= point
        for terms, share in zip(uses, shares, strict=True):
            terms |= share
    if "empty" in traits:  # One agent with no rows and no share, and one with nothing at all.
        agents.append(Agent("idle", [Variable("idle_x", 0, 1, sign, True)], [], []))
        agents.append(Agent("nothing", [], [], []))
        known["idle_x"] = 0

    limits = []
    for j, terms in enumerate(uses):
        limit = Row(f"limit{j}", terms)
        use = limit.use(known)
        room = 0 if "tight" in traits else round(4 * use * rng.uniform(0.02, 0.2)) / 4
        if j == 0 and "overdrawn" in traits:
            limits.append(replace(limit, lower=round(use * rng.uniform(1.2, 2.5))))
        elif j == 0 and "balance" in traits:
            limits.append(replace(limit, lower=use, upper=use))
        elif j % 2 == 0:
            limits.append(replace(limit, lower=use - room))
        else:
            limits.append(replace(limit, upper=use + room))

    def scale(trait: str) -> float:
        power = rng.choice((-6, -3, 3, 6, 9))
        return 10.0**power if trait in traits else 1

    cost, rows, shared, units = map(scale, ("cost_scale", "row_scale", "limit_scale", "units"))
    if units != 1:  # Watts for kilowatts, say: every quantity changes alike.
        rows = shared = units
        cost = min(cost, 1e12 * units)  # covey refuses coefficients of 1e15.
    big_m = 10.0 ** rng.choice((2, 4, 6, 9)) if "big_m" in traits else 0
    return Fleet(agents, limits, sign), known, Spelling(cost, rows, shared, units, big_m), traits


def write_mps(path: Path, variables: list[Variable], rows: list[Row], sign: int) -> None:
    model = Model(digits=17, maximize=sign < 0)
    for x in variables:
        add = model.integer if x.integer else model.real
        add(SHARED, x.name, x.cost, lower=x.lower, upper=x.upper)
    for row in rows:
        model.between(SHARED, row.name, row.terms, row.lower, row.upper)
    write_lines(path, model.mps_lines())


def write_table(path: Path, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([header, *rows])


def write_fleet(fleet: Fleet, folder: Path) -> list[str]:
    lines = ['coupling = "limits.csv"']
    for agent in fleet.agents:
        own = {x.name for x in agent.variables}
        shares = [
            Row(limit.name, {x: a for x, a in limit.terms.items() if x in own}, upper=0)
            for limit in fleet.limits
        ]
        rows = agent.rows + [share for share in shares if share.terms]
        write_mps(folder / f"{agent.name}.mps", agent.variables, rows, fleet.sign)
        lines += ["[[agents]]", f'models = "{agent.name}.mps"']
        for row in agent.rows:
            if row.shift:
                lines.append(f'rhs.{row.name} = "nominal + {row.shift}"')
            for x, column in row.factors.items():
                lines.append(f'coefficients.{row.name}.{x} = "nominal * {column}"')
        if agent.samples:
            values = (sample.values() for sample in agent.samples)
            write_table(folder / f"{agent.name}.csv", agent.samples[0], values)
    sides = [
        [limit.name, *(side if math.isfinite(side) else "" for side in (limit.lower, limit.upper))]
        for limit in fleet.limits
    ]
    write_table(folder / "limits.csv", ("row", "min", "max"), sides)
    (folder / "fleet.toml").write_text("\n".join(lines) + "\n")
    return ["fleet.toml"]


def write_blocks(fleet: Fleet, folder: Path) -> list[str]:
    write_mps(folder / "model.mps", fleet.variables(), fleet.rows(), fleet.sign)
    blocks = [agent for agent in fleet.agents if agent.rows]
    lines = ["NBLOCKS", str(len(blocks))]
    for number, agent in enumerate(blocks, start=1):
        lines += [f"BLOCK {number}", *(row.name for row in agent.certain_rows())]
    lines += ["MASTERCONSS", *(limit.name for limit in fleet.limits)]
    (folder / "model.dec").write_text("\n".join(lines) + "\n")
    return ["model.mps", "--blocks", "model.dec"]


@dataclass(frozen=True)
class Reference:
    """Costs are minimized, in natural units."""

    cost: float  # Of the best plan that passed the recheck.
    bound: float
    cpu: float


def solve_with_highs(fleet: Fleet, known: Point, folder: Path) -> Reference:
    write_mps(folder / "natural.mps", fleet.variables(), fleet.rows(), fleet.sign)
    highs = highspy.Highs()  # type: ignore[no-untyped-call]
    options = {"output_flag": False, "threads": 1, "mip_max_nodes": NODES, "mip_rel_gap": GAP / 10}
    for option, value in options.items():
        highs.setOptionValue(option, value)
    highs.readModel(str(folder / "natural.mps"))
    began = time.process_time()
    highs.run()
    cpu = time.process_time() - began
    found = dict(zip(highs.getLp().col_names_, highs.getSolution().col_value, strict=True))
    plans = [point for point in (known, found) if fleet.breach(point) <= TOLERANCE]
    cost = min((fleet.sign * fleet.objective(point) for point in plans), default=INF)
    if highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
        return Reference(cost, cost, cpu)
    return Reference(cost, fleet.sign * highs.getInfo().mip_dual_bound, cpu)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def run_covey(command: list[str], folder: Path, budget: float) -> tuple[int, float]:
    """Returns the exit status and the CPU seconds."""
    with (folder / "log.txt").open("w") as log:
        child = subprocess.Popen(command, cwd=folder, stdout=log, stderr=log)
    signals = [(budget, signal.SIGINT), (budget + 2 * GRACE, signal.SIGKILL)]
    while True:
        pid, status, usage = os.wait4(child.pid, os.WNOHANG)
        if pid:
            child.returncode = os.waitstatus_to_exitcode(status)
            return child.returncode, usage.ru_utime + usage.ru_stime
        if signals and cpu_seconds(child.pid) > signals[0][0]:
            os.kill(child.pid, signals.pop(0)[1])
        time.sleep(0.02)


@dataclass
class Outcome:
    seed: int
    form: str
    agents: int
    traits: list[str]
    spelling: Spelling
    reference: Reference
    cpu: float
    faults: list[str] = field(default_factory=list)
    summary: dict[str, Any] = field(default_factory=dict)
    excess: float | None = None  # Of the plan's cost over the reference's, relative.
    breach: float | None = None  # In natural units.


def judge(outcome: Outcome, fleet: Fleet, results: Path) -> Iterator[str]:
    spelling, reference = outcome.spelling, outcome.reference
    summary = json.loads((results / "summary.json").read_text())
    keys = ("status", "stopped_by", "message", "objective", "bound", "gap", "pooled")
    outcome.summary = {key: summary[key] for key in keys}
    exists = reference.cost < INF
    if summary["status"] == "infeasible" and exists:
        yield "false infeasible"
    if summary["status"] == "no_plan" and "without end" in summary["message"]:
        yield "false unbounded"
    elif summary["status"] == "no_plan" and (exists or reference.bound == INF):
        yield "no_plan, but one exists" if exists else "no_plan, and none exists"
    if summary["status"] == "feasible":
        yield "feasible, short of the gap"
    if summary["stopped_by"] == "interrupt":
        yield "out of CPU"
    if summary["bound"] is not None and exists:
        bound = fleet.sign * summary["bound"] / spelling.cost
        if bound > reference.cost + 1e-4 + 1e-5 * abs(reference.cost):
            yield "bound past optimum"
    if summary["objective"] is None:
        return
    with (results / "plan.csv").open() as file:
        plan = {line["variable"]: float(line["value"]) for line in csv.DictReader(file)}
    natural = {x.name: plan[x.name] / spelling.unit(x) for x in fleet.variables()}
    outcome.breach = fleet.breach(natural)
    if spelling.apply(fleet).breach(plan) > TOLERANCE * 1.001:
        yield "wrong plan"
    elif outcome.breach > MATERIAL:
        yield "breach hidden by units"
    objective = fleet.objective(natural)
    if abs(objective - summary["objective"] / spelling.cost) > 1e-6 * max(1, abs(objective)):
        yield "wrong objective"
    if exists:
        outcome.excess = (fleet.sign * objective - reference.cost) / max(1, abs(reference.cost))


def check(seed: int, covey: Path, budget: float, keep: Path | None) -> Iterator[Outcome]:
    fleet, known, spelling, traits = draw(seed)
    with tempfile.TemporaryDirectory() as scratch:
        reference = solve_with_highs(fleet, known, Path(scratch))
        for form, write in zip(FORMS, (write_fleet, write_blocks), strict=True):
            folder = Path(scratch, form)
            folder.mkdir()
            arguments = ["solve", *write(spelling.apply(fleet), folder), "--threads", "1"]
            code, cpu = run_covey([str(covey), *arguments, "--out", "out"], folder, budget)
            count = len(fleet.agents)
            outcome = Outcome(seed, form, count, sorted(traits), spelling, reference, cpu)
            if (folder / "out/summary.json").exists():
                outcome.faults += judge(outcome, fleet, folder / "out")
            elif code != -signal.SIGKILL:
                outcome.faults.append("refused" if code == 2 else "crash")
                outcome.summary = {"exit": code, "message": (folder / "log.txt").read_text()[-300:]}
            if cpu > budget + GRACE:
                outcome.faults.append("overrun")
            if keep and outcome.faults:
                (folder / "cmd.txt").write_text(" ".join(["covey", *arguments]) + "\n")
                shutil.copy(Path(scratch, "natural.mps"), folder)
                shutil.copytree(folder, keep / f"{seed}-{form}", dirs_exist_ok=True)
            yield outcome


def report(outcomes: list[Outcome]) -> None:
    counts = Counter((fault, o.form) for o in outcomes for fault in o.faults)
    print(f"{len(outcomes) // len(FORMS)} fleets".ljust(28), *(f"{form:>7}" for form in FORMS))
    for fault in WRONG + WEAK:
        seeds = sorted({o.seed for o in outcomes if fault in o.faults})
        cells = (f"{counts[fault, form]:7}" for form in FORMS)
        print(fault.ljust(28), *cells, "", *seeds[:8])
    for form in FORMS:
        short = [o for o in outcomes if o.form == form and o.summary.get("status") == "feasible"]
        gaps = [o.summary["gap"] for o in short if o.summary["gap"] is not None]
        excesses = [o.excess for o in short if o.excess is not None]
        for label, values in (("proven gap", gaps), ("cost above HiGHS's", excesses)):
            if values:
                middle, most = statistics.median(values), max(values)
                print(f"{form}, short of the gap: {label}: median {middle:.2%}, most {most:.2%}")


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--covey", type=Path, default=shutil.which("covey"), help="the program")
    parser.add_argument("--seeds", type=int, nargs=2, default=(0, 400), metavar=("FIRST", "END"))
    parser.add_argument("--cpu", type=float, default=10, help="CPU seconds for each run")
    parser.add_argument("--keep", type=Path, help="a folder for the files of runs with faults")
    parser.add_argument("--log", type=Path, help="a file to which each run is added, as JSON")
    args = parser.parse_args()
    if args.covey is None:
        parser.error("covey is not on the path: give --covey")

    outcomes = []
    for seed in range(*args.seeds):
        for outcome in check(seed, args.covey.resolve(), args.cpu, args.keep):
            outcomes.append(outcome)
            if args.log:
                with args.log.open("a") as log:
                    print(json.dumps(asdict(outcome)), file=log)
    report(outcomes)
    return int(any(fault in WRONG for outcome in outcomes for fault in outcome.faults))


if __name__ == "__main__":
    sys.exit(main())
