"""Times covey beside its peers, and prints the tables of docs/performance.md."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median

import make_fleet
import public_data
from certificates import certifying, drivers, homes
from charging import backtests, charge_plans
from curves import curves
from features import features
from gradient import gradient
from learners import experiment
from people import people
from python_speed import python_building, python_jobs
from quadratic import quadratic
from ranks import ranks
from real_models import (
    classics,
    families,
    households,
    large_commitment,
    many_limits,
    small_commitment,
)
from timing import BENCH, PAPER, SEEDS, Tools, fleet, row, run, table

TRACK_SEEDS = range(301, 306)  # Nothing was tuned to these.
GAP = 1e-3


def training(tools: Tools) -> None:
    """The paper's experiment, in seconds a step."""
    table("PyTorch", "JAX", "One thread", "Two threads", "Faster peer over one", "One over two")
    for _ in range(3):
        torch, jax = (
            run(tools.peers / "python", BENCH / script, "--steps", 8).summary["seconds_per_step"]
            for script in ("annpat_torch.py", "annpat_jax.py")
        )
        one, two = (
            tools.covey("track", PAPER, "--steps", 60, threads=threads).summary["seconds_per_step"]
            for threads in (1, 2)
        )
        row(torch, jax, one, two, min(torch, jax) / one, one / two)
    print(run("covey_kernels", "--benchmark_min_time=0.2s").output)


def learning(tools: Tools) -> None:
    """The paper's method, as means over steps 400 to 700 and five seeds."""
    table("User", "Learner", "Error %", "Regret a step", "Range of regret")
    for user in ("quadratic", "smooth"):
        for learner in ("exact", "none", "mlp"):
            settings = "" if learner == "mlp" else f'learner = "{learner}"'
            runs = [experiment(tools, user, s, settings, method="ann-pat") for s in TRACK_SEEDS]
            regrets = [run.regret for run in runs]
            spread = f"{min(regrets):.0f} to {max(regrets):.0f}"
            row(user, learner, 100 * mean(run.error for run in runs), round(mean(regrets)), spread)


def million(tools: Tools) -> None:
    """Large fleets with known costs, in milliseconds a step."""
    table("Fleet", "Default", "General rounds", "Gradient steps", "NumPy", "JAX", "Bytes an agent")
    file = tools.folder / "large.toml"
    for agents, graph in ((10**6, "grid"), (50_000, "random")):
        text = (BENCH / "million.toml").read_text().replace("1000000", str(agents))
        if graph == "random":
            text = text.replace('"grid"', f'"erdos-renyi"\nprobability = {20 / agents}')
        peer = (tools.peers / "python", BENCH / "track_peers.py", "--agents", agents)
        runs = []
        default = text.replace('"pat"', '"default"')
        # A curvature that depends on the step has no closed rounds.
        for variant in (default, default.replace("0.2 *", "(0.2 + t / 1e9) *"), text):
            file.write_text(variant)
            runs.append(tools.covey("track", file, repeats=3))
        sizes = ", ".join(str(round(each.megabytes * 2**20 / agents)) for each in runs)
        runs += [run(*peer, name, "--graph", graph) for name in ("numpy", "jax")]
        times = (1000 * each.summary["seconds_per_step"] for each in runs)
        row(f"{agents:,}, {graph}", *times, sizes)


def race(tools: Tools) -> None:
    """Seconds to a proven 0.1%. SCIP is stopped once it is slower than HiGHS."""
    table("Fleet", "Seed", "covey", "Gap %", "HiGHS", "SCIP", "Faster peer over covey")
    for family, agents in (("charge", 1000), ("charge", 5000), ("units", 250)):
        ratios = []
        for seed in SEEDS:
            files = fleet(tools, family, agents, seed)
            ours = tools.solve(files)
            highs = tools.highs(files[0], GAP, 60)
            scip = tools.scip(files[0], GAP, highs or 60)
            reached = ours.summary["status"] == "optimal"
            ratios.append(min(highs or 60, scip or 60) / ours.seconds if reached else 0.0)
            gap = 100 * ours.summary["gap"]
            row(
                f"{family} {agents}",
                seed,
                ours.seconds,
                gap,
                highs or "over 60",
                scip or "slower",
                ratios[-1],
            )
        row(f"{family} {agents}", "median", "", "", "", "", median(ratios))


