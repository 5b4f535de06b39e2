"""PAT with known costs on a large sparse graph, in NumPy with SciPy or in JAX. Prints JSON.

The problem is that of bench/million.toml.
"""

from __future__ import annotations

import argparse
import json
import math
import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

ALPHA, DELTA = 0.1, 0.1
State = tuple[Any, ...]


def metropolis(n: int, rng: np.random.Generator) -> Any:
    """Doubly stochastic weights of a connected Erdos-Renyi(0.5) graph."""
    while True:
        upper = np.triu(rng.random((n, n)) < 0.5, 1)
        adj = (upper | upper.T).astype(float)
        deg = adj.sum(1)
        if n == 1 or np.linalg.eigvalsh(np.diag(deg) - adj)[1] > 1e-9:
            w = adj / (1 + np.maximum.outer(deg, deg))
            return w + np.diag(1 - w.sum(1))


def sparse_weights(agents: int, graph: str, rng: np.random.Generator) -> Any:
    """Metropolis weights on a grid, or on a random graph with 20 neighbours to an agent."""
    if graph == "grid":
        side = math.ceil(math.sqrt(agents))
        number = np.arange(agents)
        rows = np.concatenate([number[number % side > 0], number[side:]])
        columns = np.concatenate([number[number % side > 0] - 1, number[:-side]])
    else:
        rows = rng.integers(agents, size=10 * agents)
        columns = (rows + rng.integers(1, agents, size=rows.size)) % agents
    degree = np.bincount(np.concatenate([rows, columns]), minlength=agents)
    values = 1 / (1 + np.maximum(degree[rows], degree[columns]))
    half = sparse.csr_array((values, (rows, columns)), shape=(agents, agents))
    both = half + half.T
    return (both + sparse.diags_array(1 - both.sum(axis=1))).tocsr()


def make_step(
    xp: Any, mix: Callable[[Any], Any], target: Any, gain: Any
) -> Callable[[State], State]:
    def step(state: State) -> State:
        t, x, s, r, direction, slope = state
        moved = x + DELTA * (xp.clip(x - ALPHA * direction, 0, 100) - x)
        s = mix(s) + gain * (moved - x)
        fresh = 0.4 * (s - moved)
        r = mix(r) + fresh - slope
        return t + 1, moved, s, r, moved - target - xp.cos((t + 1) / 100) - fresh + gain * r, fresh

    return step


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("library", choices=["numpy", "jax"])
    parser.add_argument("--agents", type=int, default=1_000_000)
    parser.add_argument("--steps", type=int, default=50)
    parser.add_argument("--graph", choices=["grid", "random"], default="grid")
    args = parser.parse_args()
    if args.library == "jax":
        import jax
    began = time.perf_counter()
    rng = np.random.default_rng(0)
    weights = sparse_weights(args.agents, args.graph, rng)
    target, x = rng.uniform(0, 100, (2, args.agents))
    gain = rng.uniform(0.5, 1.5, args.agents)
    slope = 0.4 * (gain - 1) * x
    state: State = (0.0, x, gain * x, slope, x - target - 1 - slope + gain * slope, slope)
    if args.library == "numpy":
        step = make_step(np, weights.dot, target, gain)
    else:
        jax.config.update("jax_enable_x64", True)
        # A gather from a padded table of neighbours is much faster than its sparse matrices.
        counts = np.diff(weights.indptr)
        slots = np.arange(counts.max())[:, None]
        places = np.minimum(weights.indptr[:-1] + slots, weights.nnz - 1)
        table = (weights.indices[places], np.where(slots < counts, weights.data[places], 0))
        constants = jax.device_put((*table, target, gain))

        def traced(state: State, index: Any, weight: Any, target: Any, gain: Any) -> State:
            def mix(y: Any) -> Any:
                return sum(w * y[i] for w, i in zip(weight, index, strict=True))

            return make_step(jax.numpy, mix, target, gain)(state)

        compiled = jax.jit(traced, donate_argnums=0)

        def step(state: State) -> State:
            result: State = jax.block_until_ready(compiled(state, *constants))
            return result

    state = step(step(state))
    start = time.perf_counter()
    for _ in range(args.steps):
        state = step(state)
    end = time.perf_counter()
    print(json.dumps({"seconds_per_step": (end - start) / args.steps, "seconds": end - began}))


if __name__ == "__main__":
    main()
