"""Runs one job from its files to its JSON, and prints the seconds, as call.cpp does."""

from __future__ import annotations

import sys
import time
from typing import Any

import covey


def step_devices(file: str) -> Any:
    problem = covey.TrackingProblem.read(file)
    devices = [covey.Device(problem, agent) for agent in range(len(problem))]
    while devices[0].running:
        for device in devices:
            for to, message in device.outgoing():
                devices[to].receive(message)
        for device in devices:
            device.advance()
    return devices[0].result()


def step_tracker(file: str) -> Any:
    tracker = covey.Tracker(file, threads=1)
    while tracker.running:
        tracker.advance()
    return tracker.result()


def run(job: str, file: str, other: str | None = None) -> Any:
    site = {name: f"{file}/{name}.csv" for name in ("history", "prices", "cars")}
    match job:
        case "solve":
            return covey.solve(file, blocks=other, threads=1)
        case "certify":
            return covey.certify(file, plan=other, threads=1)
        case "samples":
            return covey.samples(file, threads=1)
        case "track":
            every = 0 if other else None
            return covey.track(
                file, checkpoint=other, checkpoint_every=every, trajectory=False, threads=1
            )
        case "plan":
            return covey.charge.plan(site["history"], site["prices"], cars=site["cars"], threads=1)
        case "backtest":
            return covey.charge.backtest(site["history"], site["prices"], threads=1)
    return step_devices(file) if job == "devices" else step_tracker(file)


if __name__ == "__main__":
    began = time.perf_counter()
    run(*sys.argv[1:]).to_json()
    print(time.perf_counter() - began)