def beyond(tools: Tools) -> None:
    """Fleets on which the peers are given a multiple of covey's median time."""
    table("Fleet", "covey by seed", "Median", "Peers' limit", "HiGHS", "SCIP")
    for family, multiple in (("v2g", 100), ("units", 50)):
        times = {}
        for seed in SEEDS:
            ours = tools.solve(fleet(tools, family, 1000, seed), "--time-limit", 5, repeats=1)
            times[seed] = ours.seconds if ours.summary["status"] == "optimal" else float("inf")
        middle = sorted(SEEDS, key=times.__getitem__)[len(SEEDS) // 2]
        model = fleet(tools, family, 1000, middle)[0]
        limit = multiple * min(times[middle], 5)
        peers = (peer(model, GAP, limit) or "short" for peer in (tools.highs, tools.scip))
        by_seed = ", ".join(f"{seconds:.2f}" for seconds in times.values())
        row(f"{family} 1000", by_seed, times[middle], limit, *peers)


def scale(tools: Tools) -> None:
    """Time and memory on large fleets."""
    table("Fleet", "Threads", "Seconds", "MB", "Status", "Objective")
    for family, agents, counts in (
        ("charge", 10_000, [1]),
        ("charge", 100_000, [1]),
        ("units", 10_000, [1, 2]),
    ):
        files = fleet(tools, family, agents, SEEDS[0])
        for threads in counts:
            ours = tools.solve(files, threads=threads, repeats=3 if family == "units" else 5)
            status, objective = ours.summary["status"], repr(ours.summary["objective"])
            row(
                f"{family} {agents}",
                threads,
                ours.seconds,
                round(ours.megabytes),
                status,
                objective,
            )


def shuffled(tools: Tools) -> None:
    """The same files with their rows and columns shuffled and renamed."""
    table("Fleet", "Shuffled over ordered, by seed", "Median")
    for family, agents in (("charge", 5000), ("units", 250), ("v2g", 1000), ("units", 1000)):
        ratios = []
        for seed in SEEDS:
            model = make_fleet.generate(family, agents, seed)
            ordered = make_fleet.write(model, tools.folder / "ordered")
            mixed = make_fleet.write(make_fleet.shuffle(model, seed), tools.folder / "shuffled")
            before, after = (tools.solve(f, "--time-limit", 3).seconds for f in (ordered, mixed))
            ratios.append(after / before)
        row(f"{family} {agents}", ", ".join(f"{ratio:.2f}" for ratio in ratios), median(ratios))


def published(tools: Tools) -> None:
    """Seconds to a proven 1% on public problems; 30 where it is not reached by then."""
    if not public_data.DATA.is_dir():
        print("\nSkipped the public problems: COVEY_DATA is not set.")
        return
    table("Problem", "Optimum", "Plan", "Bound", "Finished by HiGHS", "covey", "HiGHS alone")
    totals = [0.0, 0.0]
    for problem in public_data.published_problems():
        files = problem.files(tools.folder)
        ours = tools.solve(files, "--gap", 0.01, "--time-limit", 30, repeats=1)
        peer = tools.highs(files[0], 0.01, 30) or 30.0
        totals = [totals[0] + ours.seconds, totals[1] + peer]
        figures = (
            f"{v:g}" for v in (problem.optimum, ours.summary["objective"], ours.summary["bound"])
        )
        row(problem.name, *figures, "yes" if ours.summary["pooled"] else "", ours.seconds, peer)
    row("all", "", "", "", "", *totals)


PARTS: dict[str, Callable[[Tools], None]] = {
    part.__name__: part
    for parts in (
        (large_commitment, small_commitment, households, many_limits, classics, families),
        (quadratic,),
        (features, race, beyond, scale, shuffled, published),
        (training, learning, people, curves, gradient, million, ranks),
        (certifying, homes, drivers),
        (backtests, charge_plans, python_jobs, python_building),
    )
    for part in parts
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--peers", type=Path, required=True, help="the peers' bin folder")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"unknown part {unknown.pop()}")
    with tempfile.TemporaryDirectory() as folder:
        tools = Tools(args.peers, Path(folder))
        for name in args.parts or PARTS:
            print(f"\n## {name}: {PARTS[name].__doc__}")
            PARTS[name](tools)


if __name__ == "__main__":
    main()
