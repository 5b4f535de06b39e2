"""Solves a pickled block_model.Model with Clarabel, and prints its cost and the CPU seconds."""

import json
import math
import pickle
import sys
import time
from pathlib import Path
from statistics import median

import clarabel
import numpy as np
from scipy import sparse

REPEATS = 7  # As for covey.


def main() -> None:
    model, gap = pickle.loads(Path(sys.argv[1]).read_bytes()), float(sys.argv[2])
    places = {name: k for k, name in enumerate(model.variables)}
    ranges = [(row.terms, row.lower, row.upper) for row in model.rows.values()]
    ranges += [({name: 1}, x.lower, x.upper) for name, x in model.variables.items()]
    equations = [(terms, 1, upper) for terms, lower, upper in ranges if lower == upper]
    rows = equations + [
        (terms, sign, sign * side)
        for terms, lower, upper in ranges
        for sign, side in ((-1, lower), (1, upper))
        if lower != upper and math.isfinite(side)
    ]
    entries = [
        (r, places[x], sign * a)
        for r, (terms, sign, _) in enumerate(rows)
        for x, a in terms.items()
    ]
    row, column, value = zip(*entries, strict=True)
    settings = clarabel.DefaultSettings()
    settings.verbose, settings.max_threads = False, 1
    # Its gap is relative to a cost without the constant, so it is given the same gap as an amount.
    settings.tol_gap_abs, settings.tol_gap_rel, settings.tol_feas = gap, 0.0, 1e-6
    problem = (
        sparse.diags([2.0 * model.squares.get(x, 0) for x in places], format="csc"),
        np.array([x.cost for x in model.variables.values()], float),
        sparse.csc_matrix((value, (row, column)), (len(rows), len(places)), float),
        np.array([side for _, _, side in rows], float),
        [clarabel.ZeroConeT(len(equations)), clarabel.NonnegativeConeT(len(rows) - len(equations))],
    )
    times = []
    for _ in range(REPEATS):
        start = time.process_time()
        solution = clarabel.DefaultSolver(*problem, settings).solve()
        times.append(time.process_time() - start)
    seconds = median(times)
    cost = solution.obj_val + model.constant
    print(json.dumps({"status": str(solution.status), "objective": cost, "seconds": seconds}))


if __name__ == "__main__":
    main()
