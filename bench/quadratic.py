"""covey beside SCIP and Clarabel on fleets with quadratic costs."""

import pickle
import random
import re
import time
from statistics import median

import covey
from make_quadratic import FAMILIES
from timing import BENCH, SEEDS, Tools, row, run, table

AGENTS = 1000
GAP = 1e-3
REPEATS = 7
SCIP_SECONDS = 30


def scip_seconds(tools: Tools, model: str) -> str:
    script = f"read {model} set limits gap {GAP} set limits time {SCIP_SECONDS} optimize quit"
    # It heeds neither its time limit nor SIGTERM while it prepares a large quadratic cost.
    killer = ("timeout", "--foreground", "--signal=KILL", SCIP_SECONDS + 5)
    result = run(*killer, tools.peers / "scip", "-c", script)
    if "[gap limit reached]" in result.output or "[optimal solution" in result.output:
        return f"{result.cpu:.3g}"
    gap = re.search(r"^Gap +: ([\d.]+) %", result.output, re.MULTILINE)
    return f"{gap[1] + '%' if gap else 'no gap'} at {result.cpu:.0f}"


def quadratic(tools: Tools) -> None:
    """CPU seconds to a proven 0.1% for 1,000 agents. Only SCIP's include reading."""
    table("Fleet", "One model", "Private", "Clarabel", "SCIP")
    for name, family in FAMILIES.items():
        model, stem = family(AGENTS, random.Random(SEEDS[0])), tools.folder / name
        model.write(stem)
        cells: list[object] = []
        for file in f"{stem}.mps", stem / "fleet.toml":
            fleet, times = covey.Fleet.read(file, threads=1), []
            for _ in range(REPEATS):
                start = time.process_time()
                result = covey.solve(fleet, gap=GAP, threads=1)
                times.append(time.process_time() - start)
            assert result.status == "optimal" and result.objective
            cells.append(median(times))
        if any(x.integer for x in model.variables.values()):
            cells.append("")
        else:
            (pickled := stem / "model.pickle").write_bytes(pickle.dumps(model))
            amount = GAP * abs(result.objective or 0)
            peer = run(tools.peers / "python", BENCH / "clarabel_peer.py", pickled, amount).summary
            assert peer["status"] == "Solved"
            assert abs(peer["objective"] - result.objective) <= 2 * amount
            cells.append(peer["seconds"])
        row(name, *cells, scip_seconds(tools, f"{stem}.mps"))
