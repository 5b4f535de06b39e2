"""PyTorch baseline: ANN-PAT (Algorithm 2) on the paper's Section 5 experiment, float32, CPU.

Agents are batched with bmm. Prints one JSON line; timings exclude the warm-up step.
What the paper leaves open is chosen as in annpat_jax.py.
"""

from __future__ import annotations

import argparse
import json
import math
import time
from itertools import pairwise

import numpy as np
import torch
from torch import Tensor

from track_peers import metropolis

ALPHA, DELTA, BETA, BOX, RADIUS, LR = 0.1, 0.1, 0.4, 100.0, 100.0, 1e-3
AGENTS, QUERIES, TRAIN_STEPS, SIZES = 10, 100, 500, [4, *[20] * 12, 1]


def f32(a: np.ndarray) -> Tensor:
    return torch.tensor(a, dtype=torch.float32)


def drift(t: int) -> Tensor:
    return torch.tensor([math.cos(t / 100), math.sin(t / 100)])


class AnnPat:
    def __init__(self) -> None:
        rng, n = np.random.default_rng(0), AGENTS
        self.t = 0
        self.mixing = f32(metropolis(n, rng))
        self.p, self.ux, self.us, self.x = (f32(rng.uniform(0, BOX, (n, 2))) for _ in range(4))
        self.gain = f32(rng.uniform(2.1, 3.1, (n, 1)))
        self.sign = f32((-1.0) ** np.arange(1, n + 1))[:, None]
        self.layers = [
            (
                f32(rng.normal(0, (2 / i) ** 0.5, (n, i, o))).requires_grad_(),
                torch.zeros(n, 1, o, requires_grad=True),
            )
            for i, o in pairwise(SIZES)
        ]
        params = [p for layer in self.layers for p in layer]
        self.opt = torch.optim.Adam(params, lr=LR, fused=True)
        self.s = self.gain * self.x
        self.g1, self.g2 = self.grad_v(self.x, self.s)
        self.r = self.g2.clone()

    def grad_v(self, x: Tensor, s: Tensor) -> tuple[Tensor, Tensor]:
        return x - self.p - drift(self.t) + BETA * (x - s), BETA * (s - x)

    def mlp(self, z: Tensor) -> Tensor:
        """(agents, batch, 4) -> (agents, batch, 1)"""
        for w, b in self.layers[:-1]:
            z = torch.baddbmm(b, z, w).relu_()
        w, b = self.layers[-1]
        return torch.baddbmm(b, z, w)

    def train(self, z: Tensor, y: Tensor) -> None:
        """A backward pass by hand, which is faster than autograd."""
        with torch.no_grad():
            acts = [z]
            for w, b in self.layers[:-1]:
                acts.append(torch.baddbmm(b, acts[-1], w).relu_())
            w, b = self.layers[-1]
            d = torch.baddbmm(b, acts[-1], w).sub_(y).mul_(2 / QUERIES)
            for (w, b), a in zip(reversed(self.layers), reversed(acts), strict=True):
                w.grad, b.grad = torch.bmm(a.mT, d), d.sum(1, keepdim=True)
                if a is not z:
                    d = torch.ops.aten.threshold_backward(torch.bmm(d, w.mT), a, 0)
        self.opt.step()

    def step(self) -> None:
        self.t += 1
        target = (self.x - ALPHA * (self.g1 + self.gain * self.r)).clamp(0, BOX)
        x = self.x + DELTA * (target - self.x)
        gain = self.gain + 0.01 * math.sin(self.t / 100) * self.sign
        s = self.mixing @ self.s + gain * x - self.gain * self.x
        at = torch.cat([x, s], 1)[:, None]
        z = at + torch.empty(AGENTS, QUERIES, 4).uniform_(-RADIUS, RADIUS)
        centre = torch.cat([self.ux + drift(self.t), self.us + drift(self.t)], 1)[:, None]
        y = 0.5 * (z - centre).square().sum(-1, keepdim=True)
        for _ in range(TRAIN_STEPS):
            self.train(z, y)
        (gu,) = torch.autograd.grad(self.mlp(at.requires_grad_()).sum(), at)
        v1, v2 = self.grad_v(x, s)
        g1, g2 = v1 + gu[:, 0, :2], v2 + gu[:, 0, 2:]
        self.r = self.mixing @ self.r + g2 - self.g2
        self.x, self.s, self.gain, self.g1, self.g2 = x, s, gain, g1, g2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=5)
    steps = parser.parse_args().steps
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    run = AnnPat()
    run.step()
    start = time.perf_counter()
    for _ in range(steps):
        run.step()
    print(json.dumps({"seconds_per_step": (time.perf_counter() - start) / steps}))


if __name__ == "__main__":
    main()
