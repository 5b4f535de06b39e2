"""Finds the blocks of models that are shuffled and renamed, beside being given them.

    python blocks.py DATA [--solve SECONDS] [NAME ...]

DATA is the folder of public data. A NAME picks the models that start with it.
"""

import argparse
import csv
import json
import random
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import covey
import make_classics
import make_families
import make_fleet
import make_homes
import make_linked
import make_pypsa
import make_uc
import make_wide
from block_model import Model, write_lines


def models(data: Path) -> Iterator[tuple[str, Callable[[], Model]]]:
    for line in csv.DictReader((data / "classics/instances.csv").read_text().splitlines()):
        text = (data / "classics" / line["raw"]).read_text(encoding="latin-1")
        yield line["name"], partial(make_classics.FAMILIES[line["family"]], text, line["argument"])
    for case in sorted(data.glob("uc/*.json")):
        yield f"uc_{case.stem}", partial(make_uc.build, json.loads(case.read_text()))
    yield "pypsa", partial(make_pypsa.read_model, data / "pypsa/nine_buses")
    yield "homes", partial(make_homes.build, 200, feeders=4)
    yield "feeders", partial(make_wide.feeders, 100, random.Random(1), substation=True)
    yield "feeders_apart", partial(make_wide.feeders, 100, random.Random(1), substation=False)
    yield "batteries", partial(make_wide.batteries, 1000, random.Random(1))
    for name, family in (make_families.FAMILIES | make_linked.FAMILIES).items():
        yield name, partial(family, random.Random(1))


def read(model: Path, blocks: Path | None) -> tuple[covey.Fleet, float]:
    began = time.process_time()
    return covey.Fleet.read(model, blocks), time.process_time() - began


def describe(fleet: covey.Fleet, reading: float, seconds: float) -> str:
    text = f"{len(fleet):5} agents {len(fleet.limits):5} limits {reading:6.3f} s"
    if seconds:
        began = time.process_time()
        result = covey.solve(fleet, time_limit=seconds, threads=1)
        total = reading + time.process_time() - began
        text += f", {result.status:8} gap {result.gap or 0:7.2%} {total:6.2f} s"
    return text


def compare(model: Path, blocks: Path, seconds: float) -> str:
    """Solves only if the agents or the limits differ: otherwise it is the same problem."""
    runs = read(model, blocks), read(model, None)
    given, found = (
        (set(fleet.limits), {frozenset(fleet.variables(i)) for i in range(len(fleet))})
        for fleet, _ in runs
    )
    texts = [describe(*run, 0 if given == found else seconds) for run in runs]
    return f"{'same ' if given == found else 'other'} given: {texts[0]} | found: {texts[1]}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=[""])
    parser.add_argument("--solve", type=float, default=0, help="solve those that differ, so long")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as folder:
        mps, dec = Path(folder, "m.mps"), Path(folder, "m.dec")
        for name, build in models(options.data):
            if name.startswith(tuple(options.names)):
                model = build().disguised()
                write_lines(mps, model.mps_lines())
                write_lines(dec, model.dec_lines())
                print(f"{name:30} {compare(mps, dec, options.solve)}", flush=True)
        for name, agents in ("charge", 5000), ("v2g", 1000), ("units", 250):
            if name.startswith(tuple(options.names)):
                fleet = make_fleet.shuffle(make_fleet.generate(name, agents, seed=1), seed=1)
                files = make_fleet.write(fleet, Path(folder, "m"))
                print(f"{name:30} {compare(*files, options.solve)}", flush=True)


if __name__ == "__main__":
    main()
